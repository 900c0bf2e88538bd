"""The tree that predicts classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from graphtree.estimators.base import BaseTree
from graphtree.table.frames import is_lazy
from graphtree.textbook.methods import TextbookMethods
from graphtree.tree.predicting import Routed, class_array


class DecisionTree(TextbookMethods, ClassifierMixin, BaseTree):  # type: ignore[misc]
    """A classification tree, stored as a networkx DiGraph.

    >>> tree = DecisionTree()
    >>> graph = tree.createTree(tree.createDataSet())
    >>> tree.classify({"canLiveInWater": "yes", "hasFlipper": "no"})
    'no'

    Parameters
    ----------
    algorithm : "auto", "id3", "c4.5" or "cart"
        The named ones are as the books define them. "auto" searches for the best small tree and leaves out
        identifier columns; under 30 rows it is ID3.
    criterion : "entropy", "gain_ratio" or "gini"
        None, here and below, leaves the choice to the algorithm.
    max_depth, max_leaf_nodes : int
        Upper limits. A lone leaf has depth 0.
    min_samples_split, min_samples_leaf : float
        In summed sample weight. Under C4.5 the second is Quinlan's M.
    pruning : "default", "none", "pessimistic", "cost-complexity" or "cv"
    confidence : float
        For pessimistic pruning: lower prunes more.
    cp : float
        For cost-complexity pruning: the share of the root's risk that a leaf must save.
    costs : dict or "balanced"
        The cost of missing each class, 1 if not listed. Counts and probabilities stay the data's own.
    categorical_features : list
        Names or positions of number columns to read as categories.
    random_state : int
        Seeds the folds of cross-validation.
    n_jobs : int
        Threads, or -1 for all. The tree is the same on any number.
    """

    _task = "classification"

    def __init__(
        self,
        algorithm: str = "auto",
        *,
        criterion: str | None = None,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_split: float | None = None,
        min_samples_leaf: float | None = None,
        pruning: str = "default",
        confidence: float = 0.25,
        cp: float = 0.01,
        costs: Mapping[Any, float] | str | None = None,
        categorical_features: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.algorithm = algorithm
        self.criterion = criterion
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.pruning = pruning
        self.confidence = confidence
        self.cp = cp
        self.costs = costs
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def classes_(self) -> NDArray[Any]:
        return class_array(self._tree.classes)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probability of each of `classes_`."""
        return self._lazily("probabilities", X) if is_lazy(X) else Routed(self._tree, X).outputs()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are predicted right."""
        return self._score_lazily(X, y, sample_weight) if is_lazy(X) else float(super().score(X, y, sample_weight))
