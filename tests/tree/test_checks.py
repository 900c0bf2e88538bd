import copy
import datetime as dt
import json
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, RegressionTree
from graphtree.tree.checks import checked_tree
from tests.export.samples import ALGORITHMS, fitted, flowchart, staircase


def triage():
    graph = nx.DiGraph()
    graph.add_node("start", feature="fever")
    graph.add_node("hot", feature="rash")
    for name, prediction in {"fine": "home", "spots": "doctor", "clear": "rest"}.items():
        graph.add_node(name, prediction=prediction)
    graph.add_edge("start", "hot", low=38)
    graph.add_edge("start", "fine", high=38)
    graph.add_edge("hot", "spots", values=["yes"])
    graph.add_edge("hot", "clear", values=["no"])
    return graph


def contents(graph):
    """Text that differs if any value, type or order of branches does."""
    nodes = {node: sorted(graph.nodes[node].items()) for node in sorted(graph)}
    edges = [(node, child, sorted(edge.items())) for node in sorted(graph) for child, edge in graph[node].items()]
    return repr((sorted(graph.graph.items()), nodes, edges))


def shares(tree):
    return [edge["missing_share"] for edge in tree.getTree()[0].values()]


@pytest.fixture
def tennis(example):
    return DecisionTree("id3").createTree(example("tennis"))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_learnt_graph_comes_back_as_it_is(algorithm, seed):
    graph = fitted(algorithm, seed)[0].getTree()
    assert contents(checked_tree(graph).copy_graph()) == contents(graph)


def test_a_flowchart_is_completed():
    tree = DecisionTree().setTree(triage())
    graph = tree.getTree()
    assert dict(graph.nodes(data="label")) == {0: "fever", 1: "home", 2: "rash", 3: "doctor", 4: "rest"}
    assert graph.nodes[0] == {"kind": "decision", "label": "fever", "feature": "fever"}
    assert graph.nodes[1]["probabilities"] == {"doctor": 0.0, "home": 1.0, "rest": 0.0}
    assert graph.nodes[1].keys() == {"kind", "label", "prediction", "probabilities"}
    assert graph.edges[0, 1] == {"low": None, "high": 38.0, "missing_share": 0.5, "label": "≤ 38"}
    assert graph.graph["features"] == [
        {"name": "fever", "kind": "number", "range": None},
        {"name": "rash", "kind": "category", "categories": ["no", "yes"]},
    ]
    rows = pd.DataFrame({"rash": ["yes", "yes", "no"], "fever": [38, 38.1, 40]})
    assert tree.predict(rows).tolist() == ["home", "doctor", "rest"]
    assert contents(checked_tree(graph).copy_graph()) == contents(graph)


def test_the_argument_is_neither_changed_nor_shared():
    graph = triage()
    graph.graph["notes"] = {"by": ["nurses"]}
    graph.nodes["fine"]["counts"] = {"home": 3}
    before = copy.deepcopy(graph)
    tree = DecisionTree().setTree(graph)
    assert contents(graph) == contents(before)
    kept = contents(tree.getTree())
    graph.graph["notes"]["by"].clear()
    graph.nodes["fine"]["counts"].clear()
    graph.edges["hot", "spots"]["values"].clear()
    assert contents(tree.getTree()) == kept


def test_values_become_plain_and_extra_attributes_stay():
    graph = nx.DiGraph(owner=np.str_("risk"), features=[{"name": "x", "unit": "kg"}])
    graph.add_node(np.int64(0), feature=np.str_("x"), pos=(np.float32(0.1), 2), gap=math.nan)
    graph.add_node(np.int64(7), prediction=np.int8(1), rows=np.int64(3), tags={"b", "a"})
    graph.add_node(np.int64(5), prediction=np.int8(2), rows=np.float64(1))
    graph.add_edge(0, 7, high=np.float64(1.5), checked=dt.date(2024, 1, 31))
    graph.add_edge(0, 5, low=np.float64(1.5), weights=np.arange(2))
    checked = checked_tree(graph).copy_graph()
    assert list(checked) == [0, 7, 5]
    assert "np." not in contents(checked)
    assert (checked.graph["owner"], checked.graph["features"][0]["unit"]) == ("risk", "kg")
    assert (checked.nodes[0]["pos"], checked.nodes[0]["gap"], checked.nodes[7]["tags"]) == ([0.1, 2], None, ["a", "b"])
    assert (checked.edges[0, 7]["checked"], checked.edges[0, 5]["weights"]) == ("2024-01-31", [0, 1])
    json.dumps(nx.node_link_data(checked, edges="edges"), allow_nan=False)


