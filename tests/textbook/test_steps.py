import itertools

import pandas as pd
import pytest

from graphtree import DecisionTree, RegressionTree
from tests.editing.naive import (
    KINDS,
    branches_of,
    estimator,
    flowchart,
    gain_of,
    impurity_of,
    random_table,
    rows_at_nodes,
)


def steps_of(table, algorithm="id3"):
    tree = DecisionTree(algorithm)
    tree.createTree(table)
    return tree.steps(table)


@pytest.mark.parametrize(
    "table",
    [
        DecisionTree().createDataSet(),
        DecisionTree().createDataSet().to_numpy(),
        [[1, 1, 1], [1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 1, 0]],
    ],
)
def test_the_fish_table_in_every_form(table):
    steps = steps_of(table)
    assert list(steps) == [
        "node", "feature", "threshold", "entropy", "conditional_entropy", "gain", "split_info",
        "gain_ratio", "gini_gain", "chosen",
    ]  # fmt: skip
    assert steps["threshold"].isna().all()
    assert steps.drop(columns=["feature", "threshold"]).round(4).to_numpy().tolist() == [
        [0, 0.9710, 0.5510, 0.4200, 0.9710, 0.4325, 0.2133, True],
        [0, 0.9710, 0.8, 0.1710, 0.7219, 0.2368, 0.08, False],
        [2, 0.9183, 0, 0.9183, 0.9183, 1, 0.4444, True],
    ]


@pytest.mark.parametrize(
    ("name", "score", "figures"),
    [
        ("tennis", "gain", [0.2467, 0.0292, 0.1518, 0.0481]),
        ("lenses", "gain", [0.0394, 0.0395, 0.3770, 0.5488]),
        ("loan", "gain", [0.0830, 0.3237, 0.4200, 0.3630]),
        ("loan", "gain_ratio", [0.0524, 0.3524, 0.4325, 0.2319]),
        ("watermelon2", "gain", [0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060]),
        ("watermelon2a", "gain", [0.2520, 0.1712, 0.1448, 0.4236, 0.2888, 0.0057]),
        ("watermelon3", "gain", [0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060, 0.2624, 0.3493]),
    ],
)
def test_the_books_figures(example, name, score, figures):
    root = steps_of(example(name)).query("node == 0")
    assert root[score].round(4).tolist() == figures
    assert root["chosen"].tolist() == [figure == max(figures) for figure in figures]
    assert root["threshold"].dropna().tolist() == ([0.3815, 0.126] if name == "watermelon3" else [])


def test_carts_two_subsets_are_named(example):
    root = steps_of(example("tennis"), "cart").iloc[0]
    assert (root["threshold"], root["chosen"]) == ("overcast | rain, sunny", True)


def every_split(rows, name, divide):
    known = [row for row in rows if not pd.isna(row[0][name])]
    missing = [row for row in rows if pd.isna(row[0][name])]
    values = sorted({row[0][name] for row in known}, key=["S", "M", "L", "XL"].index if name == "size" else None)
    if name == "colour" and divide:
        yield [[row for row in known if row[0][name] == value] for value in values]
        return
    lefts = [values[:size] for size in range(len(values) + 1)]
    if name == "colour":
        lefts = [left for size in range(len(values) + 1) for left in itertools.combinations(values, size)]
    for left in lefts:
        sides = [[row for row in known if (row[0][name] in left) == side] for side in (True, False)]
        yield from [sides] if divide else [[sides[0] + missing, sides[1]], [sides[0], sides[1] + missing]]


@pytest.mark.parametrize("kind", ["id3", "cart", "regression"])
def test_each_line_has_its_columns_best_gain(kind):
    X, y = random_table(0, kind, rows=200)
    tree = estimator(kind, max_depth=2).fit(X, y)
    graph, steps = tree.getTree(), tree.steps(X, y)
    rows, criterion = rows_at_nodes(graph, X, y), graph.graph["criterion"]
    assert len(steps) > 8
    for line in steps.itertuples():
        splits = every_split(rows[line.node], line.feature, divide=kind == "id3")
        best = max(gain_of(rows[line.node], split, criterion) for split in splits)
        assert (line.gini_gain if kind == "cart" else line.gain) == pytest.approx(best)


@pytest.mark.parametrize("kind", KINDS)
def test_the_chosen_line_is_the_split_in_the_tree_even_after_an_edit(kind):
    X, y = random_table(0, kind)
    tree = estimator(kind, max_depth=3)
    tree.edit(X, y).split(0, "length", 0.1).grow(0)
    graph, chosen = tree.getTree(), tree.steps(X.join(y)).query("chosen").set_index("node")
    assert chosen["feature"].to_dict() == {node: name for node, name in graph.nodes(data="feature") if name}
    assert chosen["threshold"][0] == 0.1
    rows, impurity = rows_at_nodes(graph, X, y), "variance" if kind == "regression" else "entropy"
    for node, line in chosen.iterrows():
        assert line[impurity] == pytest.approx(impurity_of(rows[node], impurity))
        assert line["gain"] == pytest.approx(gain_of(rows[node], branches_of(graph, node, rows), impurity))


def test_a_flowchart_is_scored_beside_every_column_of_the_table():
    X, y = random_table(0, "cart")
    root = DecisionTree("id3").setTree(flowchart()).steps(X, y).query("node == 0")
    assert root.set_index("feature")["chosen"].to_dict() == {name: name == "count" for name in X}


def test_a_lone_leaf_has_no_steps():
    steps = RegressionTree("cart").fit([[1], [2]], [5, 5]).steps([[1, 5], [2, 5]])
    assert steps.empty
    assert list(steps) == ["node", "feature", "threshold", "variance", "conditional_variance", "gain", "chosen"]
