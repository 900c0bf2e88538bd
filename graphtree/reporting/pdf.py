"""A report as a PDF, set by Typst on A4 sheets that lie on their side."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any, cast

from graphtree.drawing.fonts import SQUARE, ems, typesetter
from graphtree.drawing.rendering import TYPST_PICTURE, typst_data, warn_of_missing_fonts
from graphtree.language import Language
from graphtree.reporting.charts import chart_figure
from graphtree.reporting.document import Block, Cell, Charts, Column, Document, Picture, Table

# Lengths are in points.
_PAGE_WIDTH = 760
_TEXT_SIZE = 8.5
_INSET = 4.5
_BAR_WIDTH = 260
_WIDEST_WORDS = 190
_NARROWEST_PROSE = 230
_INDENT, _WIDEST_INDENT = 11, 160
# Typst takes 16 kB for each cell of a table. Past this many, rows are set as lines of text, which look the same.
_MOST_CELLS = 1500
# About six pages. Nobody copies more code than that from paper, and setting it takes longer than all the rest.
_LONGEST_CODE = 30_000


def pdf_bytes(document: Document) -> bytes:
    tr = document.language
    data = {
        "language": tr.code,
        "square": f"[{SQUARE}]+",
        "title": document.title,
        "subtitle": document.subtitle,
        "contents": tr("Contents"),
        "table": {"size": _TEXT_SIZE, "inset": _INSET},
        "sections": [
            {"title": section.title, "upright": section.is_upright, "blocks": [_block(block, tr) for block in section.blocks]}
            for section in document.sections
        ],
    }
    warn_of_missing_fonts([document.title, str(data["sections"])])
    program = (files("graphtree.reporting") / "assets" / "report.typ").read_text(encoding="utf-8")
    return cast(bytes, typesetter(TYPST_PICTURE + program, data).compile(format="pdf"))


def _block(block: Block, tr: Language) -> dict[str, Any]:
    if isinstance(block, Table):
        return {"kind": "table", "parts": [_part(block, columns) for columns in _runs(block)]}
    if isinstance(block, Picture):
        return {"kind": "picture", "figure": typst_data(block.figure), "upright": block.is_upright}
    if isinstance(block, Charts):
        return {"kind": "charts", "figures": [typst_data(chart_figure(chart)) for chart in block.charts]}
    if block.role == "code" and len(block.text) > _LONGEST_CODE:
        return {"kind": "note", "text": tr("The code is too long to print. The .xlsx and .html reports have it.")}
    return {"kind": block.role, "text": block.text}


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
    """A run of columns. Prose takes what room is left, and bars get a column of their own."""
    spare = (_PAGE_WIDTH - sum(width for _, width in columns)) / max(sum(column.wraps for column, _ in columns), 1)
    indent = min(_INDENT, _WIDEST_INDENT / max(table.deepest, 1))
    heads: list[dict[str, Any]] = []
    cells: list[list[dict[str, Any]]] = []
    for column, least in columns:
        width = least + spare * column.wraps - _BAR_WIDTH * column.has_bars
        heads.append({"heading": column.heading, "numbers": column.holds_numbers, "width": width})
        cells.append([_cell(cell, indent) for cell in column.cells])
        if column.has_bars:
            heads.append({"heading": "", "numbers": False, "width": _BAR_WIDTH})
            cells.append([{"bar": cell.value} for cell in column.cells])
    rows: list[Any] = list(zip(*cells, strict=True))
    total = rows.pop() if table.has_total else ()
    if is_long := len(rows) * len(heads) > _MOST_CELLS:
        rows = [_line(row, heads) for row in rows]
    return {"columns": heads, "rows": rows, "total": total, "long": is_long, "outline": table.deepest > 0}


def _cell(cell: Cell, indent: float) -> dict[str, Any]:
    fill = {"fill": cell.fill} if cell.fill else {}
    return {"text": str(cell), **fill} | ({"depth": cell.depth, "indent": indent} if cell.depth else {})


def _line(row: Sequence[dict[str, Any]], heads: Sequence[dict[str, Any]]) -> list[Any]:
    """A row as gaps, numbers and boxes. A gap sets the number after it to the right of its column."""
    pieces: list[Any] = []
    owed = 0.0
    for cell, head in zip(row, heads, strict=True):
        if head["numbers"] and "fill" not in cell:
            pieces += [round(owed + head["width"] - _INSET - ems(cell["text"]) * _TEXT_SIZE, 2), cell["text"]]
            owed = _INSET
        else:
            pieces += [owed, cell | {"width": head["width"]}]
            owed = 0.0
    return pieces


def _least_width(column: Column) -> float:
    if column.wraps:
        return _NARROWEST_PROSE
    widest = max(ems(text, True) for text in (*column.heading_pieces, *map(str, column.cells)))
    return min(widest * _TEXT_SIZE + 1, _WIDEST_WORDS) + 2 * _INSET + _BAR_WIDTH * column.has_bars
