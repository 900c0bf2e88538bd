"""Excel and ODS workbooks: the sheet with the data, as a grid of cells."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from graphtree.errors import GraphtreeError, listing, unknown
from graphtree.io.cells import MAX_SHEET_CELLS, Column, Grid, check_shape, refusing_damage, texts
from graphtree.io.options import option
from graphtree.text import counted, exact

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
opened = CalamineWorkbook.from_filelike


def read_grid(data: bytes, wanted: str | int | None, notes: list[str]) -> Grid:
    with refusing_damage("workbook"):
        book = opened(io.BytesIO(data))
        names = book.sheet_names
        name = _sheet_with_data(book) if wanted is None else str(wanted)
        if type(wanted) is int and -len(names) <= wanted < len(names):
            name = names[wanted]
        elif name not in names:
            raise unknown("sheet", wanted, names)
        ods = data.startswith(b"PK") and zipfile.Path(io.BytesIO(data), "content.xml")
        content = ods.read_bytes() if ods and ods.exists() else None
        sheet = book.get_sheet_by_name(name, load_merged_cells=not content)
        check_shape(sheet.height, sheet.width, MAX_SHEET_CELLS)
        cells = np.array(sheet.to_python(preserve_errors=True, empty_as_none=True), object, ndmin=2)
        top, left = sheet.start or (0, 0)
        merges = _ods_merges(content, name) if content else sheet.merged_cell_ranges
        tall = [(a - top, b - top, at - left) for (a, at), (b, _) in merges if b > a >= top and at >= left]
    if wanted is None and len(names) > 1:
        notes.append(f"Read sheet {name!r}, the only one of {listing(names)} that shows a table.")
    _fill_down(cells, tall, notes)
    return Grid([_column(column) for column in cells.T], np.arange(len(cells)) + top + 1)


def visible_sheets(book: CalamineWorkbook) -> list[str]:
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    return [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]


def _sheet_with_data(book: CalamineWorkbook) -> str:
    """The one visible sheet. A cover sheet, with one row or one column of notes, gives way to a sheet with a table."""
    if len(names := visible_sheets(book)) > 1:
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)  # Each may be large.
        sides = {sheet.name: min(sheet.height, sheet.width) for sheet in sheets}
        names = [name for name in names if sides[name] > 1] or [name for name in names if sides[name]]
    if not names:
        raise GraphtreeError("No visible sheet of the workbook holds any data.")
    if len(names) > 1:
        raise GraphtreeError(f"Sheets {listing(names)} each hold data. Choose one, as in {option('sheet', names[0])}.")
    return names[0]


def _ods_merges(content: bytes, name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and last place of each cell of a sheet, if any is merged over rows. Calamine gives only Excel's."""
    if not re.search(rb'number-rows-spanned="(?!1")', content):
        return
    row = 0
    tables = {table.get(f"{_ODS}name"): table for table in ElementTree.fromstring(content).iter(f"{_ODS}table")}
    for cells in tables[name].iter(f"{_ODS}table-row"):
        at = 0
        for cell in cells:
            yield (row, at), (row + int(cell.get(f"{_ODS}number-rows-spanned", 1)) - 1, at)
            at += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        row += int(cells.get(f"{_ODS}number-rows-repeated", 1))


def _fill_down(cells: NDArray[np.object_], merges: list[tuple[int, int, int]], notes: list[str]) -> None:
    """A cell merged over several rows shows its value beside each, but is stored in the first alone."""
    height, width = cells.shape
    merges = [(a, b, at) for a, b, at in merges if a < height and at < width and cells[a, at] is not None]
    if sum(min(last, height) - first for first, last, _ in merges) > cells.size:
        raise GraphtreeError("The workbook is damaged: its merged cells overlap.")
    for first, last, at in merges:
        cells[first : last + 1, at] = cells[first, at]
    if merges:
        notes.append(f"Repeated the value of {counted(len(merges), 'merged cell')} on each row spanned.")


def _column(cells: NDArray[np.object_]) -> Column:
    filled = cells != None  # noqa: E711 (A stray cell far below the table leaves most of a column empty.)
    values = [cell.value if type(cell) is CellError else cell for cell in cells[filled]]
    values = [int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell for cell in values]
    stored, numbers = cells.copy(), np.full(len(cells), np.nan)
    stored[filled] = np.array(values, object)
    numbers[filled] = [cell if type(cell) in (int, float) else np.nan for cell in values]
    return Column(texts(["", *map(_shown, values)]).take(np.cumsum(filled) * filled), stored, numbers)


def _shown(cell: Any) -> str:
    if isinstance(cell, dt.time):
        return cell.isoformat().removesuffix(":00")
    return str(cell).upper() if isinstance(cell, bool) else exact(cell)
