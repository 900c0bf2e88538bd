"""No label overlaps, is cut off or could belong to another branch."""

import re
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from graphtree import DecisionTree, RegressionTree


def overlap(one, other):
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def holds(shape, box):
    left, top, right, bottom = shape.box
    corners = np.array([(x, y) for x in box[::2] for y in box[1::2]])
    reach = abs(corners - [(left + right) / 2, (top + bottom) / 2]) / [(right - left) / 2, (bottom - top) / 2]
    return (reach.max() if shape.tag == "rect" else np.hypot(*reach.T).max()) <= 1


def course(path):
    """Points along a branch: a line, a cubic curve and a line."""
    points = np.array(re.findall(r"([-\d.]+),([-\d.]+)", path.attributes["d"]), float) + path.attributes["origin"]
    t = np.linspace(0, 1, 60)[:, None]
    curve = (1 - t) ** 3 * points[1] + 3 * t * (1 - t) * ((1 - t) * points[2] + t * points[3]) + t**3 * points[4]
    return np.vstack([np.linspace(*points[:2], 60), curve, np.linspace(*points[4:], 200)])


def check(drawing, tree):
    boxes = drawing.nodes | drawing.outlines("label")
    texts = [mark for mark in drawing.marks if mark.tag == "text"]
    for one, other in [*combinations(boxes.values(), 2), *combinations(texts, 2)]:
        assert not overlap(one.box, other.box), (one, other)
    for mark in drawing.marks:
        left, top, right, bottom = mark.box
        assert 0 <= left <= right <= drawing.width
        assert 0 <= top <= bottom <= drawing.height
        is_id = mark.tag == "text" and mark.text == f"#{mark.group[1:]}"
        if mark.role == "bar" or (mark.tag == "text" and mark.group and not is_id):
            assert holds(boxes[mark.group], mark.box), mark
        if mark.tag == "text":
            others = [name for name, box in boxes.items() if name != mark.group and overlap(box.box, mark.box)]
            assert len(others) <= (mark.role == "fold-tag"), mark

    # A branch touches its parent, its own label and its child, and nothing else.
    captions = {f"caption{i}": mark for i, mark in enumerate(texts) if mark.role in ("heading", "legend")}
    graph, crossed = tree.getTree(), []
    for path in (mark for mark in drawing.marks if mark.tag == "path"):
        points = course(path)
        crossed.append(
            {
                name
                for name, mark in (boxes | captions).items()
                if ((mark.box[:2] < points) & (points < mark.box[2:])).all(1).any()
            }
        )
    expected = []
    for name in list(drawing.nodes)[1:]:
        parent = name[4:] if name.startswith("more") else next(graph.predecessors(int(name[1:])))
        expected.append({f"n{parent}", f"to-{name}", name})
    assert sorted(map(sorted, crossed)) == sorted(map(sorted, expected))
    assert drawing.leaves_accounted_for == tree.getNumLeafs()


@pytest.mark.parametrize("direction", ["TB", "LR"])
@pytest.mark.parametrize("style", ["flowchart", "circles"])
@pytest.mark.parametrize("seed", range(8))
def test_random_trees_are_tidy(drawn, random_tree, seed, style, direction):
    tree = random_tree(seed)
    check(drawn(tree, style=style, direction=direction), tree)


@pytest.mark.parametrize("direction", ["TB", "LR"])
@pytest.mark.parametrize("style", ["flowchart", "circles"])
def test_long_ids_names_and_titles_find_room(drawn, style, direction):
    graph = nx.DiGraph()
    graph.add_node(0, feature="W" * 5000)
    for node, name in enumerate(["i", "i ", "很长" * 60], 1_000_000):
        graph.add_node(node, prediction=name)
        graph.add_edge(0, node, values=[name])
    tree = DecisionTree().setTree(graph)
    check(drawn(tree, style=style, direction=direction, title="A long title " * 20 + "\nand more"), tree)


def test_a_highlight_keeps_the_picture_tidy(drawn, fitted, example):
    tree = fitted("watermelon2a", "id3")
    check(drawn(tree, highlight=example("watermelon2a").iloc[7]), tree)


@pytest.mark.parametrize(
    "parents",
    [[child // 2 for child in range(998)], [0] * 400, [child - child % 2 for child in range(2998)]],
    ids=["500 leaves", "400 branches", "depth 1499"],
)
def test_a_large_tree_is_folded_and_not_shrunk(drawn, written_tree, parents):
    tree = written_tree(parents)
    drawing = drawn(tree)
    check(drawing, tree)
    assert drawing.width < 2000
    assert drawing.height < 1300
    assert len(drawing.nodes) > 10


def test_every_algorithm_draws_every_reference_table(drawn, reference):
    for name, entry in reference.index.items():
        X, y = reference.table(name)
        is_regression = entry["task"] == "regression"
        X, y = X[y.notna()], y.dropna()
        for algorithm in ["cart"] if is_regression else ["id3", "c4.5", "cart"]:
            tree = (RegressionTree if is_regression else DecisionTree)(algorithm).fit(X, y)
            assert drawn(tree, direction="TB").leaves_accounted_for == tree.getNumLeafs(), (name, algorithm)
