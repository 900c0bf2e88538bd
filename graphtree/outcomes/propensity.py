"""Whether a table's columns predict a treatment, and if so each row's chance of having had it."""

import math

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.errors import GraphtreeError, warn
from graphtree.outcomes.additive import Basis, Link, Ridge, dispersion
from graphtree.outcomes.single_effects import single_effects
from graphtree.table import Table
from graphtree.text import percent

TESTED_CELLS = 500_000  # rows × inputs. Most tables are experiments, which should not wait for this test.
_FALSE_ALARMS = 0.001  # of each test, in a true experiment
_MOST_ODDS = 30  # A row's odds of treatment are held within this factor of the usual, or one row would decide a leaf.
_LITTLE_OVERLAP, _NO_OVERLAP = 0.1, 0.9  # shares of the rows that lie beyond that


def confounders_of(table: Table, basis: Basis, columns: Ints, arms: Floats) -> list[int]:
    """The columns that predict the treatment, strongest first. If `basis` has no bends, a sample is tried for those."""
    found, step = _predictors(table, basis, arms), math.ceil(3 * len(table) * len(columns) / TESTED_CELLS)
    if found or step < 2:
        return found
    rows = np.argsort(arms, kind="stable")[::step]
    sample = table.take(rows)
    return _predictors(sample, Basis(sample, columns), arms[rows]) if np.ptp(arms[rows]) else []


def _predictors(table: Table, basis: Basis, arms: Floats) -> list[int]:
    """The columns that pass a test of each input or, if only the test of all together is passed, the strongest."""
    from scipy.special import chdtri

    surprises = arms - np.average(arms, weights=table.weights)
    inputs = basis.inputs if table.weights is None else basis.inputs * np.sqrt(table.weights)[:, None]
    squares, sums = (inputs.T @ inputs)[1:, 1:], (table.row_weights * surprises @ basis.inputs)[1:]
    sums /= np.sqrt(dispersion(table, surprises))
    sizes, axes = np.linalg.eigh(squares)
    kept = sizes > 1e-9 * sizes.max(initial=0)
    if not kept.any():
        return []
    alone = sums**2 / np.maximum(np.diag(squares), 1e-9 * sizes.max())
    plain = np.count_nonzero(alone > chdtri(1, _FALSE_ALARMS / len(alone)))
    together = ((sums @ axes)[kept] ** 2 / sizes[kept]).sum() > chdtri(kept.sum(), _FALSE_ALARMS)
    return list(
        dict.fromkeys(basis.columns[1 + np.argsort(-alone, kind="stable")[: max(plain, int(together))]].tolist())
    )


def with_steps(table: Table, basis: Basis, columns: Ints, y: Floats, link: Link) -> Floats:
    """Each row's mean by a linear model that also has the sharp steps of `y` as an input."""
    steps = single_effects(table, columns, y).fitted
    steps -= np.average(steps, weights=table.weights)
    # Ten times as large as the others, so that the penalty spares it.
    return Ridge.fit(table, np.column_stack([basis.inputs, 10 * steps / (steps.std() or 1)]), y, link).held_out


def propensities(table: Table, basis: Basis, columns: Ints, arms: Floats) -> Floats:
    """Each row's chance of treatment. Rows that are nearly always in one arm have none to be compared with."""
    chances, share = with_steps(table, basis, columns, arms, "logit"), np.average(arms, weights=table.weights)
    odds = share / (1 - share) * np.array([1 / _MOST_ODDS, _MOST_ODDS])
    held = chances.clip(*odds / (1 + odds))
    beyond = float(np.average(held != chances, weights=table.weights))
    cause = f"The columns all but settle the treatment of {percent(beyond)} of the rows"
    if beyond > _NO_OVERLAP:
        raise GraphtreeError(f"{cause}, so no like rows can be compared. Leave out any column that records it.")
    if beyond > _LITTLE_OVERLAP:
        warn(f"{cause}. They have few like rows in the other arm, so do not trust the effects among them.")
    return np.asarray(held)
