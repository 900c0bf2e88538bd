"""The one grower. It splits all the open nodes of a level at once, so Python runs per level, not per node."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from graphtree.arrays import Flags, Floats, Ints, ratio
from graphtree.kernels.recounting import NodeCounts
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.kernels.split_rules import SLACK
from graphtree.kernels.split_search import SplitScores
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.frontier import Branches, Choice, Frontier
from graphtree.learning.problem import Problem
from graphtree.learning.thresholds import thresholds_between
from graphtree.progress import Progress

# Quinlan's: a gain may fall this far short of the average, and a column with this many categories for each row of
# the table is left out of it.
_NEARLY_AVERAGE = 1e-3
_MANY_CATEGORIES = 0.3


class OpenNodes(Protocol):
    """What `grow` needs of a `Frontier`, wherever the rows are."""

    @property
    def problem(self) -> Problem: ...
    @property
    def stats(self) -> Floats: ...
    @property
    def values(self) -> Floats: ...
    def narrowed(self, nodes: Ints) -> "OpenNodes": ...
    def split(
        self, choice: Choice
    ) -> tuple[Branches, Callable[[Flags, Floats, Floats], Sequence[tuple[Ints, Callable[[], "OpenNodes"]]]]]: ...


class Level(NamedTuple):
    nodes: Ints  # that were split
    columns: Ints
    branches: Branches
    shares: Floats  # by child
    stats: Floats


def greedily(frontier: Frontier, depth: int) -> Choice:
    return choose(frontier.problem, frontier.search(), frontier.stats)


def grow(
    frontier: OpenNodes,
    least_risk: float = 0.0,
    chooser: Callable[[Any, int], Choice] = greedily,
    depth: int = 0,
    first: Choice | None = None,
) -> ArrayTree:
    """Grow a tree from each of the frontier's nodes, which lie at `depth`. The frontier cannot be used again.

    A node whose risk is not above `least_risk` stays a leaf. `first`, if given, forces the split of each root.
    """
    problem, roots, values = frontier.problem, frontier.stats, frontier.values
    if isinstance(frontier, Frontier) and len(frontier.samples.observations):
        problem = problem.with_recipe(min_split=0)  # Its search counts the observations, which weights do not tell.
    levels: list[Level] = []
    count = len(roots)
    done = 0.0
    deepest = 0
    opened = first.node if first else np.flatnonzero(_may_split(problem, roots, depth, least_risk))
    waiting: list[tuple[Ints, int, Callable[[], OpenNodes]]] = [(opened, depth, partial(frontier.narrowed, opened))]
    del frontier
    with Progress("Growing the tree") as progress:
        while waiting:
            nodes, depth, make = waiting.pop()
            if not len(nodes):
                continue
            frontier = make()
            choice = first._replace(node=np.arange(len(nodes))) if first else chooser(frontier, depth)
            first = None
            if not len(choice.node):
                continue
            branches, advance = frontier.split(choice)
            shares, stats = _missing_shares(problem, branches)
            levels.append(Level(nodes[choice.node], problem.columns[choice.column], branches, shares, stats))
            stays_open = _may_split(problem, stats, depth + 1, least_risk)
            waiting += [(count + batch, depth + 1, make) for batch, make in advance(stays_open, shares, stats)]
            count += len(stats)
            problem.check_size(count)
            done += problem.weights(stats[~stays_open]).sum() / problem.weights(roots).sum() if progress.shown else 0
            deepest = max(deepest, depth + 1)
            progress.update(max(done, deepest / (problem.recipe.max_depth or deepest + 20)))
    return assemble(problem, values, roots, levels, count)


def _may_split(problem: Problem, stats: Floats, depth: int, least_risk: float) -> Flags:
    if problem.recipe.max_depth is not None and depth >= problem.recipe.max_depth:
        return np.zeros(len(stats), np.bool_)
    pure = problem.accumulator.negligible_risk
    return (problem.weights(stats) >= problem.recipe.min_split - SLACK) & (problem.risks(stats) > max(least_risk, pure))


def _missing_shares(problem: Problem, branches: Branches) -> tuple[Floats, Floats]:
    """Each child's share of missing values, and its statistics with that share of them."""
    weights = problem.weights(branches.known)
    if problem.recipe.divide_missing:
        parents = np.repeat(np.arange(len(branches.children)), branches.children)
        shares = weights / np.bincount(parents, weights)[parents]
        return shares, branches.known + shares[:, None] * branches.unknown[parents]
    firsts, shares = np.cumsum(branches.children) - branches.children, np.zeros(len(weights))
    larger = weights[firsts + 1] > weights[firsts] + SLACK
    shares[firsts + np.where(branches.missing_branch < 0, larger, branches.missing_branch)] = 1
    return shares, branches.known


