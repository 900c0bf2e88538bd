"""Warnings on a fit whose tree is right for its rows, but probably not what the user was after."""

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.errors import Hint, listing, warn
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.problem import Problem
from graphtree.learning.search.families import family_of
from graphtree.learning.search.grafting import leaves_reached
from graphtree.learning.search.noise import winsorised
from graphtree.table import Table
from graphtree.text import exact, percent
from graphtree.tree import ROOT, Node, Tree

# The share of the target's errors, or variance, that one column removes. Real predictors reach the lower figure,
# but seldom by having a value or not.
_LEAK, _LEAK_BY_MISSING = 0.97, 0.8
_ONE_WAY = 0.9  # A target that follows a column less steadily than this rises and falls with it, as with a season.
# An outlier is told of if a tail like that of the furthest few rows gives it so seldom, and if the tree does not put
# it with another among so few rows.
_TAIL_ROWS, _TAIL_CHANCE = 20, 0.005


def warn_of_tree(tree: Tree, problem: Problem, table: Table | None = None) -> None:
    """Warn of a lone leaf or a leak. `table` has the rows that the kernels split, if they are in memory."""
    if problem.recipe.deepest == 0:
        return
    if tree.is_leaf(ROOT):
        _warn_of_lone_leaf(tree, problem, table)
    elif problem.recipe.searches and len(tree.features) > 1:
        _warn_of_leak(tree)


def _warn_of_lone_leaf(tree: Tree, problem: Problem, table: Table | None) -> None:
    root, recipe, opening = tree.node(ROOT), problem.recipe, "The tree is a lone leaf"
    if not _risk(root):
        warn(f"{opening}, as every row has the same {tree.target!r}. Is it the right target?")
    elif len(tree.left_out) == len(tree.features):
        warn(f"{opening}, as every column was left out. Add one that describes the rows.")
    elif (root.rows or 0) < recipe.min_split:
        warn(f"{opening}, as a split needs {exact(recipe.min_split)} rows. Lower the least size of a leaf or a split.")
    elif table is not None and (column := _contrary_column(problem, table)) is not None:
        name, (allowed, found) = problem.features[column].name, ["rise", "fall"][:: problem.directions[column]]
        level = f"the rate of {problem.classes[problem.event]!r}" if problem.classes else repr(tree.target)
        warn(
            f"{opening}, as the monotone constraint blocks the splits on {name!r}: it lets {level} only {allowed} as "
            f"{name!r} rises, but the data run the other way, and it {found}s. Check the constraint's direction."
        )
    elif recipe.merges:
        warn(
            f"{opening}, as no column is significant at alpha={exact(recipe.alpha)} with {exact(recipe.min_leaf)} rows "
            "in each branch. Raise alpha, or lower the least size of a leaf."
        )
    elif recipe.pruning == "none":
        warn(f"{opening}, as no column parts the rows within the limits given. Add a column, or relax the limits.")
    else:
        is_limited = problem.directions or recipe.min_leaf > 1 or recipe.deepest is not None
        split = "split within the limits given" if is_limited else "split"
        # Only the search in memory has asked held-out rows.
        doubt = "chance would" if recipe.pruning == "evidence" and table is not None else "pruning asks for"
        warn(f"{opening}, as no {split} predicts {tree.target!r} better than {doubt}.", Hint.GROW_ANYWAY)


def _contrary_column(problem: Problem, table: Table) -> int | None:
    """The constrained column along which the target most clearly runs the wrong way, if it does along any."""
    against = {}
    for column, direction in problem.directions.items():
        ranks = pd.Series(table.values[:, column]).rank()
        outputs, weights = family_of(table).observed[:, problem.event], table.row_weights
        terms = (ranks - ranks.mean()).fillna(0).to_numpy() * (outputs - np.average(outputs, weights=weights)) * weights
        spread = np.sqrt((terms**2 / (1 if table.frequency is None else table.frequency)).sum())
        against[column] = -direction * terms.sum() / (spread or 1)  # in standard errors
    return max((column for column in against if against[column] > 2), key=against.__getitem__, default=None)


