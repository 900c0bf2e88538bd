"""The weakest-link sequence: every tree that cost-complexity pruning can give, with the `cp` at which it starts."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from graphtree.arrays import Floats, Ints
from graphtree.kernels.routing import LEAF
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.fitting import grow_and_prune, learn, prepared
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.identifiers import with_groups
from graphtree.learning.problem import Problem
from graphtree.learning.pruning import by_cost_complexity
from graphtree.learning.settings import Settings
from graphtree.learning.weakest_links import link_strengths
from graphtree.learning.workers import Workers
from graphtree.table import Table

_SAME = 1e-10  # Links whose strengths differ by less than this share are cut together.


class PruningPath(NamedTuple):
    """The trees that cost-complexity pruning can give, from the largest to a lone leaf."""

    ccp_alphas: Floats  # the price of a leaf, in risk per row
    impurities: Floats  # the leaves' risk per row
    cp: Floats  # the price of a leaf, as a share of the root's risk
    leaves: Ints


class _Step(NamedTuple):
    alpha: float
    risk: float
    leaves: int


def pruning_path(table: Table, settings: Settings) -> PruningPath:
    """What these settings give with `pruning="cost-complexity"`, whatever pruning they name."""
    settings = replace(settings, pruning="cost-complexity", cp=0.0, confidence=Settings.confidence)
    with Workers(settings.n_jobs) as workers:
        problem, table = prepared(with_groups(table, settings), settings, workers)
        tree = grow(Frontier.of_table(problem, table)) if len(problem.columns) else learn(problem, table, seed=0)
        tree = by_cost_complexity(problem, tree, 0.0)
        strengths = _strengths(problem, tree)
        is_cut_further = problem.recipe.max_leaves or problem.recipe.quinlan or problem.directions
        steps = (_steps_within_limits if is_cut_further else _steps)(problem, tree, strengths)
    alphas, risks, leaves = map(np.array, zip(*steps, strict=True))
    cp = np.minimum(alphas / (risks[-1] or 1), 1)
    return PruningPath(alphas / problem.weight, risks / problem.weight, cp, leaves)


def _strengths(problem: Problem, tree: ArrayTree) -> Floats:
    """The least alpha at which each node is no longer a decision of the pruned tree."""
    decisions = {node: _children(tree, node) for node in _decisions(problem, tree).tolist()}
    own = link_strengths(decisions, problem.risks(tree.stats).tolist(), (problem.weights(tree.stats) > 0).tolist())
    strengths = np.zeros(len(tree))
    strengths[list(own)] = list(own.values())
    for node, children in decisions.items():
        strengths[children] = np.minimum(strengths[children], strengths[node])
    # Each takes the greatest of those that equal it but for rounding.
    levels = np.unique(strengths)
    tops = levels[np.append(levels[1:] > levels[:-1] * (1 + _SAME), True)]
    return np.asarray(tops[np.searchsorted(tops, strengths)])


def _decisions(problem: Problem, tree: ArrayTree) -> Ints:
    nodes = tree.preorder(problem.compiled)
    return nodes.compress(tree.arrays.column[nodes] != LEAF)


def _children(tree: ArrayTree, node: int) -> range:
    return range(tree.arrays.first_child[node], tree.arrays.first_child[node] + tree.arrays.children[node])


def _step(problem: Problem, tree: ArrayTree, alpha: float) -> _Step:
    leaves = tree.leaves(problem.compiled)
    return _Step(alpha, float(problem.risks(tree.stats[leaves]).sum()), len(leaves))


def _steps(problem: Problem, tree: ArrayTree, strengths: Floats) -> list[_Step]:
    risks = problem.risks(tree.stats).tolist()
    steps = [_step(problem, tree, 0.0)]
    for node in sorted(_decisions(problem, tree).tolist(), key=strengths.__getitem__):
        children = _children(tree, node)
        last = steps.pop() if steps[-1].alpha == strengths[node] else steps[-1]
        risk = last.risk + risks[node] - sum(risks[child] for child in children)
        steps.append(_Step(strengths[node], risk, last.leaves - len(children) + 1))
    return steps


class _Grown:
    """Stands in for the rows of a fit, with the tree that they grew."""

    def __init__(self, tree: ArrayTree, problem: Problem) -> None:
        self._tree = tree
        self.root_stats = tree.stats[:1]

    def grow(self, least_risk: float) -> ArrayTree:
        return self._tree

    def search(self) -> ArrayTree:
        return self._tree


def _steps_within_limits(problem: Problem, tree: ArrayTree, strengths: Floats) -> list[_Step]:
    """A limit on leaves, C4.5's collapse and constraints come after pruning, so each step is finished as a fit is."""
    steps = []
    last = None
    alpha = 0.0
    while alpha < np.inf:
        pruned = tree.keeping(strengths > alpha)
        limited = grow_and_prune(problem, partial(_Grown, pruned))
        decisions = _decisions(problem, limited)
        if last is None or not np.array_equal(decisions, last):
            steps.append(_step(problem, limited, alpha))
        last = decisions
        # To cut a split that did not fit changes nothing, unless it had a part in breaking a constraint.
        telling = _decisions(problem, pruned) if problem.directions else decisions
        alpha = float(strengths[telling].min(initial=np.inf))
    return steps
