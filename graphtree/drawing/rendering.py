"""A figure as PNG or PDF."""

from typing import Literal, cast

from graphtree.drawing.figures import Figure
from graphtree.drawing.fonts import SQUARE, typesetter, without_font
from graphtree.drawing.svg import shapes_only
from graphtree.errors import listing, warn

_MOST_PIXELS = 12_000_000

# Shapes come as one SVG, and text is set over it as it was measured. The Chinese font has no bold: it is stroked.
_PROGRAM = """
#set page(width: data.width * 1pt, height: data.height * 1pt, margin: 0pt, fill: white)
#set text(top-edge: "baseline", bottom-edge: "baseline")
#place(image(bytes(data.shapes), format: "svg", width: 100%, height: 100%))
#for (words, x, y, width, size, bold, italic, colour) in data.texts {
  set text(size: size * 1pt, fill: rgb(colour), style: if italic { "italic" } else { "normal" })
  let body = if bold {
    show regex(data.square): set text(weight: "regular", stroke: size * 0.028pt + rgb(colour))
    text(weight: "bold", words)
  } else { words }
  place(dx: (x - width) * 1pt, dy: y * 1pt, box(width: width * 2pt, align(center, body)))
}
"""


def render(picture: Figure, file_type: Literal["png", "pdf"], scale: float = 2) -> bytes:
    """`scale` is a PNG's pixels to the point. A large picture gets fewer, but never under one."""
    texts = [
        (line.text, x, y, line.width, line.pen.size, line.pen.bold, line.pen.italic, line.pen.colour)
        for line, x, y in picture.placed_lines()
    ]
    data = {
        "width": picture.width,
        "height": picture.height,
        "shapes": shapes_only(picture),
        "texts": texts,
        "square": f"[{SQUARE}]+",
    }
    scale = max(1, min(scale, (_MOST_PIXELS / picture.width / picture.height) ** 0.5))
    return cast(bytes, typesetter(_PROGRAM, data).compile(format=file_type, ppi=72 * scale))


def warn_of_missing_fonts(picture: Figure) -> None:
    if letters := without_font(line.text for line, _, _ in picture.placed_lines()):
        warn(
            f"No font on this machine has {listing(letters)}, so the picture shows boxes in their place. "
            "Install a font for that script, or draw an .svg or .html file, which uses its reader's fonts."
        )
