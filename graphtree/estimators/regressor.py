"""The tree that predicts numbers."""

from typing import Any

from sklearn.base import RegressorMixin

from graphtree.estimators.base import BaseTree
from graphtree.table.frames import is_lazy


class RegressionTree(RegressorMixin, BaseTree):  # type: ignore[misc]
    """A regression tree: each leaf predicts a mean, and splits lower the variance.

    >>> RegressionTree("cart").fit([[1], [2], [3], [4]], [10, 10, 30, 30]).classify([3.5])
    30.0

    The parameters are those of `DecisionTree` that apply. `algorithm` is "auto" or "cart".
    """

    _task = "regression"

    def __init__(
        self,
        algorithm: str = "auto",
        *,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_split: float | None = None,
        min_samples_leaf: float | None = None,
        pruning: str = "default",
        cp: float = 0.01,
        categorical_features: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.algorithm = algorithm
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.pruning = pruning
        self.cp = cp
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R²: the share of the targets' variance that the predictions account for."""
        return self._score_lazily(X, y, sample_weight) if is_lazy(X) else float(super().score(X, y, sample_weight))
