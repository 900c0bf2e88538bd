import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree, from_sklearn, load
from tests.editing.naive import KINDS, assert_recounted, contents, estimator, flowchart, random_table, shape

SPLITS = [
    ("count", 2),
    ("count", [1, 3.5]),
    ("count", 99),
    ("length", 0.8),
    ("length", None),
    ("colour", None),
    ("colour", [["red", "grey"]]),
    ("colour", [["red"], ["blue"]]),
    ("size", "M"),
    ("size", None),
]


def edit_at_random(editor, graph, random, X, y):
    node = int(random.choice(list(graph)))
    match random.integers(8):
        case 0:
            editor.collapse(node)
        case 1:
            editor.grow(node, max_depth=2)
        case 2:
            editor.relabel(node, y.iloc[0])
        case 3:
            editor.merge_leaves()
        case 4:
            editor.prune(X[::2], y[::2])
        case _:
            editor.split(node, *SPLITS[random.integers(len(SPLITS))])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_any_run_of_edits_keeps_every_figure_true_and_can_be_undone(kind, seed):
    X, y = random_table(seed, kind, rows=60 if seed else 35)
    random = np.random.default_rng(seed)
    weights = random.choice([0.2, 0.5, 1], len(X)) if seed == 1 else None
    costs = {"costs": {"b": 3}} if seed == 2 and kind != "regression" else {}
    tree = estimator(kind, max_depth=3, **costs).fit(X, y, weights)
    editor, earlier = tree.edit(X, y, weights), []
    while len(earlier) < 12:
        graph = tree.getTree()
        try:
            edit_at_random(editor, graph, random, X, y)
        except GraphtreeError:
            assert contents(tree.getTree()) == contents(graph)
            continue
        earlier.append(graph)
        assert_recounted(tree.getTree(), X, y, weights)
        assert shape(estimator(kind).setTree(tree.getTree()).getTree()) == shape(tree.getTree())
    for graph in reversed(earlier):
        editor.undo()
        assert contents(tree.getTree()) == contents(graph)
    with pytest.raises(GraphtreeError, match="no edit to undo"):
        editor.undo()


@pytest.fixture
def table():
    return random_table(0, "cart")


@pytest.fixture
def tree(table):
    return DecisionTree("cart", max_depth=3).fit(*table)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda e: e.collapse(999), "no node 999"),
        (lambda e: e.candidates("root"), "no node 'root'"),
        (lambda e: e.split(0, "color"), "Did you mean 'colour'"),
        (lambda e: e.split(0, "count", "many"), "'count' should hold numbers"),
        (lambda e: e.split(0, "count", np.nan), "finite number"),
        (lambda e: e.split(0, "count", True), "finite number"),
        (lambda e: e.split(0, "count", [1, 1]), "twice"),
        (lambda e: e.split(0, "count", []), "empty"),
        (lambda e: e.split(0, "count", [[1], [2]]), "'count' should hold numbers"),
        (lambda e: e.split(0, "colour", [["pink"]]), "'pink'"),
        (lambda e: e.split(0, "colour", ["red", "blue"]), "in groups"),
        (lambda e: e.split(0, "colour", [["red"], ["red", "blue"]]), "'red' .* two groups"),
        (lambda e: e.split(0, "colour", [["red", "green", "blue", "grey"]]), "one branch"),
        (lambda e: e.split(0, "size", "XL"), "one branch"),
        (lambda e: e.relabel(0, "a"), "Node 0 is a decision"),
        (lambda e: e.grow(0, depth=2), "Did you mean 'max_depth'"),
        (lambda e: e.grow(0, max_depth=-1), "max_depth must be"),
        (lambda e: e.grow(0, confidence=0.1), "would be ignored"),
        (lambda e: e.prune(pd.DataFrame({"count": [1]}), ["a"]), "no column"),
    ],
)
def test_a_refused_edit_names_its_cause_and_changes_nothing(tree, table, edit, message):
    editor, before = tree.edit(*table), tree.getTree()
    with pytest.raises(GraphtreeError, match=message):
        edit(editor)
    assert contents(tree.getTree()) == contents(before)
    assert repr(editor).endswith("120 rows, 0 edits>")


