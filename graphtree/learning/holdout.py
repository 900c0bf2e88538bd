"""Setting a share of a table's rows aside before a fit."""

from fractions import Fraction

import numpy as np

from graphtree.errors import GraphtreeError
from graphtree.learning.copies import independent_units
from graphtree.learning.cross_validation import Dealt, folds_of_units, has_divisible_rows, shared_out
from graphtree.learning.frontier import Frontier
from graphtree.learning.identifiers import identifier_columns
from graphtree.learning.problem import make_problem
from graphtree.learning.recipes import recipe_for
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.table import Table
from graphtree.text import counted

_MOST_FOLDS = 1000


def hold_out(table: Table, share: float, seed: int, n_jobs: int | None) -> Dealt:
    """Deal a table into fold 0, to learn from, and fold 1, which has `share` of the observations.

    Every class is spread evenly, and a group or the copies of a row stay together. The algorithm has no say, so that
    all are compared on the same rows.
    """
    # Copies are often numbered apart.
    identifiers = identifier_columns(table)
    left_out = identifiers if len(identifiers) < len(table.features) else []
    with Workers(n_jobs) as workers:
        recipe = recipe_for(Settings("cart"), table.task, len(table))
        root = Frontier.of_table(make_problem(table, recipe, None, workers, left_out), table)
    if has_divisible_rows(table):
        separate = counted(round(table.observations), "observation")
        dealt = shared_out(root, table, np.array([1 - share, share]), seed)
    else:
        units = independent_units(root, table)
        count = len(table) if units is None else int(units.max()) + 1
        separate = counted(count, "separate row" if table.groups is None else "group")
        folds = Fraction(share).limit_denominator(min(count, _MOST_FOLDS))
        held = folds_of_units(root, table, units, folds.denominator, seed) < folds.numerator
        dealt = Dealt(table, np.arange(len(table)), held.astype(np.int64))
    if dealt.folds.all() or not dealt.folds.any():
        raise GraphtreeError(f"A share of {share:g} cannot be held out of {separate}.")
    return dealt
