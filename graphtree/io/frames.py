"""A table's columns, each sent to the step that types it, and gathered in a DataFrame."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphtree.errors import GraphtreeError, listing, unknown
from graphtree.io import declared
from graphtree.io.categories import missing_words, ordered, read_known, read_text
from graphtree.io.cells import ERRORS, MARKERS, Column, Grid, Reading, for_each, refusing_damage, side_by_side, texts
from graphtree.io.columns import ParsedColumn, parse_column, settle
from graphtree.io.layout import Body, column_names, find_table, orange_header, skipped_rows
from graphtree.io.numbers import read_bare_columns
from graphtree.io.odd_rows import check_rows
from graphtree.io.options import Options, checked_options, keeping_text, option
from graphtree.table import check_writable, record_tidying
from graphtree.text import counted

# In such a table the calls for each column cost more than its cells do.
_MANY_COLUMNS, _FEW_ROWS = 20, 10_000


def from_grid(grid: Grid, options: Options, notes: list[str]) -> Reading:
    options, roles = orange_header(grid, options.counted_from_top(grid.lines[grid.filled]), notes)
    typed = find_table(grid, options, notes)
    body = _without_codes(typed, options)
    is_wide = len(body.columns) >= _MANY_COLUMNS and len(body.lines) <= _FEW_ROWS
    if is_wide and options.decimal != "," and body.columns[0].stored is None:
        bare = read_bare_columns(body.columns)
        body = replace(body, bare={at: each for at, each in bare.items() if options.takes_numbers(body.names[at])})
    check_rows(body, options)
    ready = {at: each.values for at, each in body.bare.items()}
    reading = _reading(body, lambda at: typed.columns[at].original(), options, notes, grid.sep, ready)
    if not roles:
        return reading
    class_last = reading.frame.columns.isin(roles["c"]).argsort(kind="stable")  # as the command's target is
    return replace(reading, frame=reading.frame.iloc[:, class_last], weights=next(iter(roles["w"]), None))


def from_declared(table: Any, options: Options, notes: list[str], lines: Any = None, as_csv: bool = False) -> Reading:
    """A table whose file gives the types, which only the options overrule. With `as_csv`, its text is typed too."""
    unit = "row" if lines is None else "line"
    lines = np.arange(len(table)) + 1 if lines is None else lines
    kept = ~skipped_rows(lines, unit, options.counted_from_top(lines))
    if not kept.any() or not table.num_columns:
        raise GraphtreeError("The file has no rows.")
    names = column_names(dict(enumerate(table.column_names)), options, notes)
    columns, cells, ready, text = [], [], {}, set()
    with refusing_damage("file"):
        for at, (name, chunks) in enumerate(zip(names, table.columns, strict=True)):
            values = (chunks if kept.all() else chunks.filter(kept)).combine_chunks()
            if pa.types.is_nested(values.type) and options.uses(name):
                advice = f"Leave it out with {option('ignore', [name])}."
                raise GraphtreeError(f"Column {name!r} holds a list or record in each cell. {advice}")
            cells.append(declared.original(values))
            series = declared.native(values)
            kind = None if series is None else {"i": "number", "f": "number", "M": "date"}.get(series.dtype.kind)
            is_overruled = options.kind(name) not in (None, kind) or name in options.text_columns
            if series is not None and not is_overruled and not options.categories(name):
                ready[at] = series
            elif not options.kind(name) and not (as_csv and pa.types.is_string(values.type)):
                text.add(name)
            columns.append(Column(texts([])) if at in ready else declared.as_column(values))
    options = replace(options, text_columns=options.text_columns | (text - options.number_columns))
    body = _without_codes(Body(table.column_names, names, columns, lines[kept], unit), options)
    return _reading(body, cells.__getitem__, options, notes, ",", ready)


def read_row(cells: Mapping[str, str], **given: Any) -> Reading:
    """One row typed on the command line, read as its cells would be in a file. The tree `like` must know them all."""
    options = checked_options(**given)
    notes: list[str] = []
    names = column_names(dict(enumerate(cells)), options, notes)
    for name, cell in zip(names, cells.values(), strict=True):
        if name not in options.known:
            raise unknown("column", name, options.known)
        check_writable(cell, f"The value of column {name!r}")
    body = Body(list(cells), names, [Column(texts([cell])) for cell in cells.values()], np.ones(1, np.int64), "")
    return _reading(_without_codes(body, options), lambda at: body.columns[at].original(), options, notes, ",", {})


def _without_codes(body: Body, options: Options) -> Body:
    """The body with its missing codes emptied, once the options are known to name only its columns."""
    named = {*options.ignore, *options.text_columns, *options.number_columns, *options.order, *options.missing.named}
    if absent := named.difference(body.names, options.known):
        raise unknown("column", min(absent), body.names)
    return replace(body, columns=list(map(options.missing.blanked, body.names, body.columns)))


def _reading(body: Body, original: Any, options: Options, notes: list[str], sep: str | None, ready: Any) -> Reading:
    """The reading of a body, of which the columns in `ready`, by position, are typed already."""
    shown = {at: name for at, name in enumerate(body.names) if name not in options.ignore}
    typed = {**ready, **_typed_columns(body, [at for at in shown if at not in ready], sep, options, notes)}
    for at, name in shown.items():
        typed[at] = options.missing.masked(name, typed[at])
        if name in options.order:
            typed[at] = ordered(name, pd.Series(typed[at]), options.order[name], body)
    empty = [name for at, name in shown.items() if at not in body.bare and pd.isna(typed[at]).all()]
    if empty and options.like is None:
        notes.append(f"No values in column {listing(empty)}.")
    notes += options.missing.notes()
    frame = side_by_side(list(shown.values()), [typed[at] for at in shown], len(body.lines))
    for at, bare in body.bare.items():  # These need no second look.
        options.missing.add(body.names[at], bare.markers)
    cells = {name: original(at) for at, name in shown.items() if at not in body.bare}
    ignored = [name for name in body.names if name in options.ignore and options.like is None]
    record_tidying(frame, cells, options.missing.codes, MARKERS.union(ERRORS), ignored)
    return Reading(frame, body.header, body.names, original, body.lines, notes)


def _typed_columns(body: Body, places: list[int], sep: str | None, options: Options, notes: list[str]) -> Any:
    """The columns at `places`, by position. One column's doubts are settled by what the others show."""
    results = for_each(lambda at: _read_column(body, at, options), places, len(body.lines))
    parsed = [result for result, _ in results if isinstance(result, ParsedColumn)]
    shown = {(each.kind, *each.readings) for each in parsed if len(each.readings) == 1}
    shown |= {("number", ".") for each in body.bare.values() if each.has_point}
    marked = [Column(texts([marker for each in body.bare.values() for marker in each.markers]))]
    missing_in = partial(missing_words, numbers=[each.column for each in parsed] + marked)
    typed = {}
    for at, (result, told) in zip(places, results, strict=True):
        name, column = body.names[at], body.columns[at]
        if isinstance(result, ParsedColumn):
            try:
                result = settle(body, result, [way for kind, way in shown if kind == result.kind], sep, options, told)
            except GraphtreeError:
                if options.uses(name):
                    raise
                result = read_text(name, column, told, merge=False)
        elif not options.categories(name) and name not in options.text_columns and (words := missing_in(column)):
            result = result.mask(column.holds(words))
            told.append(f"Column {name!r}: read {listing(words)} as missing. {keeping_text(name)}")
        typed[at] = result
        # Doubts about a column that the caller will not use are neither refused nor told.
        notes += told if options.uses(name) else []
    return typed


def _read_column(body: Body, at: int, options: Options) -> tuple[Any, list[str]]:
    """A column and the notes on it. Numbers and dates stay a `ParsedColumn` until the other columns are seen."""
    name, column, kind = body.names[at], body.columns[at], options.kind(body.names[at])
    notes: list[str] = []
    if len(rows := np.flatnonzero(column.holds(ERRORS))):
        errors = counted(len(rows), "spreadsheet error")
        notes.append(f"Column {name!r}: read {errors}, such as {column.cell(rows[0])!r}, as missing.")
    if categories := options.categories(name):
        return read_known(name, column, categories, options, notes), notes
    # The tree keeps no categories of a column that it does not test.
    if kind or not (name in options.text_columns or name in options.known):
        try:
            if parsed := parse_column(body, name, column, options, notes, kind):
                return parsed, notes
        except GraphtreeError:
            if options.uses(name):
                raise
    return read_text(name, column, notes, merge=options.uses(name) and name not in options.text_columns), notes
