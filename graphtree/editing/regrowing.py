"""Growing a part of the tree again, around what was set by hand."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from graphtree.editing.draft import Draft
from graphtree.errors import GraphtreeError, unknown, warn
from graphtree.kernels.routing import LEAF
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.fitting import learn
from graphtree.learning.graph import graph_of
from graphtree.learning.monotone import monotone
from graphtree.learning.pruning import best_first
from graphtree.learning.recipes import Recipe, recipe_of
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.progress import Progress
from graphtree.text import counted
from graphtree.tree import ROOT, Tree

_SIZES = ("max_depth", "max_leaf_nodes")
LIMITS = (*_SIZES, "min_samples_split", "min_samples_leaf", "pruning", "confidence", "cp", "alpha", "alpha_merge")


def regrow(draft: Draft, top: int, settings: Settings, limits: Mapping[str, Any]) -> None:
    for name in limits:
        if name not in LIMITS:
            raise unknown("limit", name, LIMITS)
    given = not set(limits).isdisjoint(_SIZES)
    sizes = dict.fromkeys(_SIZES) if given else _room_left(draft, top, settings)
    recipe = recipe_of(draft, settings, draft.table.observations, **{**sizes, **limits})
    if recipe.pruning == "none" and (draft.ranks or recipe.max_depth == 1):
        # The search would count errors, which say little of a rate. This way the split is the one that gains most.
        recipe = replace(recipe, searches=False)

    for node in open_nodes(draft, top):
        draft.cut(node)
    draft.renew(top)
    depths = {node: depth for node, depth in draft.walk(top) if draft.is_leaf(node)}
    open_leaves = [leaf for leaf in depths if not draft.node(leaf).pinned]
    if not open_leaves:
        raise GraphtreeError(f"Every leaf below node {top} was set by hand. Grow one of them, or collapse it first.")
    spare = np.inf if recipe.max_leaves is None else recipe.max_leaves - len(depths)
    deepest = np.inf if recipe.max_depth is None else recipe.max_depth
    if spare < 0 or deepest < max(depths.values()):
        raise GraphtreeError(
            f"What was set by hand below node {top} already has {counted(len(depths), 'leaf', 'leaves')} and "
            f"depth {max(depths.values())}. Raise the limit, or collapse the node first."
        )
    open_leaves = [leaf for leaf in open_leaves if spare and depths[leaf] < deepest]
    if not open_leaves and not given:
        warn(f"The tree's own size limit leaves node {top} no room. Give grow() max_leaf_nodes or max_depth.")

    kept = [node for node in draft if not draft.is_leaf(node)]
    most = sum(map(draft.is_leaf, draft)) + spare
    recipes = {
        leaf: replace(
            recipe,
            max_leaves=None if recipe.max_leaves is None else int(spare) + 1,
            max_depth=None if recipe.max_depth is None else recipe.max_depth - depths[leaf],
        )
        for leaf in open_leaves
    }
    _grow_leaves(draft, recipes, settings)
    if sum(map(draft.is_leaf, draft)) > most:
        _cut_back(draft, kept, partial(best_first, most=int(most)))
    if recipe.monotonic_cst:  # Each new subtree keeps the constraints, but may cross the leaves beside it.
        _cut_back(draft, kept, monotone)


def _room_left(tree: Draft, top: int, settings: Settings) -> dict[str, Any]:
    """What the limits on the whole tree leave to a node, but no less than it has."""
    depths = [depth for node, depth in tree.walk(top) if tree.is_leaf(node)]
    above, beside = len(tree.path(top)) - 1, sum(map(tree.is_leaf, tree)) - len(depths)
    depth, leaves = tree.recipe.max_depth, settings.max_leaf_nodes
    return {
        "max_depth": None if depth is None else max(depth - above, *depths),
        "max_leaf_nodes": None if leaves is None else max(leaves - beside, len(depths)),
    }


def open_nodes(tree: Draft, top: int) -> list[int]:
    """The highest nodes with nothing set by hand at or below them. Asking for a pinned leaf itself frees it."""
    held = tree.leading_to(lambda node: node.forced or node.pinned, top)
    if tree.is_leaf(top) or top not in held:
        return [top]
    return [node for node, _ in tree.walk(top) if node not in held and tree.parent(node) in held]


def _grow_leaves(draft: Draft, recipes: dict[int, Recipe], settings: Settings) -> None:
    node_stats = draft.count()
    rows, owners, weights = node_stats.members(list(recipes))
    risks = node_stats.problem.risks(node_stats.array_tree.stats)
    with Workers(settings.n_jobs) as workers, Progress("Growing the tree") as progress:
        for owner, (leaf, recipe) in enumerate(recipes.items()):
            if (risk := risks[node_stats.place[leaf]]) <= 0:
                continue
            progress.update(owner / len(recipes), step=1 / len(recipes))
            # The learner takes cp as a share of its own root's risk.
            recipe = replace(recipe, cp=recipe.cp * risks[node_stats.place[ROOT]] / risk)
            problem = replace(node_stats.problem, recipe=recipe, workers=workers)
            own = np.flatnonzero(owners == owner)
            own = own[np.argsort(rows[own])]
            shares = weights[own] if (weights[own] != 1).any() else None
            table = replace(node_stats.table.take(rows[own]), weights=shares)
            array_tree = learn(problem, table, settings.random_state or 0)
            _graft(draft, leaf, Tree(graph_of(problem, array_tree, draft.target)))
        progress.update(1)


def _graft(draft: Draft, leaf: int, subtree: Tree) -> None:
    """The subtree keeps the shares of missing values that it was grown with."""
    ids = {ROOT: leaf}
    for node, _ in subtree.walk():
        if not subtree.is_leaf(node):
            branches = subtree.split(node).branches
            ids.update(zip(branches, draft.add_branches(ids[node], branches.values()), strict=True))
    draft.rerouted.discard(leaf)


def _cut_back(draft: Draft, kept: list[int], prune: Callable[..., ArrayTree]) -> None:
    """Prune the new subtrees together, sparing the decisions in `kept`."""
    node_stats = draft.count()
    trimmed = prune(node_stats.problem, node_stats.array_tree, fixed=np.isin(node_stats.ids, kept))
    for node in node_stats.ids[trimmed.arrays.column == LEAF].tolist():
        if node in draft and not draft.is_leaf(node):
            draft.cut(node)
