"""Estimators around trees that were made elsewhere."""

from typing import Any

from graphtree.estimators.classifier import DecisionTree
from graphtree.estimators.regressor import RegressionTree
from graphtree.files import PathLike


def load(path: PathLike) -> DecisionTree | RegressionTree:
    """Open a model that `save` wrote. The file is JSON, and reading it runs no code."""
    from graphtree.export.model_file import read_model

    tree, parameters = read_model(path)
    estimator = DecisionTree() if tree.classes else RegressionTree()
    estimator.set_params(**{name: value for name, value in parameters.items() if name in estimator.get_params()})
    estimator.tree_ = tree
    return estimator


def from_sklearn(fitted_tree: Any) -> DecisionTree | RegressionTree:
    """A fitted scikit-learn decision tree as one of ours, with the same predictions."""
    from graphtree.export.sklearn_tree import tree_from_sklearn

    tree = tree_from_sklearn(fitted_tree)
    estimator = DecisionTree("cart") if tree.classes else RegressionTree("cart")
    estimator.tree_ = tree
    return estimator
