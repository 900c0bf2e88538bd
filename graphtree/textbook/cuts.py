"""Every way to split a node's rows on one column, listed as one would by hand.

The grower's search passes over most of them, so it cannot tell.
"""

from collections.abc import Iterator
from enum import Enum
from itertools import combinations

import numpy as np

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.split_rules import SLACK
from graphtree.kernels.split_search import balanced_side
from graphtree.language import phrase
from graphtree.learning.candidates import Candidate
from graphtree.learning.problem import Problem
from graphtree.learning.thresholds import thresholds_between
from graphtree.outcomes import WEIGHT
from graphtree.table import Table

# Up to this many categories, every subset is listed even where their order would do, as the books list them.
_FEW_CATEGORIES = 6


class Obstacle(Enum):
    """Why the grower may not make a split."""

    TOO_SMALL = phrase("a branch is too small")
    NOT_MONOTONE = phrase("against the monotone constraint")


# One threshold or grouping, with what forbids it. Where missing values go whole to one side, it is there for each side.
Cut = list[tuple[Candidate, Obstacle | None]]


class NodeRows:
    """The rows at a node, with their weights there and the node's statistics."""

    def __init__(self, problem: Problem, table: Table, rows: Ints, weights: Floats, stats: Floats) -> None:
        self._problem = problem
        self._table = table
        self._rows = rows
        self._weights = weights
        self._stats = stats
        self._outcome = problem.outcome.near(stats)

    def count_values(self, column: int) -> int:
        return len(self._runs(column)[1])

    def forbidden_cuts(self, column: int) -> list[Cut]:
        """The cuts of a column in which the grower found no split. Most such have one value, which is quick to see."""
        values = self._table.values[self._rows, column]
        return [] if (values == values[0]).all() else list(self.cuts(column))

    def count_thresholds(self, column: int) -> int:
        """The thresholds that leave enough rows on each side, which are what C4.5 charges for."""
        known, _, runs = self._runs(column)
        below = np.cumsum(np.bincount(runs, self._weights[known]))
        if len(below) < 2:
            return 0
        return int((np.minimum(below, below[-1] - below)[:-1] >= self._least_side(below[-1]) - SLACK).sum())

    def cuts(self, column: int) -> Iterator[Cut]:
        """Thresholds upward, subsets by size, or the one split with a branch for each category."""
        recipe, feature = self._problem.recipe, self._problem.features[column]
        known, values, runs = self._runs(column)
        sums = self._sums(known, runs, len(values))
        missing = self._sums(~known, np.zeros((~known).sum(), np.int64), 1)[0]
        places_missing = not known.all() and not recipe.divide_missing
        if feature.kind == "category" and not recipe.subsets:
            if len(values) > 1:
                full = sums[:, WEIGHT] >= recipe.min_leaf - SLACK
                fits = full.sum() >= 2 and (recipe.quinlan or recipe.min_leaf <= 1 or full.all())
                whole = Candidate(feature, None, None, self._outcome.stats_of_sums(sums), self._stats)
                yield [(whole, None if fits else Obstacle.TOO_SMALL)]
            return
        if not len(values):
            return

        total = sums.sum(axis=0)
        least = recipe.min_leaf if feature.kind == "category" else self._least_side(total[WEIGHT])

        def cut(left: Floats, threshold: float | None, inside: Flags | None, only_missing: bool) -> Cut:
            masks = () if inside is None else (inside, ~inside)
            groups = [[feature.decode(code) for code in values[mask]] for mask in masks] or None
            sides = [[left, total - left]]
            if places_missing:
                sides = [[left, total - left + missing], [left + missing, total - left]][: 1 if only_missing else 2]
            ways = []
            for pair in map(np.array, sides):
                obstacle = None
                if pair[:, WEIGHT].min() < least - SLACK:
                    obstacle = Obstacle.TOO_SMALL
                elif not only_missing and self._runs_against(column, pair):
                    obstacle = Obstacle.NOT_MONOTONE
                branches = self._outcome.stats_of_sums(pair)
                ways.append((Candidate(feature, threshold, groups, branches, self._stats), obstacle))
            return ways

        if feature.kind == "category":
            for inside in self._subsets(sums):
                yield cut(sums[inside].sum(axis=0), None, inside, only_missing=False)
            if places_missing:
                yield cut(total, None, np.ones(len(values), np.bool_), only_missing=True)
            return
        neighbours = np.column_stack([values, np.append(values[1:], np.nan)])[: len(values) - (not places_missing)]
        thresholds = thresholds_between(self._problem, self._table.values, np.full(len(neighbours), column), neighbours)
        for left, threshold in zip(np.cumsum(sums, axis=0), thresholds.tolist(), strict=False):
            yield cut(left, threshold, None, only_missing=threshold == np.inf)

    def _runs(self, column: int) -> tuple[Flags, Floats, Ints]:
        """Which rows have a value, the distinct values, and which of them each such row has."""
        values = self._table.values[self._rows, column].astype(np.float64)
        known = ~np.isnan(values)
        distinct, runs = np.unique(values[known], return_inverse=True)
        return known, distinct, runs

    def _sums(self, rows: Flags, runs: Ints, count: int) -> Floats:
        return self._outcome.sums(self._table.y[self._rows[rows]], runs, count, None, self._weights[rows])

    def _outputs(self, sums: Floats, output: int) -> Floats:
        """Each group's rate of a class, or its mean."""
        return np.nan_to_num(self._outcome.estimates(sums)[:, output])

    def _least_side(self, known_weight: float) -> float:
        recipe = self._problem.recipe
        if not recipe.quinlan:
            return recipe.min_leaf
        return max(recipe.min_leaf, balanced_side(known_weight, self._outcome.width))

    def _runs_against(self, column: int, pair: Floats) -> bool:
        if column not in self._problem.directions:
            return False
        left, right = self._outputs(pair, self._problem.event)
        return bool(self._problem.directions[column] * (right - left) < 0)

    def _subsets(self, sums: Floats) -> Iterator[Flags]:
        """Each subset, as the categories beside the first. Many are cut only in the order of their means or rates."""
        count, classes = len(sums), len(self._problem.classes)
        if count <= (self._problem.recipe.all_subsets_up_to if classes > 2 else _FEW_CATEGORIES):
            parts = [part for size in range(1, count // 2 + 1) for part in combinations(range(count), size)]
        else:
            labels = range(classes if classes > 2 else 1)
            orders = [np.argsort(self._outputs(sums, label), kind="stable").tolist() for label in labels]
            parts = [tuple(order[:size]) for order in orders for size in range(1, count)]
        sides = (tuple((place in part) == (0 in part) for place in range(count)) for part in map(set, parts))
        return map(np.array, dict.fromkeys(sides))
