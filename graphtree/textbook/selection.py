"""Attribute selection at one node: which column's best split the grower chooses, and why, in words."""

import math
from collections.abc import Mapping

import numpy as np

from graphtree.arrays import Floats
from graphtree.kernels.criteria import CRITERIA
from graphtree.kernels.split_search import SplitScores
from graphtree.language import Language, phrase
from graphtree.learning.grower import average_gain, column_scores
from graphtree.learning.problem import Problem
from graphtree.textbook.cuts import NodeRows
from graphtree.textbook.scores import Scores

_RULES = {
    "variance": phrase("least squared error"),
    "gain_ratio": phrase("highest gain ratio"),
    "gini": phrase("highest Gini gain"),
}


class AttributeSelection:
    """The choice among columns. `best` has the scores of each one's best allowed split, by its position."""

    def __init__(self, problem: Problem, rows: NodeRows, stats: Floats, best: Mapping[int, Scores]) -> None:
        self._problem = problem
        self._rows = rows
        self._stats = stats
        self._best = best
        self._recipe = recipe = problem.recipe
        criterion = recipe.criterion
        plain = (each.score for each in CRITERIA.values() if each.impurity == criterion.impurity and not each.is_ratio)
        # A column's best split is the one of most gain, even where columns are then compared by ratio.
        self.gain_name = next(plain) if criterion.is_ratio else criterion.score
        # A drop in variance has the target's unit.
        self._tie = max((1e-9 * each["variance"] for each in best.values() if "variance" in each), default=recipe.tie)
        self._charges: dict[int, Scores] = {}

        columns, weight = problem.columns.tolist(), problem.counts(stats[None]) @ problem.class_costs
        gains = np.array([[self._net_gain(each, best[each]) if each in best else -np.inf for each in columns]])
        infos = np.array([[best.get(each, {}).get("split_info", 0.0) for each in columns]])
        found = SplitScores(gains * weight, infos * weight, np.empty((1, 0), np.int64), np.empty(0))
        merits = column_scores(problem, found, stats[None])[0]
        self._average = float(
            average_gain(problem, np.where(recipe.branches_past_limit(problem.categories), -np.inf, gains))[0]
        )
        is_leader = (merits > -np.inf) & (merits >= merits.max(initial=-np.inf) - self._tie)
        self._leaders: list[int] = problem.columns[is_leader].tolist()
        self._ruled_out = best.keys() & problem.columns[merits == -np.inf].tolist()

    def extra_scores(self, column: int, scores: Scores) -> Scores:
        """C4.5's further working for a split on this column."""
        if not self._recipe.quinlan:
            return {}
        net = self._net_gain(column, scores)
        ratio = net / scores["split_info"] if scores["split_info"] else 0.0
        return self._charge(column) | {"net_gain": net, "average_gain": self._average, "net_gain_ratio": ratio}

    def is_as_good(self, column: int, scores: Scores) -> bool:
        """Whether a split gains what its column's best does."""
        return column in self._best and abs(scores[self.gain_name] - self._best[column][self.gain_name]) <= self._tie

    def leads(self, column: int) -> bool:
        return column in self._leaders

    def why_won(self, column: int, tr: Language) -> str:
        reason = tr(self._rule())
        if len(self._leaders) == 1:
            return reason
        return tr("{reason}, first of equals" if column == self._leaders[0] else "{reason}, in a tie", reason=reason)

    def why_lost(self, column: int, is_winner_in_tree: bool, tr: Language) -> str:
        """Why a column was not chosen. Empty for a split that simply scores less."""
        if not self.leads(column):
            return tr(self._why_ruled_out(column)) if column in self._ruled_out else ""
        return tr("ties with the chosen split" if is_winner_in_tree else "scores best, but is not in the tree")

    def _rule(self) -> str:
        recipe = self._recipe
        if recipe.criterion.is_ratio and recipe.quinlan:
            return phrase("highest ratio, with gain at least average")
        # The indices of columns with different missing values are of different rows.
        is_plain = not recipe.quinlan and all(each.get("known_share") == 1 for each in self._best.values())
        if recipe.criterion.name == "gini" and is_plain:
            return phrase("lowest Gini index")
        return _RULES.get(recipe.criterion.name, phrase("highest gain"))

    def _why_ruled_out(self, column: int) -> str:
        if self._recipe.branches_past_limit(self._categories(column)):
            return phrase("more branches than max_leaf_nodes")
        if not self._recipe.quinlan:
            return ""
        if self._net_gain(column, self._best[column]) <= self._tie and self._charge(column)["penalty"]:
            return phrase("no gain after the penalty")
        return phrase("gain below average")

    def _net_gain(self, column: int, scores: Scores) -> float:
        return scores[self.gain_name] - (self._charge(column)["penalty"] if self._recipe.quinlan else 0.0)

    def _charge(self, column: int) -> Scores:
        """The MDL penalty: the bits that it takes to name one of the thresholds, for each row of the node."""
        if column not in self._charges:
            problem = self._problem
            self._charges[column] = {"cuts": math.nan, "penalty": 0.0}
            if not self._categories(column):
                cuts = self._rows.count_thresholds(column)
                bits = self._recipe.threshold_penalty * problem.bits(self._stats[None])[0] * math.log2(max(cuts, 1))
                self._charges[column] = {"cuts": cuts, "penalty": float(bits / (self._stats @ problem.class_costs))}
        return self._charges[column]

    def _categories(self, column: int) -> int:
        feature = self._problem.features[column]
        return len(feature.categories) if feature.kind == "category" else 0
