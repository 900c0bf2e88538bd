"""Telling copies of a row, as a join or a resampling leaves them, from separate rows that happen to be equal."""

import numpy as np
import pandas as pd

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.entries import RANK_SHIFT, SAMPLE_BITS, SAMPLE_MASK
from graphtree.learning.frontier import Frontier
from graphtree.table import Table

# A row's twins are the other rows with its features. If chance would give it fewer than this, any twin is a surprise.
_NO_TWINS = 0.05
# Distinct rows that fill less than this share of their columns' combinations seldom meet by chance.
_SPARSE = 0.25
# Separate rows with equal features disagree on the target at least this often, beside two rows taken at random.
_DISAGREEMENT = 0.5
# Of this many counts, all have a common factor by chance once in a million times.
_MANY_COUNTS = 20


def independent_units(root: Frontier, table: Table) -> Ints | None:
    """Number the sets of rows that must share a fold: the groups, or else the copies. None if each row is its own."""
    if table.groups is not None:
        return np.unique(table.groups, return_inverse=True)[1]
    return find_copies(root, table)


def find_copies(root: Frontier, table: Table) -> Ints | None:
    """Number the rows so that copies have one number. None if there are none, or if frequencies say what a row is."""
    if table.frequency is not None or len(pd.unique(root.fingerprints)) == len(table):
        return None
    cells = pd.factorize(root.fingerprints)[0]  # rows with equal features
    targets = _target_codes(table)
    equals = pd.factorize(cells * len(table) + targets)[0]  # and with equal targets too
    sizes, firsts = np.bincount(equals), np.unique(equals, return_index=True)[1]
    if len(sizes) == len(table):
        return None
    is_mixed = (np.bincount(cells[firsts]) > 1)[cells]

    # A measurement hardly ever recurs, so where the target varies among twins, equal targets mark the copies.
    if len(sizes) >= max(2 * (cells.max() + 1), _MANY_COUNTS) and targets.max() >= 0.9 * len(sizes):
        return equals
    factor = int(np.gcd.reduce(sizes))
    if _twins_agree(is_mixed[firsts], sizes, targets) and _twins_are_a_surprise(root, sizes):
        return _in_blocks(equals, np.where(is_mixed, factor, len(table)))
    # Equal counts with one target each are a designed experiment's, which are no copies.
    if factor > 1 and len(sizes) >= _MANY_COUNTS and sizes.min() < sizes.max():
        return _in_blocks(equals, factor)
    return None


def _target_codes(table: Table) -> Ints:
    """Number the rows by the targets that the user gave. A pseudo-outcome is nearly unique to a row's features."""
    first, *others = [table.y] if table.given is None else table.given.outcome.given_columns(table.given.y)
    codes = pd.factorize(first)[0]
    for column in others:
        codes = pd.factorize(codes * len(table) + pd.factorize(column)[0])[0]
    return np.asarray(codes, np.int64)


def _twins_agree(is_mixed: Flags, sizes: Ints, targets: Ints) -> bool:
    """Whether sets of equal rows seldom have a twin with another target."""
    return bool(is_mixed[sizes > 1].mean() <= _DISAGREEMENT * (1 - (_shares(targets) ** 2).sum()))


def _twins_are_a_surprise(root: Frontier, sizes: Ints) -> bool:
    """Whether there are far more equal rows than columns with so many values would give by chance."""
    rows, entropy = len(root.rows), 0.0
    for entries in root.entries:
        entropy += _entropy(entries >> RANK_SHIFT)
        if np.log(rows) - entropy < np.log(_NO_TWINS):
            return True
    ranks = np.empty_like(root.entries)
    np.put_along_axis(ranks, root.entries & SAMPLE_MASK, root.entries >> RANK_SHIFT, axis=1)
    # A column that the finest one settles, as a town does its region, adds no combinations.
    finest = max(ranks, key=_entropy) << SAMPLE_BITS
    combinations = np.exp(_entropy(finest) + sum(_entropy(finest | each) - _entropy(finest) for each in ranks))
    twins = sizes @ (sizes - 1) / rows
    return bool(len(sizes) < _SPARSE * combinations and twins > 2 * rows / combinations)


def _shares(codes: Ints) -> Floats:
    return np.bincount(pd.factorize(codes)[0]) / len(codes)


def _entropy(codes: Ints) -> float:
    shares = _shares(codes)
    return float(-shares @ np.log(shares))


def _in_blocks(equals: Ints, size: Ints | int) -> Ints:
    """Number each set of equal rows in blocks of `size`."""
    return np.asarray(pd.factorize(equals * len(equals) + occurrences(equals) // size)[0], np.int64)


def occurrences(codes: Ints) -> Ints:
    """How many earlier places have each place's code."""
    return np.asarray(pd.Series(codes).groupby(codes).cumcount(), np.int64)
