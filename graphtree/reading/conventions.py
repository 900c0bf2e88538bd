"""Settling `1,234`, `01/02/2024` and `24/01/31`, which read in two ways."""

from typing import Any

import numpy as np
import pandas as pd

from graphtree.errors import GraphtreeError
from graphtree.reading.cells import matching
from graphtree.reading.columns import Draft
from graphtree.reading.dates import SHORT_YEAR, Dates, read_dates
from graphtree.reading.layout import Body
from graphtree.reading.options import Options, option, quoted
from graphtree.table.values import date_number, date_text
from graphtree.text import exact

_SAMPLE = 10_000  # rows in which to find an example


def shown_by(drafts: list[Draft]) -> dict[str, set[Any]]:
    """The conventions that the file's unambiguous columns follow, for numbers and for dates."""
    shown: dict[str, set[Any]] = {"number": set(), "date": set()}
    for draft in drafts:
        if len(draft.readings) == 1:
            shown[draft.kind].update(draft.readings)
    return shown


def settle(
    body: Body, draft: Draft, shown: set[Any], sep: str | None, options: Options, notes: list[str]
) -> "pd.Series[Any]":
    if draft.kind == "date" and options.year_first is None and options.day_first is None:
        _check_year_is_last(body, draft, options)
    convention = next(iter(draft.readings))
    if (disputed := draft.disputed).any():
        row = int(disputed.argmax())
        if len(shown) == 1:
            convention = next(iter(shown))
        elif draft.kind == "number":
            convention = _decimal_mark(body, draft, row, sep, options, notes)
        else:
            convention = _day_first(body, draft, row)
    _note_what_was_assumed(draft, convention, options, notes)
    return draft.series(convention)


def _decimal_mark(body: Body, draft: Draft, row: int, sep: str | None, options: Options, notes: list[str]) -> str:
    cell = draft.column.cell(row)
    # Decimal commas go with semicolons: under any other separator a point is a point.
    if "." in cell and sep != ";":
        return "."
    feature = options.like.features.get(draft.name) if options.like else None
    if feature and feature.range:
        low, high = feature.range
        fitting = [mark for mark, numbers in draft.readings.items() if low <= numbers[row] <= high]
        if len(fitting) == 1:
            return str(fitting[0])
    point, comma = (exact(float(draft.readings[mark][row])) for mark in ".,")
    if sep == ",":
        notes.append(
            f"Column {draft.name!r}: read {quoted(cell)} as {point}. For {comma}, pass {option('decimal', ',')}."
        )
        return "."
    raise GraphtreeError(
        f"Column {draft.name!r}: {quoted(cell)} on {body.place(row)} could be {point} or {comma}. "
        f"Pass {option('decimal', '.')} for the first, or {option('decimal', ',')} for the second."
    )


def _day_first(body: Body, draft: Draft, row: int) -> bool:
    cell = draft.column.cell(row)
    # Countries that write dates with dots all put the day first.
    if "." in cell[:3]:
        return True
    first, second = (_iso(draft.readings[order], row) for order in (True, False))
    raise GraphtreeError(
        f"Column {draft.name!r}: {quoted(cell)} on {body.place(row)} could be {first} or {second}. "
        f"Pass {option('day_first', True)} if the day comes first, "
        f"or {option('day_first', False)} if the month does."
    )


def _check_year_is_last(body: Body, draft: Draft, options: Options) -> None:
    """Days that are taken for years scatter a column over decades, so the closer reading is the likelier."""
    convention, last = next(iter(draft.readings.items()))
    rows = np.flatnonzero(~np.isnat(last))
    if not matching(draft.column.text.take(rows[:_SAMPLE]), SHORT_YEAR).any():
        return
    last, first = last[rows], read_dates(draft.column.text.take(rows), True, year_first=True)[0][convention]
    if np.isnat(first).any() or (first == last).all():
        return
    feature = options.like.features.get(draft.name) if options.like else None
    trained = np.array([date_text(end) for end in feature.range or ()] if feature else [], first.dtype)
    if np.ptp(np.append(last, trained)) < np.ptp(np.append(first, trained)):
        return
    at = int((first != last).argmax())
    raise GraphtreeError(
        f"Column {draft.name!r}: {quoted(draft.column.cell(rows[at]))} on {body.place(rows[at])} "
        f"could be {_iso(first, at)} or {_iso(last, at)}. "
        f"Pass {option('year_first', True)} if the year comes first, or {option('year_first', False)} if it is last."
    )


def _note_what_was_assumed(draft: Draft, convention: Any, options: Options, notes: list[str]) -> None:
    values = draft.readings[convention]
    read = ~np.isnan(values[:_SAMPLE])
    if draft.kind == "date":
        read &= matching(draft.column.text[:_SAMPLE], SHORT_YEAR)
    elif not draft.unit:
        return
    if read.any() and draft.name not in options.number_columns:
        row = int(read.argmax())
        value = _iso(values, row) if draft.kind == "date" else exact(float(values[row]))
        advice = f" To keep the text, pass {option('text_columns', [draft.name])}." * (options.like is None)
        notes.append(f"Column {draft.name!r}: read cells such as {quoted(draft.column.cell(row))} as {value}.{advice}")


def _iso(dates: Dates, row: int) -> str:
    return date_text(date_number(dates[row]))
