"""Writing a table so that a spreadsheet shows its text and never runs it."""

import datetime as dt
import io
import math
import os
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphtree.errors import GraphtreeError, listing
from graphtree.files import PathLike, write_atomically
from graphtree.io.cells import Texts, joined, mask, matching, texts
from graphtree.limits import check_limit
from graphtree.table import is_missing
from graphtree.text import counted, either, exact, printable

MAX_CELL_LENGTH = 32_767  # in Excel
_FORMATS = (".csv", ".tsv", ".xlsx", ".parquet")
_FORMULA = r"(?s:[\s\pZ\x00]*[-+=@－＋＝＠].*)"
# Signs alone, and numbers in any of their spellings, have nothing to call or to refer to.
_HARMLESS = r"\s*(?:[-+/]+|[-+] ?[$€£¥]?[\d.,'’\pZ]*\d\.?(?:[eE][-+]?\d+)?\pZ?[%$€£¥]?|[-+](?i:inf|infinity))\s*"
_EXACT_NUMBER = r"0|-?(?:[1-9]\d*|(?:0|[1-9]\d*)\.(?:0|\d*[1-9]))"
ROW_MARK = "\0"  # which no formula can hold


@dataclass(frozen=True, slots=True)
class Formula:
    """The one kind of cell that a workbook runs. `ROW_MARK` in its text stands for the number of its row."""

    text: str
    result: Any  # for programs that open a workbook without calculating it

    def write(self, sheet: Any, row: int, column: int) -> None:
        result = printable(self.result) if isinstance(self.result, str) else _sheet_cell(self.result)
        sheet.write_formula(row, column, self.text.replace(ROW_MARK, str(row + 1)), None, result)


def check_output_path(path: PathLike) -> str:
    """The format that a file's name asks for."""
    if (suffix := Path(path).suffix.lower()) not in _FORMATS:
        raise GraphtreeError(f"Cannot write {os.fspath(path)!r}: its name must end in {either(_FORMATS)}.")
    return suffix


def write_table(table: pd.DataFrame, path: PathLike) -> list[str]:
    """Write the file whole or not at all, and return notes on any cell that was changed."""
    content, notes = table_content(table, check_output_path(path))
    write_atomically(path, content)
    return notes


def table_content(table: pd.DataFrame, suffix: str) -> tuple[str | bytes, list[str]]:
    if suffix in (".xlsx", ".parquet"):
        return _workbook(table) if suffix == ".xlsx" else _parquet(table), []
    text, notes = csv_text(table, "\t" if suffix == ".tsv" else ",")
    # Without the byte-order mark, Excel reads UTF-8 in the computer's own encoding.
    return text if text.isascii() else "\ufeff" + text, notes


def csv_text(table: pd.DataFrame, sep: str = ",") -> tuple[str, list[str]]:
    """The table as CSV, and a note if an apostrophe was put before cells that would run as formulas."""
    columns = []
    escaped: Counter[str] = Counter()
    for name, series in table.items():
        cells = pa.concat_arrays([texts([str(name)]), _shown(series)])
        if (runs := matching(cells, _FORMULA)).any() and (runs := runs & ~matching(cells, _HARMLESS)).any():
            cells = pc.if_else(runs, joined("'", cells), cells)
            escaped[str(name)] += int(runs.sum())
        # A spreadsheet may split at a semicolon or a tab, whatever the separator.
        wrapped = mask(pc.match_substring_regex(cells, '[,;\t"\r\n]' if table.shape[1] > 1 else '[,;\t"\r\n]|^$'))
        if wrapped.any():
            cells = pc.if_else(wrapped, joined('"', pc.replace_substring(cells, '"', '""'), '"'), cells)
        columns += [sep, cells]
    text = "".join(joined(*columns[1:], "\n").to_pylist()) if columns else ""
    note = (
        f"Put an apostrophe before {counted(escaped.total(), 'cell')} in column {listing(escaped)}, "
        "which a spreadsheet would run as a formula. An .xlsx or .parquet file keeps such cells as they are."
    )
    return text, [note] if escaped else []


