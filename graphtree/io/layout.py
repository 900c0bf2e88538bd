"""Where the table lies in a grid: its header, its rows and its columns, and their names."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphtree.arrays import Flags, Ints
from graphtree.errors import GraphtreeError, listing
from graphtree.io.cells import MARKERS, PADDING, Column, Grid, matching
from graphtree.io.numbers import BareColumn
from graphtree.io.options import Options, option, quoted
from graphtree.io.spellings import loosely, tidy
from graphtree.text import counted

_SAMPLE, _SAMPLE_CELLS = 200, 100_000  # the most rows and cells in which to look for the header
_PLAUSIBLE = 0.01  # the chance above which a first row may be data
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
# In Orange's second and third rows.
_TYPE = re.compile(r"c|continuous|t|time|d|discrete|s|string|text")
_ROLES = re.compile(r"(?:(?:c|class|m|meta|i|ignore|w|weight|[^\s=]+=(?:\\ |\S)*)(?: +|$))*+")


@dataclass(frozen=True)
class Body:
    """The table proper."""

    header: list[str]  # as typed
    names: list[str]
    columns: list[Column]
    lines: Ints
    unit: str  # what the user's editor calls the place of a row: "line" or "row"; empty for arguments
    # Of a table with many short columns, by position: those that need no closer look.
    bare: Mapping[int, BareColumn] = field(default_factory=dict)

    def place(self, row: int | np.integer) -> str:
        return f"{self.unit} {self.lines[row]}" if self.unit else "the command line"


def find_table(grid: Grid, options: Options, notes: list[str]) -> Body:
    skipped = skipped_rows(grid.lines, grid.unit, options)
    rows = np.flatnonzero(grid.filled & ~skipped)
    if not len(rows):
        raise GraphtreeError("The file is empty.")
    at = find_header(grid, rows, options)
    header = None if at is None else int(rows[at])
    if at:
        title = next(cell for cell in grid.row(int(rows[0])) if cell)
        advice = f" If the names are there, pass {option('header_line', int(grid.lines[rows[0]]))}."
        advice *= not options.header_line
        notes.append(f"Skipped {places(grid.lines[rows[:at]], grid.unit)} above the header: {quoted(title)}.{advice}")
    rows = rows if at is None else rows[at + 1 :]
    if not len(rows):
        raise GraphtreeError(f"The file has column names on {grid.unit} {grid.lines[header]}, but no rows below.")
    empty = ~grid.filled & ~skipped
    empty[: rows[0] if header is None else header] = False
    if grid.widths is not None:  # Blank lines at the end of a file are not rows to anyone.
        empty[rows[-1] :] &= grid.widths[rows[-1] :] > 1
    if empty.any():
        notes.append(f"Skipped {counted(empty.sum(), 'empty row')}: {places(grid.lines[empty], grid.unit)}.")
    if header is not None and grid.widths is not None and _has_row_names(grid, grid.widths, header, rows):
        notes.append("The header is one cell short, as R writes it, so the first column is left out as row names.")
        is_header = np.arange(len(grid.lines)) == header
        columns = [Column(pc.if_else(is_header, left.raw, own.raw)) for left, own in pairwise(grid.columns)]
        grid = replace(grid, columns=columns, widths=grid.widths - ~is_header)
    return _body(grid, header, rows, options, notes)


def _has_row_names(grid: Grid, widths: Ints, header: int, rows: Ints) -> bool:
    if (widths[rows] != widths[header] + 1).any() or not grid.columns[widths[header]].take(rows).filled.any():
        return False
    names = grid.columns[0].take(rows).text
    if grid.sep in (" ", "\t"):
        return len(names.unique()) == len(rows) and not matching(names, r"-?\d*[.,]\d+").all()
    # A comma in a name or a number also makes a cell too many, so here the rows must be numbered.
    return len(rows) > 2 and names.to_pylist() == [str(row + 1) for row in range(len(rows))]


def skipped_rows(lines: Ints, unit: str, options: Options) -> Flags:
    skipped = np.isin(lines, list(options.skip_rows))
    if absent := options.skip_rows - set(lines[skipped].tolist()):
        raise GraphtreeError(f"skip_rows names {unit} {min(absent)}, but no row starts there.")
    return skipped


def places(lines: Ints, unit: str) -> str:
    """`line 3`, `lines 3, 7`."""
    return f"{unit}{'s' * (len(lines) > 1)} {listing(lines.tolist())}"


def _body(grid: Grid, header: int | None, rows: Ints, options: Options, notes: list[str]) -> Body:
    typed = [""] * len(grid.columns) if header is None else [column.raw[header].as_py() for column in grid.columns]
    named = [bool(cell.strip(PADDING)) for cell in typed]
    lines = grid.lines[rows]
    if grid.widths is not None:
        _check_widths(grid, header, rows, named, options, notes)
    columns = {at: column.take(rows) for at, column in enumerate(grid.columns)}
    columns = {at: column for at, column in columns.items() if named[at] or column.filled.any()}
    if gaps := max(columns) - min(columns) + 1 - len(columns):
        notes.append(f"Skipped {counted(gaps, 'empty column')}.")
    if header is None:
        names = _names_by_position(len(columns), options)
        return Body(names, names, list(columns.values()), lines, grid.unit)
    names = column_names({at: typed[at] for at in columns}, options, notes)
    for name, (at, column) in zip(names, columns.items(), strict=True):
        if not named[at] and options.uses(name) and name not in options.known:
            filled = np.flatnonzero(column.filled)
            if 2 * len(filled) <= len(lines) and not options.keep_rows.issuperset(lines[filled].tolist()):
                raise GraphtreeError(
                    f"{grid.unit.capitalize()} {lines[filled[0]]} has too many cells: {quoted(column.cell(filled[0]))} "
                    f"is in a column with no name. Name the column, or leave it out with {option('ignore', [name])}."
                )
            notes.append(f"A column has no name in the header, so it is called {name!r}.")
    return Body([typed[at] for at in columns], names, list(columns.values()), lines, grid.unit)


def _check_widths(
    grid: Grid, header: int | None, rows: Ints, named: list[bool], options: Options, notes: list[str]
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
        cause = f"Too few cells on {places(lines[short], 'line')}"
        advice = f"To leave a line out, pass {option('skip_rows', [int(lines[short][0])])}."
        if grid.sep == " ":
            raise GraphtreeError(f"{cause}, and spaces do not show which are empty: write NA in those. {advice}")
        notes.append(f"{cause}: read the last ones as missing. {advice}")


def find_header(grid: Grid, rows: Ints, options: Options) -> int | None:
    """The header's place among `rows`, the rows that hold anything. None if the file has no header."""
    if options.header_line == 0:
        return None
    if options.header_line is not None:
        if options.header_line not in (lines := grid.lines[rows]):
            raise GraphtreeError(f"header_line is {options.header_line}, but that {grid.unit} holds no names.")
        return int(np.searchsorted(lines, options.header_line))
    rows = rows[: min(_SAMPLE, max(_SAMPLE_CELLS // len(grid.columns), 20))]
    lines = grid.lines[rows]
    cells = Column(pa.concat_arrays([column.raw[: rows[-1] + 1] for column in grid.columns])).text
    top = list(map(tuple, cells.to_numpy(zero_copy_only=False).reshape(len(grid.columns), -1).T[rows].tolist()))
    known = {loosely(name) for name in options.known}
    named = [len(known.intersection(map(loosely, row))) for row in top[:30]] if known else [0]
    if 2 * max(named) > len(known):
        return int(np.argmax(named))
    at = _below_titles(top, lines, np.zeros_like(rows) if grid.widths is None else grid.widths[rows])
    # Cut at the commas in its cells, a table's header is one narrow cell, just as a title is.
    for other in "\t;" if at and grid.sep and not options.sep else "":
        if all(any(other in cell for cell in row) for row in top[at - 1 :]):
            raise GraphtreeError(
                f"From line {lines[at - 1]}, either {other!r} or {grid.sep!r} could separate the cells. "
                f"Say which, as in {option('sep', ';' if other == ';' else 'tab')}."
            )
    if not named[min(at, len(named) - 1)] and _looks_like_data(top[at], top[at + 1 :]):
        raise GraphtreeError(
            f"{grid.unit.capitalize()} {lines[at]} looks like data, not column names: {listing(top[at], 5)}. "
            f"If the file has no names, pass {option('header_line', 0)}. "
            f"Otherwise say where they are, as in {option('header_line', int(lines[at]))}."
        )
    return at


def _below_titles(top: list[tuple[str, ...]], lines: Ints, widths: Ints) -> int:
    """Titles, export details and group names all fill fewer cells than the table's rows do."""
    counts = [sum(map(bool, row)) for row in top]
    width = np.quantile(counts[len(counts) // 2 :], 0.75, method="lower")
    for at, row in enumerate(top[:-1]):
        first = next(cell for cell in row if cell)
        # pandas and R leave the corner above their row labels empty.
        has_corner = not row[0] and bool(top[at + 1][0]) and counts[at] == width - 1
        is_narrow = 2 * counts[at] <= width and not has_corner
        labels = [cell.endswith((":", "：")) for cell in row if cell]
        is_detail = counts[at] <= 2 and labels[0] and not all(labels)
        block = range(at, min(at + 10, len(top) - 2))
        gap = next((end for end in block if lines[end + 1] > lines[end] + 1), None)
        stands_apart = gap is not None and max(counts[at : gap + 1]) < min(counts[gap + 1], width)
        # A header too may start with the sign, as in `#,name` or NumPy's `# x,y`. Data comes right after it.
        is_misfit = counts[at] < width or widths[at] != widths[at + 1]
        is_remark = first.startswith("# ") and not _looks_like_data(top[at + 1], top[at + 2 :])
        is_comment = first.startswith("#") and (is_misfit or is_remark)
        if not (is_narrow or is_detail or is_comment or (stands_apart and not has_corner)):
            return at
    return len(top) - 1 if counts[-1] > 1 == max(counts[:-1], default=1) else 0


def _looks_like_data(row: tuple[str, ...], below: list[tuple[str, ...]]) -> bool:
    """Names are seldom numbers, other than years or a rising scale, and seldom recur in their own column."""
    numbers = [float(cell.replace(",", ".")) for cell in row if _NUMBER.fullmatch(cell)]
    others = [other for other in below if other != row]
    columns = zip(row, zip(*others, strict=True) if others else [()] * len(row), strict=True)
    words = [(cell, seen) for cell, seen in columns if cell and not _NUMBER.fullmatch(cell)]
    recurring = sum(cell in seen for cell, seen in words)
    rising = len(numbers) > 2 and all(a < b for a, b in pairwise(numbers))
    counting = numbers == list(range(len(numbers))) and len(numbers) > 1
    years = all(number.is_integer() and 1900 <= number <= 2100 for number in numbers)
    are_names = (rising or counting or years) and not recurring
    signs = recurring + (0 if are_names else len(numbers))
    if not signs or 2 * signs > sum(map(bool, row)):
        return bool(signs)
    # `spam` may head a column of spam and ham. The other words then decide: could a row of data hold them?
    return math.prod(_chance_of_new(cell, Counter(seen)) for cell, seen in words if cell not in seen) > _PLAUSIBLE


def _chance_of_new(word: str, seen: Counter[str]) -> float:
    """Good and Turing's estimate: the share of cells that occur once. No word belongs among numbers or dates."""
    if word[0].isalpha() and word not in MARKERS and 2 * sum(cell[:1].isalpha() for cell in seen) < len(seen):
        return 0
    return (list(seen.values()).count(1) + 1) / (seen.total() + 1)


def orange_header(grid: Grid, options: Options, notes: list[str]) -> tuple[Options, Mapping[str, list[str]]]:
    """The options that Orange's rows of types and roles amount to, and the columns by their role's first letter."""
    if len(grid.lines) < 4 or options.header_line not in (None, 1) or 2 in options.keep_rows:
        return options, {}
    # In place of `discrete` may stand the values, with spaces between.
    if not all(not (cell := column.cell(1)) or " " in cell or _TYPE.fullmatch(cell) for column in grid.columns):
        return options, {}
    types, roles = grid.row(1), grid.row(2)
    are_roles = all(map(_ROLES.fullmatch, roles)) and not all(len(cell) == 1 for cell in roles)
    if not (are_roles and (any(map(_TYPE.fullmatch, types)) or "class" in roles)):
        return options, {}
    names = list(map(tidy, grid.row(0)))
    text = {name for name, kind in zip(names, types, strict=True) if kind not in ("", "c", "continuous", "t", "time")}
    by_role = defaultdict(list)
    for name, role in zip(names, roles, strict=True):
        by_role[role[:1] if re.match(r"\w+( |$)", role) else ""].append(name)
    aside = [name for name in by_role["m"] + by_role["i"] if name not in options.known]
    left_out = f" Left out {listing(aside)}, marked as meta or ignore." * bool(aside)
    notes.append(f"Read {places(grid.lines[1:3], grid.unit)} as Orange's types and roles.{left_out}")
    options.missing.add(None, ["?"])
    return replace(
        options,
        header_line=int(grid.lines[0]),
        skip_rows=options.skip_rows | set(grid.lines[1:3].tolist()),
        text_columns=options.text_columns | (text - options.number_columns),
        ignore=options.ignore.union(aside),
    ), by_role


def column_names(header: dict[int, str], options: Options, notes: list[str]) -> list[str]:
    """A name for each header cell, by its position in the file. With `like`, the tree's spelling of it."""
    names = [tidy(cell) or f"Unnamed: {at}" for at, cell in header.items()]
    absent = options.known.keys() - set(names)
    spare = {name: loosely(name) for name in names if name not in options.known} if absent else {}
    counts, sought = Counter(spare.values()), Counter(map(loosely, absent))
    wanted = {loosely(name): name for name in absent if counts[loosely(name)] == sought[loosely(name)] == 1}
    renamed = {name: wanted[loose] for name, loose in spare.items() if loose in wanted}
    if changes := [f"{quoted(old)} as {quoted(new)}" for old, new in renamed.items() if old != tidy(new)]:
        notes.append(f"Read column {', '.join(changes[:8])}{' and more' * (len(changes) > 8)}, as the tree names it.")
    names = [renamed.get(name, name) for name in names]
    for name, count in Counter(names).items():
        if count > 1 and options.uses(name):
            raise GraphtreeError(
                f"{count} columns are named {quoted(name)}. Rename them, or leave them out with "
                f"{option('ignore', [name])}. If the names are on another line, pass header_line (--header-line)."
            )
    return names


def _names_by_position(count: int, options: Options) -> list[str]:
    """Names for a file that has none."""
    if options.like is None:
        return [f"column {at}" for at in range(1, count + 1)]
    if count not in (len(options.like.features), len(options.known)):
        raise GraphtreeError(
            f"The file has {count} columns and no names, but the tree has {len(options.like.features)}: "
            f"{listing(options.like.features)}."
        )
    return list(options.known)[:count]
