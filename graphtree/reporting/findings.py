"""The figures of a report."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphtree.arrays import Floats
from graphtree.drawing.subject import Subject
from graphtree.errors import GraphtreeError, GraphtreeTypeError
from graphtree.export.sql import to_sql
from graphtree.export.sql_dialects import find_dialect
from graphtree.learning.settings import Settings
from graphtree.limits import check_limit
from graphtree.queries.evaluation import evaluation_of, training_score
from graphtree.queries.gains import training_gains
from graphtree.queries.summaries import (
    chosen_class,
    class_counts,
    importances,
    leaf_figure,
    leaf_probabilities,
    ranked_class,
    rules,
)
from graphtree.table import Value
from graphtree.tree import Tree, crossed_leaves, psi_of, roc_curve

MAX_SEGMENTS = 2_000


class Sources(NamedTuple):
    """Where the rows came from, as far as is known: the paths of files, or the share that was held out."""

    training: str | None = None
    validation: str | None = None
    holdout: float | None = None


class Findings:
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
    ) -> None:
        check_limit(len(tree.leaves), MAX_SEGMENTS, "leaves in a report", "Limit the tree with max_leaf_nodes.")
        if title is not None and not isinstance(title, str):
            raise GraphtreeTypeError(f"title is text, or None, not {title!r:.60}.")
        self.tree = tree
        self.title = title
        self.sources = sources or Sources()
        self.table = str(table)
        self.dialect = find_dialect(dialect).name
        self._parameters = parameters
        # None for regression, and for many classes of which none was chosen.
        self.event = ranked_class(tree, chosen_class(tree, positive))
        self.is_ranked = self.event is not None or not tree.classes
        self.subject = Subject(tree, title="", validation=validation, positive=self.event, compact=True)
        self._sample = self.subject.validation
        self.evaluation = None if self._sample is None else evaluation_of(self._sample, self.event)
        self.training_score = training_score(tree, self.event)
        self.training_rows = self.subject.rows(tree.leaves)

    @cached_property
    def edited_nodes(self) -> list[int]:
        """Those whose split or prediction was set by hand."""
        tree = self.tree
        return [node for node, _ in tree.walk() if tree.node(node).forced or tree.node(node).pinned]

    @cached_property
    def segments(self) -> pd.DataFrame:
        """Each leaf's rule and training figures, with its gains and in their order if the leaves are ranked."""
        tree = self.tree
        segments = rules(tree, self.event)
        if not tree.classes:
            segments["deviation"] = np.sqrt(np.maximum(leaf_figure(tree, "impurity"), 0))
        elif self.event is not None:
            segments["probability"] = self._chances
        if not self.is_ranked:
            return segments.sort_values(["prediction", "rate"], ascending=[True, False], key=_sortable, kind="stable")
        gains = training_gains(tree, self.event)
        return gains.join(segments.drop(columns=gains.columns, errors="ignore"))

    @cached_property
    def validated(self) -> pd.DataFrame:
        """The same leaves on the validation rows."""
        assert self.evaluation is not None
        leaves, gains = self.evaluation.leaves.loc[self.segments.index], self.evaluation.gains
        return leaves if gains is None else leaves.join(gains.drop(columns=leaves.columns, errors="ignore"))

    @cached_property
    def chance_psi(self) -> float:
        """The PSI that 95% of such validation samples stay under if nothing has changed.

        It is drawn, since the chi-squared approximation fails for segments of a few rows.
        """
        assert self.evaluation is not None
        leaves = self.evaluation.leaves
        pooled = (leaves["rows"] + leaves["training_rows"]).to_numpy(np.float64)
        random = np.random.default_rng(0)
        draws = random.binomial(
            np.ceil(pooled).astype(np.int64), leaves["rows"].sum() / pooled.sum(), (400, len(pooled))
        )
        return float(np.quantile([psi_of(draw, np.ceil(pooled) - draw) or 0 for draw in draws], 0.95))

    @cached_property
    def training_roc(self) -> tuple[Floats, Floats] | None:
        assert self.event is not None
        events = class_counts(self.tree, self.tree.leaves, [self.event] * len(self.tree.leaves))
        return roc_curve(self._chances, events, leaf_figure(self.tree, "rows") - events) if self.training_rows else None

    @cached_property
    def validation_roc(self) -> tuple[Floats, Floats] | None:
        if self._sample is None or self.event is None:
            return None
        place = self.tree.classes.index(self.event)
        actual = self._sample.actual
        return roc_curve(self._sample.routed.outputs()[:, place], actual == place, actual != place)

    @cached_property
    def importances(self) -> dict[str, float]:
        """Of the columns that have some, largest first."""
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
            return to_sql(self.tree, self.table, self.dialect, leaf=True, probabilities=bool(self.tree.classes))
        except GraphtreeError as error:
            return error

    @cached_property
    def _chances(self) -> Floats:
        assert self.event is not None
        return leaf_probabilities(self.tree)[:, self.tree.classes.index(self.event)]


def _sortable(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Classes may be of several types."""
    return column.map(str) if column.dtype == object else column
