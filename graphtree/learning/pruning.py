"""Ways to cut a grown tree back."""

import copy
import heapq
from statistics import NormalDist

import numpy as np

from graphtree.kernels.compiling import Flags, Floats
from graphtree.kernels.pruning import Caution, cheapest_subtrees, prune_pessimistically
from graphtree.kernels.recounting import DONE
from graphtree.kernels.routing import LEAF
from graphtree.learning.problem import Problem
from graphtree.learning.recounting import empty_counts, walk_of
from graphtree.learning.sapling import Sapling
from graphtree.table.training import Table

_ROWS_BETWEEN_SIGNALS = 2_000_000


def cheapest(
    problem: Problem, sapling: Sapling, risks: Floats, price: Floats, losses: Floats | None = None
) -> tuple[Flags, Floats]:
    """The decisions that pay for their leaves at each node's `price`, and each subtree's `losses` with just those."""
    keep, losses = np.empty(len(sapling), np.bool_), risks.copy() if losses is None else losses.copy()
    cheapest_subtrees[problem.compiled](sapling.routes, risks, price, keep, np.empty(len(sapling)), losses)
    return keep, losses


def by_cost_complexity(problem: Problem, sapling: Sapling, price: float) -> Sapling:
    """Breiman's pruning: a leaf must save more than `price` in risk. One without rows is free."""
    prices = np.where(problem.weights(sapling.stats) > 0, price, 0.0)
    return sapling.keeping(cheapest(problem, sapling, problem.risks(sapling.stats), prices)[0])


def collapsed(problem: Problem, sapling: Sapling) -> Sapling:
    """Without the subtrees that make as many training errors as a leaf would."""
    risks = problem.risks(sapling.stats)
    return sapling.keeping(cheapest(problem, sapling, risks, np.zeros(len(risks)))[1] < risks - 1e-3)


def pessimistically(problem: Problem, sapling: Sapling, table: Table, weights: Floats | None) -> Sapling:
    """Quinlan's pruning, with subtree raising."""
    routes = copy.deepcopy(sapling.routes)
    size, confidence = len(sapling), problem.recipe.confidence
    walk, counts = walk_of(problem, table, weights, routes), empty_counts(problem, size)
    trial_routes, trial_counts = routes._replace(share=routes.share.copy()), empty_counts(problem, size)
    caution = Caution(problem.emphasis, confidence, NormalDist().inv_cdf(1 - confidence))
    estimates, stack, node = np.empty(size), np.empty(size, np.int64), DONE

    def go_on(start: int) -> int:
        return prune_pessimistically[problem.compiled](
            walk, routes, counts, trial_routes, trial_counts, caution, estimates, stack, start, _ROWS_BETWEEN_SIGNALS
        )

    while True:
        # To try raising a subtree is to count its rows through all its levels in one go.
        [node] = problem.workers.run(go_on, [node], indivisible=len(table) * size.bit_length())
        if node == DONE:
            break
    return Sapling(routes, counts if problem.recipe.divide_missing else counts._replace(known=counts.stats))


def best_first(problem: Problem, sapling: Sapling, most: int, first: Flags | None = None) -> Sapling:
    """The tree that growing would reach with `most` leaves, always making next the split that gains most.

    The splits in `first` come before all others.
    """
    routes, stats = sapling.routes, sapling.stats
    gains = sapling.scores(problem, np.arange(len(sapling)))[1] * (problem.counts(stats) @ problem.emphasis)
    # Rounded, so that the first of equal gains wins whatever order they were summed in.
    gains = (gains / (gains.max() or 1)).round(10)
    if first is not None:
        gains[first] = np.inf
    keep, leaves, waiting = np.zeros(len(sapling), np.bool_), 1, [(0.0, 0)]
    while waiting and leaves < most:
        node = heapq.heappop(waiting)[1]
        if routes.column[node] != LEAF and leaves + routes.children[node] - 1 <= most:
            keep[node], leaves = True, leaves + routes.children[node] - 1
            for child in range(routes.first_child[node], routes.first_child[node] + routes.children[node]):
                heapq.heappush(waiting, (-gains[child], child))
    return sapling.keeping(keep)
