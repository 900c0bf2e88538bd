"""The tree that predicts how often."""

from typing import Any, Self

from sklearn.base import RegressorMixin

from graphtree.estimators.regressor import NumberTree


class PoissonTree(RegressorMixin, NumberTree):  # type: ignore[misc]
    """A tree of counts: each leaf predicts the events for each unit of exposure, and splits lower the deviance.

    It has the parameters of `RegressionTree`, with the algorithms "auto" and "cart".

    Examples
    --------
    >>> PoissonTree("cart").fit([["car"], ["van"]], [3, 8], exposure=[30, 20]).classify(["van"])
    0.4
    """

    _task = "poisson"

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        exposure: Any = None,
        frequency: Any = None,
        groups: Any = None,
    ) -> Self:
        """Learn a tree of rates from a table in memory. If that fails, the earlier tree stays.

        Parameters
        ----------
        X : table
            The rows.
        y : array-like
            Each row's count of events.
        exposure : array-like or column name, optional
            What each count is out of, such as years insured. By default, 1.
        sample_weight, frequency, groups : array-like or column name, optional
            As in `RegressionTree.fit`.

        Returns
        -------
        self
            The estimator.
        """
        return self._fit(X, *self._with_roles(y, sample_weight, frequency, groups, exposure=exposure))

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, frequency: Any = None) -> float:
        """Measure D² on some rows.

        Parameters
        ----------
        X, y, sample_weight, exposure, frequency
            As in `fit`. By default, the exposure is the column of `X` that it was in training.

        Returns
        -------
        float
            The share of the Poisson deviance that the predictions explain.
        """
        return self._score(X, *self._with_roles(y, sample_weight, frequency, exposure=exposure))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags
