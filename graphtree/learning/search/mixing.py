"""A larger table to grow on: the real rows, and rows mixed from them that a forest labels.

Deep in a tree few real rows are left to choose a split by. With these, each choice draws on all that the forest knows.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphtree.kernels.compiling import Floats, Ints
from graphtree.learning.frontier import Frontier
from graphtree.learning.search.forest import Forest
from graphtree.table.training import Table

_SWAP = 0.3  # the share of cells that come from the partner
_JITTER = 0.3  # a standard deviation, as a share of the ranks between the two
_COPIES, _ENOUGH = 15, 10_000  # mixed rows for each real one, and in all
_VOTES = 6  # A mixed row's weight, which is dealt to the classes in whole units, as those are quickest to score.


def mixed_table(root: Frontier, table: Table, rng: np.random.Generator) -> Table:
    """`table` is in order of target. Its rows make up a quarter of the weight."""
    copies = int(np.clip(_ENOUGH // len(table), 2, _COPIES))
    sources = np.tile(np.arange(len(table)), copies)
    values = _mix(root, table.values, sources, _partners(table, sources, rng), rng)
    estimates = Forest(root, table, rng).predict(values)
    y: NDArray[Any]
    if table.classes:
        dealt = np.floor(np.cumsum(estimates, axis=1) * _VOTES + rng.uniform(1e-6, 1 - 1e-6, (len(values), 1)))
        votes = np.diff(dealt, prepend=0)
        rows, y = np.nonzero(votes)
        values, sources, weights = values[rows], sources[rows], votes[rows, y]
    else:
        y, weights = estimates[:, 0], np.full(len(values), float(_VOTES))
    own = np.ones(len(table)) if table.weights is None else table.weights
    return replace(
        table,
        values=np.concatenate([table.values, values]),
        y=np.concatenate([table.y, y.astype(table.y.dtype)]),
        weights=np.concatenate([own * (copies * _VOTES // 3), own[sources] * weights]),
    )


def _partners(table: Table, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each row, another of its class, or one whose target is near its own."""
    reach = 0 if table.classes else len(table) // 10
    first = np.searchsorted(table.y, table.y[np.maximum(rows - reach, 0)])
    return rng.integers(first, np.searchsorted(table.y, table.y[np.minimum(rows + reach, len(table) - 1)], "right"))


def _mix(root: Frontier, values: Floats, rows: Ints, partners: Ints, rng: np.random.Generator) -> Floats:
    """Each cell is the row's or its partner's. One with an order then moves a little, to another real value."""
    mixed = np.zeros((len(rows), values.shape[1]), order="F")
    for column, categories in zip(root.problem.columns, root.problem.categories, strict=True):
        levels, ranks = np.unique(values[:, column], return_inverse=True)
        own, other, known = ranks[rows], ranks[partners], np.count_nonzero(~np.isnan(levels))
        chosen = np.where(rng.random(len(rows)) < _SWAP, other, own)
        if not categories:
            moved = np.rint(chosen + _JITTER * (own - other) * rng.standard_normal(len(rows))).astype(np.int64)
            chosen = np.where(np.maximum(own, other) < known, np.clip(moved, 0, known - 1), chosen)
        mixed[:, column] = levels[chosen]
    return mixed
