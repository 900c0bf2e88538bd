"""The open nodes of a table whose columns all have few whole values, as histograms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from graphtree.arrays import Flags, Floats, Ints, ranges
from graphtree.kernels.cells import cells_of
from graphtree.kernels.entries import MISSING, RANK_SHIFT, SAMPLE_BITS, SAMPLE_MASK, Samples
from graphtree.kernels.split_search import NodeRanges, SplitScores, search
from graphtree.kernels.subtraction import Coded, Histograms, divide_cells, divide_rows, encode, expand
from graphtree.learning.frontier import Branches, Choice, Frontier
from graphtree.learning.problem import Problem
from graphtree.learning.sorting import whole_numbers
from graphtree.learning.workers import Range, even_ranges, weighted_ranges
from graphtree.table import Table

_CODES = 1 << 16
LEAST_ROWS = 20_000  # With fewer, a call of the search for each column costs more than is saved.
_ROWS_OF_A_CELL = 6  # A cell costs about as much to divide and search as so many sorted rows.
_NONE = np.empty(0)
Batch = tuple[Ints, Callable[[], "HistogramFrontier | Frontier"]]


@dataclass(frozen=True)
class HistogramFrontier:
    """A frontier for classes without weights, in two-way splits of whole rows: only whole counts subtract exactly."""

    problem: Problem
    values: Floats  # the table
    coded: Coded
    lowest: Floats  # by column
    rows: Ints  # each node's are one range, which starts at its:
    first_row: Ints
    cells: Histograms
    stats: Floats

    @classmethod
    def of_table(cls, problem: Problem, table: Table) -> "HistogramFrontier | None":
        """One node that holds every row. None if the table or the recipe is not one for histograms."""
        classes, rows, recipe = len(problem.classes), len(table), problem.recipe
        is_counted = classes and table.y.dtype.kind == "i" and table.weights is None and table.frequency is None
        if rows < LEAST_ROWS or not is_counted or recipe.divide_missing or not len(problem.columns):
            return None
        lowest, spans = np.array([whole_numbers(problem.features[column]) for column in problem.columns.tolist()]).T
        widths = (spans + 1) * classes
        if not spans.all() or widths.max() > _CODES or not _are_few(widths.sum(), rows * len(spans)):
            return None
        coded = Coded(np.empty((len(spans), rows), np.uint16), spans.astype(np.int64), classes)
        table_cells, found = cells_of(table.values), {}

        def count(piece: Range) -> bool:
            for place in range(*piece):
                counts = np.zeros((coded.spans[place] + 1) * classes, np.int32)
                column = int(problem.columns[place])
                if not encode[problem.compiled](table_cells, table.y, column, lowest[place], coded, place, counts):
                    return False
                found[place] = np.flatnonzero(counts), counts[counts > 0]
            return True

        if not all(problem.workers.run(count, even_ranges(len(spans), problem.workers.pieces(coded.codes.size)))):
            return None
        sizes = np.array([[len(found[place][0])] for place in range(len(spans))])
        cells, first_sample = _room_for(sizes)
        for place, (codes, counts) in found.items():
            steps, labels = np.divmod(codes, classes)
            ranks, samples = (
                np.where(steps == spans[place], MISSING, steps),
                first_sample[place] + np.arange(len(codes)),
            )
            cells.entries[place, : len(codes)] = ranks << RANK_SHIFT | labels << SAMPLE_BITS | samples
            cells.counts[samples] = counts
        stats = np.bincount(found[0][0] % classes, found[0][1], classes)[None].astype(np.float64)
        return cls(
            problem, table.values, coded, lowest, np.arange(rows, dtype=np.int32), np.zeros(1, np.int64), cells, stats
        )

    def narrowed(self, nodes: Ints) -> "HistogramFrontier":
        cells = self.cells._replace(start=self.cells.start.take(nodes, 1), stop=self.cells.stop.take(nodes, 1))
        return replace(self, first_row=self.first_row[nodes], cells=cells, stats=self.stats[nodes])

    def search(self) -> SplitScores:
        """Each column's best split at each node."""
        problem, cells, shape = self.problem, self.cells, self.cells.start.T.shape
        scores = SplitScores(np.empty(shape), np.empty(shape), np.ones(shape, np.int64), np.full(shape[0], -np.inf))
        samples, bits = Samples(cells.counts, _NONE, _NONE), problem.bits(self.stats)

        def run(columns: Range) -> None:
            work = problem.workspace()
            for column in range(*columns):
                nodes = NodeRanges(cells.start[column], cells.stop[column], self.stats, bits)
                search[problem.compiled](
                    cells.entries, samples, problem.categories, nodes, problem.rules,
                    scores, (0, shape[0]), (column, column + 1), work,
                )  # fmt: skip

        work = (cells.stop - cells.start).sum(axis=1) * problem.statistics
        problem.workers.run(run, weighted_ranges(work, problem.workers.pieces(work.sum())), indivisible=work.max())
        return scores

    def split(self, choice: Choice) -> tuple[Branches, Callable[[Flags, Floats, Floats], list[Batch]]]:
        """Carry out a choice, on a `Frontier` whose samples are the chosen cells and whose values are their steps."""
        parents, count = self.narrowed(choice.node), len(choice.node)
        cells, nodes = parents.cells, np.arange(count)
        start, stop = cells.start[choice.column, nodes], cells.stop[choice.column, nodes]
        owners, positions = ranges(start, stop - start)
        chosen = cells.entries[choice.column[owners], positions]
        steps, branch = np.zeros(len(cells.counts), np.int64), np.empty(len(cells.counts), np.int32)
        steps[chosen & SAMPLE_MASK] = (chosen >> RANK_SHIFT) % MISSING
        values = np.broadcast_to(
            np.arange(self.coded.spans.max(), dtype=float)[:, None], (self.coded.spans.max(), self.values.shape[1])
        )
        samples = Samples(cells.counts, _NONE, _NONE)
        frontier = Frontier(self.problem, values, cells.entries, samples, steps, start, stop, parents.stats, branch)
        branches, _ = frontier.split(choice._replace(node=nodes))
        branches.neighbours[:] += self.lowest[choice.column, None]

        def advance(opened: Flags, shares: Floats, stats: Floats) -> list[Batch]:
            return [(np.flatnonzero(opened), partial(parents._children, choice.column, branch, opened, stats))]

        return branches, advance

    def _children(self, columns: Ints, branch: Ints, opened: Flags, stats: Floats) -> "HistogramFrontier | Frontier":
        """The open children of these nodes, which have been split on these columns."""
        needed = np.flatnonzero(opened[::2] | opened[1::2])
        parents, both = self.narrowed(needed), np.repeat(opened[::2] | opened[1::2], 2)
        workers, compiled, coded, rows = self.problem.workers, self.problem.compiled, self.coded, self.rows
        sizes = stats[both].sum(axis=1).astype(np.int64).reshape(-1, 2)
        bounds = np.column_stack([parents.first_row, sizes]).cumsum(axis=1)
        work, width = sizes.sum(axis=1), (coded.spans.max() + 1) * coded.classes
        workers.run(
            lambda nodes: divide_rows[compiled](
                coded, parents.cells, columns[needed], branch, rows, bounds, nodes,
                np.empty(width, np.int32), np.empty(sizes[:, 1].max() + 1, np.int32),
            ),
            weighted_ranges(work, workers.pieces(work.sum())),
        )  # fmt: skip
        cells, first_sample = _room_for(np.repeat(parents.cells.stop - parents.cells.start, 2, axis=1))
        workers.run(
            lambda piece: divide_cells[compiled](
                coded, parents.cells, rows, bounds, cells, first_sample, piece, np.zeros(width, np.int32)
            ),
            even_ranges(len(coded.spans), workers.pieces(sizes.min(axis=1).sum() * len(coded.spans))),
        )
        children = replace(self, first_row=bounds[:, :2].ravel(), cells=cells, stats=stats[both])
        children = children.narrowed(np.flatnonzero(opened[both]))
        held = (children.cells.stop - children.cells.start).sum()
        return children if _are_few(held, children.stats.sum() * len(coded.spans)) else children._sorted()

    def _sorted(self) -> Frontier:
        """The same nodes as sorted rows, for the levels at which cells hold too few to save anything."""
        problem, coded, start = self.problem, self.coded, self.first_row
        entries, width = np.empty(coded.codes.shape, np.int64), (coded.spans.max() + 1) * coded.classes
        problem.workers.run(
            lambda columns: expand[problem.compiled](
                coded, self.cells, self.rows, start, columns, np.empty(width, np.int64), entries
            ),
            even_ranges(len(entries), problem.workers.pieces(entries.size)),
        )
        stop, rows = start + self.stats.sum(axis=1).astype(np.int64), np.arange(len(self.rows))
        samples, branch = Samples(_NONE, _NONE, _NONE), np.zeros(len(rows), np.int32)
        return Frontier(problem, self.values, entries, samples, rows, start, stop, self.stats, branch)


def _are_few(cells: float, entries: float) -> bool:
    """Whether histograms are quicker than sorted entries, and their children's cells can be numbered as samples."""
    return cells <= min(entries / _ROWS_OF_A_CELL, SAMPLE_MASK / 2)


def _room_for(sizes: Ints) -> tuple[Histograms, Ints]:
    """Histograms to fill in, of these sizes by column and node. And each column's first sample."""
    stop = sizes.cumsum(axis=1)
    totals = stop[:, -1]
    entries = np.empty((len(sizes), totals.max()), np.int64)
    return Histograms(entries, np.empty(totals.sum()), stop - sizes, stop), totals.cumsum() - totals
