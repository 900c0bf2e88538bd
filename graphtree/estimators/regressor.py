"""The tree that predicts numbers."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from sklearn.base import RegressorMixin

from graphtree.estimators.base import BaseTree
from graphtree.textbook.methods import RegressionMethods


@dataclass(eq=False, repr=False)
class NumberTree(BaseTree):
    """A tree whose leaves predict a number. `RegressionTree` documents its parameters."""

    algorithm: Literal["auto", "cart", "chaid"] = "auto"
    _: KW_ONLY
    pruning: Literal["default", "none", "cost-complexity", "cv"] = "default"


class RegressionTree(RegressionMethods, RegressorMixin, NumberTree):  # type: ignore[misc]
    """A regression tree: each leaf predicts a mean, and splits lower the variance.

    Parameters
    ----------
    algorithm : {"auto", "cart", "chaid"}, default "auto"
        "auto" searches for the best small tree and leaves out identifier columns; under 30 rows it is CART.
    max_depth, max_leaf_nodes : int, optional
        Upper limits. A lone leaf has depth 0. Under "chaid" the depth is 3 by default.
    min_samples_split, min_samples_leaf : float, optional
        The least rows, or summed weight, of a decision and of a leaf. Under 1, a share of all.
    pruning : {"default", "none", "cost-complexity", "cv"}, default "default"
        How the grown tree is cut back. "cv" chooses `cp` by cross-validation.
    cp : float, default 0.01
        For cost-complexity pruning: the share of the root's risk that a leaf must save.
    alpha, alpha_merge : float, default 0.05
        For "chaid": the greatest adjusted p-value of a split, and the p-value above which two categories merge.
    monotonic_cst : dict or list, optional
        `{column: 1 or -1}`, or a 1, 0 or -1 for each column. With 1, the prediction
        never falls as that number, date or ordered category rises. With -1 it never rises.
    categorical_features : list, optional
        Names, positions or a mask of number columns to read as categories.
    keep_features : list, optional
        Names or positions of columns that are not to be taken for identifiers or row numbers.
    random_state : int, default 0
        Seeds the folds and the search.
    n_jobs : int, default -1
        Threads, or -1 for all. The tree is the same on any number.
    language : {"en", "zh"}, default "en"
        The words of pictures, text, rules, explanations, reports and the workbench. It may be changed after a fit.

    Examples
    --------
    >>> RegressionTree("cart").fit([[1], [2], [3], [4]], [10, 10, 30, 30]).classify([3.5])
    30.0
    """

    _task = "regression"

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, frequency: Any = None) -> float:
        """Measure R² on some rows.

        Parameters
        ----------
        X : table
            As in `predict`.
        y : array-like
            Each row's true number.
        sample_weight, frequency : array-like or column name, optional
            As in `fit`. By default, every row counts once.

        Returns
        -------
        float
            The share of the targets' variance that the predictions account for.
        """
        return self._score(X, *self._with_roles(y, sample_weight, frequency))
