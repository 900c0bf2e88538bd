"""Real SQL engines, each with a way to store a DataFrame as users would."""

import os
import sqlite3

import pandas as pd
import pytest


class Engine:
    """Runs SQL in a scratch session. Subclasses give the connection and the column types."""

    mark = "?"

    @staticmethod
    def is_at_hand():
        return True

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.connection.close()

    def run(self, sql, *parameters):
        cursor = self.connection.execute(sql, *parameters)
        self.names = [column[0] for column in cursor.description or ()]
        return cursor.fetchall() if self.names else []

    def quoted(self, name):
        return '"' + name.replace('"', '""') + '"'

    def cell(self, value):
        return value.to_pydatetime() if isinstance(value, pd.Timestamp) else value

    def store(self, frame, table="rows"):
        """With each row's position in a first column."""
        columns = "".join(f", {self.quoted(name)} {self.types[_kind(frame[name])]}" for name in frame)
        self.run(f"DROP TABLE IF EXISTS {self.quoted(table)}")
        self.run(f"CREATE TABLE {self.quoted(table)} (place INTEGER{columns})")
        cells = [
            None if pd.isna(value) else self.cell(value)
            for place, row in enumerate(frame.astype(object).to_numpy().tolist())
            for value in (place, *row)
        ]
        row = f"({', '.join([self.mark] * (frame.shape[1] + 1))})"
        self.run(f"INSERT INTO {self.quoted(table)} VALUES {', '.join([row] * len(frame))}", cells)

    def predictions(self, tree, table="rows"):
        rows = self.run(tree.to_sql(table, self.dialect))
        return [row[-1] for row in sorted(rows, key=lambda row: row[0])]


def _kind(column):
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return "zoned"
    return pd.api.types.infer_dtype(column.astype(object).dropna())


_TYPES = {
    "floating": "DOUBLE PRECISION",
    "integer": "BIGINT",
    "string": "TEXT",
    "empty": "TEXT",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "zoned": "TIMESTAMPTZ",
}


class SQLite(Engine):
    dialect, types = "sqlite", _TYPES

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")

    def cell(self, value):
        return str(value) if hasattr(value, "isoformat") else value


class DuckDB(Engine):
    dialect, types = "duckdb", _TYPES

    def __init__(self):
        import duckdb

        self.connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        self.run("SET TimeZone = 'Asia/Shanghai'")

    def predictions(self, tree, table="rows"):
        # Fetching a column with a time zone would need pytz.
        rows = self.connection.execute(tree.to_sql(table, self.dialect)).df()
        return rows.sort_values("place").iloc[:, -1].tolist()


class PostgreSQL(Engine):
    """Works in a transaction that is never committed."""

    dialect, types, mark = "postgres", _TYPES, "%s"

    @staticmethod
    def is_at_hand():
        return bool(os.environ.get("GRAPHTREE_TEST_POSTGRES"))

    def __init__(self):
        if not self.is_at_hand():
            pytest.skip("GRAPHTREE_TEST_POSTGRES names no server")
        import psycopg

        self.connection = psycopg.connect(os.environ["GRAPHTREE_TEST_POSTGRES"])
        self.run(f"CREATE SCHEMA scratch_{os.getpid()}")
        self.run(f"SET search_path = scratch_{os.getpid()}")
        self.run("SET TimeZone = 'Asia/Shanghai'")


ENGINES = [SQLite, DuckDB, PostgreSQL]
