import itertools

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree, GraphtreeError, RegressionTree
from graphtree.queries import counterfactual
from tests.editing.naive import KINDS, SIZES, estimator, flowchart, random_table

VALUES = {
    "count": list(range(6)),
    "colour": ["red", "green", "blue", "grey"],
    "length": [step / 8 for step in range(15)],
    "size": list(SIZES.categories),
}
ROUNDING = 0.01 / 1.75  # A new length has two decimals.


def distance(name, old, new):
    if pd.isna(old) or pd.isna(new) or name == "colour":
        return 1
    if name == "size":
        return abs(VALUES[name].index(old) - VALUES[name].index(new)) / 3
    return abs(old - new) / max(VALUES[name])


def every_variant(tree, row, fixed):
    graph = tree.getTree()
    asked = {graph.nodes[node]["feature"] for node, _, values in graph.edges(data="values") if values == []}
    choices = [
        [row[name], *([] if name in fixed else values + [None] * (name in asked))] for name, values in VALUES.items()
    ]
    variants = pd.DataFrame(itertools.product(*choices), columns=list(VALUES))
    return variants, (variants.ne(pd.Series(row)) & ~(variants.isna() & pd.Series(row).isna()))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS)
def test_brute_force_finds_no_fewer_or_smaller_changes(kind, seed):
    (X, y), random = random_table(seed, kind), np.random.default_rng(seed)
    tree = estimator(kind, **{"costs": {"b": 2}} if seed and kind != "regression" else {}).fit(X, y)
    if seed:
        tree.edit(X, y).relabel(tree.rules().index[0], y[1])
    sizes = set()
    for row in random_table(9, kind, rows=20, missing=0.3)[0].to_dict("records"):
        fixed = [name for name in VALUES if random.random() < 0.25]
        variants, changed = every_variant(tree, row, fixed)
        predictions = tree.predict(variants)
        for to in [(0.5, 1.2), (3, 9)] if kind == "regression" else [None, "a", "b", "c"]:
            if kind == "regression":
                wanted = (to[0] <= predictions) & (predictions <= to[1])
            else:
                wanted = predictions != tree.classify(row) if to is None else predictions == to
            changes = tree.counterfactual(row, to, fixed)
            sizes.add(None if changes is None else len(changes))
            if changes is None:
                assert not wanted.any()
                continue
            assert tree.classify(row | changes) in predictions[wanted].tolist()
            assert len(changes) == changed[wanted].sum(axis=1).min()
            assert not set(changes) & set(fixed)
            if not pd.Series(row).isna().any():
                rivals = variants[wanted & (changed.sum(axis=1) == len(changes))].to_dict("records")
                least = min(sum(distance(n, row[n], v) for n, v in rival.items() if v != row[n]) for rival in rivals)
                assert sum(distance(name, row[name], new) for name, new in changes.items()) <= least + ROUNDING
    assert sizes >= {None, 0, 1, 2}


@pytest.mark.parametrize(
    ("column", "down", "up"),
    [
        ([10, 20, 31, 40], 25, 26),
        ([32.1, 42.2, 42.5, 59.6], 42.3, 42.4),
        ([2e-9, 3e-9, 8e-9, 9e-9], 5.5e-9, 5.51e-9),
        ([0.1, 0.3, 0.4, 1e6], 0.35, 0.36),
        ([0.5, 1.0, 1.0002, 1.0003], 1.0, 1.0002),
        ([-np.inf, -np.inf, 1.5, 2.5], -1.7976931348623157e308, 1.5),
        ([1.5, 2.5, np.inf, np.inf], 2.5, 2.51),
        (
            pd.to_datetime(["2024-01-01", "2024-01-10", "2024-01-15", "2024-02-01"]),
            pd.Timestamp("2024-01-12"),
            pd.Timestamp("2024-01-13"),
        ),
        (pd.Categorical(["S", "M", "L", "XL"], dtype=SIZES), "M", "L"),
    ],
)
def test_new_values_are_natural_for_the_column(column, down, up):
    X = pd.DataFrame({"x": column})
    tree = DecisionTree("cart").fit(X, [0, 0, 1, 1])
    for row, expected in ((X.tail(1), down), (X.head(1), up)):
        new = tree.counterfactual(row)["x"]
        assert (new, type(new)) == (expected, type(expected))


def test_a_value_is_removed_only_where_the_tree_asks_whether_it_is_there():
    tree = DecisionTree("cart").fit(pd.DataFrame({"cancelled": [1, 2, None, None]}), list("yynn"))
    assert tree.counterfactual({"cancelled": 2}) == {"cancelled": None}
    assert tree.counterfactual({"cancelled": None})["cancelled"] in (1, 2)


def test_a_flowchart_takes_the_rows_word_for_whole_numbers():
    tree = DecisionTree().setTree(flowchart())
    assert tree.counterfactual({"count": 0, "colour": "blue"}) == {"count": 3}
    assert tree.counterfactual({"count": 0.5, "colour": "red"}) == {"count": 2.01, "colour": "blue"}
    assert tree.counterfactual({"count": 0, "colour": "red"}, fixed="colour") is None
    with pytest.raises(GraphtreeError, match="Did you mean 'colour'"):
        tree.counterfactual({"count": 0, "colour": "red"}, fixed=["color"])


def test_a_regression_goal_is_any_change_a_number_to_reach_or_an_interval():
    tree = RegressionTree("cart").fit([[1], [2], [3], [4]], [10, 20, 30, 40])
    found = [tree.counterfactual([2], to) for to in (35, 15, 20, (25, None), (None, 5))]
    assert found == [{"x0": 4}, {"x0": 1}, {}, {"x0": 3}, None]
    assert tree.counterfactual([4]) == {"x0": 3}
    for wrong in ("high", (30, 20), np.nan):
        with pytest.raises(GraphtreeError, match="interval"):
            tree.counterfactual([2], wrong)


def test_a_search_past_the_limit_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr(counterfactual, "MAX_DIVIDED_STEPS", 1)
    tree = DecisionTree("id3").fit(*random_table(0, "id3"))
    with pytest.raises(GraphtreeError, match="give values for"):
        tree.counterfactual(dict.fromkeys(VALUES))
