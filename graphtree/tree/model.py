"""The model: one graph, and typed, read-only views of it. docs/graph.md lists its attributes."""

import copy
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx

from graphtree.errors import GraphtreeError, Hint
from graphtree.language import Language, find_language
from graphtree.outcomes import favouring, kind_of
from graphtree.table import PROFILE, Feature, Value, find_column
from graphtree.text import rate_decimals
from graphtree.tree.edits import line_of, without_untested_values
from graphtree.tree.measures import Measure, measures_of
from graphtree.tree.other_categories import without_others
from graphtree.tree.routing import FlatTree, flatten
from graphtree.tree.split import Branch, Split

if TYPE_CHECKING:
    Graph = nx.DiGraph[int]
else:
    Graph = nx.DiGraph

Attributes = dict[str, Any]
ROOT = 0
# A decision's attributes that only CHAID gives it.
TEST_FIGURES = ("statistic", "df", "p_value", "residual_df")


class Node(NamedTuple):
    """A node's attributes, with None for those that it lacks: a tree written by hand has no figures."""

    label: str
    prediction: Any  # a class, or a number
    rows: float | None  # observations
    impurity: float | None
    counts: Mapping[Value, float] | None
    probabilities: Mapping[Value, float] | None
    pinned: bool | None  # a leaf whose prediction was set by hand
    forced: bool | None  # a decision whose split was set by hand
    gain: float | None  # a decision's score, by the tree's criterion
    mean: float | None  # of a regression's rows, where the prediction was not taken from them
    sums: Mapping[str, float] | None  # of an outcome that is neither classes nor a mean
    action: str | None  # of a leaf: what is done with its rows
    measures: Mapping[str, list[float]] | None  # each one's sums
    # CHAID's test of a decision: chi-square or, with `residual_df`, F. The p-value is adjusted.
    statistic: float | None
    df: int | None
    p_value: float | None
    residual_df: float | None
    curve: Mapping[str, Any] | None  # what such an outcome keeps that does not add up, such as a survival curve
    # Only weights and groups give these. tally.py says what they are.
    weight: float | None
    effective_rows: float | None
    effective_total: float | None
    groups: int | None
    unweighted: Mapping[str, Any] | None

    @classmethod
    def of(cls, attributes: Mapping[str, Any]) -> "Node":
        return cls._make(map(attributes.get, cls._fields))

    @property
    def mass(self) -> float | None:
        """What its counts, rate and mean are of: its weight, or without weights its rows."""
        return self.rows if self.weight is None else self.weight

    @property
    def outputs(self) -> list[float]:
        """The class probabilities in the order of the classes, or the mean alone."""
        return list(self.probabilities.values()) if self.probabilities else [self.prediction]


class Records(NamedTuple):
    """Every attribute of a graph, in preorder, for writing it out."""

    graph: Mapping[str, Any]
    nodes: list[tuple[int, Mapping[str, Any]]]
    edges: list[tuple[int, int, Mapping[str, Any]]]

    def to_graph(self) -> Graph:
        graph = Graph()
        graph.graph.update(self.graph)
        graph.add_nodes_from(self.nodes)  # type: ignore[arg-type]
        graph.add_edges_from(self.edges)  # type: ignore[arg-type]
        return graph


