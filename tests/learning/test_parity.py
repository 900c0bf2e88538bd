"""The named algorithms give the trees of Weka 3.6.14 and rpart 4.1.19."""

import json
from pathlib import Path

import numpy as np
import pytest

from graphtree import DecisionTree, RegressionTree

RPART = {"algorithm": "cart", "min_samples_split": 20, "min_samples_leaf": 7}
PARAMETERS = {
    "id3": {"algorithm": "id3"},
    "c45": {"algorithm": "c4.5"},
    "c45-unpruned": {"algorithm": "c4.5", "pruning": "none"},
    "cart": RPART,
}
ANSWERS = json.loads((Path(__file__).parent / "peer_answers.json").read_text())


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: f"{answer['table']}-{answer['algorithm']}")
def test_shipped_tables(example, answer):
    table = example(answer["table"])
    tree = DecisionTree(**PARAMETERS[answer["algorithm"]]).fit(table.iloc[:, :-1], table.iloc[:, -1])
    assert tree.getNumLeafs() == answer["leaves"]
    assert tree.predict(table).tolist() == [answer["classes"][int(digit)] for digit in answer["predictions"]]


@pytest.mark.parametrize(("algorithm", "expected"), [("id3", 5), ("c45", 20), ("c45-unpruned", 20), ("cart", 17)])
def test_public_tables(reference, algorithm, expected):
    matched = 0
    for path in sorted((reference.folder / "trees").glob(f"*.{algorithm}.json")):
        name, answer = path.name.removesuffix(f".{algorithm}.json"), json.loads(path.read_text())
        X, y = reference.table(name)
        # rpart's surrogate splits, and J48's 1e-5 between values, are left out on purpose.
        if X.isna().any(axis=None) if algorithm == "cart" else name == "glass":
            continue
        regression = reference.index[name]["task"] == "regression"
        tree = (RegressionTree if regression else DecisionTree)(**PARAMETERS[algorithm]).fit(X, y)
        assert tree.getNumLeafs() == answer["leaves"], name
        assert tree.predict(X).tolist() == (pytest.approx if regression else list)(answer["predictions"]), name
        matched += 1
    assert matched == expected


@pytest.mark.parametrize("limit", [{"max_depth": 4}, {"max_leaf_nodes": 9}, {"max_depth": 4, "min_samples_leaf": 60}])
@pytest.mark.parametrize("kind", ["gini", "entropy", "regression"])
def test_cart_makes_scikit_learns_splits(kind, limit):
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 6)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2] + 2 * rng.normal(size=4000)
    if kind == "regression":
        ours, theirs = RegressionTree("cart", pruning="none", **limit), DecisionTreeRegressor(**limit)
    else:
        y = np.digitize(y, [-1, 1])
        ours = DecisionTree("cart", criterion=kind, pruning="none", **limit)
        theirs = DecisionTreeClassifier(criterion=kind, **limit)
    leaves = set(zip(ours.fit(X, y).apply(X), theirs.fit(X, y).apply(X), strict=True))
    assert len(leaves) == ours.getNumLeafs() == theirs.get_n_leaves()
