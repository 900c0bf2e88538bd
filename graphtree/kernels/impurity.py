"""Gini and entropy of class weights, and the scores of a split.

A node's *disorder* is its impurity times its weight, so a split's gain is a plain difference.
`emphasis` multiplies each class's weight, which is how costs steer the splits.
"""

import math

import numpy as np

from graphtree.kernels.compiling import Floats, helper, inlined

GINI, ENTROPY, ERRORS = 0, 1, 2

_SMALL_COUNTS = np.array([0.0] + [count * math.log2(count) for count in range(1, 4096)])


@inlined
def term(criterion: int, weight: float) -> float:
    """One class's part in the disorder."""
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
def disorder_from(criterion: int, terms: float, weight: float) -> float:
    """The disorder of a node with this weight and this sum of terms."""
    if criterion == GINI:
        return weight - terms / weight if weight > 0 else 0.0
    return (weight if criterion == ERRORS else term(ENTROPY, weight)) - terms


@helper
def disorder(criterion: int, counts: Floats, emphasis: Floats) -> float:
    terms = weight = 0.0
    for label in range(len(emphasis)):
        terms = with_term(criterion, terms, counts[label] * emphasis[label])
        weight += counts[label] * emphasis[label]
    return disorder_from(criterion, terms, weight)


@inlined
def total(counts: Floats) -> float:
    weight = 0.0
    for label in range(len(counts)):
        weight += counts[label]
    return weight


@inlined
def emphasised(counts: Floats, emphasis: Floats) -> float:
    weight = 0.0
    for label in range(len(emphasis)):
        weight += counts[label] * emphasis[label]
    return weight


@inlined
def split_disorder(criterion: int, left: Floats, both: Floats, emphasis: Floats, classes: int) -> float:
    """The disorder that remains when `left` is parted from the rest of `both`."""
    left_terms = left_weight = right_terms = right_weight = 0.0
    for label in range(classes):
        on_left, on_right = left[label] * emphasis[label], (both[label] - left[label]) * emphasis[label]
        left_terms = with_term(criterion, left_terms, on_left)
        left_weight += on_left
        right_terms = with_term(criterion, right_terms, on_right)
        right_weight += on_right
    return disorder_from(criterion, left_terms, left_weight) + disorder_from(criterion, right_terms, right_weight)


@helper
def score_branches(
    criterion: int, branches: Floats, node: Floats, emphasis: Floats, known: Floats
) -> tuple[float, float]:
    """The gain and split information of a branch-by-class table, both times the node's weight.

    Whatever of `node` is in no branch is missing: it adds no gain, and is one more branch of the split
    information. `known` is scratch space.
    """
    remaining = sizes = 0.0
    for label in range(len(known)):
        known[label] = 0.0
    for branch in range(len(branches)):
        remaining += disorder(criterion, branches[branch], emphasis)
        sizes += term(ENTROPY, emphasised(branches[branch], emphasis))
        for label in range(len(known)):
            known[label] += branches[branch, label]
    weight = emphasised(node, emphasis)
    sizes += term(ENTROPY, weight - emphasised(known, emphasis))
    return disorder(criterion, known, emphasis) - remaining, disorder_from(ENTROPY, sizes, weight)
