"""Columns that name rows rather than describe them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_list_like

from graphtree.arrays import Flags, Ints
from graphtree.errors import Hint, listing, warn
from graphtree.learning.effective_size import design_effect, intraclass_correlation
from graphtree.learning.recipes import Recipe, recipe_for
from graphtree.learning.settings import Settings
from graphtree.table import Feature, Table, find_column, group_codes

_LEAST_ROWS = 10
_DISTINCT = 0.95  # the share of an identifier's values that differ, if it names rows and not groups
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uid)|.+[\W_]key|id[\W_].*)"
    r"|.*[a-z](Id|ID)|.*[^\x00-\x7f](?i:id)|.*(编号|編號|学号|學號|工号|单号|番号)"
)
_COUNTER_NAME = re.compile(
    r"(?i)key|#|no\.?|nr\.?|index|idx|serial|row ?_?(names?|no|num|number)?|unnamed: \d+|.*(序号|序號)"
)
_TIME_NAME = re.compile(
    r"(?i)(.*[\W_])?((day|week|hour|minute|second|month)(s|.?of.*)?|doy|yday|time|period|age)([\W_].*)?|.*[日天周月]数?"
)
_YEARS = (1500, 2200)
_MANY_ROWS = 200  # No quantity gives this many rows a different whole number each, with hardly a gap.
# A run of whole numbers is a quantity if so many stretches of it explain this share of the target's variance.
_STRETCHES, _FOLLOWS = 20, 0.5
_STRAYS = 0.05  # the share of a sorted table's rows that may be out of order
_LEAST_GROUPS = 20  # An identifier with fewer values is a code for a category, such as a region's.


def is_identifier_name(name: str) -> bool:
    """Whether a column of this name, such as `customer_id`, names the thing that each row is about."""
    return bool(_IDENTIFIER_NAME.fullmatch(name.strip()))


def may_be_identifier(feature: Feature) -> bool:
    return feature.kind == "category" or (feature.kind == "number" and feature.whole)


def is_identifier(feature: Feature, different: float, known: float, features: list[Feature]) -> bool:
    """Whether a column names its rows, if `known` of them have a value and `different` of those are distinct."""
    if not may_be_identifier(feature) or different < max(_DISTINCT * known, _LEAST_ROWS):
        return False
    if _is_plainly_no_quantity(feature):
        return True
    # Row numbers, of which a training set may lack up to two in three. A textbook's x = 1 to 10 is too short.
    first, last = feature.range or (0, np.inf)
    is_dense = last - first < 3 * different and first >= 0
    is_time = (_YEARS[0] <= first and last <= _YEARS[1]) or _TIME_NAME.fullmatch(feature.name.strip())
    starts_at_the_top = first <= 1 + 5 * (last - first + 1 - different) / different
    is_long = different >= _MANY_ROWS or (
        starts_at_the_top and different > _LEAST_ROWS and last - first < 1.5 * different
    )
    return (
        is_dense
        and is_long
        and not is_time
        and not feature.has_missing
        and any(each is not feature and _most_values(each) > 1 for each in features)
    )


def _is_plainly_no_quantity(feature: Feature) -> bool:
    name = feature.name.strip()
    return feature.kind == "category" or is_identifier_name(name) or bool(_COUNTER_NAME.fullmatch(name))


def identifier_columns(table: Table) -> list[int]:
    """Columns of categories, codes or row numbers that hardly ever repeat a value, except in copies of a row."""
    table = table.outcome.for_kernels(table)
    found = []
    for position, feature in enumerate(table.features):
        may_be_sparse = feature.has_missing or "" in feature.codes
        if not may_be_identifier(feature) or _most_values(feature) < (_LEAST_ROWS if may_be_sparse else len(table) / 3):
            continue
        filled = _filled(table, position)
        known = int(filled.sum())
        different = len(pd.unique(table.values[filled, position]))
        if known / 3 <= different < known and len(table.features) > 2:
            known = len(pd.DataFrame(table.values[filled]).drop_duplicates())
        if table.frequency is not None:  # A value that many observations share names none of them.
            known = int(table.frequency[filled].sum())
        if is_identifier(feature, different, known, table.features) and (
            _is_plainly_no_quantity(feature) or not _is_followed_by_target(table, position)
        ):
            found.append(position)
    return found


def _is_followed_by_target(table: Table, position: int) -> bool:
    """Whether the target rises and falls with a run of whole numbers, and not because the table was sorted."""
    order = np.argsort(table.values[:, position], kind="stable")
    y = table.y[order]
    stretches = np.arange(len(y)) * min(_STRETCHES, len(y) // _LEAST_ROWS) // len(y)
    if intraclass_correlation(replace(table, y=y, weights=None), stretches) < _FOLLOWS:
        return False
    others = (table.values[order, other] for other in range(len(table.features)) if other != position)
    return not _is_in_order(y) and not any(_is_in_order(each) for each in others if np.ptp(each) > 0)


def _is_in_order(values: NDArray[Any]) -> bool:
    """Whether nearly all steps go one way, or there are as few changes as in a few sorted files put together."""
    steps = np.diff(values)
    return bool(min((steps > 0).mean(), (steps < 0).mean()) < _STRAYS)


def _filled(table: Table, position: int) -> Flags:
    values = table.values[:, position]
    return np.asarray(~np.isnan(values) & (values != table.features[position].codes.get("", np.nan)))


def free_text(feature: Feature) -> Feature | None:
    """An identifier of text that is sometimes empty, as a column that says only whether it is."""
    if feature.kind == "category" and (feature.has_missing or "" in feature.codes):
        return Feature(feature.name, "text", has_missing=True, missing_markers=feature.missing_markers)
    return None


def with_free_text(table: Table, texts: Mapping[int, Feature]) -> Table:
    """The table with `texts` in place of the features at their positions."""
    if not texts:
        return table
    values = table.values.copy(order="F")
    for position in texts:
        values[:, position] = np.where(_filled(table, position), 0, np.nan)
    return replace(table, values=values, features=[texts.get(*each) for each in enumerate(table.features)])


def _most_values(feature: Feature) -> float:
    """An upper bound on a column's distinct values, if they are categories or whole numbers."""
    return feature.range[1] - feature.range[0] + 1 if feature.range else len(feature.categories)


