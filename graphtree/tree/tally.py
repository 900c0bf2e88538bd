"""What rows add up to at each node: their sums, and how many independent observations those are worth.

With weights or groups, a node's *effective rows* are the number of equal, independent observations that would give
its level the same variance, by the sandwich estimator. They never exceed Kish's figure for its weights alone, as the
sandwich misses a heavy weight that happens to lie near the level. Its *effective total* is the same for its share of
all the rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints, ranges, ratio
from graphtree.kernels.routing import LEAF, NodeArrays
from graphtree.kernels.traversal import sum_upward
from graphtree.outcomes import ROWS, WEIGHT, Outcome, Targets
from graphtree.table import Design, Table, tidy_amounts
from graphtree.tree.model import ROOT, Attributes, Node, TreeView
from graphtree.tree.routing import RowParts, route_table

# A node's attributes that only weights or groups give it.
DESIGN_FIGURES = ("weight", "effective_rows", "effective_total", "groups", "unweighted")


@dataclass(frozen=True)
class Tally:
    """Each array has an entry for each of some nodes. Indexing picks nodes."""

    sums: Floats
    effective_rows: Floats
    effective_total: Floats
    groups: Floats  # how many have rows there; NaN if the rows have no groups

    def __getitem__(self, places: Any) -> "Tally":
        return Tally(*(array[places] for array in vars(self).values()))

    @property
    def rows(self) -> Floats:
        return self.sums[..., ROWS]

    @property
    def weights(self) -> Floats:
        return self.sums[..., WEIGHT]

    @property
    def sample(self) -> tuple[Floats, Floats]:
        """What an outcome's intervals and tests take."""
        return self.sums, self.effective_rows

    @classmethod
    def of_equals(cls, sums: Floats) -> "Tally":
        """The tally of equal, independent observations. The first node is the root."""
        return cls(sums, sums[:, ROWS], np.full(len(sums), sums[0, ROWS]), np.full(len(sums), np.nan))


def recorded_tally(tree: TreeView, nodes: Sequence[int], weighted: bool = True) -> Tally:
    """Training's figures, as the nodes hold them. NaN where they have none."""
    own = [tree.node(node) for node in nodes]
    if not weighted:
        own = [Node.of({"rows": each.rows, "groups": each.groups, **(each.unweighted or {})}) for each in own]
    sums = tree.outcome.recorded(own)
    figures = [(each.effective_rows, each.effective_total, each.groups) for each in own]
    rows, total, groups = np.array(figures, np.float64).reshape(-1, 3).T
    every = np.float64(tree.node(ROOT).rows)
    return Tally(sums, np.where(np.isnan(rows), sums[:, ROWS], rows), np.where(np.isnan(total), every, total), groups)


