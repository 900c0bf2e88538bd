"""Sending rows down a tree held as flat arrays.

A value takes the edge that lists it. If none does, the row is divided by the edges' shares.
"""

from typing import NamedTuple

import numpy as np

from graphtree.kernels.cells import Cells, cell
from graphtree.kernels.compiling import Floats, Ints, Kernel, helper, inlined

LEAF = -1
UNLISTED = -1
_ABREAST = 32  # Rows go down several at a time, so that one's wait for memory overlaps the others'.


class Routes(NamedTuple):
    """By node. A node's children are neighbours, and come after it."""

    column: Ints  # or LEAF
    first_child: Ints
    children: Ints
    high: Floats  # of the edge into the node: the top of its interval, or NaN if it has none
    share: Floats  # of the edge into the node
    listed_from: Ints  # a decision's categories are `listed_from:listed_to` of the next two, in order of code
    listed_to: Ints
    listed_code: Ints
    listed_branch: Ints


@helper
def branch_listing(routes: Routes, node: int, value: float) -> int:
    """The branch that lists a value, or UNLISTED."""
    if value != value:
        return UNLISTED
    low, high = routes.listed_from[node], routes.listed_to[node]
    if low == high:
        for branch in range(routes.children[node]):
            if value <= routes.high[routes.first_child[node] + branch]:
                return branch
    while low < high:
        middle = (low + high) >> 1
        if routes.listed_code[middle] == value:
            return routes.listed_branch[middle]
        low, high = (middle + 1, high) if routes.listed_code[middle] < value else (low, middle)
    return UNLISTED


@helper
def _whole_child(routes: Routes, node: int, value: float) -> int:
    """The child that takes all of a row, or the node itself if it divides the row."""
    first, branch = routes.first_child[node], branch_listing(routes, node, value)
    if branch != UNLISTED:
        return first + branch
    for child in range(first, first + routes.children[node]):
        if routes.share[child] == 1:
            return child
    return node


@inlined
def _take_thresholds(cells: Cells, routes: Routes, rows: Ints, nodes: Ints) -> bool:
    """Move each row past one two-way threshold, as nearly every step is, without a jump. Returns whether any moved."""
    moved = False
    for i in range(len(nodes)):
        node = np.uint64(nodes[i])
        if routes.column[node] != LEAF:
            value, first = cell(cells, rows[i], routes.column[node]), np.uint64(routes.first_child[node])
            child = first + np.uint64(value > routes.high[first])
            if value <= routes.high[child]:
                nodes[i], moved = child, True
    return moved


@Kernel
def descend(cells: Cells, routes: Routes, rows: Ints, nodes: Ints) -> None:
    """Move each of `rows` from its place in `nodes` down to a leaf, or to the decision that divides it."""
    for start in range(0, len(rows), _ABREAST):
        some_rows, places, moved = rows[start : start + _ABREAST], nodes[start : start + _ABREAST], True
        while moved:
            while moved:
                moved = _take_thresholds(cells, routes, some_rows, places)
            for i in range(len(places)):
                node = places[i]
                if routes.column[node] != LEAF:
                    places[i] = _whole_child(routes, node, cell(cells, some_rows[i], routes.column[node]))
                    moved |= places[i] != node
