"""The branches of one decision: every value must have one way to go."""

import math
from collections.abc import Hashable, Mapping

from graphtree.errors import GraphtreeError, unknown
from graphtree.table.schema import Feature
from graphtree.table.values import Value
from graphtree.text import exact
from graphtree.tree.attributes import SLACK, extras, number, scalars
from graphtree.tree.checked_features import bound
from graphtree.tree.conditions import edge_label
from graphtree.tree.model import Attributes

Branches = dict[Hashable, Attributes]
_KNOWN = frozenset({"values", "low", "high", "missing_share", "label"})


def checked_branches(feature: Feature, given: Branches, nodes: Mapping[Hashable, Attributes]) -> Branches:
    """Each child's complete edge, in the order shown. `nodes` have been checked."""
    if len(given) < 2:
        raise GraphtreeError("a decision needs at least two branches. Add one, or make the node a leaf.")
    edges: Branches = {}
    for child, edge in given.items():
        try:
            edges[child] = checked = _condition(feature, edge)
            if (share := edge.get("missing_share")) is not None:
                share = float(number(share, "`missing_share`", 0, 1))
            checked["missing_share"], checked["label"] = share, edge_label(feature, checked)
            checked.update(extras(edge, _KNOWN))
        except GraphtreeError as error:
            raise GraphtreeError(f"the edge to node {child!r}: {error}") from None
    unlisted = [child for child, edge in edges.items() if edge.get("values") == []]
    if len(unlisted) > 1:
        raise GraphtreeError(f"the edges to nodes {unlisted[0]!r} and {unlisted[1]!r} both have `values=[]`.")
    if feature.has_categories:
        _check_listed_once(edges)
    else:
        edges = {child: edges[child] for child in _upward(feature, edges) + unlisted}
    _complete_shares(edges, unlisted, nodes)
    return edges


def _condition(feature: Feature, edge: Attributes) -> Attributes:
    low, high, values = edge.get("low"), edge.get("high"), edge.get("values")
    if values is not None:
        if low is not None or high is not None:
            raise GraphtreeError("it has both `values` and an interval. Keep one.")
        values = scalars(values, "`values`")
        if values and not feature.has_categories:
            raise GraphtreeError(
                f"it has `values`, but column {feature.name!r} holds {feature.kind}s. Give `low` and `high`."
            )
        return {"values": list(dict.fromkeys(_category(feature, value) for value in values))}
    if "low" not in edge and "high" not in edge:
        raise GraphtreeError("it has no condition. Give it `values`, or `low` and `high`.")
    if feature.has_categories:
        raise GraphtreeError(f"it has an interval, but column {feature.name!r} holds categories. Give `values`.")
    return {
        "low": None if low is None else feature.decode(bound(feature, low, "`low` (None leaves it open)")),
        "high": None if high is None else feature.decode(bound(feature, high, "`high` (None leaves it open)")),
    }


def _category(feature: Feature, value: Value) -> Value:
    code = feature.codes[value] if value in feature.codes else feature.encode(value)
    if code != code:
        advice = "To list a new one, add it to the column's `categories` in the graph's `features`."
        raise GraphtreeError(f"{unknown('category', value, feature.categories)} {advice}")
    return feature.decode(code)


def _check_listed_once(edges: Branches) -> None:
    taken: dict[Value, Hashable] = {}
    for child, edge in edges.items():
        for value in edge["values"]:
            if (other := taken.setdefault(value, child)) is not child:
                raise GraphtreeError(f"{value!r} is on the edges to both node {other!r} and node {child!r}.")


def _upward(feature: Feature, edges: Branches) -> list[Hashable]:
    """The children that have intervals, which must cover every value once."""
    intervals = [
        (
            -math.inf if edge["low"] is None else feature.encode(edge["low"]),
            math.inf if edge["high"] is None else feature.encode(edge["high"]),
            child,
        )
        for child, edge in edges.items()
        if "values" not in edge
    ]
    intervals.sort(key=lambda interval: interval[:2])
    covered, last = -math.inf, None
    for low, high, child in intervals:
        if low >= high:
            raise GraphtreeError(f"the edge to node {child!r} takes nothing: `low` must be below `high`.")
        if low < covered:
            raise GraphtreeError(f"the intervals on the edges to nodes {last!r} and {child!r} overlap.")
        if low > covered:
            raise _gap(feature, covered, low)
        covered, last = high, child
    if covered < math.inf:
        raise _gap(feature, covered, math.inf)
    return [child for *_, child in intervals]


def _gap(feature: Feature, low: float, high: float) -> GraphtreeError:
    ends = [f"{sign} {exact(feature.decode(end))}" for sign, end in ((">", low), ("≤", high)) if math.isfinite(end)]
    return GraphtreeError(f"its intervals leave a gap: no edge takes {feature.name!r} {' and '.join(ends)}.")


def _complete_shares(edges: Branches, unlisted: list[Hashable], nodes: Mapping[Hashable, Attributes]) -> None:
    """What the given shares leave goes to the edge that lists nothing, or else by rows, or else equally."""
    unset = [child for child, edge in edges.items() if edge["missing_share"] is None]
    total = sum(edge["missing_share"] or 0 for edge in edges.values())
    if total > 1 + SLACK or (total < 1 - SLACK and not unset):
        raise GraphtreeError(f"the `missing_share` of its edges must sum to 1, but sums to {total:.7g}.")
    if unset:
        if unlisted and unlisted[0] in unset:
            weights = [float(child in unlisted) for child in unset]
        else:
            weights = [nodes[child].get("rows", math.nan) for child in unset]
        if not sum(weights) > 0:
            weights = [1.0] * len(unset)
        rest, whole = 1 - total if total < 1 - SLACK else 0.0, sum(weights)
        for child, weight in zip(unset, weights, strict=True):
            edges[child]["missing_share"] = rest * (weight / whole)
    shares = [edge["missing_share"] for edge in edges.values()]
    total = sum(shares)
    if abs(total - 1) > 1e-12:
        shares = [share / total for share in shares]
    # Routing takes a share of 1 to mean that the row is not divided.
    if 1 in shares or shares.count(0) == len(shares) - 1:
        most = max(shares)
        shares = [float(share == most) for share in shares]
    for edge, share in zip(edges.values(), shares, strict=True):
        edge["missing_share"] = share
