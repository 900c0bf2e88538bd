import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import d2_tweedie_score
from sklearn.tree import DecisionTreeRegressor

from graphtree import GraphtreeError, PoissonTree
from tests.outcomes.simulated import claims, fitted


@pytest.mark.parametrize("seed", range(12))
def test_cart_grows_the_partitions_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X, exposure = rng.random((800, 4)).astype(np.float32), rng.lognormal(0, seed % 3, 800)
    y = rng.poisson(exposure * np.exp(2 * X[:, 0] - X[:, 1]) * (0.2, 20)[seed % 2])
    limits = {"max_depth": 4, "min_samples_leaf": (1, 20)[seed < 6]}
    ours = PoissonTree("cart", pruning="none", **limits).fit(X, y, exposure=exposure)
    theirs = DecisionTreeRegressor(criterion="poisson", random_state=0, **limits).fit(X, y / exposure, exposure)
    assert ours.predict(X) == pytest.approx(theirs.predict(X))
    assert ours.score(X, y, exposure=exposure) == pytest.approx(
        d2_tweedie_score(y / exposure, theirs.predict(X), sample_weight=exposure, power=1)
    )


def test_cp_is_a_share_of_the_deviance():
    table = claims()
    X, y = table.drop(columns="y"), table["y"]
    path = PoissonTree("cart", max_depth=1).cost_complexity_pruning_path(X, y, exposure="years")
    assert path.cp[-1] == pytest.approx(fitted("poisson", table, "cart", max_depth=1).score(X, y))


def test_a_leaf_without_events_predicts_a_small_rate():
    X = pd.DataFrame({"cover": ["none", "full"] * 200})
    tree = PoissonTree().fit(X, [0, 2] * 200)
    assert tree.predict(X[:2]) == pytest.approx([1 / 401, 2])
    assert tree.rules().set_index("events").loc[0, ["low", "high"]].tolist() == pytest.approx([0, -np.log(0.025) / 200])
    with pytest.raises(GraphtreeError, match="above 0"):
        tree.edit(X, [0, 2] * 200).relabel(1, 0)


def test_the_interval_is_garwoods_unless_the_counts_vary_more():
    X, steady, lumpy = np.zeros((200, 1)), [0, 1] * 100, [10] * 10 + [0] * 190
    plain, wide = (PoissonTree(max_depth=0).fit(X, y, exposure=2).rules().iloc[0] for y in (steady, lumpy))
    assert [plain["low"], plain["high"]] == pytest.approx(stats.chi2.ppf([0.025, 0.975], [200, 202]) / 800)
    assert wide["high"] - wide["low"] == pytest.approx(2 * 1.96 * np.std(lumpy) / 2 / 200**0.5, rel=0.15)


@pytest.mark.parametrize(
    ("y", "exposure", "message"),
    [
        ([1, -1, 0], None, "negative in 1 row, first in row 1"),
        ([1, 2, 0], [1, 0, 0], "exposure is 0 though 'y' has events in 1 row, first in row 1"),
        ([1, 2, 0], [1, np.nan, 1], "exposure is missing"),
        ([0, 0, 0], None, "No row has an event"),
    ],
)
def test_bad_counts_are_refused(y, exposure, message):
    with pytest.raises(GraphtreeError, match=message):
        PoissonTree().fit([[1], [2], [3]], y, exposure=exposure)


def test_a_row_without_exposure_changes_no_rate():
    table = claims()
    table.loc[:99, ["years", "y"]] = 0
    with_them, without = (fitted("poisson", each, "cart").predict(table[100:]) for each in (table, table[100:]))
    assert with_them == pytest.approx(without)
