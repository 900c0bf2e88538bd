"""A graph's `features`: checked where they are given, and inferred from the edges where they are not."""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

import pandas as pd

from graphtree.errors import GraphtreeError, listing, unknown
from graphtree.limits import MAX_COLUMNS, check_limit
from graphtree.table.schema import Feature, Kind
from graphtree.table.values import Value, date_number, date_text, in_order
from graphtree.tree.attributes import blaming, extras, flag, is_number, is_sequence, number, scalar, scalars
from graphtree.tree.model import Attributes

_FLAGS = ("has_missing", "whole", "utc")
_KNOWN = frozenset({"name", "kind", "categories", "range", *_FLAGS})


class Columns:
    """Gathers what the decisions show of each column that `features` leaves undescribed."""

    def __init__(self, declared: Any) -> None:
        self._closed = declared is not None
        self._entries: dict[str, Attributes] = {}
        self._listed: dict[str, set[Value]] = {}
        if self._closed and not is_sequence(declared):
            raise GraphtreeError(f"`features` must be a list, not {declared!r:.60}.")
        check_limit(len(declared) if self._closed else 0, MAX_COLUMNS, "columns", "List fewer in `features`.")
        for given in declared if self._closed else ():
            entry = dict(given) if isinstance(given, Mapping) else {"name": given}
            name = str(scalar(entry.get("name"), "the name of each of `features`"))
            if name in self._entries:
                raise GraphtreeError(f"`features` has the column {name!r} twice.")
            with blaming(f"column {name!r}"):
                self._entries[name] = _checked_entry(entry)

    def note(self, column: Any, edges: list[Attributes]) -> str:
        """Take in one decision. Returns the name of its column."""
        name = str(scalar(column, "`feature`"))
        if name not in self._entries:
            if self._closed:
                advice = "To test a new column, add it to the graph's `features`."
                raise GraphtreeError(f"{unknown('column', name, self._entries)} {advice}")
            self._entries[name] = _checked_entry({})
        entry = self._entries[name]
        if entry["kind"] is None:
            entry.update(_kind_shown(edges))
        if entry["kind"] in ("category", "ordered category") and not entry["categories"]:
            for edge in edges:
                if edge.get("values") is not None:
                    self._listed.setdefault(name, set()).update(scalars(edge["values"], "`values`"))
        return name

    def finish(self) -> tuple[dict[str, Feature], list[Attributes]]:
        """Each column's feature, and the graph's `features`."""
        features, described = {}, []
        for name, entry in self._entries.items():
            categories = entry["categories"] or in_order(self._listed.get(name, ()))
            feature = Feature(name, entry["kind"] or "number", tuple(categories))
            with blaming(f"The graph: column {name!r}"):
                ends = None if feature.has_categories else _range(feature, entry["range"])
            features[name] = replace(feature, range=ends, **{key: entry[key] for key in _FLAGS})
            described.append(features[name].to_attributes() | entry["extras"])
        return features, described


def _checked_entry(entry: Attributes) -> Attributes:
    categories = [] if entry.get("categories") is None else scalars(entry["categories"], "`categories`")
    if repeated := [value for value, count in Counter(categories).items() if count > 1]:
        raise GraphtreeError(f"`categories` has {listing(repeated)} twice.")
    kind = entry.get("kind")
    if kind is not None and (kind := scalar(kind, "`kind`")) not in get_args(Kind):
        raise unknown("kind", kind, get_args(Kind))
    if categories and kind in ("number", "date"):
        raise GraphtreeError(f"a {kind} has no `categories`.")
    return {
        "kind": kind or ("category" if categories else None),
        "categories": categories,
        "range": entry.get("range"),
        "extras": extras(entry, _KNOWN),
        **{key: flag(entry.get(key), f"`{key}`") for key in _FLAGS},
    }


def _kind_shown(edges: list[Attributes]) -> Attributes:
    """By the first threshold. A decision that only asks whether there is a value shows no kind."""
    for edge in edges:
        for end in (edge.get("low"), edge.get("high")):
            if is_number(end):
                return {"kind": "number"}
            if end is not None:
                bound(Feature("", "date"), end, "a threshold that is not a number")
                return {"kind": "date", "utc": getattr(pd.Timestamp(end), "tzinfo", None) is not None}
    listed = any(edge.get("values") is not None and scalars(edge["values"], "`values`") for edge in edges)
    return {"kind": "category"} if listed else {}


def _range(feature: Feature, ends: Any) -> tuple[float, float] | None:
    if ends is None:
        return None
    if is_sequence(ends) and len(ends) == 2:
        low, high = (bound(feature, end, "each end of `range`") for end in ends)
        if low <= high:
            return low, high
    raise GraphtreeError(f"`range` must be the lowest and the highest value, not {ends!r:.60}.")


def bound(feature: Feature, value: Any, what: str) -> float:
    """A threshold or the end of a range, encoded."""
    if feature.kind == "number":
        return float(number(value, what, -sys.float_info.max, sys.float_info.max))
    try:
        moment = date_number(value)
        date_text(moment)  # A time zone can push a date past the year 9999.
    except (ValueError, TypeError, OverflowError):
        raise GraphtreeError(f"{what} must be a date (as text: 2024-01-31), not {value!r:.60}.") from None
    return moment
