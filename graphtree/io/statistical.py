"""SAS, Stata and SPSS files, with one policy for their value labels, missing values and dates."""

import contextlib
import os
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError, listing
from graphtree.io import readstat_process
from graphtree.io.cells import MAX_FILE_CELLS, check_shape, refusing_damage
from graphtree.io.delimited import NAME_IT, detect_encoding
from graphtree.io.options import Options, option
from graphtree.io.spellings import tidy
from graphtree.text import exact

# How a file starts, with its package and pyreadstat's function.
FORMATS = {
    rb"<stata_dta>|[f-s][\x01\x02]\x01\0": ("Stata", "read_dta"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB(?:RARY|V8) ": ("SAS", "read_xport"),
    rb"\$FL[23]@": ("SPSS", "read_sav"),
}
# Transport files, and Stata's before version 14.
_NAMES_NO_ENCODING = rb"HEADER|[f-s]|<stata_dta><header><release>117"
# By package, the display formats that make dates of numbers, and what those numbers count.
_DATE_FORMATS = {
    "SAS": {
        r"DATE(TIME|AMPM)|MDYAMPM|NLDATM.*|DT(DATE|MONYY|WKDATX|YEAR)|(B|E|IS)8601(D[NTXZ]|LX)": "s",
        r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(B|E|IS)8601DA|NLDATE.*|MINGUO|NENGO|JULIAN": "D",
        r"(WEEK|WORD)DAT[EX]|WEEK(DAY|[UVW])|(JUL)?DAY|(DOW|MON)NAME|MON(TH|YY)|YYMON|QTRR?|YEAR": "D",
    },
    "Stata": {"%-?t[cC].*": "ms", "%-?t?d.*": "D", **{f"%-?t{unit}.*": unit for unit in "wmqhy"}},
    "SPSS": {r"[AEJS]?DATE|DATETIME|YMDHMS|(Q|MO|WK)YR": "s"},
}
_MICROSECONDS = {"ms": 1e3, "s": 1e6, "D": 86_400e6}
_MONTHS = {"m": 1, "q": 3, "h": 6, "y": 12, "w": 12}
# A sound file takes about a second, and a tenth of one for each megabyte.
_SECONDS, _SECONDS_A_BYTE = 60, 1e-5


def read_statistical(data: bytes, mark: bytes, options: Options, notes: list[str]) -> tuple[Any, Options]:
    """The file as an Arrow table, and the options with the orders that it declares."""
    package, function = FORMATS[mark]
    columns, orders, partly = {}, dict(options.order), []
    with refusing_damage(f"{package} file"):
        frame, facts = _decoded(function, data, options.encoding, notes)
        for key, values in frame.items():
            name, stored = tidy(key), facts.readstat_variable_types[key]
            # Stata's own missing values, .a to .z, are NaN already, but may have labels.
            labels = facts.variable_value_labels.get(key, {}).items()
            labels = {code: tidy(word) for code, word in labels if isinstance(code, str) == (stored == "string")}
            values, labels = _without_missing(name, values, labels, facts.missing_ranges.get(key, []), options)
            held = set(values.dropna().unique().tolist()) - {""} if labels else set()
            has_all = bool(held) and held <= labels.keys()
            if has_all and (numbers := pd.to_numeric(pd.Series(labels), errors="coerce")).notna().all():
                values, stored = values.map(numbers), "double"  # as Stata's `encode` leaves a column of numbers
            elif labels and _takes_labels(name, labels, has_all, options):
                words = {code: labels.get(code) or exact(code) for code in sorted(held | labels.keys())}
                values, stored = values.map(words).astype(object), "string"
                is_ordinal = facts.variable_measure[key] == "ordinal" and not options.like
                if not orders.get(name) and (name in orders or (is_ordinal and name not in options.text_columns)):
                    orders[name] = tuple(dict.fromkeys(words.values()))
            elif (met := held & labels.keys()) and not options.like and options.uses(name) and not options.kind(name):
                partly.append((name, exact(max(met)), labels[max(met)]))
            columns[name] = _typed(values, stored, package, facts.original_variable_types[key] or "")
    if partly:
        name, code, label = partly[0]
        notes.append(
            f"Kept the codes of column {listing(each[0] for each in partly)}, as only some have labels. If one means "
            f"missing, say so: for {label!r}, that would be {option('missing', {name: [code]})}."
        )
    return pa.table(columns), replace(options, order=orders)


def _decoded(function: str, data: bytes, encoding: str | None, notes: list[str]) -> Any:
    if function == "read_xport" and len(re.findall(rb"HEADER RECORD\*{7}MEMB(?:ER|V8) ", data)) > 1:
        raise GraphtreeError("The SAS transport file holds several tables. Export the one to learn from.")
    if function == "read_xport" and len(data) % 80:  # Nothing else shows that rows are lost.
        raise EOFError("it is cut short")
    if encoding is None and re.match(_NAMES_NO_ENCODING, data):
        frame, facts = _parsed(function, data, "ISO-8859-1")  # which keeps the bytes
        labels = [word for each in facts.variable_value_labels.values() for word in each.values()]
        cells = [cell for _, values in frame.select_dtypes(exclude="number").items() for cell in values.unique()]
        if (text := "\n".join(map(str, [*frame, *labels, *cells]))).isascii():
            return frame, facts
        encoding = detect_encoding(text.encode("latin-1"), notes)
    return _parsed(function, data, encoding)


def _parsed(function: str, data: bytes, encoding: str | None) -> Any:
    request = (function, data, encoding, MAX_FILE_CELLS)
    # In a frozen program, `sys.executable` would start that program again.
    frame, facts = readstat_process.parse(*request) if getattr(sys, "frozen", False) else _parsed_apart(request)
    check_shape(max(facts.number_rows or 0, len(frame)), facts.number_columns, MAX_FILE_CELLS)
    return frame, facts


def _parsed_apart(request: tuple[str, bytes, str | None, int]) -> Any:
    try:
        done = subprocess.run(
            [sys.executable, "-P", readstat_process.__file__],  # -P, or this folder's numbers.py hides Python's.
            input=pickle.dumps(request),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            capture_output=True,
            timeout=_SECONDS + _SECONDS_A_BYTE * len(request[1]),
        )
    except subprocess.TimeoutExpired:
        raise ValueError("its reader did not finish") from None
    if done.returncode:
        cause = ["its reader crashed", *re.findall(r"(?m)^[\w.]*Error: (.+)", done.stderr.decode(errors="replace"))][-1]
        if re.search("encoding|codec|character set", cause):
            raise GraphtreeError(f"Cannot read the file's text. It may be damaged, or you may need to {NAME_IT}")
        raise ValueError(cause)
    return pickle.loads(done.stdout)


def _without_missing(name: str, values: Any, labels: dict[Any, str], spans: list[Any], options: Options) -> Any:
    """A column and its labels, less what the file or the user calls missing. The options take note of those codes."""
    for span in spans:
        low, high = span["lo"], span["hi"]
        values = values.mask(values.between(low, high))
        options.missing.add(name, map(exact, [low] if low == high else [c for c in labels if low <= c <= high]))
    if not labels:
        return values, labels
    words = options.missing.among(name, labels.values())
    options.missing.add(name, [exact(code) for code, word in labels.items() if word in words])
    codes = options.missing.among(name, [*labels, *values.dropna().unique().tolist()])
    return values.mask(values.isin(codes)), {code: word for code, word in labels.items() if code not in codes}


def _takes_labels(name: str, labels: dict[Any, str], has_all: bool, options: Options) -> bool:
    """Whether labels stand in for a column's codes. A tree decides first, as a few new rows may all have labels."""
    if categories := options.categories(name):
        return not set(categories).isdisjoint(labels.values())
    return not options.kind(name) and (has_all or name in options.text_columns)


def _typed(values: Any, stored: str, package: str, form: str) -> Any:
    if stored == "string":
        return pa.array(values, "str")
    numbers = values.to_numpy(np.float32 if stored == "float" else np.float64)
    for pattern, unit in _DATE_FORMATS[package].items():
        if re.fullmatch(rf"(?i:{pattern})[\d.]*", form):
            return pa.array(_dates(numbers.astype(float), unit, "1582-10-14" if package == "SPSS" else "1960"))
    cells = pa.array(numbers, from_pandas=True)
    with contextlib.suppress(pa.ArrowInvalid):  # SAS and SPSS store whole numbers as floats too.
        return cells.cast(pa.int64())
    return cells


def _dates(numbers: Floats, unit: str, origin: str) -> Any:
    with np.errstate(invalid="ignore", over="ignore"):
        if unit in _MICROSECONDS:
            return np.datetime64(origin, "us") + (numbers * _MICROSECONDS[unit]).round().astype("timedelta64[us]")
        # Stata's years count from 0, and each has 52 weeks, from 1 January.
        periods, weeks = np.divmod(numbers - 1960 * (unit == "y"), 52 if unit == "w" else 1)
        months = np.datetime64(origin, "M") + (periods * _MONTHS[unit]).astype("timedelta64[M]")
        return months.astype("datetime64[us]") + (7 * weeks).astype("timedelta64[D]")
