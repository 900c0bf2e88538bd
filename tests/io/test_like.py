"""With `like`, each column is read as the tree knows it."""

import networkx as nx
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, read_table
from graphtree.io import read_file
from graphtree.table.schema import Feature
from graphtree.tree.model import Tree


def tree_of(*features, classes=("no", "yes")):
    graph = nx.DiGraph(target="y", task="classification" if classes else "regression", costs=None, algorithm=None)
    graph.graph.update(classes=list(classes), features=[feature.to_attributes() for feature in features])
    graph.add_nodes_from((node, {"feature": feature.name}) for node, feature in enumerate(features))
    return Tree(graph)


@pytest.mark.parametrize(
    ("categories", "cell", "expected"),
    [
        (("no", "yes"), "YES", "yes"),
        (("Yes", "yes"), "yes", "yes"),
        (("New York", "Oslo"), "New\xa0York", "New York"),
        (("甲(1)", "乙"), "甲（１）", "甲(1)"),
        (("AA", "Aa"), "aa", "aa"),
        (("007", "120"), "120", "120"),
        (("007", "120"), "7", "007"),
        (("1", "2"), "1.0", "1"),
        (("1.1", "2.0"), "1.10", "1.10"),
        ((7, 120), "007", 7),
        ((1.5, 2.5), "1,5", 1.5),
        ((0.1, 0.2), "10%", 0.1),
        ((False, True), "TRUE", True),
        (("false", "true"), "TRUE", "true"),
        (("NA", "EU"), "NA", "NA"),
        ((1, 2), "NA", None),
        (("bus", "tram"), "", None),
        (("bus", "tram"), "ferry", "ferry"),
        ((" padded",), "padded ", " padded"),
        (("2024-01-31",), "31/01/2024", "2024-01-31"),
    ],
)
def test_a_cell_becomes_the_category_that_the_tree_knows(saved, categories, cell, expected):
    tree = tree_of(Feature("x", "category", categories), classes=categories)
    frame = read_file(saved(f"x;y;other\n{cell};{cell};a\n"), like=tree).frame
    for column in (frame["x"], frame["y"]):
        value = None if column.isna()[0] else column.tolist()[0]
        assert (value, type(value)) == (expected, type(expected))


def test_numbers_and_dates_are_not_guessed_afresh(saved):
    features = [Feature("code", "number"), Feature("gap", "number"), Feature("day", "date")]
    tree = tree_of(*features, Feature("pay", "number", range=(500, 9000)), classes=())
    frame = read_table(saved("code;gap;day;pay;y\n007;NA;20240131;1.234;05\n"), like=tree)
    assert frame.fillna(-1).iloc[0].tolist() == [7, -1, pd.Timestamp("2024-01-31"), 1234, 5]
    with pytest.raises(GraphtreeError, match="'code' holds numbers, but 'many' on line 2"):
        read_table(saved("code,y\nmany,1\n"), like=tree)


def test_columns_that_the_tree_does_not_know_cause_no_refusal(saved):
    text = "x,day,size,size,\n1,01/02/2024,1,Yes,\n2,01/03/2024,2,yes,aside\n3,01/04/2024,big,yes,\n"
    frame = read_table(saved(text), like=tree_of(Feature("x", "number")))
    assert frame["x"].tolist() == [1, 2, 3]
    assert frame["day"][0] == "01/02/2024"


def test_names_are_matched_loosely(saved):
    tree = tree_of(Feature("body_mass", "number"))
    with pytest.warns(GraphtreeWarning, match="'Body Mass' as 'body_mass'"):
        assert read_table(saved("Body Mass\n3\n"), like=tree).columns.tolist() == ["body_mass"]
    assert read_table(saved("3,no\n"), like=tree, header_line=0).columns.tolist() == ["body_mass", "y"]


def test_parquet_is_read_as_the_tree_knows_it(saved):
    tree = tree_of(Feature("code", "category", ("007", "120")), Feature("x", "number"))
    content = pd.DataFrame({"code": [120], "x": ["2.5"], "tags": [["a"]]}).to_parquet()
    assert read_table(saved(content), like=tree).iloc[0].tolist()[:2] == ["120", 2.5]


def test_each_row_alone_predicts_as_it_did_in_training(saved):
    from graphtree import DecisionTree

    rows = ["007,yes,1.5,a", "120,yes,2,b", "007,no,3,c", "120,no,NA,d"]
    table = read_table(saved("\n".join(["code,member,x,y", *rows])))
    tree = DecisionTree("id3").fit(table.drop(columns="y"), table["y"])
    for row in rows[:3]:
        frame = read_file(saved(f"code,member,x\n{row[:-2].upper()}\n"), like=tree).frame
        assert tree.predict(frame).tolist() == [row[-1]]


def test_categories_that_the_tree_does_not_test_are_read_as_in_training(saved):
    path = saved("x,region,colour,y\n1,NA,red,a\n1,EU,RED,a\n2,NA,red,b\n2,EU,red,b\n")
    table = read_file(path).frame
    tree = DecisionTree().fit(table.drop(columns="y"), table["y"])
    pd.testing.assert_frame_equal(read_file(path, like=tree).frame, table)
