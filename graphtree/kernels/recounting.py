"""Counting a tree's rows afresh, depth first and in the space of one list of rows.

A node's rows are one range of the list, sorted by branch. The rows that no branch lists, such as those with a missing
value, stand in front. They move along the range, joining each branch in turn with their weight scaled by its share.
"""

from typing import NamedTuple

from graphtree.arrays import Flags, Floats, Floats2D, Int32s, Ints
from graphtree.kernels.cells import Cells, cell
from graphtree.kernels.compiling import Kernel, helper
from graphtree.kernels.entries import Samples, sample_of
from graphtree.kernels.impurity import total
from graphtree.kernels.partition import WEIGHT, sum_branches
from graphtree.kernels.routing import LEAF, UNLISTED, NodeArrays, branch_listing

DONE = -1


class Walk(NamedTuple):
    cells: Cells
    entries: Ints  # the rows, with their classes
    samples: Samples  # by row
    divide_missing: Flags  # by node; else its shares stay as they are
    branch: Int32s  # scratch, by row
    spare: Ints
    # By node:
    start: Ints
    stop: Ints
    size: Ints  # rows that came by a listed value
    unlisted: Ints
    visiting: Ints  # the child that is being walked
    parent: Ints
    part_stats: Floats2D  # scratch, by branch
    part_size: Ints


class NodeCounts(NamedTuple):
    """The statistics of all of each node's rows, and of those that came by a listed value."""

    stats: Floats2D
    known: Floats2D


@helper
def enter(walk: Walk, arrays: NodeArrays, counts: NodeCounts, node: int) -> None:
    """Count a node's rows and sort them by branch."""
    entries, first = walk.entries[walk.start[node] : walk.stop[node]], arrays.first_child[node]
    for entry in entries:
        walk.branch[sample_of(entry)] = 0
    sum_branches(entries, walk.samples, walk.branch, counts.stats[node : node + 1], walk.part_size)
    walk.visiting[node] = DONE
    if arrays.column[node] == LEAF:
        return
    children = arrays.children[node]
    for entry in entries:
        branch = branch_listing(arrays, node, cell(walk.cells, sample_of(entry), arrays.column[node]))
        walk.branch[sample_of(entry)] = branch - UNLISTED
    sum_branches(entries, walk.samples, walk.branch, walk.part_stats[: children + 1], walk.part_size)
    walk.unlisted[node] = walk.part_size[0]
    known_weight = 0.0
    for branch in range(children):
        walk.size[first + branch], walk.parent[first + branch] = walk.part_size[branch + 1], node
        for statistic in range(walk.part_stats.shape[1]):
            counts.known[first + branch, statistic] = walk.part_stats[branch + 1, statistic]
        known_weight += _weight(walk, counts.known[first + branch])
    for child in range(first, first + children if walk.divide_missing[node] else first):
        arrays.share[child] = _weight(walk, counts.known[child]) / known_weight if known_weight else 1 / children
    position = 0
    for part in range(children + 1):
        position, walk.part_size[part] = position + walk.part_size[part], position
    for entry in entries:
        part = walk.branch[sample_of(entry)]
        walk.spare[walk.part_size[part]] = entry
        walk.part_size[part] += 1
    for i in range(len(entries)):
        entries[i] = walk.spare[i]


@helper
def _weight(walk: Walk, stats: Floats) -> float:
    return stats[WEIGHT] if len(walk.samples.target) else total(stats)


@helper
def next_child(walk: Walk, arrays: NodeArrays, counts: NodeCounts, node: int) -> int:
    """Leave the child that was being walked and enter the next. Returns that, or DONE."""
    if arrays.column[node] == LEAF:
        return DONE
    entries, weights = walk.entries, walk.samples.weight
    last = walk.visiting[node]
    unlisted = walk.unlisted[node]
    child, front = arrays.first_child[node], walk.start[node]
    if last != DONE:
        child, front = last + 1, walk.stop[last] - unlisted
        back = walk.stop[last]
        for i in range(walk.stop[last] - 1, walk.stop[last] - walk.size[last] - unlisted - 1 if unlisted else back, -1):
            row = sample_of(entries[i])
            if branch_listing(arrays, node, cell(walk.cells, row, arrays.column[node])) == UNLISTED:
                back -= 1
                entries[i], entries[back] = entries[back], entries[i]
                weights[row] /= arrays.share[last] or 1.0
    if child == arrays.first_child[node] + arrays.children[node]:
        return DONE
    for i in range(front, front + unlisted):
        weights[sample_of(entries[i])] *= arrays.share[child] or 1.0
    walk.visiting[node] = child
    walk.start[child] = front if arrays.share[child] else front + unlisted
    walk.stop[child] = front + unlisted + walk.size[child]
    enter(walk, arrays, counts, child)
    return child


@helper
def count_below(walk: Walk, arrays: NodeArrays, counts: NodeCounts, top: int) -> None:
    """Recount the subtree at `top`, whose `start` and `stop` are set."""
    enter(walk, arrays, counts, top)
    node = top
    while True:
        child = next_child(walk, arrays, counts, node)
        if child == DONE and node == top:
            return
        node = walk.parent[node] if child == DONE else child


recount = Kernel(count_below)
