"""A report as an Excel workbook: a sheet for each section, with numbers as numbers and charts that Excel draws."""

import io
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

from graphtree.drawing.fonts import ems
from graphtree.drawing.palette import INK, MUTED, OUTLINE, TRACK
from graphtree.drawing.rendering import render
from graphtree.io.writing import MAX_CELL_LENGTH, write_text
from graphtree.limits import check_limit
from graphtree.outcomes.charts import Chart, Series
from graphtree.reporting.charts import Scale, scales_of
from graphtree.reporting.document import Cell, Charts, Column, Document, Picture, Section, Table, Text

# Lengths are in pixels.
_EM = 10 * 96 / 72
_LINE = 18
_PADDING = 18
_WIDEST_COLUMN = 500
_BARS = 320
_LEAST_TEXT_WIDTH = 720
_CHART_WIDTH = 520
_CHART_HEIGHT = 380
_CHARTS_ABREAST = 2
_PLAIN_ROW = 20
_MOST_INDENTS = 15  # XlsxWriter's limit
_TALLEST_ROW = 545  # Excel's limit

_TEXT_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "heading": {"bold": True, "font_size": 12},
    "point": {},
    "note": {"font_color": MUTED},
}
_BORDER = {"bottom": 1, "bottom_color": "#dde2e8"}


def workbook_bytes(document: Document) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": document.title})
        data = _ChartData(book, document.language("Chart data"))
        sheets = [_Sheet(book, section, data) for section in document.sections]
        sheets[0].write_paragraph(document.title, "title")
        sheets[0].write_paragraph(document.subtitle, "note")
        for sheet in sheets:
            sheet.write_section(is_first=sheet is sheets[0])
    return file.getvalue()


def _style(book: Any, **properties: Any) -> Any:
    return book.add_format({"font_name": "Arial", "font_size": 10, "font_color": INK, "valign": "vcenter"} | properties)


