"""What surrounds the tree: the title above it and the legend below."""

import math

from graphtree.drawing.cards import WIDEST_RIBBON, cut_off_mark
from graphtree.drawing.figures import Figure, Pen, column, paragraph, rectangle, row, written
from graphtree.drawing.folding import Item
from graphtree.drawing.palette import BRANCH, MUTED, OTHER_CLASSES, WHITE, mixed, on_scale
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import class_counts, cut_off_text, footnotes, summary, title_of
from graphtree.queries.policy import action_words
from graphtree.text import percent

_MARGIN, _GAP, _LEAST_WIDTH = 28, 26, 440
_KEY = Pen(13, MUTED)


def captioned(subject: Subject, items: list[Item], tree: Figure) -> Figure:
    """The whole picture."""
    width = max(tree.width, _LEAST_WIDTH)
    text_width = min(width, 1100)
    corner = width / 2 + tree.parts[0][1] - tree.parts[0][0].width / 2 - _GAP
    summary_width = min(corner, text_width) if corner > 330 else text_width
    title = Pen(24 if width < 1500 else 30, bold=True)
    lines = [line for text in title_of(subject).splitlines() for line in paragraph(text, title, text_width)]
    lines += [line for text in summary(subject) for line in paragraph(text, Pen(14, MUTED), summary_width)]
    heading = column(lines, 3, flush_left=True)
    notes = paragraph(text, _KEY, width) if (text := subject.language.sentences(footnotes(subject, items))) else []
    foot = column([*flowed(legend_keys(subject, items), width), *notes], 6, flush_left=True)
    heading.role, foot.role = "heading", "legend"

    width = max(width, heading.width, foot.width)
    # The heading comes down into the empty corner beside the root.
    edge = heading.width + _GAP - width / 2
    tops = [y + (tree.height - part.height) / 2 for part, x, y in tree.parts if x - part.width / 2 < edge]
    overlap = min(min(tops, default=tree.height), heading.height + _GAP)
    body = column([heading, Figure(width, tree.height, parts=[(tree, 0, 0)])], _GAP - overlap, flush_left=True)
    content = column([body, foot] if foot.parts else [body], _GAP, flush_left=True)
    size = (math.ceil(content.width + 2 * _MARGIN), math.ceil(content.height + 2 * _MARGIN))
    return Figure(*size, parts=[(content, 0, 0)])


def legend_keys(subject: Subject, items: list[Item]) -> list[Figure]:
    tr = subject.language
    keys = [*_class_keys(subject, items), *(_action_keys(subject) or _scale_keys(subject))]
    if subject.cut_off and class_counts(subject, items[0]):
        label, share = subject.cut_off
        mark = Figure(4, 14, cut_off_mark(0, lambda colour: colour))
        keys.append(_key(mark, tr("cut-off: {share} {label}", share=cut_off_text(share), label=tr.class_name(label))))
    if len(items) > 1 and (rows := subject.rows([subject.root])):
        unit = 10 ** math.floor(math.log10(max(rows / 2, 1e-300)))
        sample = max(step * unit for step in (1, 2, 5) if step == 1 or step * unit <= rows / 2)
        keys.append(
            _key(_patch(26, WIDEST_RIBBON * sample / rows, BRANCH), tr("branch of {rows}", rows=tr.rows(sample)))
        )
    return keys


def _class_keys(subject: Subject, items: list[Item]) -> list[Figure]:
    """The keys to the bars' colours. A tree without counts needs none, as its leaves name their classes."""
    palette, tr = subject.palette, subject.language
    present = class_counts(subject, items[0])
    keys = [
        _key(_patch(13, 13, palette.colours[label]), tr.class_name(label))
        for label in present
        if label in palette.colours
    ]
    if others := len(present) - len(keys):
        keys.append(_key(_patch(13, 13, OTHER_CLASSES), tr.count(others, "{n} other class", "{n} other classes")))
    return keys


def _action_keys(subject: Subject) -> list[Figure]:
    """Each is shaped and painted as its leaves are."""
    keys = []
    for action, colour in subject.palette.actions.items():
        leaf = rectangle(22, 13, rx=6.5, fill=mixed(colour, WHITE, 0.68), stroke=colour, stroke_width=1.6)
        keys.append(_key(Figure(24, 15, leaf), action_words(action, subject.tree)))
    return keys


def _scale_keys(subject: Subject) -> list[Figure]:
    palette, tr = subject.palette, subject.language
    steps = 24
    if palette.lowest == palette.highest:
        return []
    ramp = row([_patch(5, 10, on_scale(step / (steps - 1), palette.scale)) for step in range(steps)], -1)
    ends = palette.lowest, palette.highest
    if subject.positive is None:
        meaning, texts = (
            tr("{level}:", level=subject.outcome.level_name(subject.tree.target, tr)),
            [*map(subject.outcome.spelt, ends)],
        )
    else:
        meaning = tr("a leaf's rate of {label}:", label=tr.class_name(subject.positive))
        texts = [percent(end, subject.rate_decimals) for end in ends]
    name = column(paragraph(meaning, _KEY, 260), flush_left=True)
    low, high = (written(text, _KEY) for text in texts)
    return [row([name, low, ramp, high], 6)]


def _patch(width: float, height: float, colour: str) -> Figure:
    return Figure(width, height, rectangle(width, height, fill=colour))


def _key(sample: Figure, meaning: str) -> Figure:
    return row([sample, column(paragraph(meaning, _KEY, 320), flush_left=True)], 6)


def flowed(keys: list[Figure], width: float) -> list[Figure]:
    rows: list[list[Figure]] = []
    for key in keys:
        if not rows or row([*rows[-1], key], 20).width > width:
            rows.append([])
        rows[-1].append(key)
    return [row(keys, 20) for keys in rows]