class Census:
    """Rows at the leaves of a tree that is held as arrays. `parts` have each leaf as its place in those."""

    def __init__(
        self,
        outcome: Outcome,
        y: Targets,
        design: Design,
        arrays: NodeArrays,
        parts: RowParts,
        compiled: bool,
        chose_splits: bool = False,
    ) -> None:
        self._chose_splits = chose_splits
        self.outcome, self.y, self.design, self.parts = outcome, y, design, parts
        self.arrays, self._compiled = arrays, compiled
        self._amounts = design.amounts(parts.rows, parts.shares)

    @classmethod
    def of_table(cls, outcome: Outcome, table: Table, arrays: NodeArrays, compiled: bool) -> "Census":
        """The census of the rows that chose the splits. The arrays' columns are the table's."""
        parts = route_table(table.values, arrays, compiled)
        return cls(outcome, table.y, table.design, arrays, RowParts.joined(parts), compiled, chose_splits=True)

    @cached_property
    def unweighted(self) -> "Census":
        design = replace(self.design, sample_weight=None)
        return Census(self.outcome, self.y, design, self.arrays, self.parts, self._compiled, self._chose_splits)

    def sums(self) -> Floats:
        rows, leaves, _ = self.parts
        sums = self.outcome.sums(self.y[rows], leaves, len(self.arrays.column), *self._amounts)
        sums = np.ascontiguousarray(sums)
        sum_upward[self._compiled](self.arrays, sums)
        return sums

    @cached_property
    def tally(self) -> Tally:
        tally = self._sampled
        if not self._chose_splits or self.outcome.is_native:
            return tally
        parents, depths = self._lineage
        effects = self.outcome.selection_effects(*tally.sample, parents, np.argsort(depths, kind="stable"))
        return replace(tally, effective_rows=(tally.effective_rows / effects).round(6))

    @cached_property
    def _sampled(self) -> Tally:
        sums = self.sums()
        if self.design.is_simple:
            return Tally.of_equals(sums)
        has_both = self.design.sample_weight is not None and self.design.groups is not None
        return self.scatter(sums).tally(sums, self.unweighted._sampled if has_both else None)

    def attributes(self, places: Ints) -> list[Attributes]:
        """What the nodes at these places record of their rows, besides their predictions."""
        unweighted = None if self.design.sample_weight is None else self.unweighted.tally[places]
        described = design_attributes(self.outcome, self.tally[places], unweighted)
        for node, curve in zip(described, self.curves(places), strict=True):
            node.update({"curve": curve} if self.outcome.has_curves else {})
        return described

    def curves(self, places: Ints) -> list[Any]:
        """The `curve` of each of the nodes at these places, or None."""
        curves = [None] * len(self.arrays.column)
        for active, nodes in self._levels() if self.outcome.has_curves else ():
            y, amounts = self.y[self.parts.rows[active]], (each[active] for each in self._amounts)
            found, owners = np.unique(nodes, return_inverse=True)
            for node, curve in zip(found.tolist(), self.outcome.curves(y, owners, len(found), *amounts), strict=True):
                curves[node] = curve
        return [curves[place] for place in places.tolist()]

    def scatter(self, sums: Floats) -> "Scatter":
        """The rows' scatter about the levels that `sums` give."""
        count, groups = len(sums), self.design.groups
        scatter = Scatter(*np.zeros((len(Scatter._fields), count)))
        observations, weights = self._amounts
        squares = weights * weights / observations
        y = self.y[self.parts.rows]
        if groups is not None:
            groups = groups[self.parts.rows]
            whole_groups = np.bincount(groups, weights)
        for active, nodes in self._levels():
            residuals = self.outcome.residuals(y[active], sums, nodes)
            pulls = weights[active] * residuals
            scatter.variance[:] += np.bincount(nodes, pulls * residuals, count)
            scatter.squares[:] += np.bincount(nodes, squares[active], count)
            if groups is None:
                scatter.sandwich[:] += np.bincount(nodes, squares[active] * residuals * residuals, count)
                continue
            cells, pairs = pd.factorize(groups[active] * count + nodes)
            owners, within = pairs % count, np.bincount(cells, weights[active])
            scatter.sandwich[:] += np.bincount(owners, np.bincount(cells, pulls) ** 2, count)
            scatter.group_squares[:] += np.bincount(owners, within**2, count)
            scatter.group_products[:] += np.bincount(owners, within * whole_groups[pairs // count], count)
            scatter.groups[:] += np.bincount(owners, minlength=count)
        return scatter

    @cached_property
    def _lineage(self) -> tuple[Ints, Ints]:
        """Each node's parent, which for the root is itself, and its depth."""
        arrays = self.arrays
        parents, depths = np.zeros((2, len(arrays.column)), np.int64)
        level = np.zeros(1, np.int64)
        while len(level := level[arrays.column[level] != LEAF]):
            owners, children = ranges(arrays.first_child[level], arrays.children[level])
            parents[children], depths[children] = level[owners], depths[level[0]] + 1
            level = children
        return parents, depths

    def _levels(self) -> Iterator[tuple[Any, Ints]]:
        """Each level, from the deepest up: which of the parts are at it, and their nodes there."""
        parents, depths = self._lineage
        nodes = self.parts.nodes.copy()
        own_depths = depths[nodes]
        shallowest = own_depths.min(initial=depths.max())
        for depth in range(depths.max(), -1, -1):
            active = slice(None) if depth <= shallowest else np.flatnonzero(own_depths >= depth)
            yield active, (here := nodes[active])
            nodes[active] = parents[here]


class Scatter(NamedTuple):
    """Each node's sums of squares, which give its effective sizes. Without groups, those of parts of a table add up.

    Below, w is an observation's weight and r its residual. A unit is a group or, without groups, an observation.
    """

    variance: Floats  # the sum of w r²
    squares: Floats  # the sum of w²
    sandwich: Floats  # the sum of each unit's (sum of w r)²
    group_squares: Floats  # the sum of each group's (weight here)²
    group_products: Floats  # the sum of each group's weight here times its whole weight
    groups: Floats

    def tally(self, sums: Floats, unweighted: Tally | None = None) -> Tally:
        """The first node is the root. `unweighted` is for rows that have both weights and groups."""
        weights, is_grouped = sums[:, WEIGHT], bool(self.groups[0])
        kish = ratio(weights**2, self.squares)
        squares, products = (self.group_squares, self.group_products) if is_grouped else (self.squares, self.squares)
        units = ratio(weights**2, squares)
        shares = weights / weights[0]
        share_sandwich = squares - 2 * shares * products + shares**2 * squares[0]
        rows = _effective(self.variance * weights, self.sandwich, units, kish, is_grouped)
        total = _effective(weights * (weights[0] - weights), share_sandwich, units[0], kish[0], is_grouped)
        if unweighted is not None:  # Kish's figure, less what the groups cost without the weights (Gabler and others)
            rows = np.fmin(rows, np.maximum(kish * ratio(unweighted.effective_rows, unweighted.rows), units))
            total = np.fmin(total, np.maximum(kish[0] * unweighted.effective_total / unweighted.rows[0], units[0]))
        # Rounded, so that neither the unit of the weights nor the order of the rows shows.
        rows, total = np.nan_to_num([rows, total]).round(6)
        return Tally(sums, rows, total, self.groups if is_grouped else np.full(len(sums), np.nan))


def _effective(variance: Floats, sandwich: Floats, units: Floats, kish: Floats, is_grouped: bool) -> Floats:
    """Where nothing varies, the rows cannot show that a group is more than one observation."""
    sizes = np.where(variance > 0, np.nan_to_num(ratio(variance, sandwich), nan=np.inf), units)
    if is_grouped:
        from scipy.special import ndtri, stdtrit

        # Korn and Graubard's correction: a sandwich of few groups is itself uncertain.
        freedom = np.maximum(units - 1, 1e-3)
        trust = (ndtri(0.975) / stdtrit(freedom, 0.975)) ** 2 * freedom / units
        sizes = np.maximum(np.minimum(sizes, kish / np.maximum(trust, 1e-12)) * trust, np.minimum(sizes, units))
    return np.minimum(sizes, kish)


def design_attributes(outcome: Outcome, tally: Tally, unweighted: Tally | None) -> list[Attributes]:
    """The nodes' own record of a tally, with that of the same rows without their weights if they have any."""
    sizes = {"rows": tidy_amounts(tally.rows)}
    if unweighted is not None:
        sizes["weight"] = tidy_amounts(tally.weights)
    if not np.isnan(tally.groups).all():
        sizes["groups"] = tidy_amounts(tally.groups)
    if len(sizes) > 1 or not np.allclose(tally.effective_rows, tally.rows):
        sizes |= {"effective_rows": tally.effective_rows, "effective_total": tally.effective_total}
    columns = {name: column.tolist() for name, column in sizes.items()}
    if unweighted is not None:
        # Its rows and groups are the node's own.
        plain = design_attributes(outcome, unweighted, None)
        columns["unweighted"] = [{key: own[key] for key in own if key not in ("rows", "groups")} for own in plain]
    by_node = (dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True))
    return [own | record for own, record in zip(by_node, outcome.records(tally.sums), strict=True)]
