"""What a row is: how much it matters, how many observations it stands for, and which group it is in."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Floats, Ints
from graphtree.errors import GraphtreeError, prefixing_errors
from graphtree.table.columns import encode_column
from graphtree.table.frames import Frame, as_column
from graphtree.table.schema import Feature, find_column
from graphtree.text import counted, exact

# Every outcome takes these. An outcome may have more of its own, such as an exposure.
ROLES = ("sample_weight", "frequency", "groups")
# By role: an array, the name of a column, or None.
Roles = Mapping[str, Any]
_HEAVIEST = 1e100  # Its square, times any count of rows, is still a float.
_MOST_FREQUENT = 1e15  # Counts up to here are exact in a float.


@dataclass(frozen=True)
class Design:
    """The sampling design of some rows. A role that was not given is None."""

    sample_weight: Floats | None = None
    frequency: Floats | None = None
    groups: Ints | None = None  # codes from 0
    names: Mapping[str, str | None] = field(default_factory=dict)  # by role given: its column, if it has a name

    @property
    def weights(self) -> Floats | None:
        """What each row adds to a weighted sum."""
        if self.sample_weight is None or self.frequency is None:
            return self.frequency if self.sample_weight is None else self.sample_weight
        return self.sample_weight * self.frequency

    def take(self, rows: Ints) -> "Design":
        arrays = (None if array is None else array[rows] for array in (self.sample_weight, self.frequency, self.groups))
        return Design(*arrays, names=self.names)  # type: ignore[arg-type,misc]

    def amounts(self, rows: Ints, shares: Floats) -> tuple[Floats, Floats]:
        """The observations, and the weight, of these shares of these rows."""
        observations = shares if self.frequency is None else shares * self.frequency[rows]
        return observations, observations if self.sample_weight is None else observations * self.sample_weight[rows]

    @property
    def is_simple(self) -> bool:
        """Whether the observations are equal and independent, so that their number is the effective sample size."""
        return self.sample_weight is None and self.groups is None


class Cast(NamedTuple):
    """A table with its roles taken out, and without the rows that weigh nothing."""

    frame: Frame
    target: "pd.Series[Any] | None"
    design: Design
    columns: "dict[str, pd.Series[Any]]"  # by role


def cast_roles(frame: Frame, target: "pd.Series[Any] | None", given: Roles, may_lack_group: bool = False) -> Cast:
    """A column that is named as a role leaves the frame. With `may_lack_group`, a row without one is its own."""
    given = {role: value for role, value in given.items() if value is not None}
    if not given:
        return Cast(frame, target, Design(), {})
    columns = {role: _column(frame, target, role, value) for role, value in given.items()}
    names = {role: _remembered_name(frame, target, column) for role, column in columns.items()}
    taken = [str(columns[role].name) for role, value in given.items() if isinstance(value, str)]
    for name in dict.fromkeys(taken):
        if taken.count(name) > 1:
            roles = " and ".join(role for role in given if names[role] == name)
            raise GraphtreeError(f"Column {name!r} is given as both {roles}. A column can have one role.")
        frame = frame.without(frame.names.index(name))

    limits = {"sample_weight": _HEAVIEST, "frequency": _MOST_FREQUENT}
    amounts = {role: amounts_of(columns[role], role, most) for role, most in limits.items() if role in columns}
    counts = np.logical_and.reduce([np.ones(frame.shape[0], np.bool_), *(each > 0 for each in amounts.values())])
    if not counts.any():
        raise GraphtreeError(f"Every {' or '.join(amounts)} is zero, so there is no row to count.")
    if not counts.all():
        kept = np.flatnonzero(counts)
        frame, target = frame.take(kept), None if target is None else target.iloc[kept]
        columns = {role: column.iloc[kept] for role, column in columns.items()}
        amounts = {role: each[kept] for role, each in amounts.items()}
    groups = _group_codes(columns["groups"], may_lack_group) if "groups" in columns else None
    return Cast(frame, target, Design(amounts.get("sample_weight"), amounts.get("frequency"), groups, names), columns)


def recast_roles(
    frame: Frame,
    target: "pd.Series[Any] | None",
    given: Roles,
    remembered: Mapping[str, str | None],
    features: Container[str],
) -> Cast:
    """Take the roles out of rows for an existing tree. A role that is not given is found by its `remembered` name."""
    given = {role: value for role, value in given.items() if value is not None}
    free = set(frame.names if frame.named else ()) - {value for value in given.values() if isinstance(value, str)}
    roles = {role: name for role, name in remembered.items() if name in free} | given
    # A column that is given by name leaves the table, and one of the tree's features must stay.
    kept = {role: name for role, name in roles.items() if isinstance(name, str) and name in features}
    roles |= {role: _column(frame, None, role, name) for role, name in kept.items()}
    return cast_roles(frame, target, roles, may_lack_group="groups" not in given)


def amounts_of(column: "pd.Series[Any]", role: str, most: float = _HEAVIEST) -> Floats:
    """A role's numbers, which are all there, finite and not negative."""
    with prefixing_errors(f"{role} takes numbers"):
        numbers, _ = encode_column(column, Feature(role if column.name is None else str(column.name), "number"))
    _refuse_missing(column, role, np.isnan(numbers))
    if (wrong := (numbers < 0) | (numbers >= most)).any():
        value = exact(float(numbers[wrong][0]))
        raise GraphtreeError(
            f"{_named(column, role)} must be finite and not negative, but is {value} in row {_first(column, wrong)}."
        )
    return np.array(numbers, np.float64)


