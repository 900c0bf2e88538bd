"""Growing and pruning one tree to an objective, within the user's limits and constraints."""

import math
from dataclasses import dataclass, field

import numpy as np

from graphtree.arrays import Ints
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.monotone import offending
from graphtree.learning.search.alternating import refitted
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.constrained import grown_monotone
from graphtree.learning.search.lookahead import grow_trying_first, grow_under_limits
from graphtree.learning.search.noise import Noise
from graphtree.learning.search.objective import Objective, gaining, within_leaf_limit
from graphtree.learning.search.support import supported
from graphtree.table import Table


@dataclass(frozen=True)
class Student:
    """The way to one tree, which grows on the rows of `table` and is pruned to the `objective`.

    It is then pruned again to the `evidence` of the `real` rows, whose statistics it gets. Without soft labels the
    two tables are one, and so are the two objectives.
    """

    root: Frontier  # holds the rows of `table`
    table: Table
    objective: Objective
    real: Table
    evidence: Objective
    interacting: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # features to look ahead for
    noise: Noise | None = None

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
        root, objective = self.root.copy().with_recipe(max_depth=self.horizon, max_leaves=None), self.objective
        if len(self.interacting):
            return grow_trying_first(root, objective, self.interacting)
        return grow(
            root, objective.least_risk, objective.chooser_on_soft_labels() if self.has_soft_labels else gaining(0)
        )

    def pruned(self, tree: ArrayTree, limited: bool = False) -> ArrayTree:
        """A grown tree cut back to the objective, to the limit on leaves if `limited`, and to the evidence."""
        problem, objective = self.root.problem, self.objective
        regrets = objective.regrets(tree, self.real) if self.has_soft_labels else 0
        tree = objective.pruned(tree, regrets)
        tree = within_leaf_limit(objective, tree, regrets) if limited else tree
        # With few rows a second choice of split fits only chance. A tree that reaches the horizon will not be kept.
        if not self.has_soft_labels and len(self.table) > CONFIG.teacher_rows and tree.depth() != self.horizon:
            tree = objective.pruned(recounted(problem, self.table, refitted(self.root, self.table, objective, tree)))
        tree = supported(problem, self.real, tree)
        return self.evidence.pruned(tree, self.noise.risks(problem, tree, self.evidence.alpha) if self.noise else 0)

    def constrained(self, tree: ArrayTree, grown: ArrayTree) -> ArrayTree:
        """`tree` itself if it keeps to the limits and constraints, or else the best found that does.

        `grown` is a greedy tree of the student's own rows.
        """
        problem = self.evidence.problem
        recipe, leaves = problem.recipe, len(tree.leaves(problem.compiled))
        if recipe.deepest is not None and (leaves > (recipe.max_leaves or leaves) or tree.depth() > recipe.deepest):
            room = min(recipe.max_leaves or math.inf, 2 ** min(recipe.deepest, 60))
            tries = CONFIG.tries_cramped if 3 * room <= leaves else CONFIG.tries
            root = self.root.copy().with_recipe(criterion=self.objective.limited_criterion)
            tree = self.pruned(grow_under_limits(root, self.objective, grown, tries), limited=True)
        if not offending(problem, tree):
            return tree
        return grown_monotone(self.root, self.table, self.objective, self.real, self.evidence, tree)
