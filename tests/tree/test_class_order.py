"""An ordered target keeps its order wherever classes are shown, and changes nothing that is computed."""

import re

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, load, read_table

ORDER = ["low", "medium", "high"]


@pytest.fixture
def table(tmp_path):
    x = np.arange(90)
    pd.DataFrame({"x": x, "risk": np.array(ORDER)[x // 30]}).to_csv(tmp_path / "risks.csv", index=False)
    return read_table(tmp_path / "risks.csv", order={"risk": [*ORDER, "extreme"]})


@pytest.fixture
def tree(table):
    return DecisionTree("cart").fit(table[["x"]], table["risk"])


def test_text_pictures_and_tables_have_the_order(tree, table, tmp_path):
    tree.edit(table).collapse(2 if tree.getTree()[2] else 1)
    tree.save(tmp_path / "tree.json")
    tree.to_graphml(tmp_path / "tree.graphml")
    for each in (tree, load(tmp_path / "tree.json"), load(tmp_path / "tree.graphml")):
        assert "low: 30, medium: 30, high: 30" in str(each)
    confusion = tree.evaluate(table).confusion
    assert confusion.index.tolist() == confusion.columns.tolist() == ORDER
    assert confusion.equals(
        pd.crosstab(
            table["risk"].astype(str).rename("actual"), pd.Series(tree.predict(table), name="predicted")
        ).reindex(index=ORDER, columns=ORDER, fill_value=0)
    )
    tree.draw(tmp_path / "tree.svg")
    words = re.findall(r">(low|medium|high)<", (tmp_path / "tree.svg").read_text("utf-8"))
    assert ORDER in (words[:3], words[-3:])  # the legend


def test_classes_and_probabilities_stay_sorted_for_scikit_learn(tree, table):
    unordered = DecisionTree("cart").fit(table[["x"]], table["risk"].astype(str))
    assert tree.classes_.tolist() == ["high", "low", "medium"]
    assert (tree.predict_proba(table) == unordered.predict_proba(table)).all()
    assert tree.to_sql("rows", probabilities=True) == unordered.to_sql("rows", probabilities=True)
    assert "class_order" not in unordered.getTree().graph


def test_on_dask(tree, table):
    rows = pytest.importorskip("dask.dataframe").from_pandas(table, npartitions=2)
    assert str(DecisionTree("cart").fit(rows[["x"]], rows["risk"])) == str(tree)


def test_an_order_of_other_classes_is_refused(tree):
    graph = tree.getTree()
    graph.graph["class_order"] = ["low", "middle"]
    with pytest.raises(GraphtreeError, match="'middle'"):
        tree.setTree(graph)
