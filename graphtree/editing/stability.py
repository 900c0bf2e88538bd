"""How often a tree's splits come back when it is fitted again on other rows.

Each resample is half of the observations, drawn without replacement, which varies as much as a bootstrap sample does.
A bootstrap sample has copies, which pruning takes for evidence, so its trees are many times too large.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphtree.arrays import Floats, ranges
from graphtree.editing.draft import Draft
from graphtree.errors import GraphtreeError
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.kernels.traversal import shrink_to_ancestors, sum_upward
from graphtree.learning.cross_validation import deal
from graphtree.learning.fitting import learn
from graphtree.learning.frontier import Frontier
from graphtree.learning.node_stats import NodeStats
from graphtree.learning.problem import make_problem
from graphtree.learning.recipes import C45, Recipe, recipe_of
from graphtree.learning.search.best_tree import least_leaf
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.outcomes import WEIGHT
from graphtree.progress import Progress
from graphtree.queries.stability import Stability
from graphtree.table import Feature, Table, is_integer
from graphtree.tree import RowParts, Tree, flatten, route_table

_MOST_RESAMPLES = 10_000
_FIGURES = ["feature", "share", "other", "other_share", "low", "high"]


def stability(tree: Tree, table: Table, settings: Settings, resamples: Any = 50) -> Stability:
    """Refit on halves of `table`, which is aligned with the tree, and count what comes back."""
    if not is_integer(resamples) or not 2 <= resamples <= _MOST_RESAMPLES:
        raise GraphtreeError(f"resamples must be a whole number from 2 to {_MOST_RESAMPLES:,}, not {resamples!r}.")
    view = Draft(tree, table, recipe_of(tree, settings, table.observations))
    stats = view.count()
    own, flat = _Routes(stats, stats.array_tree.arrays), flatten(view)
    decisions = [node for node, _ in tree.walk() if not tree.is_leaf(node)]
    places = [stats.place[node] for node in decisions]
    matcher, answers = _Matcher(own, places), own.answers(flat.outputs if view.outcome.is_ranked else flat.votes)

    found: list[list[_Test]] = [[] for _ in places]
    used, agreements = np.zeros(len(table.features)), []
    for arrays, half in _refits(stats, _halved(stats), settings, int(resamples)):
        refit = _Routes(stats, arrays)
        for decision, place in matcher.likest(refit):
            if arrays.column[place] != LEAF:
                ends = arrays.high[arrays.first_child[place] :][: arrays.children[place]]
                found[decision].append(_Test(int(arrays.column[place]), ends[np.isfinite(ends)].tolist()))
        used[np.unique(arrays.column[refit.decisions])] += 1
        others = refit.answers(refit.estimates(*half))
        agreements.append(_agreement(answers, others, own.weights, view.outcome.is_ranked))
    columns, count = own.arrays.column[places].tolist(), len(agreements)
    lines = [_summary(table.features, *each, count) for each in zip(columns, found, strict=True)]
    nodes = pd.DataFrame(lines, pd.Index(decisions, name="node"), _FIGURES, object)
    shares = pd.DataFrame({"share": used / count}, pd.Index([each.name for each in table.features], name="column"))
    return Stability(
        tree=tree,
        resamples=count,
        nodes=nodes.astype({"share": float, "other_share": float}),
        columns=shares.sort_values("share", ascending=False, kind="stable"),
        agreement=float(np.mean(agreements)),
    )


class _Test(NamedTuple):
    """What one refit asks at a place."""

    column: int
    cuts: list[float]


def _summary(features: list[Feature], column: int, tests: list[_Test], count: int) -> list[Any]:
    feature, times = features[column], Counter(test.column for test in tests)
    share = times.pop(column, 0) / count
    other, other_times = [*times.most_common(1), (None, 0)][0]
    cuts = [cut for test in tests if test.column == column for cut in test.cuts]
    ends = [*map(feature.decode, np.quantile(cuts, [0.05, 0.95], method="nearest").tolist())] if cuts else [None] * 2
    return [feature.name, share, None if other is None else features[other].name, other_times / count, *ends]


def _agreement(own: Floats, other: Floats, weights: Floats, is_ranked: bool) -> float:
    """Lin's concordance of what ranks the rows or, where nothing does, the share that get the same prediction."""
    shares = weights / weights.sum()
    if not is_ranked:
        return float(shares @ (own == other))
    by_chance = sum(shares @ (each - shares @ each) ** 2 for each in (own, other)) + (shares @ (own - other)) ** 2
    return 1.0 if np.ptp(own) == np.ptp(other) == 0 else float(1 - shares @ (own - other) ** 2 / by_chance)


def _halved(stats: NodeStats) -> Recipe:
    """The recipe for half of the rows. With the same least sizes, a small leaf could never come back."""
    recipe, table = stats.problem.recipe, stats.table
    leaf = least_leaf(stats.problem, table, table) if recipe.pruning == "evidence" else recipe.min_leaf
    leaf = leaf if leaf > 1 else stats.given.outcome.least_leaf(stats.given)
    leaf = leaf / 2 if leaf > C45.min_leaf else leaf
    return replace(recipe, min_leaf=leaf, min_split=max(recipe.min_split / 2, 2 * leaf))


