"""Where two trees predict differently: both are walked at once, and the regions that result are merged."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Flags, Ints
from graphtree.errors import GraphtreeError, warn
from graphtree.queries.partition import Partition, Route, mask_of
from graphtree.table import Value, as_frame
from graphtree.tree import ROOT, Tree, class_array, find_columns, prediction_from, rule_text

MAX_STEPS = 200_000


class _Region(NamedTuple):
    """The rows whose cell in each column is in its mask. A column that is absent may hold anything."""

    masks: dict[str, int]
    predictions: tuple[Value, ...]
    rows: Ints


class _TooManyStepsError(GraphtreeError):
    pass


def compare(tree: Tree, other: Tree, X: Any = None) -> pd.DataFrame:
    if tree.task != other.task:
        raise GraphtreeError(
            f"One is a {tree.task} tree and the other a {other.task} tree, so they cannot be compared."
        )
    overlay = _Overlay((tree, other), X)
    try:
        regions, names_gaps = overlay.regions()
    except _TooManyStepsError:
        if X is None:
            raise
        warn("The trees overlap in too many regions to list them all, so only those that hold rows are listed.")
        regions, names_gaps = overlay.regions(only_with_rows=True)
    columns: dict[str, Any] = {"rule": pd.array([overlay.rule(region, names_gaps) for region in regions], object)}
    for side, name in enumerate(("prediction", "other_prediction")):
        predictions = [region.predictions[side] for region in regions]
        columns[name] = class_array(predictions) if predictions else np.empty(0, object if tree.classes else float)
    if not tree.classes:
        columns["difference"] = columns["other_prediction"] - columns["prediction"]
    table = pd.DataFrame(columns)
    if X is None:
        return table
    rows = np.array([len(region.rows) for region in regions], np.int64)
    table = table.assign(rows=rows, share=rows / overlay.size)
    return table.sort_values("rows", ascending=False, kind="stable", ignore_index=True)


class _Overlay:
    def __init__(self, trees: tuple[Tree, Tree], X: Any) -> None:
        self._trees = trees
        self.size = 0
        columns: dict[str, Any] = {feature.name: None for tree in trees for feature in tree.tested}
        if X is not None:
            frame = as_frame(X)
            if not frame.shape[0]:
                raise GraphtreeError("The table has no rows.")
            self.size = frame.shape[0]
            for tree in trees:
                positions = find_columns(tree, frame, tree.tested)
                columns |= {each.name: frame.column(at) for each, at in zip(tree.tested, positions, strict=True)}
        self._partitions = {name: Partition(name, trees, column) for name, column in columns.items()}
        self._routes: dict[tuple[int, int], list[tuple[Route, int, Flags]]] = {}
        numbers: dict[Hashable, int] = {}
        self._shapes = [_shapes(tree, numbers) for tree in trees]

    def regions(self, only_with_rows: bool = False) -> tuple[list[_Region], bool]:
        """Also whether they are those of unexpected gaps, which are sought only if the trees differ nowhere else."""
        expected = {name: partition.expected for name, partition in self._partitions.items()}
        every = {name: partition.every for name, partition in self._partitions.items()}
        if found := list(self._differences(expected, only_with_rows)):
            return self._merged(found, expected), False
        return self._merged(list(self._differences(every, only_with_rows)) if every != expected else [], every), True

    def rule(self, region: _Region, names_gaps: bool) -> str:
        conditions = {name: self._partitions[name].condition(mask, names_gaps) for name, mask in region.masks.items()}
        return rule_text(conditions, self._trees[0].language)

    def _differences(self, whole: dict[str, int], only_with_rows: bool) -> Iterator[_Region]:
        # With each region goes, for each tree, the share of a row there that is at each node.
        stack: list[tuple[dict[str, int], list[dict[int, float]], Ints]] = [
            ({}, [{ROOT: 1.0}, {ROOT: 1.0}], np.arange(self.size))
        ]
        steps = 0
        while stack:
            masks, places, rows = stack.pop()
            if (only_with_rows and not len(rows)) or self._are_alike(places):
                continue
            if (steps := steps + 1) > MAX_STEPS and not only_with_rows:
                raise _TooManyStepsError(
                    f"The trees overlap in too many regions to list: it would take over {MAX_STEPS:,} steps. "
                    "Give a table, to list those that hold its rows."
                )
            if (step := self._next_decision(places)) is None:
                predictions = tuple(map(prediction_from, self._trees, places))
                if not self._trees[0].outcome.are_alike(*predictions):
                    yield _Region(masks, predictions, rows)
                continue
            side, node = step
            name = self._trees[side].split(node).feature.name
            cells = self._partitions[name].cell_of_row[rows]
            for route, mask, takes in reversed(self._routes_at(side, node)):
                if mask := mask & masks.get(name, whole[name]):
                    moved = list(places)
                    moved[side] = places[side] | {child: share * places[side][node] for child, share in route}
                    del moved[side][node]
                    stack.append((masks | {name: mask}, moved, rows[takes[cells]]))

    def _next_decision(self, places: list[dict[int, float]]) -> tuple[int, int] | None:
        """The tallest subtree opens first, so the trees keep in step and a part that they share is seen to be alike."""
        waiting = [
            (self._shapes[side][node].height, -side, node)
            for side, nodes in enumerate(places)
            for node in nodes
            if node in self._trees[side].decisions
        ]
        if not waiting:
            return None
        _, side, node = max(waiting)
        return -side, node

    def _routes_at(self, side: int, node: int) -> list[tuple[Route, int, Flags]]:
        if (side, node) not in self._routes:
            split = self._trees[side].split(node)
            routes = self._partitions[split.feature.name].routes(side, split)
            self._routes[side, node] = [(route, mask_of(cells), cells) for route, cells in routes.items()]
        return self._routes[side, node]

    def _are_alike(self, places: list[dict[int, float]]) -> bool:
        own, others = (
            sorted((shapes[node].number, share) for node, share in nodes.items())
            for shapes, nodes in zip(self._shapes, places, strict=True)
        )
        return own == others

    def _merged(self, regions: list[_Region], whole: dict[str, int]) -> list[_Region]:
        """Unites regions that have the same predictions and differ in one column, until no more can be."""
        count = None
        while len(regions) != count:
            count = len(regions)
            for name in reversed(self._partitions):
                groups: dict[Hashable, list[_Region]] = {}
                for region in regions:
                    rest = frozenset(
                        pair for pair in region.masks.items() if pair[0] != name and pair[1] != whole[pair[0]]
                    )
                    groups.setdefault((region.predictions, rest), []).append(region)
                regions = [each for group in groups.values() for each in self._united(group, name)]
        return [
            region._replace(masks={name: mask for name, mask in region.masks.items() if mask != whole[name]})
            for region in regions
        ]

    def _united(self, group: list[_Region], name: str) -> list[_Region]:
        if len(group) == 1:
            return group
        partition = self._partitions[name]
        rows = np.concatenate([region.rows for region in group])
        masks = partition.joined(region.masks[name] for region in group)
        return [
            _Region(group[0].masks | {name: mask}, group[0].predictions, rows[partition.holds(mask, rows)])
            for mask in masks
        ]


class _Shape(NamedTuple):
    number: int  # shared by subtrees that read and answer every row alike
    height: int


def _shapes(tree: Tree, numbers: dict[Hashable, int]) -> dict[int, _Shape]:
    """`numbers` holds those given so far, to either tree."""
    readings = {
        feature.name: numbers.setdefault(
            (feature.name, feature.kind, feature.float32, feature.spellings, feature.missing_markers), len(numbers)
        )
        for feature in tree.tested
    }
    deciding = (*tree.classes, *tree.decision_costs)
    shapes: dict[int, _Shape] = {}
    for node, _ in reversed(list(tree.walk())):
        below = [shapes[child] for child in tree.children(node)]
        key: Hashable
        if below:
            split = tree.split(node)
            tests = tuple(branch[1:] for branch in split.branches.values())
            key = (readings[split.feature.name], tests, tuple(below))
        else:
            key = (tree.node(node).prediction, tuple(tree.node(node).outputs), deciding)
        height = max((each.height + 1 for each in below), default=0)
        shapes[node] = _Shape(numbers.setdefault(key, len(numbers)), height)
    return shapes
