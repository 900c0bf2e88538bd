"""Reading back what `to_graphml` wrote. GraphML has one plain type for each attribute, so types are restored."""

import io
import json
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx

from graphtree.errors import GraphtreeError
from graphtree.export.graphml import RESERVED, xml_text
from graphtree.text import exact
from graphtree.tree import Attributes, Graph

_BY_CLASS = ("costs", "class_weight", "counts", "probabilities")
# These hold a name or a value, even one that looks like JSON.
_SCALARS = frozenset({"target", "positive", "label", "feature", "prediction"})


def is_graphml(data: bytes) -> bool:
    return b"<graphml" in data[:2000] and data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def read_graphml(data: bytes) -> Graph:
    """A graph that is yet to be checked."""
    read = _parsed(data)
    graph = Graph()
    graph.graph.update(_unflattened(read.graph))
    classes, features = graph.graph.get("classes") or [], graph.graph.get("features")
    if not isinstance(features, list) or not all(isinstance(entry, dict) for entry in features):
        raise GraphtreeError("it is GraphML, but not from to_graphml(): it lacks the tree's `features`.")
    if not isinstance(classes, list):
        raise GraphtreeError("the file is damaged: its `classes` are not a list.")
    columns = {xml_text(str(entry.get("name"))): entry for entry in features}
    labels = {xml_text(exact(label)): label for label in classes}
    keys = {label if isinstance(label, str) else json.dumps(label): label for label in classes}

    def with_classes(attributes: Attributes) -> Attributes:
        for name in attributes.keys() & _BY_CLASS:
            if isinstance(sizes := attributes[name], dict):
                attributes[name] = {keys.get(key, key): size for key, size in sizes.items()}
        if isinstance(attributes.get("unweighted"), dict):
            with_classes(attributes["unweighted"])
        for name in attributes.keys() & {"prediction", "positive"}:
            if isinstance(attributes[name], str):
                attributes[name] = labels.get(attributes[name], attributes[name])
        return attributes

    with_classes(graph.graph)
    ids: dict[str, Any] = {name: int(name) if name.isdecimal() and len(name) < 17 else name for name in read}
    for name, given in read.nodes(data=True):
        node = with_classes(_unflattened(given))
        column = columns.get(node.get("feature", ""), {})
        graph.add_nodes_from([(ids[name], node | ({"feature": column.get("name")} if column else {}))])
    for parent, child, given in read.edges(data=True):
        edge = _unflattened(given)
        if "values" not in edge:
            is_number = columns.get(read.nodes[parent].get("feature"), {}).get("kind") == "number"
            edge |= {end: _threshold(edge.get(end), is_number) for end in ("low", "high")}
        graph.add_edges_from([(ids[parent], ids[child], edge)])
    return graph


def _parsed(data: bytes) -> Any:
    if b"<!DOCTYPE" in data:  # Its entities could fill the memory.
        raise GraphtreeError("it is GraphML with a DOCTYPE, which to_graphml() never writes.")
    try:
        read = nx.read_graphml(io.BytesIO(data))
    except (ParseError, nx.NetworkXError, ValueError, KeyError, TypeError) as error:
        raise GraphtreeError(f"the GraphML is cut off or damaged ({error}).") from None
    if not read.is_directed() or read.is_multigraph():
        raise GraphtreeError("the GraphML is not a tree: its edges must be directed, and none may be there twice.")
    return read


def _unflattened(attributes: Mapping[str, Any]) -> Attributes:
    renamed = {f"{name}_": name for name in RESERVED}
    return {
        renamed.get(name, name): value if name in _SCALARS else _from_json(value)
        for name, value in attributes.items()
        if name not in RESERVED
    }


def _from_json(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return value


def _threshold(value: Any, is_number: bool) -> Any:
    """A threshold in its own type. In a tree that also tests a date, every one was written as text."""
    try:
        return float(value) if is_number and isinstance(value, str) else value
    except ValueError:
        return value
