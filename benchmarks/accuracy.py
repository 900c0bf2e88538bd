"""The default tree's held-out accuracy, size and fitting time, beside peers on the same folds.

    python benchmarks/accuracy.py FOLDER [--seed N]

FOLDER holds `tables/NAME.csv` with the target last; `folds/NAME.txt` with a line for each repeat and a digit for
each row; and `index.json` with each table's `task`, `categorical` columns, and whether it is in the `panel`.
public_tables.py writes such a folder. If there is a `peers.csv` or a `depth3.csv`, its figures are shown too.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from graphtree import DecisionTree, RegressionTree


def read(folder, name, entry):
    text = entry["categorical"] + ([entry["target"]] if entry["task"] == "classification" else [])
    path = folder / "tables" / f"{name}.csv"
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(text, str))
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def tuned_sklearn(X, y, regression):
    """A five-fold search over 15 values of ccp_alpha along the pruning path."""
    tree = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(random_state=0)
    path = tree.cost_complexity_pruning_path(X, y).ccp_alphas
    path = path[path > path.max() * 1e-9]
    folds = (KFold if regression else StratifiedKFold)(5, shuffle=True, random_state=0)
    search = GridSearchCV(tree, {"ccp_alpha": [0, *np.geomspace(path.min(), path.max(), 14)]}, cv=folds)
    return search.fit(X, y).best_estimator_


def learners(regression, seed):
    if regression:
        ours = {"default": RegressionTree(random_state=seed, n_jobs=1)}
    else:
        ours = {
            "default": DecisionTree(random_state=seed, n_jobs=1),
            "8 leaves": DecisionTree(max_leaf_nodes=8, random_state=seed, n_jobs=1),
            "c4.5": DecisionTree("c4.5", n_jobs=1),
        }
    return {name: tree.fit for name, tree in ours.items()} | {
        "sklearn tuned": lambda X, y: tuned_sklearn(X, y, regression)
    }


def measure(fit, X, y, held):
    start = time.perf_counter()
    tree = fit(X[~held], y[~held])
    result = {"seconds": time.perf_counter() - start, "score": tree.score(X[held], y[held])}
    result["leaves"] = len(np.unique(tree.apply(X[~held])))
    if hasattr(tree, "predict_proba"):
        right = (tree.predict_proba(X[held]) * (tree.classes_ == y[held, None])).sum(axis=1)
        result["log loss"] = -np.log(np.maximum(right, 1e-3)).mean()  # Or one zero would outweigh all else.
    return result


def results(folder, index, task, seed):
    for name, entry in index.items():
        if entry["task"] == task and (entry["panel"] or task == "regression"):
            X, y = read(folder, name, entry)
            one_hot = pd.get_dummies(X, columns=entry["categorical"], dummy_na=True).to_numpy(float)
            for repeat in (folder / "folds" / f"{name}.txt").read_text().split():
                for fold in sorted(set(repeat)):
                    for learner, fit in learners(task == "regression", seed).items():
                        table = one_hot if learner.startswith("sklearn") else X
                        yield {"table": name, "learner": learner} | measure(
                            fit, table, y, np.array(list(repeat)) == fold
                        )


def report(measured, stored=None):
    by_table = measured.groupby(["table", "learner"], sort=False).mean()
    by_table = pd.concat([by_table, stored]).unstack(sort=False).reindex(measured["table"].unique())
    scores, leaves = by_table["score"], by_table["leaves"]
    scores.loc["Mean"], leaves.loc["Mean"] = scores.mean(), np.exp(np.log(leaves).mean())
    print("\n| Table | " + " | ".join(scores) + " |\n|" + "---|" * (len(scores.columns) + 1))
    for table in scores.index:
        digits = 4 if table == "Mean" else 3
        cells = [f"{scores.loc[table, name]:.{digits}f} ({leaves.loc[table, name]:.1f})" for name in scores]
        print(f"| {table} | " + " | ".join(cells) + " |")
    speeds = by_table["seconds", "sklearn tuned"] / by_table["seconds", "default"]
    print(f"\nThe default fit is {speeds.min():.1f} to {speeds.max():.1f} times as fast as scikit-learn's search.")
    if "log loss" in by_table:
        losses = by_table["log loss"][["default", "sklearn tuned"]]
        lower = (losses["default"] < losses["sklearn tuned"]).sum()
        print(f"Its log loss is lower on {lower} of {len(losses)} tables; means {losses.mean().round(3).to_dict()}.")
    if "c50" in scores:
        gaps = (scores["default"] - scores["c50"]).drop("Mean")
        print(f"Against C5.0 it does worst on {gaps.idxmin()}: {gaps.min():+.3f}.")


def stored_peers(folder):
    if not (folder / "peers.csv").exists():
        return None
    peers = pd.read_csv(folder / "peers.csv").rename(
        columns={"peer": "learner", "accuracy": "score", "mean_leaves": "leaves"}
    )
    shown = peers[peers["learner"].isin(["c50", "rpart_cv", "random_forest"])]
    return shown.set_index(["table", "learner"])[["score", "leaves"]]


def depth_3(folder, index):
    shares = []
    print("\n| Table | Greedy | Ours | Optimal |\n|---|---|---|---|")
    for row in pd.read_csv(folder / "depth3.csv").itertuples():
        X, y = read(folder, row.table, index[row.table])
        errors = (DecisionTree(max_depth=3, pruning="none").fit(X, y).predict(X) != y).sum()
        shares.append((row.greedy_errors - errors) / (row.greedy_errors - row.optimal_errors))
        print(f"| {row.table} | {row.greedy_errors} | {errors} | {row.optimal_errors} |")
    print(f"\nAt depth 3, {np.mean(shares):.0%} of the gap in training errors is closed.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    folder, seed = vars(parser.parse_args()).values()
    warnings.simplefilter("ignore")
    index = json.loads((folder / "index.json").read_text())
    warm_up = np.random.default_rng(0).random((100, 2))
    for fit in learners(False, 0).values():
        fit(warm_up, warm_up[:, 0] > 0.5)
    report(pd.DataFrame(results(folder, index, "classification", seed)), stored_peers(folder))
    report(pd.DataFrame(results(folder, index, "regression", seed)))
    if (folder / "depth3.csv").exists():
        depth_3(folder, index)


if __name__ == "__main__":
    main()
