"""A file's cells before they are typed, the few things that every step asks of them, and the limits on them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphtree.arrays import Flags, Floats, Ints
from graphtree.errors import GraphtreeError
from graphtree.limits import MAX_COLUMNS, MAX_ROWS, check_limit
from graphtree.text import printable

MAX_BYTES = 2_000_000_000
MAX_FILE_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000

Texts = Any  # an Arrow array of strings, in which an empty cell is "" and never null

# With no-break, ideographic and zero-width spaces, and the NUL and Ctrl-Z that old exports leave.
PADDING = " \t\r\n\v\f\0\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"
ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
# Missing among numbers and dates. Among text they may be real, and stay.
_MARKERS = ("na", "n/a", "n.a.", "NaN", "NaT", "<na>", "null", "none", "missing", "?", "？", ".", "\\N")
MARKERS = frozenset(form for word in _MARKERS for form in (word, word.lower(), word.upper(), word.title()))
FIGURES = "0123456789+-.,eE"


@dataclass(frozen=True)
class Column:
    raw: Texts
    # A workbook's cells as it stores them, and the numbers among them, whose meaning no spelling can change.
    stored: NDArray[np.object_] | None = None
    numbers: Floats | None = None

    @cached_property
    def alphabet(self) -> set[int]:
        """The bytes that occur. One quick pass finds them, and shows most slower steps to be needless."""
        found: set[int] = set()
        rest = as_bytes(self.raw)
        while rest:
            found.update(rest[:4096])
            rest = rest.translate(None, bytes(found))
        return found

    def has_only(self, characters: str) -> bool:
        return self.alphabet <= set(characters.encode())

    @cached_property
    def text(self) -> Texts:
        may_be_padded = any(self.alphabet.issuperset(space.encode()) for space in PADDING)
        return pc.utf8_trim(self.raw, PADDING) if may_be_padded else self.raw

    @cached_property
    def filled(self) -> Flags:
        return mask(pc.binary_length(self.text))

    @cached_property
    def absent(self) -> Flags:
        """Which cells are missing in a column of any kind."""
        return ~self.filled | self.holds(ERRORS)

    def holds(self, values: Collection[str]) -> Flags:
        """Which cells are one of `values`."""
        values = [value for value in values if self.alphabet.issuperset(value.encode(errors="surrogatepass"))]
        # Comparing is quicker than hashing for a value or two, such as the `.` that any column of decimals may hold.
        found = [among(self.text, values)] if len(values) > 2 else [mask(pc.equal(self.text, each)) for each in values]
        return reduce(np.logical_or, found, np.zeros(len(self.raw), bool))

    def cell(self, row: int | np.integer[Any]) -> str:
        return str(self.raw[int(row)].as_py()).strip(PADDING)

    def original(self) -> "pd.Series[Any]":
        return text_series(self.raw) if self.stored is None else pd.Series(self.stored, dtype=object)

    def take(self, rows: Ints) -> "Column":
        """The cells in `rows`, which ascend. An unbroken run of them is not copied."""
        unbroken = len(rows) > 0 and rows[-1] - rows[0] == len(rows) - 1
        raw = self.raw.slice(rows[0], len(rows)) if unbroken else self.raw.take(rows)
        stored = None if self.stored is None else self.stored[rows]
        return Column(raw, stored, None if self.numbers is None else self.numbers[rows])


@dataclass
class Grid:
    """Every row of a text file or a sheet, titles and blanks included."""

    columns: list[Column]
    lines: Ints  # where each row starts, counted from 1
    widths: Ints | None = None  # how many cells each line of a text file has
    sep: str | None = None

    @property
    def unit(self) -> str:
        return "row" if self.widths is None else "line"

    @cached_property
    def filled(self) -> Flags:
        """Which rows hold anything."""
        filled = np.zeros(len(self.lines), bool)
        for column in self.columns:
            # Most rows are settled by their first cell.
            if not len(rest := np.flatnonzero(~filled)):
                break
            filled[rest] = column.take(rest).filled
        return filled

    def row(self, row: int) -> list[str]:
        return [column.cell(row) for column in self.columns]


@dataclass(frozen=True)
class Reading:
    """A file, read. Row i of `frame` and of `cells` starts on `lines[i]`."""

    frame: pd.DataFrame  # typed, without the ignored columns
    header: list[str]  # of every column, as typed
    names: list[str]  # the same, as `frame` has them
    original: Callable[[int], "pd.Series[Any]"]  # a column as the file has it, by position
    lines: Ints
    notes: list[str]
    weights: str | None = None  # the column that the file marks as its rows' weights

    @property
    def cells(self) -> pd.DataFrame:
        """Every column, under its header, as the file has it."""
        return side_by_side(self.header, [*map(self.original, range(len(self.header)))], len(self.lines))


def check_size(size: int, what: str = "bytes") -> None:
    check_limit(size, MAX_BYTES, what, "Take a sample of the rows, or load the file with pandas or Dask.")


def check_shape(rows: int, columns: int, most: int = MAX_FILE_CELLS) -> None:
    check_limit(rows, MAX_ROWS, "rows", "Take a sample of them.")
    check_limit(columns, MAX_COLUMNS, "columns", "Leave some out.")
    advice = f"The file spans {rows:,} rows by {columns:,} columns. Delete any stray cell, or take a sample."
    check_limit(rows * columns, most, "cells", advice)


def for_each(work: Callable[[Any], Any], columns: Sequence[Any], rows: int) -> list[Any]:
    """Work on long columns in threads, as Arrow and NumPy let go of the interpreter."""
    if rows < 20_000:
        return [work(column) for column in columns]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, columns))


def texts(cells: Any) -> Texts:
    return pa.array(cells, pa.large_string())


def joined(*parts: Texts | str) -> Texts:
    """Cell by cell, the parts run together."""
    typed = [pa.scalar(part, pa.large_string()) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*typed)


def mask(flags: Any) -> Flags:
    return np.asarray(flags.to_numpy(zero_copy_only=False), bool)


def matching(cells: Texts, pattern: str) -> Flags:
    """Which cells match from end to end. RE2 takes linear time, whatever a cell holds."""
    return mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def among(cells: Texts, values: Any) -> Flags:
    return mask(pc.is_in(cells, texts(list(values))))


def as_bytes(cells: Texts) -> bytes:
    """All the cells, run together."""
    _, offsets, data = cells.buffers()
    start, end = np.frombuffer(offsets, np.int64)[[cells.offset, cells.offset + len(cells)]] if len(cells) else (0, 0)
    return bytes(memoryview(data)[start:end]) if end > start else b""


def distinct(cells: Texts) -> tuple[Texts, Ints]:
    """The different cells in order of appearance, and each cell's position among them."""
    encoded = pc.dictionary_encode(cells)
    return encoded.dictionary, encoded.indices.to_numpy()


