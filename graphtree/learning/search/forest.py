"""A random forest, grown only to label made-up rows."""

import numpy as np

from graphtree.kernels.cells import cells_of
from graphtree.kernels.compiling import Floats, Ints
from graphtree.learning.choosing import choose
from graphtree.learning.frontier import Choice, Frontier
from graphtree.learning.grower import grow
from graphtree.table.training import Table
from graphtree.tree.arrivals import stops

_TREES = 64
_COLUMNS_POWER = 0.65  # Each node tries this power of the number of columns.
_SMOOTHINGS = (0, 1, 4, 16, 64)


class Forest:
    def __init__(self, root: Frontier, table: Table, rng: np.random.Generator) -> None:
        root = root.following(criterion="gini", thresholds="rough", max_depth=None, min_split=2)
        problem, tried = root.problem, round(len(root.entries) ** _COLUMNS_POWER)

        def among_random_columns(frontier: Frontier, depth: int) -> Choice:
            draws = rng.random((len(frontier.start), len(frontier.entries))) + ~frontier.varying()
            lucky = draws <= np.partition(draws, tried - 1)[:, tried - 1 : tried]
            return choose(problem, frontier.search(lucky), frontier.stats)

        bags = rng.poisson(1, (len(table), _TREES))
        bags[rng.integers(len(table), size=_TREES), np.arange(_TREES)] += 1  # so that none is empty
        rows, trees = np.nonzero(bags)
        weights = np.ones(len(table)) if table.weights is None else table.weights
        self._sapling = grow(root.select(rows, trees, bags[rows, trees] * weights[rows]), chooser=among_random_columns)
        self._compiled = problem.compiled

        # On a noisy table a forest learns the noise. Its out-of-bag rows tell how far to smooth that away.
        truth = np.eye(len(problem.classes))[table.y] if problem.classes else table.y[:, None]
        leaves, absent, least = self._leaves(table.values), (bags == 0).T, np.inf
        votes = absent.sum(axis=0)
        for smoothing in _SMOOTHINGS:
            estimates = self._sapling.estimates(problem, smoothing * weights.mean())
            sums = sum(estimates[reached] * out[:, None] for reached, out in zip(leaves, absent, strict=True))
            loss = ((sums / np.maximum(votes, 1)[:, None] - truth) ** 2).sum(axis=1) @ (weights * (votes > 0))
            if loss < least:
                least, self._estimates = loss, estimates

    def predict(self, values: Floats) -> Floats:
        """Each row's class probabilities, or its mean as the only column."""
        total = np.zeros((len(values), self._estimates.shape[1]))
        for reached in self._leaves(values):
            total += self._estimates.take(reached, axis=0)
        return total / _TREES

    def _leaves(self, values: Floats) -> Ints:
        """By tree and row."""
        trees, rows = np.indices((_TREES, len(values))).reshape(2, -1)
        return stops(cells_of(values), self._sapling.routes, rows, trees, self._compiled).reshape(_TREES, -1)
