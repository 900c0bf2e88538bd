"""What the learner takes a row for: weights, frequencies, groups and copies, in the search, its folds and hold-outs."""

import warnings

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree
from graphtree.learning.effective_size import design_effect
from graphtree.learning.holdout import hold_out
from graphtree.outcomes import Classes, Mean
from graphtree.outcomes.training import training_table

pytestmark = pytest.mark.filterwarnings("ignore:The tree is a lone leaf")


def answers(rng, rows, columns, levels):
    return pd.DataFrame(rng.integers(levels, size=(rows, columns)).astype(str)).add_prefix("q")


def table_of(X, y, **roles):
    return training_table(X, y, Mean() if np.asarray(y).dtype.kind == "f" else Classes(), roles)


def straddling(units, held):
    """The share of the units that have rows on both sides."""
    return (pd.Series(held).groupby(np.asarray(units)).nunique() > 1).mean()


def customers(rng, count, each=20):
    """Only `score` says anything of a new customer."""
    X = pd.DataFrame({"income": rng.random(count), "score": rng.normal(size=count)})
    y, customer = rng.logistic(size=count) < 2 * X["score"], np.repeat(np.arange(count), each)
    return X.iloc[customer].assign(amount=rng.random(len(customer))), y.iloc[customer], customer


@pytest.mark.parametrize("estimator", [DecisionTree, RegressionTree])
@pytest.mark.parametrize("limits", [{}, {"min_samples_leaf": 25, "max_leaf_nodes": 5}])
def test_the_unit_of_the_weights_changes_no_tree(estimator, limits):
    rng = np.random.default_rng(0)
    X = answers(rng, 500, 2, 4).assign(x=rng.random(500))
    y, weights = X["x"] + (X["q0"] < "2") + rng.normal(size=500) / 2, rng.lognormal(size=500)
    y = y if estimator is RegressionTree else y > 1
    leaves = [estimator(**limits).fit(X, y, weights * unit).apply(X).tolist() for unit in (1, 1e-7, 1234.5)]
    assert leaves[0] == leaves[1] == leaves[2]
    assert len(set(leaves[0])) > 2


def test_large_weights_are_no_evidence_and_large_frequencies_are():
    rng = np.random.default_rng(0)
    cells = answers(rng, 400, 2, 5).drop_duplicates()
    buyers = rng.binomial(2_000, np.where(cells["q0"] < "2", 0.54, 0.46))
    X, y, amounts = pd.concat([cells, cells]), np.repeat([1, 0], len(cells)), np.r_[buyers, 2_000 - buyers]
    assert DecisionTree().fit(X, y, amounts).getNumLeafs() == 1
    counted = DecisionTree().fit(X, y, frequency=amounts)
    assert counted.predict(cells).tolist() == (cells["q0"] < "2").tolist()
    assert counted.getNumLeafs() <= 4


def test_cross_validation_shares_a_count_out_among_the_folds():
    X = pd.DataFrame({"plan": list("aabb")})
    tree = DecisionTree("cart", pruning="cv").fit(X, [0, 1, 0, 1], frequency=[300, 200, 200, 300])
    assert tree.getNumLeafs() == 2
    parts, rows, folds = hold_out(table_of(X, [0, 1, 0, 1], frequency=[3000, 2000, 2000, 0.5]), 0.25, 0, 1)
    assert np.bincount(rows, parts.frequency).tolist() == [3000, 2000, 2000, 0.5]
    assert parts.frequency[folds == 1].sum() == pytest.approx(1750, rel=0.06)


