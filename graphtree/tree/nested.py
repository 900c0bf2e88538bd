"""From the textbook's nested dict, as `to_dict` gives it, to a graph that is yet to be checked."""

import re
from collections.abc import Mapping
from typing import Any

from graphtree.errors import GraphtreeError, listing
from graphtree.limits import MAX_NODES, check_limit
from graphtree.table import Value, check_writable, date_number, is_missing
from graphtree.tree.model import Attributes, Graph, Tree
from graphtree.tree.split import LOWEST

_INTERVAL = re.compile(r"(?:> (?P<low>[^,]+))?(?:(?(low), )(?:≤|<=) (?P<high>.+))?")
_SHAPE = "In a nested dict, a decision is {column: {branch: subtree, ...}}, and a leaf is its prediction"


def graph_of_nested(nested: Any, earlier: Tree | None) -> Graph:
    """A dict names no target, and only the columns that it tests. If `earlier` has all those, it gives the rest."""
    graph = Graph()
    categories = {feature.name: feature.codes for feature in earlier.tested if feature.categories} if earlier else {}
    stack: list[tuple[Any, int | None, Attributes, int]] = [(nested, None, {}, 0)]
    path: dict[int, None] = {}  # the identities of the dicts above
    while stack:
        subtree, parent, edge, depth = stack.pop()
        node = len(graph)
        # One dict may stand on many branches, so a small one can describe a vast tree.
        check_limit(node, MAX_NODES, "nodes", "Use a smaller tree.")
        graph.add_node(node)
        if parent is not None:
            graph.add_edge(parent, node, **edge)
        for part in [*(subtree if isinstance(subtree, Mapping) else [subtree]), *edge.get("values", ())]:
            check_writable(part, f"Node {node}: a name or value")
        if not isinstance(subtree, Mapping):
            graph.nodes[node]["prediction"] = subtree
            continue
        while len(path) > depth:
            path.popitem()
        if id(subtree) in path:
            raise GraphtreeError(f"Node {node}: the dict holds itself, so the tree has no end.")
        path[id(subtree)] = None
        column, branches = next(iter(subtree.items()), (None, None))
        if len(subtree) != 1 or not isinstance(branches, Mapping) or not branches:
            held = listing(subtree) if len(subtree) != 1 else f"no dict of branches under {column!r}"
            raise GraphtreeError(f"Node {node}: {_SHAPE}, but this one has {held or 'no key'}.")
        graph.nodes[node]["feature"] = column
        # Categories may be worded like intervals.
        are_known = column in categories and all(is_missing(key) or key in categories[column] for key in branches)
        edges = (None if are_known else _intervals(branches)) or map(_listing, branches)
        stack += reversed(
            [(below, node, each, depth + 1) for below, each in zip(branches.values(), edges, strict=True)]
        )
    tested = {str(node["feature"]) for node in graph.nodes.values() if "feature" in node}
    if earlier and tested <= earlier.features.keys():
        graph.graph.update(target=earlier.target, features=list(earlier.features), positional=earlier.positional)
    return graph


def _listing(key: Any) -> Attributes:
    if not isinstance(key, tuple):
        return {"values": [] if is_missing(key) else [key]}
    values = [value for value in key if value is not None]
    return {"values": values} | ({"missing_share": 1} if len(values) < len(key) else {})


def _intervals(branches: Mapping[Any, Any]) -> list[Attributes] | None:
    """The keys as edges with intervals. None unless each reads as one, or stands for the missing values."""
    edges = []
    for key in branches:
        if is_missing(key):
            edges.append(_listing(key))
        elif not isinstance(key, str):
            return None
        elif key in ("any value", "= -inf"):
            edges.append({"high": None if key == "any value" else LOWEST})
        elif key and (match := _INTERVAL.fullmatch(key)):
            try:
                edges.append({end: _threshold(text) for end, text in match.groupdict().items() if text})
            except (ValueError, OverflowError):
                return None
        else:
            return None
    return edges


def _threshold(text: str) -> Value:
    try:
        return max(float(text), LOWEST)
    except ValueError:
        date_number(text)
        return text
