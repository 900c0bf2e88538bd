"""A report as one HTML file, with no script and nothing to fetch."""

from html import escape

from graphtree.drawing.fonts import CSS_FAMILIES, font_face
from graphtree.drawing.rendering import svg_element
from graphtree.drawing.tree_view import asset
from graphtree.reporting.charts import chart_figure
from graphtree.reporting.document import Block, Cell, Charts, Column, Document, Picture, Section, Table

_TEXT = {
    "point": '<p class="point">{}</p>',
    "note": '<p class="note">{}</p>',
    "heading": "<h3>{}</h3>",
    "code": '<pre tabindex="0">{}</pre>',
}


def page_text(document: Document) -> str:
    title = escape(document.title)
    numbered = list(enumerate(document.sections, 1))
    links = "".join(f'<a href="#section-{number}">{escape(section.title)}</a>' for number, section in numbered)
    body = (
        f'<h1>{title}</h1>\n<p class="note">{escape(document.subtitle)}</p>\n'
        f'<nav aria-label="{document.language("Contents")}">{links}</nav>\n'
        + "".join(_section(number, section) for number, section in numbered)
    )
    style = asset("reporting/assets/report.css")
    return (
        f'<!DOCTYPE html>\n<html lang="{document.language.tag}">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{font_face(body)}body{{font-family:{CSS_FAMILIES}}}\n{style}</style>\n"
        f"</head>\n<body>\n{body}</body>\n</html>\n"
    )


def _section(number: int, section: Section) -> str:
    kind = ' class="upright"' if section.is_upright else ""
    blocks = "\n".join(map(_block, section.blocks))
    return f'<section id="section-{number}"{kind}>\n<h2>{escape(section.title)}</h2>\n{blocks}\n</section>\n'


def _block(block: Block) -> str:
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Picture):
        # It scrolls sideways in a window too narrow for it, and so takes the keyboard's focus.
        style = f"--width:{block.figure.width:.0f}px"
        return f'<figure tabindex="0" style="{style}">{svg_element(block.figure, block.description)}</figure>'
    if isinstance(block, Charts):
        return (
            f'<div class="charts">{"".join(svg_element(chart_figure(each), each.title) for each in block.charts)}</div>'
        )
    return _TEXT[block.role].format(escape(block.text))


def _table(table: Table) -> str:
    kinds = ["number" if column.holds_numbers else "prose" if column.wraps else "word" for column in table.columns]
    headings = "".join(
        f'<th class="{kind}">{escape(column.heading)}</th>{"<th></th>" * column.has_bars}'
        for kind, column in zip(kinds, table.columns, strict=True)
    )
    rows = [f"<tr{_depth(row)}>{''.join(map(_cell, row, table.columns, kinds))}</tr>\n" for row in table.rows]
    total = f'<tbody class="total">{rows.pop()}</tbody>' if table.has_total else ""
    body = f"<thead><tr>{headings}</tr></thead>\n<tbody>\n{''.join(rows)}</tbody>{total}"
    outline = f' class="outline" style="--deepest:{table.deepest}"' if table.deepest else ""
    return f'<div class="table" tabindex="0"><table{outline}>{body}</table></div>'


def _depth(row: tuple[Cell, ...]) -> str:
    depth = max(cell.depth for cell in row)
    return f' style="--depth:{depth}"' if depth else ""


def _cell(cell: Cell, column: Column, kind: str) -> str:
    fill = f' style="background-color:{cell.fill}"' if cell.fill else ""
    bar = f'<td class="bar"><div style="width:{cell.value:.1%}"></div></td>' if column.has_bars else ""
    return f'<td class="{kind}"{fill}>{escape(str(cell))}</td>{bar}'
