"""The model file: versioned JSON with a checksum. docs/exports.md describes the format."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from graphtree.errors import GraphtreeError, prefixing_errors, warn
from graphtree.export.graphml_reading import is_graphml, read_graphml
from graphtree.export.migrations import FORMAT, FORMAT_KEY, migrated
from graphtree.files import PathLike, expanded, write_atomically
from graphtree.learning.settings import ALGORITHMS, Settings
from graphtree.limits import MAX_NODES, check_limit
from graphtree.outcomes import Classes
from graphtree.tree import Graph, Records, Tree, checked_tree, plain_copy

NAME = "graphtree"
MAX_BYTES = 2**30
# JSON's keys are text, so a dict with other keys is written as {_PAIRS: [[key, value], ...]}.
_PAIRS = "$pairs"
_NESTED = (list, dict)
_CONTENT = {"parameters": dict, "graph": dict, "nodes": list, "edges": list}
_OF_OUTCOME = ("control", "positive")  # An uplift tree's parameters, without which a refit could swap its arms.
_SMALLER = "Limit the tree with max_depth or max_leaf_nodes."


def write_model(tree: Tree, parameters: Mapping[str, Any], path: PathLike) -> None:
    write_atomically(path, model_content(tree, parameters))


def model_content(tree: Tree, parameters: Mapping[str, Any]) -> bytes:
    """A line for each node and edge, so that versions of a model can be compared."""
    with prefixing_errors("Cannot save the parameters"):
        settings = {name: plain_copy(_listed(value), name) for name, value in parameters.items()}
    content = _keyed_by_text({"parameters": settings, **tree.records()._asdict()})
    heading = {"model": NAME, "format": FORMAT, "checksum": checksum(content)}
    line = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    parts = [f' "{name}": {line(value)}' for name, value in heading.items()]
    for name, value in content.items():
        rows = ",\n  ".join(map(line, value)) if isinstance(value, list) else ""
        parts.append(f' "{name}": [\n  {rows}\n ]' if rows else f' "{name}": {line(value)}')
    # A lone surrogate, which UTF-8 cannot hold, becomes its JSON escape.
    data = ("{\n" + ",\n".join(parts) + "\n}\n").encode(errors="backslashreplace")
    check_limit(len(data), MAX_BYTES, "bytes of model file", _SMALLER)
    return data


def read_model(path: PathLike) -> tuple[Tree, dict[str, Any]]:
    """The tree, and the parameters of the estimator that saved it."""
    with prefixing_errors(f"Cannot load {os.fspath(path)!r}"):
        data = _read(expanded(path))
        try:
            if is_graphml(data):
                graph = read_graphml(data)
                _check_format(number := graph.graph.pop(FORMAT_KEY, 2))  # It had no number until format 3.
                tree = _checked(migrated(graph, number), len(data))
                return tree, _recorded_parameters(tree)
            content = _content(data)
            parameters, graph = _with_own_keys(content["parameters"]), _graph(content)
        except RecursionError:
            raise GraphtreeError("its JSON is nested too deep to be a graphtree model.") from None
        tree = _checked(graph, len(data))
        return tree, _sound({str(name): plain_copy(value, name) for name, value in parameters.items()})


def _sound(parameters: dict[str, Any]) -> dict[str, Any]:
    """The tree does not depend on its parameters, so a faulty one is no reason to refuse it."""
    sound = dict(parameters)
    for name in filter(Settings.__dataclass_fields__.__contains__, parameters):
        try:
            Settings(**{name: parameters[name]})
        except GraphtreeError as error:
            warn(f"The saved parameter {name} is set back to its default: {error.cause}")
            del sound[name]
    return sound


def _recorded_parameters(tree: Tree) -> dict[str, Any]:
    recorded = {name: tree.attribute(name) for name in ("costs", "positive", "monotonic_cst")}
    recorded |= {name: value for name, value in (tree.attribute("outcome") or {}).items() if name in _OF_OUTCOME}
    return recorded | ({"algorithm": tree.algorithm} if tree.algorithm in ALGORITHMS else {})


def to_pickled(tree: Tree) -> dict[str, Any]:
    """The model as a pickle holds it: plain values under a format number, like a file."""
    return {"format": FORMAT, **tree.records()._asdict()}


def from_pickled(model: Mapping[str, Any]) -> Tree:
    """A pickle is trusted code, so unlike a file it is not checked."""
    with prefixing_errors("Cannot unpickle the model"):
        _check_format(model["format"])
    return Tree.of(migrated(Records(model["graph"], model["nodes"], model["edges"]).to_graph(), model["format"]))


def from_format_1_pickle(tree: Tree) -> Tree:
    """The model in a pickle of format 1, which holds the `Tree` itself, and no number."""
    return from_pickled({"format": 1, **tree.records()._asdict()})


def _check_format(number: object) -> None:
    if type(number) is int and number > FORMAT:
        raise GraphtreeError(
            f"it has format {number}, from a newer graphtree. This one reads up to format {FORMAT}: upgrade it."
        )
    if type(number) is not int or number < 1:
        raise GraphtreeError(f"the file is damaged: its format is {number!r:.60}, not a number from 1 to {FORMAT}.")


def checksum(content: Mapping[str, Any]) -> str:
    """A hash of the values, so that a change of layout, key order or line ends does not matter."""
    canonical = json.dumps({name: content[name] for name in _CONTENT}, sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()


def _listed(value: Any) -> Any:
    """`categorical_features` may be any iterable."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else value


