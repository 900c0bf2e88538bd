"""How the teacher models a target: as normal errors around a mean, or as draws from class probabilities."""

import numpy as np

from graphtree.arrays import Floats
from graphtree.kernels.criteria import CRITERIA, VARIANCE
from graphtree.table import Table


class Family:
    """A table's target as a generalised linear model sees it. Here it is Gaussian, with one column of means."""

    criterion = VARIANCE
    is_linear = True  # One step of Newton's method is exact.
    partner_share = 0.1  # A synthetic row mixes two whose targets lie within this share of the rows.

    def __init__(self, table: Table) -> None:
        self._y, self._weights = table.y, table.row_weights
        self.observed = self._outputs_of(table)
        self.guess = np.average(self.observed, axis=0, weights=self._weights)

    def _outputs_of(self, table: Table) -> Floats:
        return table.y[:, None]

    def losses(self, outputs: Floats) -> Floats:
        """Each row's squared error."""
        return np.asarray((outputs[:, 0] - self._y) ** 2)

    def mean_loss(self, outputs: Floats) -> float:
        return float(np.average(self.losses(np.broadcast_to(outputs, self.observed.shape)), weights=self._weights))

    def nats_gained(self, before: float, after: float) -> float:
        """The log likelihood that each row gains when the mean loss falls."""
        return float(np.log((before + 1e-300) / (after + 1e-300)) / 2)

    def responses(self) -> Floats:
        """A column for each linear model to fit."""
        return self.observed - self.guess

    def fitted(self, scores: Floats) -> tuple[Floats, Floats | float]:
        """The responses that a linear model's scores stand for, and their variances in units of the dispersion."""
        return scores, 1.0

    def dispersion(self, loss: float) -> float:
        return loss

    def outputs(self, scores: Floats) -> Floats:
        """The outputs that the scores of all the linear models give."""
        return np.asarray(scores + self.guess)


class Binomial(Family):
    """The family of classes, each modelled against the rest. Outputs are a column of probabilities for each."""

    criterion = CRITERIA["entropy"]
    is_linear = False
    partner_share = 0

    def _outputs_of(self, table: Table) -> Floats:
        return np.asarray(table.y[:, None] == np.arange(len(table.classes)), np.float64)

    def losses(self, outputs: Floats) -> Floats:
        """Each row's log loss, which a little of an even guess keeps finite."""
        return np.asarray(-np.log(0.99 * outputs[np.arange(len(outputs)), self._y] + 0.01 / outputs.shape[1]))

    def nats_gained(self, before: float, after: float) -> float:
        return before - after

    def responses(self) -> Floats:
        return self.observed[:, len(self.guess) == 2 :]

    def fitted(self, scores: Floats) -> tuple[Floats, Floats | float]:
        chances = 1 / (1 + np.exp(-scores.clip(-30, 30)))
        return chances, chances * (1 - chances)

    def dispersion(self, loss: float) -> float:
        return 1.0

    def outputs(self, scores: Floats) -> Floats:
        chances = self.fitted(np.column_stack([-scores, scores]) if len(self.guess) == 2 else scores)[0]
        # Rounded, so that the number of BLAS threads does not show in the tree.
        return np.asarray(chances / chances.sum(axis=1, keepdims=True)).round(7)


def family_of(table: Table) -> Family:
    return Binomial(table) if table.classes else Family(table)
