"""Measures as they are typed, and the columns that are read for them and for `--by`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphtree.cli.options import FileOptions
from graphtree.cli.policy_options import MeasureOptions, PolicyOptions
from graphtree.cli.terminal import tell, working
from graphtree.errors import GraphtreeError, listing, prefixing_errors, unknown
from graphtree.io import read_file
from graphtree.io.spellings import tidy
from graphtree.language import Language, find_language
from graphtree.learning.align_schema import aligned_table
from graphtree.learning.settings import Settings
from graphtree.outcomes import Outcome
from graphtree.queries.evaluation import Evaluation
from graphtree.queries.measuring import default_name
from graphtree.queries.sample import Sample
from graphtree.queries.stability import Stability
from graphtree.table import Roles, as_frame, find_column
from graphtree.tree import Measure, Tree

if TYPE_CHECKING:
    from graphtree.cli.inputs import TrainingData


def typed_measures(options: MeasureOptions, names: Collection[str], outcome: Outcome, tr: Language) -> list[Measure]:
    """The measures that the options define. `names` are the table's columns, which may hold any of the signs."""
    measures: dict[str, Measure] = {}
    for how in ("sum", "mean", "ratio"):
        for word in getattr(options, how) or ():
            with prefixing_errors(f"--{how} {word}"):
                name, columns, label = _parts(tidy(word), how == "ratio", names)
                unnamed = Measure.checked("_", (columns, how, label), outcome)
                measure = Measure.checked(name or default_name(unnamed, tr), unnamed.definition, outcome)
                if measures.setdefault(measure.name, measure) != measure:
                    raise GraphtreeError(f"another measure is named {measure.name!r} too.")
    return list(measures.values())


def _parts(word: str, is_ratio: bool, names: Collection[str]) -> tuple[str, Sequence[str], str | None]:
    """The first reading of `[NAME=]COLUMN[/COLUMN][:CLASS]` whose columns the table has."""

    def cuts(text: str, sign: str) -> list[tuple[str, str]]:
        return [(text[:at].strip(), text[at + 1 :].strip()) for at, letter in enumerate(text) if letter == sign]

    readings = [
        (name, columns, label or None)
        for name, rest in [("", word), *cuts(word, "=")]
        for term, label in [(rest, ""), *cuts(rest, ":")]
        for columns in (cuts(term, "/") if is_ratio else [(term,)])
    ]
    if not readings:
        raise GraphtreeError("give two columns, as in loss/amount.")
    for reading in readings:
        if all(column in names for column in reading[1]):
            return reading
    raise unknown("column", next(column for column in readings[-1][1] if column not in names), names)


def columns_of(measures: Iterable[Measure], by: str | None = None) -> list[str]:
    return [*(name for measure in measures for name in measure.columns), *([] if by is None else [tidy(by)])]


def ignored_cells(data: str, options: FileOptions, wanted: Collection[str]) -> pd.DataFrame:
    """The ignored columns that are wanted, by line. They are read apart, so they have no say in the tree."""
    ignored = [*map(tidy, options.ignore or ())]
    if not (names := [name for name in dict.fromkeys(ignored) if name in wanted]):
        return pd.DataFrame()
    if data == "-":
        raise GraphtreeError(f"Column {names[0]!r} is ignored, so it is read apart: give the table as a file.")
    with working("Reading"):
        others = replace(options, ignore=[name for name in ignored if name not in names])
        reading = read_file(data, **others.parameters())
    return reading.frame.filter(names).set_axis(pd.Index(reading.lines))


def joined(rows: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Rows that are labelled by line, with those of the columns that they lack."""
    cells = cells.drop(columns=rows.columns, errors="ignore")
    return pd.concat([rows, cells.reindex(rows.index)], axis=1) if cells.shape[1] else rows


class FitPolicy:
    """What `fit` was asked for besides a tree. The names are checked before the fit."""

    def __init__(self, options: PolicyOptions, data: str, reading: FileOptions, training: "TrainingData") -> None:
        self.options, table = options, training.table
        names = [*training.X.columns, table.target, *map(tidy, reading.ignore or ())]
        self._measures = typed_measures(options, names, table.outcome, find_language(training.settings.language))
        with prefixing_errors("--by"):
            self.by = None if options.by is None else find_column(tidy(options.by), names)
        wanted = columns_of(self._measures, self.by)
        self._cells = ignored_cells(data, reading, wanted)
        if features := [feature.name for feature in table.features if feature.name in wanted]:
            tell(f"The tree may also split on {listing(features)}. To keep a column from it, add --ignore.")
        self.rows: Sample | None = None  # those of training, if anything needs them
        self.stability: Stability | None = None

    def sample(self, tree: Tree, X: pd.DataFrame, y: Any) -> Sample:
        return Sample(tree, as_frame(joined(X, self._cells)), y)

    def applied(self, tree: Tree, training: "TrainingData") -> Tree:
        """The new tree, with its measures."""
        if self._measures:
            tree = self.sample(tree, training.X, training.y).measured_tree(self._measures)
        if self.by or self.options.cutoffs:
            self.rows = self.sample(tree, training.X, training.y)
        if self.options.stability:
            self.stability = stability_of(tree, training.X, training.y, training.roles, training.settings)
        return tree


def wants_cutoffs(options: PolicyOptions, evaluation: Evaluation) -> bool:
    if options.cutoffs and "cutoffs" not in evaluation.breakdowns:
        raise GraphtreeError("--cutoffs ranks the leaves by one class's rate: name it in 'evaluate --positive'.")
    return bool(options.cutoffs)


def stability_of(tree: Tree, X: Any, y: Any, roles: Roles, settings: Settings) -> Stability:
    from graphtree.editing.stability import stability

    return stability(tree, aligned_table(tree, X, y, roles, settings.categorical_features), settings)
