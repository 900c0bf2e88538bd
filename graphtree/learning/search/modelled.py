"""The default tree of an outcome that is grown on a pseudo-outcome: counts, times to an event, and effects.

Those are noisy, so the tree is distilled from a smoother model: the outcome's own, or else a teacher of rates.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from graphtree.arrays import Floats
from graphtree.kernels.criteria import DEVIANCE, VARIANCE
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.cross_validation import shuffled
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.monotone import offending
from graphtree.learning.problem import Problem
from graphtree.learning.search.distillation import mixed_rows
from graphtree.learning.search.forest import Forest, unlimited
from graphtree.learning.search.grafting import leaves_reached
from graphtree.learning.search.lookahead import grow_under_limits
from graphtree.learning.search.objective import SquaredErrors, gaining, within_leaf_limit
from graphtree.learning.search.observations import as_observations
from graphtree.learning.search.support import listing_real_categories, supported
from graphtree.learning.workers import one_blas_thread
from graphtree.outcomes.additive import Basis, Ridge, dispersion, losses_of
from graphtree.progress import Progress
from graphtree.table import Table


@dataclass(frozen=True)
class _Config:
    """Gains are in units of the dispersion, in which a split at a given place gains 1 by chance."""

    teacher_rows: int = 200_000  # With more, real rows are plenty.
    least_skill: float = 4  # what a teacher must gain on held-out rows. One of noise does once in 50 tables.
    chance_alpha: float = 20  # what a split of real rows must gain, which is twice the best split of noise,
    readable_share: float = 0.001  # and no less than this share of what the whole tree gains
    chance_tries: int = 200  # for each column: its cuts are worth about 10 tries, and 1 table in 20 may pass
    forest_leaf_share: float = 0.0002  # of the exposure
    rate_leaf: int = 3  # observations
    synthetic_weight: float = 0.3
    synthetic_rows: int = 12_000
    most_copies: int = 30
    tries: int = 12  # of the lookahead
    lookahead_cells: int = 400_000


CONFIG = _Config()


class _Risks(SquaredErrors):
    def risks(self, stats: Floats) -> Floats:
        return self.problem.risks(stats)


def modelled_tree(root: Frontier, table: Table, seed: int) -> ArrayTree:
    """The default tree of a `table` of pseudo-outcomes, whose rows `root` holds."""
    problem, given = root.problem, table.given
    assert given is not None
    with Progress("Searching for the best tree") as progress, one_blas_thread:
        progress.update(0, 1)
        if not problem.risks(root.stats)[0] or problem.recipe.deepest == 0:
            return grow(root.with_recipe(max_depth=0))
        if problem.recipe.pruning == "none":
            root = root.with_recipe(threshold_penalty=0, subset_penalty=0, max_depth=problem.recipe.deepest)
            return within_leaf_limit(_Risks(problem), grow(root))
        if (labels := given.outcome.soft_labels(given.y)) is not None:
            tree = _from_labels(root, table, labels)
        else:
            tree = _from_teacher(root.with_recipe(criterion=DEVIANCE), table, seed)
        return listing_real_categories(problem, table, supported(problem, table, tree))


def pruning_chance(problem: Problem, table: Table) -> Problem:
    """The problem with the `cp` that noise seldom reaches. A column of many categories pays for its many subsets."""
    deviations = table.y - np.average(table.y, weights=table.weights)
    chance = 2 * math.log(CONFIG.chance_tries * max(len(problem.columns), 1)) * dispersion(table, deviations)
    cp = min(chance / (table.row_weights @ deviations**2 or 1), 1)
    return problem.with_recipe(pruning="cost-complexity", cp=float(f"{cp:.3g}"), subset_penalty=1.5)


def _from_labels(root: Frontier, table: Table, labels: Floats) -> ArrayTree:
    """The labels' model is of a few simple effects, so a tree adds to it whatever it has plainly missed."""
    residuals = replace(table, y=table.y - labels)
    noise = max(dispersion(table, residuals.y), 1e-6 * dispersion(table, table.y - table.y.mean()))
    free = root.problem.with_recipe(max_depth=None, max_leaves=None, monotonic_cst=None)
    missed = _significant(Frontier.of_table(free, residuals), noise)
    soft = replace(table, y=labels + missed.estimates(free)[leaves_reached(free, table, missed.arrays), 0])
    return _student(root, soft, table, noise)


