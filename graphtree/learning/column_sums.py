"""One column's values at one node, and the outcome's sums over any grouping of them."""

from collections.abc import Sequence

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.learning.node_stats import NodeStats
from graphtree.learning.thresholds import thresholds_between
from graphtree.outcomes import ROWS, WEIGHT
from graphtree.table import Feature
from graphtree.tree import Branch, Split


class ColumnSums:
    """A column's values at a node. Sums are in the outcome's one layout, and in the user's own weights."""

    def __init__(self, node_stats: NodeStats, node: int, feature: Feature) -> None:
        table = node_stats.given
        rows, _, shares = node_stats.parts([node])
        self.feature = feature
        self.problem = node_stats.problem
        self.outcome = node_stats.tree.outcome
        self._table = table
        self._place = [each.name for each in table.features].index(feature.name)
        self._y = table.y[rows]
        self._amounts = table.design.amounts(rows, shares)
        values, self._ranks = np.unique(table.values[rows, self._place], return_inverse=True)
        self.values: Floats = values[~np.isnan(values)]  # distinct and rising; a missing value ranks after them all

    @property
    def is_absent(self) -> bool:
        """Whether no row of the whole table has a value."""
        return not len(self.values) and bool(np.isnan(self._table.values[:, self._place]).all())

    def sums(self, groups: Ints, count: int) -> Floats:
        """The sums of `count` groups, given one for each of `values`. Missing values, and group -1, are a last row."""
        by_row = np.append(np.where(groups < 0, count, groups), count)[self._ranks]
        return self.outcome.sums(self._y, by_row, count + 1, *self._amounts)

    def by_value(self) -> Floats:
        return self.sums(np.arange(len(self.values)), len(self.values))

    def rows_by_value(self) -> Floats:
        return np.bincount(self._ranks, self._amounts[0], len(self.values))[: len(self.values)].astype(np.float64)

    def by_branch(self, branches: Sequence[Branch]) -> Floats:
        """The sums of the rows that each branch lists, and last of those that none does."""
        groups = np.full(len(self.values), -1)
        for position, listed in Split(self.feature, dict(enumerate(branches))).listing(self.values).items():
            groups[listed] = position
        return self.sums(groups, len(branches))

    def sizes(self, sums: Floats) -> Floats:
        """What the least size of a leaf counts."""
        counts_rows = self.problem.recipe.relative_weights or not self.outcome.is_native
        return sums[..., ROWS] if counts_rows else sums[..., WEIGHT] / self.problem.unit

    def impurities(self, sums: Floats) -> Floats:
        return self.outcome.impurities(sums, self.problem.rules, self.problem.compiled)

    def category_order(self) -> Ints:
        """The places of `values`, in an order in which the best groups of them are runs."""
        return np.argsort(self.outcome.orderings(self.by_value()[:-1]), kind="stable")

    def thresholds(self, ranks: Ints) -> Floats:
        """The encoded threshold just below each of these of `values`, placed as a fit would place it."""
        neighbours = np.column_stack([self.values[ranks - 1], self.values[ranks]])
        return thresholds_between(self.problem, self._table.values, np.full(len(ranks), self._place), neighbours)
