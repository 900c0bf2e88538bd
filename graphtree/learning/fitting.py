"""A whole fit: table in, tree out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, cast

import numpy as np

from graphtree.arrays import Floats
from graphtree.kernels.partition import MEAN
from graphtree.kernels.routing import LEAF
from graphtree.learning import pruning
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.chaid.frontier import grow_by_merging
from graphtree.learning.cross_validation import cross_validated_cp
from graphtree.learning.diagnostics import warn_of_outliers, warn_of_tree
from graphtree.learning.frontier import Frontier
from graphtree.learning.graph import tree_of
from graphtree.learning.grower import grow
from graphtree.learning.histogram_frontier import HistogramFrontier
from graphtree.learning.identifiers import group_column, identifier_columns, treatment, with_free_text, with_groups
from graphtree.learning.monotone import monotone, offending
from graphtree.learning.problem import Problem, make_problem
from graphtree.learning.recipes import recipe_for
from graphtree.learning.search.best_tree import best_tree
from graphtree.learning.search.modelled import modelled_tree, pruning_chance
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.outcomes import Mean
from graphtree.table import Table
from graphtree.tree import Census, Tree


def fit_tree(table: Table, settings: Settings) -> Tree:
    with Workers(settings.n_jobs) as workers:
        table = with_groups(table, settings)
        problem, rows = prepared(table, settings, workers)
        table = table if rows.given is None else replace(table, outcome=rows.given.outcome, y=rows.given.y)
        learnt = learn(problem, rows, settings.random_state or 0)
    tree = tree_of(problem, learnt, table)
    warn_of_tree(tree, problem, rows)
    if problem.recipe.pruning == "evidence" and isinstance(table.outcome, Mean):
        warn_of_outliers(problem, learnt, rows)
    return tree


def prepared(table: Table, settings: Settings, workers: Workers) -> tuple[Problem, Table]:
    """The problem, and the table to learn from: with identifiers dealt with, and weights in the problem's units."""
    recipe = recipe_for(settings, table.task, table.observations)
    naming_groups = group_column(table, settings.keep_features)
    identifiers = [position for position in identifier_columns(table) if position not in naming_groups]
    left_out, texts = treatment(identifiers, table.features, recipe, settings.keep_features)
    left_out += [] if recipe.keeps_identifiers else naming_groups
    table = with_free_text(table, texts)
    table = table.outcome.fitted(table, np.delete(np.arange(len(table.features)), left_out), recipe.searches)
    problem = make_problem(table, recipe, settings.costs, workers, left_out)
    return problem, problem.in_units(table)


def learn(problem: Problem, table: Table, seed: int) -> ArrayTree:
    """The tree of a table in memory, whose weights are in the problem's units."""
    if problem.recipe.merges and len(problem.columns):
        tree = grow_by_merging(problem, table)
        return pruning.best_first(problem, tree, problem.recipe.max_leaves) if problem.recipe.max_leaves else tree
    if table.given is not None:
        return _learn_through(problem, table, replace(table.given, values=table.values), seed)
    return grow_and_prune(problem, partial(_InMemory, table, seed))


def _learn_through(problem: Problem, table: Table, given: Table, seed: int) -> ArrayTree:
    """The tree of a pseudo-outcome, cut back to what the `given` outcome allows of a leaf, by its own estimates."""
    outcome, least = given.outcome, given.outcome.least_leaf(given)
    if problem.recipe.min_leaf <= 1 < least:
        problem = problem.with_recipe(min_leaf=least, min_split=max(problem.recipe.min_split, 2 * least))
    if problem.recipe.pruning == "chance":
        problem = pruning_chance(problem, table)
    tree = grow_and_prune(problem, partial(_InMemory, table, seed))
    if least <= 1 and not problem.directions:
        return tree
    arrays, stats = tree.arrays, tree.stats.copy()
    sums = Census.of_table(outcome, given, arrays, problem.compiled).sums()
    decisions = np.flatnonzero(arrays.column != LEAF)
    allowed = outcome.may_be_leaf(sums[arrays.first_child[decisions] + np.arange(2)[:, None]]).all(axis=0)
    stats[:, MEAN] = np.nan_to_num(outcome.estimates(sums)[:, 0])
    own = replace(tree.without(decisions[~allowed].tolist()), counts=tree.counts._replace(stats=stats))
    return replace(monotone(problem, own), counts=tree.counts)


class Rows(Protocol):
    """The steps of a fit that read the rows, wherever those are."""

    root_stats: Floats

    def grow(self, least_risk: float) -> ArrayTree: ...
    def search(self) -> ArrayTree: ...


def grow_and_prune(problem: Problem, rows_for: Callable[[Problem], Rows]) -> ArrayTree:
    """Grow, prune, and cut down to the constraints and the number of leaves allowed, as the recipe says."""
    recipe = problem.recipe
    if not len(problem.columns):
        return rows_for(problem.with_recipe(max_depth=0, pruning="none")).grow(0)
    if recipe.searches and recipe.pruning in ("evidence", "none"):
        return monotone(problem, rows_for(problem).search())
    if recipe.max_leaves and recipe.pruning == "none" and not recipe.quinlan:
        problem = problem.with_recipe(max_depth=recipe.deepest)
    rows = rows_for(problem)
    memory = cast(_InMemory, rows)  # for the two kinds of pruning that Dask refuses beforehand
    if recipe.pruning in ("cost-complexity", "cv"):
        cp = cross_validated_cp(memory.root, memory.table, memory.seed) if recipe.pruning == "cv" else recipe.cp
        alpha = cp * float(problem.risks(rows.root_stats)[0])
        tree = replace(pruning.by_cost_complexity(problem, rows.grow(least_risk=alpha), alpha), cp=cp)
    else:
        tree = rows.grow(0)
    if recipe.quinlan:
        tree = pruning.collapsed(problem, tree)
    if recipe.pruning == "pessimistic":
        tree = pruning.pessimistically(problem, tree, memory.table)
    if not recipe.max_leaves:
        return monotone(problem, tree)
    while cut := offending(problem, limited := pruning.best_first(problem, tree, recipe.max_leaves)):
        tree = tree.without(cut)  # Other splits then get their leaves.
    return limited


class _InMemory:
    def __init__(self, table: Table, seed: int, problem: Problem) -> None:
        self.table, self.seed = table, seed
        # If no column may be tested, any one gives the root's statistics.
        columns = problem.columns if len(problem.columns) else np.zeros(1, np.int64)
        grows_once = not problem.recipe.searches and problem.recipe.pruning != "cv"
        counted = HistogramFrontier.of_table(problem, table) if grows_once else None
        self.root: Any = counted or Frontier.of_table(replace(problem, columns=columns), table)
        self.root_stats: Floats = self.root.stats

    def grow(self, least_risk: float) -> ArrayTree:
        return grow(self.__dict__.pop("root"), least_risk)  # Growing uses it up, and pruning needs the memory.

    def search(self) -> ArrayTree:
        is_modelled = self.table.given is not None and self.table.given.outcome.LEAF_PRICE
        return (modelled_tree if is_modelled else best_tree)(self.root, self.table, self.seed)