def _from_teacher(root: Frontier, table: Table, seed: int) -> ArrayTree:
    problem, rng = root.problem, np.random.default_rng(seed)
    observed = as_observations(root, table, seed)[0]
    mean = float(np.average(observed.y, weights=observed.weights))
    # In an order of their own, so that the order of the user's rows changes no random draw.
    real = observed.take(shuffled(observed, Frontier.of_table(problem, observed).fingerprints, seed))
    weights, noise = real.row_weights, dispersion(real, real.y - mean, mean)
    if len(real) <= CONFIG.teacher_rows:
        teacher, held_out = _teacher(root, replace(real, y=real.y / mean), rng)
        noise = max(dispersion(real, real.y - mean * held_out, mean * held_out), 1e-4 * noise)
        skill = weights @ (
            losses_of("log", real.y, np.full(len(real), mean)) - losses_of("log", real.y, mean * held_out)
        )
    if len(real) > CONFIG.teacher_rows or skill < CONFIG.least_skill * noise:
        return _significant(Frontier.of_table(problem, real), noise)

    copies = min(CONFIG.synthetic_rows // len(real), CONFIG.most_copies)
    sources = np.tile(np.arange(len(real)), copies)
    synthetic = mixed_rows(real, problem.columns, sources, rng.integers(len(real), size=len(sources)), rng)
    values, origins = np.concatenate([real.values, synthetic]), np.append(np.arange(len(real)), sources)
    labels = mean * teacher(values)
    share = CONFIG.synthetic_weight * bool(copies)
    parts = np.repeat([1 - share, share / max(copies, 1)], [len(real), len(sources)])
    sizes = parts if real.frequency is None else parts * real.frequency[origins]
    soft = replace(real, values=values, y=labels, weights=parts * weights[origins], frequency=sizes, groups=None)
    least = max(problem.recipe.min_leaf, CONFIG.rate_leaf)
    return _student(root.with_recipe(min_leaf=least), soft, real, noise)


def _teacher(root: Frontier, table: Table, rng: np.random.Generator) -> tuple[Callable[[Floats], Floats], Floats]:
    """A model of rates whose mean is 1, and what it gives each row without having seen it.

    It is the blend that loses least of a log-linear model, a forest, and the first times a forest of what it leaves.
    """
    plain = unlimited(root.problem, VARIANCE)
    basis, weights = Basis(table, plain.columns), table.row_weights
    linear = Ridge.fit(table, basis.inputs, table.y, "log")
    left = replace(table, y=table.y / linear.held_out, weights=weights * linear.held_out)

    def forest_of(rows: Table) -> Forest:
        """Leaves are sized by exposure, or each event with next to none would be cut off alone, a level at a time."""
        sized = plain.with_recipe(min_leaf=CONFIG.forest_leaf_share * rows.row_weights.sum())
        return Forest(Frontier.of_table(sized, replace(rows, frequency=rows.row_weights)), rows, rows.y[:, None], rng)

    forest, rest = forest_of(table), forest_of(left)

    def blend(shares: Floats, lines: Floats, forests: Floats, rests: Floats) -> Floats:
        return np.maximum(shares @ [lines, forests[:, 0], lines * rests[:, 0]], 1e-3).round(7)  # type: ignore[no-any-return]

    held = linear.held_out, forest.held_out, rest.held_out
    tried = np.array([(first, second, 6 - first - second) for first in range(7) for second in range(7 - first)]) / 6
    shares = min(tried, key=lambda shares: weights @ losses_of("log", table.y, blend(shares, *held)))
    return (
        lambda values: blend(shares, linear.predict(basis.of(values)), forest.predict(values), rest.predict(values)),
        blend(shares, *held),
    )


def _significant(root: Frontier, noise: float) -> ArrayTree:
    """The greedy tree of real rows, with only the splits that chance would not give."""
    problem, alpha = root.problem, CONFIG.chance_alpha * noise
    tree = grow(root.with_recipe(max_depth=problem.recipe.deepest), alpha, gaining(0))
    risks = problem.risks(tree.stats)
    explained = risks[0] - risks[tree.leaves(problem.compiled)].sum()
    objective = _Risks(problem, max(alpha, CONFIG.readable_share * explained))
    return within_leaf_limit(objective, objective.pruned(tree))


def _student(root: Frontier, soft: Table, real: Table, noise: float) -> ArrayTree:
    """The tree of soft labels in which each leaf gains its price. `noise` is the dispersion of the real ones."""
    assert soft.given is not None
    dispersions, share, evidence = soft.given.outcome.LEAF_PRICE or (0, 0, 0)
    problem = root.problem.with_recipe(threshold_penalty=0, subset_penalty=0.5)
    root = Frontier.of_table(problem, soft)
    objective = _Risks(problem, float(f"{dispersions * noise + share * problem.risks(root.stats)[0]:.6g}"))
    tree = grow(root.copy().with_recipe(max_depth=problem.recipe.deepest), objective.alpha)
    if root.entries.size <= CONFIG.lookahead_cells or problem.recipe.deepest is not None:
        # The lookahead's cuts may break a constraint, and mending the root's would leave nothing.
        found = grow_under_limits(root, objective, tree, CONFIG.tries)
        tree = tree if offending(problem, objective.pruned(found)) else found
    tree = recounted(problem, real, within_leaf_limit(objective, objective.pruned(tree)).arrays)
    # A smooth model may carry a split into a branch whose own rows show nothing of it.
    return _Risks(problem, evidence * noise).pruned(tree)
