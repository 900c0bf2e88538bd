"""SHIM: use learning/column_sums.py."""

from collections.abc import Sequence

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.learning.node_stats import NodeStats
from graphtree.learning.thresholds import thresholds_between
from graphtree.table import Feature, per_weight
from graphtree.tree import Branch, Split


class ColumnStats:
    """A group's `sums` are its class weights or, for regression, its weight and its sum of deviations from `mean`.

    Both add up, so any group's follow from those of its parts.
    """

    def __init__(self, node_stats: NodeStats, node: int, feature: Feature) -> None:
        table = node_stats.table
        rows, _, self._weights = node_stats.members([node])
        self.feature = feature
        self.problem = node_stats.problem
        self._table = table
        self._place = [each.name for each in table.features].index(feature.name)
        self._y = table.y[rows]
        self.mean = 0.0 if table.classes or not len(rows) else float(np.average(self._y, weights=self._weights))
        values, self._ranks = np.unique(table.values[rows, self._place], return_inverse=True)
        self.values: Floats = values[~np.isnan(values)]  # distinct and rising; a gap ranks after them all

    @property
    def is_absent(self) -> bool:
        """Whether no row of the whole table has a value."""
        return not len(self.values) and bool(np.isnan(self._table.values[:, self._place]).all())

    def sums(self, groups: Ints, count: int) -> Floats:
        """`groups` has one of `count` for each of `values`. Gaps, and the group -1, are summed in a last row."""
        by_row = np.append(np.where(groups < 0, count, groups), count)[self._ranks]
        if classes := len(self.problem.classes):
            sums = np.bincount(by_row * classes + self._y, self._weights, (count + 1) * classes).reshape(-1, classes)
        else:
            parts = (self._weights, self._weights * (self._y - self.mean))
            sums = np.column_stack([np.bincount(by_row, part, count + 1) for part in parts])
        return sums.astype(np.float64)

    def by_value(self) -> Floats:
        return self.sums(np.arange(len(self.values)), len(self.values))

    def weight_by_value(self) -> Floats:
        return np.bincount(self._ranks, self._weights, len(self.values))[: len(self.values)].astype(np.float64)

    def by_branch(self, branches: Sequence[Branch]) -> Floats:
        """Of the rows that each branch lists, and last of those that none does."""
        groups = np.full(len(self.values), -1)
        for position, listed in Split(self.feature, dict(enumerate(branches))).listing(self.values).items():
            groups[listed] = position
        return self.sums(groups, len(branches))

    def weights(self, sums: Floats) -> Floats:
        return sums.sum(axis=-1) if self.problem.classes else sums[..., 0]

    def means(self, sums: Floats) -> Floats:
        """The mean, or the rate of the event or else of the last class."""
        classes, positive = self.problem.classes, self.problem.positive
        place = classes.index(positive) if positive is not None else -1
        return self.mean + per_weight(sums[..., place], self.weights(sums))

    def impurities(self, sums: Floats) -> Floats:
        if not self.problem.classes:
            return -sums[:, 1] * per_weight(sums[:, 1], sums[:, 0])
        outcome = self.problem.outcome
        return outcome.impurities(outcome.sums_of_stats(sums), self.problem.rules, self.problem.compiled)

    def thresholds(self, ranks: Ints) -> Floats:
        """The encoded threshold just below each of these of `values`, placed as a fit would place it."""
        neighbours = np.column_stack([self.values[ranks - 1], self.values[ranks]])
        return thresholds_between(self.problem, self._table.values, np.full(len(ranks), self._place), neighbours)
