"""What people do to the graph that `getTree` gave them, before `setTree` checks it.

A `label` or `kind` is derived, so a change to one alone would be lost: it is refused. A branch that was removed
leaves its siblings incomplete: they are mended.
"""

from collections.abc import Iterable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

import networkx as nx

from graphtree.errors import GraphtreeError, GraphtreeTypeError
from graphtree.text import exact
from graphtree.tree.attributes import SLACK, is_number
from graphtree.tree.checks import checked_tree
from graphtree.tree.measures import drop_measures
from graphtree.tree.model import ROOT, Attributes, Graph, Tree
from graphtree.tree.nested import graph_of_nested

# A label may differ from its prediction because either was changed. Only the tree that it came from tells which.
_origins: "WeakKeyDictionary[Graph, Tree]" = WeakKeyDictionary()


def lend_graph(tree: Tree) -> Graph:
    """A copy for the user to change."""
    graph = tree.copy_graph()
    _origins[graph] = tree
    return graph


def given_tree(given: Any, task: str, earlier: Tree | None, chosen: Mapping[str, Any] | None = None) -> Tree:
    """A tree from a graph, a nested dict, or a lone leaf's prediction. `earlier` is the tree that it replaces."""
    if isinstance(given, str) and given.lower().endswith((".json", ".graphml")):
        raise GraphtreeTypeError(f"A tree is a networkx.DiGraph or a nested dict. Open {given!r} with graphtree.load.")
    if isinstance(given, Mapping | str | bool) or is_number(given):
        return checked_tree(graph_of_nested(given, earlier), task, chosen)
    # One that was written from nothing has no `task`, and its labels are its writer's own affair.
    if isinstance(given, nx.DiGraph) and not given.is_multigraph() and "task" in given.graph:
        origin = _origins.get(given)
        _refuse_derived_changes(given, origin)
        tree = checked_tree(_mended(given, origin), task, chosen)
        if tree.measures and (before := origin or earlier) and _is_rerouted(tree, before):
            drop_measures(graph := tree.copy_graph(), "a decision was changed")
            return Tree.of(graph)
        return tree
    return checked_tree(given, task, chosen)


def _is_rerouted(tree: Tree, before: Tree) -> bool:
    """Whether some decision has its sums from before, but another test."""

    def test(of: Tree, node: int) -> list[Any]:
        return [(child, each.label, each.missing_share) for child, each in of.split(node).branches.items()]

    return any(
        tree.node(node).measures == before.node(node).measures
        and (tree.node(node).label, test(tree, node)) != (before.node(node).label, test(before, node))
        and all(
            tree.node(child).measures == before.node(child).measures for child in tree.children(node) if child in before
        )
        for node in tree.decisions & before.decisions
    )


def _refuse_derived_changes(graph: Graph, origin: Tree | None) -> None:
    old_nodes, old_edges = origin.as_mappings() if origin else ({}, {})
    edges = dict(graph.adjacency())
    for node, now in graph.nodes(data=True):
        is_leaf = not edges[node]
        if advice := _lost_kind(now, is_leaf) or _lost_label(now, old_nodes.get(node), is_leaf):
            raise GraphtreeError(f"Node {node!r}: {advice}")
    for parent, child, new in graph.edges(data=True):
        old = old_edges.get(parent, {}).get(child)
        if old and _has_only_a_new_label(new, old, ("values", "low", "high")):
            condition = "`values`" if "values" in old else "`low` and `high`, and those of its neighbour"
            raise GraphtreeError(
                f"Node {parent!r}: the `label` of the edge to node {child!r} only describes its condition, so "
                f"{new['label']!r:.60} would be lost. Change its {condition} instead."
            )


def _lost_kind(node: Attributes, is_leaf: bool) -> str:
    """A kind that is merely out of date comes with a label that is too."""
    kind, label = node.get("kind"), node.get("label")
    if not isinstance(kind, str) or not isinstance(label, str):
        return ""
    if kind == ("leaf" if is_leaf else "decision"):
        return ""
    lost = f"`kind` only describes a node, so {kind!r:.60} would be lost."
    if not is_leaf and label == node.get("feature"):
        return (
            f"{lost} To make it a leaf, remove what is below it: graph.remove_nodes_from(nx.descendants(graph, node))."
        )
    if is_leaf and "feature" not in node and (kind != "decision" or label == exact(node.get("prediction"))):
        return f"{lost} To make it a decision, give it a `feature` and edges."
    return ""


