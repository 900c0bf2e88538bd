"""The tree that predicts how long."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.errors import GraphtreeError
from graphtree.estimators.regressor import NumberTree
from graphtree.outcomes import Outcome, Survival
from graphtree.queries.survival import survival_function
from graphtree.table import Roles


@dataclass(eq=False, repr=False)
class SurvivalTree(NumberTree):
    """A tree of times to an event: each leaf has a Kaplan-Meier curve, and predicts its hazard relative to all rows.

    It has the parameters of `RegressionTree`, with the algorithms "auto" and "cart", and one more.

    Parameters
    ----------
    positive : value, optional
        Which of the two values of `event` means that it was seen. Of 0 and 1, or false and true, the second by default.

    Examples
    --------
    >>> tree = SurvivalTree("cart").fit([["old"], ["old"], ["new"], ["new"]], [1, 2, 4, 6], event=[1, 1, 1, 0])
    >>> tree.predict_survival_function([["new"]], [3, 5]).tolist()
    [[1.0, 0.5]]
    """

    _task = "survival"

    _: KW_ONLY
    positive: Any = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, event: Any = None, frequency: Any = None, groups: Any = None
    ) -> Self:
        """Learn a survival tree from a table in memory. If that fails, the earlier tree stays.

        Parameters
        ----------
        X : table
            The rows.
        y : array-like
            Each row's time, or scikit-survival's structured array of the event and the time.
        event : array-like or column name, optional
            1, true or `positive` where the event came at that time. Other rows were last seen then, without it.
            By default, every row had the event.
        sample_weight, frequency, groups : array-like or column name, optional
            As in `RegressionTree.fit`.

        Returns
        -------
        self
            The estimator.
        """
        return self._fit(X, *self._with_roles(y, sample_weight, frequency, groups, event=event))

    def predict_survival_function(self, X: Any, times: Any) -> NDArray[np.float64]:
        """Give each row's chance of going without the event beyond some times.

        Parameters
        ----------
        X : table
            Rows in memory, with the tree's columns.
        times : number or list of numbers
            In the unit of the target. After its leaf's last row, a curve stays level.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
            The Kaplan-Meier curve of each row's leaf.
        """
        return survival_function(self._tree, X, times)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, event: Any = None, frequency: Any = None) -> float:
        """Measure Harrell's concordance on some rows.

        Parameters
        ----------
        X, y, sample_weight, event, frequency
            As in `fit`. By default, the event is the column of `X` that it was in training.

        Returns
        -------
        float
            Of the pairs of rows in which one had the event first, the share in which it has the higher hazard.
        """
        return self._score(X, *self._with_roles(y, sample_weight, frequency, event=event))

    def _with_roles(self, y: Any, *usual: Any, **own: Any) -> tuple[Any, Roles]:
        if isinstance(y, np.ndarray) and (names := y.dtype.names):
            if len(names) != 2 or y.dtype[0].kind != "b" or own.get("event") is not None:
                raise GraphtreeError("A structured y has the event, as a bool, and then the time. It needs no `event`.")
            own["event"], y = (pd.Series(y[name], name=name) for name in names)
        return super()._with_roles(y, *usual, **own)

    def _outcome(self) -> Outcome:
        return Survival(positive=self.positive)
