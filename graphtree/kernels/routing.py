"""Sending rows down a tree held as flat arrays.

A value takes the edge that lists it. If none does, the row is divided by the edges' shares.
"""

from typing import NamedTuple

import numpy as np

from graphtree.kernels.cells import Cells, cell
from graphtree.kernels.compiling import Floats, Ints, Kernel, helper, inlined

LEAF = -1
UNLISTED = -1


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
def _next_node(routes: Routes, node: int, value: float) -> int:
    # Nearly every step is one threshold, which is taken without a jump.
    first = np.uint64(routes.first_child[node])
    child = first + np.uint64(value > routes.high[first])
    return np.int64(child) if value <= routes.high[child] else _whole_child(routes, node, value)


@Kernel
def descend(cells: Cells, routes: Routes, rows: Ints, nodes: Ints, moving: Ints) -> None:
    """Move each of `rows` from its place in `nodes` down to a leaf, or to the decision that divides it.

    Rows go several abreast, so that one's wait for memory overlaps the others'. `moving` is scratch space.
    """
    for start in range(0, len(rows), len(moving)):
        count = 0
        for i in range(start, min(start + len(moving), len(rows))):
            moving[count] = i
            count += routes.column[nodes[i]] != LEAF
        while count:
            still = np.uint64(0)
            for place in range(count):
                i = np.uint64(moving[place])
                node = np.uint64(nodes[i])
                child = _next_node(routes, node, cell(cells, rows[i], routes.column[node]))
                nodes[i], moving[still] = child, i
                still += np.uint64((routes.column[np.uint64(child)] != LEAF) & (child != np.int64(node)))
            count = np.int64(still)
