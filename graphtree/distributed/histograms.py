"""Passes that send every row down a tree, and sum it into the cells of kernels/histograms.py."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.distributed.binning import Bins, Encoded
from graphtree.distributed.partitions import Partitions
from graphtree.kernels.cells import cells_of
from graphtree.kernels.histograms import BinIndices, accumulate_cells
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.outcomes.cells import Cells
from graphtree.tree import route_undivided


@dataclass(frozen=True)
class Histograms:
    partitions: Partitions[Encoded]
    bins: Bins
    layout: Cells

    @property
    def node_size(self) -> int:
        """The numbers in one node's cells."""
        return int(self.bins.offsets[-1]) * self.layout.size

    def by_bin(self, arrays: NodeArrays, leaves: Ints) -> Floats:
        """The cells of these leaves, leaf by bin."""
        task = partial(_bin_cells, self.bins.on_bins(arrays), leaves, self.bins.offsets, self.layout.size)
        return self._summed(task).reshape(len(leaves), self.bins.offsets[-1], -1)

    def of_all_rows(self) -> Floats:
        """The one cell that sums every row."""
        return self._summed(partial(_root_cell, self.layout.size))

    def _summed(self, task: "partial[Floats]") -> Floats:
        return self.partitions.map(task).reduce(partial(_merged, self.layout))


def _bin_cells(arrays: NodeArrays, leaves: Ints, offsets: Ints, width: int, part: Encoded) -> Floats:
    first_cell = np.full(len(arrays.column), -1)
    first_cell[leaves] = np.arange(len(leaves)) * offsets[-1]
    rows = np.arange(part.binned.shape[1])
    firsts = first_cell[_leaves(arrays, part, rows)]
    wanted = firsts >= 0
    return _accumulated(part, part.binned, rows[wanted], firsts[wanted], offsets, len(leaves) * offsets[-1], width)


def _root_cell(width: int, part: Encoded) -> Floats:
    rows = np.arange(part.binned.shape[1])
    return _accumulated(part, np.zeros((1, len(rows)), np.uint16), rows, 0 * rows, np.zeros(1, np.int64), 1, width)


def _leaves(arrays: NodeArrays, part: Encoded, rows: Ints) -> Ints:
    nodes = np.zeros(len(rows), np.int64)
    if arrays.column[0] == LEAF:
        return nodes
    return route_undivided(cells_of(part.binned.T), arrays, rows, nodes, compiled=True)  # type: ignore[arg-type]


def _accumulated(
    part: Encoded, binned: BinIndices, rows: Ints, firsts: Ints, offsets: Ints, size: int, width: int
) -> Floats:
    cells = np.zeros((size, width))
    accumulate_cells[True](binned, rows, firsts, offsets, part.labels, part.target, part.weight, cells)
    return cells


def _merged(layout: Cells, tables: list[Floats]) -> Floats:
    """Tables of one shape, added cell by cell."""
    whole = tables[0].copy()
    for table in tables[1:]:
        layout.pool(table, np.arange(len(whole)), whole)
    return whole
