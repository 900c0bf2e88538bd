"""The regions of a growing tree's leaves, and which of them a monotone constraint binds together.

Two leaves are neighbours if moving along one constrained column alone can take a row from one to the other.
"""

from typing import NamedTuple

import numpy as np

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.routing import NodeArrays
from graphtree.learning.problem import Problem


class _Regions(NamedTuple):
    """By leaf, the values that reach it: an interval of each column, and its categories and missing values."""

    low: Floats  # leaf by column, exclusive
    high: Floats
    takes: Flags  # leaf by each column's missing value and then its categories


class Boxes:
    """The leaves' regions, in the order in which `split` made them. A column of categories has an empty interval."""

    def __init__(self, problem: Problem) -> None:
        features = problem.features
        self.directions = np.array([problem.directions.get(column, 0) for column in range(len(features))])
        tested = np.isin(np.arange(len(features)), problem.columns)
        widths = 1 + tested * [len(each.categories) * (each.kind == "category") for each in features]
        self._starts, self._column_of = np.cumsum(widths) - widths, np.repeat(np.arange(len(features)), widths)
        high = np.where(widths > 1, -np.inf, np.inf)[None]
        self._regions = _Regions(np.full_like(high, -np.inf), high, np.ones((1, widths.sum()), np.bool_))

    def neighbours(self, leaf: int) -> tuple[Ints, Ints, Ints]:
        """A leaf's neighbours, the column along which each lies, and 1 if its output may not be lower, else -1."""
        low, high, takes = self._regions
        meets = np.minimum(high, high[leaf]) > np.maximum(low, low[leaf])
        meets |= np.logical_or.reduceat(takes & takes[leaf], self._starts, axis=1)
        found = np.flatnonzero(meets.sum(axis=1) == meets.shape[1] - 1)
        along = meets[found].argmin(axis=1)
        has_values = (high[found, along] > low[found, along]) & (high[leaf, along] > low[leaf, along])
        signs = self.directions[along] * np.where(high[found, along] > high[leaf, along], 1, -1) * has_values
        return found[signs != 0], along[signs != 0], signs[signs != 0]

    def meeting(self, leaf: int, arrays: NodeArrays, stumps: Ints, neighbours: Ints, along: Ints) -> Flags:
        """By stump, branch and neighbour: whether that part of the leaf would still be a neighbour."""
        columns, regions = arrays.column[stumps], self._regions
        low, high, takes = self._parts(leaf, arrays, stumps)
        others_low, others_high = (each[neighbours][:, columns].T[:, None] for each in regions[:2])
        meets = np.minimum(high[:, :, None], others_high) > np.maximum(low[:, :, None], others_low)
        meets |= takes @ regions.takes[neighbours].T
        return np.where((columns[:, None] == along)[:, None], (high > low)[:, :, None], meets)

    def split(self, leaf: int, arrays: NodeArrays, stump: int) -> None:
        """Part a leaf's region as the stump does. The first branch takes its place, and the second comes last."""
        column, parts = arrays.column[stump], self._parts(leaf, arrays, np.array([stump]))
        self._regions = _Regions._make(np.concatenate([each, each[leaf : leaf + 1]]) for each in self._regions)
        low, high, takes = self._regions
        both, own = [leaf, -1], self._column_of == column
        low[both, column], high[both, column] = parts.low[0], parts.high[0]
        takes[both] = np.where(own, parts.takes[0], takes[both])

    def _parts(self, leaf: int, arrays: NodeArrays, stumps: Ints) -> _Regions:
        """By stump and branch, the leaf's values of the stump's column that would go there."""
        columns, children = arrays.column[stumps], arrays.first_child[stumps, None] + np.arange(2)
        low, high = (np.repeat(each[leaf, columns, None], 2, axis=1) for each in self._regions[:2])
        cuts = arrays.high[children[:, 0]]
        high[:, 0], low[:, 1] = np.fmin(high[:, 0], cuts), np.fmax(low[:, 1], cuts)
        takes = (arrays.share[children] > 0)[:, :, None] & (self._column_of == columns[:, None])[:, None]
        for place in np.flatnonzero(arrays.listed_to[stumps] > arrays.listed_from[stumps]).tolist():
            listed = slice(arrays.listed_from[stumps[place]], arrays.listed_to[stumps[place]])
            codes = self._starts[columns[place]] + 1 + arrays.listed_code[listed]
            takes[place][:, codes] = arrays.listed_branch[listed] == np.arange(2)[:, None]
        return _Regions(low, high, takes & self._regions.takes[leaf])
