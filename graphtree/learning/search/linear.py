"""The linear half of the teacher."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.learning.effective_size import row_weights
from graphtree.learning.search.config import CONFIG
from graphtree.table import Table


def observed_outputs(table: Table) -> Floats:
    """Each row's class as probabilities, or its target as the only column."""
    return np.eye(len(table.classes))[table.y] if table.classes else table.y[:, None]


def mean_loss(table: Table, outputs: Floats) -> float:
    """The mean log loss, or squared error."""
    if table.classes:
        losses = -np.log(0.99 * outputs[np.arange(len(table)), table.y] + 0.01 / len(table.classes))
    else:
        losses = (outputs[:, 0] - table.y) ** 2
    return float(np.average(losses, weights=table.weights))


class LinearModel:
    """Ridge regression, or logistic regression of each class against the rest. `held_out` is leave-one-out.

    It sees the slopes and correlations that a forest must approximate by steps.
    """

    def __init__(self, table: Table, encode: Callable[[Floats], Floats], inputs: Floats) -> None:
        self._encode, self._classes, self._groups = encode, len(table.classes), table.groups
        weights = row_weights(table)
        targets = observed_outputs(table)[:, self._classes == 2 :]
        self._centre = 0.0 if table.classes else float(np.average(table.y, weights=weights))
        coefficients = np.zeros((inputs.shape[1], targets.shape[1]))
        least = np.inf
        for penalty in CONFIG.ridge_penalties:  # Each fit starts from the last.
            pairs = zip(targets.T - self._centre, coefficients.T, strict=True)
            outputs = self._outputs(np.column_stack([self._fit(inputs, *pair, weights, penalty) for pair in pairs]))
            if (loss := mean_loss(table, outputs)) >= least:
                break
            least, self._coefficients, self.held_out = loss, coefficients.copy(), outputs

    def predict(self, values: Floats) -> Floats:
        return self._outputs(self._encode(values) @ self._coefficients)

    def _fit(self, inputs: Floats, target: Floats, coefficients: Floats, weights: Floats, penalty: float) -> Floats:
        """Newton's method, in place. Returns each row's score as if its group had been left out, by one step back."""
        for _ in range(20):
            scores = inputs @ coefficients
            fitted = _logistic(scores) if self._classes else scores
            curvature = weights * fitted * (1 - fitted) if self._classes else weights
            inverse = np.linalg.inv((inputs.T * curvature) @ inputs + penalty * np.eye(len(coefficients)))
            residuals = weights * (target - fitted)
            step = inverse @ (inputs.T @ residuals - penalty * coefficients)
            coefficients += step
            moves = inputs @ step
            if not self._classes or curvature @ moves**2 < 0.5:  # The next step would gain under a nat.
                break
        influence = inputs @ inverse
        pull, leverage = (
            (influence * self._over_group(inputs * amounts[:, None])).sum(axis=1)
            for amounts in (residuals - curvature * moves, curvature)
        )
        return scores + moves - pull / np.maximum(1 - leverage, 1e-3)  # type: ignore[no-any-return]

    def _over_group(self, by_row: Floats) -> Floats:
        """For each row, the sum over its group."""
        if self._groups is None:
            return by_row
        return pd.DataFrame(by_row).groupby(self._groups).transform("sum").to_numpy()

    def _outputs(self, scores: Floats) -> Floats:
        if not self._classes:
            return scores + self._centre
        chances = _logistic(np.column_stack([-scores, scores]) if self._classes == 2 else scores)
        # Rounded, so that the number of BLAS threads does not show in the tree.
        return (chances / chances.sum(axis=1, keepdims=True)).round(7)  # type: ignore[no-any-return]


def _logistic(scores: Floats) -> Floats:
    return 1 / (1 + np.exp(-scores.clip(-30, 30)))  # type: ignore[no-any-return]


def linear_model(table: Table, columns: Ints) -> LinearModel | None:
    """The linear model on these columns, or None if it would cost too much."""
    levels = {c: np.unique(table.values[:, c]) for c in columns.tolist() if table.features[c].kind == "category"}
    numbers = [c for c in columns.tolist() if c not in levels and np.isfinite(table.values[:, c]).any()]
    width = len(numbers) + sum(map(len, levels.values()))
    if len(table) * width**2 * max(len(table.classes) - 1, 1) > CONFIG.linear_work or width > len(table):
        return None
    known = np.where(np.isfinite(table.values[:, numbers]), table.values[:, numbers], np.nan)
    gappy = np.array(numbers, np.int64)[np.isnan(known).any(axis=0)]
    # Clipped at the first and last percentiles, so that no outlier sets a slope.
    counts, ordered = np.count_nonzero(~np.isnan(known), axis=0), np.sort(known, axis=0)
    low, high = np.take_along_axis(ordered, np.array([counts // 100, counts - 1 - counts // 100]), axis=0)

    def scaled(values: Floats) -> Floats:
        widths = np.where(high > low, high / 2 - low / 2, 1)
        return np.asarray((values[:, numbers].clip(low, high) / 2 - low / 2) / widths)

    centre, spread = np.nanmean(scaled(table.values), axis=0), np.nanstd(scaled(table.values), axis=0)

    def encode(values: Floats) -> Floats:
        standardised = np.nan_to_num((scaled(values) - centre) / np.where(spread > 0, spread, 1))
        intercept = np.full((len(values), 1), 30.0)  # large, so that the penalty spares it
        dummies = [values[:, column, None] == codes for column, codes in levels.items()]
        return np.hstack([intercept, standardised, np.isnan(values[:, gappy]), *dummies])

    return LinearModel(table, encode, encode(table.values))
