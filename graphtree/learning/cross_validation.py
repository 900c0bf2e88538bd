"""Cross-validation inside a fit: folds that do not depend on the order of rows, and the `cp` that they choose."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Floats, Ints
from graphtree.kernels.cells import cells_of
from graphtree.kernels.entries import SAMPLE_BITS, SAMPLE_MASK
from graphtree.kernels.traversal import sum_upward
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.copies import independent_units, occurrences
from graphtree.learning.frontier import BATCH_ENTRIES, Frontier, scrambled
from graphtree.learning.grower import grow
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import optimal_subtree
from graphtree.progress import Progress
from graphtree.table import Table
from graphtree.tree import route_to_leaves


class Folds(NamedTuple):
    """Several training sets as the nodes of one frontier, and the rows that each left out."""

    frontier: Frontier
    held_rows: Ints
    held_roots: Ints


class Dealt(NamedTuple):
    """A table in folds. A row with a frequency may have a part in each, with a part of that frequency."""

    table: Table  # of the parts
    rows: Ints  # by part: its row in the table given
    folds: Ints  # by part


def shuffled(table: Table, prints: NDArray[np.uint64], seed: int) -> Ints:
    """The rows in order of target, and at random within that."""
    order = places = np.arange(len(table))
    # NumPy's lexsort and stable sort take seconds on millions of rows, and Ctrl-C is not heard meanwhile.
    for key in (table.weights, scrambled(scrambled(prints + np.uint64(seed % 2**63))), table.y):
        if key is not None:
            ranks = np.unique(key[order], return_inverse=True)[1]
            order = order[np.sort(ranks << SAMPLE_BITS | places) & SAMPLE_MASK]
    return order


def folds_of_units(root: Frontier, table: Table, units: Ints | None, folds: int, seed: int) -> Ints:
    """Each row's fold. The rows of a unit share one, and each class, or range of the target, is spread evenly."""
    prints = root.fingerprints.copy()
    order = shuffled(table, prints, seed)
    if units is None:
        units = np.arange(len(table))
        if len(pd.unique(prints)) < len(table):
            # Dealt in turn, equal rows would make every fold a replica of the rest, and noise would look like signal.
            prints[order] += occurrences(prints[order].view(np.int64)).astype(np.uint64)
            order = shuffled(table, prints, seed)
    else:
        sums = np.zeros(units.max() + 1, np.uint64)
        np.add.at(sums, units, prints)
        order = pd.unique(units[shuffled(table, sums[units], seed)])
    turns = np.tile(np.arange(folds), (len(order) // folds + 1, 1))
    fold_of = np.empty(len(order), np.int64)
    fold_of[order] = np.random.default_rng(seed).permuted(turns, axis=1).ravel()[: len(order)]
    return fold_of[units]


def deal(root: Frontier, table: Table, folds: int, seed: int) -> Dealt:
    """Deal a table's observations into folds. A group stays together, and so do the copies of a row.

    With fewer groups than folds, the last folds are empty.
    """
    if has_divisible_rows(table):
        return shared_out(root, table, np.full(folds, 1 / folds), seed)
    units = independent_units(root, table)
    if units is not None and table.groups is None and units.max() + 1 < folds:
        units = None
    fold_of = np.unique(folds_of_units(root, table, units, folds, seed), return_inverse=True)[1]
    return Dealt(table, np.arange(len(table)), fold_of)


def has_divisible_rows(table: Table) -> bool:
    """Whether some row stands for several observations that may go to different folds."""
    return table.frequency is not None and table.groups is None and bool((table.frequency > 1).any())


def shared_out(root: Frontier, table: Table, shares: Floats, seed: int) -> Dealt:
    """Give each observation of a table of counts to one of the folds, by chance and in these `shares`."""
    assert table.frequency is not None
    whole = np.ceil(table.frequency).astype(np.int64)
    order = shuffled(table, root.fingerprints, seed)
    counts = np.empty((len(table), len(shares)))
    counts[order] = np.random.default_rng(seed).multinomial(whole[order], shares)
    rows, fold_of = np.nonzero(counts)
    frequency = counts[rows, fold_of] * (table.frequency / whole)[rows]
    weights = frequency * ((1 if table.weights is None else table.weights) / table.frequency)[rows]
    return Dealt(replace(table.take(rows), frequency=frequency, weights=weights), rows, fold_of)


def training_sets(root: Frontier, fold_of: Ints, folds: int) -> Iterator[Folds]:
    """Each fold's training set, as many at a time as are cheap to hold."""
    together = max(BATCH_ENTRIES // root.entries.size, 1)
    for first in range(0, folds, together):
        held = fold_of == np.arange(first, min(first + together, folds))[:, None]
        rows, roots = np.nonzero(~held.T)
        held_roots, held_rows = np.nonzero(held)
        yield Folds(root.select(rows, roots), np.ascontiguousarray(held_rows), np.ascontiguousarray(held_roots))


def _held_out_losses(problem: Problem, tree: ArrayTree, table: Table, folds: Folds) -> Floats:
    """What each node would lose on its held-out rows as a leaf: their costed errors, or their squared errors."""
    outcome, cells = problem.outcome.near(tree.stats[0]), cells_of(table.values)
    batches = route_to_leaves(cells, tree.arrays, folds.held_rows, folds.held_roots, problem.compiled)
    weights = table.row_weights
    parts = (
        outcome.sums(table.y[rows], nodes, len(tree), None, shares * weights[rows]) for rows, nodes, shares in batches
    )
    sums = reduce(np.add, parts)
    sum_upward[problem.compiled](tree.arrays, sums)
    return outcome.losses(sums, tree.estimates(problem))


def roots_of(tree: ArrayTree, roots: int) -> Ints:
    """The root above each node of a newly grown tree."""
    decisions = np.flatnonzero(tree.arrays.children)
    decisions = decisions[np.argsort(tree.arrays.first_child[decisions])]
    above = np.concatenate([np.arange(roots), np.repeat(decisions, tree.arrays.children[decisions])])
    while (above >= roots).any():
        above = above[above]
    return above


FOLDS = 10  # as in Breiman and others, and in rpart
_CANDIDATES = np.append(0.8 ** np.arange(62), 0.0)  # from 1 down to a millionth


def cross_validated_cp(root: Frontier, table: Table, seed: int) -> float:
    """The cp whose trees lose least on held-out rows; of equals, the largest."""
    problem = root.problem
    parts, _, fold_of = deal(root, table, int(np.clip(table.observations, min(len(table), FOLDS), FOLDS)), seed)
    if parts is not table:
        root, table = Frontier.of_table(problem, parts), parts
    used, fold_of = np.unique(fold_of, return_inverse=True)
    if (count := len(used)) < 2:
        return 1.0
    losses = np.zeros(len(_CANDIDATES))
    done = 0
    with Progress("Cross-validating the tree's size") as progress:
        for batch in training_sets(root, fold_of, count):
            roots = len(batch.frontier.start)
            progress.update(done / count, roots / count)
            tree = grow(batch.frontier)
            lost = _held_out_losses(problem, tree, table, batch)
            risks = problem.risks(tree.stats)
            alphas = risks[roots_of(tree, roots)] * (problem.weights(tree.stats) > 0)
            losses += [optimal_subtree(problem, tree, risks, cp * alphas, lost)[1][:roots].sum() for cp in _CANDIDATES]
            done += roots
    return float(_CANDIDATES[np.argmax(losses <= losses.min() + 1e-9 * losses.max())])
