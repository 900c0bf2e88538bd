"""Summing measures over the editor's rows, at every node."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError, listing, unknown, warn
from graphtree.learning.align_schema import with_targets
from graphtree.learning.node_stats import NodeStats
from graphtree.queries.measuring import Measured
from graphtree.queries.sample import cast_like
from graphtree.queries.summaries import rule_figures
from graphtree.table import Roles
from graphtree.tree import Measure, Tree, route_table


class Measurer:
    """Holds every column of the editor's rows, of which its table has only the features."""

    def __init__(self, tree: Tree, X: Any, y: Any, roles: Roles | None) -> None:
        cast = cast_like(tree, *with_targets(tree, X, y), roles)
        # A frame of its own, so that the user may sort theirs meanwhile.
        data = cast.frame.data
        frame = replace(cast.frame, data=data if isinstance(data, np.ndarray) else data.copy(deep=False))
        self.cast = cast._replace(frame=frame)
        self.rows = Measured(tree, self.cast)

    def kept(self, measures: list[Measure]) -> list[Measure]:
        """The measures that these rows can count. The others would go stale, so they are dropped with a warning."""
        if lost := [measure for measure in measures if not self.rows.has(measure)]:
            columns = dict.fromkeys(name for each in lost for name in each.columns if name not in self.rows.names)
            names = listing(each.name for each in lost)
            warn(f"Dropped the measure {names}, as the editor's rows have no column {listing(columns)}.")
        return [measure for measure in measures if measure not in lost]

    def sums(self, stats: NodeStats, measures: Iterable[Measure]) -> dict[Measure, Floats]:
        """Each measure's sums, by place in the arrays of `stats`."""
        size, arrays, compiled = len(stats.table), stats.array_tree.arrays, stats.problem.compiled
        if not (measures := list(measures)):
            return {}
        if size != self.cast.frame.shape[0]:
            raise GraphtreeError("The tree's class_weight is zero for some of these rows, so they cannot be measured.")
        return self.rows.by_node(measures, arrays, route_table(stats.table.values, arrays, compiled), compiled)

    def weights(self, stats: NodeStats) -> Floats:
        """The weight of the rows at each of those places, whatever the tree's class weights."""
        every = Measure("", "sum", ())
        return self.sums(stats, [every])[every][:, 0]


def changed_measures(tree: Tree, given: Mapping[str, Any]) -> dict[str, Measure | None]:
    """What `measure` was given, checked."""
    if not given:
        raise GraphtreeError("Name a measure, as in measure(balance=('amount', 'sum')).")
    known = [measure.name for measure in tree.measures]
    for name in given:
        if given[name] is None and name not in known:
            raise unknown("measure", name, known) if known else GraphtreeError("The tree has no measure to remove.")
    beside = rule_figures(tree, tree.outcome)
    return {
        name: None if each is None else Measure.checked(name, each, tree.outcome, beside)
        for name, each in given.items()
    }
