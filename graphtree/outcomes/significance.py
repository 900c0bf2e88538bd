"""Whether two samples differ by more than chance, and intervals. Each is NaN where a sample is empty.

With weights or groups, `rows` are the effective sample sizes.
"""

import numpy as np

from graphtree.arrays import Flags, Floats, ratio

# An evaluation has two families of tests, of outcomes and of the population. They share a 5% chance of a false alarm.
LEVEL = 0.025
_UPPER_END = 0.975  # of a 95% interval
REACH = 1.959964  # standard errors from a normal estimate to either end of that


def rate_p_values(hits: Floats, rows: Floats, earlier_hits: Floats, earlier_rows: Floats) -> Floats:
    """Fisher's exact test, with the smaller tail doubled. Parts of rows are rounded."""
    # In two steps, so that the unit of the weights cannot decide which way a half goes.
    cells = np.round([hits, rows - hits, earlier_hits, earlier_rows - earlier_hits], 6).round()
    tested = (cells[0] + cells[1] > 0) & (cells[2] + cells[3] > 0) & (cells.sum(axis=0) < 2**31)
    p_values = np.full(len(rows), np.nan)
    p_values[tested] = [min(2 * _smaller_tail(*table), 1) for table in cells.T[tested].tolist()]
    return p_values


def _smaller_tail(hit: float, missed: float, earlier_hit: float, earlier_missed: float) -> float:
    """The smaller hypergeometric tail. SciPy's would double the time of a command, just to be imported."""
    from scipy.special import gammaln

    # The tables with the same margins, as far as a float can hold their probability.
    reach = 40 * int(min(hit + missed, hit + earlier_hit) ** 0.5) + 200
    likeliest = round((hit + missed) * (hit + earlier_hit) / (hit + missed + earlier_hit + earlier_missed) - hit)
    lowest, highest = max(-hit, -earlier_missed, likeliest - reach), min(missed, earlier_hit, likeliest + reach)
    shifts = np.arange(lowest, highest + 1)
    cells = np.array([hit + shifts, missed - shifts, earlier_hit - shifts, earlier_missed + shifts])
    logs = -gammaln(cells + 1).sum(axis=0)
    chances = np.exp(logs - logs.max())
    return float(min(chances[shifts <= 0].sum(), chances[shifts >= 0].sum()) / chances.sum())


def mean_p_values(difference: Floats, variances: Floats, rows: Floats) -> Floats:
    """The larger p of the permutation test and of Welch's. The last two arguments have a row for each sample.

    On a skewed target each errs in one tail: the first where a small sample has met a huge value, and the second
    where it has met none. Nor does the first take a few equal values for certainty.
    """
    from scipy.special import betaln, erfc, stdtr

    tested = (rows > 0).all(axis=0) & ~np.isnan(variances.sum(axis=0) + difference)
    difference, variances, rows = difference[tested], variances[:, tested], rows[:, tested]
    both = rows.sum(axis=0)
    between = difference**2 * rows.prod(axis=0) / both
    explained = between / np.maximum(between + (variances * rows).sum(axis=0), 1e-300)
    permutation = erfc(np.sqrt(np.maximum(both - 1, 0) * explained / 2))
    # No outcome is rarer than one of the ways to deal the rows into two such samples.
    rarest = (both + 1) * np.exp(betaln(*(rows + 1)))

    errors = ratio(variances, rows - 1)  # squared
    shares = ratio(errors, errors.sum(axis=0))
    freedom = 1 / ratio(shares**2, rows - 1).sum(axis=0)
    welch = 2 * stdtr(freedom, -ratio(np.abs(difference), np.sqrt(errors.sum(axis=0))))
    welch = np.where((rows < 2).any(axis=0), 1, np.nan_to_num(welch))
    p_values = np.full(len(tested), np.nan)
    p_values[tested] = np.minimum(np.maximum.reduce([permutation, rarest, welch]), 1)
    return p_values


def holm_significant(p_values: Floats) -> Flags:
    """Holm's method: if nothing has changed, the chance of any flag at all is at most `LEVEL`."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    flags = np.zeros(len(p_values), np.bool_)
    flags[order] = np.logical_and.accumulate(p_values[order] * np.arange(len(order), 0, -1) <= LEVEL)
    return flags


def rate_interval(rates: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Wilson's score interval, which holds up for rare events and small leaves."""
    from scipy.special import ndtri

    pull = ndtri(_UPPER_END) ** 2 / np.where(rows > 0, rows, np.nan)
    centre = (rates + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * np.maximum(rates * (1 - rates), 0) + pull**2 / 4) / (1 + pull)
    return np.where(rates <= 0, 0.0, centre - reach), np.where(rates >= 1, 1.0, centre + reach)


def mean_interval(means: Floats, variances: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Student's t interval, which needs two rows."""
    from scipy.special import stdtrit

    freedom = np.where(rows >= 2, rows - 1, np.nan)
    reach = stdtrit(freedom, _UPPER_END) * np.sqrt(variances / freedom)
    return means - reach, means + reach
