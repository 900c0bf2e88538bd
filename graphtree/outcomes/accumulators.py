"""The two layouts in which the kernels sum a node's targets, its `stats`: class weights, and moments.

The grower knows no others. Any further outcome is grown on a pseudo-outcome that is one of these.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from graphtree.arrays import Floats, Ints, ranges
from graphtree.kernels.criteria import CRITERIA, ENTROPY
from graphtree.kernels.impurity import score_branches, weighted_impurity
from graphtree.kernels.partition import DEVIANCE, HIGHEST, LOWEST, MEAN, MOMENTS, SCALED, SQUARES, WEIGHT
from graphtree.kernels.recounting import NodeCounts
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.kernels.split_rules import SLACK
from graphtree.kernels.traversal import score_nodes

_NONE = np.empty(0)
_TINY = 1e-300  # in place of a weight of 0, as a divisor


class Accumulator(Protocol):
    """Arrays have a row for each node."""

    @property
    def size(self) -> int:
        """The statistics of one node."""

    @property
    def negligible_risk(self) -> float:
        """Up to this, a node counts as pure."""

    def targets(self, y: NDArray[Any]) -> tuple[NDArray[Any], Floats, Floats]:
        """A table's targets as the kernels take them: the classes, and the `target` and `scaled` of `Samples`."""

    def weights(self, stats: Floats) -> Floats: ...

    def risks(self, stats: Floats) -> Floats:
        """What each node would lose as a leaf: its costed errors, or its sum of squares."""

    def counts(self, stats: Floats) -> Floats:
        """The class weights that the split search reads."""

    def variances(self, stats: Floats) -> Floats:
        """The variance of the targets as the split search reads them, which is half their Gini impurity."""

    def estimates(self, stats: Floats) -> Floats:
        """A new array of the class shares, or of the mean as the only column."""

    def node_scores(
        self, arrays: NodeArrays, counts: NodeCounts, nodes: Ints, criterion: int, compiled: bool
    ) -> Floats:
        """The impurity, gain and split information of these nodes, as three columns."""

    def split_scores(self, branches: Floats, node: Floats) -> dict[str, float]:
        """The textbook's scores of one split. `branches` lack the rows that are divided."""


@dataclass(frozen=True)
class ClassWeights:
    class_costs: Floats

    @property
    def size(self) -> int:
        return len(self.class_costs)

    @property
    def negligible_risk(self) -> float:
        return float(SLACK * self.class_costs.min())

    def targets(self, y: NDArray[Any]) -> tuple[NDArray[Any], Floats, Floats]:
        """Floats in place of two classes are soft labels: shares of the first."""
        return (np.zeros(len(y), np.int16), _NONE, y) if y.dtype.kind == "f" else (y, _NONE, _NONE)

    def weights(self, stats: Floats) -> Floats:
        return stats.sum(axis=1)  # type: ignore[no-any-return]

    def risks(self, stats: Floats) -> Floats:
        costed_counts = stats * self.class_costs
        return costed_counts.sum(axis=1) - costed_counts.max(axis=1)  # type: ignore[no-any-return]

    def counts(self, stats: Floats) -> Floats:
        return stats

    def variances(self, stats: Floats) -> Floats:
        return np.asarray((1 - (self.estimates(stats * self.class_costs) ** 2).sum(axis=1)) / 2)

    def estimates(self, stats: Floats) -> Floats:
        return stats / np.maximum(self.weights(stats), _TINY)[:, None]

    def node_scores(
        self, arrays: NodeArrays, counts: NodeCounts, nodes: Ints, criterion: int, compiled: bool
    ) -> Floats:
        scores = np.zeros((len(nodes), 3))
        score_nodes[compiled](arrays, counts, nodes, criterion, self.class_costs, np.empty(self.size), scores)
        return scores

    def split_scores(self, branches: Floats, node: Floats) -> dict[str, float]:
        """The scores of one split. With missing values, a gain is that among the known rows times their share."""
        costs, known = self.class_costs, np.empty(len(node))
        weight = float(node @ costs)
        gain, split_info = score_branches(ENTROPY, branches, node, costs, known)
        scores: dict[str, Any] = {
            "entropy": weighted_impurity(ENTROPY, node, costs) / weight,
            "conditional_entropy": (weighted_impurity(ENTROPY, known, costs) - gain) / (known @ costs),
            "split_info": split_info / weight,
        }
        for criterion in CRITERIA.values():
            gain, _ = score_branches(criterion.impurity, branches, node, costs, known)
            is_rounding_error = gain <= 1e-12 * weight
            divisor = split_info if criterion.is_ratio else weight
            scores[criterion.score] = 0.0 if is_rounding_error else gain / divisor
        return {name: float(max(score, 0.0)) for name, score in scores.items()}


