"""The best cut of a column in rank order: exact, though most cuts are never scored.

Weighted impurity is concave in the class weights, so the weights at the two ends of a span of entries bound
every cut inside it. The search halves spans, and drops each that cannot beat the best cut so far.
"""

import math

from graphtree.arrays import Floats, Ints
from graphtree.kernels.compiling import helper, inlined
from graphtree.kernels.criteria import POSITIVE_RATES
from graphtree.kernels.entries import Samples, add_class_weights, end_of_run, first_of_rank, rank_of, size_of
from graphtree.kernels.impurity import impurity_from_terms, split_impurity, with_more, with_term
from graphtree.kernels.split_rules import SLACK, SplitRules, Workspace

_ROUNDING = 1e-11  # the share of a sum that adding it up in another order may leave over


@helper
def impurity_lower_bound(
    criterion: int, near: Floats, far: Floats, both: Floats, class_costs: Floats, classes: int
) -> float:
    """A lower bound for the cuts whose left side holds, of each class, between `near` and `far`."""
    left_terms = left_weight = right_terms = right_weight = span = 0.0
    for label in range(classes):
        on_left, on_right = near[label] * class_costs[label], (both[label] - far[label]) * class_costs[label]
        left_terms = with_term(criterion, left_terms, on_left)
        left_weight += on_left
        right_terms = with_term(criterion, right_terms, on_right)
        right_weight += on_right
        span += (far[label] - near[label]) * class_costs[label]
    left = impurity_from_terms(criterion, left_terms, left_weight)
    right = impurity_from_terms(criterion, right_terms, right_weight)
    # Give each class of the span its share of both sides to itself. That can only lower the impurity,
    # and the class then does best by going wholly left or wholly right.
    bound = 0.0
    for label in range(classes):
        inside = (far[label] - near[label]) * class_costs[label]
        if inside > 0:
            on_left, on_right = near[label] * class_costs[label], (both[label] - far[label]) * class_costs[label]
            more_left = with_more(criterion, left_terms, on_left, span)
            more_right = with_more(criterion, right_terms, on_right, span)
            bound += inside * min(
                impurity_from_terms(criterion, more_left, left_weight + span) + right,
                left + impurity_from_terms(criterion, more_right, right_weight + span),
            )
    return bound / span if span > 0 else left + right


@inlined
def two_class_lower_bound(criterion: int, near: Floats, far: Floats, both: Floats, class_costs: Floats) -> float:
    """A closer bound for two classes: one of them goes wholly left and the other wholly right."""
    return min(
        split_impurity(criterion, (near[0], far[1]), both, class_costs, 2),
        split_impurity(criterion, (far[0], near[1]), both, class_costs, 2),
    )


@inlined
def _allows(criterion: int, direction: int, left: Floats, both: Floats) -> bool:
    """Whether the criterion and a monotone constraint allow the first of two classes these shares of the two sides."""
    if criterion == POSITIVE_RATES and min(left[0], both[0] - left[0]) <= _ROUNDING * both[0]:
        return False
    return direction == 0 or direction * (both[0] * left[1] - both[1] * left[0]) >= 0


@helper
def _boundary_near_middle(entries: Ints, start: int, stop: int) -> int:
    middle = (start + stop) >> 1
    rank = rank_of(entries[middle])
    if rank_of(entries[middle - 1]) != rank:
        return middle
    before, after = first_of_rank(entries, start, middle, rank), end_of_run(entries, middle, stop)
    return before if after == stop or (before > start and middle - before <= after - middle) else after


@inlined
def best_cut(
    entries: Ints,
    samples: Samples,
    rules: SplitRules,
    passed: Floats,
    known: Floats,
    both: Floats,
    least: float,
    allowed: tuple[int, int],
    direction: int,
    ceiling: float,
    tie: float,
    work: Workspace,
    classes: int,
) -> tuple[float, int]:
    """The least weighted impurity that a cut leaves, and how many entries lie left of it; infinity if there is no cut.

    `entries` have the class weights `known`. `passed`, which is overwritten, joins the left side, and whatever
    else is in `both` the right. Each side needs the weight `least`. The cut must lie between the `allowed`
    positions, and run in the `direction` of `SplitRules`. Cuts above `ceiling` may be passed over.
    """
    criterion, class_costs = rules.criterion, rules.class_costs
    ends, counts, impurities = work.ends, work.end_counts, work.end_impurities
    least = max(least - SLACK, SLACK)
    most = -least
    for label in range(classes):
        counts[0, label] = passed[label] + known[label]
        most += both[label]
    passed_impurity = split_impurity(criterion, passed, both, class_costs, classes)
    impurities[0] = split_impurity(criterion, counts[0], both, class_costs, classes)
    best, best_cut = math.inf, 0
    ends[0], top, start = len(entries), 0, 0
    while top >= 0 and (classes == 2 or not rules.abandoned[0]):  # Only with many classes is one search long.
        stop, far = ends[top], counts[top]
        near_weight = far_weight = 0.0
        for label in range(classes):
            near_weight += passed[label]
            far_weight += far[label]
        promising = rank_of(entries[start]) != rank_of(entries[stop - 1]) and far_weight > least and near_weight < most
        promising = promising and stop > allowed[0] and start < allowed[1]
        if promising and min(passed_impurity, impurities[top]) > ceiling:
            if classes == 2:
                promising = two_class_lower_bound(criterion, passed, far, both, class_costs) <= ceiling
            else:
                promising = impurity_lower_bound(criterion, passed, far, both, class_costs, classes) <= ceiling
        if promising:
            top += 1
            ends[top] = _boundary_near_middle(entries, start, stop)
            left = counts[top]
            left_weight = 0.0
            for label in range(classes):
                left[label] = passed[label]
            add_class_weights(entries[start : ends[top]], samples, left, classes)
            impurities[top] = split_impurity(criterion, left, both, class_costs, classes)
            for label in range(classes):
                left_weight += left[label]
            if (
                least <= left_weight <= most
                and allowed[0] <= ends[top] <= allowed[1]
                and _allows(criterion, direction, left, both)
            ):
                ceiling = min(ceiling, impurities[top] + 4 * tie)
        else:
            # Cuts are accepted from left to right, so the lowest wins a tie.
            if (
                impurities[top] < best - tie
                and least <= far_weight <= most
                and allowed[0] <= stop <= allowed[1]
                and (stop == len(entries) or _allows(criterion, direction, far, both))
            ):
                best, best_cut = impurities[top], stop
            for label in range(classes):
                passed[label] = far[label]
            start, passed_impurity = stop, impurities[top]
            top -= 1
    return best, best_cut


@helper
def cuts_leaving(entries: Ints, samples: Samples, on_left: float, on_right: float) -> tuple[int, int]:
    """The first and the last position of a cut that leaves entries of these sizes on its two sides."""
    first, last = 0, len(entries)
    size = 0.0
    while first < last and size < on_left - SLACK:
        size += size_of(samples, entries[first])
        first += 1
    first += size < on_left - SLACK
    size = 0.0
    while last >= max(first, 1) and size < on_right - SLACK:
        last -= 1
        size += size_of(samples, entries[last])
    return first, last


@helper
def count_cuts(entries: Ints, samples: Samples, least: float) -> int:
    """How many cuts leave the size `least` on each side."""
    first, last = cuts_leaving(entries, samples, least, least)
    first, last = max(first, 1), min(last, len(entries) - 1)
    below, above = entries[first - 1 : last], entries[first : last + 1]
    cuts = 0
    for i in range(len(above)):
        cuts += rank_of(below[i]) != rank_of(above[i])
    return cuts
