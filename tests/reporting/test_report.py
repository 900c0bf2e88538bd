import re
import shutil
import sqlite3
import subprocess
import zipfile
from html import unescape

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graphtree import DecisionTree, GraphtreeError, RegressionTree
from graphtree.reporting import findings, pdf
from tests.editing.naive import estimator, flowchart, random_table

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")  # openpyxl, of data bars
SUFFIXES = ["xlsx", "html", "pdf"]
AWKWARD = ["=1+1", "<script>x</script>", "#panic()", "a!$B$1", "<r>x</r>", "晴 & \x1b"]


def text_of(path):
    if path.suffix == ".html":
        return unescape(re.sub(r"<[^>]*>", " ", path.read_text("utf-8")))
    if path.suffix == ".xlsx":
        return " ".join(str(cell) for sheet in openpyxl.load_workbook(path) for row in sheet.values for cell in row)
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    return subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, check=True).stdout.decode()


def table_on(sheet):
    """The rows of a sheet's segments, by heading."""
    rows = [row for row in sheet.values if row[1] is not None or row[2] is not None]
    return pd.DataFrame(rows[1:], columns=rows[0]).set_index("Segment")


def two_classes(seed):
    X, y = random_table(seed, "cart", rows=400)
    return X.assign(target=np.where(y == "c", "bad", "good"))


@pytest.fixture(scope="module")
def tree():
    rows = two_classes(0)
    return DecisionTree("cart", max_leaf_nodes=5, positive="bad").fit(rows.drop(columns="target"), rows["target"])


