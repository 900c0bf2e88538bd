"""Weka's ARFF. SciPy's reader lacks its strings and sparse rows, and liac-arff its dates, tabs and comments."""

import datetime as dt
import functools
import io
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graphtree.arrays import Ints
from graphtree.errors import GraphtreeError
from graphtree.io.cells import MAX_BYTES, check_shape
from graphtree.io.options import quoted

# Commas and white space both separate values.
_TOKEN = re.compile(r"""[^\s,'"{}%]+|'(?:\\.|[^\\'])*+'|"(?:\\.|[^\\"])*+"|[{}'"]|%.*""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# The letters of Java's date patterns, and strptime's.
_FIELDS = {"yy": "y", "y": "Y", "MMMM": "B", "MMM": "b", "M": "m", "d": "d", "D": "j", "EEEE": "A", "E": "a"}
_FIELDS |= {"H": "H", "h": "I", "a": "p", "m": "M", "s": "S", "S": "f", "Z": "z", "X": "z", "z": "z"}


class _Attribute(NamedTuple):
    name: str
    read: Callable[[str], Any]  # raises ValueError or KeyError for a value that does not fit
    fault: str  # what such a value is
    omitted: Any  # the value that a sparse row leaves out


def read_arff(text: str) -> tuple[Any, Ints, str | None]:
    """The file as an Arrow table, the line of each row, and the name of the column of weights if rows have them."""
    attributes: list[_Attribute] = []
    rows: list[list[Any]] = []
    lines, weights = [], {}
    in_header, weight = True, _Attribute("weight", float, "not a number", 1.0)
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        # A line of a sparse file may stand for any number of cells.
        check_shape(len(rows), len(attributes), MAX_BYTES // 20)
        try:
            if not (tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]):
                continue
            if ("'" in tokens or '"' in tokens) and tokens[0].lower() != "@relation":
                raise ValueError("opens a quote that is not closed")
            if not in_header:
                if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
                    weights[len(rows)], tokens = _value(tokens[-2], weight), tokens[:-3]
                rows.append(_row(tokens, attributes))
                lines.append(number)
            elif (keyword := tokens[0].lower()) == "@attribute" and len(tokens) > 2:
                attributes.append(_attribute(*tokens[1:]))
            elif keyword == "@data":
                in_header = False
            elif keyword != "@relation":
                raise ValueError("is not valid ARFF")
        except ValueError as fault:
            raise GraphtreeError(f"Line {number}, {quoted(line.strip())}, {fault}.") from None
    # A column that is all missing takes its type from the omitted value.
    arrays = [pa.array([*(row[at] for row in rows), each.omitted])[:-1] for at, each in enumerate(attributes)]
    names = [attribute.name for attribute in attributes]
    if weights:  # They come first, as the command's target is the last column.
        arrays.insert(0, pa.array([weights.get(row, weight.omitted) for row in range(len(rows))], pa.float64()))
        names.insert(0, "row weight" if "weight" in names else "weight")
    return pa.table(arrays, names), np.array(lines, np.int64), names[0] if weights else None


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", lambda sign: _ESCAPES.get(sign[1], sign[1]), token[1:-1]) if token[0] in "'\"" else token


def _attribute(name: str, kind: str, *rest: str) -> _Attribute:
    name, kind = _unquoted(name), kind.lower()
    if kind == "{" and "}" in rest:
        values = {value: value for value in map(_unquoted, rest[: rest.index("}")])}
        return _Attribute(name, values.__getitem__, "a value that its attribute does not list", next(iter(values), ""))
    if kind in ("numeric", "real", "integer"):  # Weka keeps the fractions of all three.
        return _Attribute(name, float, "a word where its attribute is numeric", 0.0)
    if kind == "string":
        return _Attribute(name, str, "not text", "")
    if kind != "date":
        raise ValueError("is not numeric, string, date or a list of values")
    if not rest:
        return _Attribute(name, dt.datetime.fromisoformat, "not a date such as 2024-01-31", dt.datetime(1970, 1, 1))
    pattern = _unquoted(rest[0])
    form = re.sub(r"'([^']*)'|([A-Za-z])\2*", _directive, pattern.replace("%", "%%"))
    zone = "(UTC|GMT)$" if "%z" in form else "(?!)"  # Java takes a zone's name where strptime wants Z.
    read = functools.cache(lambda cell: dt.datetime.strptime(re.sub(zone, "Z", cell), form))
    return _Attribute(name, read, f"not a date in the declared form {pattern!r}", dt.datetime(1970, 1, 1))


def _directive(field: re.Match[str]) -> str:
    if not field[2]:
        return field[1] or "'"
    if not (letter := _FIELDS.get(field[0][:4]) or _FIELDS.get(field[2])):
        raise ValueError(f"has the date field {field[0]!r}, which graphtree cannot read")
    return f"%{letter}"


def _row(tokens: list[str], attributes: list[_Attribute]) -> list[Any]:
    if tokens[0] != "{":
        if len(tokens) != len(attributes):
            raise ValueError("does not have one value for each attribute. Put quotes around any spaces")
        return list(map(_value, tokens, attributes))
    row = [attribute.omitted for attribute in attributes]
    positions = [int(token) if re.fullmatch("[0-9]{1,9}", token) else len(row) for token in tokens[1:-1:2]]
    if len(tokens) % 2 or tokens[-1] != "}" or max(positions, default=-1) >= len(row):
        raise ValueError("does not hold pairs of an attribute's position and a value, in braces")
    for at, token in zip(positions, tokens[2::2], strict=True):
        row[at] = _value(token, attributes[at])
    return row


def _value(token: str, attribute: _Attribute) -> Any:
    try:
        return None if token == "?" else attribute.read(_unquoted(token))
    except (ValueError, KeyError, re.error):
        raise ValueError(f"has {quoted(_unquoted(token))} for {attribute.name!r}: {attribute.fault}") from None
