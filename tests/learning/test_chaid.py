"""CHAID against a naive version on SciPy, and on noise."""

import itertools
import math
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import graphtree
from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree
from graphtree.learning.chaid.significance import ChiSquare, F, log_multiplier

pytestmark = pytest.mark.filterwarnings("ignore:The tree is a lone leaf")
MISSING = math.inf  # as the naive version codes it, so that it sorts last


def naive_test(samples):
    if samples[0].dtype.kind == "f":
        return *stats.f_oneway(*samples), len(samples) - 1
    table = np.array([np.bincount(sample, minlength=3) for sample in samples])
    return stats.chi2_contingency(table[:, table.any(axis=0)], correction=False)[:3]


@cache
def partitions(count, groups):
    if count == 0 or groups == 0:
        return int(count == groups)
    return groups * partitions(count - 1, groups) + partitions(count - 1, groups - 1)


def naive_merge(x, y, is_ordered, least):
    groups = [[value] for value in np.unique(x)]
    count = len(groups)

    def pairs():
        for i, j in itertools.combinations(range(len(groups)), 2):
            if not is_ordered or j == i + 1 or groups[j] == [MISSING]:
                samples = [y[np.isin(x, groups[at])] for at in (i, j)]
                yield round(naive_test(samples)[1], 12), -i, -j, min(map(len, samples))

    def merge(pair):
        groups[-pair[1]] += groups.pop(-pair[2])

    while len(groups) > 2 and (pair := max(pairs()))[0] > 0.05:
        merge(pair)
    while small := [pair for pair in pairs() if pair[3] < least]:
        merge(max(small))
    if (r := len(groups)) < 2:
        return math.inf, 0, 0, groups
    if not is_ordered:
        ways = partitions(count, r)
    elif MISSING in x:
        ways = math.comb(count - 2, r - 2) + r * math.comb(count - 2, r - 1)
    else:
        ways = math.comb(count - 1, r - 1)
    statistic, p, df = naive_test([y[np.isin(x, group)] for group in groups])
    return p * ways, statistic, df, groups


def naive_tree(codes, y, depth=0):
    """In preorder: each node's rows and, for a decision, its column and test."""
    merged = {name: naive_merge(x.to_numpy(), y, not name.startswith("kind"), 20) for name, x in codes.items()}
    name = min(merged, key=lambda name: merged[name][0])
    p, statistic, df, groups = merged[name]
    if depth == 3 or len(y) < 100 or p > 0.05:
        return [(len(y), None, None, None, None)]
    nodes = [(len(y), name, pytest.approx(statistic), df, pytest.approx(p, rel=1e-6, abs=0))]
    for group in groups:
        inside = codes[name].isin(group).to_numpy()
        nodes += naive_tree(codes[inside], y[inside], depth + 1)
    return nodes


def decisions(tree):
    names = ("rows", "feature", "statistic", "df", "p_value")
    graph = tree.getTree()
    return [tuple(map(graph.nodes[node].get, names)) for node in sorted(graph)]


def survey(seed, target="two", rows=700):
    """A table, the same as plain codes, and a target."""
    rng = np.random.default_rng(seed)
    widths = {"kind": 5, "kind2": 3, "grade": 5, "count": 7}
    codes = pd.DataFrame(
        {name: rng.choice(n, rows, p=rng.dirichlet([3] * n)) for name, n in widths.items()}, dtype=float
    )
    codes = codes.mask(rng.random(codes.shape) < [0.1, 0, 0.1 * (seed % 2), 0.1])
    signal = sum(rng.normal(0, 0.6, 8)[column.fillna(7).astype(int)] for _, column in codes.items())
    signal = signal + rng.normal(size=rows)
    cuts = {"two": [0.6], "three": [0.3, 0.8]}
    y = signal if target == "mean" else np.digitize(signal, np.quantile(signal, cuts[target]))
    X = codes.copy()
    for name in ("kind", "kind2", "grade"):
        X[name] = pd.Categorical.from_codes(codes[name].fillna(-1).astype(int), list("abcde"), name == "grade")
    return X, codes.fillna(MISSING), y


def chaid(y, **parameters):
    return (RegressionTree if y.dtype.kind == "f" else DecisionTree)("chaid", **parameters)


@pytest.mark.parametrize(("seed", "target"), list(itertools.product(range(2), ["two", "three", "mean"])))
def test_a_naive_version_grows_the_same_tree(seed, target):
    X, codes, y = survey(seed, target)
    tree = chaid(y, min_samples_leaf=20).fit(X, y)
    assert tree.getNumLeafs() > 5
    assert decisions(tree) == naive_tree(codes, y)
    sizes = pd.Series(tree.apply(X)).value_counts()
    assert sizes.to_dict() == {leaf: tree.getTree().nodes[leaf]["rows"] for leaf in sizes.index}


