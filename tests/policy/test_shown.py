"""A policy in text, pictures and reports."""

import html
import re

import networkx as nx
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError
from graphtree.export.migrations import migrated
from tests.policy.loans import fitted, loans
from tests.test_language import english_in, shown_in


@pytest.fixture(scope="module")
def policy():
    """Its root was forced on a weak column."""
    tree, editor = fitted()
    editor.split(0, "years", at=4, missing=0).measure(balance=("amount", "sum"))
    low, high = tree.rules().index
    editor.assign(low, "<b>&").assign(high, "accept")
    return tree, tree.stability(loans(), resamples=4)


def totals(table):
    return [f"{total:,.0f}" for total in table["amount"].groupby(table["years"] > 4).sum()]


def test_text_and_pictures_have_each_leafs_action_and_measures(policy, tmp_path):
    tree, stability = policy
    _, low, high = tree.to_text().splitlines()
    assert re.search(rf"→ <b>&  \(.*balance {totals(loans())[0]}\)", low)
    assert re.search(rf"→ accept  \(.*balance {totals(loans())[1]}\)", high)
    tree.draw(tmp_path / "tree.svg", validation=loans(100, 1), stability=stability)
    picture = (tmp_path / "tree.svg").read_text("utf-8")
    assert "<b>" not in picture
    expected = ["→ <b>&", "comes back in 0% of refits", *totals(loans()), *totals(loans(100, 1))]
    assert [words for words in expected if words not in html.unescape(picture)] == []


def test_leaves_of_one_action_have_one_colour():
    tree, editor = fitted()
    editor.assign_best({"accept": "profit", "decline": 0})
    fills = dict(re.findall(r'n(\d+) \[.*fillcolor="(#\w+)"', tree.to_dot()))
    pairs = {(action, fills[str(leaf)]) for leaf, action in tree.rules()["action"].items()}
    assert len(pairs) == len(set(fills.values())) == 2


@pytest.mark.filterwarnings("ignore::UserWarning:openpyxl")
def test_the_workbook_has_each_actions_totals_as_numbers(policy, tmp_path):
    tree, _ = policy
    tree.report(tmp_path / "report.xlsx", loans(100, 1))
    sheet = pd.read_excel(tmp_path / "report.xlsx", "Policy", header=None, engine="openpyxl")
    found = [line.dropna().iloc[-1] for _, line in sheet.iterrows() if line.dropna().tolist()[:1] == ["accept"]]
    assert found == [table["amount"][table["years"] > 4].sum() for table in (loans(), loans(100, 1))]


def test_a_report_refuses_groups_without_rows_and_anything_else_as_stability(policy, tmp_path):
    with pytest.raises(GraphtreeError, match="groups need validation rows"):
        policy[0].report(tmp_path / "report.html", by="sex")
    with pytest.raises(GraphtreeError, match="stability is what"):
        policy[0].report(tmp_path / "report.html", stability=True)


def test_nothing_of_a_chinese_policy_is_in_english(tmp_path):
    table = loans()[["debt", "years", "amount", "sex", "outcome"]].set_axis([*"债龄额性果"], axis=1)
    table = table.replace({"bad": "坏", "good": "好", "f": "女", "m": "男"})
    tree = DecisionTree("cart", positive="坏", pruning="none", max_depth=2, language="zh")
    tree.fit(table[["债", "龄"]], table["果"]).edit(table).measure(坏账=("额", "sum", "坏")).assign(1, "通过")
    stability = tree.stability(table, resamples=4)
    tree.report(tmp_path / "report.html", table, by="性", stability=stability)
    page = shown_in((tmp_path / "report.html").read_text("utf-8"))
    printed = f"{tree}{stability}{tree.evaluate(table, by='性').text('', cutoffs=True)}"
    assert english_in(printed) == set()
    assert english_in(page[page.rindex("各分群", 0, page.index("是类别为")) : page.rindex("被使用的比例")]) == set()


def test_an_older_models_own_attributes_are_not_taken_for_a_policy():
    graph = nx.DiGraph(measures="mine")
    graph.add_node(0, prediction="a", action=5)
    graph = DecisionTree().setTree(migrated(graph, 2)).getTree()
    assert (graph.graph["user_measures"], graph.nodes[0]["user_action"]) == ("mine", 5)
