"""Growing under monotone constraints: a leaf takes the best split whose outputs keep within its neighbours'.

Cutting a finished tree back can lose most of it, though another threshold or column would have done nearly as well.
"""

import copy
import math
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.entries import MISSING, RANK_SHIFT, SAMPLE_MASK
from graphtree.kernels.partition import summarise
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.array_tree import ArrayTree, recounted, start_walk
from graphtree.learning.copies import occurrences
from graphtree.learning.frontier import Choice, Frontier
from graphtree.learning.graph import leaf_outputs
from graphtree.learning.grower import grow
from graphtree.learning.monotone import monotone
from graphtree.learning.problem import Problem
from graphtree.learning.search.boxes import Boxes
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.grafting import DECISION, compacted, grafted, leaves_reached
from graphtree.learning.search.lookahead import candidate_splits
from graphtree.learning.search.objective import Objective
from graphtree.learning.search.observations import shortened
from graphtree.table import Table


class _Offers(NamedTuple):
    """Ways to split leaves."""

    leaf: Ints
    stump: Ints  # the node that holds the split
    saving: Floats
    outputs: Floats  # by offer and branch: the rate or mean of the real rows


def grown_monotone(
    root: Frontier, table: Table, objective: Objective, real: Table, evidence: Objective, free: ArrayTree
) -> ArrayTree:
    """The best tree found on the rows of `root` and `table` that keeps the constraints on the `real` rows.

    One tree grows from the start, and one from what can be kept of the `free` tree, which breaks them.
    """
    problem = evidence.problem
    trees: list[ArrayTree] = []
    for stock in (free.without([0]), monotone(problem, free)):
        growth = _Growth(table, objective, real, evidence, stock)
        if (most := problem.recipe.max_leaves) and most <= CONFIG.few_leaves:
            growth = growth.by_beam_search(root, most)
        elif not trees and len(free.leaves(problem.compiled)) > CONFIG.few_leaves:
            grid = _grid(problem, real, free)
            growth.run(_on_grid(root, grid), grid)
        growth.run(root, {})
        # Smoothing may be eased for a leaf at the very edge of two classes, which the growth does not foresee.
        trees.append(monotone(problem, recounted(problem, real, compacted(growth.arrays))))
    return min(trees, key=lambda tree: objective.cost(recounted(objective.problem, table, tree.arrays)))


def _grid(problem: Problem, table: Table, tree: ArrayTree) -> dict[int, Floats]:
    """By ordered column, the thresholds of the tree's largest nodes that lie well apart.

    Two leaves cut at nearly the same value overlap by a sliver, and then bind each other as if they lay side by side.
    """
    nodes = tree.preorder(problem.compiled)
    nodes = nodes[np.argsort(-shortened(problem.weights(tree.stats[nodes])), kind="stable")]
    grid = {}
    for column in problem.columns[problem.categories == 0].tolist():
        values = np.sort(table.values[:, column])
        cuts = tree.arrays.high[tree.arrays.first_child[nodes[tree.arrays.column[nodes] == column]]]
        kept: dict[float, float] = {}
        for cut in cuts[np.isfinite(cuts)].tolist():
            place = NormalDist().inv_cdf((np.searchsorted(values, cut, "right") + 0.5) / (len(values) + 1))
            if all(abs(place - other) >= CONFIG.grid_spacing for other in kept.values()):
                kept[cut] = place
        grid[column] = np.sort(list(kept))
    return grid


def _on_grid(root: Frontier, grid: dict[int, Floats]) -> Frontier:
    """The root with one rank for all the values between two lines of the grid, so that it is cut only there."""
    entries = root.entries.copy()
    for sorted_entries, column in zip(entries, root.problem.columns.tolist(), strict=True):
        if column in grid:
            values = root.values[root.rows[sorted_entries & SAMPLE_MASK], column]
            ranks = np.where(np.isnan(values), MISSING, np.searchsorted(grid[column], values))
            sorted_entries[:] = sorted_entries & ((1 << RANK_SHIFT) - 1) | ranks << RANK_SHIFT
    return replace(root, entries=entries)


