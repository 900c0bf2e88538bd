"""How the parts of a tree look: a card for each node, and a label and a ribbon for each branch."""

import math
from collections.abc import Callable

from graphtree.drawing.figures import (
    Figure,
    Pen,
    boxed,
    column,
    element,
    packed,
    paragraph,
    rectangle,
    row,
    wrapped,
    written,
)
from graphtree.drawing.folding import Item
from graphtree.drawing.palette import (
    BRANCH,
    FADED_BRANCH,
    INK,
    MUTED,
    OUTLINE,
    SLATE,
    TRACK,
    VALIDATION,
    WHITE,
    mixed,
    softened,
)
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import BranchWords, branch_words, class_counts, node_words
from graphtree.text import amount, shortened, visible
from graphtree.tree import ROOT

_FADING = 0.6  # the share of white in a colour that is off a highlighted path
_BAR_HEIGHT = 9
# Room for the sheets that show behind a fold.
_SHEET_STEP = 3.5

Shade = Callable[[str], str]


def shade_of(subject: Subject, item: Item) -> Shade:
    """Off a highlighted path, colours pale."""
    if subject.is_faded(item.nodes):
        return lambda colour: mixed(colour, WHITE, _FADING)
    return lambda colour: colour


def text_colours(subject: Subject, item: Item) -> tuple[str, str]:
    """The colours of words and of figures. Off a highlighted path they stay dark enough to read."""
    return ("#6b7580", "#7f8893") if subject.is_faded(item.nodes) else (INK, MUTED)


def node_card(subject: Subject, item: Item, sideways: bool) -> Figure:
    """The node's shape, words, bar and id. A fold is a stack of sheets."""
    shade = shade_of(subject, item)
    is_leaf, is_round = item.is_leaf, item.is_round(subject)
    is_circle = is_round and not is_leaf
    content = (
        _brief(subject, item, is_leaf) if subject.compact else _content(subject, item, is_leaf, is_circle, sideways)
    )
    if is_round:
        width, height = _circle_around(content) if is_circle else _ellipse_around(content, sideways)
    elif subject.compact:
        width, height = max(content.width + 14, 60), content.height + 14
    else:
        width, height = max(content.width + 22, 80), content.height + (15 if sideways else 19)

    colour = subject.palette.leaf_colour(item.node) if is_leaf else ""
    edge, thickness = (shade(mixed(colour, INK, 0.2)), 1.8) if is_leaf else (shade(OUTLINE), 1.3)
    if item.node in subject.reached:
        edge, thickness = INK, 2.6
    paint: dict[str, float | str] = {"stroke": edge, "stroke_width": thickness}
    paint["fill"] = shade(subject.palette.leaf_fill(item.node)) if is_leaf else WHITE
    if subject.rows(item.nodes) == 0:
        paint["stroke_dasharray"] = "5 3"

    def outline(offset: float, **paint: float | str) -> str:
        if is_circle:
            return element("circle", cx=offset, cy=offset, r=width / 2, **paint)
        if is_round:
            return element("ellipse", rx=width / 2, ry=height / 2, **paint)
        return rectangle(width, height, offset, offset, rx=16 if is_leaf and subject.compact else 4, **paint)

    sheets = [2 * _SHEET_STEP, _SHEET_STEP] if item.folded_leaves else []
    behind = "".join(outline(step, fill=TRACK, stroke=shade(OUTLINE), stroke_width=0.8) for step in sheets)
    card = Figure(width, height, behind + outline(0, **paint), [(content, 0, 0)])
    if not item.is_bundle:
        card.parts.append(_id_tag(subject, item, width, height))
    card.role, card.name = item.role, item.name
    card.tooltip = _tooltip(subject, item)
    return card


def fold_tag(text: str, shade: Shade) -> Figure:
    tag = boxed(written(text, Pen(11.5, WHITE, bold=True)), 8, 2, rx=9, fill=shade(SLATE))
    tag.role = "fold-tag"
    return tag


