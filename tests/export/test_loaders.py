"""A table goes into each engine the ways that users put it there, and SQL still predicts what `predict` does."""

import datetime as dt
import warnings

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, load, read_table
from graphtree.table.float32 import decimals, limit
from tests.export.engines import ENGINES, DuckDB, MariaDB, PostgreSQL
from tests.export.samples import flowchart

pytestmark = pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")


@pytest.fixture(params=ENGINES)
def engine(request):
    with request.param() as opened:
        yield opened


def written(path, cells):
    """A file in which each of `cells` is a class of its own, or shares one with those in its tuple."""
    groups = [group if isinstance(group, tuple) else (group,) for group in cells]
    rows = [(cell, f"class {label}") for label, group in enumerate(groups) for cell in (group[0], *group)]
    pd.DataFrame(rows, columns=["c", "y"]).to_csv(path, index_label="place", lineterminator="\n")
    return [label for _, label in rows]


def fitted_on(table, algorithm="cart", **options):
    options = {"pruning": "none", "min_samples_leaf": 1} | options
    return DecisionTree(algorithm, **options).fit(table[["c"]], table["y"])


# A column's cells, the reader's options, and the type that a user would declare for it.
COLUMNS = {
    "spellings": ([("red", "RED", " red"), "blue"], {}, "TEXT"),
    "yes and no": (["yes", "no"], {}, "BOOLEAN"),
    "t and f": (["t", "f"], {}, "BOOLEAN"),
    "Y and N": (["Y", "N"], {}, "BOOLEAN"),
    "TRUE and FALSE": (["TRUE", "FALSE"], {}, "BOOLEAN"),
    "codes": (["007", "012", "120"], {}, "INTEGER"),
    "short codes": (["a", "bc", "def"], {}, "CHAR(3)"),
    "times": (["08:30", "09:15", "17:00"], {}, "TIME"),
    "decimals": (["0.1", "0.3", "0.7"], {}, "REAL"),
    "NA among numbers": (["-1", "0", "2.5", ("NA", "n/a")], {}, "TEXT"),
    "a number for a gap": (["-100", "1", "9", "-99"], {"missing": ["-99"]}, "INTEGER"),
    "a gap written two ways": (["-100", "1", "9", ("-99.0", "-99.00")], {"missing": [-99]}, "REAL"),
    "a gap in one column": (["-100", "1", "9", "3"], {"missing": {"c": [3]}}, "INTEGER"),
    "a marker among text": (["red", "blue", "?"], {}, "TEXT"),
    "spaces and width": ([("New York", "New\xa0York", "New  York"), ("甲(1)", "甲（１）")], {}, "TEXT"),
    "dates": (["2024-01-31", "2024-02-01", "2024-12-01"], {}, "DATE"),
    "a date for a gap": (["2024-01-31", "2024-02-01", "9999-12-31"], {"missing": ["9999-12-31"]}, "DATE"),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_every_loader(engine, name, tmp_path):
    cells, options, declared = COLUMNS[name]
    path = tmp_path / "rows.csv"
    expected = written(path, cells)
    fitted_on(read_table(path, **options)).save(tmp_path / "tree.json")
    tree = load(tmp_path / "tree.json")
    typed, untyped = pd.read_csv(path, index_col=0), pd.read_csv(path, index_col=0, dtype=str, keep_default_na=False)
    for frame in (read_table(path, like=tree), typed, untyped):
        assert tree.predict(frame).tolist() == [tree.classify(row) for _, row in frame.iterrows()] == expected

    for frame in (typed, untyped):
        engine.load_frame(frame)
        assert engine.predictions(tree) == expected
    # MariaDB's BOOLEAN is a number, into which it loads any word as 0.
    for types in [{}] if (engine.dialect, declared) == ("mysql", "BOOLEAN") else [{}, {"c": declared}]:
        engine.load_csv(path, types)
        assert engine.predictions(tree) == expected
    if isinstance(engine, DuckDB):
        assert tree.predict(engine.connection.table("rows").df()).tolist() == expected
        typed.reset_index().to_parquet(tmp_path / "rows.parquet")
        engine.load_parquet(tmp_path / "rows.parquet")
        assert engine.predictions(tree) == expected


def test_times_with_zones_from_json_lines(engine, tmp_path):
    times = ["2024-01-31T23:30:00-05:00", "2024-02-01T10:00:00+08:00"] * 2  # The first is the later.
    rows = pd.DataFrame({"c": times, "y": ["late", "early"] * 2})
    rows.to_json(path := tmp_path / "rows.jsonl", orient="records", lines=True)
    tree = fitted_on(read_table(path))
    assert tree.predict(rows).tolist() == rows["y"].tolist()
    rows.to_csv(path := tmp_path / "rows.csv", index_label="place", lineterminator="\n")
    if isinstance(engine, DuckDB | PostgreSQL):
        engine.load_csv(path, {"c": "TIMESTAMPTZ"})
        assert engine.predictions(tree) == rows["y"].tolist()


@pytest.mark.parametrize("name", ["lenses", "tennis", "penguins", "watermelon2a"])
@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_the_example_tables(engine, example, name, algorithm, tmp_path):
    example(name).to_csv(path := tmp_path / "rows.csv", index_label="place", lineterminator="\n")
    table = read_table(path, ignore=["place"])
    X, y = table.iloc[:, :-1], table.iloc[:, -1].astype(str)
    tree = DecisionTree(algorithm, max_depth=3).fit(X, y)
    engine.load_csv(path, {})
    assert engine.predictions(tree) == tree.predict(X).tolist()
    engine.load_frame(example(name))
    assert engine.predictions(tree) == tree.predict(X).tolist()


@pytest.mark.parametrize("options", [{"algorithm": "c4.5"}, {"algorithm": "id3", "categorical_features": ["c"]}])
@pytest.mark.parametrize("through_a_file", [False, True])
def test_float32_is_its_decimal_every_way(engine, options, through_a_file, tmp_path):
    numbers = np.repeat([0.1, 0.3, 0.7, 0.9], 20)
    raw = pd.DataFrame({"c": numbers.astype(np.float32), "y": [f"is {number}" for number in numbers]})
    raw.reset_index(names="place").to_parquet(path := tmp_path / "rows.parquet")
    tree, expected = fitted_on(read_table(path) if through_a_file else raw, **options), raw["y"].tolist()
    assert "0.300" not in str(tree)
    for frame in (raw, raw[["c"]], raw[["c"]].to_numpy(), raw.astype({"c": float}), read_table(path, like=tree)):
        assert tree.predict(frame).tolist() == expected
    assert [tree.classify(row) for row in raw.to_dict("records")] == expected
    engine.load_frame(raw)
    assert engine.predictions(tree) == expected
    if isinstance(engine, DuckDB):
        engine.load_parquet(path)
        assert engine.predictions(tree) == expected


def test_float32_rows_for_a_tree_that_never_met_any():
    tree = flowchart("c", [({"high": 0.3}, "low"), ({"low": 0.3}, "high")])
    rows = pd.DataFrame({"c": np.float32([0.3])})
    for table in (rows, rows.to_numpy(), rows.astype("Float32"), rows.astype("category")):
        assert tree.predict(table).tolist() == ["low"]
    assert {tree.classify(row) for row in (rows, rows.iloc[0], rows.to_numpy()[0], [np.float32(0.3)])} == {"low"}
    for kind in (DuckDB, PostgreSQL):
        if kind.is_at_hand():
            with kind() as engine:
                engine.load_frame(rows)
                assert engine.predictions(tree) == ["low"]


def test_decimals_and_limits_against_numpys_own_text():
    random = np.random.default_rng(0)
    parts = [
        random.integers(0, 2**32, 5000, np.uint32).view(np.float32),
        random.normal(size=5000),
        2.0 ** np.arange(-149, 128),
    ]
    cells = np.concatenate([part.astype(np.float32) for part in parts])
    cells = cells[np.isfinite(cells)]
    texts = cells.astype(str).astype(float)
    assert (decimals(cells) == texts).all()
    for cell, text in zip(cells[::20].tolist(), texts[::20].tolist(), strict=True):
        for threshold in (text, cell, (text + cell) / 2, np.nextafter(text, -np.inf)):
            assert (cell <= limit(threshold)) == (text <= limit(threshold)) == (text <= threshold)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["10%", "20%", "30%"], {}),
        (["1,200.5", "2,400.5"], {}),
        (["01/02/2024", "02/01/2024"], {"day_first": True}),
        (["01/02/24", "02/01/24"], {"day_first": True}),
    ],
)
def test_text_that_only_the_reader_can_read_is_an_error(engine, cells, options, tmp_path):
    written(path := tmp_path / "rows.csv", cells)
    tree = fitted_on(read_table(path, **options))
    raw = pd.read_csv(path, index_col=0)
    with pytest.raises(GraphtreeError, match="is not one"):
        tree.predict(raw)
    engine.load_frame(raw)
    with pytest.raises(Exception, match=f"{cells[0]}|Not a"):
        engine.predictions(tree)


