"""Weights, frequencies and groups, from the fit to the evaluation."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import metrics
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from graphtree import DecisionTree, GraphtreeError, RegressionTree, load
from graphtree.cli import run

BOTH = pytest.mark.parametrize(("Model", "target"), [(DecisionTree, "bad"), (RegressionTree, "loss")])
FEATURES = ["debt", "town"]


def loans(seed, rows=400):
    random = np.random.default_rng(seed)
    debt = random.integers(0, 10, rows).astype(float)
    table = pd.DataFrame({"debt": debt, "town": random.choice(list("abc"), rows)})
    return table.assign(
        debt=table["debt"].mask(random.random(rows) < 0.1),
        bad=random.random(rows) < 0.1 + debt / 14,
        loss=debt + random.normal(size=rows),
        amount=random.lognormal(8, 0.8, rows),
        n=random.integers(0, 4, rows),
        branch=random.integers(0, 60, rows),
    )


def fitted(Model, target, table, algorithm="cart", **roles):
    limits = {} if algorithm == "auto" else {"max_depth": 2}
    return Model(algorithm, **limits).fit(table[[*FEATURES, *roles.values()]], table[target], **roles)


def test_a_node_knows_its_observations_weight_and_effective_size():
    table = loans(0)
    tree = fitted(DecisionTree, "bad", table, sample_weight="amount")
    assert list(tree.feature_names_in_) == FEATURES
    for leaf, own in table.groupby(tree.apply(table)):
        node, weights = tree.getTree().nodes[leaf], own["amount"]
        rate = np.average(own["bad"], weights=weights)
        sandwich = rate * (1 - rate) * weights.sum() ** 2 / ((weights * (own["bad"] - rate)) ** 2).sum()
        assert (node["rows"], node["weight"]) == pytest.approx((len(own), weights.sum()))
        assert node["effective_rows"] == pytest.approx(min(sandwich, weights.sum() ** 2 / (weights**2).sum()))
        assert tree.rules(True)["rate"][leaf] == pytest.approx(rate)
        assert node["unweighted"]["counts"][True] == own["bad"].sum()
    assert str(tree).startswith(f"[0] bad  (400 rows; weight {table['amount'].sum():,.0f}; ")


def test_identical_rows_of_a_group_are_worth_one():
    table = loans(0, 100).assign(branch=range(100))
    tree = fitted(RegressionTree, "loss", table.loc[table.index.repeat(7)], groups="branch")
    for node in tree.getTree().nodes.values():
        assert node["effective_rows"] == pytest.approx(node["rows"] / 7) == node["groups"]


@BOTH
def test_weighted_scores_are_scikit_learns(Model, target):
    tree, new = fitted(Model, target, loans(0), sample_weight="amount"), loans(1)
    found, weights = tree.evaluate(new), {"sample_weight": new["amount"]}
    pairs = new[target], tree.predict(new)
    if Model is DecisionTree:
        chances = new[target], tree.predict_proba(new)[:, 1]
        expected = {
            "accuracy": metrics.accuracy_score(*pairs, **weights),
            "auc": metrics.roc_auc_score(*chances, **weights),
            "log_loss": metrics.log_loss(*chances, **weights),
        }
        assert found.confusion.to_numpy() == pytest.approx(metrics.confusion_matrix(*pairs, **weights))
    else:
        expected = {
            "r2": metrics.r2_score(*pairs, **weights),
            "rmse": metrics.root_mean_squared_error(*pairs, **weights),
            "mae": metrics.mean_absolute_error(*pairs, **weights),
        }
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected)
    assert tree.score(new, new[target], "amount") == pytest.approx(next(iter(expected.values())))
    assert (found.rows, found.weight) == pytest.approx((400, new["amount"].sum()))


@BOTH
def test_frequencies_are_evaluated_as_the_rows_written_out(Model, target):
    training, new = loans(0), loans(1)
    algorithm = "c4.5" if Model is DecisionTree else "cart"
    counted = fitted(Model, target, training, algorithm, frequency="n").evaluate(new)
    training, new = (table.loc[table.index.repeat(table["n"])] for table in (training, new))
    written = fitted(Model, target, training, algorithm).evaluate(new)
    assert counted.scores == pytest.approx(written.scores)
    for name in ("leaves", "gains", "columns"):
        pd.testing.assert_frame_equal(getattr(counted, name), getattr(written, name), check_dtype=False)


@BOTH
@pytest.mark.parametrize(("seed", "rows"), [(0, 25), (1, 300), (2, 300)])
def test_the_unit_of_the_weights_changes_no_default_tree_interval_or_flag(Model, target, seed, rows):
    def results(scale):
        training, new = (loans(each, rows).eval(f"amount = amount * {scale}") for each in (seed, 9))
        tree = fitted(Model, target, training, "auto", sample_weight="amount")
        leaves = tree.evaluate(new).leaves.join(tree.rules()["rule"])
        return leaves.drop(columns=["weight", "training_weight"])

    for scale in (1e-7, 1e4):
        pd.testing.assert_frame_equal(results(scale), results(1))


@BOTH
def test_a_weighted_tree_finds_no_drift_in_its_own_rows(Model, target):
    table = loans(0, 2_000).eval("amount = amount * (1 + 9 * bad)")
    tree = fitted(Model, target, table, sample_weight="amount")
    weighted, plain = tree.evaluate(table), tree.evaluate(table.drop(columns="amount"))
    level = "rate" if Model is DecisionTree else "mean"
    for found in (weighted, plain):
        assert found.psi == pytest.approx(0, abs=1e-12)
        assert found.leaves[level].to_numpy() == pytest.approx(found.leaves[f"training_{level}"])
        assert not found.flagged
    assert "unweighted" in str(plain)
    assert "unweighted" not in str(weighted)


def test_weights_that_sum_to_one_hide_no_drift():
    table, new = loans(0).eval("amount = amount / amount.sum()"), loans(1).query("debt > 5")
    assert fitted(DecisionTree, "bad", table, sample_weight="amount").evaluate(new).leaves["shifted"].any()


def draw(random, size, rows=2_400):
    """Twelve leaves. A group shares its leaf, its skewed weight and its target."""
    leaf = random.integers(12, size=rows // size)
    table = pd.DataFrame({"x": leaf, "y": random.random(len(leaf)) < (leaf + 2) / 16, "g": range(len(leaf))})
    return table.assign(w=random.lognormal(0, 1, len(leaf))).loc[table.index.repeat(size)]


@pytest.mark.parametrize("size", [1, 6])
def test_flags_are_rare_and_intervals_cover_with_skewed_weights_and_groups(size):
    random, alarms, covered, truth = np.random.default_rng(0), 0, [], np.arange(2, 14) / 16
    roles = {"sample_weight": "w", "groups": "g" if size > 1 else None}
    for _ in range(40):
        tree, training = DecisionTree("cart"), draw(random, size)
        tree.edit(training[["x", "w", *["g"] * (size > 1)]], training["y"], **roles).split(0, "x", np.arange(11) + 0.5)
        found = tree.evaluate(draw(random, size), positive=True)
        alarms += found.flagged
        covered += [*(found.leaves["low"] <= truth) & (truth <= found.leaves["high"])]
    assert alarms <= 3
    assert np.mean(covered) >= 0.92
    moved = draw(random, size)
    assert tree.evaluate(moved.assign(y=moved["y"] | (moved["x"] == 0))).leaves["flagged"].iloc[0]


def test_new_rows_without_their_groups_are_taken_to_be_grouped_as_training_was():
    training, new = (draw(np.random.default_rng(seed), 6) for seed in (0, 1))
    tree = DecisionTree("cart", cp=0).fit(training[["x", "g"]], training["y"], groups="g")
    with_groups, without = (tree.evaluate(rows).leaves for rows in (new, new.drop(columns="g")))
    assert without["low"].to_numpy() == pytest.approx(with_groups["low"])


@pytest.mark.parametrize("zeros", [0, 0.8])
def test_a_skewed_target_raises_few_false_alarms(zeros):
    random, alarms = np.random.default_rng(0), 0

    def table(rows):
        y = random.lognormal(0, 1.2, 30 * rows) * (random.random(30 * rows) >= zeros)
        return pd.DataFrame({"x": np.arange(30 * rows) % 30, "y": y})

    tree = RegressionTree("cart")
    tree.edit(table(200)).split(0, "x", np.arange(29) + 0.5)
    for _ in range(40):
        leaves = tree.evaluate(table(25)).leaves
        alarms += leaves["flagged"].any()
        assert leaves["low"].min() >= 0
    assert alarms <= 3


@BOTH
def test_roles_survive_edits_files_and_pickles(Model, target, tmp_path):
    table, roles = loans(0), {"sample_weight": "amount", "frequency": "n", "groups": "branch"}
    tree = fitted(Model, target, table, **roles)
    before = tree.getTree()
    tree.edit(table).collapse(0).grow(0)  # The editor finds the columns by their names.
    assert tree.getTree().graph["roles"] == roles
    for (_, one), (_, other) in zip(*(sorted(graph.nodes.items()) for graph in (before, tree.getTree())), strict=True):
        assert one.pop("unweighted").keys() == other.pop("unweighted").keys()
        assert all(other[name] == pytest.approx(value) for name, value in one.items())
    tree.save(tmp_path / "tree.json")
    tree.to_graphml(tmp_path / "tree.graphml")
    new = loans(1)
    for again in (load(tmp_path / "tree.json"), load(tmp_path / "tree.graphml"), pickle.loads(pickle.dumps(tree))):
        for rows in (new, new.drop(columns="amount")):
            assert str(again.evaluate(rows)) == str(tree.evaluate(rows))


def test_a_series_name_is_remembered_unless_it_is_another_columns():
    table = loans(0)

    def name(weights):
        return DecisionTree("cart").fit(table[FEATURES], table["bad"], weights).getTree().graph["roles"]

    assert name(table["amount"]) == {"sample_weight": "amount"}
    assert name(table["bad"].map({True: 5, False: 1})) == name(table["debt"].fillna(1)) == {"sample_weight": None}


def test_pruning_weighs_the_held_out_rows():
    training = pd.DataFrame({"x": [0] * 6 + [1] * 4, "w": 1.0, "y": list("aaaaaabbbb")})
    held = pd.DataFrame({"x": 1, "w": [1, 1, 5], "y": list("aab")})
    tree = DecisionTree("cart").fit(training[["x", "w"]], training["y"], "w")
    editor = tree.edit(training).prune(held)
    assert tree.getNumLeafs() == 2
    editor.prune(held.drop(columns="w"))
    assert tree.getNumLeafs() == 1


@pytest.mark.parametrize("role", ["sample_weight", "frequency", "groups"])
def test_a_bad_role_is_refused_by_name(role):
    table = loans(0)
    X, y = table[[*FEATURES, "amount"]], table["bad"]
    faults = {
        "amuont": "Unknown column 'amuont'. Did you mean 'amount'",
        "bad": "is the target",
        "short": "400 rows but .* has 3",
        "missing": "missing in 1 row, first in row 7",
    } | ({} if role == "groups" else {"negative": "not negative, but is -1 in row 7", "town": "takes numbers"})
    given = {"short": [1, 2, 3], "missing": X["amount"].mask(X.index == 7), "negative": 1 - 2 * (X.index == 7)}
    for fault, message in faults.items():
        with pytest.raises(GraphtreeError, match=message) as refusal:
            DecisionTree().fit(X, y, **{role: given.get(fault, fault)})
        assert role in str(refusal.value)
    with pytest.raises(GraphtreeError, match="'amount' is given as both"):
        DecisionTree().fit(X, y, **{"sample_weight": "amount", "groups": "amount", "frequency": "amount"})


def test_metadata_is_routed_to_the_fit_and_the_score():
    table = loans(0)
    roles = {"sample_weight": table["amount"], "frequency": table["n"], "groups": table["branch"]}
    with sklearn.config_context(enable_metadata_routing=True):
        tree = DecisionTree("cart").set_fit_request(**dict.fromkeys(roles, True))
        tree.set_score_request(sample_weight=True, frequency=True)
        pipeline = make_pipeline(FunctionTransformer(), tree)
        found = cross_validate(
            pipeline, table[FEATURES], table["bad"], cv=GroupKFold(2), params=roles, return_estimator=True
        )
    assert sum(each[-1].rules()["weight"].sum() for each in found["estimator"]) == pytest.approx(
        table["amount"] @ table["n"]
    )
    assert all(each[-1].getTree().graph["roles"].keys() == roles.keys() for each in found["estimator"])


def test_dask_takes_weights_by_name_and_refuses_the_other_roles():
    import dask
    import dask.dataframe as dd

    table = loans(0)
    lazy = dd.from_pandas(table, npartitions=3)
    with dask.config.set(scheduler="synchronous"):
        tree = DecisionTree("cart", max_depth=2).fit(lazy[[*FEATURES, "amount"]], lazy["bad"], "amount")
        assert str(tree.evaluate(table)) == str(
            fitted(DecisionTree, "bad", table, sample_weight="amount").evaluate(table)
        )
        for role in ("frequency", "groups"):
            with pytest.raises(GraphtreeError, match=f"{role} needs a table in memory"):
                DecisionTree().fit(lazy[FEATURES], lazy["bad"], **{role: lazy["n"]})
        with pytest.raises(GraphtreeError, match="same 'customer_id' look like groups"):
            DecisionTree().fit(lazy[FEATURES].assign(customer_id=lazy["branch"]), lazy["bad"])


@pytest.mark.filterwarnings("default::graphtree.GraphtreeWarning")
@pytest.mark.parametrize("options", ["", "--ignore customer_id", "--groups customer_id"])
def test_the_command_holds_out_whole_customers(options, tmp_path, capsys):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(list("abcdef"), (120, 4))).add_prefix("q")
    table = table.assign(customer_id=np.arange(120) + 500, y=random.choice(["a", "b"], 120))
    table = table.loc[table.index.repeat(5)].assign(spent=random.random(600))
    table.to_csv(path := tmp_path / "purchases.csv", index=False)
    arguments = ["fit", str(path), "--target", "y", "--algorithm", "cart", "--pruning", "none", *options.split()]
    assert not run([*arguments, "--holdout", "0.3", "--folds", "3"])
    printed = capsys.readouterr().out
    for opening in ("\nAccuracy ", "Cross-validated accuracy: "):
        assert float(printed.split(opening)[1].split("%")[0]) < 68


def test_the_command_shares_out_the_observations_of_a_table_of_counts(tmp_path, capsys):
    path = tmp_path / "counts.csv"
    path.write_text("x,y,n\nu,a,900\nu,b,100\nv,a,100\nv,b,900\nw,a,0\n")
    assert not run(["fit", str(path), "--frequency", "n", "--holdout", "0.25", "--folds", "4"])
    printed = capsys.readouterr().out
    for opening in ("\nAccuracy ", "Cross-validated accuracy: "):
        assert float(printed.split(opening)[1].split("%")[0]) == pytest.approx(90, abs=4)
