"""A report as a PDF, set by Typst on A4 sheets that lie on their side."""

import heapq
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from graphtree.drawing.fonts import SQUARE, ems, typesetter
from graphtree.drawing.rendering import TYPST_PICTURE, typst_data, warn_of_missing_fonts
from graphtree.drawing.tree_view import asset
from graphtree.language import Language
from graphtree.reporting.charts import chart_figure
from graphtree.reporting.document import Block, Cell, Charts, Column, Document, Picture, Table

# Lengths are in points.
_PAGE_WIDTH = 760
_TEXT_SIZE = 8.5
_INSET = 4.5
_BAR_WIDTH = 260
_NARROWEST_PROSE = 230
_MEASURED_CELLS = 40
_INDENT, _WIDEST_INDENT = 11, 160
# Typst takes 16 kB for each cell of a table, and keeps what its last ten runs made. Past this many cells, a table is
# set in small runs.
_MOST_CELLS = 1500
_ROWS_IN_STRIP, _STRIPS_AT_ONCE = 3, 2
_TALL_LINES = 12
# A line may break beside any Chinese character.
_LONG_WORD = re.compile(rf"[^\s{SQUARE}]{{30,}}")
# About six pages. Nobody copies more code than that from paper, and setting it takes longer than all the rest.
_LONGEST_CODE = 30_000


def pdf_bytes(document: Document) -> bytes:
    warn_of_missing_fonts([str(document)])
    tr = document.language
    with TemporaryDirectory() as folder:
        setter = _Setter(tr, Path(folder))
        sections = [
            {"title": section.title, "upright": section.is_upright, "blocks": list(map(setter.block, section.blocks))}
            for section in document.sections
        ]
        data = {
            "title": document.title,
            "subtitle": document.subtitle,
            "contents": tr("Contents"),
            "sections": sections,
        }
        return setter.compiled(TYPST_PICTURE + asset("reporting/assets/report.typ"), data)


class _Setter:
    """Makes the data of report.typ, keeping the strips of long tables in a folder."""

    def __init__(self, tr: Language, folder: Path) -> None:
        self._tr = tr
        self._folder = folder
        self._file_count = 0

    def compiled(self, program: str, data: dict[str, Any]) -> bytes:
        common = {"language": self._tr.code, "square": f"[{SQUARE}]+", "table": {"size": _TEXT_SIZE, "inset": _INSET}}
        compiler = typesetter(asset("reporting/assets/table.typ") + program, common | data, self._folder)
        # Tags for screen readers take memory, and cannot reach into strips.
        return cast(bytes, compiler.compile(format="pdf", pdf_tags=not self._file_count))

    def block(self, block: Block) -> dict[str, Any]:
        tr = self._tr
        if isinstance(block, Table):
            parts = [self._in_strips(_part(block, columns)) for columns in _runs(block)]
            return {"kind": "table", "parts": parts, "rows": len(block.rows)}
        if isinstance(block, Picture):
            return {"kind": "picture", "figure": typst_data(block.figure), "upright": block.is_upright}
        if isinstance(block, Charts):
            return {"kind": "charts", "figures": [typst_data(chart_figure(chart)) for chart in block.charts]}
        if block.role == "code" and len(block.text) > _LONGEST_CODE:
            return {"kind": "note", "text": tr("The code is too long to print. The .xlsx and .html reports have it.")}
        return {"kind": block.role, "text": block.text}

    def _in_strips(self, part: dict[str, Any]) -> dict[str, Any]:
        """A long table's rows are set a few at a time, and the report embeds the results. Their text stays text."""
        rows, columns = part["rows"], part["columns"]
        if len(rows) * len(columns) <= _MOST_CELLS:
            return part
        set_rows: list[Any] = []
        for is_tall, run in groupby(rows, lambda row: any("tall" in cell for cell in row)):
            if is_tall:
                set_rows += run
                continue
            for groups in _batched(_batched(list(run), _ROWS_IN_STRIP), _STRIPS_AT_ONCE):
                self._file_count += 1
                file = f"{self._file_count}.pdf"
                content = self.compiled("#strips(data.columns, data.groups)", {"columns": columns, "groups": groups})
                (self._folder / file).write_bytes(content)
                set_rows += [{"file": file, "page": page + 1} for page in range(len(groups))]
        return part | {"rows": set_rows}


def _batched(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _runs(table: Table) -> Iterator[list[tuple[Column, float]]]:
    """The columns with their least widths, in runs that fit the page and each begin with the first."""
    first, *others = ((column, _least_width(column)) for column in table.columns)
    run = [first]
    for column in others:
        if len(run) > 1 and sum(width for _, width in [*run, column]) > _PAGE_WIDTH:
            yield run
            run = [first]
        run.append(column)
    yield run


def _part(table: Table, columns: list[tuple[Column, float]]) -> dict[str, Any]:
    """A run of columns. Prose shares what room is left, as far as it needs it, and bars get a column of their own."""
    spare = _PAGE_WIDTH - sum(width for _, width in columns)
    wanted = [_full_width(column) - least if column.wraps else 0 for column, least in columns]
    granted = min(spare / (sum(wanted) or 1), 1)
    indent = min(_INDENT, _WIDEST_INDENT / max(table.deepest, 1))
    heads: list[dict[str, Any]] = []
    cells: list[list[dict[str, Any]]] = []
    for (column, least), more in zip(columns, wanted, strict=True):
        width = least + granted * more - _BAR_WIDTH * column.has_bars
        heads.append({"heading": column.heading, "numbers": column.holds_numbers, "width": width})
        cells.append([_cell(cell, width, indent) for cell in column.cells])
        if column.has_bars:
            heads.append({"heading": "", "numbers": False, "width": _BAR_WIDTH})
            cells.append([{"bar": cell.value} for cell in column.cells])
    rows = list(zip(*cells, strict=True))
    total = rows.pop() if table.has_total else ()
    return {"columns": heads, "rows": rows, "total": total}


def _cell(cell: Cell, width: float, indent: float) -> dict[str, Any]:
    text = str(cell)
    room = (width - cell.depth * indent - 2 * _INSET) / _TEXT_SIZE  # in ems
    looks = {
        "fill": cell.fill,
        "depth": cell.depth,
        "indent": cell.depth and indent,
        # A tall cell may run on to the next page, which a strip cannot. A byte takes about half an em.
        "tall": len(text.encode()) / 2 > _TALL_LINES * room,
        "cramped": any(ems(word) > room for word in _LONG_WORD.findall(text)),
    }
    return {"text": text} | {name: look for name, look in looks.items() if look}


def _least_width(column: Column) -> float:
    return min(_full_width(column), _NARROWEST_PROSE) + _BAR_WIDTH * column.has_bars


def _full_width(column: Column) -> float:
    """The width that its longest cells need to stand on one line, as far as the page allows."""
    cells = heapq.nlargest(_MEASURED_CELLS, column.cells, key=lambda cell: len(str(cell).encode()) + 2 * cell.depth)
    widths = [
        ems(str(cell)[:200], not column.wraps) * _TEXT_SIZE + min(cell.depth * _INDENT, _WIDEST_INDENT)
        for cell in cells
    ]
    headings = [ems(piece, True) * _TEXT_SIZE for piece in column.heading_pieces]
    return min(max(*widths, *headings) + 1 + 2 * _INSET, _PAGE_WIDTH)
