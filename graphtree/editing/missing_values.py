"""Which branch takes the rows that no edge lists, at a decision that does not divide them."""

import numpy as np

from graphtree.kernels.impurity import disorder
from graphtree.kernels.partition import MEAN, WEIGHT
from graphtree.kernels.rules import SLACK
from graphtree.learning.revisiting import Tally


def unlisted_weight(tally: Tally, node: int) -> float:
    weights = tally.problem.weights
    whole = float(weights(tally.stats(node)[None])[0])
    rest = whole - float(weights(tally.listed[tally.children(node)]).sum())
    return rest if rest > 1e-12 * whole else 0.0


def larger_branch(tally: Tally, node: int) -> int:
    weights = tally.problem.weights(tally.listed[tally.children(node)])
    return int(np.argmax(weights >= weights.max() - SLACK))


def best_branch(tally: Tally, node: int) -> int:
    """The branch that those rows disorder least, the last of equals as in a fit; with no such rows, the largest."""
    if not (weight := unlisted_weight(tally, node)):
        return larger_branch(tally, node)
    problem, stats, branches = tally.problem, tally.stats(node), tally.listed[tally.children(node)]
    if problem.classes:
        unlisted, criterion = np.maximum(stats - branches.sum(axis=0), 0), problem.rules.criterion
        added = np.array(
            [
                disorder(criterion, branch + unlisted, problem.emphasis) - disorder(criterion, branch, problem.emphasis)
                for branch in branches
            ]
        )
    else:
        sizes, offsets = branches[:, WEIGHT], branches[:, MEAN] - stats[MEAN]
        added = sizes * weight / (sizes + weight) * (offsets + sizes @ offsets / weight) ** 2
    return int(np.flatnonzero(added <= added.min() + 1e-10 * np.abs(added).max())[-1])
