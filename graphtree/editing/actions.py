"""Choosing the leaves' actions, and carrying them through other edits."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphtree.editing.measures import Measurer
from graphtree.errors import GraphtreeError, GraphtreeTypeError, listing, prefixing_errors, warn
from graphtree.learning.node_stats import NodeStats
from graphtree.queries.gains import ranking
from graphtree.queries.summaries import chosen_class, ranked_class
from graphtree.text import counted
from graphtree.tree import Attributes, Measure, Tree, TreeView, checked_action, number


class CarriedActions:
    """The actions of a tree that is being edited. A new leaf gets that of the leaves which it replaces."""

    def __init__(self, tree: Tree) -> None:
        self.shared: dict[int, str | None] = {}  # by node, the action that all its leaves have
        self.parting: set[int] = set()  # the decisions whose leaves have none in common
        for node, _ in reversed(list(tree.walk())) if tree.has_actions else ():
            children = tree.children(node)
            found = {self.shared.get(child) for child in children} or {tree.node(node).action}
            if len(found) == 1 and self.parting.isdisjoint(children):
                self.shared[node] = found.pop()
            else:
                self.parting.add(node)

    def hand_down(self, edited: TreeView, attributes: Mapping[int, Attributes], ids: Mapping[int, int]) -> None:
        """Write each leaf's action. `ids` are those that the new nodes will have."""
        lost = []
        sources: dict[int | None, int] = {}
        for node, _ in edited.walk() if self.shared else ():
            sources[node] = source = sources[edited.parent(node)] if node in ids else node
            attributes[node].pop("action", None)
            if edited.is_leaf(node) and self.shared.get(source) is not None:
                attributes[node]["action"] = self.shared[source]
            elif edited.is_leaf(node) and source in self.parting:
                lost.append(ids.get(node, node))
        if lost:
            warn(f"The edit replaced leaves that had different actions, so leaf {listing(lost)} has none.")


def leaves_below(tree: Tree, nodes: list[int]) -> list[int]:
    return [below for node in nodes for below, _ in tree.walk(node) if tree.is_leaf(below)]


def at_cutoff(tree: Tree, leaf: int, above: str | None, below: str | None, positive: Any) -> dict[int, str | None]:
    """The action of each leaf on a side that is given one. `leaf` is the last above the cut."""
    event = ranked_class(tree, chosen_class(tree, positive))
    if not tree.outcome.about(event).is_ranked:
        raise GraphtreeError("A cut-off ranks the leaves by one class's rate. Name that class with positive.")
    if not tree.is_leaf(leaf):
        raise GraphtreeError(f"Node {leaf} is a decision, and a cut-off lies under a leaf.")
    if above is None and below is None:
        raise GraphtreeError("Give an action for the leaves above the cut-off, for those below it, or for both.")
    ranked = [tree.leaves[place] for place in ranking(tree, event)]
    cut = ranked.index(leaf) + 1
    sides = ((ranked[:cut], above), (ranked[cut:], below))
    return {each: action for leaves, action in sides if action is not None for each in leaves}


def checked_payoffs(payoffs: Any) -> dict[str, str | float]:
    if not isinstance(payoffs, Mapping) or not payoffs or None in payoffs:
        raise GraphtreeTypeError(
            f"payoffs is a dict of actions, such as {{'accept': 'profit', 'decline': 0}}, not {payoffs!r:.60}."
        )
    return {
        str(checked_action(action)): given if isinstance(given, str) else number(given, f"The payoff of {action!r}")
        for action, given in payoffs.items()
    }


def best_actions(
    tree: Tree, stats: NodeStats, measurer: Measurer, payoffs: Mapping[str, str | float]
) -> dict[int, str | None]:
    """The action that pays most in each leaf, or of equals the first. A leaf without rows follows the node above."""
    nodes = stats.ids.tolist()
    weights, columns = measurer.weights(stats), {}
    for action, name in payoffs.items():
        if isinstance(name, str):
            with prefixing_errors(f"The payoff of {action!r}"):
                if missing := int(np.isnan(measurer.rows.numbers(name)).sum()):
                    warn(f"Column {name!r} is missing in {counted(missing)}, where {action!r} is taken to pay 0.")
            columns[action] = Measure(name, "sum", (name,))
    sums = measurer.sums(stats, columns.values())
    totals = [
        sums[columns[action]][:, 0] if isinstance(each, str) else each * weights for action, each in payoffs.items()
    ]
    best = dict(zip(nodes, np.array(list(payoffs), object)[np.argmax(totals, axis=0)], strict=True))
    for node, weight in zip(nodes, weights.tolist(), strict=True):  # Parents come first.
        best[node] = best[node] if weight else best[tree.parent(node)]
    return {leaf: best[leaf] for leaf in tree.leaves}
