"""Ways to cut a grown tree back."""

import copy
import heapq
from statistics import NormalDist

import numpy as np

from graphtree.arrays import Flags, Floats
from graphtree.kernels.pruning import ErrorBound, optimal_subtrees, prune_pessimistically
from graphtree.kernels.recounting import DONE
from graphtree.kernels.routing import LEAF
from graphtree.learning.array_tree import ArrayTree, empty_counts, start_walk
from graphtree.learning.problem import Problem
from graphtree.table import Table

_ROWS_BETWEEN_SIGNALS = 2_000_000


def optimal_subtree(
    problem: Problem, tree: ArrayTree, risks: Floats, alpha: Floats | float, losses: Floats | None = None
) -> tuple[Flags, Floats]:
    """The smallest subtree of least risk + `alpha` × leaves.

    Returns which decisions it keeps and, for each node, the sum of `losses` over the leaves below it.
    """
    keep, alphas = np.empty(len(tree), np.bool_), np.full(len(tree), alpha, np.float64)
    losses = risks.copy() if losses is None else losses.copy()
    optimal_subtrees[problem.compiled](tree.arrays, risks, alphas, keep, np.empty(len(tree)), losses)
    return keep, losses


def by_cost_complexity(problem: Problem, tree: ArrayTree, alpha: float) -> ArrayTree:
    """Breiman's pruning: a leaf must save more than `alpha` in risk. One without rows is free."""
    alphas = np.where(problem.weights(tree.stats) > 0, alpha, 0.0)
    return tree.keeping(optimal_subtree(problem, tree, problem.risks(tree.stats), alphas)[0])


def collapsed(problem: Problem, tree: ArrayTree) -> ArrayTree:
    """The tree without the subtrees that make as many training errors as a leaf would."""
    risks = problem.risks(tree.stats)
    return tree.keeping(optimal_subtree(problem, tree, risks, 0)[1] < risks - 1e-3)


def pessimistically(problem: Problem, tree: ArrayTree, table: Table) -> ArrayTree:
    """Quinlan's pruning, with subtree raising."""
    arrays = copy.deepcopy(tree.arrays)
    size = len(tree)
    confidence = problem.recipe.confidence
    walk = start_walk(problem, table, arrays)
    counts = empty_counts(problem, size)
    trial_arrays = arrays._replace(share=arrays.share.copy())
    trial_counts = empty_counts(problem, size)
    bound = ErrorBound(problem.class_costs, confidence, NormalDist().inv_cdf(1 - confidence))
    estimates, stack, node = np.empty(size), np.empty(size, np.int64), DONE

    def go_on(start: int) -> int:
        return prune_pessimistically[problem.compiled](
            walk, arrays, counts, trial_arrays, trial_counts, bound, estimates, stack, start, _ROWS_BETWEEN_SIGNALS
        )

    while True:
        # To try raising a subtree is to count its rows through all its levels in one go.
        [node] = problem.workers.run(go_on, [node], indivisible=len(table) * size.bit_length())
        if node == DONE:
            break
    return ArrayTree(arrays, counts if problem.recipe.divide_missing else counts._replace(known=counts.stats))


def best_first(problem: Problem, tree: ArrayTree, most: int, fixed: Flags | None = None) -> ArrayTree:
    """The tree that growing would reach with `most` leaves, always making next the split that gains most.

    The `fixed` splits come before all others.
    """
    arrays, stats = tree.arrays, tree.stats
    gains = tree.scores(problem, np.arange(len(tree)))[1] * (problem.counts(stats) @ problem.class_costs)
    # Rounded, so that the first of equal gains wins whatever order they were summed in.
    gains = (gains / (gains.max() or 1)).round(10)
    if fixed is not None:
        gains[fixed] = np.inf
    keep = np.zeros(len(tree), np.bool_)
    leaves = 1
    waiting = [(0.0, 0)]
    while waiting and leaves < most:
        node = heapq.heappop(waiting)[1]
        if arrays.column[node] != LEAF and leaves + arrays.children[node] - 1 <= most:
            keep[node], leaves = True, leaves + arrays.children[node] - 1
            for child in range(arrays.first_child[node], arrays.first_child[node] + arrays.children[node]):
                heapq.heappush(waiting, (-gains[child], child))
    return tree.keeping(keep)
