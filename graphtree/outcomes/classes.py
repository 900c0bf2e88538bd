"""The outcome of a classification tree: one of some classes, with a probability for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Floats, Ints, ratio
from graphtree.errors import listing, warn
from graphtree.kernels.recounting import NodeCounts
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.kernels.split_rules import SplitRules
from graphtree.language import Language, phrase
from graphtree.limits import MAX_CLASSES, check_limit
from graphtree.outcomes.accumulators import ClassWeights
from graphtree.outcomes.cells import ClassCells
from graphtree.outcomes.charts import Chart, Segments, Series, share_curves
from graphtree.outcomes.costs import TIE, favouring, find_class, least_costly
from graphtree.outcomes.outcome import OWN, WEIGHT, Attributes, Columns, Guesses, Outcome, Targets, Words
from graphtree.outcomes.scores import Score, auc_of, ks_of, roc_curve
from graphtree.outcomes.significance import rate_interval, rate_p_values
from graphtree.outcomes.statistic import LIFT, Statistic, size_words
from graphtree.table import (
    Feature,
    Table,
    Value,
    check_same_type,
    class_target,
    declared_order,
    distinct,
    in_order,
    tidy_amounts,
)
from graphtree.text import amount, brief, counted, exact, first_few, percent, rounded, visible

if TYPE_CHECKING:
    from graphtree.tree import Node

_PROBABILITY = Statistic(
    "probability",
    phrase("Probability"),
    "rate",
    phrase("Probability is what the model gives for {event}; it may be smoothed."),
)
_MOST_IN_A_LINE = 8
_MOST_NAMED = 5  # by the command, as it reads a table


@dataclass(frozen=True)
class Classes(Outcome):
    """Classes, whose weights are the sums. Rows of a class that the tree does not know add only to the whole weight."""

    task = "classification"
    estimator = "DecisionTree"
    criterion = None
    is_native = True
    algorithms = ("auto", "id3", "c4.5", "cart", "chaid")
    unused_settings = ()
    LEVEL = Statistic("rate", phrase("rate"), "rate")
    TOTAL = Statistic("events", phrase("Events"), "amount")
    SCORES = (
        Statistic(
            "auc", "AUC", "score", phrase("How often a row that is {event} ranks above one that is not. 0.5 is chance.")
        ),
        Statistic(
            "ks",
            "KS",
            "score",
            phrase("The widest gap between the shares of {event} and of other rows above a cut-off."),
        ),
        Statistic(
            "log_loss",
            phrase("Log loss"),
            "score",
            phrase("How far the probabilities are from what happened. Lower is better."),
            lower_is_better=True,
        ),
        Statistic("accuracy", phrase("Accuracy"), "rate", phrase("The share of rows whose class is predicted right.")),
        Statistic("cost", phrase("Cost per row"), "number", phrase("The mean cost of the wrong predictions."), True),
    )
    SCORE = "accuracy"
    INTERVAL = phrase("The 95% interval of the rate is Wilson's.")

    labels: list[Value] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)  # of missing each class
    positive: Value | None = None  # the event that the tree is for, which wins ties
    event: Value | None = None  # the class whose rate is a group's level. If None, each group's own is.
    rate_decimals: int = 1
    new_labels: list[Value] = field(default_factory=list)  # those of some new rows that training lacked
    order: list[Value] | None = None  # that of an ordered target, which is only for showing the classes

    def accumulator(self, class_costs: Floats) -> ClassWeights:
        return ClassWeights(class_costs)

    @property
    def cells(self) -> ClassCells:
        return ClassCells(self.labels)

    def near(self, stats: Floats) -> Self:
        return self

    def sums_of_stats(self, stats: Floats) -> Floats:
        weights = stats.sum(axis=1)
        return np.column_stack([weights, weights, stats])

    def stats_of_sums(self, sums: Floats) -> Floats:
        return np.maximum(sums[..., OWN:], 0.0, order="C")

    def described(self, stats: Floats, outputs: Floats) -> list[Attributes]:
        """What nodes record besides their predictions."""
        labels = self.labels
        return [
            {"counts": dict(zip(labels, counts)), "probabilities": dict(zip(labels, shares))}  # noqa: B905 (speed)
            for counts, shares in zip(tidy_amounts(stats).tolist(), outputs.tolist(), strict=True)
        ]

    def encode(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        labels, y = class_target(target, name)
        return type(self)(labels, [1.0] * len(labels), order=declared_order(target, labels)), y

    def encode_like(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        positions, found = distinct(target, name)
        check_limit(len(found), MAX_CLASSES, f"classes in {name!r}", "Is it the right column?")
        known = Feature(name, "category", tuple(self.labels))
        new = in_order({label for label in found if np.isnan(known.encode(label))})
        if new and len(new) == len(found):
            check_same_type(known, new)
        every = Feature(name, "category", (*self.labels, *new))
        return replace(self, new_labels=new), np.array([every.encode(label) for label in found], np.int64)[positions]

    def warn_of_unknown(self, name: str) -> None:
        if self.new_labels:
            warn(f"The tree never met the class {listing(self.new_labels)} of {name!r}, so it gets those rows wrong.")

    def for_kernels(self, table: Table) -> Table:
        return table

    def _own_sums(self, y: Targets, groups: Ints, count: int, weights: Floats | None) -> Floats:
        if y.dtype.kind == "f":  # soft labels: shares of the first of two classes
            return super()._own_sums(y, groups, count, weights)
        width = self.width + len(self.new_labels)
        return np.bincount(groups * width + y, weights, count * width).reshape(count, width)[:, : self.width]  # type: ignore[return-value]

    def row_sums(self, y: Targets) -> Floats:
        return np.array([y, 1 - y]).T

    def estimates(self, sums: Floats) -> Floats:
        return ratio(sums[..., OWN:], sums[..., [WEIGHT]])

    def losses(self, sums: Floats, outputs: Floats) -> Floats:
        """The costed errors."""
        return np.asarray(self._missed(sums, self.decide(outputs)) @ [*self.costs, 1.0])

    def row_losses(self, y: Targets, outputs: Floats) -> Floats:
        return np.asarray(np.append(self.costs, 1.0)[np.minimum(y, self.width)] * (self.decide(outputs) != y))

    def baseline_loss(self, sums: Floats) -> float:
        """The loss if every row were wrong, so that the score is the accuracy with classes weighed by their costs."""
        return float(self._counts(sums) @ [*self.costs, 1.0])

    def impurities(self, sums: Floats, rules: SplitRules, compiled: bool) -> Floats:
        """The impurities, with each class weighed by its cost. The kernel scores the groups as so many leaves."""
        costed = self.stats_of_sums(sums) * rules.class_costs
        integers, floats = np.zeros(len(costed), np.int64), np.zeros(len(costed))
        arrays = NodeArrays(integers + LEAF, integers, integers, floats, floats, *[integers] * 4)
        scores = self.accumulator(rules.class_costs).node_scores(
            arrays, NodeCounts(costed, costed), np.arange(len(costed)), rules.criterion, compiled
        )
        return np.asarray(scores[:, 0] * costed.sum(axis=1))

    def residuals(self, y: Targets, sums: Floats, groups: Ints) -> Floats:
        """Each row's residual about the share of its group's commonest class."""
        commonest = sums[:, OWN:].argmax(axis=1)
        return np.asarray((y == commonest[groups]) - self.about(None).levels(sums, commonest)[groups])

    def scores(self, sums: Floats, outputs: Floats, guesses: Guesses) -> Score:
        counts, missed = self._counts(sums), self._missed(sums, guesses).sum(axis=0)
        weight = float(counts.sum())
        # As in scikit-learn, a probability of 0 counts as the float's epsilon. So does that of an unknown class.
        epsilon = np.finfo(np.float64).eps
        nats = -np.log(np.clip(np.column_stack([outputs, np.zeros(len(outputs))]), epsilon, 1 - epsilon))
        score = Score(accuracy=(weight - float(missed.sum())) / weight, log_loss=float((counts * nats).sum()) / weight)
        if set(self.costs) != {1}:
            score["cost"] = float(missed @ [*self.costs, 1.0]) / weight
        if self.event is not None:
            score.update(auc=auc_of(*self.ranking(sums, outputs)), ks=ks_of(*self.ranking(sums, outputs)))
        return score

    def ranking(self, sums: Floats, outputs: Floats) -> tuple[Floats, Floats, Floats]:
        """What `roc_curve` takes: each group's probability of the event, its events, and its other rows."""
        place, counts = self.labels.index(self.event), self._counts(sums)  # type: ignore[arg-type]
        return outputs[:, place], counts[:, place], np.delete(counts, place, axis=1).sum(axis=1)

    def confusion(self, y: Targets, guesses: Guesses, weights: Floats | None) -> pd.DataFrame:
        actual = pd.Index([*self.labels, *self.new_labels], name="actual")
        cells = np.bincount(y * self.width + guesses, weights, len(actual) * self.width).reshape(-1, self.width)
        table = pd.DataFrame(tidy_amounts(cells.astype(np.float64)), actual, pd.Index(self.labels, name="predicted"))
        shown = self.guesses(self.shown_classes).tolist()
        return table.take([*shown, *range(self.width, len(actual))]).take(shown, axis=1)

    def _counts(self, sums: Floats) -> Floats:
        """The weight of each class, and last that of the unknown ones."""
        rest = sums[..., [WEIGHT]] - sums[..., OWN:].sum(axis=-1, keepdims=True)
        return np.concatenate([sums[..., OWN:], rest * (rest > 1e-9 * sums[..., [WEIGHT]])], axis=-1)

    def _missed(self, sums: Floats, guesses: Guesses) -> Floats:
        return np.asarray(self._counts(sums) * (np.arange(self.width + 1) != guesses[..., None]))

    def totals(self, sums: Floats, guesses: Guesses | None = None) -> Floats:
        """The weight of the event. Without one it is that of each group's guess, or else of its commonest class."""
        if self.event is not None:
            return sums[..., OWN + self.labels.index(self.event)]
        if guesses is None:
            return sums[..., OWN:].max(axis=-1)  # type: ignore[no-any-return]
        return np.take_along_axis(sums, OWN + guesses[..., None], axis=-1)[..., 0]

    def levels(self, sums: Floats, guesses: Guesses | None = None) -> Floats:
        return np.minimum(ratio(self.totals(sums, guesses), sums[..., WEIGHT]), 1)

    def interval(self, sums: Floats, effective_rows: Floats, guesses: Guesses | None = None) -> tuple[Floats, Floats]:
        return rate_interval(self.levels(sums, guesses), effective_rows)

    def p_values(
        self, now: tuple[Floats, Floats], earlier: tuple[Floats, Floats], guesses: Guesses | None = None
    ) -> Floats:
        hits, earlier_hits = (self.levels(sums, guesses) * rows for sums, rows in (now, earlier))
        return rate_p_values(hits, now[1], earlier_hits, earlier[1])

    def rule_columns(
        self, sums: Floats, effective_rows: Floats, guesses: Guesses, root: Floats
    ) -> dict[Statistic, Floats]:
        rates = self.levels(sums, guesses)
        overall = ratio(self.totals(np.broadcast_to(root, sums.shape), guesses), sums[:, WEIGHT].sum())
        return {self.LEVEL: rates, LIFT: ratio(rates, overall)}

    def orderings(self, sums: Floats) -> Floats:
        """More than two classes have no such order, and take that of the first principal component of their shares."""
        shares = np.nan_to_num(self.estimates(sums))
        if self.width <= 2 or not len(sums):
            return self.about(self.positive).ranked_output(shares)
        offsets = shares - self.estimates(sums.sum(axis=0))
        axis = np.linalg.eigh(offsets.T @ (offsets * sums[:, [WEIGHT]]))[1][:, -1]
        return np.asarray(offsets @ (axis * np.sign(axis[np.abs(axis).argmax()])))

    @property
    def classes(self) -> list[Value]:
        return self.labels

    @cached_property
    def shown_classes(self) -> list[Value]:
        return list(dict.fromkeys([*(self.order or ()), *self.labels]))

    @property
    def width(self) -> int:
        return len(self.labels)

    @cached_property
    def decision_costs(self) -> list[float]:
        """What `least_costly` takes."""
        return favouring(self.costs, self.labels, self.positive)

    def votes(self, leaf: "Node") -> list[float]:
        """A leaf that was relabelled against its probabilities counts wholly for its label."""
        if leaf.pinned and self.labels[int(self.decide(np.array(leaf.outputs)))] != leaf.prediction:
            return [float(label == leaf.prediction) for label in self.labels]
        return leaf.outputs

    def decide(self, outputs: Floats) -> Guesses:
        return least_costly(outputs, self.decision_costs)

    def guesses(self, predictions: Sequence[Any]) -> Guesses:
        positions = {label: position for position, label in enumerate(self.labels)}
        return np.array([positions.get(label, 0) for label in predictions], np.int64)

    def predictions(self, guesses: Guesses) -> NDArray[Any]:
        return class_array(self.labels)[guesses]

    def checked_prediction(self, given: Any) -> Value:
        return find_class(given, self.labels)

    def find_event(self, given: Any) -> Value:
        return find_class(given, self.labels)

    def ranked_output(self, outputs: Floats) -> Floats:
        """The probability of the event, or else of the last class."""
        return outputs[..., -1 if self.event is None else self.labels.index(self.event)]

    def are_alike(self, one: Value, other: Value) -> bool:
        return one == other

    @classmethod
    def of_graph(cls, attributes: Mapping[str, Any], root: Mapping[str, Any]) -> Self:
        labels, costs, positive = attributes["classes"], attributes["costs"] or {}, attributes.get("positive")
        costs = [float(costs.get(label, 1)) for label in labels]
        return cls(labels, costs, positive, positive, order=attributes.get("class_order"))

    def graph_attributes(self) -> Attributes:
        return {"class_order": self.order} if self.order else {}

    def records(self, sums: Floats) -> list[Attributes]:
        return [{"counts": dict(zip(self.labels, own, strict=True))} for own in tidy_amounts(sums[:, OWN:]).tolist()]

    def _own_recorded(self, nodes: Sequence["Node"], weights: Floats) -> Floats:
        unknown = [np.nan] * self.width
        counts = [list(node.counts.values()) if node.counts else unknown for node in nodes]
        return np.array(counts, np.float64).reshape(-1, self.width)

    def leaf_attributes(self, prediction: Value) -> Attributes:
        probabilities = {label: float(label == prediction) for label in self.labels}
        return super().leaf_attributes(prediction) | {"probabilities": probabilities}

    @property
    def is_ranked(self) -> bool:
        return self.event is not None

    @property
    def has_event(self) -> bool:
        return self.event is not None

    @property
    def decimals(self) -> int:
        return self.rate_decimals

    def about(self, event: Value | None, decimals: int = 1) -> Self:
        return replace(self, event=event, rate_decimals=decimals)

    def label(self, prediction: Value) -> str:
        return exact(prediction)

    def prediction_name(self, target: str, tr: Language) -> str:
        return target

    def level_name(self, target: str, tr: Language) -> str:
        return tr("rate") if self.event is None else tr("rate of {label}", label=tr.class_name(self.event))

    def total_name(self, target: str, tr: Language) -> str:
        return tr("all {event} rows", event=tr.class_name(self.event))

    def segment_figures(self, sums: Floats, effective_rows: Floats, outputs: Floats) -> dict[Statistic, Floats]:
        return {_PROBABILITY: self.ranked_output(outputs)} if self.is_ranked else {}

    def charts(self, samples: Sequence[Segments], target: str, tr: Language) -> list[Chart]:
        curves = []
        for sample in samples if self.is_ranked else ():
            ranking = self.ranking(*sample.scored)
            if curve := roc_curve(*ranking):
                curves.append(Series(f"{sample.name}, AUC {auc_of(*ranking):.3f}", "line", sample.colour, *curve))
        return share_curves(tr("ROC curve"), tr("False positive rate"), tr("True positive rate"), curves, tr)

    def level_words(self, level: float, tr: Language, label: Value | None = None) -> str:
        label = self.event if label is None else label
        share = self.spelt(level)
        return share if label is None else tr("{share} {label}", share=share, label=tr.class_name(label))

    def line(self, node: "Node", is_leaf: bool, tr: Language) -> Words:
        """A node's words in text. With an event, a leaf leads with its rate."""
        name, sizes = visible(node.label), size_words(node.rows, node.weight, tr)
        if self.event is not None and node.counts and node.mass:
            rate, sizes = self.level_words(node.counts[self.event] / node.mass, tr), _part_of(node, self.event, tr)
            return Words(rate, sizes if is_leaf else [rate, *sizes])
        if node.counts and (weight := node.weight):
            sizes += _by_class(self.shown_classes, node.counts, lambda part: percent(part / weight, self.decimals), tr)
        elif node.counts:
            sizes += _by_class(self.shown_classes, node.counts, amount, tr)
        elif node.probabilities and max(node.outputs) < 1:
            sizes += _by_class(self.shown_classes, node.probabilities, percent, tr)
        return Words(name, sizes)

    def card(self, node: "Node", is_leaf: bool, tr: Language, leads_with_level: bool = False) -> Words:
        name = visible(node.label)
        if not node.counts or not (total := sum(node.counts.values())):
            chance = (node.probabilities or {}).get(node.prediction, 1)
            if is_leaf and node.rows is None and chance < 1:
                return Words(name, [tr("{chance} likely", chance=percent(chance))])
            return Words(name, [tr("no rows")] if node.rows == 0 else size_words(node.rows, node.weight, tr))
        label = self._shown_class(node)
        share = node.counts[label] / total
        rate = self.spelt(share) if is_leaf and self.event is None else self.level_words(share, tr, label)
        notes = [tr("by smoothed shares")] if is_leaf and not node.pinned and self._is_against_counts(node) else []
        sizes = _part_of(node, label, tr)
        return Words(rate, sizes, notes) if is_leaf and leads_with_level else Words(name, [rate, *sizes], notes)

    def shown_guesses(self, nodes: Sequence["Node"]) -> Guesses:
        return self.guesses([self._shown_class(node) for node in nodes])

    def _shown_class(self, node: "Node") -> Value:
        """The class whose rate a node shows: the event, its prediction, or its commonest."""
        label, counts = node.prediction if self.event is None else self.event, node.counts or {self.labels[0]: 0}
        return max(counts, key=counts.__getitem__) if label is None else label

    def _is_against_counts(self, node: "Node") -> bool:
        costed = {label: (node.counts or {})[label] * cost for label, cost in zip(self.labels, self.costs, strict=True)}
        return costed[node.prediction] < max(costed.values()) * (1 - 2 * TIE)

    def score_sentences(self, score: Score, rows: str, tr: Language) -> str:
        accuracy = tr("Accuracy {accuracy:.1%} on {rows}.", accuracy=score.accuracy, rows=rows)
        cost = "" if score.cost is None else tr("Errors cost {cost} a row.", cost=rounded(score.cost))
        ranking = "" if score.auc is None else tr("AUC {auc:.3f}. KS {ks:.3f}.", auc=score.auc, ks=score.ks)
        loss = tr("Log loss {loss:z.3f}.", loss=score.log_loss)
        return f"{tr.sentences([accuracy, cost])}\n{tr.sentences([ranking, loss])}"

    def baselines(self, sums: Floats) -> Guesses:
        """The commonest class, and then the least costly."""
        shares = self.estimates(sums)
        return np.array([least_costly(shares, [1.0] * self.width), least_costly(shares, self.costs)])

    def validation_lines(
        self, score: Score, guesses: Mapping[Value, Score], kind: str, basis: str, tr: Language
    ) -> list[str]:
        def guessing(label: Value, figure: str) -> str:
            return tr("Always guessing {label}: {figure}", label=exact(label), figure=figure)

        def per_row(cost: float | None) -> str:
            return tr("{cost} a row", cost=rounded(cost or 0))

        commonest, cheapest = next(iter(guesses)), [*guesses][-1]
        lines = [
            tr("{kind} accuracy: {accuracy} ({basis})", kind=kind, accuracy=_accuracy(score.accuracy), basis=basis),
            guessing(commonest, _accuracy(guesses[commonest].accuracy)),
        ]
        if score.auc is not None:
            lines.append(tr("{kind} AUC: {auc:.3f} (0.5 is chance)", kind=kind, auc=score.auc))
        if score.cost is not None:
            lines.append(tr("{kind} cost of errors: {cost}", kind=kind, cost=per_row(score.cost)))
            lines.append(guessing(cheapest, per_row(guesses[cheapest].cost)))
        return lines

    def target_words(self, table: Table) -> str:
        counts = np.bincount(table.y, table.frequency)
        largest = np.argsort(-counts, kind="stable")[:_MOST_NAMED].tolist()
        words = [f"{brief(self.labels[place])} ({amount(counts[place])})" for place in largest]
        return f"with {counted(len(counts), 'class', 'classes')}: {first_few(words, len(counts))}"


