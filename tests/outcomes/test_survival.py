import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter, NelsonAalenFitter
from lifelines.utils import concordance_index

from graphtree import GraphtreeError, SurvivalTree, load
from graphtree.learning.frontier import Frontier
from tests.outcomes.simulated import fitted, patients


def continuous(rows=1500):
    """With a long tail, and times that no two people share."""
    table = patients(rows)
    return table.assign(y=(table["y"] - np.random.default_rng(0).random(rows)) ** 3)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("make", [patients, continuous])
def test_curves_and_medians_are_kaplan_and_meiers(make, weighted):
    table = make()
    weights = np.random.default_rng(0).integers(1, 5, len(table)) if weighted else np.ones(len(table))
    tree = fitted("survival", table, "cart", roles={"sample_weight": weights} if weighted else {})
    on_grid, anywhere = tree.getTree().graph["outcome"]["grid"], np.quantile(table["y"], np.linspace(0, 1, 50))
    for leaf, rows in table.groupby(tree.apply(table)):
        theirs = KaplanMeierFitter().fit(rows["y"], rows["died"], weights=weights[rows.index])
        for times, slack in ((on_grid, 1e-9), (anywhere, 1e-9 if make is patients else 0.02)):
            ours = tree.predict_survival_function(rows[:1], times)[0]
            assert ours == pytest.approx(theirs.survival_function_at_times(times).to_numpy(), abs=slack)
        assert np.nan_to_num(tree.rules()["median"][leaf], nan=np.inf) == theirs.median_survival_time_
        at_risk = [(rows["y"] >= time).sum() for time in tree.tree_.outcome.ticks]
        assert tree.getTree().nodes[leaf]["curve"]["at_risk"] == at_risk


def test_the_hazard_is_the_events_over_those_expected():
    table = patients()
    tree = fitted("survival", table, "cart")
    whole = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(table["y"], table["died"])
    sums = table.assign(expected=whole.cumulative_hazard_at_times(table["y"]).to_numpy()).groupby(tree.apply(table))
    assert tree.rules()["prediction"].tolist() == pytest.approx(sums["died"].sum() / sums["expected"].sum())


@pytest.mark.parametrize("depth", [0, 1, 6])
def test_the_score_is_harrells_concordance(depth):
    tree, new = fitted("survival", None, "cart", max_depth=depth, pruning="none"), patients(seed=1)
    assert tree.score(new, new["y"]) == pytest.approx(concordance_index(new["y"], -tree.predict(new), new["died"]))


def test_a_saved_model_holds_no_list_of_times(tmp_path):
    table = continuous(5000)
    fitted("survival", table, "cart", max_depth=2).save(tmp_path / "model.json")
    saved = (tmp_path / "model.json").read_text()
    assert sum(f"{time:.9f}"[:-1] in saved for time in table["y"]) <= 7  # the medians


def test_a_structured_target_is_the_event_and_the_time():
    table = patients(300)
    X, y = table[["age", "region"]], np.array([*zip(table["died"], table["y"], strict=True)], "?,f8")
    tree, plain = SurvivalTree("cart").fit(X, y), SurvivalTree("cart").fit(X, table["y"], event=table["died"])
    assert tree.evaluate(X, y).concordance == tree.score(X, y) == plain.score(X, table["y"], event=table["died"])


def test_an_edit_draws_new_curves_and_a_damaged_one_is_refused():
    table = patients(300)
    tree = fitted("survival", table, max_depth=0)
    tree.edit(table).split(0, "age", at=50)
    young = table[table["age"] <= 50]
    theirs = KaplanMeierFitter().fit(young["y"], young["died"]).predict(20)
    assert tree.predict_survival_function(young[:1], 20)[0, 0] == pytest.approx(theirs)
    graph = tree.getTree()
    graph.nodes[1]["curve"]["survival"].reverse()
    with pytest.raises(GraphtreeError, match="Node 1: its `curve`"):
        tree.setTree(graph)
    with pytest.raises(GraphtreeError, match="times must be"):
        tree.predict_survival_function(young, [-1])


@pytest.mark.parametrize(
    ("y", "event", "message"),
    [
        ([1, -1, 2], None, "negative in 1 row"),
        ([1, 2, 3], [1, 2, 2], "values 1, 2. Say which is the positive"),
        ([1, 2, 3], ["dead", "alive", "dead"], "Say which is the positive"),
        ([1, 2, 3], [1, None, 0], "event is missing"),
        ([1, 2, 3], [0, 0, 0], "No row has an event"),
        (pd.to_datetime(["2024-01-01"] * 3), None, "as a number"),
    ],
)
def test_bad_times_and_events_are_refused(y, event, message):
    with pytest.raises(GraphtreeError, match=message):
        SurvivalTree().fit([[1], [2], [3]], y, event=event)


@pytest.mark.parametrize(("censored", "seen"), [("alive", "dead"), (1, 2), (1, 0)])
def test_positive_names_the_event(censored, seen, tmp_path):
    table = patients()
    coded = table.assign(died=[seen if died else censored for died in table["died"]])
    plain = SurvivalTree("cart", max_depth=2).fit(table.drop(columns="y"), table["y"], event="died")
    tree = SurvivalTree("cart", max_depth=2, positive=seen).fit(coded.drop(columns="y"), coded["y"], event="died")
    assert str(tree) == str(plain)
    tree.save(tmp_path / "tree.json")
    tree = load(tmp_path / "tree.json")
    assert str(tree.evaluate(coded)) == str(plain.evaluate(table))
    assert tree.evaluate(coded[coded["died"] == censored]).leaves["events"].sum() == 0
    tree.edit(coded).collapse(0).grow(0)
    assert tree.predict(coded) == pytest.approx(plain.predict(table))
    with pytest.raises(GraphtreeError, match="lost"):
        tree.evaluate(coded.assign(died="lost"))
    with pytest.raises(GraphtreeError, match="`event`, which is not given"):
        tree.fit(coded.drop(columns="y"), coded["y"])


def test_an_explanation_calls_the_prediction_a_hazard():
    table = patients()
    assert str(fitted("survival", table, "cart").explain(table.iloc[0])).startswith("The tree predicts relative hazard")


def test_early_events_do_not_make_the_teachers_trees_chains(monkeypatch):
    """An event at the very start has next to no exposure, so cutting it off alone gains much."""
    random, levels, search = np.random.default_rng(0), [], Frontier.search
    monkeypatch.setattr(Frontier, "search", lambda *given, **named: levels.append(1) or search(*given, **named))
    X = pd.DataFrame({"a": random.normal(size=8_000), "b": random.normal(size=8_000)})
    tree = SurvivalTree().fit(X, random.exponential(1 / (1 + (X["a"] > 0))), event=random.random(8_000) < 0.5)
    assert tree.getTree().nodes[0]["feature"] == "a"
    assert len(levels) < 1_000
