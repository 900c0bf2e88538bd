"""Cutting a grown tree down to the leaves that are worth their price, and that the user allows."""

import math

import numpy as np

from graphtree.kernels.compiling import Floats, Ints
from graphtree.kernels.pruning import cheapest_by_size
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import best_first, cheapest
from graphtree.learning.sapling import Sapling
from graphtree.learning.search.objective import Objective

# The log likelihood, in nats, that a split must add if it corrects no row. Chance seldom gives a best split as much.
_CONVINCING = 8
# Up to this limit on leaves, every way of sharing them out is tried.
FEW_LEAVES = 32


def sized(problem: Problem, sapling: Sapling, risks: Floats, objective: Objective) -> Sapling:
    """The subtree of least objective by `risks`, without splits that the sapling's own counts do not bear out."""
    sapling = sapling.keeping(objective.decisions(problem, sapling, risks))
    if problem.classes and objective.nat:
        tiny = 1e-7  # Beside this, a single error is worth any number of leaves.
        evidence = Objective(price=_CONVINCING * tiny, nat=tiny)
        sapling = sapling.keeping(evidence.decisions(problem, sapling, evidence.risks(problem, sapling.stats)))
    return within_limit(problem, sapling, risks, objective)


def within_limit(problem: Problem, sapling: Sapling, risks: Floats, objective: Objective) -> Sapling:
    most = problem.recipe.max_leaves
    if most is None:
        return sapling
    if most > FEW_LEAVES:
        fitting = Objective(price_for_leaves(problem, sapling, risks, objective.price, most))
        return best_first(problem, sapling, most, first=fitting.decisions(problem, sapling, risks))
    on_left, first = best_by_size(problem, sapling, risks + objective.price, most)[1], sapling.routes.first_child
    keep, waiting = np.zeros(len(sapling), np.bool_), [(0, most)]
    while waiting:
        node, size = waiting.pop()
        if left := on_left[node, size]:
            keep[node] = True
            waiting += [(first[node], left), (first[node] + 1, size - left)]
    return sapling.keeping(keep)


def best_by_size(problem: Problem, sapling: Sapling, leaf_costs: Floats, most: int) -> tuple[Floats, Ints]:
    """By node and size up to `most`: the cost of the cheapest subtree, and its first branch's part of the size."""
    costs, on_left = np.empty((len(sapling), most + 1)), np.empty((len(sapling), most + 1), np.int64)
    cheapest_by_size[problem.compiled](sapling.routes, leaf_costs, costs, on_left)
    return costs, on_left


def price_for_leaves(problem: Problem, sapling: Sapling, risks: Floats, least: float, most: int) -> float:
    """The lowest price, from `least` up, at which at most `most` leaves pay for themselves."""

    def fits(price: float) -> bool:
        return bool(cheapest(problem, sapling, risks, np.full(len(risks), price), np.ones(len(risks)))[1][0] <= most)

    if fits(least):
        return least
    low, high = max(least, risks[0] * 1e-12), float(risks[0])
    for _ in range(16):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if fits(middle) else (middle, high)
    return float(f"{high * 1.0001:.6g}")
