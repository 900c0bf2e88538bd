"""The open nodes of a CHAID tree. Nothing is sorted: a level is tabulated by each column's bands."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.chaid.crosstabs import Crosstabs
from graphtree.learning.chaid.merging import ABSENT, first_greatest
from graphtree.learning.chaid.splits import missing_branch, upper_ends
from graphtree.learning.frontier import Branches, Choice
from graphtree.learning.grower import grow
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import best_first
from graphtree.table import Table
from graphtree.tree import RowParts

_MOST_AT_ONCE = 2_000_000  # the sums and pairs of categories of the nodes that are merged together


def grow_by_merging(problem: Problem, table: Table) -> ArrayTree:
    """The CHAID tree of a table whose weights are in the problem's units."""
    codes = [
        problem.bands.codes(problem, column, table.values[:, column]).astype(np.int16) for column in problem.columns
    ]
    rows = np.arange(len(table))
    parts = RowParts(rows, np.zeros_like(rows), np.ones(len(rows)))
    stats = Crosstabs(problem, table, parts, 1).stats(parts.nodes, 1)
    # The grower knows only weights, so the frontier counts the observations that a split needs.
    root = BandedFrontier(problem.with_recipe(min_split=0), problem.recipe.min_split, table, codes, parts, stats, [])
    tree = grow(root, chooser=BandedFrontier.choose)
    tree.arrays.high[1:] = root.highs
    return best_first(problem, tree, problem.recipe.max_leaves) if problem.recipe.max_leaves else tree


@dataclass(frozen=True)
class BandedFrontier:
    problem: Problem
    min_split: float
    table: Table
    codes: list[Ints]  # by column of the problem, each row's band
    parts: RowParts  # the rows at the open nodes
    stats: Floats
    highs: list[float]  # for each child so far, in the order made: the top of its interval
    _merged: list[Ints] = field(default_factory=list, init=False)  # by column, as `choose` left it

    @property
    def values(self) -> Floats:
        return self.table.values

    @cached_property
    def _crosstabs(self) -> Crosstabs:
        return Crosstabs(self.problem, self.table, self.parts, len(self.stats))

    def narrowed(self, nodes: Ints) -> "BandedFrontier":
        places = np.full(len(self.stats), -1)
        places[nodes] = np.arange(len(nodes))
        rows, owners, shares = self.parts
        kept = places[owners] >= 0
        return replace(self, parts=RowParts(rows[kept], places[owners[kept]], shares[kept]), stats=self.stats[nodes])

    def choose(self, depth: int) -> Choice:
        """Each node's column of least adjusted p, if that is within `alpha`."""
        problem, crosstabs, (rows, owners, _) = self.problem, self._crosstabs, self.parts

        def merge(place: int) -> tuple[Ints, list[float]]:
            column, codes = int(problem.columns[place]), self.codes[place][rows]
            merged = crosstabs.merged(column, codes)
            tests = crosstabs.tests(column, merged != ABSENT, crosstabs.branches(merged, codes))
            return merged, [-test.log_adjusted if test.df else -np.inf for test in tests]

        merged, evidence = zip(*map(merge, range(len(self.codes))), strict=True)
        self._merged[:] = merged
        best = np.max(evidence, axis=0)
        sizes = np.bincount(owners, None if self.table.frequency is None else self.table.frequency[rows])
        is_significant = (best > -np.inf) & (np.maximum(best, 0) >= -np.log(problem.recipe.alpha))
        nodes = np.flatnonzero(is_significant & (sizes >= self.min_split - SLACK))
        return Choice(nodes, first_greatest(np.transpose(evidence)[nodes]), np.zeros_like(nodes))

    def split(
        self, choice: Choice
    ) -> tuple[Branches, Callable[[Flags, Floats, Floats], list[tuple[Ints, Callable[[], "BandedFrontier"]]]]]:
        """Carry out the choice that `choose` made."""
        problem, splitting = self.problem, self.narrowed(choice.node)
        merged = [self._merged[place][node] for node, place in zip(choice.node, choice.column, strict=True)]
        children = np.array([each.max() + 1 for each in merged])
        firsts = np.cumsum(children) - children
        rows, owners, _ = splitting.parts
        child = firsts[owners]
        for place in np.unique(choice.column).tolist():
            own = np.flatnonzero(choice.column[owners] == place)
            child[own] += self._merged[place][choice.node[owners[own]], self.codes[place][rows[own]]]
        stats = splitting._crosstabs.stats(child, int(children.sum()))

        takers, listed = [], []
        for column, own, sums in zip(problem.columns[choice.column], merged, np.split(stats, firsts[1:]), strict=True):
            is_ordered = problem.features[column].kind != "category"
            takers.append(missing_branch(own, problem.weights(sums)))
            listed.append(np.flatnonzero((own[:-1] != ABSENT) & (not is_ordered)))
            self.highs.extend(
                upper_ends(own, problem.bands.cuts(problem, column)) if is_ordered else [np.nan] * len(sums)
            )
        branches = Branches(
            children,
            known=stats,
            unknown=np.zeros((len(merged), problem.statistics)),
            missing_branch=np.array(takers),
            neighbours=np.full((len(merged), 2), np.nan),
            listed=np.array([*map(len, listed)]),
            listed_code=np.concatenate(listed),
            listed_branch=np.concatenate([own[codes] for own, codes in zip(merged, listed, strict=True)]),
        )
        return branches, replace(self, parts=splitting.parts._replace(nodes=child), stats=stats)._advance

    def _advance(
        self, opened: Flags, shares: Floats, stats: Floats
    ) -> list[tuple[Ints, Callable[[], "BandedFrontier"]]]:
        wanted = np.flatnonzero(opened)
        width = max(len(self.problem.bands.cuts(self.problem, column)) for column in self.problem.columns) + 2
        together = max(_MOST_AT_ONCE // (width * (width + self.problem.statistics)), 1)
        return [
            (batch, partial(self.narrowed, batch)) for batch in np.split(wanted, range(together, len(wanted), together))
        ]
