"""Histograms give the trees that sorted rows give."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graphtree import DecisionTree
from graphtree.learning import histogram_frontier
from graphtree.learning.fitting import prepared
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.histogram_frontier import HistogramFrontier
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.outcomes import training_table


def table(seed, rows, classes):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, [2, 5, 9, 6, 20], (rows, 5)), columns=["flag", "grade", "kind", "low", "far"])
    score = X @ rng.normal(size=5).clip(-0.3, 0.3) + X["kind"] % 3 + rng.normal(size=rows)
    X = X.assign(low=X["low"] * 2 - 7, far=X["far"] + 10**9, twin=X["flag"], one=3)
    X = X.mask(rng.random(X.shape) < 0.1 * (seed % 2))
    X = X.astype({"kind": "category", "grade": pd.CategoricalDtype(range(6), ordered=True)})
    return X, score.argsort().argsort().to_numpy() * classes // rows


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("classes", "parameters"),
    [
        (2, {"max_depth": 9}),
        (2, {"max_depth": 6, "monotonic_cst": {"low": 1, "far": -1}, "costs": {0: 3}}),
        (3, {"criterion": "entropy", "min_samples_leaf": 40}),
        (4, {"criterion": "gain_ratio", "max_depth": 6}),
        (3, {"pruning": "cost-complexity", "cp": 0.001}),
    ],
)
def test_a_large_table_of_few_values_gets_the_same_tree(monkeypatch, seed, classes, parameters):
    X, y = table(seed, 60_000 if seed else histogram_frontier.LEAST_ROWS, classes)
    assert HistogramFrontier.of_table(*prepared(training_table(X, y, "classification"), Settings("cart"), Workers()))
    tree = DecisionTree("cart", **{"pruning": "none", "n_jobs": 2} | parameters)
    counted = tree.fit(X, y).to_text()
    monkeypatch.setattr(histogram_frontier, "LEAST_ROWS", np.inf)
    assert counted == tree.fit(X, y).to_text()


@pytest.mark.parametrize("compiled", [False, True])
def test_deep_levels_go_on_as_sorted_rows(monkeypatch, compiled):
    monkeypatch.setattr(histogram_frontier, "LEAST_ROWS", 0)
    problem, rows = prepared(training_table(*table(1, 400, 2), "classification"), Settings("cart"), Workers())
    problem = replace(problem, compiled=compiled)
    counted, plain = (grow(kind.of_table(problem, rows)) for kind in (HistogramFrontier, Frontier))
    assert counted.depth() > 8
    np.testing.assert_equal([*counted.arrays, counted.stats], [*plain.arrays, plain.stats])


@pytest.mark.parametrize("stray", [0.5, 99, -np.inf])
def test_a_value_that_its_column_does_not_describe_is_left_to_sorting(stray):
    X, y = table(0, histogram_frontier.LEAST_ROWS, 2)
    problem, rows = prepared(training_table(X, y, "classification"), Settings("cart"), Workers())
    rows.values[-1, 3] = stray
    assert HistogramFrontier.of_table(problem, rows) is None
