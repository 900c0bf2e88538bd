"""Checks of any tree's answers against a recount that reads only its graph, one row at a time."""

import base64
import itertools
import json
import math
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.metrics import roc_auc_score

import graphtree
from tests.export.runtimes import in_python
from tests.reporting.test_report import table_on
from tests.workbench.test_messages import asker


def rows_of(tree, X):
    return [dict(zip(tree.tree_.features, cells, strict=True)) for cells in pd.DataFrame(X).astype(object).to_numpy()]


def takes(edge, cell):
    if pd.isna(cell) or "values" in edge:
        return not pd.isna(cell) and cell in edge["values"]
    low, high = (pd.Timestamp(end) if isinstance(end, str) else end for end in (edge["low"], edge["high"]))
    return (low is None or cell > low) and (high is None or cell <= high)


def reached(graph, row, known=None):
    """The share of a row at each node. At a column that is not `known`, it is spread as the training rows were."""
    shares, waiting = {0: 1.0}, [0]
    for node in waiting:
        if not (edges := graph[node]):
            continue
        column = graph.nodes[node]["feature"]
        if known is None or column in known:
            parts = {child: float(takes(edge, row[column])) for child, edge in edges.items()}
        else:
            parts = {child: graph.nodes[child].get("weight", graph.nodes[child]["rows"]) for child in edges}
        if not any(parts.values()):
            parts = {child: edge["missing_share"] for child, edge in edges.items()}
        shares |= {child: shares[node] * (part / sum(parts.values())) for child, part in parts.items() if part}
        waiting += filter(parts.get, parts)
    return shares


def blend(graph, shares):
    leaves = {node: graph.nodes[node] for node in shares if not graph[node]}
    outputs = [list(leaf.get("probabilities", {0: leaf["prediction"]}).values()) for leaf in leaves.values()]
    return np.array([shares[leaf] for leaf in leaves]) @ outputs


def outputs_of(tree, X):
    return tree.predict_proba(X) if is_classifier(tree) else tree.predict(X)[:, None]


def assert_close(found, expected, scale=None):
    scale = np.abs(expected).max() if scale is None else scale
    np.testing.assert_allclose(np.array(found, float).reshape(np.shape(expected)), expected, 1e-9, 1e-9 * scale)


def check_routes(tree, X):
    graph = tree.getTree()
    shares = [reached(graph, row) for row in rows_of(tree, X)]
    assert [row.indices.tolist() for row in tree.decision_path(X)] == [sorted(nodes) for nodes in shares]
    assert_close(outputs_of(tree, X), [blend(graph, nodes) for nodes in shares])


def check_shap_values(tree, X, place):
    graph, outputs = tree.getTree(), outputs_of(tree, X)
    if any(rows is None for node, rows in graph.nodes(data="rows") if node):
        with pytest.raises(graphtree.GraphtreeError, match="no `rows`"):
            tree.shap_values(X)
        return
    values = tree.shap_values(X).reshape(len(outputs), tree.n_features_in_, -1)
    assert_close(values.sum(axis=1) + tree.expected_value_, outputs)
    tested = [feature.name for feature in tree.tree_.tested]
    if len(tested) <= 5:
        row = rows_of(tree, X)[place]
        groups = (frozenset(group) for size in range(6) for group in itertools.combinations(tested, size))
        worth = {group: blend(graph, reached(graph, row, group)) for group in groups}
        expected = np.zeros_like(values[place])
        for group, (at, name) in itertools.product(worth, enumerate(row)):
            if name in group:
                expected[at] += (worth[group] - worth[group - {name}]) / len(group) / math.comb(len(tested), len(group))
        assert_close(values[place], expected, np.abs(outputs).max())


def check_predictor(tree, X, predictions, probabilities, leaves):
    """The answers of something that stands in for the tree."""
    assert list(leaves) == tree.apply(X).tolist()
    assert_close(probabilities if is_classifier(tree) else predictions, outputs_of(tree, X))
    assert not is_classifier(tree) or list(predictions) == tree.predict(X).tolist()


def check_python(tree, X):
    predictions, probabilities, leaves = zip(*in_python(tree, rows_of(tree, X)), strict=True)
    check_predictor(tree, X, predictions, [[*(each or {}).values()] for each in probabilities], leaves)