@pytest.mark.parametrize(("categories", "cell"), [(["yes", "Yes", "no"], True), (["7", "007"], 7)])
def test_a_typed_cell_that_could_be_two_categories_is_an_error(engine, categories, cell):
    tree = flowchart("c", [({"values": [category]}, category) for category in categories])
    engine.store(pd.DataFrame({"c": categories}))
    assert engine.predictions(tree) == categories
    engine.store(pd.DataFrame({"c": [cell]}))
    with pytest.raises(Exception, match="more than one category"):
        engine.predictions(tree)


@pytest.mark.parametrize("values", [[False, True], ["no", "yes"], [0, 1]])
def test_a_bit_in_mysql(values):
    with MariaDB() as engine:
        engine.run("CREATE TABLE bits (place INTEGER, c BIT(1))")
        engine.run("INSERT INTO bits VALUES (0, 0), (1, 1)")
        assert engine.predictions(fitted_on(pd.DataFrame({"c": values, "y": ["a", "b"]})), "bits") == ["a", "b"]


def test_a_tree_fitted_on_padded_text_and_times_from_a_database(engine, tmp_path):
    for trained, cells, declared in [
        (["a  ", "bc "], ["a", "bc"], "CHAR(3)"),
        ([dt.time(8, 30), dt.time(17)], ["08:30:00", "17:00:00"], "TIME"),
    ]:
        expected = written(path := tmp_path / "rows.csv", cells)
        engine.load_csv(path, {"c": declared})
        assert engine.predictions(fitted_on(pd.DataFrame({"c": trained, "y": ["class 0", "class 1"]}))) == expected


