"""What measures add to an edit, and what resamples cost beside fits, as ratios of CPU time on one thread.

python benchmarks/policy.py
"""

import time
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

from graphtree import DecisionTree

MEASURES = {"balance": ("amount", "sum"), "age": ("x3", "mean"), "loss_rate": (("loss", "amount"), "ratio")}


def table(rows: int) -> tuple[pd.DataFrame, pd.Series]:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 20))).add_prefix("x")
    return X, X["x0"] + X["x1"] * X["x2"] + random.logistic(size=rows) > 1


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measures(leaves: int) -> None:
    X, y = table(100_000)
    rows = X.assign(amount=1000 * X["x4"].abs(), loss=100.0 * y)
    trees = [DecisionTree("cart", pruning="none", max_leaf_nodes=leaves, n_jobs=1).fit(X, y) for _ in range(2)]
    plain, measured = trees[0].edit(rows, y), trees[1].edit(rows, y).measure(**MEASURES)
    edits = {
        "collapse": lambda editor: editor.collapse(1),
        "move the root's cut": lambda editor: editor.split(0, "x0", at=0.3),
        "split a leaf": lambda editor: editor.split(trees[0].tree_.leaves[0], "x5"),
        "grow": lambda editor: editor.grow(1, max_depth=3),
    }
    for name, edit in edits.items():
        times = [[seconds(lambda: edit(each).undo()) for each in (plain, measured)] for _ in range(25)]  # noqa: B023
        before, after = np.median(times, axis=0)
        print(f"{leaves} leaves, {name}: {1000 * before:.1f} ms, and {after / before - 1:+.0%} with three measures")


def resamples(algorithm: str, rows: int) -> None:
    X, y = table(rows)
    tree = DecisionTree(algorithm, n_jobs=1).fit(X, y)
    tree.stability(X, y, 2)
    fits = 10 * seconds(lambda: [tree.fit(X, y) for _ in range(5)])
    print(f"{algorithm}, {rows:,} rows: 50 resamples take {seconds(lambda: tree.stability(X, y)) / fits:.2f} x 50 fits")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for size in (16, 256):
        measures(size)
    for case in (("cart", 300), ("cart", 5_000), ("cart", 100_000), ("c4.5", 5_000), ("auto", 300), ("auto", 5_000)):
        resamples(*case)
