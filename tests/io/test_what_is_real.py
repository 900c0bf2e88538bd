"""Tidying never destroys what a cell means."""

import pytest

from graphtree.io import read_file


@pytest.fixture
def column(saved):
    """Reads cells as one column of a table, and gives their values and the notes."""

    def read(cells, **options):
        reading = read_file(saved("x,y\n" + "".join(f'"{cell}",k\n' for cell in cells)), **options)
        return reading.frame["x"].tolist(), " ".join(reading.notes)

    return read


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Mild", "Severe"],
        ["NA", "EU", "AS"],
        ["NA", "NA"],
        ["007", "012", "345"],
        ["110101199003071234", "110101199003071235"],
        ["110101199003071234", "11010119900307123X", "110101199003071236"],
        ["+8613800138000", "+8613800138001"],
        ["true", "false"],
        ["A+", "A-", "+", "-"],
        ["08:30", "17:45"],
        ["1.2.10", "1.3.11"],
        ["1-5", "6-10", "11-20"],
        ["3G", "4G", "5G"],
        ["1st", "2nd", "3rd", "4th", "5th"],
        ["(1)", "(2)"],
        ["0x1F", "0x20"],
        ["Total", "Shell", "Total"],
        ["Good", "Poor", "Average"],
        ["Inf", "Nan"],
    ],
    ids=" ".join,
)
def test_stays_as_typed(column, cells):
    assert column(cells) == (cells, "")


@pytest.mark.parametrize(
    "cells",
    [
        ["AA", "Aa", "aa"],
        ["AA", "Aa", "aa", "unknown"],
        ["AABB", "AaBb", "aabb"],
        ["mW", "MW", "watt"],
        ["Y", "y", "N"],
        ["New York", "New-York", "Paris"],
        ["yes", "yes.", "no"],
    ],
    ids=" ".join,
)
def test_near_duplicates_are_kept_and_reported(column, cells):
    values, notes = column(cells)
    assert values == cells
    assert "kept these apart" in notes
    assert repr(cells[1]) in notes


def test_case_is_merged_into_the_commonest_spelling(column):
    cells = ["YES", "Yes", "yes", "Yes", "no", "NO", "New York", "new york"]
    assert column(cells)[0] == ["Yes"] * 4 + ["no"] * 2 + ["New York"] * 2
    assert column(cells, text_columns=["x"]) == (cells, "")


def test_levels_with_a_word_among_them_are_categories(column):
    cells = ["2", "3", "4", "5more"] * 3
    values, notes = column(cells)
    assert values == cells
    assert "'5more'" in notes


def test_a_rare_code_among_numbers_is_reported(column):
    values, notes = column(["5", "120", "07", "33"])
    assert values[2] == "07"
    assert "number_columns=['x']" in notes
    assert column(["5", "120", "07", "33"], number_columns=["x"])[0] == [5, 120, 7, 33]


def test_spaces_and_width_make_no_new_category(column):
    cells = ["New York", "New\xa0York", "new  york", "New York", "甲(1)", "甲（１）", "甲(1)", "m²", "m2"]
    assert column(cells)[0] == ["New York"] * 4 + ["甲(1)"] * 3 + ["m²", "m2"]


@pytest.mark.parametrize(("marker", "mass"), [("NA", "NA"), ("None", "None"), ("?", 2), ("n/a", 2), ("NULL", 2)])
def test_a_marker_among_text_is_missing_if_it_can_be_nothing_else(saved, marker, mass):
    path = saved(f"sex,mass\n{marker},{mass}\nmale,3\nfemale,4\n")
    reading = read_file(path)
    assert reading.frame["sex"].isna().tolist() == [True, False, False]
    assert "--text-columns sex" in reading.notes[0]
    assert read_file(path, text_columns=["sex"]).frame["sex"][0] == marker


def test_none_is_a_category_where_numbers_mark_their_gaps_otherwise(saved):
    assert read_file(saved("pain,mass\nNone,NA\nMild,3\nSevere,4\n")).frame["pain"][0] == "None"


def test_quotes_inside_a_cell_stay(saved):
    frame = read_file(saved('name\tsize\n"Big" Ben\t5"\nO\'Neil\t6"\n')).frame
    assert frame.to_numpy().tolist() == [['"Big" Ben', '5"'], ["O'Neil", '6"']]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",y\n0,a\n1,b\n", ["Unnamed: 0", "y"]),
        (",x,y\n0,5,a\n\n1,6,b\n2,7,a\n", ["Unnamed: 0", "x", "y"]),
        ("country,2021,2020,2019\nChad,1,2,3\nPeru,4,5,6\n", ["country", "2021", "2020", "2019"]),
        ("0,1,2\n5.5,3,1\n2.5,4,0\n", ["0", "1", "2"]),
        ("Name:,Age:\nAda,36\nBob,41\n", ["Name:", "Age:"]),
        ("x\n1\n2\n", ["x"]),
    ],
)
def test_an_unusual_header_is_still_the_header(saved, text, names):
    assert read_file(saved(text)).frame.columns.tolist() == names