def _column(frame: Frame, target: "pd.Series[Any] | None", role: str, value: Any) -> "pd.Series[Any]":
    rows = frame.shape[0]
    if isinstance(value, str):
        if target is not None and value == str(target.name):
            raise GraphtreeError(f"Column {value!r} is the target, so it cannot also be the {role}.")
        with prefixing_errors(role):
            name = find_column(value, frame.names)
        frame.check_distinct([name])
        return frame.column(frame.names.index(name)).rename(name)
    column = as_column(np.full(rows, value) if np.isscalar(value) else value, role)
    if len(column) != rows:
        raise GraphtreeError(f"X has {counted(rows)} but {role} has {len(column):,}.")
    if target is not None and column.name is not None and column.name == target.name and _is_same(column, target):
        raise GraphtreeError(f"Column {column.name!r} is the target, so it cannot also be the {role}.")
    return column


def _remembered_name(frame: Frame, target: "pd.Series[Any] | None", column: "pd.Series[Any]") -> str | None:
    """A Series keeps its name through arithmetic, so one that differs from the column of that name has none."""
    name = None if column.name is None else str(column.name)
    if name is None or (target is not None and name == str(target.name)):
        return None
    return name if name not in frame.names or _is_same(column, frame.column(frame.names.index(name))) else None


def _is_same(one: "pd.Series[Any]", other: "pd.Series[Any]") -> bool:
    return bool(one.array.equals(other.array))


def _group_codes(column: "pd.Series[Any]", may_be_missing: bool) -> Ints:
    if not may_be_missing:
        _refuse_missing(column, "groups", column.isna().to_numpy())
    try:
        return group_codes(column)
    except TypeError:
        raise GraphtreeError(f"{_named(column, 'groups')} must hold text, numbers or dates.") from None


def group_codes(column: "pd.Series[Any]") -> Ints:
    """Number the groups by name, so that the order of the rows does not show. A missing one is by itself."""
    codes, found = pd.factorize(column, sort=True)
    return np.where(codes < 0, len(found) + np.cumsum(codes < 0) - 1, codes).astype(np.int64)


def _refuse_missing(column: "pd.Series[Any]", role: str, missing: NDArray[np.bool_]) -> None:
    if missing.any():
        raise GraphtreeError(
            f"{_named(column, role)} is missing in {counted(int(missing.sum()))}, first in row "
            f"{_first(column, missing)}. Fill it in, or leave those rows out."
        )


def _named(column: "pd.Series[Any]", role: str) -> str:
    return role if column.name is None else f"{role} (column {column.name!r})"


def _first(column: "pd.Series[Any]", rows: NDArray[np.bool_]) -> str:
    return repr(column.index[rows].tolist()[0])
