"""What a choice of leaves adds up to: each side of a cut-off, and each action."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints, ratio
from graphtree.language import phrase
from graphtree.outcomes import ROWS, WEIGHT, Outcome, Statistic, weights_of_evidence
from graphtree.queries.breakdown import SHARE, Breakdown, Figures, size_figures, worded
from graphtree.queries.gains import ranking
from graphtree.queries.measuring import recorded_measures
from graphtree.queries.sample import Sample
from graphtree.queries.summaries import leaf_levels, ranked_class
from graphtree.table import Value
from graphtree.text import visible
from graphtree.tree import Measure, Tree, recorded_tally

SENSITIVITY = Statistic("sensitivity", phrase("sensitivity"), "rate")
SPECIFICITY = Statistic("specificity", phrase("specificity"), "rate")
PRECISION = Statistic("precision", phrase("precision"), "rate")
CAPTURE = Statistic("capture", phrase("captured"), "rate")
WOE = Statistic("woe", phrase("WoE"), "score")


@dataclass(frozen=True)
class Ledger:
    """The sums of a tree's outcome and measures in each leaf, in preorder, or in each of some choices of leaves."""

    tree: Tree
    event: Value | None
    outcome: Outcome | None  # about `event`. None if the rows have no target.
    sums: Floats
    measures: dict[Measure, Floats]
    is_weighted: bool

    @classmethod
    def of_training(cls, tree: Tree, event: Value | None) -> "Ledger":
        """Training's ledger, from the nodes, in which a divided row counts by its shares."""
        sums, measures = recorded_tally(tree, tree.leaves).sums, recorded_measures(tree, tree.leaves)
        return cls(tree, event, tree.outcome.about(event), sums, measures, tree.is_weighted)

    @classmethod
    def of_sample(cls, sample: Sample, event: Value | None) -> "Ledger":
        """A sample's ledger. A divided row gets one action, so it counts wholly in the leaf that gives it that."""
        return cls.of_groups(sample, event, sample.heaviest_leaves, len(sample.tree.leaves))

    @classmethod
    def of_groups(cls, sample: Sample, event: Value | None, groups: Ints, count: int) -> "Ledger":
        """The ledger of any `count` groups of a sample's rows."""
        sums = sample.outcome.sums(sample.actual, groups, count, sample.design.frequency, sample.design.weights)
        outcome = sample.outcome.about(event) if sample.has_target else None
        measures = sample.measured.by_group(sample.measures, groups, count)
        return cls(sample.tree, event, outcome, sums, measures, sample.is_weighted)

    def cutoffs(self) -> Breakdown | None:
        """The figures of a cut under each leaf, from the highest training level down. None if they have no order."""
        tree, tr = self.tree, self.tree.language
        if not (shown := tree.outcome.about(self.event)).is_ranked:
            return None
        order = ranking(tree, self.event)
        above = self._summed(lambda sums: sums[order].cumsum(axis=0))
        # Summed anew, as the whole less what is above would leave rounding error where nothing is.
        below = self._summed(lambda sums: np.vstack([sums[order[:0:-1]].cumsum(axis=0)[::-1], 0 * sums[:1]]))
        cut = Statistic("cut", tr("training {level}", level=tr(shown.LEVEL.heading)), shown.LEVEL.unit)
        figures = {cut: leaf_levels(tree, self.event)[order]} | above.sizes(self) | above._catches(self)
        for (figure, over), under in zip(above.contents().items(), below.contents().values(), strict=True):
            figures[Statistic(f"{figure.name}_above", tr("{name} above", name=figure.heading), figure.unit)] = over
            figures[Statistic(f"{figure.name}_below", tr("{name} below", name=figure.heading), figure.unit)] = under
        leaves = [tree.leaves[place] for place in order]
        return Breakdown(pd.Index(leaves, name="leaf"), tr("down to leaf"), [*map(str, leaves)], figures)

    def actions(self) -> Breakdown | None:
        """The figures of each action, and last of the leaves that have none. None if no leaf has one."""
        tree, tr = self.tree, self.tree.language
        if not (actions := ordered_actions(tree)):
            return None
        own = [tree.node(leaf).action for leaf in tree.leaves]
        chosen = np.array([[each == action for each in own] for action in actions])
        totals = self._summed(lambda sums: chosen @ sums)
        figures: Figures = {Statistic("leaves", tr("leaves"), "amount"): chosen.sum(axis=1)}
        figures |= totals.sizes(self) | totals._catches(self) | totals.contents()
        if self.outcome is not None and self.outcome.TOTAL is not None:  # Of an action, these words are the plainer.
            caught = tr("share of {whole}", whole=self.outcome.total_name(tree.target, tr))
            names = (SENSITIVITY.name, CAPTURE.name)
            figures = {
                each._replace(heading=caught) if each.name in names else each: own for each, own in figures.items()
            }
        labels = [action_words(action, tree) for action in actions]
        return Breakdown(pd.Index(actions, dtype=object, name="action"), tr("action"), labels, figures)

    def sizes(self, whole: "Ledger") -> Figures:
        tr, shares = self.tree.language, ratio(self.sums[:, WEIGHT], whole.sums[:, WEIGHT].sum())
        return size_figures(self.sums, self.is_weighted, tr) | {worded(SHARE, tr): shares}

    def contents(self) -> Figures:
        """The level of the outcome, and each measure."""
        figures: Figures = {}
        if self.outcome is not None and self.outcome.is_ranked:
            figures[worded(self.outcome.LEVEL, self.tree.language)] = self.outcome.levels(self.sums)
        return figures | {measure.statistic: measure.values(sums) for measure, sums in self.measures.items()}

    def _catches(self, whole: "Ledger") -> Figures:
        """How much of what is sought each choice holds."""
        if self.outcome is None or not self.outcome.is_ranked or self.outcome.TOTAL is None:
            return {}
        totals, every = self.outcome.totals(self.sums), self.outcome.totals(whole.sums)
        # A share of a sum means nothing if some of its terms are negative.
        captures = ratio(totals, np.nan if (every < 0).any() else every.sum())
        figures = {CAPTURE: captures}
        if self.outcome.has_event:
            passed = ratio(self.sums[:, WEIGHT] - totals, (whole.sums[:, WEIGHT] - every).sum())
            precisions = self.outcome.levels(self.sums)
            figures = {SENSITIVITY: captures, SPECIFICITY: (1 - passed).round(12).clip(0), PRECISION: precisions}
        return {worded(figure, self.tree.language): values for figure, values in figures.items()}

    def _summed(self, add: Callable[[Floats], Floats]) -> "Ledger":
        return replace(self, sums=add(self.sums), measures={each: add(own) for each, own in self.measures.items()})


