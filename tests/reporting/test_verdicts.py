"""No two figures of a report seem to disagree without a word of why."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from graphtree import DecisionTree, RegressionTree
from graphtree.reporting.findings import Findings
from tests.reporting.test_report import table_on, text_of

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")  # openpyxl, of data bars


def shops(sizes, seed=0):
    shop = np.repeat(np.arange(len(sizes)), sizes)
    return pd.DataFrame({"shop": shop, "sales": 100 + 10 * shop + np.random.default_rng(seed).normal(size=len(shop))})


def by_shop(sizes):
    rows = shops(sizes)
    return RegressionTree("cart", pruning="none").fit(rows[["shop"]], rows["sales"])


@pytest.mark.parametrize(
    ("training", "validation", "words"),
    [
        ([20] * 40, [2, 6] * 20, "chance alone can give up to"),
        ([60] * 40, [22, 45] * 20, "Together, though, their small changes"),
        ([5000, 5000], [4500, 5500], "the change is small, though real"),
    ],
)
def test_psi_is_squared_with_the_tests_of_shares(training, validation, words, tmp_path):
    by_shop(training).report(tmp_path / "r.html", shops(validation, 1))
    assert words in text_of(tmp_path / "r.html")


def test_chance_passes_the_limit_of_psi_about_once_in_twenty():
    random, passed = np.random.default_rng(0), 0
    for _ in range(60):
        training, validation = (random.multinomial(rows, [1 / 30] * 30) for rows in (600, 100))
        findings = Findings(by_shop(training).tree_, {}, shops(validation))
        passed += findings.evaluation.psi > findings.chance_psi
    assert 1 <= passed <= 7


def test_an_interval_without_the_training_figure_is_marked(tmp_path):
    by_shop([10] * 40).report(tmp_path / "r.xlsx", shops([30] * 40, 1))
    table = table_on(openpyxl.load_workbook(tmp_path / "r.xlsx")["Validation"]).drop(index="All")
    shown = table[["Training mean", "95% low", "95% high"]].astype(float).round(1)
    is_outside = ~shown["Training mean"].between(shown["95% low"], shown["95% high"])
    assert is_outside.any()
    assert (table["Against training"].eq("within chance †") == is_outside).all()
    assert "seem to disagree" in text_of(tmp_path / "r.xlsx")


def test_the_top_segments_are_told_of_when_the_first_has_no_rows(tmp_path):
    by_shop([10] * 4).report(tmp_path / "r.html", shops([10, 20, 10, 0]))
    assert "The top 2 segments hold 25.0% of the validation rows" in text_of(tmp_path / "r.html")


def test_a_ranking_tree_says_once_what_all_its_leaves_predict(tmp_path):
    rows = pd.DataFrame({"debt": np.repeat([1, 2, 3], 100), "y": "good"})
    rows.loc[[0, *range(100, 110), *range(200, 230)], "y"] = "bad"
    DecisionTree("cart", pruning="none", positive="bad").fit(rows[["debt"]], rows["y"]).report(tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    told = [
        cell for name in ("Outline", "Segments") for row in book[name].values for cell in row if "good" in str(cell)
    ]
    assert len(told) == 1


@pytest.mark.parametrize("suffix", ["html", "xlsx"])
def test_no_score_is_minus_zero(suffix, tmp_path):
    rows = shops([50])
    by_shop([50]).report(tmp_path / f"r.{suffix}", rows.assign(sales=rows["sales"] + 0.01))
    scores = re.search(r"R²\s+(\S+)\s+(\S+)", text_of(tmp_path / f"r.{suffix}"))
    assert set(scores.groups()) <= {"0", "0.000"}


@pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")
@pytest.mark.parametrize(("senders", "is_named"), [(4, True), (300, False)])
def test_new_categories_are_named_only_in_a_column_of_few(senders, is_named, tmp_path):
    rows = pd.DataFrame({"sender": [f"old{row % senders}" for row in range(3000)]})
    rows["y"] = rows["sender"].isin(["old0", "old1"]).map({True: "spam", False: "ham"})
    tree = DecisionTree("cart", pruning="none").fit(rows[["sender"]], rows["y"])
    tree.report(tmp_path / "r.html", rows.assign(sender="ann@example.org"))
    assert ("ann@example.org" in text_of(tmp_path / "r.html")) == is_named
