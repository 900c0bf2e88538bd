"""Where two trees predict differently: both are walked at once, and the regions that result are merged."""

import math
from collections import deque
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Flags, Ints
from graphtree.errors import GraphtreeError, warn
from graphtree.queries.partition import Partition, mask_of
from graphtree.table import Value, as_frame
from graphtree.text import with_article
from graphtree.tree import ROOT, Route, Tree, blended_outputs, find_columns, heaviest_leaf, prediction_from, rule_text

MAX_STEPS = 200_000


class _Answer(NamedTuple):
    """What a tree gives the rows of a region."""

    prediction: Value
    probability: float  # of the event; 0 if neither tree has one
    action: str | None


class _Region(NamedTuple):
    """The rows whose cell in each column is in its mask. A column that is absent may hold anything."""

    masks: dict[str, int]
    answers: tuple[_Answer, ...]
    rows: Ints
    depth: int = 0  # the number of decisions that it was found after


class _Step(NamedTuple):
    """A region that is yet to be looked into."""

    masks: dict[str, int]
    places: list[dict[int, float]]  # for each tree, the share of a row here that is at each node
    rows: Ints
    depth: int = 0


class _Parted(NamedTuple):
    """A region whose parts are being looked into."""

    step: _Step
    start: int  # the number of regions found before them
    parts: int

    def rejoin(self, found: list[_Region]) -> None:
        """Put the whole in place of its parts, if each was found whole and all have the same answers."""
        if len(found) - self.start == self.parts:
            parts = found[self.start :]
            if all(part.answers == parts[0].answers and part.depth == self.step.depth + 1 for part in parts):
                found[self.start :] = [_Region(self.step.masks, parts[0].answers, self.step.rows, self.step.depth)]


class _TooManyStepsError(GraphtreeError):
    pass


def compare(tree: Tree, other: Tree, X: Any = None) -> pd.DataFrame:
    if tree.task != other.task:
        raise GraphtreeError(
            f"One is {with_article(tree.task)} tree and the other {with_article(other.task)} tree, "
            "so they cannot be compared."
        )
    overlay = _Overlay((tree, other), X)
    try:
        regions, names_missing = overlay.regions()
    except _TooManyStepsError:
        if X is None:
            raise
        warn("The trees overlap in too many regions to list them all, so only those that hold rows are listed.")
        regions, names_missing = overlay.regions(only_with_rows=True)
    columns: dict[str, Any] = {"rule": pd.array([overlay.rule(region, names_missing) for region in regions], object)}
    for side, (name, each) in enumerate({"prediction": tree, "other_prediction": other}.items()):
        predictions = [region.answers[side].prediction for region in regions]
        columns[name] = each.outcome.predictions(each.outcome.guesses(predictions))
    if not tree.classes:
        columns["difference"] = columns["other_prediction"] - columns["prediction"]
    elif overlay.event is not None:
        for side, name in enumerate(("probability", "other_probability")):
            columns[name] = np.array([region.answers[side].probability for region in regions], np.float64)
        columns["difference"] = columns["other_probability"] - columns["probability"]
    for side, name in enumerate(("action", "other_action")) if tree.has_actions or other.has_actions else ():
        columns[name] = pd.Series([region.answers[side].action for region in regions], dtype=object)
    table = pd.DataFrame(columns)
    if X is None:
        return table
    rows = np.array([len(region.rows) for region in regions], np.int64)
    table = table.assign(rows=rows, share=rows / overlay.size)
    return table.sort_values("rows", ascending=False, kind="stable", ignore_index=True)


