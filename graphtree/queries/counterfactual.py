"""The fewest, then smallest, changes to a row that change its prediction.

A best-first search walks down the tree with, for each column, the set of values that would lead where it
has come. An undivided row visits each node at most once. The parts of a divided row must agree on their
changes, which is as hard as the same question of a forest: bounds on each subtree cut that search short.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError, listing
from graphtree.outcomes import find_class
from graphtree.queries.partition import mask_of
from graphtree.table import DAY, SECOND, Feature, Value
from graphtree.tree import ROOT, Split, Tree, encode_cell, leaves_reached, prediction_from, reach, row_cells

MAX_DIVIDED_STEPS = 500_000

Parts = list[tuple[float, int]]  # shares of the row, and their nodes


def counterfactual(tree: Tree, row: Any, to: Any = None, fixed: Iterable[Any] = ()) -> dict[str, Any] | None:
    """`{column: new value}`; empty if the row gets `to` already, and None if nothing gives it."""
    cells = row_cells(tree, row)
    columns = fixed if is_list_like(fixed) else () if fixed is None else [fixed]
    names = {tree.check_feature(column).name for column in columns}
    now = prediction_from(tree, leaves_reached(tree, reach(tree, cells)))
    goal = goal_of(tree, now, to)
    return {} if goal.met_by(now) else _Search(tree, cells, names, goal).run()


class _State(NamedTuple):
    """A set of a column's values is the bits of an integer: the row's own, then the others, nearest first."""

    changes: int
    distance: float
    values: dict[str, int]
    waiting: Parts  # at decisions, the heaviest last
    landed: Parts
    bounds: Floats | None  # the lowest and highest outputs within reach, once the row is divided


class _Search:
    def __init__(self, tree: Tree, cells: Mapping[str, Any], fixed: set[str], goal: ClassGoal | NumberGoal) -> None:
        self._tree, self._cells, self._fixed, self._goal = tree, cells, fixed, goal
        self._columns: dict[str, tuple[list[Alternative], Floats]] = {}
        self._outcomes: dict[int, list[tuple[int, Parts]]] = {}

    def run(self) -> dict[str, Any] | None:
        if self._tree.is_leaf(ROOT):
            return None
        order = itertools.count()
        steps = 0
        # Among equal changes, the state nearest its end goes first, so that one answer is found soon.
        queue = [((0, 0.0, 0.0, 0.0, next(order)), _State(0, 0.0, {}, [(1.0, ROOT)], [], None))]
        while queue:
            state = heapq.heappop(queue)[1]
            if not state.waiting:
                if self._goal.met_by(prediction_from(self._tree, {n: s for s, n in state.landed})):
                    return self._changes(state)
                continue
            steps += state.bounds is not None
            if steps > MAX_DIVIDED_STEPS:
                raise self._too_hard()
            for after in self._successors(state):
                bound = 0.0 if after.bounds is None else self._goal.bound(*after.bounds)
                if bound >= 0:
                    left = sum(share for share, _ in after.waiting)
                    rank = after.changes, round(after.distance, 12), left, -bound, next(order)
                    heapq.heappush(queue, (rank, after))
        return None

    def _successors(self, state: _State) -> Iterator[_State]:
        *waiting, (share, node) = state.waiting
        feature = self._tree.split(node).feature
        options = self._column(feature)[0]
        before = state.values.get(feature.name, -1)
        was = _nearest(before)
        for listed, children in self._ways(node):
            if not (values := before & listed):
                continue
            parts = [(share * part, child) for part, child in children]
            bounds = None
            now = _nearest(values)
            if state.bounds is not None or len(parts) > 1:
                bounds = sum((part * self._bounds[child] for part, child in parts), np.zeros((2, 1)))
                if state.bounds is not None:
                    bounds += state.bounds - share * self._bounds[node]
            leaves = [part for part in parts if self._tree.is_leaf(part[1])]
            yield _State(
                state.changes + (now > 0) - (was > 0),
                state.distance + options[now].distance - options[was].distance,
                state.values | {feature.name: values},
                sorted(waiting + [part for part in parts if not self._tree.is_leaf(part[1])]),
                state.landed + leaves if leaves else state.landed,
                bounds,
            )

    def _column(self, feature: Feature) -> tuple[list[Alternative], Floats]:
        if (name := feature.name) not in self._columns:
            options = [Alternative(0.0, encode_cell(feature, self._cells), None)]
            if name not in self._fixed:
                options += alternatives(feature, self._cells[name], self._splits[name])
            self._columns[name] = options, np.array([option.number for option in options], np.float64)
        return self._columns[name]

    @cached_property
    def _splits(self) -> dict[str, list[Split]]:
        by_column = defaultdict(list)
        for split in map(self._tree.split, self._tree.decisions):
            by_column[split.feature.name].append(split)
        return by_column

    def _ways(self, node: int) -> list[tuple[int, Parts]]:
        """Each way past a decision that some value takes: the set of those values, and where they go."""
        if node not in self._outcomes:
            split = self._tree.split(node)
            self._outcomes[node] = [
                (mask_of(values), [(share, child) for child, share in route])
                for route, values in split.routes(self._column(split.feature)[1]).items()
                if values.any()
            ]
        return self._outcomes[node]

    @cached_property
    def _bounds(self) -> dict[int, Floats]:
        """The lowest and highest outputs below each node, as if every decision could choose its column's value."""
        tree = self._tree
        bounds: dict[int, Floats] = {}
        for node, _ in reversed(list(tree.walk())):
            if tree.is_leaf(node):
                bounds[node] = np.array([tree.outcome.votes(tree.node(node))] * 2, np.float64)
                continue
            if tree.split(node).feature.name in self._fixed:
                ways = [to for _, to in self._ways(node)]
            else:
                ways = [[(1.0, child)] for child in tree.children(node)]
            blends = np.array([sum(share * bounds[child] for share, child in to) for to in ways])
            bounds[node] = np.array([blends[:, 0].min(axis=0), blends[:, 1].max(axis=0)])
        return bounds

    def _changes(self, state: _State) -> dict[str, Any]:
        chosen = {name: _nearest(state.values.get(name, 1)) for name in self._tree.features}
        return {name: self._columns[name][0][place].value for name, place in chosen.items() if place}

    def _too_hard(self) -> GraphtreeError:
        missing = [name for name, (_, numbers) in self._columns.items() if np.isnan(numbers[0])]
        return GraphtreeError(
            f"The row is so divided that an exact answer takes over {MAX_DIVIDED_STEPS:,} steps. "
            f"Name more columns in `fixed`{f', or give values for {listing(missing)}' if missing else ''}."
        )


