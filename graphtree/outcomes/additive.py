"""Additive models of a table's columns. They see faint, steady trends that a tree's few steps would miss.

Nothing here is kept in a model. It only guides the splits, and adjusts the effects of a treatment.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.table import Table

Link = Literal["identity", "log", "logit"]

_MOST_LEVELS = 30  # The commonest categories of a column get an input each.
_SPREAD_ROWS = 5_000  # are enough to tell a column's spread
_BATCH = 1024  # rows, which stay in the processor's cache
_PENALTIES = (30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.002)  # for each unit of information, from the strongest down
_PLENTY = 300  # rows to an input, past which no row sways its own fit


def dispersion(table: Table, residuals: Floats, variances: Floats | float = 1.0) -> float:
    """How many times the variance of a weighted sum of residuals is that sum of `variances`: the sandwich estimate."""
    weights = table.row_weights
    pulls = weights * residuals
    squares = pulls @ (pulls if table.frequency is None else pulls / table.frequency)
    if table.groups is not None:
        squares = max(squares, (np.bincount(table.groups, pulls) ** 2).sum())
    # Rounded, so that the order in which the rows were summed cannot show.
    return float(f"{squares / (weights * variances).sum():.6g}")


class Basis:
    """The inputs of a linear model: 1, a line for each number, and indicators of categories and of missing.

    A line has two bends, unless that would make over `most_cells`. All but the first input are centred.
    """

    def __init__(self, table: Table, columns: Ints, most_cells: int = 30_000_000) -> None:
        bends = [33, 67] if 3 * len(table) * len(columns) <= most_cells else []
        lines, levels, incomplete = [], [], []
        for column in columns.tolist():
            values = np.ascontiguousarray(table.values[:, column])
            known = values[np.isfinite(values)]
            incomplete += [column] * (len(known) < len(values))
            if table.features[column].kind == "category":
                common = np.argsort(-np.bincount(known.astype(np.int64)), kind="stable")[:_MOST_LEVELS]
                levels += [(column, code) for code in common.tolist()]
            elif len(known) and known.min() < known.max():
                # Clipped at the first and last percentiles, so that no outlier sets a slope.
                known.sort()
                low, usual, high, *starts = known[np.array([1, 50, 99, *bends]) * len(known) // 100]
                low, high = (low, high) if low < high else known[[0, -1]]
                for start in dict.fromkeys([low, *(start for start in starts if start < high)]):
                    ramp = (known[:: len(known) // _SPREAD_ROWS + 1].clip(start, high) - start) / (high - start)
                    scale = (1 if start == low else 0.5) / (ramp.std() or 1) / (high - start)
                    lines.append((column, start, high, usual, scale))
        self._lines, self._levels = np.reshape(lines, (-1, 5)).T, np.reshape(levels, (-1, 2)).T
        self.columns = np.concatenate([[-1], self._lines[0], self._levels[0], incomplete]).astype(np.int64)  # by input
        self._centre = np.zeros(len(self.columns))
        self.inputs = self.of(table.values)
        self._centre[1:] = (table.row_weights @ self.inputs)[1:] / table.row_weights.sum()
        self.inputs -= self._centre

    def of(self, values: Floats) -> Floats:
        """The inputs of some rows."""
        _, low, high, usual, scale = self._lines
        inputs, ends = np.empty((len(values), len(self.columns))), np.cumsum([1, len(low), len(self._levels[1])])
        for start in range(0, len(values), _BATCH):
            ones, lines, levels, incomplete = np.split(values[start : start + _BATCH, self.columns], ends, axis=1)
            lines = (np.where(np.isnan(lines), usual, lines).clip(low, high) - low) * scale
            parts = np.ones_like(ones), lines, 2.0 * (levels == self._levels[1]), 2.0 * np.isnan(incomplete)
            np.subtract(np.hstack(parts), self._centre, out=inputs[start : start + _BATCH])
        return inputs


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
    coefficients: Floats
    held_out: Floats  # each row's mean, as if its group had been left out

    @classmethod
    def fit(cls, table: Table, inputs: Floats, y: Floats, link: Link) -> "Ridge":
        """The model of `y` on the `inputs` of a `Basis`."""
        weights = table.row_weights
        mean = float(np.average(y, weights=weights))
        start = mean if link == "identity" else math.log(mean if link == "log" else mean / (1 - mean))
        information = float(weights @ variances_of(link, np.full(len(y), mean)))
        best = cls(link, np.append(start, np.zeros(inputs.shape[1] - 1)), np.full(len(y), mean))
        is_plenty = (len(y) if table.groups is None else table.groups.max()) > _PLENTY * inputs.shape[1]
        least = np.inf
        for penalty in [10 / len(y)] if is_plenty else _PENALTIES:
            tried = best._refitted(table, inputs, y, penalty * information, is_plenty)
            if (loss := float(weights @ losses_of(link, y, tried.held_out))) >= least:
                break
            best, least = tried, loss
        return best

    def predict(self, inputs: Floats) -> Floats:
        return mean_of(self.link, inputs @ self.coefficients)

    def _refitted(self, table: Table, inputs: Floats, y: Floats, penalty: float, is_plenty: bool) -> "Ridge":
        """The model under another penalty, by Newton's method. A group is left out by one step back."""
        link, weights, coefficients = self.link, table.row_weights, self.coefficients.copy()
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
