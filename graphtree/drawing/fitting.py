"""Choosing the direction and the folds, so that text is never shrunk to make a tree fit."""

from dataclasses import dataclass

from graphtree.drawing.captions import captioned
from graphtree.drawing.diagram import Diagram
from graphtree.drawing.figures import Figure
from graphtree.drawing.folding import Item, Unfolding
from graphtree.drawing.subject import Subject


@dataclass(frozen=True)
class Paper:
    width: float
    height: float
    most_nodes: int

    def fill(self, diagram: Diagram, items: list[Item]) -> float:
        """Over 1 if the items do not fit."""
        width, height = diagram.size(items)
        return max(width / self.width, height / self.height)


# A tree is drawn whole if it fits a sheet. One that must be folded anyway is folded down to a slide.
SLIDE = Paper(1900, 1150, 100)
SHEET = Paper(3000, 2200, 100)
# For whoever says by `max_depth` how much to draw.
POSTER = Paper(12_000, 12_000, 600)


def fitted_picture(subject: Subject) -> Figure:
    diagram, items = fitted(subject, SHEET if subject.max_depth is None else POSTER)
    return captioned(subject, items, diagram.figure(items))


def fitted(subject: Subject, paper: Paper) -> tuple[Diagram, list[Item]]:
    diagrams = [Diagram(subject, way) for way in ([subject.direction] if subject.direction else ["TB", "LR"])]
    unfolding = Unfolding(subject, paper.most_nodes)
    if unfolding.is_complete:
        items = unfolding.items()
        if roomy := [diagram for diagram in diagrams if paper.fill(diagram, items) <= 1]:
            return min(roomy, key=lambda diagram: _strain(diagram, items)), items
    paper = SLIDE if paper is SHEET else paper
    folded = [(diagram, _folded(unfolding, diagram, paper)) for diagram in diagrams]
    return max(folded, key=lambda choice: len(choice[1]) * (1 if choice[0].sideways else 1.2))


def _strain(diagram: Diagram, items: list[Item]) -> float:
    """Trees are read from the top down, unless they would fit a slide much better on their side."""
    return max(SLIDE.fill(diagram, items), 0.8) * (1.25 if diagram.sideways else 1)


def _folded(unfolding: Unfolding, diagram: Diagram, paper: Paper) -> list[Item]:
    """The root's own branches are shown, however much room their labels need."""
    items = unfolding.most_that(lambda items: paper.fill(diagram, items) <= 1)
    return items if len(items) > 1 else unfolding.items(min(1, unfolding.steps))