class Moments:
    """kernels/partition.py lists them."""

    size = MOMENTS
    negligible_risk = 0.0

    def targets(self, y: NDArray[Any]) -> tuple[NDArray[Any], Floats, Floats]:
        return np.zeros(len(y), np.int16), y, np.empty(len(y))

    def weights(self, stats: Floats) -> Floats:
        return stats[:, WEIGHT]

    def risks(self, stats: Floats) -> Floats:
        return np.ascontiguousarray(stats[:, SQUARES])

    def counts(self, stats: Floats) -> Floats:
        return np.column_stack([stats[:, SCALED], stats[:, WEIGHT] - stats[:, SCALED]])

    def variances(self, stats: Floats) -> Floats:
        deviations = np.sqrt(stats[:, SQUARES] / np.maximum(stats[:, WEIGHT], _TINY))
        return np.asarray((deviations / np.maximum(stats[:, HIGHEST] - stats[:, LOWEST], _TINY)) ** 2)

    def estimates(self, stats: Floats) -> Floats:
        return stats[:, [MEAN]].copy()

    def node_scores(
        self, arrays: NodeArrays, counts: NodeCounts, nodes: Ints, criterion: int, compiled: bool
    ) -> Floats:
        weights = np.maximum(counts.stats[nodes, WEIGHT], _TINY)
        squares = self.risks(counts.stats)
        drops = drops_at_splits(arrays, squares, nodes)
        return np.column_stack([squares[nodes] / weights, drops / weights, np.zeros(len(nodes))])

    def split_scores(self, branches: Floats, node: Floats) -> dict[str, float]:
        variance, remaining = float(node[SQUARES] / node[WEIGHT]), float(branches[:, SQUARES].sum() / node[WEIGHT])
        return {"variance": variance, "conditional_variance": remaining, "gain": max(variance - remaining, 0.0)}


class Deviances(Moments):
    """Moments of rates, whose risk is their Poisson deviance."""

    size = MOMENTS + 1

    def risks(self, stats: Floats) -> Floats:
        return np.ascontiguousarray(stats[:, DEVIANCE])

    def variances(self, stats: Floats) -> Floats:
        """Variance over four times the mean: the search's gain in deviance is that much less than Gini's would be."""
        return np.asarray(super().variances(stats) * stats[:, WEIGHT] / np.maximum(4 * stats[:, SCALED], _TINY))

    def split_scores(self, branches: Floats, node: Floats) -> dict[str, float]:
        whole, remaining = float(node[DEVIANCE] / node[WEIGHT]), float(branches[:, DEVIANCE].sum() / node[WEIGHT])
        return {"deviance": whole, "conditional_deviance": remaining, "gain": max(whole - remaining, 0.0)}


def drops_at_splits(arrays: NodeArrays, losses: Floats, nodes: Ints) -> Floats:
    """How far each of `nodes` has a greater loss than its children together, and so all of it for a leaf."""
    children = np.where(arrays.column[nodes] == LEAF, 0, arrays.children[nodes])
    owners, below = ranges(arrays.first_child[nodes], children)
    return np.maximum(losses[nodes] - np.bincount(owners, losses[below], len(nodes)), 0)
