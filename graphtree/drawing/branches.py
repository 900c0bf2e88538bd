"""How a branch looks: its label, and a ribbon as wide as its rows."""

from graphtree.drawing.cards import shade_of
from graphtree.drawing.figures import Figure, Pen, boxed, column, written
from graphtree.drawing.folding import Item
from graphtree.drawing.palette import BRANCH, INK, MUTED, WHITE, mixed
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import BranchWords, branch_words
from graphtree.drawing.wrapping import packed, shortened, wrapped

WIDEST_RIBBON = 24
_NARROWEST_RIBBON = 1.4
_MOST_VALUES, _MOST_LINES = 40, 10


def ribbon_width(subject: Subject, item: Item) -> float:
    rows, all_rows = subject.rows(item.nodes), subject.rows([subject.root])
    width = max(WIDEST_RIBBON * min(rows / all_rows, 1), _NARROWEST_RIBBON) if rows is not None and all_rows else 2.5
    return max(width, 3) if item.node in subject.reached else width


def ribbon_colour(subject: Subject, item: Item) -> str:
    if item.node in subject.reached:
        return "#3d4a59"
    colour = BRANCH
    if subject.tree.is_leaf(item.node) and not item.is_bundle:
        colour = mixed(subject.palette.colour(subject.tree.node(item.node)["prediction"]), WHITE, 0.5)
    return shade_of(subject, item)(colour)


def branch_label(subject: Subject, item: Item, sideways: bool) -> Figure:
    words, faded = branch_words(subject, item), subject.is_faded(item.nodes)
    pen, note_pen = Pen(14, "#76808b" if faded else INK), Pen(11.5, "#8a939d" if faded else MUTED, italic=True)
    lines, left_out = _value_lines(words, pen, 190 if sideways else 135, 3 if item.is_bundle else _MOST_LINES)
    notes = [f"and {left_out:,} more", *words.notes] if left_out else words.notes
    content = column([*(written(line, pen) for line in lines), *(written(note, note_pen) for note in notes)])
    label = boxed(content, 7, 3, rx=7, fill=WHITE, stroke=ribbon_colour(subject, item), stroke_width=1.2)
    label.role, label.name, label.tooltip = "label", f"to-{item.name}", shortened(str(words))
    return label


def _value_lines(words: BranchWords, pen: Pen, width: float, most_lines: int) -> tuple[list[str], int]:
    """Lines that break between values where they can, and the number of values that found no room."""
    values, mark = words.values, words.separator
    if len(values) == 1:
        return wrapped(values[0], pen, 1.25 * width), 0
    shown = min(len(values), _MOST_VALUES)
    if shown > 12:
        width *= 1.4
    while True:
        pieces = [f"{shortened(value)}{mark} " for value in values[: shown - 1]] + [values[shown - 1]]
        lines = [part for line in packed(pieces, pen, width) for part in wrapped(line, pen, 1.4 * width)]
        # A list of a dozen is never cut short.
        if len(lines) <= most_lines or shown == 1 or (shown <= 12 and most_lines == _MOST_LINES):
            return lines, len(values) - shown
        shown -= 1
