"""The example of docs/architecture.md: a further outcome, as one class and an estimator."""

from dataclasses import dataclass

import numpy as np

from graphtree import RegressionTree
from graphtree.arrays import ratio
from graphtree.outcomes import OWN, WEIGHT, Outcome, Score, Statistic, explained
from graphtree.table import regression_target


@dataclass(frozen=True)
class GeometricMean(Outcome):
    task = "geometric"
    estimator = "GeometricTree"
    SUMS = ("logs", "squared_logs")
    LEVEL = Statistic("geometric_mean", "geometric mean", "number")
    SCORES = (Statistic("log_r2", "R² of the logarithm", "score"),)
    SCORE = "log_r2"

    def encode(self, target, columns, name):
        return self, np.log(regression_target(target, name))

    def pseudo_outcome(self, y, weights):
        return y, weights

    def row_sums(self, y):
        return np.column_stack([y, y**2])

    def estimates(self, sums):
        return np.exp(ratio(sums[..., [OWN]], sums[..., [WEIGHT]]))

    def losses(self, sums, outputs):
        log = np.log(outputs[..., 0])
        return sums[..., OWN + 1] - 2 * log * sums[..., OWN] + log**2 * sums[..., WEIGHT]

    def residuals(self, y, sums, groups):
        return y - np.log(self.levels(sums))[groups]

    def standard_errors(self, sums, effective_rows):
        variances = ratio(np.maximum(self.losses(sums, self.estimates(sums)), 0), sums[..., WEIGHT])
        return self.levels(sums) * np.sqrt(ratio(variances, effective_rows - 1))

    def scores(self, sums, outputs, guesses):
        return Score(log_r2=explained(float(self.losses(sums, outputs).sum()), self.baseline_loss(sums.sum(axis=0))))


class GeometricTree(RegressionTree):
    _task = "geometric"
