"""Cutting a grown tree down to the leaves that are worth their price, and that the user allows."""

import math

import numpy as np

from graphtree.kernels.compiling import Floats
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import best_first, cheapest
from graphtree.learning.sapling import Sapling
from graphtree.learning.search.objective import Objective

# The log likelihood, in nats, that a split must add if it corrects no row. Chance seldom gives a best split as much.
_CONVINCING = 8
# Up to this limit on leaves, every way of sharing them out is tried.
_FEW_LEAVES = 64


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
    roomy = most if most > _FEW_LEAVES else 16 * most
    fitting = Objective(price_for_leaves(problem, sapling, risks, objective.price, roomy))
    decisions = fitting.decisions(problem, sapling, risks)
    if most > _FEW_LEAVES:
        return best_first(problem, sapling, most, first=decisions)
    return _best_subtree(problem, sapling.keeping(decisions), risks + objective.price, most)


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


def _best_subtree(problem: Problem, sapling: Sapling, costs: Floats, most: int) -> Sapling:
    """By dynamic programming over each node's best subtree with at most 1, 2, ... leaves. Splits are two-way."""
    nodes, first = sapling.in_reading_order(problem.compiled), sapling.routes.first_child
    # Rounded, so that the order in which the rows were summed cannot settle a tie.
    costs, best, on_left = np.round(costs / (costs[0] or 1) * 2.0**32), {}, {}
    sizes, lefts = np.indices((most, most))
    for node in nodes[::-1].tolist():
        best[node], on_left[node] = np.full(most, costs[node]), np.full(most, -1)
        if sapling.routes.column[node] >= 0:
            shared = np.where(
                lefts < sizes, best[first[node]][lefts] + best[first[node] + 1][sizes - lefts - 1], np.inf
            )
            on_left[node] = np.where(shared.min(axis=1) < costs[node], shared.argmin(axis=1), -1)
            best[node] = np.minimum(shared.min(axis=1), costs[node])
    keep, waiting = np.zeros(len(sapling), np.bool_), [(0, most - 1)]
    while waiting:
        node, size = waiting.pop()
        if (left := on_left[node][size]) >= 0:
            keep[node] = True
            waiting += [(first[node], left), (first[node] + 1, size - left - 1)]
    return sapling.keeping(keep)