def normalised(cells: Texts, form: Any) -> Texts:
    if as_bytes(cells).isascii():
        return cells
    others = pc.invert(pc.string_is_ascii(cells))
    changed = [unicodedata.normalize(form, cell) for cell in cells.filter(others).to_pylist()]
    return pc.replace_with_mask(cells, others, texts(changed))


def text_series(cells: Texts) -> "pd.Series[Any]":
    """Text in pandas 3's `str` dtype, which pandas 2.2 has under another name."""
    dtype: Any = pd.StringDtype
    kind = dtype("pyarrow_numpy") if pd.__version__.startswith("2.2.") else dtype("pyarrow", np.nan)
    return pd.Series(kind.__from_arrow__(cells))


def side_by_side(names: list[str], columns: list[Any], rows: int) -> pd.DataFrame:
    """A DataFrame whose names may repeat."""
    # pandas is slow to take columns one by one, so many arrays of one type go in as a block.
    kinds = [column.dtype if isinstance(column, np.ndarray) and len(columns) > 100 else None for column in columns]
    places = {kind: [at for at, each in enumerate(kinds) if each is kind] for kind in set(kinds) - {None}}
    blocks = [pd.DataFrame(np.array([columns[at] for at in each]).T, columns=each) for each in places.values()]
    others = {at: column for at, column in enumerate(columns) if kinds[at] is None}
    frame = pd.DataFrame(others, index=pd.RangeIndex(rows), copy=len(others) > 100)
    frame = pd.concat([frame, *blocks], axis=1).sort_index(axis=1) if blocks else frame
    frame.columns = pd.Index(names)
    return frame


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except GraphtreeError:
        raise
    except BaseException as error:
        # Parsers raise all manner of errors on bad bytes, and a Rust panic is not even an Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        if span := re.match(r"Cell limit exceeded \((\d+)", str(error)):  # as Calamine words it
            advice = "Delete any stray cell far from the table: Ctrl+End goes to it."
            check_limit(int(span[1]), MAX_SHEET_CELLS, "cells in a sheet", advice)
        cause = printable(str(error).strip()[:200].rstrip(".")) or type(error).__name__
        raise GraphtreeError(f"Cannot read the {kind}: {cause}. It may be damaged or protected.") from error
