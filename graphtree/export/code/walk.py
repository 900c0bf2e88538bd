"""The one walk of the tree that every language shares, and what each cell stands for."""

import contextlib
import math
from collections.abc import Iterable
from typing import NamedTuple, Protocol, TypeVar

from graphtree.table import Feature, Value
from graphtree.tree import ROOT, Split, Tree

Text = TypeVar("Text")


class Place(NamedTuple):
    node: int
    depth: int
    divided: int | None  # the last node on the way here, this one included, that may get only a part of a row


class Way(NamedTuple):
    """A branch as code tests it. With no categories and no bounds it lists nothing, or every value if `is_interval`."""

    place: Place  # of its child
    categories: tuple[Value, ...]
    is_interval: bool
    low: float | None  # low < x <= high, encoded; None is an open end
    high: float | None
    missing_share: float

    @property
    def lists_values(self) -> bool:
        return self.is_interval or bool(self.categories)


class Decision(NamedTuple):
    place: Place
    feature: Feature
    ways: list[Way]

    @property
    def divides(self) -> bool:
        return not any(way.missing_share == 1 for way in self.ways)

    @property
    def listed(self) -> list[Value]:
        return [category for way in self.ways for category in way.categories]


class Writer(Protocol[Text]):
    def leaf(self, place: Place) -> Text: ...
    def decision(self, decision: Decision, below: list[Text]) -> Text: ...


def written(tree: Tree, writer: Writer[Text]) -> Text:
    """The whole tree, built from the leaves up. `below` is the text of each of a decision's ways."""
    places = [Place(ROOT, 0, None)]
    decisions = {}
    for place in places:  # `places` grows during the loop.
        if not tree.is_leaf(place.node):
            decisions[place.node] = _decision(place, tree.split(place.node))
            places += [way.place for way in decisions[place.node].ways]
    texts: dict[int, Text] = {}
    for place in reversed(places):
        if decision := decisions.get(place.node):
            texts[place.node] = writer.decision(decision, [texts.pop(way.place.node) for way in decision.ways])
        else:
            texts[place.node] = writer.leaf(place)
    return texts[ROOT]


def _decision(place: Place, split: Split) -> Decision:
    ways = []
    low = None
    # Beside a share that has rounded to 1, the others are too small to count.
    is_whole = any(branch.missing_share == 1 for branch in split.branches.values())
    for child, branch in split.branches.items():
        share = float(branch.missing_share == 1) if is_whole else branch.missing_share
        below = Place(child, place.depth + 1, child if 0 < share < 1 else place.divided)
        if branch.interval is None:
            ways.append(Way(below, branch.categories, False, None, None, share))
        else:
            high = None if split.upper_ends[child] == math.inf else split.upper_ends[child]
            ways.append(Way(below, (), True, low, high, share))
            low = high
    return Decision(place, split.feature, ways)


def aliases(feature: Feature, more: Iterable[Value] = ()) -> list[tuple[Value, Value]]:
    """The texts, numbers and bools that stand for a category other than themselves, each with that category.

    `Feature.encode` is asked about each, so that no language has to repeat its rules. `more` are also tried.
    """
    cells: list[Value] = [*feature.by_text, *more, True, False, 1, 0]
    for text in feature.by_text:
        with contextlib.suppress(ValueError):
            if math.isfinite(float(text)):
                cells.append(int(text) if text.removeprefix("-").isdigit() else float(text))
    found = {}
    for cell in cells:
        if not math.isnan(code := feature.encode(cell)) and _identity(cell) != _identity(feature.decode(code)):
            found[_identity(cell)] = (cell, feature.decode(code))
    return list(found.values())


def _identity(cell: Value) -> tuple[bool, Value]:
    """A key that tells True from 1, as Python's own equality does not."""
    return isinstance(cell, bool), cell
