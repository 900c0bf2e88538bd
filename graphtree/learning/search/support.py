"""Holding a tree that was grown on other rows to what the real ones support."""

import copy
from dataclasses import replace

import numpy as np

from graphtree.kernels.routing import LEAF
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.problem import Problem
from graphtree.learning.search.grafting import DECISION, leaves_reached
from graphtree.table import Table


def supported(problem: Problem, table: Table, tree: ArrayTree) -> ArrayTree:
    """The tree with the table's statistics. A split with a branch under the least size gives way to its other one."""
    arrays = copy.deepcopy(tree.arrays)
    counted = replace(table, weights=table.frequency)
    while True:
        tree = recounted(problem, counted, arrays)
        sizes = problem.weights(tree.stats)
        nodes = tree.preorder(problem.compiled)
        decisions = nodes[arrays.column[nodes] != LEAF]
        lefts = arrays.first_child[decisions]
        short = np.minimum(sizes[lefts], sizes[lefts + 1]) < max(problem.recipe.min_leaf - SLACK, SLACK)
        if not short.any():
            tree = tree if counted.weights is table.weights else recounted(problem, table, arrays)
            return tree.keeping(sizes >= problem.recipe.min_split - SLACK)
        larger = lefts + (sizes[lefts + 1] > sizes[lefts])
        for node, child in zip(decisions[short][::-1], larger[short][::-1], strict=True):
            for name in DECISION:
                getattr(arrays, name)[node] = getattr(arrays, name)[child]


def listing_real_categories(problem: Problem, table: Table, tree: ArrayTree) -> ArrayTree:
    """The tree with each branch listing just the categories that the table's rows took. No row changes its way."""
    nodes = tree.preorder(problem.compiled)
    position = np.empty(len(tree), np.int64)
    position[nodes] = np.arange(len(nodes))
    arrays = tree.arrays
    decisions = [node for node in nodes if (c := arrays.column[node]) != LEAF and table.features[c].kind == "category"]
    if not decisions:
        return tree
    # In preorder the leaves below a node are neighbours, and so then are its rows.
    reached = position[leaves_reached(problem, table, arrays)]
    rows = np.argsort(reached)
    reached = reached[rows]
    last = position.copy()
    for node in nodes[::-1][arrays.column[nodes[::-1]] != LEAF].tolist():
        last[node] = last[arrays.first_child[node] + 1]
    listed_from, listed_to = np.zeros((2, len(tree)), np.int64)
    listed: list[tuple[int, int]] = []
    for node in decisions:
        here = []
        for branch in range(2):
            child = arrays.first_child[node] + branch
            start, stop = np.searchsorted(reached, [position[child], last[child] + 1])
            codes = table.values[rows[start:stop], arrays.column[node]]
            here += [
                (code, branch) for code in np.flatnonzero(np.bincount(codes[codes >= 0].astype(np.int64))).tolist()
            ]
        listed_from[node], listed_to[node] = len(listed), len(listed) + len(here)
        listed += sorted(here)
    codes, branches = np.array(listed, np.int64).reshape(-1, 2).T.copy()
    relisted = arrays._replace(listed_from=listed_from, listed_to=listed_to, listed_code=codes, listed_branch=branches)
    return ArrayTree(relisted, tree.counts)
