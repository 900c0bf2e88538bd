"""Carrying out the chosen splits: which branch each sample takes, and the children's entries."""

import math
from typing import NamedTuple

import numpy as np

from graphtree.arrays import Floats2D, Int32s, Ints, Ints2D
from graphtree.kernels.categories import best_subset, count_categories
from graphtree.kernels.compiling import Kernel, helper, inlined
from graphtree.kernels.entries import MISSING, SAMPLE_MASK, Samples, class_of, end_of_run, rank_of, sample_of, weight_of
from graphtree.kernels.impurity import costed_weight
from graphtree.kernels.split_rules import SplitRules, Workspace
from graphtree.kernels.split_search import NodeRanges, count_known

# A regression node's statistics. A classification node's are its class weights.
# Only rates have the last. They are scaled from 0, as their deviance changes with a shift.
WEIGHT, MEAN, SQUARES, LOWEST, HIGHEST, SCALED, DEVIANCE = range(7)
MOMENTS = 6
_READ_AHEAD = 8_192  # entries


class ChosenSplits(NamedTuple):
    """The nodes to split. Each has a row of `BranchTotals` for each branch, then one for the samples to divide."""

    node: Ints
    column: Ints
    cut: Ints
    first_part: Ints  # one longer than the rest
    first_listed: Ints


class BranchTotals(NamedTuple):
    """What `assign` finds."""

    stats: Floats2D
    size: Ints  # in samples
    missing_branch: Ints  # by split: where missing values went whole, or -1
    neighbours: Ints2D  # by split: the samples either side of the threshold; -1 for the missing ones
    listed: Ints  # by split: how many categories it lists, from `first_listed` on in these two:
    listed_code: Ints
    listed_branch: Ints


@Kernel
def assign(
    entries: Ints2D,
    samples: Samples,
    categories: Ints,
    nodes: NodeRanges,
    rules: SplitRules,
    splits: ChosenSplits,
    split_range: tuple[int, int],
    branch: Int32s,
    parts: BranchTotals,
    work: Workspace,
) -> None:
    """Set the `branch` of every sample in the nodes to split, and sum up the branches."""
    for split in range(*split_range):
        node, column, cut = splits.node[split], splits.column[split], splits.cut[split]
        segment = entries[column, nodes.start[node] : nodes.stop[node]]
        first, last = splits.first_part[split], splits.first_part[split + 1]
        known = count_known(segment)
        missing_branch = int(cut > 0)
        stats, size = parts.stats[first:last], parts.size[first:last]
        _clear(stats, size)
        listed = 0
        if not categories[column]:
            _send(segment[: abs(cut)], branch, 0, stats, size)
            _send(segment[abs(cut) : known], branch, 1, stats, size)
            parts.neighbours[split, 0] = sample_of(segment[abs(cut) - 1])
            parts.neighbours[split, 1] = sample_of(segment[abs(cut)]) if abs(cut) < known else -1
        elif rules.subsets:
            present = count_categories(segment, samples, work)
            listed = present - (rank_of(segment[-1]) == MISSING)
            tie = rules.tie * costed_weight(nodes.counts[node], rules.class_costs)
            best_subset(present, listed, nodes.counts[node], rules, tie, work)
            for run in range(listed):
                _send(segment[work.run_starts[run] : work.run_starts[run + 1]], branch, work.sides[run], stats, size)
                parts.listed_code[splits.first_listed[split] + run] = rank_of(segment[work.run_starts[run]])
                parts.listed_branch[splits.first_listed[split] + run] = work.sides[run]
            missing_branch = work.sides[present - 1]
        else:
            start = 0
            while start < known:
                stop = end_of_run(segment, start, known)
                _send(segment[start:stop], branch, rank_of(segment[start]), stats, size)
                start = stop
        _send(segment[known:], branch, last - first - 1 if rules.divide_missing else missing_branch, stats, size)
        parts.listed[split] = listed
        parts.missing_branch[split] = missing_branch if known < len(segment) and not rules.divide_missing else -1
        if len(samples.weight) or len(samples.scaled):
            sum_branches(segment, samples, branch, stats, size)


@helper
def _send(entries: Ints, branch: Int32s, to: int, stats: Floats2D, size: Ints) -> None:
    """Send entries to a branch, and count them by class, which is all that plain samples need."""
    second = 0
    for i in range(len(entries)):
        branch[sample_of(entries[i])] = to
        second += class_of(entries[i])
    size[to] += len(entries)
    if stats.shape[1] == 2:
        stats[to, 0] += len(entries) - second
        stats[to, 1] += second
    else:
        for i in range(len(entries)):
            stats[to, class_of(entries[i])] += 1


@inlined
def _clear(stats: Floats2D, size: Ints) -> None:
    for part in range(len(stats)):
        size[part] = 0
        for statistic in range(stats.shape[1]):
            stats[part, statistic] = 0.0


