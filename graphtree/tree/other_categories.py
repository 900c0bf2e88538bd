"""A model does not name those of a column's many categories that go wherever a new one would go.

Such a column may hold people's addresses. One of few categories keeps them all, to tell a new one from a known one.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from graphtree.table import PROFILE, Feature, Value
from graphtree.text import exact
from graphtree.tree.split import Branch

if TYPE_CHECKING:
    from graphtree.tree.model import Graph

Edges = list[dict[str, Any]]  # of one decision


def without_others(graph: "Graph", is_shared: bool = True) -> "Graph":
    """The graph without them: a copy if it `is_shared`, as with the editor. Rows go as before."""
    many = list(_columns_of_many(graph))
    graph = graph.copy() if many and is_shared else graph
    entries = list(graph.graph["features"])
    for position, feature in many:
        tests = (node for node, attributes in graph.nodes.items() if attributes.get("feature") == feature.name)
        decisions = [[*graph.succ[node].values()] for node in tests]
        named = _naming(feature, _needed(feature, decisions))
        if len(named.categories) < len(feature.categories):
            own = {key: value for key, value in entries[position].items() if key not in PROFILE}
            entries[position] = own | named.to_attributes()
            for edge in chain.from_iterable(decisions):
                _list(edge, named, [category for category in edge["values"] if category in named.codes])
    graph.graph["features"] = entries
    return graph


def list_others(graph: "Graph", named: Mapping[str, Feature]) -> None:
    """Put back those that the graph's columns have gained since they were `named`, on the edges that they take.

    The editor then shows and moves them as any other category, and they stay when missing values are moved.
    """
    for _, feature in _columns_of_many(graph):
        if feature.name not in named or not named[feature.name].has_others:
            continue
        others = feature.codes.keys() - named[feature.name].codes.keys()
        waiting = [0]
        while waiting:
            node = waiting.pop()
            is_tested = graph.nodes[node].get("feature") == feature.name
            for child, edge in graph.succ[node].items():
                if is_tested and edge["missing_share"] == 1:
                    _list(edge, feature, sorted([*edge["values"], *others], key=feature.codes.__getitem__))
                if not is_tested or edge["missing_share"]:
                    waiting.append(child)


def _columns_of_many(graph: "Graph") -> Iterator[tuple[int, Feature]]:
    """The tested ones, each with its position."""
    listing = [(place, entry) for place, entry in enumerate(graph.graph["features"]) if entry.get("categories")]
    tested = {node.get("feature") for node in graph.nodes.values()} if listing else set()
    for position, entry in listing:
        if entry["name"] in tested and (feature := Feature.from_attributes(entry, graph.nodes[0].get("rows"))).has_many:
            yield position, feature


def _list(edge: dict[str, Any], feature: Feature, categories: list[Value]) -> None:
    edge.update(Branch(feature, tuple(categories), None, edge["missing_share"]).to_edge())


def _needed(feature: Feature, decisions: list[Edges]) -> set[Value]:
    """The categories that some decision sends another way than a new one."""
    needed: set[Value] = set()
    for edges in decisions:
        # Only one edge may list nothing.
        has_empty = not all(edge["values"] for edge in edges)
        needed.update(value for edge in edges if has_empty or edge["missing_share"] < 1 for value in edge["values"])
    # Text among numbers, or a number among texts, would be refused as a wrong column.
    types = {isinstance(category, str) for category in needed}
    return needed | {category for category in feature.categories if isinstance(category, str) not in types}


def _naming(feature: Feature, needed: set[Value]) -> Feature:
    """The column with those categories, and any that would be taken for one of them, as `7` would for `007`."""
    cells = [*zip(feature.categories, feature.categories, strict=True), *feature.spellings]
    while True:
        named = replace(
            feature,
            categories=tuple(category for category in feature.categories if category in needed),
            spellings=tuple((cell, category) for cell, category in feature.spellings if category in needed),
            has_others=True,
        )
        folded = set(map(_folded, needed))
        others = ((cell, own) for cell, own in cells if own not in needed)
        alike = {own for cell, own in others if _folded(cell) in folded or _is_retyped_as(cell, named)}
        if not alike:
            return named
        needed = needed | alike


def _is_retyped_as(cell: Value, feature: Feature) -> bool:
    """Whether a cell is how a loader may write one of the categories. Words never are, and are the most by far."""
    is_word = isinstance(cell, str) and cell[:1].isalpha() and cell.lower() not in ("true", "false")
    return not is_word and not math.isnan(feature.encode(cell))


def _folded(cell: Value) -> str:
    """What the spellings have in common that the file reader merges."""
    return " ".join(exact(cell).casefold().split())
