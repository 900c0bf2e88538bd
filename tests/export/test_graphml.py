import json
from xml.etree import ElementTree

import networkx as nx
import pytest

from graphtree import GraphtreeError
from tests.export.samples import AWKWARD, fitted, flowchart, staircase


@pytest.fixture
def read_back(tmp_path):
    def read(tree):
        tree.to_graphml(tmp_path / "tree.graphml")
        return nx.read_graphml(tmp_path / "tree.graphml", node_type=int)

    return read


@pytest.mark.parametrize("algorithm", ["id3", "cart", "cart regression"])
def test_structure_and_figures_come_back(read_back, algorithm):
    tree = fitted(algorithm, 5)[0]
    graph, read = tree.getTree(), read_back(tree)
    assert list(read.edges) == list(graph.edges)
    for name in ("prediction", "rows", "gain", "kind", "feature"):
        assert nx.get_node_attributes(read, name) == nx.get_node_attributes(graph, name)
    assert list(read.edges(data="missing_share")) == list(graph.edges(data="missing_share"))
    assert json.loads(read.graph["features"]) == graph.graph["features"]


def test_text_stays_text(read_back):
    words = [*filter(None, AWKWARD), "\r\0\ud800"]
    read = read_back(flowchart("<&>", [({"values": [word]}, word) for word in words]))
    assert [json.loads(values)[0] for *_, values in read.edges(data="values")] == words
    spelt = {"\x1b[2J": r"\x1b[2J", "\r\0\ud800": r"\r\x00\ud800"}
    assert [label for _, label in read.nodes(data="label")] == ["<&>", *(spelt.get(word, word) for word in words)]


def test_each_attribute_has_one_type(read_back, tmp_path):
    leaves = [{"prediction": 1, "rows": 2}, {"prediction": "a", "rows": 0.5}]
    read = read_back(flowchart("x", zip([{"high": 1}, {"low": 1}], leaves, strict=True), id=7, node_default=1))
    keys = [key.attrib for key in ElementTree.parse(tmp_path / "tree.graphml").iterfind("{*}key")]
    assert len({(key["for"], key["attr.name"]) for key in keys}) == len(keys)
    assert repr([read.nodes[1]["prediction"], read.nodes[1]["rows"], read.graph["id_"]]) == "['1', 2.0, 7]"
    assert "low" not in read.edges[0, 1]


def test_depth_1499(read_back):
    assert nx.dag_longest_path_length(read_back(staircase(1499))) == 1499


def test_an_absent_folder_is_refused(tmp_path):
    with pytest.raises(GraphtreeError, match="Cannot write"):
        staircase(1).to_graphml(tmp_path / "absent" / "tree.graphml")