def test_intervals_run_upward_with_the_missing_branch_last():
    edges = [({"values": []}, "?"), ({"low": 2}, "c"), ({"high": 1}, "a"), ({"low": 1, "high": 2}, "b")]
    tree = flowchart("x", edges)
    assert [edge["label"] for edge in tree.getTree()[0].values()] == ["≤ 1", "> 1, ≤ 2", "> 2", "missing"]
    assert tree.predict([[1], [2], [2.5], [None]]).tolist() == ["a", "b", "c", "?"]


def test_dates_become_iso_text():
    tree = flowchart("day", [({"high": dt.date(2024, 1, 31)}, "early"), ({"low": "2024-01-31 00:00"}, "late")])
    assert tree.getTree().edges[0, 2]["low"] == "2024-01-31"
    assert tree.predict(pd.DataFrame({"day": pd.to_datetime(["2024-01-31", "2024-02-01"])})).tolist() == [
        "early",
        "late",
    ]


def test_missing_shares_come_from_rows_or_are_equal():
    def tree(rows, given=(None, None, None)):
        return flowchart(
            "c",
            [({"values": i, "missing_share": given[i]}, {"prediction": i, "rows": rows[i]}) for i in range(3)],
        )

    assert shares(tree([1, 3, 4])) == [0.125, 0.375, 0.5]
    assert shares(tree([1, None, 4])) == shares(tree([0, 0, 0])) == [1 / 3] * 3
    assert shares(tree([1, 3, 4], [None, 1, None])) == [0, 1, 0]
    assert shares(tree([1, 3, 4], [None, None, 0.5])) == [0.125, 0.375, 0.5]
    assert shares(tree([1, 3, 4], [0.3333333] * 3)) == pytest.approx([1 / 3] * 3, abs=1e-15)
    assert shares(tree([1, 3, 4], [1, 1e-17, 0])) == [1, 0, 0]


def test_kind_and_label_are_derived_afresh(tennis):
    expected = contents(tennis)
    for attributes in [*tennis.nodes.values(), *tennis.edges.values()]:
        attributes["label"] = "stale"
    tennis.nodes[0]["kind"] = "leaf"
    assert contents(checked_tree(tennis).copy_graph()) == expected


def test_a_decision_without_children_becomes_a_leaf(tennis):
    tennis.remove_nodes_from(nx.descendants(tennis, 2))
    tennis.nodes[2]["forced"] = tennis.nodes[5]["forced"] = True
    checked = checked_tree(tennis).copy_graph()
    assert list(checked) == [0, 1, 2, 5, 6, 7]
    assert checked.nodes[2].keys() == checked.nodes[1].keys()
    assert checked.nodes[5]["forced"]
    assert (checked.nodes[2]["kind"], checked.nodes[2]["label"]) == ("leaf", "P")


def test_a_subtree_is_renumbered(tennis):
    tree = DecisionTree().setTree(tennis.subgraph({5, *nx.descendants(tennis, 5)}))
    assert list(tree.getTree()) == [0, 1, 2]
    assert tree.to_dict() == {"humidity": {"high": "N", "normal": "P"}}


