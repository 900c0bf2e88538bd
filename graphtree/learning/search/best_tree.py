"""The search from end to end."""

from dataclasses import replace

import numpy as np

from graphtree.kernels.compiling import Floats
from graphtree.kernels.partition import MEAN, WEIGHT
from graphtree.kernels.rules import SLACK
from graphtree.learning import folds
from graphtree.learning.frontier import Frontier
from graphtree.learning.problem import Problem
from graphtree.learning.recounting import recounted
from graphtree.learning.sapling import Sapling
from graphtree.learning.search.growing import grow_for
from graphtree.learning.search.mixing import mixed_table
from graphtree.learning.search.objective import Objective
from graphtree.learning.search.pricing import cross_validated_price
from graphtree.learning.search.sizing import sized, within_limit
from graphtree.progress import Progress
from graphtree.table.training import Table
from graphtree.tree.decisions import TIE

# Past these, real rows are plenty, and a forest would cost much and add little.
_MIXING_ROWS, _MIXING_CELLS = 20_000, 600_000
# Mixed rows carry little noise, so a leaf need save less on them; but never less than this much of a row.
DISCOUNT, LEAST_PRICE = 0.2, 0.25
REGRESSION_DISCOUNT = 0.2
# Splits to look ahead from. Many overfit, so that is only for when training errors are all that counts.
TRIES, _TRIES_UNPRUNED = 12, 400


def best_tree(problem: Problem, table: Table, seed: int) -> Sapling:
    """`table` has the weights to learn with."""
    with Progress("Searching for the best tree") as progress:
        progress.update(0)
        root = _without_repeated_columns(Frontier.of_table(problem, table, table.weights))
        problem, recipe = root.problem, problem.recipe
        if recipe.pruning == "none" or not problem.risks(root.stats)[0]:
            progress.update(0, 1)
            root, objective = root.following(cut_charge=0, subset_charge=0), Objective(0, nat=0)
            sapling = grow_for(root, objective, _TRIES_UNPRUNED)
            return within_limit(problem, sapling, objective.risks(problem, sapling.stats), objective)

        progress.update(0, 0.5)
        objective = Objective(cross_validated_price(root, table, seed))
        cells = len(table) * (len(table.features) + len(table.classes))
        # A least leaf size counts real rows, which a split chosen on mixed ones could fall short of.
        if len(table) > _MIXING_ROWS or cells > _MIXING_CELLS or recipe.min_leaf > 1:
            progress.update(0.5, 0.5)
            sapling = grow_for(root, objective, TRIES)
            return sized(problem, sapling, objective.risks(problem, sapling.stats), objective)

        progress.update(0.5, 0.25)
        table = table.take(folds.shuffled(table, folds.fingerprints(root), seed))
        mixed = mixed_table(Frontier.of_table(problem, table, table.weights), table, np.random.default_rng(seed))
        progress.update(0.75, 0.25)
        return _learn_from_mixed(problem, table, mixed, objective.price)


def _without_repeated_columns(root: Frontier) -> Frontier:
    """Of columns that order the rows alike only the first is kept, or chance would share the splits among them."""
    if root.entries.size > _MIXING_CELLS:
        return root
    firsts: dict[tuple[bool, bytes], int] = {}
    for place, entries in enumerate(root.entries):
        firsts.setdefault((bool(root.problem.categories[place]), entries.tobytes()), place)
    kept = list(firsts.values())
    return replace(root, problem=replace(root.problem, columns=root.problem.columns[kept]), entries=root.entries[kept])


def _learn_from_mixed(problem: Problem, table: Table, mixed: Table, price: float) -> Sapling:
    """The mixed rows choose the splits. The real ones give every count and prediction."""
    recipe, scale = problem.recipe, mixed.weight / table.weight
    least = LEAST_PRICE * table.weight / len(table) * problem.emphasis.min() if problem.classes else 0
    objective = Objective(scale * max(price * (DISCOUNT if problem.classes else REGRESSION_DISCOUNT), least))
    student = problem.following(
        min_leaf=scale, min_split=scale * recipe.min_split, cut_charge=0, subset_charge=scale * recipe.subset_charge / 2
    )
    taught = grow_for(Frontier.of_table(student, mixed, mixed.weights), objective, TRIES)
    real = recounted(problem, table, table.weights, taught.routes)
    risks = objective.risks(problem, taught.stats) + _regrets(problem, taught.stats, real.estimates(problem))
    weights = problem.weights(real.stats)
    risks[weights < recipe.min_leaf - SLACK] = np.inf
    return sized(problem, real.keeping(weights >= recipe.min_split - SLACK), risks, objective)


def _regrets(problem: Problem, stats: Floats, estimates: Floats) -> Floats:
    """How much more each node loses on its mixed rows for predicting from the real rows' `estimates`."""
    if not problem.classes:
        return stats[:, WEIGHT] * (stats[:, MEAN] - estimates[:, 0]) ** 2
    stakes, real = stats * problem.emphasis, estimates * problem.emphasis
    predicted = real >= real.max(axis=1, keepdims=True) * (1 - TIE)
    return stakes.max(axis=1) - np.where(predicted, stakes, 0).max(axis=1)  # type: ignore[no-any-return]
