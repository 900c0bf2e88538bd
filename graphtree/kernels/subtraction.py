"""Histograms of columns of few whole values, with each larger sibling's found by subtraction.

A *cell* is the rows of a node that share a column's value and a class. A node's cells that hold rows are entries in
rank order, each one sample whose weight is its count. So the one search reads them as it would the rows themselves.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphtree.arrays import Floats, Int16s, Int32s, Ints, Ints2D, Layout
from graphtree.kernels.cells import Cells, cell
from graphtree.kernels.compiling import Kernel, inlined
from graphtree.kernels.entries import SAMPLE_MASK, class_of, rank_of, sample_of


class Coded(NamedTuple):
    """A table's rows as the codes of their cells: the step up from a column's lowest value × classes + the class."""

    codes: Annotated[NDArray[np.uint16], Layout("uint16", 2)]  # column by row
    spans: Ints  # by column: the step of missing values, which is past the others
    classes: int


class Histograms(NamedTuple):
    """The cells of some nodes."""

    entries: Ints2D  # by column
    counts: Floats  # by sample
    start: Ints2D  # column by node
    stop: Ints2D


@Kernel
def encode(cells: Cells, labels: Int16s, column: int, lowest: float, coded: Coded, place: int, counts: Int32s) -> bool:
    """Write the codes of a column at its `place`, and count them. Returns False if a value has no code."""
    codes, span, is_whole = coded.codes[place], coded.spans[place], True
    for row in range(len(codes)):
        value = cell(cells, row, column)
        step = np.int32(min(max(value - lowest, 0.0), span - 1.0) if value == value else span)
        is_whole &= (lowest + step == value) | (value != value)
        codes[row] = step * coded.classes + labels[row]
    for row in range(len(codes)):
        counts[codes[row]] += 1
    return is_whole


@inlined
def _code_of(entry: int, span: int, classes: int) -> np.uint64:
    return np.uint64(min(rank_of(entry), span) * classes + class_of(entry))


@Kernel
def divide_rows(
    coded: Coded,
    parents: Histograms,
    columns: Ints,
    branch: Int32s,
    rows: Int32s,
    bounds: Ints2D,
    node_range: tuple[int, int],
    sides: Int32s,
    spare: Int32s,
) -> None:
    """Move each parent's rows of branch 0 before the others, in order. `branch` is by cell of its chosen column.

    `bounds` has each parent's first row, that of its second branch, and the end.
    """
    for node in range(*node_range):
        column = columns[node]
        for entry in parents.entries[column, parents.start[column, node] : parents.stop[column, node]]:
            sides[_code_of(entry, coded.spans[column], coded.classes)] = branch[sample_of(entry)]
        own, codes = rows[bounds[node, 0] : bounds[node, 2]], coded.codes[column]
        left = right = np.uint64(0)
        for i in range(len(own)):
            row = own[i]
            own[left] = spare[right] = row
            side = np.uint64(sides[codes[np.uint32(row)]])
            right += side
            left += np.uint64(1) - side
        rest = own[left:]
        for i in range(len(rest)):
            rest[i] = spare[i]


@Kernel
def divide_cells(
    coded: Coded,
    parents: Histograms,
    rows: Int32s,
    bounds: Ints2D,
    children: Histograms,
    first_sample: Ints,
    column_range: tuple[int, int],
    counts: Int32s,
) -> None:
    """Count the rows of each parent's smaller child, and leave the rest of its cells to the other. `counts` are zeros.

    The children's `start` gives each the room that its parent has. A column's samples are numbered from `first_sample`.
    """
    for column in range(*column_range):
        codes, entries, first = coded.codes[column], children.entries[column], first_sample[column]
        weights = children.counts[first:]
        for node in range(len(bounds)):
            side = int(bounds[node, 2] - bounds[node, 1] < bounds[node, 1] - bounds[node, 0])
            counted = rows[bounds[node, side] : bounds[node, side + 1]]
            for i in range(len(counted)):
                counts[codes[np.uint32(counted[i])]] += 1
            small, large = children.start[column, 2 * node + side], children.start[column, 2 * node + 1 - side]
            own = parents.entries[column, parents.start[column, node] : parents.stop[column, node]]
            for i in range(len(own)):
                # Each cell is written to both children, and kept where it holds rows: a jump would be mispredicted.
                code, head = _code_of(own[i], coded.spans[column], coded.classes), own[i] & ~SAMPLE_MASK
                taken, rest = counts[code], parents.counts[sample_of(own[i])] - counts[code]
                counts[code] = 0
                entries[np.uint64(small)], weights[np.uint64(small)] = head | first + small, taken
                entries[np.uint64(large)], weights[np.uint64(large)] = head | first + large, rest
                small += taken > 0
                large += rest > 0
            children.stop[column, 2 * node + side], children.stop[column, 2 * node + 1 - side] = small, large


@Kernel
def expand(
    coded: Coded,
    cells: Histograms,
    rows: Int32s,
    first_row: Ints,
    column_range: tuple[int, int],
    heads: Ints,
    entries: Ints2D,
) -> None:
    """Write the nodes' rows as sorted entries, each node's from its `first_row` on. `heads` is scratch space."""
    for column in range(*column_range):
        codes, written = coded.codes[column], entries[column]
        for node in range(len(first_row)):
            position = first_row[node]
            for entry in cells.entries[column, cells.start[column, node] : cells.stop[column, node]]:
                # The position to write at stands in place of the sample.
                heads[_code_of(entry, coded.spans[column], coded.classes)] = entry & ~SAMPLE_MASK | position
                position += int(cells.counts[sample_of(entry)])
            for row in rows[first_row[node] : position]:
                code = codes[np.uint32(row)]
                written[np.uint64(sample_of(heads[code]))] = heads[code] & ~SAMPLE_MASK | row
                heads[code] += 1
