import json
import pickle

import numpy as np
import pandas as pd
import pytest

import graphtree
from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning
from tests.policy.loans import FEATURES, MEASURES, fitted, loans


def test_a_class_limits_a_measure_to_its_rows():
    tree, editor = fitted()
    table = loans()
    bad = table[table["outcome"] == "bad"]
    editor.collapse(0).measure(
        owed=("amount", "sum", "bad"), usual=("amount", "mean", "bad"), part=(("amount", "amount"), "ratio", "bad")
    )
    expected = [bad["amount"].sum(), bad["amount"].mean(), bad["amount"].sum() / table["amount"].sum()]
    assert tree.rules()[["owed", "usual", "part"]].iloc[0].tolist() == pytest.approx(expected)
    assert tree.evaluate(table).leaves["owed"].tolist() == [expected[0]]
    assert tree.evaluate(table.drop(columns="outcome")).leaves["owed"].isna().all()


def test_none_removes_a_measure_and_the_script_replays_it_all():
    tree, editor = fitted()
    editor.measure(**MEASURES, **{"坏账 'x'": ("loss", "sum")}).measure(age=None).assign(1, "accept")
    editor.assign_best({"accept": "profit", "decline": 0}).assign_cutoff(tree.rules().index[0], below="refer")
    assert "age" not in tree.rules()
    by_script, other = fitted()
    exec(editor.script(), {"editor": other})
    by_data, other = fitted()
    other.replay(json.loads(json.dumps(tree.getTree().graph["edit_calls"])))
    assert by_script.rules().equals(tree.rules())
    assert by_data.rules().equals(tree.rules())


def test_a_saved_model_has_the_sums_and_the_actions_and_no_row(tmp_path):
    tree, editor = fitted()
    editor.measure(**MEASURES, owed=("amount", "sum", "bad")).assign_best({"接受": "profit", "decline": 0})
    tree.save(tmp_path / "tree.json")
    tree.to_graphml(tmp_path / "tree.graphml")
    copies = [graphtree.load(tmp_path / name) for name in ("tree.json", "tree.graphml")]
    for other in [*copies, pickle.loads(pickle.dumps(tree)), DecisionTree().setTree(tree.getTree())]:
        assert other.rules().equals(tree.rules())
    assert {len(sums) for _, own in tree.getTree().nodes(data="measures") for sums in own.values()} == {1, 2}


def test_an_edit_on_rows_without_the_column_drops_the_measure_and_undo_brings_it_back():
    tree, editor = fitted()
    editor.measure(**MEASURES)
    editor = tree.edit(loans().drop(columns=["loss", "profit"]))
    with pytest.warns(GraphtreeWarning, match=r"Dropped the measure 'loss_rate', 'gain'.* no column 'loss', 'profit'"):
        editor.collapse(1)
    assert tree.rules().columns[-2:].tolist() == ["balance", "age"]
    editor.undo()
    assert "gain" in tree.rules()


def test_an_edit_on_new_amounts_counts_every_node_again():
    tree, editor = fitted()
    editor.measure(balance=("amount", "sum"))
    before = tree.rules()["balance"]
    tree.edit(loans().eval("amount = 2 * amount")).assign(0, "accept")
    assert tree.rules()["balance"].equals(2 * before)


def test_the_user_may_sort_their_table_while_the_editor_is_open():
    table = loans()
    tree, editor = fitted(table=table)
    expected = table.groupby(tree.apply(table))["amount"].sum()
    table.sort_values("amount", inplace=True)
    editor.measure(balance=("amount", "sum"))
    assert tree.rules()["balance"].sort_index().tolist() == expected.tolist()


def test_a_graph_changed_by_hand_keeps_its_measures_only_while_they_hold():
    tree, editor = fitted()
    editor.collapse(0).split(0, "debt", at=[25, 35]).measure(balance=("amount", "sum"))
    first, second, third = tree.rules().index
    relabelled, moved, bereft = tree.getTree(), tree.getTree(), tree.getTree()
    relabelled.nodes[first]["action"] = "accept"
    assert "balance" in DecisionTree().setTree(relabelled).rules()
    moved.edges[0, first]["high"] = moved.edges[0, second]["low"] = 20
    bereft.remove_node(third)
    for graph in (moved, bereft):
        with pytest.warns(GraphtreeWarning, match="Dropped the measure 'balance'"):
            assert "balance" not in DecisionTree().setTree(graph).rules()


def test_arrays_are_measured_by_their_columns_names():
    X = np.column_stack([np.arange(8.0), np.arange(8.0) ** 2])
    tree = DecisionTree("cart").fit(X, X[:, 0] > 3)
    tree.edit(X, X[:, 0] > 3).measure(total=("x1", "sum"))
    assert tree.rules()["total"].tolist() == tree.evaluate(X).leaves["total"].tolist() == [14, 126]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"balance": ("amout", "sum")}, "Measure 'balance': Unknown column 'amout'. Did you mean 'amount'"),
        ({"balance": ("amount", "median")}, "Unknown kind of measure 'median'"),
        ({"balance": "amount"}, r"give \(column, 'sum'\)"),
        ({"balance": ("amount", "ratio")}, "a ratio takes two columns"),
        ({"balance": ("grade", "sum")}, "Measure 'balance': .*'grade'"),
        ({"balance": ("day", "mean")}, "Measure 'balance': .*'day'"),
        ({"balance": ("wild", "sum")}, "'wild' is infinity, or too large, in row 1"),
        ({"balance": ("w", "sum")}, "'w' is the sample_weight, so it would count twice"),
        ({"balance": ("amount", "sum", "worse")}, "'worse'"),
        ({"rate": ("amount", "sum")}, "have a column of that name"),
        ({"share": ("amount", "sum")}, "have a column of that name"),
        ({"balance": None}, "no measure to remove"),
        ({}, "Name a measure"),
    ],
)
def test_a_measure_that_cannot_be_counted_is_refused_and_changes_nothing(given, message):
    tree, editor = fitted("divided and weighted", loans().assign(wild=np.inf).query("index > 0").assign(w=2.0))
    before = tree.tree_
    with pytest.raises(GraphtreeError, match=message):
        editor.measure(**given)
    assert tree.tree_ is before


def test_a_regression_measures_its_target_and_has_no_class_to_limit_one_to():
    tree, editor = fitted("mean of groups")
    editor.measure(lost=("loss", "mean"))
    assert tree.rules()["lost"].tolist() == pytest.approx(tree.rules()["prediction"].tolist())
    with pytest.raises(GraphtreeError, match="has no classes"):
        editor.measure(owed=("amount", "sum", "bad"))


def test_groups_without_actions_or_a_target_have_the_share_of_each_prediction():
    tree, _ = fitted()
    table = loans(200, 1)
    groups = tree.evaluate(table[[*FEATURES, "sex"]], by="sex").by_group
    expected = pd.Series(tree.predict(table) == "bad").groupby(table["sex"], dropna=False).mean()
    assert groups["share bad"].tolist() == pytest.approx(expected.tolist())
    assert "auc" not in groups


def test_a_column_that_cannot_group_is_refused():
    tree, _ = fitted()
    with pytest.raises(GraphtreeError, match=r"by: Unknown column 'sx'. Did you mean 'sex'"):
        tree.evaluate(loans(), by="sx")
    with pytest.raises(GraphtreeError, match="1,200 values in 'id' to group by are past the limit"):
        tree.evaluate(loans(1200).assign(id=range(1200)), by="id")
