"""Breaking text into lines."""

import re
from collections.abc import Iterable

from graphtree.drawing.figures import Figure, Pen, written
from graphtree.drawing.fonts import SQUARE

MOST_CHARACTERS = 400
# After a space or a joining mark, inside camelCase, and before a Chinese character. Never inside a number.
_BREAKS = re.compile(rf"(?<= )(?! )|(?<=[^\W_][_/-])(?=[^\W\d])|(?<=[a-z]{{2}})(?=[A-Z][a-z])|(?<![（(])(?=[{SQUARE}])")


def shortened(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[: MOST_CHARACTERS - 1] + "…"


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
    """As many pieces on each line as fit."""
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
