"""The default tree on tables as people have them: junk, repeats, slips, rare events and leaks."""

import json
import tracemalloc
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree, load, read_table
from graphtree.cli import run
from graphtree.outcomes import auc_of
from tests.export.engines import ENGINES

HERE = Path(__file__).parent
FIELD = HERE.parents[2] / "shared" / "field"


def columns_tested(tree):
    return {feature for _, feature in tree.getTree().nodes(data="feature") if feature}


def printed(capsys, *arguments):
    assert run(["fit", *map(str, arguments)]) == 0
    return capsys.readouterr()


def figure(text, name):
    return float(text.split(f"{name}: ")[1].split()[0].rstrip("%"))


@pytest.fixture(scope="module")
def field():
    if not FIELD.exists():
        pytest.skip("the field tables are not beside this checkout")

    def read(name):
        text = json.loads((FIELD / "index.json").read_text())[name]["categorical"]
        path = FIELD / "tables" / f"{name}.csv"
        table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(text, str))
        held = np.arange(len(table)) % 4 == 0
        return table[~held].iloc[:, :-1], table[~held].iloc[:, -1], table[held].iloc[:, :-1], table[held].iloc[:, -1]

    return read


def test_codes_that_a_few_rows_share_are_not_split_on():
    table = read_table(HERE / "many-codes.csv")
    tree = DecisionTree()
    tree.createTree(table)
    assert set() < columns_tested(tree) <= {"status", "age"}


@pytest.mark.parametrize("estimator", [DecisionTree, RegressionTree])
@pytest.mark.parametrize("rows", [600, 45_000])
def test_columns_of_chance_are_not_tested(estimator, rows):
    rng = np.random.default_rng(rows)
    X = pd.DataFrame({"x": rng.random(rows), "number": rng.random(rows)})
    X = X.assign(region=rng.integers(50, size=rows).astype(str), ticket=rng.integers(rows // 2, size=rows).astype(str))
    y = (X["x"] > 0.5) + rng.normal(size=rows) / 2
    assert columns_tested(estimator().fit(X, y if estimator is RegressionTree else y > 0.5)) == {"x"}


def test_row_numbers_are_left_out_whatever_they_are_called(capsys):
    arguments = HERE / "row-number.csv", "--header-line", 0
    out, err = printed(capsys, *arguments)
    assert "Left out 'column 1'" in err
    assert "--keep-features" in err
    assert "column 1" not in out
    assert figure(out, "accuracy") < 90
    assert "column 1" in printed(capsys, *arguments, "--keep-features", "column 1").out


@pytest.mark.parametrize(
    ("values", "left_out"),
    [
        (np.arange(40), True),
        (np.random.default_rng(0).permutation(np.arange(1, 101))[:75], True),  # a shuffled training set
        (np.arange(50_001, 50_401), True),
        (np.arange(1960, 2020), False),
        (np.arange(18, 66), False),
        (np.arange(1, 11), False),
        (np.arange(40) * 10, False),
    ],
)
def test_which_whole_numbers_are_row_numbers(values, left_out):
    X = pd.DataFrame({"n": values, "other": values % 3})
    with warnings.catch_warnings(action="ignore"):
        assert DecisionTree().fit(X, values > np.median(values)).getTree().graph["left_out"] == ["n"] * left_out
    assert DecisionTree().fit(X[["n"]], values > np.median(values)).getNumLeafs() == 2


def repeated_noise(how):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(600, 5)).round(3)).add_prefix("x")
    table["y"] = np.where(rng.random(600) < (0.1 if how == "oversampled" else 0.5), "yes", "no")
    if how == "oversampled":
        return pd.concat(
            [table[table["y"] == "no"], table[table["y"] == "yes"].sample(540, replace=True, random_state=0)]
        )
    return pd.concat([table, table]) if how == "twice" else table.sample(frac=1, replace=True, random_state=0)


@pytest.mark.parametrize("how", ["twice", "bootstrap", "oversampled"])
def test_copies_of_noise_are_still_noise(how, tmp_path, capsys):
    repeated_noise(how).to_csv(tmp_path / "noise.csv", index=False)
    out = printed(capsys, tmp_path / "noise.csv", "--folds", 5).out
    assert out.count("→") <= 3
    assert figure(out, "accuracy") < 58
    # A tree that memorises gets no credit for it either.
    out = printed(capsys, tmp_path / "noise.csv", "--algorithm", "cart", "--pruning", "none").out
    assert figure(out, "AUC") < 0.58


