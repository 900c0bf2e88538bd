import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from graphtree import DecisionTree, RegressionTree
from tests.editing.naive import flowchart


@pytest.mark.parametrize(
    ("ours", "peer"), [(DecisionTree, DecisionTreeClassifier), (RegressionTree, DecisionTreeRegressor)]
)
def test_importances_equal_scikit_learns(ours, peer):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(400, 4)), random.uniform(1, 3, 400)
    y = X[:, 0] + X[:, 2] * X[:, 1] + random.normal(size=400)
    y = y > 0 if ours is DecisionTree else y
    expected = peer(max_depth=2).fit(X, y, weights).feature_importances_
    assert ours("cart", max_depth=2, pruning="none").fit(X, y, weights).feature_importances_ == pytest.approx(expected)


def test_a_tree_that_records_no_gain_has_zeros():
    assert DecisionTree("cart").fit([[1, 2], [3, 4]], [0, 0]).feature_importances_.tolist() == [0, 0]
    assert DecisionTree().setTree(flowchart()).feature_importances_.tolist() == [0, 0]
