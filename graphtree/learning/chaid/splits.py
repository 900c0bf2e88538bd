"""From merged bands to a split's branches, and from a tree's splits back to their tests."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.cells import cells_of
from graphtree.kernels.routing import LEAF
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.candidates import Candidate, Merged
from graphtree.learning.chaid.crosstabs import Crosstabs, SplitTest
from graphtree.learning.chaid.merging import ABSENT
from graphtree.learning.problem import Problem
from graphtree.table import Table
from graphtree.tree import Branch, RowParts, branches_at, route_to_leaves


@dataclass(frozen=True)
class TestedTree(ArrayTree):
    """A tree as CHAID grew it, with each decision's test."""

    tests: dict[int, SplitTest] = field(default_factory=dict)


def upper_ends(merged: Ints, cuts: Floats) -> list[float]:
    """The top of each branch of an ordered column, or NaN for a branch of missing values alone.

    Bands without rows are shared between the branches on either side.
    """
    present = np.flatnonzero(merged[:-1] != ABSENT)
    changes = np.flatnonzero(np.diff(merged[present]))
    ends = [*cuts[(present[changes] + present[changes + 1] - 1) // 2].tolist(), math.inf]
    return ends + [math.nan] * int(merged[-1] == len(ends))


def missing_branch(merged: Ints, weights: Floats) -> int:
    """The branch that missing values merged into or, if the node has none, the largest."""
    return int(np.argmax(weights >= weights.max() - SLACK) if merged[-1] == ABSENT else merged[-1])


def merged_splits(crosstabs: Crosstabs, column: int, every_stage: bool = False) -> Iterator[Candidate]:
    """One node's split on a column, if it has one. With `every_stage`, those on the way to it come first."""
    problem, codes = crosstabs.problem, crosstabs.codes(column)
    for [(merged, test)] in crosstabs.merged([column], codes, every_stage):
        if (count := int(merged.max()) + 1) < 2:
            continue
        feature = problem.features[column]
        if feature.kind == "category":
            groups = (np.flatnonzero(merged[:-1] == branch).tolist() for branch in range(count))
            branches = [Branch(feature, tuple(map(feature.decode, group))) for group in groups]
        else:
            branches = branches_at(feature, upper_ends(merged, problem.bands.cuts(problem, column))[:-1])
        stats, [node] = crosstabs.stats(merged[codes[0]], count), crosstabs.stats(0 * codes[0], 1)
        taker = missing_branch(merged, problem.weights(stats))
        branches[taker] = branches[taker]._replace(missing_share=1.0)
        yield Candidate(feature, None, None, stats, node, Merged(branches, test))


def decision_tests(problem: Problem, table: Table, tree: ArrayTree) -> dict[int, SplitTest]:
    """The test of each decision that rows reach, by its place in the arrays."""
    if isinstance(tree, TestedTree):
        return tree.tests
    arrays, nodes, everyone = tree.arrays, tree.preorder(problem.compiled), np.arange(len(table))
    routed = route_to_leaves(cells_of(table.values), arrays, everyone, np.zeros_like(everyone), problem.compiled)
    rows, leaves, shares = RowParts.joined(routed)
    # With the rows in the preorder of their leaves, those of any node are one range.
    position = np.empty(len(tree), np.int64)
    position[nodes] = np.arange(len(nodes))
    order = np.argsort(position[leaves], kind="stable")
    starts, stops = np.searchsorted(position[leaves[order]], position), np.full(len(tree), len(order))
    tests = {}
    for node in nodes[arrays.column[nodes] != LEAF].tolist():
        children = arrays.first_child[node] + np.arange(arrays.children[node])
        stops[children] = [*starts[children[1:]], stops[node]]
        if len(own := order[starts[node] : stops[node]]):
            crosstabs = Crosstabs(problem, table, RowParts(rows[own], np.zeros_like(own), shares[own]), 1)
            branches = np.repeat(np.arange(len(children)), stops[children] - starts[children])
            tests[node] = crosstabs.test(int(arrays.column[node]), branches)
    return tests