def _nearest(values: int) -> int:
    return (values & -values).bit_length() - 1


class Alternative(NamedTuple):
    distance: float  # 1 for the column's whole range, for another category, and to or from missing
    number: float  # encoded
    value: Any  # as the user would write it


def alternatives(feature: Feature, cell: Any, splits: list[Split]) -> list[Alternative]:
    """The values that a cell could be changed to, nearest first. `splits` are all those that test the column."""
    number = feature.encode(cell)
    found = list((_categories if feature.has_categories else _numbers)(feature, cell, splits))
    # Leaving a value out is no advice, unless the tree itself asks whether it is there, or it stands for any other.
    if number == number and (feature.has_others or any(split.has_missing_branch for split in splits)):
        found.append(Alternative(1.0, math.nan, None))
    return sorted(found, key=lambda alternative: alternative.distance)


def _categories(feature: Feature, cell: Any, splits: list[Split]) -> Iterator[Alternative]:
    number = feature.encode(cell)
    steps = len(feature.categories) - 1
    ordered = feature.kind == "ordered category" and number == number
    # Of equals, the one that most decisions list: it is the commonest, as far as the tree can tell.
    listed = Counter(feature.decode(code) for split in splits for code in split.child_by_code)
    for value in sorted(feature.categories, key=lambda value: -listed[value]):
        if (code := feature.codes[value]) != number:
            yield Alternative(abs(code - number) / steps if ordered else 1.0, code, value)


def _numbers(feature: Feature, cell: Any, splits: list[Split]) -> Iterator[Alternative]:
    number = feature.encode(cell)
    cuts = sorted({high for split in splits for high in split.upper_ends.values()} - {math.inf})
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
    return text if isinstance(cell, str) or feature.kind == "text" else pd.Timestamp(text)


# Bounds are running sums, so they rule a goal out only by more than their rounding.
_MARGIN = 1e-7


class ClassGoal:
    def __init__(self, tree: Tree, wanted: list[Value]) -> None:
        self._wanted = set(wanted)
        self._costs = np.array(tree.costs)
        self._flags = np.array([label in self._wanted for label in tree.classes])

    def met_by(self, prediction: Any) -> bool:
        return prediction in self._wanted

    def bound(self, lowest: Floats, highest: Floats) -> float:
        """How likely probabilities within these bounds are to meet the goal: negative if none can."""
        best = (highest * self._costs)[self._flags].max(initial=-np.inf)
        rival = (lowest * self._costs)[~self._flags].max(initial=0.0)
        return float(best - rival + _MARGIN * self._costs.max())


@dataclass(frozen=True)
class NumberGoal:
    intervals: list[tuple[float, float]]

    def met_by(self, prediction: Any) -> bool:
        return any(low <= prediction <= high for low, high in self.intervals)

    def bound(self, lowest: Floats, highest: Floats) -> float:
        overlap = max(min(highest[0] - low, high - lowest[0]) for low, high in self.intervals)
        return float(overlap + _MARGIN * max(abs(lowest[0]), abs(highest[0])))


def goal_of(tree: Tree, now: Value, to: Any) -> ClassGoal | NumberGoal:
    """What `to` asks of a row whose prediction is `now`."""
    if tree.classes:
        others = [label for label in tree.classes if label != now]
        return ClassGoal(tree, others if to is None else [find_class(to, tree.classes)])
    mean = float(now)
    if to is None:
        noise = max(1e-12 * abs(mean), math.ulp(mean))
        return NumberGoal([(-math.inf, mean - noise), (mean + noise, math.inf)])
    ends = to
    if isinstance(to, Real):
        ends = (to if float(to) >= mean else None, None if float(to) > mean else to)
    if isinstance(ends, tuple | list) and len(ends) == 2:
        low, high = -math.inf if ends[0] is None else ends[0], math.inf if ends[1] is None else ends[1]
        if isinstance(low, Real) and isinstance(high, Real) and float(low) <= float(high):
            return NumberGoal([(float(low), float(high))])
    raise GraphtreeError(
        f"In regression, `to` is a number to reach or an interval such as (20, 30) or (20, None), not {to!r}."
    )
