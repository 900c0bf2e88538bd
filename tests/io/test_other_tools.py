"""Files as R, Orange, Stata, SAS, loggers and archivers write them."""

import bz2
import datetime as dt
import gzip
import importlib.util
import io
import lzma
import pickle
import sqlite3
import tarfile
import tracemalloc
import zipfile

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from graphtree import GraphtreeError, GraphtreeWarning, read_table
from graphtree.io import cells, csv_text, read_file

TABLE = pd.DataFrame(
    {
        "width": [1.5, 2.5, 1.1, 3.2, 2.9, 0.7],
        "colour": ["red", "blue", "red", "blue", "red", "blue"],
        "ok": ["yes", "no", "yes", "no", "no", "yes"],
    }
)
CSV = TABLE.to_csv(index=False, lineterminator="\n")
NUMBERED = TABLE.set_axis(list("123456"))


def zipped(**files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(table):
    table.to_excel(file := io.BytesIO(), index=False)
    return file.getvalue()


def rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped(**{"data/": "", "data/t.csv": data, "__MACOSX/data/._t.csv": "x"}),
}
SAME = {
    **{name: pack(CSV.encode()) for name, pack in PACKERS.items()},
    "zipped Parquet": zipped(t=TABLE.to_parquet()),
    "JSON Lines": TABLE.to_json(orient="records", lines=True),
    "JSON Lines of text": TABLE.astype(str).to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
    "a zip in a gzip": gzip.compress(zipped(t=CSV)),
    "a zipped workbook": zipped(t=workbook(TABLE)),
    "several streams of xz": b"".join(lzma.compress(line.encode(), preset=0) for line in CSV.splitlines(True)),
    "single quotes": TABLE.to_csv(index=False, quoting=1, quotechar="'"),
    "single quotes below the header": "width,colour,ok\n"
    + TABLE.to_csv(index=False, header=False, quoting=1, quotechar="'").replace(",", ", "),
    "spaces": CSV.replace(",", " "),
    "spaces and decimal commas": CSV.replace(",", " ").replace(".", ","),
    "lined up on the right": TABLE.to_string(index=False, col_space=9),
    "lined up on the left": "".join("".join(f"{cell:9}" for cell in line.split(",")) + "\r\n" for line in CSV.split()),
}
TOLD = {
    **{f"R with {sep!r}": (NUMBERED.to_csv(sep=sep, quoting=2, index_label=False), "row names") for sep in "\t ,;"},
    "R with names": (TABLE.set_axis(list("uvwxyz")).to_csv(sep="\t", index_label=False), "row names"),
    "printed by R": (NUMBERED.to_string(), "row names"),
    "comments": ("# Site: north, late shift, by JK\n# a, b, c, d; e\n#\n" + CSV, "lines 1, 2, 3 above"),
    "a comment as wide as the table": ("# north, late, JK\n" + CSV, "line 1 above"),
    "comments above spaces": ("# made on Monday, by JK\n" + CSV.replace(",", " "), "line 1 above"),
    "a title above spaces": ("Plants\n\n" + CSV.replace(",", " "), "line 1 above"),
    "JSON Lines with comments": ("# exported\n" + SAME["JSON Lines"] + "// done\n", "2 comments"),
    "Orange": (CSV.replace("\n", "\nc,d,no yes\n,,class\n", 1).replace(",", "\t"), "Orange"),
}


