"""The rows at some nodes, tabulated by a column's categories, merged and tested."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Flags, Floats, Ints, ratio, sums_by
from graphtree.kernels.entries import SAMPLE_BITS, Samples
from graphtree.kernels.histograms import BinIndices, accumulate_cells
from graphtree.kernels.partition import summarise
from graphtree.learning.chaid.merging import ABSENT, mergers, numbered
from graphtree.learning.chaid.significance import ROWS, SQUARES, WEIGHT, ChiSquare, F, Terms, log_multiplier
from graphtree.learning.effective_size import intraclass_correlation
from graphtree.learning.problem import Problem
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


class Merging(NamedTuple):
    """One column's categories at one node, merged."""

    branches: Ints  # by code
    test: SplitTest


class Crosstabs:
    """`parts` have each row's node as a number under `count`. The table's weights are in the problem's units.

    `codes` are column by part. They number the bands of columns of one width, or the branches of splits.
    """

    def __init__(self, problem: Problem, table: Table, parts: RowParts, count: int) -> None:
        self.problem, self.count = problem, count
        self._table, self._rows, self._nodes = table, parts.rows, parts.nodes
        self._test = ChiSquare if problem.classes else F
        self._observations, self._weights = (
            parts.shares if each is None else parts.shares * each[parts.rows]
            for each in (table.frequency, table.weights)
        )

    def codes(self, column: int) -> BinIndices:
        return self.problem.bands.codes(self.problem, column, self._table.values[self._rows, column])[None]

    def merged(self, columns: Sequence[int], codes: BinIndices, every_stage: bool = False) -> Iterator[list[Merging]]:
        """By column and then by node, the end of merging. With `every_stage`, each stage of it in turn."""
        problem = self.problem
        tables = self._tables(codes, problem.bands.width(problem, columns[0]))
        is_ordered = np.repeat([problem.features[column].kind != "category" for column in columns], self.count)
        stages = mergers(tables, self._test.of, is_ordered, problem.recipe)
        for branches in map(numbered, stages if every_stage else deque(stages, maxlen=1)):
            tested = tables
            if self._table.groups is not None:  # Merging brings a group's rows together, which adds to their effect.
                owners = np.arange(len(columns))[:, None] * self.count + self._nodes
                tested = self._tables(branches[owners, codes].astype(np.uint16), tables.shape[1])
            yield list(map(Merging, branches, self._tests(tested, branches != ABSENT, is_ordered)))

    def test(self, column: int, branches: Ints) -> SplitTest:
        """The test of any split of the one node, adjusted as if merging had found it. `branches` are by part."""
        present = np.bincount(self.codes(column)[0], minlength=self.problem.bands.width(self.problem, column)) > 0
        tables = self._tables(branches[None].astype(np.uint16), int(branches.max()) + 1)
        return self._tests(tables, present[None], np.array([self.problem.features[column].kind != "category"]))[0]

    def stats(self, groups: Ints, count: int) -> Floats:
        """The grower's statistics of each of `count` groups of the parts."""
        labels, *targets = self.problem.accumulator.targets(self._table.y[self._rows])
        entries = np.arange(len(labels)) | labels.astype(np.int64) << SAMPLE_BITS
        stats, samples = np.empty((count, self.problem.statistics)), Samples(self._weights, *targets)
        summarise[self.problem.compiled](entries, samples, groups.astype(np.int32), stats, np.empty(count, np.int64))
        return stats

    def _tests(self, tables: Floats, present: Flags, is_ordered: Flags) -> list[SplitTest]:
        shapes = present.sum(axis=1), (tables[:, :, ROWS] > 0).sum(axis=1), is_ordered, present[:, -1]
        multipliers = map(log_multiplier, *(each.tolist() for each in shapes))
        tests = self._test.of(tables.transpose(1, 2, 0).copy())
        return list(map(SplitTest, *(each.tolist() for each in tests), multipliers))

    @cached_property
    def _terms(self) -> Terms:
        weights = self._weights
        squares = weights if weights is self._observations else weights**2 / self._observations
        return self._test.terms(self._table.y[self._rows], self._nodes, weights, squares)

    def _tables(self, codes: BinIndices, width: int) -> Floats:
        """A table of code by sum, for each column and then each node."""
        terms, size = self._terms, self.count * width
        places = np.arange(codes.shape[1]), self._nodes * width, np.arange(len(codes)) * size
        summed: dict[int, Floats] = {}
        for term in (self._observations, terms.weights, terms.squares, *terms.own):
            if id(term) not in summed:  # Without weights, several are one array.
                summed[id(term)] = cells = np.zeros((len(codes) * size, self.problem.outcome.width))
                accumulate_cells[self.problem.compiled](
                    codes, *places, terms.labels.astype(np.uint16), np.empty(0), term, cells
                )
        sizes = (summed[id(term)].sum(axis=1) for term in (self._observations, terms.weights, terms.squares))
        tables = np.column_stack([*sizes, *(summed[id(term)] for term in terms.own)])
        tables = tables.reshape(len(codes), self.count, width, -1)
        for table, own in zip(tables, codes, strict=True) if self._table.groups is not None else ():
            table[:, :, SQUARES] *= self._cluster_effects(places[1] + own, table[:, :, WEIGHT])
        return tables.reshape(-1, *tables.shape[2:])

    @cached_property
    def _clusters(self) -> tuple[Ints, Floats]:
        """Each part's unit, which is its group at its node. And by node, how alike the targets within a unit are."""
        assert self._table.groups is not None
        units = pd.factorize(self._table.groups[self._rows] * self.count + self._nodes)[0]
        y, weights, correlations = self._table.y[self._rows], self._terms.weights, np.zeros(self.count)
        for node in range(self.count):
            own = np.flatnonzero(self._nodes == node)
            rows = replace(self._table, y=y[own], weights=weights[own], frequency=self._observations[own])
            correlations[node] = intraclass_correlation(rows, units[own])
        return units, correlations

    def _cluster_effects(self, cells: Ints, weights: Floats) -> Floats:
        """Moulton's factor for each category against the rest of its node.

        It is the whole design effect where a group's rows all share a category, and 1 where they spread as any do.
        """
        (units, correlations), each = self._clusters, self._terms.weights
        shares = np.nan_to_num(ratio(weights, weights.sum(axis=1, keepdims=True)))

        def contrast(own: Floats, products: Floats) -> Floats:
            """The sum over units of (the weight in the category − its share × the unit's weight)²."""
            own, products = own.reshape(shares.shape), products.reshape(shares.shape)
            return np.asarray(own - 2 * shares * products + shares**2 * products.sum(axis=1, keepdims=True))

        pairs, found = pd.factorize(units * weights.size + cells)
        within, whole = sums_by(pairs, each), sums_by(units, each)[found // weights.size]
        together = contrast(*(sums_by(found % weights.size, within * by, weights.size) for by in (within, whole)))
        apart = sums_by(cells, each**2 / self._observations, weights.size)
        return 1 + correlations[:, None] * np.fmax(ratio(together, contrast(apart, apart)) - 1, 0)
