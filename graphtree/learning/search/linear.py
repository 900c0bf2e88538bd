"""The linear model of the teacher."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.families import Family
from graphtree.table import Table

Encoder = Callable[[Floats], Floats]  # from some rows' values to a model's inputs


class LinearModel:
    """Ridge regression, or logistic regression of each class against the rest.

    It sees the slopes and correlations that a forest must approximate by steps. `held_out` are its leave-one-out
    outputs, and `z_scores` say how many standard errors from 0 the slope of each of `numbers` lies.
    """

    def __init__(self, table: Table, family: Family, encode: Encoder, numbers: Ints) -> None:
        self._encode, self._family, self._groups, self._weights = encode, family, table.groups, table.row_weights
        self.numbers, inputs, responses = numbers, encode(table.values), family.responses()
        coefficients = np.zeros((inputs.shape[1], responses.shape[1]))
        least = np.inf
        for penalty in CONFIG.ridge_penalties:  # Each fit starts from the last.
            fits = [self._fit(inputs, *pair, penalty) for pair in zip(responses.T, coefficients.T, strict=True)]
            scores, variances = map(np.column_stack, zip(*fits, strict=True))
            if (loss := family.mean_loss(outputs := family.outputs(scores))) >= least:
                break
            least, self._coefficients, self.held_out = loss, coefficients.copy(), outputs
            errors = np.sqrt(np.maximum(variances * family.dispersion(loss), 1e-300))
            self.z_scores = (np.abs(coefficients) / errors).max(axis=1)[: len(numbers)]

    def predict(self, values: Floats) -> Floats:
        return self._family.outputs(self._encode(values) @ self._coefficients)

    def _fit(self, inputs: Floats, response: Floats, coefficients: Floats, penalty: float) -> tuple[Floats, Floats]:
        """Newton's method, in place.

        Returns each row's score as if its group had been left out, by one step back, and each coefficient's variance.
        """
        for _ in range(20):
            scores = inputs @ coefficients
            fitted, variances = self._family.fitted(scores)
            curvature, residuals = self._weights * variances, self._weights * (response - fitted)
            inverse = np.linalg.inv((inputs.T * curvature) @ inputs + penalty * np.eye(len(coefficients)))
            step = inverse @ (inputs.T @ residuals - penalty * coefficients)
            coefficients += step
            moves = inputs @ step
            if self._family.is_linear or curvature @ moves**2 < 0.5:  # The next step would gain under a nat.
                break
        influence = inputs @ inverse
        pull, leverage = (
            self._from_group(influence, inputs, each) for each in (residuals - curvature * moves, curvature)
        )
        return scores + moves - pull / np.maximum(1 - leverage, 1e-3), curvature @ influence**2

    def _from_group(self, influence: Floats, inputs: Floats, amounts: Floats) -> Floats:
        """How far each row's score is moved by the `amounts` of the rows in its group."""
        if self._groups is None:
            return np.asarray(np.einsum("ij,ij->i", influence, inputs) * amounts)
        sums = pd.DataFrame(inputs * amounts[:, None]).groupby(self._groups).transform("sum").to_numpy()
        return np.asarray(np.einsum("ij,ij->i", influence, sums))


def linear_model(table: Table, family: Family, columns: Ints) -> LinearModel | None:
    """The model on these columns, or None if it would cost too much."""
    levels = {c: np.unique(table.values[:, c]) for c in columns.tolist() if table.features[c].kind == "category"}
    numbers = np.array([c for c in columns.tolist() if c not in levels and np.isfinite(table.values[:, c]).any()], int)
    width = len(numbers) + sum(map(len, levels.values()))
    if len(table) * width**2 * max(len(table.classes) - 1, 1) > CONFIG.linear_work or width > len(table):
        return None
    standardise = _standardiser(table.values[:, numbers])
    incomplete = numbers[~np.isfinite(table.values[:, numbers]).all(axis=0)]

    def encode(values: Floats) -> Floats:
        intercept = np.full((len(values), 1), 30.0)  # large, so that the penalty spares it
        dummies = [values[:, column, None] == codes for column, codes in levels.items()]
        return np.hstack([standardise(values[:, numbers]), intercept, np.isnan(values[:, incomplete]), *dummies])

    return LinearModel(table, family, encode, numbers)


def _standardiser(values: Floats) -> Encoder:
    """Standard scores, with missing values at 0. They stop at the outer percentiles, lest outliers set a slope."""
    known = np.where(np.isfinite(values), values, np.nan)
    counts, ordered = np.count_nonzero(~np.isnan(known), axis=0), np.sort(known, axis=0)
    low, high = np.take_along_axis(ordered, np.array([counts // 100, counts - 1 - counts // 100]), axis=0)

    def scaled(values: Floats) -> Floats:
        return np.asarray((values.clip(low, high) / 2 - low / 2) / np.where(high > low, high / 2 - low / 2, 1))

    centre, spread = np.nanmean(scaled(values), axis=0), np.nanstd(scaled(values), axis=0)
    return lambda values: np.nan_to_num((scaled(values) - centre) / np.where(spread > 0, spread, 1))
