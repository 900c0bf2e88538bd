"""Workbooks, Parquet and ARFF."""

import datetime as dt
import io
import zipfile
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from graphtree import GraphtreeError, GraphtreeWarning, read_table
from graphtree.io import cells, read_file, workbooks

ROWS = [["城市", "size", "code"], ["北京", 1.234, "007"], ["上海", 2, "012"]]
CSV = "城市,size,code\n北京,1.234,007\n上海,2,012\n"
ARFF = """% A comment
@RELATION 'the weather'
@attribute 'the sky'\t{'light rain', 晴, 'a,b' }
@attribute\tgrade {1,2} % a remark
@attribute size INTEGER
@attribute seen date "yyyy-MM-dd HH:mm"
@attribute "it's" string
@data
'light rain',1,2.5,"2024-01-31 10:00",'say \\'hi\\''
晴,?,?,?,007
% Another
'a,b', 2, 4, "2024-02-01 00:00", ?
"""


def test_each_format_gives_the_same_table(saved, xlsx, ods):
    expected = read_table(saved(CSV))
    xls = Path(__file__).with_name("cities.xls").read_bytes()
    for content in (xlsx(Data=ROWS), ods(ROWS), xls, expected.to_parquet()):
        pd.testing.assert_frame_equal(read_table(saved(content, "misnamed.txt")), expected)


def test_the_sheet_with_the_data_is_found(saved, xlsx):
    def hide(book):
        book["Lists"].sheet_state = "hidden"

    path = saved(xlsx(hide, Empty=[], About=[["Read me"], ["first"]], Data=ROWS, Lists=ROWS))
    with pytest.warns(GraphtreeWarning, match="Read sheet 'Data'"):
        assert read_table(path).shape == (2, 3)


def test_two_sheets_with_data(saved, xlsx):
    path = saved(xlsx(Train=ROWS, Test=ROWS[:2]))
    with pytest.raises(GraphtreeError, match=r"'Train', 'Test'.*--sheet Train"):
        read_table(path)
    assert len(read_table(path, sheet="Test")) == len(read_table(path, sheet=1)) == 1
    with pytest.raises(GraphtreeError, match="Did you mean 'Test'"):
        read_table(path, sheet="test")


def test_a_stored_number_is_never_in_doubt(saved, xlsx):
    path = saved(xlsx(Data=[["x", "y"], [1.234, "a"], ["2,5", "b"], ["(3)", "c"]]))
    assert read_table(path)["x"].tolist() == [1.234, 2.5, -3]


def test_a_sheet_keeps_its_own_cells_and_row_numbers(saved, xlsx):
    row = [dt.date(2024, 1, 2), True, dt.time(8, 30), 5, "5"]
    reading = read_file(saved(xlsx(Data=[[], [None, "Title"], [None, *"abcde"], [None, *row]])))
    assert reading.cells.iloc[0].tolist() == row
    assert reading.frame.iloc[0].tolist() == [pd.Timestamp("2024-01-02"), "TRUE", "08:30", 5, 5]
    assert reading.lines.tolist() == [4]


def test_a_merged_cell_counts_on_each_of_its_rows(saved, xlsx):
    rows = [["region", "x"], ["north", 1], [None, 2], [None, 4]]
    with pytest.warns(GraphtreeWarning, match="1 merged cell"):
        frame = read_table(saved(xlsx(lambda book: book["Data"].merge_cells("A2:A3"), Data=rows)))
    assert frame["region"].fillna("").tolist() == ["north", "north", ""]


def test_a_merged_cell_counts_on_each_of_its_rows_in_ods(saved, ods):
    with pytest.warns(GraphtreeWarning, match="1 merged cell"):
        frame = read_table(saved(ods([["x", "region"], [1, ("north", 2)], [2, None], [4, None], [8, "south"]])))
    assert frame["region"].fillna("").tolist() == ["north", "north", "", "south"]


def test_an_empty_sheet_is_refused(saved, xlsx):
    with pytest.raises(GraphtreeError, match="empty"):
        read_table(saved(xlsx(Data=[])))


