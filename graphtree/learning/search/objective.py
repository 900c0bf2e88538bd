"""What the search minimises, and pruning to it: the leaves' risks plus alpha for each leaf, as in Breiman's CART."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.partition import SQUARES, WEIGHT
from graphtree.kernels.pruning import optimal_by_size
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import best_first, optimal_subtree
from graphtree.learning.search.config import CONFIG
from graphtree.tree import least_costly

RowLoss = Callable[[NDArray[Any], Ints], Floats]  # from the rows' targets and nodes


@dataclass(frozen=True)
class Objective:
    """A leaf's risk is a blend of its errors and its log loss or, in regression, its sum of squares."""

    problem: Problem
    alpha: float
    errors: float = 1
    nats: float = 0
    # For observed targets. Without it, parting rows that all differ in class would look like a gain.
    leave_one_out: bool = False
    small_leaf_alphas: float = CONFIG.small_leaf_alphas

    @property
    def decides_classes(self) -> bool:
        """Whether the predicted class counts, and not just a rate or a mean."""
        return bool(self.problem.classes and self.errors)

    def risks(self, stats: Floats) -> Floats:
        if not self.problem.classes:
            return stats[:, SQUARES] + self.alpha * self.small_leaf_alphas * (
                stats[:, WEIGHT] < CONFIG.small_leaf - SLACK
            )
        return self.errors * self.problem.risks(stats) + self.nats * self._log_losses(stats)

    def _log_losses(self, stats: Floats) -> Floats:
        costs = self.problem.class_costs
        counts = np.maximum(stats - 1, 0) + 1 / len(costs) if self.leave_one_out else np.maximum(stats, 1e-300)
        # One row's own class loses one from its count, and the others do not.
        totals = (stats @ costs)[:, None] + (costs.mean() - costs if self.leave_one_out else 1e-300)
        return -(stats * np.log(np.minimum(counts * costs / np.maximum(totals, 1e-300), 1))) @ costs

    def regrets(self, stats: Floats, real: ArrayTree) -> Floats:
        """How much more each node loses on its soft labels, `stats`, for predicting what its `real` rows give."""
        problem = self.problem
        smoothed = real.estimates(problem, problem.recipe.smoothing)
        # A node predicts by its counts, and only their ties are settled by smoothing.
        predicted = least_costly(real.estimates(problem) + 1e-6 * smoothed, problem.decision_costs)
        costed, chances = stats * problem.class_costs, smoothed * problem.class_costs
        errors = costed.max(axis=1) - costed[np.arange(len(stats)), predicted]
        nats = -(costed * np.log(np.maximum(chances / chances.sum(axis=1, keepdims=True), 1e-3))).sum(axis=1)
        return self.errors * errors + self.nats * np.maximum(nats - self._log_losses(stats), 0)  # type: ignore[no-any-return]

    def row_loss(self, tree: ArrayTree, brier: float = 1) -> RowLoss:
        """The loss of a target at a node: its squared error, or its Brier score plus any error.

        The log loss will not do for single rows, as it is infinite for a class that the node has not seen.
        """
        estimates = tree.estimates(self.problem)
        if not self.problem.classes:
            return lambda y, nodes: (y - estimates[nodes, 0]) ** 2
        costs = self.problem.class_costs
        wrong = np.arange(len(costs)) != least_costly(estimates, self.problem.decision_costs)[:, None]
        chances = estimates * costs / np.maximum(estimates @ costs, 1e-300)[:, None]
        scores = (1 + (chances**2).sum(axis=1, keepdims=True)) / 2 - chances
        losses = costs * (brier * scores + wrong * (self.problem.positive is None))
        # Floats are soft labels: shares of the first of two classes.
        return lambda y, nodes: (
            y * losses[nodes, 0] + (1 - y) * losses[nodes, 1] if y.dtype.kind == "f" else losses[nodes, y]
        )

    def cost(self, tree: ArrayTree) -> float:
        """The objective of a tree as it stands."""
        return float((self.risks(tree.stats[tree.leaves(self.problem.compiled)]) + self.alpha).sum())

    @property
    def least_risk(self) -> float:
        """A node with no more of `problem.risks` than this cannot pay for a split, if an error is under 8 nats."""
        return self.alpha / (self.errors + 8 * self.nats) if self.problem.classes else self.alpha

    def costs(self, tree: ArrayTree, risks: Floats) -> Floats:
        """The objective of the best subtree below each node."""
        return optimal_subtree(self.problem, tree, risks, np.full(len(risks), self.alpha), risks + self.alpha)[1]

    def decisions(self, tree: ArrayTree, more_risk: Floats | float = 0) -> Flags:
        """The decisions that pay for their leaves."""
        return optimal_subtree(self.problem, tree, self.risks(tree.stats) + more_risk, np.full(len(tree), self.alpha))[
            0
        ]


def plain_objective(problem: Problem) -> Objective:
    """The objective of a challenger, whose alpha cross-validation is to find."""
    return Objective(problem, 0, errors=problem.positive is None, nats=CONFIG.plain_nats, small_leaf_alphas=0)


