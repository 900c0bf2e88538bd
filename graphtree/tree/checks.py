"""From any graph to a tree, or to a refusal that names the node at fault."""

from collections.abc import Hashable, Mapping
from numbers import Integral
from typing import Any, get_args

import networkx as nx

from graphtree.errors import GraphtreeError, GraphtreeTypeError, listing, unknown
from graphtree.limits import MAX_CLASSES, MAX_NODE_COUNTS, MAX_NODES, check_limit
from graphtree.table.schema import Task
from graphtree.table.values import Value, in_order
from graphtree.tree.attributes import blaming, extras, flag, is_number, scalar, scalars
from graphtree.tree.checked_edges import Branches, checked_branches
from graphtree.tree.checked_features import Columns
from graphtree.tree.checked_nodes import Classes, checked_node, pin_relabelled
from graphtree.tree.model import ROOT, Attributes, Graph, Tree

Nodes = dict[Hashable, Attributes]
_KNOWN = frozenset(
    {"target", "task", "classes", "costs", "algorithm", "criterion", "features", "positional", "left_out"}
)
_SMALLER = "Use a smaller tree."


def checked_tree(graph: Any, task: Task | None = None) -> Tree:
    """A tree that shares nothing with `graph`, with what the graph leaves out filled in.

    `task` is what the caller needs. Without it the graph says, or else its predictions do.
    """
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise GraphtreeTypeError(f"A tree is a networkx.DiGraph, not a {type(graph).__name__}.")
    check_limit(len(graph), MAX_NODES, "nodes", _SMALLER)
    given: Nodes = dict(graph.nodes(data=True))
    children: dict[Hashable, Branches] = dict(graph.adjacency())
    root = _root(children)

    with blaming("The graph"):
        columns = Columns(graph.graph.get("features"))
    tested = _tested_columns(given, children, root, columns)
    features, described = columns.finish()
    with blaming("The graph"):
        task = _task(graph.graph, task, [given[name] for name in given if name not in tested])
        declared = graph.graph.get("classes")
        labels = [] if declared is None else scalars(declared, "`classes`")
    classes = Classes(_classes(labels, given) if task == "classification" else [])
    with blaming("The graph"):
        attributes = _graph_attributes(graph.graph, task, classes, described)

    nodes: Nodes = {}
    branches: dict[Hashable, Branches] = {}
    try:
        for name, node in given.items():
            nodes[name] = checked_node(node, tested.get(name), classes)
        for name, column in tested.items():
            branches[name] = checked_branches(features[column], children[name], nodes)
    except GraphtreeError as error:
        raise _at(name, error) from None
    if classes.labels:
        costs = attributes["costs"] or dict.fromkeys(classes.labels, 1.0)
        pin_relabelled(nodes.values(), classes, list(costs.values()))
    return Tree(_assembled(attributes, nodes, branches, root))


def _at(name: Hashable, error: GraphtreeError) -> GraphtreeError:
    return GraphtreeError(f"Node {name!r}: {error}")


def _root(children: Mapping[Hashable, Branches]) -> Hashable:
    if not children:
        raise GraphtreeError("The graph has no nodes.")
    parents: dict[Hashable, Hashable] = {}
    for name, below in children.items():
        for child in below:
            if child in parents:
                raise GraphtreeError(
                    f"Node {child!r} has two parents, {parents[child]!r} and {name!r}. In a tree, branches "
                    "neither meet again nor form a cycle: give each branch a node of its own."
                )
            parents[child] = name
    roots = [name for name in children if name not in parents]
    if len(roots) > 1:
        raise GraphtreeError(
            f"The graph has more than one root: no edge leads to nodes {listing(roots)}. Join or remove the extra ones."
        )
    reached = set(_reading_order(children, roots[0]) if roots else ())
    if len(reached) < len(children):
        # Every node that is left has a parent, so going up from one must come round.
        name = next(name for name in children if name not in reached)
        while name not in reached:
            reached.add(name)
            name = parents[name]
        raise GraphtreeError(f"Node {name!r} is on a cycle: following its edges leads back to it.")
    return roots[0]


def _reading_order(children: Mapping[Hashable, Branches], root: Hashable) -> list[Hashable]:
    order, stack = [], [root]
    while stack:
        order.append(stack.pop())
        stack += reversed(list(children.get(order[-1], ())))
    return order


