"""A decision's test: the one place that says which branch a value takes, and how a branch is written as an edge."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphtree.arrays import Flags, Floats
from graphtree.errors import GraphtreeError
from graphtree.language import ENGLISH, Language
from graphtree.table import Feature, Value
from graphtree.text import exact

# Thresholds are finite, so this is the one that parts minus infinity from every other number.
LOWEST = -sys.float_info.max
Route = tuple[tuple[int, float], ...]  # children, each with its share of a row


class Branch(NamedTuple):
    """The values of a column that go one way. A branch with no categories and no interval is for missing values."""

    feature: Feature
    categories: tuple[Value, ...] = ()
    interval: tuple[float, float] | None = None  # low < x <= high, encoded; an open end is infinite
    missing_share: float = 0.0  # of a row whose value no branch lists

    @classmethod
    def from_edge(cls, feature: Feature, edge: Mapping[str, Any]) -> "Branch":
        if "values" in edge:
            return cls(feature, tuple(edge["values"]), None, edge["missing_share"])
        low = -math.inf if edge["low"] is None else feature.encode(edge["low"])
        high = math.inf if edge["high"] is None else feature.encode(edge["high"])
        return cls(feature, (), (low, high), edge["missing_share"])

    def to_edge(self) -> dict[str, Any]:
        """The attributes that docs/graph.md lists."""
        if self.interval is None:
            return {"values": list(self.categories), "missing_share": self.missing_share, "label": self.label}
        low, high = self.ends
        return {"low": low, "high": high, "missing_share": self.missing_share, "label": interval_label(low, high)}

    @property
    def is_for_missing(self) -> bool:
        return not self.categories and self.interval is None

    @property
    def ends(self) -> list[Value | None]:
        """The interval's two ends as the user writes them, with None for an open one."""
        return [None if math.isinf(end) else self.feature.decode(end) for end in self.interval or ()]

    def as_shown(self) -> "Branch":
        """The branch as it reads: among whole numbers, `≤ 4` in place of `≤ 4.5`. The same whole numbers pass."""
        if self.interval is None or not self.feature.is_discrete:
            return self
        low, high = (end // 1 if math.isfinite(end) else end for end in self.interval)
        return self._replace(interval=(low, high)) if low < high else self

    @property
    def flag_value(self) -> int | None:
        """The one of 0 and 1 that the interval holds, if it holds just one and the column has only those."""
        if self.interval is None or not self.feature.is_flag:
            return None
        held = [value for value in (0, 1) if self.interval[0] < value <= self.interval[1]]
        return held[0] if len(held) == 1 else None

    @property
    def label(self) -> str:
        """`bus, car`, `≤ 2.45` or `missing`."""
        if self.interval is None:
            return ", ".join(self.feature.words(self.categories)) if self.categories else unlisted_label(self.feature)
        return interval_label(*self.ends)


def interval_label(low: Value | None, high: Value | None) -> str:
    if low is None:
        return "any value" if high is None else "= -inf" if high == LOWEST else f"≤ {exact(high)}"
    return f"> {threshold_text(low)}" if high is None else f"> {threshold_text(low)}, ≤ {exact(high)}"


def threshold_text(threshold: Value) -> str:
    return "-inf" if threshold == LOWEST else exact(threshold)


def unlisted_label(feature: Feature, tr: Language = ENGLISH) -> str:
    """What to call the values that no branch lists."""
    if not feature.has_categories:
        return tr("missing")
    return tr("missing or other" if feature.has_missing else "any other")


def branches_at(feature: Feature, thresholds: Sequence[float]) -> list[Branch]:
    """The branches between rising, encoded thresholds. Infinity alone parts every value from the missing ones."""
    if feature.kind == "text" and list(thresholds) != [math.inf]:
        raise GraphtreeError(f"Column {feature.name!r} is free text, which parts only into filled and empty.")
    if feature.has_categories:
        starts = [0, *(int(min(threshold, len(feature.categories))) + 1 for threshold in thresholds)]
        return [Branch(feature, feature.categories[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True)]
    return [
        Branch(feature, (), None if ends[0] == math.inf else ends)
        for ends in pairwise([-math.inf, *thresholds, math.inf])
    ]


@dataclass(frozen=True)
class Split:
    """A value takes the branch that lists it. If none does, the row is divided by the branches' `missing_share`."""

    feature: Feature
    branches: Mapping[int, Branch]  # by child, in the order shown; intervals run upward

    @cached_property
    def child_by_code(self) -> Mapping[float, int]:
        """The child of each category that is listed."""
        codes = self.feature.codes
        return {codes[category]: child for child, branch in self.branches.items() for category in branch.categories}

    @cached_property
    def upper_ends(self) -> Mapping[int, float]:
        """The greatest value that each child's interval takes, if it has one."""
        limit = self.feature.limit
        return {child: limit(branch.interval[1]) for child, branch in self.branches.items() if branch.interval}

    @cached_property
    def missing_route(self) -> Sequence[tuple[int, float]]:
        """The children that a value goes to if no branch lists it, each with its share of the row."""
        return [(child, branch.missing_share) for child, branch in self.branches.items() if branch.missing_share]

    @property
    def has_missing_branch(self) -> bool:
        return any(branch.is_for_missing for branch in self.branches.values())

    def route(self, value: float) -> Sequence[tuple[int, float]]:
        """The children that an encoded value goes to, each with its share of the row."""
        for child, high in self.upper_ends.items():
            if value <= high:
                return ((child, 1.0),)
        return ((self.child_by_code[value], 1.0),) if value in self.child_by_code else self.missing_route

    def listing(self, values: Floats) -> dict[int, Flags]:
        """Which of many encoded values each child's branch lists."""
        if self.feature.has_categories:
            children = np.array([self.child_by_code.get(value, -1) for value in values.tolist()])
        else:  # NaN sorts past the last interval.
            children = np.array([*self.upper_ends, -1])[np.searchsorted(list(self.upper_ends.values()), values)]
        return {child: children == child for child in self.branches}

    def routes(self, values: Floats) -> dict[Route, Flags]:
        """Each way past the decision, with which of many encoded values go that way."""
        listed = self.listing(values)
        routes: dict[Route, Flags] = {((child, 1.0),): own for child, own in listed.items()}
        missing = tuple(self.missing_route)
        routes[missing] = routes.get(missing, False) | ~np.any(list(listed.values()), axis=0)
        return routes