def soft_objective(problem: Problem, root: Floats, noise: float) -> Objective:
    """The objective on soft labels. `root` has the statistics of all rows, and `noise` is a regression's variance."""
    if not problem.classes:
        return Objective(problem, CONFIG.variance_alpha * noise * _scale(problem, root))
    nats = CONFIG.log_loss_weight * _rarity(problem, root)
    if problem.positive is None:
        return Objective(problem, CONFIG.alpha * _scale(problem, root), nats=nats)
    return Objective(problem, CONFIG.ranking_alpha * _scale(problem, root), errors=0, nats=nats)


def evidence_objective(problem: Problem, root: Floats, noise: float, trust: float) -> Objective:
    """The objective on observed targets. The less `trust` in soft labels, from 1 to 0, the more it must stop chance."""
    distilled = (CONFIG.evidence_alpha if problem.classes else CONFIG.variance_evidence_alpha) * _scale(problem, root)
    by_chance = CONFIG.chance_alpha * max(_by_rows(problem, root), 1)
    if not problem.classes:  # A nat is two variances.
        return Objective(problem, (trust * distilled + (1 - trust) * 2 * by_chance) * noise)
    # Chance saves ever more errors in a larger node, and does not shrink with an event's rate. So errors count, and
    # a rare event gets its discount, only as far as soft labels have chosen the tree.
    nats = _rarity(problem, root) ** trust
    return Objective(problem, trust * distilled + (1 - trust) * by_chance, errors=trust, nats=nats, leave_one_out=True)


def _by_rows(problem: Problem, root: Floats) -> float:
    # Rounded, so that the order in which the rows were summed cannot show.
    return float(f"{(problem.weights(root)[0] / 1000) ** CONFIG.alpha_rows_power:.6g}")


def _scale(problem: Problem, root: Floats) -> float:
    return _by_rows(problem, root) / math.pow(max(len(problem.classes) - 1, 1), CONFIG.alpha_classes_power)


def _rarity(problem: Problem, root: Floats) -> float:
    """One over the target's entropy in bits, if that is under 1, so that a rare event gets as many leaves."""
    bits = Objective(problem, 0, errors=0, nats=1).risks(root)[0] / (root[0] @ problem.class_costs) / math.log(2)
    return float(f"{1 / min(max(bits, 0.02), 1):.6g}")


def pruned_without_teacher(problem: Problem, tree: ArrayTree) -> ArrayTree:
    """Prune a tree of observed targets, with no teacher to say how noisy a regression is."""
    noise = float(problem.risks(tree.stats[:1])[0] / problem.weights(tree.stats)[0])
    for _ in range(1 if problem.classes else 8):  # From above, as a deep tree's residuals understate the noise.
        objective = evidence_objective(problem, tree.stats[:1], noise, trust=0)
        pruned = tree.keeping(objective.decisions(tree))
        noise = float(problem.risks(tree.stats[pruned.leaves(problem.compiled)]).sum() / problem.weights(tree.stats)[0])
    return within_leaf_limit(objective, pruned)


def within_leaf_limit(objective: Objective, tree: ArrayTree, more_risk: Floats | float = 0) -> ArrayTree:
    """The best subtree of no more leaves than the recipe allows."""
    problem, most = objective.problem, objective.problem.recipe.max_leaves
    if most is None:
        return tree
    if most > CONFIG.few_leaves:
        fitting = replace(objective, alpha=alpha_for_leaves(objective, tree, most))
        return best_first(problem, tree, most, fixed=fitting.decisions(tree, more_risk))
    on_left = best_by_size(problem, tree, objective.risks(tree.stats) + more_risk + objective.alpha, most)[1]
    keep, waiting = np.zeros(len(tree), np.bool_), [(0, most)]
    while waiting:
        node, size = waiting.pop()
        if left := on_left[node, size]:
            keep[node] = True
            waiting += [(tree.arrays.first_child[node], left), (tree.arrays.first_child[node] + 1, size - left)]
    return tree.keeping(keep)


def best_by_size(problem: Problem, tree: ArrayTree, leaf_costs: Floats, most: int) -> tuple[Floats, Ints]:
    """By node and size up to `most`: the cost of the cheapest subtree, and its first branch's part of the size."""
    costs, on_left = np.empty((len(tree), most + 1)), np.empty((len(tree), most + 1), np.int64)
    optimal_by_size[problem.compiled](tree.arrays, leaf_costs, costs, on_left)
    return costs, on_left


def alpha_for_leaves(objective: Objective, tree: ArrayTree, most: int) -> float:
    """The lowest alpha, from the objective's up, at which at most `most` leaves pay for themselves."""
    risks = objective.risks(tree.stats)

    def fits(alpha: float) -> bool:
        leaves = optimal_subtree(objective.problem, tree, risks, np.full(len(tree), alpha), np.ones(len(tree)))[1]
        return bool(leaves[0] <= most)

    if fits(objective.alpha):
        return objective.alpha
    low, high = max(objective.alpha, risks[0] * 1e-12), float(risks[0])
    for _ in range(16):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if fits(middle) else (middle, high)
    return float(f"{high * 1.0001:.6g}")
