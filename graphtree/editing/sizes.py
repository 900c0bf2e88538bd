"""Ever smaller prunings of a tree, by Breiman's weakest link, with impurity as the risk."""

from collections.abc import Iterator

import numpy as np

from graphtree.arrays import Flags, Ints
from graphtree.editing.snapshot import Snapshot
from graphtree.learning.weakest_links import link_strengths


class Prunings:
    """Arrays are by node, in preorder. A pinned leaf stays, with the decisions that lead to it."""

    def __init__(self, snapshot: Snapshot) -> None:
        tree, stats = snapshot.view, snapshot.stats
        nodes = [node for node, _ in tree.walk()]
        position = {node: place for place, node in enumerate(nodes)}
        self.nodes: Ints = np.array(nodes)
        self.is_leaf: Flags = np.array([tree.is_leaf(node) for node in nodes])
        self._ends = np.arange(len(nodes)) + 1  # of each subtree
        self._held = np.isin(nodes, list(tree.leading_to(lambda node: node.pinned)))
        for node in reversed(nodes):
            if below := tree.children(node):
                self._ends[position[node]] = self._ends[position[below[-1]]]
        problem = stats.problem
        risks = tree.outcome.impurities(stats.tally(nodes).sums, problem.rules, problem.compiled)
        children = {position[node]: [position[child] for child in tree.children(node)] for node in nodes}
        decisions = {place: below for place, below in children.items() if below}
        self._strengths = link_strengths(decisions, risks.tolist(), [True] * len(nodes))

    def __iter__(self) -> Iterator[Flags]:
        """Which nodes are the leaves, from the whole tree down to the smallest."""
        is_leaf, may_go = self.is_leaf.copy(), ~self._held
        yield is_leaf.copy()
        # Of equals the deepest goes first, for the finest steps.
        for weakest in sorted(self._strengths, key=lambda place: (self._strengths[place], -place)):
            if may_go[weakest]:
                below = slice(weakest, self._ends[weakest])
                is_leaf[below] = may_go[below] = False
                is_leaf[weakest] = True
                yield is_leaf.copy()

    def collapsed(self, is_leaf: Flags) -> list[int]:
        """The decisions that one of the prunings makes leaves."""
        return self.nodes[is_leaf & ~self.is_leaf].tolist()  # type: ignore[no-any-return]