class _Growth:
    """A tree that keeps the constraints after every split."""

    def __init__(self, table: Table, objective: Objective, real: Table, evidence: Objective, stock: ArrayTree) -> None:
        self._table, self._objective, self._real, self._evidence = table, objective, real, evidence
        self._problem = problem = evidence.problem
        self.arrays = NodeArrays._make(field.copy() for field in stock.arrays)
        self._walk = start_walk(problem, real, stock.arrays)
        self._boxes = Boxes(problem)
        # By place among the leaves:
        self._nodes, self._depths = [0], [0]
        self._outputs = np.zeros(1)
        for node in stock.preorder(problem.compiled).tolist():
            if stock.arrays.column[node] != LEAF:
                self._split(self._nodes.index(node), node, np.zeros(2))
        self._outputs = leaf_outputs(problem, stock, np.array(self._nodes))[:, problem.event]
        self._waiting: dict[int, _Offers] = {}  # by leaf
        self._new, self._saved = list(range(len(self._nodes))), 0.0

    def run(self, root: Frontier, grid: dict[int, Floats]) -> None:
        """Split in rounds. Under a limit on leaves each takes an eighth of the room, so the best splits get it."""
        most = self._problem.recipe.max_leaves or math.inf
        self._waiting, self._new = {}, list(range(len(self._nodes)))
        while self._new and (room := most - len(self._nodes)) > 0:
            leaves = list(dict.fromkeys(leaf for _, leaf, _ in self._choices(root, grid)))
            for leaf in leaves[: math.ceil(min(room / 8, len(leaves)))]:
                if (still := self._allowed(leaf, self._waiting[leaf])).any():
                    self._take(leaf, int(still.argmax()))

    def by_beam_search(self, root: Frontier, most: int) -> "_Growth":
        """The best growth to at most so many leaves. The best few of each size are grown further."""
        width = max(CONFIG.beam_trees // most, 1)
        best, beam = self, [self]
        for _ in range(most - len(self._nodes)):
            # The same splits in another order save the same.
            steps = {
                float(f"{each._saved + saving:.6g}"): (each, leaf, offer)
                for each in beam
                for saving, leaf, offer in each._choices(root, {})
            }
            beam = [each._with(leaf, offer) for _, (each, leaf, offer) in sorted(steps.items(), reverse=True)[:width]]
            best = max([best, *beam], key=lambda each: each._saved)
        return best

    def _choices(self, root: Frontier, grid: dict[int, Floats]) -> list[tuple[float, int, int]]:
        """The saving, leaf and place of the best allowed offer for each leaf and column, the best first."""
        self._waiting, self._new = self._waiting | self._offers(root, grid, self._new), []
        found = []
        for leaf, offers in self._waiting.items():
            allowed = np.flatnonzero(self._allowed(leaf, offers))
            firsts = np.unique(self.arrays.column[offers.stump[allowed]], return_index=True)[1]
            found += [(float(offers.saving[offer]), leaf, offer) for offer in allowed[firsts].tolist()]
        return sorted(found, key=lambda choice: -choice[0])

    def _with(self, leaf: int, offer: int) -> "_Growth":
        """A copy that has taken an offer."""
        other = copy.copy(self)
        other.arrays, other._boxes, other._outputs = copy.deepcopy((self.arrays, self._boxes, self._outputs))
        other._nodes, other._depths, other._waiting = self._nodes[:], self._depths[:], self._waiting.copy()
        other._take(leaf, offer)
        return other

    def _take(self, leaf: int, offer: int) -> None:
        offers = self._waiting.pop(leaf)
        self._saved += offers.saving[offer]
        self._new = self._new + self._split(leaf, offers.stump[offer], offers.outputs[offer])

    def _split(self, leaf: int, stump: int, outputs: Floats) -> list[int]:
        """Give a leaf the split of a stump. Its first branch takes its place, and the second comes last."""
        arrays = self.arrays
        for name in DECISION:
            getattr(arrays, name)[self._nodes[leaf]] = getattr(arrays, name)[stump]
        self._boxes.split(leaf, arrays, stump)
        self._nodes[leaf] = arrays.first_child[stump]
        self._nodes.append(arrays.first_child[stump] + 1)
        self._depths[leaf] += 1
        self._depths.append(self._depths[leaf])
        self._outputs[leaf] = outputs[0]
        self._outputs = np.append(self._outputs, outputs[1])
        return [leaf, len(self._nodes) - 1]

    def _allowed(self, leaf: int, offers: _Offers) -> Flags:
        """Which offers leave both branches in order with each other and with their neighbours."""
        neighbours, along, signs = self._boxes.neighbours(leaf)
        crosses = signs * (self._outputs[neighbours] - offers.outputs[:, :, None]) < 0
        near = crosses.any(axis=(0, 1))
        meets = self._boxes.meeting(leaf, self.arrays, offers.stump, neighbours[near], along[near])
        return np.asarray(~(crosses[:, :, near] & meets).any(axis=(1, 2)))

    def _offers(self, root: Frontier, grid: dict[int, Floats], leaves: list[int]) -> dict[int, _Offers]:
        """The splits of these leaves that pay and that the real rows support, the best first."""
        deepest = self._problem.recipe.max_depth
        places = np.array([leaf for leaf in leaves if deepest is None or self._depths[leaf] < deepest], np.int64)
        owner_of = np.full(len(self.arrays.column), -1)
        owner_of[np.array(self._nodes)[places]] = np.arange(len(places))
        owners, real_owners = (
            owner_of[leaves_reached(self._problem, each, self.arrays)] for each in (self._table, self._real)
        )
        rows, real_rows = np.flatnonzero(owners >= 0), np.flatnonzero(real_owners >= 0)
        if not len(rows):
            return {}
        frontier = root.with_recipe(max_depth=1).select(rows, owners[rows])
        tried, scaled = candidate_splits(frontier, CONFIG.monotone_tries), frontier.samples.scaled.copy()
        turns, found = occurrences(tried.node), []
        for turn in np.unique(turns):  # A node can be split only one way at a time.
            stumps = grow(frontier, first=Choice(*(field[turns == turn] for field in tried)))
            frontier.samples.scaled[:] = scaled
            for column, lines in grid.items():
                lefts = stumps.arrays.first_child[stumps.arrays.column == column]
                if len(lefts := lefts[np.isfinite(stumps.arrays.high[lefts])]):
                    stumps.arrays.high[lefts] = lines[np.abs(stumps.arrays.high[lefts, None] - lines).argmin(axis=1)]
            found.append(self._weighed(stumps, places, real_rows, real_owners[real_rows]))
        if not found:
            return {}
        offers = _Offers(*map(np.concatenate, zip(*found, strict=True)))
        order = np.lexsort((-offers.saving, offers.leaf))
        parts = np.split(order, np.flatnonzero(np.diff(offers.leaf[order])) + 1)
        return {
            int(offers.leaf[part[0]]): _Offers._make(field[part] for field in offers) for part in parts if len(part)
        }

    def _weighed(self, stumps: ArrayTree, places: Ints, rows: Ints, owners: Ints) -> _Offers:
        """The offers among `stumps`, which are put by in the tree's arrays. The real `rows` are at their `owners`."""
        problem, recipe, none = self._problem, self._problem.recipe, places[:0]
        roots = np.flatnonzero(stumps.arrays.column != LEAF)
        family = np.column_stack([roots, stumps.arrays.first_child[roots, None] + np.arange(2)])
        reached = leaves_reached(problem, self._real, stumps.arrays, rows, owners)
        stats = self._stats(rows, reached, len(stumps))
        stats[: len(places)] = self._stats(rows, owners, len(places))
        counts = None if self._real.frequency is None else self._real.frequency[rows]
        sizes = np.bincount(reached, counts, len(stumps))[family[:, 1:]] + SLACK

        def saving(objective: Objective, stats: Floats) -> Floats:
            return np.asarray(objective.risks(stats)[family] @ [1, -1, -1] - objective.alpha)

        weights = problem.weights(stats)[family[:, 1:]]
        own = problem.accumulator.estimates(stats)[family[:, 1:], problem.event]
        borrowed = (problem.outcome.width > 1) * recipe.smoothing / (weights + recipe.smoothing)
        outputs = (1 - borrowed) * own + borrowed * self._outputs[places[roots], None]
        saved = saving(self._objective, stumps.stats)
        usable = (saved > 0) & (saving(self._evidence, stats) > 0)
        usable &= (sizes.min(axis=1) >= recipe.min_leaf) & (sizes.sum(axis=1) >= recipe.min_split)
        is_cut = np.isfinite(stumps.arrays.high[family[:, 1]])
        usable &= is_cut * self._boxes.directions[stumps.arrays.column[roots]] * (outputs @ [-1, 1]) >= 0
        offset, self.arrays = len(self.arrays.column), grafted(self.arrays, none, stumps.arrays, none)
        # Rounded, so that the first of equals wins, whatever order the rows were summed in.
        saved = shortened(saved)
        return _Offers(places[roots][usable], offset + roots[usable], saved[usable], outputs[usable])

    def _stats(self, rows: Ints, nodes: Ints, count: int) -> Floats:
        """The statistics of some real rows, by node."""
        walk, stats = self._walk, np.empty((count, self._problem.statistics))
        walk.branch[rows] = nodes
        summarise[self._problem.compiled](
            walk.entries[rows], walk.samples, walk.branch, stats, np.empty(count, np.int64)
        )
        return stats
