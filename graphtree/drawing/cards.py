"""How a node looks."""

import math
from collections.abc import Callable

from graphtree.drawing.figures import Figure, Pen, boxed, column, element, rectangle, row, written
from graphtree.drawing.folding import Item
from graphtree.drawing.palette import INK, MUTED, OUTLINE, TRACK, WHITE, mixed, tint
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import NodeWords, class_counts, leaves_text, node_words, visible
from graphtree.drawing.wrapping import paragraph
from graphtree.text import amount

FADING = 0.6
_BAR_HEIGHT = 9
# Room for the sheets that show behind a fold.
_SHEET_STEP = 3.5

Shade = Callable[[str], str]


def shade_of(subject: Subject, item: Item) -> Shade:
    """Off a highlighted path, colours pale."""
    if subject.is_faded(item.nodes):
        return lambda colour: mixed(colour, WHITE, FADING)
    return lambda colour: colour


def node_card(subject: Subject, item: Item, sideways: bool) -> Figure:
    """The node's shape, words, bar and id. A fold is a stack of sheets."""
    words, shade = node_words(subject, item), shade_of(subject, item)
    is_leaf = subject.tree.is_leaf(item.node) and not item.is_bundle
    is_round = subject.is_round(item.node) and not item.is_bundle
    is_circle = is_round and not is_leaf
    content = _content(subject, item, words, is_leaf, flat=sideways and not is_circle, narrow=is_circle)
    if is_round:
        width, height = _circle_around(content) if is_circle else _ellipse_around(content, sideways)
    else:
        width, height = max(content.width + 22, 64), content.height + (15 if sideways else 19)

    colour = subject.palette.colour(subject.tree.node(item.node)["prediction"]) if is_leaf else ""
    edge, thickness = (shade(mixed(colour, INK, 0.12)), 1.8) if is_leaf else (shade(OUTLINE), 1.3)
    if subject.reached and item.node in subject.reached:
        edge, thickness = INK, 2.6
    paint: dict[str, float | str] = {"stroke": edge, "stroke_width": thickness}
    paint["fill"] = shade(tint(colour)) if is_leaf else WHITE
    if subject.rows(item.nodes) == 0:
        paint["stroke_dasharray"] = "5 3"

    def outline(offset: float, **paint: float | str) -> str:
        if is_circle:
            return element("circle", cx=offset, cy=offset, r=width / 2, **paint)
        if is_round:
            return element("ellipse", rx=width / 2, ry=height / 2, **paint)
        return rectangle(width, height, offset, offset, rx=4, **paint)

    sheets = [2 * _SHEET_STEP, _SHEET_STEP] if item.folded_leaves else []
    behind = "".join(outline(step, fill=TRACK, stroke=shade(OUTLINE), stroke_width=0.8) for step in sheets)
    card = Figure(width, height, behind + outline(0, **paint), [(content, 0, 0)])
    if not item.is_bundle:
        card.parts.append(_id_tag(item.node, width, height, is_round, shade))
    card.role, card.name = "fold" if item.is_bundle else "leaf" if is_leaf else "decision", item.name
    card.tooltip = "\n".join([words.name, *_tooltip_figures(subject, item, words)])
    return card


def fold_tag(text: str, shade: Shade) -> Figure:
    tag = boxed(written(text, Pen(11.5, WHITE, bold=True)), 8, 2, rx=9, fill=shade("#3d4a59"))
    tag.role = "fold-tag"
    return tag


def folded_tag(subject: Subject, item: Item) -> Figure:
    return fold_tag(leaves_text(item.folded_leaves), shade_of(subject, item))


def _content(subject: Subject, item: Item, words: NodeWords, is_leaf: bool, *, flat: bool, narrow: bool) -> Figure:
    shade = shade_of(subject, item)
    # Faded words stay dark enough to read.
    ink, muted = (INK, MUTED) if shade(INK) == INK else ("#76808b", "#8a939d")
    name_width = 96 if narrow else 230 if flat else 130 if is_leaf else 190
    lines = paragraph(words.name, Pen(16 if is_leaf else 15, ink, bold=True), name_width)
    small, figures = Pen(12, muted), words.figures
    if bar := _bar(subject, item, 64 if flat and is_leaf else 110 if flat else 84, shade):
        if is_leaf and len(figures) == 2 and subject.tree.classes and not subject.cut_off:
            share, figures = written(figures[0], Pen(12, ink)), figures[1:]
            bar = row([_bar(subject, item, 54, shade) or bar, share], 5)
            if flat:
                bar, figures = row([bar, written(f"· {figures[0]}", small)], 4), []
        elif flat and is_leaf:
            bar, figures = row([bar, written(" · ".join(figures), small)], 6), []
        lines.append(bar)
    if flat and small.width(joined := " · ".join(figures)) <= 190:
        figures = [joined] if figures else []
    for figure in figures:
        lines += paragraph(figure, small, 190 if flat else 120 if narrow else 150)
    lines += [written(note, Pen(12, ink, italic=True)) for note in words.notes]
    return column(lines)


def _bar(subject: Subject, item: Item, width: float, shade: Shade) -> Figure | None:
    """The shares of the classes, or where the mean lies between the lowest leaf's and the highest's."""
    palette, left = subject.palette, -width / 2
    if counts := class_counts(subject, item):
        total, shapes = sum(counts.values()), ""
        for label, size in counts.items():
            if (part := width * size / total) >= 0.05:
                shapes += rectangle(part, _BAR_HEIGHT, left + part / 2, fill=shade(palette.colour(label)))
            left += part
        if subject.cut_off:
            shapes += cut_off_mark(width * (subject.cut_off[1] - 0.5), shade)
        return Figure(width, _BAR_HEIGHT + 7, shapes, role="bar")
    mean = subject.tree.node(item.node).get("prediction")
    if palette.lowest == palette.highest or mean is None or item.is_bundle:
        return None
    x = (width - 10) * (palette.position(mean) - 0.5)
    track = rectangle(width, 4, rx=2, fill=shade("#c3cad2"))
    dot = element("circle", cx=x, r=5, fill=shade(palette.colour(mean)), stroke=shade(INK), stroke_width=0.9)
    return Figure(width, _BAR_HEIGHT + 6, track + dot, role="bar")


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
    """The smallest that holds every line, favouring the shape that packs well beside its siblings."""
    corners, sizes = _corners(content, 3), []
    for slack in (1.1, 1.2, 1.3, 1.4, 1.55):
        down = content.height / 2 * slack + 4
        across = max(x / math.sqrt(1 - (y / (down - 2)) ** 2) for x, y in corners) + 2
        sizes.append((2 * max(across, 1.25 * down, 34), 2 * down))
    return min(sizes, key=lambda size: size[0] * size[1] ** (2 if sideways else 0.9))


def _id_tag(node: int, width: float, height: float, is_round: bool, shade: Shade) -> tuple[Figure, float, float]:
    """It sits on the outline at the top left, clear of the words and of the branch that comes in."""
    text = written(f"#{node}", Pen(10, shade(MUTED)))
    tag = boxed(text, 3.5, 0, rx=6, fill=WHITE, stroke=shade("#b4bcc6"), stroke_width=0.7)
    if is_round:
        return tag, -0.3 * width - tag.width / 2 + 6, -0.4 * height - 3
    return tag, -width / 2 + tag.width / 2 + 5, -height / 2 - 1


def _tooltip_figures(subject: Subject, item: Item, words: NodeWords) -> list[str]:
    largest = sorted(class_counts(subject, item).items(), key=lambda pair: -pair[1])[:20]
    return [f"{visible(label)}: {amount(size)}" for label, size in largest] or words.figures
