"""The graph as GraphML, whose attributes hold only text, numbers and bools, of one type for each name."""

import io
import json
import re
from collections.abc import Sequence
from typing import Any

import networkx as nx

from graphtree.export.migrations import FORMAT, FORMAT_KEY
from graphtree.files import PathLike, write_atomically
from graphtree.text import exact, printable
from graphtree.tree import Records, Tree

# XML cannot hold the first kind at all, and readers turn a carriage return into a line feed.
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# networkx would take these for GraphML's own.
RESERVED = ("id", "node_default", "edge_default")


def write_graphml(tree: Tree, path: PathLike) -> None:
    """Write the graph. None is left out, and lists and dicts become JSON text."""
    attributes, nodes, edges = tree.records()
    graph = Records(
        _flattened([[{**attributes, FORMAT_KEY: FORMAT}]])[0][0], _flattened(nodes), _flattened(edges)
    ).to_graph()
    content = io.BytesIO()
    nx.write_graphml_xml(graph, content)
    write_atomically(path, content.getvalue())


def _flattened(records: Sequence[Sequence[Any]]) -> list[Any]:
    """Each record ends in its attributes."""
    types: dict[str, set[type]] = {}
    for *_, attributes in records:
        for name, value in attributes.items():
            if value is not None:
                too_long = isinstance(value, int) and abs(value) >= 2**63
                types.setdefault(name, set()).add(str if too_long else type(value))
    return [
        (
            *ids,
            {
                f"{name}_" if name in RESERVED else xml_text(name): _converted(value, types[name])
                for name, value in attributes.items()
                if value is not None
            },
        )
        for *ids, attributes in records
    ]


def _converted(value: Any, types: set[type]) -> Any:
    if types in ({bool}, {int}):
        return value
    if types <= {int, float}:
        return float(value)
    if isinstance(value, list | dict):
        return _NOT_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))
    return xml_text(exact(value))


def xml_text(text: str) -> str:
    return _NOT_XML.sub(lambda match: printable(match[0]), text)