def test_repeating_every_row_changes_only_the_counts(example):
    table = example("penguins").dropna()
    once, twice = DecisionTree(), DecisionTree()
    once.createTree(table.iloc[:, ::-1])
    twice.createTree(pd.concat([table, table]).iloc[:, ::-1])
    assert twice.to_dict() == once.to_dict()
    assert twice.getTree().nodes[0]["rows"] == 2 * len(table)


def test_equal_rows_of_a_few_categories_are_separate_observations():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 3, (3_000, 3))).astype(str)
    y = rng.random(len(X)) < np.where(X[0] == "1", 0.62, 0.42)
    assert columns_tested(DecisionTree().fit(X, y)) == {"0"}
    counts = X.assign(y=y).value_counts().reset_index()
    assert columns_tested(DecisionTree().fit(counts[[0, 1, 2]], counts["y"], frequency=counts["count"])) == {"0"}


@pytest.mark.parametrize("row", [3, 100, 200, 300])
def test_one_mistyped_target(example, row):
    table = example("penguins").dropna(subset="body_mass_g").reset_index(drop=True)
    X, y = table.drop(columns="body_mass_g"), table["body_mass_g"]
    typed = y.mask(y.index == row, y * 10)
    with pytest.warns(GraphtreeWarning, match=f"is {typed[row]} in row {row},"):
        tree = RegressionTree().fit(X, typed)
    assert tree.getNumLeafs() >= 4
    assert tree.score(X, y) > 0.7
    leaves = tree.apply(X)
    assert tree.predict(X) == pytest.approx(typed.groupby(leaves).transform("mean"))


def test_the_groups_of_a_lognormal_target():
    trees = []
    for rng in map(np.random.default_rng, range(8)):
        X = pd.DataFrame({"group": rng.choice(list("abcd"), 2_000), "noise": rng.random(2_000)})
        y = X["group"].map({"a": 1, "b": 3, "c": 5, "d": 7}) * rng.lognormal(-(1.5**2) / 2, 1.5, 2_000)
        trees.append(RegressionTree().fit(X, y))
        assert X["group"].groupby(trees[-1].apply(X)).nunique().max() == 1
    assert sum(tree.getNumLeafs() == 4 for tree in trees) >= 7


@pytest.mark.parametrize("name", ["lending-club", "caravan"])
def test_a_rare_event_gets_leaves_that_rank(field, name):
    X, y, new_X, new_y = field(name)
    tree = DecisionTree().fit(X, y)
    assert tree.getNumLeafs() >= 4
    assert roc_auc_score(new_y, tree.predict_proba(new_X)[:, 1]) > 0.68


def test_costs_bring_no_split_by_chance_and_no_category_without_rows(field):
    X, y, *_ = field("lending-club")
    tree = DecisionTree(costs="balanced", max_leaf_nodes=8).fit(X, y)
    assert "addr_state" not in columns_tested(tree)
    X = X[["sub_grade", "addr_state", "emp_length", "annual_inc"]]
    graph, leaves = tree.fit(X, y).getTree(), tree.apply(X)
    assert "addr_state" not in columns_tested(tree)
    listed = [(graph.nodes[a]["feature"], b, values) for a, b, values in graph.edges(data="values") if values]
    assert listed
    for name, child, values in listed:
        assert set(values) == set(X[name][np.isin(leaves, [child, *nx.descendants(graph, child)])])


def test_limits_without_pruning_are_filled(field):
    X, y, *_ = field("lending-club")
    tree = DecisionTree(max_leaf_nodes=8, min_samples_leaf=300, pruning="none").fit(X, y)
    assert tree.getNumLeafs() == 8
    assert tree.rules()["rows"].min() >= 300


def test_a_least_leaf_size_keeps_the_best_column(field):
    X, y, *new = field("ames")
    tree = RegressionTree(min_samples_leaf=20).fit(X, y)
    assert "Neighborhood" in columns_tested(tree)
    assert tree.rules()["rows"].min() >= 20
    # One quarter of the rows gives R² to about 0.02.
    assert tree.score(*new) >= RegressionTree("cart", min_samples_leaf=20, pruning="cv").fit(X, y).score(*new) - 0.02


def test_a_limit_that_does_not_bind_changes_nothing(example):
    table = example("penguins").iloc[:, ::-1]
    free = DecisionTree()
    free.createTree(table)
    limited = DecisionTree(max_leaf_nodes=free.getNumLeafs(), max_depth=free.getTreeDepth())
    limited.createTree(table)
    assert limited.to_text() == free.to_text()


