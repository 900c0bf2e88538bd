"""Simulated loans, seeded random edits, and recounts in pandas that read only a tree's graph."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd

from graphtree import DecisionTree, GraphtreeError, RegressionTree
from tests.recounts import reached

FEATURES = ["grade", "debt", "years"]
MEASURES = {
    "balance": ("amount", "sum"),
    "age": ("years", "mean"),
    "loss_rate": (("loss", "amount"), "ratio"),
    "gain": ("profit", "sum"),
}
# Each is an estimator, its target, and the roles' columns.
KINDS = {
    "plain": (lambda: DecisionTree("cart", positive="bad", pruning="none", max_leaf_nodes=7), "outcome", {}),
    "divided": (lambda: DecisionTree("c4.5", positive="bad", pruning="none", max_depth=3), "outcome", {}),
    "divided and weighted": (
        lambda: DecisionTree("c4.5", positive="bad", pruning="none", max_depth=3),
        "outcome",
        {"sample_weight": "w", "frequency": "n"},
    ),
    "mean of groups": (
        lambda: RegressionTree("cart", pruning="none", max_leaf_nodes=7),
        "loss",
        {"sample_weight": "w", "groups": "branch"},
    ),
}


def loans(rows=300, seed=0):
    random = np.random.default_rng(seed)
    grade, debt, years = random.integers(0, 4, rows), random.normal(30, 9, rows).round(), random.poisson(5, rows)
    is_bad = random.logistic(size=rows) < 0.7 * grade + 0.1 * debt - 0.1 * years - 4.5
    amount = random.integers(10, 400, rows) * 50.0
    table = pd.DataFrame(
        {
            "grade": np.array(list("ABCD"))[grade],
            "debt": np.where(random.random(rows) < 0.15, np.nan, debt),
            "years": np.where(random.random(rows) < 0.1, np.nan, years),
            "amount": amount,
            "loss": is_bad * amount * random.random(rows),
            "sex": random.choice(["f", "m", None], rows, p=[0.5, 0.4, 0.1]),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 90, rows), "D"),
            "w": random.choice([0, 0.5, 1, 3], rows, p=[0.05, 0.3, 0.45, 0.2]),
            "n": random.integers(1, 4, rows),
            "branch": random.integers(0, 40, rows),
            "outcome": np.where(is_bad, "bad", "good"),
        }
    )
    return table.assign(profit=0.12 * table["amount"] - table["loss"])


def fitted(kind="plain", table=None):
    """A tree that has not seen the money, and an editor that has."""
    table = loans() if table is None else table
    make, target, roles = KINDS[kind]
    tree = make().fit(table[[*FEATURES, *roles.values()]], table[target], **roles)
    return tree, tree.edit(table)


def edit_at_random(tree, editor, random):
    graph = tree.getTree()
    node = int(random.choice(list(graph)))
    edits = [
        lambda: editor.split(node, str(random.choice(FEATURES))),
        lambda: editor.split(node, "debt", at=float(random.integers(20, 40))),
        lambda: editor.split(node, "years", at=[3, 6], missing="own"),
        lambda: editor.collapse(node or max(graph)),
        lambda: editor.grow(node, max_depth=2, pruning="none"),
        lambda: editor.assign(node, str(random.choice(["accept", "refer", "decline"]))),
        lambda: editor.assign_best({"accept": "profit", "decline": 0}),
        lambda: editor.prune(loans(100, 2)),
        editor.merge_leaves,
        editor.undo,
    ]
    with warnings.catch_warnings(action="ignore"), suppress(GraphtreeError):  # as for a node that has no split
        edits[random.integers(len(edits))]()


def counted(table, kind):
    """The rows that weigh something, each with its observations in `count` and its whole weight in `mass`."""
    roles = KINDS[kind][2]
    count = table["n"] if "frequency" in roles else 1
    table = table.assign(count=count, mass=count * (table["w"] if "sample_weight" in roles else 1.0))
    return table[table["mass"] > 0]


def shares_at_nodes(tree, table):
    graph = tree.getTree()
    shares = [reached(graph, row) for row in table[FEATURES].to_dict("records")]
    return pd.DataFrame(shares, table.index).reindex(columns=list(graph)).fillna(0.0)


def recounted(rows, shares=1.0):
    """Each of `MEASURES`."""
    mass = rows["mass"] * shares

    def total(name):
        return (rows[name] * mass).sum()

    with np.errstate(invalid="ignore"):
        return {
            "balance": total("amount"),
            "age": total("years") / mass[rows["years"].notna()].sum(),
            "loss_rate": total("loss") / total("amount"),
            "gain": total("profit"),
        }


def assert_figures(found, expected):
    pd.testing.assert_series_equal(
        found[list(expected)].astype(float), pd.Series(expected, dtype=float), check_names=False, atol=1e-7
    )
