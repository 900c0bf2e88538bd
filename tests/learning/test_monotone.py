"""Monotone constraints, checked by moving rows along a column, and least sizes given as shares."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree, load
from graphtree.cli import run
from graphtree.tree import violations

pytestmark = pytest.mark.filterwarnings("ignore:Values are missing where", "ignore:Categories that the tree never met")
GRADES = pd.CategoricalDtype(list("ABCDE"), ordered=True)
DAYS = pd.date_range("2024-01-01", periods=12)
STEPS = {"x": np.arange(-1, 21), "grade": list("ABCDE"), "day": DAYS}
RULES = {"x": 1, "grade": -1, "day": 1}


def wavy(seed, rows=400):
    """The target mostly follows the constraints, and partly runs against them."""
    rng = np.random.default_rng(seed)
    x, grade, day, kind = (rng.integers(size, size=rows) for size in (20, 5, 12, 4))
    score = x / 8 + np.sin(x) - grade / 2 + (grade == 3) + day * (kind - 1) / 8 + rng.normal(size=rows) / 2
    X = pd.DataFrame({"x": x, "grade": pd.Categorical.from_codes(grade, dtype=GRADES), "day": DAYS[day]})
    X = X.assign(kind=np.array(list("pqrs"))[kind], other=rng.random(rows))
    return X.mask(rng.random(X.shape) < 0.08 * (seed % 2)), pd.Series(score, name="y")


def output(tree, X):
    if isinstance(tree, RegressionTree):
        return tree.predict(X)
    return tree.predict_proba(X)[:, -1 if tree.positive is None else list(tree.classes_).index(tree.positive)]


def broken(tree, X):
    """The columns along which some row's output moves the wrong way."""
    found = set()
    for name, direction in RULES.items():
        outputs = np.array([output(tree, X.assign(**{name: step})) for step in STEPS[name]])
        if (direction * np.diff(outputs, axis=0) < -1e-9).any():
            found.add(name)
    return found


def every_row():
    levels = {"x": [*range(0, 20), np.nan], "grade": [*"ABCDE", None], "day": [*DAYS, pd.NaT], "kind": [*"pqrs", None]}
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)


