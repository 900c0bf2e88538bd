"""How often `evaluate` raises a false alarm, and how often its 95% intervals cover the truth.

    python benchmarks/calibration.py [DRAWS]

Each draw counts training rows through one fixed tree of eight leaves, and evaluates new rows from the same population.
In the last column, the new rows' target has moved in one leaf.
"""

import sys

import numpy as np
import pandas as pd

from graphtree import DecisionTree, RegressionTree

LEVELS = np.linspace(0.1, 0.6, 8)
# The spread of the weights' logarithms, the weight of an event, and the rows in a group.
DESIGNS = {
    "plain": (0, 1, 1),
    "skewed weights": (1, 1, 1),
    "very skewed weights": (1.5, 1, 1),
    "a weight of 5 on one class": (0, 5, 1),
    "groups of 10": (0, 1, 10),
    "groups of 10, skewed weights": (1, 1, 10),
}


def draw(random, rows, spread, event_weight, size, shift=0.0):
    """A group shares its leaf and its weight, and most of its luck."""
    groups = np.repeat(np.arange(rows // size), size)
    leaf = random.integers(8, size=rows // size)[groups]
    luck = np.where(random.random(rows) < 0.8, random.random(rows // size)[groups], random.random(rows))
    event = luck < LEVELS[leaf] + shift * (leaf == 0)
    weights = random.lognormal(0, spread, rows // size)[groups] * np.where(event, event_weight, 1)
    table = pd.DataFrame({"x": leaf, "event": event, "amount": LEVELS[leaf] + 2 * shift * (leaf == 0) + luck - 0.5})
    return table.assign(**{"w": weights} if spread or event_weight != 1 else {}, **{"g": groups} if size > 1 else {})


def measured(Model, target, design, draws):
    random, alarms, covered, found = np.random.default_rng(0), 0, [], 0
    truth = LEVELS * design[1] / (LEVELS * design[1] + 1 - LEVELS)
    for _ in range(draws):
        training, new, moved = (draw(random, 4_000, *design, shift) for shift in (0, 0, 0.5))
        roles = {role: name for role, name in (("sample_weight", "w"), ("groups", "g")) if name in training}
        tree = Model("cart")
        tree.edit(training[["x", *roles.values()]], training[target], **roles).split(0, "x", np.arange(7) + 0.5)
        evaluation = tree.evaluate(new, positive=True if Model is DecisionTree else None)
        alarms += evaluation.flagged
        covered += [*(evaluation.leaves["low"] <= truth) & (truth <= evaluation.leaves["high"])]
        found += tree.evaluate(moved).leaves["flagged"].iloc[0]
    return {"false alarms": alarms / draws, "covered": np.mean(covered), "drift found": found / draws}


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 200
    results = {
        (name, kind): measured(Model, target, design, draws)
        for name, design in DESIGNS.items()
        for kind, Model, target in (("rate", DecisionTree, "event"), ("mean", RegressionTree, "amount"))
        if design[1] == 1 or kind == "rate"
    }
    print(pd.DataFrame(results).T.to_string(float_format="{:.1%}".format))
