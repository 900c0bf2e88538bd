"""What the search minimises, and pruning to it: the leaves' risks plus alpha for each leaf, as in Breiman's CART."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphtree.arrays import Floats, Ints
from graphtree.kernels.criteria import CRITERIA, MISCLASSIFICATION, Criterion
from graphtree.kernels.partition import SQUARES, WEIGHT
from graphtree.kernels.pruning import optimal_by_size
from graphtree.kernels.routing import LEAF
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.frontier import Choice, Frontier
from graphtree.learning.grower import choose, greedily
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import best_first, optimal_subtree
from graphtree.learning.search.config import CONFIG
from graphtree.outcomes import least_costly
from graphtree.table import Table

RowLoss = Callable[[NDArray[Any], Ints], Floats]  # from the rows' targets and nodes
Chooser = Callable[[Frontier, int], Choice]


@dataclass(frozen=True)
class Objective(ABC):
    """The risks of a tree's leaves, plus `alpha` for each. `objective_of` gives one without alpha to start from.

    Where a method takes them, `root` has the statistics of all rows, and `noise` is a regression's usual squared error.
    """

    problem: Problem
    alpha: float = 0

    @abstractmethod
    def risks(self, stats: Floats) -> Floats: ...

    @abstractmethod
    def row_loss(self, estimates: Floats) -> RowLoss:
        """The loss of a single target at a node with these estimates."""

    @abstractmethod
    def on_soft_labels(self, root: Floats, noise: float) -> Self:
        """The objective of a student, whose problem may weigh the classes in its own way."""

    @abstractmethod
    def on_evidence(self, root: Floats, noise: float, trust: float) -> Self:
        """The objective on observed targets. The less `trust` in soft labels, from 1 to 0, the more it stops chance."""

    def on_training_errors(self) -> Self:
        return self

    @property
    def observed_weight(self) -> float:
        """The share of the observed target in a soft label."""
        return CONFIG.observed_weight_for_estimates

    @property
    def least_risk(self) -> float:
        """The most of `problem.risks` with which a node cannot pay for a split."""
        return self.alpha

    @property
    def last_criterion(self) -> Criterion:
        """The criterion for a split that nothing will follow."""
        return self.problem.recipe.criterion

    @property
    def limited_criterion(self) -> Criterion:
        """The criterion that proposes splits under a limit on size."""
        return self.problem.recipe.criterion

    def chooser_on_soft_labels(self) -> Chooser:
        return greedily

    def regrets(self, tree: ArrayTree, real: Table) -> Floats | float:
        """How much more each node loses on its soft labels for predicting what its `real` rows give."""
        return 0.0

    def cost(self, tree: ArrayTree) -> float:
        """The objective of a tree as it stands."""
        return float((self.risks(tree.stats[tree.leaves(self.problem.compiled)]) + self.alpha).sum())

    def costs(self, tree: ArrayTree, risks: Floats) -> Floats:
        """The objective of the best subtree below each node."""
        return optimal_subtree(self.problem, tree, risks, self.alpha, risks + self.alpha)[1]

    def pruned(self, tree: ArrayTree, more_risk: Floats | float = 0) -> ArrayTree:
        """The tree with only the decisions that pay for their leaves."""
        return tree.keeping(optimal_subtree(self.problem, tree, self.risks(tree.stats) + more_risk, self.alpha)[0])

    def _by_rows(self, root: Floats) -> float:
        # Rounded, so that the order in which the rows were summed cannot show.
        return float(f"{(self.problem.weights(root)[0] / 1000) ** CONFIG.alpha_rows_power:.6g}")

    def _chance_nats(self, root: Floats) -> float:
        return CONFIG.chance_alpha * max(self._by_rows(root), 1)


@dataclass(frozen=True)
class SquaredErrors(Objective):
    """The objective for regression, in which a leaf's risk is its sum of squares."""

    small_leaf_alphas: float = 0  # what a leaf of few rows costs besides

    def risks(self, stats: Floats) -> Floats:
        is_small = stats[:, WEIGHT] < CONFIG.small_leaf - SLACK
        return np.asarray(stats[:, SQUARES] + self.alpha * self.small_leaf_alphas * is_small)

    def row_loss(self, estimates: Floats) -> RowLoss:
        return lambda y, nodes: (y - estimates[nodes, 0]) ** 2

    def on_soft_labels(self, root: Floats, noise: float) -> Self:
        return self._costing(CONFIG.variance_alpha * self._by_rows(root) * noise)

    def on_evidence(self, root: Floats, noise: float, trust: float) -> Self:
        distilled = CONFIG.variance_evidence_alpha * self._by_rows(root)
        return self._costing((trust * distilled + (1 - trust) * 2 * self._chance_nats(root)) * noise)  # 2 to a nat

    def _costing(self, alpha: float) -> Self:
        return replace(self, alpha=alpha, small_leaf_alphas=CONFIG.small_leaf_alphas)


