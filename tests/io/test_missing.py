"""Codes for a missing value are matched by their value, in every column or in one, and a tree remembers them."""

import datetime as dt

import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree, load, read_table
from tests.io.test_other_tools import rows


def gaps(frame):
    return frame.isna().sum().tolist()


@pytest.mark.parametrize("code", [-9999, "-9999", -9999.0])
@pytest.mark.parametrize("cell", ["-9999", "-9999.0", "-9999.00", "-9.999e3", "-9,999.0", "(9999)", " -9999 "])
def test_a_number_is_matched_however_it_is_written(saved, code, cell):
    frame = read_table(saved(f'x,y\n"{cell}",a\n2.5,b\n9999,c\n'), missing=[code])
    assert frame["x"].fillna(0).tolist() == [0, 2.5, 9999]


def test_a_decimal_comma_hides_no_code(saved):
    assert gaps(read_table(saved("x;y\n-999,0;a\n2,5;b\n"), missing=[-999])) == [1, 0]


@pytest.mark.parametrize("code", ["1900-01-01", dt.date(1900, 1, 1), pd.Timestamp("1900-01-01")])
def test_a_date_is_matched_however_it_is_written(saved, code):
    days = pd.DataFrame({"closed": pd.to_datetime(["1900-01-01", "2020-01-31"]), "y": ["a", "b"]})
    zoned = days.assign(closed=days["closed"].dt.tz_localize("UTC"))
    for content in (days.to_parquet(), zoned.to_parquet(), days.to_csv(index=False, date_format="%d/%m/%Y %H:%M")):
        assert gaps(read_table(saved(content), missing=[code])) == [1, 0]


def test_a_code_has_no_say_in_the_kind_of_its_column(saved):
    frame = read_table(saved("day,city,y\n-999.0,-999.0,a\n2024-01-31,Oslo,b\n"), missing=[-999])
    assert (gaps(frame), frame["day"].dtype.kind) == ([1, 1, 0], "M")


def test_declared_columns_keep_their_types(saved):
    grade = pd.Categorical(["low", "unknown", "high"], ["low", "high", "unknown"], ordered=True)
    frame = read_table(saved(pd.DataFrame({"n": [1, 9, 3], "grade": grade}).to_parquet()), missing=[9, "unknown"])
    assert (gaps(frame), frame["grade"].cat.categories.tolist()) == ([1, 1], ["low", "high"])


def test_codes_by_column(saved):
    path = saved("income,visits,y\n-1,-1,a\n99,99,b\n5,0,none\n")
    frame = read_table(path, missing={"income": [-1], "visits": 99, None: ["none"]})
    assert rows(frame) == [[None, -1, "a"], [99, None, "b"], [5, 0, None]]
    with pytest.raises(GraphtreeError, match="Did you mean 'income'"):
        read_table(path, missing={"incme": [-1]})


@pytest.mark.parametrize(
    ("missing", "said"), [([-1, -99], "No cell holds .* '-99'"), ({"y": [-1]}, "No cell of column 'y' holds .* '-1'")]
)
def test_a_code_that_matches_nothing_is_told(saved, missing, said):
    with pytest.warns(GraphtreeWarning, match=said) as warned:
        read_table(saved("x,y\n-1,2\n3,4\n"), missing=missing)
    assert len(warned) == 1


def test_a_tree_remembers_the_codes_of_its_columns_and_its_target(saved, tmp_path):
    missing = {"x": [-1], "y": [999]}
    table = read_table(saved("x,y\n" + "-1.0,50\n1,10\n2,20\n" * 4 + "2,999\n"), missing=missing).dropna(subset="y")
    RegressionTree("cart").fit(table[["x"]], table["y"]).save(tmp_path / "model.json")
    tree = load(tmp_path / "model.json")
    assert tree.predict(pd.DataFrame({"x": [-1, None, 1]})).tolist() == [50, 50, 10]
    assert gaps(read_table(saved("x,y\n-1,-1\n999,999\n"), like=tree)) == [1, 1]
    assert gaps(read_table(saved("x,y\n1,10\n"), like=tree, missing=missing)) == [0, 0]  # and no warning


def test_a_marker_that_became_a_class_stays_one(saved):
    table = read_table(saved("x,y\n1,9\n2,a\n"), missing={"y": [9]}).fillna("9")
    tree = DecisionTree("cart").fit(table[["x"]], table["y"])
    assert read_table(saved("x,y\n1,9\n"), like=tree)["y"].tolist() == ["9"]