class TreeView:
    """Reads a complete graph. It remembers nothing of the nodes, so it also serves one that is being edited."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        given = graph.graph
        self.task: str = given["task"]
        self.target: str = given["target"]
        self.outcome = kind_of(self.task).of_graph(given, graph.nodes[ROOT])
        self.classes = self.outcome.classes
        self.positive: Value | None = given.get("positive")  # the event, of two classes
        self.algorithm: str | None = given["algorithm"]  # None if written by hand
        self.left_out: list[str] = given.get("left_out", [])
        # Trained without column names, so a table's columns may be taken in order.
        self.positional: bool = given.get("positional", False)
        # The roles that training had, each with its column if that had a name.
        self.roles: dict[str, str | None] = given.get("roles", {})

    def __len__(self) -> int:
        return len(self._graph)

    def __contains__(self, node: object) -> bool:
        return node in self._graph

    def __iter__(self) -> Iterator[int]:
        return iter(self._graph)

    @property
    def is_weighted(self) -> bool:
        return "sample_weight" in self.roles

    @property
    def costs(self) -> list[float]:
        """The cost of missing each class, in the order of `classes`."""
        return [float((self._graph.graph["costs"] or {}).get(label, 1)) for label in self.classes]

    @cached_property
    def features(self) -> dict[str, Feature]:
        rows = self.node(ROOT).rows
        return {entry["name"]: Feature.from_attributes(entry, rows) for entry in self._graph.graph["features"]}

    @cached_property
    def measures(self) -> list[Measure]:
        return measures_of(self._graph.graph.get("measures"), self.outcome)

    @cached_property
    def language(self) -> Language:
        return find_language(self._graph.graph.get("language", "en"))

    @property
    def decision_costs(self) -> list[float]:
        """What `least_costly` takes."""
        return favouring(self.costs, self.classes, self.positive)

    def attribute(self, name: str) -> Any:
        """One of the graph's own attributes, or None."""
        return copy.deepcopy(self._graph.graph.get(name))

    def node(self, node: int) -> Node:
        return Node.of(self._graph.nodes[node])

    def split(self, decision: int) -> Split:
        feature = self.features[self._graph.nodes[decision]["feature"]]
        edges = self._graph.succ[decision]
        return Split(feature, {child: Branch.from_edge(feature, edge) for child, edge in edges.items()})

    def children(self, node: int) -> list[int]:
        return list(self._graph.succ[node])

    def is_leaf(self, node: int) -> bool:
        return "feature" not in self._graph.nodes[node]

    def parent(self, node: int) -> int | None:
        return next(iter(self._graph.pred[node]), None)

    def walk(self, root: int = ROOT) -> Iterator[tuple[int, int]]:
        """Each node with its depth below `root`, in preorder: a node, then its branches."""
        stack = [(root, 0)]
        while stack:
            node, depth = stack.pop()
            yield node, depth
            stack.extend((child, depth + 1) for child in reversed(self.children(node)))

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to `node`."""
        nodes = [node]
        while (parent := self.parent(nodes[-1])) is not None:
            nodes.append(parent)
        return nodes[::-1]

    def records(self) -> Records:
        nodes = [(node, self._graph.nodes[node]) for node, _ in self.walk()]
        edges = [(node, child, edge) for node, _ in nodes for child, edge in self._graph.succ[node].items()]
        return Records(self._graph.graph, [*nodes], [*edges])

    def check_node(self, node: Any) -> int:
        """A node id that a user gave."""
        if isinstance(node, bool) or node not in self:
            raise GraphtreeError(f"The tree has no node {node!r}.", Hint.SHOW_NODE_IDS)
        return int(node)

    def check_roles(self, found: Container[str]) -> None:
        """Refuse rows that lack one of the outcome's own roles, as their target would then mean something else."""
        for role in self.outcome.roles:
            if role in self.roles and role not in found:
                column = f"add the column {self.roles[role]!r}, or " if self.roles[role] else ""
                raise GraphtreeError(
                    f"Training had each row's {role}, and these rows need it too: {column}pass {role}."
                )

    def check_feature(self, feature: Any) -> Feature:
        """The column that a user gave by name or position."""
        return self.features[find_column(feature, list(self.features))]