def test_a_weak_signal_in_a_small_table_is_found():
    """Shaped like rpart's kyphosis: 81 rows, a fifth of them events, most of those where one column is low."""
    rng = np.random.default_rng(0)
    start = np.r_[rng.integers(1, 9, 19), rng.integers(9, 19, 62)]
    event = np.r_[np.arange(19) < 11, np.arange(62) < 6]
    tree = DecisionTree()
    tree.createTree(pd.DataFrame({"age": rng.integers(1, 200, 81), "start": start, "event": event}))
    assert tree.getTree().nodes[0]["feature"] == "start"


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, np.arange(200) % 2, 'better than chance would.*pruning="none"'),
        ({}, np.zeros(200, int), "every row has the same 'y'"),
        ({"min_samples_leaf": 150}, np.arange(200) // 100, "a split needs 300 rows"),
        ({"algorithm": "cart"}, np.arange(200) % 2, "pruning asks for"),
    ],
)
def test_a_lone_leaf_says_why(options, y, message):
    with pytest.warns(GraphtreeWarning, match=f"The tree is a lone leaf.*{message}"):
        DecisionTree(**options).fit(np.arange(200)[:, None] // 20, y)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flipped", [0, 0.1])
def test_an_xor_among_twenty_columns(seed, flipped):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (1_000, 20))
    tree = DecisionTree().fit(X, X[:, 4] ^ X[:, 13] ^ (rng.random(1_000) < flipped))
    assert tree.score(X, X[:, 4] ^ X[:, 13]) == 1
    assert tree.getNumLeafs() <= (6 if flipped else 4)


@pytest.mark.parametrize("empty", [None, ""])
def test_free_text_counts_by_being_filled_in(empty, tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.3
    notes = [f"secret complaint {row}" if event and row % 3 else empty for row, event in enumerate(y)]
    X = pd.DataFrame({"note": notes, "age": rng.integers(20, 70, 400)})
    with pytest.warns(GraphtreeWarning, match="Only whether 'note' is filled in counts"):
        tree = DecisionTree().fit(X, y)
    tree.save(tmp_path / "tree.json")
    assert "secret" not in (tmp_path / "tree.json").read_text()
    new = pd.DataFrame({"note": ["never seen", None, "", "12"], "age": 40})
    new.to_csv(tmp_path / "new.csv", index=False)
    expected = [True, False, False, True]
    assert load(tmp_path / "tree.json").predict(read_table(tmp_path / "new.csv", like=tree)).tolist() == expected
    assert [tree.explain(row).prediction for row in new.to_dict("records")] == expected
    assert tree.classify({"note": None, "age": 40} | tree.counterfactual({"note": None, "age": 40}))
    for kind in ENGINES:
        if kind.is_at_hand():
            with kind() as engine:
                engine.store(new)
                assert engine.predictions(tree) == expected
    editor = tree.edit(X, y).split(0, "note")
    with pytest.raises(GraphtreeError, match="free text"):
        editor.split(0, "note", at=3)


@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_gives_the_target_away(seed):
    rng = np.random.default_rng(seed)
    left = rng.random(1_000) < 0.25
    dates = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 1_000), "D"))
    X = pd.DataFrame({"cancelled": dates.where(left & (rng.random(1_000) < 0.92)), "age": rng.integers(20, 70, 1_000)})
    with pytest.warns(GraphtreeWarning, match="Column 'cancelled' all but gives the target away"):
        assert DecisionTree().fit(X, left).score(X, left) > 0.97


@pytest.mark.filterwarnings("error::graphtree.GraphtreeWarning")
def test_a_strong_but_ordinary_column_is_no_leak(example):
    table = example("penguins")
    assert DecisionTree().fit(table.drop(columns="species"), table["species"]).getNumLeafs() > 2


@pytest.mark.parametrize(("rows", "classes"), [(5_000, 100), (20_000, 1_000)])
def test_many_classes_take_bounded_memory(rows, classes):
    rng = np.random.default_rng(0)
    X, y = rng.random((rows, 6)), rng.integers(classes, size=rows).astype(str)
    DecisionTree().fit(X[:100], y[:100])  # Compiling has memory of its own.
    tracemalloc.start()
    tree = DecisionTree().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500e6
    assert tree.getNumLeafs() <= 3


def test_auc_equals_scikit_learns():
    rng = np.random.default_rng(0)
    chances, events, weights = rng.integers(0, 6, 200) / 5, rng.integers(0, 2, 200), rng.random(200)
    expected = roc_auc_score(events, chances, sample_weight=weights)
    assert auc_of(chances, events * weights, (1 - events) * weights) == pytest.approx(expected)
