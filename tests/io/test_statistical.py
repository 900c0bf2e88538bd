"""SAS, Stata and SPSS files."""

import datetime as dt
import io
import sys
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from graphtree import DecisionTree, GraphtreeError, read_table
from graphtree.io import read_file, statistical
from tests.io.test_other_tools import TABLE, rows

PUBLIC = Path(__file__).parents[3] / "shared" / "cases" / "public"
RISK = {1: "low", 2: "medium", 3: "high"}


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch, request):
    """As in a frozen program, which is quicker. Tests that ask for `apart` start the reader's own process."""
    monkeypatch.setattr(sys, "frozen", "apart" not in request.fixturenames, raising=False)


@pytest.fixture
def apart():
    pass


@pytest.fixture
def written(tmp_path):
    def write(kind, columns, **options):
        getattr(pyreadstat, f"write_{kind}")(pd.DataFrame(columns), path := tmp_path / kind, **options)
        return path

    return write


def stata(table, **options):
    pd.DataFrame(table).to_stata(file := io.BytesIO(), write_index=False, time_stamp=pd.Timestamp(0), **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *(("sav", {way: True}) for way in ("compress", "row_compress")),
        *(("dta", {"version": version}) for version in (8, 12, 13, 15)),
        *(("xport", {"file_format_version": version}) for version in (5, 8)),
    ],
)
def test_each_format_gives_the_clean_table(saved, written, kind, options):
    table = TABLE.assign(count=[0, 1, 2, 3, 4, 5], colour=["青绿", "乌黑"] * 3)
    clean = read_table(saved(table.to_csv(index=False)))
    pd.testing.assert_frame_equal(read_table(written(kind, table, **options)), clean)


@pytest.mark.parametrize("name", ["plants.xpt", "plants.sas7bdat.gz"])
def test_sas(name, apart):
    """ReadStat wrote both files."""
    assert rows(read_table(Path(__file__).with_name(name))) == [
        [1.5, dt.datetime(2024, 1, 2), "rosé"],
        [0, dt.datetime(1959, 12, 31), "deep blue and green"],
        [None, None, "red"],
        [3.25, dt.datetime(2021, 11, 5), None],
    ]


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public files are not beside this checkout")
def test_files_that_sas_and_spss_wrote():
    assert len(read_table(PUBLIC / "deleted-rows.sas7bdat")) == 32
    assert read_table(PUBLIC / "offset-rows.sas7bdat")["vfloat"].fillna(0).tolist() == pytest.approx([3.14, 7, 0])
    assert read_table(PUBLIC / "cp932.sas7bdat")["AETXT"][0] == "眠気"
    alike = ["mychar", "mynum", "mydate", "dtime"]
    for name in ("sample.sav", "sample.zsav"):
        assert rows(read_table(PUBLIC / "spss" / name)[alike]) == rows(read_table(PUBLIC / "spss/sample.csv")[alike])
    assert read_table(PUBLIC / "spss" / "sample_missing.sav").isna().sum().tolist() == [1, 2, 3, 3, 2, 2, 3]
    assert rows(read_table(PUBLIC / "spss" / "missing_char.sav")) == [[None], ["labeled"]]


def test_a_survey(written):
    columns = {"trust": [3, 1, 9, 1], "region": [2, 1, 2, 1], "age": [999, 18, -2, 77], "y": [0, 1, 0, 1]}
    path = written(
        "sav",
        columns,
        variable_value_labels={"trust": RISK | {9: "no answer"}, "region": {1: "北", 2: "南"}, "age": {999: "refused"}},
        variable_measure={"trust": "ordinal", "region": "nominal", "age": "scale"},
        missing_ranges={"trust": [9], "age": [{"lo": -9, "hi": -1}, 999]},
    )
    table = read_table(path)
    assert rows(table) == [["high", "南", None, 0], ["low", "北", 18, 1], [None, "南", None, 0], ["low", "北", 77, 1]]
    assert table["trust"].cat.categories.tolist() == ["low", "medium", "high"]
    assert table["trust"].cat.ordered
    assert table["region"].dtype != "category"
    tree = DecisionTree("cart").fit(table[["age"]], table["y"])
    assert tree.predict(pd.DataFrame({"age": [999, 77]})).tolist() == [0, 1]


@pytest.mark.parametrize("labels", [{0: "Not at all", 10: "Completely"}, {0: "None"}])
def test_a_partly_labelled_column_stays_numbers(saved, labels):
    reading = read_file(saved(stata({"score": [0, 4, 10, 0]}, value_labels={"score": labels})))
    assert reading.frame["score"].tolist() == [0, 4, 10, 0]
    assert f"--missing score={max(labels)}" in reading.notes[0]


@pytest.mark.parametrize("missing", [["refused"], [99], {"age": [99], "risk": ["refused"]}])
def test_a_missing_code_may_be_named_by_its_label(saved, missing):
    labels = {"age": {99: "refused"}, "risk": RISK | {99: "refused"}}
    path = saved(stata({"age": [31, 99, 27], "risk": [99, 1, 3]}, value_labels=labels))
    table = read_table(path, missing=missing, order={"risk": None})
    assert rows(table) == [[31, None], [None, "low"], [27, "high"]]
    assert table["risk"].cat.categories.tolist() == ["low", "medium", "high"]


