import numpy as np
import pandas as pd
import pytest
from scipy import stats

import graphtree
from graphtree import GraphtreeError, GraphtreeWarning, UpliftTree
from graphtree.cli import run
from tests.outcomes.simulated import fitted, mailing, true_effect


def flat(X):
    return 0.1


def test_cart_gives_the_difference_between_the_arms():
    table = mailing()
    tree = fitted("uplift", table, "cart")
    arms = table.pivot_table("y", tree.apply(table), "mailed", ["mean", "count"])
    rules = tree.rules()
    assert rules[["control", "treated", "control_rows", "treated_rows"]].to_numpy() == pytest.approx(arms.to_numpy())
    assert rules["effect"].tolist() == pytest.approx(arms["mean"][1] - arms["mean"][0])


def test_a_smoothed_effect_lies_in_its_interval_and_gives_way_to_the_arms():
    table = mailing(effect=lambda X: 0.3 * ((X["region"] == "N") ^ (X["income"] > 50) ^ (X["age"] % 2 == 0)))
    tree = fitted("uplift", table.assign(even=table["age"] % 2 == 0))
    editor = tree.edit(table.assign(even=table["age"] % 2 == 0)).collapse(0)
    for column, at in (("region", [["N"], ["E", "S", "W"]]), ("income", 50), ("even", None)):
        for leaf in tree.rules().index:
            editor.split(leaf, column, at)
    rules = tree.rules()
    assert rules["effect"].between(rules["low"], rules["high"]).all()
    assert rules.query("rows > 400").eval("abs(effect - (treated - control))").max() < 0.06


def test_on_new_rows_the_interval_is_welchs():
    new = mailing(seed=1)
    leaf = fitted("uplift", max_depth=0).evaluate(new).leaves.iloc[0]
    theirs = stats.ttest_ind(*(new["y"][new["mailed"] == arm] for arm in (1, 0)), equal_var=False)
    assert [leaf["low"], leaf["high"]] == pytest.approx(theirs.confidence_interval(), abs=1e-4)


@pytest.mark.parametrize("effect", [flat, true_effect])
def test_intervals_cover_though_their_rows_chose_the_splits(effect):
    covered, plain = [], []
    for seed in range(6):
        table = mailing(seed=seed, effect=effect)
        tree = fitted("uplift", table, "cart", pruning="none", max_depth=4)
        truth = table.assign(effect=effect(table)).groupby(tree.apply(table))["effect"].mean()
        for found, leaves in ((covered, tree.rules()), (plain, tree.evaluate(table).leaves)):
            found += truth.between(leaves["low"], leaves["high"]).tolist()
    assert np.mean(plain) < 0.9 < np.mean(covered)


def test_an_effect_that_is_the_same_for_all_gives_one_leaf():
    assert [fitted("uplift", mailing(seed=seed, effect=flat)).getNumLeafs() for seed in range(5)] == [1] * 5


def test_the_qini_coefficient_is_the_area_over_chance():
    tree, new = fitted("uplift"), mailing(seed=1)
    effects, curve = tree.predict(new), [(0, 0)]
    for least in np.unique(effects)[::-1]:
        means = new[effects >= least].groupby("mailed")["y"].mean()
        curve.append(((effects >= least).mean(), (means[1] - means[0]) * (effects >= least).mean()))
    shares, gains = np.array(curve).T
    assert tree.score(new, new["y"]) == pytest.approx(np.trapezoid(gains, shares) - gains[-1] / 2)
    assert tree.evaluate(new).gains["qini"].tolist() == pytest.approx(gains[1:])


@pytest.mark.parametrize(
    "chance", [lambda X: 1 / (1 + np.exp((50 - X["age"]) / 12)), lambda X: np.where(X["age"] > 55, 0.85, 0.2)]
)
def test_a_treatment_that_the_columns_predict_is_adjusted_for(chance):
    table, new = (mailing(8000, seed, flat, chance) for seed in (0, 1))
    assert table.groupby("mailed")["y"].mean().diff()[1] > 0.2
    with pytest.warns(GraphtreeWarning, match="'age' predicts the treatment"):
        tree = fitted("uplift", table)
    assert "The treatment depends on age" in str(tree)
    for leaves in (tree.rules(), tree.evaluate(new).leaves):
        assert leaves["effect"].tolist() == pytest.approx([0.1], abs=0.03)
    with pytest.raises(GraphtreeError, match="no column 'age'"):
        tree.evaluate(new.drop(columns="age"))


def test_experiments_are_not_taken_for_confounded():
    by_arm = mailing().sort_values("mailed").assign(row=range(3000))
    stores = np.arange(3000) % 60
    by_store = mailing().assign(
        store=stores, size=np.sin(stores), mailed=np.random.default_rng(0).permutation(60)[stores] % 2
    )
    with pytest.warns(GraphtreeWarning, match="Left out 'row'"):
        assert "depends" not in str(fitted("uplift", by_arm))
    assert "depends" not in str(fitted("uplift", by_store, roles={"groups": "store"}))


def test_arms_that_do_not_overlap_are_refused():
    table = mailing()
    with pytest.raises(GraphtreeError, match="no like rows"):
        fitted("uplift", table.assign(postage=table["mailed"] * 0.6))


def test_every_leaf_has_both_arms():
    tree = fitted("uplift", mailing(chance=lambda X: 0.93), "cart", pruning="none", min_samples_leaf=20)
    assert tree.getNumLeafs() > 1
    assert tree.rules()["control_rows"].min() >= 5


def test_arms_and_results_may_be_text(tmp_path, monkeypatch, capsys):
    table = mailing()
    named = table.assign(mailed=np.where(table["mailed"], "coupon", "none"), y=np.where(table["y"], "buys", "leaves"))
    tree = fitted("uplift", named, control="none", positive="buys")
    assert tree.predict(table) == pytest.approx(fitted("uplift", table).predict(table))
    monkeypatch.chdir(tmp_path)
    named.to_csv("rows.csv", index=False)
    assert (
        run(
            [
                "fit",
                "rows.csv",
                "--treatment",
                "mailed",
                "--control",
                "none",
                "--positive",
                "buys",
                "--folds",
                "0",
                "--save",
                "m.json",
            ]
        )
        == 0
    )
    assert str(tree) in capsys.readouterr().out
    assert graphtree.load("m.json").get_params() == tree.get_params()
    assert run(["evaluate", "m.json", "rows.csv"]) == 0
    with pytest.raises(GraphtreeError, match="gift"):
        tree.evaluate(named.replace("coupon", "gift"))


@pytest.mark.parametrize(
    ("treatment", "parameters", "message"),
    [
        (None, {}, "needs each row's treatment"),
        ([0, 1, 2] * 20, {}, "two arms, but has 3: 0, 1, 2"),
        ([1] * 60, {}, "two arms, but has 1"),
        ([0] * 56 + [1] * 4, {}, "Arm 1 has only 4 rows"),
        (["a", "b"] * 30, {}, "Say which is the control"),
        (["a", "b"] * 30, {"control": "c"}, "control: .*'c'"),
        ([0, None] * 30, {}, "treatment is missing in 30 rows"),
        ([0, 1] * 30, {"positive": 1}, "two values, but has 60"),
    ],
)
def test_bad_arms_are_refused(treatment, parameters, message):
    with pytest.raises(GraphtreeError, match=message):
        UpliftTree(**parameters).fit(pd.DataFrame({"x": [0.5, 1.5, 2.5] * 20}), np.arange(60.0), treatment=treatment)
