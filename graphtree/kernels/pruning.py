"""Cutting a grown tree back. A node becomes a leaf when its `column` is set to LEAF."""

import math
from typing import NamedTuple

from graphtree.kernels.compiling import Flags, Floats, Ints, Kernel, helper
from graphtree.kernels.impurity import emphasised
from graphtree.kernels.recounting import DONE, Counts, Walk, count_below, enter, next_child
from graphtree.kernels.routing import LEAF, Routes
from graphtree.kernels.rules import SLACK


@Kernel
def cheapest_subtrees(routes: Routes, risk: Floats, price: Floats, keep: Flags, cost: Floats, loss: Floats) -> None:
    """Breiman's smallest subtree of least risk + price × leaves, below every node.

    Marks the decisions to `keep`, and replaces each node's `loss` by the sum over its subtree's leaves.
    """
    for node in range(len(risk) - 1, -1, -1):
        cost[node], keep[node] = risk[node] + price[node], False
        if routes.column[node] != LEAF:
            below = lost = 0.0
            for child in range(routes.first_child[node], routes.first_child[node] + routes.children[node]):
                below += cost[child]
                lost += loss[child]
            if below < cost[node] * (1 - 1e-10):
                cost[node], loss[node], keep[node] = below, lost, True


@Kernel
def cheapest_by_size(routes: Routes, leaf_cost: Floats, cost: Floats, on_left: Ints) -> None:
    """By node and size, the cheapest subtree of at most that many leaves, in a tree of two-way splits.

    `on_left` is how many of them go to the first branch, or 0 if the node is best left a leaf.
    """
    for node in range(len(cost) - 1, -1, -1):
        first = routes.first_child[node]
        for size in range(1, cost.shape[1]):
            cost[node, size], on_left[node, size] = leaf_cost[node], 0
            for left in range(1, size if routes.column[node] != LEAF else 1):
                shared = cost[first, left] + cost[first + 1, size - left]
                if shared < cost[node, size] * (1 - 1e-10):
                    cost[node, size], on_left[node, size] = shared, left


@Kernel
def sum_upward(routes: Routes, sums: Floats) -> None:
    """Add each node's row of `sums` to its parent's, from the leaves up."""
    for node in range(len(sums) - 1, -1, -1):
        for branch in range(routes.children[node] if routes.column[node] != LEAF else 0):
            for place in range(sums.shape[1]):
                sums[node, place] += sums[routes.first_child[node] + branch, place]


@Kernel
def shrink_downward(routes: Routes, weights: Floats, estimates: Floats, strength: float) -> None:
    """Blend into each node's `estimates` its parent's, worth `strength` rows, from the roots down."""
    for node in range(len(estimates)):
        first = routes.first_child[node]
        for child in range(first, first + routes.children[node] if routes.column[node] != LEAF else first):
            borrowed = strength / (weights[child] + strength) if weights[child] > 0 else 1.0
            for place in range(estimates.shape[1]):
                estimates[child, place] = (1 - borrowed) * estimates[child, place] + borrowed * estimates[node, place]


class Caution(NamedTuple):
    emphasis: Floats
    confidence: float
    z: float  # the normal quantile at 1 - confidence


@helper
def estimated_errors(counts: Floats, caution: Caution) -> float:
    """Quinlan's upper confidence limit on a leaf's errors."""
    emphasis, confidence, z = caution
    weight, right = emphasised(counts, emphasis), 0.0
    if weight < SLACK:
        return 0.0
    for label in range(len(counts)):
        right = max(right, counts[label] * emphasis[label])
    errors = weight - right
    at_least_one = max(errors, 1.0)
    if at_least_one + 0.5 >= weight:
        limit = max(weight, at_least_one)
    else:  # Wilson's score bound, with a continuity correction
        rate = (at_least_one + 0.5) / weight
        spread = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
        limit = weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight)
    if errors >= 1:
        return limit
    flawless = weight * (1 - confidence ** (1 / weight))
    return flawless + errors * (limit - flawless)


@Kernel
def prune_pessimistically(
    walk: Walk,
    routes: Routes,
    counts: Counts,
    trial_routes: Routes,
    trial_counts: Counts,
    caution: Caution,
    estimates: Floats,
    stack: Ints,
    node: int,
    budget: int,
) -> int:
    """Quinlan's pruning with subtree raising, children first, from `node` on; DONE starts at the root.

    Returns the node to go on from once `budget` rows are counted, so that Ctrl-C is heard; DONE at the end.
    The trial routes differ from `routes` only in having shares of their own.
    """
    if node == DONE:
        node = 0
        enter(walk, routes, counts, node)
    while budget > 0:
        child = next_child(walk, routes, counts, node)
        if child != DONE:
            node, budget = child, budget - (walk.stop[child] - walk.start[child])
            continue
        as_leaf = estimates[node] = estimated_errors(counts.stats[node], caution)
        if routes.column[node] != LEAF:
            as_grown, heaviest, most = 0.0, 0, 0.0
            for child in range(routes.first_child[node], routes.first_child[node] + routes.children[node]):
                as_grown += estimates[child]
                weight = emphasised(counts.stats[child], caution.emphasis)
                if weight > most - SLACK:
                    heaviest, most = child, weight
            as_raised, waiting = as_leaf, 0
            if routes.column[heaviest] != LEAF:
                walk.start[heaviest], walk.stop[heaviest] = walk.start[node], walk.stop[node]
                count_below(walk, trial_routes, trial_counts, heaviest)
                as_raised, stack[0], waiting = 0.0, heaviest, 1
            while waiting:
                waiting -= 1
                below = stack[waiting]
                budget -= walk.stop[below] - walk.start[below]
                if routes.column[below] == LEAF:
                    as_raised += estimated_errors(trial_counts.stats[below], caution)
                for branch in range(routes.children[below] if routes.column[below] != LEAF else 0):
                    stack[waiting], waiting = routes.first_child[below] + branch, waiting + 1
            # The smaller tree wins unless the larger is better by a tenth of a row.
            if as_leaf < min(as_grown, as_raised) + 0.1 + SLACK:
                routes.column[node] = LEAF
            elif as_raised < as_grown + 0.1 + SLACK:
                _raise(routes, heaviest, node)
                enter(walk, routes, counts, node)
                continue
            else:
                estimates[node] = as_grown
        if node == 0:
            return DONE
        node = walk.parent[node]
    return node


@helper
def _raise(routes: Routes, child: int, node: int) -> None:
    routes.column[node] = routes.column[child]
    routes.first_child[node], routes.children[node] = routes.first_child[child], routes.children[child]
    routes.listed_from[node], routes.listed_to[node] = routes.listed_from[child], routes.listed_to[child]
