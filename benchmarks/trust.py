"""How the default tree stands up to untidy and awkward tables, what each stage is worth, and how well it ranks.

    python benchmarks/trust.py FOLDER ... [--ablate | --ranking]
    python benchmarks/trust.py --kinds [--seed N]

A FOLDER is as accuracy.py describes it. Each table is fitted as it is, and again spoilt: with three columns of chance,
and with a third of its rows repeated or, in regression, with one target ten times too large.
"""

import argparse
import itertools
import json
import warnings
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from accuracy import read
from kinds import KINDS
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from graphtree import DecisionTree, RegressionTree
from graphtree.learning.search import best_tree, observations
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.objective import ClassLosses


def setting(**constants):
    return mock.patch.dict(vars(CONFIG), constants)


CARTS = [{"algorithm": "cart"}, {"algorithm": "cart", "pruning": "cv"}]
STAGES = {
    "The challenge": mock.patch.object(best_tree, "challenge", return_value=None),
    "Soft labels": setting(skill_nats=np.inf),
    "Screening": setting(association_bits=-np.inf),
    "The linear model": setting(linear_work=0),
    "Synthetic rows": setting(most_copies=1, synthetic_weight=1e-9),
    "Merging copies": mock.patch.object(observations, "find_copies", return_value=None),
    "Pooling rare categories": setting(rare_category=0),
    "Winsorising": setting(outliers=0, heavy_tails=np.inf),
    "Pruning by what real rows predict": mock.patch.object(ClassLosses, "regrets", return_value=0),
}


def folds(folders):
    """Each table's name and task, and its training and held-out rows."""
    for folder in folders:
        for name, entry in json.loads((folder / "index.json").read_text()).items():
            if entry.get("panel", True) or entry["task"] == "regression":
                X, y = read(folder, name, entry)
                digits = np.array(list((folder / "folds" / f"{name}.txt").read_text().split()[0]))
                for held in (digits == digit for digit in np.unique(digits)):
                    yield name, entry["task"], (X[~held], y[~held]), (X[held], y[held])


def with_chance(X, rng):
    size = len(X)
    return X.assign(
        chance_amount=rng.lognormal(size=size),
        chance_shop=rng.integers(40, size=size).astype(str),
        chance_order=rng.integers(size // 2, size=size).astype(str),
    )


def spoilt(X, y, task, rng):
    X = with_chance(X, rng)
    if task == "classification":
        rows = np.append(np.arange(len(y)), rng.choice(len(y), len(y) // 3, replace=False))
        return X.iloc[rows], y[rows]
    return X, np.where(np.arange(len(y)) == rng.choice(np.flatnonzero(y >= np.median(y))), 10 * y, y)


def untidy(folders):
    rng = np.random.default_rng(0)
    for name, task, training, (X, y) in folds(folders):
        estimator = (DecisionTree if task == "classification" else RegressionTree)(n_jobs=1).fit(*training)
        found = {"table": name, "task": task, "score": estimator.score(X, y), "leaves": estimator.getNumLeafs()}
        estimator.fit(*spoilt(*training, task, rng))
        tested = {feature for _, feature in estimator.getTree().nodes(data="feature") if feature}
        yield found | {
            "spoilt score": estimator.score(with_chance(X, rng), y),
            "spoilt leaves": estimator.getNumLeafs(),
            "tests chance": any(feature.startswith("chance_") for feature in tested),
        }


def agreeing_directions(X, events):
    """For each number column that alone ranks the events clearly, the way it does so."""
    numbers = X.select_dtypes("number")
    areas = {name: roc_auc_score(events, column.fillna(column.median())) for name, column in numbers.items()}
    return {name: 1 if area > 0.5 else -1 for name, area in areas.items() if abs(area - 0.5) > 0.1}


def ranking(folders):
    """AUC with 8 leaves, with and without monotone constraints."""
    for name, task, (X, y), (new_X, new_y) in folds(folders):
        classes, counts = np.unique(y, return_counts=True)
        if task == "regression" or len(classes) != 2 or len(y) < 360:
            continue
        events, new_events = (labels == classes[counts.argmin()] for labels in (y, new_y))
        one_hot = pd.get_dummies(pd.concat([X, new_X]), dummy_na=True, dtype=float)
        one_hot = one_hot.fillna(one_hot[: len(X)].median())  # scikit-learn's constraints refuse gaps.
        found = {"table": name, "task": task}
        for label, directions in {"": {}, ", monotone": agreeing_directions(X, events)}.items():
            ours = DecisionTree(positive=True, max_leaf_nodes=8, monotonic_cst=directions, n_jobs=1).fit(X, events)
            peer = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=8, min_samples_leaf=0.02, random_state=0)
            peer.set_params(monotonic_cst=[directions.get(column, 0) for column in one_hot])
            peer.fit(one_hot[: len(X)], events)
            found[f"ours{label}"] = roc_auc_score(new_events, ours.predict_proba(new_X)[:, 1])
            found[f"scikit-learn{label}"] = roc_auc_score(new_events, peer.predict_proba(one_hot[len(X) :])[:, 1])
        yield found


def against_cart(seed, draws=3):
    """The default's lead on new rows over the better of CART's two prunings, on each kind of table in kinds.py."""
    for (name, kind), draw in itertools.product(KINDS.items(), range(draws)):
        population = kind(np.random.default_rng([seed, draw]))
        (X, y, roles), (new_X, new_y, new_roles) = (
            (*population.draw(rows), {})[:3] for rows in (population.rows, 10_000)
        )
        weights = new_roles.get("sample_weight", new_roles.get("frequency"))
        trees = [population.estimator(n_jobs=1, **settings).fit(X, y, **roles) for settings in ({}, *CARTS)]
        with STAGES["The challenge"]:
            trees.append(population.estimator(n_jobs=1).fit(X, y, **roles))
        score, *carts, unchallenged = (tree.score(new_X, new_y, weights) for tree in trees)
        leads = {"lead": score - max(carts), "lead unchallenged": unchallenged - max(carts)}
        yield {"kind": name, "score": score, "leaves": trees[0].getNumLeafs()} | leads


def by_table(measured):
    return pd.DataFrame(measured).groupby(["task", "table"]).mean()


def means(tables):
    """By task. Those of leaves are geometric."""
    leaves = tables.filter(like="leaves")
    return tables.groupby("task").mean().assign(**np.exp(np.log(leaves).groupby("task").mean())).round(4)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--ablate", action="store_true", help="run again without each stage")
    parser.add_argument("--ranking", action="store_true", help=ranking.__doc__)
    parser.add_argument("--kinds", action="store_true", help=against_cart.__doc__)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.kinds:
        kinds = pd.DataFrame(against_cart(options.seed)).groupby("kind", sort=False).mean()
        print(kinds.round(3).to_string(), kinds.filter(like="lead").agg(["min", "mean"]).round(3), sep="\n\n")
        return
    if not options.folders:
        parser.error("give a FOLDER, or --kinds")
    if not options.ablate:
        tables = by_table((ranking if options.ranking else untidy)(options.folders))
        print(tables.round(3).to_string(), means(tables).to_string(), sep="\n\n")
        return
    for stage, removed in ({"Nothing": nullcontext()} | STAGES).items():
        with removed:
            print(f"\nWithout: {stage}", means(by_table(untidy(options.folders))).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