def _lost_label(now: Attributes, before: Mapping[str, Any] | None, is_leaf: bool) -> str:
    if before is not None:
        is_lost = is_leaf == ("feature" not in before) and _has_only_a_new_label(now, before, ("feature", "prediction"))
    else:
        is_lost = is_leaf and _is_against_its_figures(now)
    if not is_lost:
        return ""
    instead = (
        "Change its `prediction` instead."
        if is_leaf
        else "Change its `feature` instead, and to rename a column, its `name` in the graph's `features` too."
    )
    return f"`label` only describes a node, so {now['label']!r:.60} would be lost. {instead}"


def _has_only_a_new_label(now: Mapping[str, Any], before: Mapping[str, Any], sources: tuple[str, ...]) -> bool:
    if now.get("label") is None or _is_same(now["label"], before["label"]):
        return False
    return all(_is_same(now.get(name), before.get(name)) for name in sources)


def _is_same(one: Any, other: Any) -> bool:
    return type(one) is type(other) and bool(one == other)


def _is_against_its_figures(leaf: Attributes) -> bool:
    """Whether a leaf's counts and probabilities both vouch for its prediction, and not for its label."""
    label, prediction = leaf.get("label"), exact(leaf.get("prediction"))
    if label is None or "feature" in leaf or leaf.get("kind") != "leaf" or exact(label) == prediction:
        return False
    figures = [leaf.get(name) for name in ("counts", "probabilities")]
    return all(
        isinstance(sizes, dict)
        and sizes
        and all(map(is_number, sizes.values()))
        and exact(max(sizes, key=sizes.__getitem__)) == prediction
        for sizes in figures
    )


def _mended(graph: Graph, origin: Tree | None) -> Graph:
    """The values of a branch that is gone take its siblings. A decision with one branch left gives way to it."""
    nodes, old_edges = dict(graph.nodes.items()), origin.as_mappings()[1] if origin else None
    bereft = [
        node
        for node, children in graph.adjacency()
        if children
        and (
            _lacks_rows(nodes, node, children)
            if old_edges is None
            else children.keys() < old_edges.get(node, {}).keys()
        )
    ]
    tops = set(graph).difference([ROOT], *(children for _, children in graph.adjacency()))
    # A node of the user's own that lacks its edge is a fault, which the check names.
    loose = [node for node in tops if (node in origin if origin else "impurity" in graph.nodes[node])]
    if ROOT not in graph or graph.pred[ROOT]:
        loose = []
    if not (bereft or loose) or not nx.is_branching(graph):
        return graph
    graph = graph.copy()
    for top in loose:  # These hung from an edge or a node that was removed.
        graph.remove_nodes_from([top, *nx.descendants(graph, top)])
    for node in filter(graph.has_node, bereft):
        if len(graph.succ[node]) == 1:
            _bypass(graph, node)
        else:
            _close_gaps(list(graph.succ[node].values()))
            _reshare(list(graph.succ[node].values()))
    return graph


def _lacks_rows(nodes: Mapping[int, Attributes], node: int, children: Iterable[int]) -> bool:
    """Whether some of a decision's rows are in none of its children."""
    rows: list[Any] = [nodes[each].get("rows") for each in (node, *children)]
    return all(type(each) in (int, float) for each in rows) and sum(rows[1:]) < rows[0] * (1 - SLACK)


def _bypass(graph: Graph, decision: int) -> None:
    """The branches above keep their order, which is that of their edges."""
    (child,) = graph.succ[decision]
    for parent in list(graph.pred[decision]):
        edges = [(parent, child if each == decision else each, edge) for each, edge in graph.succ[parent].items()]
        graph.remove_edges_from(list(graph.out_edges(parent)))
        graph.add_edges_from(edges)
    graph.remove_node(decision)


def _close_gaps(edges: list[Attributes]) -> None:
    """An interval that is gone joins the one below it, or above it if it was the lowest."""
    intervals = [edge for edge in edges if "low" in edge or "high" in edge]
    for below, above in zip([None, *intervals], [*intervals, None], strict=True):
        if below is not None:
            below["high"] = None if above is None else above.get("low")
        elif above is not None:
            above["low"] = None


def _reshare(edges: list[Attributes]) -> None:
    """Scale the shares of missing values up to 1. If the lost branch took all, the check shares them out by rows."""
    shares: list[Any] = [edge.get("missing_share") for edge in edges]
    if all(map(is_number, shares)):
        for edge, share in zip(edges, shares, strict=True):
            edge["missing_share"] = share / sum(shares) if sum(shares) > 0 else None
