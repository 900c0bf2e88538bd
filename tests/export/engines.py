"""Real SQL engines, each with a way to store a DataFrame as users would."""

import contextlib
import csv
import os
import sqlite3
import sys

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

    def load_frame(self, frame):
        """By `DataFrame.to_sql`, which chooses the types."""
        with self.for_pandas() as connection:
            frame.reset_index(names="place").to_sql("rows", connection, index=False, if_exists="replace")

    def create_for(self, path, types):
        """A table for a CSV file whose first column is `place`. A column that `types` lacks is text."""
        names = next(csv.reader(path.read_text("utf-8").splitlines()))
        types = {"place": "INTEGER", **types}
        columns = ", ".join(f"{self.quoted(name)} {types.get(name, 'TEXT')}" for name in names)
        self.run(f"DROP TABLE IF EXISTS {self.quoted('rows')}")
        self.run(f"CREATE TABLE {self.quoted('rows')} ({columns})")

    def predictions(self, tree, table="rows"):
        rows = self.results(tree.to_sql(table, self.dialect))
        return [row[-1] for row in sorted(rows, key=lambda row: int(row[0]))]

    def answers(self, tree):
        """Each row's prediction, probabilities and leaf, in the order in which the engine gives them."""
        classes = tree.tree_.classes
        rows = self.results(tree.to_sql("rows", self.dialect, leaf=True, probabilities=bool(classes)))
        added = [row[-len(classes) - 2 :] for row in rows]
        return [[first, dict(zip(classes, shares, strict=True)), leaf] for first, *shares, leaf in added]

    def results(self, query):
        return self.run(query)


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

    def for_pandas(self):
        return contextlib.nullcontext(self.connection)

    def load_csv(self, path, types):
        """As the shell's `.import` does: each cell goes in as text, and the column's affinity does the rest."""
        self.create_for(path, types)
        header, *rows = csv.reader(path.read_text("utf-8").splitlines())
        self.connection.executemany(f"INSERT INTO rows VALUES ({', '.join('?' * len(header))})", rows)


class DuckDB(Engine):
    dialect, types = "duckdb", _TYPES

    def __init__(self):
        import duckdb

        self.connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        self.run("SET TimeZone = 'Asia/Shanghai'")

    def load_frame(self, frame):
        self.connection.register("frame", frame.reset_index(names="place"))
        self.run("CREATE OR REPLACE TABLE rows AS FROM frame")

    def load_csv(self, path, types):
        """It sniffs its own types."""
        self.run("CREATE OR REPLACE TABLE rows AS FROM read_csv(?, header = true)", [str(path)])

    def load_parquet(self, path):
        self.run("CREATE OR REPLACE TABLE rows AS FROM read_parquet(?)", [str(path)])

    def results(self, query):
        # Fetching a column with a time zone would need pytz.
        return self.connection.execute(query).df().astype(object).to_numpy().tolist()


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

    def for_pandas(self):
        import sqlalchemy

        # The same connection, with nothing committed or rolled back.
        engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: self.connection)
        engine.dialect.do_commit = engine.dialect.do_rollback = engine.dialect.do_close = lambda connection: None
        return engine.connect()

    def load_csv(self, path, types):
        self.create_for(path, types)
        with self.connection.cursor().copy("COPY rows FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(path.read_bytes())


class MariaDB(Engine):
    """Works in a database of its own, which it drops. MySQL serves too."""

    dialect, mark = "mysql", "%s"
    types = _TYPES | {"datetime": "DATETIME(6)", "zoned": "TIMESTAMP(6) NULL"}

    @staticmethod
    def is_at_hand():
        return bool(os.environ.get("GRAPHTREE_TEST_MARIADB"))

    def __init__(self):
        if not self.is_at_hand():
            pytest.skip("GRAPHTREE_TEST_MARIADB names no server")
        import sqlalchemy

        url = sqlalchemy.make_url(os.environ["GRAPHTREE_TEST_MARIADB"])
        self.connection = sqlalchemy.create_engine(url, connect_args={"local_infile": True}).connect()
        self.run(f"CREATE DATABASE scratch_{os.getpid()} CHARACTER SET utf8mb4")
        self.run(f"USE scratch_{os.getpid()}")
        self.run("SET time_zone = '+08:00'")
        self.connection.dialect.default_schema_name = f"scratch_{os.getpid()}"

    def __exit__(self, *error):
        self.run(f"DROP DATABASE scratch_{os.getpid()}")
        self.connection.invalidate()

    def run(self, sql, *parameters):
        with self.connection.connection.cursor() as cursor:
            cursor.execute(sql, *parameters)
            self.names = [column[0] for column in cursor.description or ()]
            return list(cursor.fetchall())

    def quoted(self, name):
        return "`" + name.replace("`", "``") + "`"

    def cell(self, value):
        if isinstance(value, pd.Timestamp) and value.tzinfo:
            value = value.tz_convert("Asia/Shanghai")
        # It has no infinity, and the largest floats go the same way at any threshold but their own.
        return (
            max(min(value, sys.float_info.max), -sys.float_info.max)
            if isinstance(value, float)
            else super().cell(value)
        )

    def for_pandas(self):
        return contextlib.nullcontext(self.connection)

    def load_csv(self, path, types):
        self.create_for(path, types)
        options = """FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' IGNORE 1 LINES"""
        self.run(f"LOAD DATA LOCAL INFILE %s INTO TABLE `rows` CHARACTER SET utf8mb4 {options}", [str(path)])


ENGINES = [SQLite, DuckDB, PostgreSQL, MariaDB]
