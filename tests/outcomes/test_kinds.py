"""What Poisson, survival and uplift trees all do, in Python and through the command."""

import json
import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import graphtree
from graphtree import GraphtreeError
from graphtree.cli import run
from tests.outcomes.simulated import KINDS, fitted, people, true_effect, true_rate
from tests.workbench.test_messages import asker


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def table(kind):
    return KINDS[kind][1]()


@pytest.fixture(scope="module")
def tree(kind, table):
    return fitted(kind, table)


@pytest.fixture(scope="module")
def fresh(kind):
    return KINDS[kind][1](seed=1)


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
def test_it_finds_the_planted_segments(kind, table, fresh, algorithm):
    tree = fitted(kind, table, algorithm)
    truth = (true_effect if kind == "uplift" else true_rate)(fresh)
    assert np.corrcoef(tree.predict(fresh), truth)[0, 1] > 0.9
    assert 3 <= tree.getNumLeafs() <= 9


def test_noise_seldom_gives_a_split(kind, table):
    tables = (table[:400].assign(**people(np.random.default_rng(seed), 400)) for seed in range(1, 7))
    assert sum(fitted(kind, each).getNumLeafs() > 1 for each in tables) <= 1


def test_the_order_of_rows_and_the_unit_of_weights_change_nothing(kind, table):
    weighted = table.assign(w=np.random.default_rng(0).uniform(1, 3, len(table)).round(1))
    other = weighted.assign(w=weighted["w"] * 1000).sample(frac=1, random_state=0)
    one, two = (
        fitted(kind, each, roles={"sample_weight": "w"}).rules().drop(columns="weight") for each in (weighted, other)
    )
    weighed = ["events", "exposure"]
    pd.testing.assert_frame_equal(*(each.drop(columns=weighed, errors="ignore") for each in (one, two)), rtol=1e-5)


def test_a_frequency_is_that_many_rows(kind, table):
    table = table[:600].assign(n=np.arange(600) % 3 + 1)
    limits = {"max_depth": 1, "pruning": "none"}
    counted = fitted(kind, table, "cart", roles={"frequency": "n"}, **limits)
    written = fitted(kind, table.loc[table.index.repeat(table["n"])].drop(columns="n"), "cart", **limits)
    pd.testing.assert_frame_equal(counted.rules(), written.rules(), rtol=1e-3, check_dtype=False)


def test_copies_in_one_group_do_not_narrow_an_interval(kind, table):
    once = table[:500].assign(person=np.arange(500))
    trees = [fitted(kind, each, roles={"groups": "person"}, max_depth=0) for each in (once, pd.concat([once] * 4))]
    one, four = (float((each.rules()["high"] - each.rules()["low"]).iloc[0]) for each in trees)
    assert four == pytest.approx(one, rel=0.1)


def test_limits_and_constraints_hold(kind, table, fresh):
    tree = fitted(kind, table, max_leaf_nodes=3, min_samples_leaf=150, monotonic_cst={"age": -1})
    assert 2 <= tree.getNumLeafs() <= 3
    assert tree.rules()["rows"].min() >= 150
    assert (tree.predict(fresh.assign(age=20)) >= tree.predict(fresh.assign(age=70))).all()
    assert "age" not in str(fitted(kind, table, "cart", max_depth=1, monotonic_cst={"age": 1}).to_dict())


def test_saving_and_exports_agree(tree, fresh, tmp_path):
    tree.save(tmp_path / "model.json")
    tree.to_graphml(tmp_path / "model.graphml")
    copies = [graphtree.load(tmp_path / name) for name in ("model.json", "model.graphml")]
    for copy in [*copies, pickle.loads(pickle.dumps(tree)), clone(tree).setTree(tree.getTree())]:
        assert type(copy) is type(tree)
        pd.testing.assert_frame_equal(copy.rules(), tree.rules())
    with sqlite3.connect(":memory:") as database:
        fresh.to_sql("data", database)
        assert pd.read_sql(tree.to_sql("data"), database)["prediction"].tolist() == pytest.approx(tree.predict(fresh))
    assert tree.shap_values(fresh[:5]).sum(axis=1) + tree.expected_value_ == pytest.approx(tree.predict(fresh[:5]))


@pytest.mark.parametrize("damage", [[], {"other": 1}, {"overall": "x", "noise": "x"}, {"grid": [1, None]}])
def test_a_damaged_outcome_is_refused(tree, damage):
    graph = tree.getTree()
    graph.graph["outcome"] = damage or [1]
    with pytest.raises(GraphtreeError, match="`outcome`"):
        clone(tree).setTree(graph)


