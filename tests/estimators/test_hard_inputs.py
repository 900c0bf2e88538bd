"""Inputs on which tree libraries are known to go wrong."""

import datetime as dt
import pickle
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import graphtree
from graphtree import DecisionTree, GraphtreeError, GraphtreeWarning, RegressionTree

ALL = pytest.mark.parametrize("algorithm", ["auto", "id3", "c4.5", "cart"])


def grown(x, y, weights=None, **parameters):
    return DecisionTree("cart", pruning="none", **parameters).fit(pd.DataFrame({"x": x}), y, weights)


def predictions(tree, x):
    """By `predict`, which `classify` must match."""
    table = pd.DataFrame({"x": x})
    result = tree.predict(table).tolist()
    assert [tree.classify({"x": value}) for value in table["x"]] == result
    return result


def labels(tree):
    return [label for *_, label in tree.getTree().edges(data="label")]


@pytest.fixture(scope="module")
def penguins(example):
    table = example("penguins")
    return table.drop(columns="species"), table["species"]


def test_an_unseen_category_goes_as_missing_with_one_warning():
    tree = grown(["bus", "bus", "tram"], ["a", "a", "b"])
    with pytest.warns(GraphtreeWarning, match="'ferry', 'taxi' in column 'x'") as caught:
        assert tree.predict(pd.DataFrame({"x": ["ferry", "tram", "taxi", "ferry"]})).tolist() == list("abaa")
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(GraphtreeWarning, match="'ferry' in column 'x'"):
        assert tree.classify(["ferry"]) == "a"


def test_columns_are_matched_by_name(penguins):
    X, y = penguins
    tree = DecisionTree("cart").fit(X, y)
    expected = tree.predict(X).tolist()
    assert tree.predict(X.iloc[:, ::-1].assign(extra=[[]] * len(X))).tolist() == expected
    assert tree.predict(X.drop(columns="year")).tolist() == expected
    with pytest.raises(GraphtreeError, match="no column 'flipper_length_mm'"):
        tree.predict(X.drop(columns="flipper_length_mm"))
    with pytest.raises(GraphtreeError, match="X has 6 features"):
        tree.predict(X.to_numpy()[:, 1:])


def test_a_changed_type_predicts_the_same_or_is_refused():
    codes = grown([1, 2, 3], list("aba"), categorical_features=["x"])
    assert predictions(codes, [1.0, 2.0, 3.0]) == predictions(codes, ["1", "2", "3"]) == list("aba")
    assert predictions(grown([True, False], list("ab")), ["FALSE", "true"]) == list("ba")
    numbers = grown([1, 2], list("ab"))
    assert predictions(numbers, ["1", "2.5"]) == list("ab")
    for tree, wrong in [
        (numbers, "many"),
        (numbers, pd.Timestamp("2024")),
        (codes, "one"),
        (grown(list("pq"), [0, 1]), 1),
    ]:
        with pytest.raises(GraphtreeError, match="Column 'x'"):
            tree.predict(pd.DataFrame({"x": [wrong]}))
        with pytest.raises(GraphtreeError, match="Column 'x'"):
            tree.classify([wrong])


def test_names_are_kept_and_duplicates_refused():
    names = [" a b ", "A B", "a\nb", "", "晴"]
    assert DecisionTree().fit(pd.DataFrame(np.eye(5), columns=names), list("abcde")).feature_names_in_.tolist() == names
    with pytest.raises(GraphtreeError, match="More than one column is named 'a'"):
        DecisionTree().fit(pd.DataFrame(np.eye(2), columns=["a", "a"]), [0, 1])


@pytest.mark.parametrize(
    ("x", "label"),
    [
        ([1, 2], "≤ 1.5"),
        ([20250303, 20250304], "≤ 20250303.5"),
        ([2e-9, 8e-9], "≤ 5e-09"),
        ([0.001, 0.003], "≤ 0.002"),
        ([0.1, 0.2], "≤ 0.15"),
        ([1.0, np.nextafter(1, 2)], "≤ 1"),
        ([1e308, 1.7e308], "≤ 1.35e+308"),
        ([5, np.inf], "≤ 5"),
        ([-np.inf, np.inf], "≤ 0"),
        ([-np.inf, 5], "= -inf"),
    ],
)
def test_the_printed_threshold_is_the_one_used(x, label):
    tree, threshold = grown(x, list("ab")), max(float(label[2:]), np.finfo(float).min)
    assert labels(tree)[0] == label
    assert predictions(tree, [*x, threshold, np.nextafter(threshold, np.inf)]) == list("abab")


