import datetime as dt
import math
import re
import sqlite3
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree, load, read_table
from graphtree.export.sql import to_sql
from graphtree.export.sql_dialects import find_dialect
from tests.editing.naive import estimator, random_table
from tests.export.engines import ENGINES, DuckDB, MariaDB, PostgreSQL, SQLite
from tests.export.samples import ACTED_ROWS, AWKWARD, acting, actions, fitted, flowchart, staircase

pytestmark = pytest.mark.filterwarnings("ignore:Categories that the tree never met")
DIALECTS = ["sqlite", "duckdb", "postgres", "mysql", "tsql", "spark"]


@pytest.fixture(params=ENGINES)
def engine(request):
    with request.param() as opened:
        yield opened


def cut(at, feature="x", **attributes):
    edges = [({"high": at}, "low"), ({"low": at}, "high"), ({"values": []}, "missing")]
    return flowchart(feature, edges, **attributes)


def assert_agrees(engine, tree, rows):
    engine.store(rows)
    assert engine.predictions(tree) == tree.predict(rows).tolist()


def test_the_query_returns_the_tables_columns_and_the_prediction():
    engine, tree = SQLite(), DecisionTree()
    fish = tree.createDataSet()
    tree.createTree(fish)
    engine.store(fish)
    assert engine.predictions(tree) == ["yes", "yes", "no", "no", "no"]
    assert engine.names == ["place", *fish.columns, "prediction"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_column_is_converted_once_however_many_leaves_test_it(dialect):
    small, large = (staircase(depth).to_sql("rows", dialect) for depth in (2, 20))
    assert len(re.findall(r"\bt\.\W?x", small)) == len(re.findall(r"\bt\.\W?x", large)) > 0
    assert len(cut(1).to_sql("rows", dialect).splitlines()) <= 15


def test_thresholds_are_read_to_the_last_bit(engine):
    random = np.random.default_rng(0)
    cuts = [*random.normal(size=150) * 10.0 ** random.integers(-200, 200, 150), *random.normal(size=150).round(6)]
    cuts = sorted([*map(float, cuts), 0.0, 2.3, 2.0**53, 1e22, -1.7976931348623157e308])
    ends = [None, *cuts, None]
    tree = flowchart("x", [({"low": ends[i], "high": ends[i + 1]}, i) for i in range(len(cuts) + 1)])
    x = [math.nextafter(at, side) for at in cuts for side in (-math.inf, at, math.inf)]
    assert_agrees(engine, tree, pd.DataFrame({"x": [*x, math.inf]}))


def test_sqlite_reads_back_every_threshold():
    random, connection = np.random.default_rng(1), sqlite3.connect(":memory:")
    numbers = (random.random(20_000) * 10.0 ** random.integers(-30, 30, 20_000)).tolist()
    written = ", ".join(f"({find_dialect('sqlite').real(number)})" for number in numbers)
    assert [row[0] for row in connection.execute(f"VALUES {written}")] == numbers


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("at", [0.002, 2.45])
def test_a_threshold_is_written_as_it_is_printed(dialect, at):
    sql = cut(at).to_sql("rows", dialect).replace("e0", "")
    assert f"<= {at} " in sql


def test_decimal_columns_compare_as_floats(engine):
    engine.run("CREATE TABLE decimals (place INTEGER, x DECIMAL(9, 2))")
    engine.run("INSERT INTO decimals VALUES (0, 2.29), (1, 2.30), (2, 2.31)")
    expected = cut(2.3).predict(pd.DataFrame({"x": [Decimal(x) for x in ("2.29", "2.30", "2.31")]}))
    assert engine.predictions(cut(2.3), "decimals") == expected.tolist() == ["low", "low", "high"]


@pytest.mark.parametrize("kind", [DuckDB, PostgreSQL])
def test_nan_is_missing(kind):
    with kind() as engine:
        engine.run("CREATE TABLE odd (place INTEGER, x DOUBLE PRECISION)")
        engine.run("INSERT INTO odd VALUES (0, 'NaN'), (1, NULL), (2, 'Infinity'), (3, '-Infinity')")
        assert engine.predictions(cut(1), "odd") == ["missing", "missing", "high", "low"]


def test_a_csv_file_imported_into_sqlite_as_text():
    engine = SQLite()
    engine.store(pd.DataFrame({"x": ["9", "10.5", "1e2", "", "NA"], "b": ["TRUE", "false", "True", "", "NA"]}))
    assert engine.predictions(cut(10.5)) == ["low", "low", "high", "missing", "missing"]
    truths = flowchart("b", [({"values": [True]}, "t"), ({"values": [False]}, "f"), ({"values": []}, "?")])
    assert engine.predictions(truths) == ["t", "f", "t", "?", "?"]


def test_codes_match_whether_they_are_held_as_text_or_numbers(engine):
    tree = flowchart("c", [({"values": ["1"]}, "a"), ({"values": ["2", "x"]}, "b"), ({"values": []}, "?")])
    for codes in ([1, 2, 3], [1.0, 2.0, 3.0], ["1", "2", "3"]):
        engine.store(pd.DataFrame({"c": codes}))
        assert engine.predictions(tree) == ["a", "b", "?"]


def test_text_is_compared_and_returned_as_typed(engine):
    tree = flowchart("c", [*(({"values": [text]}, text) for text in AWKWARD), ({"values": []}, "other")])
    engine.store(pd.DataFrame({"c": [*AWKWARD, "Node", "node ", None]}))
    assert engine.predictions(tree) == [*AWKWARD, "other", "other", "other"]


@pytest.mark.parametrize(
    ("kind", "collation"), [(SQLite, "NOCASE"), (DuckDB, "NOCASE"), (MariaDB, "utf8mb4_general_ci")]
)
def test_a_column_that_ignores_case_is_still_compared_exactly(kind, collation):
    with kind() as engine:
        engine.run(f"CREATE TABLE loose (place INTEGER, c VARCHAR(9) COLLATE {collation})")
        engine.run("INSERT INTO loose VALUES (0, 'a'), (1, 'A')")
        tree = flowchart("c", [({"values": ["a"]}, "small"), ({"values": ["A"]}, "capital")])
        assert engine.predictions(tree, "loose") == ["small", "capital"]


@pytest.mark.parametrize("name", ["it's", '"x"', "end\\", "a.b", "[x]", "`x`", "晴", "select", "{0}", "t"])
def test_any_name_is_a_name(engine, name):
    engine.store(pd.DataFrame({name: [1.0, 3.0]}), "my; table")
    assert engine.predictions(cut(2, name), "my; table") == ["low", "high"]


def test_an_absent_column_is_an_error_in_sqlite_too():
    engine = SQLite()
    engine.store(pd.DataFrame({"z": [1.0]}))
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        engine.predictions(cut(2))


@pytest.mark.parametrize(
    ("table", "written"),
    [
        ("main.rows", '"main"."rows"'),
        ('db."v1.2".[my rows]', '"db"."v1.2"."my rows"'),
        ('"a""b"', '"a""b"'),
        ('x"; DROP TABLE y; --', '"x""; DROP TABLE y; --"'),
        ("end.", '"end."'),
    ],
)
def test_table_names(table, written):
    assert cut(1).to_sql(table).endswith(f"FROM {written} AS t")


def test_a_table_that_already_has_a_prediction():
    engine = SQLite()
    engine.store(pd.DataFrame({"prediction": [1.0, 3.0], "x": [3.0, 1.0]}))
    assert engine.predictions(cut(2, "prediction")) == ["low", "high"]
    assert engine.names == ["place", "prediction", "x", "prediction_"]
    assert engine.predictions(cut(2)) == ["high", "low"]
    engine.run(to_sql(cut(2).tree_, "rows", column="new one"))
    assert engine.names == ["place", "prediction", "x", "new one"]


@pytest.mark.parametrize("zone", [None, "Asia/Kolkata"])
@pytest.mark.parametrize("at", ["2024-01-31", "2024-01-31 23:59:59.999600", "1969-12-31 12:00"])
def test_dates_are_compared_to_the_microsecond(engine, at, zone):
    moment = pd.Timestamp(at, tz=zone)
    if engine.dialect == "mysql" and zone and moment.year < 1970:
        pytest.skip("a TIMESTAMP starts in 1970")
    engine.store(pd.DataFrame({"x": [*(moment + pd.Timedelta(step, "us") for step in (-1, 0, 1)), pd.NaT]}))
    assert engine.predictions(cut(moment)) == ["low", "low", "high", "missing"]


@pytest.mark.parametrize("kind", [SQLite, DuckDB, PostgreSQL])
def test_a_time_without_a_zone_is_in_utc_whatever_the_sessions_zone(kind):
    tree, times = cut(pd.Timestamp("2024-01-31", tz="UTC")), ["2024-01-31 00:00:00", "2024-01-31 00:01:00"]
    with kind() as engine:
        for cells in (pd.to_datetime(times), times, ["2024-01-31T08:00:00+08:00", "2024-01-31 00:00:00.5Z"]):
            assert_agrees(engine, tree, pd.DataFrame({"x": cells}))
            assert engine.predictions(tree) == ["low", "high"]


def test_a_column_of_days(engine):
    rows = pd.DataFrame({"x": [dt.date(2024, 1, day) for day in (30, 31)]})
    for at in ("2024-01-30", "2024-01-30T12:00"):
        engine.store(rows)
        assert engine.predictions(cut(at)) == ["low", "high"]


def test_sqlite_takes_every_iso_form_of_a_date():
    engine = SQLite()
    forms = ["2024-01-31", "2024-01-31T00:00", "2024-01-31 08:00+08:00", "2024-01-31T00:00:00.000Z"]
    engine.store(pd.DataFrame({"x": [*forms, "2024-01-30T23:00:00.5-01:00"]}))
    assert engine.predictions(cut("2024-01-31")) == ["low"] * 4 + ["high"]


@pytest.mark.parametrize("classes", [2, 3, 130])
@pytest.mark.parametrize(("lead", "winner"), [(0, 0), (5e-10, 0), (2e-9, -1)])
def test_a_divided_row_follows_the_tie_rule(engine, classes, lead, winner):
    shares = np.ones(classes)
    shares[-1] += lead
    edges = [{"values": [i], "missing_share": share} for i, share in enumerate(shares / shares.sum())]
    tree = flowchart("c", [(edge, i) for i, edge in enumerate(edges)])
    rows = pd.DataFrame({"c": pd.array([None, 1], "Int64")})
    engine.store(rows)
    assert engine.predictions(tree) == tree.predict(rows).tolist() == [range(classes)[winner], 1]


def test_costs_decide_a_divided_row(engine):
    edges = [({"high": 0, "missing_share": 0.8}, "good"), ({"low": 0}, "bad")]
    engine.store(pd.DataFrame({"x": [None, -1.0]}))
    assert engine.predictions(flowchart("x", edges)) == ["good", "good"]
    assert engine.predictions(flowchart("x", edges, costs={"bad": 5})) == ["bad", "good"]


def test_a_divided_row_of_a_regression_tree_gets_the_blended_mean(engine):
    tree = flowchart("x", [({"high": 0, "missing_share": 0.25}, -4), ({"low": 0}, 0.5)], RegressionTree)
    engine.store(pd.DataFrame({"x": [None, -1.0, 1.0]}))
    assert engine.predictions(tree) == [-0.625, -4.0, 0.5]


@pytest.mark.parametrize(("estimator", "prediction"), [(DecisionTree, "yes"), (RegressionTree, 0.1)])
def test_a_lone_leaf(engine, estimator, prediction):
    graph = nx.DiGraph()
    graph.add_node(0, prediction=prediction)
    engine.store(pd.DataFrame({"x": [1.0]}))
    assert engine.predictions(estimator().setTree(graph)) == [prediction]


def test_classes_of_several_types_are_text_unless_the_engine_can_mix_them(engine):
    engine.store(pd.DataFrame({"x": [0.0, 2.0]}))
    found = engine.predictions(flowchart("x", [({"high": 1}, 1), ({"low": 1}, "many")]))
    assert found == [1 if engine.dialect == "sqlite" else "1", "many"]


def test_depth_1499(engine):
    assert_agrees(engine, staircase(1499), pd.DataFrame({"x": [0, 1, 750, 1498, 1499, None]}))


def test_a_path_through_many_columns():
    rows = pd.DataFrame(np.tile(np.arange(120.0) + 1, (4, 1)), columns=[f"c{step}" for step in range(120)])
    rows.iloc[1, 118], rows.iloc[2, 119], rows.iloc[3, 60:] = 0, 0, None
    assert_agrees(SQLite(), staircase(120, "c{}".format), rows)


@pytest.mark.parametrize("classes", [2, 4, None])
def test_many_categories_give_sql_of_linear_size(engine, classes):
    def wide(count):
        edges = [({"values": [f"v{i}"]}, i * i % 7 % classes if classes else i / 4) for i in range(count)]
        return flowchart("c", edges, DecisionTree if classes else RegressionTree)

    assert len(wide(400).to_sql("rows")) < 2.2 * len(wide(200).to_sql("rows"))
    rows = pd.DataFrame({"c": ["v0", "v3", "v63", "new", None]})
    assert_agrees(engine, wide(64), rows)


def test_a_wide_decision_above_a_divided_one(engine):
    graph = nx.DiGraph()
    graph.add_node("root", feature="c")
    for i in range(40):
        graph.add_node(i, feature="x")
        graph.add_edge("root", i, values=[f"v{i}"])
        for side, share in (("high", 0.3), ("low", 0.7)):
            graph.add_node((i, side), prediction=(i + len(side)) % 3)
            graph.add_edge(i, (i, side), **{side: 0}, missing_share=share)
    rows = pd.DataFrame({"c": ["v0", "v1", "v2", None, "new"], "x": [None, None, None, 1.0, -1.0]})
    assert_agrees(engine, DecisionTree().setTree(graph), rows)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("algorithm", ["id3", "cart regression"])
def test_every_dialect_parses_as_one_select_with_few_nested_cases(dialect, algorithm):
    tree, X, y = fitted(algorithm, 8)
    tree.set_params(max_depth=2).fit(X, y)
    (statement,) = sqlglot.parse(tree.to_sql("bank.loans", dialect), dialect)
    assert isinstance(statement, exp.Select)
    assert {column.name for column in statement.find_all(exp.Column) if column.table == "t"} - {"*"} == {
        name for _, name in tree.getTree().nodes(data="feature") if name
    }
    assert not [
        case
        for case in statement.find_all(exp.Case)
        if (outer := case.find_ancestor(exp.Case))
        and (outer := outer.find_ancestor(exp.Case))
        and outer.find_ancestor(exp.Case)
    ]


def test_sql_server_gets_unicode_text_bits_and_a_guard_against_padding():
    sql = flowchart("c", [({"values": ["晴 "]}, True), ({"values": ["a\\\nb"]}, False)]).to_sql("t", "SQL Server")
    assert "+ N'|') COLLATE Latin1_General_100_BIN2" in sql
    assert "v.[c] = N'晴 |' THEN CAST(1 AS BIT)" in sql
    assert "(N'a\\' + NCHAR(10) + N'b|')" in sql


@pytest.mark.parametrize(
    ("tree", "arguments", "message"),
    [
        (cut(1), ("t", "postgress"), "Did you mean 'postgres'"),
        (cut(1), ("",), "cannot be the name"),
        (cut(1), (pd.DataFrame(),), "name of a table, not a DataFrame"),
        (cut(1, "${x}"), ("t", "spark"), "cannot be the name"),
        (cut(1, features=["x", "X"]), ("t",), "ignore letter case.*'x'"),
        (flowchart("x", [({"high": 1}, "\0"), ({"low": 1}, "b")]), ("t", "postgres"), "cannot be written"),
    ],
)
def test_refusals(tree, arguments, message):
    with pytest.raises(GraphtreeError, match=message):
        tree.to_sql(*arguments)


@pytest.mark.filterwarnings("ignore:Values are missing where")
def test_thousands_of_leaves_with_every_kind_of_nesting_in_sqlite():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"town": random.integers(0, 60, 4000).astype(str), "x": random.random(4000)})
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 99, 4000), "D")
    tree = DecisionTree("id3").fit(X, random.integers(0, 5, 4000))
    assert tree.getNumLeafs() > 2500
    assert_agrees(SQLite(), tree, X[:30].mask(random.random((30, 3)) < 0.3))


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_sql_tidies_what_the_reader_tidied(algorithm, tmp_path):
    paid = ["yes", "yes", "Yes", " yes ", "no", "no", "no", "No", "no", "no"]
    raw = pd.DataFrame({"paid": paid, "age": [1, 9, 1, 9, 1, 1, 9, 9, 9, -99], "y": list("aaaabbcccc")})
    raw.to_csv(tmp_path / "raw.csv", index=False)
    with pytest.warns(GraphtreeWarning):
        table = read_table(tmp_path / "raw.csv", missing=["-99"])
    DecisionTree(algorithm).fit(table[["paid", "age"]], table["y"]).save(tmp_path / "model.json")
    database = sqlite3.connect(":memory:")
    raw.to_sql("raw", database)
    found = pd.read_sql(load(tmp_path / "model.json").to_sql("raw"), database)
    assert found["prediction"].tolist() == raw["y"].tolist()


