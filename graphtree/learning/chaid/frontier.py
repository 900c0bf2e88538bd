"""The open nodes of a CHAID tree. Nothing is sorted: a level is tabulated by each column's bands."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.histograms import BinIndices
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.chaid.crosstabs import Crosstabs, Merging
from graphtree.learning.chaid.merging import ABSENT
from graphtree.learning.chaid.splits import TestedTree, missing_branch, upper_ends
from graphtree.learning.frontier import Branches, Choice
from graphtree.learning.grower import grow
from graphtree.learning.problem import Problem
from graphtree.table import Table
from graphtree.tree import RowParts

_MOST_AT_ONCE = 2_000_000  # the sums and the pairs of categories in the tables that are merged together
Batch = tuple[Ints, Callable[[], "BandedFrontier"]]


def grow_by_merging(problem: Problem, table: Table) -> TestedTree:
    """The CHAID tree of a table whose weights are in the problem's units."""
    codes = np.array([problem.bands.codes(problem, column, table.values[:, column]) for column in problem.columns])
    rows = np.arange(len(table))
    parts = RowParts(rows, np.zeros_like(rows), np.ones(len(rows)))
    stats = Crosstabs(problem, table, parts, 1).stats(parts.nodes, 1)
    # The grower knows only weights, so the frontier counts the observations that a split needs.
    root = BandedFrontier(problem.with_recipe(min_split=0), problem.recipe.min_split, table, codes, parts, stats, [])
    tree = grow(root, chooser=BandedFrontier.choose)
    arrays, tests = tree.arrays, {}
    decisions = np.flatnonzero(arrays.children)
    for node, (branches, test) in zip(decisions[np.argsort(arrays.first_child[decisions])], root.made, strict=True):
        tests[int(node)], column = test, int(arrays.column[node])
        if problem.features[column].kind != "category":  # It was grown as groups of bands.
            ends = upper_ends(branches, problem.bands.cuts(problem, column))
            arrays.high[arrays.first_child[node] :][: len(ends)] = ends
            arrays.listed_to[node] = arrays.listed_from[node]
    return TestedTree(arrays, tree.counts, tests=tests)


@dataclass(frozen=True)
class BandedFrontier:
    problem: Problem
    min_split: float
    table: Table
    codes: BinIndices  # column of the problem by part
    parts: RowParts  # the rows at the open nodes
    stats: Floats
    made: list[Merging]  # every split of the tree so far, in the order chosen

    @property
    def values(self) -> Floats:
        return self.table.values

    def narrowed(self, nodes: Ints) -> "BandedFrontier":
        if len(nodes) == len(self.stats):
            return self
        places = np.full(len(self.stats), -1)
        places[nodes] = np.arange(len(nodes))
        kept = np.flatnonzero(places[self.parts.nodes] >= 0)
        parts = RowParts(self.parts.rows[kept], places[self.parts.nodes[kept]], self.parts.shares[kept])
        return replace(self, codes=self.codes.take(kept, axis=1), parts=parts, stats=self.stats[nodes])

    def choose(self, depth: int) -> Choice:
        """Each node's column of least adjusted p, if that is within `alpha`."""
        problem, count, frequency = self.problem, len(self.stats), self.table.frequency
        crosstabs, widths = Crosstabs(problem, self.table, self.parts, count), self._widths()
        merged: dict[tuple[int, int], Merging] = {}
        least = np.empty((count, len(widths)))
        for width in np.unique(widths).tolist():
            for places in _batches(np.flatnonzero(widths == width), self._room(width) // count):
                [found] = crosstabs.merged(problem.columns[places].tolist(), self.codes[places])
                for (place, node), own in zip(product(places.tolist(), range(count)), found, strict=True):
                    merged[node, place], least[node, place] = own, own.test.log_adjusted if own.test.df else np.inf
        best = least.min(axis=1)
        sizes = np.bincount(self.parts.nodes, None if frequency is None else frequency[self.parts.rows])
        is_significant = (best < np.inf) & (np.minimum(best, 0) <= np.log(problem.recipe.alpha))
        nodes = np.flatnonzero(is_significant & (sizes >= self.min_split - SLACK))
        places = np.isclose(least[nodes], best[nodes, None], rtol=1e-9, atol=1e-9).argmax(axis=1)
        self.made.extend(map(merged.__getitem__, zip(nodes.tolist(), places.tolist(), strict=True)))
        return Choice(nodes, places, np.zeros_like(nodes))

    def split(self, choice: Choice) -> tuple[Branches, Callable[[Flags, Floats, Floats], list[Batch]]]:
        """Carry out the choice that `choose` has just made."""
        problem, count, splitting = self.problem, len(choice.node), self.narrowed(choice.node)
        merged, owners = [each.branches for each in self.made[-count:]], splitting.parts.nodes
        children = np.array([each.max() + 1 for each in merged])
        firsts, offsets = np.cumsum(children) - children, np.cumsum([0, *map(len, merged)])
        codes = splitting.codes.ravel()[(choice.column * len(owners))[owners] + np.arange(len(owners))]
        child = np.concatenate([*map(np.add, merged, firsts)])[offsets[owners] + codes]
        stats = Crosstabs(problem, self.table, splitting.parts, count).stats(child, int(children.sum()))
        listed = [np.flatnonzero(each[:-1] != ABSENT) for each in merged]
        branches = Branches(
            children,
            known=stats,
            unknown=np.zeros((count, problem.statistics)),
            missing_branch=np.array([*map(missing_branch, merged, np.split(problem.weights(stats), firsts[1:]))]),
            neighbours=np.full((count, 2), np.nan),
            listed=np.array([*map(len, listed)]),
            listed_code=np.concatenate(listed),
            listed_branch=np.concatenate([*map(np.take, merged, listed)]),
        )
        return branches, replace(splitting, parts=splitting.parts._replace(nodes=child), stats=stats)._advance

    def _advance(self, opened: Flags, shares: Floats, stats: Floats) -> list[Batch]:
        batches = _batches(np.flatnonzero(opened), self._room(int(self._widths().max())))
        return [(batch, partial(self.narrowed, batch)) for batch in batches]

    def _widths(self) -> Ints:
        return np.array([self.problem.bands.width(self.problem, column) for column in self.problem.columns.tolist()])

    def _room(self, width: int) -> int:
        """How many tables of this width are merged together."""
        return _MOST_AT_ONCE // (width * (width + self.problem.statistics))


def _batches(items: Ints, size: int) -> list[Ints]:
    return np.split(items, range(max(size, 1), len(items), max(size, 1)))
