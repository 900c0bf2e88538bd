"""Simulated tables whose rates, hazards and effects are known."""

import numpy as np
import pandas as pd

from graphtree import PoissonTree, SurvivalTree, UpliftTree


def people(rng, rows):
    incomes = np.where(rng.random(rows) < 0.1, np.nan, rng.normal(50, 10, rows).round(1))
    return pd.DataFrame(
        {"age": rng.integers(18, 80, rows), "region": rng.choice(list("NESW"), rows), "income": incomes}
    )


def true_rate(X):
    return np.where(X["age"] <= 35, 1.2, np.where(X["region"] == "N", 0.6, 0.2))


def true_effect(X):
    return np.where(X["age"] <= 35, 0.3, np.where(X["region"] == "N", -0.2, 0.05))


def claims(rows=1500, seed=0):
    X = people(rng := np.random.default_rng(seed), rows)
    years = rng.uniform(0.1, 3, rows).round(2)
    return X.assign(years=years, y=rng.poisson(true_rate(X) * years))


def patients(rows=1500, seed=0):
    X = people(rng := np.random.default_rng(seed), rows)
    life, leaving = np.ceil(rng.exponential(20 / true_rate(X))), rng.integers(5, 120, rows)
    return X.assign(died=(life <= leaving) * 1, y=np.minimum(life, leaving))


def mailing(rows=3000, seed=0, effect=true_effect, chance=lambda X: 0.5):
    X = people(rng := np.random.default_rng(seed), rows)
    mailed = rng.random(rows) < chance(X)
    return X.assign(mailed=mailed * 1, y=(rng.random(rows) < 0.1 + X["age"] / 150 + mailed * effect(X)) * 1)


# Each kind's estimator, table, and role with its column.
KINDS = {
    "poisson": (PoissonTree, claims, {"exposure": "years"}),
    "survival": (SurvivalTree, patients, {"event": "died"}),
    "uplift": (UpliftTree, mailing, {"treatment": "mailed"}),
}


def fitted(kind, table=None, *parameters, roles=None, **more):
    estimator, make, own = KINDS[kind]
    table = make() if table is None else table
    return estimator(*parameters, **more).fit(table.drop(columns="y"), table["y"], **own | (roles or {}))
