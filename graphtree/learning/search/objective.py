"""What the search minimises: the leaves' risks, plus a price for each leaf."""

from dataclasses import dataclass

import numpy as np

from graphtree.kernels.compiling import Flags, Floats
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import cheapest
from graphtree.learning.sapling import Sapling

# A nat of log loss counts as this many errors, so a split can earn its place by sharpening probabilities alone.
NAT = 0.1


@dataclass(frozen=True)
class Objective:
    price: float
    nat: float = NAT

    def risks(self, problem: Problem, stats: Floats) -> Floats:
        if not problem.classes:
            return problem.risks(stats)
        shares = stats / np.maximum(stats.sum(axis=1, keepdims=True), 1e-300)
        return problem.risks(stats) + self.nat * log_losses(problem, stats, shares)

    def least_risk(self, problem: Problem) -> float:
        """A node with no more of `problem.risks` than this cannot pay for a split, even with its log loss."""
        return self.price / (1 + 15 * self.nat) if problem.classes else self.price

    def decisions(self, problem: Problem, sapling: Sapling, risks: Floats) -> Flags:
        return cheapest(problem, sapling, risks, np.full(len(risks), self.price))[0]

    def costs(self, problem: Problem, sapling: Sapling, risks: Floats) -> Floats:
        """The objective of the best subtree below each node."""
        return cheapest(problem, sapling, risks, np.full(len(risks), self.price), risks + self.price)[1]


def log_losses(problem: Problem, counts: Floats, probabilities: Floats) -> Floats:
    """By node, in nats, with rows and probabilities both weighed by their costs."""
    stakes = probabilities * problem.emphasis
    stakes /= np.maximum(stakes.sum(axis=1, keepdims=True), 1e-300)
    return -(counts * np.log(np.maximum(stakes, 1e-6))) @ problem.emphasis
