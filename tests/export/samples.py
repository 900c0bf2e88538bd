"""Awkward tables, and small trees written by hand."""

import networkx as nx
import numpy as np
import pandas as pd

from graphtree import DecisionTree, RegressionTree

AWKWARD = [
    *("08:30", "node", "end\\", "C:\\new", "\\N", '"x"', "R&D", "<5>", "&lt;", "it's", "1,200", "晴", "🌧"),
    *("a", "A", "a ", "á", "", "NULL", "two\nlines", "\x1b[2J", "'); DROP TABLE t; --", "${env:HOME}", "{0}"),
]


def flowchart(feature, branches, estimator=DecisionTree, **attributes):
    """One decision. `branches` are pairs of an edge's attributes and a prediction or a leaf's attributes."""
    graph = nx.DiGraph(**attributes)
    graph.add_node(0, feature=feature)
    for child, (edge, leaf) in enumerate(branches, 1):
        graph.add_node(child, **(leaf if isinstance(leaf, dict) else {"prediction": leaf}))
        graph.add_edge(0, child, **edge)
    return estimator().setTree(graph)


ACTED_ROWS = pd.DataFrame({"x": [0, 1.5, 3, None]})


def acting(share):
    """Two of three leaves have an action. `share` of a missing value goes to the first, and the rest to the last."""
    edges = [{"high": 1, "missing_share": share}, {"low": 1, "high": 2, "missing_share": 0}, {"low": 2}]
    leaves = [{"prediction": "a", "action": "it's {0}"}, {"prediction": "a"}, {"prediction": "b", "action": "拒绝"}]
    return flowchart("x", list(zip(edges, leaves, strict=True)))


def actions(share):
    return ["it's {0}", None, "拒绝", "it's {0}" if share > 0.5 else "拒绝"]


def staircase(depth, column="x".format):
    """Decision `step` sends values up to `step` to a leaf, and divides missing ones."""
    graph = nx.DiGraph()
    for step in range(depth):
        graph.add_node(2 * step, feature=column(step))
        graph.add_node(2 * step + 1, prediction=step % 2)
        graph.add_edge(2 * step, 2 * step + 1, high=step, missing_share=1 / (depth - step + 1))
        graph.add_edge(2 * step, 2 * step + 2, low=step)
    graph.add_node(2 * depth, prediction=depth % 2)
    return DecisionTree().setTree(graph)


def mixed_table(seed, rows=70, missing=0.12):
    """Columns of every kind, and a score that depends on a few of them."""
    random = np.random.default_rng(seed)
    start, words = pd.Timestamp("2023-12-30"), random.choice(np.array(AWKWARD, object), 5, replace=False)
    X = pd.DataFrame(
        {
            'it\'s "x"': random.normal(size=rows) * 10.0 ** random.integers(-9, 9),
            "年龄": pd.array(random.integers(-3, 9, rows), "Int64"),
            "wild": random.choice([-np.inf, -1e300, 0.1, 0.3, 1e300, np.inf], rows),
            "end\\": random.choice(words, rows),
            "select": pd.array(random.random(rows) < 0.5, "boolean"),
            "code": pd.Categorical(random.choice([1, 2, 7, 2**60 + 1], rows)),
            "size": pd.Categorical(random.choice(["S", "M", "L"], rows), ["S", "M", "L", "XL"], ordered=True),
            "day": start + pd.to_timedelta(random.integers(0, 9, rows), "D"),
            "moment": (start + pd.to_timedelta(random.integers(0, 10**11, rows), "us")).tz_localize("Asia/Kolkata"),
        }
    )
    score = random.normal(size=rows) * 0.3
    for name in random.choice(X.columns, 3, replace=False):
        codes = pd.factorize(X[name], sort=True)[0]
        score += (codes > np.median(codes)) + 0.3 * (codes % 2)
    return X.mask(random.random(X.shape) < missing), score


RISKY = [f"regular{each}@example" for each in range(0, 30, 3)]


def senders(seed=0):
    """30 regular addresses, of which ten are risky, and 600 that are seen once."""
    random = np.random.default_rng(seed)
    regular = [f"regular{each}@example" for each in random.integers(0, 30, 2400)]
    once = [f"once{600 * seed + each}@example" for each in range(600)]
    X = pd.DataFrame({"sender": regular + once, "age": random.integers(18, 80, 3000)})
    risk = 0.1 + 0.6 * X["sender"].isin(RISKY) + 0.2 * (X["age"] > 60)
    return X, pd.Series(np.where(random.random(3000) < risk, "bad", "good"), name="y")


CLASSES = [["no", "yes"], [False, True], [3, 1, 2], ["it's", "end\\", "晴", "a", "A"], [1.0, 2.0]]


def fitted(algorithm, seed):
    """A tree with its table. `algorithm` may end in " regression"."""
    X, score = mixed_table(seed, missing=0.12 * (seed % 3 > 0))
    name = algorithm.split()[0]
    options = {} if name == "auto" else {"pruning": "none", "max_depth": 4}
    if name == "chaid":  # A table this small has little that is significant.
        options |= {"alpha": 1, "alpha_merge": 0.5, "min_samples_split": 10, "min_samples_leaf": 2}
    if algorithm.endswith("regression"):
        y = pd.Series(score, name="score")
        return RegressionTree(name, **options).fit(X, y), X, y
    classes = CLASSES[seed % len(CLASSES)]
    y = pd.Series([classes[rank * len(classes) // len(X)] for rank in score.argsort().argsort()], name="类")
    costs = [None, {classes[0]: 3}, "balanced", None][seed % 4]
    return DecisionTree(name, costs=costs, **options).fit(X, y), X, y


ALGORITHMS = ["id3", "c4.5", "cart", "auto", "cart regression", "auto regression", "chaid"]
