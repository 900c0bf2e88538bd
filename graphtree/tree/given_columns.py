"""The columns of a graph that the learner did not build: checked where it describes them, and inferred where not."""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

import pandas as pd

from graphtree.errors import GraphtreeError, listing, prefixing_errors, unknown
from graphtree.limits import MAX_COLUMNS, check_limit
from graphtree.table import FLAGS, PROFILE, Feature, Kind, Value, date_number, date_text, in_order
from graphtree.text import exact
from graphtree.tree.attributes import extras, flag, is_number, is_sequence, number, scalar, scalars
from graphtree.tree.model import Attributes

_FEATURE_KEYS = frozenset({"name", "kind", *PROFILE})


class Columns:
    """Gathers what the decisions show of each column that `features` leaves undescribed."""

    def __init__(self, declared: Any) -> None:
        self._closed = declared is not None
        self._entries: dict[str, Attributes] = {}
        self._listed: dict[str, dict[Value, None]] = {}
        self._undescribed: set[str] = set()
        if self._closed and not is_sequence(declared):
            raise GraphtreeError(f"`features` must be a list, not {declared!r:.60}.")
        check_limit(len(declared) if self._closed else 0, MAX_COLUMNS, "columns", "List fewer in `features`.")
        for given in declared if self._closed else ():
            entry = dict(given) if isinstance(given, Mapping) else {"name": given}
            name = str(scalar(entry.get("name"), "the name of each of `features`"))
            if name in self._entries:
                raise GraphtreeError(f"`features` has the column {name!r} twice.")
            with prefixing_errors(f"column {name!r}"):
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
            self._undescribed.add(name)
            entry.update(_kind_shown(edges))
        elif entry["kind"] == "date" and entry["range"] is None:
            entry["utc"] |= _kind_shown(edges).get("utc", False)
        # A writer who says where missing values go expects some.
        if name in self._undescribed and any(map(_routes_missing, edges)):
            entry["has_missing"] = True
        if entry["kind"] in ("category", "ordered category") and not entry["categories"]:
            listed = (value for edge in edges for value in _values(edge) or ())
            self._listed.setdefault(name, {}).update(dict.fromkeys(listed))
        return name

    def finish(self) -> tuple[dict[str, Feature], list[Attributes]]:
        """Each column's feature, and the graph's `features`."""
        features, described = {}, []
        for name, entry in self._entries.items():
            listed = self._listed.get(name, {})
            categories = entry["categories"] or (listed if entry["kind"] == "ordered category" else in_order(listed))
            feature = Feature(name, entry["kind"] or "number", tuple(categories))
            with prefixing_errors(f"The graph: column {name!r}"):
                ends = None if feature.has_categories else _range(feature, entry["range"])
                spellings = tuple((cell, checked_category(feature, own)) for cell, own in entry["spellings"].items())
            flags = {key: entry[key] for key in FLAGS}
            flags["float32"] &= feature.kind == "number"
            features[name] = replace(
                feature,
                range=ends,
                spellings=spellings,
                missing_markers=entry["missing_markers"],
                gap_share=entry["gap_share"],
                **flags,
            )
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
    spellings = {} if entry.get("spellings") is None else entry["spellings"]
    if not isinstance(spellings, Mapping) or (spellings and not categories):
        raise GraphtreeError(f"`spellings` must be a dict from cells to its `categories`, not {spellings!r:.60}.")
    given_markers = entry.get("missing_markers")
    markers = () if given_markers is None else tuple(map(exact, scalars(given_markers, "`missing_markers`")))
    if both := [category for category in categories if exact(category) in markers]:
        raise GraphtreeError(f"{listing(both)} is in both `categories` and `missing_markers`.")
    return {
        "kind": kind or ("category" if categories else None),
        "categories": categories,
        "range": entry.get("range"),
        "spellings": {
            exact(scalar(cell, "each key of `spellings`")): scalar(own, "each of `spellings`")
            for cell, own in spellings.items()
        },
        "missing_markers": markers,
        "gap_share": number(entry.get("gap_share") or 0.0, "`gap_share`", 0, 1),
        "extras": extras(entry, _FEATURE_KEYS),
        **{key: flag(entry.get(key), f"`{key}`") for key in FLAGS},
    }


def _values(edge: Attributes) -> list[Value] | None:
    return None if edge.get("values") is None else scalars(edge["values"], "`values`")


def _routes_missing(edge: Attributes) -> bool:
    return edge.get("missing_share") is not None or _values(edge) == []


def _kind_shown(edges: list[Attributes]) -> Attributes:
    """The column's kind, by its first threshold. A decision that only asks whether there is a value shows no kind."""
    for edge in edges:
        for end in (edge.get("low"), edge.get("high")):
            if is_number(end):
                return {"kind": "number"}
            if end is not None:
                checked_bound(Feature("", "date"), end, "a threshold that is not a number")
                return {"kind": "date", "utc": getattr(pd.Timestamp(end), "tzinfo", None) is not None}
    return {"kind": "category"} if any(map(_values, edges)) else {}


def _range(feature: Feature, ends: Any) -> tuple[float, float] | None:
    if ends is None:
        return None
    if is_sequence(ends) and len(ends) == 2:
        low, high = (checked_bound(feature, end, "each end of `range`") for end in ends)
        if low <= high:
            return low, high
    raise GraphtreeError(f"`range` must be the lowest and the highest value, not {ends!r:.60}.")


def checked_bound(feature: Feature, value: Any, what: str) -> float:
    """A threshold or the end of a range, encoded."""
    if feature.kind == "number":
        return float(number(value, what, -sys.float_info.max, sys.float_info.max))
    try:
        moment = date_number(value)
        date_text(moment)  # A time zone can push a date past the year 9999.
    except (ValueError, TypeError, OverflowError):
        raise GraphtreeError(f"{what} must be a date (as text: 2024-01-31), not {value!r:.60}.") from None
    return moment


def checked_category(feature: Feature, value: Value) -> Value:
    """The category that a value stands for, in the column's own type."""
    code = feature.codes[value] if value in feature.codes else feature.encode(value)
    if code != code or feature.is_skipped(value):
        advice = "To list a new one, add it to the column's `categories` in the graph's `features`."
        raise GraphtreeError(f"{unknown('category', value, feature.categories)} {advice}")
    return feature.decode(code)