def _tested_columns(
    given: Nodes, children: Mapping[Hashable, Branches], root: Hashable, columns: Columns
) -> dict[Hashable, str]:
    """Each decision's column. A node without children is a leaf, whatever else it says."""
    tested = {}
    try:
        for name in _reading_order(children, root):
            if not children[name]:
                if given[name].get("prediction") is None:
                    raise GraphtreeError("it has no branches, so it is a leaf and needs a `prediction`.")
            elif given[name].get("feature") is None:
                raise GraphtreeError("it has branches, so it needs a `feature`: the column that it tests.")
            else:
                tested[name] = columns.note(given[name]["feature"], list(children[name].values()))
    except GraphtreeError as error:
        raise _at(name, error) from None
    return tested


def _task(attributes: Attributes, wanted: Task | None, leaves: list[Attributes]) -> Task:
    stated = _text(attributes, "task")
    if stated is None and attributes.get("classes") is not None:
        stated = "classification"
    if stated is None:
        predictions = [leaf["prediction"] for leaf in leaves]
        means = all(map(is_number, predictions)) and not all(isinstance(p, Integral) for p in predictions)
        return wanted or ("regression" if means else "classification")
    if stated not in get_args(Task):
        raise unknown("task", stated, get_args(Task))
    if wanted not in (None, stated):
        estimator = "RegressionTree" if stated == "regression" else "DecisionTree"
        raise GraphtreeError(f"it is a {stated} tree. Give it to a {estimator}.")
    return "regression" if stated == "regression" else "classification"


def _classes(declared: list[Value], nodes: Nodes) -> list[Value]:
    if len(set(declared)) < len(declared):
        raise GraphtreeError(f"The graph: `classes` has a class twice: {listing(declared)}.")
    found: set[Value] = set()
    for name, node in {} if declared else nodes.items():
        try:
            if node.get("prediction") is not None:
                found.add(scalar(node["prediction"], "`prediction`"))
            for key in ("counts", "probabilities"):
                if isinstance(node.get(key), Mapping):
                    found.update(scalar(label, f"each key of `{key}`") for label in node[key])
        except GraphtreeError as error:
            raise _at(name, error) from None
    labels = declared or in_order(found)
    check_limit(len(labels), MAX_CLASSES, "classes", "If the target is a quantity, use RegressionTree.")
    check_limit(len(labels) * len(nodes), MAX_NODE_COUNTS, "class counts", _SMALLER)
    return labels


def _graph_attributes(given: Attributes, task: Task, classes: Classes, features: list[Attributes]) -> Attributes:
    costs, left_out, target = given.get("costs"), given.get("left_out"), _text(given, "target")
    if costs is not None:
        if not classes.labels:
            raise GraphtreeError("a regression tree has no `costs`.")
        # Wider than the `costs` parameter allows, as "balanced" costs are ratios of weights.
        costs = classes.numbers(costs, "`costs`", 1e-200, 1e200, absent=1)
        costs = {label: float(cost) for label, cost in costs.items()}
    return {
        "target": "y" if target is None else target,
        "task": task,
        "classes": classes.labels or None,
        "costs": costs,
        "algorithm": _text(given, "algorithm"),
        "criterion": _text(given, "criterion"),
        "features": features,
        "positional": flag(given.get("positional"), "`positional`"),
        "left_out": [] if left_out is None else [str(name) for name in scalars(left_out, "`left_out`")],
    } | extras(given, _KNOWN)


def _text(attributes: Attributes, name: str) -> str | None:
    return None if attributes.get(name) is None else str(scalar(attributes[name], f"`{name}`"))


def _assembled(attributes: Attributes, nodes: Nodes, branches: Mapping[Hashable, Branches], root: Hashable) -> Graph:
    order = _reading_order(branches, root)
    if all(map(_is_id, order)) and root == ROOT:
        ids = {name: int(name) for name in order}  # type: ignore[call-overload]
    else:
        ids = {name: position for position, name in enumerate(order)}
    graph = Graph()
    graph.graph.update(attributes)
    graph.add_nodes_from((ids[name], nodes[name]) for name in order)
    graph.add_edges_from(
        (ids[name], ids[child], edge) for name, below in branches.items() for child, edge in below.items()
    )
    return graph


def _is_id(name: Any) -> bool:
    """An integer that JavaScript and NumPy both hold exactly."""
    return isinstance(name, int | Integral) and not isinstance(name, bool) and 0 <= int(name) < 2**53
