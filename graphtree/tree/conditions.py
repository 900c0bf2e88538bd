"""What a branch, or a whole path, asks of a row, and how that reads."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from graphtree.language import ENGLISH, Language, phrase
from graphtree.table import Feature, Value
from graphtree.text import exact, percent
from graphtree.tree.model import ROOT, Tree
from graphtree.tree.split import Branch, Split, interval_label, threshold_text, unlisted_label


def missing_note(feature: Feature, share: float, tr: Language = ENGLISH) -> str:
    """What to add to a condition that takes this share of a row with a missing value.

    Nothing, for a column that had no missing values in training.
    """
    if not share or not feature.has_missing:
        return ""
    return tr("or missing") if share == 1 else tr("{share} of missing", share=percent(share))


DIVIDED_NOTE = phrase("A row with a missing value is divided among the branches.")


@dataclass(frozen=True)
class Condition:
    """How much of a row gets past all of a path's tests on one column.

    A number or date passes whole if `low < x <= high`, encoded. A category passes with its share in
    `categories`, where it is absent if that is none. A missing or unseen value passes with `missing`.
    """

    feature: Feature
    categories: Mapping[Value, float]
    low: float
    high: float
    missing: float

    def __and__(self, other: "Condition") -> "Condition":
        few, many = sorted((self.categories, other.categories), key=len)
        return replace(
            self,
            categories={value: share * many[value] for value, share in few.items() if value in many},
            low=max(self.low, other.low),
            high=min(self.high, other.high),
            missing=self.missing * other.missing,
        )

    @property
    def admits_values(self) -> bool:
        """Whether any known value passes."""
        return bool(self.categories) or self.low < self.high

    def alternatives(self, tr: Language = ENGLISH) -> list[str]:
        """The ways to pass, each to follow the column's name, or to stand after "or"."""
        feature, name = self.feature, self.feature.name
        left_out = len(feature.categories) - len(self.categories)
        is_shorter = feature.has_others or 2 * left_out < len(self.categories) - 1
        if feature.kind == "category" and self.missing == 1 and left_out and is_shorter:
            others = feature.words((value for value in feature.categories if value not in self.categories), tr)
            rest = tr("anything but {values}", values=tr.either(others))
            ways = [tr("missing"), rest] if feature.has_missing else [rest]
            return [tr("{name} is {value}", name=name, value=ways[0]), *ways[1:]]
        if not self.admits_values:
            if not self.missing:
                return [tr("{name} has no possible value", name=name)]
            test = tr("{name} is {value}", name=name, value=unlisted_label(feature, tr))
            if self.missing == 1:
                return [test]
            return [tr("{test} ({share} of such a row)", test=test, share=percent(self.missing))]
        if feature.has_categories:
            passing = sorted(self.categories, key=feature.codes.__getitem__)
            ways = feature.words((value for value in passing if self.categories[value] == 1), tr)
            ways += [
                tr("{share} of {value}", share=percent(share), value=feature.word(value, tr))
                for value in passing
                if (share := self.categories[value]) < 1
            ]
            ways[0] = tr("{name} is {value}", name=name, value=ways[0])
        else:
            ways = [interval_text(Branch(feature, (), (self.low, self.high)), tr)]
        if self.missing and feature.has_missing:
            ways.append(tr("missing") if self.missing == 1 else missing_note(feature, self.missing, tr))
        return ways

    def text(self, tr: Language) -> str:
        return tr.either(self.alternatives(tr))

    def __str__(self) -> str:
        return self.text(ENGLISH)


def interval_text(branch: Branch, tr: Language = ENGLISH) -> str:
    """`age ≤ 30`, `30 < age ≤ 65`, `flag = 0`."""
    name = branch.feature.name
    if branch.flag_value is not None:
        return f"{name} = {branch.flag_value}"
    low, high = branch.as_shown().ends
    if low is None or high is None:
        return tr("{name} has a value", name=name) if low is high else f"{name} {interval_label(low, high)}"
    return f"{threshold_text(low)} < {name} ≤ {exact(high)}"


def branch_conditions(split: Split) -> dict[int, Condition]:
    """What each child's branch asks of a row."""
    unlisted = [value for code, value in enumerate(split.feature.categories) if code not in split.child_by_code]
    conditions = {}
    for child, (feature, listed, interval, share) in split.branches.items():
        categories = dict.fromkeys(listed, 1.0) | dict.fromkeys(unlisted if share else (), share)
        conditions[child] = Condition(feature, categories, *(interval or (math.inf, -math.inf)), share)
    return conditions


def path_conditions(tree: Tree) -> Iterator[tuple[int, dict[str, Condition]]]:
    """Every node in preorder, with one merged condition for each column tested above it."""
    stack: list[tuple[int, dict[str, Condition]]] = [(ROOT, {})]
    while stack:
        node, above = stack.pop()
        yield node, above
        if not tree.is_leaf(node):
            for child, condition in reversed(branch_conditions(tree.split(node)).items()):
                stack.append((child, narrowed(above, condition)))


def conditions_at(tree: Tree, node: int) -> list[Condition]:
    """The conditions of one node, without a walk of the whole tree."""
    above: dict[str, Condition] = {}
    for parent, child in pairwise(tree.path(node)):
        above = narrowed(above, branch_conditions(tree.split(parent))[child])
    return list(above.values())


def narrowed(above: dict[str, Condition], condition: Condition) -> dict[str, Condition]:
    """A path's conditions, one branch further down."""
    name = condition.feature.name
    return above | {name: above[name] & condition if name in above else condition}


def rule_text(conditions: Mapping[str, Condition], tr: Language = ENGLISH) -> str:
    """`age ≤ 30 and (purpose is car, tv or missing)`."""
    parts = [condition.alternatives(tr) for condition in conditions.values()]
    bracketed = [
        ways[0] if len(ways) == 1 else f"({tr.either(ways)})" if len(parts) > 1 else tr.either(ways) for ways in parts
    ]
    return f" {tr('and')} ".join(bracketed) or tr("every row")
