"""Growing under monotone constraints: a beam search, one split at a time, among trees that keep them.

Cutting a finished tree back can lose most of it, though another threshold or column would have done nearly as well.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphtree.kernels.cells import cells_of
from graphtree.kernels.split_rules import SLACK
from graphtree.learning.array_tree import ArrayTree, recounted
from graphtree.learning.frontier import Frontier
from graphtree.learning.grower import grow
from graphtree.learning.monotone import offending
from graphtree.learning.search.config import CONFIG
from graphtree.learning.search.lookahead import candidate_splits
from graphtree.learning.search.objective import Objective
from graphtree.table import Table
from graphtree.tree import route_undivided


class _Offer(NamedTuple):
    """A way to split a leaf: as the root `stump` of `stumps` is split."""

    saving: float
    leaf: int
    depth: int
    stumps: ArrayTree
    stump: int


class _Grown(NamedTuple):
    cost: float
    tree: ArrayTree  # with the real rows' statistics
    offers: list[_Offer]  # for its older leaves
    new_leaves: dict[int, int]  # with their depths


def grown_monotone(
    root: Frontier, real: Table, objective: Objective, evidence: Objective, start: ArrayTree
) -> ArrayTree:
    """The best tree found on the rows of `root` that keeps the constraints on the `real` ones, as `start` does."""
    search = _Search(root, real, objective, evidence)
    most = root.problem.recipe.max_leaves or np.inf
    starts = [search.start(tree) for tree in (start.without([0]), start)]
    best, leaves = starts[1], len(starts[1].new_leaves)
    size, beam = 1, starts[:1]
    while size < min(most, CONFIG.few_leaves) and (beam or size < leaves):
        size += 1
        grown = [larger for each in beam for larger in search.with_another_split(each)] + starts[1:] * (size == leaves)
        # The same splits in another order cost the same.
        by_cost = {round(each.cost / starts[0].cost, 9): each for each in grown}
        beam = [by_cost[cost] for cost in sorted(by_cost)[: CONFIG.beam]]
        if beam and beam[0].cost < best.cost * (1 - SLACK):
            best = beam[0]
    return best.tree


class _Search:
    def __init__(self, root: Frontier, real: Table, objective: Objective, evidence: Objective) -> None:
        self._root, self._real, self._objective, self._evidence = root, real, objective, evidence
        self._entries_left = CONFIG.lookahead_entries

    def start(self, tree: ArrayTree) -> _Grown:
        problem, arrays = self._root.problem, tree.arrays
        depths = {0: 0}
        leaves = tree.leaves(problem.compiled).tolist()
        for node in tree.preorder(problem.compiled).tolist():
            if node not in leaves:
                depths |= dict.fromkeys(arrays.first_child[node] + np.arange(2), depths.pop(node) + 1)
        risks = self._objective.risks(self._at(tree, leaves).stats)
        return _Grown(float((risks + self._objective.alpha).sum()), tree, [], depths)

    def with_another_split(self, grown: _Grown) -> Iterator[_Grown]:
        """The best few, each on another leaf or column, as near copies would crowd the beam."""
        if self._entries_left < 0:
            return
        offers = sorted([*grown.offers, *self._offers(grown)], key=lambda offer: -offer.saving)
        found = set()
        for offer in offers:
            if (kind := (offer.leaf, offer.stumps.arrays.column[offer.stump])) in found:
                continue
            arrays = grown.tree.grafted(offer.leaf, offer.stumps, offer.stump)
            tree = recounted(self._evidence.problem, self._real, arrays)
            self._entries_left -= len(self._real)
            children = [len(tree) - 2, len(tree) - 1]
            if self._is_supported(tree, offer.leaf, children) and not offending(self._evidence.problem, tree):
                others = [other for other in offers if other.leaf != offer.leaf]
                yield _Grown(grown.cost - offer.saving, tree, others, dict.fromkeys(children, offer.depth + 1))
                found.add(kind)
                if len(found) == CONFIG.beam:
                    return

    def _is_supported(self, tree: ArrayTree, parent: int, children: list[int]) -> bool:
        problem, stats = self._evidence.problem, tree.stats[[parent, *children]]
        weights, risks = problem.weights(stats) + SLACK, self._evidence.risks(stats)
        large_enough = weights[0] >= problem.recipe.min_split and weights.min() >= problem.recipe.min_leaf
        return bool(large_enough and risks[0] - risks[1:].sum() > self._evidence.alpha)

    def _at(self, tree: ArrayTree, leaves: list[int]) -> Frontier:
        """The rows of the root at these leaves."""
        root, place = self._root, np.full(len(tree), -1)
        place[leaves] = np.arange(len(leaves))
        roots = np.zeros(len(root.rows), np.int64)
        owners = place[route_undivided(cells_of(root.values), tree.arrays, root.rows, roots, root.problem.compiled)]
        return root.select(np.flatnonzero(owners >= 0), owners[owners >= 0])

    def _offers(self, grown: _Grown) -> list[_Offer]:
        deepest = self._root.problem.recipe.max_depth
        leaves = [leaf for leaf, depth in grown.new_leaves.items() if deepest is None or depth < deepest]
        if not leaves:
            return []
        frontier = self._at(grown.tree, leaves).with_recipe(max_depth=1)
        tried = candidate_splits(frontier, CONFIG.beam_tries)
        if not len(tried.node):
            return []
        owners, samples = frontier.members(tried.node)
        self._entries_left -= len(samples) * len(frontier.entries) // 4
        roots = np.arange(len(tried.node))
        stumps = grow(frontier.select(samples, owners), first=tried._replace(node=roots))
        risks, lefts = self._objective.risks(stumps.stats), stumps.arrays.first_child[roots]
        savings = risks[roots] - risks[lefts] - risks[lefts + 1] - self._objective.alpha
        return [
            # Rounded, so that the first of equals wins, whatever order the rows were summed in.
            _Offer(float(f"{saving:.9g}"), leaves[node], grown.new_leaves[leaves[node]], stumps, stump)
            for stump, (node, saving) in enumerate(zip(tried.node.tolist(), savings.tolist(), strict=True))
            if saving > 0
        ]
