"""The tree that predicts who responds."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

from graphtree.estimators.regressor import NumberTree
from graphtree.outcomes import Outcome, Uplift


@dataclass(eq=False, repr=False)
class UpliftTree(NumberTree):
    """A tree of a treatment's effect: each leaf predicts what it adds to the mean, or to the rate of an event.

    It has the parameters of `RegressionTree`, with the algorithms "auto" and "cart", and two more.

    Parameters
    ----------
    control : value, optional
        The arm that was not treated. Of 0 and 1, or false and true, it is the first by default.
    positive : class, optional
        The event, of a target with two values. Of 0 and 1, or false and true, it is the second by default.

    Examples
    --------
    >>> ages, mailed = [["old"], ["young"]] * 200, [0, 0, 1, 1] * 100
    >>> UpliftTree("cart").fit(ages, [0, 0, 0, 1] * 100, treatment=mailed).predict([["old"], ["young"]]).tolist()
    [0.0, 1.0]
    """

    _task = "uplift"

    algorithm: Literal["auto", "cart"] = "auto"
    _: KW_ONLY
    control: Any = None
    positive: Any = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        treatment: Any = None,
        frequency: Any = None,
        groups: Any = None,
    ) -> Self:
        """Learn a tree of effects from a table in memory. If that fails, the earlier tree stays.

        Parameters
        ----------
        X : table
            What was known of the rows before the treatment. If it predicts the treatment, the effects are adjusted
            for that, with a warning.
        y : array-like
            Each row's result: a number, or one of two classes.
        treatment : array-like or column name
            Which of the two arms each row was in.
        sample_weight, frequency, groups : array-like or column name, optional
            As in `RegressionTree.fit`.

        Returns
        -------
        self
            The estimator.
        """
        return self._fit(X, *self._with_roles(y, sample_weight, frequency, groups, treatment=treatment))

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, treatment: Any = None, frequency: Any = None
    ) -> float:
        """Measure the Qini coefficient on some rows.

        Parameters
        ----------
        X, y, sample_weight, treatment, frequency
            As in `fit`. By default, the treatment is the column of `X` that it was in training.

        Returns
        -------
        float
            The area between the Qini curve and that of chance, in the target's unit for each row.
        """
        return self._score(X, *self._with_roles(y, sample_weight, frequency, treatment=treatment))

    def _outcome(self) -> Outcome:
        return Uplift(self.control, self.positive)
