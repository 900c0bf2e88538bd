import io
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes, and gives the path."""

    def save(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def xlsx():
    """A workbook's bytes, from each sheet's rows. `change` may alter the openpyxl workbook first."""

    def build(change=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if change:
            change(book)
        file = io.BytesIO()
        book.save(file)
        return file.getvalue()

    return build


@pytest.fixture(scope="session")
def ods():
    """An OpenDocument spreadsheet's bytes, from rows of numbers and text."""

    def cell(value):
        if value is None:
            return "<table:covered-table-cell/>"
        if isinstance(value, tuple):  # a value, and the rows that it spans
            return cell(value[0]).replace(" ", f' table:number-rows-spanned="{value[1]}" ', 1)
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    def build(rows):
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
        )
        body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr(
                "content.xml",
                f"<office:document-content {spaces}><office:body><office:spreadsheet>"
                f'<table:table table:name="Data">{body}</table:table>'
                "</office:spreadsheet></office:body></office:document-content>",
            )
        return file.getvalue()

    return build
