"""A column of two values, of which the user names one: an arm, a class or the event."""

from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError, listing, prefixing_errors
from graphtree.outcomes.costs import find_class
from graphtree.outcomes.outcome import true_rows
from graphtree.table import Value, distinct, in_order


def two_values(
    column: "pd.Series[Any]", what: str, named: Any, plural: str, parameter: str, first: bool
) -> tuple[Value, Value]:
    """The value that the user `named`, and the other. Of 0 and 1, or false and true, it is by default the `first`."""
    values = in_order(set(distinct(column, what)[1]))
    if len(values) != 2:
        advice = "Keep the rows of two, or merge the others." if len(values) > 2 else "There is nothing to compare."
        raise GraphtreeError(f"{what} must have two {plural}, but has {len(values):,}: {listing(values)}. {advice}")
    if named is None and true_rows(pd.Series(values), what) is None:
        advice = f"Say which is the {parameter}, with `{parameter}` (--{parameter})."
        raise GraphtreeError(f"{what} has the {plural} {listing(values)}. {advice}")
    with prefixing_errors(parameter):
        named = values[first] if named is None else find_class(named, values)
    return named, values[values.index(named) - 1]


def is_first(column: "pd.Series[Any]", what: str, first: Value, second: Value) -> Floats:
    """1 where a column has the first of the two values that it may have."""
    positions, found = distinct(column, what)
    with prefixing_errors(what):
        return np.array([find_class(value, [first, second]) == first for value in found], np.float64)[positions]
