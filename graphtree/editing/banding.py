"""Optimal binning: the bands of a column, or the groups of its categories, of least impurity."""

import math
from typing import Any

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.column_sums import ColumnSums

MOST_BRANCHES = 32
# Every pair of places to cut is a band to score, so one pass takes no more places than this,
_MOST_PLACES = 200
# nor more than would give this many sums.
_MOST_SUMS = 10_000_000


def best_bands(column: ColumnSums, most: int, direction: int = 0) -> list[Any]:
    """The best bands as `at` takes them; none if no split gains. With a `direction`, their means run that way."""
    feature = column.feature
    if len(column.values) < 2:
        return []
    if feature.kind != "category":
        cuts = _best_cuts(column, np.arange(len(column.values)), most, direction)
        return [feature.decode(threshold) for threshold in column.thresholds(cuts).tolist()]
    order = column.category_order()
    cuts = _best_cuts(column, np.argsort(order), most, 0)
    groups = np.split(column.values[order], cuts) if len(cuts) else []
    return [[feature.decode(code) for code in sorted(group)] for group in groups]


def _best_cuts(column: ColumnSums, ranks: Ints, most: int, direction: int) -> Ints:
    """The rank at which each band after the first starts. `ranks` has one for each of the column's values.

    With few values this is exact. With many it starts on a grid, and then looks ever closer around the cuts found.
    """
    size = len(ranks)
    room = min(_MOST_PLACES, math.isqrt(_MOST_SUMS // max(column.outcome.width, 2)))
    step = math.ceil(size / room)
    places = np.arange(0, size, step)
    while True:
        sums = column.sums(np.searchsorted(places, ranks, side="right") - 1, len(places))[:-1]
        cuts = places[_segmentation(column, sums, most, direction)]
        if step == 1 or not len(cuts):
            return cuts
        reach = max(room // (2 * len(cuts)), 2)
        step = math.ceil(step / reach)
        near = cuts[:, None] + step * np.arange(-reach, reach + 1)
        places = np.union1d([0], near[(near > 0) & (near < size)])


def _segmentation(column: ColumnSums, sums: Floats, most: int, direction: int) -> list[int]:
    """Where to cut a row of bins, by dynamic programming over the last band's two ends."""
    size = len(sums) + 1
    running = np.vstack([np.zeros(sums.shape[1]), sums.cumsum(axis=0)])
    starts, stops = np.triu_indices(size, 1)
    bands = running[stops] - running[starts]
    large = column.sizes(bands) >= column.problem.recipe.min_leaf - SLACK
    costs, means = np.full((2, size, size), np.inf)
    costs[starts, stops] = np.where(large, column.impurities(bands), np.inf)
    means[starts, stops] = direction * np.nan_to_num(column.outcome.orderings(bands)) if direction else 0

    # By number of bands: the least cost up to `stop`, given that the last band is [start, stop).
    least = [np.where(np.arange(size)[:, None] == 0, costs, np.inf)]
    for _ in range(1, min(most, len(sums))):
        least.append(np.full((size, size), np.inf))
        for start in range(1, size - 1):
            order = np.argsort(means[:start, start])
            before = np.append(np.inf, np.minimum.accumulate(least[-2][order, start]))
            least[-1][start] = costs[start] + before[np.searchsorted(means[order, start], means[start], side="right")]

    totals = np.array([table[:, -1].min() for table in least])
    if np.isinf(totals[0]):
        return []
    noise = 1e-10 * np.abs(totals[np.isfinite(totals)]).max()
    cuts: list[int] = []
    stop, ceiling = size - 1, np.inf
    for table in least[int(np.argmax(totals <= totals.min() + noise)) : 0 : -1]:
        start = int(np.where(means[:, stop] <= ceiling, table[:, stop], np.inf).argmin())
        cuts.insert(0, start)
        stop, ceiling = start, means[start, stop]
    return cuts
