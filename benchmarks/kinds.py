"""Kinds of table that can trip one of the default tree's guards, for trust.py.

Each takes a random generator and gives a `Population`, from which both the training rows and the new ones are drawn.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphtree import DecisionTree, RegressionTree


class Population(NamedTuple):
    estimator: type
    rows: int  # to train on
    draw: Callable  # from a number of rows to X, y and perhaps the roles, as a dict


KINDS = {}


def kind(function):
    KINDS[function.__name__.replace("_", " ")] = function
    return function


def numbers(rng, rows, columns=5):
    return pd.DataFrame(rng.random((rows, columns))).add_prefix("x")


def answers(rng, rows, columns, levels):
    return pd.DataFrame(rng.integers(levels, size=(rows, columns)).astype(str)).add_prefix("q")


def coin(rng, log_odds):
    return rng.logistic(size=len(log_odds)) < np.asarray(log_odds)


@kind
def weights_from_a_survey(rng):
    def draw(rows):
        X = answers(rng, rows, 5, 4)
        return X, coin(rng, 2.0 * (X.q0 < "2") - 1), {"sample_weight": rng.lognormal(7, 0.8, rows)}

    return Population(DecisionTree, 2_000, draw)


@kind
def weights_that_are_amounts(rng):
    def draw(rows):
        X = numbers(rng, rows)
        y = X.x0 + 2 * (X.x1 > 0.9) * X.x2 + rng.normal(0, 0.3, rows)
        return X, y, {"sample_weight": rng.lognormal(0, 1, rows) * np.where(X.x1 > 0.9, 30, 1)}

    return Population(RegressionTree, 3_000, draw)


@kind
def a_table_of_counts(rng):
    cells = answers(rng, 2_000, 3, 4).drop_duplicates()
    chances = 1 / (1 + np.exp(-rng.normal(size=len(cells))))

    def draw(rows):
        seen = rng.multinomial(rows, np.r_[chances, 1 - chances] / len(cells))
        return pd.concat([cells, cells]), np.repeat([1, 0], len(cells)), {"frequency": seen}

    return Population(DecisionTree, 30_000, draw)


@kind
def a_join_of_uneven_copies(rng):
    def draw(rows):
        X = answers(rng, rows // 4, 6, 5)
        copies = np.repeat(np.arange(len(X)), rng.geometric(1 / 4, len(X)))
        return X.iloc[copies], coin(rng, 2.0 * (X.q0 < "2") - 1)[copies]

    return Population(DecisionTree, 2_400, draw)


@kind
def visits_of_patients(rng):
    def draw(rows):
        patients, patient = numbers(rng, rows // 10, 3), rng.integers(rows // 10, size=rows)
        X = patients.iloc[patient].assign(dose=rng.random(rows), patient_id=patient + rng.integers(10**8))
        return X, 2 * X.x0 + X.dose + rng.normal(0, 0.7, len(patients))[patient] + rng.normal(0, 0.2, rows)

    return Population(RegressionTree, 3_000, draw)


@kind
def a_few_large_groups(rng):
    def draw(rows):
        X, site = numbers(rng, rows), rng.integers(rows // 400, size=rows)
        y = np.sin(6 * X.x0) + 2 * X.x1 * X.x2 + rng.normal(0, 0.4, rows)[site] + rng.normal(0, 0.2, rows)
        return X, y, {"groups": site}

    return Population(RegressionTree, 4_800, draw)


@kind
def rare_large_claims(rng):
    def draw(rows):
        X = numbers(rng, rows)
        claims = (rng.random(rows) < np.where(X.x0 > 0.95, 0.4, 0.002)) * rng.lognormal(8, 0.4, rows)
        return X, claims + rng.normal(50 * X.x1, 5)

    return Population(RegressionTree, 8_000, draw)


@kind
def a_target_of_many_magnitudes(rng):
    def draw(rows):
        X = numbers(rng, rows)
        return X, np.exp(9 * X.x0 * X.x1 + rng.normal(0, 0.1, rows))

    return Population(RegressionTree, 3_000, draw)


@kind
def heavy_tailed_noise(rng):
    def draw(rows):
        X = numbers(rng, rows)
        return X, (1 + 4 * (X.x0 > 0.5) + 3 * X.x1) * rng.lognormal(0, 1.2, rows)

    return Population(RegressionTree, 2_000, draw)


@kind
def a_signal_in_the_spread(rng):
    """The medians are alike, and only the means differ."""

    def draw(rows):
        X = numbers(rng, rows)
        return X, rng.normal(size=rows) + (X.x0 > 0.7) * (rng.random(rows) < 0.1) * 80

    return Population(RegressionTree, 5_000, draw)


@kind
def prices_of_many_products(rng):
    prices = rng.lognormal(3, 0.6, 600)

    def draw(rows):
        X, product = numbers(rng, rows, 2), rng.integers(600, size=rows)
        return X.assign(product=product.astype(str)), prices[product] * (1 + X.x0) + rng.normal(size=rows)

    return Population(RegressionTree, 2_000, draw)


@kind
def a_long_tail_of_categories(rng):
    effects, shares = rng.normal(0, 4, 3_000), 1 / np.arange(10, 3_010)

    def draw(rows):
        X, town = numbers(rng, rows, 3), rng.choice(3_000, rows, p=shares / shares.sum())
        return X.assign(town=town.astype(str)), coin(rng, effects[town] + 4 * X.x0 - 2)

    return Population(DecisionTree, 6_000, draw)


@kind
def small_categories_of_many_classes(rng):
    departments = rng.integers(12, size=300)

    def draw(rows):
        item = rng.integers(300, size=rows)
        return numbers(rng, rows, 2).assign(item=item.astype(str)), departments[item]

    return Population(DecisionTree, 1_200, draw)


@kind
def a_lookup_table(rng):
    truth = rng.integers(3, size=(6, 6, 6))

    def draw(rows):
        X = answers(rng, rows, 3, 6)
        return X, truth[tuple(X.astype(int).to_numpy().T)]

    return Population(DecisionTree, 1_500, draw)


@kind
def a_lookup_of_nested_columns(rng):
    truth = rng.integers(2, size=(60, 4))

    def draw(rows):
        state, plan = rng.integers(60, size=rows), rng.integers(4, size=rows)
        return pd.DataFrame({"state": state, "region": state // 6, "plan": plan}).astype(str), truth[state, plan]

    return Population(DecisionTree, 2_000, draw)


@kind
def a_checkerboard(rng):
    def draw(rows):
        X = numbers(rng, rows, 3)
        return X, ((X.x0 * 5).astype(int) + (X.x1 * 4).astype(int)) % 2

    return Population(DecisionTree, 4_000, draw)


@kind
def parity_of_three(rng):
    def draw(rows):
        X = rng.integers(2, size=(rows, 8))
        return X, X[:, :3].sum(axis=1) % 2 ^ (rng.random(rows) < 0.05)

    return Population(DecisionTree, 1_500, draw)


@kind
def narrow_bands(rng):
    bands = rng.random(120) < 0.5

    def draw(rows):
        X = numbers(rng, rows, 3)
        return X, bands[(X.x0 * 120).astype(int)]

    return Population(DecisionTree, 1_500, draw)


@kind
def many_rare_flags(rng):
    def draw(rows):
        X = rng.random((rows, 120)) < 0.008
        return X, X[:, :60].any(axis=1)

    return Population(DecisionTree, 800, draw)


@kind
def a_hundred_and_fifty_classes(rng):
    centres = rng.normal(0, 5, (150, 6))

    def draw(rows):
        y = rng.integers(150, size=rows)
        return centres[y] + rng.normal(size=(rows, 6)), y.astype(str)

    return Population(DecisionTree, 900, draw)


@kind
def a_small_exact_function(rng):
    def draw(rows):
        X = numbers(rng, rows, 2)
        return X, np.sin(12 * X.x0)

    return Population(RegressionTree, 60, draw)


@kind
def days_of_one_year(rng):
    def draw(rows):
        day = rng.permutation(max(rows, 365))[:rows] % 365 + 1
        X = pd.DataFrame({"day_of_year": day, "wind": rng.random(rows)})
        return X, 10 * np.cos(day / 58) + rng.normal(size=rows)

    return Population(RegressionTree, 300, draw)


@kind
def wide_and_short(rng):
    def draw(rows):
        X = rng.normal(size=(rows, 500))
        return X, (X[:, 0] > 0) & (X[:, 1] > -0.7)

    return Population(DecisionTree, 100, draw)


@kind
def a_signal_in_missing_values(rng):
    def draw(rows):
        X = numbers(rng, rows).mask(rng.random((rows, 5)) < 0.3)
        return X, coin(rng, 5.0 * (X.x0.isna() ^ X.x1.isna()) - 2.5)

    return Population(DecisionTree, 600, draw)


@kind
def a_fine_pattern_in_many_rows(rng):
    truth = rng.random((50, 50)) < 0.35

    def draw(rows):
        X = numbers(rng, rows, 3)
        return X, truth[(X.x0 * 50).astype(int), (X.x1 * 50).astype(int)]

    return Population(DecisionTree, 60_000, draw)


@kind
def an_interaction_in_many_rows(rng):
    def draw(rows):
        X = numbers(rng, rows, 12)
        return X, (X.x3 > 0.5) ^ (X.x8 > 0.5) ^ (rng.random(rows) < 0.2)

    return Population(DecisionTree, 40_000, draw)


@kind
def an_oversampled_event(rng):
    def draw(rows):
        X = numbers(rng, rows)
        y = coin(rng, 5 * X.x0 * X.x1 - 1)
        return X, y, {"sample_weight": np.where(y, 0.2, 1)}

    return Population(DecisionTree, 1_500, draw)


@kind
def a_tail_that_a_few_names_hold(rng):
    sizes = rng.pareto(1.2, 150) + 1

    def draw(rows):
        X, firm = numbers(rng, rows, 3), rng.integers(150, size=rows)
        return X.assign(firm=firm.astype(str)), sizes[firm] * (1 + X.x0) * rng.lognormal(0, 0.15, rows)

    return Population(RegressionTree, 1_200, draw)


@kind
def codes_stored_as_numbers(rng):
    rates = rng.normal(size=300)

    def draw(rows):
        code = rng.integers(300, size=rows)
        return numbers(rng, rows, 2).assign(postcode=code * 37), rates[code] + rng.normal(0, 0.3, rows)

    return Population(RegressionTree, 2_500, draw)


@kind
def pure_noise(rng):
    return Population(DecisionTree, 500, lambda rows: (numbers(rng, rows), rng.random(rows) < 0.4))
