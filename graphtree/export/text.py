"""The tree for reading: as indented text, and as the textbook's nested dict."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from graphtree.language import Language
from graphtree.queries.summaries import event_decimals
from graphtree.table import Value
from graphtree.text import amount, percent, printable, rounded, visible
from graphtree.tree import DIVIDED_NOTE, ROOT, Branch, ShownBranches, Tree

_MOST_CLASSES = 8


def to_text(tree: Tree) -> str:
    """A line for each node: its id, the condition that leads to it, a leaf's prediction, and its rows."""
    lines = []
    shown = ShownBranches(tree)
    decimals = 0 if tree.positive is None else event_decimals(tree, tree.positive)
    stack = [(ROOT, tree.target, "", "")]
    while stack:
        node, heading, twig, indent = stack.pop()
        lines.append(twig + printable(f"[{node}] {heading}{_outcome(tree, node, decimals)}"))
        for from_last, child in enumerate(reversed(tree.children(node))):
            fork, trunk = ("├─ ", "│  ") if from_last else ("└─ ", "   ")
            stack.append((child, str(shown[child]), indent + fork, indent + trunk))
    return "\n".join([*lines, tree.language(DIVIDED_NOTE)] if tree.divides_gaps else lines)


def _outcome(tree: Tree, node_id: int, decimals: int) -> str:
    """With an event, a leaf leads with its rate."""
    tr = tree.language
    node = tree.node(node_id)
    is_leaf = tree.is_leaf(node_id)
    lead = visible(node.label) if is_leaf else ""
    if tree.positive is None or not node.counts or not node.rows:
        figures = _figures(tree, node_id)
    else:
        events = node.counts[tree.positive]
        rate = tr("{share} {label}", share=percent(events / node.rows, decimals), label=tr.class_name(tree.positive))
        rows = tr("{part} of {rows}", part=amount(events), rows=tr.rows(node.rows))
        lead, figures = rate, [rows, tr("predicts {label}", label=lead)] if is_leaf else [rate, rows]
    if node.pinned:
        figures.append(tr("set by hand"))
    return (f" → {lead}" if is_leaf else "") + (f"  ({tr.semicolon.join(figures)})" if figures else "")


def _figures(tree: Tree, node_id: int) -> list[str]:
    tr = tree.language
    node = tree.node(node_id)
    figures = [] if node.rows is None else [tr.rows(node.rows)]
    if node.counts:
        figures += _by_class(node.counts, amount, tr)
    elif node.probabilities and max(node.outputs) < 1:
        figures += _by_class(node.probabilities, percent, tr)
    elif not tree.classes and node.prediction is not None and not tree.is_leaf(node_id):
        figures.append(tr("mean {mean}", mean=rounded(node.prediction)))
    return figures


def _by_class(sizes: Mapping[Value, float], spell: Callable[[float], str], tr: Language) -> list[str]:
    """The classes present, or the largest of them, in class order."""
    present = [label for label, size in sizes.items() if size]
    more = len(present) - _MOST_CLASSES
    if more > 0:
        largest = set(sorted(present, key=lambda label: -sizes[label])[:_MOST_CLASSES])
        present = [label for label in present if label in largest]
    parts = [f"{visible(label)}: {spell(sizes[label])}" for label in present]
    if more > 0:
        parts.append(tr.count(more, "and {n} more class", "and {n} more classes"))
    return [", ".join(parts)] if parts else []


def to_dict(tree: Tree) -> Any:
    """`{column: {branch: subtree}}`, in which a leaf is its prediction."""
    built: dict[int, Any] = {}
    shown = ShownBranches(tree)
    for node, _ in reversed(list(tree.walk())):
        if tree.is_leaf(node):
            built[node] = tree.node(node).prediction
        else:
            split = tree.split(node)
            # A branch that no category can reach still needs a key of its own.
            keys = {
                child: _key(shown[child].branch if shown[child].branch.categories else branch)
                for child, branch in split.branches.items()
            }
            built[node] = {split.feature.name: {key: built.pop(child) for child, key in keys.items()}}
    return built[ROOT]


def _key(branch: Branch) -> Hashable:
    """A category, a tuple of them, an interval as text, or None for the branch that lists nothing."""
    if branch.interval:
        return branch.label
    # The categories that a tree does not name go with the missing values.
    values = (*branch.categories, *[None] * (branch.feature.has_others and branch.missing_share == 1))
    return values if len(values) > 1 else next(iter(values), None)