def test_many_codes_are_listed_in_each_form(engine):
    codes = [f"{number:03}" for number in range(40)]
    engine.store(pd.DataFrame({"c": range(40)}))
    assert engine.predictions(flowchart("c", [({"values": [code]}, code) for code in codes])) == codes


def test_a_marker_that_was_put_back_is_a_value(tmp_path):
    expected = written(path := tmp_path / "rows.csv", ["-100", "1", "-99"])
    table = read_table(path, missing=["-99"]).fillna(-99)
    assert fitted_on(table).predict(table).tolist() == expected


def test_the_editor_and_steps_read_raw_rows_as_predict_does(tmp_path):
    for cells, options in [
        ([("red", "RED"), "blue", "?"], {"missing": ["?"]}),
        (["1", "9", "-99"], {"missing": [-99]}),
    ]:
        written(path := tmp_path / "rows.csv", cells)
        table, raw = read_table(path, **options), pd.read_csv(path)
        tree = fitted_on(table)
        before = str(tree)
        with warnings.catch_warnings():
            warnings.simplefilter("error", GraphtreeWarning)
            tree.edit(raw).grow(0)
            tree.predict(raw)
        assert tree.steps(raw).equals(tree.steps(table))
        assert [line.split("]")[1] for line in str(tree).splitlines()] == [
            line.split("]")[1] for line in before.splitlines()
        ]


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
def test_float32_grows_the_tree_of_its_decimals(algorithm):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(60, 2)).round(2), random.integers(0, 2, 60)
    single, double = (DecisionTree(algorithm, pruning="none").fit(table, y) for table in (X.astype(np.float32), X))
    assert str(single) == str(double)
    for tree in (single, double):
        assert tree.steps(X.astype(np.float32), y).equals(double.steps(X, y))
        assert (tree.apply(X.astype(np.float32)) == tree.apply(X)).all()


def test_float32_on_dask():
    dd = pytest.importorskip("dask.dataframe")
    table = pd.DataFrame({"c": np.repeat(np.float32([0.1, 0.3, 0.7, 0.9]), 20), "y": np.repeat(list("abcd"), 20)})
    assert str(fitted_on(dd.from_pandas(table, npartitions=3))) == str(fitted_on(table))
