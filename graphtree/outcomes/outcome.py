"""What every kind of outcome offers, and how it is done for one whose leaves predict a number.

Any group of rows is known by its *sums*. They add up, so a group's follow from those of its parts. Their last axis
is `ROWS`, `WEIGHT`, and from `OWN` on the outcome's weighted `row_sums`. docs/architecture.md says how to add a kind.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Flags, Floats, Ints, ratio
from graphtree.errors import GraphtreeError, unknown
from graphtree.kernels.criteria import VARIANCE, Criterion
from graphtree.kernels.split_rules import SplitRules
from graphtree.language import Language
from graphtree.outcomes.charts import Chart, Segments
from graphtree.outcomes.scores import Score
from graphtree.outcomes.significance import REACH
from graphtree.outcomes.statistic import HIGH, LOW, Statistic, size_words
from graphtree.table import Cast, Table, Value, distinct, tidy_amounts
from graphtree.text import counted, exact, rounded, visible

if TYPE_CHECKING:
    from graphtree.tree import Node

ROWS, WEIGHT, OWN = range(3)

Targets = NDArray[Any]  # by row, as `encode` gives them
# By group, what is predicted: a number, or a class as its position. Its `outputs` are that number, or probabilities.
Guesses = NDArray[Any]
Columns = Mapping[str, "pd.Series[Any]"]  # by role
Attributes = dict[str, Any]

_KINDS: dict[str, type["Outcome"]] = {}


def kind_of(task: object) -> type["Outcome"]:
    """The kind of outcome that a graph's `task` names."""
    if not isinstance(task, str) or task not in _KINDS:
        raise unknown("task", task, _KINDS)
    return _KINDS[task]


def score_names() -> set[str]:
    """The names of every kind's scores."""
    return {score.name for kind in _KINDS.values() for score in kind.SCORES}


