"""The one step that decides what each column holds."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphtree.errors import GraphtreeError, listing
from graphtree.reading.cells import ERRORS, MARKERS, Column, Floats, Mask, distinct, mask, matching
from graphtree.reading.dates import read_dates
from graphtree.reading.layout import Body
from graphtree.reading.numbers import CODE, CURRENCY, any_numbers, read_numbers
from graphtree.reading.options import Options, option, quoted
from graphtree.text import counted

Kind = Literal["number", "date"]

_PROBE = 200
_FEW = 10  # different values that a column of categories usually stays within
_MEASURES = rf"%|{CURRENCY}|[mck]?[mg]|°[CF]?|万?元|岁|公斤|厘米|米"


@dataclass
class Draft:
    """A column of numbers or dates, under each convention that reads all of it."""

    name: str
    column: Column
    kind: Kind
    readings: dict[Any, Any]  # by decimal mark, or by whether the day comes first
    zoned: bool = False
    unit: str = ""

    @property
    def disputed(self) -> Mask:
        """The cells on which the conventions disagree."""
        first, *others = self.readings.values()
        if not others or others[0] is first:
            return np.zeros(len(first), bool)
        return np.asarray((first != others[0]) & ~np.isnan(first))

    def series(self, convention: Any) -> "pd.Series[Any]":
        values = self.readings[convention]
        if self.kind == "date":
            return pd.Series(values).dt.tz_localize("UTC") if self.zoned else pd.Series(values)
        whole = _are_whole(values) and (np.abs(values) < 2**53).all()
        return pd.Series(values.astype(np.int64) if whole else values, copy=False)


def _are_whole(numbers: Floats) -> bool:
    return all((part == np.floor(part)).all() for part in (numbers[:50], numbers))


def absent_cells(column: Column, options: Options) -> Mask:
    """Cells that are missing in a column of any kind."""
    return ~column.filled | column.holds([*ERRORS, *options.missing])


def draft_column(
    body: Body, name: str, column: Column, options: Options, notes: list[str], kind: Kind | None = None
) -> Draft | None:
    """The column as numbers or dates, or None if it is text, which a column of known `kind` never is."""
    absent = absent_cells(column, options) | (marked := column.holds(MARKERS))
    present = np.flatnonzero(~absent)
    if not len(present) and not kind and marked.any():
        return None
    probe = column.take(present[:: max(len(present) // _PROBE, 1)])
    if not kind and len(present) and not matching(probe.text, r".*\pN.*").any():
        return None
    found = kind or _likely_kind(probe, options)
    if found is None:
        return None
    draft = (
        _numbers(name, column, absent, options.decimal)
        if found == "number"
        else _dates(body, name, column, absent, bool(kind), options.year_first)
    )
    failures = {key: np.isnan(values) & ~absent for key, values in draft.readings.items()}
    # Cells that each read under some convention are no text, even if no one convention reads them all.
    is_mixed = not np.logical_and.reduce(list(failures.values())).any()
    given = options.decimal if found == "number" else options.day_first
    failures = failures if given is None else {given: failures[given]}
    fewest = min(failed.sum() for failed in failures.values())
    draft.readings = {key: draft.readings[key] for key in failures if failures[key].sum() == fewest}
    strays = failures[next(iter(draft.readings))]
    read = ~absent & ~strays
    if not kind and found == "number" and _are_labels(draft, read, notes):
        return None
    if fewest and name in options.number_columns:
        words = listing(pc.unique(column.text.filter(strays)).to_pylist())
        notes.append(f"Column {name!r}: read {counted(fewest, 'cell')} as missing: {words}.")
    elif fewest and (kind or is_mixed or _are_strays(draft, read, strays, notes)):
        raise _stray_cells(body, draft, strays, is_mixed, options)
    elif fewest:
        return None
    return draft


def _likely_kind(probe: Column, options: Options) -> Kind | None:
    """A sample spares a long column from being parsed as what it plainly is not."""
    numbers = (~np.isnan(any_numbers(probe))).sum()
    if numbers == len(probe.raw):
        return "number"
    readings, _ = read_dates(probe.text, year_first=options.year_first)
    dates = max((~np.isnat(values)).sum() for values in readings.values())
    return "date" if dates > numbers else "number" if numbers else None


def _numbers(name: str, column: Column, absent: Mask, mark: str | None) -> Draft:
    readings, unit = read_numbers(column, absent, mark)
    return Draft(name, column, "number", readings, unit=unit)


def _dates(body: Body, name: str, column: Column, absent: Mask, compact: bool, year_first: bool | None) -> Draft:
    found, zoned = read_dates(column.text.filter(~absent), compact, year_first)
    readings = {order: np.full(len(absent), "NaT", "datetime64[us]") for order in found}
    for order, dates in found.items():
        readings[order][~absent] = dates
    is_date = ~(np.isnat(found[True]) & np.isnat(found[False]))
    if zoned.any() and (local := is_date & ~zoned).any():
        row = np.flatnonzero(~absent)[local][0]
        raise GraphtreeError(
            f"Column {name!r} has time zones, but {quoted(column.cell(row))} on {body.place(row)} has none. "
            f"Add it, or leave the column out with {option('ignore', [name])}."
        )
    return Draft(name, column, "date", readings, bool(zoned.any()))


def _are_labels(draft: Draft, read: Mask, notes: list[str]) -> bool:
    """Whether cells that read as numbers are codes such as `007`, or names such as `4G` and `1st`."""
    name, column = draft.name, draft.column
    as_numbers = f"To read them as numbers, pass {option('number_columns', [name])}."
    numbers = next(iter(draft.readings.values()))[read]
    if draft.unit:
        is_measure = matching(pa.array([draft.unit]), _MEASURES)[0] or not _are_whole(numbers)
        return not is_measure and len(np.unique(numbers)) <= _FEW
    if not _are_whole(numbers):
        return False
    typed = read if column.numbers is None else read & np.isnan(column.numbers)
    cells = column.text if typed.all() else column.text.filter(typed)
    lengths = pc.binary_length(cells).to_numpy()
    codes = (lengths > 10) | ((lengths > 1) & mask(pc.starts_with(cells, "0")))
    codes[codes] = matching(cells.filter(codes), CODE)
    if not codes.any() or not Column(cells).has_only("0123456789+-"):
        return False
    if lengths.min() < lengths.max() and 2 * codes.sum() < read.sum():
        code = quoted(cells.filter(codes)[0].as_py())
        notes.append(f"Column {name!r} has codes such as {code}, so its digits are kept as text. {as_numbers}")
    return True


def _are_strays(draft: Draft, read: Mask, others: Mask, notes: list[str]) -> bool:
    """Whether the cells that were not read are slips, rather than a sign that the column is text."""
    text = draft.column.text
    values, words = len(pc.unique(text.filter(read))), np.bincount(distinct(text.filter(others))[1])
    share = others.sum() / (others.sum() + read.sum())
    if draft.unit and not matching(pa.array([draft.unit]), _MEASURES)[0] and share > 0.1:
        return False
    if share >= 0.5 and values <= _FEW:
        return False
    # Levels such as 1, 2, 3 and `more` all recur.
    are_levels = values <= _FEW and read.sum() >= 2 * values and words.min() > 1 and share > 0.05
    if are_levels or (len(words) > _FEW and share > 0.1) or (len(words) > 3 and share > 1 / 3):
        example = quoted(draft.column.cell(np.flatnonzero(others)[0]))
        advice = f" To read those as missing, pass {option('number_columns', [draft.name])}."
        notes.append(
            f"Column {draft.name!r} is read as text: beside its {draft.kind}s it has "
            f"{counted(others.sum(), 'cell')} such as {example}.{advice * (draft.kind == 'number')}"
        )
        return False
    return True


def _stray_cells(body: Body, draft: Draft, strays: Mask, is_mixed: bool, options: Options) -> GraphtreeError:
    rows = np.flatnonzero(strays)
    name, cell = draft.name, draft.column.cell(rows[0])
    if not body.unit:
        return GraphtreeError(f"Column {name!r} holds {draft.kind}s, and {quoted(cell)} is not one.")
    words = pc.unique(draft.column.text.filter(strays)).to_pylist()
    more = f" It is the first of {len(rows):,} such cells." * (len(rows) > 1)
    convention = next(iter(draft.readings))
    rule = option("decimal" if draft.kind == "number" else "day_first", convention)
    fault = f"does not follow {rule}" if is_mixed else "is not one"
    as_missing = option("missing", words[:3])
    if draft.kind == "number" and (len(words) > 3 or max(map(len, words)) > 60):
        as_missing = option("number_columns", [name])
    last = option("skip_rows", [int(body.lines[rows[0]])])
    as_text = "" if name in options.known else f"keep the column as text with {option('text_columns', [name])}, "
    return GraphtreeError(
        f"Column {name!r} holds {draft.kind}s, but {quoted(cell)} on {body.place(rows[0])} "
        f"{fault}.{more} "
        f"Correct it, read it as missing with {as_missing}, "
        f"{as_text}or leave the {body.unit} out with {last}."
    )
