"""What assets/tree-view.js needs, for the offline page and the workbench: a tree's pieces, and its own source."""

import posixpath
import re
from importlib.resources import files
from typing import Any

from graphtree.drawing import layout
from graphtree.drawing.cards import fold_tag, shade_of
from graphtree.drawing.diagram import TAG_OVERLAP, Diagram
from graphtree.drawing.figures import Figure
from graphtree.drawing.folding import Item
from graphtree.drawing.fonts import CSS_FAMILIES
from graphtree.drawing.rendering import TEXT_STYLE, markup
from graphtree.drawing.wording import branch_words, node_words
from graphtree.text import shortened

_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";$', re.MULTILINE)


def asset(path: str) -> str:
    """The text of a file, by its path from the package's folder."""
    return files("graphtree").joinpath(path).read_text(encoding="utf-8")


def joined_modules(entry: str) -> str:
    """A JavaScript module after all that it imports, as one text, which is all that a page or a notebook can take.

    The modules share one scope, so their top-level names must differ. Only a default export is kept.
    """
    sources: dict[str, str] = {}

    def add(path: str) -> None:
        source = asset(path)
        for imported in _IMPORT.findall(source):
            add(posixpath.normpath(posixpath.join(posixpath.dirname(path), imported)))
        sources.setdefault(path, re.sub(r"^export (?!default)", "", _IMPORT.sub("", source), flags=re.MULTILINE))

    add(entry)
    return "".join(sources.values())


def view_style() -> str:
    text = f".tree-view,.key{{{TEXT_STYLE};text-anchor:middle}}body,:host{{font-family:{CSS_FAMILIES}}}"
    return text + asset("drawing/assets/tree-view.css")


def drawing_of(diagram: Diagram, items: list[Item], opened: set[int | None], has_more: bool = False) -> dict[str, Any]:
    """A tree's pieces, with the `opened` decisions' branches shown. With `has_more`, folds can be sent later."""
    return {
        "sideways": diagram.sideways,
        "gaps": {"sibling": layout.SIBLING_GAP, "cousin": layout.COUSIN_GAP, "stem": layout.STEM},
        "tagOverlap": TAG_OVERLAP,
        "closer": _drawn(diagram, fold_tag("−", lambda colour: colour)),
        "nodes": [
            _node(diagram, item, block, has_more) | {"openAtFirst": item.node in opened}
            for item, block in zip(items, diagram.blocks(items), strict=True)
        ],
    }


def inline_key(key: Figure) -> str:
    """One entry of the legend."""
    width, height = key.width + 2, key.height + 2
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    return f'<svg class="key" {size}>{markup(key, width / 2, height / 2)}</svg>'


def _node(diagram: Diagram, item: Item, block: layout.Block, has_more: bool) -> dict[str, Any]:
    subject, tr = diagram.subject, diagram.subject.language
    pieces = diagram.pieces(item)
    words = node_words(subject, item)
    title = words.name if item.is_bundle else f"#{item.node} {words.headline}"
    branch = [] if item.parent is None else [shortened(str(branch_words(subject, item)))]
    node = {
        "name": item.name,
        "id": None if item.is_bundle else item.node,
        "block": vars(block),
        "card": markup(pieces.card),
        "label": pieces.label and markup(pieces.label),
        "colour": pieces.colour,
        "onPath": item.node in subject.reached,
        "spoken": ", ".join([*branch, title, *words.figures]),
    }
    if pieces.tag or not subject.tree.is_leaf(item.node):
        leaves = tr.leaves(item.folded_leaves or subject.leaves_under[item.node])
        node["tag"] = _drawn(
            diagram, fold_tag(f"+ {leaves}" if has_more or not pieces.tag else leaves, shade_of(subject, item))
        )
        node["foldName"] = tr("Fold {node}", node=title)
        node["unfoldName"] = tr("Unfold {node}, {leaves}", node=title, leaves=leaves)
    return node


def _drawn(diagram: Diagram, figure: Figure) -> dict[str, Any]:
    breadth, length = diagram.extent(figure)
    return {"markup": markup(figure), "breadth": breadth, "length": length}
