"""Finding the line of column names, and naming the columns."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np

from graphtree.errors import GraphtreeError, listing
from graphtree.reading.cells import Grid, Rows
from graphtree.reading.options import Options, option, quoted
from graphtree.reading.spellings import loosely, tidy

SAMPLE = 200  # rows in which to look for the header
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d+)?")


def find_header(grid: Grid, rows: Rows, options: Options) -> int | None:
    """The header's place among `rows`, the rows that hold anything. None if the file has no header."""
    lines = grid.lines[rows]
    if options.header_line == 0:
        return None
    if options.header_line is not None:
        if options.header_line not in lines:
            raise GraphtreeError(f"header_line is {options.header_line}, but that {grid.unit} holds no names.")
        return int(np.searchsorted(lines, options.header_line))
    rows = rows[:SAMPLE]
    top = list(zip(*(column.text.take(rows).to_pylist() for column in grid.columns), strict=True))
    known = {loosely(name) for name in options.known}
    named = [len(known.intersection(map(loosely, row))) for row in top[:30]] if known else [0]
    if 2 * max(named) > len(known):
        return int(np.argmax(named))
    at = _below_titles(top, lines)
    if at and grid.sep and not options.sep:
        _check_separator(top[at - 1 :], grid.sep, int(lines[at - 1]))
    if not named[min(at, len(named) - 1)] and _looks_like_data(top[at], top[at + 1 :]):
        line = int(lines[at])
        raise GraphtreeError(
            f"{grid.unit.capitalize()} {line} looks like data, not column names: {listing(top[at], 5)}. "
            f"If the file has no names, pass {option('header_line', 0)}. "
            f"Otherwise say where they are, as in {option('header_line', line)}."
        )
    return at


def _below_titles(top: list[tuple[str, ...]], lines: Rows) -> int:
    """Titles, export details and group names all fill fewer cells than the table's rows do."""
    counts = [sum(map(bool, row)) for row in top]
    width = np.quantile(counts[len(counts) // 2 :], 0.75, method="lower")
    for at, row in enumerate(top[:-1]):
        first = next(cell for cell in row if cell)
        # pandas and R leave the corner above their row labels empty.
        has_corner = not row[0] and bool(top[at + 1][0]) and counts[at] == width - 1
        is_narrow = 2 * counts[at] <= width and not has_corner
        is_detail = counts[at] <= 2 and first.endswith((":", "：")) and not all(map(_is_label, filter(None, row)))
        block = range(at, min(at + 10, len(top) - 2))
        gap = next((end for end in block if lines[end + 1] > lines[end] + 1), None)
        stands_apart = gap is not None and max(counts[at : gap + 1]) < min(counts[gap + 1], width)
        if not (is_narrow or is_detail or (stands_apart and not has_corner)):
            return at
    return len(top) - 1 if counts[-1] > 1 == max(counts[:-1], default=1) else 0


def _check_separator(top: list[tuple[str, ...]], sep: str, line: int) -> None:
    """Cut at the commas in its cells, a table's header is one narrow cell, just as a title is."""
    for other, name in (("\t", "tab"), (";", ";")):
        if all(any(other in cell for cell in row) for row in top):
            raise GraphtreeError(
                f"From line {line}, either {other!r} or {sep!r} could separate the cells. "
                f"Say which, as in {option('sep', name)}."
            )


def _is_label(cell: str) -> bool:
    return cell.endswith((":", "："))


def _looks_like_data(row: tuple[str, ...], below: list[tuple[str, ...]]) -> bool:
    """Names are seldom numbers, other than years or a rising scale, and seldom recur in their own column."""
    numbers = [float(cell.replace(",", ".")) for cell in row if _NUMBER.fullmatch(cell)]
    others = [other for other in below if other != row]
    recurring = sum(
        any(other[at] == cell for other in others)
        for at, cell in enumerate(row)
        if cell and not _NUMBER.fullmatch(cell)
    )
    rising = len(numbers) > 2 and all(a < b for a, b in pairwise(numbers))
    counting = numbers == list(range(len(numbers))) and len(numbers) > 1
    years = all(number.is_integer() and 1900 <= number <= 2100 for number in numbers)
    are_names = (rising or counting or years) and not recurring
    return 2 * (recurring + (0 if are_names else len(numbers))) > sum(map(bool, row))


def column_names(header: dict[int, str], options: Options, notes: list[str]) -> list[str]:
    """A name for each header cell, by its position in the file. With `like`, the tree's spelling of it."""
    names = [tidy(cell) or f"Unnamed: {at}" for at, cell in header.items()]
    absent = options.known.keys() - set(names)
    spare = Counter(loosely(name) for name in names if name not in options.known)
    sought = Counter(map(loosely, absent))
    wanted = {loosely(name): name for name in absent if spare[loosely(name)] == sought[loosely(name)] == 1}
    renamed = {name: wanted[loosely(name)] for name in names if name not in options.known and loosely(name) in wanted}
    if changes := [f"{quoted(old)} as {quoted(new)}" for old, new in renamed.items() if old != tidy(new)]:
        notes.append(f"Read column {', '.join(changes[:8])}{' and more' * (len(changes) > 8)}, as the tree names it.")
    names = [renamed.get(name, name) for name in names]
    for name, count in Counter(names).items():
        if count > 1 and options.uses(name):
            raise GraphtreeError(
                f"{count} columns are named {quoted(name)}. Rename them, or leave them out with "
                f"{option('ignore', [name])}. "
                "If the names are on another line, pass header_line (--header-line)."
            )
    return names


def names_by_position(count: int, options: Options) -> list[str]:
    """Names for a file that has none."""
    if options.like is None:
        return [f"column {at}" for at in range(1, count + 1)]
    if count not in (len(options.like.features), len(options.known)):
        raise GraphtreeError(
            f"The file has {count} columns and no names, but the tree has {len(options.like.features)}: "
            f"{listing(options.like.features)}."
        )
    return list(options.known)[:count]