def thinned(cutoffs: Breakdown, most: int) -> Breakdown:
    """The cut-offs to show: at most so many, evenly spread by share, and with no figure twice."""
    places = np.arange(len(cutoffs.labels))
    if len(places) > most:
        places = np.unique(np.searchsorted(cutoffs.named("share"), np.arange(1, most + 1) / most).clip(0, places[-1]))
    figures = {figure: values[places] for figure, values in cutoffs.figures.items()}
    shown = Breakdown(
        cutoffs.keys[places], cutoffs.heading, [cutoffs.labels[place] for place in places.tolist()], figures
    )
    return shown.without("rate_above") if any(each.name == PRECISION.name for each in figures) else shown


def charted(cutoffs: Breakdown) -> tuple[Floats, Figures]:
    """The share above each cut, and the curves to draw against it: an event's three, or else the level on each side."""
    figures = [each for each in cutoffs.figures if each.name in (SENSITIVITY.name, SPECIFICITY.name, PRECISION.name)]
    figures = figures or [each for each in cutoffs.figures if each.name.endswith(("_above", "_below"))][:2]
    return cutoffs.named("share"), {each: cutoffs.figures[each] for each in figures}


def ordered_actions(tree: Tree) -> list[str | None]:
    """The actions from the highest leaf's down, and then None if some leaf lacks one. Empty if all do."""
    if not tree.has_actions:
        return []
    order = ranking(tree, ranked_class(tree, tree.positive))
    found = dict.fromkeys(tree.node(tree.leaves[place]).action for place in order)
    return sorted(found, key=lambda action: action is None)


def action_words(action: str | None, tree: Tree) -> str:
    return tree.language("no action") if action is None else visible(action)


def evidence(outcome: Outcome, sums: Floats) -> tuple[Floats, float] | None:
    """Each group's weight of evidence, and their information value. None unless there are events and other rows.

    As in credit scoring, the weight is positive where the event is rarer than overall.
    """
    if not outcome.has_event:
        return None
    # In observations, so that the unit of the weights does not show in what an empty cell counts as.
    scale = ratio(sums[:, ROWS].sum(), sums[:, WEIGHT].sum())
    events = outcome.totals(sums)
    others = np.where(outcome.levels(sums) < 1 - 1e-12, sums[:, WEIGHT] - events, 0)
    return weights_of_evidence(others * scale, events * scale)