def check_sql(tree, X, engine):
    engine.store(X.astype(dict.fromkeys(X.select_dtypes("category"), object)))
    rows = engine.run(tree.to_sql("rows", engine.dialect, leaf=True, probabilities=is_classifier(tree)))
    answers = [row[X.shape[1] + 1 :] for row in sorted(rows, key=lambda row: row[0])]
    check_predictor(tree, X, *zip(*((first, between, last) for first, *between, last in answers), strict=True))


def check_graphml(tree, X, path):
    tree.to_graphml(path)
    again = graphtree.load(path)
    check_predictor(tree, X, again.predict(X), outputs_of(again, X), again.apply(X))
    assert again.to_text() == tree.to_text()
    assert tree.compare(again).empty


def check_comparison(tree, other, X):
    pairs = zip(tree.predict(X).tolist(), other.predict(X).tolist(), strict=True)
    regions = tree.compare(other, X)
    if is_classifier(tree):
        found = regions[regions["rows"] > 0].groupby(["prediction", "other_prediction"])["rows"].sum()
        differs = tree.predict(X) != other.predict(X)
        if (event := next((each.tree_.positive for each in (tree, other) if each.tree_.positive), None)) is not None:
            own, others = (each.predict_proba(X)[:, each.classes_.tolist().index(event)] for each in (tree, other))
            differs |= ~np.isclose(own, others, rtol=1e-12, atol=0)
        assert found.to_dict() == Counter(pair for pair, is_other in zip(pairs, differs, strict=True) if is_other)
    else:
        assert regions["rows"].sum() == sum(not math.isclose(*pair, rel_tol=1e-12) for pair in pairs)


def check_constraint(tree, X, column, direction):
    """Each of some rows, with every value of the column in turn."""
    values = X[column].dropna().drop_duplicates().sort_values()
    grid = X.iloc[np.repeat(range(10), len(values))].assign(**{column: pd.concat([values] * 10).array})
    positive = tree.tree_.positive
    event = outputs_of(tree, grid)[:, -1 if positive is None else tree.classes_.tolist().index(positive)]
    assert (direction * np.diff(event.reshape(10, -1)) >= -1e-9 * np.abs(event).max(initial=0)).all()


def check_report(tree, held_out, y, folder):
    """`held_out` has the target `y`."""
    evaluation, graph = tree.evaluate(held_out), tree.getTree()
    rows = Counter()
    for row in rows_of(tree, held_out.iloc[:, :-1]):
        rows.update(reached(graph, row))
    assert_close(evaluation.leaves["rows"], [rows[leaf] for leaf in evaluation.leaves.index])
    if evaluation.event is not None and y.nunique() == 2:
        chances = tree.predict_proba(held_out)[:, tree.classes_.tolist().index(evaluation.event)]
        assert evaluation.auc == pytest.approx(roc_auc_score(y == evaluation.event, chances))
    tree.report(folder / "report.xlsx", held_out)
    sheets = openpyxl.load_workbook(folder / "report.xlsx")
    if tree.language == "en":
        listed = table_on(sheets["Validation"])["Rows"].filter(regex="^#", axis=0)
        assert len(listed) == tree.getNumLeafs()
        assert_close(listed, [rows[int(leaf[1:])] for leaf in listed.index])
    else:
        assert not any(name.isascii() for name in sheets.sheetnames if name != "SQL")


def check_pruning_path(tree, X, y, weights, random):
    path = tree.cost_complexity_pruning_path(X, y, weights)
    assert path.leaves[-1] == 1
    step = random.integers(len(path.cp))
    cp = np.append(path.cp, 1)[step : step + 2].mean()
    pruned = clone(tree).set_params(pruning="cost-complexity", cp=cp).fit(X, y, weights)
    assert pruned.getNumLeafs() == path.leaves[step]


def check_workbench(tree, editor, random, folder):
    ask = asker(editor)
    node = int(random.choice(list(tree.getTree())))
    replies = [
        ask("node", node=0),
        ask("state", view={"selected": node, "tab": "segments"}),
        ask("rows", node=node),
        ask("sizes"),
    ]
    replies += [ask("column", node=node, column=each["position"]) for each in ask("node", node=node)["columns"][:3]]
    assert [reply["error"] for reply in replies if "error" in reply] == []
    assert '"nan' not in json.dumps(replies)
    (folder / "exported.json").write_bytes(base64.b64decode(ask("export", kind="model", form="json")["content"]))
    assert graphtree.load(folder / "exported.json").compare(tree).empty