@pytest.mark.filterwarnings("ignore:Values are missing where")
def test_a_relabelled_leaf_keeps_its_probabilities_but_decides_wholly_for_its_label(tennis):
    tennis.nodes[1]["prediction"] = "N"
    tree = DecisionTree().setTree(tennis)
    graph = tree.getTree()
    assert [node for node, pinned in graph.nodes(data="pinned") if pinned] == [1]
    assert (graph.nodes[1]["probabilities"], graph.nodes[1]["counts"]) == ({"N": 0, "P": 1}, {"N": 0, "P": 4})
    row = {"outlook": None, "humidity": "high", "windy": False}
    assert (DecisionTree().setTree(tennis).classify(row), tree.predict_proba([row])[0, 0]) == (
        "N",
        pytest.approx(5 / 14),
    )
    graph.nodes[1]["prediction"] = "P"
    again = checked_tree(graph).copy_graph().nodes[1]
    assert (again["pinned"], again["probabilities"]) == (True, {"N": 0, "P": 1})


def test_costs_and_smoothed_probabilities_do_not_pin():
    leaves = [
        {"prediction": "bad", "counts": {"bad": 31, "good": 69}},
        {"prediction": "good", "counts": {"good": 9}, "probabilities": {"bad": 0.1, "good": 0.9}},
    ]
    graph = flowchart("x", zip([{"high": 0}, {"low": 0}], leaves, strict=True), costs={"bad": 5}).getTree()
    assert graph.graph["costs"] == {"bad": 5.0, "good": 1.0}
    assert [graph.nodes[leaf]["probabilities"]["bad"] for leaf in (1, 2)] == [0.31, 0.1]
    assert not nx.get_node_attributes(graph, "pinned")


def test_the_task_is_the_estimators_or_shows_in_the_predictions():
    graph = nx.DiGraph()
    graph.add_node(0, prediction=2)
    assert checked_tree(graph).classes == [2]
    assert repr(RegressionTree().setTree(graph).classify({})) == "2.0"
    graph.nodes[0]["prediction"] = 2.5
    assert checked_tree(graph).task == "regression"


def test_depth_1499():
    tree = staircase(1499)
    assert tree.getTreeDepth() == 1499
    assert tree.predict(pd.DataFrame({"x": [1497, 1498, 1499]})).tolist() == [1, 0, 1]


def on_node(name, **attributes):
    return lambda graph: graph.nodes[name].update(attributes)


def on_edge(child, **attributes):
    return lambda graph: graph.edges[next(graph.predecessors(child)), child].update(attributes)


def on_graph(**attributes):
    return lambda graph: graph.graph.update(attributes)


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


