"""The statistics of a table's rows at each node of an existing tree: for the editor and `steps`."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from graphtree.arrays import Floats
from graphtree.kernels.cells import cells_of
from graphtree.kernels.recounting import recount
from graphtree.learning.array_tree import ArrayTree, empty_counts, start_walk
from graphtree.learning.candidates import Candidate, candidates
from graphtree.learning.chaid.crosstabs import Crosstabs, SplitTest
from graphtree.learning.chaid.splits import merged_splits
from graphtree.learning.frontier import Frontier
from graphtree.learning.graph import add_census, add_tests, needs_census, node_attributes
from graphtree.learning.problem import make_problem
from graphtree.learning.recipes import Recipe
from graphtree.learning.workers import Workers
from graphtree.outcomes import Classes, Mean
from graphtree.table import Feature, Table
from graphtree.tree import ROOT, Attributes, Branch, Census, RowParts, Split, Tally, TreeView, flatten, route_to_leaves

# The attribute of a decision at which a person chose where missing values go.
FORCED_MISSING = "forced_missing"


class NodeStats:
    """A table's rows, counted through a tree that has the table's columns and classes.

    The decisions in `reshared` get their shares of missing values from these rows; the others keep theirs.
    """

    def __init__(self, tree: TreeView, table: Table, recipe: Recipe, reshared: Collection[int] = ()) -> None:
        self.tree = tree
        unused = [place for place, feature in enumerate(table.features) if feature.name in tree.left_out]
        problem = make_problem(table, recipe, None, Workers(), unused)
        self.problem = replace(problem, costs=np.array(tree.costs or problem.costs), positive=tree.positive)
        self.given = table
        self.table = table = problem.in_units(table)  # as the kernels split it
        self._flat = flat = flatten(tree)
        self.ids = flat.ids
        self.place = {node: place for place, node in enumerate(flat.ids.tolist())}

        arrays = flat.arrays._replace(share=flat.arrays.share.copy())
        walk = start_walk(problem, table, arrays)
        counts = empty_counts(problem, len(flat.ids))
        walk.divide_missing[:] = np.isin(flat.ids, list(reshared))
        recount[problem.compiled](walk, arrays, counts, 0)
        self.listed = counts.known.copy()  # by place: the statistics of the rows that the edge into it lists
        for node in set(flat.ids[arrays.children > 0].tolist()).difference(reshared, dividing(tree, recipe)):
            counts.known[self.children(node)] = counts.stats[self.children(node)]
        self.array_tree = ArrayTree(arrays, counts)

    def children(self, node: int) -> slice:
        """The places of a node's children."""
        arrays = self._flat.arrays
        place = self.place[node]
        return slice(arrays.first_child[place], arrays.first_child[place] + arrays.children[place])

    def stats(self, node: int) -> Floats:
        return self.array_tree.stats[self.place[node]]  # type: ignore[no-any-return]

    def attributes(self) -> dict[int, Attributes]:
        """What a fit would record of each node."""
        places = self.array_tree.preorder(self.problem.compiled)
        described = node_attributes(self.problem, self.array_tree, places)
        if needs_census(self.given):
            add_census(described, self._census, self.problem, places)
        if self.problem.recipe.merges:
            add_tests(described, self.problem, self.table, self.array_tree)
        return dict(zip(self.ids[places].tolist(), described, strict=True))

    def tally(self, nodes: Sequence[int]) -> Tally:
        """The outcome's sums at some nodes, in the user's own weights."""
        return self._tally[[self.place[node] for node in nodes]]

    def members(self, nodes: Sequence[int]) -> RowParts:
        """The `parts`, with each one's weight in the problem's units in place of its share."""
        parts, weights = self.parts(nodes), self.table.weights
        return parts if weights is None else parts._replace(shares=parts.shares * weights[parts.rows])

    def parts(self, nodes: Sequence[int]) -> RowParts:
        """The rows at some nodes, none below another: each one's number, its place in `nodes`, and its share."""
        owner = np.full(len(self.ids), -1)
        owner[[self.place[node] for node in nodes]] = np.arange(len(nodes))
        arrays = self.array_tree.keeping(owner < 0).arrays
        size = len(self.table)
        batches = route_to_leaves(
            cells_of(self.table.values), arrays, np.arange(size), np.zeros(size, np.int64), self.problem.compiled
        )
        wanted = ([array[owner[batch.nodes] >= 0] for array in batch] for batch in batches)
        rows, places, shares = map(np.concatenate, zip(*wanted, strict=True))
        return RowParts(rows, owner[places], shares)

    def candidates(self, nodes: Sequence[int]) -> list[list[Candidate]]:
        """At each of some nodes, none below another, the best split on each column that has one."""
        if self.problem.recipe.merges:
            return [self.merged_splits(node) for node in nodes]
        if list(nodes) == [ROOT] and len(self.problem.columns):
            return candidates(self._root)
        rows, owners, weights = self.members(nodes)
        found: list[list[Candidate]] = [[] for _ in nodes]
        if len(rows) and len(self.problem.columns):
            occupied, owners = np.unique(owners, return_inverse=True)
            frontier = self._root.select(rows, owners, weights)
            for owner, splits in zip(occupied.tolist(), candidates(frontier), strict=True):
                found[owner] = splits
        return found

    def crosstabs(self, node: int, most: int | None = None) -> Crosstabs:
        """A node's rows for CHAID, which is to merge them into at `most` so many groups."""
        problem = self.problem.with_recipe(max_leaves=most) if most else self.problem
        return Crosstabs(problem, self.table, self.parts([node]), 1)

    def merged_splits(self, node: int, feature: Feature | None = None, most: int | None = None) -> list[Candidate]:
        """CHAID's split of a node on each column that has one, or on just that `feature`."""
        if not self.stats(node).any():
            return []
        problem, crosstabs = self.problem, self.crosstabs(node, most)
        columns = [at for at in problem.columns.tolist() if not feature or problem.features[at].name == feature.name]
        return [split for column in columns for split in merged_splits(crosstabs, column)]

    def test(self, node: int, branches: Sequence[Branch]) -> SplitTest:
        """CHAID's test of any split of a node."""
        rows, feature = self.parts([node]).rows, branches[0].feature
        if not len(rows):
            return SplitTest(statistic=0, df=0, log_p=0, residual_df=np.nan, log_multiplier=0)
        column = [each.name for each in self.table.features].index(feature.name)
        taken = np.full(len(rows), np.argmax([branch.missing_share for branch in branches]))
        for position, listed in (
            Split(feature, dict(enumerate(branches))).listing(self.table.values[rows, column]).items()
        ):
            taken[listed] = position
        return self.crosstabs(node).test(column, taken)

    def reuse_sort(self, other: "NodeStats") -> None:
        """Take the bands, and any sorted columns, from a count of the same rows under the same costs."""
        self.problem = replace(self.problem, bands=other.problem.bands)
        if "_root" in vars(other):
            self._root = other._root

    @cached_property
    def _root(self) -> Frontier:
        return Frontier.of_table(self.problem, self.table)

    @cached_property
    def _census(self) -> Census:
        return Census.of_table(self.tree.outcome, self.given, self.array_tree.arrays, self.problem.compiled)

    @cached_property
    def _tally(self) -> Tally:
        outcome = self.tree.outcome
        if isinstance(outcome, Classes | Mean) and not needs_census(self.given):
            return Tally.of_equals(outcome.sums_of_stats(self.array_tree.stats))
        return self._census.tally


def dividing(tree: TreeView, recipe: Recipe) -> set[int]:
    """The decisions that share missing values out, rather than choosing a branch for them.

    A share of 1 does not tell: a decision that divides has it too, if all its rows take one branch.
    """
    _, nodes, edges = tree.records()
    if recipe.divide_missing and tree.algorithm is not None:
        found = {node for node, _, _ in edges}
    else:
        routes = Counter(node for node, _, edge in edges if edge["missing_share"])
        found = {node for node, count in routes.items() if count > 1}
    with_own_branch = {node for node, _, edge in edges if edge.get("values") == []}
    return found - with_own_branch - {node for node, attributes in nodes if attributes.get(FORCED_MISSING)}
