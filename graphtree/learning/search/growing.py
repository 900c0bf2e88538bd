"""Growing for an objective: greedily or, under a size limit, with as much lookahead as the table's size allows."""

from dataclasses import replace

import numpy as np

from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.sapling import Sapling
from graphtree.learning.search.lookahead import Lookahead
from graphtree.learning.search.objective import Objective
from graphtree.learning.search.sizing import price_for_leaves, within_limit
from graphtree.progress import Progress

_LOOKAHEAD_ENTRIES = 200_000_000
# Under a limit on leaves a price stands in for the limit. It does so roughly, so a few are tried.
PRICE_FACTORS = (0.7, 1.1)
GINI = True


def grow_for(root: Frontier, objective: Objective, most_tries: int) -> Sapling:
    problem, least = root.problem, objective.least_risk(root.problem)
    most, deepest = problem.recipe.max_leaves, problem.recipe.max_depth
    if most is not None:
        deepest = most - 1 if deepest is None else min(deepest, most - 1)
    if deepest is None:
        return grow(root, least)
    root, levels = root.following(max_depth=deepest), min(deepest, 10)
    tries = min(most_tries, _LOOKAHEAD_ENTRIES // (root.entries.size * max(levels, 2) ** 2))
    if most is None or tries < 2:
        return grow(root, least, Lookahead(objective, tries, levels))

    def cost(sapling: Sapling) -> float:
        risks = objective.risks(problem, sapling.stats)
        total = objective.costs(problem, within_limit(problem, sapling, risks, objective), risks)[0]
        return round(total / (risks[0] or 1), 9)

    def copy() -> Frontier:
        return root.select(root.rows, np.zeros_like(root.rows))

    with Progress("Looking ahead") as progress:
        progress.update(0, 0.1)
        grown = [grow(copy(), least)]
        price = price_for_leaves(problem, grown[0], objective.risks(problem, grown[0].stats), objective.price, most)
        for turn, factor in enumerate(PRICE_FACTORS if price > objective.price else ()):
            progress.update(0.1 + 0.9 * turn / len(PRICE_FACTORS), 0.9 / len(PRICE_FACTORS))
            dearer = replace(objective, price=max(price * factor, objective.price))
            start = copy().following(criterion="gini") if GINI and turn % 2 else copy()
            grown.append(grow(start, dearer.least_risk(problem), Lookahead(dearer, tries, levels)))
    return min(grown, key=cost)
