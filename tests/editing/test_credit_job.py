"""An analyst's whole job, a call a step."""

import sqlite3
from contextlib import closing

import pandas as pd

import graphtree
from tests.editing.naive import assert_recounted


def test_from_fit_to_sql(reference, tmp_path):
    X, y = reference.table("credit-g")
    train, held_out = X.join(y)[:700], X.join(y)[700:]

    tree = graphtree.DecisionTree("cart", max_leaf_nodes=8, costs={"bad": 5}).fit(X[:700], y[:700])
    segments = tree.rules(positive="bad")
    assert len(segments) == 8
    assert segments["rows"].sum() == 700
    assert ((segments["rate"] >= 1 / 6) == (segments["prediction"] == "bad")).all()

    editor = tree.edit(train)
    editor.split(0, "housing")
    editor.grow(0)
    graph = tree.getTree()
    assert graph.nodes[0]["feature"] == "housing"
    assert 2 < tree.getNumLeafs() <= 8

    node, _, threshold = next(edge for edge in graph.edges(data="high") if edge[2] and edge[2] % 6)
    editor.split(node, graph.nodes[node]["feature"], at=round(threshold / 6) * 6)
    assert set(tree.getTree()) == set(graph)
    assert_recounted(tree.getTree(), X[:700], y[:700])

    refused = held_out[tree.predict(held_out) == "bad"].iloc[0]
    assert "predicts class = bad" in str(tree.explain(refused))
    changes = tree.counterfactual(refused, fixed=["age"])
    assert "age" not in changes
    assert tree.classify({**refused, **changes}) == "good"

    report = tree.evaluate(held_out)
    assert report.leaves["rows"].sum() == 300
    assert report.cost < (held_out["class"] == "good").mean()  # what refusing everybody costs

    tree.save(tmp_path / "credit.json")
    assert graphtree.load(tmp_path / "credit.json").rules().equals(tree.rules())

    with closing(sqlite3.connect(":memory:")) as database:
        held_out.to_sql("loans", database)
        assert pd.read_sql(tree.to_sql("loans"), database)["prediction"].tolist() == tree.predict(held_out).tolist()