def test_the_multipliers_count_the_ways_to_merge():
    for c, r in itertools.combinations_with_replacement(range(5, 1, -1), 2):
        ways = [way for way in itertools.product(range(r), repeat=c) if list(dict.fromkeys(way)) == list(range(r))]
        counts = [len(ways), *(sum(list(way[:end]) == sorted(way[:end]) for way in ways) for end in (c, -1))]
        kinds = [(False, False), (True, False), (True, True)]
        assert [math.exp(log_multiplier(c, r, *kind)) for kind in kinds] == pytest.approx(counts)


def test_p_values_too_small_for_a_float_keep_their_logarithms():
    counts = np.array([[4000.0, 4000, 4000, 3000, 1000], [4000, 4000, 4000, 1000, 3000]])[..., None]
    assert ChiSquare.of(counts).log_p[0] == pytest.approx(math.log(2) + special.log_ndtr(-(2000**0.5)))
    means = 1000.0 * np.array([[1, 1, 1, mean, mean**2 + 1] for mean in (-2, 0, 2)])[..., None]
    test = F.of(means)  # With two degrees of freedom the tail has a closed form.
    assert test.log_p[0] == pytest.approx(-2997 / 2 * math.log(1 + 2 * test.statistic[0] / 2997))
    assert test.log_p[0] < -800


@pytest.mark.parametrize("kind", [int, float])
def test_the_stronger_of_two_overwhelming_columns_wins(kind):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=20_000)
    X = pd.DataFrame({name: y ^ (rng.random(len(y)) < errors) for name, errors in (("weak", 0.2), ("strong", 0.1))})
    root = chaid(y.astype(kind)).fit(X, y.astype(kind)).getTree().nodes[0]
    assert (root["feature"], root["p_value"]) == ("strong", 0)


def noise(rng, design, is_mean):
    """One column that tells nothing, though the weights or groups may go with it or with the target."""
    x, y, groups = rng.normal(size=600), rng.normal(size=600), np.arange(600) // 10
    if design == "groups":
        x, y = rng.normal(size=60)[groups] + x / 4, rng.normal(size=60)[groups] + y
    roles = {
        "plain": {},
        "weights": {"sample_weight": rng.lognormal(size=600)},
        "weights by column": {"sample_weight": np.where(x > 0.8, 10.0, 1.0)},
        "weights by target": {"sample_weight": np.where(y > 1.3, 6.0, 1.0)},
        "groups": {"groups": groups},
    }[design]
    column = pd.cut(x, [-np.inf, -0.8, 0, 0.8, np.inf], labels=False).astype(str) if rng.random() < 0.5 else x
    return pd.DataFrame({"x": column}), y if is_mean else y > 1.3, roles


@pytest.mark.parametrize("is_mean", [False, True])
@pytest.mark.parametrize("design", ["plain", "weights", "weights by column", "weights by target", "groups"])
def test_noise_seldom_splits(design, is_mean):
    rng = np.random.default_rng(0)
    tables = (noise(rng, design, is_mean) for _ in range(60))
    assert sum(chaid(y, max_depth=1).fit(X, y, **roles).getNumLeafs() > 1 for X, y, roles in tables) <= 7


