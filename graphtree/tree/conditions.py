"""What a branch, or a whole path, asks of a row, and how that reads."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from graphtree.table.schema import Feature
from graphtree.table.values import Value
from graphtree.text import either, exact, percent, rounded
from graphtree.tree.model import ROOT, Attributes, Tree


def edge_label(feature: Feature, edge: Attributes) -> str:
    """An edge's `label`: the values that it lists."""
    if "values" in edge:
        return ", ".join(map(exact, edge["values"])) if edge["values"] else _unlisted(feature)
    low, high = edge["low"], edge["high"]
    if low is None:
        return "any value" if high is None else f"≤ {exact(high)}"
    return f"> {exact(low)}" if high is None else f"> {exact(low)}, ≤ {exact(high)}"


def leaf_label(prediction: Value, regression: bool) -> str:
    return rounded(float(prediction)) if regression else exact(prediction)


def missing_note(feature: Feature, edge: Attributes) -> str:
    """What to add to an edge's label to say where missing values go.

    Shares are left unsaid for a column that had no missing value in training: see `DIVIDED_NOTE`.
    """
    share = edge["missing_share"]
    if share == 1:
        return "" if edge.get("values") == [] else "or missing"
    return f"{percent(share)} of missing" if share > 0 and feature.has_missing else ""


DIVIDED_NOTE = "A row with a missing value is divided among the branches."


def divides_rows(tree: Tree) -> bool:
    return any(0 < edge["missing_share"] < 1 for edge in tree.graph.edges.values())


def _unlisted(feature: Feature) -> str:
    return "missing or other" if feature.has_categories else "missing"


@dataclass(frozen=True)
class Condition:
    """How much of a row gets past all of a path's tests on one column.

    A number or date passes whole if `low < x <= high`, encoded. A category passes with its share in
    `categories`, where it is absent if that is none. A missing or unseen value passes with `missing`.
    """

    feature: Feature
    categories: Mapping[Value, float]
    low: float | None = None
    high: float | None = None
    missing: float = 1.0

    def __and__(self, other: "Condition") -> "Condition":
        few, many = sorted((self.categories, other.categories), key=len)
        lows = [end for end in (self.low, other.low) if end is not None]
        highs = [end for end in (self.high, other.high) if end is not None]
        return replace(
            self,
            categories={value: share * many[value] for value, share in few.items() if value in many},
            low=max(lows, default=None),
            high=min(highs, default=None),
            missing=self.missing * other.missing,
        )

    @property
    def admits_values(self) -> bool:
        """Whether any known value passes."""
        if self.feature.has_categories:
            return bool(self.categories)
        return self.low is None or self.high is None or self.low < self.high

    def alternatives(self) -> list[str]:
        """The ways to pass, each to follow the column's name, or to stand after "or"."""
        name, feature = self.feature.name, self.feature
        if not self.admits_values:
            if not self.missing:
                return [f"{name} has no possible value"]
            share = "" if self.missing == 1 else f" ({percent(self.missing)} of such a row)"
            return [f"{name} is {_unlisted(feature)}{share}"]
        if feature.has_categories:
            left_out = len(feature.categories) - len(self.categories)
            if self.missing == 1 and 0 < 2 * left_out < len(self.categories) - 1:
                others = [exact(value) for value in feature.categories if value not in self.categories]
                return [f"{name} is missing", f"anything but {either(others)}"]
            first, *rest = (
                exact(value) if share == 1 else f"{percent(share)} of {exact(value)}"
                for value, share in sorted(self.categories.items(), key=lambda item: feature.codes[item[0]])
            )
            ways = [f"{name} is {first}", *rest]
        else:
            ways = [self._interval()]
        note = missing_note(feature, {"missing_share": self.missing})
        return [*ways, note.removeprefix("or ")] if note else ways

    def _interval(self) -> str:
        name = self.feature.name
        low, high = (None if end is None else exact(self.feature.decode(end)) for end in (self.low, self.high))
        if low is None:
            return f"{name} has a value" if high is None else f"{name} ≤ {high}"
        return f"{name} > {low}" if high is None else f"{low} < {name} ≤ {high}"

    def __str__(self) -> str:
        return either(self.alternatives())


def _branch_conditions(tree: Tree, node: int) -> dict[int, Condition]:
    feature, branches = tree.feature_at(node), tree.branches(node)
    listed = {value for _, edge in branches for value in edge.get("values", ())}
    unlisted = [value for value in feature.categories if value not in listed]
    conditions = {}
    for child, edge in branches:
        share: float = edge["missing_share"]
        if feature.has_categories:
            categories = dict.fromkeys(edge["values"], 1.0) | dict.fromkeys(unlisted if share else (), share)
            conditions[child] = Condition(feature, categories, missing=share)
        elif "values" in edge:
            conditions[child] = Condition(feature, {}, math.inf, -math.inf, share)
        else:
            low, high = (None if edge[end] is None else feature.encode(edge[end]) for end in ("low", "high"))
            conditions[child] = Condition(feature, {}, low, high, share)
    return conditions


def path_conditions(tree: Tree) -> Iterator[tuple[int, dict[str, Condition]]]:
    """Every node in reading order, with one merged condition for each column tested above it."""
    stack: list[tuple[int, dict[str, Condition]]] = [(ROOT, {})]
    while stack:
        node, above = stack.pop()
        yield node, above
        if not tree.is_leaf(node):
            for child, condition in reversed(_branch_conditions(tree, node).items()):
                name = condition.feature.name
                stack.append((child, above | {name: above[name] & condition if name in above else condition}))


def rule_text(conditions: Mapping[str, Condition]) -> str:
    """`age ≤ 30 and (purpose is car, tv or missing)`."""
    parts = [condition.alternatives() for condition in conditions.values()]
    bracketed = [f"({either(ways)})" if len(ways) > 1 and len(parts) > 1 else either(ways) for ways in parts]
    return " and ".join(bracketed) or "every row"