def test_integers_that_floats_confuse_are_refused():
    with pytest.raises(GraphtreeError, match="'x' holds integers too large"):
        grown([2**60, 2**60 + 1], [0, 1])
    with pytest.raises(GraphtreeError, match="'x0' holds integers too large"):
        DecisionTree().fit(np.array([[2**60], [2**60 + 1]]), [0, 1])
    assert predictions(grown([2**60, 2**60 + 1], [0, 1], categorical_features=[0]), [2**60 + 1]) == [1]


@pytest.mark.parametrize("known", [[1.5, 2.5], ["p", "q"], [dt.date(2024, 1, 1), dt.date(2024, 2, 1)]])
def test_all_kinds_of_missing_are_alike(known):
    x = pd.Series([*known, None, np.nan, pd.NA, pd.NaT], dtype=object)
    tree = grown(x, list("aabbbb"))
    assert labels(tree)[1] == ("missing or other" if known[0] == "p" else "missing")
    assert predictions(tree, x) == list("aabbbb")


@ALL
@pytest.mark.filterwarnings("ignore:Values are missing where")
def test_an_empty_column_and_an_empty_row(algorithm, penguins):
    X, y = penguins[0].assign(empty=None, blank=np.nan), penguins[1]
    tree = DecisionTree(algorithm).fit(X, y)
    assert tree.feature_importances_[-2:].tolist() == [0, 0]
    nothing = pd.DataFrame([dict.fromkeys(X)])
    assert tree.predict(nothing)[0] == tree.classify(dict.fromkeys(X))
    if algorithm in ("id3", "c4.5"):
        assert tree.predict_proba(nothing)[0] == pytest.approx(y.value_counts(normalize=True).sort_index().tolist())


def test_weights():
    assert grown([1, 2], list("ab"), [40, 60], min_samples_leaf=5).getNumLeafs() == 2
    assert grown([1, 2], list("ab"), min_samples_leaf=5).getNumLeafs() == 1
    assert grown([1, 2, 9], list("acb"), [1, 0, 1]).to_text() == grown([1, 9], list("ab"), [1, 1]).to_text()
    with pytest.raises(GraphtreeError, match=r"not negative, but is -1 in row 1"):
        grown([1, 2], list("ab"), [1, -1])


@ALL
def test_equal_weights_that_sum_to_one_give_the_unweighted_tree(algorithm, penguins):
    X, y = penguins
    tree = DecisionTree(algorithm).fit(X, y, np.full(len(y), 1 / len(y)))
    assert labels(tree) == labels(DecisionTree(algorithm).fit(X, y))
    assert tree.getTree().nodes[0]["weight"] == pytest.approx(1)


@ALL
def test_costs_decide_but_the_figures_stay_true(algorithm):
    X = pd.DataFrame({"group": ["A"] * 100 + ["B"] * 300})
    y = ["bad"] * 31 + ["good"] * 69 + ["bad"] * 6 + ["good"] * 294
    for pruning in ("default", "cv"):
        tree = DecisionTree(algorithm, costs={"bad": 5}, pruning=pruning).fit(X, y)
        leaf = tree.getTree().nodes[tree.apply(X)[0]]
        assert (leaf["prediction"], leaf["rows"], leaf["counts"]) == ("bad", 100, {"bad": 31, "good": 69})
        assert tree.predict_proba(X)[0, 0] == pytest.approx(0.31, abs=0.02 if algorithm == "auto" else 1e-12)
    assert DecisionTree("cart", pruning="cv").fit(X, y).getNumLeafs() == 1
    assert DecisionTree(algorithm, costs="balanced").fit(X, y).predict(X)[[0, -1]].tolist() == ["bad", "good"]


@ALL
def test_the_first_of_identical_columns_wins(algorithm, penguins):
    X, y = penguins
    tree = DecisionTree(algorithm).fit(pd.concat([X, X.add_suffix(" again")], axis=1), y)
    assert tree.feature_importances_[X.shape[1] :].sum() == 0


