"""A tree as arrays, between the grower and the graph."""

from dataclasses import dataclass, replace

import numpy as np

from graphtree.kernels.compiling import Flags, Floats, Ints
from graphtree.kernels.describing import reading_order, score_nodes
from graphtree.kernels.partition import MEAN, SQUARES, WEIGHT
from graphtree.kernels.pruning import shrink_downward
from graphtree.kernels.recounting import Counts
from graphtree.kernels.routing import LEAF, Routes
from graphtree.learning.problem import Problem
from graphtree.tree.arrivals import ranges


@dataclass(frozen=True)
class Sapling:
    """One tree, or several whose roots come first. Pruning leaves the cut nodes in place, unreachable."""

    routes: Routes  # Columns are positions in the problem's `features`.
    counts: Counts

    @property
    def stats(self) -> Floats:
        return self.counts.stats

    def __len__(self) -> int:
        return len(self.stats)

    def keeping(self, decisions: Flags) -> "Sapling":
        """With every other node made a leaf."""
        return replace(self, routes=self.routes._replace(column=np.where(decisions, self.routes.column, LEAF)))

    def in_reading_order(self, compiled: bool) -> Ints:
        """The nodes that can be reached from the first root, each before its branches."""
        nodes, stack = np.empty((2, len(self)), np.int64)
        return nodes[: reading_order[compiled](self.routes, nodes, stack)]

    def estimates(self, problem: Problem, smoothing: float = 0) -> Floats:
        """Each node's class probabilities, or its mean as the only column, drawn toward those of its ancestors."""
        weights = np.ascontiguousarray(problem.weights(self.stats))
        estimates = (
            self.stats / np.maximum(weights, 1e-300)[:, None] if problem.classes else self.stats[:, [MEAN]].copy()
        )
        if smoothing or not weights.all():  # However little it is drawn, a node without rows takes its parent's.
            shrink_downward[problem.compiled](self.routes, weights, estimates, float(smoothing))
        return estimates

    def scores(self, problem: Problem, nodes: Ints) -> tuple[Floats, Floats, Floats]:
        """The impurity, gain and split information of these nodes, before any charge for the choice of split."""
        scores = np.zeros((len(nodes), 3))
        if problem.classes:
            criterion, scratch = problem.rules.criterion, np.empty(problem.statistics)
            score_nodes[problem.compiled](self.routes, self.counts, nodes, criterion, problem.emphasis, scratch, scores)
        else:
            children = np.where(self.routes.column[nodes] == LEAF, 0, self.routes.children[nodes])
            owners, below = ranges(self.routes.first_child[nodes], children)
            squares, weights = self.stats[nodes, SQUARES], np.maximum(self.stats[nodes, WEIGHT], 1e-300)
            scores[:, 0] = squares / weights
            scores[:, 1] = (
                np.maximum(squares - np.bincount(owners, self.stats[below, SQUARES], len(nodes)), 0) / weights
            )
        return scores[:, 0], scores[:, 1], scores[:, 2]
