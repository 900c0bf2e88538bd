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
from graphtree.learning.effective_size import row_weights
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.grafting import DECISION, compacted, grafted, leaves_reached
from graphtree.learning.search.objective import Objective
from graphtree.table import Table


def refitted(root: Frontier, table: Table, objective: Objective, tree: ArrayTree) -> NodeArrays:
    """One pass from the root down. `root` holds the rows of `table`, and `tree` has their statistics."""
    problem, loss, arrays = root.problem, objective.row_loss(tree.estimates(root.problem)), tree.arrays
    # A node keeps its place in the tree as given, by which its loss is known.
    origin = np.arange(len(tree))
    rows, nodes, weights = np.arange(len(table)), np.zeros(len(table), np.int64), row_weights(table)
    while (is_open := arrays.column[nodes] != LEAF).any():
        rows, nodes = rows[is_open], nodes[is_open]
        left, right = (
            loss(table.y[rows], origin[leaves_reached(problem, table, arrays, rows, arrays.first_child[nodes] + side)])
            for side in (0, 1)
        )
        saved = weights[rows] * (right - left)  # by going left
        children = _step(root, table, arrays, rows, nodes)
        matters = np.abs(right - left) > CONFIG.least_stake * np.abs(right - left).mean()
        if matters.any():
            decisions, owners = np.unique(nodes[matters], return_inverse=True)
            stumps = _best_stumps(root, rows[matters], owners, saved[matters])
            roots = np.arange(len(decisions))
            lefts = stumps.arrays.first_child[roots]
            margins = stumps.stats[:, 0] - stumps.stats[:, 1]  # what each side saves by going left
            turned = margins[lefts + 1] > margins[lefts]
            present = np.bincount(owners, (saved * (children == arrays.first_child[nodes]))[matters])
            better = np.maximum(margins[lefts], margins[lefts + 1]) - present > CONFIG.least_saving * objective.alpha
            better &= stumps.arrays.column[roots] != LEAF
            old = arrays.first_child[decisions[better], None] + (np.arange(2) ^ turned[better, None])
            arrays = grafted(arrays, decisions[better], stumps.arrays, roots[better])
            new = arrays.first_child[decisions[better], None] + np.arange(2)
            for name in DECISION:
                getattr(arrays, name)[new] = getattr(arrays, name)[old]
            origin = np.append(origin, np.zeros(len(stumps), np.int64))
            origin[new] = origin[old]
            children = _step(root, table, arrays, rows, nodes) if better.any() else children
        nodes = children
    return compacted(arrays)


def _step(root: Frontier, table: Table, arrays: NodeArrays, rows: Ints, nodes: Ints) -> Ints:
    """The child to which each row goes from its node."""
    column = np.full(len(arrays.column), LEAF)
    column[nodes] = arrays.column[nodes]
    return leaves_reached(root.problem, table, arrays._replace(column=column), rows, nodes)


def _best_stumps(root: Frontier, rows: Ints, owners: Ints, saved: Floats) -> ArrayTree:
    """For the rows of each owner, the split that best parts those that save by going left from the others."""
    sides = replace(root.problem, classes=["left", "right"], costs=np.ones(2), positive=None).with_recipe(
        criterion=MISCLASSIFICATION,
        max_depth=1,
        min_leaf=0,
        min_split=0,
        monotonic_cst=None,
        threshold_penalty=0,
        subset_penalty=0,
    )
    labels, none = np.zeros(len(root.rows)), np.empty(0)
    labels[rows] = saved > 0
    samples = root.samples._replace(weight=none, target=none, scaled=labels, observations=none)
    return grow(replace(root, problem=sides, samples=samples).select(rows, owners, np.abs(saved)))
