"""Gini and entropy of class weights, and the scores of a split.

A node's weighted impurity is its impurity times its weight, so a split's gain is a plain difference. It is
computed from a sum of one term for each class. `class_costs` multiply the class weights, which is how costs steer
the splits. `criterion` is one of the impurity codes of criteria.py.
"""

import math

import numpy as np

from graphtree.arrays import Floats
from graphtree.kernels.compiling import helper, inlined
from graphtree.kernels.criteria import ENTROPY, ERRORS, GINI, RATES

_SMALL_COUNTS = np.array([0.0] + [count * math.log2(count) for count in range(1, 4096)])


@inlined
def term(criterion: int, weight: float) -> float:
    """One class's part in the weighted impurity."""
    if criterion == GINI:
        return weight * weight
    if 0 <= weight < len(_SMALL_COUNTS) and weight == int(weight):
        return _SMALL_COUNTS[int(weight)]
    return weight * math.log2(weight) if weight > 0 else 0.0


@inlined
def with_term(criterion: int, terms: float, weight: float) -> float:
    """`terms` with one more class."""
    return max(terms, weight) if criterion == ERRORS else terms + term(criterion, weight)


@inlined
def with_more(criterion: int, terms: float, weight: float, more: float) -> float:
    """`terms` once a class of this weight has grown."""
    return with_term(criterion, terms if criterion == ERRORS else terms - term(criterion, weight), weight + more)


@inlined
def impurity_from_terms(criterion: int, terms: float, weight: float) -> float:
    """The weighted impurity of a node with this weight and this sum of terms."""
    if criterion == GINI:
        return weight - terms / weight if weight > 0 else 0.0
    return (weight if criterion == ERRORS else term(ENTROPY, weight)) - terms


@inlined
def rate_impurity(events: float, others: float) -> float:
    """The first class's part of the entropy, in nats. But for a constant, that is half the Poisson deviance."""
    return events * math.log((events + max(others, 0.0)) / events) if events > 0 else 0.0


@helper
def weighted_impurity(criterion: int, counts: Floats, class_costs: Floats) -> float:
    if criterion >= RATES:
        return rate_impurity(counts[0], counts[1])
    terms = weight = 0.0
    for label in range(len(class_costs)):
        terms = with_term(criterion, terms, counts[label] * class_costs[label])
        weight += counts[label] * class_costs[label]
    return impurity_from_terms(criterion, terms, weight)


@inlined
def total(counts: Floats) -> float:
    weight = 0.0
    for label in range(len(counts)):
        weight += counts[label]
    return weight


@inlined
def costed_weight(counts: Floats, class_costs: Floats) -> float:
    weight = 0.0
    for label in range(len(class_costs)):
        weight += counts[label] * class_costs[label]
    return weight


@inlined
def split_impurity(criterion: int, left: Floats, both: Floats, class_costs: Floats, classes: int) -> float:
    """The weighted impurity that remains when `left` is parted from the rest of `both`."""
    if criterion >= RATES:
        return rate_impurity(left[0], left[1]) + rate_impurity(both[0] - left[0], both[1] - left[1])
    left_terms = left_weight = right_terms = right_weight = 0.0
    for label in range(classes):
        on_left, on_right = left[label] * class_costs[label], (both[label] - left[label]) * class_costs[label]
        left_terms = with_term(criterion, left_terms, on_left)
        left_weight += on_left
        right_terms = with_term(criterion, right_terms, on_right)
        right_weight += on_right
    return impurity_from_terms(criterion, left_terms, left_weight) + impurity_from_terms(
        criterion, right_terms, right_weight
    )


@helper
def score_branches(
    criterion: int, branches: Floats, node: Floats, class_costs: Floats, known: Floats
) -> tuple[float, float]:
    """The gain and split information of a branch-by-class table, both times the node's weight.

    Whatever of `node` is in no branch is missing: it adds no gain, and is one more branch of the split
    information. `known` is scratch space.
    """
    remaining = sizes = 0.0
    for label in range(len(known)):
        known[label] = 0.0
    for branch in range(len(branches)):
        remaining += weighted_impurity(criterion, branches[branch], class_costs)
        sizes += term(ENTROPY, costed_weight(branches[branch], class_costs))
        for label in range(len(known)):
            known[label] += branches[branch, label]
    weight = costed_weight(node, class_costs)
    sizes += term(ENTROPY, weight - costed_weight(known, class_costs))
    return weighted_impurity(criterion, known, class_costs) - remaining, impurity_from_terms(ENTROPY, sizes, weight)