@dataclass(frozen=True)
class ClassLosses(Objective):
    """The objective for classes, in which a leaf's risk blends its `errors` and its log loss in `nats`."""

    errors: float = 1
    nats: float = CONFIG.plain_nats
    # For observed targets. Without it, parting rows that all differ in class would look like a gain.
    leave_one_out: bool = False

    def risks(self, stats: Floats) -> Floats:
        return self.errors * self.problem.risks(stats) + self.nats * self._log_losses(stats)

    def _log_losses(self, stats: Floats) -> Floats:
        costs = self.problem.class_costs
        counts = np.maximum(stats - 1, 0) + 1 / len(costs) if self.leave_one_out else np.maximum(stats, 1e-300)
        # One row's own class loses one from its count, and the others do not.
        totals = (stats @ costs)[:, None] + (costs.mean() - costs if self.leave_one_out else 1e-300)
        return -(stats * np.log(np.minimum(counts * costs / np.maximum(totals, 1e-300), 1))) @ costs

    def regrets(self, tree: ArrayTree, real: Table) -> Floats | float:
        if not self.errors:
            return 0.0
        problem, stats, counted = self.problem, tree.stats, recounted(self.problem, real, tree.arrays)
        smoothed = counted.estimates(problem, problem.recipe.smoothing)
        # A node predicts by its counts, and only their ties are settled by smoothing.
        predicted = least_costly(counted.estimates(problem) + 1e-6 * smoothed, problem.decision_costs)
        costed, chances = stats * problem.class_costs, smoothed * problem.class_costs
        errors = costed.max(axis=1) - costed[np.arange(len(stats)), predicted]
        nats = -(costed * np.log(np.maximum(chances / chances.sum(axis=1, keepdims=True), 1e-3))).sum(axis=1)
        return self.errors * errors + self.nats * np.maximum(nats - self._log_losses(stats), 0)  # type: ignore[no-any-return]

    def row_loss(self, estimates: Floats) -> RowLoss:
        """A row's error plus some of its Brier score, as its log loss is infinite where its class is unseen."""
        costs = self.problem.class_costs
        wrong = np.arange(len(costs)) != least_costly(estimates, self.problem.decision_costs)[:, None]
        chances = estimates * costs / np.maximum(estimates @ costs, 1e-300)[:, None]
        brier = (1 + (chances**2).sum(axis=1, keepdims=True)) / 2 - chances
        losses = costs * (CONFIG.brier_weight * brier + wrong * (self.problem.positive is None))
        return lambda y, nodes: losses[nodes, y]

    def on_soft_labels(self, root: Floats, noise: float) -> Self:
        problem, alpha = self.problem, CONFIG.alpha
        if problem.positive is not None:
            problem, alpha = (
                replace(problem, costs=problem.class_weights**-CONFIG.ranking_balance),
                CONFIG.ranking_alpha,
            )
        soft = replace(self, problem=problem, alpha=alpha * self._scale(root))
        return replace(soft, nats=CONFIG.log_loss_weight * soft._rarity(root))

    def on_evidence(self, root: Floats, noise: float, trust: float) -> Self:
        alpha = trust * CONFIG.evidence_alpha * self._scale(root) + (1 - trust) * self._chance_nats(root)
        # Chance saves ever more errors in a larger node, and does not shrink with an event's rate. So errors count,
        # and a rare event gets its discount, only as far as soft labels have chosen the tree.
        return replace(self, alpha=alpha, errors=trust, nats=self._rarity(root) ** trust, leave_one_out=True)

    def on_training_errors(self) -> Self:
        # Where no split changes a prediction, as with a rare event, the log loss settles which to make.
        return replace(self, errors=1, nats=CONFIG.tie_breaking_nats)

    @property
    def observed_weight(self) -> float:
        return CONFIG.observed_weight if self.errors else super().observed_weight

    @property
    def least_risk(self) -> float:
        return self.alpha / (self.errors + 8 * self.nats)  # An error is taken to cost under 8 nats.

    @property
    def last_criterion(self) -> Criterion:
        return super().last_criterion if self.alpha else MISCLASSIFICATION

    @property
    def limited_criterion(self) -> Criterion:
        # Entropy prefers even splits, which a small tree has no room to finish. Gini sets whole classes apart.
        own = super().limited_criterion
        return CRITERIA["gini"] if own == CRITERIA["entropy"] and self.problem.positive is None else own

    def chooser_on_soft_labels(self) -> Chooser:
        # Soft labels are never pure, so only the gain can say where to stop.
        return gaining(CONFIG.least_gain * self.alpha / self.nats)

    def _scale(self, root: Floats) -> float:
        return self._by_rows(root) / math.pow(max(len(self.problem.classes) - 1, 1), CONFIG.alpha_classes_power)

    def _rarity(self, root: Floats) -> float:
        """One over the target's entropy in bits, if that is under 1, so that a rare event gets as many leaves."""
        bits = self._log_losses(root)[0] / (root[0] @ self.problem.class_costs) / math.log(2)
        return float(f"{1 / min(max(bits, 0.02), 1):.6g}")


