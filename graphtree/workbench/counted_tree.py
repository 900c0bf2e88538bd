"""One tree with the editor's training and validation rows counted through it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from graphtree.arrays import Floats
from graphtree.drawing.subject import Subject
from graphtree.editing.snapshot import Snapshot
from graphtree.learning.column_sums import ColumnSums
from graphtree.learning.node_stats import NodeStats
from graphtree.outcomes import Outcome
from graphtree.queries.measuring import recorded_measures
from graphtree.queries.sample import Sample
from graphtree.queries.summaries import ranked_class
from graphtree.table import Cast, Feature, encode_column
from graphtree.text import rate_decimals
from graphtree.tree import ROOT, Measure, Tree, find_columns
from graphtree.workbench.figures import Groups
from graphtree.workbench.phrases import Words

Json = dict[str, Any]


class CountedTree:
    """What every panel reads. `tree` is the snapshot's, with the counts of the editor's rows."""

    def __init__(self, snapshot: Snapshot, tree: Tree, validation: Any, rows: Cast) -> None:
        self._rows = rows
        self.snapshot = snapshot
        self.tree = tree
        self.words = Words(tree.language)
        self.subject = Subject(tree, validation=validation, compact=True)
        self.sample = self.subject.validation
        self.event = ranked_class(tree, tree.positive)  # of two classes, the one whose rate is charted
        # A picture's decimals depend on its leaves, and here would change from edit to edit.
        overall = snapshot.view.outcome.about(self.event).levels(snapshot.stats.tally([ROOT]).sums)
        self.subject.rate_decimals = max(rate_decimals([], float(overall[0])), 1)
        self.outcome = self.about(snapshot.view.outcome)
        self.validation_column = lru_cache(2)(self.validation_column)  # type: ignore[method-assign]

    def keep_colours(self, earlier: "CountedTree") -> None:
        """Keep the classes' colours through an edit. Among many, a picture chooses them by what the leaves predict."""
        colours = earlier.subject.palette.colours
        if all(self.tree.node(leaf).prediction in colours for leaf in self.tree.leaves):
            self.subject.palette.colours = colours

    @cached_property
    def own_rows(self) -> Sample:
        """The editor's, with the columns that are not features too."""
        return Sample(self.tree, self._rows.frame, self._rows.target, self._rows.columns)

    def measures(self, nodes: Sequence[int]) -> dict[str, dict[Measure, Floats]]:
        """By sample, the sums of those measures that it has."""
        validation = {} if self.sample is None else self.sample.measure_sums(nodes)
        return {"training": recorded_measures(self.tree, nodes), "validation": validation}

    def about(self, outcome: Outcome) -> Outcome:
        """An outcome as this page words it."""
        return outcome.about(self.event, self.subject.rate_decimals)

    def groups(self, sums: Floats, outcome: Outcome, is_validation: bool = False) -> Groups:
        """The groups that have these sums of that outcome."""
        is_weighted = self.sample.is_weighted if self.sample and is_validation else self.tree.is_weighted
        return Groups(sums, self.about(outcome), is_weighted, self.subject.palette, self.tree.language)

    def training(self, nodes: Sequence[int]) -> Groups:
        return self.groups(self.snapshot.stats.tally(nodes).sums, self.outcome)

    def validation(self, nodes: Sequence[int]) -> Groups | None:
        return None if self.sample is None else self.groups(self.sample.tally(nodes).sums, self.sample.outcome, True)

    @property
    def level_name(self) -> str:
        """What the level is, as in `rate of bad`."""
        return self.outcome.level_name(self.tree.target, self.tree.language)

    @property
    def level_heading(self) -> str:
        """The heading of a narrow column of figures."""
        tr = self.tree.language
        if self.event is not None:
            return tr.class_name(self.event)
        return tr(self.outcome.LEVEL.heading).capitalize() if self.outcome.is_ranked else self.words.say("commonest")

    @cached_property
    def columns(self) -> dict[str, int]:
        """The columns that the editor's rows have values of, each with its position."""
        table = self.snapshot.view.table
        return {
            feature.name: place
            for place, feature in enumerate(table.features)
            if not (np.isnan(table.values[0, place]) and np.isnan(table.values[:, place]).all())
        }

    def validation_column(self, node: int, feature: Feature) -> ColumnSums | None:
        return None if self._validation_stats is None else ColumnSums(self._validation_stats, node, feature)

    @cached_property
    def _validation_stats(self) -> NodeStats | None:
        """The validation rows with every column of the editor's. A row of a class that the tree lacks is left out."""
        if (sample := self.sample) is None:
            return None
        view, design = self.snapshot.view, sample.design
        values = np.full((len(sample), len(view.table.features)), np.nan, order="F")
        for place, feature in enumerate(view.table.features):
            if feature.name in self.columns:
                [position] = find_columns(self.snapshot.tree, sample.frame, [feature])
                values[:, place] = encode_column(sample.frame.column(position), feature)[0]
        roles = {"weights": design.weights, "frequency": design.frequency, "groups": None, "roles": design.names}
        table = replace(view.table, values=values, y=sample.actual.astype(view.table.y.dtype), **roles)  # type: ignore[arg-type]
        if view.classes and table.y.max() >= len(view.classes):
            table = table.take(np.flatnonzero(table.y < len(view.classes)))
        return NodeStats(view, table, view.recipe)
