"""Random tables, and a tree's figures worked out row by row from the graph alone."""

import math
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, RegressionTree

KINDS = ["id3", "c4.5", "cart", "regression"]
SIZES = pd.CategoricalDtype(["S", "M", "L", "XL"], ordered=True)


def random_table(seed, kind, rows=120, missing=0.15):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "count": random.integers(0, 6, rows).astype(float),
            "colour": random.choice(["red", "green", "blue", "grey"], rows),
            "length": random.integers(0, 8, rows) / 4,
            "size": pd.Categorical(random.choice(SIZES.categories, rows), dtype=SIZES),
        }
    )
    signal = X["count"] / 3 + (X["colour"] == "red") + X["length"] * (X["size"] > "S") + random.normal(0, 0.5, rows)
    y = signal if kind == "regression" else pd.cut(signal, [-9, 1.3, 2.3, 9], labels=list("abc")).astype(str)
    return X.mask(random.random(X.shape) < missing), y.rename("target")


def estimator(kind, **parameters):
    return RegressionTree("cart", **parameters) if kind == "regression" else DecisionTree(kind, **parameters)


def lists(edge, value):
    if pd.isna(value):
        return False
    if "values" in edge:
        return value in edge["values"]
    return (edge["low"] is None or value > edge["low"]) and (edge["high"] is None or value <= edge["high"])


def rows_at_nodes(graph, X, y, weights=None):
    """By node: each row there, with its target and weight."""
    weights = np.ones(len(X)) if weights is None else weights
    rows = {0: list(zip(X.to_dict("records"), y, weights, strict=True))}
    for parent, child in nx.bfs_edges(graph, 0):
        name, edge, rows[child] = graph.nodes[parent]["feature"], graph.edges[parent, child], []
        for row, target, weight in rows[parent]:
            if lists(edge, row[name]):
                rows[child].append((row, target, weight))
            elif edge["missing_share"] and not any(lists(other, row[name]) for other in graph[parent].values()):
                rows[child].append((row, target, weight * edge["missing_share"]))
    return rows


def weight_of(rows):
    return sum(weight for *_, weight in rows)


def counts_of(rows):
    counts = Counter()
    for _, target, weight in rows:
        counts[target] += weight
    return counts


def mean_of(rows):
    return sum(target * weight for _, target, weight in rows) / weight_of(rows)


def impurity_of(rows, criterion):
    if not (whole := weight_of(rows)):
        return 0.0
    if criterion == "variance":
        mean = mean_of(rows)
        return sum(weight * (target - mean) ** 2 for _, target, weight in rows) / whole
    shares = [count / whole for count in counts_of(rows).values() if count]
    return 1 - sum(p * p for p in shares) if criterion == "gini" else -sum(p * math.log2(p) for p in shares)


def gain_of(rows, branches, criterion):
    """Rows in no branch are missing: they add no gain, and are one more branch of the split information."""
    known, whole = [row for branch in branches for row in branch], weight_of(rows)
    left = sum(weight_of(branch) * impurity_of(branch, criterion) for branch in branches)
    gain = (weight_of(known) * impurity_of(known, criterion) - left) / whole
    if criterion != "gain_ratio":
        return gain
    sizes = [*map(weight_of, branches), whole - weight_of(known)]
    split_info = -sum(size / whole * math.log2(size / whole) for size in sizes if size > 1e-9)
    return gain / split_info if gain > 1e-12 else 0.0


def branches_of(graph, node, rows):
    """Each branch's rows, without those that the decision divides."""
    edges, name = graph[node], graph.nodes[node]["feature"]
    if graph.graph["algorithm"] == "cart" or any(edge.get("values") == [] for edge in edges.values()):
        return [rows[child] for child in edges]
    return [[entry for entry in rows[node] if lists(edge, entry[0][name])] for edge in edges.values()]


def assert_recounted(graph, X, y, weights=None):
    """Every figure in the graph is that of these rows."""
    rows, criterion, costs = rows_at_nodes(graph, X, y, weights), graph.graph["criterion"], graph.graph["costs"]
    observations = rows_at_nodes(graph, X, y)
    for node, own in rows.items():
        attributes, whole = graph.nodes[node], weight_of(own)
        assert attributes.get("weight", attributes["rows"]) == pytest.approx(whole)
        assert attributes["rows"] == pytest.approx(weight_of(observations[node]))
        assert attributes["impurity"] == pytest.approx(impurity_of(own, criterion), abs=1e-9)
        assert attributes["kind"] == ("decision" if graph[node] else "leaf")
        if criterion != "variance":
            counts = {label: counts_of(own)[label] for label in graph.graph["classes"]}
            assert attributes["counts"] == pytest.approx(counts, abs=1e-9)
        if attributes.get("pinned"):
            continue
        if not whole:
            assert attributes["prediction"] == graph.nodes[next(graph.predecessors(node))]["prediction"]
        elif criterion == "variance":
            assert attributes["prediction"] == pytest.approx(mean_of(own))
        else:
            stakes = {label: count * (costs or {}).get(label, 1) for label, count in counts.items()}
            assert stakes[attributes["prediction"]] == pytest.approx(max(stakes.values()))
            assert attributes["probabilities"] == pytest.approx({k: n / whole for k, n in counts.items()}, abs=1e-9)
        if whole and graph[node]:
            branches, shares = branches_of(graph, node, rows), [e["missing_share"] for e in graph[node].values()]
            sizes = np.array([weight_of(branch) for branch in branches])
            assert costs or attributes["gain"] == pytest.approx(gain_of(own, branches, criterion), abs=1e-7)
            if graph.graph["algorithm"] == "cart":
                assert sorted(shares) == [0] * (len(shares) - 1) + [1]
            elif sizes.any():
                assert shares == pytest.approx(sizes / sizes.sum())


def contents(graph):
    return graph.graph, dict(graph.nodes(data=True)), {node: list(graph[node].items()) for node in graph}


def shape(graph):
    """The tests and predictions in reading order, whatever the ids."""
    return [
        (
            graph.nodes[node]["label"],
            [(edge["label"], round(edge["missing_share"], 9)) for edge in graph[node].values()],
        )
        for node in nx.dfs_preorder_nodes(graph, 0)
    ]


def flowchart():
    """Written by hand, with no figures."""
    graph = nx.DiGraph(target="target")
    graph.add_nodes_from([(0, {"feature": "count"}), (1, {"prediction": "a"}), (2, {"feature": "colour"})])
    graph.add_nodes_from([(3, {"prediction": "a"}), (4, {"prediction": "c"})])
    graph.add_edges_from([(0, 1, {"high": 2}), (0, 2, {"low": 2})])
    graph.add_edges_from([(2, 3, {"values": ["red"]}), (2, 4, {"values": ["blue"]})])
    return graph