def objective_of(problem: Problem) -> Objective:
    """The plain objective, in which leaves are free. With `positive`, only the log loss counts."""
    return ClassLosses(problem, errors=problem.positive is None) if problem.classes else SquaredErrors(problem)


def gaining(least_bits: float) -> Chooser:
    """A greedy chooser that leaves a node whole unless a split gains this much beyond its MDL penalty."""

    def choosing(frontier: Frontier, depth: int) -> Choice:
        problem, scores = frontier.problem, frontier.search()
        scores.gain[scores.gain < (least_bits - SLACK) * problem.bits(frontier.stats)[:, None]] = -np.inf
        return choose(problem, scores, frontier.stats)

    return choosing


def pruned_without_teacher(problem: Problem, tree: ArrayTree) -> ArrayTree:
    """Prune a tree of observed targets, with no teacher to say how noisy a regression is."""
    pruned = tree.without([0])
    for _ in range(8):  # From above, as a deep tree's residuals understate the noise.
        noise = float(problem.risks(tree.stats[pruned.leaves(problem.compiled)]).sum() / problem.weights(tree.stats)[0])
        objective = objective_of(problem).on_evidence(tree.stats[:1], noise, trust=0)
        pruned = objective.pruned(tree)
    return within_leaf_limit(objective, pruned)


def within_leaf_limit(objective: Objective, tree: ArrayTree, more_risk: Floats | float = 0) -> ArrayTree:
    """The best subtree of no more leaves than the recipe allows."""
    problem, most = objective.problem, objective.problem.recipe.max_leaves
    if most is None:
        return tree
    if most > CONFIG.few_leaves:
        fitting = replace(objective, alpha=alpha_for_leaves(objective, tree, most))
        return best_first(problem, tree, most, fixed=fitting.pruned(tree, more_risk).arrays.column != LEAF)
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
        leaves = optimal_subtree(objective.problem, tree, risks, alpha, np.ones(len(tree)))[1]
        return bool(leaves[0] <= most)

    if fits(objective.alpha):
        return objective.alpha
    low, high = max(objective.alpha, risks[0] * 1e-12), float(risks[0])
    for _ in range(16):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if fits(middle) else (middle, high)
    return float(f"{high * 1.0001:.6g}")