def _refits(stats: NodeStats, recipe: Recipe, settings: Settings, count: int) -> Iterator[tuple[NodeArrays, Floats]]:
    """Each refit, with the observations and weight that it had of each row."""
    table, whole, seed = stats.given, stats.problem, settings.random_state or 0
    left_out = np.setdiff1d(np.arange(len(table.features)), whole.columns).tolist()
    costs = dict(zip(whole.classes, whole.costs.tolist(), strict=False))
    with Workers(settings.n_jobs) as workers, Progress("Refitting on resamples") as progress:
        root = Frontier.of_table(make_problem(table, recipe, None, workers, []), stats.table)
        for done in range(count):
            progress.update(done / count, 1 / count)
            if done % 2 == 0:  # The two halves of a deal are two resamples.
                dealt = deal(root, stats.table, 2, seed * _MOST_RESAMPLES + done)
            if (chosen := dealt.folds == done % 2).all() or not chosen.any():
                raise GraphtreeError("There are too few separate rows, or groups, to resample.")
            rows = dealt.rows[chosen]
            half = table.take(rows)
            if dealt.table.frequency is not None and half.frequency is not None:
                frequency = dealt.table.frequency[chosen]
                half = replace(half, frequency=frequency, weights=half.weights * (frequency / half.frequency))
            half = half.outcome.fitted(half, whole.columns, recipe.searches)
            problem = make_problem(half, recipe, costs, workers, left_out)
            amounts = np.zeros((2, len(table)))
            amounts[:, rows] = half.design.amounts(np.arange(len(rows)), np.ones(len(rows)))
            yield learn(problem, problem.in_units(half), seed).arrays, amounts


class _Routes:
    """All the rows, sent down one tree. A node is its place in the arrays."""

    def __init__(self, stats: NodeStats, arrays: NodeArrays) -> None:
        table, count = stats.given, len(arrays.column)
        self.arrays, self._y, self._compiled = arrays, table.y, stats.problem.compiled
        self._outcome = stats.tree.outcome
        self.weights = np.ones(len(table)) if table.weights is None else table.weights
        self._parts = parts = RowParts.joined(route_table(table.values, arrays, self._compiled))
        self.at_leaves = csr_array((parts.shares, (parts.rows, parts.nodes)), (len(table), count))
        by_leaf = np.bincount(parts.nodes, parts.shares * self.weights[parts.rows], count)
        self.sizes = self._summed(by_leaf[:, None])[:, 0]
        # Pairs of a node and one on its path, which grow a level at a time.
        levels = [(np.zeros(1, np.int64), np.zeros((1, 1), np.int64))]
        while len(nodes := levels[-1][0]):
            inner = arrays.column[nodes] != LEAF
            owners, children = ranges(arrays.first_child[nodes[inner]], arrays.children[nodes[inner]])
            levels.append((children, np.column_stack([levels[-1][1][inner][owners], children])))
        below = np.concatenate([np.repeat(nodes, paths.shape[1]) for nodes, paths in levels])
        above = np.concatenate([paths.ravel() for _, paths in levels])
        self.paths = csr_array((np.ones(len(below)), (below, above)), (count, count))
        self.decisions = above[arrays.column[above] != LEAF]

    def estimates(self, observations: Floats, weights: Floats) -> Floats:
        """Each node's outputs, if it holds these amounts of the rows."""
        outcome, (rows, nodes, shares) = self._outcome, self._parts
        amounts = (each[rows] * shares for each in (observations, weights))
        sums = self._summed(outcome.sums(self._y[rows], nodes, len(self.sizes), *amounts))
        estimates = np.ascontiguousarray(np.nan_to_num(outcome.estimates(sums)))
        shrink_to_ancestors[self._compiled](self.arrays, sums[:, WEIGHT].copy(), estimates, 0.0)  # for empty leaves
        return estimates

    def answers(self, outputs: Floats) -> Floats:
        """What these outputs of the leaves give each row: what ranks it, or else its prediction."""
        if self._outcome.is_ranked:
            return np.asarray(self.at_leaves @ self._outcome.ranked_output(outputs))
        return self._outcome.decide(np.asfortranarray(self.at_leaves @ outputs))  # That order is the faster.

    def _summed(self, sums: Any) -> Floats:
        sum_upward[self._compiled](self.arrays, sums := np.ascontiguousarray(sums))
        return sums  # type: ignore[no-any-return]


class _Matcher:
    """Finds the node of a refit that stands for each of some decisions: that whose rows are most nearly the same."""

    def __init__(self, own: _Routes, places: list[int]) -> None:
        self._sizes = own.sizes[places]
        self._below = own.paths[:, places].T.tocsr()
        self._rows = own.at_leaves.multiply(own.weights[:, None]).T.tocsr()

    def likest(self, refit: _Routes) -> Iterator[tuple[int, int]]:
        """Each decision that has rows, with its match by Jaccard's index. Of equals, that is the highest."""
        shared = (self._below @ (self._rows @ refit.at_leaves) @ refit.paths).tocoo()
        decisions, nodes = shared.row, shared.col
        likeness = shared.data / (self._sizes[decisions] + refit.sizes[nodes] - shared.data)
        order = np.lexsort((nodes, -likeness.round(9), decisions))
        firsts = order[np.diff(decisions[order], prepend=-1) > 0]
        return zip(decisions[firsts].tolist(), nodes[firsts].tolist(), strict=True)
