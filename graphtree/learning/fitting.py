"""A whole fit: table in, tree out."""

from dataclasses import replace

import numpy as np

from graphtree.kernels.compiling import Floats, worth_compiling
from graphtree.learning import pruning
from graphtree.learning.complexity import cross_validated_cp
from graphtree.learning.frontier import Frontier
from graphtree.learning.graph import graph_of
from graphtree.learning.grower import grow
from graphtree.learning.identifiers import identifier_columns, leave_out, without_values
from graphtree.learning.problem import Problem, cost_of_each, scaled_weights
from graphtree.learning.recipes import Recipe, recipe_for
from graphtree.learning.sapling import Sapling
from graphtree.learning.search.best_tree import best_tree
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.table.tidying import tidying_attributes
from graphtree.table.training import Table
from graphtree.tree.model import Tree


def fit_tree(table: Table, settings: Settings) -> Tree:
    recipe = recipe_for(settings, table.task, len(table))
    left_out = leave_out(identifier_columns(table), table.features, recipe)
    with Workers(settings.n_jobs) as workers:
        problem, weights = pose(table, recipe, settings, workers, left_out)
        sapling = learn(problem, table, weights, settings.random_state or 0)
    names = [table.features[position].name for position in left_out]
    tidying = tidying_attributes(table.tidying, problem.features)
    return Tree(graph_of(problem, sapling, table.target, positional=table.positional, left_out=names, **tidying))


def pose(
    table: Table, recipe: Recipe, settings: Settings, workers: Workers, left_out: list[int]
) -> tuple[Problem, Floats | None]:
    """The problem that a table sets, and the weights to learn it with."""
    weights, unit = scaled_weights(table)
    class_weights = (
        np.bincount(table.y, weights, len(table.classes)).astype(np.float64) if table.classes else np.empty(0)
    )
    features = without_values(table.features, left_out)
    problem = Problem(
        recipe,
        features,
        np.delete(np.arange(len(features)), left_out),
        table.classes,
        cost_of_each(settings.costs, table.classes, class_weights),
        class_weights,
        len(table) if weights is None else float(weights.sum()),
        unit,
        worth_compiling(*table.values.shape),
        workers,
    )
    return problem, weights


def learn(problem: Problem, table: Table, weights: Floats | None, seed: int) -> Sapling:
    """Grow, prune, and cut down to the number of leaves allowed."""
    recipe = problem.recipe
    if not len(problem.columns):  # Any column gives the root's statistics.
        problem = problem.following(max_depth=0, pruning="none")
        return grow(Frontier.of_table(replace(problem, columns=np.zeros(1, np.int64)), table, weights))
    if recipe.searches and recipe.pruning in ("cv", "none"):
        return best_tree(problem, replace(table, weights=weights), seed)
    if recipe.max_leaves and recipe.pruning == "none" and not recipe.quinlan:
        deepest = min(recipe.max_leaves - 1, len(table) if recipe.max_depth is None else recipe.max_depth)
        problem = problem.following(max_depth=deepest)
    root = Frontier.of_table(problem, table, weights)
    if recipe.pruning in ("cost-complexity", "cv"):
        cp = cross_validated_cp(root, table, weights, seed) if recipe.pruning == "cv" else recipe.cp
        price = cp * float(problem.risks(root.stats)[0])
        sapling = pruning.by_cost_complexity(problem, grow(root, least_risk=price), price)
    else:
        sapling = grow(root)
    del root
    if recipe.quinlan:
        sapling = pruning.collapsed(problem, sapling)
    if recipe.pruning == "pessimistic":
        sapling = pruning.pessimistically(problem, sapling, table, weights)
    return pruning.best_first(problem, sapling, recipe.max_leaves) if recipe.max_leaves else sapling
