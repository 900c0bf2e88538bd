"""Each column's best split at each open node."""

import math
from typing import NamedTuple

from graphtree.arrays import Floats, Floats2D, Ints, Ints2D
from graphtree.kernels.categories import allows_branches, best_subset, count_categories
from graphtree.kernels.compiling import Kernel, helper, inlined
from graphtree.kernels.entries import (
    MISSING,
    Samples,
    add_class_weights,
    end_of_run,
    first_of_rank,
    rank_of,
    total_size,
)
from graphtree.kernels.impurity import costed_weight, score_branches, total, weighted_impurity
from graphtree.kernels.split_rules import SplitRules, Workspace
from graphtree.kernels.thresholds import best_cut, count_cuts, cuts_leaving


class NodeRanges(NamedTuple):
    """The open nodes: where their entries lie in each column, and their class weights."""

    start: Ints
    stop: Ints
    counts: Floats2D
    bits: Floats  # the gain that is worth one bit there, for the MDL penalties


class SplitScores(NamedTuple):
    """The best splits, by node and column. Gain and split information are times the node's weight."""

    gain: Floats2D  # minus infinity where the column cannot split the node
    split_info: Floats2D  # only under `every_column`
    cut: Ints2D  # the number of entries left of the threshold; negative if missing values join them
    leading: Floats  # by node: the best gain so far. Threads share it, as a stale value only costs time.


@Kernel
def search(
    entries: Ints2D,
    samples: Samples,
    categories: Ints,
    nodes: NodeRanges,
    rules: SplitRules,
    scores: SplitScores,
    node_range: tuple[int, int],
    column_range: tuple[int, int],
    work: Workspace,
) -> None:
    """Fill in `scores` wherever its `cut` is not 0 to begin with.

    `categories` is the number of each column's unordered categories, or 0 if it is cut in order.
    """
    for node in range(*node_range):
        counts = nodes.counts[node]
        tie = rules.tie * costed_weight(counts, rules.class_costs)
        for column in range(*column_range):
            segment = entries[column, nodes.start[node] : nodes.stop[node]]
            gain, info, cut = -math.inf, 0.0, 0
            if scores.cut[node, column] and rank_of(segment[0]) != rank_of(segment[-1]):
                if categories[column]:
                    gain, info = _score_categories(segment, samples, counts, rules, nodes.bits[node], tie, work)
                else:
                    floor = -math.inf if rules.every_column else scores.leading[node]
                    gain, info, cut = _score_cuts(
                        segment, samples, counts, rules, rules.directions[column], nodes.bits[node], floor, tie, work
                    )
            scores.gain[node, column], scores.split_info[node, column], scores.cut[node, column] = (gain, info, cut)
            if gain > scores.leading[node]:
                scores.leading[node] = gain


@Kernel
def snap_cuts(entries: Ints2D, nodes: NodeRanges, node: Ints, column: Ints, cut: Ints) -> None:
    """Move each cut up to the next change of value; to 0 if there is none."""
    for i in range(len(cut)):
        segment = entries[column[i], nodes.start[node[i]] : nodes.stop[node[i]]]
        cut[i] = end_of_run(segment, cut[i], len(segment)) % len(segment)


@inlined
def count_known(entries: Ints) -> int:
    return len(entries) if rank_of(entries[-1]) != MISSING else first_of_rank(entries, 0, len(entries), MISSING)


@inlined
def _score_cuts(
    entries: Ints,
    samples: Samples,
    node: Floats,
    rules: SplitRules,
    direction: int,
    bit: float,
    floor: float,
    tie: float,
    work: Workspace,
) -> tuple[float, float, int]:
    passed, missing, known = work.counts[0], work.counts[1], work.counts[2]
    classes = len(node)
    size = count_known(entries)
    listed = entries[:size]
    for label in range(classes):
        missing[label] = 0.0
    if size < len(entries):
        _add_class_weights(entries[size:], samples, missing)
    for label in range(classes):
        known[label] = node[label] - missing[label]
    both = known if rules.divide_missing else node
    least = rules.min_leaf
    if rules.balanced_cuts:
        least = max(least, balanced_side(total(known), classes))
    before = weighted_impurity(rules.criterion, both, rules.class_costs)
    if rules.threshold_penalty:
        before -= rules.threshold_penalty * bit * math.log2(max(count_cuts(listed, samples, least), 1))

    best, cut = math.inf, 0
    allowed, least_weight = (0, size), 0.0 if len(samples.observations) else least
    for missing_left in range(1 + (size < len(entries) and not rules.divide_missing)):
        for label in range(classes):
            passed[label] = missing[label] * missing_left
        if len(samples.observations):
            rest = least - total_size(samples, entries[size:])
            allowed = cuts_leaving(listed, samples, rest if missing_left else least, least if missing_left else rest)
        ceiling = min(before - floor, best) + 4 * tie
        if classes == 2:  # With this constant the compiler unrolls every loop over classes.
            left, position = best_cut(
                listed, samples, rules, passed, known, both, least_weight, allowed, direction, ceiling, tie, work, 2
            )
        else:
            left, position = best_cut(
                listed,
                samples,
                rules,
                passed,
                known,
                both,
                least_weight,
                allowed,
                direction,
                ceiling,
                tie,
                work,
                classes,
            )
        if position == size and (size == len(entries) or rules.divide_missing or missing_left):
            continue  # Nothing is on the right. Beside a huge weight, rounding hides that from the size limit.
        if left < best - tie or (left <= best + tie and 0 < position < cut):
            best, cut = left, -position if missing_left else position
    if not rules.every_column or not cut:
        return before - best, 0.0, cut
    sides = work.runs[:2]
    for label in range(classes):
        sides[0, label] = missing[label] * (cut < 0)
    _add_class_weights(entries[: abs(cut)], samples, sides[0])
    for label in range(classes):
        sides[1, label] = both[label] - sides[0, label]
    return before - best, score_branches(rules.criterion, sides, node, rules.class_costs, passed)[1], cut


@helper
def _add_class_weights(entries: Ints, samples: Samples, counts: Floats) -> None:
    add_class_weights(entries, samples, counts, len(counts))


@inlined
def _score_categories(
    entries: Ints, samples: Samples, node: Floats, rules: SplitRules, bit: float, tie: float, work: Workspace
) -> tuple[float, float]:
    present = count_categories(entries, samples, work)
    named = present - (rank_of(entries[-1]) == MISSING)
    if not rules.subsets:
        if not allows_branches(work.runs[:named], rules):
            return -math.inf, 0.0
        return score_branches(rules.criterion, work.runs[:named], node, rules.class_costs, work.counts[0])
    if best_subset(present, named, node, rules, tie, work) == math.inf:
        return -math.inf, 0.0
    sides = work.counts[1:3]
    for label in range(len(node)):
        sides[0, label] = sides[1, label] = 0.0
        for run in range(present):
            sides[work.sides[run], label] += work.runs[run, label]
    gain, info = score_branches(rules.criterion, sides, node, rules.class_costs, work.counts[0])
    log2_subsets = present - 1 + math.log2(1 - 0.5 ** (present - 1.0))
    return gain - rules.subset_penalty * bit * log2_subsets, info


@inlined
def balanced_side(known_weight: float, classes: int) -> float:
    """Quinlan's least size for each side of a threshold: a tenth of an even class's rows, up to 25."""
    return min(0.1 * known_weight / classes, 25.0)
