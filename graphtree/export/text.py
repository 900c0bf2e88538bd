"""The tree as indented text."""

from graphtree.table.schema import Feature
from graphtree.text import amount, counted, exact, percent, printable, rounded
from graphtree.tree.conditions import DIVIDED_NOTE, divides_rows, missing_note
from graphtree.tree.model import ROOT, Attributes, Tree

_MOST_CLASSES = 8


def to_text(tree: Tree) -> str:
    """A line for each node: its id, the condition that leads to it, a leaf's prediction, and its rows."""
    lines = []
    stack = [(ROOT, tree.target, "", "")]
    while stack:
        node, heading, twig, indent = stack.pop()
        attributes, branches = tree.node(node), tree.branches(node)
        outcome = "" if branches else f" → {attributes['label']}"
        lines.append(twig + printable(f"[{node}] {heading}{outcome}{_figures(tree, node)}"))
        for from_last, (child, edge) in enumerate(reversed(branches)):
            fork, trunk = ("├─ ", "│  ") if from_last else ("└─ ", "   ")
            stack.append((child, _condition(tree.feature_at(node), edge), indent + fork, indent + trunk))
    return "\n".join([*lines, DIVIDED_NOTE] if divides_rows(tree) else lines)


def _condition(feature: Feature, edge: Attributes) -> str:
    name, low, high = feature.name, edge.get("low"), edge.get("high")
    if "values" in edge:
        test = f"{name} {'=' if edge['values'] else 'is'} {edge['label']}"
    elif low is None and high is None:
        test = f"{name} has a value"
    elif low is None or high is None:
        test = f"{name} {edge['label']}"
    else:
        test = f"{exact(low)} < {name} ≤ {exact(high)}"
    if note := missing_note(feature, edge):
        return f"{test} {note}" if edge["missing_share"] == 1 else f"{test}, and {note}"
    return test


def _figures(tree: Tree, node: int) -> str:
    attributes = tree.node(node)
    figures = [counted(attributes["rows"])] if "rows" in attributes else []
    if "counts" in attributes:
        figures += _by_class(attributes, "counts")
    elif max(attributes.get("probabilities", {}).values(), default=1) < 1:
        figures += _by_class(attributes, "probabilities")
    elif not tree.classes and "prediction" in attributes and not tree.is_leaf(node):
        figures.append(f"mean {rounded(attributes['prediction'])}")
    if attributes.get("pinned"):
        figures.append("set by hand")
    return f"  ({'; '.join(figures)})" if figures else ""


def _by_class(attributes: Attributes, name: str) -> list[str]:
    """The classes present, or the largest of them, in class order."""
    present = {label: size for label, size in attributes[name].items() if size}
    largest = set(sorted(present, key=lambda label: -present[label])[:_MOST_CLASSES])
    spell = amount if name == "counts" else percent
    parts = [f"{exact(label)}: {spell(size)}" for label, size in present.items() if label in largest]
    if len(present) > len(largest):
        parts.append(f"and {counted(len(present) - len(largest), 'more class', 'more classes')}")
    return [", ".join(parts)] if parts else []
