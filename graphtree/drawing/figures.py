"""What pictures are made of: shapes, and lines of measured, wrapped text. Lengths are in points, and y runs down."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from graphtree.drawing.fonts import SQUARE, ems, has_cjk
from graphtree.drawing.palette import INK
from graphtree.text import shortened


@dataclass(frozen=True)
class Pen:
    size: float
    colour: str = INK
    bold: bool = False
    italic: bool = False

    def width(self, text: str) -> float:
        return ems(text, self.bold) * self.size

    def coloured(self, colour: str) -> "Pen":
        return replace(self, colour=colour)


@dataclass(frozen=True)
class Line:
    """Text that is centred on its figure."""

    text: str
    pen: Pen
    width: float

    @property
    def baseline(self) -> float:
        return 0.35 * self.pen.size


@dataclass
class Figure:
    """A drawing about its own centre. `shapes` are SVG elements, which lie under the `parts`."""

    width: float
    height: float
    shapes: str = ""
    parts: list[tuple["Figure", float, float]] = field(default_factory=list)
    line: Line | None = None
    # In SVG, a figure with a role is a group of that class, with this id and tooltip.
    role: str = ""
    name: str = ""
    tooltip: str = ""

    def flattened(self) -> Iterator[tuple["Figure", float, float]]:
        """This figure and all within it, from back to front, each with its centre from the top left."""
        stack = [(self, self.width / 2, self.height / 2)]
        while stack:
            figure, x, y = stack.pop()
            yield figure, x, y
            stack += [(part, x + right, y + down) for part, right, down in reversed(figure.parts)]

    def placed_lines(self) -> Iterator[tuple[Line, float, float]]:
        """Each line with the middle of its baseline."""
        return ((figure.line, x, y + figure.line.baseline) for figure, x, y in self.flattened() if figure.line)


def written(text: str, pen: Pen) -> Figure:
    if pen.italic and has_cjk(text):  # It has no italics, and a browser would slant it.
        pen = replace(pen, italic=False)
    width = pen.width(text)
    return Figure(width, 1.26 * pen.size, line=Line(text, pen, width))


def column(figures: Sequence[Figure], gap: float = 0, *, flush_left: bool = False) -> Figure:
    width = max((figure.width for figure in figures), default=0)
    height = sum(figure.height + gap for figure in figures) - gap
    whole, top = Figure(width, height), -height / 2
    for figure in figures:
        whole.parts.append((figure, (figure.width - width) / 2 if flush_left else 0, top + figure.height / 2))
        top += figure.height + gap
    return whole


def row(figures: Sequence[Figure], gap: float) -> Figure:
    width = sum(figure.width + gap for figure in figures) - gap
    whole, left = Figure(width, max(figure.height for figure in figures)), -width / 2
    for figure in figures:
        whole.parts.append((figure, left + figure.width / 2, 0))
        left += figure.width + gap
    return whole


def element(tag: str, **attributes: float | str) -> str:
    """An SVG element. Its attributes are our own numbers and colours, never a user's text."""
    return f"<{tag}{spelled(**attributes)}/>"


def spelled(**attributes: float | str) -> str:
    return "".join(
        f' {name.replace("_", "-")}="{value if isinstance(value, str) else number(value)}"'
        for name, value in attributes.items()
    )


def number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def rectangle(width: float, height: float, x: float = 0, y: float = 0, **paint: float | str) -> str:
    """A rectangle that is centred on `x` and `y`."""
    return element("rect", x=x - width / 2, y=y - height / 2, width=width, height=height, **paint)


def boxed(content: Figure, across: float, down: float, **paint: float | str) -> Figure:
    """A rectangle around `content`, with those margins."""
    width, height = content.width + 2 * across, content.height + 2 * down
    return Figure(width, height, rectangle(width, height, 0, 0, **paint), [(content, 0, 0)])


# After a space or a joining mark, inside camelCase, and before a Chinese character. Never inside a number.
_BREAKS = re.compile(
    rf"(?<= )(?! )|(?<=[^\W_][_/-])(?=[^\W\d])|(?<=[a-z]{{2}})(?=[A-Z][a-z])|(?<![（(“])(?=[{SQUARE}])"
)


def wrapped(text: str, pen: Pen, width: float, flatness: float = 4) -> list[str]:
    """Even lines of about that width. A long text makes a block about `flatness` times as wide as high."""
    text = shortened(text)
    whole = pen.width(text)
    if whole <= width:
        return [text]
    width = max(width, (flatness * pen.size * whole) ** 0.5)
    pieces = [
        piece
        for word in filter(None, _BREAKS.split(text))
        for piece in ([word] if pen.width(word) <= max(1.5 * width, 200) else word)
    ]
    lines = packed(pieces, pen, width)
    for share in (0.6, 0.7, 0.8, 0.9):
        if len(narrower := packed(pieces, pen, share * width)) == len(lines):
            return narrower
    return lines


def packed(pieces: Iterable[str], pen: Pen, width: float) -> list[str]:
    """Lines that each hold as many pieces as fit."""
    lines: list[str] = []
    used = 0.0
    for piece in pieces:
        if not lines or used + pen.width(piece.rstrip()) > width:
            lines.append("")
            used = 0
        lines[-1] += piece
        used += pen.width(piece)
    return [line.rstrip() for line in lines if line.strip()]


def paragraph(text: str, pen: Pen, width: float, flatness: float = 4) -> list[Figure]:
    return [written(line, pen) for line in wrapped(text, pen, width, flatness)]
