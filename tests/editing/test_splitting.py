import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError
from tests.editing.naive import KINDS, assert_recounted, estimator, gain_of, random_table, rows_at_nodes, shape


def edges(tree, node=0):
    return [(edge["label"], edge["missing_share"]) for edge in tree.getTree()[node].values()]


def labels(tree):
    return [label for label, _ in edges(tree)]


def test_candidates_are_ranked_by_the_textbooks_gains(example):
    tennis = example("tennis")
    ranked = DecisionTree("id3").edit(tennis).candidates(0)
    assert ranked["feature"].tolist() == ["outlook", "humidity", "windy", "temperature"]
    assert ranked["gain"].tolist() == pytest.approx([0.2467, 0.1518, 0.0481, 0.0292], abs=1e-4)
    assert ranked["rows"][0] == [4, 5, 5]


@pytest.mark.parametrize("kind", KINDS)
def test_forcing_a_candidate_gives_the_gain_that_it_promised(kind):
    X, y = random_table(2, kind)
    tree = estimator(kind, max_depth=2, **{} if kind == "regression" else {"costs": {"a": 2}}).fit(X, y)
    editor = tree.edit(X, y)
    for node in (0, 1):
        ranked = editor.candidates(node)
        assert len(ranked) > 1
        assert ranked["gain"].is_monotonic_decreasing
        for feature, at, gain, _ in ranked.itertuples(index=False):
            editor.split(node, feature, at)
            assert tree.getTree().nodes[node]["gain"] == pytest.approx(gain)
            editor.undo()


@pytest.mark.parametrize("kind", KINDS)
def test_forcing_the_learners_own_split_changes_nothing(kind):
    X, y = random_table(3, kind)
    tree = estimator(kind, max_depth=2, pruning="none").fit(X, y)
    editor, before = tree.edit(X, y), tree.getTree()
    for node, feature in nx.get_node_attributes(before, "feature").items():
        editor.split(node, feature)
        assert shape(tree.getTree()) == shape(before)
        assert set(tree.getTree()) == set(before)


def test_moving_a_threshold_keeps_the_subtrees_and_recounts_them(example):
    penguins = example("penguins")
    X, y = penguins.drop(columns="species"), penguins["species"]
    tree = DecisionTree("cart").fit(X, y)
    editor, before = tree.edit(penguins), tree.getTree()
    editor.split(0, "flipper_length_mm", 195)
    assert list(tree.getTree().edges) == list(before.edges)
    assert tree.getTree().nodes[1]["rows"] < before.nodes[1]["rows"]
    assert_recounted(tree.getTree(), X, y)
    editor.split(0, "flipper_length_mm", before.edges[0, 1]["high"])
    assert shape(tree.getTree()) == shape(before)
    editor.split(0, "sex")
    assert tree.getTreeDepth() == 1


def test_a_moved_category_leaves_each_subtree_with_its_own_group():
    X, y = random_table(0, "cart", missing=0)
    tree = DecisionTree("cart")
    editor = tree.edit(X, y).split(0, "colour", [["red"], ["blue", "green", "grey"]]).split(2, "count", 2)
    editor.split(0, "colour", [["blue", "green"], ["red", "grey"]])
    assert labels(tree) == ["blue, green", "grey, red"]
    assert tree.getTree().nodes[2]["feature"] == "count"


@pytest.mark.parametrize(
    ("feature", "at", "expected"),
    [
        ("count", np.array([4, 1]), ["≤ 1", "> 1, ≤ 4", "> 4"]),
        ("count", math.inf, ["any value", "missing"]),
        ("colour", "red", ["red", "blue, green, grey"]),
        ("colour", [{"red"}, ("blue",)], ["red", "blue", "green, grey"]),
        ("colour", [["red"], []], ["red", "missing or other"]),
        ("size", "M", ["S, M", "L, XL"]),
        ("size", ["L", "S"], ["S", "M, L", "XL"]),
        ("size", [["S", "XL"]], ["S, XL", "M, L"]),
    ],
)
def test_the_forms_of_at(feature, at, expected):
    X, y = random_table(0, "cart")
    tree = DecisionTree("cart")
    tree.edit(X, y).split(0, feature, at)
    assert labels(tree) == expected
    assert_recounted(tree.getTree(), X, y)


def test_a_date_threshold_is_a_date_or_its_text():
    X, y = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=10)}), [0] * 5 + [1] * 5
    tree = DecisionTree("cart").fit(X, y)
    editor = tree.edit(X, y)
    for at in ("2024-01-03", pd.Timestamp("2024-01-03")):
        editor.split(0, "day", at)
        assert labels(tree) == ["≤ 2024-01-03", "> 2024-01-03"]
        assert tree.rules()["rows"].tolist() == [3, 7]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["cart", "regression"])
def test_under_cart_missing_values_take_the_branch_that_scores_best(kind, seed):
    X, y = random_table(seed, kind)
    tree = estimator(kind)
    tree.edit(X, y).split(0, "count", [1, 3])
    graph, gains = tree.getTree(), []
    for branch in graph[0]:
        nx.set_edge_attributes(graph, {(0, child): child == branch for child in graph[0]}, "missing_share")
        rows = rows_at_nodes(graph, X, y)
        gains.append(gain_of(rows[0], [rows[child] for child in graph[0]], graph.graph["criterion"]))
    assert np.argmax([share for _, share in edges(tree)]) == np.argmax(gains)


def test_without_missing_values_they_follow_the_larger_branch():
    X, y = pd.DataFrame({"x": range(10)}), [0] * 3 + [1] * 7
    tree = DecisionTree("cart").fit(X, y)
    tree.edit(X, y).split(0, "x", 7)
    assert edges(tree) == [("≤ 7", 1), ("> 7", 0)]


def test_a_flowchart_keeps_its_branch_for_missing_values_when_a_threshold_moves():
    graph = nx.DiGraph()
    graph.add_nodes_from([(0, {"feature": "count"}), *((n, {"prediction": "abc"[n - 1]}) for n in (1, 2, 3))])
    graph.add_edges_from([(0, 1, {"high": 2}), (0, 2, {"low": 2}), (0, 3, {"values": []})])
    tree = DecisionTree().setTree(graph)
    tree.edit(*random_table(0, "cart")).split(0, "count", 3)
    assert edges(tree) == [("≤ 3", 0), ("> 3", 0), ("missing", 1)]
    assert tree.rules()["prediction"].tolist() == ["a", "b", "c"]


def test_a_column_that_does_not_vary_has_no_best_split(example):
    editor = DecisionTree("id3").edit(example("tennis")).split(0, "outlook")
    assert "outlook" not in editor.candidates(1)["feature"].tolist()
    with pytest.raises(GraphtreeError, match="'outlook' has no split at node 1"):
        editor.split(1, "outlook")
