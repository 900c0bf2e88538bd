"""The handler, with no transport: what it shows is what an edit then gives."""

import base64
import json
import re
import sys
import threading
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import graphtree.workbench
from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree, load
from graphtree.errors import warn
from graphtree.kernels.criteria import CRITERIA
from graphtree.text import amount
from graphtree.workbench.handler import Origin
from graphtree.workbench.phrases import PHRASES
from graphtree.workbench.saving import ModelFile, SavedWork


def asker(editor, file=None):
    workbench = editor.workbench(Origin(file=file and ModelFile(str(file), SavedWork("rows.csv", {}))))
    workbench.save()

    def ask(kind, /, **given):
        reply = workbench.handle({"type": kind, "version": workbench.status()["version"], **given})
        return json.loads(json.dumps(reply, allow_nan=False))

    ask.workbench = workbench
    return ask


@pytest.mark.parametrize("kind", ["id3", "c4.5", "cart", "auto", "regression"])
def test_a_preview_is_what_the_split_gives(loans, kind):
    table = loans.assign(bad=(loans["bad"] == "yes") * 100.0 + loans.index % 7) if kind == "regression" else loans
    tree = RegressionTree("cart") if kind == "regression" else DecisionTree(kind, costs={"yes": 2})
    weights = np.tile([0.25, 0.5], 200) if kind == "cart" else None
    editor = tree.edit(table[:400], sample_weight=weights, validation=table[400:]).split(0, "income", 30_000)
    ask = asker(editor)
    for column, missing in enumerate([0, "own", "auto", 1, "auto"]):
        where = {"node": 1, "column": column}
        draft = ask("column", **where)["preview"]["draft"]
        draft = ask("preview", **where, draft=draft, best=3)["draft"] | {"missing": missing}
        preview = ask("preview", **where, draft=draft)
        assert "error" not in ask("split", **where, draft=draft)
        graph, leaves = tree.getTree(), tree.evaluate(table[400:]).leaves
        assert [(branch["rows"], branch["validationRows"]) for branch in preview["branches"]] == [
            (amount(graph.nodes[child]["rows"]), amount(leaves["rows"][child])) for child in graph[1]
        ]
        gain = graph.nodes[1]["gain"]
        assert preview["gain"] == (
            f"{gain / graph.nodes[1]['impurity']:.1%}" if kind == "regression" else f"{gain:.4f}"
        )
        assert ask("column", **where)["preview"]["isInPlace"]


@pytest.mark.parametrize("is_mean", [False, True])
def test_chaid_ranks_by_its_test_and_offers_its_merging(loans, is_mean):
    table = loans.assign(bad=(loans["bad"] == "yes") + loans["income"].isna() * 3.0) if is_mean else loans
    tree = (RegressionTree if is_mean else DecisionTree)("chaid", min_samples_leaf=20)
    editor = tree.edit(table)
    ask, ranked = asker(editor), editor.candidates(0)
    columns = ask("node", node=0)["columns"]
    assert [each["name"] for each in columns] == ranked["feature"].tolist()
    assert [float(each["gain"]) for each in columns] == pytest.approx(ranked["p_value"].tolist(), rel=0.05, abs=0)
    for shown, best in zip(columns, ranked.itertuples(), strict=True):
        where = {"node": 0, "column": shown["position"]}
        opening = ask("column", **where)["preview"]
        preview = ask("preview", **where, draft=opening["draft"] | {"missing": "auto"}, best=10)
        assert opening["gain"] == preview["gain"]
        assert "error" not in ask("split", **where, draft=preview["draft"])
        assert tree.getTree().nodes[0]["statistic"] == pytest.approx(best.statistic)
        assert preview["gain"].startswith(shown["gain"])
        assert preview["gain"].endswith(f"= {best.statistic:,.2f}")
        assert ask("column", **where)["preview"]["isInPlace"]