def _warn_of_leak(tree: Tree) -> None:
    split = tree.split(ROOT)
    parts, waiting = [], [ROOT]  # what the root's column alone makes of the rows, in its order
    while waiting:
        node = waiting.pop()
        if not tree.is_leaf(node) and tree.split(node).feature.name == split.feature.name:
            waiting += tree.children(node)
        else:
            parts.append(tree.node(node))
    removed = 1 - sum(map(_risk, parts)) / _risk(tree.node(ROOT))
    if removed < (_LEAK_BY_MISSING if split.has_missing_branch else _LEAK):
        return
    if split.has_missing_branch or split.feature.kind == "category" or _runs_one_way(tree, parts):
        how = "Whether it has a value" if split.has_missing_branch else "It"
        warn(
            f"Column {split.feature.name!r} all but gives the target away. {how} alone removes {percent(removed)} of "
            "the error. If it is known only after the outcome, leave it out."
        )


def _runs_one_way(tree: Tree, nodes: list[Node]) -> bool:
    """Whether the predictions of these nodes trend nearly as steadily as they would if they were sorted."""
    masses = np.array([node.mass or 0 for node in nodes])
    # Classes have no order but that in which they come.
    levels = pd.factorize(pd.Series([node.prediction for node in nodes]), sort=not tree.classes)[0]

    def trend(order: Ints) -> float:
        places = np.cumsum(masses[order]) - masses[order] / 2 - masses.sum() / 2
        return abs(float(masses[order] * places @ levels[order]))

    return trend(np.arange(len(nodes))) >= _ONE_WAY * trend(np.argsort(levels))


def _risk(node: Node) -> float:
    """The node's errors as a leaf, or its sum of squares."""
    if node.counts:
        return sum(node.counts.values()) - max(node.counts.values())
    return (node.mass or 0) * (node.impurity or 0)


def warn_of_outliers(problem: Problem, tree: ArrayTree, table: Table) -> None:
    """Warn of a regression's targets that look like slips, and not like a tail."""
    if not len(rows := _outliers(table.y)):
        return
    # In preorder, leaves that are close in the tree are close in the list.
    place = np.zeros(len(tree), np.int64)
    nodes = tree.preorder(problem.compiled)
    place[nodes] = np.arange(len(nodes))
    reached = place[leaves_reached(problem, table, tree.arrays)]
    own, reached = np.sort(reached[rows]), np.sort(reached)
    if (np.searchsorted(reached, own[1:], "right") - np.searchsorted(reached, own[:-1]) <= _TAIL_ROWS).any():
        return
    others = np.delete(table.y, rows)
    warn(
        f"The target {table.target!r} is {listing(table.y[rows].tolist())} in row{'s' * (len(rows) > 1)} "
        f"{listing(table.row_labels[rows].tolist())}, while all others lie from {exact(others.min())} to "
        f"{exact(others.max())}. It is capped for choosing splits, but counts in full in its leaf's mean. "
        "If it is a slip, correct it."
    )


def _outliers(y: Floats) -> Ints:
    """The rows that winsorising caps, if they lie further out than the tail of the others would reach."""
    rows = np.flatnonzero(winsorised(y) != y)
    if not len(rows):
        return rows
    distances = np.abs(y - np.median(y))
    tail = np.sort(np.delete(distances, rows))[::-1][: min(_TAIL_ROWS, len(y) // 5)]
    tail = tail[tail > 0]
    # In a Pareto tail each such gap is exponential, and its mean is Hill's estimate.
    gap, usual = len(rows) * np.log(distances[rows].min() / tail[0]), np.log(tail / tail[-1]).mean()
    return rows if gap > -np.log(_TAIL_CHANCE) * usual else rows[:0]