def test_equal_rows_do_not_make_the_folds_replicas_of_each_other():
    cell = np.arange(4_000) // 40
    held = hold_out(table_of(pd.DataFrame({"kind": cell % 10, "size": cell // 10}), cell % 2), 0.25, 0, 1).folds
    assert np.bincount(cell, held).var() == pytest.approx(40 * 0.25 * 0.75, rel=0.4)  # the binomial's


@pytest.mark.parametrize("tree", [DecisionTree(), DecisionTree("cart", pruning="cv")], ids=repr)
def test_groups_are_not_memorised(tree):
    X, y, customer = customers(np.random.default_rng(0), 200)
    assert tree.fit(X, y).getNumLeafs() > 25
    assert tree.fit(X, y, groups=customer).getNumLeafs() <= 8
    assert tree.score(*customers(np.random.default_rng(1), 2_000, 1)[:2]) > 0.74


def test_what_varies_within_a_few_large_groups_is_still_learnt():
    rng = np.random.default_rng(0)
    X, site = rng.random((3_000, 3)), rng.integers(6, size=3_000)
    truth = np.sin(9 * X[:, 0])
    tree = RegressionTree().fit(X, truth + rng.normal(size=6)[site], groups=site)
    assert np.corrcoef(tree.predict(X), truth)[0, 1] > 0.95


@pytest.mark.parametrize("count", [1, 2])
def test_very_few_groups(count):
    X = np.random.default_rng(0).random((200, 2))
    assert DecisionTree().fit(X, X[:, 0] > 0.5, groups=np.arange(200) % count).getNumLeafs() == 2


def test_a_repeating_identifier_gives_the_groups():
    X, y, customer = customers(np.random.default_rng(0), 200)
    named = X.assign(customer_id=customer)
    with pytest.warns(GraphtreeWarning, match="same 'customer_id' are taken for one group.*keep_features"):
        tree = DecisionTree().fit(named, y)
    assert tree.apply(named).tolist() == DecisionTree().fit(X, y, groups=customer).apply(X).tolist()
    assert DecisionTree(keep_features="customer_id").fit(named, y).getNumLeafs() > 25


def test_of_two_identifiers_the_one_whose_rows_are_alike_is_taken():
    rng = np.random.default_rng(0)
    X, y, customer = customers(rng, 100)
    with pytest.warns(GraphtreeWarning, match="same 'customer_id'"):
        DecisionTree().fit(X.assign(product_id=rng.integers(400, size=len(X)), customer_id=customer), y)


@pytest.mark.parametrize(("name", "values"), [("region_id", 8), ("paid", 50), ("index", 50)])
def test_other_repeating_columns_stay_features(name, values):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.integers(values, size=400), "x": rng.random(400)})
    y = (X[name] < values / 2) & (X["x"] < 0.7)
    with warnings.catch_warnings(action="error"):
        assert DecisionTree().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    ("levels", "sizes", "target"),
    [(6, "even", "coin"), (3, "even", "coin"), (7, "uneven", "coin"), (2, "uneven", "amount")],
)
def test_copies_stay_together_whatever_their_columns(levels, sizes, target):
    rng = np.random.default_rng(0)
    X, y = answers(rng, 500, 5, levels), rng.random(500) < 0.5 if target == "coin" else rng.random(500)
    customer = rng.permutation(np.repeat(np.arange(500), 5 if sizes == "even" else rng.integers(1, 9, 500)))
    X, y = X.iloc[customer], y[customer]
    held = hold_out(table_of(X, y), 0.25, 0, 1).folds == 1
    estimator = DecisionTree if target == "coin" else RegressionTree
    # A tree that memorises gets no credit, and the default is not tempted.
    memorised = estimator("cart", pruning="none").fit(X[~held], y[~held])
    assert memorised.score(X[held], y[held]) < (0.62 if target == "coin" else 0.05)
    assert estimator().fit(X, y).getNumLeafs() <= 2


@pytest.mark.parametrize("kind", ["people", "rule", "design", "nested", "visitors"])
def test_equal_rows_that_are_no_copies_are_held_out_singly(kind):
    rng = np.random.default_rng(0)
    X = answers(rng, 1_500, 3, 4)
    if kind == "design":
        X = pd.concat([X.drop_duplicates()] * 10)
    if kind == "nested":
        X = pd.DataFrame({"town": (town := rng.integers(150, size=1_500)), "region": town // 15}).astype(str)
    if kind == "visitors":
        X = pd.DataFrame(rng.random((30, 4))).iloc[rng.integers(30, size=1_500)]
    cell = X.groupby(list(X)).ngroup().to_numpy()
    y = rng.random(len(X)) < 0.2 if kind in ("people", "visitors") else rng.random(200)[cell] < 0.5
    assert straddling(cell, hold_out(table_of(X, y), 0.25, 0, 1).folds) > 0.8


def test_a_hold_out_keeps_groups_whole():
    X, y, customer = customers(np.random.default_rng(0), 100, 5)
    held = hold_out(table_of(X, y, groups=customer), 0.2, 0, 1).folds
    assert (straddling(customer, held), held.mean()) == (0, 0.2)
    with pytest.raises(GraphtreeError, match="held out of 1 group"):
        hold_out(table_of(X, y, groups=customer * 0), 0.2, 0, 1)


def test_the_design_effect_is_kishs():
    rng = np.random.default_rng(0)
    X, group = rng.random((20_000, 1)), np.arange(20_000) // 10
    y = rng.normal(size=2_000)[group] + 3**0.5 * rng.normal(size=20_000)  # a quarter of the variance is shared
    assert design_effect(table_of(X, y), group) == pytest.approx(1 + 9 / 4, rel=0.05)
    assert design_effect(table_of(X, group % 3), group) == pytest.approx(10)
    weights = rng.choice([1.0, 5.0], 20_000)
    assert design_effect(table_of(X, y, sample_weight=weights), None) == pytest.approx(
        weights @ weights / weights.sum()
    )


@pytest.mark.parametrize("pruning", ["default", "none", "cv"])
@pytest.mark.parametrize("column", ["number", "category"])
@pytest.mark.parametrize("weight", [0.02, 50])
def test_a_least_leaf_size_counts_observations(pruning, column, weight):
    x = np.arange(400) // 10
    X = pd.DataFrame({"x": x if column == "number" else x.astype(str)})

    def smallest(rows):
        """The smallest leaf, if so many rows have a target and a weight of their own."""
        own = np.arange(400) < rows
        tree = RegressionTree(min_samples_leaf=30, pruning=pruning).fit(X, own * 1.0, np.where(own, weight, 1))
        return np.unique(tree.apply(X), return_counts=True)[1].min()

    assert smallest(40) == 40
    assert smallest(10) >= 30
