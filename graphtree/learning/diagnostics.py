"""Warnings on a fit whose tree is right for its rows, but probably not what the user was after."""

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.errors import Hint, listing, warn
from graphtree.learning.recipes import Recipe
from graphtree.learning.search.observations import winsorised
from graphtree.table import Table
from graphtree.text import exact, percent
from graphtree.tree import ROOT, Node, Tree

# The share of the target's errors, or variance, that one column removes. Real predictors reach the lower figure,
# but seldom by having a value or not.
_LEAK, _LEAK_BY_GAPS = 0.97, 0.8
_TAIL_ROWS, _TAIL_CHANCE = 20, 0.005  # An outlier is told of if the tail of so many rows gives it so seldom.


def warn_of_tree(tree: Tree, recipe: Recipe) -> None:
    if recipe.deepest == 0:
        return
    if tree.is_leaf(ROOT):
        _warn_of_lone_leaf(tree, recipe)
    elif recipe.searches and len(tree.features) > 1:
        _warn_of_leak(tree)


def _warn_of_lone_leaf(tree: Tree, recipe: Recipe) -> None:
    root, opening = tree.node(ROOT), "The tree is a lone leaf"
    if not _risk(root):
        warn(f"{opening}, as every row has the same {tree.target!r}. Is it the right target?")
    elif len(tree.left_out) == len(tree.features):
        warn(f"{opening}, as every column was left out. Add one that describes the rows.")
    elif (root.rows or 0) < recipe.min_split:
        warn(f"{opening}, as a split needs {exact(recipe.min_split)} rows. Lower the least size of a leaf or a split.")
    elif recipe.pruning == "none":
        warn(f"{opening}, as no column parts the rows within the limits given. Add a column, or relax the limits.")
    else:
        doubt = "chance would" if recipe.searches else "pruning asks for"
        warn(f"{opening}, as no split predicts {tree.target!r} better than {doubt}.", Hint.GROW_ANYWAY)


def _warn_of_leak(tree: Tree) -> None:
    split = tree.split(ROOT)
    left, waiting = 0.0, [ROOT]
    while waiting:
        node = waiting.pop()
        if not tree.is_leaf(node) and tree.split(node).feature.name == split.feature.name:
            waiting += tree.children(node)
        else:
            left += _risk(tree.node(node))
    removed = 1 - left / _risk(tree.node(ROOT))
    if removed >= (_LEAK_BY_GAPS if split.has_missing_branch else _LEAK):
        how = "Whether it has a value" if split.has_missing_branch else "It"
        warn(
            f"Column {split.feature.name!r} all but gives the target away. {how} alone removes {percent(removed)} of "
            "the error. If it is known only after the outcome, leave it out."
        )


def _risk(node: Node) -> float:
    """The node's errors as a leaf, or its sum of squares."""
    return (
        sum(node.counts.values()) - max(node.counts.values())
        if node.counts
        else (node.rows or 0) * (node.impurity or 0)
    )


def warn_of_outliers(table: Table) -> None:
    if len(rows := _slips(table.y)):
        others = np.delete(table.y, rows)
        warn(
            f"The target {table.target!r} is {listing(table.y[rows].tolist())} in row{'s' * (len(rows) > 1)} "
            f"{listing(table.row_labels[rows].tolist())}, while all others lie from {exact(others.min())} to "
            f"{exact(others.max())}. It is capped for choosing splits, but counts in full in its leaf's mean. "
            "If it is a slip, correct it."
        )


def _slips(y: Floats) -> Ints:
    """The outliers, if they lie further out than the tail of the other targets would reach."""
    rows = np.flatnonzero(winsorised(y) != y)
    if not len(rows):
        return rows
    distances = np.abs(y - np.median(y))
    tail = np.sort(np.delete(distances, rows))[::-1][: min(_TAIL_ROWS, len(y) // 5)]
    tail = tail[tail > 0]
    # In a Pareto tail each such gap is exponential, and its mean is Hill's estimate.
    gap, usual = len(rows) * np.log(distances[rows].min() / tail[0]), np.log(tail / tail[-1]).mean()
    return rows if gap > -np.log(_TAIL_CHANCE) * usual else rows[:0]
