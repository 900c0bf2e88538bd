"""Choosing the direction and the folds, so that text is never shrunk to make a tree fit."""

from dataclasses import dataclass, replace
from itertools import product

from graphtree.drawing.captions import captioned
from graphtree.drawing.diagram import Diagram
from graphtree.drawing.figures import Figure
from graphtree.drawing.folding import Item, folded_until, unfolded
from graphtree.drawing.subject import Subject


@dataclass(frozen=True)
class Paper:
    width: float
    height: float
    most_nodes: int

    def fill(self, diagram: Diagram, items: list[Item]) -> float:
        """The share of the paper that the items need: over 1 if they do not fit."""
        width, height = diagram.size(items)
        return max(width / self.width, height / self.height)


# A tree is drawn whole if it fits a sheet. One that must be folded anyway is folded down to a slide.
SLIDE = Paper(1800, 1000, 100)
SHEET = Paper(3000, 2200, 100)
# For whoever says by `max_depth` how much to draw.
POSTER = Paper(12_000, 12_000, 600)
# The room for a report's tree on A4, lying and upright, at a scale that sets its smallest text in 6.9 points.
LEAST_PRINT_SCALE = 0.6
LYING = Paper(762 / LEAST_PRINT_SCALE, 425 / LEAST_PRINT_SCALE, 60)
UPRIGHT = Paper(515 / LEAST_PRINT_SCALE, 655 / LEAST_PRINT_SCALE, 60)
# Trees are read from the top down, unless on their side they fit, or show nodes, so many times better.
_WHOLE_BIAS, _FOLDED_BIAS = 1.5, 1.25


def fitted_picture(subject: Subject) -> Figure:
    diagram, items = fitted(subject, SHEET if subject.max_depth is None else POSTER)
    return captioned(subject, items, diagram.figure(items))


def fitted(subject: Subject, paper: Paper) -> tuple[Diagram, list[Item]]:
    diagrams = [Diagram(subject, way) for way in ([subject.direction] if subject.direction else ["TB", "LR"])]
    items = unfolded(subject, paper.most_nodes)
    is_whole = not any(item.is_bundle or (item.folded_leaves and item.depth != subject.max_depth) for item in items)
    if is_whole and (roomy := [diagram for diagram in diagrams if paper.fill(diagram, items) <= 1]):
        return min(roomy, key=lambda diagram: _strain(diagram, items)), items
    folded = [(diagram, _folded(diagram, paper)) for diagram in diagrams]
    if paper is POSTER:
        return min(folded, key=lambda choice: (-len(choice[1]), _strain(*choice)))
    return max(folded, key=lambda choice: len(choice[1]) * (1 if choice[0].sideways else _FOLDED_BIAS))


def fitted_to_a4(subject: Subject) -> tuple[Diagram, list[Item], Paper]:
    """The whole tree if it fits a sheet either way up, or else as much of its top as fits a lying one."""
    diagrams = [Diagram(subject, way) for way in ("TB", "LR")]
    items = unfolded(subject, LYING.most_nodes)
    if not any(item.folded_leaves for item in items):
        for diagram, paper in product(diagrams, (LYING, UPRIGHT)):
            if paper.fill(diagram, items) <= 1:
                return diagram, items, paper
    tops = [(diagram, _top(diagram, LYING)) for diagram in diagrams]
    # The root's branches are shown even if they do not fit.
    return *max(tops, key=lambda top: (-max(LYING.fill(*top), 1), len(top[1]))), LYING


def _top(diagram: Diagram, paper: Paper) -> list[Item]:
    return unfolded(diagram.subject, paper.most_nodes, lambda items: paper.fill(diagram, items) <= 1)


def _strain(diagram: Diagram, items: list[Item]) -> float:
    return max(SLIDE.fill(diagram, items), 0.8) * (_WHOLE_BIAS if diagram.sideways else 1)


def _folded(diagram: Diagram, paper: Paper) -> list[Item]:
    if paper is POSTER:
        return folded_until(diagram.subject, paper.most_nodes, lambda items: paper.fill(diagram, items) <= 1)
    return _top(diagram, _slide_for_path(diagram) if diagram.subject.reached else SLIDE)


def _slide_for_path(diagram: Diagram) -> Paper:
    """A slide that is lengthened, as far as a sheet, to show a highlighted path to its end."""

    def is_path(items: list[Item]) -> bool:
        return all(item.parent in diagram.subject.reached for item in items[1:]) and SHEET.fill(diagram, items) <= 1

    # A tenth more, as the levels deepen when other branches open beside the path.
    width, height = (1.1 * side for side in diagram.size(unfolded(diagram.subject, SHEET.most_nodes, is_path)))
    if diagram.sideways:
        return replace(SLIDE, width=max(SLIDE.width, width))
    return replace(SLIDE, height=max(SLIDE.height, height))
