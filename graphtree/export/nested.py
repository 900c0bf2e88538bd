"""The tree as the textbook's nested dict."""

from collections.abc import Hashable
from typing import Any

from graphtree.tree.model import ROOT, Attributes, Tree


def to_dict(tree: Tree) -> Any:
    """`{column: {branch: subtree}}`, in which a leaf is its prediction."""
    built: dict[int, Any] = {}
    for node, _ in reversed(list(tree.walk())):
        if branches := {_key(edge): built.pop(child) for child, edge in tree.branches(node)}:
            built[node] = {tree.node(node)["feature"]: branches}
        else:
            built[node] = tree.node(node)["prediction"]
    return built[ROOT]


def _key(edge: Attributes) -> Hashable:
    """A category, a tuple of them, an interval as text, or None for the branch that lists nothing."""
    if "values" not in edge:
        return str(edge["label"])
    return tuple(edge["values"]) if len(edge["values"]) > 1 else next(iter(edge["values"]), None)
