"""Rows other than those of training, counted node by node."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.errors import GraphtreeError
from graphtree.outcomes import Mean, Outcome, Score, Statistic, Targets
from graphtree.queries.measuring import Measured
from graphtree.table import ROLES, Cast, Frame, Roles, recast_roles
from graphtree.tree import Census, Measure, Routed, Tally, Tree, TreeView, record_measures, recorded_tally


def cast_like(
    tree: TreeView,
    frame: Frame,
    target: "pd.Series[Any] | None",
    roles: Roles | None = None,
    remembered: Container[str] | None = None,
) -> Cast:
    """The columns that had a role in training have it here too, unless `roles` gives another.

    `remembered` limits that to some roles.
    """
    if remembered is None:  # An outcome's own roles, such as an event, may be as unknown as its target.
        remembered = ROLES if target is None else tree.roles
    names = {role: name for role, name in tree.roles.items() if role in remembered}
    cast = recast_roles(frame, target, roles or {}, names, tree.features)
    if target is not None:
        tree.check_roles(cast.columns)
    return cast


class Sample:
    """A table sent down a tree. A divided row counts in each leaf by its share."""

    def __init__(self, tree: Tree, frame: Frame, target: "pd.Series[Any] | None", roles: Roles | None = None) -> None:
        if not frame.shape[0]:
            raise GraphtreeError("The table has no rows.")
        self.tree = tree
        self.frame, target, self.design, self.role_columns = cast = cast_like(tree, frame, target, roles)
        self.measured = Measured(tree, cast)
        self.measures = [*filter(self.measured.has, tree.measures)]  # those that these rows have the columns of
        self.routed = Routed(tree, self.frame)
        self.has_target = target is not None
        # Without a target, the rows are only counted.
        self.outcome: Outcome
        self.actual: Targets
        self.outcome, self.actual = (
            (Mean(), np.zeros(len(self))) if target is None else tree.outcome.encode_rows(cast, tree.target)
        )
        self.outcome.warn_of_unknown(tree.target)

    def __len__(self) -> int:
        return self.frame.shape[0]

    @property
    def observations(self) -> float:
        return len(self) if self.design.frequency is None else float(self.design.frequency.sum())

    @property
    def is_weighted(self) -> bool:
        return self.design.sample_weight is not None

    @property
    def lacks_weights(self) -> bool:
        """Whether training had weights and these rows have none, so that they are compared without."""
        return self.tree.is_weighted and not self.is_weighted

    def tally(self, nodes: Sequence[int]) -> Tally:
        """The tally at some nodes. If they lack training's groups, they are taken to be grouped as those were."""
        now = self.census.tally[self.places(nodes)]
        if self.design.groups is not None or "groups" not in self.tree.roles:
            return now
        before, every = self.earlier(nodes), self.tree.node(0).rows or np.nan
        rows = np.fmin(now.effective_rows, now.rows * before.effective_rows / np.maximum(before.rows, 1e-300))
        total = np.fmin(now.effective_total, self.observations * before.effective_total / every)
        return replace(now, effective_rows=np.where(before.rows > 0, rows, now.effective_rows), effective_total=total)

    def earlier(self, nodes: Sequence[int]) -> Tally:
        """The figures of training that these rows can be compared with."""
        return recorded_tally(self.tree, nodes, weighted=not self.lacks_weights)

    def places(self, nodes: Sequence[int]) -> Ints:
        """Where some nodes are in the tree's flat arrays."""
        return self._ids.get_indexer(pd.Index(nodes))

    def score(self, outcome: Outcome) -> Score:
        """The rows' scores. `outcome` is this sample's, about some event."""
        return self.routed.score(outcome, self.actual, self.design)

    def row_figures(self) -> dict[Statistic, Floats]:
        """The figures that need the rows, by leaf in preorder. A divided row counts in its heaviest leaf."""
        ones = np.ones(len(self))
        amounts = (ones if each is None else each for each in (self.design.frequency, self.design.weights))
        return self.outcome.row_figures(self.actual, self.heaviest_leaves, len(self.tree.leaves), *amounts)

    def measured_tree(self, measures: Sequence[Measure]) -> Tree:
        """The tree with these measures, for which these must be the rows that it counts."""
        sums = self.measured.by_node(measures, self.routed.arrays, [self.census.parts], self.routed.compiled)
        record_measures(graph := self.tree.copy_graph(), self.tree.flat.ids.tolist(), sums)
        return Tree.of(graph)

    def measure_sums(self, nodes: Sequence[int]) -> dict[Measure, Floats]:
        return {measure: sums[self.places(nodes)] for measure, sums in self._measure_sums.items()}

    @cached_property
    def heaviest_leaves(self) -> Ints:
        """Each row's leaf, as its place among the leaves in preorder."""
        return pd.Index(self.tree.leaves).get_indexer(pd.Index(self.routed.leaves()))

    @cached_property
    def _measure_sums(self) -> dict[Measure, Floats]:
        return self.measured.by_node(self.measures, self.routed.arrays, [self.census.parts], self.routed.compiled)

    @cached_property
    def census(self) -> Census:
        routed = self.routed
        return Census(self.outcome, self.actual, self.design, routed.arrays, routed.all_parts(), routed.compiled)

    @cached_property
    def _ids(self) -> "pd.Index[Any]":
        return pd.Index(self.tree.flat.ids)