@pytest.mark.parametrize("rows", [10, 200])
@pytest.mark.parametrize("name", ["ticket", "id", "编号", "Unnamed: 0", "PassengerId"])
def test_identifiers(name, rows):
    X = pd.DataFrame({name: [f"T{n}" for n in range(rows)] if name == "ticket" else range(rows), "x": 1.0})
    y = np.arange(rows) < rows / 2
    with pytest.warns(GraphtreeWarning, match=f"Left out '{name}'"):
        tree = DecisionTree().fit(X, y)
    assert tree.getNumLeafs() == 1
    assert b"T7" not in pickle.dumps(tree)
    with pytest.warns(GraphtreeWarning, match="Left out"):
        assert DecisionTree().fit(X[[name]], y).getNumLeafs() == 1
    with pytest.warns(GraphtreeWarning, match=f"its own value of '{name}'"):
        assert DecisionTree("id3").fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("name", ["x", "paid", "valid", "width"])
def test_a_counter_under_another_name_is_a_feature(name):
    assert DecisionTree().fit(pd.DataFrame({name: range(20)}), np.arange(20) > 9).getNumLeafs() == 2


@ALL
def test_five_thousand_categories(algorithm):
    codes = np.random.default_rng(0).integers(0, 5000, 60_000)
    X, y = pd.DataFrame({"shop": [f"shop {code}" for code in codes]}), codes % 5
    assert DecisionTree(algorithm).fit(X, y).score(X, y) > (
        0.998 if algorithm == "auto" else 0.999
    )  # It pools the rarest.


@pytest.mark.parametrize(("in_a", "in_b"), [(10, 300), (1, 40)])
def test_a_rare_class_keeps_its_split(in_a, in_b):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.normal(size=2000), "group": ["A", "B"] * 1000})
    tree = DecisionTree().fit(X, np.arange(2000) // 2 < np.tile([in_a, in_b], 1000))
    assert tree.to_dict() == {"group": {"A": False, "B": False}}


@ALL
@pytest.mark.parametrize(("x", "y"), [(range(50), [7] * 50), ([1], [7]), ([1] * 50, [7] * 30 + [8] * 20)])
def test_nothing_to_split_gives_a_working_leaf(algorithm, x, y, tmp_path):
    tree = DecisionTree(algorithm).fit(pd.DataFrame({"x": x}), y)
    tree.save(tmp_path / "leaf.json")
    assert predictions(graphtree.load(tmp_path / "leaf.json"), [3, None]) == [7, 7]
    assert (tree.getNumLeafs(), tree.getTreeDepth(), tree.to_dict()) == (1, 0, 7)
    assert all("7" in text for text in (tree.to_text(), tree.to_dot(), tree.to_sql("t")))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (pd.DataFrame({"x": []}), [], "no rows"),
        (pd.DataFrame(index=range(2)), [0, 1], "no feature column"),
        ([[1], [2]], [0.5, 1.7], "continuous.*RegressionTree"),
        ([[1], [2], [3]], pd.Series(["a", None, None], [7, 8, 9], name="t"), "'t' is missing.* 2 rows, first in row 8"),
        ([[1], [2]], [0], "X has 2 rows but y has 1"),
        (pd.DataFrame({"x": [*range(20), "?"]}), [0] * 21, r"'x' holds numbers and also the text '\?'"),
        (pd.DataFrame({"x": pd.to_timedelta([1, 2], "D")}), [0, 1], "'x' holds durations"),
        ("table.csv", [0], "read_table"),
        (np.broadcast_to(0.0, (50_000_001, 1)), None, "50,000,001 rows are past the limit"),
        (np.zeros((1, 100_001)), [0], "100,001 columns are past the limit"),
        (np.zeros((2001, 1)), np.arange(2001), "2,001 classes in 'y' are past the limit"),
    ],
)
def test_a_refused_fit_leaves_the_earlier_tree(X, y, message):
    tree = grown([1, 2], list("ab"))
    with pytest.raises(GraphtreeError, match=message):
        tree.fit(X, y)
    assert predictions(tree, [1, 2]) == list("ab")


def test_an_infinite_regression_target_is_refused():
    with pytest.raises(GraphtreeError, match="infinity, or too large, in row 1"):
        RegressionTree().fit([[1], [2]], [1, np.inf])


def test_regression_keeps_its_precision_beside_a_huge_target():
    y = [1e-6, 1e-6, 2e-6, 2e-6, 1e12, 1e12 + 1]
    X = np.arange(6.0)[:, None]
    tree = RegressionTree("cart", pruning="none").fit(X, y)
    assert (tree.predict(X).tolist(), tree.getNumLeafs()) == (y, 4)


