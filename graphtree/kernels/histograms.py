"""Histograms of a partition's rows, whose size does not depend on the number of rows.

A column's values are numbered in order, with missing last: these are its bins. A cell of a histogram sums the rows
that share a node and a bin. It holds their class weights or, for regression, the moments below.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from graphtree.arrays import Floats, Floats2D, Ints, Layout
from graphtree.kernels.compiling import Kernel, inlined
from graphtree.kernels.partition import HIGHEST, LOWEST, MEAN, SQUARES, WEIGHT

BinIndices = Annotated[NDArray[np.uint16], Layout("uint16")]

# A cell keeps its mean as the height above its lowest target. That is as precise as the targets' spread,
# however far from zero they lie, and exactly zero if they are equal.
HEIGHT = MEAN
CELL_MOMENTS = HIGHEST + 1


@Kernel
def find_bins(values: Floats, upper_edges: Floats, binned: BinIndices) -> None:
    """The first of `upper_edges` that each value is not above; one past them for NaN."""
    for i in range(len(values)):
        value = values[i]
        low = np.uint64(0)
        size = np.uint64(len(upper_edges))
        while size > 1:  # Without a jump on the value, several searches overlap.
            half = size >> np.uint64(1)
            low += half * np.uint64(upper_edges[low + half - np.uint64(1)] < value)
            size -= half
        binned[i] = low if value == value else np.uint64(len(upper_edges))


@inlined
def _join(moments: Floats, weight: float, height: float, squares: float, lowest: float, highest: float) -> None:
    """Add a group of targets. No term of the sum of squares is negative, so nothing cancels."""
    if moments[WEIGHT] == 0:
        moments[LOWEST], moments[HIGHEST] = lowest, highest
    if lowest < moments[LOWEST]:
        moments[HEIGHT] += moments[LOWEST] - lowest
        moments[LOWEST] = lowest
    gap, share = (lowest - moments[LOWEST]) + height - moments[HEIGHT], weight / (moments[WEIGHT] + weight)
    moments[HEIGHT] += gap * share
    moments[SQUARES] += squares + gap * gap * (moments[WEIGHT] * share)
    moments[HIGHEST] = max(moments[HIGHEST], highest)
    moments[WEIGHT] += weight


@Kernel
def accumulate_cells(
    binned: Annotated[BinIndices, Layout("uint16", 2)],
    rows: Ints,
    firsts: Ints,
    offsets: Ints,
    labels: BinIndices,
    target: Floats,
    weight: Floats,
    cells: Floats2D,
) -> None:
    """Add each of `rows` to one cell for each column: its own of `firsts`, plus the column's offset and its bin.

    `binned` is column by row. Of `labels`, `target` and `weight`, those that do not apply are empty.
    """
    for column in range(len(binned)):
        for i in range(len(rows)):
            row = np.uint64(rows[i])
            place = np.uint64(firsts[i] + offsets[column] + np.int64(binned[column, row]))
            amount = weight[row] if len(weight) else 1.0
            if len(target):
                _join(cells[place], amount, 0.0, 0.0, target[row], target[row])
            else:
                cells[place, labels[row]] += amount


@Kernel
def pool_cells(cells: Floats2D, groups: Ints, pooled: Floats2D) -> None:
    """Add each cell of moments to its group's."""
    for i in range(len(cells)):
        part, whole = cells[i], pooled[groups[i]]
        if part[WEIGHT] > 0:
            _join(whole, part[WEIGHT], part[HEIGHT], part[SQUARES], part[LOWEST], part[HIGHEST])
