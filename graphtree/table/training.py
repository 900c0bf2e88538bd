"""A table to learn from: features, target and roles as arrays, and the checks of a target."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Floats, Ints
from graphtree.errors import GraphtreeError, Hint, listing, warn
from graphtree.limits import MAX_CLASSES, check_limit
from graphtree.table.columns import distinct, encode_column
from graphtree.table.frames import Frame, as_column
from graphtree.table.roles import Design
from graphtree.table.schema import Feature, find_column
from graphtree.table.values import Value, in_order
from graphtree.text import counted

if TYPE_CHECKING:
    from graphtree.outcomes import Outcome


class Totals(NamedTuple):
    """The sums of a table's rows and weights."""

    rows: int
    observations: float
    weight: float
    lightest: float  # of an observation
    heaviest: float
    squares: float  # the sum of the squared weights
    class_weights: dict[Value, float]  # in the order of the classes

    @classmethod
    def of(
        cls, classes: list[Value], y: NDArray[Any], weights: Floats | None, frequency: Floats | None = None
    ) -> "Totals":
        observations = float(len(y) if frequency is None else frequency.sum())
        by_class = dict(zip(classes, np.bincount(y, weights, len(classes)).tolist(), strict=True)) if classes else {}
        if weights is None:
            return cls(len(y), observations, observations, 1.0, 1.0, observations, by_class)
        each = weights if frequency is None else weights / frequency
        weight, squares = float(weights.sum()), float(weights @ each)
        return cls(len(y), observations, weight, float(each.min()), float(each.max()), squares, by_class)


@dataclass(frozen=True)
class Table:
    features: list[Feature]
    values: Floats  # row by feature
    outcome: "Outcome"
    target: str
    y: NDArray[Any]  # as the outcome encodes it: positions in `classes`, or numbers
    weights: Floats | None = None  # all positive: the sample weight times the frequency
    positional: bool = False
    tidying: dict[str, Any] = field(default_factory=dict)
    row_labels: Any = None  # the index of the rows that the user gave, for messages
    frequency: Floats | None = None  # the observations that each row stands for
    groups: Ints | None = None  # codes from 0, of which some rows may lack any
    roles: Mapping[str, str | None] = field(default_factory=dict)  # by role given: its column, if it has a name
    given: "Table | None" = None  # if `y` is a pseudo-outcome: the same rows with their own, and with no `values`

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> str:
        return self.outcome.task

    @property
    def classes(self) -> list[Value]:
        """The classes to predict, if there are any."""
        return self.outcome.classes

    @property
    def totals(self) -> Totals:
        """The totals of the table that the kernels split."""
        table = self.outcome.for_kernels(self)
        return Totals.of(table.classes, table.y, table.weights, table.frequency)

    @property
    def observations(self) -> float:
        return len(self) if self.frequency is None else float(self.frequency.sum())

    @property
    def row_weights(self) -> Floats:
        """The `weights`, or 1 for each row if there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def sample_weight(self) -> Floats | None:
        """The weight of each of a row's observations, if the user gave any."""
        if self.weights is None or "sample_weight" not in self.roles:
            return None
        return self.weights if self.frequency is None else self.weights / self.frequency

    @property
    def design(self) -> Design:
        return Design(self.sample_weight, self.frequency, self.groups, self.roles)

    def take(self, rows: NDArray[Any]) -> "Table":
        by_row = {name: getattr(self, name) for name in ("values", "y", "weights", "frequency", "groups")}
        taken = {name: array[rows] for name, array in by_row.items() if array is not None}
        return replace(self, given=None if self.given is None else self.given.take(rows), **taken)


def categorical_names(categorical: Any, frame: Frame) -> set[str]:
    """The columns that `categorical_features` gives by name, by position or as a mask."""
    if categorical is None:
        return set()
    columns = (
        [categorical] if isinstance(categorical, str) or not isinstance(categorical, Iterable) else list(categorical)
    )
    if len(columns) == frame.shape[1] and all(isinstance(column, bool | np.bool_) for column in columns):
        return {name for name, chosen in zip(frame.names, columns, strict=True) if chosen}
    return {find_column(column, frame.names) for column in columns}


def target_column(y: Any, frame: Frame) -> "pd.Series[Any]":
    if y is None:
        raise GraphtreeError("fit requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise GraphtreeError(f"y should hold the target's values, not a name: pass table[{y!r}], and X without it.")
    target = as_column(y, "y")
    if len(target) != frame.shape[0]:
        raise GraphtreeError(
            f"X has {counted(frame.shape[0])} but y has {len(target):,}: inconsistent numbers of samples."
        )
    return target


def check_complete(target: "pd.Series[Any]", name: str) -> None:
    if (empty := pd.isna(target.array)).any():
        raise GraphtreeError(
            f"The target {name!r} is missing (NaN) in {counted(int(empty.sum()))}, first in row "
            f"{target.index[empty].tolist()[0]!r}. Leave those rows out."
        )


def regression_target(target: "pd.Series[Any]", name: str) -> Floats:
    numbers, _ = encode_column(target, Feature(name, "number"))
    check_complete(pd.Series(numbers, target.index), name)  # Text may have spelt a missing value.
    # Beyond this a sum of squares would overflow.
    if (wild := ~(np.abs(numbers) < 1e140)).any():
        raise GraphtreeError(
            f"The target {name!r} is infinity, or too large, in row {target.index[wild].tolist()[0]!r}: it has no mean."
        )
    return np.array(numbers)


def check_spread(spread: float, weight: float, name: str) -> None:
    """Squares that vanish would give a lone leaf, and ones that overflow no tree at all."""
    if 0 < spread < 1e-140 or spread**2 * weight > 1e300:
        raise GraphtreeError(
            f"The target {name!r} spans {spread:.3g} over a weight of {weight:.3g}, so a float cannot hold its "
            "sum of squares. Change its unit."
        )


def declared_order(target: "pd.Series[Any]", classes: list[Value]) -> list[Value] | None:
    """The classes in the order of an ordered category, if the target is one and that is not their own."""
    if not isinstance(target.dtype, pd.CategoricalDtype) or not target.dtype.ordered:
        return None
    present = set(classes)
    order = [label for label in distinct(pd.Series(target.dtype.categories), str(target.name))[1] if label in present]
    return None if order == classes else order


def class_target(target: "pd.Series[Any]", name: str) -> tuple[list[Value], NDArray[np.int16]]:
    if target.dtype.kind == "f":
        numbers = target.to_numpy(np.float64)
        if (fractional := (numbers != np.floor(numbers)) | np.isinf(numbers)).any():
            raise GraphtreeError(
                f"The target {name!r} is continuous, with values such as {listing(numbers[fractional][:2].tolist())}. "
                "Use RegressionTree, or pass the classes as text."
            )
    positions, found = distinct(target, name)
    check_limit(len(found), MAX_CLASSES, f"classes in {name!r}", Hint.USE_REGRESSION)
    classes = in_order(set(found))
    if len(classes) >= 100 and not any(isinstance(label, str) for label in classes):
        warn(f"The target {name!r} has {len(classes):,} numbers as classes.", Hint.USE_REGRESSION)
    codes = {label: code for code, label in enumerate(classes)}
    return classes, np.array([codes[label] for label in found], np.int16)[positions]
