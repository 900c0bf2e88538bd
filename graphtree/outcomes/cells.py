"""The two layouts of a histogram's cell, which sums the rows that share a node and a bin. See kernels/histograms.py."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.entries import Samples
from graphtree.kernels.histograms import CELL_MOMENTS, HEIGHT, BinIndices, pool_cells
from graphtree.kernels.partition import HIGHEST, LOWEST, MEAN, WEIGHT
from graphtree.table import Feature, Value, check_spread

_NONE = np.empty(0)


class Occupied(NamedTuple):
    """The cells of a table that hold rows, each as one weighted sample."""

    node: Ints
    bin: Ints
    label: Ints
    samples: Samples


@dataclass(frozen=True)
class ClassCells:
    """A cell holds class weights, which are a node's statistics too."""

    labels: list[Value]

    @property
    def size(self) -> int:
        return len(self.labels)

    def target_column(self, name: str) -> Feature:
        return Feature(name, "category", tuple(self.labels))

    def targets(self, y: Floats) -> tuple[BinIndices, Floats]:
        """Encoded targets as the kernel takes them: the classes, and the numbers."""
        return y.astype(np.uint16), _NONE

    def pool(self, cells: Floats, groups: Ints, pooled: Floats) -> None:
        """Add each cell to its group's."""
        np.add.at(pooled, groups, cells)

    def statistics(self, cells: Floats) -> Floats:
        return cells

    def check(self, root: Floats, weight: float, name: str) -> None:
        """Refuse a table whose statistics no tree can be grown on."""

    def occupied(self, table: Floats, stats: Floats) -> Occupied:
        """The cells that hold rows. `table` is node by bin, and `stats` are those nodes'."""
        node, bins, label = np.nonzero(table)
        return Occupied(node, bins, label, Samples(table[node, bins, label], _NONE, _NONE))

    def regrouped(self, table: Floats, occupied: Occupied, groups: Ints, count: int) -> Floats:
        """The statistics of `count` groups of the occupied cells. The group `count` is left out."""
        places = groups * self.size + occupied.label
        weights = np.bincount(places, occupied.samples.weight, (count + 1) * self.size).astype(np.float64)
        return weights.reshape(-1, self.size)[:count]


class MomentCells:
    """A cell holds moments, with its mean as the height above its lowest target."""

    size = CELL_MOMENTS

    def target_column(self, name: str) -> Feature:
        return Feature(name, "number")

    def targets(self, y: Floats) -> tuple[BinIndices, Floats]:
        return _NONE.astype(np.uint16), y

    def pool(self, cells: Floats, groups: Ints, pooled: Floats) -> None:
        pool_cells[True](cells, groups, pooled)

    def statistics(self, cells: Floats) -> Floats:
        stats = np.column_stack([cells, cells[:, WEIGHT] * _scaled_means(cells, cells)])
        stats[:, MEAN] = np.minimum(cells[:, LOWEST] + cells[:, HEIGHT], cells[:, HIGHEST])
        return stats

    def check(self, root: Floats, weight: float, name: str) -> None:
        check_spread(float(root[HIGHEST] - root[LOWEST]), weight, name)

    def occupied(self, table: Floats, stats: Floats) -> Occupied:
        node, bins = np.nonzero(table[:, :, WEIGHT])
        cells = table[node, bins]
        samples = Samples(cells[:, WEIGHT].copy(), cells[:, LOWEST].copy(), _scaled_means(cells, stats[node]))
        return Occupied(node, bins, np.zeros_like(bins), samples)

    def regrouped(self, table: Floats, occupied: Occupied, groups: Ints, count: int) -> Floats:
        """The groups' statistics, from the cells themselves, as a sample leaves out the spread inside its cell."""
        pooled = np.zeros((count + 1, self.size))
        self.pool(table[occupied.node, occupied.bin], groups, pooled)
        return self.statistics(pooled[:count])


def _scaled_means(cells: Floats, nodes: Floats) -> Floats:
    """Each cell's mean, on a scale from 0 to 1 between the lowest and highest targets of its node."""
    spread = nodes[:, HIGHEST] - nodes[:, LOWEST]
    heights = (cells[:, LOWEST] - nodes[:, LOWEST]) + cells[:, HEIGHT]
    return np.divide(heights, spread, out=np.zeros(len(cells)), where=spread > 0)


Cells = ClassCells | MomentCells
