import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, fisher_exact, ks_2samp, permutation_test, ttest_1samp, ttest_ind
from sklearn.metrics import confusion_matrix, log_loss, mean_absolute_error, roc_auc_score, root_mean_squared_error

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree
from graphtree.outcomes.significance import holm_significant, mean_p_values, rate_p_values
from graphtree.reporting.findings import Findings
from tests.editing.naive import KINDS, counts_of, estimator, flowchart, mean_of, random_table, rows_at_nodes, weight_of


@pytest.mark.parametrize("kind", KINDS)
def test_scores_and_leaves_equal_a_recount(kind):
    tree, (X, y) = estimator(kind).fit(*random_table(0, kind)), random_table(1, kind)
    report, rows = tree.evaluate(X.join(y)), rows_at_nodes(tree.getTree(), X, y)
    if kind == "regression":
        assert report.r2 == pytest.approx(tree.score(X, y))
        assert report.rmse == pytest.approx(root_mean_squared_error(y, tree.predict(X)))
    else:
        assert report.accuracy == tree.score(X, y)
        assert (report.confusion.to_numpy() == confusion_matrix(y, tree.predict(X))).all()
    assert report.leaves["training_rows"].equals(tree.rules()["rows"])
    for leaf in report.leaves.itertuples():
        own = rows[leaf.Index]
        assert leaf.rows == pytest.approx(weight_of(own))
        if own and kind == "regression":
            assert leaf.mean == pytest.approx(mean_of(own))
        elif own:
            assert leaf.rate == pytest.approx(counts_of(own)[leaf.prediction] / weight_of(own))


def test_only_the_leaf_that_has_changed_is_flagged():
    X = pd.DataFrame({"shop": ["north"] * 100 + ["south"] * 100})
    tree = DecisionTree("cart", costs={"yes": 2}).fit(X, ["yes"] * 80 + ["no"] * 110 + ["yes"] * 10)
    assert str(tree.evaluate(X, ["yes"] * 50 + ["no"] * 135 + ["yes"] * 15)).splitlines() == [
        "Accuracy 67.5% on 200 rows. Errors cost 0.4 a row.",
        "AUC 0.699. KS 0.399. Log loss 0.676.",
        "",
        "predicted  no  yes",
        "actual",
        "no         85   50",
        "yes        15   50",
        "",
        " leaf prediction rows rate 95% interval training rows training rate",
        "    1        yes  100  50%   40% to 60%           100           80% *",
        "    2         no  100  85%   77% to 91%           100           90%",
        "",
        "* 1 leaf differs from training beyond chance: 1.",
        "",
        "PSI 0.000. No leaf's share of the rows differs from training beyond chance.",
    ]


def test_a_shifted_mean_is_flagged_unless_the_leaf_was_set_by_hand():
    X, noise = pd.DataFrame({"x": [0, 1] * 50}), np.random.default_rng(0).normal(size=(2, 100))
    tree = RegressionTree("cart").fit(X, 10 * X["x"] + noise[0])
    assert tree.evaluate(X, 12 * X["x"] + noise[1]).leaves["flagged"].tolist() == [False, True]
    tree.edit(X, 10 * X["x"] + noise[0]).relabel(2, 99)
    assert not tree.evaluate(X, 10 * X["x"] + noise[1]).leaves["flagged"].any()


def test_a_class_that_training_lacked_is_an_error_with_a_row_of_its_own():
    tree = DecisionTree("cart").fit([[1], [2]], [1, 2])
    with pytest.warns(GraphtreeWarning, match="never met the class '3'"):
        report = tree.evaluate([[1], [2], [2], [2]], ["1", "2", "2", "3"])
    assert report.accuracy == 0.75
    assert report.confusion.loc["3"].tolist() == [0, 1]
    with pytest.raises(GraphtreeError, match="another type"):
        tree.evaluate([[1]], ["one"])


def test_a_flowchart_has_no_training_figures_to_differ_from():
    X, y = random_table(0, "cart")
    X["colour"] = X["colour"].where(X["colour"].isin(["red", "blue"]))
    report = DecisionTree().setTree(flowchart()).evaluate(X, y.replace("b", "a"))
    assert report.leaves["training_rate"].isna().all()
    assert "chance" not in str(report)


def test_a_large_tree_prints_a_part_of_its_leaves():
    tree = RegressionTree("cart", pruning="none").fit(np.arange(100)[:, None], np.arange(100))
    assert "70 more leaves are in .leaves." in str(tree.evaluate(np.arange(100)[:, None], np.arange(100)))


def test_p_values_agree_with_scipys():
    tails = [fisher_exact([[3, 17], [40, 60]], side).pvalue for side in ("less", "greater")]
    assert rate_p_values(*np.array([[3.0], [20], [40], [100]])) == pytest.approx(2 * min(tails))
    now, before = np.random.default_rng(0).normal([[0.5], [0]], size=(2, 40))
    exact = permutation_test((now, before), lambda a, b, axis: a.mean(axis) - b.mean(axis), random_state=0).pvalue
    found = mean_p_values(
        np.array([now.mean() - before.mean()]), np.var([[now], [before]], axis=2), np.full((2, 1), 40)
    )
    assert found == pytest.approx(exact, abs=0.01)
    assert found >= ttest_ind(now, before, equal_var=False).pvalue - 1e-12


