"""The threshold to store for a cut between two neighbouring values."""

import math
import sys
from collections.abc import Callable
from decimal import ROUND_CEILING, Context
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.table import DAY, SECOND, Feature

if TYPE_CHECKING:
    from graphtree.learning.problem import Problem

_DIGITS = 6  # A book's midpoints have no more, and stay as they are. Rounding moves any other by millionths.
_MOST_TYPED = 10  # digits; a value with more was computed


def thresholds_between(problem: "Problem", values: Floats, columns: Ints, neighbours: Floats) -> Floats:
    """A threshold for each pair, with `low <= threshold < high`; infinity if `high` is NaN, for the missing values.

    The recipe asks for the `midpoint`; the `observed` value below that; a `round` number near it; or, for a tree
    that nobody reads, a `rough` one, which is quick.
    """
    style, (low, high) = problem.recipe.thresholds, neighbours.T
    if style == "rough":
        with np.errstate(invalid="ignore"):
            middle = low / 2 + high / 2
        return np.where(np.isnan(high), np.inf, np.where((low <= middle) & (middle < high), middle, low))
    features = [problem.features[column] for column in columns.tolist()]
    place = {"round": _round, "midpoint": _short_midpoint, "observed": _midpoint}[style]
    thresholds = np.array(list(map(partial(_placed, place), features, low.tolist(), high.tolist())), np.float64)
    for column in np.unique(columns) if style == "observed" else ():
        thresholds[columns == column] = _observed(
            problem.features[column], thresholds[columns == column], values[:, column]
        )
    return thresholds


def _placed(place: Callable[[Feature, float, float], float], feature: Feature, low: float, high: float) -> float:
    """Between two float32, the threshold is that of their decimals, which `Feature.decode` gives back."""
    if feature.float32 and math.isfinite(low) and math.isfinite(high):
        threshold = feature.limit(place(feature, float(feature.decode(low)), float(feature.decode(high))))
        if low <= threshold < high:
            return threshold
    return place(feature, low, high)


def _midpoint(feature: Feature, low: float, high: float) -> float:
    """Always finite, and as tidy as can be: 15 digits, or a whole day, second or category."""
    if high != high:
        return math.inf
    if math.isinf(low):
        return 0.0 if math.isinf(high) else -sys.float_info.max
    middle = low / 2 + high / 2
    if feature.kind == "number":
        tidy = [float(f"{middle:.15g}"), middle]
    else:
        tidy = [middle // unit * unit for unit in ((DAY, SECOND, 1) if feature.kind == "date" else (1,))]
    for threshold in tidy:
        if low < threshold < high:
            return threshold + 0.0
        if threshold == low and feature.kind != "number":
            break
    return low


def _short_midpoint(feature: Feature, low: float, high: float, fewest: int = _DIGITS) -> float:
    """The midpoint, rounded to as few digits from `fewest` up as keep it in the middle half of the gap."""
    middle, reach = _midpoint(feature, low, high), high / 4 - low / 4
    if feature.kind != "number" or not math.isfinite(reach):
        return middle
    for digits in range(fewest, 15):
        threshold = float(f"{middle:.{digits}g}")
        if abs(threshold - middle) <= reach and low < threshold < high:
            return threshold
    return middle


def _round(feature: Feature, low: float, high: float) -> float:
    """The number of fewest digits in the middle half of the gap. Whole numbers get a whole one."""
    threshold = _short_midpoint(feature, low, high, 1)
    is_whole = feature.kind == "number" and feature.whole and math.isfinite(threshold)
    return float(math.floor(threshold)) if is_whole else threshold


def _observed(feature: Feature, thresholds: Floats, column: Floats) -> Floats:
    """Quinlan's thresholds: the largest value in the whole column that is not above each."""
    values = np.sort(np.append(column[np.isfinite(column)], -sys.float_info.max))
    places = np.searchsorted(values, thresholds, side="right") - 1
    below: Floats = values[places] + 0.0  # never minus zero
    if feature.kind != "number" or feature.whole or feature.float32:
        return below
    above = values[np.minimum(places + 1, len(values) - 1)]
    return np.array(list(map(_rounded_up, below.tolist(), above.tolist())))


def _rounded_up(value: float, following: float) -> float:
    """A computed value such as 1/3, in fewer digits if no value of the column lies between."""
    if value == -sys.float_info.max or float(f"{value:.{_MOST_TYPED}g}") == value:
        return value
    for digits in range(_DIGITS, 15):
        threshold = float(Context(digits, ROUND_CEILING).create_decimal(value))
        if threshold < following:
            return threshold
    return value
