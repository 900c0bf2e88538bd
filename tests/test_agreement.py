"""Every way to get a prediction from a tree gives the same one."""

import contextlib
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import graphtree
from graphtree import DecisionTree, GraphtreeError, RegressionTree
from graphtree.export.code import to_code
from graphtree.text import exact
from tests.export.engines import ENGINES
from tests.export.runtimes import in_libreoffice, in_node, in_python
from tests.export.samples import ALGORITHMS, CLASSES, RISKY, fitted, flowchart, mixed_table, senders

pytestmark = pytest.mark.filterwarnings("ignore:Categories that the tree never met", "ignore:Values are missing where")
UNSEEN = {"end\\": "never met", "code": 2**60, "size": "XXL"}


def edit(tree, X, y, random):
    """Splits of every form and a regrown branch by the editor, then new labels and shares by hand."""
    editor = tree.edit(X, y)
    editor.split(0, "年龄", at=[0.5, 4])
    editor.grow(next(iter(tree.getTree()[0])), max_depth=2)
    for column in random.choice(X.columns, 4).tolist():
        # A column may not vary in the node.
        with contextlib.suppress(GraphtreeError):
            editor.split(int(random.choice(list(tree.getTree())[1:])), column)
    graph = tree.getTree()
    leaves = [node for node in graph if not graph[node]]
    labels = graph.graph["classes"] or [-2.5, 0.1]
    editor.relabel(leaves[0], labels[-1])
    graph = tree.getTree()
    assert nx.utils.graphs_equal(clone(tree).setTree(graph).getTree(), graph)
    graph.nodes[leaves[-1]]["prediction"] = labels[0]
    for node in random.choice([node for node in graph if graph[node]], 2).tolist():
        for edge in graph[node].values():
            edge["missing_share"] = 1 / len(graph[node])
    tree.setTree(graph)


def probes(tree, X, random, tick="us"):
    """Training rows, changed to sit on each threshold, one step either side, and with values missing or unseen."""
    graph, rows = tree.getTree(), X.astype(object).where(X.notna(), None).to_dict("records")
    leaves, changed = tree.apply(X).tolist(), [dict.fromkeys(X.columns)]
    below = {leaf: rows[place] for place, leaf in enumerate(leaves)}
    for node in reversed(list(graph)):
        if node in below and node:
            below.setdefault(next(graph.predecessors(node)), below[node])
    for node, _, high in graph.edges(data="high"):
        name, row = graph.nodes[node]["feature"], below.get(node, rows[0])
        changed += [row | {name: None}, *([row | {name: UNSEEN[name]}] if name in UNSEEN else [])]
        if isinstance(high, str):
            changed += [row | {name: pd.Timestamp(high) + pd.Timedelta(step, tick)} for step in (-1, 0, 1)]
        elif high is not None:
            changed += [row | {name: math.nextafter(high, side)} for side in (-math.inf, high, math.inf)]
    changed += [{name: None if random.random() < 0.5 else row[name] for name in row} for row in rows[:15]]
    table = pd.DataFrame([*rows[:15], *changed], dtype=object)
    table = table.astype({"年龄": float, "wild": float, X.columns[0]: float, "code": "Int64"})
    return table.assign(day=pd.to_datetime(table["day"]), moment=pd.to_datetime(table["moment"], utc=True))


def cases(algorithm, edited, seed):
    tree, X, y = fitted(algorithm, seed)
    random = np.random.default_rng(seed)
    if edited:
        edit(tree, X, y, random)
    rows = probes(tree, X, random)
    expected = tree.predict(rows).tolist()
    return tree, rows, expected if isinstance(tree, DecisionTree) else pytest.approx(expected, rel=1e-12, abs=1e-14)


def assert_same_answers(tree, rows, answers):
    """`answers` are the generated code's prediction, probabilities and leaf for each row."""
    assert [answer for answer in answers if isinstance(answer, str)] == []
    predictions, probabilities, leaves = map(list, zip(*answers, strict=True))
    assert leaves == tree.apply(rows).tolist()
    if isinstance(tree, RegressionTree):
        assert predictions == pytest.approx(tree.predict(rows).tolist(), rel=1e-12, abs=1e-14)
        return
    assert predictions == tree.predict(rows).tolist()
    # JavaScript's keys are text.
    keys = [label if label in probabilities[0] else exact(label).lower() for label in tree.classes_.tolist()]
    np.testing.assert_allclose([[each[key] for key in keys] for each in probabilities], tree.predict_proba(rows))


