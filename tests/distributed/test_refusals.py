import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree
from graphtree.distributed import survey, training

X = pd.DataFrame({"x": np.arange(40.0)})
Y = pd.Series([0, 1] * 20, name="label")


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (DecisionTree("id3"), "algorithm='id3'"),
        (DecisionTree("c4.5"), "algorithm='c4.5'"),
        (DecisionTree("cart", pruning="cv"), "pruning='cv'"),
        (DecisionTree(pruning="pessimistic"), "pruning='pessimistic'"),
        (DecisionTree(cp=0.1), "cp would be ignored"),
        (DecisionTree(categorical_features=["z"]), "Unknown column 'z'"),
    ],
)
def test_settings_are_refused_before_any_pass(tree, message):
    unreadable = dd.from_map(lambda _: 1 / 0, [0], meta=X[:0])
    with pytest.raises(GraphtreeError, match=message):
        tree.fit(unreadable, unreadable.x)


@pytest.mark.parametrize(
    ("tree", "table", "y", "weights", "message"),
    [
        (DecisionTree(), X, Y.mask(Y.index == 33), None, "partition 1: The target 'label' is missing.*row 33"),
        (DecisionTree(), X, Y + 0.5, None, "continuous"),
        (RegressionTree(), X, Y.replace(1, np.inf), None, "infinity"),
        (RegressionTree(), X, Y.map({0: "no", 1: "yes"}), None, "'label' should hold numbers"),
        (DecisionTree(), X, Y, Y - 1, "not negative"),
        (DecisionTree(), X, Y, Y.replace(1, np.nan), "sample_weight .* is missing"),
        (DecisionTree(), X, Y, Y * 0, "Every sample_weight is zero"),
        (DecisionTree(), X[:0], Y[:0], None, "no rows"),
        (DecisionTree(), X[[]], Y, None, "no feature column"),
        (DecisionTree(), X, Y[:39], None, "X has 20 rows but y has 19"),
        (DecisionTree(), X[["x", "x"]], Y, None, "More than one column is named 'x'"),
        (DecisionTree(), X.assign(x=[1] * 20 + ["a"] * 20), Y, None, "Column 'x' is of the kind"),
        (DecisionTree(), X.assign(x=[2**60] * 20 + [2**60 + 1] * 20), Y, None, "'x' holds integers too large"),
        (DecisionTree(costs={2: 5}), X, Y, None, "Unknown class 2"),
    ],
)
def test_bad_tables_leave_the_old_tree(parted, tree, table, y, weights, message):
    tree.setTree(type(tree)("cart").fit(X, Y).getTree())
    before = tree.tree_
    with pytest.raises(GraphtreeError, match=message):
        tree.fit(parted(table, 20), parted(y, 20), None if weights is None else parted(weights, 20))
    assert tree.tree_ is before


def test_arguments_that_do_not_go_together(parted):
    for arguments, message in [
        ((parted(X, 20), Y), "y must be a Dask Series"),
        ((parted(X, 20), parted(Y, 20), np.ones(40)), "sample_weight must be a Dask Series"),
        ((parted(X, 20), parted(Y)), "2 partitions but y has 1"),
        ((da.ones((40, 2)), parted(Y)), "must be a Dask DataFrame"),
    ]:
        with pytest.raises(GraphtreeError, match=message):
            DecisionTree().fit(*arguments)


def test_orders_that_differ_between_partitions(parted):
    table = parted(X, 20).map_partitions(lambda part: part.astype(pd.CategoricalDtype(ordered=True)))
    with pytest.raises(GraphtreeError, match="ordered categories of column 'x' differ"):
        DecisionTree().fit(table, parted(Y, 20))


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
def test_too_many_categories(parted, monkeypatch, algorithm):
    monkeypatch.setattr(survey, "MAX_CATEGORIES", 15)
    with pytest.raises(GraphtreeError, match="Column 'x' has more than"):
        DecisionTree(algorithm).fit(parted((X // 2).astype(str), 20), parted(Y, 20))


def test_too_many_sums(parted, monkeypatch):
    monkeypatch.setattr(training, "MAX_NODE_SIZE", 50)
    with pytest.raises(GraphtreeError, match="Column 'x' has the most values"):
        DecisionTree().fit(parted(X.assign(a=1), 20), parted(Y, 20))


def test_many_classes(parted):
    table = pd.DataFrame({"x": np.zeros(3_000), "price": np.arange(3_000)})
    for lazy in (parted(table), parted(table, 1_500)):
        with pytest.raises(GraphtreeError, match="3,000 classes"):
            DecisionTree().fit(lazy[["x"]], lazy.price)
    lazy = parted(table[:300], 150)
    with pytest.warns(GraphtreeWarning, match="300 numbers as classes") as caught:
        DecisionTree("cart").fit(lazy[["x"]], lazy.price)
    assert sum("as classes" in str(each.message) for each in caught) == 1


@pytest.mark.parametrize(
    "change", [lambda turn: X[turn:], lambda turn: X.assign(x=(X.x * 7 % 40).clip(upper=39 - 9 * turn) * (turn < 3))]
)
def test_a_table_that_changes_between_passes(change):
    turns = iter(range(10_000))
    table = dd.from_map(lambda _: change(next(turns)).assign(y=X.x > 9), [0], meta=X.assign(y=True)[:0])
    with pytest.raises(GraphtreeError, match="changed between two passes"):
        DecisionTree("cart").fit(table[["x"]], table.y)