def test_the_gain_curve_is_the_gain_of_each_cut(loans):
    table = loans[["opened", "bad"]]
    tree = DecisionTree("cart")
    editor = tree.edit(table)
    chart = asker(editor)("column", node=0, column=0)
    gains = []
    for _, text in chart["stops"][::20]:
        editor.split(0, "opened", text)
        gains.append(tree.getTree().nodes[0]["gain"])
    curve = np.array(chart["preview"]["curve"][::20])
    assert curve == pytest.approx(np.array(gains) * curve.max() / max(gains), abs=3e-3)


@pytest.mark.parametrize(
    "values",
    [
        [1.0] * 60,
        [np.inf, -np.inf, *range(58)],
        [0] * 9000 + list(range(30)),
        np.linspace(1e-9, 2e-9, 60),
        1e15 + np.arange(60),
        [-1e308, 1e308] * 5 + list(range(50)),
        np.linspace(0, 1, 60, dtype=np.float32),
        [None, 1.0] * 30,
        [None, "a"] * 30,
        [True, False] * 30,
        pd.date_range("2024-01-01", periods=60, freq="37s", tz="UTC"),
        pd.Categorical(range(600), ordered=True),
    ],
)
def test_any_column_has_a_chart_whose_stops_can_be_cut_at(values):
    X = pd.DataFrame({"x": values, "row": np.arange(len(values)) % 7})
    ask = asker(DecisionTree("cart").edit(X, np.arange(len(X)) % 3).split(0, "row", 99))
    assert "error" not in ask("node", node=2)  # It has no rows.
    chart = ask("column", node=1, column=0)
    assert "error" not in chart
    for _, text in chart.get("stops", [])[::9]:
        branches = ask("preview", node=1, column=0, draft={"cuts": [text], "missing": "auto"})["branches"]
        assert "0" not in [branch["rows"] for branch in branches]


def test_each_size_has_the_score_that_the_plot_gives(loans):
    train, held_out = loans[:400], loans[400:]
    tree = DecisionTree("cart", pruning="none", max_leaf_nodes=9, positive="yes").fit(train.iloc[:, :-1], train["bad"])
    editor = tree.edit(train, validation=held_out)
    ask = asker(editor)
    points = ask("sizes")["points"]
    assert (points[0]["size"], points[-1]["size"]) == (1, 9)
    for point in points[:-1]:
        ask("resize", size=point["size"])
        assert (tree.getNumLeafs(), editor.script().count("\n")) == (point["size"], 1)
        for name, rows in (("training", train), ("validation", held_out)):
            assert point[name] == pytest.approx(roc_auc_score(rows["bad"], tree.predict_proba(rows)[:, 1]))


def test_a_stale_or_refused_edit_changes_nothing_and_a_warning_is_passed_on(loans, monkeypatch):
    tree = DecisionTree("cart")
    editor = tree.edit(loans)
    ask = asker(editor)
    editor.split(0, "grade", "B")
    assert ask("collapse", node=0, version=0)["isStale"]
    assert "needs validation rows" in ask("prune")["error"]
    assert "not a whole number" in ask("grow", node=0, how="fit", max_leaf_nodes="0.5")["error"]
    assert "Unknown message" in ask("editor")["error"]
    assert editor.script().count("\n") == 1
    monkeypatch.setattr(editor, "collapse", lambda node: warn("Mind the gap."))
    assert [ask("collapse", node=0)["warnings"] for _ in range(2)] == [["Mind the gap."]] * 2


