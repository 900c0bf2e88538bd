"""Tree alternating optimisation (Carreira-Perpiñán and Tavallali, 2018): choosing each split again, given its subtrees.

A greedy split is chosen as if its branches were leaves. Once they are subtrees, each row has a side on which it loses
less, and the best split is the one that sends the least weight to the other.
"""

from dataclasses import replace

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.criteria import MISCLASSIFICATION
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.grafting import DECISION, compacted, grafted, leaves_reached
from graphtree.learning.search.objective import Objective
from graphtree.table import Table


def refitted(root: Frontier, table: Table, objective: Objective, tree: ArrayTree) -> NodeArrays:
    """The tree after one pass from the root down. `root` holds the rows of `table`, and `tree` their statistics."""
    problem, arrays = root.problem, tree.arrays
    loss, weights = objective.row_loss(tree.estimates(problem)), table.row_weights
    origin = np.arange(len(tree))  # by node: the one in `tree` whose estimates it has
    rows, nodes = np.arange(len(table)), np.zeros(len(table), np.int64)
    present = loss(table.y, leaves_reached(problem, table, arrays))
    while (is_open := arrays.column[nodes] != LEAF).any():
        rows, nodes, present = rows[is_open], nodes[is_open], present[is_open]
        if 2 * len(rows) < len(root.rows):
            root = root.select(np.searchsorted(root.rows, rows), np.zeros(len(rows), np.int64))
        sides = _sides(root, table, arrays, rows, nodes)
        ends = leaves_reached(problem, table, arrays, rows, arrays.first_child[nodes] + 1 - sides)
        other = loss(table.y[rows], origin[ends])
        stakes = np.abs(other - present)
        if (matter := stakes > CONFIG.least_stake * stakes.mean()).any():
            saved = (weights[rows] * (other - present) * (1 - 2 * sides))[matter]  # by going left
            decisions, owners = np.unique(nodes[matter], return_inverse=True)
            stumps = _best_stumps(root, rows[matter], owners, saved)
            roots = np.flatnonzero(stumps.arrays.column != LEAF)
            savings = (stumps.stats @ [1, -1])[stumps.arrays.first_child[roots, None] + np.arange(2)]
            before = np.bincount(owners, saved * (1 - sides[matter]))[roots]
            better = savings.max(axis=1) - before > CONFIG.least_saving * objective.alpha

            # Each new branch takes over one of the old subtrees. The one that saves more takes the left.
            changed, turned = decisions[roots[better]], savings[better].argmax(axis=1)
            old = arrays.first_child[changed, None] + (np.arange(2) ^ turned[:, None])
            subtrees = arrays.first_child[nodes] + sides
            arrays = grafted(arrays, changed, stumps.arrays, roots[better])
            new = arrays.first_child[changed, None] + np.arange(2)
            for name in DECISION:
                getattr(arrays, name)[new] = getattr(arrays, name)[old]
            former, origin = np.arange(len(arrays.column)), np.append(origin, np.zeros(len(stumps), np.int64))
            former[new], origin[new] = old, origin[old]
            sides = _sides(root, table, arrays, rows, nodes)
            present = np.where(former[arrays.first_child[nodes] + sides] == subtrees, present, other)
        nodes = arrays.first_child[nodes] + sides
    return compacted(arrays)


def _sides(root: Frontier, table: Table, arrays: NodeArrays, rows: Ints, nodes: Ints) -> Ints:
    """The branch that each row takes from its node."""
    column = np.full(len(arrays.column), LEAF)
    column[nodes] = arrays.column[nodes]
    return leaves_reached(root.problem, table, arrays._replace(column=column), rows, nodes) - arrays.first_child[nodes]


def _best_stumps(root: Frontier, rows: Ints, owners: Ints, saved: Floats) -> ArrayTree:
    """For the rows of each owner, the split that best parts those that save by going left from the others."""
    sides = replace(root.problem, classes=["left", "right"], costs=np.ones(2), positive=None).with_recipe(
        criterion=MISCLASSIFICATION, max_depth=1, min_leaf=0, min_split=0, threshold_penalty=0, subset_penalty=0,
        monotonic_cst=None,
    )  # fmt: skip
    labels, none, places = np.zeros(len(root.rows)), np.empty(0), np.searchsorted(root.rows, rows)
    labels[places] = saved > 0
    samples = root.samples._replace(weight=none, target=none, scaled=labels, observations=none)
    return grow(replace(root, problem=sides, samples=samples).select(places, owners, np.abs(saved)))
