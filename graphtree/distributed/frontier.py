"""The open nodes of a table on a cluster.

A histogram's cell sums rows that no split can part, so it is as good as one weighted sample. The driver sets a column's
cells out as a small `Frontier` in memory, which searches and splits them as it would rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from graphtree.arrays import Flags, Floats, Ints, ranges
from graphtree.distributed.binning import CHANGED
from graphtree.distributed.histograms import Histograms
from graphtree.errors import GraphtreeError
from graphtree.kernels.entries import MISSING, RANK_SHIFT, SAMPLE_BITS
from graphtree.kernels.routing import LEAF
from graphtree.kernels.split_search import SplitScores
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.frontier import Branches, Choice, Frontier
from graphtree.learning.grower import Level, assemble, choose, grow
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import best_first

# The numbers in one pass's summary, 24 MB, unless a single node needs more.
SUMMARY_SIZE = 3_000_000
_NONE = np.empty(0)
_Batch = tuple[Ints, Callable[[], "DaskFrontier"]]  # as learning/frontier.py's


def grow_on_dask(problem: Problem, histograms: Histograms, root: Floats, least_risk: float) -> ArrayTree:
    """Grow a tree, a pass or more to a level. `root` has the statistics of the rows to grow on."""
    tree = assemble(problem, _NONE, root, [], 1)
    frontier = DaskFrontier(problem, histograms, [], tree, np.zeros(1, np.int64))
    return grow(frontier, least_risk, DaskFrontier.choose)


@dataclass(frozen=True)
class DaskFrontier:
    """Always a whole level, so that nodes are numbered as in memory, however many passes the level takes."""

    problem: Problem
    histograms: Histograms
    levels: list[Level]
    tree: ArrayTree  # so far
    nodes: Ints  # in that tree
    # A pass's cells are not kept, so `choose` splits each batch of nodes at once.
    _outcomes: list[Branches] = field(default_factory=list, init=False)

    @property
    def stats(self) -> Floats:
        return self.tree.stats[self.nodes]

    @property
    def values(self) -> Floats:
        """The table's values, which are left empty: only Quinlan's thresholds read them."""
        return _NONE

    def narrowed(self, nodes: Ints) -> "DaskFrontier":
        return replace(self, nodes=self.nodes[nodes])

    def choose(self, depth: int) -> Choice:
        together = max(SUMMARY_SIZE // self.histograms.node_size, 1)
        choices = []
        for first in range(0, len(self.nodes), together):
            choice = self._choose_for(self.nodes[first : first + together])
            choices.append(choice._replace(node=first + choice.node))
        return Choice(*map(np.concatenate, zip(*choices, strict=True)))

    def split(self, choice: Choice) -> tuple[Branches, Callable[[Flags, Floats, Floats], list[_Batch]]]:
        """Carry out the choice that `choose` made."""
        branches = _joined(self._outcomes)
        return branches, partial(self._advance, self.nodes[choice.node], self.problem.columns[choice.column], branches)

    def _advance(
        self, parents: Ints, columns: Ints, branches: Branches, opened: Flags, shares: Floats, stats: Floats
    ) -> list[_Batch]:
        problem = self.problem
        count = len(self.tree)
        levels = [*self.levels, Level(parents, columns, branches, shares, stats)]
        tree = assemble(problem, _NONE, self.tree.stats[:1], levels, count + len(stats))
        if problem.recipe.max_leaves and problem.recipe.pruning == "none":
            # A split that does not make the limit now never will: growing only adds to its rivals.
            made = best_first(problem, tree, problem.recipe.max_leaves).arrays.column[parents] != LEAF
            opened = opened & np.repeat(made, branches.children)
        wanted = np.flatnonzero(opened)
        return [(wanted, partial(replace, self, levels=levels, tree=tree, nodes=count + wanted))]

    def _choose_for(self, nodes: Ints) -> Choice:
        """Choose these nodes' splits, in one pass."""
        problem = self.problem
        bins = self.histograms.bins
        stats = self.tree.stats[nodes]
        tables = np.split(self.histograms.by_bin(self.tree.arrays, nodes), bins.offsets[1:-1], axis=1)
        cells = tables[0].reshape(-1, tables[0].shape[-1])
        weights = problem.weights(cells).reshape(len(nodes), -1).sum(axis=1)
        if not np.allclose(weights, problem.weights(stats), rtol=1e-7, atol=0):
            raise GraphtreeError(CHANGED)
        # Each column's frontier is made again if it is chosen, so that only one is held at a time.
        scores = [
            _ColumnHistogram(problem, place, table, stats).frontier.search() for place, table in enumerate(tables)
        ]
        choice = choose(problem, SplitScores(*map(np.hstack, zip(*scores, strict=True))), stats)
        outcomes = []
        for place in np.unique(choice.column).tolist():
            own = choice.column == place
            branches = _ColumnHistogram(problem, place, tables[place], stats).split(choice.node[own], choice.cut[own])
            outcomes.append(branches._replace(neighbours=bins.neighbours(place, branches.neighbours)))
        if outcomes:
            self._outcomes.append(_taken(_joined(outcomes), np.argsort(np.argsort(choice.column, kind="stable"))))
        return choice


class _ColumnHistogram:
    """One column's cells that hold rows, as the samples of a frontier whose values are the bins."""

    def __init__(self, problem: Problem, place: int, table: Floats, stats: Floats) -> None:
        self._table, self._layout = table, problem.outcome.cells
        node, bin_index, label, samples = self._occupied = self._layout.occupied(table, stats)
        binned = table.shape[1]
        entries = (
            np.where(bin_index == binned - 1, MISSING, bin_index) << RANK_SHIFT
            | label << SAMPLE_BITS
            | np.arange(len(bin_index))
        )
        bounds = np.searchsorted(node, np.arange(len(table) + 1))
        self.frontier = Frontier(
            problem=replace(problem, columns=problem.columns[[place]]),
            values=np.broadcast_to(np.arange(binned, dtype=np.float64)[:, None], (binned, len(problem.features))),
            entries=entries[None],
            samples=samples,
            rows=bin_index,
            start=bounds[:-1],
            stop=bounds[1:],
            stats=stats,
            branch=np.zeros(len(bin_index), np.int32),
        )

    def split(self, nodes: Ints, cuts: Ints) -> Branches:
        branches, _ = self.frontier.split(Choice(nodes, np.zeros_like(nodes), cuts))
        owners, samples = self.frontier.members(nodes)
        children = np.full(len(self.frontier.rows), 2 * len(nodes))
        children[samples] = 2 * owners + self.frontier.branch[samples]
        return branches._replace(known=self._layout.regrouped(self._table, self._occupied, children, 2 * len(nodes)))


def _joined(parts: list[Branches]) -> Branches:
    return Branches(*map(np.concatenate, zip(*parts, strict=True)))


def _taken(branches: Branches, splits: Ints) -> Branches:
    """The branches of some splits, in their order."""
    children, listed = (
        ranges((np.cumsum(sizes) - sizes)[splits], sizes[splits])[1] for sizes in (branches.children, branches.listed)
    )
    by = {"known": children, "listed_code": listed, "listed_branch": listed}
    return Branches(**{name: array[by.get(name, splits)] for name, array in branches._asdict().items()})
