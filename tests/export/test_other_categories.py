"""Of a column of many categories, a model names only those that the tree must tell from a new one."""

import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeWarning, load
from tests.export.samples import RISKY, flowchart, senders
from tests.workbench.test_messages import asker


def addresses(text):
    return set(re.findall(r"[a-z]+\d+@example", text))


NEEDED = addresses(" ".join(RISKY))


@pytest.fixture
def tree():
    return DecisionTree(positive="bad", max_leaf_nodes=3).fit(*senders())


def test_no_model_code_picture_or_report_names_the_others(tree, tmp_path):
    X, y = senders(seed=1)
    tree.save(tmp_path / "tree.json")
    tree.to_graphml(tmp_path / "tree.graphml")
    tree.draw(tmp_path / "tree.html")
    tree.report(tmp_path / "report.html", X.assign(y=y))
    texts = [path.read_text("utf-8") for path in tmp_path.iterdir()]
    texts += [*map(tree.to_code, ["python", "javascript", "excel"]), tree.to_sql("rows"), str(tree)]
    for text in [*texts, pickle.dumps(tree).decode("latin-1")]:
        assert addresses(text) == NEEDED
    assert addresses(str(tree.evaluate(X, y))) == set()
    assert "620 in all" in (tmp_path / "report.html").read_text("utf-8")
    assert load(tmp_path / "tree.json").apply(X).tolist() == tree.apply(X).tolist()


def test_its_own_rows_go_where_they_were_counted_without_a_warning(tree):
    X, y = senders()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert pd.Series(tree.apply(X)).value_counts().to_dict() == tree.rules()["rows"].to_dict()
        assert tree.classify({"sender": "new", "age": 20}) == "good"
    assert not tree.evaluate(X, y).columns["new_flagged"].any()
    assert "sender is any other" in str(tree)
    assert tree.rules()["rule"].str.contains("sender is anything but regular0@").any()


def test_a_fixed_list_keeps_every_category_and_its_warning():
    X = pd.DataFrame({"state": np.repeat([f"S{code}" for code in range(56)], 25)})
    tree = DecisionTree("cart").fit(X, X["state"] < "S2")
    assert len(tree.getTree().graph["features"][0]["categories"]) == 56
    with pytest.warns(GraphtreeWarning, match="never met"):
        tree.classify({"state": "Calif."})
    thin = DecisionTree("cart").fit(X[::5], X["state"][::5] < "S2")
    assert len(thin.getTree().graph["features"][0]["categories"]) == 12


def test_new_ones_are_counted_in_a_column_of_many(tmp_path):
    X = pd.DataFrame({"sender": np.repeat([f"regular{each}@example" for each in range(70)], 9)})
    tree = DecisionTree("id3").fit(X, X["sender"].to_numpy() < "regular4")
    rows = pd.DataFrame({"sender": [f"new{each}@example" for each in range(90)], "y": True})
    with pytest.warns(GraphtreeWarning, match="never met"):
        evaluation = tree.evaluate(rows)
    with pytest.warns(GraphtreeWarning, match="never met"):
        tree.report(tmp_path / "report.html", rows)
    assert "does not name in 100% of rows: 90 in all" in str(evaluation)
    assert "new0@" not in str(evaluation) + (tmp_path / "report.html").read_text("utf-8")


def test_a_category_that_would_be_taken_for_a_named_one_stays():
    others = ["7", "BOB", *(f"other {each}" for each in range(70))]
    tree = flowchart("c", [({"values": ["007", "bob"]}, "a"), ({"values": others, "missing_share": 1}, "b")])
    assert tree.getTree().graph["features"][0]["categories"] == ["007", "7", "BOB", "bob"]
    rows = pd.DataFrame({"c": ["007", *others]})
    assert tree.predict(rows).tolist() == ["a"] + ["b"] * 72
    assert "c = 7, BOB or missing or other" in str(tree)
    assert tree.to_dict() == {"c": {("007", "bob"): "a", ("7", "BOB", None): "b"}}
    with pytest.warns(GraphtreeWarning, match="never met"):
        assert DecisionTree().setTree(tree.to_dict()).predict(rows).tolist() == ["a"] + ["b"] * 72


def test_the_editor_takes_the_others_from_its_rows(tree, tmp_path):
    X, y = senders()
    tree.save(tmp_path / "tree.json")
    groups = [[*RISKY, "regular1@example"], sorted(set(X["sender"]) - {*RISKY, "regular1@example"})]
    editor = tree.edit(X, y).split(0, "sender", at=groups)
    assert addresses(repr(tree.getTree().graph)) == NEEDED | {"regular1@example"}
    assert tree.getTree().nodes[1]["rows"] == X["sender"].isin(groups[0]).sum()
    replayed = load(tmp_path / "tree.json")
    exec(editor.script(), {"editor": replayed.edit(X, y)})
    assert str(replayed) == str(tree)

    before = tree.apply(X).tolist()
    editor.split(0, "sender", at=groups, missing=0)
    assert tree.apply(X).tolist() == before
    assert addresses(str(tree)) == set(groups[1])


def test_the_workbench_shows_every_category_in_its_group(tree):
    X, y = senders()
    ask = asker(tree.edit(X, y))
    for _ in range(2):  # before an edit, and after one
        draft = ask("column", node=0, column=0)["preview"]["draft"]
        assert sorted(map(len, draft["groups"])) == [10, 620]
        assert "error" not in ask("split", node=0, column=0, draft=draft)
        assert addresses(repr(tree.getTree().graph)) == NEEDED


def test_queries_know_of_the_others(tree):
    X, _ = senders()
    always_bad = DecisionTree().setTree("bad")
    for every in (tree.compare(always_bad), tree.compare(always_bad, X)):
        regions = every[every["prediction"] == "good"]
        assert regions["rule"].str.startswith("sender is anything but").all()
        assert addresses(" ".join(regions["rule"])) == NEEDED
    assert regions["rows"].sum() == (tree.predict(X) == "good").sum()
    row = {"sender": RISKY[0], "age": 20}
    assert tree.counterfactual(row) == {"sender": None}
