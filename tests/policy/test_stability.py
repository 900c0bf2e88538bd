import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, RegressionTree, UpliftTree
from graphtree.editing import stability
from tests.policy.loans import fitted, loans


def table(rows=600):
    """`strong` decides at 0. Above it, `left` and `right` matter equally."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 4)), columns=["strong", "left", "right", "noise"])
    X["right"] = X["left"] + 0.01 * X["right"]
    return X, 4.0 * (X["strong"] > 0) + (X["strong"] > 0) * (X["left"] + X["right"] > 0) + random.normal(0, 0.3, rows)


@pytest.fixture
def halves(monkeypatch):
    """Each refit's observations of each row."""
    seen, refits = [], stability._refits

    def recording(*args):
        for arrays, amounts in refits(*args):
            seen.append(amounts[0])
            yield arrays, amounts

    monkeypatch.setattr(stability, "_refits", recording)
    return seen


def test_a_clear_split_always_comes_back_and_twins_share_their_place():
    X, y = table()
    tree = RegressionTree("cart", max_leaf_nodes=3).fit(X, y)
    before, found = tree.tree_, tree.stability(X, y, resamples=30)
    root, twin = found.nodes.to_dict("records")
    assert (root["feature"], root["share"], root["other"]) == ("strong", 1, None)
    assert -0.1 < root["low"] <= 0 <= root["high"] < 0.1
    assert {twin["feature"], twin["other"]} == {"left", "right"}
    assert twin["share"] + twin["other_share"] == pytest.approx(1)
    assert found.columns["share"][["strong", "noise"]].tolist() == [1, 0]
    assert found.agreement > 0.97
    assert tree.tree_ is before
    assert found.nodes.equals(tree.stability(X, y, resamples=30).nodes)


@pytest.mark.parametrize("kind", ["classes", "mean"])
def test_every_figure_is_that_of_fitting_each_half_by_hand(halves, kind):
    rows = loans(400).dropna(subset=["debt", "years"])
    X, y = rows[["debt", "years", "amount"]], rows["outcome" if kind == "classes" else "loss"]
    make = DecisionTree if kind == "classes" else RegressionTree
    tree = make("cart", pruning="none", max_depth=2, min_samples_leaf=20).fit(X, y)
    found = tree.stability(X, y, resamples=12)
    refits = [make("cart", pruning="none", max_depth=2, min_samples_leaf=10).fit(X[h > 0], y[h > 0]) for h in halves]
    own = tree.decision_path(X).toarray()
    for node, figures in found.nodes.iterrows():
        tested = []
        for refit in refits:
            other = refit.decision_path(X).toarray()
            shared = own[:, node] @ other
            likest = (shared / (own[:, node].sum() + other.sum(axis=0) - shared)).argmax()
            tested.append(refit.getTree().nodes[likest].get("feature"))
        assert figures["share"] == tested.count(figures["feature"]) / 12
    used = pd.DataFrame([each.feature_importances_ > 0 for each in refits], columns=X.columns).mean()
    assert found.columns["share"].to_dict() == used.to_dict()
    given, others = tree.predict(X), [refit.predict(X) for refit in refits]
    if kind == "classes":
        alike = [np.mean(given == each) for each in others]
    else:
        alike = [
            2 * np.cov(given, each, ddof=0)[0, 1] / (given.var() + each.var() + (given.mean() - each.mean()) ** 2)
            for each in others
        ]
    assert found.agreement == pytest.approx(np.mean(alike))


def test_a_group_is_never_parted_and_a_frequency_is_shared_out(halves):
    rows = loans().query("w > 0")
    fitted("mean of groups", rows)[0].stability(rows, resamples=4)
    assert all(pd.Series(half).groupby(rows["branch"].to_numpy()).nunique().max() == 1 for half in halves)
    assert len({half.tobytes() for half in halves}) == 4
    halves.clear()
    fitted("divided and weighted", rows)[0].stability(rows, resamples=2)
    assert (sum(halves) == rows["n"]).all()
    assert ((halves[0] > 0) & (halves[1] > 0)).any()


def test_a_split_on_noise_seldom_comes_back_and_an_edit_ends_what_is_known_of_a_split():
    X, y = table()
    tree = RegressionTree(max_leaf_nodes=3).fit(X, y)
    editor = tree.edit(X, y).split(1, "noise")
    found = tree.stability(X, y, resamples=6)
    assert found.nodes["share"][[0, 1]].tolist() == [1, 0]
    assert "Splits that came back less than half the time: " in str(found)
    editor.split(1, "left")
    assert found.shares_in(tree.tree_).keys() == set(found.nodes.index) - {1}
    editor.split(0, "strong", at=1)
    assert found.shares_in(tree.tree_) == {0: 1}


@pytest.mark.parametrize("algorithm", ["auto", "chaid"])
def test_a_small_clear_segment_comes_back_though_half_of_it_is_under_the_least_size(algorithm):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"rare": np.arange(1500) < 56, "noise": random.normal(size=1500)})
    X["rare"] &= (X.index < 40) | (algorithm == "chaid")
    y = np.where(X["rare"] | (random.random(1500) < 0.1), "bad", "good")
    found = DecisionTree(algorithm, positive="bad").fit(X, y).stability(X, y, resamples=8)
    assert found.nodes.loc[0, "feature"] == "rare"
    assert found.nodes.loc[0, "share"] > 0.7


def test_people_of_one_age_arm_and_result_are_not_taken_for_copies(halves):
    random = np.random.default_rng(1)
    X, arms = pd.DataFrame({"age": random.integers(20, 70, 1500)}), random.integers(0, 2, 1500)
    y = np.where(random.random(1500) < 0.2 + 0.3 * arms * (X["age"] > 45), "yes", "no")
    X["arm"] = arms
    UpliftTree("cart", positive="yes").fit(X, y, treatment="arm").stability(X, y, resamples=2)
    assert pd.Series(halves[0]).groupby([X["age"], arms, y]).nunique().mean() > 1.5


def test_a_lone_leaf_has_no_nodes_and_agrees_with_itself():
    X, y = table(60)
    found = RegressionTree(max_depth=0).fit(X, y).stability(X, y, resamples=2)
    assert (len(found.nodes), found.agreement) == (0, 1)
    assert "0 of 0" in str(found)


def test_what_cannot_be_resampled_is_refused():
    X, y = table(60)
    tree = RegressionTree("cart").fit(X, y)
    with pytest.raises(GraphtreeError, match="resamples must be a whole number from 2"):
        tree.stability(X, y, resamples=0.5)
    with pytest.raises(GraphtreeError, match="too few separate rows, or groups"):
        tree.stability(X, y, groups=np.zeros(60))
