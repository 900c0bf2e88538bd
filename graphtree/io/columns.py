"""Deciding what each column holds, and settling cells such as `1,234` and `01/02/2024` that read in two ways."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graphtree.arrays import Flags
from graphtree.errors import GraphtreeError, listing
from graphtree.io.cells import MARKERS, Column, distinct, mask, matching
from graphtree.io.dates import SHORT_YEAR, iso, read_dates
from graphtree.io.layout import Body
from graphtree.io.numbers import CODE, CURRENCY, any_numbers, narrowest, read_numbers
from graphtree.io.options import Kind, Options, keeping_text, option, quoted
from graphtree.table import date_text
from graphtree.text import counted, exact

_PROBE = 200  # cells that show a column's likely kind, before all are parsed
_SAMPLE = 10_000  # rows in which to find an example
_FEW = 10  # different values that a column of categories usually stays within
_MEASURES = rf"%|{CURRENCY}|[mck]?[mg]|°[CF]?|万?元|岁|公斤|厘米|米"


@dataclass
class ParsedColumn:
    """A column of numbers or dates, under each convention that reads all of it."""

    name: str
    column: Column
    kind: Kind
    readings: dict[Any, Any]  # by decimal mark, or by whether the day comes first
    unit: str = ""
    zoned: bool = False

    def shown(self, convention: Any, row: int) -> str:
        """A cell's value, for a message."""
        value = self.readings[convention][row]
        return iso(value) if self.kind == "date" else exact(float(value))


