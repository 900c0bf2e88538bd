"""Partitions as bins, two bytes for each value: all that growing needs of them."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.distributed.partitions import Partitions, Piece
from graphtree.distributed.survey import MAX_VALUES, Survey, weighted_rows
from graphtree.errors import GraphtreeError
from graphtree.kernels.histograms import BinIndices, find_bins
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.learning.problem import Problem
from graphtree.learning.thresholds import thresholds_between
from graphtree.outcomes.cells import Cells
from graphtree.table import Feature, encode_column

CHANGED = "The table changed between two passes over it. Persist it, or write it to Parquet, and fit that."
_SAMPLE_ROWS, _LEAST_SAMPLE_ROWS, _SAMPLE_CELLS = 65_536, 4_096, 4_000_000
_NONE = np.empty(0)


class Encoded(NamedTuple):
    """One partition. An array that does not apply is empty."""

    binned: BinIndices  # column by row
    labels: BinIndices
    target: Floats
    weight: Floats


@dataclass(frozen=True)
class Bins:
    """The bins of the problem's `columns`."""

    columns: Ints
    upper_edges: list[Floats]  # by column: each slot's one value, or the top of its interval
    exact: list[bool]  # by column: each bin is one value

    @cached_property
    def offsets(self) -> Ints:
        """Where each column starts among a node's cells, and where the last one ends."""
        return np.cumsum([0, *(len(upper_edges) + 1 for upper_edges in self.upper_edges)], dtype=np.int64)

    def bins_of(self, place: int, values: Floats) -> BinIndices:
        binned = np.empty(len(values), np.uint16)
        find_bins[True](np.require(values, requirements=["C", "W"]), self.upper_edges[place], binned)
        return binned

    def neighbours(self, place: int, binned: Floats) -> Floats:
        """The values either side of thresholds, from the bins there."""
        upper_edges = np.append(self.upper_edges[place], np.nan)
        low, high = np.nan_to_num(binned, nan=-1).astype(np.int64).T
        if self.exact[place]:
            return np.column_stack([upper_edges[low], upper_edges[high]])
        # A threshold inside an interval would part rows that were summed together, so the only room is at a top.
        top = upper_edges[np.where(high < 0, low, (low + high - 1) // 2)]
        return np.column_stack([top, np.where(high < 0, np.nan, np.nextafter(top, np.inf))])

    def on_bins(self, arrays: NodeArrays) -> NodeArrays:
        """The same decisions, on bins. That of missing values lies above every edge, so none lists it."""
        high, column = arrays.high.copy(), arrays.column.copy()
        decisions = np.flatnonzero(column != LEAF)
        column[decisions] = np.searchsorted(self.columns, column[decisions])
        for place in np.unique(column[decisions]).tolist():
            children = (arrays.first_child[column == place, None] + np.arange(2)).ravel()
            children = children[~np.isnan(high[children])]
            high[children] = np.searchsorted(self.upper_edges[place], high[children], side="right") - 1
        return arrays._replace(column=column, high=high)


@dataclass(frozen=True)
class _Reader:
    """What a worker needs to turn a partition into floats."""

    features: dict[int, Feature]  # by position
    layout: Cells
    unit: float

    def columns(self, piece: Piece, rows: Ints) -> Floats:
        """Some rows, as column by row."""
        frame, target, _ = weighted_rows(piece)
        if rows.max(initial=-1) >= len(target):
            raise GraphtreeError(CHANGED)
        frame = frame.take(rows)
        return np.array([_floats(frame.column(position), feature) for position, feature in self.features.items()])

    def encode(self, bins: Bins, piece: Piece, size: int) -> Encoded:
        frame, target, weights = weighted_rows(piece)
        if len(target) != size:
            raise GraphtreeError(CHANGED)
        binned = np.empty((len(self.features), size), np.uint16)
        y = self._target(target)
        for place, (position, feature) in enumerate(self.features.items()):
            binned[place] = bins.bins_of(place, _floats(frame.column(position), feature))
        return Encoded(binned, *self.layout.targets(y), _NONE if weights is None else weights / self.unit)

    def _target(self, target: "pd.Series[float]") -> Floats:
        y = _floats(target, self.layout.target_column(str(target.name)))
        if not np.isfinite(y).all():
            raise GraphtreeError(CHANGED)
        return np.array(y)


def _floats(column: "pd.Series[float]", feature: Feature) -> Floats:
    values, unseen = encode_column(column, feature)
    if unseen:
        raise GraphtreeError(CHANGED)
    return values


def encoded(problem: Problem, survey: Survey, pieces: Partitions[Piece]) -> tuple[Bins, Partitions[Encoded]]:
    positions = problem.columns.tolist()
    reader = _Reader(
        {position: problem.features[position] for position in positions}, problem.outcome.cells, problem.unit
    )
    listed = [
        np.arange(len(feature.categories), dtype=np.float64) if feature.has_categories else survey.profiles[at].values
        for at, feature in reader.features.items()
    ]
    exact = [values is not None for values in listed]
    starts = np.cumsum([0, *survey.sizes])
    sample = _NONE if all(exact) else _sample(reader, pieces, starts)
    upper_edges = [
        _quantile_edges(problem, position, sample[place]) if values is None else values
        for place, (position, values) in enumerate(zip(positions, listed, strict=True))
    ]
    bins = Bins(problem.columns, upper_edges, exact)
    return bins, pieces.map(partial(reader.encode, bins), survey.sizes).kept()


def _sample(reader: _Reader, pieces: Partitions[Piece], starts: Ints) -> Floats:
    """Column by row. Rows are drawn by their place in the whole table."""
    size = max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // (len(reader.features) + 1)), _LEAST_SAMPLE_ROWS)
    rows = np.sort(np.random.default_rng(0).choice(starts[-1], min(size, starts[-1]), replace=False))
    shares = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    own = [share - start for share, start in zip(shares, starts[:-1], strict=True)]
    return np.hstack(pieces.map(reader.columns, own).gather())


def _quantile_edges(problem: Problem, position: int, sample: Floats) -> Floats:
    """The tops of at most MAX_VALUES intervals of about equal rows. A common value is an interval of its own."""
    values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
    cuts = np.arange(len(values) - 1)
    if len(values) > MAX_VALUES:
        # Short intervals at both ends keep outliers apart.
        ends = 2 ** np.arange(6) - 1
        step = float(counts.sum())
        quantiles = MAX_VALUES - 2 * len(ends)
        for _ in range(32):  # A common value counts for two steps, which pay for the cuts either side of it.
            weights = np.minimum(counts, 2 * step)
            step = weights.sum() / quantiles
        common = np.flatnonzero(counts > 2 * step)
        crossed = np.searchsorted(np.cumsum(weights), np.arange(1, quantiles) * step)
        wanted = [crossed, common - 1, ends, len(values) - 2 - ends]
        cuts = np.intersect1d(np.concatenate(wanted), cuts)
    neighbours = np.column_stack([values[cuts], values[cuts + 1]])
    upper_edges = thresholds_between(
        problem.with_recipe(thresholds="round"), _NONE, np.full(len(cuts), position), neighbours
    )
    return np.append(upper_edges, np.inf)
