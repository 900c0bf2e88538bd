"""Putting trees that were grown apart together, and finding one's way in them."""

import numpy as np

from graphtree.arrays import Ints
from graphtree.kernels.cells import cells_of
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.learning.problem import Problem
from graphtree.table import Table
from graphtree.tree import route_undivided

# The fields of `NodeArrays` that say what a node does with its rows. The others describe the edge into it.
DECISION = ("column", "first_child", "children", "listed_from", "listed_to")


def grafted(stock: NodeArrays, leaves: Ints, scions: NodeArrays, roots: Ints) -> NodeArrays:
    """`stock` with the subtrees at the `roots` of `scions` in place of its `leaves`. All the scions' nodes follow."""
    nodes, listed = len(stock.column), len(stock.listed_code)
    scions = scions._replace(
        first_child=scions.first_child + nodes,
        listed_from=scions.listed_from + listed,
        listed_to=scions.listed_to + listed,
    )
    arrays = NodeArrays._make(map(np.append, stock, scions))
    for name in DECISION:
        getattr(arrays, name)[leaves] = getattr(scions, name)[roots]
    arrays.column[nodes + roots] = LEAF
    return arrays


def compacted(arrays: NodeArrays) -> NodeArrays:
    """A tree of two-way splits without the nodes that cannot be reached, and level by level."""
    levels = [np.zeros(1, np.int64)]
    while len(decisions := levels[-1][arrays.column[levels[-1]] != LEAF]):
        levels.append((arrays.first_child[decisions, None] + np.arange(2)).ravel())
    nodes = np.concatenate(levels)
    kept = arrays._replace(**{name: getattr(arrays, name)[nodes] for name in (*DECISION, "high", "share")})
    children = 2 * (kept.column != LEAF)
    return kept._replace(children=children, first_child=1 + np.cumsum(children) - children)


def leaves_reached(
    problem: Problem, table: Table, arrays: NodeArrays, rows: Ints | None = None, starts: Ints | None = None
) -> Ints:
    """The leaf of each of `rows`, or of every row, from the root or from its own place in `starts`."""
    rows = np.arange(len(table)) if rows is None else rows
    starts = np.zeros(len(rows), np.int64) if starts is None else starts.copy()
    return route_undivided(cells_of(table.values), arrays, rows, starts, problem.compiled)
