"""One edit in the making: a copy of the graph, and what must be counted again when it is done."""

import math
from collections.abc import Iterable

import networkx as nx

from graphtree.editing.missing_values import larger_branch, unlisted_weight
from graphtree.learning.matching import graph_for, is_learnt
from graphtree.learning.recipes import Recipe
from graphtree.learning.revisiting import Tally, divides
from graphtree.table.training import Table
from graphtree.table.values import Value
from graphtree.tree.conditions import edge_label, leaf_label
from graphtree.tree.model import Attributes, Tree

_FIGURES = ("rows", "counts", "impurity", "gain")


class Draft:
    """Its graph shares lists and dicts with the tree before, so they are replaced and never changed."""

    def __init__(self, tree: Tree, table: Table, recipe: Recipe) -> None:
        self.table, self.recipe, self.graph = table, recipe, graph_for(tree, table)
        # For walking: its cached properties would not follow the changes.
        self.view = Tree(self.graph)
        self.renewed: set[int] = set()  # nodes whose figures and predictions come from the rows
        self.rerouted: set[int] = set()  # decisions whose shares of missing values do
        self.promised: dict[int, Value] = {}  # leaves to pin, if the rows would give another prediction
        self._columns = set(tree.features)
        self._first_new = self._next = max(self.graph) + 1
        for leaf in tree.leaves:
            if _is_written(self.view.node(leaf)):
                self.view.node(leaf)["pinned"] = True

    def renew(self, top: int) -> None:
        """Have everything from `top` down counted again."""
        below = [node for node, _ in self.view.walk(top)]
        self.renewed.update(below)
        self.rerouted.update(below)

    def cut(self, node: int) -> None:
        """Make a node a leaf, with the prediction that its rows give."""
        self.graph.remove_nodes_from([below for below, depth in self.view.walk(node) if depth])
        for name in ("feature", "gain", "forced", "pinned"):
            self.view.node(node).pop(name, None)
        self._blank(node)

    def branch(self, node: int, feature: str, edges: Iterable[Attributes]) -> list[int]:
        """Make a leaf a decision. Returns its new leaves."""
        self.view.node(node).update(kind="decision", label=feature, feature=feature)
        children = []
        for edge in edges:
            children.append(child := self._next)
            self._next += 1
            self.graph.add_edge(node, child)
            self.set_edge(node, child, edge)
            self._blank(child)
        return children

    def set_edge(self, node: int, child: int, edge: Attributes) -> None:
        attributes = self.graph.edges[node, child]
        attributes.update(edge)
        attributes["label"] = edge_label(self.view.feature_at(node), attributes)

    def send_missing(self, node: int, branch: int) -> None:
        for position, (_, edge) in enumerate(self.view.branches(node)):
            edge["missing_share"] = float(position == branch)

    def pin(self, leaf: int, prediction: Value) -> None:
        self._predict(leaf, prediction)
        self.view.node(leaf)["pinned"] = True

    def tally(self) -> Tally:
        """The rows, counted through the draft as it stands."""
        reshared = {node for node in self._rerouted() if divides(self.view, node, self.recipe)}
        return Tally(Tree(self.graph), self.table, self.recipe, reshared)

    def finish(self, every_figure: bool) -> Tree:
        """With `every_figure`, the nodes outside the edit count these rows too, and predict as before."""
        tally = self.tally()
        for node, counted in tally.attributes().items():
            attributes = self.view.node(node)
            if node in self.renewed and not attributes.get("pinned"):
                attributes.update(counted)
            elif node in self.renewed or every_figure:
                attributes.update({name: counted[name] for name in _FIGURES if name in counted})
        for leaf, prediction in self.promised.items():
            if leaf in self.graph and self.view.is_leaf(leaf):
                self._keep_promise(leaf, prediction)
        for node in self._rerouted():
            self._reroute(tally, node)
        if every_figure:
            self.graph.graph["criterion"] = self.recipe.criterion if self.view.classes else "variance"
        used = self._columns.union(node["feature"] for node in self.graph.nodes.values() if "feature" in node)
        self.graph.graph["features"] = [entry for entry in self.graph.graph["features"] if entry["name"] in used]
        new = [node for node, _ in self.view.walk() if node >= self._first_new]
        ids = {node: self._first_new + position for position, node in enumerate(new)}
        return Tree(self.graph if new == list(ids.values()) else nx.relabel_nodes(self.graph, ids))

    def _rerouted(self) -> list[int]:
        return [node for node in self.rerouted if node in self.graph and not self.view.is_leaf(node)]

    def _reroute(self, tally: Tally, node: int) -> None:
        edges = [edge for _, edge in self.view.branches(node)]
        if divides(self.view, node, self.recipe):
            for edge, share in zip(edges, tally.sapling.routes.share[tally.children(node)].tolist(), strict=True):
                edge["missing_share"] = share
        # A branch that was chosen for missing values, by a person or from such rows, is part of the split.
        elif (
            is_learnt(self.view)
            and not self.view.feature_at(node).has_missing
            and all(edge.get("values") != [] for edge in edges)
            and not unlisted_weight(tally, node)
        ):
            self.send_missing(node, larger_branch(tally, node))

    def _keep_promise(self, leaf: int, prediction: Value) -> None:
        counted = self.view.node(leaf)["prediction"]
        if counted == prediction:
            return
        if self.view.classes or not math.isclose(counted, float(prediction), rel_tol=1e-12):
            self.view.node(leaf)["pinned"] = True
        self._predict(leaf, prediction)

    def _blank(self, leaf: int) -> None:
        """Rows can be routed only to a leaf that predicts something."""
        self._predict(leaf, self.view.classes[0] if self.view.classes else 0.0)
        self.renewed.add(leaf)

    def _predict(self, leaf: int, prediction: Value) -> None:
        attributes, classes = self.view.node(leaf), self.view.classes
        attributes.update(kind="leaf", label=leaf_label(prediction, not classes), prediction=prediction)
        if classes:
            attributes["probabilities"] = {label: float(label == prediction) for label in classes}


def _is_written(leaf: Attributes) -> bool:
    """Whether a leaf's prediction is a person's word, with no figures behind it."""
    if "probabilities" in leaf:
        return "counts" not in leaf and max(leaf["probabilities"].values()) == 1
    return "impurity" not in leaf
