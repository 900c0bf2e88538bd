"""The one sort: each column of a table as entries in rank order."""

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.cells import cells_of
from graphtree.kernels.entries import KeyLayout, pack_keys, rank_keys, sort_by_counting
from graphtree.learning.problem import Problem
from graphtree.learning.workers import Range, even_ranges
from graphtree.table import Feature

# Pairs of value and class. Counting writes to this many places in turn, and with more it misses the cache.
_MOST_COUNTED = 8_192


def sorted_entries(problem: Problem, values: Floats, labels: Ints) -> Ints:
    """The entries of each of the problem's columns, in order of value, class and row."""
    rows, classes, workers = len(values), problem.outcome.width, problem.workers
    cells = cells_of(values)
    entries = np.empty((len(problem.columns), rows), np.int64)
    done = np.zeros(len(entries), np.bool_)
    columns, coded = problem.columns.tolist(), (problem.categories > 0).tolist()
    pieces = even_ranges(len(entries), workers.pieces(4 * entries.size))

    def count(piece: Range) -> None:
        for place in range(*piece):
            lowest, span = whole_numbers(problem.features[columns[place]])
            if 0 < span * classes <= min(rows, _MOST_COUNTED):
                places = np.zeros((int(span) + 1, classes), np.int64)
                done[place] = sort_by_counting[problem.compiled](
                    cells, labels, columns[place], lowest, coded[place], places, entries[place]
                )

    workers.run(count, pieces)
    left = np.flatnonzero(~done)
    layout = KeyLayout(
        cells.flat.view(np.int64), labels, rows.bit_length(), rows.bit_length() + (classes - 1).bit_length()
    )
    cut_short = np.zeros(len(entries), np.bool_)

    def pack(piece: Range) -> None:
        pack_keys[problem.compiled](cells, layout, problem.columns, left, piece, entries, cut_short)

    def sort(piece: Range) -> None:
        for place in left[slice(*piece)].tolist():
            entries[place].sort()
            rank_keys[problem.compiled](
                cells, layout, columns[place], entries[place], bool(cut_short[place]), coded[place]
            )

    workers.run(pack, even_ranges(rows, workers.pieces(len(left) * rows)))
    workers.run(sort, even_ranges(len(left), workers.pieces(4 * len(left) * rows)))
    return entries


def whole_numbers(feature: Feature) -> tuple[float, float]:
    """The lowest of those that its values should be among, and how many they are; 0 if it has other values."""
    if feature.kind == "number" and feature.whole and feature.range:
        return float(feature.range[0]), feature.range[1] - feature.range[0] + 1
    return 0.0, len(feature.categories)
