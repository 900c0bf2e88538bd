"""Which nodes a picture shows when it cannot show them all."""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from graphtree.drawing.subject import Subject

# A decision that opens shows this many branches at once. Any more compete with the rest of the tree.
_FIRST_BRANCHES = 6


@dataclass(frozen=True)
class Item:
    """One box: a node, or several sibling branches that are folded together."""

    nodes: tuple[int, ...]
    parent: int | None  # the node above, if it is shown
    depth: int
    folded_leaves: int = 0

    @property
    def node(self) -> int:
        return self.nodes[0]

    @property
    def is_bundle(self) -> bool:
        return len(self.nodes) > 1

    @property
    def name(self) -> str:
        """Its id in DOT, Mermaid and SVG."""
        return f"more{self.parent}" if self.is_bundle else f"n{self.node}"


class Unfolding:
    """The tree opened step by step: the highlighted path first, then wherever most rows go."""

    def __init__(self, subject: Subject, most_nodes: float) -> None:
        self.subject = subject
        self._step_of = {subject.root: 0}
        self.steps, self.is_complete = 0, True
        for nodes in _openings(subject):
            if len(self._step_of) + len(nodes) > most_nodes:
                self.is_complete = False
                break
            self.steps += 1
            self._step_of.update(dict.fromkeys(nodes, self.steps))

    def items(self, steps: int | None = None) -> list[Item]:
        """What shows after so many steps, or all of them, in reading order."""
        steps = self.steps if steps is None else steps
        children_of, leaves_under = self.subject.tree.graph.succ, self.subject.leaves_under
        items: list[Item] = []
        stack: list[tuple[tuple[int, ...], int | None, int]] = [((self.subject.root,), None, 0)]
        while stack:
            nodes, parent, depth = stack.pop()
            shown: list[tuple[int, ...]] = []
            hidden: list[int] = []
            if len(nodes) == 1:
                for child in children_of[nodes[0]]:
                    if self._step_of.get(child, steps + 1) <= steps:
                        shown.append((child,))
                    else:
                        hidden.append(child)
            is_folded = len(nodes) > 1 or (hidden and not shown)
            items.append(Item(nodes, parent, depth, sum(map(leaves_under.__getitem__, nodes)) if is_folded else 0))
            if shown:
                below = [*shown, tuple(hidden)] if hidden else shown
                stack += [(group, nodes[0], depth + 1) for group in reversed(below)]
        return items

    def most_that(self, fit: Callable[[list[Item]], bool]) -> list[Item]:
        """The furthest unfolding that fits, or the folded root."""
        return self.items(bisect_left(range(1, self.steps + 1), True, key=lambda steps: not fit(self.items(steps))))


def _openings(subject: Subject) -> Iterator[list[int]]:
    """The nodes that each step adds."""
    tree, turn = subject.tree, count()
    by_rows = subject.rows([subject.root]) is not None

    def rank(node: int) -> tuple[bool, float]:
        size = tree.node(node).get("rows", 0) if by_rows else subject.leaves_under[node]
        return node not in subject.reached, -size

    queue: list[tuple[tuple[bool, float], int, list[int], int]] = []

    def offer(node: int, depth: int) -> None:
        if tree.is_leaf(node) or depth == subject.max_depth:
            return
        children = sorted(tree.graph.succ[node], key=rank)
        groups = [children[:_FIRST_BRANCHES], *([child] for child in children[_FIRST_BRANCHES:])]
        if len(groups) > 1:
            # A bundle of one branch would take the room of that branch.
            last = groups.pop()
            groups[-1] += last
        for position, group in enumerate(groups):
            urgency = max(rank(node), rank(group[0])) if position else rank(node)
            heapq.heappush(queue, (urgency, next(turn), group, depth + 1))

    offer(subject.root, 0)
    while queue:
        *_, group, depth = heapq.heappop(queue)
        yield group
        for node in group:
            offer(node, depth)
