"""The tables of segments, on the training and the validation rows, and of importances."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from graphtree.language import phrase
from graphtree.outcomes import HIGH, LOW, Statistic
from graphtree.reporting.document import Block, Cell, Column, Format, Table, Text
from graphtree.reporting.sections.author import (
    MOST_LISTED,
    RATIO,
    SHARE,
    Author,
    capitalised,
    prose_column,
    text_column,
)
from graphtree.text import visible
from graphtree.tree import Tally

_FLAG = "#fde3c8"
_SEE_NOTE = " †"


class SegmentTableAuthor(Author):
    """The columns of any table that has a row for each segment, and then a total."""

    def ids(self) -> Column:
        fill = self.findings.subject.palette.leaf_fill
        ids = [Cell(f"#{leaf}", fill=fill(leaf)) for leaf in self.findings.leaves]
        return Column(self.tr("Segment"), [*ids, Cell(self.tr("All"))])

    def sizes(self, leaves: pd.DataFrame) -> list[Column]:
        """The observations, any weight beside them, and the share, which is of that weight."""
        tr, rows = self.tr, leaves["rows"]
        columns = [number_column(tr("Rows"), rows, Format.for_rows(rows), rows.sum())]
        if (weights := leaves.get("weight")) is not None:
            columns.append(number_column(tr("Weight"), weights, _weight_format(weights), weights.sum()))
        return [*columns, number_column(tr("Share"), leaves["share"], SHARE, 1)]

    def totals(self, leaves: pd.DataFrame) -> list[Column]:
        """What is counted in each segment, such as its events, if the outcome has such a count."""
        total = self.outcome.TOTAL
        if total is None or total.unit != "amount" or total.name not in leaves:
            return []
        heading, counts = self.heading(total), leaves[total.name]
        if "weight" not in leaves:
            return [number_column(heading, counts, Format.for_rows(counts), counts.sum())]
        heading = self.tr("{heading}, weighted", heading=heading)
        return [number_column(heading, counts, _weight_format(leaves["weight"]), counts.sum())]

    def levels(self, heading: str, tally: Tally) -> Column:
        levels = self.outcome.levels(tally.sums, self.findings.guesses)
        return number_column(capitalised(heading), levels, self.level_format, self.findings.overall(tally))

    def figure(self, figure: Statistic, values: Any) -> Column:
        return number_column(self.heading(figure), values, self.format_of(figure, values))

    def lifts(self, leaves: pd.DataFrame) -> list[Column]:
        if "cumulative_capture" not in leaves or leaves["lift"].isna().all():
            return []
        return [
            number_column(self.tr("Lift"), leaves["lift"], RATIO, 1),
            number_column(self.tr("Cumulative share"), leaves["cumulative_share"], SHARE),
            number_column(self.tr("Cumulative capture"), leaves["cumulative_capture"], SHARE),
        ]


class SegmentAuthor(SegmentTableAuthor):
    title = phrase("Segments")

    def blocks(self) -> Iterator[Block]:
        findings, segments, tr = self.findings, self.segments, self.tr
        figures = {figure: values for figure, values in findings.segment_figures.items() if not np.isnan(values).all()}
        columns = [self.ids(), prose_column(tr("Rule"), [*segments["rule"], ""])]
        if findings.training_rows:
            columns += [*self.sizes(segments), *self.totals(segments), self.levels(self.level_name, findings.training)]
        columns += [*(self.figure(*each) for each in figures.items()), *self.lifts(segments), *self._predictions()]
        yield Table(columns, has_total=True)
        yield Text(tr.sentences([*self._notes(), *map(self.meaning, figures)]), "note")

    def _predictions(self) -> list[Column]:
        """What the leaves predict, unless that is one class for all of them or each one's own level."""
        heading, predictions = self.tr("Predicts"), self.segments["prediction"]
        if self.tree.classes:
            is_sole = self.findings.subject.sole_prediction is not None
            return [] if is_sole else [text_column(heading, [*map(visible, predictions), ""])]
        spelt = self.level_format.text
        if predictions.map(spelt).equals(self.segments[self.level].map(spelt)):
            return []
        return [number_column(heading, predictions, self.level_format)]

    def _notes(self) -> Iterator[str]:
        tr = self.tr
        yield tr("A segment has the number of its leaf in the picture and in the SQL.")
        if self.findings.training_rows:
            yield tr("The figures are those of the training rows.")
            if not self.outcome.is_ranked:
                yield tr("The rate is that of the class which the segment predicts.")
        if self.lifts(self.segments):
            yield tr(
                "Lift is the segment's {figure} over that of all rows. "
                "Cumulative capture is the share of {whole} in this segment and those above it.",
                figure=self.level_heading,
                whole=self.outcome.total_name(self.tree.target, tr),
            )
        if (sole := self.findings.subject.sole_prediction) is not None:
            yield tr("Every segment predicts {label}: they differ in their rates.", label=tr.class_name(sole))