def test_an_editor_refuses_a_tree_that_was_replaced_behind_it(tree, table):
    first, second = tree.edit(*table), tree.edit(*table)
    second.collapse(1)
    for edit in (first.merge_leaves, first.undo):
        with pytest.raises(GraphtreeError, match="replaced"):
            edit()
    tree.fit(*table)
    with pytest.raises(GraphtreeError, match="replaced"):
        second.undo()


def test_an_edit_leaves_the_rest_of_the_tree_as_it_was(tree, table):
    before = tree.getTree()
    tree.edit(*table).split(1, "size", ["S", "L"])
    after, outside = tree.getTree(), set(before) - nx.descendants(before, 1) - {1}
    assert all(after.nodes[node] == before.nodes[node] and after[node] == before[node] for node in outside)
    assert list(after[1]) == [max(before) + step for step in (1, 2, 3)]


def test_a_label_set_by_hand_outlasts_edits_above_until_it_is_collapsed(tmp_path):
    X, y = pd.DataFrame({"x": range(10)}), ["low"] * 5 + ["high"] * 5
    tree = DecisionTree("cart").fit(X, y)
    editor = tree.edit(X, y).relabel(1, "high").split(0, "x", 2)
    tree.save(tmp_path / "model.json")
    leaf = load(tmp_path / "model.json").getTree().nodes[1]
    assert (leaf["prediction"], leaf["pinned"], leaf["counts"]) == ("high", True, {"high": 0, "low": 3})
    assert leaf["probabilities"] == {"high": 0, "low": 1}
    with pytest.raises(GraphtreeError, match="Did you mean 'high'"):
        editor.relabel(1, "hihg")
    editor.collapse(1)
    assert tree.classify([0]) == "low"
    assert "pinned" not in tree.getTree().nodes[1]


def test_a_regression_leaf_takes_any_finite_number():
    X, y = random_table(0, "regression")
    tree = RegressionTree("cart", max_depth=1).fit(X, y)
    editor = tree.edit(X, y).relabel(1, 100)
    assert tree.predict(X).max() == 100
    for wrong in ("high", np.inf, np.nan, None):
        with pytest.raises(GraphtreeError, match="finite number"):
            editor.relabel(1, wrong)


@pytest.mark.parametrize("kind", KINDS)
def test_an_unfitted_tree_starts_from_one_leaf_and_grows_into_the_fit(kind):
    X, y = random_table(1, kind)
    tree = estimator(kind, max_leaf_nodes=9)
    editor = tree.edit(X.join(y))
    assert tree.getNumLeafs() == 1
    editor.grow(0)
    fitted = estimator(kind, max_leaf_nodes=9).fit(X, y).getTree()
    assert shape(tree.getTree()) == shape(fitted)
    assert sorted(tree.getTree().edges) == sorted(fitted.edges)


def test_other_rows_are_counted_everywhere_but_change_predictions_only_below_the_edit(table):
    tree, (X, y) = DecisionTree("c4.5").fit(*table), random_table(5, "cart", missing=0)
    graph, before = tree.getTree(), tree.predict_proba(X)
    outside = ~np.isin(tree.apply(X), [1, *nx.descendants(graph, 1)])
    with pytest.warns(GraphtreeWarning, match="not the rows"):
        editor = tree.edit(X[:80], y[:80])
    assert contents(tree.getTree()) == contents(graph)
    editor.collapse(1)
    assert tree.rules()["rows"].to_dict() == {leaf: (tree.apply(X[:80]) == leaf).sum() for leaf in tree.rules().index}
    assert outside.any()
    assert (tree.predict_proba(X)[outside] == before[outside]).all()
    editor.undo()
    assert contents(tree.getTree()) == contents(graph)