@pytest.fixture(scope="module")
def workbook(tree, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.xlsx"
    tree.report(path, two_classes(1))
    return path


@pytest.mark.parametrize(("sheet", "seed", "rate"), [("Segments", 0, "Rate of bad"), ("Validation", 1, "Rate")])
def test_the_segments_equal_a_recount(tree, workbook, sheet, seed, rate):
    rows, table = two_classes(seed), table_on(openpyxl.load_workbook(workbook)[sheet])
    order = tree.rules().sort_values("rate", ascending=False).index
    counted = (rows["target"] == "bad").groupby(tree.apply(rows)).agg(["size", "sum", "mean"]).loc[order]
    assert table.index.tolist() == [*(f"#{leaf}" for leaf in order), "All"]
    assert table["Rows"].tolist() == [*counted["size"], 400]
    assert table["Events"].tolist() == [*counted["sum"], counted["sum"].sum()]
    overall = counted["sum"].sum() / 400
    assert table[rate].tolist() == pytest.approx([*counted["mean"], overall])
    assert table["Lift"].tolist() == pytest.approx([*counted["mean"] / overall, 1])
    assert table["Cumulative capture"][:-1].tolist() == pytest.approx(list(counted["sum"].cumsum() / 400 / overall))


def test_the_workbook_has_scores_formats_native_charts_and_a_picture(tree, workbook):
    book = openpyxl.load_workbook(workbook)
    auc = next(row for row in book["Summary"].iter_rows() if row[0].value == "AUC")
    for cell, rows in zip(auc[1:3], (two_classes(0), two_classes(1)), strict=True):
        assert cell.value == pytest.approx(roc_auc_score(rows["target"] == "bad", tree.predict_proba(rows)[:, 0]))
    assert [cell.number_format for cell in book["Segments"][3][2:6]] == ["#,##0", "0.0%", "#,##0", "0.0%"]
    parts = zipfile.ZipFile(workbook).namelist()
    assert sum(name.startswith("xl/charts/chart") for name in parts) == 4
    assert "xl/media/image1.png" in parts


def test_its_sql_runs_as_copied(tree, workbook):
    query = "\n".join(row[0] for row in list(openpyxl.load_workbook(workbook)["SQL"].values)[2:])
    rows, database = two_classes(1), sqlite3.connect(":memory:")
    rows.to_sql("data", database)
    assert [row[-1] for row in database.execute(query)] == tree.apply(rows).tolist()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_users_text_stays_text(suffix, tmp_path):
    rows = pd.DataFrame({"=cmd": AWKWARD * 4, "a!$B$1": [AWKWARD[0], AWKWARD[3]] * 12})
    tree = DecisionTree("id3").fit(rows[["=cmd"]], rows["a!$B$1"])
    path = tmp_path / f"report.{suffix}"
    tree.report(path, rows, title="<r>#panic() & co</r>")
    text = text_of(path)
    assert all(word.replace("\x1b", "\\x1b") in text for word in [*AWKWARD, "<r>#panic() & co</r>"])
    if suffix == "html":
        assert "<script" not in path.read_text("utf-8")
    elif suffix == "xlsx":
        assert all(cell.data_type != "f" for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row)
        chart = zipfile.ZipFile(path).read("xl/charts/chart1.xml").decode()
        assert all(formula.startswith("'Chart data'!") for formula in re.findall("<c:f>(.*?)</c:f>", chart))


def test_it_tells_of_drift_settings_and_edits(tree, tmp_path):
    rows = two_classes(0)
    edited = DecisionTree(**tree.get_params()).setTree(tree.getTree())
    editor = edited.edit(rows).collapse(0).split(0, "count", at=2)
    low, high = edited.rules().index
    editor.relabel(low, "bad")
    edited.report(tmp_path / "r.html", rows[rows["count"] > 1].assign(target="bad"))
    text = text_of(tmp_path / "r.html")
    for words in (
        f"the rate differs from training beyond chance in segments #{high} and #{low}.",
        "higher rate, shrank",
        "Most segments (max_leaf_nodes)  5",
        "#0: the split on count was chosen by hand.",
        f"#{low}: the prediction was set by hand to bad.",
    ):
        assert words in text


@pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")
def test_a_constraint_is_vouched_for_only_while_the_tree_keeps_it(tmp_path):
    X, y = random_table(0, "regression")
    tree = RegressionTree("cart", max_depth=1, monotonic_cst={"count": 1}).fit(X[["count"]], y)
    tree.report(tmp_path / "kept.html")
    tree.edit(X, y).relabel(1, 99)
    tree.report(tmp_path / "broken.html")
    assert "Monotone in count  The prediction never falls as it rises" in text_of(tmp_path / "kept.html")
    assert "It breaks the monotone constraint on count." in text_of(tmp_path / "broken.html")
    assert "Monotone in count  Broken by hand" in text_of(tmp_path / "broken.html")


def lone(kind, y):
    return kind(max_depth=0).fit(pd.DataFrame({"count": [1, 2]}), pd.Series(y, name="target"))


def written_regression():
    graph = nx.DiGraph(flowchart(), target="target")
    nx.set_node_attributes(graph, {1: -1e20, 3: 0.0, 4: 2.5}, "prediction")
    return RegressionTree().setTree(graph)


@pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")
@pytest.mark.parametrize("validated", [False, True])
@pytest.mark.parametrize(
    ("make", "kind", "words"),
    [
        (lambda: estimator("regression").fit(*random_table(0, "regression")), "regression", "Actual against predicted"),
        (lambda: estimator("c4.5").fit(*random_table(0, "c4.5")), "c4.5", "class which the segment predicts"),
        (lambda: DecisionTree().setTree(flowchart()), "cart", "written by hand"),
        (written_regression, "regression", "written by hand"),
        (lambda: lone(DecisionTree, ["a", "b"]), "cart", "makes no split"),
        (lambda: lone(RegressionTree, [0.0, 0.0]), "regression", "makes no split"),
    ],
    ids=["regression", "three classes", "no counts", "no figures", "one leaf", "constant"],
)
def test_every_kind_of_tree_has_a_report(make, kind, words, validated, tmp_path):
    tree, (X, y) = make(), random_table(1, kind, rows=12)
    for suffix in SUFFIXES if validated else ["html"]:
        tree.report(tmp_path / f"r.{suffix}", X.join(y) if validated else None)
    text = text_of(tmp_path / "r.html")
    assert words in text
    assert ("No validation rows were given" in text) != validated
    assert not re.search(r"\b(nan|inf)\b", text)


def test_refusals_write_nothing(tree, tmp_path, monkeypatch):
    with pytest.raises(GraphtreeError, match=r"must end in \.xlsx, \.html or \.pdf"):
        tree.report(tmp_path / "r.docx")
    with pytest.raises(GraphtreeError, match="Unknown dialect"):
        tree.report(tmp_path / "r.pdf", dialect="oracle")
    monkeypatch.setattr(findings, "MAX_SEGMENTS", 2)
    with pytest.raises(GraphtreeError, match="leaves in a report"):
        tree.report(tmp_path / "r.pdf")
    assert not list(tmp_path.iterdir())


def test_a_pdf_leaves_out_a_long_query_whole(tree, tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "_LONGEST_CODE", 100)
    tree.report(tmp_path / "report.pdf")
    text = text_of(tmp_path / "report.pdf")
    assert "too long to print" in text
    assert "SELECT" not in text
