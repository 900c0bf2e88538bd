"""What must not change a tree, on random tables of text, numbers and gaps."""

from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphtree import DecisionTree, RegressionTree
from graphtree.learning import frontier, problem

NAMED = pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart", "regression"])
SEEDS = given(seed=st.integers(0, 2**32))
FEW = settings(max_examples=20)


def random_table(seed, algorithm, rows=None):
    rng = np.random.default_rng(seed)
    rows = rows or rng.integers(45, 200)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=rows).round(2),
            "count": rng.integers(0, 6, rows).astype(float),
            "colour": rng.choice(["red", "green", "blue", "grey", "pink"], rows, p=[0.4, 0.3, 0.2, 0.07, 0.03]),
            "flag": rng.choice(["yes", "no"], rows),
        }
    )
    y = X["size"] + X["count"] / 3 * (X["flag"] == "yes") + (X["colour"] < "h") + rng.normal(size=rows)
    y = y.round(1) if algorithm.endswith("regression") else pd.Series(np.digitize(y, [0, 1.5][: rng.integers(1, 3)]))
    return X.mask(rng.random(X.shape) < rng.choice([0, 0.15])), y, rng


def estimator(algorithm, **parameters):
    if algorithm.endswith("regression"):
        return RegressionTree("auto" if algorithm.startswith("auto") else "cart", **parameters)
    return DecisionTree(algorithm, **parameters)


def splits(tree, scale=1.0):
    graph = tree.getTree()
    return [
        (parent, child, graph.nodes[parent]["feature"], edge.get("values"), f"{(edge.get('high') or 0) / scale:.9g}")
        for parent, child, edge in graph.edges(data=True)
    ]


def figures(tree):
    graph = tree.getTree()
    shares = [share for *_, share in graph.edges(data="missing_share")]
    return shares + [float(node[name]) for node in graph.nodes.values() for name in ("rows", "prediction", "impurity")]


@NAMED
@FEW
@SEEDS
def test_frequencies_equal_the_rows_written_out_and_weights_grow_that_tree(algorithm, seed):
    X, y, rng = random_table(seed, algorithm)
    weights = rng.integers(0, 4, len(y))
    rows = np.repeat(np.arange(len(y)), weights)
    limits = {"min_samples_leaf": int(rng.choice([1, 5]))}
    repeated = estimator(algorithm, **limits).fit(X.iloc[rows], y.iloc[rows])
    counted = estimator(algorithm, **limits).fit(X, y, frequency=weights)
    assert splits(counted) == splits(repeated) == splits(estimator(algorithm, **limits).fit(X, y, weights))
    assert figures(counted) == pytest.approx(figures(repeated))
    assert counted.getTree().graph["features"] == repeated.getTree().graph["features"]


@NAMED
@FEW
@SEEDS
def test_a_change_of_unit_changes_no_split(algorithm, seed):
    X, y, rng = random_table(seed, algorithm)
    scale, pruning = rng.choice([1e-12, 2.54, 1e9]), rng.choice(["default", "none", "cv"])
    rescaled = X.assign(size=X["size"] * scale, count=X["count"] * scale)
    first = estimator(algorithm, pruning=pruning).fit(X, y)
    second = estimator(algorithm, pruning=pruning).fit(rescaled, y * scale if algorithm == "regression" else y)
    assert [split[:4] for split in splits(first)] == [split[:4] for split in splits(second)]
    assert first.apply(X).tolist() == second.apply(rescaled).tolist()


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart", "regression", "auto", "auto regression"])
@FEW
@SEEDS
def test_row_order_changes_no_split(algorithm, seed):
    X, y, rng = random_table(seed, algorithm)
    order, weights = rng.permutation(len(y)), rng.choice([rng.uniform(0.2, 3, len(y)), np.ones(len(y))])
    parameters = {"pruning": rng.choice(["default", "none", "cv"]), "max_leaf_nodes": rng.choice([None, 6])}
    shuffled = estimator(algorithm, **parameters).fit(X.iloc[order], y.iloc[order], weights[order])
    assert splits(estimator(algorithm, **parameters).fit(X, y, weights)) == splits(shuffled)


def recount(graph, X, y, weights):
    counts = {node: Counter() for node in graph}
    for row, target, weight in zip(X.to_dict("records"), y, weights, strict=True):
        waiting = [(0, weight)]
        while waiting:
            node, part = waiting.pop()
            counts[node][target] += part
            value = row.get(graph.nodes[node].get("feature"))
            listing = [child for child, edge in graph[node].items() if not pd.isna(value) and lists(edge, value)]
            waiting += [(child, part) for child in listing] or [
                (child, part * edge["missing_share"]) for child, edge in graph[node].items()
            ]
    return counts


def lists(edge, value):
    if "values" in edge:
        return value in edge["values"]
    return (edge["low"] is None or value > edge["low"]) and (edge["high"] is None or value <= edge["high"])


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart", "regression", "auto", "auto regression"])
@FEW
@SEEDS
def test_every_nodes_counts_equal_a_recount(algorithm, seed):
    X, y, rng = random_table(seed, algorithm)
    weights, regression = rng.uniform(0.1, rng.choice([0.5, 3]), len(y)), algorithm.endswith("regression")
    parameters = {"pruning": rng.choice(["default", "none", "cv", *([] if regression else ["pessimistic"])])}
    parameters |= {} if regression else {"costs": rng.choice([None, "balanced"])}
    graph = estimator(algorithm, **parameters).fit(X, y, weights).getTree()
    assert nx.is_arborescence(graph)
    for node, counts in recount(graph, X, y, weights).items():
        stored = graph.nodes[node]
        assert stored["weight"] == pytest.approx(counts.total())
        if regression:
            assert stored["prediction"] == pytest.approx(np.average(list(counts), weights=list(counts.values())))
        else:
            assert stored["counts"] == pytest.approx({label: counts[label] for label in graph.graph["classes"]})


@NAMED
@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_give_the_same_tree_as_plain_python(algorithm, seed, monkeypatch):
    X, y, _ = random_table(seed, algorithm, rows=70)
    monkeypatch.setattr(problem.search, "is_worth_compiling", lambda _: True)
    compiled = estimator(algorithm).fit(X, y)
    monkeypatch.setattr(problem.search, "is_worth_compiling", lambda _: False)
    plain = estimator(algorithm).fit(X, y)
    assert splits(compiled) == splits(plain)
    assert figures(compiled) == pytest.approx(figures(plain))


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart", "regression", "auto"])
def test_threads_give_the_same_graph(algorithm):
    X, y, _ = random_table(1, algorithm, rows=80_000)
    one, three = (estimator(algorithm, max_depth=5, n_jobs=threads).fit(X, y).getTree() for threads in (1, 3))
    assert nx.utils.graphs_equal(one, three)


@pytest.mark.parametrize("algorithm", ["id3", "c4.5"])
def test_dividing_rows_in_batches_gives_the_same_tree(algorithm, monkeypatch):
    X, y, rng = random_table(0, algorithm, rows=300)
    X = X.mask(rng.random(X.shape) < 0.3)
    at_once = estimator(algorithm).fit(X, y)
    monkeypatch.setattr(frontier, "BATCH_ENTRIES", 1)
    assert splits(estimator(algorithm).fit(X, y)) == splits(at_once)
