import re
import shutil
from dataclasses import dataclass
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, RegressionTree

AWKWARD = ["08:30", "node", "end\\", "C:\\new", "\\N", '"x"', "R&D", "<5>", "&lt;", "it's", "1,200", "晴"]
AWKWARD += ["<script>", "</script><b>", "$x$ #y", "a  b"]


@pytest.fixture(scope="session")
def awkward_tree():
    """A chain in which each awkward string is a column, a category and a class."""
    graph = nx.DiGraph(target="R&D <5>")
    for position, text in enumerate(AWKWARD):
        node = 2 * position
        graph.add_node(node, feature=text)
        graph.add_node(node + 1, prediction=text)
        graph.add_edge(node, node + 1, values=[text])
        graph.add_edge(node, node + 2, values=["else"])
    graph.add_node(2 * len(AWKWARD), prediction="none")
    return DecisionTree().setTree(graph)


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture
def fish():
    tree = DecisionTree("id3")
    tree.createTree(tree.createDataSet())
    return tree


@pytest.fixture(scope="session")
def fitted(example):
    def fit(name, algorithm="id3", **parameters):
        table = example(name)
        return DecisionTree(algorithm, **parameters).fit(table.iloc[:, :-1], table.iloc[:, -1])

    return fit


@pytest.fixture(scope="session")
def random_tree():
    """Classification or regression on noise, with names of any length and missing cells."""

    def grow(seed):
        random = np.random.default_rng(seed)

        def words(count):
            letters = list("abcdeWWMil_ -纹理是0,")
            return [f"{i}" + "".join(random.choice(letters, random.choice([0, 3, 8, 40]))) for i in range(count)]

        names, rows = words(3), int(random.integers(10, 60))
        X = pd.DataFrame({name: random.choice(words(random.integers(2, 12)), rows) for name in names[:2]})
        X[names[2]] = random.normal(size=rows).round(random.integers(1, 8))
        X = X.mask(random.random(X.shape) < random.choice([0, 0.1]))
        if seed % 4 == 3:
            return RegressionTree("cart", max_depth=4).fit(X, random.normal(size=rows) * 1e4)
        y = random.choice(words(random.choice([2, 3, 9])), rows)
        costs = {y[0]: 3} if seed % 5 == 0 else None
        return DecisionTree(["id3", "c4.5", "cart"][seed % 4], pruning="none", max_depth=4, costs=costs).fit(X, y)

    return grow


@pytest.fixture(scope="session")
def written_tree():
    """Builds a tree over one number column from each node's parent. Leaves share the rows equally."""

    def build(parents):
        graph = nx.DiGraph((parent, child) for child, parent in enumerate(parents, 1))
        for node in sorted(graph, reverse=True):
            children = list(graph[node])
            rows = sum(graph.nodes[child]["rows"] for child in children) or 1
            role = {"feature": "x"} if children else {"prediction": "ab"[node % 2]}
            graph.add_node(node, rows=rows, **role)
            for i, child in enumerate(children):
                graph.add_edge(node, child, low=i or None, high=i + 1 if i + 1 < len(children) else None)
        return DecisionTree().setTree(graph)

    return build


@pytest.fixture(scope="session")
def large_tree(written_tree):
    """500 leaves."""
    return written_tree([child // 2 for child in range(998)])


@dataclass
class Mark:
    """An SVG element, with its box on the page and the nearest group around it that has a class."""

    tag: str
    attributes: dict
    text: str
    box: tuple
    role: str
    group: str


class Drawing:
    """An SVG file, read with no help from the code that wrote it."""

    def __init__(self, path):
        root = ElementTree.parse(path).getroot()
        self.width, self.height = float(root.get("width")), float(root.get("height"))
        self.marks = []
        self._read(root, 0, 0, "", "")

    def _read(self, parent, x, y, role, group):
        for element in parent:
            tag, attributes = element.tag.split("}")[1], element.attrib
            if tag == "g":
                right, down = map(float, re.findall(r"[-\d.]+", element.get("transform", "0 0")))
                self._read(element, x + right, y + down, element.get("class", role), element.get("id", group))
            elif tag in ("rect", "circle", "ellipse", "text", "path") and role:
                box = np.add(self._box(tag, attributes), [x, y, x, y])
                self.marks.append(Mark(tag, attributes | {"origin": (x, y)}, element.text, tuple(box), role, group))

    @staticmethod
    def _box(tag, attributes):
        def get(*names):
            return [float(attributes.get(name, 0)) for name in names]

        if tag == "path":
            points = np.array(re.findall(r"([-\d.]+),([-\d.]+)", attributes["d"]), float)
            return *points.min(axis=0), *points.max(axis=0)
        if tag == "rect":
            x, y, width, height = get("x", "y", "width", "height")
            return x, y, x + width, y + height
        if tag == "text":
            x, y, width, size = get("x", "y", "textLength", "font-size")
            return x - width / 2, y - 0.85 * size, x + width / 2, y + 0.22 * size
        x, y, across, down = get("cx", "cy", *(("r", "r") if tag == "circle" else ("rx", "ry")))
        return x - across, y - down, x + across, y + down

    def texts(self, group=None, role=None):
        return [
            mark.text
            for mark in self.marks
            if mark.tag == "text" and group in (None, mark.group) and role in (None, mark.role)
        ]

    def outlines(self, *roles):
        """Each node's or label's own shape, which is the last drawn before its words."""
        outlines, done = {}, set()
        for mark in self.marks:
            if mark.role in roles and mark.group not in done:
                if mark.tag == "text":
                    done.add(mark.group)
                else:
                    outlines[mark.group] = mark
        return outlines

    @property
    def nodes(self):
        return self.outlines("decision", "leaf", "fold")

    @property
    def leaves_accounted_for(self):
        folded = [int(text.split()[0].replace(",", "")) for text in self.texts(role="fold-tag")]
        return len(self.outlines("leaf")) + sum(folded)


@pytest.fixture
def drawn(tmp_path):
    def draw(tree, **options):
        tree.draw(tmp_path / "tree.svg", **options)
        return Drawing(tmp_path / "tree.svg")

    return draw


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in quiet)]
        yield playwright.chromium.launch(executable_path=program, args=flags)
