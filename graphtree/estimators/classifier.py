"""The tree that predicts classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from graphtree.estimators.base import BaseTree
from graphtree.kernels.criteria import CriterionName
from graphtree.outcomes import class_array
from graphtree.table import is_lazy
from graphtree.textbook.methods import ClassMethods
from graphtree.tree import Routed


@dataclass(eq=False, repr=False, kw_only=True)
class DecisionTree(ClassMethods, ClassifierMixin, BaseTree):  # type: ignore[misc]
    """A classification tree, stored as a networkx DiGraph.

    Parameters
    ----------
    algorithm : {"auto", "id3", "c4.5", "cart", "chaid"}, default "auto"
        The named ones are as the books define them. "auto" searches for the best small tree and leaves out
        identifier columns; under 30 rows it is ID3.
    criterion : {"entropy", "gain_ratio", "gini"}, optional
        What scores a split. By default, the algorithm's own.
    max_depth, max_leaf_nodes : int, optional
        Upper limits. A lone leaf has depth 0. Under "chaid" the depth is 3 by default.
    min_samples_split, min_samples_leaf : float, optional
        The least rows, or summed weight, of a decision and of a leaf. Under 1, a share of all.
        Under C4.5 the second is Quinlan's M.
    pruning : {"default", "none", "pessimistic", "cost-complexity", "cv"}, default "default"
        How the grown tree is cut back. "cv" chooses `cp` by cross-validation.
    confidence : float, default 0.25
        For pessimistic pruning: lower prunes more.
    cp : float, default 0.01
        For cost-complexity pruning: the share of the root's risk that a leaf must save.
    alpha, alpha_merge : float, default 0.05
        For "chaid": the greatest adjusted p-value of a split, and the p-value above which two categories merge.
    costs : dict or "balanced", optional
        The cost of missing each class, 1 if not listed. Counts and probabilities stay the data's own.
    positive : class, optional
        The event: one of two classes. "auto" then grows the tree to rank rows by its rate. Under every algorithm
        it wins ties, and it is the default wherever a method takes `positive`.
    monotonic_cst : dict or list, optional
        `{column: 1 or -1}`, or a 1, 0 or -1 for each column. With 1, the probability of `positive`, or else of the
        second class, never falls as that number, date or ordered category rises. With -1 it never rises.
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
    >>> tree = DecisionTree()
    >>> fish = tree.createDataSet()
    >>> graph = tree.createTree(fish)
    >>> tree.classify({"canLiveInWater": "yes", "hasFlipper": "no"})
    'no'
    >>> tree.predict(fish).tolist()
    ['yes', 'yes', 'no', 'no', 'no']
    >>> tree.steps(fish)["gain"].round(3).tolist()
    [0.42, 0.171, 0.918]
    >>> tree.rules()["rule"][4]
    'canLiveInWater is yes and hasFlipper is yes'
    >>> tree.explain(["yes", "no"]).path, tree.counterfactual(["yes", "no"])
    ([0, 2, 3], {'hasFlipper': 'yes'})
    >>> tree.evaluate(fish).accuracy
    1.0
    >>> graph.nodes[1]["prediction"] = "yes"
    >>> tree.setTree(graph).classify(["no", "no"])
    'yes'
    """

    _task = "classification"

    criterion: CriterionName | None = None
    confidence: float = 0.25
    costs: Mapping[Any, float] | Literal["balanced"] | None = None
    positive: Any = None

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of `predict_proba`'s columns."""
        return class_array(self._tree.classes)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Estimate each row's probability of each class.

        Parameters
        ----------
        X : table
            As in `predict`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Columns are in the order of `classes_`. A lazy DataFrame if `X` is on Dask.
        """
        return self._lazily("probabilities", X) if is_lazy(X) else Routed(self._tree, X).outputs()

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, frequency: Any = None) -> float:
        """Measure the accuracy on some rows.

        Parameters
        ----------
        X : table
            As in `predict`.
        y : array-like
            Each row's true class.
        sample_weight, frequency : array-like or column name, optional
            As in `fit`. By default, every row counts once.

        Returns
        -------
        float
            The share of the rows that are predicted right.
        """
        return self._score(X, *self._with_roles(y, sample_weight, frequency))