class ValidationAuthor(SegmentTableAuthor):
    title = phrase("Validation")

    def blocks(self) -> Iterator[Block]:
        findings, evaluation, tr = self.findings, self.evaluation, self.tr
        if evaluation is None or findings.sample is None:
            return
        leaves = findings.validated
        earlier_shares = leaves["training_share"]
        checks = [*(self._check(leaf) for _, leaf in leaves.iterrows()), Cell("")]
        columns = [
            self.ids(),
            *self.sizes(leaves),
            number_column(tr("Training share"), earlier_shares, SHARE, earlier_shares.sum(min_count=1)),
            *self.totals(leaves),
            self.levels(self.level_heading, findings.sample.tally(findings.leaves)),
            *(self.figure(end, leaves[end.name]) for end in (LOW, HIGH)),
            self.levels(tr("training {level}", level=self.level_heading), findings.earlier),
            *(self.figure(figure, leaves[figure.name]) for figure in evaluation.further),
            *self.lifts(leaves),
            Column(tr("Against training"), checks),
        ]
        notes = [
            tr("The validation rows, in the order of training."),
            tr(self.outcome.INTERVAL),
            tr("If nothing has changed, the chance that any difference is marked is about 5% or less."),
        ]
        if "effective_rows" in leaves:
            columns.insert(2, number_column(tr("Effective rows"), leaves["effective_rows"], Format()))
            notes.append(
                tr("Intervals and tests rest on the effective rows: so many equal, independent rows tell as much.")
            )
        yield Table(columns, has_total=True)
        yield Text(tr.sentences(notes), "note")
        if any(str(check).endswith(_SEE_NOTE) for check in checks):
            note = tr(
                "† The interval and the test seem to disagree. The interval is of the validation rows alone, and "
                "misses in about 1 segment of 20. The test allows for chance in training too, and for the number "
                "of segments."
            )
            yield Text(note, "note")
        if not self.outcome.is_ranked:
            yield from self._confusion(evaluation.confusion)

    def _check(self, leaf: "pd.Series[Any]") -> Cell:
        tr, earlier = self.tr, leaf[f"training_{self.level}"]
        changes = []
        if leaf["flagged"]:
            is_higher = leaf[self.level] > earlier
            changes.append(tr("higher {figure}" if is_higher else "lower {figure}", figure=self.level_heading))
        if leaf["shifted"]:
            changes.append(tr("grew" if leaf["share"] > leaf["training_share"] else "shrank"))
        # As the reader sees them. An interval that is not known has the figure neither inside nor outside.
        low, shown, high = (self.level_format.rounded(each) for each in (leaf["low"], earlier, leaf["high"]))
        is_inside, is_outside = low <= shown <= high, shown < low or shown > high
        mark = _SEE_NOTE if (is_inside if leaf["flagged"] else is_outside) else ""
        if changes:
            return Cell(tr.comma.join(changes) + mark, fill=_FLAG)
        return Cell("–" if np.isnan(leaf["p_value"]) else tr("within chance") + mark)

    def _confusion(self, confusion: pd.DataFrame | None) -> Iterator[Block]:
        if confusion is None or len(confusion) > MOST_LISTED:
            return
        tr, form = self.tr, _weight_format(confusion.to_numpy().ravel())
        predicted = [
            Column(tr("Predicted {label}", label=visible(label)), [Cell(count, form) for count in counts.tolist()])
            for label, counts in confusion.items()
        ]
        heading, is_weighted = tr("Actual and predicted classes"), "weight" in self.findings.validated
        yield Text(tr("{heading}, weighted", heading=heading) if is_weighted else heading, "heading")
        yield Table([text_column(tr("Actual"), map(visible, confusion.index)), *predicted])


class ImportanceAuthor(Author):
    title = phrase("Importance")

    def blocks(self) -> Iterator[Block]:
        tr = self.tr
        if shares := self.findings.importances:
            bars = Column(tr("Importance"), [Cell(share, SHARE) for share in shares.values()], has_bars=True)
            yield Table([text_column(tr("Column"), map(visible, shares)), bars])
            note = tr("Each column's share of the impurity that the tree's splits remove from the training rows.")
            yield Text(note, "note")


def number_column(heading: str, numbers: Iterable[float], form: Format, total: float | None = None) -> Column:
    """A column of a table that has a total."""
    last = Cell("") if total is None else Cell(float(total), form)
    return Column(heading, [*(Cell(float(number), form) for number in numbers), last])


def _weight_format(weights: Any) -> Format:
    """Weights may be of any size, such as amounts or shares that sum to 1."""
    return Format.for_amounts(weights) if (weights % 1).any() else Format()