class Words(NamedTuple):
    """What a node says: first of all, then of its rows, and then any remarks."""

    lead: str
    figures: list[str]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Outcome:
    """A subclass's fields are what it learns of a whole table. A model keeps them, so they are plain values."""

    task: ClassVar[str]
    estimator: ClassVar[str]
    is_native: ClassVar[bool] = False  # The kernels sum it themselves, as they do classes and means.
    criterion: ClassVar[Criterion | None] = VARIANCE  # None leaves it to the algorithm and the user
    algorithms: ClassVar[tuple[str, ...]] = ("auto", "cart")  # The second stands in for "auto" on a small table.
    unused_settings: ClassVar[tuple[str, ...]] = ("criterion", "confidence", "costs", "positive")
    pruning: ClassVar[str] = (
        "cost-complexity"  # CART's by default. "chance" sets `cp` to what the best split of noise gains.
    )
    has_curves: ClassVar[bool] = False  # Its nodes have a `curve` besides their sums.
    roles: ClassVar[tuple[str, ...]] = ()  # beyond those that every outcome takes
    SUMS: ClassVar[tuple[str, ...]]  # the names of `row_sums`, under which a node records them
    LEVEL: ClassVar[Statistic]  # the one figure by which groups are ranked, coloured and compared
    TOTAL: ClassVar[Statistic | None] = None  # what the first groups capture a share of
    SCORES: ClassVar[tuple[Statistic, ...]]  # the leading one first
    SCORE: ClassVar[str]  # the name of the one that the estimator's `score` gives
    SCORES_OF_RANKS: ClassVar[tuple[str, ...]] = ()  # the names of those that cross-validation takes fold by fold
    # For learning/search/modelled.py: the dispersions that a leaf must gain, and the share of all there is to gain.
    # Last, the dispersions that it must also gain on the real rows.
    # Without it, the default tree is the default regression tree of the pseudo-outcome.
    LEAF_PRICE: ClassVar[tuple[float, float, float] | None] = None
    INTERVAL: ClassVar[str] = ""  # a phrase: the sentence that names the method of `interval`

    def __init_subclass__(cls) -> None:
        if "task" in vars(cls):
            _KINDS[cls.task] = cls

    # The rows. A new kind writes `encode`, `pseudo_outcome` and `row_sums`.

    def encode(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        """The outcome as these training rows show it, and their targets. `name` is the target's."""
        raise NotImplementedError

    def encode_like(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        """The same for new rows, whose sums must be comparable with training's."""
        return self, self.encode(target, columns, name)[1]

    def encode_rows(self, rows: Cast, name: str) -> tuple[Self, Targets]:
        """Encode new rows as `encode_like` does, for an outcome that may need the rows' other columns too."""
        assert rows.target is not None
        return self.encode_like(rows.target, rows.columns, name)

    @property
    def has_number_target(self) -> bool:
        return not self.classes

    @property
    def needs(self) -> list[str]:
        """The columns that `encode_rows` reads."""
        return []

    def fitted(self, table: Table, columns: Ints, searches: bool) -> Table:
        """The table to grow or edit a tree on, with what takes its weights and usable `columns` to work out.

        An outcome that has been fitted keeps what it knows. `searches` is true for the default tree.
        """
        return table

    def warn_of_unknown(self, name: str) -> None:
        """Tell of anything that `encode_like` met and training did not."""

    def check(self, y: Targets, weight: float, name: str) -> None:
        """Refuse training targets that no tree can be grown on. `weight` is that of all the rows."""

    def pseudo_outcome(self, y: Targets, weights: Floats | None) -> tuple[Floats, Floats | None]:
        """Numbers and weights whose regression tree, by the `criterion`, is a good tree of this outcome."""
        raise NotImplementedError

    def soft_labels(self, y: Targets) -> Floats | None:
        """The pseudo-outcome as a model of its own has it, for the default tree. None if it has no model."""
        return None

    def least_leaf(self, table: Table) -> float:
        """The observations that a leaf needs, unless the user says. If over 1, `may_be_leaf` is asked too."""
        return 1

    def may_be_leaf(self, sums: Floats) -> Flags:
        return np.ones(sums.shape[:-1], np.bool_)

    def for_kernels(self, table: Table) -> Table:
        """The table that the grower splits, whose outcome is classes or a mean."""
        y, weights = self.pseudo_outcome(table.y, table.weights)
        roles = table.roles if weights is table.weights else {**table.roles, "sample_weight": None}
        y, given = np.ascontiguousarray(y, np.float64), replace(table, values=table.values[:, :0])
        return replace(table, outcome=kind_of("regression")(), y=y, weights=weights, roles=roles, given=given)

    def row_sums(self, y: Targets) -> Floats:
        """What one observation of weight 1 in each row adds to each of `SUMS`."""
        raise NotImplementedError

    def sums(self, y: Targets, groups: Ints, count: int, observations: Floats | None, weights: Floats | None) -> Floats:
        """The sums of each of `count` groups. None counts each row once."""
        sizes = [np.bincount(groups, amounts, count) for amounts in (observations, weights)]
        return np.column_stack([*sizes, self._own_sums(y, groups, count, weights)]).astype(np.float64, copy=False)

    def _own_sums(self, y: Targets, groups: Ints, count: int, weights: Floats | None) -> Floats:
        terms = (term if weights is None else term * weights for term in self.row_sums(y).T)
        return np.column_stack([np.bincount(groups, term, count) for term in terms])

    # What sums tell. A new kind writes `estimates`, `losses`, `residuals`, `standard_errors` and `scores`.

    def estimates(self, sums: Floats) -> Floats:
        """The outputs of a leaf that holds each group. NaN if it is empty."""
        raise NotImplementedError

    def losses(self, sums: Floats, outputs: Floats) -> Floats:
        """What each group loses if it is given these outputs."""
        raise NotImplementedError

    def residuals(self, y: Targets, sums: Floats, groups: Ints) -> Floats:
        """How each row pulls at its group's level, in any unit. Weights and groups of rows act through these."""
        raise NotImplementedError

    def standard_errors(self, sums: Floats, effective_rows: Floats) -> Floats:
        """The standard error of each group's level."""
        raise NotImplementedError

    def scores(self, sums: Floats, outputs: Floats, guesses: Guesses) -> Score:
        """How well these groups, which are all the rows, are predicted."""
        raise NotImplementedError

    def row_scores(self, y: Targets, weights: Floats | None, groups: Ints, outputs: Floats) -> Score:
        """Any scores that need the rows themselves. `outputs` are those of each of their `groups`."""
        return Score()

    def confusion(self, y: Targets, guesses: Guesses, weights: Floats | None) -> pd.DataFrame | None:
        return None

    def row_losses(self, y: Targets, outputs: Floats) -> Floats:
        return self.losses(np.column_stack([np.ones((len(y), OWN)), self.row_sums(y)]), outputs)

    def baseline_loss(self, sums: Floats) -> float:
        """What a score of 0 loses on one group: that of the best single prediction."""
        return float(self.losses(sums[None], self.estimates(sums[None]))[0])

    def impurities(self, sums: Floats, rules: SplitRules, compiled: bool) -> Floats:
        """Each group's impurity times its weight, which a good split lowers."""
        return np.nan_to_num(self.losses(sums, self.estimates(sums)))

    def levels(self, sums: Floats, guesses: Guesses | None = None) -> Floats:
        """Each group's `LEVEL`. NaN if it is empty."""
        return self.estimates(sums)[..., 0]

    def totals(self, sums: Floats) -> Floats:
        """Each group's `TOTAL`."""
        return np.full(len(sums), np.nan)

    def figures(self, sums: Floats) -> dict[Statistic, Floats]:
        """What there is to show of each group besides its size and level."""
        return {}

    def cumulative_figures(self, sums: Floats) -> dict[str, Floats]:
        """Further columns of a table of gains, whose groups these are, from the top down."""
        return {}

    def row_figures(
        self, y: Targets, groups: Ints, count: int, observations: Floats, weights: Floats
    ) -> dict[Statistic, Floats]:
        """Further figures, which need the rows themselves."""
        return {}

    def interval(self, sums: Floats, effective_rows: Floats, guesses: Guesses | None = None) -> tuple[Floats, Floats]:
        """The two ends of each level's 95% interval."""
        levels, reach = self.levels(sums), REACH * self.standard_errors(sums, effective_rows)
        return levels - reach, levels + reach

    def selection_effects(self, sums: Floats, effective_rows: Floats, parents: Ints, nodes: Ints) -> Floats | float:
        """By node, how many times less its rows are worth for having chosen the splits. `nodes` run from the top."""
        return 1.0

    def p_values(
        self, now: tuple[Floats, Floats], earlier: tuple[Floats, Floats], guesses: Guesses | None = None
    ) -> Floats:
        """Whether each level differs between two samples, which are given as their sums and effective rows."""
        from scipy.special import erfc

        error = np.hypot(self.standard_errors(*now), self.standard_errors(*earlier))
        return np.asarray(erfc(ratio(np.abs(self.levels(now[0]) - self.levels(earlier[0])), error) / math.sqrt(2)))

    def rule_columns(
        self, sums: Floats, effective_rows: Floats, guesses: Guesses, root: Floats
    ) -> dict[Statistic, Floats]:
        """What `rules` gives for each leaf, after its size. `root` has the sums of all rows."""
        low, high = self.interval(sums, effective_rows)
        return self.figures(sums) | {LOW: low, HIGH: high}

    def orderings(self, sums: Floats) -> Floats:
        """A number for each category, in whose order the best groups are runs (Fisher 1958)."""
        return self.levels(sums)

    # Predictions

    @property
    def classes(self) -> list[Value]:
        return []

    @cached_property
    def shown_classes(self) -> list[Value]:
        """The classes in the order of pictures and tables. `classes` stay sorted, as scikit-learn's scorers need."""
        return []

    @property
    def width(self) -> int:
        """The number of outputs."""
        return 1

    def votes(self, leaf: "Node") -> list[float]:
        """What a leaf adds to the outputs from which `decide` finds a divided row's prediction."""
        return leaf.outputs

    def decide(self, outputs: Floats) -> Guesses:
        return outputs[..., 0]

    def guesses(self, predictions: Sequence[Any]) -> Guesses:
        """Predictions as the graph holds them, as an array to compute with."""
        return np.array(predictions, np.float64)

    def predictions(self, guesses: Guesses) -> NDArray[Any]:
        """The reverse of `guesses`."""
        return guesses

    def given_columns(self, y: Targets) -> list[NDArray[Any]]:
        """The rows' target, and then each of the outcome's `roles`, as a user would know them."""
        return [self.predictions(y)]

    def ranked_output(self, outputs: Floats) -> Floats:
        """The one of each group's outputs that ranks it."""
        return outputs[..., 0]

    def find_event(self, given: Any) -> Value:
        """The class that a method's `positive` names."""
        raise GraphtreeError(f"This {self.task} tree has no classes, so positive={given!r} has no meaning.")

    def checked_prediction(self, given: Any) -> Value:
        """A prediction that a user gave."""
        if not isinstance(given, Real) or not abs(given) < 1e140:  # type: ignore[operator]
            raise GraphtreeError(f"it must predict a finite number, not {given!r}.")
        return float(given)

    def are_alike(self, one: Value, other: Value) -> bool:
        """The same rows' mean differs in its last digits with the order of adding."""
        return math.isclose(float(one), float(other), rel_tol=1e-12)

    # The graph

    @classmethod
    def of_graph(cls, attributes: Mapping[str, Any], root: Mapping[str, Any]) -> Self:
        given, types = attributes.get("outcome") or {}, {each.name: each.type for each in fields(cls)}
        if not isinstance(given, dict) or not all(name in types and _is_a(given[name], types[name]) for name in given):
            raise GraphtreeError(f"`outcome` is not that of {cls.task} trees.")
        return cls(**given)

    def graph_attributes(self) -> Attributes:
        return {"outcome": asdict(self)}

    def records(self, sums: Floats) -> list[Attributes]:
        """The attributes in which each group's node keeps its own sums."""
        return [{"sums": dict(zip(self.SUMS, own, strict=True))} for own in sums[:, OWN:].tolist()]

    def recorded(self, nodes: Sequence["Node"]) -> Floats:
        """The reverse of `records`. NaN where a node, as of a tree written by hand, has no figures."""
        sizes = np.array([(node.rows, node.mass) for node in nodes], np.float64).reshape(-1, OWN)
        return np.column_stack([sizes, self._own_recorded(nodes, sizes[:, WEIGHT])])

    def _own_recorded(self, nodes: Sequence["Node"], weights: Floats) -> Floats:
        return np.array([[(node.sums or {}).get(name) for name in self.SUMS] for node in nodes], np.float64)

    def curves(self, y: Targets, groups: Ints, count: int, observations: Floats, weights: Floats) -> list[Any]:
        """Each group's curve as a dict of plain values, or None, if the outcome `has_curves`."""
        raise NotImplementedError

    def checked_curve(self, given: Any) -> Attributes:
        raise GraphtreeError(f"{self.task} trees have no `curve`.")

    def curve_figures(self, curves: Sequence[Mapping[str, Any] | None]) -> dict[Statistic, Floats]:
        return {}

    def outline(self, curve: Mapping[str, Any]) -> tuple[Floats, Floats]:
        """The points through which a curve is drawn. Their heights are from 0 to 1."""
        raise NotImplementedError

    def leaf_attributes(self, prediction: Value) -> Attributes:
        """The attributes of a leaf that predicts this, whatever its rows are."""
        return {"kind": "leaf", "label": self.label(prediction), "prediction": prediction}

    def overruled(self, counted: Mapping[str, Any]) -> Attributes:
        """The attributes from a node's rows that leave what it predicts as it is."""
        return {name: value for name, value in counted.items() if name not in _PREDICTED}

    # Words. An outcome that is to be shown may be `about` one of its classes.

    @property
    def is_ranked(self) -> bool:
        """Whether the groups have an order, from the highest level down."""
        return True

    @property
    def has_event(self) -> bool:
        """Whether each row is an event or not, so that `totals` are the events' weights."""
        return False

    @property
    def decimals(self) -> int:
        """The decimals of a per cent."""
        return 1

    def about(self, event: Value | None, decimals: int = 1) -> Self:
        return self

    def label(self, prediction: Value) -> str:
        return rounded(float(prediction))

    def spelt(self, level: float | None) -> str:
        return self.LEVEL.text(level, self.decimals)

    def level_name(self, target: str, tr: Language) -> str:
        """The level's name, as in `mean price`."""
        return tr("{level} of {target}", level=tr(self.LEVEL.heading), target=visible(target))

    def prediction_name(self, target: str, tr: Language) -> str:
        """What a prediction is a value of: the target itself, or a level such as its hazard."""
        return self.level_name(target, tr)

    def total_name(self, target: str, tr: Language) -> str:
        """What the top segments capture a share of, as in `the total price`."""
        return tr("the total {target}", target=visible(target))

    def segment_figures(self, sums: Floats, effective_rows: Floats, outputs: Floats) -> dict[Statistic, Floats]:
        """What a report gives of each leaf's training rows, after their level."""
        low, high = self.interval(sums, effective_rows)
        return {LOW: low, HIGH: high} | self.figures(sums)

    def charts(self, samples: Sequence[Segments], target: str, tr: Language) -> list[Chart]:
        """A report's charts besides those of levels and gains. `samples` are one or both of training and validation."""
        return []

    def level_words(self, level: float, tr: Language) -> str:
        """A level with its name, as in `mean 3.2`."""
        return f"{tr(self.LEVEL.heading)} {self.spelt(level)}"

    def line(self, node: "Node", is_leaf: bool, tr: Language) -> Words:
        """A node in the tree's text."""
        level = [] if is_leaf or node.prediction is None else [self.level_words(node.prediction, tr)]
        return Words(visible(node.label), [*size_words(node.rows, node.weight, tr), *level, *self.details(node, tr)])

    def card(self, node: "Node", is_leaf: bool, tr: Language, leads_with_level: bool = False) -> Words:
        """A node in a picture."""
        level = [] if is_leaf or node.prediction is None else [self.level_words(node.prediction, tr)]
        sizes = [tr("no rows")] if node.rows == 0 else size_words(node.rows, node.weight, tr)
        return Words(visible(node.label), [*level, *self.details(node, tr), *sizes])

    def shown_guesses(self, nodes: Sequence["Node"]) -> Guesses | None:
        """What `levels` takes, to give the level that each node's card shows."""
        return None

    def details(self, node: "Node", tr: Language) -> list[str]:
        """A node's `figures` and interval."""
        return self.sample_words(self.recorded([node]), np.array([node.effective_rows or node.rows], np.float64), tr)

    def sample_words(self, sums: Floats, effective_rows: Floats, tr: Language) -> list[str]:
        """The interval and the `figures` of one group."""
        if not sums[0, ROWS] > 0:
            return []
        words = self.figure_words(sums, tr)
        low, high = (end[0] for end in self.interval(sums, effective_rows))
        return [tr("95%: {low} to {high}", low=self.spelt(low), high=self.spelt(high)), *words] if low == low else words

    def figure_words(self, sums: Floats, tr: Language) -> list[str]:
        """The `figures` of one group."""
        return [figure.words(value[0], tr) for figure, value in self.figures(sums).items() if value[0] == value[0]]

    def notes(self, root: "Node", tr: Language) -> list[str]:
        """What a reader of the whole tree must know of its figures."""
        return []

    def picture_notes(self, target: str, tr: Language) -> list[str]:
        return []

    def parameters(self) -> dict[str, Any]:
        """The estimator's parameters that name this outcome."""
        return {}

    def score_sentences(self, score: Score, rows: str, tr: Language) -> str:
        """The opening of an evaluation."""
        return tr("On {rows}: {scores}.", rows=rows, scores=self._listed(score, tr) or "-")

    def validation_lines(
        self, score: Score, guesses: Mapping[Value, Score], kind: str, basis: str, tr: Language
    ) -> list[str]:
        """A held-out score, and the scores of always guessing each of `baselines`."""
        lines = [tr("{kind}: {scores} ({basis})", kind=kind, scores=self._listed(score, tr), basis=basis)]
        for guess, own in guesses.items():
            lines.append(tr("Always guessing {label}: {figure}", label=self.label(guess), figure=self._listed(own, tr)))
        return lines

    def baselines(self, sums: Floats) -> Guesses:
        """The single predictions for a whole table that a tree should beat."""
        return self.decide(self.estimates(sums[None]))

    def target_words(self, table: Table) -> str:
        """What the command says that it is predicting."""
        level = self.levels(self.sums(table.y, np.zeros(len(table), np.int64), 1, table.frequency, table.weights))[0]
        return f"whose {self.LEVEL.heading} over all rows is {self.spelt(level)}"

    def _listed(self, score: Score, tr: Language) -> str:
        return tr.semicolon.join(each.words(score[each.name], tr) for each in self.known_scores(score))

    def known_scores(self, *scores: Score) -> list[Statistic]:
        """The scores that any of these has a value of."""
        return [each for each in self.SCORES if any(score.get(each.name) is not None for score in scores)]


def _is_a(value: Any, kind: Any) -> bool:
    """Whether a plain value suits a field of an outcome."""
    if getattr(kind, "__origin__", None) is list:
        return isinstance(value, list) and all(_is_a(each, *get_args(kind)) for each in value)
    if kind is float:
        return type(value) in (int, float) and abs(value) < 1e300
    return not isinstance(value, list | dict) if kind is Any else isinstance(value, kind)


def refuse_rows(wrong: Flags, column: "pd.Series[Any]", fault: str) -> None:
    if wrong.any():
        raise GraphtreeError(
            f"{fault} in {counted(int(wrong.sum()))}, first in row {column.index[wrong].tolist()[0]!r}."
        )


def true_rows(column: "pd.Series[Any]", name: str) -> Floats | None:
    """A column of 0 and 1, or false and true, as numbers. None if it holds anything else."""
    refuse_rows(column.isna().to_numpy(), column, f"{name} is missing")
    positions, found = distinct(column, name)
    truths = [{"0": 0, "false": 0, "1": 1, "true": 1}.get(exact(value).lower()) for value in found[:3]]
    return None if None in truths or len(found) > 2 else np.array(truths, np.float64)[positions]


def size_columns(sums: Floats, is_weighted: bool, prefix: str = "") -> dict[str, NDArray[Any]]:
    """A table's `rows`, and beside them `weight` if there are weights."""
    columns = {"rows": sums[:, ROWS], "weight": sums[:, WEIGHT]} if is_weighted else {"rows": sums[:, ROWS]}
    return {prefix + name: tidy_amounts(sizes) for name, sizes in columns.items()}


_PREDICTED = frozenset({"kind", "label", "feature", "prediction", "probabilities"})