def test_new_categories_and_classes_join_the_tree(tree, table):
    X, y = table[0].copy(), table[1].copy()
    X.loc[:19, "colour"], y.loc[:19] = "amber", "aa"
    with pytest.warns(GraphtreeWarning, match="not the rows"):
        editor = tree.edit(X, y)
    editor.split(0, "colour", "amber")
    assert tree.classes_.tolist() == ["a", "aa", "b", "c"]
    assert (tree.predict(X[:20]) == "aa").all()
    assert_recounted(tree.getTree(), X, y)


def test_columns_are_matched_by_name_and_only_the_tested_ones_are_needed(table):
    X, y = table
    tree = DecisionTree("cart", max_depth=1).fit(X, y)
    tested = tree.getTree().nodes[0]["feature"]
    editor = tree.edit(pd.DataFrame({"leak": y, "target": y, tested: X[tested]}))
    assert editor.candidates(0)["feature"].tolist() == [tested]
    with pytest.raises(GraphtreeError, match="no values of 'colour'"):
        editor.split(1, "colour")
    with pytest.raises(GraphtreeError, match=f"no column '{tested}'"):
        tree.edit(X.drop(columns=tested), y)
    with pytest.raises(GraphtreeError, match="none of the tree's"):
        tree.edit(X, y.str.upper())


def test_an_identifier_stays_left_out(table):
    X, y = table[0].assign(ticket=[f"T{row}" for row in range(120)]), table[1]
    with pytest.warns(GraphtreeWarning, match="Left out 'ticket'"):
        tree = DecisionTree().fit(X, y)
    editor = tree.edit(X, y).grow(0)
    assert "ticket" not in editor.candidates(0)["feature"].tolist()
    assert "T7" not in str(contents(tree.getTree()))
    with pytest.raises(GraphtreeError, match="identifier"):
        editor.split(0, "ticket")


def test_a_flowchart_gains_counts_and_keeps_its_labels(table):
    X, y = table
    tree = DecisionTree("id3").setTree(flowchart())
    editor = tree.edit(X.join(y)).split(0, "count", 3)
    assert tree.rules()["prediction"].tolist() == ["a", "a", "c"]
    assert list(tree.feature_names_in_) == ["count", "colour"]
    assert_recounted(tree.getTree(), X, y)
    assert set(editor.candidates(1)["feature"]) == set(X.columns)
    with pytest.raises(GraphtreeError, match="set by hand"):
        editor.grow(0)
    editor.split(1, "length", 1)
    assert list(tree.feature_names_in_) == ["count", "colour", "length"]
    assert_recounted(tree.getTree(), X, y)


def test_a_flowchart_takes_the_estimators_costs(table):
    tree = DecisionTree("cart", costs={"c": 50}).setTree(flowchart())
    tree.edit(*table).collapse(0)
    assert tree.rules()["prediction"].tolist() == ["c"]


def test_a_tree_from_scikit_learn_can_be_edited(table):
    X, y = table[0][["count", "length"]].fillna(0), table[1]
    tree = from_sklearn(DecisionTreeClassifier(max_depth=3, random_state=0).fit(X.to_numpy(), y))
    tree.edit(X.to_numpy(), y).split(0, 0, 1.5).grow(1, max_depth=1)
    assert_recounted(tree.getTree(), X.set_axis(["x0", "x1"], axis=1), y)


def test_a_very_deep_tree_can_be_edited_and_questioned():
    X, y = pd.DataFrame({"x": range(1500)}), np.arange(1500) % 2
    tree = DecisionTree("cart", pruning="none").fit(X, y)
    editor = tree.edit(X, y).prune(X, y).merge_leaves()
    assert tree.getTreeDepth() == 1499
    assert len(tree.rules()) == 1500
    assert tree.evaluate(X, y).accuracy == 1
    assert len(tree.explain([1499]).path) == 1500
    assert tree.counterfactual([1499]) == {"x": 1498}
    editor.collapse(0)
    assert tree.getNumLeafs() == 1
