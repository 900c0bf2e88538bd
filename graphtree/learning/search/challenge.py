"""Letting held-out rows overrule the search.

Each guard hides something from the search, and some ordinary table has its signal just there. So two challengers are
cross-validated on the untouched rows: further growth below the leaves of the search's tree, and plain CART.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.criteria import CRITERIA
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.copies import independent_units
from graphtree.learning.cross_validation import folds_of_units
from graphtree.learning.effective_size import row_weights
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.pruning import optimal_subtree
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.grafting import compacted, grafted, leaves_reached
from graphtree.learning.search.objective import Objective, plain_objective
from graphtree.table import Table


class Challenger(NamedTuple):
    """A tree that held-out rows prefer, with the rows and the objective that grew it."""

    tree: ArrayTree
    root: Frontier
    objective: Objective


class _Folds(NamedTuple):
    """Pairs of a row and a fold: those to learn from, and those held out."""

    rows: Ints
    folds: Ints
    held_rows: Ints
    held_folds: Ints


def challenge(root: Frontier, table: Table, champion: ArrayTree, seed: int) -> Challenger | None:
    """A tree that clearly beats the `champion` on held-out rows, if one does. `root` holds the rows of `table`."""
    problem = root.problem
    units = None if table.groups is None else independent_units(root, table)
    fold_of = folds_of_units(root, table, units, CONFIG.folds, seed)
    affordable = CONFIG.validation_cells // (len(table) * (len(root.entries) + problem.statistics))
    held = fold_of[:, None] == np.arange(np.clip(affordable, 1, fold_of.max() + 1))
    if held.all():
        return None
    folds = _Folds(*map(np.ascontiguousarray, (*np.nonzero(~held), *np.nonzero(held))))

    plain = root.with_recipe(threshold_penalty=0, subset_penalty=0, criterion=CRITERIA["gini"])
    cart = _Growth(plain, table, champion.without([0]), folds)
    further = _Growth(
        root if problem.recipe.max_depth is None else root.with_recipe(max_depth=0), table, champion, folds
    )
    # The champion's splits have seen the held-out rows, which is in its favour.
    standing = further.losses_by_row(np.inf, cart)
    growth = min((cart, further), key=lambda each: each.losses.min())
    lead = standing.sum() - growth.losses.min()
    if cart.losses.min() <= growth.losses.min() + (
        slack := min(CONFIG.lead_given_up * max(lead, 0), 0.004 * cart.losses[0])
    ):
        growth = cart
    alpha = growth.alphas[np.argmax(growth.losses <= growth.losses.min() + slack)]
    gains = standing - growth.losses_by_row(alpha, cart)
    gains = gains if units is None else np.bincount(np.unique(units[folds.held_rows], return_inverse=True)[1], gains)
    error = gains.std() * len(gains) ** 0.5
    if gains.sum() <= max(CONFIG.clear_errors * error, CONFIG.clear_share * cart.losses[0]):
        return None
    return growth.on_all_rows(float(alpha))


class _Growth:
    """Greedy growth below the leaves of a `stock`, in each fold, and the held-out `losses` at each of the `alphas`."""

    def __init__(self, root: Frontier, table: Table, stock: ArrayTree, folds: _Folds) -> None:
        self._root, self._table, self._stock, self._folds = root, table, stock, folds
        self._objective = objective = plain_objective(root.problem)
        problem, whole = root.problem, float(objective.risks(root.stats)[0])
        self.alphas = np.append(np.inf, float(f"{whole:.6g}") * CONFIG.alpha_step ** np.arange(1, CONFIG.alphas))
        self._leaf_of = leaf_of = leaves_reached(problem, table, stock.arrays)
        found, owners = np.unique(folds.folds * len(stock) + leaf_of[folds.rows], return_inverse=True)
        self._trees = trees = grow(root.with_recipe(thresholds="rough").select(folds.rows, owners))
        self._risks, self._loss = objective.risks(trees.stats), objective.row_loss(trees, CONFIG.brier)

        wanted = folds.held_folds * len(stock) + leaf_of[folds.held_rows]
        places = np.searchsorted(found, wanted).clip(max=len(found) - 1)
        # A leaf whose rows are all held out has nothing to predict by.
        self._known = found[places] == wanted
        self._rows, self._starts = folds.held_rows[self._known], places[self._known]
        lost = self._held_out_losses()
        self.losses = np.array([self._pruning(alpha, lost)[1][: len(found)].sum() for alpha in self.alphas])
        self._unknown = 0.0
        if not self._known.all():
            lone = objective.row_loss(
                ArrayTree(
                    trees.arrays._replace(column=trees.arrays.column[:1] * 0 - 1),
                    trees.counts._replace(stats=root.stats),
                )
            )
            rows = folds.held_rows[~self._known]
            self._unknown = row_weights(table)[rows] * lone(table.y[rows], np.zeros(len(rows), np.int64))
            self.losses += self._unknown.sum()

    def _pruning(self, alpha: float, lost: Floats | None = None) -> tuple[Floats, Floats]:
        return optimal_subtree(self._root.problem, self._trees, self._risks, np.full(len(self._trees), alpha), lost)

    def _held_out_losses(self) -> Floats:
        """By node, what its held-out rows would lose if it were a leaf."""
        arrays, table = self._trees.arrays, self._table
        decisions, parents = np.flatnonzero(arrays.children), np.full(len(self._trees), -1)
        parents[arrays.first_child[decisions] + np.arange(2)[:, None]] = decisions
        nodes = leaves_reached(self._root.problem, table, arrays, self._rows, self._starts)
        y, weights, lost = table.y[self._rows], row_weights(table)[self._rows], np.zeros(len(parents))
        while len(nodes):
            np.add.at(lost, nodes, weights * self._loss(y, nodes))
            below = parents[nodes] >= 0
            y, weights, nodes = y[below], weights[below], parents[nodes[below]]
        return lost

    def losses_by_row(self, alpha: float, _) -> Floats:
        """What each held-out row loses in the trees pruned with this alpha."""
        table, losses = self._table, np.empty(len(self._known))
        arrays = self._trees.keeping(self._pruning(alpha)[0]).arrays
        leaves = leaves_reached(self._root.problem, table, arrays, self._rows, self._starts)
        losses[self._known] = row_weights(table)[self._rows] * self._loss(table.y[self._rows], leaves)
        losses[~self._known] = self._unknown
        return losses

    def on_all_rows(self, alpha: float) -> Challenger:
        objective = replace(self._objective, alpha=alpha)
        leaves, owners = np.unique(self._leaf_of, return_inverse=True)
        scions = grow(self._root.select(np.arange(len(owners)), owners), objective.least_risk)
        scions = scions.keeping(objective.decisions(scions))
        arrays = compacted(grafted(self._stock.arrays, leaves, scions.arrays, np.arange(len(leaves))))
        return Challenger(recounted(self._root.problem, self._table, arrays), self._root, objective)
