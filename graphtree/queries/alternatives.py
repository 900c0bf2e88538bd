"""The values that one cell of a row could be changed to: one for each way that the tree can treat it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import pandas as pd

from graphtree.table.schema import Feature
from graphtree.table.values import DAY, SECOND
from graphtree.tree.model import Attributes


class Alternative(NamedTuple):
    distance: float  # 1 for the column's whole range, for another category, and to or from missing
    number: float  # encoded
    value: Any  # as the user would write it


def alternatives(feature: Feature, cell: Any, edges: list[Attributes]) -> list[Alternative]:
    """Nearest first. `edges` are all those that test the column."""
    number = feature.encode(cell)
    found = list((_categories if feature.has_categories else _numbers)(feature, cell, edges))
    # Leaving a value out is no advice, unless the tree itself asks whether it is there.
    if number == number and any(edge.get("values") == [] for edge in edges):
        found.append(Alternative(1.0, math.nan, None))
    return sorted(found, key=lambda alternative: alternative.distance)


def _categories(feature: Feature, cell: Any, edges: list[Attributes]) -> Iterator[Alternative]:
    number, steps = feature.encode(cell), len(feature.categories) - 1
    ordered = feature.kind == "ordered category" and number == number
    # Of equals, the one that most decisions list: it is the commonest, as far as the tree can tell.
    listed = Counter(value for edge in edges for value in edge["values"])
    for value in sorted(feature.categories, key=lambda value: -listed[value]):
        if (code := feature.codes[value]) != number:
            yield Alternative(abs(code - number) / steps if ordered else 1.0, code, value)


def _numbers(feature: Feature, cell: Any, edges: list[Attributes]) -> Iterator[Alternative]:
    number = feature.encode(cell)
    cuts = sorted({feature.encode(edge["high"]) for edge in edges if edge.get("high") is not None})
    finite = [end for end in (*cuts, number) if math.isfinite(end)] or [0.0]
    least, most = feature.range or (min(finite), max(finite))
    span = min(most - least, 1e308) or abs(most) or 1.0
    start = least / 2 + most / 2 if number != number else min(max(number, min(finite)), max(finite))
    unit = DAY if feature.kind == "date" else 1
    whole = feature.whole if feature.range else isinstance(cell, Integral) or feature.kind == "date"
    whole = whole and not (math.isfinite(number) and number % unit)
    for low, high in pairwise([-math.inf, *cuts, math.inf]):
        if low < number <= high or number == low == -math.inf:
            continue
        bottom, top = math.nextafter(low, math.inf), high
        if feature.range and bottom <= most and least <= top:
            bottom, top = max(bottom, least), min(top, most)
        nearest = min(max(start, bottom), top)
        steps = [unit] if whole else [SECOND, 1] if feature.kind == "date" else _decimals(nearest, span)
        new = _on_grid(nearest, bottom, top, steps)
        if new is not None or not whole:
            new = nearest if new is None else new
            distance = abs(new - start) / span + (number != number)
            yield Alternative(distance, new, _written(feature, cell, new, whole))


def _decimals(near: float, span: float) -> Iterator[Fraction]:
    """Powers of ten, downward from one that is small beside both the column's range and the value."""
    size = span / 100 if abs(near) < 1e-300 else min(span / 100, abs(near) / 10)
    first = math.floor(math.log10(max(size, 1e-300)))
    return (Fraction(10) ** power for power in range(first, first - 17, -1))


def _on_grid(nearest: float, bottom: float, top: float, steps: Iterable[Fraction | int]) -> float | None:
    """The closest multiple from `bottom` to `top` of the first step that has one."""
    for step in steps if abs(nearest) < 1e300 else ():
        below = math.floor(Fraction(nearest) / step)
        multiples = (float(count * step) for count in (below, below + 1))
        if inside := [number for number in multiples if bottom <= number <= top]:
            return min(inside, key=lambda number: abs(number - nearest))
    return None


def _written(feature: Feature, cell: Any, number: float, whole: bool) -> Any:
    if feature.kind == "number":
        return int(number) if whole else number
    text = str(feature.decode(number))
    return text if isinstance(cell, str) else pd.Timestamp(text)
