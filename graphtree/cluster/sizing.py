"""The "auto" tree of a cluster: a greedy tree, cut back to the size that does best on held-out rows."""

import numpy as np

from graphtree.cluster.frontier import grow_on_cluster
from graphtree.cluster.tallies import Tallier, merged, statistics
from graphtree.kernels.compiling import Floats
from graphtree.kernels.partition import MEAN, SQUARES, WEIGHT
from graphtree.kernels.recounting import Counts
from graphtree.learning.problem import Problem
from graphtree.learning.sapling import Sapling
from graphtree.learning.search.objective import Objective
from graphtree.learning.search.pricing import PriceCurve
from graphtree.learning.search.sizing import sized

# Noise can be split for ever, and each level costs a pass. These bound the depth, unless the user does,
# and the open nodes of a level.
DEEPEST, WIDEST = 24, 2_000


def sized_tree(problem: Problem, tallier: Tallier, growing: Floats, held: Floats, rows: int) -> Sapling:
    """`growing` and `held` are the root's cells."""
    classes, recipe = len(problem.classes), problem.recipe
    root, whole = statistics(growing, classes), statistics(merged(classes, [growing, held]), classes)
    if not problem.risks(whole)[0]:
        return grow_on_cluster(problem.following(max_depth=0), tallier, whole, 0.0)
    curve = PriceCurve(problem, whole, rows)
    least_risk = max(Objective(curve.lowest).least_risk(problem), float(problem.risks(root)[0]) / WIDEST)
    deepest = DEEPEST if recipe.max_depth is None else recipe.max_depth
    if recipe.max_leaves:
        deepest = min(deepest, recipe.max_leaves - 1)
    grown = grow_on_cluster(problem.following(max_depth=deepest), tallier, root, least_risk)

    growing, held = tallier.by_node(grown.routes)
    price = curve.lowest
    if held[0].any():
        curve.add(grown, 1, held if classes else _held_out_sums(statistics(held, 0), root[0, MEAN]))
        price = curve.best_price()
    stats = statistics(merged(classes, [growing, held]), classes)
    sapling, objective = Sapling(grown.routes, Counts(stats, stats)), Objective(price)
    return sized(problem, sapling, objective.risks(problem, stats), objective)


def _held_out_sums(stats: Floats, centre: float) -> Floats:
    """A regression's, in the form of `folds.held_out_sums`."""
    weights, offsets = stats[:, WEIGHT], stats[:, MEAN] - centre
    return np.column_stack([weights, weights * offsets, stats[:, SQUARES] + weights * offsets**2])
