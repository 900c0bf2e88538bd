"""A policy that is built by pointing, in Chromium, and what is exported of it."""

import base64
import io
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from graphtree import load
from graphtree.cli.edit_opening import new_work, resumed_work
from graphtree.workbench.saving import read_work
from tests.drawing.conftest import browser  # noqa: F401
from tests.policy.loans import FEATURES, fitted, loans
from tests.workbench.conftest import MARKUP
from tests.workbench.test_browser import open_page, press, serving, settle  # noqa: F401
from tests.workbench.test_messages import asker

OPTIONS = "--algorithm cart --pruning none --max-leaf-nodes 5 --positive bad --ignore amount --ignore sex"


@pytest.fixture
def table(tmp_path):
    table = loans()[[*FEATURES, "amount", "sex", "outcome"]]
    table.to_csv(tmp_path / "loans.csv", index=False)
    return table


def totals(page):
    lines = page.locator(".figures").first.locator("tbody tr").all()
    return {line.locator("th").inner_text(): line.locator("td").all_inner_texts() for line in lines}


def test_a_policy_is_built_and_checked_by_pointing(table, tmp_path, open_page):  # noqa: F811
    with serving(tmp_path, "loans.csv", *OPTIONS.split(), "--sum", "amount") as server:
        page = open_page(server.address)
        press(page, "tab-policy")
        press(page, "measures")
        page.select_option(".menu [name=columns] >> nth=0", "amount")
        page.select_option(".menu [name=label]", label="bad")
        press(page, "submit")
        page.fill("[name=above]", MARKUP)
        page.fill("[name=below]", "accept")
        page.click(".choice >> nth=2")
        settle(page)
        page.fill("[name=above]", "decline")
        page.fill("[name=below]", "")
        page.press("[data-key=cutoffs]", "Home")
        page.press("[data-key=cutoffs]", "Enter")
        settle(page)
        # The totals follow an edit that moves rows from one action to another.
        before = totals(page)
        page.fill("[data-key=cut-text-0]", "25")
        page.keyboard.press("Tab")
        settle(page)
        press(page, "apply")
        assert totals(page) != before
        tree = load(tmp_path / "loans.tree.json")
        rows = table.assign(owed=table["amount"] * (table["outcome"] == "bad")).groupby(tree.decide(table))
        expected = {name: [f"{own[each].sum():,.0f}" for each in ("amount", "owed")] for name, own in rows}
        assert {name: cells[-2:] for name, cells in totals(page).items()} == expected
        assert set(expected) == {"accept", MARKUP, "decline"}
        assert list(tree.feature_names_in_) == FEATURES

        press(page, "action")
        page.fill("[name=assigned]", "refer")
        press(page, "submit")
        assert list(totals(page)) == ["refer"]
        press(page, "undo")
        press(page, "tab-checks")
        page.select_option("[name=by]", "sex")
        settle(page)
        shares = tree.evaluate(table, by="sex").by_group["share accept"]
        assert totals(page)["f"][-2] == f"{shares['f']:.1%}"
        press(page, "stability")
        assert "fitted again 50 times" in page.inner_text(".tab-body")
        assert page.locator(".decision", has_text="comes back").count() == page.inner_text(".tab-body").count("% *") > 0


def test_exports_have_the_actions_and_the_checks():
    tree, _ = fitted()
    ask, table = asker(tree.edit(loans(), validation=loans(100, 1))), loans(100, 1)
    assert "error" not in ask("best", actions=["accept", "decline", ""], payoffs=["profit", "0", ""])
    assert "Unknown column" in ask("checks", by="gender")["error"]
    assert ask("checks", by="sex")["by"] == ask("checks")["by"] == "sex"
    ask("stability")

    def exported(kind, form):
        return base64.b64decode(ask("export", kind=kind, form=form)["content"])

    assert {"Policy", "By group", "Stability"} <= set(
        pd.ExcelFile(io.BytesIO(exported("report", "xlsx")), engine="openpyxl").sheet_names
    )
    with closing(sqlite3.connect(":memory:")) as database:
        table[FEATURES].to_sql("data", database)
        assert pd.read_sql(exported("sql", "sqlite").decode(), database)["action"].tolist() == list(tree.decide(table))


@pytest.mark.parametrize("start", [{"algorithm": "cart"}, {"one_leaf": True}])
def test_the_script_and_the_saved_work_measure_an_ignored_column_too(table, tmp_path, monkeypatch, start):
    monkeypatch.chdir(tmp_path)
    workbench = new_work("loans.csv", "m.json", {"ignore": ["amount"], "sum": ["amount"], "holdout": 0.3, **start})
    workbench.handle({"type": "grow", "node": 0, "how": "all", "version": workbench.history.version})
    exec(workbench.script(), names := {})
    assert names["tree"].rules().equals(load("m.json").rules())
    assert "total amount" in names["tree"].rules()
    assert resumed_work("loans.csv", "m.json", read_work("m.json")).history.position == 2