def _content(subject: Subject, item: Item, is_leaf: bool, is_circle: bool, sideways: bool) -> Figure:
    """The name over the bar over the figures, arranged to suit the shape."""
    words = node_words(subject, item)
    ink, muted = text_colours(subject, item)
    pen, small = Pen(16 if is_leaf else 15, ink, bold=True), Pen(12, ink if is_leaf and subject.rates else muted)
    if is_circle:
        name = paragraph(words.headline, pen, 118, flatness=2)
    else:
        name = paragraph(words.headline, pen, 150 if is_leaf and not sideways else 210)
    notes = [written(text, small.coloured(ink)) for text in words.working]
    notes += [written(note, Pen(12, ink, italic=True)) for note in words.notes]
    blue = small if subject.is_faded(item.nodes) else small.coloured(VALIDATION)
    is_flat = words.validation and not is_circle and (sideways or not is_leaf)
    validation = [" ".join(words.validation[:2])] if is_flat else words.validation[:2]
    notes += [written(text.removeprefix("· "), blue) for text in [*validation, *words.validation[2:]]]

    if is_leaf and subject.event is None and class_counts(subject, item):
        share, rows = written(words.figures[0], small.coloured(ink)), written(words.figures[1], small)
        notes = [*(written(text, small) for text in words.figures[2:]), *notes]
        if sideways and len(name) == 1:
            share = written(f"({words.figures[0]})", small.coloured(ink))
            return column([row([*name, share], 6), row([*_bar(subject, item, 40), rows], 6), *notes])
        return column([*name, row([*_bar(subject, item, 54), share], 5), rows, *notes])
    is_wide = sideways and bool(subject.rates)
    joined = " · ".join(words.figures[:2])
    if joined and not is_circle and (is_wide or not (is_leaf and subject.tree.classes)) and small.width(joined) <= 200:
        lines = [written(joined, small), *(line for text in words.figures[2:] for line in paragraph(text, small, 200))]
    else:
        lines = [line for text in words.figures for line in paragraph(text, small, 125 if is_circle else 200)]
    bar_width = 84 if is_circle or is_leaf else max(84, *(line.width for line in [*name, *lines]))
    return column([*name, *_bar(subject, item, bar_width), *lines, *notes])


def _brief(subject: Subject, item: Item, is_leaf: bool) -> Figure:
    """The content of a compact card. A decision has only its name, its first figure and any note."""
    words = node_words(subject, item)
    name, small = paragraph(words.headline, Pen(13.5, bold=True), 120), Pen(12)
    own = words.figures[: len(words.figures) - len(subject.tree.measures)]  # Measures would crowd out whole leaves.
    figures = [*own, *words.notes] if is_leaf else [*words.figures[:1], *words.notes]
    lines = [line for text in figures for line in paragraph(text, small, 120)]
    lines += [written(text, small.coloured(VALIDATION)) for text in words.validation[:1] if is_leaf]
    return column([*name, *(_bar(subject, item, 72) if is_leaf else []), *lines])


def _bar(subject: Subject, item: Item, width: float) -> list[Figure]:
    """The classes' shares, or where the mean lies from the lowest leaf's to the highest's, if either is known."""
    palette = subject.palette
    shade = shade_of(subject, item)
    left = -width / 2
    if counts := class_counts(subject, item):
        total = sum(counts.values())
        shapes = ""
        for label, size in counts.items():
            if (part := width * size / total) >= 0.05:
                shapes += rectangle(part, _BAR_HEIGHT, left + part / 2, fill=shade(palette.colour(label)))
            left += part
        if subject.cut_off:
            shapes += cut_off_mark(width * (subject.cut_off[1] - 0.5), shade)
        return [Figure(width, _BAR_HEIGHT + 7, shapes, role="bar")]
    if subject.tree.is_leaf(item.node) and not item.is_bundle and subject.tree.node(item.node).curve:
        return [curve_plot(subject, item.node, 1.6 * width, shade)]
    mean = subject.tree.node(item.node).prediction
    if palette.classes or palette.lowest == palette.highest or mean is None or item.is_bundle:
        return []
    x = (width - 10) * (palette.position(mean) - 0.5)
    track = rectangle(width, 4, rx=2, fill=shade("#c3cad2"))
    dot = element("circle", cx=x, r=5, fill=shade(palette.colour(mean)), stroke=shade(INK), stroke_width=0.9)
    return [Figure(width, _BAR_HEIGHT + 7, track + dot, role="bar")]


def curve_plot(subject: Subject, node: int, width: float, shade: Shade = str) -> Figure:
    """A node's curve, over that of all rows in grey. The frame runs from 0 to 1, and to the last time."""
    curves = [subject.outcome.outline(curve) for each in (ROOT, node) if (curve := subject.tree.node(each).curve)]
    height, last = 0.5 * width, curves[0][0][-1] or 1
    shapes = rectangle(width, height, fill=WHITE, stroke=shade(OUTLINE), stroke_width=0.6)
    for (x, y), colour, thickness in zip(curves[-2:], ("#a9b2bc", INK), (1, 1.5), strict=False):
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(width * (x / last - 0.5), height * (0.5 - y), strict=True))
        shapes += element("polyline", points=points, fill="none", stroke=shade(colour), stroke_width=thickness)
    return Figure(width, height + 7, shapes, role="bar")


def cut_off_mark(x: float, shade: Shade) -> str:
    return rectangle(1.8, _BAR_HEIGHT + 5, x, fill=shade(INK))


def _corners(content: Figure, margin: float) -> list[tuple[float, float]]:
    return [(line.width / 2 + margin, abs(y) + line.height / 2) for line, _, y in content.parts]