@pytest.mark.parametrize("way", SAME)
def test_gives_the_clean_table_without_a_word(saved, way):
    pd.testing.assert_frame_equal(read_table(saved(SAME[way])), TABLE, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("way", TOLD)
def test_gives_the_clean_table_and_says_what_it_did(saved, way):
    text, said = TOLD[way]
    reading = read_file(saved(text))
    pd.testing.assert_frame_equal(reading.frame, TABLE, check_dtype=False)
    assert len(reading.notes) == 1
    assert said in reading.notes[0]


@pytest.mark.parametrize("sep", ",;\t|")
def test_the_separator_is_found_where_clevercsv_has_no_build(saved, monkeypatch, sep):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert rows(read_table(saved(TABLE.to_csv(index=False, sep=sep, decimal=",")))) == rows(TABLE)


def test_oranges_types_and_roles_are_obeyed(saved):
    header = "grows\tsoil\tplot\tdays\tnote\nd\tdiscrete\tstring\tc\t\nclass\t\tmeta\t\tignore\n"
    frame = read_file(saved(header + "1\t3\ta\t5\tx\n0\t?\tb\t7\ty\n")).frame
    assert frame.columns.tolist() == ["soil", "days", "grows"]
    assert rows(frame) == [["3", 5, "1"], [None, 7, "0"]]


@pytest.mark.parametrize(
    "text",
    [
        "x\tweight\ty\nc\tc\td\n\tweight\tclass\n1\t2.5\ta\n2\t1\tb\n3\t4\tb\n",
        "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n1,a,{2.5}\n2,b\n{0 3, 1 b}, {4}\n",
    ],
    ids=["Orange", "ARFF"],
)
def test_row_weights_are_a_column(saved, text):
    with pytest.warns(GraphtreeWarning) as warned:
        frame = read_table(saved(text))
    assert "sample_weight='weight'" in str(warned[-1].message)
    assert frame.to_dict("list") == {"x": [1, 2, 3], "weight": [2.5, 1, 4], "y": ["a", "b", "b"]}
    assert frame.columns[-1] == "y"


def test_letters_that_orange_uses_may_be_data(saved):
    assert len(read_table(saved("cap,stalk\nc,d\nm,w\nc,w\n"))) == 3


@pytest.mark.parametrize("text", ["x,ok\n7,5,a\n12,25,b\n3,5,a\n", "x\tok\n1.5\t2\ta\n2.5\t3\tb\n3.5\t3\tb\n"])
def test_not_every_short_header_is_rs(saved, text):
    with pytest.raises(GraphtreeError, match="too many cells"):
        read_table(saved(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,n\n'Paris, TX',1\n'O''Neil \"Jr\"',2\nO'Hara,3\n", ["Paris, TX", 'O\'Neil "Jr"', "O'Hara"]),
        ("name,n\n'tis,1\n'so',2\n", ["'tis", "'so'"]),
        ("name n\n'New York' 1\n'Oslo' 2\n", ["New York", "Oslo"]),
        ("name\nNew York\nOslo\n", ["New York", "Oslo"]),
        ("name\n3 Elm Road\n5 Oak Lane\n", ["3 Elm Road", "5 Oak Lane"]),
    ],
)
def test_apostrophes_and_spaces_that_belong_to_a_cell(saved, text, expected):
    assert read_table(saved(text))["name"].tolist() == expected


def test_lined_up_cells_may_be_empty_or_hold_a_space(saved):
    path = saved("city      size  ok\nNew York  1.5   yes\n\nOslo            no\nLima      3     no\n")
    for sep in (None, "space"):
        reading = read_file(path, sep=sep)
        assert rows(reading.frame) == [["New York", 1.5, "yes"], ["Oslo", None, "no"], ["Lima", 3, "no"]]
        assert reading.lines.tolist() == [2, 4, 5]


def test_a_short_row_between_spaces_is_not_shifted(saved):
    with pytest.raises(GraphtreeError, match="Too few cells on line 3"):
        read_table(saved(CSV.replace("blue,", "", 1).replace(",", " ")))


@pytest.mark.parametrize("header", ["#,colour,ok", "# width,colour,ok", "#id,colour,ok"])
def test_a_header_may_start_with_a_number_sign(saved, header):
    assert read_table(saved(CSV.replace("width,colour,ok", header))).columns.tolist() == header.split(",")


