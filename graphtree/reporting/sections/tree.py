"""The tree itself: a picture of as much as a page can hold, and an outline of its nodes with all their figures."""

from collections.abc import Iterator

from graphtree.drawing.captions import flowed, legend_keys
from graphtree.drawing.figures import Figure, column
from graphtree.drawing.folding import Item, unfolded
from graphtree.drawing.paper import UPRIGHT, fitted_to_a4
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import footnotes, node_words, summary
from graphtree.language import phrase
from graphtree.reporting.document import Block, Cell, Column, Picture, Table, Text
from graphtree.reporting.sections.author import Author
from graphtree.text import printable

# About twelve pages. Past that the smallest branches stay folded, and only the table of segments has their leaves.
MOST_OUTLINED = 400
_LEAST_LEGEND_WIDTH = 600


class PictureAuthor(Author):
    title = phrase("Tree")

    def blocks(self) -> Iterator[Block]:
        subject, tr = self.findings.subject, self.tr
        diagram, items, paper = fitted_to_a4(subject)
        tree = diagram.figure(items)
        legend = flowed(legend_keys(subject, items), max(tree.width, _LEAST_LEGEND_WIDTH))
        content = column([tree, column(legend, 4, flush_left=True)], 14)
        # The margin holds the outlines, and the tag that stands on the root's.
        figure = Figure(content.width + 6, content.height + 12, parts=[(content, 0, 4)])
        yield Picture(figure, tr("Decision tree for {target}", target=self.target), paper is UPRIGHT)
        notes = [*summary(subject)[1:], *footnotes(subject, items), tr("The outline has each node's figures.")]
        yield Text(tr.sentences(notes), "note")


class OutlineAuthor(Author):
    title = phrase("Outline")

    def blocks(self) -> Iterator[Block]:
        subject, tr = self.findings.subject, self.tr
        items = unfolded(subject, MOST_OUTLINED)
        ids = [Cell("" if item.is_bundle else f"#{item.node}", fill=_fill(subject, item)) for item in items]
        branches = [Cell(_branch(subject, item), depth=item.depth) for item in items]
        training = [Cell(_figures(subject, item), fill=_fill(subject, item)) for item in items]
        columns = [
            Column(tr("Node"), ids),
            Column(tr("Branch"), branches, wraps=True),
            Column(tr("Training"), training, wraps=True),
        ]
        if self.evaluation:
            # The heading says what a card must.
            prefix = tr("validation: {figure}", figure="")
            figures = (" ".join(node_words(subject, item).validation).removeprefix(prefix) for item in items)
            columns.append(Column(tr("Validation"), list(map(Cell, figures))))
        yield Table(columns)
        notes = [tr("Each branch is indented under the one before it on its path. Leaves are coloured.")]
        yield Text(tr.sentences([*notes, *footnotes(subject, items)]), "note")


def _fill(subject: Subject, item: Item) -> str | None:
    return subject.palette.leaf_fill(item.node) if item.is_leaf else None


def _branch(subject: Subject, item: Item) -> str:
    if item.parent is None:
        return subject.language("every row")
    return node_words(subject, item).name if item.is_bundle else printable(str(subject.branches[item.node]))


def _figures(subject: Subject, item: Item) -> str:
    words = node_words(subject, item)
    lead = [words.headline] if item.is_leaf else []
    folded = [subject.language.leaves(item.folded_leaves)] if item.folded_leaves else []
    return " · ".join([*lead, *words.figures, *words.working, *words.notes, *folded])
