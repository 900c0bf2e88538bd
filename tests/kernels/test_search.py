"""The split search against one that tries everything."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphtree.kernels.criteria import CRITERIA, MISCLASSIFICATION, VARIANCE
from graphtree.kernels.entries import MISSING, RANK_SHIFT, SAMPLE_MASK
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import choose
from graphtree.learning.problem import make_problem
from graphtree.learning.recipes import CART, ID3
from graphtree.learning.workers import Workers
from graphtree.outcomes import training_table

# A ratio is taken only after the search.
EVERY_CRITERION = {each.name: each for each in (*CRITERIA.values(), MISCLASSIFICATION, VARIANCE) if not each.is_ratio}


def root_of(table, recipe, compiled, costs=None):
    problem = make_problem(table, recipe, costs, Workers(), [])
    return Frontier.of_table(replace(problem, compiled=compiled), problem.in_units(table))


def naive_impurity(y, weights, criterion):
    total = weights.sum()
    if criterion == "variance":
        return weights @ (y - weights @ y / total) ** 2 if total else 0
    counts = [count for count in np.bincount(y, weights) if count]
    if criterion == "errors":
        return total - max(counts, default=0)
    return sum(count * (1 - count / total if criterion == "gini" else -math.log2(count / total)) for count in counts)


def naive_splits(x, categorical, recipe):
    """Each split as a list of row masks."""
    missing, values = np.isnan(x), np.unique(x[~np.isnan(x)])
    if categorical and not recipe.subsets:
        return [[x == value for value in values]]
    if categorical:
        lefts = [
            np.isin(x, subset) for size in range(len(values)) for subset in itertools.combinations(values, size + 1)
        ]
    else:
        lefts = [x <= value for value in values]
    if recipe.divide_missing:
        return [[left, ~left & ~missing] for left in lefts]
    return [[side, ~side] for left in lefts for side in (left, left | missing)]


def naive_gain(x, categorical, y, weights, costed_counts, recipe, criterion):
    def weighted_impurity(rows):
        return naive_impurity(y[rows], costed_counts[rows], criterion)

    gains = [
        weighted_impurity(np.any(branches, axis=0)) - sum(map(weighted_impurity, branches))
        for branches in naive_splits(x, categorical, recipe)
        if len(branches) > 1 and all(weights[rows].sum() >= recipe.min_leaf for rows in branches)
    ]
    return max(gains, default=-math.inf)


@pytest.mark.parametrize("compiled", [True, False])
@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    recipe=st.sampled_from([ID3, CART]),
    criterion=st.sampled_from(sorted(EVERY_CRITERION)),
    classes=st.sampled_from([2, 3, 6]),
    min_leaf=st.sampled_from([1, 1, 7]),
    weighted=st.booleans(),
    costed=st.booleans(),
    gaps=st.sampled_from([0, 0.2]),
)
def test_every_columns_gain_is_the_best_there_is(
    compiled, seed, recipe, criterion, classes, min_leaf, weighted, costed, gaps
):
    rng, regression = np.random.default_rng(seed), criterion == "variance"
    rows = rng.integers(8, 150 if compiled else 50)
    X = np.column_stack(
        [rng.normal(size=rows), rng.integers(0, 9, rows), rng.integers(0, 2, rows), rng.integers(0, 5, rows)]
    )
    y = X @ rng.normal(size=4) + rng.normal(size=rows) * rng.choice([0.1, 1, 10])
    y = (
        y**3
        if regression
        else np.unique(np.digitize(y, np.quantile(y, np.sort(rng.random(classes - 1)))), return_inverse=True)[1]
    )
    X[rng.random(X.shape) < gaps] = np.nan
    weights = rng.uniform(1, 4, rows) if weighted else np.ones(rows)
    # With a least leaf size, rpart's ordering of categories is not meant to find every subset.
    categorical = [3] if min_leaf == 1 or recipe is ID3 else []
    table = training_table(
        X, y, "regression" if regression else "classification", {"sample_weight": weights}, categorical
    )
    recipe = replace(CART if regression else recipe, criterion=EVERY_CRITERION[criterion], min_leaf=min_leaf)
    root = root_of(table, recipe, compiled, {0: 5} if costed and not regression else None)
    costed_counts = weights if regression else weights * root.problem.class_costs[y]

    expected = np.array(
        [naive_gain(X[:, c], c in categorical, y, weights, costed_counts, recipe, criterion) for c in range(4)]
    )
    if regression:
        expected *= 2 / np.ptp(y) ** 2
    every = replace(root, problem=replace(root.problem, every_column=True))
    found = every.search().gain[0]
    if recipe.subsets and min_leaf > 1:  # The best subset that is large enough need not be among those in order.
        short = [column for column in categorical if found[column] < expected[column]]
        expected[short] = found[short]
    assert found == pytest.approx(expected, abs=1e-8)
    # Passing over the cuts that another column beats must not change the choice.
    chosen = choose(root.problem, root.search(), root.stats).column.tolist()
    assert chosen == ([] if expected.max() == -math.inf else [np.argmax(expected >= expected.max() - 1e-9)])


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("order", ["C", "F"])
def test_ranks_tell_apart_exactly_the_values_that_differ(compiled, order):
    rng = np.random.default_rng(0)
    specials = [
        0.0,
        -0.0,
        np.inf,
        -np.inf,
        np.nan,
        -np.nan,
        5e-324,
        -5e-324,
        1.0,
        np.nextafter(1, 2),
        np.nextafter(-1, 0),
    ]
    columns = [rng.choice(specials, 700), 1e15 + rng.integers(0, 300, 700), -1 - rng.integers(0, 2000, 700) * 2.0**-52]
    columns.append(rng.choice([-3, -0.0, 0.0, 1, 40, np.nan], 700))  # few enough to be sorted by counting
    X = np.array(np.column_stack(columns), order=order)
    root = root_of(training_table(X, np.zeros(700, int), "classification"), CART, compiled)
    for entries, column in zip(root.entries, columns, strict=True):
        expected = (pd.Series(column).rank(method="dense") - 1).fillna(MISSING).to_numpy()
        assert sorted(entries & SAMPLE_MASK) == list(range(700))
        assert (entries >> RANK_SHIFT).tolist() == expected[entries & SAMPLE_MASK].tolist() == sorted(expected)
