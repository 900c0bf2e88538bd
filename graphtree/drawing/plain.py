"""Labels and colours for DOT and Mermaid, whose own programs lay the tree out."""

from graphtree.drawing.folding import Item
from graphtree.drawing.palette import tint
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import branch_words, leaves_text, node_words

# Graphviz fails on a very long line.
_LONGEST_LINE = 200


def node_lines(subject: Subject, item: Item) -> list[str]:
    words = node_words(subject, item)
    folded = [f"({leaves_text(item.folded_leaves)} folded)"] if item.folded_leaves else []
    return _cut([words.name, *words.figures, *words.notes, *folded])


def branch_lines(subject: Subject, item: Item) -> list[str]:
    """Every value. A long list makes a block, not a tower."""
    words = branch_words(subject, item)
    width, lines = min(max(28, 2 * len(str(words)) ** 0.5), _LONGEST_LINE - 5), [words.values[0]]
    for value in words.values[1:]:
        lines[-1] += words.separator
        if len(lines[-1]) + len(value) < width:
            lines[-1] += f" {value}"
        else:
            lines.append(value)
    return _cut([*lines, *words.notes])


def leaf_colours(subject: Subject, item: Item) -> tuple[str, str] | None:
    """A leaf's fill and outline."""
    if item.is_bundle or not subject.tree.is_leaf(item.node):
        return None
    colour = subject.palette.colour(subject.tree.node(item.node)["prediction"])
    return tint(colour), colour


def _cut(lines: list[str]) -> list[str]:
    return [line[start : start + _LONGEST_LINE] for line in lines for start in range(0, len(line), _LONGEST_LINE)]
