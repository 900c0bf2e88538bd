"""One edit in the making: a copy of the graph, and what must be counted and routed again when it is done."""

from collections.abc import Callable, Iterable

import networkx as nx
import numpy as np

from graphtree.arrays import Floats
from graphtree.editing.actions import CarriedActions
from graphtree.editing.measures import Measurer
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.align_schema import aligned_graph
from graphtree.learning.node_stats import FORCED_MISSING, NodeStats, dividing
from graphtree.learning.recipes import Recipe
from graphtree.table import Table, Value
from graphtree.tree import (
    DESIGN_FIGURES,
    ROOT,
    TEST_FIGURES,
    Attributes,
    Branch,
    Edit,
    Node,
    Tree,
    TreeView,
    record_measures,
)


class Draft(TreeView):
    """The only tree that changes. `finish` makes it the next `Tree`."""

    def __init__(self, tree: Tree, table: Table, recipe: Recipe) -> None:
        super().__init__(aligned_graph(tree, table))
        self.table, self.recipe = table, recipe
        self.features = dict(self.features)  # The finished tree drops the values of the columns that it does not test.
        self.renewed: set[int] = set()  # nodes whose figures and predictions come from the rows
        self.rerouted: set[int] = set()  # decisions whose shares of missing values do
        self._relabelled: set[int] = set()
        self._kept: dict[int, Value] = {}  # leaves to pin, if the rows would give another prediction
        self.final_count: NodeStats | None = None  # once finished, if the new tree has this draft's node ids
        self._columns = set(tree.features)
        self._first_new = self._next = max(self) + 1
        self._nodes = self._graph.nodes
        self.actions = CarriedActions(tree)
        self.is_measured = False  # whether the nodes' measures are of these rows, and no row has changed its way
        for leaf in tree.leaves:
            if _is_written(self.node(leaf)):
                self._nodes[leaf]["pinned"] = True

    @property
    def ranks(self) -> bool:
        """Whether the tree is grown to rank rows by the event's rate, so that its leaves may all predict one class."""
        return self.recipe.searches and self.positive is not None

    def leading_to(self, is_wanted: Callable[[Node], bool | None], top: int = ROOT) -> set[int]:
        """The nodes from `top` down that are wanted, that part leaves of different actions, or that lead to either."""
        found: set[int] = set()
        for node, _ in reversed(list(self.walk(top))):
            if is_wanted(self.node(node)) or node in self.actions.parting or not found.isdisjoint(self.children(node)):
                found.add(node)
        return found

    def renew(self, top: int) -> None:
        """Have everything from `top` down counted again."""
        below = [node for node, _ in self.walk(top)]
        self.renewed.update(below)
        self.rerouted.update(below)
        self.is_measured = False

    def set_costs(self, costs: list[float]) -> None:
        self._graph.graph["costs"] = dict(zip(self.classes, costs, strict=True))
        self.outcome = self.outcome.of_graph(self._graph.graph, self._nodes[ROOT])

    def remove(self, nodes: Iterable[int]) -> None:
        self._graph.remove_nodes_from(list(nodes))

    def cut(self, node: int) -> None:
        """Make a node a leaf, with the prediction that its rows give."""
        self.remove(below for below, depth in self.walk(node) if depth)
        for name in ("feature", "gain", "forced", FORCED_MISSING, "pinned", "mean", *TEST_FIGURES):
            self._nodes[node].pop(name, None)
        self._blank(node)

    def cut_all(self, nodes: Iterable[int]) -> list[int]:
        """Make these nodes leaves, and return those that were not below another."""
        wanted = set(nodes)
        for node in [node for node, _ in self.walk() if node in wanted]:
            if node in self:
                self.cut(node)
        return sorted(wanted.intersection(self))

    def add_branches(self, leaf: int, branches: Iterable[Branch]) -> list[int]:
        """Make a leaf a decision. Returns its new leaves."""
        for branch in branches:
            self._nodes[leaf].update(kind="decision", label=branch.feature.name, feature=branch.feature.name)
            self.set_branch(leaf, self._next, branch)
            self._blank(self._next)
            self._next += 1
        return self.children(leaf)

    def set_branch(self, node: int, child: int, branch: Branch) -> None:
        """The edge keeps any attributes of the user's own."""
        self._graph.add_edge(node, child, **branch.to_edge())
        self.is_measured = False

    def order_branches(self, node: int, children: Iterable[int]) -> None:
        for child in children:
            edge = self._graph.succ[node][child]
            self._graph.remove_edge(node, child)
            self._graph.add_edge(node, child, **edge)

    def send_missing(self, node: int, position: int) -> None:
        """Send missing values whole down one of a decision's branches."""
        self._set_shares(node, [float(other == position) for other in range(len(self.children(node)))])

    def force(self, decision: int, missing: bool) -> None:
        """Mark a split as set by hand, and whether the way of its missing values is too."""
        self._nodes[decision]["forced"] = True
        self._nodes[decision].pop(FORCED_MISSING, None)
        if missing:
            self._nodes[decision][FORCED_MISSING] = True

    def is_missing_forced(self, decision: int) -> bool:
        return bool(self._nodes[decision].get(FORCED_MISSING))

    def record(self, edits: list[Edit]) -> None:
        self._graph.graph["edit_calls"] = edits

    def pin(self, leaf: int, prediction: Value) -> None:
        """Set a leaf's prediction. Its probabilities stay, unless they were only an earlier label's."""
        if (old := self.node(leaf)).pinned and max(old.outputs) == 1:
            self.renewed.add(leaf)
        self._predict(leaf, prediction)
        self._nodes[leaf]["pinned"] = True
        self._relabelled.add(leaf)

    def keep_prediction(self, leaf: int, prediction: Value) -> None:
        """Keep a leaf's prediction, by pinning it only if its rows give another."""
        self._nodes[leaf]["prediction"] = self._kept[leaf] = prediction

    def count(self) -> NodeStats:
        """The rows, counted through the draft as it stands."""
        return NodeStats(self, self.table, self.recipe, self._reshared())

    def finish(self, every_figure: bool, measurer: Measurer) -> Tree:
        """The edited tree. With `every_figure`, the other nodes count these rows too, and predict as before."""
        stats = self.count()
        for node, counted in stats.attributes().items():
            attributes = self._nodes[node]
            for name in DESIGN_FIGURES if every_figure else ():
                attributes.pop(name, None)
            if node in self.renewed and not attributes.get("pinned"):
                attributes.update(counted)
            elif node in self.renewed:
                attributes.update(self.outcome.overruled(counted) | _probabilities(counted))
            elif node in self._relabelled or every_figure:
                attributes.update(self.outcome.overruled(counted))
        for leaf, prediction in self._kept.items():
            if leaf in self and self.is_leaf(leaf):
                self._pin_if_other(leaf, prediction)
        reshared = self._reshared()
        for node in self._rerouted():
            if node in reshared:
                self._set_shares(node, stats.array_tree.arrays.share[stats.children(node)].tolist())
            elif self._is_missing_free(stats, node):
                self.send_missing(node, largest(stats.problem.weights(stats.listed[stats.children(node)])))
        graph = self._graph
        if not self.is_measured:
            record_measures(graph, stats.ids.tolist(), measurer.sums(stats, measurer.kept(self.measures)))
        if every_figure:
            graph.graph["criterion"] = self.recipe.criterion.name
            graph.graph.pop("roles", None)
            graph.graph.update({"roles": dict(self.table.roles)} if self.table.roles else {})
        used = self._columns.union(node.get("feature") for node in self._nodes.values())
        graph.graph["features"] = [entry for entry in graph.graph["features"] if entry["name"] in used]
        new = [node for node, _ in self.walk() if node >= self._first_new]
        ids = {node: self._first_new + position for position, node in enumerate(new)}
        self.actions.hand_down(self, self._nodes, ids)
        if new != list(ids.values()):
            return Tree.of(nx.relabel_nodes(graph, ids))
        self.final_count = stats
        return Tree.of(graph)

    def _rerouted(self) -> list[int]:
        return [node for node in self.rerouted if node in self and not self.is_leaf(node)]

    def _reshared(self) -> set[int]:
        return self.rerouted & dividing(self, self.recipe) if self.rerouted else set()

    def _set_shares(self, node: int, shares: list[float]) -> None:
        for edge, share in zip(self._graph.succ[node].values(), shares, strict=True):
            edge["missing_share"] = share

    def _is_missing_free(self, stats: NodeStats, node: int) -> bool:
        """A branch that was chosen for missing values, by a person or from such rows, is part of the split."""
        if not self.algorithm or self.is_missing_forced(node):
            return False
        split = self.split(node)
        return not (split.feature.has_missing or split.has_missing_branch or unlisted_weight(stats, node))

    def _pin_if_other(self, leaf: int, prediction: Value) -> None:
        attributes = self._nodes[leaf]
        if attributes["prediction"] == prediction:
            return
        if not self.outcome.are_alike(attributes["prediction"], prediction):
            attributes.update(self.outcome.overruled(attributes), pinned=True)
        self._predict(leaf, prediction)

    def _blank(self, leaf: int) -> None:
        """Rows can be routed only to a leaf that predicts something."""
        self._predict(leaf, [*self.classes, 0.0][0])
        self.renewed.add(leaf)

    def _predict(self, leaf: int, prediction: Value) -> None:
        self._nodes[leaf].update(self.outcome.leaf_attributes(prediction) | _probabilities(self._nodes[leaf]))


def _probabilities(attributes: Attributes) -> Attributes:
    return {"probabilities": attributes["probabilities"]} if "probabilities" in attributes else {}


def _is_written(leaf: Node) -> bool:
    """Whether a leaf's prediction is a person's word, with no figures behind it."""
    return (leaf.counts is None and max(leaf.outputs) == 1) if leaf.probabilities else leaf.impurity is None


def unlisted_weight(node_stats: NodeStats, node: int) -> float:
    weights = node_stats.problem.weights
    whole = float(weights(node_stats.stats(node)[None])[0])
    rest = whole - float(weights(node_stats.listed[node_stats.children(node)]).sum())
    return rest if rest > 1e-12 * whole else 0.0


def largest(weights: Floats) -> int:
    """The first of equals."""
    return int(np.argmax(weights >= weights.max() - SLACK))
