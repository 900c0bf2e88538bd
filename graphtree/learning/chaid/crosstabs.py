"""The rows at some nodes, tabulated by a column's categories, merged and tested."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Flags, Floats, Ints, ratio
from graphtree.kernels.entries import SAMPLE_BITS, Samples
from graphtree.kernels.partition import summarise
from graphtree.learning.chaid.merging import ABSENT, mergers, numbered
from graphtree.learning.chaid.significance import ChiSquare, F, Tests, log_multiplier
from graphtree.learning.effective_size import intraclass_correlation
from graphtree.learning.problem import Problem
from graphtree.outcomes import OWN, ROWS, WEIGHT
from graphtree.table import Table
from graphtree.tree import Attributes, RowParts


class SplitTest(NamedTuple):
    """The test of one split. `log_p` is before Bonferroni's adjustment."""

    statistic: float
    df: float
    log_p: float
    residual_df: float
    log_multiplier: float

    @property
    def log_adjusted(self) -> float:
        return self.log_p + self.log_multiplier

    def attributes(self) -> Attributes:
        """What a decision records."""
        own = {"statistic": self.statistic, "df": int(self.df), "p_value": math.exp(min(self.log_adjusted, 0))}
        return own if math.isnan(self.residual_df) else own | {"residual_df": self.residual_df}


class Crosstabs:
    """`parts` have each row's node as a number under `count`. The table's weights are in the problem's units.

    `codes` are by part: a column's bands, of which the last is for missing values, or a split's branches.
    """

    def __init__(self, problem: Problem, table: Table, parts: RowParts, count: int) -> None:
        self.problem, self.count = problem, count
        self._table, self._rows, self._nodes = table, parts.rows, parts.nodes
        self._observations = parts.shares * (1 if table.frequency is None else table.frequency[parts.rows])
        self._own_weights = parts.shares * (1 if table.weights is None else table.weights[parts.rows])
        self._test = ChiSquare if problem.classes else F
        self._y, self._weights, self._squares = self._test.prepared(
            table.y[parts.rows], parts.nodes, self._own_weights, self._own_weights**2 / self._observations
        )
        self._units = None if table.groups is None else pd.factorize(table.groups[parts.rows] * count + parts.nodes)[0]
        self._correlations = np.zeros(count) if self._units is None else self._correlations_within(self._units)

    def codes(self, column: int) -> Ints:
        return self.problem.bands.codes(self.problem, column, self._table.values[self._rows, column])

    def stages(self, column: int, codes: Ints) -> Iterator[Ints]:
        """By node and band, its branch: before any merging, and after each round."""
        problem = self.problem
        tables = self._tables(codes, len(problem.bands.cuts(problem, column)) + 2)
        is_ordered = problem.features[column].kind != "category"
        return map(numbered, mergers(tables, self._test.of, is_ordered, problem.recipe))

    def merged(self, column: int, codes: Ints) -> Ints:
        """The last of `stages`."""
        return deque(self.stages(column, codes), maxlen=1)[0]

    def branches(self, merged: Ints, codes: Ints) -> Ints:
        """Each part's branch."""
        return merged.ravel()[self._nodes * merged.shape[1] + codes]

    def tests(self, column: int, present: Flags, branches: Ints) -> list[SplitTest]:
        """Each node's test. `present` says which of the column's bands have rows there."""
        tables = self._tables(branches, int(branches.max()) + 1)
        is_ordered = self.problem.features[column].kind != "category"
        sizes = present.sum(axis=1).tolist(), (tables[:, :, ROWS] > 0).sum(axis=1).tolist(), present[:, -1].tolist()
        multipliers = [log_multiplier(c, r, is_ordered, missing) for c, r, missing in zip(*sizes, strict=True)]
        return list(map(SplitTest, *(each.tolist() for each in self._test.of(tables)), multipliers))

    def stats(self, groups: Ints, count: int) -> Floats:
        """The grower's statistics of each of `count` groups of the parts."""
        labels, *targets = self.problem.accumulator.targets(self._table.y[self._rows])
        entries = np.arange(len(labels)) | labels.astype(np.int64) << SAMPLE_BITS
        stats, samples = np.empty((count, self.problem.statistics)), Samples(self._own_weights, *targets)
        summarise[self.problem.compiled](entries, samples, groups.astype(np.int32), stats, np.empty(count, np.int64))
        return stats

    def _tables(self, codes: Ints, width: int) -> Floats:
        cells, size = self._nodes * width + codes, self.count * width
        sums = self.problem.outcome.sums(self._y, cells, size, self._observations, self._weights)
        squares = np.bincount(cells, self._squares, size).reshape(self.count, width)
        if self._units is not None:
            squares *= self._cluster_effects(self._units, cells, sums[:, WEIGHT].reshape(self.count, width))
        return np.dstack([sums.reshape(self.count, width, -1), squares])

    def _correlations_within(self, units: Ints) -> Floats:
        """By node, how alike the targets of one group's rows are."""
        correlations = np.zeros(self.count)
        for node, own in pd.Series(self._nodes).groupby(self._nodes).indices.items():
            rows = replace(self._table, y=self._y[own], weights=self._weights[own], frequency=self._observations[own])
            correlations[node] = intraclass_correlation(rows, pd.factorize(units[own])[0])
        return correlations

    def _cluster_effects(self, units: Ints, cells: Ints, weights: Floats) -> Floats:
        """Moulton's factor for each category against the rest of its node.

        It is the whole design effect where a group's rows all share a category, and 1 where they spread as any do.
        """
        shares = np.nan_to_num(ratio(weights, weights.sum(axis=1, keepdims=True)))

        def contrast(own: Floats, products: Floats) -> Floats:
            """The sum over units of (the weight in the category − its share × the unit's weight)²."""
            own, products = own.reshape(shares.shape), products.reshape(shares.shape)
            return own - 2 * shares * products + shares**2 * products.sum(axis=1, keepdims=True)

        pairs, found = pd.factorize(units * weights.size + cells)
        within, whole = np.bincount(pairs, self._weights), np.bincount(units, self._weights)[found // weights.size]
        together = contrast(
            *(np.bincount(found % weights.size, within * each, weights.size) for each in (within, whole))
        )
        apart = contrast(*[np.bincount(cells, self._weights**2 / self._observations, weights.size)] * 2)
        return 1 + self._correlations[:, None] * np.fmax(ratio(together, apart) - 1, 0)