def _shown(series: "pd.Series[Any]") -> Texts:
    if isinstance(series.dtype, pd.StringDtype):
        return pa.table({"cells": texts(series)})["cells"].combine_chunks().fill_null("")
    if series.dtype == np.float64:  # What `_text` gives, several times as fast.
        return pc.replace_substring_regex(texts(list(map(repr, series.tolist()))), r"\.0$|^nan$", "")
    return texts([_text(cell) for cell in series.tolist()])


def _text(cell: Any) -> str:
    if is_missing(cell):
        return ""
    if isinstance(cell, dt.datetime) and cell.tzinfo is None and cell.time() == dt.time():
        return cell.date().isoformat()
    return exact(cell)


def _parquet(table: pd.DataFrame) -> bytes:
    from pyarrow import parquet

    names = [str(name) or f"Unnamed: {at}" for at, name in enumerate(table.columns)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise GraphtreeError(f"Parquet cannot hold two columns named {listing(twice)}. Write .csv or .xlsx.")
    file = io.BytesIO()
    parquet.write_table(pa.table([_arrow(series) for _, series in table.items()], names), file)
    return file.getvalue()


def _arrow(series: "pd.Series[Any]") -> Any:
    """A Parquet column has one type, so a sheet's column of several becomes text."""
    kinds = {type(cell) for cell in series.dropna()} if series.dtype == object else set()
    if kinds == {dt.date, dt.datetime}:
        return pa.array(pd.to_datetime(series))
    try:
        return pa.array(series) if len(kinds) < 2 or kinds == {int, float} else _shown(series)
    except (pa.ArrowException, OverflowError):
        return _shown(series)


def _workbook(table: pd.DataFrame) -> bytes:
    import xlsxwriter

    advice = "Write .csv or .parquet."
    check_limit(len(table), 2**20 - 1, "rows in a sheet", advice)
    check_limit(table.shape[1], 2**14, "columns in a sheet", advice)
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        forms = {dt.date: "yyyy-mm-dd", dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.time: "hh:mm:ss"}
        styles = {kind: book.add_format({"num_format": form}) for kind, form in forms.items()}
        for at, (name, series) in enumerate(table.items()):
            cells = _sheet_cells(series)
            # Excel shows #### for a date that is wider than its column.
            widest = max(len(str(name)), *(len(forms.get(kind, "")) for kind in {str, *map(type, cells)}), 10)
            sheet.set_column(at, at, min(widest + 2, 40))
            for row, cell in enumerate([str(name), *cells]):
                if isinstance(cell, str):
                    check_limit(len(cell), MAX_CELL_LENGTH, f"characters in a cell of {name!r}", advice)
                    write_text(sheet, row, at, cell)
                elif isinstance(cell, Formula):
                    cell.write(sheet, row, at)
                elif type(cell) in styles:
                    sheet.write_datetime(row, at, cell, styles[type(cell)])
                elif cell is not None:
                    sheet.write(row, at, cell)
    return file.getvalue()


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Into a cell of an XlsxWriter sheet, as text whatever it looks like."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *filter(None, [style]))
    elif text:
        sheet.write_string(row, column, text, style)
    else:
        sheet.write_blank(row, column, None, style)


def _sheet_cells(series: "pd.Series[Any]") -> list[Any]:
    """Numbers from a text file are written as numbers where a whole column loses nothing by it."""
    if isinstance(series.dtype, pd.StringDtype):
        cells = _shown(series)
        if matching(cells, f"{_EXACT_NUMBER}|").all() and matching(cells, r"-?(?:\.?\d){0,15}").all():
            return [float(cell) if cell else None for cell in cells.to_pylist()]
    return [_sheet_cell(cell) for cell in series.tolist()]


def _sheet_cell(cell: Any) -> Any:
    """What Excel cannot hold exactly is written as text."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if is_missing(cell):
        return None
    if isinstance(cell, pd.Timestamp):
        cell = cell.to_pydatetime(warn=False)
    if isinstance(cell, dt.date | dt.time):
        is_plain = getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 2000) > 1900
        return cell if is_plain else _text(cell)
    if isinstance(cell, Decimal) and len(cell.as_tuple().digits) <= 15:
        cell = float(cell)
    is_exact = (isinstance(cell, int) and abs(cell) < 10**15) or (isinstance(cell, float) and math.isfinite(cell))
    return cell if is_exact or isinstance(cell, Formula) else _text(cell)
