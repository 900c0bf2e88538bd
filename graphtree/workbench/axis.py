"""The axis of a column's histogram: its bins, the places where a dragged cut stops, and its ticks."""

import math

import numpy as np

from graphtree.arrays import Floats
from graphtree.learning.column_sums import ColumnSums
from graphtree.table import DAY, SECOND
from graphtree.text import visible

_BINS = 48
_STOPS_A_BIN = 5
_TICKS = 8
_AXIS_LETTERS, _LONGEST_TICK = 56, 20
# So much of the rows may lie past each end, in the end bins, so that a few outliers do not flatten the rest.
_TAIL = 0.005
_FEW_VALUES = 24


class Axis:
    """The axis of one column at one node, along which places run from 0 to 1.

    `edges` and `stops` are encoded thresholds, rising. Ordered categories, and a few numbers, are spaced evenly by
    rank. Other numbers are to scale, with round stops.
    """

    def __init__(self, column: ColumnSums) -> None:
        self._column = column
        values = column.values
        self._ends: tuple[float, float] | None = None
        if len(values) > _FEW_VALUES and not column.feature.has_categories:
            weights = column.rows_by_value() * np.isfinite(values)
            low, high = values[np.searchsorted(weights.cumsum() / weights.sum(), [_TAIL, 1 - _TAIL])].tolist()
            if 1e-9 * abs(high) < high - low < 1e300:
                self._to_scale(low, high)
                return
        self.edges, self.stops = (self._between_values(most) for most in (_BINS, _BINS * _STOPS_A_BIN))

    def places(self, thresholds: Floats) -> Floats:
        if self._ends is None:
            return self.ranks(thresholds) / max(len(self._column.values), 1)
        low, high = self._ends
        return np.asarray((np.clip(thresholds, low, high) - low) / (high - low))

    def ranks(self, thresholds: Floats) -> Floats:
        """How many of the column's distinct values are at most each threshold."""
        limits = [self._column.feature.limit(threshold) for threshold in thresholds.tolist()]
        return np.searchsorted(self._column.values, limits, side="right").astype(np.float64)

    def sums(self, thresholds: Floats) -> Floats:
        """The sums of the rows with a value, in each band between rising thresholds."""
        bands = np.searchsorted(self.ranks(thresholds), np.arange(len(self._column.values)), side="right")
        return self._column.sums(bands, len(thresholds) + 1)[:-1]

    def ticks(self) -> list[tuple[float, str]]:
        """The place and text of as many ticks as have room."""
        if self._ends is None:
            marks = self._column.values
            places = (np.arange(len(marks)) + 0.5) / max(len(marks), 1)
        else:
            marks = self._round_marks(*self._ends)
            places = self.places(marks)
        sample = marks[:: math.ceil(len(marks) / 100) or 1].tolist()
        widest = max((len(self._tick_text(mark)[:_LONGEST_TICK]) for mark in sample), default=1)
        step = math.ceil(len(marks) / (_AXIS_LETTERS // (widest + 2))) or 1
        chosen = zip(places[::step].tolist(), marks[::step].tolist(), strict=True)
        return [(place, self._tick_text(mark)[:_LONGEST_TICK]) for place, mark in chosen]

    def _round_marks(self, low: float, high: float) -> Floats:
        """Round values for ticks: for dates far enough apart, the first days of years or of months."""
        for unit in ("Y", "M") if self._column.feature.kind == "date" else ():
            first, last = np.array([low, high], np.int64).astype("M8[us]").astype(f"M8[{unit}]")
            if len(starts := np.arange(first + 1, last + 1)) >= 3:
                return np.asarray(starts.astype("M8[us]").astype(np.int64), np.float64)
        return _multiples(low, high, self._round_step((high - low) / _TICKS))

    def _tick_text(self, mark: float) -> str:
        value = self._column.feature.decode(mark)
        if self._column.feature.kind == "number":
            return f"{value:,.7g}" if abs(float(value)) >= 10_000 else f"{value:.7g}"
        return visible(value)

    def _to_scale(self, low: float, high: float) -> None:
        width = self._round_step((high - low) / _BINS)
        # A bin holds its upper edge, as a branch does.
        low, high = (math.ceil(low / width) - 1) * width, math.ceil(high / width) * width
        self._ends = low, high
        self.edges = _multiples(low + width / 2, high - width / 2, width)
        step = self._round_step(width / _STOPS_A_BIN)
        stops = _multiples(low, high, step)
        self.stops = stops[(stops >= self._column.values[0]) & (stops < self._column.values[-1])]

    def _round_step(self, least: float) -> float:
        """A step of 1, 2 or 5 times a power of ten: in days or seconds for a date, and whole for whole numbers."""
        feature = self._column.feature
        unit = 1 if feature.kind == "number" else DAY if feature.whole or least > DAY / 10 else SECOND
        size = max(least / unit, 1 if feature.whole or feature.kind == "date" else 0)
        power = 10.0 ** math.floor(math.log10(size))
        return unit * next(power * factor for factor in (1, 2, 5, 10) if power * factor >= size * (1 - 1e-9))

    def _between_values(self, most: int) -> Floats:
        size = len(self._column.values)
        step = math.ceil(size / most) or 1
        return self._column.thresholds(np.arange(step, size, step))


def _multiples(low: float, high: float, step: float) -> Floats:
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)
    return np.array([count * step if step >= 1 else float(f"{count * step:.14g}") for count in counts], np.float64)
