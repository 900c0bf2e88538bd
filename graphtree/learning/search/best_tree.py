"""The search from end to end."""

import math
from dataclasses import replace

import numpy as np

from graphtree.kernels.compiling import Floats
from graphtree.kernels.partition import MEAN, SQUARES, WEIGHT
from graphtree.kernels.rules import SLACK
from graphtree.learning import folds
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import best_first, cheapest
from graphtree.learning.recounting import recounted
from graphtree.learning.sapling import Sapling
from graphtree.learning.search.lookahead import Lookahead
from graphtree.learning.search.mixing import mixed_table
from graphtree.learning.search.objective import Objective
from graphtree.learning.search.pricing import cross_validated_price
from graphtree.progress import Progress
from graphtree.table.training import Table

# Past these, real rows are plenty, and a forest would cost much and add little.
_MIXING_ROWS, _MIXING_CELLS = 20_000, 600_000
# Mixed rows carry little noise, so a leaf need save less on them.
DISCOUNT = 0.2
REGRESSION_DISCOUNT = 0.2
_LOOKAHEAD_ENTRIES = 200_000_000
TRIES = 16
STUDENT = {"cut_charge": 0, "subset_charge": 0}


def best_tree(problem: Problem, table: Table, seed: int) -> Sapling:
    """`table` has the weights to learn with."""
    with Progress("Searching for the best tree") as progress:
        progress.update(0)
        root = _without_repeated_columns(Frontier.of_table(problem, table, table.weights))
        problem, recipe = root.problem, problem.recipe
        if recipe.pruning == "none" or not problem.risks(root.stats)[0]:
            progress.update(0, 1)
            root, objective = root.following(cut_charge=0, subset_charge=0), Objective(0, nat=0)
            sapling = _grow(root, objective, most_tries=400)
            risks = objective.risks(problem, sapling.stats)
            return _within_limit(problem, sapling, risks, objective) if recipe.max_leaves else sapling

        progress.update(0, 0.5)
        price = cross_validated_price(root, table, seed)
        progress.update(0.5, 0.25)
        cells = len(table) * (len(table.features) + len(table.classes))
        # A least leaf size counts real rows, which a split chosen on mixed ones could fall short of.
        if len(table) > _MIXING_ROWS or cells > _MIXING_CELLS or recipe.min_leaf > 1:
            progress.update(0.5, 0.5)
            sapling, objective = _grow(root, Objective(price), TRIES), Objective(price)
            return _within_limit(problem, sapling, objective.risks(problem, sapling.stats), objective)

        table = table.take(folds.shuffled(table, folds.fingerprints(root), seed))
        root = Frontier.of_table(problem, table, table.weights)
        mixed = mixed_table(root, table, np.random.default_rng(seed))
        progress.update(0.75, 0.25)
        return _learn_from_mixed(problem, table, mixed, price * (DISCOUNT if problem.classes else REGRESSION_DISCOUNT))


def _without_repeated_columns(root: Frontier) -> Frontier:
    """Of columns that order the rows alike only the first is kept, or chance would share the splits among them."""
    firsts: dict[tuple[bool, bytes], int] = {}
    if root.entries.size > _MIXING_CELLS:
        return root
    for place, entries in enumerate(root.entries):
        firsts.setdefault((bool(root.problem.categories[place]), entries.tobytes()), place)
    kept = list(firsts.values())
    return replace(root, problem=replace(root.problem, columns=root.problem.columns[kept]), entries=root.entries[kept])


def _learn_from_mixed(problem: Problem, table: Table, mixed: Table, price: float) -> Sapling:
    """The mixed rows choose the splits. The real ones give every count and prediction."""
    assert mixed.weights is not None
    scale = mixed.weights.sum() / (len(table) if table.weights is None else table.weights.sum())
    recipe, objective = problem.recipe, Objective(price * scale)
    student = problem.following(
        min_leaf=scale, min_split=scale * recipe.min_split, **{k: v * scale for k, v in STUDENT.items()}
    )
    taught = _grow(Frontier.of_table(student, mixed, mixed.weights), objective, TRIES)
    real = recounted(problem, table, table.weights, taught.routes)

    risks, estimates = objective.risks(problem, taught.stats), real.estimates(problem)
    if problem.classes:
        stakes, real_stakes = taught.stats * problem.emphasis, estimates * problem.emphasis
        risks += stakes.max(axis=1) - np.where(real_stakes == real_stakes.max(axis=1, keepdims=True), stakes, 0).max(
            axis=1
        )
    else:
        risks = taught.stats[:, SQUARES] + taught.stats[:, WEIGHT] * (taught.stats[:, MEAN] - estimates[:, 0]) ** 2
    weights = problem.weights(real.stats)
    risks[weights < recipe.min_leaf - SLACK] = np.inf
    allowed = taught.keeping(weights >= recipe.min_split - SLACK)
    return replace(real, routes=_within_limit(problem, allowed, risks, objective).routes)


def _grow(root: Frontier, objective: Objective, most_tries: int) -> Sapling:
    """Greedily or, if a size limit binds, looking ahead as widely as the table's size allows."""
    problem, recipe, least = root.problem, root.problem.recipe, objective.least_risk(root.problem)
    if recipe.max_leaves is None and recipe.max_depth is None:
        return grow(root, least)
    deepest = min(
        limit for limit in (recipe.max_depth, recipe.max_leaves and recipe.max_leaves - 1) if limit is not None
    )
    root, levels = root.following(max_depth=deepest), min(deepest, 10)
    tries = min(most_tries, _LOOKAHEAD_ENTRIES // (root.entries.size * max(levels, 2) ** 2))
    if recipe.max_leaves and tries > 1:
        greedy = grow(root.select(root.rows, np.zeros_like(root.rows)), least)
        price = _price_within_limit(problem, greedy, objective.risks(problem, greedy.stats), objective)
        # A little under it, so that there are splits to fill the limit with.
        objective = replace(objective, price=max(price * 0.8, objective.price))
    return grow(root, objective.least_risk(problem) / 2, Lookahead(objective, tries, levels))


def _within_limit(problem: Problem, sapling: Sapling, risks: Floats, objective: Objective) -> Sapling:
    """The cheapest subtree that the limit on leaves allows."""
    pruned = sapling.keeping(objective.decisions(problem, sapling, risks))
    if not problem.recipe.max_leaves:
        return pruned
    dearer = replace(objective, price=_price_within_limit(problem, pruned, risks, objective))
    return best_first(problem, pruned, problem.recipe.max_leaves, first=dearer.decisions(problem, pruned, risks))


def _price_within_limit(problem: Problem, sapling: Sapling, risks: Floats, objective: Objective) -> float:
    def fits(price: float) -> bool:
        leaves = cheapest(problem, sapling, risks, np.full(len(risks), price), np.ones(len(risks)))[1][0]
        return bool(leaves <= (problem.recipe.max_leaves or math.inf))

    if fits(objective.price):
        return objective.price
    low, high = max(objective.price, risks[0] * 1e-12), float(risks[0])
    for _ in range(16):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if fits(middle) else (middle, high)
    return float(f"{high * 1.0001:.6g}")