@pytest.mark.parametrize("target", ["three", "mean"])
def test_roles(target):
    X, _, y = survey(1, target, 1500)
    rng = np.random.default_rng(0)
    weights, counts = rng.lognormal(0, 0.5, len(y)), rng.integers(0, 4, len(y))

    def grown(X=X, y=y, **roles):
        return [pytest.approx(node) for node in decisions(chaid(y).fit(X, y, **roles))]

    weighted = decisions(chaid(y).fit(X, y, weights))
    assert len(weighted) > 5
    assert all(weighted == grown(sample_weight=weights * unit) for unit in (1e6, 1e-6))
    assert decisions(chaid(y).fit(X, y)) == grown(sample_weight=np.full(len(y), 7.0))
    assert decisions(chaid(y).fit(X, y)) == grown(groups=np.arange(len(y)))
    rows = np.repeat(np.arange(len(y)), counts)
    assert decisions(chaid(y).fit(X, y, frequency=counts)) == grown(X.iloc[rows], y[rows])
    both = decisions(chaid(y).fit(X, y, weights, frequency=counts, groups=np.arange(len(y)) // 3))
    assert both == grown(X.iloc[rows], y[rows], sample_weight=weights[rows], groups=rows // 3)
    assert min(node[0] for node in weighted) >= 50


def test_weights_that_undo_oversampling_leave_the_tests_as_they_were():
    X, _, y = survey(1)
    weighted = decisions(chaid(y).fit(X, y, np.where(y, 1.0, 50.0)))
    assert [*map(pytest.approx, weighted)] == decisions(chaid(y).fit(X, y))


def test_a_few_groups_do_not_hide_a_column_that_varies_within_them():
    rng = np.random.default_rng(0)
    site, x = rng.integers(4, size=1000), rng.integers(2, size=1000)
    y = site + x + rng.normal(size=1000)
    assert chaid(y).fit(pd.DataFrame({"x": x}), y, groups=site).getNumLeafs() == 2


def cuts_of(column, **roles):
    y = np.random.default_rng(0).normal(size=len(column))
    tree = RegressionTree("chaid", alpha=1, alpha_merge=1, max_depth=1, min_samples_leaf=1)
    graph = tree.fit(pd.DataFrame({"x": column}), y, **roles).getTree()
    sizes = [graph.nodes[child]["rows"] for child in graph.succ[0]]
    assert roles or sizes == np.unique(tree.apply(pd.DataFrame({"x": column})), return_counts=True)[1].tolist()
    return [edge.get("high") for edge in graph.succ[0].values()][:-1], sizes


def test_numbers_and_dates_start_as_ten_bands_with_round_cuts():
    rng = np.random.default_rng(0)
    even = np.linspace(0.1, 999.9, 5000)
    assert cuts_of(even)[0] == cuts_of(even.astype(np.float32))[0] == list(range(100, 1000, 100))
    cuts, sizes = cuts_of(rng.lognormal(10, 1, 5000))
    assert (len(sizes), [cut % 100 for cut in cuts]) == (10, [0] * 9)
    assert 250 < min(sizes) < max(sizes) < 750
    cuts, sizes = cuts_of(pd.Timestamp("2024-01-01") + pd.to_timedelta(even, "D"))
    assert [len(cut) for cut in cuts] == [len("2024-01-01")] * 9
    assert cuts_of(np.append(even, [np.inf, -np.inf]))[0] == list(range(100, 1000, 100))
    assert cuts_of(even, frequency=np.where(even < 100, 1000, 1e-3))[0] == list(range(10, 100, 10))


@pytest.mark.parametrize("common", [0, 500, 1000])
def test_a_very_common_value_is_parted_from_the_others(common):
    column = np.append(np.full(9700, common), np.linspace(1, 999, 300))
    assert 9700 in cuts_of(column)[1]


def test_limits():
    X, _, y = survey(3, "mean", 20_000)
    assert chaid(y).fit(X, y).getTreeDepth() == 3
    assert chaid(y, max_depth=4).fit(X, y).getTreeDepth() == 4
    assert [chaid(y, max_leaf_nodes=most).fit(X, y).getNumLeafs() for most in (1, 2, 3)] == [1, 2, 3]
    with pytest.warns(GraphtreeWarning, match="a split needs 100 rows"):
        chaid(y).fit(X[:99], y[:99], np.full(99, 1000))
    with pytest.warns(GraphtreeWarning, match="no column is significant at alpha=0.05"):
        chaid(y).fit(X[:500], y[500:1000])
    with pytest.warns(GraphtreeWarning, match="Left out 'name'"):
        chaid(y).fit(X.assign(name=[f"n{row}" for row in range(len(y))]), y)
    with pytest.raises(GraphtreeError, match="1,001 categories of 'zip' for CHAID to merge are past the limit"):
        chaid(y).fit(X.assign(zip=[f"z{row % 1001}" for row in range(len(y))]), y)


def test_branches_without_spread_give_a_finite_test():
    X = pd.DataFrame({"x": np.repeat(list("abcd"), 60)})
    tree = RegressionTree("chaid").fit(X, np.repeat([0.1, 0.1, 0.7, 0.1], 60) + 1e9)
    assert list(tree.to_dict()["x"]) == [("a", "b", "d"), "c"]
    assert math.isfinite(tree.getTree().nodes[0]["statistic"])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"criterion": "gini"}, "'chaid' chooses splits by their p-values"),
        ({"pruning": "cv"}, "'chaid' has no cv pruning"),
        ({"monotonic_cst": {"count": 1}}, "not for algorithm 'chaid'"),
        ({"alpha": 0}, "alpha must be a significance level"),
        ({"alpha_merge": 5}, "alpha_merge must be a significance level"),
    ],
)
def test_what_cannot_apply_is_refused(parameters, message):
    X, _, y = survey(0)
    with pytest.raises(GraphtreeError, match=message):
        chaid(y).set_params(**parameters).fit(X, y)


def test_another_algorithm_says_that_it_ignores_alpha():
    X, _, y = survey(0)
    with pytest.warns(GraphtreeWarning, match="alpha is ignored: it is for algorithm 'chaid', not 'cart'"):
        DecisionTree("cart", alpha=0.01).fit(X, y)


