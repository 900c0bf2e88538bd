"""How each SQL engine must be asked, so that it compares values as prediction does."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from graphtree.errors import GraphtreeError, unknown
from graphtree.table import Value
from graphtree.text import exact, printable

DialectName = Literal["sqlite", "duckdb", "postgres", "mysql", "tsql", "spark"]
ENGINE_NAMES = {
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "mysql": "MySQL",
    "tsql": "SQL Server",
    "spark": "Spark",
}
ValueType = Literal["number", "text", "date"]

# SQLite reads an unknown name in quotes as text, unless a table's name stands before it.
ROW = "t"
VALUES = "v"
_REACHED = "reached_"

_NAME_PART = r"""(?:"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[(?:[^\]]|\]\])+\]|[^.]+)"""
# SQLite takes expressions 1,000 deep and 127 arguments, and a chain of n terms is n deep.
_LONGEST_CHAIN = 50


class Named(NamedTuple):
    column: str
    sql: str
    type: ValueType = "number"


@dataclass(frozen=True)
class Dialect:
    """The templates take a cell, and give NULL where it is missing."""

    name: DialectName
    number: str
    as_text: str
    text: str  # compared character by character, whatever the column's collation
    date: str
    zoned_date: str  # a cell without a zone is in UTC, and not in the session's zone
    is_date: str  # of a date type, or text that starts as an ISO date does
    refusal: str  # stops the query, with the `cause` and the `cell` in its error, in place of a value of a `type`
    character: str  # by its code point, or its UTF-8 bytes
    beside: str  # adds to the `rest` of a query the value `reached`, which is computed once for each row
    item: str  # of a `packed` list, by how many it comes `after`, or its `place` from 1
    first_item: str  # as an integer
    reached: str = _REACHED  # what `beside` calls it
    array: str = ""
    is_number: str = ""  # needed where `number` would make one of any text
    is_typed: str = ""  # not text
    date_type: str = "TIMESTAMP"
    zoned_type: str = "TIMESTAMPTZ"
    risky: str = ""  # a pattern of printable characters that settings can give a meaning inside quotes
    name_quotes: tuple[str, str] = ('"', '"')  # a closing quote inside a name is doubled
    text_prefix: str = ""
    escaped_quote: str = "''"
    join: str = " || "
    text_end: str = ""
    exponent: str = "e0"  # without one, a literal is a decimal and not a float
    truths: tuple[str, str] = ("FALSE", "TRUE")
    greatest: str = "GREATEST"
    # Names some values for one expression. An OFFSET keeps them from being computed again at each use.
    naming: str = "(SELECT {body}\n    FROM (SELECT{values}) AS {name})"

    def named(self, name: str, values: Sequence[Named], body: str) -> str:
        """An expression in which each of `values` is computed once, and is called `name.column`."""
        if self.name == "mysql":
            return f"(SELECT {body}\n    FROM {_json_table(name, values)})"
        if self.name == "duckdb":  # It would turn a subquery into a join, which loses the order of the rows.
            return f"[{body}\n    FOR {name} IN [{_struct(values)}]][1]"
        return self.naming.format(
            name=name, values=_listed(f"{each.sql} AS {each.column}" for each in values), body=body
        )

    def select(
        self, source: str, values: Sequence[Named], results: Sequence[Named], reached: str | None, blended: int
    ) -> str:
        """The rows of `source`, and some `results` of each row's `values` or else of what `reached` makes of those.

        `reached` gives a leaf or, unless `blended` is 0, a `packed` list of a leaf and up to that many numbers.
        """
        rest = f"FROM {source} AS {ROW}"
        hidden = []
        if values and self.name == "mysql":
            # MariaDB keeps a subquery's result by the row's cells, which it compares without regard to case.
            rest += f",\n    {_json_table(VALUES, values)}"
        elif values and self.name == "duckdb":
            hidden.append(self.values)
            rest = f"FROM (SELECT *, {_struct(values)} AS {self.values}\n  {rest})"
        elif values and reached:
            reached = self.named(VALUES, values, reached)
        elif values:
            results = [each._replace(sql=self.named(VALUES, values, each.sql)) for each in results]
        if reached:
            if self.name == "duckdb":
                hidden.append(_REACHED)
            elif self.name == "mysql" and not blended:
                reached = f"JSON_ARRAY({reached})"
            blends = "".join(f", blend_{place} DOUBLE PATH '$[{place}]'" for place in range(1, blended + 1))
            rest = self.beside.format(rest=rest, reached=reached, blends=blends)
        columns = f"* EXCLUDE ({', '.join(hidden)})" if hidden else f"{ROW}.*"
        added = "".join(f",\n  {each.sql} AS {each.column}" for each in results)
        query = f"SELECT\n  {columns}{added}\n{rest}"
        # JSON_EACH has columns such as `id` and `type`, which a WHERE that is added must not see.
        return f"SELECT * FROM ({query}) AS {ROW}" if reached and self.name == "sqlite" else query

    def packed(self, numbers: list[str]) -> str:
        """A list of numbers as one value: an array, or else JSON."""
        if self.array:
            return self.array.format(",\n      ".join(numbers))
        if len(numbers) == 1:
            return f"'[{numbers[0]}]'"
        # Style 3 keeps every digit.
        leaf, blend = ("CONVERT(VARCHAR(MAX), {})", "CONVERT(VARCHAR, {}, 3)") if self.name == "tsql" else ("{}", "{}")
        pieces = [f"'['{self.join}{leaf.format(numbers[0])}"]
        pieces += [f"','{self.join}{blend.format(number)}" for number in numbers[1:]]
        return chained([*pieces, "']'"], f"\n     {self.join}")

    def reached_leaf(self, is_packed: bool) -> str:
        """The leaf, in the results of `select`."""
        return self.first_item.format(self.reached) if is_packed else self.reached

    def reached_blend(self, position: int) -> str:
        """One of a divided row's outputs, in the results of `select`. For any other row it is NULL."""
        return self.item.format(self.reached, after=position + 1, place=position + 2)

    @property
    def values(self) -> str:
        """What the readings are called. In DuckDB they sit among the table's own columns, where `v` may be taken."""
        return "v_" if self.name == "duckdb" else VALUES

    def identifier(self, name: str) -> str:
        if not name or re.search("[\0\ud800-\udfff]", name) or (self.name == "spark" and "${" in name):
            raise GraphtreeError(f"{name!r} cannot be the name of a table or column in {self.name} SQL.")
        opening, closing = self.name_quotes
        return opening + name.replace(closing, 2 * closing) + closing

    def table(self, name: str) -> str:
        """`loans`, `bank.loans`, or `"loans 2.0"` for a name with a dot in it."""
        dotted = re.fullmatch(r"[^.]+(?:\.[^.]+)*", name)
        parts = re.findall(rf"({_NAME_PART})(?:\.|\Z)", name) if dotted else [name]
        return ".".join(self.identifier(_unquoted(part)) for part in parts)

    def string(self, text: str) -> str:
        if re.search("[\ud800-\udfff]", text) or (self.name == "postgres" and "\0" in text):
            raise GraphtreeError(f"The text {text!r} cannot be written in {self.name} SQL.")
        risky = {*re.findall(self.risky, text), *(char for char in text if printable(char) != char)} - {""}
        if not risky:
            return self._quoted(text)
        pieces = [
            self.character.format(point=ord(piece), utf8=piece.encode().hex())
            if piece in risky
            else self._quoted(piece)
            for piece in re.split(f"([{re.escape(''.join(risky))}])", text)
            if piece
        ]
        return f"{'CONCAT' if self.name == 'mysql' else ''}({chained(pieces, self.join, self.name == 'mysql')})"

    def _quoted(self, text: str) -> str:
        quoted = self.text_prefix + "'" + text.replace("'", self.escaped_quote) + "'"
        # MySQL would compare the bytes of the connection's character set.
        return f"CONVERT({quoted} USING utf8mb4)" if self.name == "mysql" and not text.isascii() else quoted

    def real(self, number: float) -> str:
        text = exact(float(number))
        if self.name == "sqlite":
            # SQLite rounds twice, and so misreads digits that lie nearly half way between two floats.
            gap = number - math.nextafter(number, 0)
            if abs(Fraction(text) - Fraction(number)) > Fraction(abs(gap)) * Fraction(49, 100):
                text = f"{number:.18g}"
            return text if "." in text or "e" in text else f"{text}.0"
        return text if "e" in text else text + self.exponent

    def literal(self, value: Value) -> str:
        if isinstance(value, bool):
            return self.truths[value]
        if isinstance(value, str):
            return self.string(value)
        return self.real(value) if isinstance(value, float) else str(value)

    def largest(self, terms: list[str]) -> str:
        if len(terms) == 1:
            return terms[0]
        if self.name == "tsql":  # It has had GREATEST only since 2022.
            return f"(SELECT MAX(term) FROM (VALUES ({'), ('.join(terms)})) AS terms(term))"
        if len(terms) > _LONGEST_CHAIN:
            return self.largest([self.largest(group) for group in _groups(terms)])
        return f"{self.greatest}({', '.join(terms)})"


def chained(terms: list[str], operator: str, flat: bool = False) -> str:
    """`a + b + c`, with long chains in bracketed groups unless `flat`."""
    while len(terms) > _LONGEST_CHAIN and not flat:
        terms = [f"({operator.join(group)})" for group in _groups(terms)]
    return operator.join(terms)


def _listed(items: Iterable[str]) -> str:
    return ",".join(f"\n      {item}" for item in items) + "\n    "


def _struct(values: Sequence[Named]) -> str:
    return f"STRUCT_PACK({_listed(f'{each.column} := {each.sql}' for each in values)})"


def _json_table(name: str, values: Sequence[Named]) -> str:
    """The only table in MariaDB that may be computed from the present row."""
    types = {"number": "DOUBLE", "text": "LONGBLOB", "date": "DATETIME(6)"}
    cells = _listed(each.sql for each in values)
    columns = _listed(f"{each.column} {types[each.type]} PATH '$[{place}]'" for place, each in enumerate(values))
    return f"JSON_TABLE(JSON_ARRAY({cells}), '$' COLUMNS ({columns})) AS {name}"


def _groups(terms: list[str]) -> list[list[str]]:
    return [terms[start : start + _LONGEST_CHAIN] for start in range(0, len(terms), _LONGEST_CHAIN)]


def _unquoted(part: str) -> str:
    if len(part) > 2 and part[0] + part[-1] in ('""', "``", "[]"):
        return part[1:-1].replace(part[-1] * 2, part[-1])
    return part


# SQLite keeps dates as text, and its functions drop microseconds, so those are put back on the end.
_SQLITE_SECONDS = "DATETIME(SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789'))"
_SQLITE_DATE = f"{_SQLITE_SECONDS} || SUBSTR(PRINTF('%.6f', '0' || SUBSTR({{0}}, 20, 7)), 2)"
_ZONE = ":[0-9][0-9:. ]*[-+A-Z]"  # after the time
_AS_IT_IS_OR_IN_UTC = "THEN CAST({0} AS TIMESTAMPTZ) ELSE CAST({0} AS TIMESTAMP) AT TIME ZONE 'UTC' END"
_DIALECTS = (
    Dialect(
        "sqlite",
        number="CAST({} AS REAL)",
        # Its import of a CSV file leaves numbers as text, and a cast alone would read 'NA' as 0 and '10%' as 10.
        is_number="{0} = CAST({0} AS NUMERIC)",
        as_text="{}",
        text="CAST({} AS TEXT) COLLATE BINARY",
        is_typed="TYPEOF({}) <> 'text'",
        date=_SQLITE_DATE,
        zoned_date=_SQLITE_DATE,
        is_date="SUBSTR({0}, 5, 1) = '-' AND DATE({0}) IS NOT NULL",
        refusal="JSON_EXTRACT(0, {cause} || {cell})",
        character="CHAR({point})",
        # It has no LATERAL, but a function that gives a table may read the present row.
        beside="{rest} CROSS JOIN JSON_EACH(JSON_ARRAY(\n  {reached})) AS leaf_",
        reached="leaf_.value",
        item="JSON_EXTRACT({}, '$[{after}]')",
        first_item="JSON_EXTRACT({}, '$[0]')",
        truths=("0", "1"),
        greatest="MAX",
        naming="(SELECT {body}\n    FROM (SELECT{values}LIMIT -1 OFFSET 0) AS {name})",
    ),
    Dialect(
        "duckdb",
        number="NULLIF(NULLIF({}::TEXT, '')::DOUBLE, 'NaN')",  # By way of its text, a REAL 0.3 stays 0.3.
        as_text="{}::TEXT",
        text='CAST({} AS TEXT) COLLATE "C"',
        is_typed="TYPEOF({}) NOT SIMILAR TO 'VARCHAR|ENUM.*'",
        date="CAST({} AS TIMESTAMP)",
        zoned_date=f"CASE WHEN REGEXP_MATCHES({{0}}::TEXT, '{_ZONE}') {_AS_IT_IS_OR_IN_UTC}",
        is_date=r"{}::TEXT SIMILAR TO '\d{{4}}-.*|-?infinity'",
        refusal="ERROR({cause} || {cell})",
        beside="FROM (SELECT *, {reached} AS reached_\n  {rest})",
        array="[{}]",
        item="{}[{place}]",
        first_item="{}[1]::BIGINT",
        character="CHR({point})",
    ),
    Dialect(
        "postgres",
        number="NULLIF(NULLIF({}::TEXT, '')::FLOAT8, 'NaN')",
        as_text="{}::TEXT",
        text='CAST({} AS TEXT) COLLATE "C"',
        is_typed="JSON_TYPEOF(TO_JSON({})) <> 'string'",
        date="CAST({} AS TIMESTAMP)",
        zoned_date=f"CASE WHEN TO_JSON({{0}})::TEXT ~ '{_ZONE}' {_AS_IT_IS_OR_IN_UTC}",
        # In JSON a date is ISO text, whatever the session's DateStyle.
        is_date="""TO_JSON({})::TEXT ~ '^"([0-9]{{4}}-|-?infinity)'""",
        refusal="CAST({cause} || {cell} AS {type})",
        character="CHR({point})",
        exponent="",
        beside="{rest} CROSS JOIN LATERAL (SELECT\n  {reached} AS reached_ OFFSET 0) AS leaf_",
        array="ARRAY[{}]",
        item="{}[{place}]",
        first_item="{}[1]::BIGINT",
        naming="(SELECT {body}\n    FROM (SELECT{values}OFFSET 0) AS {name})",
    ),
    Dialect(
        "mysql",
        number="{} + 0e0",
        is_number=(
            "CHARSET({0}) = 'binary'"
            " OR CONVERT({0} USING utf8mb4) REGEXP '^ *[-+]?[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)? *$'"
        ),
        as_text="CONCAT({})",
        text="CAST(CONVERT({} USING utf8mb4) AS BINARY)",
        is_typed="CHARSET({}) = 'binary'",
        date="CAST({} AS DATETIME(6))",
        zoned_date="CONVERT_TZ({}, @@session.time_zone, '+00:00')",
        # MariaDB would drop a time zone from the end.
        is_date="CONCAT({0}) REGEXP '^[0-9]{{4}}-..-..([ T][0-9.:]+)?$' AND DAYNAME({0}) IS NOT NULL",
        refusal="EXP(1000 + LENGTH(CONCAT({cause}, {cell})))",
        character="CONVERT(X'{utf8}' USING utf8mb4)",
        risky=r"\\",
        join=", ",
        beside="{rest},\n  JSON_TABLE({reached}, '$' COLUMNS (reached_ BIGINT PATH '$[0]'{blends})) AS leaf_",
        array="JSON_ARRAY({})",
        item="leaf_.blend_{after}",
        first_item="{}",
        name_quotes=("`", "`"),
    ),
    Dialect(
        "tsql",
        number="CAST({} AS FLOAT)",
        as_text="CONVERT(NVARCHAR(MAX), {}, 126)",
        # Even a binary collation ignores spaces at the end, so both sides get a last character.
        text="(CAST({} AS NVARCHAR(MAX)) + N'|') COLLATE Latin1_General_100_BIN2",
        text_end="|",
        date="CAST({} AS DATETIME2)",
        zoned_date="CAST({} AS DATETIMEOFFSET)",
        date_type="DATETIME2",
        zoned_type="DATETIMEOFFSET",
        is_date="CONVERT(NVARCHAR(10), {}, 126) LIKE '____-__-__'",
        refusal="CAST({cause} + {cell} AS {type})",
        character="NCHAR({point})",
        risky=r"\$(?=\()",
        join=" + ",
        beside="{rest} CROSS APPLY (SELECT\n  {reached} AS reached_) AS leaf_",
        item="CAST(JSON_VALUE({}, '$[{after}]') AS FLOAT)",
        first_item="CAST(JSON_VALUE({}, '$[0]') AS BIGINT)",
        name_quotes=("[", "]"),
        text_prefix="N",
        truths=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
    ),
    Dialect(
        "spark",
        number="NANVL(CAST(CAST({} AS STRING) AS DOUBLE), NULL)",
        is_number="TRY_CAST(CAST({} AS STRING) AS DOUBLE) IS NOT NULL",
        as_text="CAST({} AS STRING)",
        text="CAST({} AS STRING)",
        is_typed="TYPEOF({}) <> 'string'",
        date="CAST({} AS TIMESTAMP)",
        zoned_date=(
            f"CASE WHEN TYPEOF({{0}}) = 'timestamp' OR CAST({{0}} AS STRING) RLIKE '{_ZONE}'"
            " THEN CAST({0} AS TIMESTAMP) ELSE CAST(CAST({0} AS TIMESTAMP_NTZ) || 'Z' AS TIMESTAMP) END"
        ),
        zoned_type="TIMESTAMP",
        is_date="TRY_CAST(CAST({0} AS STRING) AS TIMESTAMP) IS NOT NULL AND CAST({0} AS STRING) RLIKE '^[0-9]{{4}}-'",
        refusal="RAISE_ERROR({cause} || {cell})",
        character="CAST(X'{utf8}' AS STRING)",
        risky=r"\\|\$(?=\{)",
        name_quotes=("`", "`"),
        escaped_quote="\\'",
        beside="{rest} LATERAL VIEW EXPLODE(ARRAY(\n  {reached})) leaf_ AS reached_",
        array="ARRAY({})",
        item="TRY_ELEMENT_AT({}, {place})",
        first_item="CAST({}[0] AS BIGINT)",
        # It would write a subquery's values out again at each use.
        naming="TRANSFORM(ARRAY(STRUCT({values})),\n    {name} -> {body})[0]",
    ),
)
_OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}


def find_dialect(name: str) -> Dialect:
    wanted = str(name).lower().replace(" ", "")
    for dialect in _DIALECTS:
        if dialect.name == _OTHER_NAMES.get(wanted, wanted):
            return dialect
    raise unknown("dialect", name, [dialect.name for dialect in _DIALECTS])
