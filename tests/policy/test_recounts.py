"""Every figure of a policy against pandas, after random edits, with weights and with divided rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

from tests.policy.loans import (
    KINDS,
    MEASURES,
    assert_figures,
    counted,
    edit_at_random,
    fitted,
    loans,
    recounted,
    shares_at_nodes,
)

pytestmark = pytest.mark.filterwarnings("ignore::graphtree.GraphtreeWarning")


@pytest.fixture(scope="module", params=KINDS)
def policy(request):
    """An edited tree with three actions and a leaf without, and new rows with what it gives them."""
    tree, editor = fitted(request.param)
    editor.measure(**MEASURES).split(0, "debt", at=28).split(tree.rules().index[0], "years")
    ranked = tree.evaluate(loans()).cutoffs.index
    editor.assign_cutoff(ranked[2], "refer", "accept").assign_cutoff(ranked[0], "decline").assign(ranked[-1], None)
    table = loans(400, 1)
    rows = counted(table, request.param)
    assert tree.tree_.divides_missing == ("divided" in request.param)
    rows = rows.assign(leaf=tree.apply(rows), action=tree.decide(rows))
    return tree, table, rows.assign(y=rows["outcome"] == "bad" if hasattr(tree, "classes_") else rows["loss"])


@pytest.mark.parametrize("kind", KINDS)
def test_measures_stay_true_at_every_node_through_random_edits(kind):
    tree, editor = fitted(kind)
    editor.measure(**MEASURES).measure(**MEASURES)
    training, later, random = counted(loans(), kind), counted(loans(80, 1), kind), np.random.default_rng(len(kind))
    for _ in range(14):
        edit_at_random(tree, editor.measure(age=MEASURES["age"]) if tree.getNumLeafs() == 1 else editor, random)
        shares, rules = shares_at_nodes(tree, training), tree.rules()
        for node, sums in tree.getTree().nodes(data="measures"):
            assert sums["gain"] == pytest.approx([(training["profit"] * training["mass"] * shares[node]).sum()])
        for leaf in rules.index:
            assert_figures(rules.loc[leaf], recounted(training, shares[leaf]))
    leaves, shares = tree.evaluate(later).leaves, shares_at_nodes(tree, later)
    for leaf in leaves.index:
        assert_figures(leaves.loc[leaf], recounted(later, shares[leaf]))
    assert leaves["training_balance"].equals(rules["balance"])


def level(rows):
    return np.average(rows["y"], weights=rows["mass"]) if len(rows) else np.nan


def catches(rows, chosen):
    figures = {"rows": rows["count"][chosen].sum(), "share": rows["mass"][chosen].sum() / rows["mass"].sum()}
    caught = (rows["y"] * rows["mass"])[chosen].sum() / (rows["y"] * rows["mass"]).sum()
    if rows["y"].dtype != bool:
        return figures | {"capture": caught}
    specificity = rows["mass"][~rows["y"] & ~chosen].sum() / rows["mass"][~rows["y"]].sum()
    return figures | {"sensitivity": caught, "specificity": specificity, "precision": level(rows[chosen])}


def contents(rows):
    return recounted(rows) | {"rate" if rows["y"].dtype == bool else "mean": level(rows)}


def test_each_cutoff_has_the_figures_of_the_rows_on_either_side(policy):
    tree, table, rows = policy
    evaluation = tree.evaluate(table)
    cutoffs = evaluation.cutoffs
    assert cutoffs.index.equals(evaluation.gains.index)
    assert cutoffs["cut"].is_monotonic_decreasing
    for place, leaf in enumerate(cutoffs.index):
        above = rows["leaf"].isin(cutoffs.index[: place + 1])
        expected = catches(rows, above)
        for side, chosen in (("above", above), ("below", ~above)):
            expected |= {f"{name}_{side}": value for name, value in contents(rows[chosen]).items()}
        assert_figures(cutoffs.loc[leaf], expected)


def test_each_action_has_the_figures_of_the_rows_that_decide_gives_it(policy):
    tree, table, rows = policy
    actions = tree.evaluate(table).actions
    assert actions.index.tolist() == ["decline", "refer", "accept", None]
    for action, figures in actions.iterrows():
        chosen = rows["action"].isna() if action is None else rows["action"] == action
        assert_figures(figures, catches(rows, chosen) | contents(rows[chosen]))


@pytest.mark.parametrize("by", ["sex", "day", "an array"])
def test_each_group_has_the_figures_of_its_own_rows(policy, by):
    tree, table, rows = policy
    groups = tree.evaluate(table, by=table["sex"].to_numpy() if by == "an array" else by).by_group
    cells = rows["day"].dt.to_period("M") if by == "day" else rows["sex"]
    accepted = (rows["mass"] * (rows["action"] == "accept")).groupby(cells, dropna=False).sum()
    accepted /= rows["mass"].groupby(cells, dropna=False).sum()
    assert [*map(str, groups.index)] == (["2024-01", "2024-02", "2024-03"] if by == "day" else ["f", "m", "nan"])
    for place, (_, own) in enumerate(rows.groupby(cells, dropna=False)):
        expected = contents(own) | {"rows": own["count"].sum(), "psi": tree.evaluate(own).psi}
        expected |= {"share accept": accepted.iloc[place], "ratio accept": accepted.iloc[place] / accepted.max()}
        if own["y"].dtype == bool:
            expected["auc"] = roc_auc_score(own["y"], tree.predict_proba(own)[:, 0], sample_weight=own["mass"])
            expected["accuracy"] = accuracy_score(own["outcome"], tree.predict(own), sample_weight=own["mass"])
        else:
            expected["r2"] = r2_score(own["y"], tree.predict(own), sample_weight=own["mass"])
        assert_figures(groups.iloc[place], expected)


@pytest.mark.parametrize("kind", KINDS)
def test_the_best_action_is_that_of_the_greatest_total(kind):
    tree, editor = fitted(kind)
    editor.assign_best({"accept": "profit", "refer": 300, "decline": 0.0})
    rows = counted(loans(), kind)
    masses = shares_at_nodes(tree, rows)[tree.rules().index].mul(rows["mass"], axis=0)
    totals = pd.DataFrame({"accept": rows["profit"] @ masses, "refer": 300 * masses.sum()})[masses.sum() > 0]
    assert tree.rules()["action"][totals.index].tolist() == totals.idxmax(axis=1).tolist()
    assert set(tree.rules()["action"]) == {"accept", "refer"}


@pytest.mark.parametrize("kind", ["plain", "divided and weighted"])
def test_weights_of_evidence_are_the_logs_of_the_shares_of_good_over_bad(kind):
    tree, editor = fitted(kind)
    editor.collapse(0).split(0, "debt", at=[25, 35])
    rows = counted(loans(), kind)
    masses = shares_at_nodes(tree, rows)[tree.rules().index].mul(rows["mass"], axis=0).groupby(rows["outcome"]).sum()
    bad, good = masses.div(masses.sum(axis=1), axis=0).to_numpy()
    evaluation = tree.evaluate(loans())
    assert evaluation.leaves["woe"].tolist() == pytest.approx(np.log(good / bad))
    assert evaluation.information_value == pytest.approx((good - bad) @ np.log(good / bad))


def test_a_leaf_without_events_has_a_finite_weight_whatever_the_unit_of_the_weights():
    tree, _ = fitted()
    table = loans(25, 3)
    plain, scaled = (tree.evaluate(table, sample_weight=np.full(25, unit)) for unit in (1, 1e6))
    assert (plain.leaves["rate"] == 0).any()
    assert np.isfinite(plain.leaves["woe"][plain.leaves["rows"] > 0]).all()
    assert scaled.information_value == pytest.approx(plain.information_value)
