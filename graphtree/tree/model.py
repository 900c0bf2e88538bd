"""The tree: one graph, and ways to walk it. docs/graph.md lists its attributes."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import networkx as nx

from graphtree.errors import GraphtreeError, unknown
from graphtree.table.schema import Feature, Task, find_column
from graphtree.table.values import Value, plain, spelling

if TYPE_CHECKING:
    Graph = nx.DiGraph[int]
else:
    Graph = nx.DiGraph

Attributes = dict[str, Any]
ROOT = 0


class Tree:
    """Owns a complete graph that nothing changes afterwards, so whatever is derived from it stays true.

    A graph that the learner did not build comes by way of `checks.checked_tree`.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.task: Task = graph.graph["task"]
        self.target: str = graph.graph["target"]
        self.classes: list[Value] = graph.graph["classes"] or []
        self.features = {entry["name"]: Feature.from_attributes(entry) for entry in graph.graph["features"]}
        # The cost of missing each class, in the order of `classes`.
        self.costs = [float((graph.graph["costs"] or {}).get(label, 1)) for label in self.classes]
        # Trained without column names, so a table's columns may be taken in order.
        self.positional: bool = graph.graph.get("positional", False)
        self.derived: dict[str, Any] = {}

    def __reduce__(self) -> tuple[type["Tree"], tuple[Graph]]:
        return Tree, (self.graph,)

    def node(self, node: int) -> Attributes:
        return self.graph.nodes[node]

    def branches(self, node: int) -> list[tuple[int, Attributes]]:
        """Each child with its edge's attributes, in the order shown. Intervals run upward."""
        return list(self.graph.succ[node].items())

    def is_leaf(self, node: int) -> bool:
        return not self.graph.succ[node]

    def parent(self, node: int) -> int | None:
        return next(iter(self.graph.pred[node]), None)

    def feature_at(self, node: int) -> Feature:
        return self.features[self.node(node)["feature"]]

    def walk(self, root: int = ROOT) -> Iterator[tuple[int, int]]:
        """Each node with its depth below `root`, in reading order: a node, then its branches."""
        stack = [(root, 0)]
        while stack:
            node, depth = stack.pop()
            yield node, depth
            stack.extend((child, depth + 1) for child in reversed(list(self.graph.succ[node])))

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to `node`."""
        nodes = [node]
        while (parent := self.parent(nodes[-1])) is not None:
            nodes.append(parent)
        return nodes[::-1]

    @cached_property
    def leaves(self) -> list[int]:
        return [node for node, _ in self.walk() if self.is_leaf(node)]

    @cached_property
    def depth(self) -> int:
        return max(depth for _, depth in self.walk())

    @cached_property
    def tested(self) -> list[Feature]:
        """The columns that some decision tests, in column order."""
        names = {node.get("feature") for node in self.graph.nodes.values()}
        return [feature for name, feature in self.features.items() if name in names]

    def check_node(self, node: Any) -> int:
        """A node id that a user gave."""
        if isinstance(node, bool) or node not in self.graph:
            raise GraphtreeError(f"The tree has no node {node!r}. to_text() shows the node ids.")
        return int(node)

    def check_feature(self, feature: Any) -> Feature:
        """The column that a user gave by name or position."""
        return self.features[find_column(feature, list(self.features))]

    def check_class(self, label: Any) -> Value:
        return find_class(label, self.classes)

    def copy_graph(self) -> Graph:
        """A copy that shares no list or dict with this tree, as `graph.copy()` would."""
        graph = Graph()
        graph.graph.update(copy.deepcopy(self.graph.graph))
        graph.add_nodes_from((node, _copied(data)) for node, data in self.graph.nodes(data=True))
        graph.add_edges_from((parent, child, _copied(data)) for parent, child, data in self.graph.edges(data=True))
        return graph


def _copied(attributes: Attributes) -> Attributes:
    return {
        name: value.copy() if name in ("counts", "probabilities", "values") else copy.deepcopy(value)
        for name, value in attributes.items()
    }


def find_class(label: Any, classes: list[Value]) -> Value:
    """The class that a user named, in the tree's own type: `"1"` finds the class 1."""
    wanted = None if label is None else plain(label, "class")
    if wanted in classes:
        return classes[classes.index(wanted)]
    for known in classes:
        if wanted is not None and spelling(known) == spelling(wanted):
            return known
    raise unknown("class", label, classes)
