"""The public estimators. They are thin: each method hands on to a lower layer."""

from graphtree.estimators.classifier import DecisionTree
from graphtree.estimators.loading import from_sklearn, load
from graphtree.estimators.regressor import RegressionTree

__all__ = ["DecisionTree", "RegressionTree", "from_sklearn", "load"]