def test_labels_may_repeat_or_look_like_markers_or_numbers(written):
    labels = {"q": {1: "None", 8: "no answer", 9: "no answer"}, "dose": {1: "10", 2: "2.5"}}
    path = written("dta", {"q": [1, 8, 9], "dose": [1, 2, 1]}, variable_value_labels=labels)
    assert rows(read_table(path)) == [["None", 10], ["no answer", 2.5], ["no answer", 10]]


def test_statas_own_missing_values(written):
    labels = {"risk": RISK | {"a": "refused"}}
    path = written("dta", {"risk": [1, "a", 3]}, variable_value_labels=labels, missing_user_values={"risk": ["a"]})
    assert rows(read_table(path)) == [["low"], [None], ["high"]]


def test_the_user_or_a_tree_chooses_between_codes_and_labels(saved):
    def file(score, risk):
        return saved(stata({"score": score, "risk": risk}, value_labels={"score": {0: "never"}, "risk": RISK}))

    path = file([0, 5, 5], [1, 1, 3])
    chosen = read_table(path, text_columns=["score"], number_columns=["risk"])
    assert rows(chosen) == [["never", 1], ["5", 1], ["5", 3]]
    tree = DecisionTree("cart").fit(read_file(path).frame, ["a", "b", "c"])
    assert rows(read_table(file([0, 0], [3, 7]), like=tree)) == [[0, "high"], [0, "7"]]


@pytest.mark.parametrize(
    ("kind", "form", "number", "meant"),
    [
        ("xport", "IS8601DA10.", 22000, dt.datetime(2020, 3, 26)),
        ("xport", "MONYY7.", 31, dt.datetime(1960, 2, 1)),
        ("xport", "DATETIME20.", 86_461, dt.datetime(1960, 1, 2, 0, 1, 1)),
        ("xport", "YEARGRP.", 3, 3),  # a user's own format
        ("sav", "QYR8", 86_400, dt.datetime(1582, 10, 15)),
        ("sav", "TIME8", 3_600, 3_600),
        ("dta", "%tdDD/NN/CCYY", -1, dt.datetime(1959, 12, 31)),
        ("dta", "%tc", 1_500, dt.datetime(1960, 1, 1, 0, 0, 1, 500_000)),
    ],
)
def test_a_display_format_makes_a_date(written, kind, form, number, meant):
    path = written(kind, {"d": [number, None], "y": [1, 2]}, variable_format={"d": form})
    assert rows(read_table(path)) == [[meant, 1], [None, 2]]


@pytest.mark.parametrize("unit", ["tw", "tm", "tq", "th", "ty"])
def test_statas_periods_read_as_in_pandas(saved, unit):
    data = stata({"d": pd.to_datetime(["1958-11-20", "2024-08-09", None])}, convert_dates={"d": unit})
    assert rows(read_table(saved(data))) == rows(pd.read_stata(io.BytesIO(data)))


def test_an_old_stata_file_in_chinese(saved):
    words = ["青绿", "乌黑", "浅白", "硬挺清脆"]
    stored = [word.encode("gbk").decode("latin-1") for word in words]
    path = saved(stata({"colour": stored, "sound": pd.Categorical(stored)}, version=114))
    for encoding in (None, "gbk"):
        assert rows(read_file(path, encoding=encoding).frame) == [[word, word] for word in words]


def test_a_transport_file_that_would_lose_rows_is_refused(saved):
    data = Path(__file__).with_name("plants.xpt").read_bytes()
    for content, cause in ((data[:-50], "cut short"), (data + data[240:], "several tables")):
        with pytest.raises(GraphtreeError, match=cause):
            read_table(saved(content))


def test_too_many_cells_are_refused(written, monkeypatch):
    monkeypatch.setattr(statistical, "MAX_FILE_CELLS", 10)
    for kind in ("sav", "xport"):  # The second does not declare its rows.
        with pytest.raises(GraphtreeError, match="past the limit of 10"):
            read_table(written(kind, TABLE))


def test_a_file_that_crashes_the_reader_is_refused(apart):
    """On this one, which is a sound file with a few bytes changed, pyreadstat 1.3.9 ends its process."""
    with pytest.raises(GraphtreeError, match=r"Cannot read the SPSS file.*damaged"):
        read_table(Path(__file__).with_name("crashing.sav"))


def test_a_reader_that_never_ends_is_stopped(saved, monkeypatch, apart):
    monkeypatch.setattr(statistical, "_SECONDS", 0)
    with pytest.raises(GraphtreeError, match="its reader did not finish"):
        read_table(saved(stata(TABLE)))


def test_the_wrong_encoding_is_named(written, apart):
    with pytest.raises(GraphtreeError, match="--encoding"):
        read_table(written("sav", {"colour": ["青绿"]}), encoding="ascii")
