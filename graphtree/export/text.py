"""The tree for reading: as indented text, and as the textbook's nested dict."""

from collections.abc import Hashable
from typing import Any

from graphtree.outcomes import Outcome
from graphtree.queries.measuring import measure_words, recorded_measures
from graphtree.queries.summaries import shown_outcome
from graphtree.text import printable, visible
from graphtree.tree import DIVIDED_NOTE, ROOT, Branch, ShownBranches, Tree, significance_words


def to_text(tree: Tree) -> str:
    """A line for each node: its id, the condition that leads to it, a leaf's prediction, and its rows."""
    lines = []
    shown = ShownBranches(tree)
    outcome = shown_outcome(tree, tree.positive)
    # A leaf that leads with its rate adds its prediction, unless all have the same.
    predictions = {tree.node(leaf).label for leaf in tree.leaves}
    stack = [(ROOT, tree.target, "", "")]
    while stack:
        node, heading, twig, indent = stack.pop()
        lines.append(twig + printable(f"[{node}] {heading}{_figures(tree, node, outcome, predictions)}"))
        for from_last, child in enumerate(reversed(tree.children(node))):
            fork, trunk = ("├─ ", "│  ") if from_last else ("└─ ", "   ")
            stack.append((child, str(shown[child]), indent + fork, indent + trunk))
    lines += outcome.notes(tree.node(ROOT), tree.language)
    return "\n".join([*lines, tree.language(DIVIDED_NOTE)] if tree.divides_missing else lines)


def _figures(tree: Tree, node: int, outcome: Outcome, predictions: set[str]) -> str:
    tr, is_leaf = tree.language, tree.is_leaf(node)
    lead, figures, _ = outcome.line(tree.node(node), is_leaf, tr)
    if tree.positive is not None and tree.node(node).counts and tree.node(node).mass:
        if is_leaf and (len(predictions) > 1 or node == ROOT):
            figures.append(tr("predicts {label}", label=visible(tree.node(node).label)))
        elif node == ROOT and len(predictions) == 1:
            figures.append(tr("every leaf predicts {label}", label=visible(min(predictions))))
    figures += significance_words(tree.node(node))
    if tree.node(node).pinned:
        figures.append(tr("set by hand"))
    figures += measure_words(recorded_measures(tree, [node]))
    if (action := tree.node(node).action) is not None:
        lead = f"{lead} → {visible(action)}"
    return (f" → {lead}" if is_leaf else "") + (f"  ({tr.semicolon.join(figures)})" if figures else "")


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
