"""Which nodes a picture shows when it cannot show them all."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from graphtree.drawing.subject import Subject

# A decision that opens shows this many branches at once. Any more compete with the rest of the tree.
_FIRST_BRANCHES = 6
# After so many openings that did not fit, the picture is taken to be full.
_MOST_REFUSALS = 60


@dataclass(frozen=True)
class Item:
    """One box: a node, or several sibling branches that are folded together."""

    nodes: tuple[int, ...]
    parent: int | None  # the node above, if it is shown
    depth: int
    folded_leaves: int = 0
    is_leaf: bool = False  # a bundle of leaves is not

    @property
    def node(self) -> int:
        return self.nodes[0]

    @property
    def is_bundle(self) -> bool:
        return len(self.nodes) > 1

    @property
    def role(self) -> str:
        """The card's class in SVG."""
        return "fold" if self.is_bundle else "leaf" if self.is_leaf else "decision"

    def is_round(self, subject: Subject) -> bool:
        return not (subject.compact or self.is_bundle) and self.is_leaf == (subject.style == "flowchart")

    @property
    def name(self) -> str:
        """The item's id in DOT, Mermaid and SVG."""
        return f"more{self.parent}" if self.is_bundle else f"n{self.node}"


Fits = Callable[[list[Item]], bool]


def unfolded(subject: Subject, most_nodes: float = math.inf, fits: Fits | None = None) -> list[Item]:
    """The tree opened bit by bit, in reading order: the highlighted path first, then wherever most rows go.

    An opening that does not fit is passed over, but for the root's: a picture shows at least one decision.
    """
    turn = count()
    shown = {subject.root}
    by_rows = subject.rows([subject.root]) is not None
    # Each entry is a decision's children, and how many of them are shown already.
    queue: list[tuple[tuple[bool, float], int, list[int], int, int]] = []

    def rank(node: int) -> tuple[bool, float]:
        size = (subject.tree.node(node).rows or 0) if by_rows else subject.leaves_under[node]
        return node not in subject.reached, -size

    def offer(nodes: list[int], depth: int) -> None:
        for node in nodes if depth != subject.max_depth else ():
            if children := sorted(subject.tree.children(node), key=rank):
                heapq.heappush(queue, (rank(node), next(turn), children, 0, depth + 1))

    offer([subject.root], 0)
    refusals = 0
    while queue and refusals < _MOST_REFUSALS:
        _, _, children, done, depth = heapq.heappop(queue)
        group = children[done : done + 1] if done else children[:_FIRST_BRANCHES]
        if len(shown) + len(group) > most_nodes or (
            fits and len(shown) > 1 and not fits(items_of(subject, shown.union(group)))
        ):
            refusals += 1
            continue
        shown.update(group)
        offer(group, depth)
        if (done := done + len(group)) < len(children):
            heapq.heappush(queue, (rank(children[done]), next(turn), children, done, depth))
    return items_of(subject, shown)


def folded_until(subject: Subject, most_nodes: int, fits: Fits) -> list[Item]:
    """The tree, folded in large steps until it fits. With hundreds of nodes, trying each opening would be slow."""
    items = unfolded(subject, most_nodes)
    while not fits(items) and len(items) > 2 * _FIRST_BRANCHES:
        most_nodes = int(0.85 * min(most_nodes, len(items)))
        items = unfolded(subject, most_nodes)
    return items


def items_of(subject: Subject, shown: set[int]) -> list[Item]:
    items = []
    stack: list[tuple[tuple[int, ...], int | None, int]] = [((subject.root,), None, 0)]
    while stack:
        nodes, parent, depth = stack.pop()
        children = subject.tree.children(nodes[0]) if len(nodes) == 1 else []
        below: list[tuple[int, ...]] = [(child,) for child in children if child in shown]
        is_fold = len(nodes) > 1 or (children and not below)
        leaves = sum(subject.leaves_under[node] for node in nodes) if is_fold else 0
        items.append(Item(nodes, parent, depth, leaves, is_leaf=len(nodes) == 1 and not children))
        if 0 < len(below) < len(children):
            below.append(tuple(child for child in children if child not in shown))
        stack += [(group, nodes[0], depth + 1) for group in reversed(below)]
    return items