def test_each_step_has_its_score_and_an_idle_edit_keeps_what_can_be_redone(loans):
    train, held_out, tree = loans[:400], loans[400:], DecisionTree("cart", positive="yes")
    ask, aucs = asker(tree.edit(train, validation=held_out)), []
    for cut in ("20000", "60000"):
        state = ask("split", node=0, column=0, draft={"cuts": [cut], "missing": "auto"})
        aucs.append(round(roc_auc_score(held_out["bad"], tree.predict_proba(held_out)[:, 1]), 3))
    assert state["scores"][0]["validation"]["change"] == {"text": f"−{aucs[0] - aucs[1]:.3f}", "isBetter": False}
    assert [(step["title"], step["score"]["text"]) for step in state["steps"][1:]] == [
        ("Split #0 on income at 20000", f"AUC {aucs[0]:.3f}"),
        ("Split #0 on income at 60000", f"AUC {aucs[1]:.3f}"),
    ]
    ask("undo")
    assert "Every split does better" in ask("prune")["note"]
    assert ask("redo")["steps"] == state["steps"]


def test_many_classes_keep_their_colours_through_an_edit(loans):
    ask = asker(DecisionTree("cart").edit(loans[["income"]], loans["income"].rank().fillna(0).astype(int) // 50))
    assert ask("state")["legend"] == ask("grow", node=0, how="all", max_leaf_nodes="5")["legend"]


def test_growing_tells_its_progress_and_can_be_cancelled(loans):
    tree = DecisionTree("cart")
    ask, others = asker(tree.edit(loans)), []

    def from_another_page():
        others.append(ask("node", node=0))
        ask("cancel")

    def on_status():
        if ask.workbench.status()["progress"]:
            thread = threading.Thread(target=from_another_page)
            thread.start()
            thread.join()

    ask.workbench.listen(on_status)
    assert ask("grow", node=0, how="all")["isCancelled"]
    assert others[0]["isBusy"]
    assert (tree.getNumLeafs(), ask.workbench.status()["progress"]) == (1, None)


def test_a_file_that_is_not_the_workbenchs_own_is_kept_until_it_is_told(loans, tmp_path):
    path = tmp_path / "model.json"
    path.write_text("mine")
    ask = asker(DecisionTree("cart").edit(loans), path)
    assert ask("grow", node=0, how="one")["status"]["saving"]["isInTheWay"]
    assert path.read_text() == "mine"
    assert ask("save", replace=True)["status"]["saving"]["isSaved"]
    ask("grow", node=1, how="one")
    assert load(path).getNumLeafs() == 3
    path.chmod(0o444)
    assert "read-only" in ask("undo")["status"]["saving"]["error"]
    path.chmod(0o644)
    path.write_text("another program's")
    assert not ask("undo")["status"]["saving"]["isSaved"]
    assert path.read_text() == "another program's"


def test_a_model_of_other_rows_is_shown_with_these_and_exported_as_it_is(loans, tmp_path):
    tree = DecisionTree("cart", max_depth=2).fit(loans.iloc[:, :-1], loans["bad"])
    with pytest.warns(GraphtreeWarning, match="not the rows"):
        ask = asker(tree.edit(loans[:250]))
    assert "of 250 rows" in ask("state")["drawing"]["nodes"][0]["spoken"]
    starts = {"model json": b"{", "picture svg": b"<svg", "report xlsx": b"PK", "rules xlsx": b"PK", "sql duckdb": b""}
    files = {
        name: base64.b64decode(ask("export", kind=name.split()[0], form=name.split()[1])["content"]) for name in starts
    }
    assert all(files[name].startswith(start) for name, start in starts.items())
    assert files["sql duckdb"].decode() == tree.to_sql("data", "duckdb", leaf=True, probabilities=True)
    (tmp_path / "model.json").write_bytes(files["model json"])
    assert load(tmp_path / "model.json").to_text() == tree.to_text()
    formula = base64.b64decode(ask("export", kind="code", form="excel_probability")["content"]).decode()
    assert formula.startswith("=IF(")
    assert '"yes"' not in formula
    assert "Unknown export" in ask("export", kind="picture", form="../png")["error"]


def test_a_chinese_workbench_says_nothing_in_english(example, tmp_path):
    def texts(value, key=""):
        if isinstance(value, dict):
            return [text for name, each in value.items() for text in texts(each, name)]
        if isinstance(value, list):
            return [text for each in value for text in texts(each, key)]
        is_shown = key in (
            "title",
            "heading",
            "headings",
            "rule",
            "label",
            "at",
            "text",
            "figure",
            "leaves",
            "action",
            "note",
            "error",
            "spoken",
            "source",
            "missingRoute",
            "tip",
        )
        return [re.sub("<[^>]*>|&gt;|AUC|KS", "", value)] if is_shown and isinstance(value, str) else []

    melons = example("watermelon2a")
    editor = DecisionTree("cart", language="zh").edit(melons, validation=melons)
    ask = asker(editor, tmp_path / "tree.json")
    assert ask("hello")["phrases"]["undo"] == "撤销"
    replies = [ask("grow", node=0, how="all"), ask("prune"), ask("state"), ask("segments"), ask("sizes")]
    replies += [ask("node", node=1), ask("rows", node=1), ask("column", node=0, column=0)]
    assert len(shown := texts(replies)) > 100
    assert re.findall("[A-Za-z]{2,}", " ".join(shown)) == []
    assert load(tmp_path / "tree.json").language == "zh"


def test_the_catalogue_has_every_phrase_that_is_asked_for():
    sources = [path.read_text("utf-8") for path in Path(graphtree.workbench.__file__).parent.rglob("*.[pj][ys]")]
    asked = set(re.findall(r'\b(?:say|count)\(\s*"(\w+)"', "".join(sources)))
    assert len(asked) > 80
    assert asked - set(PHRASES) == set()


def labels(preview):
    return [branch["label"] for branch in preview["branches"]]


@pytest.mark.parametrize(
    ("values", "typed", "cut"),
    [
        (range(0, 99_000, 1000), "50,000", "50000"),
        (range(0, 99_000, 1000), "$20,000", "20000"),
        (np.linspace(0, 9, 99), "1,5", "1.5"),
        (np.linspace(0, 0.9, 99), "20%", "0.2"),
        (np.linspace(0, 30, 99), "20 %", "20"),
        (pd.date_range("2023-01-01", periods=99), "2023/03/15", "2023-03-15"),
        (pd.date_range("2023-01-01", periods=99), "2023年3月15日", "2023-03-15"),
        (pd.date_range("2023-01-01", periods=99), "01/02/2023", None),
        (range(99), "fifty", None),
    ],
)
def test_a_cut_is_typed_as_the_axis_or_a_file_writes_it(values, typed, cut):
    ask = asker(DecisionTree("cart", language="zh").edit(pd.DataFrame({"x": values}), np.arange(99) % 2))
    preview = ask("preview", node=0, column=0, draft={"cuts": [typed], "missing": "auto"})
    if cut is None:
        assert not re.search("[a-z]{2}", preview["fault"].replace(typed, ""))
    else:
        assert (preview["draft"]["cuts"], "fault" in preview) == ([cut], False)


@pytest.mark.parametrize("step", ["1h", "3600500ms"])
def test_on_times_a_day_is_cut_at_its_end(step):
    times = pd.Series(pd.date_range("2024-03-01 23:59:59", periods=240, freq=step))
    tree = DecisionTree("cart")
    ask = asker(tree.edit(times.to_frame("at"), np.arange(240) % 2))
    for text, rows in (("2024-03-05", times < "2024-03-06"), ("2024-03-05 00:00", times <= "2024-03-05")):
        ask("split", node=0, column=0, draft={"cuts": [text], "missing": "auto"})
        assert tree.getTree().nodes[1]["rows"] == rows.sum()
        assert ask("column", node=0, column=0)["preview"]["isInPlace"]


def test_missing_values_stay_with_the_values_that_they_were_sent_to(loans):
    ask = asker(DecisionTree("cart").edit(loans))

    def route(column, before, after, **request):
        key = "cuts" if column == 0 else "groups"
        drafts = {"before": {key: before, "missing": 1}, "draft": {key: after, "missing": 1}}
        return ask("preview", node=0, column=column, **drafts, **request)["draft"]["missing"]

    assert route(0, ["40000"], ["40000", "15000"]) == route(0, ["40000"], ["40000"], add=True) == 2
    assert route(0, ["15000", "40000"], ["40000"]) == 0
    assert route(0, ["40000"], ["9000"]) == 1
    assert route(1, [[0, 1, 2, 3], [4, 5, 6, 7, 8]], [[0, 1, 2], [4, 5, 6, 7, 8], [3]]) == 1
    assert route(1, [[0], [4, 5, 6], [1, 2, 3, 7, 8]], [[4, 5, 6], [0, 1, 2, 3, 7, 8]]) == 0


def test_the_tree_has_the_previews_groups_in_its_order_and_the_list_the_split_in_use(loans):
    ask, random = asker(DecisionTree("cart").edit(loans)), np.random.default_rng(0)
    for _ in range(6):
        groups = [sorted(part.tolist()) for part in np.array_split(random.permutation(9), 3)]
        draft = {"groups": groups, "missing": int(random.integers(3))}
        preview = ask("preview", node=0, column=1, draft=draft)
        ask("split", node=0, column=1, draft=draft)
        assert labels(ask("column", node=0, column=1)["preview"]) == labels(preview)
    ask("split", node=0, column=0, draft={"cuts": ["1"], "missing": 1})
    assert [each["at"] for each in ask("node", node=0)["columns"] if each["isTested"]] == ["≤ 1"]
    assert ask("column", node=0, column=0)["preview"]["caution"] == "No training row takes branch 1."


@pytest.mark.parametrize("kind", ["c4.5", "weighted", "regression"])
def test_the_size_plot_has_the_headers_scores(loans, kind):
    table = loans.assign(income=loans["income"].mask(loans.index % 3 == 0))
    table.insert(0, "w", loans.index % 5 + 1)
    table = table.assign(bad=(loans["bad"] == "yes") * 100.0 + loans.index % 7) if kind == "regression" else table
    tree = RegressionTree("cart") if kind == "regression" else DecisionTree("c4.5")
    editor = tree.edit(table[:300], sample_weight="w" if kind == "weighted" else None, validation=table[300:])
    ask = asker(editor.grow(0, pruning="none", max_depth=3))
    points = ask("sizes")["points"]
    for point in points[:: len(points) // 4]:
        header = ask("resize", size=point["size"])["scores"][0]
        assert [f"{point[name]:z.3f}" for name in ("training", "validation")] == [
            header[name]["text"] for name in ("training", "validation")
        ]


def test_rows_are_observations_with_the_weight_beside_them_and_rates_are_weighted(loans):
    table = loans.assign(w=loans["income"].fillna(1), n=loans.index % 3 + 1)
    rows = table[:400].drop(columns="bad"), table["bad"][:400]
    editor = DecisionTree("cart", positive="yes").edit(*rows, "w", table[400:], frequency="n")
    ask = asker(editor)
    preview = ask("preview", node=0, column=3, draft={"cuts": ["1"], "missing": "auto"})["branches"][0]
    ask("split", node=0, column=3, draft={"cuts": ["1"], "missing": "auto"})
    for rows, sample, suffix in zip((table[:400], table[400:]), ask("node", node=1)["samples"], (0, 1), strict=True):
        own = rows[rows.iloc[:, 3] <= 1]
        weights = own["w"] * own["n"]
        rate = f"{np.average(own['bad'] == 'yes', weights=weights):.1%}"
        assert (sample["sizes"], sample["figure"]) == (
            f"{own['n'].sum()} rows · weight {weights.sum():,.0f}",
            f"{rate} yes",
        )
        keys = ("validationRows", "validation") if suffix else ("rows", "figure")
        assert [preview[key] for key in keys] == [str(own["n"].sum()), rate]
    assert ask("rows", node=1)["headings"][:3] == ["bad", "Weight", "Frequency"]
    assert "Weight" in ask("segments")["headings"]


def test_an_edit_says_what_it_cost_and_in_the_pages_own_words(loans):
    tree = DecisionTree("cart", pruning="none", max_leaf_nodes=5, min_samples_leaf=30, monotonic_cst={"income": -1})
    ask = asker(tree.edit(loans, validation=loans).split(0, "income", [18_000, 25_000]))
    before = ask("state")["scores"][0]["validation"]["text"]
    merged = ask("merge")
    assert merged["note"].startswith("Merged across the whole tree")
    assert f"AUC (validation) went from {before} to {merged['scores'][0]['validation']['text']}." in merged["note"]
    cuts = ["6000", "7000", "20000", "20100"]
    warnings = ask("split", node=0, column=0, draft={"cuts": cuts, "missing": "auto"})["warnings"]
    assert [each.split(" is under")[0].split(",")[0] for each in warnings] == [
        "This edit breaks the monotone constraint on 'income'",
        f"Leaf #{min(tree.tree_.leaves, key=lambda leaf: tree.tree_.node(leaf).rows)}",
    ]
    leaves = tree.tree_.leaves
    assert "at its size limit" in ask("grow", node=leaves[-1], how="fit")["warnings"][0]
    assert "past that limit" in ask("grow", node=0, how="fit", max_leaf_nodes="2")["error"]
    for leaf in leaves:
        ask("relabel", node=leaf, prediction=0)
    assert ask("grow", node=0, how="fit")["error"].startswith("Every leaf below #0")
    draft = {"cuts": ["5", "5.0"], "missing": "auto"}
    assert "same value" in ask("preview", node=0, column=0, draft=draft)["fault"]


def test_growing_a_relabelled_leaf_says_that_the_label_goes(loans):
    ask = asker(DecisionTree("cart").edit(loans).relabel(0, "yes"))
    assert "set by hand at #0 is gone" in ask("grow", node=0, how="one")["note"]


def test_an_edit_in_python_is_refused_while_the_page_grows(loans):
    tree = DecisionTree("cart")
    editor = tree.edit(loans)
    ask, refusals = asker(editor), []

    def in_a_cell():
        with pytest.raises(GraphtreeError, match="is growing") as refusal:
            editor.split(0, "opened")
        refusals.append(refusal)

    def on_status():
        if ask.workbench.status()["progress"] and not refusals:
            thread = threading.Thread(target=in_a_cell)
            thread.start()
            thread.join()

    ask.workbench.on_status = on_status
    ask("grow", node=0, how="all", max_depth="2")
    assert (len(refusals), editor.script().count("\n"), tree.getNumLeafs()) == (1, 1, 4)


def test_in_colab_growing_keeps_to_the_main_thread(loans, monkeypatch):
    from graphtree.workbench.widget import WorkbenchWidget

    monkeypatch.setitem(sys.modules, "google.colab", None)
    widget, senders = WorkbenchWidget(DecisionTree("cart").edit(loans).workbench(), Mock()), []
    monkeypatch.setattr(widget, "send", lambda _: senders.append(threading.current_thread()))
    widget._receive(None, {"id": 1, "message": {"type": "grow", "node": 0, "how": "one", "version": 0}}, [])
    assert senders == [threading.main_thread()]


def test_a_new_criterion_needs_nothing_of_the_workbench(loans, monkeypatch):
    monkeypatch.setitem(CRITERIA, "twin", CRITERIA["gini"]._replace(name="twin", score="twin_gain"))
    node = asker(DecisionTree("cart", criterion="twin").edit(loans))("node", node=0)
    assert node["gainName"] == "twin gain"
    assert node["columns"] == asker(DecisionTree("cart").edit(loans))("node", node=0)["columns"]
