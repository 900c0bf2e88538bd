"""Relabelling a leaf changes what it predicts, and nothing else."""

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeWarning, load

pytestmark = pytest.mark.filterwarnings("ignore:Values are missing where")
RATES = [0.05, 0.2, 0.6]
X = pd.DataFrame({"debt": np.repeat([1, 2, 3], 200)})
y = np.where(np.arange(600) % 200 < 200 * np.repeat(RATES, 200), "bad", "good")
LEVELS = X.drop_duplicates()


def fitted(algorithm="cart", **options):
    pruning = {} if algorithm == "auto" else {"pruning": "none"}
    tree = DecisionTree(algorithm, positive="bad", **pruning, **options).fit(X, y)
    return tree, tree.apply(LEVELS).tolist()


@pytest.mark.parametrize("label", ["bad", "good"])
@pytest.mark.parametrize("algorithm", ["cart", "auto"])
def test_probabilities_and_their_scores_stay(algorithm, label, tmp_path):
    tree, leaves = fitted(algorithm)
    probabilities, before = tree.predict_proba(X), tree.evaluate(X, y)
    graph = tree.getTree()
    graph.nodes[leaves[1]]["prediction"] = label
    tree.edit(X, y).relabel(leaves[1], label)
    tree.save(tmp_path / "tree.json")
    for each in (tree, load(tmp_path / "tree.json"), DecisionTree().setTree(graph)):
        assert each.predict(LEVELS).tolist() == ["good", label, "bad"]
        assert (each.predict_proba(X) == probabilities).all()
        after = each.evaluate(X, y)
        assert (after.auc, after.log_loss) == (before.auc, before.log_loss)
        assert after.accuracy == pytest.approx((each.predict(X) == y).mean())


def test_merged_and_recounted_leaves_have_the_rate_of_their_rows():
    tree, _ = fitted()
    editor = tree.edit(X, y).collapse(0).split(0, "debt", at=[1, 2])
    editor.relabel(int(tree.apply(LEVELS)[1]), "bad").merge_leaves()
    assert tree.predict_proba(LEVELS)[:, 0] == pytest.approx([0.05, 0.4, 0.4])
    editor.split(0, "debt", at=2)
    assert tree.predict_proba(LEVELS)[:, 0] == pytest.approx([0.125, 0.125, 0.6])
    assert tree.predict(LEVELS).tolist() == ["good", "good", "bad"]


def test_a_leaf_that_was_saved_with_probability_1_opens_so_until_it_is_relabelled(tmp_path):
    tree, leaves = fitted()
    graph = tree.getTree()
    graph.nodes[leaves[1]].update(prediction="bad", pinned=True, probabilities={"bad": 1.0, "good": 0.0})
    tree.setTree(graph).save(tmp_path / "tree.json")
    tree = load(tmp_path / "tree.json")
    assert tree.predict_proba(LEVELS)[:, 0] == pytest.approx([0.05, 1, 0.6])
    graph = tree.getTree()
    graph.nodes[leaves[1]]["prediction"] = "good"
    tree.edit(X, y).relabel(leaves[1], "good")
    for each in (tree, DecisionTree().setTree(graph)):
        assert each.predict_proba(LEVELS)[:, 0] == pytest.approx(RATES)


def test_a_divided_row_feels_only_a_label_that_is_against_the_probabilities():
    tree, leaves = fitted("id3")
    row, editor = {"debt": None}, tree.edit(X, y)
    editor.relabel(leaves[2], "bad")
    assert tree.classify(row) == "good"  # (5% + 20% + 60%) / 3
    editor.relabel(leaves[1], "bad")  # (5% + 100% + 60%) / 3
    explained = tree.explain(row)
    assert explained.prediction == tree.predict(pd.DataFrame([row]))[0] == "bad"
    assert explained.probabilities["bad"] == pytest.approx(np.mean(RATES))
    assert "counts wholly for its label" in str(explained)
    assert tree.evaluate(pd.DataFrame([row]), ["bad"]).accuracy == 1
    assert tree.counterfactual(row) == {"debt": 1}


def test_labels_out_of_a_constraints_order_are_warned_of():
    tree, leaves = fitted(monotonic_cst={"debt": 1})
    editor = tree.edit(X, y).relabel(leaves[1], "bad")
    with pytest.warns(GraphtreeWarning, match="debt"):
        editor.relabel(leaves[2], "good")