def _keyed_by_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [item if type(item) is int else _keyed_by_text(item) for item in value]
    if not isinstance(value, dict):
        return value
    if _PAIRS in value or set(map(type, value)) - {str}:
        return {_PAIRS: [[key, _keyed_by_text(item)] for key, item in value.items()]}
    return {key: _keyed_by_text(item) if type(item) in _NESTED else item for key, item in value.items()}


def _with_own_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_own_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    pairs = value[_PAIRS] if _PAIRS in value else value.items()
    if _PAIRS in value and not (
        isinstance(pairs, list) and all(_fits(pair, str | int | float, object) for pair in pairs)
    ):
        raise GraphtreeError(f"each of {_PAIRS!r} must be a key and a value.")
    return {key: _with_own_keys(item) if type(item) in _NESTED else item for key, item in pairs}


def _fits(entry: Any, *types: Any) -> bool:
    return isinstance(entry, list) and len(entry) == len(types) and all(map(isinstance, entry, types))


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise GraphtreeError("it is a folder or a device.")
        check_limit(path.stat().st_size, MAX_BYTES, "bytes", "No model file is that large.")
        return path.read_bytes()
    except OSError as error:
        raise GraphtreeError(f"{error.strerror}.") from error


def _content(data: bytes) -> dict[str, Any]:
    foreign = "it is not a graphtree model, which is a JSON file that save() wrote."
    try:
        document = json.loads(data)
    except ValueError as error:
        if f'"{NAME}"'.encode() in data[:200]:
            raise GraphtreeError(f"the file is cut off or damaged ({error}).") from None
        raise GraphtreeError(foreign if data else "the file is empty.") from None
    if not isinstance(document, dict) or document.get("model") != NAME:
        raise GraphtreeError(foreign)
    _check_format(document.get("format"))
    for name, kind in _CONTENT.items():
        if not isinstance(document.get(name), kind):
            raise GraphtreeError(f"the file is damaged: it has no {name!r}.")
    if document.get("checksum") != checksum(document):
        raise GraphtreeError(
            "the file was altered after it was saved: its checksum does not match. To change a tree, use "
            "edit(), or getTree() and setTree()."
        )
    return document


def _checked(graph: Graph, size: int) -> Tree:
    """Checking gives each leaf a probability for each class, which must not let a file of `size` fill the memory."""
    classes = graph.graph.get("classes")
    if graph.graph.get("task") in (None, Classes.task) and (
        not isinstance(classes, list) or not classes or len(graph) * len(classes) > size
    ):
        raise GraphtreeError("the file is damaged: it lacks the classes, or their probabilities.")
    return checked_tree(graph)


def _graph(content: dict[str, Any]) -> Graph:
    nodes, edges, graph = content["nodes"], content["edges"], Graph()
    check_limit(max(len(nodes), len(edges)), MAX_NODES, "nodes", _SMALLER)
    graph.graph.update(_with_own_keys(content["graph"]))
    if not all(_fits(entry, int, dict) for entry in nodes):
        raise GraphtreeError("each of 'nodes' must be an id and its attributes.")
    if not all(_fits(entry, int, int, dict) for entry in edges):
        raise GraphtreeError("each of 'edges' must be two ids and their attributes.")
    graph.add_nodes_from((node, _with_own_keys(attributes)) for node, attributes in nodes)
    graph.add_edges_from((*edge, _with_own_keys(attributes)) for *edge, attributes in edges)
    if (len(graph), graph.number_of_edges()) != (len(nodes), len(edges)):
        raise GraphtreeError("it has a node or an edge twice, or an edge to a node that it lacks.")
    return migrated(graph, content["format"])