def class_array(classes: Sequence[Value]) -> NDArray[Any]:
    """Classes as an array that keeps their types."""
    if len({type(label) for label in classes}) > 1 or isinstance(classes[0], str):
        return np.array(classes, dtype=object)
    return np.array(classes)


def _part_of(node: "Node", label: Value, tr: Language) -> list[str]:
    """`3 of 10 rows`. A weighted rate is no such fraction, so it has the rows and the weight."""
    counts = node.counts or {}
    if node.weight is not None:
        return size_words(node.rows, node.weight, tr)
    return [tr("{part} of {rows}", part=amount(counts[label]), rows=tr.rows(sum(counts.values())))]


def _by_class(
    classes: list[Value], sizes: Mapping[Value, float], spell: Callable[[float], str], tr: Language
) -> list[str]:
    """The classes present, or the largest of them."""
    present = [label for label in classes if sizes.get(label)]
    more = len(present) - _MOST_IN_A_LINE
    if more > 0:
        largest = set(sorted(present, key=lambda label: -sizes[label])[:_MOST_IN_A_LINE])
        present = [label for label in present if label in largest]
    parts = [f"{visible(label)}: {spell(sizes[label])}" for label in present]
    if more > 0:
        parts.append(tr.count(more, "and {n} more class", "and {n} more classes"))
    return [", ".join(parts)] if parts else []


def _accuracy(share: float | None) -> str:
    """An accuracy as text. Only a perfect score reads 100%."""
    return percent(share) if share and 0.999 < share < 1 else f"{share:.1%}"
