import math

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, load, read_table
from graphtree.outcomes import psi_of
from tests.conftest import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")
CHURN = ROOT.parent / "shared" / "field" / "tables" / "wa-churn.csv"


def shops(**rows):
    return pd.DataFrame({"shop": [name for name, count in rows.items() for _ in range(count)]})


@pytest.fixture(scope="module")
def tree():
    return DecisionTree("id3").fit(shops(a=500, b=300, c=200), ["x"] * 500 + ["y"] * 300 + ["z"] * 200)


def test_psi_and_the_leaves_that_moved_need_no_target(tree):
    report = tree.evaluate(shops(a=300, b=300, c=400))
    assert report.psi == pytest.approx(-0.2 * math.log(3 / 5) + 0.2 * math.log(2))
    assert (report.accuracy, report.gains, report.flagged) == (None, None, True)
    assert str(report).splitlines() == [
        "1,000 rows, with no 'y' to score against.",
        "",
        "PSI 0.241. 2 leaves have grown or shrunk beyond chance.",
        "",
        " leaf rows share training share",
        "    1  300 30.0%          50.0% * shrank",
        "    2  300 30.0%          30.0%",
        "    3  400 40.0%          20.0% * grew",
    ]


def test_an_empty_leaf_counts_as_half_a_row(tree):
    assert tree.evaluate(shops(a=70, b=30)).psi == pytest.approx(0.2 * math.log(7 / 5) + 0.195 * math.log(40))


def test_gaps_and_new_categories_are_told_apart(tree):
    rows = pd.concat([shops(a=400, b=240, c=160, d=150), pd.DataFrame({"shop": [None] * 50})])
    report = tree.evaluate(rows)
    assert report.columns.loc["shop", ["gaps", "new", "new_categories"]].tolist() == [0.05, 0.15, ["d"]]
    assert str(report).splitlines()[-2:] == [
        "* Column 'shop' is missing in 5.0% of rows, against 0% in training.",
        "* Column 'shop' has new categories in 15.0% of rows: 'd'.",
    ]
    rare = tree.evaluate(shops(a=500, b=300, c=200, d=1))
    assert not rare.flagged
    assert "has new categories" in str(rare)


def population(random, rows):
    """With gaps, and a long tail of categories that any one sample only partly meets."""
    age, town = random.normal(size=rows), np.minimum(random.zipf(2.5, rows), 60)
    X = pd.DataFrame({"age": np.where(random.random(rows) < 0.05, np.nan, age), "town": town.astype(str)})
    return X, random.random(rows) < 1 / (1 + np.exp(1 - 1.5 * age - 2 * (town == 2)))


def test_more_gaps_than_training_had_are_flagged_by_a_saved_model(tmp_path):
    X, y = population(np.random.default_rng(0), 2000)
    DecisionTree("cart").fit(X, y).save(tmp_path / "m.json")
    report = load(tmp_path / "m.json").evaluate(X.assign(age=X["age"].mask(X.index < 200)))
    assert report.columns.loc["age", "training_gaps"] == X["age"].isna().mean()
    assert report.columns.loc["age", "gaps_flagged"]


def test_draws_from_one_population_are_seldom_flagged():
    random = np.random.default_rng(0)
    alarms = 0
    for _ in range(60):
        tree = DecisionTree("cart", max_leaf_nodes=6, min_samples_leaf=60, pruning="none", positive=True)
        alarms += tree.fit(*population(random, 2000)).evaluate(*population(random, 1000)).flagged
    assert alarms <= 6


@pytest.mark.skipif(not CHURN.exists(), reason="the table is not beside this checkout")
def test_customers_with_shorter_tenures_are_flagged():
    churn = read_table(CHURN)
    X, y = churn.drop(columns="churn"), churn["churn"]
    tree = DecisionTree("cart", max_leaf_nodes=8, pruning="none").fit(X[::2], y[::2])
    later = X[1::2]
    assert not tree.evaluate(later).flagged
    report = tree.evaluate(later.sample(2000, replace=True, weights=np.exp(-later["tenure"] / 20), random_state=0))
    assert report.flagged
    assert report.psi > 0.25


def test_a_share_too_small_for_a_float_counts_as_an_empty_leaf():
    now = np.array([5.0, 5.0])
    assert psi_of(now, np.array([1e-300, 1e300])) == psi_of(now, np.array([0, 1e300]))