@helper
def sum_branches(entries: Ints, samples: Samples, branch: Int32s, stats: Floats2D, size: Ints) -> None:
    """Each branch's statistics and number of samples. Rescales a regression's targets to their branch."""
    _clear(stats, size)
    if not len(samples.target):
        for i in range(len(entries)):
            part, weight = np.uint64(branch[sample_of(entries[i])]), weight_of(samples, entries[i])
            if len(samples.scaled):
                stats[part, 0] += weight * samples.scaled[sample_of(entries[i])]
                stats[part, 1] += weight * (1 - samples.scaled[sample_of(entries[i])])
            else:
                stats[part, class_of(entries[i])] += weight
            size[part] += 1
        return
    centre = samples.target[sample_of(entries[0])] if len(entries) else 0.0
    for i in range(len(entries)):
        part, target = branch[sample_of(entries[i])], samples.target[sample_of(entries[i])]
        moments = stats[part]
        weight = weight_of(samples, entries[i])
        moments[LOWEST] = min(moments[LOWEST], target) if size[part] else target
        moments[HIGHEST] = max(moments[HIGHEST], target) if size[part] else target
        moments[WEIGHT] += weight
        moments[MEAN] += weight * (target - centre)
        size[part] += 1
    for part in range(len(stats)):
        if size[part]:  # Held to its range, the mean of equal targets is exactly their value.
            moments = stats[part]
            moments[MEAN] = min(max(centre + moments[MEAN] / moments[WEIGHT], moments[LOWEST]), moments[HIGHEST])
    for i in range(len(entries)):
        sample = sample_of(entries[i])
        moments, target = stats[branch[sample]], samples.target[sample]
        moments[SQUARES] += weight_of(samples, entries[i]) * (target - moments[MEAN]) ** 2
        if len(moments) > MOMENTS:
            moments[LOWEST] = 0.0
            surprise = target * math.log(target / moments[MEAN]) if min(target, moments[MEAN]) > 0 else 0.0
            moments[DEVIANCE] += 2 * weight_of(samples, entries[i]) * max(surprise - target + moments[MEAN], 0.0)
        spread = moments[HIGHEST] - moments[LOWEST]
        samples.scaled[sample] = (target - moments[LOWEST]) / spread if spread > 0 else 0.0
        moments[SCALED] += weight_of(samples, entries[i]) * samples.scaled[sample]


summarise = Kernel(sum_branches)


@Kernel
def pack_sides(branch: Int32s, sides: Ints) -> None:
    for word in range(len(sides)):
        bits, group = 0, branch[64 * word : 64 * word + 64]
        for i in range(len(group)):
            bits |= np.int64(group[i] & 1) << i
        sides[word] = bits


@Kernel
def partition_in_two(
    entries: Ints2D, starts: Ints, stops: Ints, sides: Ints, column_range: tuple[int, int], spare: Ints
) -> int:
    """Move the entries of branch 0 before those of branch 1, in place and in order.

    `sides` has a bit for each sample, so that it stays in cache for millions of them. The result means nothing: it
    keeps the compiler from dropping the reads that bring each block into the cache.
    """
    read = 0
    for column in range(*column_range):
        for node in range(len(starts)):
            segment = entries[column, starts[node] : stops[node]]
            left = right = np.uint64(0)
            for start in range(0, len(segment), _READ_AHEAD):
                block = segment[start : start + _READ_AHEAD]
                for i in range(len(block)):  # The processor fetches ahead poorly while writes trail the reads.
                    read ^= block[i]
                for i in range(len(block)):
                    # Written to both sides and kept on one: a jump here would be mispredicted half the time.
                    entry = block[i]
                    segment[left] = spare[right] = entry
                    side = np.uint64(sides[sample_of(entry) >> 6] >> (entry & 63) & 1)
                    right += side
                    left += np.uint64(1) - side
            rest = segment[left:]
            for i in range(len(rest)):
                rest[i] = spare[i]
    return read


@Kernel
def distribute(
    entries: Ints2D,
    starts: Ints,
    stops: Ints,
    first_copy: Int32s,
    copy_node: Int32s,
    column_range: tuple[int, int],
    new_starts: Ints,
    cursors: Ints,
    new_entries: Ints2D,
) -> None:
    """Deal entries to any number of new nodes, in order.

    Sample `s` becomes the new samples `first_copy[s]:first_copy[s + 1]`, each in its `copy_node`.
    """
    for column in range(*column_range):
        distributed = new_entries[column]
        for node in range(len(cursors)):
            cursors[node] = new_starts[node]
        for node in range(len(starts)):
            for entry in entries[column, starts[node] : stops[node]]:
                copy, last = np.int64(first_copy[sample_of(entry)]), first_copy[sample_of(entry) + 1]
                while copy < last:
                    new_node = np.uint64(copy_node[np.uint64(copy)])
                    distributed[np.uint64(cursors[new_node])] = entry & ~SAMPLE_MASK | copy
                    cursors[new_node] += 1
                    copy += 1
