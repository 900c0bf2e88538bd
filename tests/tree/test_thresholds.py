"""A threshold is short, and what is shown of it is true."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from graphtree import DecisionTree, RegressionTree


def thresholds(tree):
    return [high for _, _, high in tree.getTree().edges(data="high") if high is not None]


def test_whole_numbers_read_as_whole_and_exports_stay_exact():
    X = pd.DataFrame({"n": np.repeat([-3, -2, 4, 5], 20)})
    tree = RegressionTree("cart").fit(X, np.repeat([0, 1, 5, 6], 20))
    assert tree.rules()["rule"].tolist() == ["n ≤ -3", "-3 < n ≤ 1", "1 < n ≤ 4", "n > 4"]
    assert not re.search(r"[≤>] -?\d\.5", str(tree) + tree.to_dot())
    assert sorted(thresholds(tree)) == [-2.5, 1, 4.5]
    assert "<= 4.5" in tree.to_sql("rows")
    assert "≤ 4.5" in str(tree.to_dict())
    assert "n is 4, which is ≤ 4.\n" in str(tree.explain({"n": 4}))
    assert "n is 4.25, which is ≤ 4.5." in str(tree.explain({"n": 4.25}))


def test_a_books_few_rows_keep_their_midpoint():
    income = pd.DataFrame({"income": [60, 70, 75, 85, 90, 95, 100, 120, 125, 220]})
    assert "income ≤ 97.5" in str(DecisionTree("cart", max_depth=1, pruning="none").fit(income, list("nnnyyynnnn")))


def test_a_band_that_holds_no_whole_number_is_shown_as_it_is():
    X, y = pd.DataFrame({"n": np.arange(80) % 8}), np.arange(80) % 8 > 4
    tree = DecisionTree("cart").fit(X, y)
    tree.edit(X, y).split(0, "n", at=[4.2, 4.7])
    assert tree.rules()["rule"].tolist() == ["n ≤ 4", "4.2 < n ≤ 4.7", "n > 4"]


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
def test_computed_values_get_short_thresholds(algorithm):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 2)) * [1e-7, 1e7]
    y = (X[:, 0] * 1e7 + X[:, 1] / 1e7 + random.normal(size=200)) > 0
    found = thresholds(DecisionTree(algorithm, pruning="none").fit(X, y))
    assert len(found) > 3
    assert all(float(f"{threshold:.6g}") == threshold for threshold in found)


@pytest.mark.parametrize("algorithm", ["c4.5", "cart"])
@pytest.mark.parametrize("gap", [1e-3, 1e-9, 2e-16])
def test_close_values_get_the_digits_that_part_them(algorithm, gap):
    X, y = np.repeat([1 / 3, 1 / 3 + gap], 9)[:, None], np.repeat([0, 1], 9)
    assert DecisionTree(algorithm).fit(X, y).predict(X).tolist() == y.tolist()


def test_new_rows_still_go_where_scikit_learn_sends_them():
    X, new = np.random.default_rng(1).normal(size=(2, 2000, 1))
    y = np.sin(5 * X[:, 0]) > 0
    ours, theirs = DecisionTree("cart", pruning="none").fit(X, y), DecisionTreeClassifier().fit(X, y)
    assert ours.predict(new).tolist() == theirs.predict(new).tolist()
