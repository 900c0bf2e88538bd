"""Splits on a column of categories, from its category-by-class table."""

import math

from graphtree.arrays import Floats, Ints
from graphtree.kernels.compiling import helper, inlined
from graphtree.kernels.entries import (
    SAMPLE_BITS,
    SAMPLE_MASK,
    Samples,
    add_class_weights,
    end_of_run,
    sort_in_place,
    total_size,
)
from graphtree.kernels.impurity import costed_weight, split_impurity, total
from graphtree.kernels.split_rules import SLACK, SplitRules, Workspace

ORDERINGS = 8


@helper
def count_categories(entries: Ints, samples: Samples, work: Workspace) -> int:
    """Fill `work.runs` with a row for each category present, missing last. Returns their number."""
    present = start = 0
    while start < len(entries):
        stop = end_of_run(entries, start, len(entries))
        counts = work.runs[present]
        for label in range(len(counts)):
            counts[label] = 0.0
        add_class_weights(entries[start:stop], samples, counts, len(counts))
        counted = len(samples.observations) > 0
        work.run_sizes[present] = total_size(samples, entries[start:stop]) if counted else total(counts)
        work.run_starts[present] = start
        present = present + 1
        start = stop
    work.run_starts[present] = start
    return present


@helper
def allows_branches(runs: Floats, rules: SplitRules) -> bool:
    """Whether a branch for each category meets the size limit."""
    full = 0
    for run in range(len(runs)):
        full += total(runs[run]) >= rules.min_leaf - SLACK
    return full >= 2 and (rules.two_full_branches or full == len(runs))


@inlined
def _move(counts: Floats, sign: float, left: Floats, node: Floats, smaller: float, rules: SplitRules) -> float:
    """Add a category to the left side, or take it away. Returns the impurity, or infinity if a side is short.

    `smaller` is the size that the smaller side then has.
    """
    for label in range(len(left)):
        left[label] += sign * counts[label]
    if smaller < rules.min_leaf - SLACK or min(total(left), total(node) - total(left)) < SLACK:
        return math.inf
    return split_impurity(rules.criterion, left, node, rules.class_costs, len(left))


@helper
def best_subset(present: int, named: int, node: Floats, rules: SplitRules, tie: float, work: Workspace) -> float:
    """The least weighted impurity that two subsets of the tabulated categories leave; infinity if there is no split.

    Sets `work.sides`, with the first category on side 0. Missing is a category too, after the `named` ones.
    """
    if len(node) > 2 and named <= rules.all_subsets_up_to:
        best = _best_of_all(present, node, rules, tie, work)
    else:
        best = _best_in_order(present, node, rules, tie, work)
    flip = work.sides[0]
    for run in range(present):
        work.sides[run] ^= flip
    return best


@helper
def _best_of_all(present: int, node: Floats, rules: SplitRules, tie: float, work: Workspace) -> float:
    """Try all in Gray-code order, where each subset differs from the last by one category."""
    left = work.counts[0]
    for label in range(len(left)):
        left[label] = 0.0
    best, best_members, members = math.inf, 0, 0
    size, whole = 0.0, total(work.run_sizes[:present])
    for step in range(1, 1 << (present - 1)):
        run = 0
        while not step >> run & 1:
            run += 1
        members ^= 1 << run
        sign = 1.0 if members >> run & 1 else -1.0
        size += sign * work.run_sizes[run]
        remaining = _move(work.runs[run], sign, left, node, min(size, whole - size), rules)
        if remaining < best - tie:
            best, best_members = remaining, members
    for run in range(present):
        work.sides[run] = best_members >> run & 1
    return best


@helper
def _best_in_order(present: int, node: Floats, rules: SplitRules, tie: float, work: Workspace) -> float:
    """Cut the categories in order of one class's share, which is exact for two classes.

    With more, each of the heaviest classes is tried in that role.
    """
    left = work.counts[0]
    order = work.order[:present]
    best, whole = math.inf, total(work.run_sizes[:present])
    for leader in range(len(node) if len(node) > 2 else 1):
        heavier = 0
        for label in range(len(node)):
            left[label] = 0.0
            heavier += node[label] > node[leader] + SLACK or (node[label] > node[leader] - SLACK and label < leader)
        if heavier >= ORDERINGS or (leader and node[leader] <= 0):
            continue
        for run in range(present):
            share = (
                work.runs[run, leader] * rules.class_costs[leader] / costed_weight(work.runs[run], rules.class_costs)
            )
            # Rounding makes equal shares equal, whatever order their rows were added in.
            order[run] = int(share * 2.0**36 + 0.5) << SAMPLE_BITS | run
        sort_in_place(order)
        taken, size = 0, 0.0
        for position in range(present - 1):
            run = order[position] & SAMPLE_MASK
            size += work.run_sizes[run]
            remaining = _move(work.runs[run], 1.0, left, node, min(size, whole - size), rules)
            if remaining < best - tie:
                best, taken = remaining, position + 1
        for position in range(present if taken else 0):
            work.sides[order[position] & SAMPLE_MASK] = position >= taken
    return best
