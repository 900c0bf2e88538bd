"""Choosing a split by the tree that it leads to. Under a size limit, the best next split is often a poor start."""

from dataclasses import replace

import numpy as np

from graphtree.arrays import Flags, Floats, Ints
from graphtree.kernels.entries import SAMPLE_MASK
from graphtree.kernels.split_rules import SLACK
from graphtree.kernels.split_search import snap_cuts
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.frontier import Choice, Frontier
from graphtree.learning.grower import column_scores, greedily, grow
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.objective import Objective, alpha_for_leaves, best_by_size

_GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly, however many are taken.


def grow_under_limits(root: Frontier, objective: Objective, greedy: ArrayTree, most_tries: int) -> ArrayTree:
    """Grow with as much lookahead as the table's size allows. The `greedy` tree shows what a leaf must be worth."""
    most, deepest, least_risk = root.problem.recipe.max_leaves, root.problem.recipe.deepest, objective.least_risk
    if most:
        # Splits worth much less than the last one that fits will not be kept, so the trials can stop short.
        least_risk = max(least_risk, replace(objective, alpha=alpha_for_leaves(objective, greedy, most) / 2).least_risk)
    levels = CONFIG.lookahead_levels if deepest is None else min(max(deepest, 2), CONFIG.lookahead_levels)
    tries = min(most_tries, CONFIG.lookahead_entries // (root.entries.size * levels**2))
    if most and most > CONFIG.few_leaves:  # Such a limit hardly pinches.
        tries = 1
    chooser = _Lookahead(objective, least_risk, tries, most, len(root.rows))
    return grow(root.with_recipe(max_depth=deepest), least_risk, chooser)


def grow_trying_first(root: Frontier, objective: Objective, favoured: Ints) -> ArrayTree:
    """Grow greedily but for the root, where the `favoured` features are tried, however poor they look alone."""
    tries = min(CONFIG.tries, CONFIG.interaction_entries // root.entries.size)
    chooser = _Lookahead(objective, objective.least_risk, tries, None, 0, np.isin(root.problem.columns, favoured))
    first = chooser(root.with_recipe(max_depth=CONFIG.interaction_levels), 0)
    return grow(root, objective.least_risk, first=first if len(first.node) else None)


class _Lookahead:
    """A rollout: finishes each of a node's `tries` best-looking splits greedily, and takes the one that ends best."""

    def __init__(
        self,
        objective: Objective,
        least_risk: float,
        tries: int,
        most: int | None,
        samples: int,
        favoured: Flags | bool = False,
    ) -> None:
        self._favoured = favoured
        self._objective, self._least_risk, self._tries, self._most = objective, least_risk, tries, most
        # By sample: the leaves allowed to each branch of the last split that it met.
        self._allowed = np.full((samples if most and tries > 1 else 0, 2), most or 0)

    def __call__(self, frontier: Frontier, depth: int) -> Choice:
        if self._tries < 2 or depth >= CONFIG.lookahead_levels or frontier.problem.recipe.max_depth == depth + 1:
            return self._finish(frontier, depth)
        problem, tried = frontier.problem, candidate_splits(frontier, self._tries, self._favoured)
        if self._most:
            sample = frontier.entries[0, frontier.start] & SAMPLE_MASK
            allowed = self._allowed[sample, frontier.branch[sample]]
            tried = _among(tried, np.flatnonzero(allowed[tried.node] > 1))
        if not len(tried.node):
            return tried
        owners, samples = frontier.members(tried.node)
        roots = np.arange(len(tried.node))
        copies = frontier.with_recipe(thresholds="rough").select(samples, owners)
        trials = grow(copies, self._least_risk, self._finish, depth, first=tried._replace(node=roots))
        risks = self._objective.risks(trials.stats)
        whole = risks[roots]
        if not len(frontier.samples.observations):
            risks[problem.weights(trials.stats) < problem.recipe.min_leaf - SLACK] = np.inf
        risks[roots] = np.inf  # A trial must keep its first split.
        if not self._most:
            return _among(tried, _cheapest(tried.node, self._objective.costs(trials, risks)[roots] / whole))

        costs, on_left = best_by_size(problem, trials, risks + self._objective.alpha, self._most)
        sizes = allowed[tried.node]
        best = _cheapest(tried.node, costs[roots, sizes] / whole)
        owners, samples = frontier.members(tried.node[best])
        lefts = on_left[best, sizes[best]]
        self._allowed[samples] = np.column_stack([lefts, sizes[best] - lefts])[owners]
        return _among(tried, best)

    def _finish(self, frontier: Frontier, depth: int) -> Choice:
        """The greedy choice. With nothing to follow and only errors to count, that is the split with the fewest."""
        if frontier.problem.recipe.max_depth == depth + 1:
            frontier = frontier.with_recipe(criterion=self._objective.last_criterion)
        return greedily(frontier, depth)


def candidate_splits(frontier: Frontier, tries: int, favoured: Flags | bool = False) -> Choice:
    """The best split of each leading column, then other thresholds on those columns, spread evenly."""
    problem = frontier.problem
    scores = replace(frontier, problem=replace(problem, every_column=True)).search()
    merit = np.round(column_scores(problem, scores, frontier.stats), 10)
    leading = np.argsort(np.where(favoured, -np.inf, -merit), axis=1, kind="stable")[
        :, : max(min(tries, 8), min(tries // 4, 32))
    ]
    nodes, turns = np.indices((len(merit), tries)).reshape(2, -1)
    columns, other = leading[nodes, turns % leading.shape[1]], turns >= leading.shape[1]
    cuts = ((turns // leading.shape[1] * _GOLDEN % 1) * (frontier.stop - frontier.start)[nodes]).astype(np.int64)
    snap_cuts[problem.compiled](frontier.entries, frontier.nodes(), nodes, columns, cuts)
    usable = (merit[nodes, columns] > -np.inf) & (~other | ((cuts > 0) & (problem.categories[columns] == 0)))
    usable &= ~other | _leaves_enough(frontier, nodes, columns, cuts)
    tried = np.array([nodes, columns, np.where(other, cuts, scores.cut[nodes, columns])])[:, usable]
    return _among(Choice(*tried), np.sort(np.unique(tried, axis=1, return_index=True)[1]))


def _leaves_enough(frontier: Frontier, nodes: Ints, columns: Ints, cuts: Ints) -> Flags:
    """Whether each cut leaves the least size of a leaf on both its sides."""
    samples, least = frontier.samples, frontier.problem.recipe.min_leaf - SLACK
    sizes = samples.observations if len(samples.observations) else samples.weight
    start, stop = frontier.start[nodes], frontier.stop[nodes]
    left, whole = cuts.astype(np.float64), (stop - start).astype(np.float64)
    for column in np.unique(columns) if len(sizes) and least > 1 else ():
        sums, at = np.append(0, np.cumsum(sizes[frontier.entries[column] & SAMPLE_MASK])), columns == column
        left[at], whole[at] = sums[start[at] + cuts[at]] - sums[start[at]], sums[stop[at]] - sums[start[at]]
    return np.minimum(left, whole - left) >= least


def _among(choice: Choice, places: Ints) -> Choice:
    return Choice(choice.node[places], choice.column[places], choice.cut[places])


def _cheapest(nodes: Ints, costs: Floats) -> Ints:
    """The place of each node's cheapest trial."""
    # Rounded, so that of equals the greedy choice wins, whatever order the rows were summed in.
    ranked = np.lexsort((np.round(costs, 9), nodes))
    return ranked[np.diff(nodes[ranked], prepend=-1) > 0]
