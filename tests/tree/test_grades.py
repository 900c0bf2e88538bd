"""A grade that an order skips goes with the one before it."""

import warnings

import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, read_table
from graphtree.table.grades import skipped_grades


@pytest.mark.parametrize(
    ("order", "skipped"),
    [
        (["G3", "G5"], {"G4": "G3"}),
        (["G5", "G3", "G2"], {"G4": "G5"}),
        (["A1", "A2", "A3", "B2", "B3", "C1", "C2"], {"B1": "A3", "C3": "C2"}),
        (["A", "B", "D", "not rated"], {"C": "B"}),
        (["level 8", "level 9", "level 11"], {"level 10": "level 9"}),
        (["07级", "09级", "10级"], {"08级": "07级"}),
        (
            ["2023-Q3", "2023-Q4", "2024-Q1", "2024-Q3", "2024-Q4"],
            {"2024-Q2": "2024-Q1"} | dict.fromkeys(["2023-Q1", "2023-Q2"], "2023-Q3"),
        ),
        ([-2, -1, 1], {"0": -1}),
        ([12, 24, 36, 60], {"48": 36}),
        ([0.5, 1.0, 1.5, 2.5], {"2": 1.5}),
        (["1", "2", "4", "5+"], {"3": "2"}),
        # No scale can be told.
        (["S", "M", "L"], {}),
        (["L", "M", "H"], {}),
        (["G1", "G5", "G3"], {}),
        (["low", "mid", "top"], {}),
        ([1, 5, 10**14], {}),
        ([False, True], {}),
        (["G1"], {}),
    ],
)
def test_the_skipped_grades(order, skipped):
    assert skipped_grades(order) == skipped


@pytest.fixture
def tree(tmp_path):
    grades = {"G1": 60, "G2": 60, "G3": 20, "G5": 20}
    lines = [f"{grade},{'bad' if grade > 'G2' else 'good'}" for grade, rows in grades.items() for _ in range(rows)]
    (tmp_path / "loans.csv").write_text("\n".join(["grade,y", *lines]))
    table = read_table(tmp_path / "loans.csv", order={"grade": None})
    return DecisionTree("cart").fit(table[["grade"]], table["y"])


def test_it_needs_no_warning_and_is_explained_by_its_own_name(tree):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert tree.predict(pd.DataFrame({"grade": ["G4"]})).tolist() == ["bad"]
        assert "grade is G4, which goes with G3 or G5" in str(tree.explain({"grade": "G4"}))


@pytest.mark.parametrize("grade", ["G9", "H1"])
def test_a_grade_without_a_place_is_still_warned_of(tree, grade):
    with pytest.warns(GraphtreeWarning, match="never met"):
        assert tree.classify({"grade": grade}) == "good"


def test_a_branch_cannot_list_it_in_its_neighbours_place(tree, tmp_path):
    graph = tree.getTree()
    graph.edges[0, 2]["values"] = ["G4", "G5"]
    with pytest.raises(GraphtreeError, match="Unknown category 'G4'"):
        tree.setTree(graph)
    with pytest.raises(GraphtreeError, match="category 'G4'"):
        tree.edit(pd.read_csv(tmp_path / "loans.csv")).split(0, "grade", at=[["G4"], ["G1"]])