def test_a_number_sign_may_head_a_table_with_an_empty_column(saved):
    assert read_file(saved("#,name,remark\n1,Ada,\n2,Bob,\n3,Cy,\n")).frame.columns.tolist() == ["#", "name", "remark"]


def test_notes_as_wide_as_the_table(saved, xlsx):
    notes = [["Site", "North", "Clerk"], ["Shift", "late", "JK"]]
    path = saved(xlsx(Data=[*notes, list(TABLE), *rows(TABLE)]))
    with pytest.raises(GraphtreeError, match=r"Row 3 looks like the column names.*--header-line 3"):
        read_table(path)
    assert rows(read_file(path, header_line=3).frame) == rows(TABLE)


@pytest.mark.parametrize(
    "text",
    [
        "fog,cold,stay\nsun,warm,go\nsun,mild,go\nrain,mild,stay\nrain,warm,stay\nsun,warm,go\n",
        "Ada,36,Oslo\nBob,41,Lima\nCy,29,Rome\n",
    ],
)
def test_a_first_row_that_may_be_data_is_not_lost(saved, text):
    with pytest.raises(GraphtreeError, match=r"Line 1 looks like data.*header_line=0"):
        read_table(saved(text))


@pytest.mark.parametrize("text", ["words,size,spam\nhi,3,ham\nwin,5,spam\n", "sky,spam\n" + "a,ham\nb,spam\n" * 99])
def test_a_column_may_be_named_after_one_of_its_values(saved, text):
    assert read_table(saved(text)).columns[-1] == "spam"


def test_amounts_of_a_fixed_width_name_their_option(saved):
    path = saved("balance,ok\n00000,no\n00020,no\n00095,no\n00120,yes\n")
    reading = read_file(path)
    assert reading.frame["balance"][1] == "00020"
    assert "--number-columns balance" in reading.notes[0]
    assert read_table(path, number_columns=["balance"])["balance"].tolist() == [0, 20, 95, 120]
    assert read_table(saved("balance,ok\n-0020,no\n00120,yes\n"))["balance"].tolist() == [-20, 120]


def test_lines_may_be_counted_from_the_end(saved):
    path = saved(CSV + "11.9,Total,\n\n")
    assert rows(read_table(path, skip_rows=[-1])) == rows(TABLE)
    assert len(read_table(path, keep_rows=[-1])) == 7
    assert rows(read_table(saved(TABLE.to_parquet()), skip_rows=[1, -2, -1])) == rows(TABLE)[1:4]
    with pytest.raises(GraphtreeError, match="-9 is counted from the end"):
        read_table(saved(CSV), skip_rows=[-9])


def test_a_date_past_the_year_9999_can_be_written_again(saved):
    table = pd.DataFrame({"due": np.array(["2024-01-02", "NaT", "20240-01-02"], "datetime64[ms]"), "n": [1, 2, 3]})
    text, _ = csv_text(read_file(saved(table.to_parquet())).cells)
    assert text.split() == ["due,n", "2024-01-02T00:00:00.000,1", ",2", "20240-01-02T00:00:00.000,3"]


def test_json_lines_may_leave_keys_out(saved):
    frame = read_table(saved('{"n":1,"day":"2024-01-02T00:00:00.000"}\n{"n":null,"code":"007"}\n'))
    assert rows(frame) == [[1, dt.datetime(2024, 1, 2), None], [None, None, "007"]]


@pytest.mark.parametrize("zone", ["-05:00", "Z", ""])
def test_times_in_json_lines_read_as_in_a_csv(saved, zone):
    table = pd.DataFrame({"n": [1, 2], "at": [f"2024-01-31T23:30:00{zone}", f"2024-02-01T10:00:00{zone}"]})
    expected = read_table(saved(table.to_csv(index=False)))
    assert (expected["at"].dt.tz is None) == (not zone)
    pd.testing.assert_frame_equal(read_table(saved(table.to_json(orient="records", lines=True))), expected)


