"""The tree itself: cards and labels, laid out and joined by ribbons."""

from dataclasses import dataclass

from graphtree.drawing.cards import branch_label, fold_tag, node_card, ribbon_colour, ribbon_width, shade_of
from graphtree.drawing.figures import Figure, element, number
from graphtree.drawing.folding import Item
from graphtree.drawing.layout import Block, Place, arrange
from graphtree.drawing.subject import Subject

# A fold's tag overlaps its node's outline by this much.
TAG_OVERLAP = 4


@dataclass(frozen=True)
class Pieces:
    """What is drawn for one item."""

    card: Figure
    label: Figure | None
    tag: Figure | None
    ribbon: float
    colour: str


class Diagram:
    """Draws any unfolding of one subject in one direction, making each item's pieces only once."""

    def __init__(self, subject: Subject, direction: str) -> None:
        self.subject = subject
        self.sideways = direction == "LR"
        self._pieces: dict[Item, Pieces] = {}

    def pieces(self, item: Item) -> Pieces:
        if item not in self._pieces:
            subject, leaves = self.subject, item.folded_leaves
            self._pieces[item] = Pieces(
                node_card(subject, item, self.sideways),
                None if item.parent is None else branch_label(subject, item, self.sideways),
                fold_tag(subject.language.leaves(leaves), shade_of(subject, item)) if leaves else None,
                ribbon_width(subject, item),
                ribbon_colour(subject, item),
            )
        return self._pieces[item]

    def turned(self, across: float, along: float) -> tuple[float, float]:
        """A place as x and y. It also takes a width and height to a breadth and length."""
        return (along, across) if self.sideways else (across, along)

    def extent(self, figure: Figure | None) -> tuple[float, float]:
        return self.turned(figure.width, figure.height) if figure else (0, 0)

    def blocks(self, items: list[Item]) -> list[Block]:
        position_of = {item.node: position for position, item in enumerate(items)}
        # A small tree has room to spare, and reads better spread out.
        spare = 0 if self.subject.compact else max(0, 27 - len(items)) * (1.2 if self.sideways else 2.6)
        blocks = []
        for item in items:
            pieces = self.pieces(item)
            (breadth, length), label, tag = map(self.extent, (pieces.card, pieces.label, pieces.tag))
            blocks.append(
                Block(
                    -1 if item.parent is None else position_of[item.parent],
                    # A fold's sheets need a little more room.
                    max(breadth + (8 if pieces.tag else 0), label[0], tag[0]) + spare,
                    length,
                    max(tag[1] - TAG_OVERLAP, 0),
                    label[1],
                    pieces.ribbon,
                    0.6 * breadth,
                )
            )
        return blocks

    def size(self, items: list[Item]) -> tuple[float, float]:
        return self.turned(*arrange(self.blocks(items))[1:])

    def figure(self, items: list[Item]) -> Figure:
        blocks = self.blocks(items)
        places, breadth, length = arrange(blocks)

        def point(across: float, along: float) -> tuple[float, float]:
            return self.turned(across - breadth / 2, along - length / 2)

        ribbons, parts = [], []
        for item, block, place in zip(items, blocks, places, strict=True):
            pieces = self.pieces(item)
            parts.append((pieces.card, *point(place.across, place.along)))
            if pieces.tag:
                tag_along = place.along + (block.length + block.tail - TAG_OVERLAP) / 2
                parts.append((pieces.tag, *point(place.across, tag_along)))
            if pieces.label:
                parts.append((pieces.label, *point(place.across, place.label_along)))
                # An empty figure claims the room of the curve.
                room = self.turned(abs(place.port - place.across), place.curve_to - place.curve_from)
                middle = point((place.port + place.across) / 2, (place.curve_from + place.curve_to) / 2)
                parts.append((Figure(*room), *middle))
                course = "M{} L{} C{} {} {} L{}".format(
                    *(",".join(map(number, point(*corner))) for corner in _course(place))
                )
                path = element("path", d=course, fill="none", stroke=pieces.colour, stroke_width=pieces.ribbon)
                ribbons.append((item.node in self.subject.reached, -pieces.ribbon, path))
        # A highlighted ribbon lies over its siblings, and a thin one over a broad one.
        shapes = "".join(path for *_, path in sorted(ribbons))
        return Figure(*self.turned(breadth, length), shapes, parts, role="tree")


def _course(place: Place) -> list[tuple[float, float]]:
    """A ribbon's corners: from under the parent, through an S-curve, and through the label to under the child."""
    middle = (place.curve_from + place.curve_to) / 2
    return [
        (place.port, place.start),
        (place.port, place.curve_from),
        (place.port, middle),
        (place.across, middle),
        (place.across, place.curve_to),
        (place.across, place.along),
    ]
