"""A policy on the trees of rates, survival and uplift."""

import numpy as np
import pytest

from graphtree import PoissonTree, SurvivalTree, UpliftTree
from tests.policy.loans import FEATURES, loans
from tests.workbench.test_messages import asker


@pytest.mark.parametrize("kind", ["exposure", "event", "treatment"])
def test_any_outcome_has_measures_actions_groups_and_stability(kind, tmp_path):
    table, random = loans(900), np.random.default_rng(5)
    is_high, flags = table["grade"].isin(["C", "D"]), random.integers(0, 2, len(table))
    tree, role, target = {
        "exposure": (PoissonTree, 1 + flags, random.poisson((1 + flags) * (1 + 3 * is_high))),
        "event": (SurvivalTree, flags, random.exponential(1 + 9 * is_high)),
        "treatment": (UpliftTree, flags, random.normal(3.0 * flags * is_high)),
    }[kind]
    table = table.assign(role=role, y=target)
    tree = tree("cart", max_leaf_nodes=2).fit(table[[*FEATURES, "role"]], table["y"], **{kind: "role"})
    editor = tree.edit(table, validation=table).measure(balance=("amount", "sum"), roles=("role", "mean"))
    top = tree.rules()["prediction"].idxmax()
    editor.assign_cutoff(top, "call", "wait")
    called = tree.decide(table) == "call"
    assert (called == (is_high != (kind == "event"))).all()

    evaluation = tree.evaluate(table, by="sex")
    level = tree.tree_.outcome.LEVEL.name
    assert evaluation.actions.loc["call", "balance"] == table["amount"][called].sum()
    assert evaluation.actions.loc["call", "roles"] == pytest.approx(table["role"][called].mean())
    assert evaluation.cutoffs.loc[top, f"{level}_above"] == pytest.approx(evaluation.leaves.loc[top, level])
    women = table["sex"] == "f"
    assert evaluation.by_group.loc["f", "share call"] == pytest.approx(called[women].mean())
    own = tree.evaluate(table[women])
    if kind != "treatment":  # Uplift's scores rest on models of all the rows that are evaluated.
        assert evaluation.by_group.loc["f", list(own.scores)].tolist() == pytest.approx(list(own.scores.values()))
    assert evaluation.information_value is None

    stability = tree.stability(table, resamples=4)
    assert stability.nodes["share"].tolist() == [1]
    assert stability.agreement > 0.9
    tree.report(tmp_path / "report.html", table, by="sex", stability=stability)
    ask = asker(editor)
    assert [ask(tab).get("error") for tab in ("policy", "checks")] == [None, None]
