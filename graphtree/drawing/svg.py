"""A figure as SVG."""

from html import escape

from graphtree.drawing.figures import Figure, Line, number, spelled
from graphtree.drawing.fonts import CSS_FAMILIES, font_face

TEXT_STYLE = (
    f"font-family:{CSS_FAMILIES};font-kerning:none;font-variant-ligatures:none;"
    "text-rendering:geometricPrecision;white-space:pre"
)


def svg_text(picture: Figure, title: str) -> str:
    """A file that needs nothing else, and whose text is still text. Editors that ignore CSS get Arial."""
    body = markup(picture, picture.width / 2, picture.height / 2)
    face = font_face(body)
    return (
        f'{_opening(picture)} role="img" aria-label="{escape(title)}" xml:space="preserve"'
        f' font-family="Arial, Helvetica, sans-serif" text-anchor="middle" style="{TEXT_STYLE}">\n'
        + (f"<style>{face}</style>\n" if face else "")
        + f'<rect width="100%" height="100%" fill="#ffffff"/>\n{body}</svg>\n'
    )


def shapes_only(picture: Figure) -> str:
    body = "".join(_moved(figure.shapes, x, y) for figure, x, y in picture.flattened())
    return f"{_opening(picture)}>{body}</svg>"


def markup(figure: Figure, x: float = 0, y: float = 0) -> str:
    """The figure, centred there. Figures nest a few deep, whatever the depth of the tree."""
    if figure.line:
        return _text(figure.line, x, y)
    if not figure.role:
        parts = (markup(part, x + right, y + down) for part, right, down in figure.parts)
        return _moved(figure.shapes, x, y) + "".join(parts)
    identity = f' id="{figure.name}"' if figure.name else ""
    tooltip = f"<title>{escape(figure.tooltip, quote=False)}</title>" if figure.tooltip else ""
    content = figure.shapes + "".join(markup(*part) for part in figure.parts)
    return f'<g class="{figure.role}"{identity}{_translation(x, y)}>{tooltip}{content}</g>\n'


def _opening(picture: Figure) -> str:
    width, height = number(picture.width), number(picture.height)
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'


def _text(line: Line, x: float, y: float) -> str:
    """`textLength` holds the line to the room that it was given, whichever font the reader has."""
    pen = line.pen
    attributes = spelled(x=x, y=y + line.baseline, font_size=pen.size, fill=pen.colour, textLength=line.width)
    attributes += ' font-weight="bold"' * pen.bold + ' font-style="italic"' * pen.italic
    return f'<text{attributes} lengthAdjust="spacingAndGlyphs">{escape(line.text, quote=False)}</text>'


def _moved(shapes: str, x: float, y: float) -> str:
    return shapes and f"<g{_translation(x, y)}>{shapes}</g>"


def _translation(x: float, y: float) -> str:
    return f' transform="translate({number(x)} {number(y)})"' if x or y else ""
