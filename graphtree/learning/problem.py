"""What stays the same throughout one fit: the recipe, and how it weighs a node's statistics."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.errors import GraphtreeError, Hint
from graphtree.kernels.criteria import ENTROPY, RATES
from graphtree.kernels.split_rules import SplitRules, Workspace, workspace
from graphtree.kernels.split_search import search
from graphtree.learning.chaid.bands import Bands
from graphtree.learning.recipes import Recipe
from graphtree.learning.workers import Workers
from graphtree.limits import MAX_NODE_COUNTS, MAX_NODES, check_limit
from graphtree.outcomes import Classes, Mean, Rates, favouring, find_class, find_positive
from graphtree.outcomes.accumulators import Accumulator
from graphtree.table import Feature, Table, Totals, Value, find_column


@dataclass(frozen=True)
class Problem:
    """A recipe with a table's columns, classes and costs.

    A node's `stats` are in the layout of the `accumulator`.
    """

    recipe: Recipe
    features: list[Feature]
    columns: Ints  # the positions of the features that may be tested
    classes: list[Value]  # empty for regression
    costs: Floats  # by class
    positive: Value | None  # the event, of two classes
    class_weights: Floats  # of the whole table
    weight: float  # of the whole table
    unit: float  # Weights are the user's divided by this, so that an observation's averages at least 1.
    compiled: bool
    workers: Workers
    bands: Bands  # of the whole table, though only some of its rows are grown on
    every_column: bool = False  # find the best split of each column, though the recipe needs only the best of all

    def __post_init__(self) -> None:
        if self.recipe.leaf_share or self.recipe.split_share:
            object.__setattr__(self, "recipe", self.recipe.for_weight(self.weight))

    @cached_property
    def directions(self) -> dict[int, int]:
        """1 or -1 by the position of each feature that has a monotone constraint."""
        return _directions(self.recipe.monotonic_cst, self.features, self.classes)

    @property
    def event(self) -> int:
        """Which of a node's outputs a monotone constraint is on: that of `positive`, or else the last."""
        return -1 if self.positive is None else self.classes.index(self.positive)

    @cached_property
    def outcome(self) -> Classes | Mean:
        """What the kernels sum."""
        if self.recipe.criterion.impurity >= RATES:
            return Rates()
        return Classes(self.classes, self.costs.tolist(), self.positive, self.positive) if self.classes else Mean()

    @cached_property
    def accumulator(self) -> Accumulator:
        return self.outcome.accumulator(self.class_costs)

    @property
    def statistics(self) -> int:
        return self.accumulator.size

    @cached_property
    def categories(self) -> Ints:
        """The number of unordered categories in each of `columns`; 0 if it is cut in order."""
        features = [self.features[column] for column in self.columns.tolist()]
        return np.array([len(f.categories) if f.kind == "category" else 0 for f in features], np.int64)

    @cached_property
    def class_costs(self) -> Floats:
        """The costs, scaled so that the whole table keeps its weight."""
        if len(set(self.costs.tolist())) < 2:
            return np.ones(len(self.classes) or 2)
        return self.costs * (self.class_weights.sum() / (self.costs @ self.class_weights))  # type: ignore[no-any-return]

    @property
    def decision_costs(self) -> list[float]:
        """What `least_costly` takes."""
        return favouring(self.costs.tolist(), self.classes, self.positive)

    @cached_property
    def rules(self) -> SplitRules:
        recipe = self.recipe
        # The search counts the first class, or the scaled target in its place.
        sign = -1 if self.classes and self.event != 0 else 1
        directions = [sign * self.directions.get(column, 0) for column in self.columns.tolist()]
        return SplitRules(
            directions=np.array(directions, np.int64),
            criterion=recipe.criterion.impurity,
            class_costs=self.class_costs,
            min_leaf=float(recipe.min_leaf),
            tie=recipe.tie,
            divide_missing=recipe.divide_missing,
            subsets=recipe.subsets,
            all_subsets_up_to=recipe.all_subsets_up_to,
            two_full_branches=recipe.quinlan or recipe.min_leaf <= 1,
            balanced_cuts=recipe.quinlan,
            threshold_penalty=float(recipe.threshold_penalty),
            subset_penalty=float(recipe.subset_penalty),
            every_column=self.every_column or recipe.quinlan or recipe.criterion.is_ratio,
            abandoned=self.workers.abandoned,
        )

    def with_recipe(self, **changes: Any) -> "Problem":
        """The same problem, with changes to the recipe."""
        return replace(self, recipe=replace(self.recipe, **changes))

    def in_units(self, table: Table) -> Table:
        """The table that the kernels split, with the weights to learn with, which are None if all are 1."""
        table = table.outcome.for_kernels(table)
        weights = None if table.weights is None else table.weights / self.unit
        return replace(table, weights=None if weights is None or (weights == 1).all() else weights)

    def workspace(self) -> Workspace:
        most = int(self.categories.max(initial=0))
        check_limit(
            most * len(self.class_costs), MAX_NODE_COUNTS, "pairs of category and class", "Merge rare categories."
        )
        return workspace(len(self.class_costs), most)

    def check_size(self, nodes: int) -> None:
        advice = "Set max_depth or min_samples_leaf, or use 'cart' if a column has many categories."
        check_limit(nodes, min(MAX_NODES, MAX_NODE_COUNTS // self.statistics), "nodes", advice)

    def weights(self, stats: Floats) -> Floats:
        return self.accumulator.weights(stats)

    def risks(self, stats: Floats) -> Floats:
        """What each node would lose as a leaf: its costed errors, or its sum of squares."""
        return self.accumulator.risks(stats)

    def bits(self, stats: Floats) -> Floats:
        """The gain that is worth one bit at each node. Gini gain is about 4 × variance × the gain in nats."""
        recipe = self.recipe
        if recipe.criterion.impurity == ENTROPY or not (recipe.threshold_penalty or recipe.subset_penalty):
            return np.ones(len(stats))
        return 4 * math.log(2) * self.accumulator.variances(stats)

    def counts(self, stats: Floats) -> Floats:
        """The class weights that the split search reads."""
        return self.accumulator.counts(stats)


class Described(Protocol):
    """What `make_problem` needs to know of a table, in memory or on Dask."""

    @property
    def features(self) -> list[Feature]: ...
    @property
    def totals(self) -> Totals: ...


def make_problem(
    table: Described, recipe: Recipe, costs: Mapping[Any, float] | str | None, workers: Workers, left_out: list[int]
) -> Problem:
    """Set up the learning of a table. `left_out` are the positions of the columns that may not be tested."""
    totals = table.totals
    unit = totals.lightest if totals.lightest == totals.heaviest else totals.weight / totals.observations
    unit = unit if recipe.relative_weights else min(unit, 1.0)
    class_weights = np.array(list(totals.class_weights.values())) / unit
    return Problem(
        recipe=recipe,
        features=table.features,
        columns=np.delete(np.arange(len(table.features)), left_out),
        classes=list(totals.class_weights),
        costs=cost_of_each(costs, list(totals.class_weights), class_weights),
        positive=find_positive(recipe.positive, list(totals.class_weights)),
        class_weights=class_weights,
        weight=totals.weight / unit,
        unit=unit,
        compiled=search.is_worth_compiling(_plain_seconds(recipe, totals.rows, len(table.features))),
        workers=workers,
        bands=Bands(table),
    )


def _plain_seconds(recipe: Recipe, rows: int, columns: int) -> float:
    """Roughly how long a fit takes if nothing is compiled."""
    trees = 60 if recipe.searches else 10 if recipe.pruning == "cv" else 1
    return 3e-6 * trees * rows * columns * math.log2(rows + 1)


def _directions(given: Any, features: list[Feature], classes: list[Value]) -> dict[int, int]:
    if given is None:
        return {}
    names = [feature.name for feature in features]
    if not isinstance(given, Mapping):
        if np.ndim(given) != 1 or len(given) != len(names):
            raise GraphtreeError(
                f"monotonic_cst is a dict such as {{'age': 1}}, or has a 1, 0 or -1 "
                f"for each of the {len(names):,} columns, not {given!r:.60}."
            )
        given = dict(zip(names, given, strict=True))
    directions = {}
    for column, direction in given.items():
        position = names.index(name := find_column(column, names))
        if isinstance(direction, bool) or np.ndim(direction) or direction not in (-1, 0, 1):
            raise GraphtreeError(f"The monotonic_cst of column {name!r} must be 1, 0 or -1, not {direction!r}.")
        if direction and features[position].kind in ("category", "text"):
            raise GraphtreeError(f"Column {name!r} has no order, so it cannot be monotone.", Hint.ORDER_CATEGORIES)
        if direction:
            directions[position] = int(direction)
    if directions and len(classes) > 2:
        raise GraphtreeError(f"monotonic_cst needs a target of two classes, or a number, not {len(classes):,} classes.")
    return dict(sorted(directions.items()))


def cost_of_each(costs: Mapping[Any, float] | str | None, classes: list[Value], class_weights: Floats) -> Floats:
    if isinstance(costs, str):
        return class_weights.sum() / (len(classes) * class_weights)  # type: ignore[no-any-return]
    by_class = {find_class(label, classes): float(cost) for label, cost in (costs or {}).items()}
    return np.array([by_class.get(label, 1.0) for label in classes])