class Treatment(NamedTuple):
    """What becomes of the identifiers, by position."""

    left_out: list[int]
    texts: dict[int, Feature]


def treatment(identifiers: list[int], features: list[Feature], recipe: Recipe, keep_features: Any) -> Treatment:
    """Settle what becomes of each identifier that `keep_features` does not name, and tell the user."""
    kept = _kept_names(keep_features, features)
    found = {position: features[position] for position in identifiers if features[position].name not in kept}
    if found and recipe.keeps_identifiers:
        names = listing(feature.name for feature in found.values())
        warn(f"Nearly every row has its own value of {names}, so a split on it will not carry over to new rows.")
        return Treatment([], {})
    texts = {position: text for position, each in found.items() if recipe.searches and (text := free_text(each))}
    if texts:
        names = listing(text.name for text in texts.values())
        warn(f"Only whether {names} is filled in counts: nearly every value differs.", Hint.KEEP_FEATURES)
    if left_out := [position for position in found if position not in texts]:
        names = listing(found[position].name for position in left_out)
        warn(f"Left out {names}: nearly every row has its own value, as with an identifier.", Hint.KEEP_FEATURES)
    return Treatment(left_out, texts)


def _kept_names(keep_features: Any, features: list[Feature]) -> set[str]:
    given = keep_features if is_list_like(keep_features) else [] if keep_features is None else [keep_features]
    return {find_column(column, [feature.name for feature in features]) for column in given}


def _groups_in(name: str, values: "pd.Series[Any]") -> Ints | None:
    """The groups of rows that share a value of a column, if it is named like an identifier and has values enough.

    A row without a value is a group by itself.
    """
    if not is_identifier_name(name):
        return None
    return group_codes(values) if _repeats(values.nunique(), values.count()) else None


def _repeats(different: float, known: float) -> bool:
    return _LEAST_GROUPS <= different < _DISTINCT * known


def may_name_groups(feature: Feature, different: float, known: float, features: list[Feature], keep: Any) -> bool:
    """Whether `with_groups` would consider a column, of which only the counts of values are at hand."""
    is_named = is_identifier_name(feature.name) and feature.name not in _kept_names(keep, features)
    return is_named and may_be_identifier(feature) and len(features) > 1 and _repeats(different, known)


def with_groups(table: Table, settings: Settings, ignored: "Mapping[str, pd.Series[Any]] | None" = None) -> Table:
    """The table with the groups that a repeating identifier gives, unless it has groups already. The user is told.

    `ignored` are columns that were taken out of the table. Of several identifiers, the one is taken whose rows are
    most alike in their targets.
    """
    if table.groups is not None:
        return table
    kept = _kept_names(settings.keep_features, table.features)
    columns = {
        feature.name: pd.Series(table.values[:, position]).where(_filled(table, position))
        for position, feature in enumerate(table.features)
        if is_identifier_name(feature.name) and may_be_identifier(feature) and feature.name not in kept
        if len(table.features) > 1
    } | dict(ignored or {})
    found = {name: groups for name in columns if (groups := _groups_in(name, columns[name])) is not None}
    if not found:
        return table
    name = max(
        found, key=lambda name: (design_effect(table.outcome.for_kernels(table), found[name]), found[name].max())
    )
    cause = f"Rows with the same {name!r} are taken for one group, which is learnt from or held out whole."
    if name in (ignored or {}):
        warn(cause)
    elif recipe_for(settings, table.task, table.observations).keeps_identifiers:
        warn(f"{cause} A split on that column will not carry over to new groups.", Hint.KEEP_FEATURES)
    else:
        warn(f"{cause} The column is left out, as an identifier.", Hint.KEEP_FEATURES)
    return replace(table, groups=found[name], roles={**table.roles, "groups": name})


def group_column(table: Table, keep_features: Any) -> list[int]:
    """The position of the identifier that gives the groups, if it is among the features and is not to be kept."""
    names, name = [feature.name for feature in table.features], table.roles.get("groups")
    if name is None or name not in names or not is_identifier_name(name):
        return []
    return [] if name in _kept_names(keep_features, table.features) else [names.index(name)]
