"""Plain DOT, with no positions or HTML, so that any Graphviz lays it out and a person can edit it."""

from graphtree.drawing.folding import unfolded
from graphtree.drawing.palette import INK, OUTLINE
from graphtree.drawing.plain import branch_lines, leaf_colours, node_lines
from graphtree.drawing.subject import Subject
from graphtree.drawing.wording import footnotes, title_of

_ESCAPES = str.maketrans({"\\": "\\\\", "&": "&amp;", '"': '\\"'})


def dot_text(subject: Subject) -> str:
    import pydot

    items = unfolded(subject)
    graph = pydot.Dot("tree", graph_type="digraph", rankdir=subject.direction or "TB", ordering="out", nodesep=0.6)
    graph.set("fontname", "Helvetica")
    titles = title_of(subject).splitlines() if subject.title else []
    if caption := [*titles, *footnotes(subject, items)]:
        graph.set("label", _quoted(caption))
        graph.set("labelloc", "t" if titles else "b")
    graph.set_node_defaults(fontname="Helvetica", style="filled", fillcolor="white", color=OUTLINE)
    graph.set_edge_defaults(fontname="Helvetica", color=OUTLINE)
    for item in items:
        colours = leaf_colours(subject, item)
        is_round = subject.is_round(item.node) and not item.is_bundle
        node = pydot.Node(
            item.name,
            label=_quoted(node_lines(subject, item)),
            shape=("ellipse" if colours else "circle") if is_round else "box",
        )
        emphasis = {"color": INK, "penwidth": "3"} if item.node in subject.reached else {}
        paint = {"fillcolor": colours[0], "color": colours[1]} if colours else {}
        for name, value in (paint | emphasis | ({"peripheries": "2"} if item.folded_leaves else {})).items():
            node.set(name, value)
        graph.add_node(node)
        if item.parent is not None:
            label = _quoted(branch_lines(subject, item))
            graph.add_edge(pydot.Edge(f"n{item.parent}", item.name, None, label=label, **emphasis))
    return graph.to_string(indent=2)


def _quoted(lines: list[str]) -> str:
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'
