"""The categories that a column starts with: its own or, for numbers and dates, ten bands of the whole table."""

from typing import TYPE_CHECKING, cast

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.histograms import BinIndices, find_bins
from graphtree.learning.thresholds import thresholds_between
from graphtree.limits import MAX_MERGED_CATEGORIES, check_limit
from graphtree.table import Table

if TYPE_CHECKING:
    from graphtree.learning.problem import Described, Problem

BANDS = 10


class Bands:
    """The bands of one table. A column's are found when they are first asked for, and hold at every node."""

    def __init__(self, table: "Described") -> None:
        self._table = cast(Table, table)  # Dask refuses CHAID.
        self._cuts: dict[int, Floats] = {}

    def cuts(self, problem: "Problem", column: int) -> Floats:
        """The encoded thresholds between a column's bands."""
        if column not in self._cuts:
            self._cuts[column] = self._found(problem, column)
        return self._cuts[column]

    def width(self, problem: "Problem", column: int) -> int:
        """The number of a column's codes. Narrow columns have unused ones, so that they can be merged together."""
        return max(len(self.cuts(problem, column)) + 1, BANDS) + 1

    def codes(self, problem: "Problem", column: int, values: Floats) -> BinIndices:
        """Each value's band. Missing values have the last code."""
        feature, missing = problem.features[column], self.width(problem, column) - 1
        if feature.has_categories:
            return np.fmin(values, missing).astype(np.uint16)
        tops = [*map(feature.limit, self.cuts(problem, column).tolist()), *[np.inf] * missing][:missing]
        codes = np.empty(len(values), np.uint16)
        find_bins[problem.compiled](np.array(values), np.array(tops), codes)
        return codes

    def _found(self, problem: "Problem", column: int) -> Floats:
        feature, values = problem.features[column], self._table.values[:, column]
        if feature.has_categories:
            what = f"categories of {feature.name!r} for CHAID to merge"
            check_limit(len(feature.categories), MAX_MERGED_CATEGORIES, what, "Group them, or leave the column out.")
            return np.arange(len(feature.categories) - 1.0)
        known = ~np.isnan(values)
        distinct, sizes = np.unique(values[known], return_counts=True)
        if self._table.frequency is not None:
            sizes = np.bincount(np.searchsorted(distinct, values[known]), self._table.frequency[known])
        first, last = _near_deciles(sizes) if len(distinct) > BANDS else [np.arange(len(distinct) - 1)] * 2
        ranges = np.column_stack([distinct[first], distinct[last + 1]])
        return np.unique(thresholds_between(problem, self._table.values, np.full(len(ranges), column), ranges))


def _near_deciles(sizes: Floats | Ints) -> list[Ints]:
    """The first and last value that each cut may follow. Half a band either way leaves room for a round number."""
    shares = BANDS * np.cumsum(sizes)[:-1] / sizes.sum()
    deciles = np.arange(1, BANDS)
    # A very common value can leave no place so near.
    nearest = np.searchsorted((shares[:-1] + shares[1:]) / 2, deciles)
    first, last = np.searchsorted(shares, deciles - 0.5), np.searchsorted(shares, deciles + 0.5) - 1
    return [np.minimum(first, nearest), np.maximum(last, nearest)]