@pytest.mark.parametrize("kind", ["id3", "c4.5", "cart", "regression"])
def test_the_leaf_and_the_probabilities_are_those_of_the_tree(engine, kind):
    tree, (X, _) = estimator(kind, max_depth=3).fit(*random_table(0, kind)), random_table(1, kind, missing=0.3)
    engine.store(X.astype({"size": object}))
    has_classes = kind != "regression"
    query = tree.to_sql("rows", engine.dialect, leaf=True, probabilities=has_classes)
    result = pd.DataFrame(sorted(map(tuple, engine.run(query)), key=lambda row: row[0]), columns=engine.names)
    assert result["leaf"].tolist() == tree.apply(X).tolist()
    assert result["prediction"].tolist() == pytest.approx(tree.predict(X).tolist())
    if has_classes:
        assert engine.names[-5:] == ["prediction", "probability a", "probability b", "probability c", "leaf"]
        assert result.iloc[:, -4:-1].to_numpy(float) == pytest.approx(tree.predict_proba(X))
    else:
        with pytest.raises(GraphtreeError, match="regression tree"):
            tree.to_sql("rows", probabilities=True)


def test_added_columns_give_way_to_names_that_are_taken():
    engine, tree = SQLite(), flowchart("Leaf", [({"high": 0}, "a"), ({"low": 0}, "A")])
    engine.store(pd.DataFrame({"Leaf": [1.0]}))
    assert next(iter(engine.run(tree.to_sql("rows", leaf=True, probabilities=True))))[2:] == ("A", 1, 0, 2)
    assert engine.names[2:] == ["prediction", "probability A", "probability a_", "leaf_"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_with_the_leaf_and_the_probabilities(dialect):
    query = (
        estimator("c4.5", max_depth=2)
        .fit(*random_table(0, "c4.5"))
        .to_sql("rows", dialect, leaf=True, probabilities=True)
    )
    selects = sqlglot.parse_one(query, dialect=dialect).find_all(exp.Select)
    assert ["probability c", "leaf"] in [select.named_selects[-2:] for select in selects]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(("share", "times"), [(1, 1), (0.25, 2)])
def test_the_rules_stand_once_and_once_more_as_shares_however_many_columns_are_added(dialect, share, times):
    edges = [({"high": 2.45, "missing_share": share}, "a"), ({"low": 2.45, "high": 7}, "b"), ({"low": 7}, "c")]
    tree = flowchart("x", edges)
    for options in ({}, {"leaf": True, "probabilities": True}):
        query = tree.to_sql("rows", dialect, **options)
        assert query.count("<= 2.45") == times
        assert query.count("> 2.45") == times


def test_many_missing_codes_do_not_nest(engine):
    codes = [str(code) for code in range(-99, -69)]
    tree = cut(-80.5, features=[{"name": "x", "kind": "number", "missing_markers": codes}])
    engine.store(pd.DataFrame({"x": [-100.0, -99.0, -70.0, -69.0, None]}))
    assert engine.predictions(tree) == ["low", "missing", "missing", "high", "missing"]
    query = sqlglot.parse_one(tree.to_sql("rows", "tsql"), "tsql")
    assert len(list(query.find_all(exp.Case, exp.Nullif))) == 3  # SQL Server nests ten.


def test_blank_text_among_numbers_is_missing(engine):
    assert_agrees(engine, cut(2), pd.DataFrame({"x": ["1", "", "3"]}))


@pytest.mark.parametrize("depth", [3, 510])
def test_added_columns_keep_the_order_of_the_rows_and_take_a_where(engine, depth):
    tree = staircase(depth)
    x = [depth, None, 0, 2, None, 1, 0]
    rows = pd.DataFrame({"x": x, "id": range(7), "value": 0, "v": 0, "leaf": 0})
    engine.store(rows)
    found = engine.run(tree.to_sql("rows", engine.dialect, leaf=True, probabilities=True) + " WHERE id > 0")
    assert [row[-1] for row in found] == tree.apply(rows[1:]).tolist()
    assert [row[-2] for row in found] == pytest.approx(tree.predict_proba(rows[1:])[:, 1])
    assert len(found[0]) == 1 + 5 + 4


@pytest.mark.parametrize("share", [1, 0.25])
def test_an_action_is_one_more_column(engine, share):
    engine.store(ACTED_ROWS)
    found = engine.run(acting(share).to_sql("rows", engine.dialect))
    assert engine.names[-2:] == ["prediction", "action"]
    assert [row[-1] for row in found] == actions(share)
