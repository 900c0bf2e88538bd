"""Letting held-out rows overrule the search.

Each guard hides something from the search, and some ordinary table has its signal just there. So two challengers are
cross-validated on the untouched rows: further growth below the leaves of the search's tree, and plain CART.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.criteria import CRITERIA
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.cross_validation import folds_of_units
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.pruning import optimal_subtree
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.grafting import compacted, grafted, leaves_reached
from graphtree.learning.search.objective import Objective, gaining, objective_of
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
    held_units: Ints  # numbers that the rows of one group share


def challenge(root: Frontier, table: Table, champion: ArrayTree, seed: int) -> Challenger | None:
    """A tree that clearly beats the `champion` on held-out rows, if one does. `root` holds the rows of `table`."""
    problem = root.problem
    leaf_of = leaves_reached(problem, table, champion.arrays)
    folds = _folds(root, table, leaf_of, seed)
    if not len(folds.held_rows):
        return None
    least_split = max(problem.recipe.min_split, len(table) // CONFIG.cart_nodes)
    plain = root.with_recipe(criterion=CRITERIA["gini"], threshold_penalty=0, subset_penalty=0, min_split=least_split)
    cart = _Growth(plain, table, champion.without([0]), np.zeros_like(leaf_of), folds)
    # The champion's leaves lie at many depths, so there is no growing them to one horizon.
    below = root if problem.recipe.max_depth is None else root.with_recipe(max_depth=0)
    further = _Growth(below, table, champion, leaf_of, folds)
    standing, whole = further.losses_by_row(np.inf), cart.losses[0]
    if not whole:
        return None
    near, leaves = CONFIG.near_share * whole, len(champion.leaves(problem.compiled))

    def winner(growth: _Growth, errors: float, allowance: float = 0) -> Challenger | None:
        """The smallest tree near the best, if with the `allowance` it gains enough, and so many standard `errors`."""
        lead = standing.sum() + allowance - growth.losses.min()
        if lead <= CONFIG.clear_share * whole:
            if lead <= 0 or leaves > 1:
                return None
            errors = CONFIG.sure_errors  # A lone leaf says that there is nothing to learn, so any sure gain counts.
        alpha = float(growth.alphas[np.argmax(growth.losses <= growth.losses.min() + min(near, lead / 4))])
        gains = np.bincount(folds.held_units, standing - growth.losses_by_row(alpha)) / whole
        # A gain that a few rows hold is never many standard errors, though it be nearly all that there is to gain.
        margin = errors * max(1 - lead / whole, 0) * gains.std() * len(gains) ** 0.5
        return growth.on_all_rows(alpha) if gains.sum() + allowance / whole > margin else None

    # Unlike CART's, the champion's splits have seen the held-out rows. The more it has, the greater that head start.
    most = CONFIG.most_optimism * whole * max(1 - standing.sum() / whole, 0) ** 2
    head_start = min(optimism(leaves, standing, len(table)), most)
    if cart.losses.min() - head_start <= further.losses.min() + near:
        errors = CONFIG.clear_errors / leaves
        if found := winner(cart, errors):
            return found
        # It is made up for only where the champion may have too few leaves, as others may be there to rank.
        if (found := winner(cart, errors, head_start)) and len(found.tree.leaves(problem.compiled)) > leaves:
            return found
    return winner(further, CONFIG.clear_errors)


def optimism(leaves: int, losses: Floats, rows: int) -> float:
    """About how much more than its `losses` on some of its `rows` a tree would lose on as many new ones.

    Choosing a split takes about one row's loss away, and it is the rows that lose much that count.
    """
    one_row = losses @ (losses / (losses.sum() or 1))
    return float(min(CONFIG.optimism * (leaves - 1) * one_row * len(losses) / rows, losses.sum() / 2))


def _folds(root: Frontier, table: Table, leaf_of: Ints, seed: int) -> _Folds:
    """As many folds as it takes to hold out rows enough. A row is not scored if all its leaf is held out with it."""
    units = None if table.groups is None else np.unique(table.groups, return_inverse=True)[1]
    fold_of = folds_of_units(root, table, units, CONFIG.folds, seed)
    wanted = math.ceil(CONFIG.folds * CONFIG.held_out_rows / (len(table) if units is None else units.max() + 1))
    affordable = CONFIG.validation_cells // (len(table) * (len(root.entries) + root.problem.statistics))
    held = fold_of[:, None] == np.arange(np.clip(min(wanted, affordable), 1, fold_of.max() + 1))
    rows, folds = np.nonzero(~held)
    learnt = np.zeros((leaf_of.max() + 1, held.shape[1]), np.bool_)
    learnt[leaf_of[rows], folds] = True
    held_rows, held_folds = np.nonzero(held & learnt[leaf_of])
    held_units = np.unique(held_rows if units is None else units[held_rows], return_inverse=True)[1]
    return _Folds(*map(np.ascontiguousarray, (rows, folds, held_rows, held_folds, held_units)))


class _Growth:
    """Greedy growth below the leaves of a `stock`, in each fold, and the held-out `losses` at each of the `alphas`."""

    def __init__(self, root: Frontier, table: Table, stock: ArrayTree, leaf_of: Ints, folds: _Folds) -> None:
        self._root, self._table, self._stock, self._leaf_of = root, table, stock, leaf_of
        self._objective = objective = objective_of(root.problem)
        whole = float(f"{objective.risks(root.stats)[0]:.6g}")
        self.alphas = whole * np.append(2, CONFIG.alpha_step ** np.arange(1, CONFIG.alphas))
        found, owners = np.unique(folds.folds * len(stock) + leaf_of[folds.rows], return_inverse=True)
        training = root.with_recipe(thresholds="rough").select(folds.rows, owners)
        self._trees = grow(training, chooser=gaining(0))
        self._risks = objective.risks(self._trees.stats)
        self._loss = objective.row_loss(self._trees.estimates(root.problem))
        self._rows = folds.held_rows
        self._starts = np.searchsorted(found, folds.held_folds * len(stock) + leaf_of[folds.held_rows])
        lost = self._losses_by_node()
        self.losses = np.array([self._pruning(alpha, lost)[1][: len(found)].sum() for alpha in self.alphas])

    def _pruning(self, alpha: float, lost: Floats | None = None) -> tuple[Flags, Floats]:
        return optimal_subtree(self._root.problem, self._trees, self._risks, alpha, lost)

    def _losses_by_node(self) -> Floats:
        """What each node's held-out rows would lose if it were a leaf."""
        arrays, table = self._trees.arrays, self._table
        decisions, parents = np.flatnonzero(arrays.children), np.full(len(self._trees), -1)
        parents[arrays.first_child[decisions] + np.arange(2)[:, None]] = decisions
        nodes = leaves_reached(self._root.problem, table, arrays, self._rows, self._starts)
        y, weights, lost = table.y[self._rows], table.row_weights[self._rows], np.zeros(len(parents))
        while len(nodes):
            np.add.at(lost, nodes, weights * self._loss(y, nodes))
            below = parents[nodes] >= 0
            y, weights, nodes = y[below], weights[below], parents[nodes[below]]
        return lost

    def losses_by_row(self, alpha: float) -> Floats:
        """What each held-out row loses in the trees pruned with this alpha."""
        arrays = self._trees.keeping(self._pruning(alpha)[0]).arrays
        leaves = leaves_reached(self._root.problem, self._table, arrays, self._rows, self._starts)
        return self._table.row_weights[self._rows] * self._loss(self._table.y[self._rows], leaves)

    def on_all_rows(self, alpha: float) -> Challenger:
        """The stock, grown on all the rows and pruned with this alpha."""
        objective = replace(self._objective, alpha=alpha)
        leaves, owners = np.unique(self._leaf_of, return_inverse=True)
        scions = grow(self._root.select(np.arange(len(owners)), owners), objective.least_risk, gaining(0))
        scions = objective.pruned(scions)
        arrays = compacted(grafted(self._stock.arrays, leaves, scions.arrays, np.arange(len(leaves))))
        return Challenger(recounted(self._root.problem, self._table, arrays), self._root, objective)
