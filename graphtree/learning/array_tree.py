"""A tree as arrays, between the grower and the graph, and counting a table's rows through it."""

from dataclasses import dataclass, replace

import numpy as np

from graphtree.arrays import Flags, Floats, Ints, ranges
from graphtree.kernels.cells import cells_of
from graphtree.kernels.entries import SAMPLE_BITS, Samples
from graphtree.kernels.recounting import NodeCounts, Walk, recount
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.kernels.traversal import list_preorder, shrink_to_ancestors
from graphtree.learning.problem import Problem
from graphtree.table import Table


@dataclass(frozen=True)
class ArrayTree:
    """One tree, or several whose roots come first. Pruning leaves the cut nodes in place, unreachable."""

    arrays: NodeArrays  # Columns are positions in the problem's `features`.
    counts: NodeCounts
    cp: float | None = None  # if cost-complexity pruning cut it back

    @property
    def stats(self) -> Floats:
        return self.counts.stats

    def __len__(self) -> int:
        return len(self.stats)

    def keeping(self, decisions: Flags) -> "ArrayTree":
        """The tree with only these decisions. Every other node is made a leaf."""
        return replace(self, arrays=self.arrays._replace(column=np.where(decisions, self.arrays.column, LEAF)))

    def without(self, decisions: list[int]) -> "ArrayTree":
        """The tree with these decisions made leaves."""
        return self.keeping(~np.isin(np.arange(len(self)), decisions))

    def preorder(self, compiled: bool) -> Ints:
        """The nodes that can be reached from the first root, each before its branches."""
        nodes, stack = np.empty((2, len(self)), np.int64)
        return nodes[: list_preorder[compiled](self.arrays, nodes, stack)]

    def leaves(self, compiled: bool) -> Ints:
        nodes = self.preorder(compiled)
        return nodes.compress(self.arrays.column[nodes] == LEAF)

    def depth(self) -> int:
        nodes, depth = np.zeros(1, np.int64), 0
        while len(nodes := nodes[self.arrays.column[nodes] != LEAF]):
            nodes, depth = ranges(self.arrays.first_child[nodes], self.arrays.children[nodes])[1], depth + 1
        return depth

    def estimates(self, problem: Problem, smoothing: float = 0) -> Floats:
        """Each node's class probabilities, or its mean as the only column, drawn toward those of its ancestors."""
        weights = np.ascontiguousarray(problem.weights(self.stats))
        estimates = problem.accumulator.estimates(self.stats)
        if smoothing or not weights.all():  # However little it is drawn, a node without rows takes its parent's.
            shrink_to_ancestors[problem.compiled](self.arrays, weights, estimates, float(smoothing))
        return estimates

    def scores(self, problem: Problem, nodes: Ints) -> tuple[Floats, Floats, Floats]:
        """The impurity, gain and split information of these nodes, before any MDL penalty for the choice of split."""
        criterion = problem.recipe.criterion.impurity
        scores = problem.accumulator.node_scores(self.arrays, self.counts, nodes, criterion, problem.compiled)
        return scores[:, 0], scores[:, 1], scores[:, 2]


def start_walk(problem: Problem, table: Table, arrays: NodeArrays) -> Walk:
    """Ready to count every row from the root."""
    rows = len(table)
    nodes = len(arrays.column)
    parts = int(arrays.children.max()) + 1
    entries, weights = np.arange(rows), np.ones(rows) if table.weights is None else table.weights.copy()
    labels, *targets = problem.accumulator.targets(table.y)
    entries |= labels.astype(np.int64) << SAMPLE_BITS
    samples = Samples(weights, *targets)
    start, stop, size, unlisted, visiting, parent = np.zeros((6, nodes), np.int64)
    stop[0] = rows
    return Walk(
        cells=cells_of(table.values),
        entries=entries,
        samples=samples,
        divide_missing=np.full(nodes, problem.recipe.divide_missing),
        branch=np.zeros(rows, np.int32),
        spare=np.zeros(rows, np.int64),
        start=start,
        stop=stop,
        size=size,
        unlisted=unlisted,
        visiting=visiting,
        parent=parent,
        part_stats=np.empty((parts, problem.statistics)),
        part_size=np.empty(parts, np.int64),
    )


def recounted(problem: Problem, table: Table, arrays: NodeArrays) -> ArrayTree:
    """The same decisions, with this table's statistics."""
    counts = empty_counts(problem, len(arrays.column))
    recount[problem.compiled](start_walk(problem, table, arrays), arrays, counts, 0)
    return ArrayTree(arrays, NodeCounts(counts.stats, counts.known if problem.recipe.divide_missing else counts.stats))


def empty_counts(problem: Problem, nodes: int) -> NodeCounts:
    return NodeCounts(*np.zeros((2, nodes, problem.statistics)))
