"""Routing a table's rows down a tree that is held as flat arrays."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphtree.arrays import Floats, Ints, ranges
from graphtree.kernels.cells import Cells, cells_of
from graphtree.kernels.routing import LEAF, NodeArrays, descend
from graphtree.outcomes import Guesses

if TYPE_CHECKING:
    from graphtree.tree.model import TreeView

_BATCH = 1 << 20
_BLOCK_ROWS = 24


@dataclass(frozen=True)
class FlatTree:
    """Nodes in breadth-first order. Columns are positions in `tree.features`."""

    arrays: NodeArrays
    ids: Ints
    outputs: Floats  # class probabilities, or the number; zero at decisions
    votes: Floats  # what decides a divided row: the same array, unless a leaf was relabelled against its outputs
    guesses: Guesses  # what a leaf predicts, as its outcome computes with it


def flatten(tree: "TreeView") -> FlatTree:
    column_of = {name: position for position, name in enumerate(tree.features)}
    column, first_child, children, listed_from, listed_to = np.zeros((5, len(tree)), np.int64)
    predictions = [None] * len(tree)
    outputs = np.zeros((len(tree), tree.outcome.width))
    relabelled = {}
    ids = [0]
    high = [math.nan]
    share = [1.0]
    listed: list[tuple[float, int]] = []
    for place, node in enumerate(ids):  # `ids` grows during the loop.
        if tree.is_leaf(node):
            leaf = tree.node(node)
            column[place] = LEAF
            outputs[place] = leaf.outputs
            predictions[place] = leaf.prediction
            if leaf.pinned and (own := tree.outcome.votes(leaf)) != leaf.outputs:
                relabelled[place] = own
            continue
        split = tree.split(node)
        column[place] = column_of[split.feature.name]
        first_child[place], children[place] = len(ids), len(split.branches)
        ids += split.branches
        high += [split.upper_ends.get(child, math.nan) for child in split.branches]
        share += [branch.missing_share for branch in split.branches.values()]
        if split.feature.has_categories:
            position = {child: position for position, child in enumerate(split.branches)}
            listed_from[place], listed_to[place] = len(listed), len(listed) + len(split.child_by_code)
            listed += sorted((code, position[child]) for code, child in split.child_by_code.items())
    codes, branches = np.array(listed, np.int64).reshape(-1, 2).T.copy()
    arrays = NodeArrays(
        column, first_child, children, np.array(high), np.array(share), listed_from, listed_to, codes, branches
    )
    votes = outputs.copy() if relabelled else outputs
    for place, own in relabelled.items():
        votes[place] = own
    return FlatTree(arrays, np.array(ids, np.int64), outputs, votes, tree.outcome.guesses(predictions))


class RowParts(NamedTuple):
    """Parts of rows: each one's row, the node that it is at, and its share of that row."""

    rows: Ints
    nodes: Ints
    shares: Floats

    @classmethod
    def joined(cls, batches: Iterable["RowParts"]) -> "RowParts":
        return cls(*map(np.concatenate, zip(*batches, strict=True)))


def route_undivided(cells: Cells, arrays: NodeArrays, rows: Ints, nodes: Ints, compiled: bool) -> Ints:
    """Move `nodes` down to each row's leaf, or to the decision that divides it."""
    for start in range(0, len(rows), _BATCH):
        batch = slice(start, start + _BATCH)
        descend[compiled](cells, arrays, rows[batch], nodes[batch], np.empty(_BLOCK_ROWS, np.int64))
    return nodes


def route_table(values: Floats, arrays: NodeArrays, compiled: bool) -> Iterator[RowParts]:
    """Every part of every row of a table at its leaf, from the root down."""
    return route_to_leaves(cells_of(values), arrays, np.arange(len(values)), np.zeros(len(values), np.int64), compiled)


def route_to_leaves(cells: Cells, arrays: NodeArrays, rows: Ints, nodes: Ints, compiled: bool) -> Iterator[RowParts]:
    """Every part of every row at its leaf, in batches, as a row of missing values may reach all the leaves."""
    waiting = [RowParts(rows, nodes.copy(), np.ones(len(rows)))]
    while waiting:
        rows, nodes, shares = waiting.pop()
        route_undivided(cells, arrays, rows, nodes, compiled)
        landed = arrays.column[nodes] == LEAF
        if landed.all():
            yield RowParts(rows, nodes, shares)
            continue
        yield RowParts(rows[landed], nodes[landed], shares[landed])
        divided = np.flatnonzero(~landed)
        if arrays.children[nodes[divided]].sum() > _BATCH and len(divided) > 1:
            waiting += [RowParts(rows[half], nodes[half], shares[half]) for half in np.array_split(divided, 2)]
        elif len(divided):
            parts, children = ranges(arrays.first_child[nodes[divided]], arrays.children[nodes[divided]])
            taken = arrays.share[children] > 0
            parts, children = divided[parts[taken]], children[taken]
            waiting.append(RowParts(rows[parts], children, shares[parts] * arrays.share[children]))
