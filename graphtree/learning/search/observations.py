"""A table as independent observations, and the guards that hide from the search what it could memorise."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphtree.arrays import Floats
from graphtree.learning.copies import find_copies
from graphtree.learning.cross_validation import deal, has_divisible_rows
from graphtree.learning.effective_size import design_effect
from graphtree.learning.frontier import Frontier
from graphtree.learning.search.config import CONFIG
from graphtree.table import Table


def as_observations(root: Frontier, table: Table, seed: int) -> tuple[Table, float]:
    """The same observations, in rows that can be held out one `groups` at a time, or singly if it has none.

    The weights add up to Kish's effective sample size. Also returns how many times less the rows are worth for
    being in groups. `frequency` goes on counting the user's observations, for the least size of a leaf.
    """
    if (copies := find_copies(root, table) if table.groups is None else None) is not None:
        merged = table.take(np.unique(copies, return_index=True)[1])
        merged = replace(merged, weights=np.bincount(copies, table.weights).astype(np.float64))
        counts = np.bincount(copies).astype(np.float64)
        return replace(with_unit(merged, design_effect(merged, None)), frequency=counts), 1.0
    if table.weights is None and table.groups is None:
        return table, 1.0
    unit, clustering = design_effect(table, None), 1.0
    if has_divisible_rows(table):
        # The counts of the classes that have the same features are one sample, and are held out together.
        table, rows, parts = deal(root, table, CONFIG.folds, seed)
        cells = pd.factorize(root.fingerprints, sort=True)[0]
        table = replace(table, groups=cells[rows] * CONFIG.folds + parts)
    elif table.groups is not None and np.ptp(table.groups):
        clustering = design_effect(table, table.groups) / unit
    elif table.groups is not None:  # Nothing can be held out of one group but rows.
        table = replace(table, groups=None)
    return with_unit(table, unit), clustering


def with_unit(table: Table, unit: float) -> Table:
    """The table with its weights divided by `unit`, and rounded so that their own unit cannot show in a last digit."""
    weights = shortened(table.row_weights / unit)
    return replace(table, weights=None if (weights == 1).all() else weights)


def shortened(numbers: Floats) -> Floats:
    """The numbers to about seven digits, whatever their size."""
    fractions, exponents = np.frexp(numbers)
    return np.asarray(np.ldexp(fractions.astype(np.float32).astype(np.float64), exponents))


def guarded(table: Table, clustering: float) -> Table:
    """The table with no more weight than its groups are worth, and with no rare category."""
    return _without_rare_categories(table if clustering == 1 else with_unit(table, clustering))


def _without_rare_categories(table: Table) -> Table:
    """The table with rare categories made missing, which is also where those that only new rows have will go."""
    values = table.values
    for column, feature in enumerate(table.features):
        if feature.kind == "category" and len(feature.categories) > CONFIG.many_categories:
            codes = np.nan_to_num(values[:, column], nan=len(feature.categories)).astype(np.int64)
            rare = (np.bincount(codes, table.weights) < CONFIG.rare_category)[codes]
            if rare.any():
                values = values.copy() if values is table.values else values
                values[rare, column] = np.nan
    return table if values is table.values else replace(table, values=values)
