"""One HTML file that works offline. Its script lays out pieces that are drawn here."""

import json
from html import escape
from string import Template
from typing import Any

from graphtree.drawing.captions import legend_keys
from graphtree.drawing.diagram import Diagram
from graphtree.drawing.folding import Item, unfolded
from graphtree.drawing.fonts import font_face
from graphtree.drawing.paper import SHEET, fitted
from graphtree.drawing.subject import Subject
from graphtree.drawing.tree_view import asset, drawing_of, inline_key, joined_modules, view_style
from graphtree.drawing.wording import branch_words, class_counts, footnotes, node_words, summary, title_of
from graphtree.language import Language, phrase
from graphtree.queries.gains import ranking
from graphtree.text import amount, percent, printable, visible
from graphtree.tree import Condition, path_conditions

# Past this a page is slow to open, and the smallest branches stay folded.
MOST_NODES = 20_000
# What `max_depth` asks for is open at first, up to this many nodes.
_MOST_OPEN = 600
# Once unfolded, many leaves are easier to follow down a page than across it.
_MOST_LEAVES_ABREAST = 50


def page_text(subject: Subject) -> str:
    if subject.direction is None and subject.leaves_under[subject.root] > _MOST_LEAVES_ABREAST:
        subject = subject.viewed("LR", subject.max_depth)
    diagram, at_first = fitted(subject, SHEET)
    if subject.max_depth is not None:
        at_first = unfolded(subject, _MOST_OPEN)
    items = unfolded(subject.viewed(subject.direction, None), MOST_NODES)
    opened = {item.parent for item in at_first}
    rules, conditions = _rules(subject, items)
    # The page takes the direction that suits its window, if the tree is small enough to be sent in both.
    is_free = subject.direction is None and len(items) <= SHEET.most_nodes
    diagrams = [diagram, Diagram(subject, "TB" if diagram.sideways else "LR")] if is_free else [diagram]
    orders, tr = _orders(subject, items), subject.language
    data = {
        "drawings": [drawing_of(each, items, opened) for each in diagrams],
        "mayFold": subject.max_depth is None,
        "conditions": conditions,
        "orders": list(orders.values()),
        "words": {
            "and": tr("and"),
            "everyRow": tr("every row"),
            "none": tr("No leaf matches."),
            "more": tr("{n} more are not listed. A search finds them."),
            "part": tr("The part from #{node}, where {rule}."),
        },
        "details": [_details(subject, item) | {"rule": rule} for item, rule in zip(items, rules, strict=True)],
    }
    title = title_of(subject)
    content = {name: escape(words) for name, words in _controls(tr).items()} | {
        "title": escape(title),
        "orders": "".join(f"<option>{escape(name)}</option>" for name in orders),
        "summary": "".join(f"<p>{escape(paragraph)}</p>" for paragraph in summary(subject)),
        "legend": "".join(map(inline_key, legend_keys(subject, items)))
        + "".join(f"<span>{escape(note)}</span>" for note in footnotes(subject, items)),
        # With no "<" in it, nothing in the data can end its element.
        "data": json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    }
    return Template(asset("drawing/assets/page.html")).substitute(
        content,
        style=font_face("".join(content.values())) + view_style() + asset("drawing/assets/page.css"),
        script=joined_modules("drawing/assets/page.js"),
    )


def _controls(tr: Language) -> dict[str, str]:
    """The page's own words, by their names in page.html."""
    return {
        "language": tr.tag,
        "find": tr("Find a leaf"),
        "search": tr("Column, value or #number"),
        "order": tr("Order of the leaves"),
        "zoom_out": tr("Zoom out"),
        "zoom_in": tr("Zoom in"),
        "fit": tr("Fit"),
        "unfold": tr("Unfold all"),
        "reset": tr("Reset"),
        "no_script": tr("This page needs JavaScript to show the tree."),
        "canvas": tr("The tree. Arrow keys go from node to node, Space folds, and + and - zoom."),
        "close": tr("Close"),
        "rule": tr("Rule"),
        "hint": tr("Drag to move, scroll to zoom. Click a node for its rule, or its tag to fold."),
    }


def _orders(subject: Subject, items: list[Item]) -> dict[str, list[int]]:
    """The leaves as positions among the items, in each order that the list offers."""
    tree, tr = subject.tree, subject.language
    positions = {item.node: at for at, item in enumerate(items) if item.is_leaf}
    orders = {}
    if subject.outcome.is_ranked:
        ranked = [tree.leaves[place] for place in ranking(tree, subject.event)]
        orders = {tr("Highest first"): ranked, tr("Lowest first"): ranked[::-1]}
    if subject.rows([subject.root]):
        orders[tr("Most rows first")] = sorted(positions, key=lambda leaf: -(subject.rows([leaf]) or 0))
    orders[tr("As drawn")] = list(positions)
    return {name: [positions[leaf] for leaf in leaves if leaf in positions] for name, leaves in orders.items()}


def _details(subject: Subject, item: Item) -> dict[str, Any]:
    """What a click shows."""
    tr = subject.language
    words = node_words(subject, item)
    counts = class_counts(subject, item)
    total = sum(counts.values())
    if item.is_bundle:
        heading, facts = words.name, [str(branch_words(subject, item))]
    elif words.headline != words.name:
        heading, facts = f"#{item.node} {words.headline}", []
    else:
        english = phrase("#{node} predicts {label}") if item.is_leaf else phrase("#{node} tests {label}")
        heading, facts = tr(english, node=item.node, label=words.name), []
    facts += words.figures
    validation = [" ".join(words.validation)] if words.validation else []
    return {
        "heading": heading,
        "figures": " · ".join(words.figures),
        "facts": facts + validation + words.working + words.notes,
        "counts": [
            (subject.palette.colour(label), visible(label), amount(size), percent(size / total, subject.rate_decimals))
            for label, size in sorted(counts.items(), key=lambda pair: -pair[1])
        ],
    }


def _rules(subject: Subject, items: list[Item]) -> tuple[list[list[int]], list[str]]:
    """Each item's rule as positions in one list of conditions, since a node repeats most of its parent's."""
    rules: dict[int | None, list[int]] = {item.node: [] for item in items}
    positions: dict[int, int] = {}
    conditions: list[Condition] = []
    for node, above in path_conditions(subject.tree):
        if node in rules:
            for condition in above.values():
                if positions.setdefault(id(condition), len(conditions)) == len(conditions):
                    conditions.append(condition)
            rules[node] = [positions[id(condition)] for condition in above.values()]
    texts = [printable(condition.text(subject.language)) for condition in conditions]
    return [rules[item.parent if item.is_bundle else item.node] for item in items], texts
