"""Sending rows down a tree held as flat arrays.

A value takes the edge that lists it. If none does, the row is divided by the edges' shares.
"""

from typing import NamedTuple

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.cells import Cells, cell
from graphtree.kernels.compiling import Kernel, inlined

LEAF = -1
UNLISTED = -1


class NodeArrays(NamedTuple):
    """A tree as arrays by node. A node's children are neighbours, and come after it."""

    column: Ints  # or LEAF
    first_child: Ints
    children: Ints
    high: Floats  # of the edge into the node: the top of its interval, or NaN if it has none
    share: Floats  # of the edge into the node
    listed_from: Ints  # a decision's categories are `listed_from:listed_to` of the next two, in order of code
    listed_to: Ints
    listed_code: Ints
    listed_branch: Ints


@inlined
def branch_listing(arrays: NodeArrays, node: int, value: float) -> int:
    """The branch that lists a value, or UNLISTED."""
    if value != value:
        return UNLISTED
    low, high = arrays.listed_from[node], arrays.listed_to[node]
    if low == high:
        for branch in range(arrays.children[node]):
            if value <= arrays.high[arrays.first_child[node] + branch]:
                return branch
    elif 0 <= value < high - low and arrays.listed_code[low + int(value)] == value:  # as when no code is left out
        return arrays.listed_branch[low + int(value)]
    while low < high:
        middle = (low + high) >> 1
        if arrays.listed_code[middle] == value:
            return arrays.listed_branch[middle]
        low, high = (middle + 1, high) if arrays.listed_code[middle] < value else (low, middle)
    return UNLISTED


@inlined
def _whole_child(arrays: NodeArrays, node: int, value: float) -> int:
    """The child that takes all of a row, or the node itself if it divides the row."""
    first = arrays.first_child[node]
    branch = branch_listing(arrays, node, value)
    if branch != UNLISTED:
        return first + branch
    for child in range(first, first + arrays.children[node]):
        if arrays.share[child] == 1:
            return child
    return node


@inlined
def _past_threshold(arrays: NodeArrays, node: int, value: float) -> tuple[int, bool]:
    """The child of a two-way threshold, as most steps are, found without a jump. And whether it is one."""
    first = np.uint64(arrays.first_child[node])
    child = first + np.uint64(value > arrays.high[first])
    return np.int64(child), value <= arrays.high[child]


@Kernel
def descend(cells: Cells, arrays: NodeArrays, rows: Ints, nodes: Ints, moving: Ints) -> None:
    """Move each of `rows` from its place in `nodes` down to a leaf, or to the decision that divides it.

    They go `len(moving)` at a time, so that one's wait for memory overlaps the others'. `moving` is scratch space.
    """
    for start in range(0, len(rows), len(moving)):
        some_rows, places = rows[start : start + len(moving)], nodes[start : start + len(moving)]
        count = len(places)
        while 8 * count > 7 * len(places):  # While nearly all pass thresholds, it is quicker to keep no list.
            count = 0
            for i in range(len(places)):
                node = np.uint64(places[i])
                if arrays.column[node] != LEAF:
                    child, passed = _past_threshold(arrays, node, cell(cells, some_rows[i], arrays.column[node]))
                    if passed:
                        places[i] = child
                        count += 1
        count = 0
        for i in range(len(places)):
            moving[count] = i
            count += arrays.column[np.uint64(places[i])] != LEAF
        while count:
            listed, count = count, 0
            for turn in range(listed):
                at = np.uint64(moving[turn])
                here = places[at]
                value = cell(cells, some_rows[at], arrays.column[np.uint64(here)])
                child, passed = _past_threshold(arrays, np.uint64(here), value)
                places[at] = child = child if passed else _whole_child(arrays, here, value)
                moving[np.uint64(count)] = at
                count += (child != here) & (arrays.column[np.uint64(child)] != LEAF)
