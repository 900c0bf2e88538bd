"""One tree with its training and validation rows, and how the figures of a group of them read."""

from collections import Counter
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from graphtree.arrays import Floats
from graphtree.drawing.subject import Subject
from graphtree.editing.column_stats import ColumnStats
from graphtree.editing.snapshot import Snapshot
from graphtree.kernels.partition import MEAN, WEIGHT
from graphtree.learning.node_stats import NodeStats
from graphtree.queries.summaries import ranked_class
from graphtree.table import Feature, encode_column
from graphtree.text import percent, rate_decimals, rounded, visible
from graphtree.tree import ROOT, Tree, find_columns
from graphtree.workbench.phrases import Words

Json = dict[str, Any]


class CountedTree:
    """A tree with the editor's training and validation rows counted through it.

    `tree` is the snapshot's, with the counts of those rows. A group's `sums` are its class weights or, for
    regression, its weight and its mean.
    """

    def __init__(self, snapshot: Snapshot, tree: Tree, validation: Any) -> None:
        self.snapshot = snapshot
        self.tree = tree
        self.words = Words(tree.language)
        self.subject = Subject(tree, validation=validation, compact=True)
        self.sample = self.subject.validation
        self.event = ranked_class(tree, tree.positive)  # of two classes, the one whose rate is charted
        # A picture's decimals depend on its leaves, and here would change from edit to edit.
        overall = self.level(self.training_sums(ROOT)) if self.event is not None else None
        self.subject.rate_decimals = max(rate_decimals([], overall or 0.5), 1)
        self.validation_column = lru_cache(2)(self.validation_column)  # type: ignore[method-assign]

    def keep_colours(self, earlier: "CountedTree") -> None:
        """Keep the classes' colours through an edit. Among many, a picture chooses them by what the leaves predict."""
        colours = earlier.subject.palette.colours
        if all(self.tree.node(leaf).prediction in colours for leaf in self.tree.leaves):
            self.subject.palette.colours = colours

    @cached_property
    def columns(self) -> dict[str, int]:
        """The columns that the editor's rows have values of, each with its position."""
        table = self.snapshot.view.table
        return {
            feature.name: place
            for place, feature in enumerate(table.features)
            if not (np.isnan(table.values[0, place]) and np.isnan(table.values[:, place]).all())
        }

    @cached_property
    def validation_stats(self) -> NodeStats | None:
        """The validation rows, counted by node. A row of a class that the tree lacks is left out."""
        if self.sample is None:
            return None
        view, frame, actual = self.snapshot.view, self.sample.frame, self.sample.actual
        values = np.full((len(actual), len(view.table.features)), np.nan, order="F")
        for place, feature in enumerate(view.table.features):
            if feature.name in self.columns:
                [position] = find_columns(self.snapshot.tree, frame, [feature])
                values[:, place] = encode_column(frame.column(position), feature)[0]
        table = replace(view.table, values=values, y=actual.astype(view.table.y.dtype), weights=None)
        if view.classes and actual.max() >= len(view.classes):
            table = table.take(np.flatnonzero(actual < len(view.classes)))
        return NodeStats(view, table, view.recipe)

    def validation_column(self, node: int, feature: Feature) -> ColumnStats | None:
        return None if self.validation_stats is None else ColumnStats(self.validation_stats, node, feature)

    def node_sums(self, stats: NodeStats, nodes: list[int]) -> Floats:
        """The sums of the rows at each node."""
        figures = stats.array_tree.stats[[stats.place[node] for node in nodes]]
        if self.tree.classes:
            return np.asarray(figures * stats.problem.unit)
        return np.column_stack([figures[:, WEIGHT] * stats.problem.unit, figures[:, MEAN]])

    def training_sums(self, node: int) -> Floats:
        return np.asarray(self.node_sums(self.snapshot.stats, [node])[0])

    def leaf_texts(self, leaf: int, headline: str) -> tuple[str, str, str, str]:
        """A leaf's name, the figure that goes with it, its rows, and its validation figure."""
        own, sums = self.tree.node(leaf), self.training_sums(leaf)
        names_class = bool(self.tree.classes) and not self.subject.rates

        def figure(sums: Floats) -> str:
            if not names_class or not self.rows(sums):
                return self.figure(sums)
            return percent(sums[self.tree.classes.index(own.prediction)] / sums.sum())

        validation = figure(self.node_sums(self.validation_stats, [leaf])[0]) if self.validation_stats else ""
        rows = self.words.count("n_rows", self.rows(sums))
        if self.subject.rates and self.rows(sums):
            differs = self.subject.sole_prediction is None
            return figure(sums), f"→ {visible(own.label)}" if differs else "", rows, validation
        return headline, figure(sums) if names_class else "", rows, validation

    def column_sums(self, column: ColumnStats, sums: Floats) -> Floats:
        """A column's sums, in the layout of `node_sums`."""
        if self.tree.classes:
            return sums * column.problem.unit
        return np.column_stack([column.weights(sums) * column.problem.unit, column.means(sums)])

    def rows(self, sums: Floats) -> float:
        return float(sums.sum() if self.tree.classes else sums[0])

    def level(self, sums: Floats) -> float | None:
        """The event's rate, or the mean. None without rows, or among more than two classes."""
        if not self.rows(sums) or (self.tree.classes and self.event is None):
            return None
        return float(sums[1] if self.event is None else sums[self.tree.classes.index(self.event)] / sums.sum())

    def level_text(self, level: float) -> str:
        return percent(level, self.subject.rate_decimals) if self.tree.classes else rounded(level)

    @property
    def level_name(self) -> str:
        """The heading of a column of `figure`s."""
        if self.event is not None:
            return self.tree.language.class_name(self.event)
        return self.words.say("commonest" if self.tree.classes else "mean")

    def figure(self, sums: Floats, like: Floats | None = None, named: bool = False) -> str:
        """The level or, among more classes, the share of the class that is commonest in `like`."""
        if not self.rows(sums):
            return "–"
        if (level := self.level(sums)) is None:
            place = int((sums if like is None else like).argmax())
            rate = percent(sums[place] / sums.sum(), 1)
            is_beside = like is not None and not named  # the figure of `like`, which names the class
            return (
                rate
                if is_beside
                else self.words.say("rate_of", rate=rate, label=self.tree.language.class_name(self.tree.classes[place]))
            )
        text = self.level_text(level)
        if not named:
            return text
        return (
            self.words.say("mean_of", mean=text)
            if self.event is None
            else self.words.say("rate_of", rate=text, label=self.level_name)
        )

    def parts(self, sums: Floats) -> list[tuple[str, float]]:
        """The colours of a bar, each with its share."""
        palette = self.subject.palette
        if not (rows := self.rows(sums)):
            return []
        if not self.tree.classes:
            return [("var(--bar)", 1.0)]
        shares: Counter[str] = Counter()
        for place in self._bar_order[sums[self._bar_order] > 0].tolist():
            shares[palette.colour(self.tree.classes[place])] += sums[place] / rows
        return [(colour, round(float(share), 4)) for colour, share in shares.items()]

    def class_parts(self, sums: Floats) -> list[tuple[str, float]] | None:
        """The bar of the classes' shares, if there are classes."""
        return self.parts(sums) if self.tree.classes else None

    @cached_property
    def _bar_order(self) -> Any:
        return np.array([self.tree.classes.index(label) for label in self.subject.palette.classes])

    @property
    def line_name(self) -> str:
        if self.event is not None:
            return self.words.say("rate_line", label=self.level_name)
        return "" if self.tree.classes else self.words.say("mean_line", label=visible(self.tree.target))
