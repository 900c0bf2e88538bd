"""The fewest, then smallest, changes to a row that change its prediction.

A best-first search walks down the tree with, for each column, the set of values that would lead where it
has come. An undivided row visits each node at most once. The parts of a divided row must agree on their
changes, which is as hard as the same question of a forest: bounds on each subtree cut that search short.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pandas.api.types import is_list_like

from graphtree.errors import GraphtreeError, listing
from graphtree.kernels.compiling import Flags, Floats
from graphtree.queries.alternatives import Alternative, alternatives
from graphtree.queries.goals import ClassGoal, NumberGoal, goal_of
from graphtree.table.schema import Feature
from graphtree.tree.model import ROOT, Attributes, Tree
from graphtree.tree.single_row import encode_cell, leaves_reached, prediction_from, reach, row_cells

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
        order, steps = itertools.count(), 0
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
                promise = 0.0 if after.bounds is None else self._goal.promise(*after.bounds)
                if promise >= 0:
                    left = sum(share for share, _ in after.waiting)
                    rank = after.changes, round(after.distance, 12), left, -promise, next(order)
                    heapq.heappush(queue, (rank, after))
        return None

    def _successors(self, state: _State) -> Iterator[_State]:
        *waiting, (share, node) = state.waiting
        feature = self._tree.feature_at(node)
        options, before = self._column(feature)[0], state.values.get(feature.name, -1)
        was = _nearest(before)
        for listed, children in self._ways(node):
            if not (values := before & listed):
                continue
            parts, bounds, now = [(share * part, child) for part, child in children], None, _nearest(values)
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
                options += alternatives(feature, self._cells[name], self._edges[name])
            self._columns[name] = options, np.array([option.number for option in options], np.float64)
        return self._columns[name]

    @cached_property
    def _edges(self) -> dict[str, list[Attributes]]:
        edges = defaultdict(list)
        for node, _, edge in self._tree.graph.edges(data=True):
            edges[self._tree.node(node)["feature"]].append(edge)
        return edges

    def _ways(self, node: int) -> list[tuple[int, Parts]]:
        """Each way past a decision that some value takes: the set of those values, and where they go."""
        if node not in self._outcomes:
            feature, branches = self._tree.feature_at(node), self._tree.branches(node)
            numbers = self._column(feature)[1]
            ways, unlisted = [], np.ones(len(numbers), np.bool_)
            for child, edge in branches:
                if "values" in edge:
                    taken = np.isin(numbers, [feature.codes[value] for value in edge["values"]])
                else:
                    high = math.inf if edge["high"] is None else feature.encode(edge["high"])
                    taken = unlisted & (numbers <= high)
                unlisted &= ~taken
                ways.append((_bits(taken), [(1.0, child)]))
            divided = [(edge["missing_share"], child) for child, edge in branches if edge["missing_share"]]
            ways = [(bits | _bits(unlisted) if to == divided else bits, to) for bits, to in ways]
            ways += [(_bits(unlisted), divided)] if len(divided) > 1 else []
            self._outcomes[node] = [(bits, to) for bits, to in ways if bits]
        return self._outcomes[node]

    @cached_property
    def _bounds(self) -> dict[int, Floats]:
        """Below each node, as if every decision could choose its column's value anew."""
        tree, bounds = self._tree, dict[int, Floats]()
        for node, _ in reversed(list(tree.walk())):
            attributes = tree.node(node)
            if tree.is_leaf(node):
                outputs = [attributes["probabilities"][label] for label in tree.classes]
                bounds[node] = np.array([outputs or [attributes["prediction"]]] * 2, np.float64)
                continue
            if attributes["feature"] in self._fixed:
                ways = [to for _, to in self._ways(node)]
            else:
                ways = [[(1.0, child)] for child, _ in tree.branches(node)]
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


def _bits(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _nearest(values: int) -> int:
    return (values & -values).bit_length() - 1