def _write(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    check_limit(len(text), MAX_CELL_LENGTH, "characters in a cell", "Write the report as .html or .pdf.")
    write_text(sheet, row, column, text, style)


def _width(text: str, bold: bool = False) -> float:
    return ems(text, bold) * _EM


def _lines(text: str, width: float) -> int:
    """A spreadsheet does not fit a row to merged cells, nor to any until it is edited. Breaks waste some room."""
    whole = _width(text)
    return 1 if whole <= width - _PADDING else math.ceil(1.12 * whole / (width - _PADDING))


def _indent(cell: Cell) -> float:
    return min(cell.depth, _MOST_INDENTS) * _EM


def _column_width(column: Column) -> float:
    widths = [_width(str(cell), not column.wraps) + _indent(cell) for cell in column.cells]
    widest = max(*widths, *(_width(piece, True) for piece in column.heading_pieces))
    return _BARS if column.has_bars else min(1.08 * widest + _PADDING, _WIDEST_COLUMN)


def _drawn_width(drawing: Picture | Charts) -> float:
    if isinstance(drawing, Charts):
        return min(len(drawing.charts), _CHARTS_ABREAST) * (_CHART_WIDTH + _PADDING)
    return drawing.figure.width + _PADDING


class _Sheet:
    """Writes a section's blocks, one under another."""

    def __init__(self, book: Any, section: Section, data: "_ChartData") -> None:
        self._book = book
        self._data = data
        self._section = section
        self._sheet = sheet = book.add_worksheet(section.title)
        self._row = 0
        sheet.hide_gridlines(2)
        if not section.is_upright:
            sheet.set_landscape()
        sheet.set_paper(9)  # A4
        sheet.set_margins(left=0.4, right=0.4, top=0.5)
        drawn = [_drawn_width(block) for block in section.blocks if isinstance(block, Picture | Charts)]
        tables = [map(_column_width, block.columns) for block in section.blocks if isinstance(block, Table)]
        sheet.fit_to_pages(1, 1 if drawn and not tables else 0)
        sheet.set_footer("&L&A&R&P / &N")
        # A drawing is tied to cells, whose widths depend on the reader's fonts. Within one column it keeps its shape.
        self._widths: list[float] = [max(widths) for widths in zip_longest(*tables, fillvalue=0)] or [0]
        if (spare := max([_LEAST_TEXT_WIDTH, *drawn]) - sum(self._widths)) > _PADDING:
            self._widths[-1] += spare
        for place, width in enumerate(self._widths):
            sheet.set_column_pixels(place, place, round(width))

    def write_section(self, is_first: bool) -> None:
        self.write_paragraph(self._section.title, "heading" if is_first else "title")
        for block in self._section.blocks:
            if isinstance(block, Table):
                self._write_table(block)
            elif isinstance(block, Picture):
                self._insert_picture(block)
            elif isinstance(block, Charts):
                self._insert_charts(block)
            elif block.role == "code":
                self._write_code(block)
            else:
                self.write_paragraph(block.text, block.role)

    def write_paragraph(self, text: str, role: str) -> None:
        self._row += role == "heading"
        style = _style(self._book, text_wrap=True, **_TEXT_STYLES[role])
        if len(self._widths) > 1:
            self._sheet.merge_range(self._row, 0, self._row, len(self._widths) - 1, "", style)
        _write(self._sheet, self._row, 0, text, style)
        size = _TEXT_STYLES[role].get("font_size", 10) / 10
        self._end_row(size * _lines(text, sum(self._widths) / size))

    def _write_code(self, code: Text) -> None:
        """A line to a cell, so that the column can be copied."""
        style = _style(self._book, font_name="Courier New", font_size=9)
        for line in code.text.split("\n"):
            _write(self._sheet, self._row, 0, line, style)
            self._row += 1

    def _write_table(self, table: Table) -> None:
        headings = [Cell(column.heading, fill="#eef1f5") for column in table.columns]
        self._write_row(table, headings, bold=True, valign="bottom", **_BORDER)
        first = self._row
        if table is self._section.blocks[0]:
            self._sheet.freeze_panes(first, 1)
            self._sheet.repeat_rows(first - 1)
        rows = table.rows
        for cells in rows[: len(rows) - table.has_total]:
            self._write_row(table, cells, **_BORDER)
        if table.has_total:
            self._write_row(table, rows[-1], bold=True, top=1, top_color=OUTLINE)
        for place, column in enumerate(table.columns):
            if column.has_bars:
                ends = {"min_type": "num", "min_value": 0, "max_type": "num", "max_value": 1.2}
                bars = {"type": "data_bar", "bar_color": "#4f9bd4", "bar_solid": True, **ends}
                self._sheet.conditional_format(first, place, self._row - 1, place, bars)

    def _write_row(self, table: Table, cells: Sequence[Cell], **look: Any) -> None:
        for place, (cell, column) in enumerate(zip(cells, table.columns, strict=True)):
            own = look | ({"bg_color": cell.fill} if cell.fill else {})
            indent = min(cell.depth + (place > 0), _MOST_INDENTS)
            own |= {"align": "right"} if column.holds_numbers else {"align": "left", "indent": indent}
            if cell.format and cell.is_number:
                style = _style(self._book, num_format=cell.format.code, **own)
                # A spreadsheet would show a tiny negative number as -0.000.
                number = float(cell.value or 0)
                is_nil = number < 0 and not cell.format.rounded(number)
                self._sheet.write_number(self._row, place, 0 if is_nil else number, style)
            else:
                _write(self._sheet, self._row, place, str(cell), _style(self._book, text_wrap=True, **own))
        widths = zip(cells, self._widths, strict=False)
        self._end_row(max(_lines(str(cell), width - _indent(cell)) for cell, width in widths))

    def _end_row(self, lines: float) -> None:
        self._sheet.set_row_pixels(self._row, min(round(lines * _LINE) + 6, _TALLEST_ROW))
        self._row += 1

    def _insert_picture(self, picture: Picture) -> None:
        from xlsxwriter.image import Image

        image = Image(io.BytesIO(render(picture.figure, "png")))
        scale = (_drawn_width(picture) - _PADDING) / (image.width * 96 / image.x_dpi)
        options = {"x_scale": scale, "y_scale": scale, "description": picture.description, "object_position": 3}
        self._sheet.insert_image(self._row, 0, image, options)
        # LibreOffice would not shrink a lone column to the page, but cut it off.
        self._sheet.set_column_pixels(1, 1, _PADDING)
        self._row += math.ceil(picture.figure.height / _PLAIN_ROW) + 1
        self._sheet.print_area(0, 0, self._row + 1, 1)

    def _insert_charts(self, charts: Charts) -> None:
        for place, chart in enumerate(charts.charts):
            down, across = divmod(place, _CHARTS_ABREAST)
            offsets = {"x_offset": across * (_CHART_WIDTH + _PADDING), "y_offset": down * (_CHART_HEIGHT + _PADDING)}
            self._sheet.insert_chart(self._row, 0, self._data.chart(chart), offsets | {"description": chart.title})
        self._row += math.ceil((down + 1) * (_CHART_HEIGHT + _PADDING) / _PLAIN_ROW)


class _ChartData:
    """The sheet that holds the charts' numbers. It holds their titles too, which XlsxWriter might take for formulas."""

    def __init__(self, book: Any, title: str) -> None:
        self._book = book
        self._title = title
        self._column = 0

    @cached_property
    def _sheet(self) -> Any:
        """The worksheet, which is added with the first chart, and so comes last."""
        sheet = self._book.add_worksheet(self._title)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def chart(self, chart: Chart) -> Any:
        drawn = self._book.add_chart({"type": "column" if chart.categories else "scatter"})
        across, up = scales_of(chart)
        title, x_title, y_title = (
            self._text(row, text) for row, text in enumerate((chart.title, chart.x.title, chart.y.title))
        )
        for series in chart.series:
            drawn.add_series(self._series(chart, series, across, up))
        self._column += 1
        font = {"name": "Arial", "size": 9, "color": MUTED, "bold": False}
        axis = {"name_font": font, "num_font": font, "line": {"color": OUTLINE}, "label_position": "low"}
        grid = {"major_gridlines": {"visible": True, "line": {"color": TRACK}}}
        drawn.set_title({"name": title, "name_font": {"name": "Arial", "size": 12, "color": INK}})
        drawn.set_x_axis(axis | {"name": x_title} | ({"interval_unit": 1} if chart.categories else _limits(across)))
        drawn.set_y_axis(axis | {"name": y_title} | _limits(up) | grid)
        drawn.set_legend({"position": "bottom", "font": font})
        drawn.set_size({"width": _CHART_WIDTH, "height": _CHART_HEIGHT})
        return drawn

    def _series(self, chart: Chart, series: Series, across: Scale, up: Scale) -> dict[str, Any]:
        xs = [Cell(text) for text in chart.categories] or _cells(series.x, across)
        options: dict[str, Any] = {
            "categories": self._range(chart.x.title, xs),
            "name": [self._title, 4, self._column],
            "values": self._range(series.name, _cells(series.y, up)),
        }
        paint = {"color": series.colour}
        if series.mark == "bars":
            options |= {"fill": paint, "gap": 60}
        elif series.mark == "points":
            options["marker"] = {"type": "circle", "size": 6, "fill": paint, "border": paint}
        else:
            stroke = {"width": 1, "dash_type": "dash"} if series.mark == "dashes" else {"width": 2}
            options |= {"line": paint | stroke, "marker": {"type": "none"}}
        if series.whiskers:
            from xlsxwriter.utility import quote_sheetname, xl_range_abs

            bars: dict[str, Any] = {"type": "custom", "line": {"color": INK} if series.mark == "bars" else paint}
            for side, sign, ends in zip(("minus", "plus"), "−+", series.whiskers, strict=True):
                lengths = [abs(end - y) for end, y in zip(ends, series.y, strict=True)]
                cells = self._range(sign, _cells(lengths, up))
                bars[f"{side}_values"] = f"={quote_sheetname(self._title)}!{xl_range_abs(*cells[1:])}"
            options["y_error_bars"] = bars
        return options

    def _text(self, row: int, text: str) -> list[Any]:
        _write(self._sheet, row, self._column, text, _style(self._book, bold=not row))
        return [self._title, row, self._column]

    def _range(self, heading: str, cells: Sequence[Cell]) -> list[Any]:
        """Writes a column under the chart's titles."""
        column = self._column
        self._column += 1
        self._sheet.set_column_pixels(
            column, column, round(min(max(_width(heading, True), 70) + _PADDING, _WIDEST_COLUMN))
        )
        _write(self._sheet, 4, column, heading, _style(self._book, bold=True, align="right", **_BORDER))
        style = _style(self._book, align="right", **({"num_format": cells[0].format.code} if cells[0].format else {}))
        for row, cell in enumerate(cells, 5):
            if cell.is_number:
                self._sheet.write_number(row, column, cell.value, style)
            elif cell.format is None:
                _write(self._sheet, row, column, str(cell), style)
        return [self._title, 5, column, 4 + len(cells), column]


def _cells(numbers: Iterable[float], scale: Scale) -> list[Cell]:
    return [Cell(float(number), scale.format._replace(decimals=scale.format.decimals + 2)) for number in numbers]


def _limits(scale: Scale) -> dict[str, Any]:
    return {"min": scale.low, "max": scale.high, "major_unit": scale.step, "num_format": scale.format.code}