class Tree(TreeView):
    """Owns a graph that nothing changes afterwards, so whatever is derived from it stays true. Make one by `of`."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        # A single row asks for the same few nodes again and again.
        self.node, self.split = cache(self.node), cache(self.split)  # type: ignore[method-assign]

    @classmethod
    def of(cls, graph: Graph, is_shared: bool = True) -> "Tree":
        """Every fit, edit and load ends here, so this is where a column that no decision tests loses its values.

        A graph that the learner did not build comes by way of `checks.checked_tree`.
        """
        graph = without_others(graph, is_shared)
        attributes, tested = graph.graph, _tested_names(graph)
        attributes["features"] = [
            entry if entry["name"] in tested else {key: value for key, value in entry.items() if key not in PROFILE}
            for entry in attributes["features"]
        ]
        if "edit_calls" in attributes:
            attributes["edit_calls"] = without_untested_values(attributes["edit_calls"], tested)
            attributes["edits"] = [*map(line_of, attributes["edit_calls"])]
        return cls(graph)

    def __reduce__(self) -> tuple[type["Tree"], tuple[Graph]]:
        return Tree, (self._graph,)

    def in_language(self, code: object) -> "Tree":
        """The same tree, with that language for all that is read of it."""
        language = find_language(code)
        if language is self.language:
            return self
        if language not in self._translations:
            graph = copy.copy(self._graph)  # The nodes and edges never change, so they are shared.
            graph.graph = {name: value for name, value in self._graph.graph.items() if name != "language"}
            if language.code != "en":
                graph.graph["language"] = language.code
            self._translations[language] = Tree(graph)
        return self._translations[language]

    @cached_property
    def _translations(self) -> dict[Language, "Tree"]:
        return {}

    def as_mappings(self) -> tuple[Mapping[int, Attributes], Mapping[int, Mapping[int, Attributes]]]:
        """Each node's attributes, and each one's edges by child: to compare with another graph, and not to change."""
        return dict(self._graph.nodes.items()), dict(self._graph.adjacency())

    @cached_property
    def decisions(self) -> frozenset[int]:
        return frozenset(node for node, children in self._graph.adjacency() if children)

    @cached_property
    def flat(self) -> FlatTree:
        return flatten(TreeView(self._graph))  # A plain view, so that a large tree's splits are not all kept.

    @cached_property
    def leaves(self) -> list[int]:
        return [node for node, _ in self.walk() if self.is_leaf(node)]

    @cached_property
    def has_actions(self) -> bool:
        return any("action" in node for node in self._graph.nodes.values())

    @cached_property
    def depth(self) -> int:
        return max(depth for _, depth in self.walk())

    @cached_property
    def tested(self) -> list[Feature]:
        """The columns that some decision tests, in column order."""
        names = _tested_names(self._graph)
        return [feature for name, feature in self.features.items() if name in names]

    @cached_property
    def divides_rows(self) -> bool:
        return bool(self._dividing)

    @cached_property
    def overruled(self) -> list[int]:
        """The leaves that were relabelled against their probabilities."""
        pinned = (leaf for leaf in self.leaves if self._graph.nodes[leaf].get("pinned"))
        return [leaf for leaf in pinned if self.outcome.votes(self.node(leaf)) != self.node(leaf).outputs]

    @cached_property
    def divides_missing(self) -> bool:
        """Whether it divides rows on a column that had missing values in training."""
        return any(self.features[name].has_missing for name in self._dividing)

    @cached_property
    def _dividing(self) -> set[str]:
        edges = self._graph.edges(data=True)
        return {self._graph.nodes[node]["feature"] for node, _, edge in edges if 0 < edge["missing_share"] < 1}

    @cached_property
    def rate_decimals(self) -> int:
        """The decimals of a per cent that tell apart the leaves that predict the same class."""
        rates: dict[Value, list[float]] = {}
        for node in self._graph.nodes.values():
            if "feature" not in node and (total := sum(node.get("counts", {}).values())):
                rates.setdefault(node["prediction"], []).append(node["counts"][node["prediction"]] / total)
        counts = (self.node(ROOT).counts or {}).values()
        return rate_decimals(rates.values(), max(counts, default=0) / (sum(counts) or 1))

    def copy_graph(self) -> Graph:
        """A copy that shares no list or dict with this tree, as `graph.copy()` would."""
        nodes = [(node, _copied(attributes)) for node, attributes in self._graph.nodes(data=True)]
        edges = [(parent, child, _copied(attributes)) for parent, child, attributes in self._graph.edges(data=True)]
        return Records(copy.deepcopy(self._graph.graph), nodes, edges).to_graph()


def _tested_names(graph: Graph) -> set[str | None]:
    return {node.get("feature") for node in graph.nodes.values()}


# Several times faster than a deep copy, for what every node or edge has.
_COPIERS: dict[str, Callable[[Any], Any]] = dict.fromkeys(("counts", "probabilities", "values"), copy.copy) | {
    "measures": lambda sums: {name: own.copy() for name, own in sums.items()}
}


def _copied(attributes: Attributes) -> Mapping[str, Any]:
    return attributes | {
        name: _COPIERS.get(name, copy.deepcopy)(value)
        for name, value in attributes.items()
        if type(value) in (list, dict)
    }
