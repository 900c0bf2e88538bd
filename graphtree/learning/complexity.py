"""Choosing the complexity parameter by cross-validation."""

import numpy as np

from graphtree.kernels.compiling import Floats
from graphtree.learning import folds
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.pruning import cheapest
from graphtree.progress import Progress
from graphtree.table.training import Table

FOLDS = 10
_CANDIDATES = np.append(0.8 ** np.arange(62), 0.0)  # from 1 down to a millionth


def cross_validated_cp(root: Frontier, table: Table, weights: Floats | None, seed: int) -> float:
    """The cp whose trees lose least on held-out rows; of equals, the largest."""
    problem, count = root.problem, min(FOLDS, len(table))
    if count < 2:
        return 1.0
    losses, done = np.zeros(len(_CANDIDATES)), 0
    fold_of = folds.assign_folds(table, folds.fingerprints(root), count, seed)
    with Progress("Cross-validating the tree's size") as progress:
        for batch in folds.training_sets(root, fold_of, count):
            roots = len(batch.frontier.start)
            progress.update(done / count, roots / count)
            sapling = grow(batch.frontier)
            lost = folds.held_out_risks(problem, sapling, folds.held_out_sums(problem, sapling, table, weights, batch))
            risks = problem.risks(sapling.stats)
            prices = risks[folds.roots_of(sapling, roots)] * (problem.weights(sapling.stats) > 0)
            losses += [cheapest(problem, sapling, risks, cp * prices, lost)[1][:roots].sum() for cp in _CANDIDATES]
            done += roots
    return float(_CANDIDATES[np.argmax(losses <= losses.min() + 1e-9 * losses.max())])
