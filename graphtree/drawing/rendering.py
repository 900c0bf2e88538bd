"""A figure as SVG, and through that as PNG or PDF."""

from collections.abc import Iterable
from html import escape
from typing import Literal, cast

from graphtree.drawing.figures import Figure, Line, number, spelled
from graphtree.drawing.fonts import CSS_FAMILIES, SQUARE, font_face, typesetter, without_font
from graphtree.errors import listing, warn

TEXT_STYLE = (
    f"font-family:{CSS_FAMILIES};font-kerning:none;font-variant-ligatures:none;"
    "text-rendering:geometricPrecision;white-space:pre"
)


def svg_text(picture: Figure, title: str) -> str:
    """A file that needs nothing else, and whose text is still text."""
    return svg_element(picture, title, font_face("".join(line.text for line, _, _ in picture.placed_lines())))


def svg_element(picture: Figure, title: str, face: str = "") -> str:
    """A picture as SVG, with the CSS `face` of any font to carry. Editors that ignore CSS get Arial."""
    body = markup(picture, picture.width / 2, picture.height / 2)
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
    attributes = spelled(x=x, y=y + line.baseline, font_size=line.pen.size, fill=line.pen.colour, textLength=line.width)
    attributes += ' font-weight="bold"' * line.pen.bold + ' font-style="italic"' * line.pen.italic
    return f'<text{attributes} lengthAdjust="spacingAndGlyphs">{escape(line.text, quote=False)}</text>'


def _moved(shapes: str, x: float, y: float) -> str:
    return shapes and f"<g{_translation(x, y)}>{shapes}</g>"


def _translation(x: float, y: float) -> str:
    return f' transform="translate({number(x)} {number(y)})"' if x or y else ""


_MOST_PIXELS = 12_000_000

# Shapes come as one SVG, and text is set over it as it was measured. The Chinese font has no bold: it is stroked.
TYPST_PICTURE = """
#let picture(data) = box(width: data.width * 1pt, height: data.height * 1pt, {
  set text(top-edge: "baseline", bottom-edge: "baseline")
  place(top + left, image(bytes(data.shapes), format: "svg", width: 100%, height: 100%))
  for (words, x, y, width, size, bold, italic, colour) in data.texts {
    set text(size: size * 1pt, fill: rgb(colour), style: if italic { "italic" } else { "normal" })
    let body = if bold {
      show regex(data.square): set text(weight: "regular", stroke: size * 0.028pt + rgb(colour))
      text(weight: "bold", words)
    } else { words }
    place(top + left, dx: (x - width) * 1pt, dy: y * 1pt, box(width: width * 2pt, align(center, body)))
  }
})
"""
_PAGE = """
#set page(width: data.width * 1pt, height: data.height * 1pt, margin: 0pt, fill: white)
#place(picture(data))
"""


def render(picture: Figure, file_type: Literal["png", "pdf"], scale: float = 2) -> bytes:
    """A picture as a file. A PNG has `scale` pixels to the point; a large one fewer, but never under one."""
    scale = max(1, min(scale, (_MOST_PIXELS / picture.width / picture.height) ** 0.5))
    program = typesetter(TYPST_PICTURE + _PAGE, typst_data(picture))
    return cast(bytes, program.compile(format=file_type, ppi=72 * scale))


def typst_data(picture: Figure) -> dict[str, object]:
    """What the function in `TYPST_PICTURE` takes."""
    texts = [
        (line.text, x, y, line.width, line.pen.size, line.pen.bold, line.pen.italic, line.pen.colour)
        for line, x, y in picture.placed_lines()
    ]
    return {
        "width": picture.width,
        "height": picture.height,
        "shapes": shapes_only(picture),
        "texts": texts,
        "square": f"[{SQUARE}]+",
    }


def warn_of_missing_fonts(texts: Iterable[str]) -> None:
    if letters := without_font(texts):
        warn(
            f"No font on this machine has {listing(letters)}, so the file shows boxes in their place. "
            "Install a font for that script, or write an .svg or .html file, which uses its reader's fonts."
        )