def parse_column(
    body: Body, name: str, column: Column, options: Options, notes: list[str], kind: Kind | None = None
) -> ParsedColumn | None:
    """The column as numbers or dates, or None if it is text, which a column of known `kind` never is."""
    absent = column.absent | (marked := column.holds(MARKERS))
    present = np.flatnonzero(~absent)
    probe = column.take(present[:: max(len(present) // _PROBE, 1)])
    is_words = not matching(probe.text, r".*\pN.*").any() and (len(present) or marked.any())
    if not (found := kind or (None if is_words else _likely_kind(probe, options))):
        return None
    if found == "number":
        parsed = ParsedColumn(name, column, found, *read_numbers(column, absent, options.decimal))
    else:
        parsed = _dates(body, name, column, absent, bool(kind), options.year_first)
    failures = {key: np.isnan(values) & ~absent for key, values in parsed.readings.items()}
    # Cells that each read under some convention are no text, even if no one convention reads them all.
    is_mixed = not np.logical_and.reduce(list(failures.values())).any()
    given = options.decimal if found == "number" else options.day_first
    failures = failures if given is None else {given: failures[given]}
    fewest = min(failed.sum() for failed in failures.values())
    parsed.readings = {key: parsed.readings[key] for key in failures if failures[key].sum() == fewest}
    strays = failures[next(iter(parsed.readings))]
    read = ~absent & ~strays
    if not kind and found == "number" and _are_labels(parsed, read, notes):
        return None
    if fewest and name in options.number_columns:
        words = listing(pc.unique(column.text.filter(strays)).to_pylist())
        notes.append(f"Column {name!r}: read {counted(fewest, 'cell')} as missing: {words}.")
    elif fewest and (kind or is_mixed or _are_strays(parsed, read, strays, notes)):
        raise _stray_cells(body, parsed, strays, is_mixed, options)
    elif fewest:
        return None
    return parsed


def _likely_kind(probe: Column, options: Options) -> Kind | None:
    """A sample spares a long column from being parsed as what it plainly is not."""
    numbers = (~np.isnan(any_numbers(probe))).sum()
    if numbers == len(probe.raw):
        return "number"
    readings, _ = read_dates(probe.text, year_first=options.year_first)
    dates = max((~np.isnat(values)).sum() for values in readings.values())
    return "date" if dates > numbers else "number" if numbers else None


def _dates(
    body: Body, name: str, column: Column, absent: Flags, compact: bool, year_first: bool | None
) -> ParsedColumn:
    found, zoned = read_dates(column.text.filter(~absent), compact, year_first)
    readings = {order: np.full(len(absent), "NaT", "datetime64[us]") for order in found}
    for order, dates in found.items():
        readings[order][~absent] = dates
    if zoned.any() and (local := ~zoned & ~(np.isnat(found[True]) & np.isnat(found[False]))).any():
        row = np.flatnonzero(~absent)[local][0]
        raise GraphtreeError(
            f"Column {name!r} has time zones, but {quoted(column.cell(row))} on {body.place(row)} has none. "
            f"Add it, or leave the column out with {option('ignore', [name])}."
        )
    return ParsedColumn(name, column, "date", readings, zoned=bool(zoned.any()))


def _are_labels(parsed: ParsedColumn, read: Flags, notes: list[str]) -> bool:
    """Whether cells that read as numbers are codes such as `007`, or names such as `4G` and `1st`."""
    name, column = parsed.name, parsed.column
    as_numbers = f"To read them as numbers, pass {option('number_columns', [name])}."
    numbers = next(iter(parsed.readings.values()))[read]
    if any((part != np.floor(part)).any() for part in (numbers[:_PROBE], numbers)):
        return False
    if parsed.unit:
        return not re.fullmatch(_MEASURES, parsed.unit) and len(np.unique(numbers)) <= _FEW
    typed = read if column.numbers is None else read & np.isnan(column.numbers)
    cells = column.text if typed.all() else column.text.filter(typed)
    lengths = pc.binary_length(cells).to_numpy()
    codes = (lengths > 10) | ((lengths > 1) & mask(pc.starts_with(cells, "0")))
    codes[codes] = matching(cells.filter(codes), CODE)
    if not codes.any() or not (digits := Column(cells)).has_only("0123456789+-"):
        return False
    if not digits.has_only("0123456789") and matching(cells, r"[+-]0\d+").any():  # No code has a sign before zeros.
        return False
    code = cells[int(codes.argmax())].as_py()
    # Amounts of a fixed width look just like codes, unless there are only a handful.
    is_padded = code[0] == "0" and len(np.unique(numbers[:_SAMPLE])) > 3
    if is_padded or (lengths.min() < lengths.max() and 2 * codes.sum() < read.sum()):
        notes.append(f"Column {name!r} has codes such as {quoted(code)}, so its digits are kept as text. {as_numbers}")
    return True


def _are_strays(parsed: ParsedColumn, read: Flags, others: Flags, notes: list[str]) -> bool:
    """Whether the cells that were not read are slips, rather than a sign that the column is text."""
    text = parsed.column.text
    values = len(pc.unique(text.filter(read)))
    words = np.bincount(distinct(text.filter(others))[1])
    share = others.sum() / (others.sum() + read.sum())
    if parsed.unit and not re.fullmatch(_MEASURES, parsed.unit) and share > 0.1:
        return False
    if share >= 0.5 and values <= _FEW:
        return False
    # Levels such as 1, 2, 3 and `more` all recur.
    are_levels = values <= _FEW and read.sum() >= 2 * values and words.min() > 1 and share > 0.05
    if are_levels or (len(words) > _FEW and share > 0.1) or (len(words) > 3 and share > 1 / 3):
        example = quoted(parsed.column.cell(np.flatnonzero(others)[0]))
        advice = f" To read those as missing, pass {option('number_columns', [parsed.name])}."
        notes.append(
            f"Column {parsed.name!r} is read as text: beside its {parsed.kind}s it has "
            f"{counted(others.sum(), 'cell')} such as {example}.{advice * (parsed.kind == 'number')}"
        )
        return False
    return True


def _stray_cells(body: Body, parsed: ParsedColumn, strays: Flags, is_mixed: bool, options: Options) -> GraphtreeError:
    name, rows = parsed.name, np.flatnonzero(strays)
    cell = parsed.column.cell(rows[0])
    if not body.unit:
        return GraphtreeError(f"Column {name!r} holds {parsed.kind}s, and {quoted(cell)} is not one.")
    words = pc.unique(parsed.column.text.filter(strays)).to_pylist()
    more = f" It is the first of {len(rows):,} such cells." * (len(rows) > 1)
    rule = option("decimal" if parsed.kind == "number" else "day_first", next(iter(parsed.readings)))
    fault = f"does not follow {rule}" if is_mixed else "is not one"
    as_missing = option("missing", words[:3])
    if parsed.kind == "number" and (len(words) > 3 or max(map(len, words)) > 60):
        as_missing = option("number_columns", [name])
    last = option("skip_rows", [int(body.lines[rows[0]])])
    as_text = "" if name in options.known else f"keep the column as text with {option('text_columns', [name])}, "
    return GraphtreeError(
        f"Column {name!r} holds {parsed.kind}s, but {quoted(cell)} on {body.place(rows[0])} {fault}.{more} "
        f"Correct it, read it as missing with {as_missing}, {as_text}or leave the {body.unit} out with {last}."
    )


def settle(
    body: Body, parsed: ParsedColumn, shown: list[Any], sep: str | None, options: Options, notes: list[str]
) -> Any:
    """A column's values under one convention. `shown` are those that the file's unambiguous columns follow."""
    convention, *others = parsed.readings
    first, other = parsed.readings[convention], parsed.readings[(others or [convention])[0]]
    feature = options.like.features.get(parsed.name) if options.like else None
    trained = (feature and feature.range) or ()
    if parsed.kind == "date" and options.year_first is None and options.day_first is None:
        _check_year_is_last(body, parsed, trained)
    if other is not first and (disputed := (first != other) & ~np.isnan(first)).any():
        row = int(disputed.argmax())
        convention = shown[0] if len(shown) == 1 else _usual_convention(body, parsed, row, sep, trained, notes)
    values = parsed.readings[convention]
    if (parsed.kind == "date" or parsed.unit) and parsed.name not in options.number_columns:
        assumed = ~np.isnan(values[:_SAMPLE]) & matching(
            parsed.column.text[:_SAMPLE], ".*" if parsed.unit else SHORT_YEAR
        )
        for row in np.flatnonzero(assumed)[:1].tolist():
            example = f"{quoted(parsed.column.cell(row))} as {parsed.shown(convention, row)}"
            advice = f" {keeping_text(parsed.name)}" * (options.like is None)
            notes.append(f"Column {parsed.name!r}: read cells such as {example}.{advice}")
    if parsed.kind == "date":
        return pd.Series(values).dt.tz_localize("UTC" if parsed.zoned else None)
    return narrowest(values[None])[0] if values[0].is_integer() else values


def _usual_convention(
    body: Body, parsed: ParsedColumn, row: int, sep: str | None, trained: tuple[float, ...], notes: list[str]
) -> Any:
    """The decimal mark, or whether the day comes first, where no cell of the file shows it."""
    cell = parsed.column.cell(row)
    if parsed.kind == "date":
        if "." in cell[:3]:  # Countries that write dates with dots all put the day first.
            return True
        raise _ambiguous(body, parsed, row, "day_first")
    if "." in cell and sep != ";":  # Decimal commas go with semicolons: under any other separator a point is a point.
        return "."
    fitting = [
        mark for mark, numbers in parsed.readings.items() if trained and trained[0] <= numbers[row] <= trained[1]
    ]
    if len(fitting) == 1:
        return fitting[0]
    if sep != ",":
        raise _ambiguous(body, parsed, row, "decimal")
    advice = f"For {parsed.shown(',', row)}, pass {option('decimal', ',')}."
    notes.append(f"Column {parsed.name!r}: read {quoted(cell)} as {parsed.shown('.', row)}. {advice}")
    return "."


def _check_year_is_last(body: Body, parsed: ParsedColumn, trained: tuple[float, ...]) -> None:
    """Days that are taken for years scatter a column over decades, so the closer reading is the likelier."""
    convention, last = next(iter(parsed.readings.items()))
    read = ~np.isnat(last)
    if not matching(parsed.column.text.filter(read)[:_SAMPLE], SHORT_YEAR).any():
        return
    first = read_dates(parsed.column.text, True, year_first=True)[0][convention]
    ends = np.array([*map(date_text, trained)], first.dtype)
    if np.isnat(first[read]).any() or np.ptp(np.append(last[read], ends)) < np.ptp(np.append(first[read], ends)):
        return
    for row in np.flatnonzero(read & (first != last)).tolist():
        raise _ambiguous(body, replace(parsed, readings={True: first, False: last}), row, "year_first")


def _ambiguous(body: Body, parsed: ParsedColumn, row: int, setting: str) -> GraphtreeError:
    one, other = ".," if parsed.kind == "number" else (True, False)
    return GraphtreeError(
        f"Column {parsed.name!r}: {quoted(parsed.column.cell(row))} on {body.place(row)} "
        f"could be {parsed.shown(one, row)} or {parsed.shown(other, row)}. "
        f"Pass {option(setting, one)} for the first, or {option(setting, other)} for the second."
    )
