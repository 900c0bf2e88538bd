"""Growing and pruning one tree to an objective, within the user's limits and constraints."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.partition import MEAN, WEIGHT
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.frontier import Choice, Frontier
from graphtree.learning.grower import choose, grow
from graphtree.learning.monotone import monotone, offending
from graphtree.learning.search.alternating import refitted
from graphtree.learning.search.beam import grown_monotone
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.lookahead import grow_trying_first, grow_under_limits
from graphtree.learning.search.objective import Objective, within_leaf_limit
from graphtree.learning.search.support import supported
from graphtree.table import Table


@dataclass(frozen=True)
class Student:
    """A tree grows on the rows of `table` and is pruned to the `objective`. It is then pruned again to the
    `evidence` of the `real` rows, whose statistics it gets. Without soft labels the two tables are one.
    """

    root: Frontier  # holds the rows of `table`
    table: Table
    objective: Objective
    real: Table
    evidence: Objective
    interacting: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # features to look ahead for
    excess: Floats | None = None  # by real row: what winsorising took off its target
    noise: Table | None = None  # some real rows, with the teacher's squared errors as a multiple of their mean

    @property
    def has_soft_labels(self) -> bool:
        return self.table is not self.real

    @property
    def horizon(self) -> int | None:
        """The depth to grow to at first. A large table is grown only far enough to see whether a limit binds."""
        deepest = self.root.problem.recipe.deepest
        return None if self.has_soft_labels or deepest is None else deepest + 2

    def grow_freely(self) -> ArrayTree:
        """The unpruned tree that there would be without limits on size."""
        root = self.root.copy().with_recipe(max_depth=self.horizon, max_leaves=None)
        if len(self.interacting):
            return grow_trying_first(root, self.objective, self.interacting)
        if self.has_soft_labels and root.problem.classes:
            return grow(root, self.objective.least_risk, self._while_gaining)
        return grow(root, self.objective.least_risk)

    def _while_gaining(self, frontier: Frontier, depth: int) -> Choice:
        """The greedy choice, where it gains enough. Soft labels are never pure, so nothing else stops the growth."""
        problem, scores = frontier.problem, frontier.search()
        least_bits = CONFIG.least_gain * self.objective.alpha / self.objective.nats
        scores.gain[scores.gain < least_bits * problem.bits(frontier.stats)[:, None]] = -np.inf
        return choose(problem, scores, frontier.stats)

    def pruned(self, tree: ArrayTree, limited: bool = False) -> ArrayTree:
        """A grown tree cut back to the objective, to the limit on leaves if `limited`, and to the evidence."""
        problem = self.root.problem
        tree = self._to_objective(tree, limited)
        passes = CONFIG.tao_soft if self.has_soft_labels else CONFIG.tao_real
        for _ in range(passes):
            arrays = refitted(self.root, self.table, self.objective, tree)
            tree = self._to_objective(recounted(problem, self.table, arrays), False)
        tree = supported(problem, self.real, tree)
        return tree.keeping(self.evidence.decisions(tree, self._outlier_damage(tree) + self._noise_cost(tree)))

    def _to_objective(self, tree: ArrayTree, limited: bool) -> ArrayTree:
        regrets: Floats | float = 0
        if self.has_soft_labels and self.objective.decides_classes:
            regrets = self.objective.regrets(tree.stats, recounted(self.root.problem, self.real, tree.arrays))
        tree = tree.keeping(self.objective.decisions(tree, regrets))
        return within_leaf_limit(self.objective, tree, regrets) if limited else tree

    def _noise_cost(self, tree: ArrayTree) -> Floats | float:
        """By node, how much more than alpha a leaf costs for being noisier than the table, as chance gains more."""
        if self.noise is None:
            return 0.0
        local = recounted(self.root.problem, self.noise, tree.arrays).stats[:, MEAN]
        return CONFIG.noise_cost * self.evidence.alpha * np.maximum(local - CONFIG.noise_from, 0)

    def _outlier_damage(self, tree: ArrayTree) -> Floats | float:
        """By node, the squared error that outliers add by pulling at its mean. A larger leaf dilutes them."""
        if self.excess is None:
            return 0.0
        stats = recounted(self.root.problem, replace(self.real, y=self.excess), tree.arrays).stats
        return stats[:, WEIGHT] * stats[:, MEAN] ** 2

    def constrained(self, tree: ArrayTree, grown: ArrayTree) -> ArrayTree:
        """`tree` itself if it keeps to the limits and constraints, or else the best found that does.

        `grown` is a greedy tree of the student's own rows.
        """
        problem = self.evidence.problem
        recipe, leaves = problem.recipe, len(tree.leaves(problem.compiled))
        if recipe.deepest is not None and (leaves > (recipe.max_leaves or leaves) or tree.depth() > recipe.deepest):
            room = min(recipe.max_leaves or math.inf, 2 ** min(recipe.deepest, 60))
            tries = CONFIG.tries_cramped if 3 * room <= leaves else CONFIG.tries
            tree = self.pruned(grow_under_limits(self.root.copy(), self.objective, grown, tries), limited=True)
        if not offending(problem, tree):
            return tree
        return grown_monotone(self.root, self.real, self.objective, self.evidence, monotone(problem, tree))
