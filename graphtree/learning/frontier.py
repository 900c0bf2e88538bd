"""The frontier: the nodes that are still to be split. Each is a range of entries in every sorted column."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphtree.arrays import Flags, Floats, Ints, ranges
from graphtree.kernels.entries import RANK_SHIFT, SAMPLE_MASK, Samples
from graphtree.kernels.partition import (
    BranchTotals,
    ChosenSplits,
    assign,
    distribute,
    pack_sides,
    partition_in_two,
    summarise,
)
from graphtree.kernels.split_rules import SLACK
from graphtree.kernels.split_search import NodeRanges, SplitScores, search
from graphtree.learning.problem import Problem
from graphtree.learning.sorting import sorted_entries
from graphtree.learning.workers import even_ranges, weighted_ranges
from graphtree.table import Table

_NONE = np.empty(0)
# This many entries (32 MB) may be held at once, however small the table.
BATCH_ENTRIES = 4_000_000


class Choice(NamedTuple):
    """The open nodes to split, each with its place in the problem's `columns` and the search's `cut`."""

    node: Ints
    column: Ints
    cut: Ints


class Branches(NamedTuple):
    """The outcome of a `Choice`."""

    children: Ints  # by split: how many
    known: Floats  # by child: the statistics of the rows that went to it whole
    unknown: Floats  # by split: those of the rows to divide
    missing_branch: Ints  # by split: where missing values went whole, or -1
    neighbours: Floats  # by split: the values either side of a threshold, with NaN for the missing ones
    listed: Ints  # by split: how many categories a subset split lists in these two:
    listed_code: Ints
    listed_branch: Ints


# The children that a frontier will hold, as positions among those of its `Branches`, and how to make it.
Batch = tuple[Ints, Callable[[], "Frontier"]]


@dataclass(frozen=True)
class Frontier:
    problem: Problem
    values: Floats  # the table
    entries: Ints  # column by sample
    samples: Samples
    rows: Ints  # by sample
    start: Ints  # by node
    stop: Ints
    stats: Floats
    branch: Ints  # by sample, as the last `split` left it

    @classmethod
    def of_table(cls, problem: Problem, table: Table) -> "Frontier":
        """One node that holds every row. Floats in place of two classes are soft labels: shares of the first."""
        rows = len(table)
        labels, target, scaled = problem.accumulator.targets(table.y)
        entries = sorted_entries(problem, table.values, labels)
        weights = _NONE if table.weights is None else table.weights
        samples = Samples(weights, target, scaled, _counted_observations(problem, table))
        return _summed(problem, table.values, entries, samples, np.arange(rows), np.zeros(rows, np.int32), 1)

    @property
    def size(self) -> int:
        return int((self.stop - self.start).sum())

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        """A hash of each row's ranks at a table's root, which no change of unit or of row order alters."""
        prints, ranks = np.zeros((2, len(self.rows)), np.uint64)
        for entries in self.entries:
            ranks[entries & SAMPLE_MASK] = entries >> RANK_SHIFT
            prints = scrambled(prints + ranks)
        return prints

    def search(self, tried: Flags | None = None) -> SplitScores:
        """Each column's best split at each node, or that of the columns `tried` there."""
        problem = self.problem
        shape = (len(self.start), len(self.entries))
        scores = SplitScores(np.empty(shape), np.empty(shape), np.empty(shape, np.int64), np.full(shape[0], -np.inf))
        scores.cut[:] = 1 if tried is None else tried
        if len(self.samples.observations):
            owners, samples = self.members(np.arange(shape[0]))
            sizes = np.bincount(owners, self.samples.observations[samples], shape[0])
            scores.cut[sizes < problem.recipe.min_split - SLACK] = 0
        nodes = self.nodes()
        work = (self.stop - self.start) * (shape[1] * (1 + problem.statistics // 8))
        if len(problem.classes) > 2 and problem.recipe.subsets:
            work += int((2 ** np.minimum(problem.categories, problem.recipe.all_subsets_up_to)).sum())
        pieces = problem.workers.pieces(work.sum())
        columns = even_ranges(shape[1], pieces)
        problem.workers.run(
            lambda piece: search[problem.compiled](
                self.entries,
                self.samples,
                problem.categories,
                nodes,
                problem.rules,
                scores,
                *piece,
                problem.workspace(),
            ),
            itertools.product(weighted_ranges(work, pieces // len(columns)), columns),
            indivisible=work.max(initial=0) / shape[1],
        )
        return scores

    def varying(self) -> Flags:
        """Whether each node has two values in each column, with missing as one."""
        return ((self.entries[:, self.start] ^ self.entries[:, self.stop - 1]) >> RANK_SHIFT != 0).T  # type: ignore[no-any-return]

    def split(self, choice: Choice) -> tuple[Branches, Callable[[Flags, Floats, Floats], list[Batch]]]:
        """Carry out a choice.

        Returns the branches, and a function that makes the next frontiers. That takes, for each child, whether to
        open it, its share of missing values and its statistics.
        """
        problem = self.problem
        count = len(choice.node)
        categories = problem.categories[choice.column]
        sizes = self.stop[choice.node] - self.start[choice.node]
        children = np.full(count, 2) if problem.recipe.subsets else np.where(categories, categories, 2)
        problem.check_size(int(children.sum()))
        room = np.minimum(categories, sizes) * problem.recipe.subsets
        splits = ChosenSplits(*choice, _offsets(children + 1), _offsets(room))
        parts = BranchTotals(
            np.empty((splits.first_part[-1], problem.statistics)),
            np.empty(splits.first_part[-1], np.int64),
            np.empty(count, np.int64),
            np.full((count, 2), -1),
            np.empty(count, np.int64),
            *np.empty((2, splits.first_listed[-1]), np.int64),
        )
        nodes = self.nodes()
        problem.workers.run(
            lambda piece: assign[problem.compiled](
                self.entries, self.samples, problem.categories, nodes, problem.rules,
                splits, piece, self.branch, parts, problem.workspace(),
            ),
            weighted_ranges(sizes, problem.workers.pieces(4 * sizes.sum())),
        )  # fmt: skip
        divided = splits.first_part[1:] - 1
        whole = np.ones(len(parts.size), np.bool_)
        whole[divided] = False
        listed = ranges(splits.first_listed[:-1], parts.listed)[1] if splits.first_listed[-1] else divided[:0]
        neighbours = self.values[self.rows[parts.neighbours], problem.columns[choice.column, None]]
        neighbours[parts.neighbours < 0] = np.nan
        branches = Branches(
            children,
            parts.stats[whole],
            parts.stats[divided],
            parts.missing_branch,
            neighbours,
            parts.listed,
            parts.listed_code[listed],
            parts.listed_branch[listed],
        )
        return branches, partial(self._advance, choice.node, children, parts.size[whole], parts.size[divided])

    def select(self, samples: Ints, nodes: Ints, weights: Floats | None = None) -> "Frontier":
        """A new frontier, and this one left whole. Each of `samples`, which may repeat, joins one of `nodes`."""
        order = np.argsort(samples, kind="stable")
        # These two are read or written at random, so the less memory the better.
        samples, nodes, sizes = samples[order], nodes[order].astype(np.int32), np.bincount(nodes)
        first_copy = _offsets(np.bincount(samples, minlength=len(self.rows))).astype(np.int32)
        entries = np.empty((len(self.entries), len(samples)), np.int64)
        starts = _offsets(sizes)
        self.problem.workers.run(
            lambda columns: distribute[self.problem.compiled](
                self.entries, self.start, self.stop, first_copy, nodes, columns, starts, sizes.copy(), entries
            ),
            even_ranges(len(entries), self.problem.workers.pieces(4 * entries.size)),
        )
        weight, *others = (array[samples] if len(array) else array for array in self.samples)
        copies = Samples(weight if weights is None else weights[order], *others)
        return _summed(self.problem, self.values, entries, copies, self.rows[samples], nodes, len(sizes))

    def with_recipe(self, **changes: Any) -> "Frontier":
        """The same nodes, in the same memory, with changes to the recipe."""
        return replace(self, problem=self.problem.with_recipe(**changes))

    def with_columns(self, places: Ints) -> "Frontier":
        """The same nodes, with only some of the problem's `columns`."""
        if len(places) == len(self.entries):
            return self
        problem = replace(self.problem, columns=self.problem.columns[places])
        return replace(self, problem=problem, entries=self.entries[places])

    def copy(self) -> "Frontier":
        """A copy of a table's root to grow, while this one stays whole."""
        samples = self.samples._replace(scaled=self.samples.scaled.copy())
        return replace(self, entries=self.entries.copy(), samples=samples, branch=self.branch.copy())

    def narrowed(self, nodes: Ints) -> "Frontier":
        """Some of the nodes, in the same memory."""
        return replace(self, start=self.start[nodes], stop=self.stop[nodes], stats=self.stats[nodes])

    def members(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The samples of these nodes: which of `nodes` each is in, and its number."""
        owners, positions = ranges(self.start[nodes], self.stop[nodes] - self.start[nodes])
        return owners, self.entries[0, positions] & SAMPLE_MASK

    def nodes(self) -> NodeRanges:
        return NodeRanges(self.start, self.stop, self.problem.counts(self.stats), self.problem.bits(self.stats))

    def _advance(
        self, parents: Ints, children: Ints, sizes: Ints, divided: Ints, opened: Flags, shares: Floats, stats: Floats
    ) -> list[Batch]:
        wanted = np.flatnonzero(opened)
        if children.max() == 2 and not divided.any():
            return [(wanted, partial(self._partitioned, parents, sizes, opened, stats))]
        # A divided row is in several children at once. Taking them in batches bounds the memory.
        sizes = (sizes + np.repeat(divided, children))[wanted]
        room = min(max(len(self.values), BATCH_ENTRIES // len(self.entries)), 1 << 23)
        batches = np.split(wanted, np.flatnonzero(np.diff((np.cumsum(sizes) - 1) // room)) + 1)
        return [(batch, partial(self._distributed, parents, children, batch, shares)) for batch in batches]

    def _partitioned(self, parents: Ints, sizes: Ints, opened: Flags, stats: Floats) -> "Frontier":
        """The children of two-way splits, in their parents' place."""
        start = self.start[parents]
        stop = self.stop[parents]
        needed, spare = opened[::2] | opened[1::2], int(sizes[1::2].max()) + 1
        starts, stops, kernel = start[needed], stop[needed], partition_in_two[self.problem.compiled]
        sides = np.empty(len(self.branch) // 64 + 1, np.int64)
        pack_sides[self.problem.compiled](self.branch, sides)
        self.problem.workers.run(
            lambda columns: kernel(self.entries, starts, stops, sides, columns, np.empty(spare, np.int64)),
            even_ranges(len(self.entries), self.problem.workers.pieces(self.size * len(self.entries))),
        )
        firsts = np.repeat(start, 2)
        firsts[1::2] += sizes[::2]
        return replace(self, start=firsts[opened], stop=(firsts + sizes)[opened], stats=stats[opened])

    def _distributed(self, parents: Ints, children: Ints, batch: Ints, shares: Floats) -> "Frontier":
        """Some children of any splits, in a copy."""
        first_child = _offsets(children)
        # How many of the batch come before each child, which for one in the batch is its new node.
        before = np.searchsorted(batch, np.arange(first_child[-1] + 1))
        involved = np.flatnonzero(np.diff(before[first_child]))
        owners, samples = self.members(parents[involved])
        # Taken in the order of the samples, which `select` would otherwise have to sort them into.
        split_of = np.full(len(self.rows), -1)
        split_of[samples] = involved[owners]
        samples = np.flatnonzero(split_of >= 0)
        splits, branch = split_of[samples], self.branch[samples]
        divided = branch == children[splits]
        low = first_child[splits] + np.where(divided, 0, branch)
        high = np.where(divided, first_child[splits + 1], low + 1)
        copies, nodes = ranges(before[low], before[high] - before[low])
        weights = None
        if divided.any():
            weights = np.where(divided[copies], shares[batch[nodes]], 1.0)
            weights *= self.samples.weight[samples[copies]] if len(self.samples.weight) else 1.0
        return self.narrowed(parents[involved]).select(samples[copies], nodes, weights)


def _counted_observations(problem: Problem, table: Table) -> Floats:
    """What each row adds to the size of a leaf, for its least size. Empty if that is the weight."""
    recipe = problem.recipe
    is_limited = recipe.min_leaf > 1 or recipe.min_split > 2 or table.given is not None  # A tiny exposure is a row too.
    if not recipe.relative_weights or recipe.divide_missing or not is_limited:
        return _NONE
    if table.frequency is None:
        return _NONE if table.weights is None else np.ones(len(table))
    return table.frequency


def scrambled(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    numbers = (numbers + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return numbers ^ (numbers >> np.uint64(29))


def _offsets(sizes: Ints) -> Ints:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=offsets[1:])
    return offsets


def _summed(
    problem: Problem, values: Floats, entries: Ints, samples: Samples, rows: Ints, nodes: Ints, count: int
) -> Frontier:
    stats, sizes = np.empty((count, problem.statistics)), np.empty(count, np.int64)
    summarise[problem.compiled](entries[0], samples, nodes, stats, sizes)
    bounds = _offsets(sizes)
    return Frontier(problem, values, entries, samples, rows, bounds[:-1], bounds[1:], stats, nodes)
