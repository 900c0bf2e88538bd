"""The threshold to store for a cut between two neighbouring values."""

import math
import sys

import numpy as np

from graphtree.kernels.compiling import Floats
from graphtree.table.schema import Feature
from graphtree.table.values import DAY, SECOND


def midpoint(feature: Feature, low: float, high: float) -> float:
    """A finite threshold with `low <= threshold < high`; infinity if `high` stands for the missing values."""
    if high != high:
        return math.inf
    if math.isinf(low) or math.isinf(high):
        return -sys.float_info.max if math.isinf(low) and math.isfinite(high) else low if math.isfinite(low) else 0.0
    middle = low / 2 + high / 2
    if feature.kind == "number":
        tidy = [float(f"{middle:.15g}"), middle]
    else:
        tidy = [middle // unit * unit for unit in ((DAY, SECOND, 1) if feature.kind == "date" else (1,))]
    for threshold in tidy:
        if low <= threshold < high and (threshold > low or feature.kind != "number"):
            return threshold + 0.0
    return low


def observed(thresholds: Floats, column: Floats) -> Floats:
    """Quinlan's thresholds: the largest value in the whole column that is not above each."""
    values = np.sort(np.append(column[np.isfinite(column)], -sys.float_info.max))
    return values[np.searchsorted(values, thresholds, side="right") - 1] + 0.0
