import pytest

from graphtree import DecisionTree, GraphtreeError, RegressionTree
from tests.editing.naive import flowchart, random_table


def test_the_fish_tree():
    tree = DecisionTree()
    tree.createTree(tree.createDataSet())
    assert tree.rules().reset_index().to_numpy().tolist() == [
        [1, "canLiveInWater is no", "no", 2, 0.4, 1, pytest.approx(5 / 3)],
        [3, "canLiveInWater is yes and hasFlipper is no", "no", 1, 0.2, 1, pytest.approx(5 / 3)],
        [4, "canLiveInWater is yes and hasFlipper is yes", "yes", 2, 0.4, 1, 2.5],
    ]


def test_rate_and_lift_are_the_datas_own_whatever_the_costs():
    X, y = random_table(0, "cart")
    tree = DecisionTree("cart", costs={"a": 5}).fit(X, y)
    rules, by_leaf = tree.rules("a"), (y == "a").groupby(tree.apply(X))
    assert rules["rows"].to_dict() == by_leaf.size().to_dict()
    assert rules["rate"].to_dict() == pytest.approx(by_leaf.mean().to_dict())
    assert rules["lift"].to_dict() == pytest.approx((by_leaf.mean() / (y == "a").mean()).to_dict())
    with pytest.raises(GraphtreeError, match="Unknown class 'z'"):
        tree.rules("z")


def test_a_regression_leafs_lift_is_its_mean_over_the_whole_mean():
    tree = RegressionTree("cart").fit([[1], [2], [3], [4]], [10, 10, 30, 30])
    assert tree.rules()["lift"].tolist() == [0.5, 1.5]
    with pytest.raises(GraphtreeError, match="no classes"):
        tree.rules(30)


def test_figures_that_the_tree_lacks_are_missing(example):
    rules = DecisionTree().setTree(flowchart()).rules()
    assert rules["prediction"].tolist() == ["a", "a", "c"]
    assert rules[["rows", "share", "rate", "lift"]].isna().all(axis=None)
    tree = DecisionTree("id3")
    tree.createTree(example("watermelon2"))
    assert tree.rules()["rate"].isna().tolist() == (tree.rules()["rows"] == 0).tolist()
