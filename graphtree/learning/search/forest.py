"""The random forest of the teacher."""

import math

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.kernels.cells import cells_of
from graphtree.kernels.criteria import CRITERIA, Criterion
from graphtree.kernels.traversal import sum_upward
from graphtree.learning.frontier import Choice, Frontier
from graphtree.learning.grower import choose, grow
from graphtree.learning.problem import Problem
from graphtree.learning.search.config import CONFIG
from graphtree.table import Table
from graphtree.tree import route_undivided


class Forest:
    """A random forest, with its out-of-bag outputs as `held_out`, and `importances` in mean squared errors saved."""

    def __init__(self, root: Frontier, table: Table, observed: Floats, rng: np.random.Generator) -> None:
        root = root.with_recipe(criterion=CRITERIA["gini"], thresholds="rough", threshold_penalty=0)
        problem = root.problem
        tried = round(len(root.entries) ** CONFIG.columns_power)

        def among_random_columns(frontier: Frontier, depth: int) -> Choice:
            draws = rng.random((len(frontier.start), len(frontier.entries))) + ~frontier.varying()
            drawn = draws <= np.partition(draws, tried - 1)[:, tried - 1 : tried]
            return choose(problem, frontier.search(drawn), frontier.stats)

        # Every group or row is in the same number of bags, and the first few take turns, so no bag is empty.
        units = np.arange(len(table)) if table.groups is None else pd.factorize(table.groups)[0]
        count = units.max() + 1
        bags = max(CONFIG.forest_entries // root.entries.size, 2, math.ceil(CONFIG.trees / count))
        bags = int(min(bags, CONFIG.bag_share * CONFIG.trees)) if count > 1 else CONFIG.trees
        turns = rng.permuted(np.tile(np.arange(CONFIG.trees), (count, 1)), axis=1)
        first = np.arange(count)[: math.ceil(CONFIG.trees / bags)]
        turns[first] = (np.arange(CONFIG.trees) + bags * first[:, None]) % CONFIG.trees
        turns = turns[units]
        inside = root.select(np.repeat(np.arange(len(table)), bags), turns[:, :bags].ravel())
        least_split = CONFIG.forest_split_share * problem.weights(inside.stats).mean()
        self._trees = grow(inside.with_recipe(min_split=least_split), chooser=among_random_columns)
        self._compiled = problem.compiled

        # On a noisy table a forest learns the noise. Hierarchical shrinkage, chosen out of bag, takes that away.
        leaves = self._leaves(table.values, turns[:, -CONFIG.out_of_bag :])
        weights = table.row_weights
        least = np.inf
        for shrinkage in CONFIG.shrinkages:
            estimates = self._trees.estimates(problem, shrinkage)
            outputs = _mean_at(estimates, leaves)
            if (loss := weights @ ((outputs - observed) ** 2).sum(axis=1)) >= least:
                break
            least, self._shrinkage, self._estimates, self.held_out = loss, shrinkage, estimates, outputs
        self.importances = self._importances(problem, leaves, observed, weights)
        self.importances /= len(leaves) * max(least / weights.sum(), 1e-300)

    def predict(self, values: Floats) -> Floats:
        """The outputs for new rows. Each of many asks only a few trees, as that noise averages out in a node."""
        groups = int(np.clip(len(values) * CONFIG.trees // CONFIG.forest_answers, 1, CONFIG.trees))
        asked = CONFIG.trees // groups
        firsts = np.arange(len(values)) * groups // len(values) * asked
        return _mean_at(self._estimates, self._leaves(values, firsts[:, None] + np.arange(asked)))

    def _leaves(self, values: Floats, trees: Ints) -> Ints:
        """The leaf of each row in each of its own `trees`, as tree by row."""
        rows, roots = np.tile(np.arange(len(values)), trees.shape[1]), trees.T.flatten()
        leaves = route_undivided(cells_of(values), self._trees.arrays, rows, roots, self._compiled)
        return leaves.reshape(-1, len(values))

    def _importances(self, problem: Problem, leaves: Ints, observed: Floats, weights: Floats) -> Floats:
        """How much the splits on each feature lower the squared error of the rows that did not choose them."""
        arrays, centre = self._trees.arrays, weights @ observed / weights.sum()
        amounts = np.column_stack([weights, weights[:, None] * (observed - centre)])
        sums = np.column_stack(
            [np.bincount(leaves.ravel(), np.tile(amount, len(leaves)), len(self._trees)) for amount in amounts.T]
        )
        sum_upward[self._compiled](arrays, np.asarray(sums, np.float64))
        decisions = np.flatnonzero(arrays.children)
        children = arrays.first_child[decisions] + np.arange(2)[:, None]
        means = self._trees.estimates(problem) - centre
        sizes = problem.weights(self._trees.stats)[children][:, :, None]
        steps = (means[children] - means[decisions]) * sizes / (sizes + self._shrinkage)
        held, totals = sums[children][:, :, :1], sums[children][:, :, 1:]
        # Only the difference between the children counts. Any split undoes some of the parent's shrinkage.
        steps -= (held * steps).sum(axis=0) / np.maximum(held.sum(axis=0), 1e-300)
        gains = (steps * (2 * (totals - held * means[decisions]) - held * steps)).sum(axis=(0, 2))
        return np.bincount(arrays.column[decisions], gains, len(problem.features)).astype(np.float64)


def unlimited(problem: Problem, criterion: Criterion) -> Problem:
    """The problem as a teacher sees it, which estimates what the rows are, whatever the user's criterion and limits."""
    limits = dict.fromkeys(["max_depth", "max_leaves", "monotonic_cst"])
    return problem.with_recipe(criterion=criterion, min_leaf=0, min_split=0, subset_penalty=1, **limits)


def _mean_at(estimates: Floats, leaves: Ints) -> Floats:
    total = np.zeros((leaves.shape[1], estimates.shape[1]))
    for reached in leaves:
        total += estimates.take(reached, axis=0)
    return total / len(leaves)
