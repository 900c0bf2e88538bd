"""Merging a column's categories, at many nodes at once."""

from collections.abc import Callable, Iterator

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.chaid.significance import Tests
from graphtree.learning.recipes import Recipe
from graphtree.outcomes import ROWS

ABSENT = -1  # the group of a category that has no rows at a node


def mergers(tables: Floats, test: Callable[[Floats], Tests], is_ordered: bool, recipe: Recipe) -> Iterator[Ints]:
    """Each category's group, named by its first member: at the start, and then after each round of merging.

    `tables` are node by category by sums, with missing values last. They are overwritten. The most alike pair merges
    while its p is above `alpha_merge`, down to two groups. Then any group that is too small for a leaf joins the one
    most like it, and pairs merge until the limit on leaves is met.
    """
    count, width = tables.shape[:2]
    places, nodes = np.arange(width), np.arange(count)
    groups = np.where(tables[:, :, ROWS] > 0, places, ABSENT)
    likeness = np.empty((count, width, width))  # each pair's log p

    def compare(nodes: Ints, group: Ints) -> None:
        pairs = np.stack(np.broadcast_arrays(tables[nodes, group, None], tables[nodes]), axis=2)
        likeness[nodes, group] = likeness[nodes, :, group] = test(pairs).log_p

    for place in np.flatnonzero((groups != ABSENT).any(axis=0)):
        compare(nodes, np.full(count, place))
    by_test = np.ones(count, np.bool_)
    while len(nodes):
        yield groups
        is_left = groups[nodes] == places
        allowed = is_left[:, :, None] & is_left[:, None, :] & (places[:, None] < places)
        if is_ordered:
            ranks = is_left.cumsum(axis=1)
            allowed[:, :, :-1] &= ranks[:, :, None] + 1 == ranks[:, None, :-1]
        pairs, left = np.where(allowed, likeness[nodes], -np.inf), is_left.sum(axis=1)
        by_test[nodes] &= (left > 2) & (pairs.max(axis=(1, 2)) > np.log(recipe.alpha_merge))
        small = is_left & (tables[nodes, :, ROWS] < recipe.min_leaf - SLACK)
        by_size = ~by_test[nodes] & small.any(axis=1) & (left > 1)
        pairs[by_size[:, None, None] & ~small[:, :, None] & ~small[:, None, :]] = -np.inf
        goes_on = by_test[nodes] | by_size | (left > (recipe.max_leaves or width))
        nodes = nodes[goes_on]
        kept, gone = np.divmod(first_greatest(pairs.reshape(len(pairs), -1))[goes_on], width)
        tables[nodes, kept] += tables[nodes, gone]
        groups[nodes] = np.where(groups[nodes] == gone[:, None], kept[:, None], groups[nodes])
        compare(nodes, kept)


def first_greatest(scores: Floats) -> Ints:
    """By row, the first of the scores that equal the greatest but for rounding."""
    best = scores.max(axis=1, keepdims=True)
    return np.asarray((scores >= best - 1e-9 * (1 + np.abs(best))).argmax(axis=1))


def numbered(groups: Ints) -> Ints:
    """The groups as branches, counted from 0 in the order of their first members."""
    ranks = (groups == np.arange(groups.shape[1])).cumsum(axis=1) - 1
    return np.where(groups == ABSENT, ABSENT, np.take_along_axis(ranks, groups, axis=1))