def _circle_around(content: Figure) -> tuple[float, float]:
    """Circles with names of ordinary length are all one size."""
    least = 58 if len(content.parts) > 2 else 38
    radius = max(least, *(math.hypot(*corner) + 4 for corner in _corners(content, 0)))
    return 2 * radius, 2 * radius


def _ellipse_around(content: Figure, sideways: bool) -> tuple[float, float]:
    """The narrowest ellipse around every line, so that ellipses of as many lines are one height."""
    down = content.height / 2 * (1.3 if sideways else 1.34) + 5
    across = max(x / math.sqrt(1 - (y / (down - 2)) ** 2) for x, y in _corners(content, 3)) + 2
    return 2 * max(across, 1.3 * down, 44), 2 * down


def _id_tag(subject: Subject, item: Item, width: float, height: float) -> tuple[Figure, float, float]:
    """The id's tag and its place: on the outline at the top left, clear of the words and of the branch."""
    text = written(f"#{item.node}", Pen(11.5 if subject.compact else 10, text_colours(subject, item)[1]))
    tag = boxed(text, 3.5, 0, rx=6, fill=WHITE, stroke=shade_of(subject, item)("#b4bcc6"), stroke_width=0.7)
    flush = (tag.width - width) / 2
    if item.is_round(subject):
        return tag, max(-0.3 * width - tag.width / 2 + 6, flush), -0.4 * height - 4
    return tag, flush + 5, -height / 2 - 1


def _tooltip(subject: Subject, item: Item) -> str:
    words = node_words(subject, item)
    largest = sorted(class_counts(subject, item).items(), key=lambda pair: -pair[1])[:20]
    counts = [f"{visible(label)}: {amount(size)}" for label, size in largest]
    figures = [*words.figures, *counts] if subject.tree.is_weighted else counts or words.figures
    return "\n".join([words.headline, *figures, " ".join(words.validation)]).rstrip()


WIDEST_RIBBON = 24
_NARROWEST_RIBBON = 1.4  # so that a branch of few rows still shows
_ALWAYS_LISTED, _MOST_VALUES, _MOST_LINES = 12, 40, 8


def ribbon_width(subject: Subject, item: Item) -> float:
    rows, all_rows = subject.rows(item.nodes), subject.rows([subject.root])
    width = max(WIDEST_RIBBON * min(rows / all_rows, 1), _NARROWEST_RIBBON) if rows is not None and all_rows else 2.5
    return max(width, 3) if item.node in subject.reached else width


def ribbon_colour(subject: Subject, item: Item) -> str:
    if item.node in subject.reached:
        return SLATE
    if subject.is_faded(item.nodes):
        return FADED_BRANCH
    return softened(subject.palette.leaf_colour(item.node)) if item.is_leaf else BRANCH


def branch_label(subject: Subject, item: Item, sideways: bool) -> Figure:
    words = branch_words(subject, item)
    ink, muted = text_colours(subject, item)
    pen, note_pen = Pen(12.5 if subject.compact else 14, ink), Pen(11.5, muted, italic=True)
    texts, left_out = _value_lines(words, pen, 90 if subject.compact else 150, item.is_bundle or subject.compact)
    lines = [written(text, pen) for text in texts]
    tr = subject.language
    more = [tr("and {n:,} more", n=left_out)] if left_out else []
    notes = [written(note, note_pen) for note in more + words.notes]
    if not sideways and words.notes == [tr("or missing")] and not left_out and lines[-1].width < 75:
        # Lowered a little, so that the two sizes share a baseline.
        note = notes.pop()
        lines[-1] = row([lines[-1], Figure(note.width, note.height, parts=[(note, 0, 0.9)])], 5)
    content = column([*lines, *notes])
    label = boxed(content, 7, 3, rx=7, fill=WHITE, stroke=ribbon_colour(subject, item), stroke_width=1.2)
    label.role, label.name, label.tooltip = "label", f"to-{item.name}", shortened(str(words))
    return label


def _value_lines(words: BranchWords, pen: Pen, width: float, is_brief: bool) -> tuple[list[str], int]:
    """Lines that break between values where they can, and the number of values that found no room."""
    values, mark = words.values, words.comma
    if len(values) == 1:
        return wrapped(values[0], pen, 1.25 * width), 0
    shown = min(len(values), _MOST_VALUES)
    if shown > _ALWAYS_LISTED:
        width *= 1.4
    while True:
        pieces = [f"{shortened(value)}{mark}" for value in values[: shown - 1]] + [values[shown - 1]]
        lines = [part for line in packed(pieces, pen, width) for part in wrapped(line, pen, 1.4 * width)]
        if shown == 1 or (len(lines) <= 3 if is_brief else len(lines) <= _MOST_LINES or shown <= _ALWAYS_LISTED):
            return lines, len(values) - shown
        shown -= 1
