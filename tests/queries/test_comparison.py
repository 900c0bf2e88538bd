import re
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree, read_table
from graphtree.queries import comparison
from tests.editing.naive import SIZES, estimator, random_table

pytestmark = pytest.mark.filterwarnings("ignore:Categories that the tree never met", "ignore:Values are missing where")


def passes(rule, X):
    """Which rows a rule takes, from its words alone."""
    taken = pd.Series(True, X.index)
    for condition in [] if rule == "every row" else rule.split(" and "):
        name = next(name for name in X if name in condition)
        condition, cells = condition.strip("()"), X[name]
        if name in ("count", "length"):
            low, high = re.search(r"([\d.]+) < |> ([\d.]+)", condition), re.search(r"≤ ([\d.]+)", condition)
            values = cells.between(float(low[1] or low[2]) if low else -9, float(high[1]) if high else 99, "right")
            values &= condition != f"{name} is missing"
        else:
            words = re.findall(r"\w+", condition.replace("S to XL", " ".join(SIZES.categories)))
            values = cells.notna() & (cells.isin(words) != ("anything but" in condition))
        taken &= values | (cells.isna() & ("missing" in condition))
    return taken.to_numpy()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "kinds", [("cart", "cart"), ("id3", "cart"), ("c4.5", "id3"), ("regression", "regression")], ids="-".join
)
def test_the_rules_hold_exactly_the_rows_on_which_predictions_differ(kinds, seed):
    missing = 0.15 * (seed % 2)
    tree, other = (
        estimator(kind, max_depth=3).fit(*random_table(2 * seed + side, kind, missing=missing))
        for side, kind in enumerate(kinds)
    )
    X, _ = random_table(99, "cart", rows=400, missing=0.15 * (seed > 0))
    X.loc[:19, "colour"] = "pink"
    own, others = tree.predict(X), other.predict(X)
    regions = tree.compare(other, X)
    held = np.zeros(len(X), int)
    for region in regions.itertuples():
        rows = passes(region.rule, X)
        held += rows
        assert (region.rows, region.share) == (rows.sum(), rows.mean())
        assert own[rows].tolist() == pytest.approx([region.prediction] * region.rows)
        assert others[rows].tolist() == pytest.approx([region.other_prediction] * region.rows)
    assert held.any()
    assert (held == (own != others)).all()
    assert regions["rows"].is_monotonic_decreasing


def stump(threshold, low="no", high="yes", gaps_go_low=True, kind=DecisionTree):
    graph = nx.DiGraph()
    graph.add_nodes_from([(0, {"feature": "age"}), (1, {"prediction": low}), (2, {"prediction": high})])
    graph.add_edge(0, 1, high=threshold, missing_share=float(gaps_go_low))
    graph.add_edge(0, 2, low=threshold, missing_share=float(not gaps_go_low))
    return kind().setTree(graph)


def test_a_moved_threshold_is_one_region():
    assert stump(30).compare(stump(40)).to_numpy().tolist() == [["30 < age ≤ 40", "yes", "no"]]
    low, high = (stump(30, 1.0, mean, kind=RegressionTree) for mean in (2.0, 4.5))
    assert low.compare(high).to_dict("records") == [
        {"rule": "age > 30", "prediction": 2, "other_prediction": 4.5, "difference": 2.5}
    ]


def test_trees_that_differ_only_in_where_gaps_go_do_not_agree():
    assert stump(30).compare(stump(30, gaps_go_low=False))["rule"].tolist() == ["age is missing"]


def test_regions_are_merged():
    X = pd.DataFrame([(a, b, c) for a in range(3) for b in "xy" for c in range(3)], columns=["a", "b", "c"])
    tree = DecisionTree("cart", pruning="none").fit(X, X["a"] > 0)
    tree.edit(X, X["a"] > 0).split(2, "c", at=[0, 1]).split(3, "b")
    lone = DecisionTree(max_depth=0).fit(X, X["a"] > 1)
    assert tree.compare(lone)["rule"].tolist() == ["a > 0.5"]


@pytest.mark.parametrize("kind", ["c4.5", "regression"])
def test_a_tree_agrees_with_its_copy_at_once(kind, monkeypatch):
    X, y = random_table(0, kind)
    tree = estimator(kind, pruning="none").fit(X, y)
    monkeypatch.setattr(comparison, "MAX_STEPS", 0)
    regions = tree.compare(estimator(kind).setTree(tree.getTree()), X)
    assert regions.empty
    assert {"rule", "prediction", "other_prediction", "rows", "share"} <= set(regions)


