"""Choosing the complexity parameter by cross-validation."""

import numpy as np

from graphtree.kernels.compiling import Floats
from graphtree.kernels.partition import MEAN
from graphtree.learning import folds
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.pruning import cheapest
from graphtree.progress import Progress
from graphtree.table.training import Table
from graphtree.tree.decisions import least_costly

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
            roots, sapling = len(batch.frontier.start), grow(batch.frontier)
            stats, held = sapling.stats, folds.held_out_sums(problem, sapling, table, weights, batch)
            occupied, risks = problem.weights(stats) > 0, problem.risks(stats)
            if problem.classes:
                stats = np.where(occupied[:, None], stats, stats[folds.parents_of(sapling, roots)])
                held *= problem.emphasis
                lost = held.sum(axis=1) - held[np.arange(len(held)), least_costly(stats, problem.costs.tolist())]
            else:
                lost = folds.squared_errors(sapling, held, stats[:, MEAN])
            prices = risks[folds.roots_of(sapling, roots)] * occupied
            losses += [cheapest(problem, sapling, risks, cp * prices, lost)[1][:roots].sum() for cp in _CANDIDATES]
            done += roots
            progress.update(done / count)
    return float(_CANDIDATES[np.argmax(losses <= losses.min() + 1e-9 * losses.max())])
