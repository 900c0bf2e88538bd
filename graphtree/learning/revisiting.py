"""The learner's view of an existing tree and a table: for the editor and `steps`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from graphtree.kernels.cells import cells_of
from graphtree.kernels.compiling import Floats
from graphtree.kernels.recounting import recount
from graphtree.learning.candidates import Candidate, candidates, class_scores, variance_scores
from graphtree.learning.fitting import pose
from graphtree.learning.frontier import Frontier
from graphtree.learning.graph import node_attributes
from graphtree.learning.matching import is_learnt
from graphtree.learning.recipes import SMALL_TABLE, Recipe, recipe_for
from graphtree.learning.recounting import empty_counts, walk_of
from graphtree.learning.sapling import Sapling
from graphtree.learning.settings import ALGORITHMS, CRITERIA, Settings
from graphtree.learning.workers import Workers
from graphtree.table.training import Table
from graphtree.tree.arrivals import Arrivals, arrivals
from graphtree.tree.model import Attributes, Tree
from graphtree.tree.routes import flat_tree


def recipe_of(tree: Tree, settings: Settings, rows: int, **limits: Any) -> Recipe:
    """The tree's own algorithm and criterion where it names them, and otherwise the settings'."""
    algorithm, criterion = (tree.graph.graph.get(name) for name in ("algorithm", "criterion"))
    own: dict[str, Any] = {"algorithm": algorithm} if algorithm in ALGORITHMS else {}
    if "pruning" in limits or settings.algorithm not in ("auto", own.get("algorithm", settings.algorithm)):
        own |= {name: getattr(Settings, name) for name in ("pruning", "confidence", "cp")}
    if criterion in CRITERIA and tree.classes:
        own["criterion"] = criterion
    # A tree that was searched for does not turn into ID3 because only a few rows are at hand.
    rows = max(rows, SMALL_TABLE) if algorithm == "auto" else rows
    return recipe_for(replace(settings, **own | limits), tree.task, rows)


class Tally:
    """A table's rows, counted through a tree that has the table's columns and classes.

    The decisions in `reshared` get their shares of missing values from these rows; the others keep theirs.
    """

    def __init__(self, tree: Tree, table: Table, recipe: Recipe, reshared: Collection[int] = ()) -> None:
        self.tree, self.table, flat = tree, table, flat_tree(tree)
        left_out = tree.graph.graph.get("left_out", ())
        unused = [place for place, feature in enumerate(table.features) if feature.name in left_out]
        problem, self.weights = pose(table, recipe, Settings(), Workers(), unused)
        self.problem = replace(problem, costs=np.array(tree.costs))
        self.ids = flat.ids
        self.place = {node: place for place, node in enumerate(flat.ids.tolist())}

        routes = flat.routes._replace(share=flat.routes.share.copy())
        walk, counts = walk_of(problem, table, self.weights, routes), empty_counts(problem, len(flat.ids))
        walk.divide_missing[:] = np.isin(flat.ids, list(reshared))
        recount[problem.compiled](walk, routes, counts, 0)
        self.listed = counts.known.copy()  # by place: the statistics of the rows that the edge into it lists
        for node in flat.ids[routes.children > 0].tolist():
            if node not in reshared and not divides(tree, node, recipe):
                counts.known[self.children(node)] = counts.stats[self.children(node)]
        self.sapling = Sapling(routes, counts)

    def children(self, node: int) -> slice:
        """Their places."""
        routes, place = flat_tree(self.tree).routes, self.place[node]
        return slice(routes.first_child[place], routes.first_child[place] + routes.children[place])

    def stats(self, node: int) -> Floats:
        stats: Floats = self.sapling.stats[self.place[node]]
        return stats

    def attributes(self) -> dict[int, Attributes]:
        """What a fit would record of each node."""
        places = self.sapling.in_reading_order(self.problem.compiled)
        described = node_attributes(self.problem, self.sapling, places)
        return dict(zip(self.ids[places].tolist(), described, strict=True))

    def members(self, nodes: Sequence[int]) -> Arrivals:
        """The rows at some nodes, none below another: each one's number, its place in `nodes`, and its weight."""
        owner = np.full(len(self.ids), -1)
        owner[[self.place[node] for node in nodes]] = np.arange(len(nodes))
        routes, size = self.sapling.keeping(owner < 0).routes, len(self.table)
        batches = arrivals(
            cells_of(self.table.values), routes, np.arange(size), np.zeros(size, np.int64), self.problem.compiled
        )
        wanted = ([array[owner[batch.nodes] >= 0] for array in batch] for batch in batches)
        rows, places, shares = map(np.concatenate, zip(*wanted, strict=True))
        return Arrivals(rows, owner[places], shares if self.weights is None else shares * self.weights[rows])

    def candidates(self, nodes: Sequence[int]) -> list[list[Candidate]]:
        """At each of some nodes, none below another, the best split on each column that has one."""
        rows, owners, weights = self.members(nodes)
        found: list[list[Candidate]] = [[] for _ in nodes]
        if len(rows) and len(self.problem.columns):
            occupied, owners = np.unique(owners, return_inverse=True)
            frontier = self._root.select(rows, owners, weights)
            for owner, splits in zip(occupied.tolist(), candidates(frontier), strict=True):
                found[owner] = splits
        return found

    def scores(self, branches: Floats, node: Floats) -> dict[str, float]:
        """The textbook's scores of a split, with each class weighed by its cost."""
        if self.problem.classes:
            return class_scores(branches, node, self.problem.emphasis)
        return variance_scores(branches, node)

    @cached_property
    def _root(self) -> Frontier:
        return Frontier.of_table(self.problem, self.table, self.weights)


def divides(tree: Tree, node: int, recipe: Recipe) -> bool:
    """Whether a decision shares missing values out, rather than choosing a branch for them.

    A share of 1 does not tell: a decision that divides has it too, if all its rows take one branch.
    """
    edges = [edge for _, edge in tree.branches(node)]
    if any(edge.get("values") == [] for edge in edges):
        return False
    return (recipe.divide_missing and is_learnt(tree)) or all(edge["missing_share"] < 1 for edge in edges)