def test_past_the_limit_only_regions_with_rows_are_listed(monkeypatch):
    X, y = random_table(0, "cart")
    tree, other = estimator("c4.5").fit(X, y), estimator("cart").fit(X, y)
    monkeypatch.setattr(comparison, "MAX_STEPS", 5)
    with pytest.raises(GraphtreeError, match="Give a table"):
        tree.compare(other)
    with pytest.warns(GraphtreeWarning, match="only those that hold rows"):
        regions = tree.compare(other, X)
    assert regions["rows"].all()
    assert regions["rows"].sum() == (tree.predict(X) != other.predict(X)).sum()


@pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")
def test_trees_that_read_a_column_differently(tmp_path):
    (tmp_path / "t.csv").write_text("code,y\n" + "-99,b\n1,a\n2,a\n3,b\n4,b\n4,b\n5,a\n" * 5)
    plain, marked = read_table(tmp_path / "t.csv"), read_table(tmp_path / "t.csv", missing=["-99"])
    tree = DecisionTree("cart", max_depth=1).fit(marked[["code"]], marked["y"])
    X = pd.DataFrame({"code": [-100, -99, -98, 1, 2.5, 3, 5, 9, np.nan]})
    for categorical in (None, ["code"]):
        other = DecisionTree("cart", max_depth=2, categorical_features=categorical).fit(plain[["code"]], plain["y"])
        differing = Counter(pair for pair in zip(tree.predict(X), other.predict(X), strict=True) if len(set(pair)) > 1)
        assert (
            +Counter(dict(tree.compare(other, X).groupby(["prediction", "other_prediction"])["rows"].sum()))
            == differing
        )
        assert differing


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("model.json", "not a str"),
        (DecisionTree(), "not fitted"),
        (stump(1, 1.0, 2.0, kind=RegressionTree), "a regression tree"),
    ],
)
def test_refusals(other, message):
    with pytest.raises(GraphtreeError, match=message):
        stump(30).compare(other)


def test_trees_that_rank_in_opposite_directions_differ():
    X = pd.DataFrame({"debt": np.repeat([0, 5], 100)})
    y = np.where(np.arange(200) % 100 < np.repeat([10, 30], 100), "bad", "good")
    tree = DecisionTree("cart", pruning="none", positive="bad").fit(X, y)
    plain, other = (DecisionTree("cart", pruning="none").fit(X, each) for each in (y, y[::-1]))
    regions = tree.compare(other, X)
    assert regions.iloc[:, :3].to_numpy().tolist() == [["debt ≤ 2", "good", "good"], ["debt > 2", "good", "good"]]
    figures = regions[["probability", "other_probability", "difference", "rows"]]
    np.testing.assert_allclose(figures, [[0.1, 0.3, 0.2, 100], [0.3, 0.1, -0.2, 100]])
    np.testing.assert_allclose(other.compare(tree)["difference"], [-0.2, 0.2])
    assert plain.compare(other).empty
    assert tree.compare(plain).empty


@pytest.mark.parametrize("kind", ["cart", "c4.5"])
def test_the_rules_hold_exactly_the_rows_on_which_probabilities_differ(kind):
    tables = (random_table(seed, kind, missing=0.15) for seed in (0, 1))
    tree, other = (DecisionTree(kind, max_depth=3, positive=True).fit(X, y == "a") for X, y in tables)
    X, _ = random_table(99, "cart", rows=400, missing=0.15)
    found = np.zeros(len(X))
    for region in tree.compare(other, X).itertuples():
        found += region.difference * passes(region.rule, X)
    assert found.any()
    np.testing.assert_allclose(found, other.predict_proba(X)[:, 1] - tree.predict_proba(X)[:, 1], atol=1e-12)


def test_a_grid_of_leaves_merges_into_one_region():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (600, 4)), columns=list("abcd"))
    graph = DecisionTree("cart", pruning="none").fit(X, X.sum(axis=1) % 2).getTree()
    for node in graph.nodes.values():
        node.update({"prediction": 0} if node["kind"] == "leaf" else {})
    regions = DecisionTree().setTree(graph).compare(DecisionTree().setTree(1), X)
    assert len(graph) > 200
    assert regions[["rule", "rows"]].to_numpy().tolist() == [["every row", 600]]
