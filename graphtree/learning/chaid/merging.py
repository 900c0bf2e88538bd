"""Merging categories, for many columns and nodes at once."""

from collections.abc import Callable, Iterator

import numpy as np

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.chaid.significance import ROWS, Tests
from graphtree.learning.recipes import Recipe

ABSENT = -1  # the group of a category that has no rows at a node


def mergers(tables: Floats, test: Callable[[Floats], Tests], is_ordered: Flags, recipe: Recipe) -> Iterator[Ints]:
    """By table and category, its group, named by its first member: at the start, and after each round of merging.

    `tables` are table by category by sum, with missing values last. A group's sums gather in its first member's place.
    The most alike pair merges while its p is above `alpha_merge`, down to two groups. Then any group that is too small
    for a leaf joins the one most like it, and pairs merge until the limit on leaves is met.
    """
    count, width = tables.shape[:2]
    places, active = np.arange(width), np.arange(count)
    groups = np.where(tables[:, :, ROWS] > 0, places, ABSENT)
    likeness = np.full((count, width, width), -np.inf)  # the log p of each pair that may merge

    def compare(which: Ints, group: Ints, wanted: Flags) -> None:
        """Test one group of each of some tables against those of its partners that are wanted."""
        is_left = groups[which] == places
        ranks = is_left.cumsum(axis=1)
        is_near = np.abs(ranks - np.take_along_axis(ranks, group[:, None], axis=1)) == 1
        at, partner = np.nonzero(wanted & is_left & (is_near | (places == width - 1) | ~is_ordered[which, None]))
        which, group = which[at], group[at]
        log_p = test(np.array([tables[which, group].T, tables[which, partner].T])).log_p
        likeness[which, group, partner] = likeness[which, partner, group] = log_p.round(9)  # so that equals tie

    for place in np.flatnonzero((groups[:, :-1] != ABSENT).any(axis=0)):
        which = np.flatnonzero(groups[:, place] != ABSENT)
        compare(which, np.full(len(which), place), places > place)
    by_test, by_pair = np.ones(count, np.bool_), likeness.reshape(count, -1)
    while len(active):
        yield groups
        sizes, best = tables[active, :, ROWS], by_pair.argmax(axis=1)[active]
        left, small = (sizes > 0).sum(axis=1), (sizes > 0) & (sizes < recipe.min_leaf - SLACK)
        by_test[active] &= (left > 2) & (by_pair[active, best] > np.log(recipe.alpha_merge))
        by_size = ~by_test[active] & small.any(axis=1) & (left > 1)
        has_small = (small[by_size, :, None] | small[by_size, None, :]).reshape(-1, width**2)
        best[by_size] = np.where(has_small, by_pair[active[by_size]], -np.inf).argmax(axis=1)
        goes_on = by_test[active] | by_size | (left > (recipe.max_leaves or width))
        active = active[goes_on]
        kept, gone = np.divmod(best[goes_on], width)
        tables[active, kept] += tables[active, gone]
        tables[active, gone] = 0
        likeness[active, gone] = likeness[active, :, gone] = -np.inf
        groups[active] = np.where(groups[active] == gone[:, None], kept[:, None], groups[active])
        compare(active, kept, places != kept[:, None])


def numbered(groups: Ints) -> Ints:
    """The groups as branches, counted from 0 in the order of their first members."""
    ranks = (groups == np.arange(groups.shape[1])).cumsum(axis=1) - 1
    return np.where(groups == ABSENT, ABSENT, np.take_along_axis(ranks, groups, axis=1))
