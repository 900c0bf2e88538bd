"""Which column splits each node."""

import numpy as np

from graphtree.kernels.compiling import Flags, Floats
from graphtree.kernels.search import Scores
from graphtree.learning.frontier import Choice
from graphtree.learning.problem import Problem


def merits(problem: Problem, scores: Scores, stats: Floats) -> Floats:
    """Each column's score at each node by the recipe's criterion; minus infinity where it may not be chosen."""
    recipe = problem.recipe
    gain = scores.gain / (problem.counts(stats) @ problem.emphasis)[:, None]
    if recipe.max_leaves and not recipe.subsets:
        gain[:, problem.categories > recipe.max_leaves] = -np.inf
    if recipe.quinlan:
        gain[~_above_average(problem, gain)] = -np.inf
    merit = gain
    if recipe.criterion == "gain_ratio":
        merit = np.divide(scores.gain, scores.split_info, out=gain, where=(scores.split_info > 0) & (gain > -np.inf))
    if recipe.quinlan:
        merit[merit <= recipe.tie] = -np.inf
    return merit


def choose(problem: Problem, scores: Scores, stats: Floats) -> Choice:
    merit = merits(problem, scores, stats)
    best = merit.max(axis=1)
    nodes = np.flatnonzero(best > -np.inf)
    columns = (merit >= (best - problem.recipe.tie)[:, None]).argmax(axis=1)[nodes]
    return Choice(nodes, columns, scores.cut[nodes, columns])


def _above_average(problem: Problem, gain: Floats) -> Flags:
    """Quinlan's guard against a tiny split information. Columns of very many categories stay out of the average."""
    valid = np.where(problem.categories > 0, gain > -np.inf, gain > problem.recipe.tie)
    many = problem.categories >= 0.3 * problem.weight
    averaged = valid if many.all() else valid & ~many
    count = averaged.sum(axis=1, keepdims=True)
    average = np.where(averaged, gain, 0).sum(axis=1, keepdims=True) / np.maximum(count, 1)
    return valid & (count > 0) & (gain >= average - 1e-3)  # type: ignore[no-any-return]
