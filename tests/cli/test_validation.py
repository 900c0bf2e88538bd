"""The score that `fit` prints, against estimators fitted on the same folds."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import r2_score

from graphtree import DecisionTree, GraphtreeWarning, RegressionTree
from graphtree.learning.fitting import fit_tree
from graphtree.learning.held_out_score import Plan, Procedure, cross_validate, plan_for
from graphtree.learning.settings import Settings
from graphtree.outcomes import training_table
from graphtree.table import as_frame, cast_roles


@pytest.fixture(autouse=True)
def quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GraphtreeWarning)
        yield


def fitted(estimator, X, y):
    """The arguments that validation takes."""
    settings = Settings(**estimator.get_params())
    task = "regression" if isinstance(estimator, RegressionTree) else "classification"
    table = training_table(X, y, task, None, settings.categorical_features)
    return cast_roles(as_frame(X), y, {}), table, fit_tree(table, settings), settings


def refitted(estimator, X, y, fold_of, rounds):
    parts = []
    for held in (fold_of == fold for fold in range(rounds)):
        parts.append(pd.Series(clone(estimator).fit(X[~held], y[~held]).predict(X[held]), y.index[held]))
    return pd.concat(parts)


@pytest.fixture
def noisy():
    """With gaps, a date, codes and categories so rare that folds lack some."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "x": np.where(random.random(150) < 0.1, np.nan, random.normal(size=150)),
            "town": [f"t{n}" for n in random.geometric(0.2, 150)],
            "code": random.integers(0, 4, 150),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 90, 150), "D"),
        }
    )
    return X, X["x"].fillna(0) + X["code"] % 2 + random.normal(size=150)


@pytest.mark.parametrize("plan", [Plan(4, 4), Plan(3, 1)])
@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTree(),
        DecisionTree("id3", categorical_features=["code"]),
        DecisionTree("c4.5", costs={"bad": 4}),
        DecisionTree("cart", pruning="cv", random_state=5, costs={"bad": 3, "good": 0.5}),
    ],
    ids=repr,
)
def test_classes_score_as_the_estimator_refitted(noisy, estimator, plan):
    X, y = noisy[0], (noisy[1] > 1).map({True: "bad", False: "good"})
    fit = fitted(estimator, X, y)
    predicted = refitted(estimator, X, y, Procedure(*fit).deal(plan.folds).folds, plan.rounds)
    actual, found = y[predicted.index], cross_validate(*fit, plan)
    assert found.rows == len(actual)
    assert found.score.accuracy == pytest.approx((predicted == actual).mean())
    assert found.guesses[y.mode()[0]].accuracy == pytest.approx((actual == y.mode()[0]).mean())
    if estimator.costs:
        costs = actual.map({"good": 1} | estimator.costs)
        assert found.score.cost == pytest.approx((costs * (predicted != actual)).mean())
        assert [*found.guesses.values()][-1].cost == pytest.approx(min((costs * (actual != c)).mean() for c in set(y)))


@pytest.mark.parametrize("estimator", [RegressionTree(), RegressionTree("cart", max_depth=3)], ids=repr)
def test_numbers_score_as_the_estimator_refitted(noisy, estimator):
    fit = fitted(estimator, *noisy)
    predicted = refitted(estimator, *noisy, Procedure(*fit).deal(4).folds, 4).sort_index()
    found = cross_validate(*fit, Plan(4, 4))
    assert found.score.r2 == pytest.approx(r2_score(noisy[1], predicted))
    assert next(iter(found.guesses.values())).rmse == pytest.approx(noisy[1].std(ddof=0))


def test_folds_are_stratified_seeded_and_blind_to_row_order(example):
    penguins = example("penguins")

    def folded(table, seed):
        fit = fitted(DecisionTree("cart", random_state=seed), table.drop(columns="species"), table["species"])
        return pd.Series(Procedure(*fit).deal(10).folds, table.index).sort_index()

    folds = folded(penguins, 0)
    sizes = pd.crosstab(folds, penguins["species"])
    assert (sizes.max() - sizes.min()).max() <= 2
    assert folds.equals(folded(penguins.sample(frac=1, random_state=1), 0))
    assert not folds.equals(folded(penguins, 1))


def test_a_fold_under_30_rows_keeps_the_algorithm(monkeypatch):
    from graphtree.learning import held_out_score

    X, y = pd.DataFrame({"x": np.arange(30)}), pd.Series(np.arange(30) % 2)
    fit, learn, ran = fitted(DecisionTree(), X, y), held_out_score.learn, []

    def watched(problem, *rest):
        ran.append(problem.recipe.name)
        return learn(problem, *rest)

    monkeypatch.setattr(held_out_score, "learn", watched)
    cross_validate(*fit, Plan(2, 2))
    assert ran == [fit[2].algorithm] * 2 != ["id3"] * 2


def test_a_column_left_out_stays_out_of_folds_too_small_to_show_it():
    X, y = pd.DataFrame({"id": range(10), "x": 1}), pd.Series(list("aaaaaabbbb"))
    for columns in (["id", "x"], ["id"]):
        assert cross_validate(*fitted(DecisionTree(), X[columns], y), plan_for(10)).score.accuracy == 0.6


def test_a_class_of_one_row_may_have_a_cost():
    X, y = pd.DataFrame({"x": [1, 1, 1, 5, 5, 5, 9]}), pd.Series(list("aaabbbc"))
    score = cross_validate(*fitted(DecisionTree(costs={"c": 7}), X, y), plan_for(7)).score
    assert (score.accuracy, score.cost) == pytest.approx((6 / 7, 1))


def test_larger_tables_get_fewer_fits():
    assert [plan_for(rows) for rows in (3, 4_999, 5_000, 50_000)] == [Plan(3, 3), Plan(10, 10), Plan(5, 5), Plan(5, 1)]
    assert plan_for(10**6, 4) == Plan(4, 4)