class _Overlay:
    def __init__(self, trees: tuple[Tree, Tree], X: Any) -> None:
        self._trees = trees
        self.event = next((tree.positive for tree in trees if tree.positive is not None), None)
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
        """The regions, and whether they are of unexpected missing values, which are sought only if no others are."""
        expected = {name: partition.expected for name, partition in self._partitions.items()}
        every = {name: partition.every for name, partition in self._partitions.items()}
        if found := self._differences(expected, only_with_rows):
            return _merged(found, self._partitions, expected), False
        found = self._differences(every, only_with_rows) if every != expected else []
        return _merged(found, self._partitions, every), True

    def rule(self, region: _Region, names_missing: bool) -> str:
        conditions = {
            name: self._partitions[name].condition(mask, names_missing) for name, mask in region.masks.items()
        }
        return rule_text(conditions, self._trees[0].language)

    def _differences(self, whole: dict[str, int], only_with_rows: bool) -> list[_Region]:
        found: list[_Region] = []
        stack: list[_Step | _Parted] = [_Step({}, [{ROOT: 1.0}, {ROOT: 1.0}], np.arange(self.size))]
        steps = 0
        while stack:
            if isinstance(step := stack.pop(), _Parted):
                step.rejoin(found)
                continue
            if (only_with_rows and not len(step.rows)) or self._are_alike(step.places):
                continue
            if (steps := steps + 1) > MAX_STEPS and not only_with_rows:
                raise _TooManyStepsError(
                    f"The trees overlap in too many regions to list: it would take over {MAX_STEPS:,} steps. "
                    "Give a table, to list those that hold its rows."
                )
            if decision := self._next_decision(step.places):
                parts = list(self._parts(step, *decision, whole))
                stack += [_Parted(step, len(found), len(parts)), *reversed(parts)]
            else:
                own, other = map(self._answer, self._trees, step.places)
                if not self._agree(own, other):
                    found.append(_Region(step.masks, (own, other), step.rows, step.depth))
        return found

    def _parts(self, step: _Step, side: int, node: int, whole: dict[str, int]) -> Iterator[_Step]:
        """A region, parted by one decision of one of the trees."""
        masks, places, rows, depth = step
        name = self._trees[side].split(node).feature.name
        cells = self._partitions[name].cell_of_row[rows]
        for route, mask, takes in self._routes_at(side, node):
            if mask := mask & masks.get(name, whole[name]):
                moved = list(places)
                moved[side] = places[side] | {child: share * places[side][node] for child, share in route}
                del moved[side][node]
                yield _Step(masks | {name: mask}, moved, rows[takes[cells]], depth + 1)

    def _answer(self, tree: Tree, leaves: dict[int, float]) -> _Answer:
        has_event = self.event in tree.classes
        probability = blended_outputs(tree, leaves)[tree.classes.index(self.event)] if has_event else 0.0  # type: ignore[arg-type]
        return _Answer(prediction_from(tree, leaves), probability, tree.node(heaviest_leaf(leaves)).action)

    def _agree(self, own: _Answer, other: _Answer) -> bool:
        is_as_likely = math.isclose(own.probability, other.probability, rel_tol=1e-12)
        is_alike = self._trees[0].outcome.are_alike(own.prediction, other.prediction)
        return is_alike and is_as_likely and own.action == other.action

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


def _merged(regions: list[_Region], partitions: dict[str, Partition], whole: dict[str, int]) -> list[_Region]:
    """Unites regions that have the same answers and differ in one column, until no more can be.

    Each region is filed under every column that it tests, by all else that it has. Only a file that has gained a
    region is looked at again, so the time is in step with the regions.
    """
    live: dict[int, _Region] = {}  # by the place of its first part
    files: dict[Hashable, dict[int, _Region]] = {}
    waiting: deque[tuple[str, dict[int, _Region]]] = deque()

    def add(place: int, region: _Region) -> None:
        masks = {name: mask for name, mask in region.masks.items() if mask != whole[name]}
        live[place] = region = region._replace(masks=masks)
        tests = frozenset(masks.items())
        for name, mask in reversed(masks.items()):
            file = files.setdefault((region.answers, name, tests - {(name, mask)}), {})
            file[place] = region
            if len(file) > 1:
                waiting.append((name, file))

    for place, region in enumerate(regions):
        add(place, region)
    while waiting:
        name, file = waiting.popleft()
        group = {place: region for place, region in sorted(file.items()) if live.get(place) is region}
        masks = partitions[name].joined(region.masks[name] for region in group.values()) if len(group) > 1 else []
        if 0 < len(masks) < len(group):
            first, rows = group[min(group)], np.concatenate([live.pop(place).rows for place in group])
            file.clear()
            for place, mask in zip(group, masks, strict=False):
                add(place, _Region(first.masks | {name: mask}, first.answers, rows[partitions[name].holds(mask, rows)]))
    return [live[place] for place in sorted(live)]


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
            key = (tree.node(node).prediction, tuple(tree.node(node).outputs), deciding, tree.node(node).action)
            # Of a divided row's equally heavy leaves, the lowest id gives the action.
            key = (key, node) if tree.has_actions and tree.divides_rows else key
        height = max((each.height + 1 for each in below), default=0)
        shapes[node] = _Shape(numbers.setdefault(key, len(numbers)), height)
    return shapes