def test_dask_refuses_it_by_name():
    X, _, y = survey(0)
    frame = pytest.importorskip("dask.dataframe").from_pandas(X.assign(y=y), npartitions=2)
    with pytest.raises(GraphtreeError, match="'chaid' needs a table in memory"):
        chaid(y).fit(frame.drop(columns="y"), frame["y"])


def test_the_test_is_shown_and_saved(tmp_path):
    X = pd.DataFrame({"x": np.repeat(list("ab"), 100)})
    tree = DecisionTree("chaid").fit(X, np.repeat([0, 1, 0, 1], [60, 40, 40, 60]))
    assert "χ²(1) = 8.00; p = 0.005" in tree.to_text()
    for name in ("tree.svg", "tree.dot", "tree.html"):
        tree.draw(tmp_path / name)
        assert "χ²(1) = 8.00" in (tmp_path / name).read_text(encoding="utf-8")
    tree.report(tmp_path / "report.html")
    assert "χ²(1) = 8.00 · p = 0.005" in (tmp_path / "report.html").read_text(encoding="utf-8")
    for name in ("tree.json", "tree.graphml"):
        tree.save(tmp_path / name)
        assert decisions(graphtree.load(tmp_path / name)) == decisions(tree)
    assert decisions(pickle.loads(pickle.dumps(tree))) == decisions(tree)
    graph = tree.getTree()
    graph.nodes[0]["p_value"] = 2
    with pytest.raises(GraphtreeError, match="`p_value` must be a number from 0 to 1"):
        tree.setTree(graph)


@pytest.mark.parametrize("target", ["three", "mean"])
def test_steps_give_each_columns_test(target):
    X, codes, y = survey(1, target)
    tree = chaid(y, min_samples_leaf=20).fit(X, y)
    steps = tree.steps(X, y)
    for line in steps.query("node == 0").itertuples():
        p, statistic, df, _ = naive_merge(codes[line.feature].to_numpy(), y, "kind" not in line.feature, 20)
        assert (line.unadjusted_p * line.multiplier, line.statistic, line.df) == pytest.approx((p, statistic, df))
    assert set(steps.query("chosen")["reason"]) == {"least adjusted p"}
    assert steps.query("chosen")["p_value"].tolist() == pytest.approx(
        [node[4] for node in decisions(tree) if node[1]], rel=1e-9, abs=0
    )
    stages = tree.steps(X, y, every_cut=True).query("node == 0 and feature == 'kind'")["threshold"].tolist()
    assert stages[0] == "a | b | c | d | e | missing or other"
    assert stages[-1] == steps.query("node == 0 and feature == 'kind'")["threshold"].item()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("target", ["two", "mean"])
def test_the_editor_splits_and_grows_as_the_fit_did(seed, target):
    X, _, y = survey(seed, target, 2000)
    rng = np.random.default_rng(seed)
    X["count"] += rng.random(len(y))
    weights = rng.uniform(1, 2, len(y)) if seed else None
    tree = chaid(y).fit(X, y, weights)
    before, rules = [*map(pytest.approx, decisions(tree))], tree.rules()["rule"].tolist()
    editor = tree.edit(X, y, weights)

    def rebuild(node):
        ranked = editor.candidates(node)
        if len(ranked) and ranked["p_value"][0] <= 0.05 and len(tree._tree.path(node)) <= 3:
            editor.split(node, ranked["feature"][0], ranked["at"][0] if seed == 1 else None)
            assert tree.getTree().nodes[node]["statistic"] == pytest.approx(ranked["statistic"][0])
            assert [tree.getTree().nodes[child]["rows"] for child in tree.getTree().succ[node]] == ranked["rows"][0]
            for child in tree.getTree().succ[node]:
                rebuild(child)

    editor.grow(1)
    assert tree.rules()["rule"].tolist() == rules
    editor.collapse(0)
    assert "p_value" not in tree.getTree().nodes[0]
    assert decisions(editor.grow(0) and tree) == before
    editor.collapse(0)
    rebuild(0)
    assert tree.rules()["rule"].tolist() == rules


def test_a_split_by_hand_is_tested_as_it_stands():
    X, codes, y = survey(0)
    tree = chaid(y).fit(X, y)
    editor = tree.edit(X, y).collapse(0).split(0, "count", [1, 3, math.inf])
    branches = np.digitize(codes["count"], [2, 4, 99])
    statistic, p, df = naive_test([y[branches == branch] for branch in range(4)])
    assert decisions(tree)[0] == pytest.approx((700, "count", statistic, df, min(p * (15 + 4 * 20), 1)))
    assert "inf" in editor.script()
    assert len(editor.split(0, "kind", branches=2).candidates(0)) == 4
    assert len(tree.getTree().succ[0]) == 2
