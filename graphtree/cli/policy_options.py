"""The options that add measures to a tree, and check it by group and on resamples."""

import functools
from dataclasses import dataclass
from typing import Annotated

from graphtree.cli.options import option

_policy = functools.partial(option, panel="Measures and checks")
By = Annotated[str | None, _policy("COLUMN", "Also give the figures for each of its values, or each month of a date.")]


@dataclass(frozen=True)
class MeasureOptions:
    sum: Annotated[
        list[str] | None,
        _policy("[NAME=]COLUMN[:CLASS]", "Total a column at each node, over all rows or one class's. Repeatable."),
    ] = None
    mean: Annotated[list[str] | None, _policy("COLUMN", "As --sum, for the column's mean.")] = None
    ratio: Annotated[list[str] | None, _policy("COLUMN/COLUMN", "As --sum, for one total over another.")] = None


@dataclass(frozen=True)
class PolicyOptions(MeasureOptions):
    by: By = None
    cutoffs: Annotated[bool | None, _policy("", "List each place to cut the ranked leaves.", "--cutoffs")] = None
    stability: Annotated[
        bool | None, _policy("", "Count how often each split comes back in refits.", "--stability")
    ] = None
