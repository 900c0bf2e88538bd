"""Bringing an older model up to the present format, for files and pickles alike."""

import ast
from collections.abc import Iterable, Mapping
from typing import Any

from graphtree.table import marked_numbers
from graphtree.text import exact
from graphtree.tree import DESIGN_FIGURES, TEST_FIGURES, Attributes, Edit, Graph, is_edit, line_of

FORMAT = 3
FORMAT_KEY = "graphtree_format"  # under which GraphML has it

# By the format that gave them a meaning. Until then they could only be a user's own.
_NEW_ON_GRAPH = {
    2: ("positive", "monotonic_cst", "language", "cp", "edits"),
    3: ("class_order", "roles", "outcome", "edit_calls", "measures", "target_markers", "ignored"),
}
_NEW_ON_FEATURES = ("spellings", "missing_markers", "float32", "gap_share")
_NEW_ON_NODES = ("mean", "sums", "curve", "action", "measures", *DESIGN_FIGURES, *TEST_FIGURES)


def migrated(graph: Graph, number: int) -> Graph:
    """Changes a graph of that format. It is not checked yet, so what makes no sense is passed on as it is."""
    if number < 2:
        graph.graph = _from_format_1(graph.graph)
    if number < 3:
        _from_format_2(graph)
    return graph


def _from_format_2(graph: Graph) -> None:
    """Edits become data. Weights stay counted as rows, as nothing else is known of those."""
    graph.graph = _vacated(graph.graph, _NEW_ON_GRAPH[3])
    if isinstance(features := graph.graph.get("features"), list):
        graph.graph["features"] = [
            _vacated(each, ["has_others"]) if isinstance(each, dict) else each for each in features
        ]
    if _are_texts(lines := graph.graph.get("edits")):
        graph.graph["edit_calls"] = [*map(_edit, _listed(lines))]
    for node in graph.nodes.values():
        if not node.keys().isdisjoint(_NEW_ON_NODES):
            renamed = _vacated(node, _NEW_ON_NODES)
            node.clear()
            node.update(renamed)


def _edit(line: str) -> Edit:
    """The call that a line of the editor's script makes. Nothing is run."""

    def value(given: ast.expr) -> Any:
        if isinstance(given, ast.List):
            return [*map(value, given.elts)]
        is_symbol = isinstance(given, ast.Attribute | ast.Call) or ast.unparse(given) == "..."
        return {"$": ast.unparse(given)} if is_symbol else ast.literal_eval(given)

    try:
        call: Any = ast.parse(line, mode="eval").body
        options = {keyword.arg: value(keyword.value) for keyword in call.keywords}
        edit = {"method": call.func.attr, "args": [*map(value, call.args)], "options": options}
        note = line.removeprefix(line_of(edit)).removeprefix("  # ")
        edit |= {"note": note} if note else {}
        return edit if is_edit(edit) and line_of(edit) == line else {"line": line}
    except (SyntaxError, ValueError, TypeError, AttributeError, MemoryError, RecursionError):
        return {"line": line}


def _from_format_1(old: Mapping[str, Any]) -> Attributes:
    """The reader's spellings and missing markers move to the columns."""
    graph = _vacated(old, _NEW_ON_GRAPH[2])
    spellings = graph.pop("spellings") if _are_spellings(graph.get("spellings")) else {}
    markers = graph.get("missing_markers")
    if isinstance(graph.get("features"), list):
        graph["features"] = [
            _feature(entry, spellings, markers if _are_texts(markers) else []) if isinstance(entry, dict) else entry
            for entry in graph["features"]
        ]
    return graph


def _feature(old: Attributes, spellings: dict[str, dict[str, str]], markers: Any) -> Attributes:
    entry = _vacated(old, _NEW_ON_FEATURES)
    categories = set(map(exact, _listed(entry.get("categories"))))
    cells = spellings.get(str(entry.get("name")), {})
    moved = {
        "spellings": {cell: own for cell, own in cells.items() if own in categories and cell not in categories},
        "missing_markers": [marker for marker in markers if marker not in categories and not _may_hold(entry, marker)],
    }
    return entry | {name: value for name, value in moved.items() if value}


def _may_hold(entry: Attributes, marker: str) -> bool:
    """Whether the marker may have been a true value, as in a column that was computed after the file was read."""
    ends = [end for end in _listed(entry.get("range")) if isinstance(end, int | float)]
    inside = bool(ends) and any(ends[0] <= number <= ends[-1] for number in marked_numbers([marker]))
    return inside and not entry.get("has_missing")


def _vacated(attributes: Mapping[str, Any], names: Iterable[str]) -> Attributes:
    """A user's own `cp` becomes `user_cp`."""
    renamed = {}
    for name in names:
        renamed[name] = f"user_{name}"
        while renamed[name] in attributes:
            renamed[name] += "_"
    return {renamed.get(name, name): value for name, value in attributes.items()}


def _listed(found: Any) -> list[Any]:
    return found if isinstance(found, list) else []


def _are_texts(found: Any) -> bool:
    return isinstance(found, list) and all(isinstance(text, str) for text in found)


def _are_spellings(found: Any) -> bool:
    return isinstance(found, dict) and all(
        isinstance(cells, dict) and _are_texts([*cells, *cells.values()]) for cells in found.values()
    )
