"""The figures of a report."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints
from graphtree.drawing.subject import Subject
from graphtree.errors import GraphtreeError, GraphtreeTypeError
from graphtree.export.sql import to_sql
from graphtree.export.sql_dialects import find_dialect
from graphtree.learning.settings import Settings
from graphtree.limits import check_limit
from graphtree.outcomes import Score, Statistic, psi_of
from graphtree.outcomes.charts import TRAINING_COLOUR, VALIDATION_COLOUR, Segments
from graphtree.queries.evaluation import evaluation_of
from graphtree.queries.gains import ranking, training_gains
from graphtree.queries.sample import Sample
from graphtree.queries.summaries import chosen_class, importances, leaf_guesses, leaf_outputs, ranked_class, rules
from graphtree.table import Value
from graphtree.tree import Tally, Tree, crossed_leaves, recorded_tally

MAX_SEGMENTS = 2_000
_PSI_DRAWS = 400  # which puts twenty beyond the 95th percentile


class Sources(NamedTuple):
    """Where the rows came from, as far as is known: the paths of files, or the share that was held out."""

    training: str | None = None
    validation: str | None = None
    holdout: float | None = None


class Findings:
    """The figures of one report. Everything by leaf is in the order of `segments`."""

    def __init__(
        self,
        tree: Tree,
        parameters: Mapping[str, Any],
        validation: Any = None,
        positive: Any = None,
        title: str | None = None,
        table: str = "data",
        dialect: str = "sqlite",
        sources: Sources | None = None,
        by: str | None = None,
        stability: Any = None,
        training: Sample | None = None,
    ) -> None:
        check_limit(len(tree.leaves), MAX_SEGMENTS, "leaves in a report", "Limit the tree with max_leaf_nodes.")
        if title is not None and not isinstance(title, str):
            raise GraphtreeTypeError(f"title is text, or None, not {title!r:.60}.")
        if by is not None and not (isinstance(by, str) and (validation is not None or training)):
            raise GraphtreeError("A report's groups need validation rows, and the name of one of their columns.")
        self.tree = tree
        self.by, self.training_sample = by, training  # Without validation rows, the groups are of training's.
        self.title = title
        self.sources = sources or Sources()
        self.table = str(table)
        self.dialect = find_dialect(dialect).name
        self._parameters = parameters
        # None unless the tree predicts classes, and for many classes of which none was chosen.
        self.event = ranked_class(tree, chosen_class(tree, positive))
        self.subject = Subject(
            tree, title="", validation=validation, positive=self.event, compact=True, stability=stability
        )
        self.stability = self.subject.stability
        self.outcome = self.subject.outcome
        self.has_probabilities = bool(tree.classes)
        self.sample = self.subject.validation
        self.evaluation = None if self.sample is None else evaluation_of(self.sample, self.event)
        self.training_rows = self.subject.rows(tree.leaves)

        self._order = self._places_in_order()
        self.leaves = [tree.leaves[place] for place in self._order]
        self.outputs, self.guesses = leaf_outputs(tree)[self._order], leaf_guesses(tree)[self._order]
        self.training = recorded_tally(tree, self.leaves)
        # What validation is set against. It is unweighted if the validation rows have no weights.
        self.earlier = self.training if self.sample is None else self.sample.earlier(self.leaves)

    def _places_in_order(self) -> Ints:
        """The leaves' places in preorder: by rank or, if they have none, by prediction and then by level."""
        tree = self.tree
        if self.outcome.is_ranked:
            return ranking(tree, self.event)
        guesses = leaf_guesses(tree)
        return np.lexsort((-self.outcome.levels(recorded_tally(tree, tree.leaves).sums, guesses), guesses))

    @cached_property
    def edited_nodes(self) -> list[int]:
        """The nodes whose split or prediction was set by hand."""
        tree = self.tree
        return [node for node, _ in tree.walk() if tree.node(node).forced or tree.node(node).pinned]

    @cached_property
    def segments(self) -> pd.DataFrame:
        """Each leaf's rule and training figures, with its gains if the leaves are ranked."""
        segments = rules(self.tree, self.event).loc[self.leaves]
        segments[self.outcome.LEVEL.name] = self.outcome.levels(self.training.sums, self.guesses)
        return segments.assign(**training_gains(self.tree, self.event)) if self.outcome.is_ranked else segments

    @cached_property
    def segment_figures(self) -> dict[Statistic, Floats]:
        """The further figures of training that this kind of outcome has."""
        figures = self.outcome.segment_figures(*self.training.sample, self.outputs)
        return figures | self.outcome.curve_figures([self.tree.node(leaf).curve for leaf in self.leaves])

    @cached_property
    def validated(self) -> pd.DataFrame:
        """The same leaves on the validation rows."""
        assert self.evaluation is not None
        return self.evaluation.leaves_with_gains().loc[self.leaves]

    def overall(self, tally: Tally) -> float:
        """The level of all the segments together. If they are not ranked, each counts its own class."""
        if self.outcome.is_ranked:
            return float(self.outcome.levels(tally.sums.sum(axis=0, keepdims=True))[0])
        levels = self.outcome.levels(tally.sums, self.guesses)
        return float(np.nansum(levels * tally.weights) / (tally.weights.sum() or np.nan))

    @cached_property
    def training_score(self) -> Score:
        """The score by the figures in the leaves, in which each part of a divided row is scored by itself."""
        sums = self.earlier.sums
        is_known = self.training_rows and not np.isnan(sums).any()
        return self.outcome.scores(sums, self.outputs, self.guesses) if is_known else Score()

    @cached_property
    def charted(self) -> list[Segments]:
        """The training rows if the tree has their figures, and then the validation rows if there are any."""
        tr, sample, outputs = self.tree.language, self.sample, self.outputs
        labels = [f"#{leaf}" for leaf in self.leaves]
        charted = []
        if self.training_rows:
            sums, rows = self.earlier.sample
            own: Any = sums, rows, outputs, {}, (sums, outputs), [self.tree.node(leaf).curve for leaf in self.leaves]
            charted.append(Segments(tr("Training"), TRAINING_COLOUR, labels, *own))
        if sample is not None:
            sums, rows = sample.tally(self.leaves).sample
            figures = {figure.name: values[self._order] for figure, values in sample.row_figures().items()}
            scored = sample.routed.scored(sample.outcome, sample.actual, sample.design)[:2]
            own = sums, rows, outputs, figures, scored, sample.census.curves(sample.places(self.leaves))
            charted.append(Segments(tr("Validation"), VALIDATION_COLOUR, labels, *own))
        return charted

    @cached_property
    def chance_psi(self) -> float:
        """The PSI that 95% of such validation samples stay under if nothing has changed.

        The two samples are pooled and dealt again, as the chi-squared approximation fails for segments of a few rows.
        """
        assert self.sample is not None
        tallies = self.sample.tally(self.leaves), self.earlier
        now, before = (each.weights / each.weights.sum() * each.effective_total for each in tallies)
        pooled = np.round(now + before).astype(np.int64)
        draws = np.random.default_rng(0).binomial(pooled, now.sum() / (now + before).sum(), (_PSI_DRAWS, len(pooled)))
        return float(np.quantile([psi_of(1.0 * draw, 1.0 * (pooled - draw)) or 0 for draw in draws], 0.95))

    @cached_property
    def importances(self) -> dict[str, float]:
        """The importance of each column that has some, largest first."""
        shares = zip(self.tree.features, importances(self.tree).tolist(), strict=True)
        return dict(sorted(((name, share) for name, share in shares if share), key=lambda pair: -pair[1]))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The parameters that were given, less those that the tree itself records and one that cannot change it."""
        if self.tree.algorithm is None:
            return {}
        defaults = asdict(Settings())
        recorded = ("algorithm", "costs", "positive", "monotonic_cst", "language", "n_jobs")
        given = {
            name: value
            for name, value in self._parameters.items()
            if name in defaults.keys() - recorded and value is not None
        }
        return {name: value for name, value in given.items() if not np.array_equal(value, defaults[name])}

    @cached_property
    def constrained_class(self) -> Value | None:
        """The class whose probability the monotone constraints are on."""
        tree = self.tree
        return tree.classes[-1] if tree.classes and tree.positive is None else tree.positive

    @cached_property
    def constraints(self) -> dict[str, tuple[int, bool]]:
        """Each constrained column's direction, and whether the tree keeps to it, as an edit by hand need not."""
        broken = crossed_leaves(self.tree)
        return {name: (way, name not in broken) for name, way in (self.tree.attribute("monotonic_cst") or {}).items()}

    @cached_property
    def sql(self) -> str | GraphtreeError:
        """The query, or why this tree has none."""
        try:
            return to_sql(self.tree, self.table, self.dialect, leaf=True, probabilities=self.has_probabilities)
        except GraphtreeError as error:
            return error