@pytest.mark.parametrize("place", ["XFD1048576", "Z1000"])
def test_a_stray_cell_far_away_is_refused(saved, xlsx, place, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_SHEET_CELLS", 10_000)
    path = saved(xlsx(lambda book: book["Data"].__setitem__(place, 1), Data=ROWS))
    with pytest.raises(GraphtreeError, match=r"past the limit.*stray cell"):
        read_table(path)


def test_a_workbook_that_unzips_too_large_is_refused(saved, xlsx, monkeypatch):
    file = io.BytesIO(xlsx(Data=ROWS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    monkeypatch.setattr(cells, "MAX_BYTES", 1_000_000)
    with pytest.raises(GraphtreeError, match="unpacked file are past the limit"):
        read_table(saved(file.getvalue()))


def test_parquet_keeps_its_declared_types(tmp_path):
    grade = pd.Categorical(["high", "low"], ["low", "high"], ordered=True)
    columns = {
        "digits": ["1", "2"],
        "id": [110101199003071234, None],
        "small": pa.array([0.1, None], pa.float32()),
        "price": [Decimal("1.10"), Decimal("2.25")],
        "day": [dt.date(2024, 1, 2), None],
        "flag": [True, False],
        "grade": pa.array(grade),
        "tags": [["a"], []],
    }
    parquet.write_table(pa.table(columns), path := tmp_path / "data.parquet")
    with pytest.raises(GraphtreeError, match=r"'tags'.*--ignore tags"):
        read_table(path)
    reading = read_file(path, ignore=["tags"])
    first = ["1", "110101199003071234", 0.1, 1.1, pd.Timestamp("2024-01-02"), True, "high"]
    assert reading.frame.iloc[0].tolist() == first
    assert reading.frame["grade"].cat.ordered
    assert reading.cells["id"][0] == 110101199003071234
    assert read_table(path, ignore=["tags"], missing=["2.25"])["price"].isna().tolist() == [False, True]


def test_arff(saved):
    reading = read_file(saved(ARFF))
    assert reading.frame.astype(object).where(reading.frame.notna(), None).to_dict("list") == {
        "the sky": ["light rain", "晴", "a,b"],
        "grade": ["1", None, "2"],
        "size": [2.5, None, 4],
        "seen": [pd.Timestamp("2024-01-31 10:00"), None, pd.Timestamp("2024-02-01")],
        "it's": ["say 'hi'", "007", None],
    }
    assert reading.lines.tolist() == [9, 10, 12]


def test_sparse_arff(saved):
    path = saved("@relation r\n@attribute x real\n@attribute y {no,yes}\n@data\n{0 2}\n{1 yes}\n")
    assert read_table(path).to_numpy().tolist() == [[2, "no"], [0, "yes"]]


@pytest.mark.parametrize(("row", "cause"), [("snow,1,2,?,x", "does not list"), ("晴,1", "one value for each")])
def test_a_fault_in_arff_is_placed(saved, row, cause):
    with pytest.raises(GraphtreeError, match=f"Line 13.*{cause}"):
        read_table(saved(ARFF + row))


def test_a_faulty_list_of_values_in_arff_is_refused(saved):
    values = ",".join(f"v{number}" for number in range(60))
    with pytest.raises(GraphtreeError, match=r"Line 2.*a list of values"):
        read_table(saved(f"@relation r\n@attribute a {{{values}\n@data\nv1\n"))


@pytest.mark.parametrize(
    ("form", "cell", "moment"),
    [
        ('"MM.dd.yyyy"', "01.02.2024", "2024-01-02"),
        ("dd/MM/yy", "01/02/24", "2024-02-01"),
        ("yyyyMMdd", "20240102", "2024-01-02"),
        ('"yyyy-MM-dd HH:mm z"', "'2024-01-02 10:30 UTC'", "2024-01-02 10:30Z"),
        ("yyyy", "2024", "2024-01-01"),
        ("", "9999-12-31T10:30:05", "9999-12-31 10:30:05"),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"", "2024-01-02T10:30:05.250+0100", "2024-01-02 09:30:05.25Z"),
        ('"EEE, d MMMM yyyy h:mm a"', "'Tue, 2 January 2024 1:05 PM'", "2024-01-02 13:05"),
    ],
)
def test_arff_dates_are_read_as_declared(saved, form, cell, moment):
    header = f"@relation r\n@attribute day date {form}\n@data\n"
    assert read_table(saved(f"{header}{cell}\n?\n"))["day"].tolist() == [pd.Timestamp(moment), pd.NaT]
    with pytest.raises(GraphtreeError, match=r"Line 4.*'soon' for 'day': not a date"):
        read_table(saved(f"{header}soon\n"))


def test_arff_with_tabs_spaces_and_comments(saved):
    header = "@relation Ada's\n@attribute x real % in cm\n@attribute y{a\t'5%'}\n@data % rows\n"
    path = saved(header + "1\ta % it's\n2 , '5%'%\n{0 3} % sparse\n")
    assert read_table(path).to_numpy().tolist() == [[1, "a"], [2, "5%"], [3, "a"]]


@pytest.mark.parametrize("name", ["iris", "missing", "quoted_nominal"])
def test_arff_reads_as_in_scipy(name):
    from scipy.io import arff

    if not (path := Path(arff.__file__).parent / "tests" / "data" / f"{name}.arff").exists():
        pytest.skip("SciPy is installed without its test files")
    expected = pd.DataFrame(arff.loadarff(path)[0]).map(lambda cell: cell.decode() if type(cell) is bytes else cell)
    pd.testing.assert_frame_equal(read_table(path), expected, check_dtype=False)


def test_int96_times_keep_their_year(tmp_path):
    days = [dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1), dt.datetime(2024, 1, 2, 3, 4, 5)]
    path = tmp_path / "spark.parquet"
    parquet.write_table(pa.table({"until": days}), path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(path)["until"].tolist() == days


def test_pandas_periods_and_intervals_are_text(saved):
    table = pd.DataFrame({"month": pd.PeriodIndex(["2020-01", None], freq="M"), "band": pd.interval_range(0, 2)})
    assert read_table(saved(table.to_parquet())).fillna("").to_numpy().tolist() == [
        ["2020-01", "(0, 1]"],
        ["", "(1, 2]"],
    ]


def test_uuids_intervals_and_json_from_duckdb_are_text(tmp_path):
    import duckdb

    key, path = "29adee03-17b9-48f0-9950-b0519aaf9cf6", tmp_path / "duck.parquet"
    row = f"'{key}'::uuid, interval '1 month 3 days 90 seconds', '[1]'::json"
    duckdb.sql(f"copy (from (values ({row}), (null, null, null)) t(id, wait, more)) to '{path}'")
    assert read_table(path).fillna("").to_numpy().tolist() == [[key, "P1M3DT90S", "[1]"], ["", "", ""]]
    assert read_table(path, ignore=["id", "wait"]).columns.tolist() == ["more"]
