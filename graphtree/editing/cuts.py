"""From the `at` of a split to the conditions on its edges."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from graphtree.errors import GraphtreeError, unknown
from graphtree.learning.candidates import Candidate
from graphtree.table.schema import Feature
from graphtree.tree.model import Attributes


def at_of(candidate: Candidate) -> Any:
    """A candidate's split as a user would give it. None is a branch for each category."""
    feature, threshold = candidate.feature, candidate.threshold
    if threshold is None:
        return candidate.groups
    if threshold == math.inf:
        return [list(feature.categories), []] if feature.has_categories else math.inf
    return feature.decode(threshold)


def conditions_at(feature: Feature, at: Any, present: Iterable[int]) -> list[Attributes]:
    """`present` are the codes of the categories that the node's rows have."""
    parts = list(at) if is_list_like(at) else [at]
    if not parts:
        raise GraphtreeError(f"`at` is empty. Leave it out for the best split on {feature.name!r}.")
    if not feature.has_categories:
        return _intervals(feature, parts)
    if at is None:
        groups = [[code] for code in range(len(feature.categories))]
    elif feature.kind == "ordered category" and not any(map(is_list_like, parts)):
        ends = [0, *_upward(feature, [_code(feature, part) + 1 for part in parts]), len(feature.categories)]
        groups = [list(range(*pair)) for pair in pairwise(ends) if pair[0] < pair[1]]
    else:
        groups = _groups(feature, parts, present)
    if len(groups) < 2:
        raise GraphtreeError(f"Splitting {feature.name!r} at {at!r:.80} leaves all the node's rows on one branch.")
    return [{"values": [feature.categories[code] for code in group]} for group in groups]


def _intervals(feature: Feature, thresholds: list[Any]) -> list[Attributes]:
    if len(thresholds) == 1 and isinstance(thresholds[0], float) and thresholds[0] == math.inf:
        return [{"low": None, "high": None}, {"values": []}]
    numbers = [math.nan if isinstance(given, bool | np.bool_) else feature.encode(given) for given in thresholds]
    for given, number in zip(thresholds, numbers, strict=True):
        if not math.isfinite(number):
            raise GraphtreeError(f"A threshold of {feature.name!r} must be a finite {feature.kind}, not {given!r}.")
    ends = [None, *map(feature.decode, _upward(feature, numbers)), None]
    return [{"low": low, "high": high} for low, high in pairwise(ends)]


def _upward(feature: Feature, thresholds: list[Any]) -> list[Any]:
    if len(set(thresholds)) < len(thresholds):
        raise GraphtreeError(f"`at` has the same threshold of {feature.name!r} twice.")
    return sorted(thresholds)


def _code(feature: Feature, category: Any) -> int:
    if math.isnan(code := feature.encode(category)):
        raise unknown(f"{feature.name!r} category", category, feature.categories)
    return int(code)


def _groups(feature: Feature, parts: list[Any], present: Iterable[int]) -> list[list[int]]:
    if len(parts) > 1 and not any(map(is_list_like, parts)):
        raise GraphtreeError(
            f"Give the categories of {feature.name!r} in groups: at={[parts]!r:.80} for one branch, "
            f"or at={[[part] for part in parts]!r:.80} for a branch each."
        )
    groups = [sorted({_code(feature, value) for value in (part if is_list_like(part) else [part])}) for part in parts]
    listed: set[int] = set()
    for group in groups:
        if twice := listed.intersection(group):
            raise GraphtreeError(f"The category {feature.decode(min(twice))!r} of {feature.name!r} is in two groups.")
        listed.update(group)
    if groups.count([]) > 1:
        raise GraphtreeError(f"Only one group of {feature.name!r} may be empty: it takes missing and other values.")
    rest = [code for code in range(len(feature.categories)) if code not in listed]
    needed = len(groups) == 1 or not listed.issuperset(present)
    return [*groups, rest] if rest and needed and [] not in groups else groups
