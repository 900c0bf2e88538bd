"""A Mermaid flowchart, for Markdown pages."""

import json
import re

from graphtree.drawing.folding import Item, folded_until
from graphtree.drawing.palette import INK, OUTLINE, WHITE
from graphtree.drawing.plain import branch_lines, leaf_colours, node_lines
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import title_of

# Mermaid refuses more edges or characters than these, unless its host raises the limits.
_MOST_EDGES, _MOST_CHARACTERS = 500, 50_000
# Marks that Mermaid, or the Markdown, HTML and TeX that it reads in labels, would act on.
_SPECIAL = re.compile(
    r"""["#$&'*:;<>@\[\\\]`{|}~]|(?<![^\W_])_|_(?![^\W_])|%(?=%)|^[-+=]|(?<=direction) |(?<=\d)[.)](?= |$)"""
)


def mermaid_text(subject: Subject) -> str:
    def fits(items: list[Item]) -> bool:
        return len(items) <= _MOST_EDGES and len(_chart(subject, items)) < _MOST_CHARACTERS

    return _chart(subject, folded_until(subject, _MOST_EDGES, fits))


def _chart(subject: Subject, items: list[Item]) -> str:
    lines = []
    if subject.title:
        # The title is YAML, and then HTML.
        title = " ".join(title_of(subject).splitlines()).replace("&", "&amp;").replace("\\", "&#92;")
        lines += [
            "---",
            "title: " + json.dumps(title, ensure_ascii=False).replace("<", "&lt;").replace("%", "\\x25"),
            "---",
        ]
    lines += [f"flowchart {subject.direction or 'TB'}", f"  classDef default fill:{WHITE},stroke:{OUTLINE},color:{INK}"]
    painted: dict[str, list[str]] = {}
    for item in items:
        colours = leaf_colours(subject, item)
        if subject.is_round(item.node) and not item.is_bundle:
            # Mermaid has no ellipse; its rounded "stadium" is the nearest.
            shape = "([{}])" if colours else "(({}))"
        else:
            shape = "[[{}]]" if item.folded_leaves else "[{}]"
        node = item.name + shape.format(_quoted(node_lines(subject, item)))
        on_path = item.node in subject.reached
        if item.parent is not None:
            node = f"n{item.parent} {'==>' if on_path else '-->'}|{_quoted(branch_lines(subject, item))}| {node}"
        lines.append(f"  {node}")
        fill, stroke = colours or (WHITE, OUTLINE)
        if colours or on_path:
            paint = f"fill:{fill},stroke:{INK},stroke-width:3px" if on_path else f"fill:{fill},stroke:{stroke}"
            painted.setdefault(paint, []).append(item.name)
    for position, (paint, names) in enumerate(painted.items()):
        lines += [f"  classDef c{position} {paint}", f"  class {','.join(names)} c{position}"]
    return "\n".join(lines) + "\n"


def _quoted(lines: list[str]) -> str:
    return '"' + "<br>".join(_SPECIAL.sub(lambda mark: f"#{ord(mark[0])};", line) for line in lines) + '"'
