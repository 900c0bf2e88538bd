"""The public estimators, and those around trees that were made elsewhere. Each method hands on to a lower layer."""

from typing import Any

from graphtree.estimators.base import ESTIMATORS
from graphtree.estimators.classifier import DecisionTree
from graphtree.estimators.poisson import PoissonTree
from graphtree.estimators.regressor import RegressionTree
from graphtree.estimators.survival import SurvivalTree
from graphtree.estimators.uplift import UpliftTree
from graphtree.export.model_file import read_model
from graphtree.files import PathLike

__all__ = ["DecisionTree", "PoissonTree", "RegressionTree", "SurvivalTree", "UpliftTree", "from_sklearn", "load"]


def load(path: PathLike) -> Any:
    """Open a saved model. Reading it runs no code.

    Parameters
    ----------
    path : str or Path
        A file that `save` wrote, in this release or an earlier one, or that `to_graphml` wrote.

    Returns
    -------
    DecisionTree or RegressionTree
        Fitted, and with the parameters that it was saved with. GraphML holds only those that the graph records.
    """
    tree, parameters = read_model(path)
    estimator = ESTIMATORS[tree.task]()
    estimator.set_params(**{name: value for name, value in parameters.items() if name in estimator.get_params()})
    estimator.set_params(language=tree.language.code)
    estimator.tree_ = tree
    return estimator


def from_sklearn(fitted_tree: Any) -> Any:
    """Convert a scikit-learn tree, to question, draw or edit it.

    Parameters
    ----------
    fitted_tree : DecisionTreeClassifier or DecisionTreeRegressor
        A fitted tree with one output.

    Returns
    -------
    DecisionTree or RegressionTree
        With the same predictions and node ids.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from_sklearn(DecisionTreeClassifier().fit([[1], [3]], ["low", "high"])).classify([4])
    'high'
    """
    from graphtree.export.sklearn_tree import tree_from_sklearn

    tree = tree_from_sklearn(fitted_tree)
    estimator = ESTIMATORS[tree.task]("cart")
    estimator.tree_ = tree
    return estimator
