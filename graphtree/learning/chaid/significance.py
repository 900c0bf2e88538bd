"""Whether some groups of rows differ in their targets: Pearson's chi-square for classes, and F for a mean.

Tables are arrays of group by sum by table. A group counts as its effective sample size: its weight squared, over its
`SQUARES`. A p-value is kept as its logarithm, as those of large tables would tie at 0.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from graphtree.arrays import Flags, Floats, Ints, ratio, sums_by
from graphtree.outcomes import Targets

# A group's observations, their weight, and their squared weights times any further design effect. Then come the
# weights of the classes, or the weighted sums of the targets and of their squares.
ROWS, WEIGHT, SQUARES, OWN = range(4)
_UNDERFLOW = 1e-300
_ROUNDING = 1e-12  # the share of a sum of squares that rounding may leave where nothing varies


class Tests(NamedTuple):
    """The test of each of some tables. Where there is nothing to compare, p is 1."""

    statistic: Floats
    df: Floats
    log_p: Floats
    residual_df: Floats  # F's second degrees of freedom; NaN for chi-square


class Terms(NamedTuple):
    """What each row adds to its group's sums. Its `own` go to the place of its label."""

    weights: Floats
    squares: Floats
    labels: Ints
    own: list[Floats]


class ChiSquare:
    @staticmethod
    def terms(y: Targets, nodes: Ints, weights: Floats, squares: Floats) -> Terms:
        """At each node, each class is scaled to its own effective size.

        That leaves independence as it was, and weights that only undo oversampling neither add evidence nor hide it.
        """
        if squares is not weights:
            cells = nodes * (int(y.max()) + 1) + y
            scales = ratio(sums_by(cells, weights), sums_by(cells, squares))[cells]
            weights, squares = weights * scales, squares * scales**2
        return Terms(weights, squares, y, [weights])

    @staticmethod
    def of(tables: Floats) -> Tests:
        from scipy.special import chdtrc, erfc, gammaln

        counts = tables[:, OWN:] * _over(tables[:, WEIGHT], tables[:, SQUARES])[:, None]
        groups, classes = counts.sum(axis=1), counts.sum(axis=0)
        expected = groups[:, None] * _over(classes, groups.sum(axis=0))
        statistic = _over((counts - expected) ** 2, expected).sum(axis=(0, 1))
        df = _freedom(groups) * _freedom(classes)
        a, x = df / 2, statistic / 2
        with np.errstate(all="ignore"):  # the first terms of the tail's continued fraction
            far = a * np.log(x) - x - gammaln(a) - np.log(x + 1 - a + (a - 1) / (x + 3 - a))
        p = erfc(np.sqrt(x))  # Most pairs have one degree of freedom, and this is many times quicker.
        p[df > 1] = chdtrc(df[df > 1], statistic[df > 1])
        return Tests(statistic, df, _log_p(p, far, df > 0), np.full(df.shape, np.nan))


class F:
    @staticmethod
    def terms(y: Targets, nodes: Ints, weights: Floats, squares: Floats) -> Terms:
        """Targets are measured from their node's mean. Where the heavy rows lie furthest from it, all count less."""

        def means(values: Floats, weights: Floats) -> Floats:
            return _over(sums_by(nodes, weights * values), sums_by(nodes, weights))

        y = y - means(y, weights)[nodes]
        if squares is not weights:
            squares = squares * np.maximum(_over(means(y * y, squares), means(y * y, weights)), 1)[nodes]
        return Terms(weights, squares, np.zeros_like(nodes), [weights * y, weights * y * y])

    @staticmethod
    def of(tables: Floats) -> Tests:
        from scipy.special import betaln, fdtrc

        weights = tables[:, WEIGHT]
        sizes = _over(weights**2, tables[:, SQUARES])
        # A group that happens to lack heavy rows would have both an odd mean and a large size, so it gets no more
        # for each row than the average.
        sizes = np.minimum(sizes, tables[:, ROWS] * _over(sizes.sum(axis=0), tables[:, ROWS].sum(axis=0)))
        means, mean_squares = _over(tables[:, OWN], weights), _over(tables[:, OWN + 1], weights)
        centre = _over((sizes * means).sum(axis=0), sizes.sum(axis=0))
        between = (sizes * (means - centre) ** 2).sum(axis=0)
        within = (sizes * np.maximum(mean_squares - means**2, _ROUNDING * mean_squares)).sum(axis=0)
        df = _freedom(sizes)
        residual_df = np.maximum(sizes.sum(axis=0) - df - 1, 0).round(6)
        statistic = _over(between * residual_df, within * df)
        a, b, x = residual_df / 2, df / 2, _over(within, within + between)
        with np.errstate(all="ignore"):  # the first term of the tail's continued fraction
            far = a * np.log(x) + b * np.log1p(-x) - betaln(a, b) - np.log(a - a * x * (a + b) / (a + 1))
        return Tests(statistic, df, _log_p(fdtrc(df, residual_df, statistic), far, statistic > 0), residual_df)


def _freedom(sizes: Floats) -> Floats:
    return np.asarray(np.maximum((sizes > 0).sum(axis=0) - 1.0, 0))


def _over(numerator: Floats, denominator: Floats) -> Floats:
    """The ratio, or 0 for an empty group."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.inf))


def _log_p(p: Floats, far: Floats, is_tested: Flags) -> Floats:
    """The logarithm of each p. `far` stands in for one that is too small for a float."""
    return np.where(is_tested, np.where(p > _UNDERFLOW, np.log(np.maximum(p, _UNDERFLOW)), far), 0.0)


@cache
def log_multiplier(categories: int, groups: int, is_ordered: bool, has_missing: bool) -> float:
    """The log of Bonferroni's multiplier: the ways to merge so many categories, missing included, into groups."""
    c, r = max(categories, groups), groups
    if r < 2:
        return 0.0
    if not is_ordered:
        ways = sum((-1) ** i * math.comb(r, i) * (r - i) ** c for i in range(r)) // math.factorial(r)
    elif has_missing:
        ways = math.comb(c - 2, r - 2) + r * math.comb(c - 2, r - 1)
    else:
        ways = math.comb(c - 1, r - 1)
    return math.log(ways)
