"""Kish's design effect: how many observations of a weighted or grouped table are worth one of a simple sample."""

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.table import Table


def design_effect(table: Table, groups: Ints | None) -> float:
    """The weight that is worth one independent observation. The more alike a group's targets are, the greater."""
    weights = table.row_weights
    frequency = np.ones(len(table)) if table.frequency is None else table.frequency
    apart = _kish(weights / frequency, frequency)
    if groups is None:
        return apart
    totals = np.bincount(groups, weights).astype(np.float64)
    totals = totals[totals > 0]
    return apart + intraclass_correlation(table, groups) * max(_kish(totals, np.ones(len(totals))) - apart, 0)


def _kish(weights: Floats, frequency: Floats) -> float:
    # A few very heavy rows must not shrink the sample to nothing.
    capped = np.minimum(weights, np.quantile(weights, 0.99, weights=frequency, method="inverted_cdf"))
    return float((frequency * capped) @ capped / (frequency @ capped))


def intraclass_correlation(table: Table, groups: Ints) -> float:
    """How alike the targets of two rows of one group are: from 0, as any two rows', to 1, always equal."""
    weights = table.row_weights / table.totals.weight
    own = weights**2 if table.frequency is None else weights**2 / np.maximum(table.frequency, 1)

    def over_pairs(sets: Ints, values: Floats | float = 1.0) -> float:
        """The weighted sum of products of `values`, over the pairs of observations that share one of the `sets`."""
        return float((np.bincount(sets, weights * values) ** 2).sum() - (own * values**2).sum())

    pairs = over_pairs(groups)
    if table.classes:
        by_chance = float((np.bincount(table.y, weights) ** 2).sum())
        alike = over_pairs(pd.factorize(groups * len(table.classes) + table.y)[0]) - by_chance * pairs
        spread = 1 - by_chance
    else:
        deviations = table.y - weights @ table.y
        alike, spread = over_pairs(groups, deviations), float(weights @ deviations**2)
    return float(np.clip(alike / (pairs * spread), 0, 1)) if pairs * spread > 0 else 0.0