TREES = [
    DecisionTree(),
    DecisionTree(positive=False, max_leaf_nodes=8, min_samples_leaf=0.03),
    DecisionTree("cart", pruning="none"),
    DecisionTree("cart", pruning="pessimistic", costs="balanced", max_leaf_nodes=10),
    RegressionTree(),
    RegressionTree("cart", cp=0.001),
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("tree", TREES, ids=repr)
def test_no_rows_output_moves_the_wrong_way(tree, seed):
    X, y = wavy(seed)
    y = y if isinstance(tree, RegressionTree) else (y > 0.5) ^ (tree.positive is False)
    tree = clone(tree).set_params(monotonic_cst=RULES).fit(X, y)
    assert tree.getNumLeafs() > (3 if tree.algorithm == "auto" else 2)
    assert not broken(tree, pd.concat([X, wavy(seed + 11)[0]]))
    if isinstance(tree, RegressionTree):
        assert tree.predict(X) == pytest.approx(y.groupby(tree.apply(X)).transform("mean"))


@pytest.mark.parametrize("seed", range(8))
def test_the_check_finds_just_what_moving_rows_finds(seed):
    X, y = wavy(seed)
    tree = RegressionTree("cart", max_leaf_nodes=4 + 2 * seed, pruning="none").fit(X.drop(columns="other"), y)
    flat, features = tree.tree_.flat, list(tree.tree_.features.values())
    found = violations(flat.arrays, features, flat.outputs[:, 0], dict(enumerate(RULES.values())))
    assert {features[each.column].name for each in found} == broken(tree, every_row())


def test_on_dask_and_from_a_list():
    X, y = wavy(0)
    tree = RegressionTree("cart", cp=0.002, monotonic_cst=[1, -1, 1, 0, 0])
    lazy = clone(tree).fit(dd.from_pandas(X, 2), dd.from_pandas(y, 2))
    assert lazy.predict(X) == pytest.approx(tree.fit(X, y).predict(X))
    assert not broken(lazy, X)


def test_growing_keeps_them_and_an_edit_by_hand_warns(tmp_path):
    X, y = wavy(0)
    RegressionTree("cart", max_depth=1, min_samples_leaf=0.02, monotonic_cst=RULES).fit(X, y).save(
        tmp_path / "tree.json"
    )
    tree = load(tmp_path / "tree.json")
    editor = tree.edit(X, y)
    for leaf in (1, 2):
        editor.grow(leaf, max_depth=4, pruning="none")
    assert tree.getNumLeafs() > 5
    assert not broken(tree, X)
    with pytest.warns(GraphtreeWarning, match="breaks the constraint that .* never falls as 'x' rises"):
        editor.split(0, "x", at=[2.5, 5.5])
    assert broken(tree, X) == {"x"}
    with pytest.warns(GraphtreeWarning, match="under the least size of 8"):
        editor.split(0, "other", at=0.005)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotonic_cst": {"kind": 1}}, "'kind' has no order"),
        ({"monotonic_cst": {"X": 1}}, "Did you mean 'x'"),
        ({"monotonic_cst": {"x": 2}}, "must be 1, 0 or -1"),
        ({"monotonic_cst": [1, 0]}, "each of the 5 columns"),
        ({"monotonic_cst": RULES, "algorithm": "c4.5"}, "for 'auto' and 'cart'"),
        ({"monotonic_cst": RULES}, "two classes"),
    ],
)
def test_refusals(options, message):
    X, y = wavy(0)
    with pytest.raises(GraphtreeError, match=message):
        DecisionTree(**options).fit(X, y.round().clip(0, 2))


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
@pytest.mark.parametrize("name", ["min_samples_leaf", "min_samples_split"])
def test_a_size_under_1_is_a_share_rounded_up(algorithm, name):
    X, y = wavy(0, rows=250)
    by_share, by_rows = (RegressionTree(algorithm, **{name: size}).fit(X, y) for size in (0.15, 38))
    assert by_share.to_text() == by_rows.to_text() != RegressionTree(algorithm).fit(X, y).to_text()
    weighted = RegressionTree(algorithm, min_samples_leaf=0.15).fit(X, y, np.full(250, 40))
    assert weighted.rules()["share"].min() >= 0.15


def test_on_the_command_line(tmp_path, capsys):
    X, y = wavy(0)
    X[["x", "kind"]].assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    fit = [
        "fit",
        str(tmp_path / "rows.csv"),
        "--folds",
        "2",
        "--min-samples-leaf",
        "0.05",
        "--save",
        str(tmp_path / "m.json"),
    ]
    assert run([*fit, "--monotonic", "x=up"]) == 0
    tree = load(tmp_path / "m.json")
    assert tree.monotonic_cst == tree.getTree().graph["monotonic_cst"] == {"x": 1}
    assert not broken(tree, X)
    assert run([*fit, "--monotonic", "x=1"]) == 1
    assert "up or down" in capsys.readouterr().err


def test_true_constraints_cost_little_and_set_no_limit_on_size():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9_000, 4))
    y = X[:, :3] @ [1, 0.7, 0.5] + rng.normal(size=9_000) / 3
    free, kept = (RegressionTree(monotonic_cst=given).fit(X[:3_000], y[:3_000]) for given in (None, [1, 1, 1, 0]))
    assert kept.getNumLeafs() > 64
    assert kept.score(X[3_000:], y[3_000:]) > free.score(X[3_000:], y[3_000:]) - 0.03
    for step in np.eye(4)[:3] / 10:
        assert (kept.predict(X + step) >= kept.predict(X)).all()


@pytest.mark.parametrize(("positive", "direction", "words"), [("bad", -1, "fall.*rises"), ("good", 1, "rise.*falls")])
def test_a_constraint_in_the_wrong_direction_is_named(positive, direction, words):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.random(300)})
    y = np.where(rng.random(300) < X["debt"] ** 2 * 0.9 + 0.05, "bad", "good")
    with pytest.warns(GraphtreeWarning, match=f"constraint blocks the splits on 'debt'.*'{positive}' only {words}"):
        DecisionTree(positive=positive, monotonic_cst={"debt": direction}).fit(X, y)