@pytest.mark.parametrize("edited", [False, True], ids=["fitted", "edited"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@settings(max_examples=3)
@given(seed=st.integers(1, 10**6))
def test_every_way_to_predict_agrees(algorithm, edited, seed, tmp_path_factory):
    tree, rows, expected = cases(algorithm, edited, seed)
    records = rows.astype(object).to_dict("records")
    assert [tree.classify(row) for row in records] == expected

    explained = [tree.explain(row) for row in records]
    assert [each.prediction for each in explained] == expected
    assert [each.path[-1] for each in explained] == tree.apply(rows).tolist()
    if isinstance(tree, DecisionTree):
        probabilities = [list(each.probabilities.values()) for each in explained]
        np.testing.assert_allclose(probabilities, tree.predict_proba(rows), atol=1e-12)

    assert_same_answers(tree, rows, in_python(tree, records))

    path = tmp_path_factory.mktemp("models") / "tree.json"
    tree.save(path)
    assert graphtree.load(path).predict(rows).tolist() == tree.predict(rows).tolist()

    for kind in ENGINES:
        if kind.is_at_hand():
            with kind() as engine:
                engine.store(rows)
                assert engine.predictions(tree) == expected, engine.dialect
                assert_same_answers(tree, rows, engine.answers(tree))


def test_javascript_agrees():
    found = [cases(algorithm, seed % 2, seed) for seed, algorithm in enumerate(ALGORITHMS * 2, 1)]
    jobs = [(tree, rows.astype(object).to_dict("records")) for tree, rows, _ in found]
    for (tree, rows, _), answers in zip(found, in_node(jobs), strict=True):
        assert_same_answers(tree, rows, answers)


def fit_for_a_sheet(table):
    """A sheet holds no infinity, no number of 19 digits, no empty text, and no time finer than a millisecond."""
    return table.replace({"end\\": {"": "-"}}).assign(
        wild=table["wild"].clip(-1e305, 1e305),
        code=(table["code"].astype("Int64") % 1000).astype("category"),
        moment=table["moment"].dt.tz_convert("UTC").dt.round("ms"),
    )


def sheet_cases():
    """Trees that fit in a formula, each with rows to try."""
    for seed, algorithm in enumerate(["id3", "c4.5", "cart", "cart regression"] * 5):
        X, score = mixed_table(seed, missing=0.12 * (seed % 3 > 0))
        X = fit_for_a_sheet(X)
        if algorithm == "cart regression":
            tree = RegressionTree("cart", max_leaf_nodes=8).fit(X, score)
        else:
            classes = CLASSES[seed % len(CLASSES)]
            y = [classes[rank * len(classes) // len(X)] for rank in score.argsort().argsort()]
            costs = [None, {classes[0]: 3}, "balanced"][seed % 3]
            tree = DecisionTree(algorithm, pruning="none", max_leaf_nodes=7, costs=costs).fit(X, y)
        yield tree, fit_for_a_sheet(probes(tree, X, np.random.default_rng(seed), tick="ms"))


def test_the_formula_agrees(tmp_path):
    jobs = []
    expected = []
    for seed, (tree, rows) in enumerate(sheet_cases()):
        cells = {name: f"{letter}2" for name, letter in zip(rows, "ABCDEFGHI", strict=True)}
        if seed % 2:
            rows, cells = rows.iloc[:, ::-1], None
        jobs.append((tree.to_code("excel", cells), rows.astype(object).to_dict("records")))
        predictions = tree.predict(rows).tolist()
        expected.append(predictions if isinstance(tree, DecisionTree) else pytest.approx(predictions, abs=1e-12))
        if isinstance(tree, DecisionTree) and seed < 8:
            jobs.append((to_code(tree.tree_, "excel", cells, probability=tree.classes_[1]), jobs[-1][1]))
            expected.append(pytest.approx(tree.predict_proba(rows)[:, 1].tolist(), abs=1e-12))
    for (formula, _), results, predictions in zip(jobs, in_libreoffice(jobs, tmp_path), expected, strict=True):
        assert results == predictions, formula


def assert_all_agree(jobs, folder):
    """Each job is a tree, rows, and what every way to predict must give for them."""
    records = [rows.astype(object).to_dict("records") for _, rows, _ in jobs]
    from_node = in_node([(tree, own) for (tree, _, _), own in zip(jobs, records, strict=True)])
    formulas = [(tree.to_code("excel"), own) for (tree, _, _), own in zip(jobs, records, strict=True)]
    for job, own, answers, cells in zip(jobs, records, from_node, in_libreoffice(formulas, folder), strict=True):
        tree, rows, expected = job
        tree.save(folder / "tree.json")
        assert tree.predict(rows).tolist() == graphtree.load(folder / "tree.json").predict(rows).tolist() == expected
        assert [tree.classify(row) for row in own] == [tree.explain(row).prediction for row in own] == cells == expected
        assert_same_answers(tree, rows, answers)
        assert_same_answers(tree, rows, in_python(tree, own))
        for kind in ENGINES:
            if kind.is_at_hand():
                with kind() as engine:
                    engine.store(rows)
                    assert engine.predictions(tree) == expected
                    assert_same_answers(tree, rows, engine.answers(tree))


def new_grades():
    """The safest and largest segment takes missing values, and the new grade lies among the risky ones."""
    for order, new in [(["G1", "G2", "G3", "G5"], "G4"), ([12, 24, 36, 60], 48), (["1", "2", "3", "5"], 4)]:
        X = pd.DataFrame({"grade": pd.Categorical(np.repeat(order, [9, 9, 3, 3]), order, ordered=True)})
        for algorithm in ("cart", "c4.5"):
            tree = DecisionTree(algorithm).fit(X, np.repeat(["good", "bad"], [18, 6]))
            yield tree, pd.DataFrame({"grade": [new, None]}), ["bad", "good"]


def unnamed_categories():
    X, y = senders()
    rows = pd.DataFrame({"sender": [RISKY[0], "regular1@example", "once0@example", "new", None], "age": 20})
    yield DecisionTree(max_leaf_nodes=3).fit(X, y), rows, ["bad"] + ["good"] * 4


def relabelled_leaves():
    """The probabilities of a divided row favour `a`, and a leaf that was relabelled turns it to `b`."""
    for shares in ({"a": 0.8, "b": 0.2}, {"a": 0.7, "b": 0.2, "c": 0.1}):
        leaves = [{"prediction": label, "probabilities": shares} for label in "ab"]
        tree = flowchart("x", list(zip([{"high": 0, "missing_share": 0.5}, {"low": 0}], leaves, strict=True)))
        rows = pd.DataFrame({"x": [0, 1, None]})
        np.testing.assert_allclose(tree.predict_proba(rows), [list(shares.values())] * 3)
        yield tree, rows, ["a", "b", "b"]


def test_new_categories_and_relabelled_leaves_go_the_same_way_everywhere(tmp_path):
    assert_all_agree([*new_grades(), *unnamed_categories(), *relabelled_leaves()], tmp_path)
