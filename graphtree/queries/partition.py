"""A column's values, parted into the cells within which two trees cannot tell one value from another."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Flags, Floats, Ints
from graphtree.errors import GraphtreeError, listing
from graphtree.table import Feature, Kind, Value, distinct, encode_column, in_order
from graphtree.tree import Condition, Route, Split, Tree


class Partition:
    """The cells are intervals or categories, and last the values that no branch lists. A set of them is a bit mask.

    `column` holds the rows' values, if there are rows.
    """

    def __init__(self, name: str, trees: Sequence[Tree], column: "pd.Series[Any] | None") -> None:
        self._features = {
            side: feature for side, tree in enumerate(trees) for feature in tree.tested if feature.name == name
        }
        features = list(self._features.values())
        if len(kinds := {feature.kind for feature in features if not feature.has_categories}) > 1:
            raise GraphtreeError(f"The two trees take column {name!r} for different kinds: {listing(sorted(kinds))}.")
        self._feature = features[0]
        self._ends: list[float] = []  # of the intervals, encoded
        self._values: dict[int, Floats] = {}  # for each tree, a value in each cell as it encodes it
        self.cell_of_row: Ints = np.empty(0, np.int64)
        if any(feature.has_categories for feature in features):
            self._part_categories(column)
        else:
            self._part_numbers(trees, column)
        self._missing_cell = len(next(iter(self._values.values()))) - 1
        has_others = self._feature.has_others  # They share the cell of the missing values.
        has_missing = any(feature.has_missing for feature in features)
        has_missing |= not has_others and bool((self.cell_of_row == self._missing_cell).any())
        self._feature = replace(self._feature, has_missing=has_missing)
        self.every = (2 << self._missing_cell) - 1
        # Missing values are spoken of only where there were some.
        self.expected = self.every if has_missing or has_others else self.every >> 1

    def _part_categories(self, column: "pd.Series[Any] | None") -> None:
        features = self._features.values()
        positions, found = (np.empty(0, np.int64), []) if column is None else distinct(column, self._feature.name)

        has_others = any(feature.has_others for feature in features)

        def key(value: Value) -> object:
            """Spellings of one category share a cell. In a column of few, one that neither tree knows has its own."""
            if all(feature.means_missing(value) for feature in features):
                return None
            codes = tuple(code if (code := feature.encode(value)) == code else None for feature in features)
            is_listed = any(
                each.has_categories and code is not None for each, code in zip(features, codes, strict=True)
            )
            return codes if is_listed else None if has_others else value

        named: dict[object, Value] = {}
        for value in (*(category for feature in features for category in feature.categories), *in_order(set(found))):
            named.setdefault(key(value), value)
        named.pop(None, None)
        cell_of = {each: cell for cell, each in enumerate([*named, None])}
        self.cell_of_row = np.array([*(cell_of[key(value)] for value in found), len(named)], np.int64)[positions]
        categories = tuple(named.values())
        for side, feature in self._features.items():
            self._values[side] = np.array([*map(feature.encode, categories), np.nan])
        is_ordered = all(each.kind == "ordered category" and each.categories == categories for each in features)
        kind: Kind = "ordered category" if is_ordered else "category"
        self._feature = Feature(self._feature.name, kind, categories, has_others=has_others)

    def _part_numbers(self, trees: Sequence[Tree], column: "pd.Series[Any] | None") -> None:
        thresholds = {math.inf: math.inf}  # by the greatest value that passes each
        for side, feature in self._features.items():
            for split in map(trees[side].split, trees[side].decisions):
                if split.feature.name == feature.name:
                    highs = (branch.interval[1] for branch in split.branches.values() if branch.interval)
                    thresholds |= {feature.limit(high): high for high in highs}
        # A number such as -99 that is missing to just one of the trees needs a cell to itself.
        marked = [set(feature.marked_numbers) for feature in self._features.values()]
        for number in set.union(*marked) - set.intersection(*marked):
            thresholds |= {end: end for end in (math.nextafter(number, -math.inf), number)}
        limits = sorted(thresholds)
        self._ends = [-math.inf, *(thresholds[limit] for limit in limits)]
        for side, feature in self._features.items():
            self._values[side] = np.append(np.where(np.isin(limits, feature.marked_numbers), np.nan, limits), np.nan)
        if column is not None:
            values = np.fmax.reduce([encode_column(column, feature)[0] for feature in self._features.values()])
            self.cell_of_row = np.searchsorted(limits, np.asarray(values))  # NaN sorts past the last interval.

    def routes(self, side: int, split: Split) -> dict[Route, Flags]:
        """The ways that rows go at a decision of one of the trees, each with the cells that go that way."""
        return split.routes(self._values[side])

    def holds(self, mask: int, rows: Ints) -> Flags:
        """Whether each of these rows is in one of the cells."""
        packed = np.frombuffer(mask.to_bytes(self._missing_cell // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, bitorder="little").astype(np.bool_)[self.cell_of_row[rows]]

    def joined(self, masks: Iterable[int]) -> list[int]:
        """Disjoint sets of cells, united as far as one condition can say."""
        whole = sum(masks)
        if self._feature.has_categories:
            return [whole]
        missing = whole & 1 << self._missing_cell
        rest = whole - missing
        runs = []
        while rest:
            # Adding the lowest bit carries through its run of ones.
            runs.append(rest & ~(rest + (rest & -rest)))
            rest -= runs[-1]
        return [runs[0] | missing, *runs[1:]] if runs else [missing]

    def condition(self, mask: int, names_missing: bool) -> Condition:
        feature = replace(self._feature, has_missing=True) if names_missing else self._feature
        missing, values = divmod(mask, 1 << self._missing_cell)
        if feature.has_categories:
            passing = {value: 1.0 for cell, value in enumerate(feature.categories) if values >> cell & 1}
            return Condition(feature, passing, math.inf, -math.inf, missing)
        if not values:
            return Condition(feature, {}, math.inf, -math.inf, missing)
        first = (values & -values).bit_length() - 1
        return Condition(feature, {}, self._ends[first], self._ends[values.bit_length()], missing)


def mask_of(cells: Flags) -> int:
    return int.from_bytes(np.packbits(cells, bitorder="little").tobytes(), "little")
