"""A picture as DOT or Mermaid: source text that their own programs lay out, and that a person can edit."""

import json
import re

from graphtree.drawing.folding import Item, folded_until, unfolded
from graphtree.drawing.palette import INK, OUTLINE, WHITE
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import branch_words, footnotes, node_words, title_of

# Graphviz fails on a very long line.
_LONGEST_LINE = 200


def node_lines(subject: Subject, item: Item) -> list[str]:
    words = node_words(subject, item)
    tr = subject.language
    folded = [tr("({leaves} folded)", leaves=tr.leaves(item.folded_leaves))] if item.folded_leaves else []
    return _cut([words.headline, *words.figures, *words.working, *words.notes, " ".join(words.validation), *folded])


def branch_lines(subject: Subject, item: Item) -> list[str]:
    """Every value. A long list makes a block, not a tower."""
    words = branch_words(subject, item)
    width = min(max(28, 2 * len(str(words)) ** 0.5), _LONGEST_LINE - 5)
    lines = [words.values[0]]
    for value in words.values[1:]:
        if len(lines[-1]) + 1 + len(value) < width:
            lines[-1] += words.comma + value
        else:
            lines[-1] += words.comma.rstrip()
            lines.append(value)
    return _cut([*lines, *words.notes])


def leaf_colours(subject: Subject, item: Item) -> tuple[str, str] | None:
    """A leaf's fill and outline."""
    return (subject.palette.leaf_fill(item.node), subject.palette.leaf_colour(item.node)) if item.is_leaf else None


def _cut(lines: list[str]) -> list[str]:
    return [line[start : start + _LONGEST_LINE] for line in lines for start in range(0, len(line), _LONGEST_LINE)]


_ESCAPES = str.maketrans({"\\": "\\\\", "&": "&amp;", '"': '\\"'})


def dot_text(subject: Subject) -> str:
    import pydot

    items = unfolded(subject)
    graph = pydot.Dot("tree", graph_type="digraph", rankdir=subject.direction or "TB", ordering="out", nodesep=0.6)
    graph.set("fontname", "Helvetica")
    titles = title_of(subject).splitlines() if subject.title else []
    if caption := [*titles, *footnotes(subject, items)]:
        graph.set("label", _dot_string(caption))
        graph.set("labelloc", "t" if titles else "b")
    graph.set_node_defaults(fontname="Helvetica", style="filled", fillcolor="white", color=OUTLINE)
    graph.set_edge_defaults(fontname="Helvetica", color=OUTLINE)
    for item in items:
        colours = leaf_colours(subject, item)
        shape = ("ellipse" if item.is_leaf else "circle") if item.is_round(subject) else "box"
        node = pydot.Node(item.name, label=_dot_string(node_lines(subject, item)), shape=shape)
        emphasis = {"color": INK, "penwidth": "3"} if item.node in subject.reached else {}
        paint = {"fillcolor": colours[0], "color": colours[1]} if colours else {}
        for name, value in (paint | emphasis | ({"peripheries": "2"} if item.folded_leaves else {})).items():
            node.set(name, value)
        graph.add_node(node)
        if item.parent is not None:
            label = _dot_string(branch_lines(subject, item))
            graph.add_edge(pydot.Edge(f"n{item.parent}", item.name, None, label=label, **emphasis))
    return graph.to_string(indent=2)


def _dot_string(lines: list[str]) -> str:
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'


# Mermaid refuses more edges or characters than these, unless its host raises the limits.
_MOST_EDGES, _MOST_CHARACTERS = 500, 50_000
# Marks that Mermaid, or the Markdown, HTML and TeX that it reads in labels, would act on.
_SPECIAL = re.compile(
    r"""["#$&'*:;<>@\[\\\]`{|}~]|(?<![^\W_])_|_(?![^\W_])|%(?=%)|^[-+=]|(?<=direction) |(?<=\d)[.)](?= |$)"""
)


def mermaid_text(subject: Subject) -> str:
    def fits(items: list[Item]) -> bool:
        return len(items) <= _MOST_EDGES and _utf16_units(_chart(subject, items)) < _MOST_CHARACTERS

    return _chart(subject, folded_until(subject, _MOST_EDGES, fits))


def _utf16_units(text: str) -> int:
    """A text's length in JavaScript, where an emoji or a rare Chinese character counts twice."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _chart(subject: Subject, items: list[Item]) -> str:
    lines = []
    if subject.title:
        # The title is YAML, and then HTML.
        title = " ".join(title_of(subject).splitlines()).replace("&", "&amp;").replace("\\", "&#92;")
        title = json.dumps(title, ensure_ascii=False).replace("<", "&lt;").replace("%", "\\x25")
        lines += ["---", f"title: {title}", "---"]
    lines += [f"flowchart {subject.direction or 'TB'}", f"  classDef default fill:{WHITE},stroke:{OUTLINE},color:{INK}"]
    painted: dict[str, list[str]] = {}
    for item in items:
        colours = leaf_colours(subject, item)
        if item.is_round(subject):
            # Mermaid has no ellipse; its rounded "stadium" is the nearest.
            shape = "([{}])" if colours else "(({}))"
        else:
            shape = "[[{}]]" if item.folded_leaves else "[{}]"
        node = item.name + shape.format(_mermaid_string(node_lines(subject, item)))
        on_path = item.node in subject.reached
        if item.parent is not None:
            label = _mermaid_string(branch_lines(subject, item))
            node = f"n{item.parent} {'==>' if on_path else '-->'}|{label}| {node}"
        lines.append(f"  {node}")
        fill, stroke = colours or (WHITE, OUTLINE)
        if colours or on_path:
            paint = f"fill:{fill},stroke:{INK},stroke-width:3px" if on_path else f"fill:{fill},stroke:{stroke}"
            painted.setdefault(paint, []).append(item.name)
    for position, (paint, names) in enumerate(painted.items()):
        lines += [f"  classDef c{position} {paint}", f"  class {','.join(names)} c{position}"]
    return "\n".join(lines) + "\n"


def _mermaid_string(lines: list[str]) -> str:
    return '"' + "<br>".join(_SPECIAL.sub(lambda mark: f"#{ord(mark[0])};", line) for line in lines) + '"'
