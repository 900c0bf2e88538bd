import sqlite3

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning
from tests.policy.loans import FEATURES, KINDS, edit_at_random, fitted, loans


@pytest.fixture
def banded():
    """Three bands of debt, which all predict one class."""
    tree, editor = fitted()
    editor.collapse(0).split(0, "debt", at=[20, 30], missing=0)
    low, middle, high = tree.rules().index
    editor.assign([low, middle], "accept").assign(high, "decline")
    assert set(tree.rules()["prediction"]) == {"good"}
    return tree, editor


def test_an_action_changes_no_prediction_and_a_leaf_without_one_gives_none():
    tree, editor = fitted("divided")
    table = loans()
    probabilities, predictions = tree.predict_proba(table), tree.predict(table)
    assert tree.decide(table).tolist() == [None] * len(table)
    editor.assign(1, "accept")
    assert set(tree.decide(table)) == {"accept", None}
    assert (tree.predict_proba(table) == probabilities).all()
    assert (tree.predict(table) == predictions).all()
    editor.assign(0, None)
    assert "action" not in tree.rules()


def test_splitting_growing_pruning_and_merging_change_nobodys_action(banded):
    tree, editor = banded
    table = loans()
    decided = tree.decide(table).tolist()
    assert decided == np.where(table["debt"] > 30, "decline", "accept").tolist()
    editor.merge_leaves()
    assert tree.getNumLeafs() == 2
    for edit in (
        lambda: editor.split(tree.rules().index[0], "grade"),
        lambda: editor.grow(0, max_depth=4, pruning="none"),
        lambda: editor.prune(loans(100, 2)),
        editor.merge_leaves,
    ):
        edit()
        assert tree.decide(table).tolist() == decided


def test_growing_keeps_a_learnt_split_that_parts_two_actions():
    tree, editor = fitted()
    editor.assign_best({"accept": "profit", "decline": 0})
    decided = tree.decide(loans()).tolist()
    editor.grow(0, pruning="cost-complexity", cp=0.9)
    assert tree.decide(loans()).tolist() == decided


def test_actions_stay_on_their_leaves_when_a_cut_above_moves(banded):
    tree, editor = banded
    editor.split(0, "debt", at=[20, 35])
    assert tree.decide(loans()).tolist() == np.where(loans()["debt"] > 35, "decline", "accept").tolist()


def test_replacing_leaves_of_different_actions_warns_that_the_new_ones_have_none(banded):
    tree, editor = banded
    with pytest.warns(GraphtreeWarning, match="different actions, so leaf 0 has none"):
        editor.collapse(0)
    assert "action" not in tree.rules()


def test_a_leaf_without_rows_gets_the_best_action_of_the_node_above():
    tree, editor = fitted()
    editor.collapse(0).split(0, "debt", at=500, missing=0).assign_best({"accept": -1, "decline": 0})
    assert tree.rules()[["rows", "action"]].to_numpy().tolist() == [[300, "decline"], [0, "decline"]]


@pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_sql_code_and_compare_give_the_actions_of_decide_after_random_edits(kind):
    (tree, editor), (earlier, other) = fitted(kind), fitted(kind)
    random, table = np.random.default_rng(len(kind)), loans(150, 1)[FEATURES]
    for _ in range(6):
        edit_at_random(tree, editor, random)
    editor.split(tree.rules().index[0], "debt", at=30).assign_best({"accept": "profit", "it's no": 100})
    other.assign(1, "accept")
    decided = tree.decide(table)
    with sqlite3.connect(":memory:") as database:
        table.to_sql("loans", database, index=False)
        assert [row[-1] for row in database.execute(tree.to_sql("loans"))] == decided.tolist()
    database.close()
    exec(tree.to_code("python"), code := {})
    assert [code["action"](row) for row in table.to_dict("records")] == decided.tolist()

    def swaps(frame):
        frame = frame.fillna({"action": "-", "other_action": "-"}).query("action != other_action and rows > 0")
        return frame.groupby(["action", "other_action"])["rows"].sum().to_dict()

    by_row = pd.DataFrame({"action": decided, "other_action": earlier.decide(table), "rows": 1})
    assert swaps(tree.compare(earlier, table)) == swaps(by_row) != {}


def test_compare_finds_a_region_whose_action_alone_differs(banded):
    tree, editor = banded
    earlier = DecisionTree().setTree(tree.getTree())
    editor.assign(tree.rules().index[1], "refer")
    regions = earlier.compare(tree)
    assert regions[["rule", "action", "other_action"]].to_numpy().tolist() == [["20 < debt ≤ 30", "accept", "refer"]]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda editor: editor.assign(1, 5), "An action is text"),
        (lambda editor: editor.assign(1, " "), "An action is text"),
        (lambda editor: editor.assign(99, "accept"), "no node 99"),
        (lambda editor: editor.assign_best({}), "payoffs is a dict"),
        (lambda editor: editor.assign_best({"accept": "proft"}), "payoff of 'accept': Unknown column 'proft'"),
        (lambda editor: editor.assign_best({"accept": np.nan}), "payoff of 'accept' must be"),
        (lambda editor: editor.assign_cutoff(0, "decline"), "Node 0 is a decision"),
    ],
)
def test_an_action_that_cannot_be_given_is_refused(edit, message):
    tree, editor = fitted()
    with pytest.raises(GraphtreeError, match=message):
        edit(editor)
    assert "action" not in tree.rules()


def test_a_missing_payoff_is_told_of():
    _, editor = fitted()
    with pytest.warns(GraphtreeWarning, match=r"'debt' is missing in .* rows, where 'accept' is taken to pay 0"):
        editor.assign_best({"accept": "debt", "decline": 25})


def test_many_classes_have_cutoffs_only_for_one_that_is_named():
    table = loans()
    tree = DecisionTree("cart", pruning="none", max_leaf_nodes=4).fit(table[["amount", "loss"]], table["grade"])
    assert tree.evaluate(table).cutoffs is None
    top = tree.evaluate(table, positive="D").cutoffs.index[0]
    with pytest.raises(GraphtreeError, match="Name that class with positive"):
        tree.edit(table).assign_cutoff(top, "call")
    tree.edit(table).assign_cutoff(top, "call", positive="D")
    assert tree.rules("D").sort_values("rate")["action"].tolist() == [None, None, None, "call"]
