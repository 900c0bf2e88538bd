"""What is approximate: quantile cuts, and the size of the "auto" tree."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from graphtree import DecisionTree, GraphtreeWarning, RegressionTree
from graphtree.distributed import binning, survey


def noisy(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"a": random.normal(size=rows), "b": random.lognormal(0, 2, rows), "noise": random.random(rows)})
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 10**8, rows), "s")
    amount = 2.0 * (X.a > 0.3) + (X.b > 2) + 1.5 * (X.day.dt.year > 2021) + random.normal(size=rows) / 2
    X["a"] = X.a.mask(random.random(rows) < 0.05)
    return X, amount > 1.75, amount


def assert_counts_are_of_all_rows(tree, X):
    graph, arrived = tree.getTree(), pd.Series(tree.apply(X)).value_counts().to_dict()
    assert {node: rows for node, rows in graph.nodes(data="rows") if not graph.succ[node]} == arrived
    assert graph.nodes[0]["rows"] == len(X)


@pytest.mark.parametrize(
    "tree", [DecisionTree("cart", max_depth=5, cp=0.001), RegressionTree("cart", max_depth=5, cp=0.001)]
)
def test_quantile_cuts_cost_little_and_ignore_the_partitions(tree, parted, assert_same_tree):
    (X, *targets), (new_X, *new_targets) = noisy(70_000, 0), noisy(50_000, 1)
    y, new_y = (each[isinstance(tree, RegressionTree)] for each in (targets, new_targets))
    ours = clone(tree).fit(parted(X, 10, 30_000), parted(y, 10, 30_000))
    assert ours.score(new_X, new_y) == pytest.approx(clone(tree).fit(X, y).score(new_X, new_y), abs=0.002)
    assert_counts_are_of_all_rows(ours, X)
    assert_same_tree(ours, clone(tree).fit(parted(X, 50_000), parted(y, 50_000)))


def test_common_values_keep_their_own_interval(parted):
    random = np.random.default_rng(0)
    x = np.where(random.random(20_000) < 0.7, random.integers(0, 100, 20_000), random.random(20_000) * 100)
    X, y = pd.DataFrame({"x": x}), pd.Series(x == 37)
    assert DecisionTree("cart").fit(parted(X, 9_000), parted(y, 9_000)).score(X, y) == 1


def test_a_deep_tree_on_quantiles_counts_what_it_predicts(parted, monkeypatch):
    monkeypatch.setattr(binning, "_SAMPLE_ROWS", 4_096)
    X, y, _ = noisy(6_000, 0)
    X.loc[:40, "b"], X.loc[50:90, "b"] = np.inf, -np.inf
    tree = DecisionTree("cart", pruning="none", max_depth=10).fit(parted(X, 99), parted(y, 99))
    assert tree.getNumLeafs() > 100
    assert_counts_are_of_all_rows(tree, X)


@pytest.mark.parametrize("tree", [DecisionTree(), RegressionTree(max_depth=7)])
def test_auto_finds_the_signal_and_leaves_the_noise(tree, parted, assert_same_tree):
    (X, *targets), (new_X, *new_targets) = noisy(4_000, 0), noisy(20_000, 1)
    y, new_y = (each[isinstance(tree, RegressionTree)] for each in (targets, new_targets))
    ours = clone(tree).fit(parted(X, 0, 1_000), parted(y, 0, 1_000))
    assert ours.algorithm_ == "auto"
    assert 4 <= ours.getNumLeafs() <= 20
    assert ours.score(new_X, new_y) > type(tree)("cart", cp=0.003).fit(X, y).score(new_X, new_y) - 0.01
    assert_counts_are_of_all_rows(ours, X)
    order = np.random.default_rng(0).permutation(len(X))
    assert_same_tree(ours, clone(tree).fit(parted(X.iloc[order], 3_000), parted(y.iloc[order], 3_000)))


def test_auto_describes_every_node_by_all_its_rows(parted, mixed):
    X, _, y = mixed()
    tree = RegressionTree(max_leaf_nodes=6).fit(parted(X, 300), parted(y, 300))
    graph, groups = tree.getTree(), y.groupby(tree.apply(X))
    assert tree.getNumLeafs() == 6
    for node, targets in [(0, y), *groups]:
        assert graph.nodes[node]["prediction"] == pytest.approx(targets.mean())
        assert graph.nodes[node]["impurity"] == pytest.approx(targets.var(ddof=0))


def test_equal_rows_of_a_few_categories_are_separate_observations(parted):
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (800, 3)), columns=list("abc"))
    y = X.sum(axis=1) % 2
    assert DecisionTree().fit(parted(X, 100), parted(y, 100)).score(X, y) == 1


def test_auto_leaves_out_identifiers_without_collecting_them(parted, monkeypatch):
    monkeypatch.setattr(survey, "MAX_CATEGORIES", 500)
    monkeypatch.setattr(survey, "_HASHES", 2_000)
    rows = np.arange(6_000)
    X = pd.DataFrame({"ticket": [f"T{row}" for row in rows], "id": rows, "shop": rows // 2, "x": rows % 7})
    y = X.x > 2
    with pytest.warns(GraphtreeWarning, match="Left out 'ticket', 'id':"):
        tree = DecisionTree().fit(parted(X, 300, 3_000), parted(y, 300, 3_000))
    with pytest.warns(GraphtreeWarning, match="Left out 'ticket', 'id':"):
        assert tree.getTree().graph == DecisionTree(pruning="none").fit(X, y).getTree().graph
    assert tree.getNumLeafs() == 2
    with pytest.warns(GraphtreeWarning, match="Left out 'ticket'"):
        lone = DecisionTree().fit(parted(X[["ticket"]], 300), parted(y, 300))
    assert lone.getTree().nodes[0]["counts"] == y.value_counts().to_dict()


@pytest.mark.parametrize("pruning", ["none", "cost-complexity"])
def test_auto_takes_other_pruning(parted, mixed, assert_same_tree, pruning):
    X, y, _ = mixed(300)
    tree = DecisionTree(pruning=pruning)
    assert_same_tree(clone(tree).fit(parted(X, 100), parted(y, 100)), tree.fit(X, y))


def test_a_small_table_gets_the_tree_that_it_gets_in_memory(parted, example, assert_same_tree):
    table = example("tennis")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    ours = DecisionTree().fit(parted(X, 0, 5), parted(y, 0, 5))
    assert ours.algorithm_ == "id3"
    assert_same_tree(ours, DecisionTree().fit(X, y))


def test_auto_is_not_taken_in_by_codes_or_row_numbers(parted):
    random, rows = np.random.default_rng(0), 4_000
    x = random.random(rows)
    y = pd.Series(np.sort(random.random(rows) < 0.5))
    X = pd.DataFrame(
        {"n": np.arange(1, rows + 1), "x": x + y, "note": [f"n{row}" if row % 2 else None for row in range(rows)]}
    )
    X = X.assign(
        x=X["x"] + random.normal(size=rows),
        region=random.integers(50, size=rows).astype(str),
        ticket=random.integers(rows // 2, size=rows).astype(str),
    )
    with (
        pytest.warns(GraphtreeWarning, match="Left out 'n'"),
        pytest.warns(GraphtreeWarning, match="Only whether 'note'"),
    ):
        tree = DecisionTree().fit(parted(X, 1_000), parted(y, 1_000))
    assert {feature for _, feature in tree.getTree().nodes(data="feature")} == {"x", None}
