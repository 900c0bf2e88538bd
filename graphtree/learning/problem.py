"""What stays the same throughout one fit: the recipe, and how it weighs a node's statistics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphtree.kernels.compiling import Floats, Ints
from graphtree.kernels.impurity import ENTROPY, ERRORS, GINI
from graphtree.kernels.partition import MOMENTS, SCALED, SQUARES, WEIGHT
from graphtree.kernels.rules import Rules, Workspace, workspace
from graphtree.learning.recipes import Recipe
from graphtree.learning.workers import Workers
from graphtree.limits import MAX_NODE_COUNTS, MAX_NODES, check_limit
from graphtree.table.schema import Feature
from graphtree.table.training import Table
from graphtree.table.values import Value
from graphtree.tree.model import find_class

_CRITERIA = {"gini": GINI, "entropy": ENTROPY, "gain_ratio": ENTROPY, "errors": ERRORS}


@dataclass(frozen=True)
class Problem:
    """A node's *statistics* are its class weights or, for regression, the moments of kernels/partition.py."""

    recipe: Recipe
    features: list[Feature]
    columns: Ints  # the positions of the features that may be tested
    classes: list[Value]  # empty for regression
    costs: Floats  # by class
    class_weights: Floats  # of the whole table
    weight: float  # of the whole table
    unit: float  # Weights are the user's divided by this, so that they average at least 1.
    compiled: bool
    workers: Workers
    every_column: bool = False  # find the best split of each column, though the recipe needs only the best of all

    @property
    def statistics(self) -> int:
        return len(self.classes) or MOMENTS

    @cached_property
    def categories(self) -> Ints:
        """For each of `columns`, its number of unordered categories; 0 if it is cut in order."""
        features = [self.features[column] for column in self.columns.tolist()]
        return np.array([len(f.categories) if f.kind == "category" else 0 for f in features], np.int64)

    @cached_property
    def emphasis(self) -> Floats:
        """The costs, scaled so that the whole table keeps its weight."""
        if not self.classes or self.costs.min() == self.costs.max():
            return np.ones(len(self.classes) or 2)
        return self.costs * (self.class_weights.sum() / (self.costs @ self.class_weights))  # type: ignore[no-any-return]

    @cached_property
    def rules(self) -> Rules:
        recipe = self.recipe
        return Rules(
            criterion=_CRITERIA[recipe.criterion],
            emphasis=self.emphasis,
            min_leaf=float(recipe.min_leaf),
            tie=recipe.tie,
            divide_missing=recipe.divide_missing,
            subsets=recipe.subsets,
            all_subsets_up_to=recipe.all_subsets_up_to,
            two_full_branches=recipe.quinlan or recipe.min_leaf <= 1,
            balanced_cuts=recipe.quinlan,
            cut_charge=float(recipe.cut_charge),
            subset_charge=float(recipe.subset_charge),
            every_column=self.every_column or recipe.quinlan or recipe.criterion == "gain_ratio",
            abandoned=self.workers.abandoned,
        )

    def following(self, **changes: Any) -> "Problem":
        """With changes to the recipe."""
        return replace(self, recipe=replace(self.recipe, **changes))

    def workspace(self) -> Workspace:
        most = int(self.categories.max(initial=0))
        check_limit(most * len(self.emphasis), MAX_NODE_COUNTS, "pairs of category and class", "Merge rare categories.")
        return workspace(len(self.emphasis), most)

    def check_size(self, nodes: int) -> None:
        advice = "Set max_depth or min_samples_leaf, or use 'cart' if a column has many categories."
        check_limit(nodes, min(MAX_NODES, MAX_NODE_COUNTS // self.statistics), "nodes", advice)

    def weights(self, stats: Floats) -> Floats:
        return stats.sum(axis=1) if self.classes else stats[:, WEIGHT]

    def risks(self, stats: Floats) -> Floats:
        """What each node would lose as a leaf: its costed errors, or its sum of squares."""
        if not self.classes:
            return np.ascontiguousarray(stats[:, SQUARES])
        stakes = stats * self.emphasis
        return stakes.sum(axis=1) - stakes.max(axis=1)  # type: ignore[no-any-return]

    def counts(self, stats: Floats) -> Floats:
        """The class weights that the split search reads."""
        if self.classes:
            return stats
        return np.column_stack([stats[:, SCALED], stats[:, WEIGHT] - stats[:, SCALED]])


def scaled_weights(table: Table) -> tuple[Floats | None, float]:
    """The weights to learn with, None if all are 1, and the user's weight for each unit of them."""
    weights = table.weights
    if weights is None:
        return None, 1.0
    if weights.min() == weights.max() <= 1:
        return None, float(weights[0])
    unit = min(float(weights.mean()), 1.0)
    return weights / unit, unit


def cost_of_each(costs: Mapping[Any, float] | str | None, classes: list[Value], class_weights: Floats) -> Floats:
    if isinstance(costs, str):
        return class_weights.sum() / (len(classes) * class_weights)  # type: ignore[no-any-return]
    by_class = {find_class(label, classes): float(cost) for label, cost in (costs or {}).items()}
    return np.array([by_class.get(label, 1.0) for label in classes])
