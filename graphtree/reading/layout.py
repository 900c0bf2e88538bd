"""Where the table lies in a grid: its header, its rows and its columns."""

from dataclasses import dataclass, replace

import numpy as np

from graphtree.errors import GraphtreeError, listing
from graphtree.reading.cells import Column, Grid, Mask, Rows
from graphtree.reading.header import SAMPLE, column_names, find_header, names_by_position
from graphtree.reading.options import Options, option, quoted
from graphtree.text import counted


@dataclass(frozen=True)
class Body:
    """The table proper."""

    header: list[str]  # as typed
    names: list[str]
    columns: list[Column]
    lines: Rows
    unit: str  # what the user's editor calls the place of a row: "line" or "row"; empty for arguments

    def place(self, row: int | np.integer) -> str:
        return f"{self.unit} {self.lines[row]}" if self.unit else "the command line"


def find_table(grid: Grid, options: Options, notes: list[str]) -> Body:
    filled = np.zeros(len(grid.lines), bool)
    for column in grid.columns:
        # Most rows are settled by their first cell.
        if len(rest := np.flatnonzero(~filled)):
            filled[rest] = column.take(rest).filled
    skipped = skipped_rows(grid.lines, grid.unit, options)
    rows = np.flatnonzero(filled & ~skipped)
    if not len(rows):
        raise GraphtreeError("The file is empty.")
    top = replace(grid, columns=[column.take(np.arange(rows[:SAMPLE][-1] + 1)) for column in grid.columns])
    at = find_header(top, rows, options)
    header = None if at is None else int(rows[at])
    if at:
        title = next(cell for cell in top.row(int(rows[0])) if cell)
        advice = (
            ""
            if options.header_line
            else f" If the names are there, pass {option('header_line', int(grid.lines[rows[0]]))}."
        )
        notes.append(f"Skipped {places(grid.lines[rows[:at]], grid.unit)} above the header: {quoted(title)}.{advice}")
    rows = rows if at is None else rows[at + 1 :]
    if not len(rows):
        raise GraphtreeError(f"The file has column names on {grid.unit} {grid.lines[header]}, but no rows below.")
    _note_empty_rows(grid, ~filled & ~skipped, rows[0] if header is None else header, rows[-1], notes)
    return _body(grid, header, rows, options, notes)


def skipped_rows(lines: Rows, unit: str, options: Options) -> Mask:
    skipped = np.isin(lines, list(options.skip_rows))
    if absent := options.skip_rows - set(lines[skipped].tolist()):
        raise GraphtreeError(f"skip_rows names {unit} {min(absent)}, but no row starts there.")
    return skipped


def places(lines: Rows, unit: str) -> str:
    """`line 3`, `lines 3, 7`."""
    return f"{unit}{'s' * (len(lines) > 1)} {listing(lines.tolist())}"


def _note_empty_rows(grid: Grid, empty: Mask, first: int, last: int, notes: list[str]) -> None:
    empty[:first] = False
    if grid.widths is not None:
        # Blank lines at the end of a file are not rows to anyone.
        empty[last:] &= grid.widths[last:] > 1
    if empty.any():
        notes.append(f"Skipped {counted(empty.sum(), 'empty row')}: {places(grid.lines[empty], grid.unit)}.")


def _body(grid: Grid, header: int | None, rows: Rows, options: Options, notes: list[str]) -> Body:
    typed = [""] * len(grid.columns) if header is None else [column.raw[header].as_py() for column in grid.columns]
    named = [header is not None and bool(column.take(np.array([header])).filled[0]) for column in grid.columns]
    lines = grid.lines[rows]
    if grid.widths is not None:
        _check_widths(grid, header, rows, named, options, notes)
    columns = {at: column.take(rows) for at, column in enumerate(grid.columns)}
    columns = {at: column for at, column in columns.items() if named[at] or column.filled.any()}
    if gaps := max(columns) - min(columns) + 1 - len(columns):
        notes.append(f"Skipped {counted(gaps, 'empty column')}.")
    if header is None:
        names = names_by_position(len(columns), options)
        return Body(names, names, list(columns.values()), lines, grid.unit)
    names = column_names({at: typed[at] for at in columns}, options, notes)
    body = Body([typed[at] for at in columns], names, list(columns.values()), lines, grid.unit)
    for name, (at, column) in zip(names, columns.items(), strict=True):
        if not named[at] and options.uses(name) and name not in options.known:
            _check_unnamed(body, name, column, options, notes)
    return body


def _check_widths(
    grid: Grid, header: int | None, rows: Rows, named: list[bool], options: Options, notes: list[str]
) -> None:
    """A separator too many shifts the cells after it, even where the last of them is empty."""
    assert grid.widths is not None
    widths, lines = grid.widths[rows], grid.lines[rows]
    usual = int(np.bincount(widths).argmax())
    expected = usual if header is None else int(grid.widths[header])
    long = widths > max(expected, usual)
    for column in grid.columns[expected:]:
        long |= column.take(rows).filled
    if (long := long & ~np.isin(lines, list(options.keep_rows))).any():
        line = int(lines[long][0])
        others = f" So do {counted(long.sum() - 1, 'more line')}." if long.sum() > 2 else ""
        raise GraphtreeError(
            f"Line {line} has too many cells: {widths[long][0]}, where the "
            f"{'other rows have' if header is None else 'header has'} {expected}.{others} "
            f"Put quotes around a cell that holds {grid.sep!r}, or leave the line out with "
            f"{option('skip_rows', [line])}. If {grid.sep!r} is not the separator, pass sep (--sep)."
        )
    needed = max((at + 1 for at, has_name in enumerate(named) if has_name), default=usual)
    if (short := widths < needed).any():
        notes.append(
            f"Too few cells on {places(lines[short], 'line')}: read the last ones as missing. "
            f"To leave a line out, pass {option('skip_rows', [int(lines[short][0])])}."
        )


def _check_unnamed(body: Body, name: str, column: Column, options: Options, notes: list[str]) -> None:
    rows = np.flatnonzero(column.filled)
    if 2 * len(rows) > len(body.lines) or options.keep_rows.issuperset(body.lines[rows].tolist()):
        notes.append(f"A column has no name in the header, so it is called {name!r}.")
        return
    raise GraphtreeError(
        f"{body.place(rows[0]).capitalize()} has too many cells: {quoted(column.cell(rows[0]))} "
        f"is in a column with no name. Name the column, or leave it out with {option('ignore', [name])}."
    )
