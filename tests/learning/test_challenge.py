"""The default tree beside plain CART, on tables whose signal lies just where one of its guards would hide it."""

import warnings

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeWarning, RegressionTree

pytestmark = pytest.mark.filterwarnings("ignore:Categories that the tree never met", "ignore:Column .* all but gives")


def small_categories(rng, rows):
    product = rng.integers(300, size=rows)
    return pd.DataFrame({"product": product.astype(str), "x": rng.random(rows)}), product * 7919 % 13 < 6


def prices(rng, rows):
    X, is_dear = small_categories(rng, rows)
    return X, (1 + 3 * is_dear) * (1 + X["x"])


def rare_losses(rng, rows):
    X = rng.random((rows, 3))
    return X, np.where((X[:, 0] > 0.9) & (rng.random(rows) < 0.3), -1000, rng.normal(10, 3, rows))


def big_accounts(rng, rows):
    X = rng.random((rows, 3))
    return X, rng.normal(100, 10, rows) + 1000 * (X[:, 0] > 0.98)


def narrow_bands(rng, rows):
    X = rng.random((rows, 2))
    return X, (X[:, 0] * 80).astype(int) * 7919 % 13 < 6


def many_classes(rng, rows):
    y = rng.integers(40, size=rows)
    return np.random.default_rng(0).normal(0, 4, (40, 4))[y] + rng.normal(size=(rows, 4)), y


@pytest.mark.parametrize(
    ("estimator", "draw", "rows"),
    [
        (DecisionTree, small_categories, 900),
        (RegressionTree, prices, 900),
        (RegressionTree, rare_losses, 3_000),
        (RegressionTree, big_accounts, 2_000),
        (DecisionTree, narrow_bands, 1_000),
        (DecisionTree, many_classes, 200),
    ],
)
def test_it_is_not_clearly_worse_than_cart(estimator, draw, rows):
    rng = np.random.default_rng(1)
    training, new = draw(rng, rows), draw(rng, 5_000)
    cart = max(estimator("cart", pruning=pruning).fit(*training).score(*new) for pruning in ("default", "cv"))
    assert estimator().fit(*training).score(*new) > cart - 0.02 > 0.15


@pytest.mark.parametrize(
    "limits", [{"max_leaf_nodes": 3}, {"max_depth": 2, "min_samples_leaf": 50}, {"monotonic_cst": {"x": -1}}]
)
def test_a_challenger_keeps_to_the_limits(limits):
    rng = np.random.default_rng(0)
    X, y = prices(rng, 900)
    tree = RegressionTree(**limits).fit(X, y)
    assert tree.score(*prices(rng, 3_000)) > 0.7
    assert tree.getNumLeafs() <= limits.get("max_leaf_nodes", 4)
    assert tree.rules()["rows"].min() >= limits.get("min_samples_leaf", 1)
    if "monotonic_cst" in limits:
        assert (tree.predict(X.assign(x=1)) <= tree.predict(X.assign(x=0))).all()


def test_a_large_tree_beats_cart_of_its_size():
    X = np.random.default_rng(0).normal(size=(60_000, 4))
    y = X.sum(axis=1) > 0
    ours = DecisionTree().fit(X[:30_000], y[:30_000])
    cart = DecisionTree("cart", pruning="none", max_leaf_nodes=ours.getNumLeafs()).fit(X[:30_000], y[:30_000])
    assert ours.score(X[30_000:], y[30_000:]) > cart.score(X[30_000:], y[30_000:]) + 0.002


@pytest.mark.parametrize("name", ["day_of_year", "n"])
def test_days_of_the_year_are_no_row_numbers_and_no_leak(name):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: np.arange(1, 366), "wind": rng.random(365)})
    y = 10 * np.cos(X[name] / 58) + rng.normal(size=365) / 2
    with warnings.catch_warnings(action="error"):
        assert RegressionTree().fit(X, y).score(X, y) > 0.98


@pytest.mark.parametrize("by", ["y", "group"])
@pytest.mark.parametrize("estimator", [DecisionTree, RegressionTree])
def test_a_sorted_table_is_not_learnt_from_its_row_numbers(estimator, by):
    rng = np.random.default_rng(0)
    group = rng.integers(4, size=400)
    y = group % 2 * 4 + rng.normal(size=400)
    table = pd.DataFrame({"group": group, "y": y if estimator is RegressionTree else y > 2}).sort_values(by)
    with pytest.warns(GraphtreeWarning, match="Left out 'n'"):
        estimator().fit(table[["group"]].assign(n=np.arange(1, 401)), table["y"])


@pytest.mark.parametrize("seed", range(4))
def test_a_real_tail_is_no_slip(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"firm": np.arange(600) // 3, "x": rng.random(600)})
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*a slip")
        warnings.filterwarnings("ignore", "The tree is a lone leaf")
        RegressionTree().fit(X, rng.lognormal(0, 1.5, 600))
        together = rng.normal(10, 1, 600) + 100 * (X["firm"] == 199)
        assert RegressionTree().fit(X, together).score(X, together) > 0.9


def test_every_segment_has_rows_enough():
    for rng in map(np.random.default_rng, range(3)):
        X = rng.lognormal(size=(2_000, 4))
        y = rng.logistic(size=2_000) < X[:, 0] / 3 - 3.5
        assert DecisionTree(positive=True, max_leaf_nodes=8).fit(X, y).rules()["rows"].min() >= 30