@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table", "values"])
def test_other_json_is_named(saved, orient, indent):
    with pytest.raises(GraphtreeError, match=r"holds JSON, but not JSON Lines.*lines=True"):
        read_table(saved(TABLE.to_json(orient=orient, indent=indent)))


def test_json_is_not_taken_for_csv_nor_csv_for_json(saved):
    with pytest.raises(GraphtreeError, match="Line 1 is not one JSON object"):
        read_table(saved("Export of May\n" + SAME["JSON Lines"]))
    table = pd.DataFrame({"payload": ['{"a": 1}', '[\n{"a": 2}\n]'], "more": ['{"b": 1}'] * 2})
    assert rows(read_table(saved(table.to_csv(index=False)))) == rows(table)
    assert rows(read_table(saved('{"n": 1, "tags": [2]}'), ignore=["tags"])) == [[1]]


@pytest.mark.parametrize("packer", ["gzip", "bzip2", "xz", "zstd"])
def test_no_row_is_lost_to_a_damaged_later_stream(saved, packer):
    first, second = PACKERS[packer](CSV.encode()), PACKERS[packer](CSV.partition("\n")[2].encode())
    assert len(read_table(saved(first + second))) == 12
    for at in (0, 1, 3):
        with pytest.raises(GraphtreeError, match=r"compressed file.*damaged"):
            read_table(saved(first + second[:at] + b"?" + second[at + 1 :]))


def test_json_lines_as_python_and_forms_write_them(saved):
    text = '{"n": NaN, "m": 1.234, "id": 12345678901234567890123}\n\n{"n": 2, "m": "", "id": 7}\n{"n": 3, "m": "NA"}\n'
    expected = [[None, 1.234, "12345678901234567890123"], [2, None, "7"], [3, None, None]]
    assert rows(read_file(saved(text)).frame) == expected
    for fault in ('{"n": 4', "[4]", '{"n": 4, "n": 5}'):
        with pytest.raises(GraphtreeError, match="Line 5 is not one JSON object"):
            read_table(saved(text + fault))


@pytest.mark.parametrize("key", ['"key {}":', '"key {}"\t:', f'"{"long " * 50}{{}}":'], ids=["plain", "tab", "long"])
def test_json_lines_with_ever_new_keys_are_refused(saved, key):
    with pytest.raises(GraphtreeError, match="cells are past the limit"):
        read_table(saved("".join(f"{{{key.format(number)}1}}\n" for number in range(30_000))))


@pytest.mark.parametrize("packer", PACKERS)
def test_an_archive_is_measured_before_it_is_unpacked(saved, monkeypatch, packer):
    path = saved(PACKERS[packer](b"1,2\n" * 3_000_000))
    monkeypatch.setattr(cells, "MAX_BYTES", 11_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(GraphtreeError, match="unpacked file are past the limit"):
            read_table(path)
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


def test_other_formats_are_named(saved, tmp_path):
    TABLE.to_feather(feather := io.BytesIO())
    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w:gz") as archive:
        archive.add(saved(CSV), "t.csv")
    (database := sqlite3.connect(":memory:")).execute("create table t (x)")
    with duckdb.connect(tmp_path / "data.duckdb") as duck:
        duck.execute("create table t as select 1")
    for content, cause in [
        (b" " * 40 + b"ASCII SPSS PORT FILE", "SPSS portable"),
        ((tmp_path / "data.duckdb").read_bytes(), "database"),
        (gzip.compress(b"X\n\0\0\0\3\0\4"), "R data"),
        (feather.getvalue(), "Feather"),
        (pickle.dumps(TABLE), "pickle"),
        (database.serialize(), "database"),
        (tar.getvalue(), "tar"),
        (zipped(train=CSV, test=CSV), "holds 'train', 'test'"),
        (gzip.compress(CSV.encode())[:-9], "compressed file.*damaged"),
    ]:
        with pytest.raises(GraphtreeError, match=cause):
            read_table(saved(content))
    database.close()