@pytest.mark.filterwarnings("error")
def test_the_editor_counts_as_a_fit_does(tree, table):
    tree = pickle.loads(pickle.dumps(tree))
    before, editor = tree.rules(), tree.edit(table)
    best = editor.candidates(0).iloc[0]
    assert best["feature"] == "age"
    assert best["at"] == pytest.approx(35.5, abs=2)
    editor.split(0, "income", branches=3).collapse(0).split(0, "region").collapse(0).grow(0)
    pd.testing.assert_frame_equal(tree.rules().reset_index(drop=True), before.reset_index(drop=True))


def test_held_out_rows_prune_and_resamples_agree(kind, table, fresh):
    tree = fitted(kind, table, "cart", pruning="none", max_depth=5)
    leaves = tree.getNumLeafs()
    tree.edit(table).prune(fresh)
    assert 3 <= tree.getNumLeafs() < leaves
    assert tree.steps(table).query("chosen")["feature"].iloc[0] == "age"
    assert tree.stability(table, resamples=2).nodes["share"].iloc[0] == 1


def test_new_rows_are_like_training_and_need_their_role(kind, tree, fresh):
    [(role, column)] = KINDS[kind][2].items()
    evaluation = tree.evaluate(fresh)
    assert not evaluation.flagged
    assert evaluation.scores[tree.tree_.outcome.SCORE] == tree.score(fresh, fresh["y"]) > 0
    lacking = fresh.drop(columns=column)
    assert tree.evaluate(lacking, **{role: fresh[column].to_numpy()}).scores == evaluation.scores
    with pytest.raises(GraphtreeError, match=f"add the column '{column}'"):
        tree.evaluate(lacking)
    assert tree.evaluate(fresh.assign(age=97 - fresh["age"])).leaves["flagged"].any()


def test_the_workbench_shows_the_outcomes_own_figures(kind, tree, table, fresh):
    [column] = KINDS[kind][2].values()
    ask = asker(pickle.loads(pickle.dumps(tree)).edit(table, validation=fresh))
    node, rows = ask("node", node=0), ask("rows", node=0, start=0)
    wanted = "treated" if kind == "uplift" else "events"
    assert all("95%" in sample["measures"] and wanted in sample["measures"] for sample in node["samples"])
    assert ("<polyline" in node["curve"]) == (kind == "survival")
    assert rows["headings"][:2] == ["y", column]
    assert [*map(float, rows["rows"][0][:2])] == table.loc[0, ["y", column]].tolist()


def test_it_is_a_scikit_learn_estimator(kind, table):
    estimator, _, role = KINDS[kind]
    tree = clone(estimator("cart", max_depth=2))
    assert tree.get_params().keys() >= graphtree.RegressionTree().get_params().keys()
    assert cross_val_score(tree, table.drop(columns="y"), table["y"], cv=2, params=role).min() > 0


def test_what_cannot_apply_is_refused_by_name(kind, tree, table):
    estimator, _, role = KINDS[kind]
    with pytest.raises(GraphtreeError, match="'chaid'"):
        fitted(kind, table, "chaid")
    with pytest.raises(GraphtreeError, match="takes no argument 'other'"):
        tree.evaluate(table, other="age")
    lazy = pytest.importorskip("dask.dataframe").from_pandas(table, 2)
    for method in (estimator().fit, tree.score):
        with pytest.raises(GraphtreeError, match=f"{estimator.__name__} needs a table in memory"):
            method(lazy.drop(columns="y"), lazy["y"], **role)
    assert tree.predict(lazy).compute().tolist() == tree.predict(table).tolist()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_command_grows_the_same_tree_and_reports_it(kind, table, tree, language, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table.to_csv("rows.csv", index=False)
    [(role, column)] = KINDS[kind][2].items()
    fit = f"fit rows.csv --{role} {column} --language {language}"
    if language == "en":
        assert run(f"{fit} --save model.json --folds 2".split()) == 0
        printed = capsys.readouterr().out
        assert str(tree) in printed
        assert tree.tree_.outcome.SCORES[0].heading in printed.split("Cross-validated")[1]
        assert json.loads((tmp_path / "model.json").read_text())
        assert [run(line.split()) for line in ("show model.json --format rules", "evaluate model.json rows.csv")] == [
            0,
            0,
        ]
    assert run(f"{fit} --algorithm cart --holdout 0.3 --report r.html --report r.xlsx".split()) == 0
    wanted = {
        "poisson": ("Share of events", "事件占比"),
        "survival": ("numbers at risk", "风险集"),
        "uplift": ("Qini curve", "Qini 曲线"),
    }
    assert wanted[kind][language == "zh"] in (tmp_path / "r.html").read_text("utf-8")