@pytest.mark.parametrize("task", ["rates", "means"])
def test_with_nothing_changed_few_reports_flag_any_of_many_small_leaves(task):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        now, before = random.integers(1, 40, (2, 50))
        if task == "rates":
            rate = random.random(50)
            p_values = rate_p_values(random.binomial(now, rate), now, random.binomial(before, rate), before)
        else:
            samples = [np.where(np.arange(40) < n[:, None], random.poisson(2, (50, 40)), np.nan) for n in (now, before)]
            difference = np.subtract(*np.nanmean(samples, axis=2))
            p_values = mean_p_values(difference, np.nanvar(samples, axis=2), np.array([now, before]))
        alarms += holm_significant(p_values).any()
    assert alarms <= 15


@pytest.mark.parametrize("kind", ["auto", "id3", "c4.5", "cart"])
@pytest.mark.parametrize("positive", ["a", "b"])
def test_ranking_scores_equal_scikit_learns_and_scipys(kind, positive):
    (X, y), (new_X, new_y) = random_table(0, kind), random_table(1, kind)
    y, new_y = y.replace("c", "b"), new_y.replace("c", "b")
    tree = DecisionTree(kind, positive=positive).fit(X, y)
    report, chances = tree.evaluate(new_X, new_y), tree.predict_proba(new_X)
    own, events = chances[:, "ab".index(positive)], (new_y == positive).to_numpy()
    assert report.auc == pytest.approx(roc_auc_score(events, own))
    assert report.ks == pytest.approx(ks_2samp(own[events], own[~events], method="asymp").statistic)
    assert report.log_loss == pytest.approx(log_loss(new_y, chances))


def test_of_many_classes_one_may_be_ranked_against_the_rest():
    tree, (X, y) = estimator("cart").fit(*random_table(0, "cart")), random_table(1, "cart")
    assert (tree.evaluate(X, y).auc, tree.evaluate(X, y).gains) == (None, None)
    report = tree.evaluate(X, y, positive="c")
    assert report.auc == pytest.approx(roc_auc_score(y == "c", tree.predict_proba(X)[:, 2]))
    assert report.log_loss == pytest.approx(log_loss(y, tree.predict_proba(X)))
    assert tree.evaluate(X[y == "c"], y[y == "c"], positive="c").auc is None


def test_gains_follow_trainings_order_and_count_the_new_rows():
    X = pd.DataFrame({"x": list("a" * 10 + "b" * 10 + "c" * 20)})
    tree = DecisionTree("id3", positive=1).fit(X, [1] * 2 + [0] * 8 + [1] * 6 + [0] * 4 + [1] + [0] * 19)
    report = tree.evaluate(X, [1] * 5 + [0] * 5 + [1] * 3 + [0] * 7 + [1] * 2 + [0] * 18)
    assert report.gains.index.tolist() == [2, 1, 3]
    assert report.gains["events"].tolist() == [3, 5, 2]
    assert report.gains["lift"].tolist() == pytest.approx([1.2, 2, 0.4])
    assert report.gains["cumulative_share"].tolist() == pytest.approx([0.25, 0.5, 1])
    assert report.gains["cumulative_capture"].tolist() == pytest.approx([0.3, 0.8, 1])
    assert report.gains["cumulative_lift"].tolist() == pytest.approx([1.2, 1.6, 1])
    assert report.leaves["rate"].tolist() == [0.5, 0.3, 0.1]
    assert report.leaves.loc[3, ["low", "high"]].tolist() == pytest.approx(
        list(binomtest(2, 20).proportion_ci(method="wilson"))
    )
    assert "rate of 1" in str(report)


def test_a_regression_has_absolute_errors_quartiles_and_intervals():
    tree, (X, y) = (
        estimator("regression", max_depth=2).fit(*random_table(0, "regression")),
        random_table(1, "regression"),
    )
    report = tree.evaluate(X, y)
    assert report.mae == pytest.approx(mean_absolute_error(y, tree.predict(X)))
    assert report.gains.index.tolist() == tree.rules().sort_values("prediction", ascending=False).index.tolist()
    for leaf in report.leaves.itertuples():
        own = y[tree.apply(X) == leaf.Index]
        assert [leaf.lower_quartile, leaf.median, leaf.upper_quartile] == pytest.approx(
            np.percentile(own, [25, 50, 75])
        )
        assert [leaf.low, leaf.high] == pytest.approx(list(ttest_1samp(own, 0).confidence_interval()))


@pytest.mark.parametrize("kind", ["cart", "regression"])
def test_the_leaves_own_figures_give_the_score_on_the_training_rows(kind):
    X, y = random_table(0, kind)
    tree = estimator(kind).fit(X, y)
    event = "a" if kind == "cart" else None
    recorded, counted = Findings(tree.tree_, {}, positive=event).training_score, tree.evaluate(X, y, event)
    for name in ("accuracy", "auc", "ks", "log_loss", "r2", "rmse"):
        assert getattr(recorded, name) == pytest.approx(getattr(counted, name))
