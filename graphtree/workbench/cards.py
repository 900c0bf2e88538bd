"""The tree in small cards, so that a laptop shows many at a size that can be read. The panel has the other figures."""

import math

from graphtree.drawing.cards import ribbon_colour, ribbon_width
from graphtree.drawing.diagram import Diagram, Pieces
from graphtree.drawing.figures import Figure, Pen, boxed, column, packed, paragraph, rectangle, row, written
from graphtree.drawing.folding import Item
from graphtree.drawing.palette import INK, MUTED, OUTLINE, VALIDATION, WHITE, mixed
from graphtree.drawing.wording import branch_words, node_words
from graphtree.text import percent, shortened, visible
from graphtree.workbench.counted_tree import CountedTree

# As `gaps` in layout.js: tighter than a picture's.
SPACING = {"sibling": 8, "cousin": 12, "stem": 6, "curve": 12}
_NAME, _PLAIN = Pen(13, bold=True), Pen(12)
_WIDEST, _MOST_LINES, _MOST_LETTERS = 110, 2, 36
_BAR_HEIGHT = 4


class SmallDiagram(Diagram):
    """A decision has one line, and a leaf two. Each has the rest of its words as a tooltip."""

    def __init__(self, counted: CountedTree, direction: str, items: list[Item]) -> None:
        super().__init__(counted.subject, direction)
        nodes = [item.node for item in items]
        training = counted.training(nodes)
        self._bars = dict(zip(nodes, training.class_bars(), strict=True))
        self._levels = dict(zip(nodes, training.levels(), strict=True))
        self._counted = counted
        self._rows = dict(zip(nodes, training.rows, strict=True))

    def pieces(self, item: Item) -> Pieces:
        if item not in self._pieces:
            label = None if item.parent is None else self._label(item)
            ribbon = ribbon_width(self.subject, item), ribbon_colour(self.subject, item)
            self._pieces[item] = Pieces(self._card(item), label, None, *ribbon)
        return self._pieces[item]

    def _card(self, item: Item) -> Figure:
        subject, words = self.subject, node_words(self.subject, item)
        if item.is_leaf:
            content = self._leaf(item.node)
            edge = mixed(subject.palette.leaf_colour(item.node), INK, 0.2)
            card = boxed(content, 8, 3, rx=14, fill=subject.palette.leaf_fill(item.node), stroke=edge, stroke_width=1.6)
        else:
            content = written(words.name, _NAME) if item.is_bundle else self._decision(item.node, words.name)
            card = boxed(content, 6, 4, rx=3, fill=WHITE, stroke=OUTLINE, stroke_width=1.3)
        card.role, card.name = item.role, item.name
        card.tooltip = "\n".join([shortened(words.headline), *words.figures, *words.notes, " ".join(words.validation)])
        return card

    def _decision(self, node: int, name: str) -> Figure:
        """The column, over a bar of the classes' shares or else beside the level."""
        if not (parts := self._bars[node]):
            return _heading(node, name, self._levels[node])
        share = self.subject.seldom.get(node)
        back = "" if share is None else self.subject.language("comes back {share}", share=percent(share))
        heading = _heading(node, name, back)
        shapes, left = "", -heading.width / 2
        for colour, share in parts:
            shapes += rectangle(share * heading.width, _BAR_HEIGHT, left + share * heading.width / 2, fill=colour)
            left += share * heading.width
        return column([heading, Figure(heading.width, _BAR_HEIGHT, shapes)], 1)

    def _leaf(self, node: int) -> Figure:
        """The prediction with its share or, in a tree that ranks, the rate. Then the rows and the validation figure."""
        subject, outcome, own = self.subject, self.subject.outcome, self.subject.tree.node(node)
        name, share = visible(own.label), ""
        if own.counts and self._rows[node]:
            level = outcome.levels(self._counted.training([node]).sums, outcome.shown_guesses([own]))[0]
            share = outcome.spelt(level) if subject.event is None else outcome.level_words(level, subject.language)
            if subject.rates:
                name, share = outcome.spelt(level), "" if subject.sole_prediction is not None else f"→ {name}"
        share = share if own.action is None else f"→ {visible(own.action)}"
        figures = [written(subject.language.rows(self._rows[node]), _PLAIN)]
        if subject.validation is not None:
            level = subject.validation_levels[node][1]
            figures.append(written("–" if math.isnan(level) else outcome.spelt(level), _PLAIN.coloured(VALIDATION)))
        return column([_heading(node, name, _brief(share)), row(figures, 6)])

    def _label(self, item: Item) -> Figure:
        """The branch's first values, in at most two lines."""
        words = branch_words(self.subject, item)
        for count in range(min(len(words.values), 12), 0, -1):
            text = self.subject.language.first_few([_brief(each) for each in words.values[:count]], len(words.values))
            pieces = text.replace(words.comma, words.comma + "\n").replace(" ", " \n").split("\n")
            if len(lines := packed(pieces, _PLAIN, 1.3 * _WIDEST)) <= _MOST_LINES:
                break
        else:
            lines = lines if words.values else []
        figures = [written(line, _PLAIN) for line in lines]
        for note in (written(text, Pen(11.5, MUTED, italic=True)) for text in words.notes):
            fits = figures and figures[-1].width + note.width < _WIDEST
            figures.append(row([figures.pop(), note], 4) if fits else note)
        label = boxed(column(figures), 4, 1, rx=6, fill=WHITE, stroke=ribbon_colour(self.subject, item))
        label.role, label.name, label.tooltip = "label", f"to-{item.name}", shortened(str(words))
        return label


def _heading(node: int, name: str, figure: str) -> Figure:
    parts = [written(f"#{node}", _PLAIN.coloured(MUTED)), column(paragraph(_brief(name), _NAME, 1.3 * _WIDEST))]
    return row([*parts, *([written(figure, _PLAIN)] if figure else [])], 4)


def _brief(text: str) -> str:
    return shortened(text, _MOST_LETTERS)