FAULTS = [
    (lambda graph: graph.clear(), "no nodes"),
    (lambda graph: graph.add_node("stray"), "more than one root.*'stray'"),
    (lambda graph: graph.add_edge("hot", "fine"), "'fine' has two parents"),
    (lambda graph: graph.add_edge("clear", "start"), "Node '(start|hot|clear)' is on a cycle"),
    (lambda graph: graph.add_edges_from(["ba", "bc", "cb"]), "Node '[bc]' is on a cycle"),
    (lambda graph: graph.remove_node("clear"), "Node 'hot': a decision needs at least two"),
    (lambda graph: graph.edges["hot", "clear"].clear(), "Node 'hot': the edge to node 'clear': it has no condition"),
    (on_node("hot", feature=None), "Node 'hot'.*needs a `feature`"),
    (on_node("hot", feature="fever"), "Node 'hot'.*'fever' holds numbers"),
    (on_node("start", feature="rash"), "Node 'hot'.*'rash' holds numbers"),
    (on_node("fine", prediction=None), "Node 'fine'.*needs a `prediction`"),
    (on_node("fine", prediction=math.nan), "Node 'fine'.*`prediction` must be"),
    (on_node("fine", prediction=["home"]), "Node 'fine'.*`prediction` must be"),
    (on_node("fine", rows=-1), "Node 'fine'.*`rows`.*not negative"),
    (on_node("fine", rows=10**5000), "Node 'fine'.*`rows` is too large"),
    (on_node("fine", counts=[1, 2]), "Node 'fine'.*`counts` must be a dict"),
    (on_node("fine", probabilities={"home": 0.9}), "Node 'fine'.*sum to 0.9"),
    (on_node("fine", pinned="no"), "Node 'fine'.*True or False"),
    (on_node("fine", note=object()), "Node 'fine'.*'note' must be"),
    (on_node("fine", note=nested(30)), "Node 'fine'.*nested"),
    (on_edge("hot", low=39), "Node 'start'.*gap.*'fever' > 38 and ≤ 39"),
    (on_edge("hot", high=45), "Node 'start'.*gap.*'fever' > 45"),
    (on_edge("fine", low=30), "Node 'start'.*gap.*'fever' ≤ 30"),
    (on_edge("hot", low=37), "Node 'start'.*'fine' and 'hot' overlap"),
    (on_edge("hot", high=38), "Node 'start'.*'hot' takes nothing"),
    (on_edge("hot", high=math.inf), "Node 'start'.*'hot'.*finite"),
    (on_edge("fine", high=math.nan), "Node 'start'.*'fine'.*`high`"),
    (on_edge("fine", high="38"), "Node 'start'.*'fine'.*finite number"),
    (on_edge("hot", low="warm"), "Node 'start'.*must be a date"),
    (on_edge("hot", values=[1]), "Node 'start'.*both `values` and an interval"),
    (on_edge("clear", values=["no", "yes"]), "Node 'hot': 'yes' is on the edges to both"),
    (on_edge("clear", values=["no", None]), "Node 'hot'.*`values` must be"),
    (on_graph(features=["rash", {"name": "fever", "kind": "category"}]), "Node 'start'.*'fever' holds categories"),
    (on_edge("clear", values=None, low=1), "Node 'hot'.*'spots'.*'rash' holds numbers"),
    (on_edge("clear", missing_share=1.5), "Node 'hot'.*from 0 to 1"),
    (lambda graph: nx.set_edge_attributes(graph, 0.4, "missing_share"), "Node 'start'.*sums to 0.8"),
    (lambda graph: [edge.update(values=[]) for edge in graph["hot"].values()], "Node 'hot'.*both have"),
    (on_graph(features=["fever", "rush"]), "Node 'hot'.*Did you mean 'rush'"),
    (on_graph(features=["fever", "fever"]), "'fever' twice"),
    (on_graph(features=["fever", {"name": "rash", "categories": ["No", "yes"]}]), "Node 'hot'.*Did you mean 'No'"),
    (on_graph(features=["rash", {"name": "fever", "kind": "float"}]), "column 'fever': Unknown kind"),
    (on_graph(features=["rash", {"name": "fever", "range": [42, 35]}]), "column 'fever': `range`"),
    (on_graph(classes=["home", "doctor", "resting"]), "Node 'clear'.*Did you mean 'resting'"),
    (on_graph(classes=["home", "home"]), "class twice"),
    (on_graph(costs={"doctor": 0}), "The graph.*`costs`"),
    (on_graph(costs={"nurse": 2}), "The graph.*Unknown class 'nurse'"),
    (on_graph(task="regression"), "Give it to a RegressionTree"),
]


@pytest.mark.parametrize(("damage", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named_and_the_old_tree_stays(damage, message):
    graph, tree = triage(), DecisionTree().setTree(triage())
    before = tree.tree_
    damage(graph)
    with pytest.raises(GraphtreeError, match=message):
        tree.setTree(graph)
    assert tree.tree_ is before


@pytest.mark.parametrize("graph", [nx.Graph(triage()), nx.MultiDiGraph(triage()), ["fever"], None])
def test_only_a_digraph_is_taken(graph):
    with pytest.raises(GraphtreeError, match=r"networkx\.DiGraph"):
        DecisionTree().setTree(graph)


def test_a_regression_tree_predicts_numbers():
    with pytest.raises(GraphtreeError, match=r"Node 'fine'.*finite number"):
        RegressionTree().setTree(triage())