def test_prices_as_classes_are_warned_of():
    with pytest.warns(GraphtreeWarning, match="RegressionTree"):
        DecisionTree("cart", max_depth=2).fit(np.arange(300.0)[:, None], np.arange(300) * 10)


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (pd.to_datetime(["2024-01-01", "2024-01-30", "2024-02-02"]), ["≤ 2024-01-31", "> 2024-01-31"]),
        ([dt.date(1500, 1, 1), dt.date(9999, 12, 30), dt.date(9999, 12, 31)], ["≤ 9999-12-30", "> 9999-12-30"]),
        (pd.date_range("2024-01-01 08:00", periods=3, freq="h"), ["≤ 2024-01-01T09:30:00", "> 2024-01-01T09:30:00"]),
        (
            pd.date_range("2024-01-01 09:00", periods=3, freq="h", tz="Asia/Shanghai"),
            ["≤ 2024-01-01T02:30:00+00:00", "> 2024-01-01T02:30:00+00:00"],
        ),
        (
            pd.Categorical(["low", "mid", "high"], ["low", "mid", "high", "top"], ordered=True),
            ["low, mid", "high, top"],
        ),
        (pd.array([1, 2, 4], "Int64"), ["≤ 3", "> 3"]),
        (pd.array(["a", "c", "b"], "string[pyarrow]"), ["a, c", "b"]),
        (pd.array([True, True, False], "boolean"), ["False", "True"]),
        (pd.Categorical([10, 30, 20]), ["10, 30", "20"]),
    ],
)
def test_column_types_split_and_print_as_themselves(x, expected):
    x = pd.Series(x).set_axis([9, 4, 4])
    tree = grown(x, pd.Series(list("aab"), x.index))
    assert labels(tree) == expected
    assert predictions(tree, x) == list("aab")


def test_ordered_categories_are_never_regrouped():
    x = pd.Categorical(["low", "mid", "high"], ["low", "mid", "high"], ordered=True)
    assert grown(x, list("aba")).getNumLeafs() == 3


def test_depth_1499(tmp_path):
    x = np.arange(1500)
    tree = grown(x, x % 2)
    assert tree.getTreeDepth() == 1499
    tree.save(tmp_path / "deep.json")
    for same in (tree, pickle.loads(pickle.dumps(tree)), graphtree.load(tmp_path / "deep.json")):
        assert same.predict(x[:, None]).tolist() == (x % 2).tolist()
    assert tree.classify([1499]) == 1
    assert len(tree.rules()) == 1500


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_fit_and_leaves_the_earlier_tree():
    program = """
import signal, numpy as np, graphtree
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
X = np.random.default_rng(0).random((400_000, 20))
y = X[:, 0].argsort() % 7
tree = graphtree.DecisionTree("cart", pruning="cv").fit(X[:99], y[:99])
before = tree.to_text()
print(flush=True)
try:
    tree.fit(X, y)
except KeyboardInterrupt:
    print(tree.to_text() == before)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as child:
        child.stdout.readline()
        time.sleep(0.5)
        child.send_signal(signal.SIGINT)
        assert child.stdout.read().strip() == "True"


@pytest.mark.parametrize("order", ["C", "F"])
def test_each_columns_range_is_recorded(order):
    X = np.array(np.random.default_rng(0).normal(size=(30_001, 3)), order=order)
    X[0, 0], X[-1, 0], X[15_000, 1], X[20_000, 2] = -9, 9, np.nan, np.inf
    features = DecisionTree("cart", max_depth=3).fit(X, (X > 0) @ [1, 2, 4]).getTree().graph["features"]
    finite = np.ma.masked_invalid(X)
    assert [feature["range"] for feature in features] == np.column_stack([finite.min(0), finite.max(0)]).tolist()
    assert [feature.get("has_missing", False) for feature in features] == [False, True, False]


@pytest.mark.parametrize("x", [[1, 2, 3, None], pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03", None])])
def test_the_empty_text_is_a_gap_among_numbers_and_dates(x):
    tree = DecisionTree("cart", min_samples_leaf=1, min_samples_split=2).fit(pd.DataFrame({"x": x}), list("aaab"))
    assert tree.predict(pd.DataFrame({"x": ["", str(x[0])]})).tolist() == ["b", "a"]
    assert tree.classify([""]) == "b"
    with pytest.raises(GraphtreeError, match="'y' is missing"):
        RegressionTree().fit([[1], [2]], ["1", ""])


def test_a_date_past_the_year_9999_is_refused():
    X = pd.DataFrame({"due": np.array(["2024-01-01", "20240-01-01"], "datetime64[s]")})
    with pytest.raises(GraphtreeError, match="'due' holds a date outside the years"):
        DecisionTree().fit(X, ["a", "b"])
