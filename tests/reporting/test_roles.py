"""Reports of rows that have weights, frequencies or groups."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graphtree import DecisionTree, GraphtreeError, load, read_table
from graphtree.reporting.findings import Findings
from tests.reporting.test_report import table_on, text_of

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")  # openpyxl, of data bars


def loans(seed, rows=600):
    random = np.random.default_rng(seed)
    debt = random.integers(0, 4, rows)
    is_bad = random.random(rows) < 0.1 + 0.15 * debt
    amount = random.integers(1, 50, rows) * np.where(is_bad, 300, 100)
    return pd.DataFrame({"debt": debt, "amount": amount, "y": np.where(is_bad, "bad", "good")})


def fitted(rows, **roles):
    return DecisionTree("cart", pruning="none", positive="bad").fit(rows.drop(columns="y"), rows["y"], **roles)


def workbook_of(tree, validation, folder):
    tree.report(folder / "r.xlsx", validation)
    return openpyxl.load_workbook(folder / "r.xlsx")


@pytest.mark.parametrize(("sheet", "seed", "rate"), [("Segments", 0, "Rate of bad"), ("Validation", 1, "Rate")])
def test_rows_are_counted_and_rates_weighted(sheet, seed, rate, tmp_path):
    tree, rows = fitted(loans(0), sample_weight="amount"), loans(seed)
    book = workbook_of(tree, loans(1), tmp_path)
    table, is_bad = table_on(book[sheet]), rows["y"] == "bad"
    segment = pd.Series(tree.apply(rows)).map("#{}".format)
    for name, figures in table.iterrows():
        inside = (segment == name) | (name == "All")
        assert (figures["Rows"], figures["Weight"]) == (inside.sum(), rows["amount"][inside].sum())
        assert figures[rate] == pytest.approx(np.average(is_bad[inside], weights=rows["amount"][inside]))
        assert figures["Share"] == pytest.approx(np.average(inside, weights=rows["amount"]))
    auc = next(row for row in book["Summary"].values if row[0] == "AUC")[1 + seed]
    assert auc == pytest.approx(roc_auc_score(is_bad, tree.predict_proba(rows)[:, 0], sample_weight=rows["amount"]))
    assert ("Weights (sample_weight)", "amount") in list(book["Settings"].values)


def test_rows_without_weights_meet_unweighted_figures(tmp_path):
    rows = loans(0)
    book = workbook_of(fitted(rows, sample_weight="amount"), rows.drop(columns="amount"), tmp_path)
    table = table_on(book["Validation"])
    assert table["Training rate"].tolist() == pytest.approx(table["Rate"].tolist())
    assert table.loc["All", "Rate"] == pytest.approx((rows["y"] == "bad").mean())
    training, validation = next(row for row in book["Summary"].values if row[0] == "AUC")[1:3]
    assert training == pytest.approx(validation)
    assert "unweighted figures" in text_of(tmp_path / "r.xlsx")


def test_frequencies_give_the_tables_of_the_rows_written_out(tmp_path):
    tables = [loans(seed).drop(columns="amount") for seed in (0, 1)]
    counted = [table.value_counts().reset_index(name="n") for table in tables]
    plain, brief = (
        workbook_of(fitted(training, **roles), validation, tmp_path)
        for (training, validation), roles in ((tables, {}), (counted, {"frequency": "n"}))
    )
    for sheet in ("Segments", "Validation"):
        pd.testing.assert_frame_equal(table_on(brief[sheet]), table_on(plain[sheet]))


def test_copies_within_groups_neither_narrow_an_interval_nor_lower_the_limit_of_psi(tmp_path):
    once = [loans(seed).drop(columns="amount").assign(customer=np.arange(600) + 600 * seed) for seed in (0, 1)]
    copied = [table.loc[table.index.repeat(5)] for table in once]
    trees = fitted(once[0].drop(columns="customer")), fitted(copied[0], groups="customer")
    pairs = list(zip(trees, (once[1], copied[1]), strict=True))
    plain, grouped = (table_on(workbook_of(*pair, tmp_path)["Validation"]).drop(index="All") for pair in pairs)
    assert grouped["Effective rows"].tolist() == pytest.approx(plain["Rows"].tolist(), rel=0.05)
    assert grouped["95% low"].tolist() == pytest.approx(plain["95% low"].tolist(), abs=0.005)
    assert "come in 600 groups" in text_of(tmp_path / "r.xlsx")
    limits = [Findings(tree.tree_, {}, validation).chance_psi for tree, validation in pairs]
    assert limits[1] == pytest.approx(limits[0], rel=0.25)


@pytest.mark.parametrize("as_arrays", [False, True])
def test_validation_may_be_a_table_and_its_targets(as_arrays, tmp_path):
    tree, rows = fitted(loans(0).drop(columns="amount")), loans(1).drop(columns="amount")
    X, y = (rows[["debt"]].to_numpy(), rows["y"].tolist()) if as_arrays else (rows[["debt"]], rows["y"])
    tree.report(tmp_path / "whole.html", rows)
    tree.report(tmp_path / "pair.html", (X, y))
    assert text_of(tmp_path / "pair.html") == text_of(tmp_path / "whole.html")
    with pytest.raises(GraphtreeError, match=r"validation rows.*600.*599"):
        tree.report(tmp_path / "pair.html", (X, y[1:]))


def test_a_saved_model_reports_the_columns_that_its_fit_ignored(tmp_path):
    loans(0).assign(note="x").to_csv(tmp_path / "loans.csv", index=False)
    fitted(read_table(tmp_path / "loans.csv", ignore=["note", "amount"])).save(tmp_path / "model.json")
    assert ("Ignored", "amount, note") in list(
        workbook_of(load(tmp_path / "model.json"), None, tmp_path)["Settings"].values
    )
