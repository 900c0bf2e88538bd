"""Additive models of a table's columns. They see faint, steady trends that a tree's few steps would miss.

Nothing here is kept in a model. It only guides the splits, and adjusts the effects of a treatment.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.table import Table

Link = Literal["identity", "log", "logit"]

_MOST_LEVELS = 30  # The commonest categories of a column get an input each.
_MOST_CELLS = 30_000_000  # rows × inputs, past which a number gets a straight line only
_QUANTILE_ROWS = 20_000
_PENALTIES = (30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.002)  # for each unit of information, from the strongest down
_PLENTY = 300  # rows to an input, past which no row sways its own fit


def weights_of(table: Table) -> Floats:
    return np.ones(len(table)) if table.weights is None else table.weights


def dispersion(table: Table, residuals: Floats, variances: Floats | float = 1.0) -> float:
    """How many times the variance of a weighted sum of residuals is that sum of `variances`: the sandwich estimate."""
    weights = weights_of(table)
    pulls = weights * residuals
    squares = pulls @ (pulls if table.frequency is None else pulls / table.frequency)
    if table.groups is not None:
        squares = max(squares, (np.bincount(table.groups, pulls) ** 2).sum())
    # Rounded, so that the order in which the rows were summed cannot show.
    return float(f"{squares / (weights * variances).sum():.6g}")


class Basis:
    """The inputs of a linear model: a line with two bends for a number, and indicators of categories and gaps."""

    def __init__(self, table: Table, columns: Ints) -> None:
        has_bends = 3 * len(table) * len(columns) <= _MOST_CELLS
        parts: list[tuple[int, float, Callable[[Floats], Floats]]] = []
        for column in columns.tolist():
            values = table.values[:, column]
            known = np.sort(values[np.isfinite(values)])
            if len(known) < len(values):
                parts.append((column, 2, np.isnan))
            if table.features[column].kind == "category":
                common = np.argsort(-np.bincount(known.astype(np.int64)), kind="stable")[:_MOST_LEVELS]
                parts += [(column, 2, code.__eq__) for code in common.astype(np.float64)]
            elif len(known) and known[0] < known[-1]:
                # Clipped at the first and last percentiles, so that no outlier sets a slope.
                low, *bends, high = known[np.array([1, 33, 67, 99]) * len(known) // 100]
                low, high = (low, high) if low < high else known[[0, -1]]
                for start in dict.fromkeys([low, *(bend for bend in bends if has_bends and bend < high)]):
                    line = _ramp(start, high, known[len(known) // 2])
                    spread = line(known[:: len(known) // _QUANTILE_ROWS + 1]).std() or 1.0
                    parts.append((column, (1 if start == low else 0.5) / spread, line))
        self._parts = parts
        self.columns = np.array([column for column, _, _ in parts], np.int64)  # by input
        self.inputs = self._raw(table.values)
        self._centre = np.average(self.inputs, axis=0, weights=table.weights) if parts else 0.0
        self.inputs -= self._centre

    def of(self, values: Floats) -> Floats:
        return self._raw(values) - self._centre

    def _raw(self, values: Floats) -> Floats:
        inputs, values = np.empty((len(values), len(self._parts)), order="F"), np.asfortranarray(values)
        for place, (column, scale, part) in enumerate(self._parts):
            inputs[:, place] = scale * part(values[:, column])
        return inputs


def _ramp(low: float, high: float, usual: float) -> Callable[[Floats], Floats]:
    """From 0 at `low` to 1 at `high`. A gap stands at the `usual` value."""
    return lambda values: (np.where(values == values, values, usual).clip(low, high) - low) / (high - low)


def mean_of(link: Link, scores: Floats) -> Floats:
    if link == "identity":
        return scores
    odds = np.exp(scores.clip(-30, 30))
    return np.asarray(odds if link == "log" else odds / (1 + odds))


def variances_of(link: Link, means: Floats) -> Floats:
    return np.ones(len(means)) if link == "identity" else means if link == "log" else means * (1 - means)


def losses_of(link: Link, y: Floats, means: Floats) -> Floats:
    """Each row's deviance, but for a term that does not depend on its mean."""
    if link == "identity":
        return (y - means) ** 2
    return np.asarray(2 * ((means if link == "log" else (y - 1) * np.log1p(-means)) - y * np.log(means)))


class Ridge(NamedTuple):
    """A generalised linear model, with the penalty under which its `held_out` means lose least."""

    link: Link
    coefficients: Floats  # the intercept first
    held_out: Floats  # each row's mean, as if its group had been left out

    @classmethod
    def fit(cls, table: Table, inputs: Floats, y: Floats, link: Link) -> "Ridge":
        """`inputs` are centred."""
        weights = weights_of(table)
        mean = float(np.average(y, weights=weights))
        start = mean if link == "identity" else math.log(mean if link == "log" else mean / (1 - mean))
        information = float(weights @ variances_of(link, np.full(len(y), mean)))
        best = cls(link, np.append(start, np.zeros(inputs.shape[1])), np.full(len(y), mean))
        is_plenty = (len(y) if table.groups is None else table.groups.max()) > _PLENTY * inputs.shape[1]
        inputs, least = np.concatenate([np.ones((1, len(y))), inputs.T]).T, np.inf
        for penalty in [10 / len(y)] if is_plenty else _PENALTIES:
            tried = best._refitted(table, inputs, y, penalty * information, is_plenty)
            if (loss := float(weights @ losses_of(link, y, tried.held_out))) >= least:
                break
            best, least = tried, loss
        return best

    def predict(self, inputs: Floats) -> Floats:
        return mean_of(self.link, self.coefficients[0] + inputs @ self.coefficients[1:])

    def _refitted(self, table: Table, inputs: Floats, y: Floats, penalty: float, is_plenty: bool) -> "Ridge":
        """By Newton's method. A group is left out by one step back."""
        link, weights, coefficients = self.link, weights_of(table), self.coefficients.copy()
        penalties = np.append(0, np.full(len(coefficients) - 1, penalty))
        scores = inputs @ coefficients
        for _ in range(1 if link == "identity" else 25):
            means = mean_of(link, scores)
            curvatures = weights * variances_of(link, means)
            scaled = inputs if np.ptp(curvatures) == 0 == curvatures[0] - 1 else inputs * np.sqrt(curvatures)[:, None]
            inverse = np.linalg.inv(scaled.T @ scaled + np.diag(penalties))
            step = inverse @ ((weights * (y - means)) @ inputs - penalties * coefficients)
            longest = np.abs(moves := inputs @ step).max()
            damping = 1 if link == "identity" else max(longest / 2, 1)  # A long step on a curve overshoots.
            coefficients, scores = coefficients + step / damping, scores + moves / damping
            if longest < 0.01:
                break
        if not is_plenty:
            influence, pulls = inputs @ inverse, weights * (y - mean_of(link, scores))
            pull, leverage = (
                (influence * _over_group(table, inputs * each[:, None])).sum(axis=1) for each in (pulls, curvatures)
            )
            scores = scores - pull / np.maximum(1 - leverage, 0.05)
        return Ridge(link, coefficients, mean_of(link, scores))


def _over_group(table: Table, by_row: Floats) -> Floats:
    """For each row, the sum over its group, or else the part of one of its observations."""
    if table.groups is not None:
        return pd.DataFrame(by_row).groupby(table.groups).transform("sum").to_numpy()
    return by_row if table.frequency is None else by_row / np.maximum(table.frequency, 1)[:, None]