def assemble(problem: Problem, values: Floats, roots: Floats, levels: list[Level], count: int) -> ArrayTree:
    """The `count` nodes that these levels hold, with the roots."""
    column, high = np.full(count, LEAF), np.full(count, np.nan)
    first_child, children, listed_from, listed_to = np.zeros((4, count), np.int64)
    # Splits with a branch for each category all share one list, at the front.
    codes = branch_of = np.arange(0 if problem.recipe.subsets else problem.categories.max(initial=0))
    share = np.concatenate([np.ones(len(roots)), *(level.shares for level in levels)])
    stats = known = np.concatenate([roots, *(level.stats for level in levels)])
    if levels:
        nodes, columns = (np.concatenate(part) for part in zip(*(level[:2] for level in levels), strict=True))
        branches = Branches(*map(np.concatenate, zip(*(level.branches for level in levels), strict=True)))
        known = np.concatenate([roots, branches.known])
        column[nodes], children[nodes] = columns, branches.children
        first_child[nodes] = len(roots) + np.cumsum(branches.children) - branches.children
        cut = ~np.isnan(branches.neighbours[:, 0])
        if problem.recipe.subsets:
            listed_to[nodes] = np.cumsum(branches.listed)
            listed_from[nodes] = listed_to[nodes] - branches.listed
            codes, branch_of = branches.listed_code, branches.listed_branch
        else:
            listed_to[nodes[~cut]] = branches.children[~cut]
        thresholds = thresholds_between(problem, values, columns[cut], branches.neighbours[cut])
        high[first_child[nodes[cut]]] = thresholds
        high[first_child[nodes[cut]] + 1] = np.where(thresholds == np.inf, np.nan, np.inf)
    arrays = NodeArrays(column, first_child, children, high, share, listed_from, listed_to, codes, branch_of)
    return ArrayTree(arrays, NodeCounts(stats, known))


def column_scores(problem: Problem, scores: SplitScores, stats: Floats) -> Floats:
    """Each column's score at each node by the recipe's criterion; minus infinity where it may not be chosen."""
    recipe = problem.recipe
    gain = scores.gain / (problem.counts(stats) @ problem.class_costs)[:, None]
    if recipe.max_leaves:
        gain[:, recipe.branches_past_limit(problem.categories)] = -np.inf
    if recipe.subset_penalty:  # Pruning does not see the penalty, so what chance explains must not be chosen.
        gain[(problem.categories > recipe.all_subsets_up_to) & (gain <= 0)] = -np.inf
    if recipe.quinlan:
        gain[~_above_average(problem, gain)] = -np.inf
    score = gain
    if recipe.criterion.is_ratio:
        score = np.divide(scores.gain, scores.split_info, out=gain, where=(scores.split_info > 0) & (gain > -np.inf))
    if recipe.quinlan:
        score[score <= recipe.tie] = -np.inf
    return score


def choose(problem: Problem, scores: SplitScores, stats: Floats) -> Choice:
    score = column_scores(problem, scores, stats)
    best = score.max(axis=1)
    nodes = np.flatnonzero(best > -np.inf)
    columns = (score >= (best - problem.recipe.tie)[:, None]).argmax(axis=1)[nodes]
    return Choice(nodes, columns, scores.cut[nodes, columns])


def _above_average(problem: Problem, gain: Floats) -> Flags:
    """Quinlan's guard against a tiny split information."""
    return _is_valid(problem, gain) & (gain >= average_gain(problem, gain)[:, None] - _NEARLY_AVERAGE)


def average_gain(problem: Problem, gain: Floats) -> Floats:
    """The columns' average gain at each node, or NaN. Columns of very many categories stay out of it."""
    many = problem.categories >= _MANY_CATEGORIES * problem.weight
    averaged = _is_valid(problem, gain) & (many.all() | ~many)
    return ratio(np.where(averaged, gain, 0).sum(axis=1), averaged.sum(axis=1))


def _is_valid(problem: Problem, gain: Floats) -> Flags:
    return np.where(problem.categories > 0, gain > -np.inf, gain > problem.recipe.tie)
