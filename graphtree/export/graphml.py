"""The graph as GraphML, whose attributes hold only text, numbers and bools, of one type for each name."""

import io
import json
import re
from typing import Any

import networkx as nx

from graphtree.files import PathLike, write_atomically
from graphtree.text import exact, printable
from graphtree.tree.model import Attributes, Graph, Tree

# XML cannot hold the first kind at all, and readers turn a carriage return into a line feed.
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# networkx would take these for GraphML's own.
_RESERVED = ("id", "node_default", "edge_default")


def write_graphml(tree: Tree, path: PathLike) -> None:
    """None is left out, and lists and dicts become JSON text."""
    nodes = [node for node, _ in tree.walk()]
    edges = [(node, child) for node in nodes for child, _ in tree.branches(node)]
    graph = Graph()
    graph.graph.update(*_flattened([tree.graph.graph]))
    graph.add_nodes_from(zip(nodes, _flattened([tree.node(node) for node in nodes]), strict=True))
    attributes = _flattened([tree.graph.edges[edge] for edge in edges])
    graph.add_edges_from((*edge, flat) for edge, flat in zip(edges, attributes, strict=True))
    content = io.BytesIO()
    nx.write_graphml_xml(graph, content)
    write_atomically(path, content.getvalue())


def _flattened(owners: list[Attributes]) -> list[Attributes]:
    types: dict[str, set[type]] = {}
    for attributes in owners:
        for name, value in attributes.items():
            if value is not None:
                too_long = isinstance(value, int) and abs(value) >= 2**63
                types.setdefault(name, set()).add(str if too_long else type(value))
    return [
        {
            f"{name}_" if name in _RESERVED else _text(name): _converted(value, types[name])
            for name, value in attributes.items()
            if value is not None
        }
        for attributes in owners
    ]


def _converted(value: Any, types: set[type]) -> Any:
    if types in ({bool}, {int}):
        return value
    if types <= {int, float}:
        return float(value)
    if isinstance(value, list | dict):
        return _NOT_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))
    return _text(exact(value))


def _text(text: str) -> str:
    return _NOT_XML.sub(lambda match: printable(match[0]), text)
