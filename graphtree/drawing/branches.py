"""How a branch looks: its label, and a ribbon as wide as its rows."""

from graphtree.drawing.cards import text_colours
from graphtree.drawing.figures import Figure, Pen, boxed, column, row, written
from graphtree.drawing.folding import Item
from graphtree.drawing.palette import BRANCH, FADED_BRANCH, SLATE, WHITE, softened
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import BranchWords, branch_words
from graphtree.drawing.wrapping import packed, shortened, wrapped

WIDEST_RIBBON = 24
_NARROWEST_RIBBON = 1.4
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
    if subject.tree.is_leaf(item.node) and not item.is_bundle:
        return softened(subject.palette.colour(subject.tree.node(item.node)["prediction"]))
    return BRANCH


def branch_label(subject: Subject, item: Item, sideways: bool) -> Figure:
    words, (ink, muted) = branch_words(subject, item), text_colours(subject, item)
    pen, note_pen = Pen(14, ink), Pen(11.5, muted, italic=True)
    texts, left_out = _value_lines(words, pen, 150, item.is_bundle)
    lines = [written(text, pen) for text in texts]
    notes = [written(note, note_pen) for note in ([f"and {left_out:,} more"] if left_out else []) + words.notes]
    if not sideways and words.notes == ["or missing"] and not left_out and lines[-1].width < 75:
        # Lowered a little, so that the two sizes share a baseline.
        note = notes.pop()
        lines[-1] = row([lines[-1], Figure(note.width, note.height, parts=[(note, 0, 0.9)])], 5)
    content = column([*lines, *notes])
    label = boxed(content, 7, 3, rx=7, fill=WHITE, stroke=ribbon_colour(subject, item), stroke_width=1.2)
    label.role, label.name, label.tooltip = "label", f"to-{item.name}", shortened(str(words))
    return label


def _value_lines(words: BranchWords, pen: Pen, width: float, is_bundle: bool) -> tuple[list[str], int]:
    """Lines that break between values where they can, and the number of values that found no room."""
    values, mark = words.values, words.separator
    if len(values) == 1:
        return wrapped(values[0], pen, 1.25 * width), 0
    shown = min(len(values), _MOST_VALUES)
    if shown > _ALWAYS_LISTED:
        width *= 1.4
    while True:
        pieces = [f"{shortened(value)}{mark} " for value in values[: shown - 1]] + [values[shown - 1]]
        lines = [part for line in packed(pieces, pen, width) for part in wrapped(line, pen, 1.4 * width)]
        if shown == 1 or (len(lines) <= 3 if is_bundle else len(lines) <= _MOST_LINES or shown <= _ALWAYS_LISTED):
            return lines, len(values) - shown
        shown -= 1
