"""Choosing a split by the tree that it leads to. Under a size limit, the best next split is often a poor start."""

from dataclasses import dataclass, replace

import numpy as np

from graphtree.kernels.rules import SLACK
from graphtree.kernels.search import snap_cuts
from graphtree.learning.choosing import merits
from graphtree.learning.frontier import Choice, Frontier
from graphtree.learning.grower import greedily, grow
from graphtree.learning.search.objective import Objective

_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Lookahead:
    """Finishes each of a node's `tries` best-looking splits greedily, and takes the one that ends cheapest."""

    objective: Objective
    tries: int
    levels: int  # how far down to look ahead

    def __call__(self, frontier: Frontier, depth: int) -> Choice:
        if self.tries < 2 or depth >= self.levels or frontier.problem.recipe.max_depth == depth + 1:
            return self._finish(frontier, depth)
        problem, tried = frontier.problem, self._candidates(frontier)
        if not len(tried.node):
            return tried
        owners, samples = frontier.members(tried.node)
        first = tried._replace(node=np.arange(len(tried.node)))
        trials = grow(
            frontier.following(thresholds="rough").select(samples, owners),
            self.objective.least_risk(problem),
            self._finish,
            depth,
            first,
        )
        risks = self.objective.risks(problem, trials.stats)
        risks[problem.weights(trials.stats) < problem.recipe.min_leaf - SLACK] = np.inf
        costs, left = self.objective.costs(problem, trials, risks), trials.routes.first_child[first.node]
        # Rounded, so that of equals the greedy choice wins, whatever order the rows were summed in.
        costs = np.round((costs[left] + costs[left + 1]) / risks[first.node], 9)
        ranked = np.lexsort((costs, tried.node))
        best = ranked[np.diff(tried.node[ranked], prepend=-1) > 0]
        return Choice(*(array[best] for array in tried))

    def _finish(self, frontier: Frontier, depth: int) -> Choice:
        """With nothing to follow and only errors to count, the best split is the one with the fewest."""
        if frontier.problem.recipe.max_depth == depth + 1 and frontier.problem.classes and not self.objective.nat:
            frontier = frontier.following(criterion="errors")
        return greedily(frontier, depth)

    def _candidates(self, frontier: Frontier) -> Choice:
        """The best split of each leading column, then other thresholds on those columns, spread evenly."""
        problem = frontier.problem
        scores = replace(frontier, problem=replace(problem, every_column=True)).search()
        merit = np.round(merits(problem, scores, frontier.stats), 10)
        leading = np.argsort(-merit, axis=1, kind="stable")[:, : max(min(self.tries, 8), self.tries // 12)]
        nodes, turns = np.indices((len(merit), self.tries)).reshape(2, -1)
        columns, other = leading[nodes, turns % leading.shape[1]], turns >= leading.shape[1]
        cuts = ((turns // leading.shape[1] * _GOLDEN % 1) * (frontier.stop - frontier.start)[nodes]).astype(np.int64)
        snap_cuts[problem.compiled](frontier.entries, frontier.nodes(), nodes, columns, cuts)
        usable = (merit[nodes, columns] > -np.inf) & (~other | ((cuts > 0) & (problem.categories[columns] == 0)))
        tried = np.array([nodes, columns, np.where(other, cuts, scores.cut[nodes, columns])])[:, usable]
        return Choice(*tried[:, np.sort(np.unique(tried, axis=1, return_index=True)[1])].copy())
