"""The tables of segments, on the training and the validation rows, and of importances."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from graphtree.queries.evaluation import Evaluation
from graphtree.reporting.document import (
    Block,
    Cell,
    Column,
    Format,
    Table,
    Text,
)
from graphtree.reporting.sections.author import LIFT, MOST_LISTED, SHARE, Author, capitalised, prose_column, text_column
from graphtree.text import visible

_FLAG = "#fde3c8"
_SEE_NOTE = " †"


class TableAuthor(Author):
    def training(self) -> Iterator[Block]:
        segments, tr = self.segments, self.tr
        columns = [self._ids(), prose_column(tr("Rule"), [*segments["rule"], ""])]
        if self.findings.training_rows:
            columns += [*self._sizes(segments), self._outcomes(segments, capitalised(self.measure))]
            if not self.tree.classes:
                columns.append(_number_column(tr("Standard deviation"), segments["deviation"], self.format))
            columns += self._lifts(segments)
        if self.event:
            columns.append(_number_column(tr("Probability"), segments["probability"], self.format))
        sole = self.findings.subject.sole_prediction
        if self.tree.classes and sole is None:
            columns.append(text_column(tr("Predicts"), [*map(visible, segments["prediction"]), ""]))
        elif not self.tree.classes and segments["mean"].isna().any():
            columns.append(_number_column(tr("Predicts"), segments["prediction"], self.format))
        yield Table(columns, has_total=True)
        notes = [tr("A segment has the number of its leaf in the picture and in the SQL.")]
        if self.findings.training_rows:
            notes += [tr("The figures are those of the training rows."), self._lift_note()]
        if self.event:
            notes.append(tr("Probability is what the model gives for {event}; it may be smoothed.", event=self.event))
        if sole is not None:
            notes.append(tr("Every segment predicts {label}: they differ in their rates.", label=tr.class_name(sole)))
        yield Text(tr.sentences(notes), "note")

    def _lift_note(self) -> str:
        tr = self.tr
        if not self.findings.is_ranked:
            return tr("The rate is that of the class which the segment predicts.")
        return tr(
            "Lift is the segment's {figure} over that of all rows. "
            "Cumulative capture is the share of {whole} in this segment and those above it.",
            figure=self.figure_name,
            whole=self.whole,
        )

    def validation(self, evaluation: Evaluation) -> Iterator[Block]:
        leaves, tr = self.findings.validated, self.tr
        rows, share, *events = self._sizes(leaves)
        columns = [
            self._ids(),
            rows,
            share,
            _number_column(
                tr("Training share"), leaves["training_share"], SHARE, leaves["training_share"].sum(min_count=1)
            ),
            *events,
            self._outcomes(leaves, capitalised(self.figure_name)),
            _number_column(tr("95% low"), leaves["low"], self.format),
            _number_column(tr("95% high"), leaves["high"], self.format),
            self._outcomes(self.segments, capitalised(tr("training rate" if self.tree.classes else "training mean"))),
        ]
        if not self.tree.classes:
            names = {
                "lower_quartile": tr("Lower quartile"),
                "median": tr("Median"),
                "upper_quartile": tr("Upper quartile"),
            }
            columns += [_number_column(heading, leaves[name], self.format) for name, heading in names.items()]
        checks = [*(self._check(leaf) for _, leaf in leaves.iterrows()), Cell("")]
        yield Table([*columns, *self._lifts(leaves), Column(tr("Against training"), checks)], has_total=True)
        notes = [
            tr("The validation rows, in the order of training."),
            tr(
                "The 95% interval of the rate is Wilson's."
                if self.tree.classes
                else "The 95% interval of the mean is Student's."
            ),
            tr("If nothing has changed, the chance that any difference is marked is about 5% or less."),
        ]
        yield Text(tr.sentences(notes), "note")
        if any(str(check).endswith(_SEE_NOTE) for check in checks):
            note = tr(
                "† The interval and the test seem to disagree. The interval is of the validation rows alone, and "
                "misses in about 1 segment of 20. The test allows for chance in training too, and for the number "
                "of segments."
            )
            yield Text(note, "note")
        if evaluation.confusion is not None and not self.event and len(evaluation.confusion) <= MOST_LISTED:
            confusion = evaluation.confusion
            predicted = [
                Column(
                    tr("Predicted {label}", label=visible(label)), [Cell(count, Format()) for count in counts.tolist()]
                )
                for label, counts in confusion.items()
            ]
            yield Text(tr("Actual and predicted classes"), "heading")
            yield Table([text_column(tr("Actual"), map(visible, confusion.index)), *predicted])

    def _check(self, leaf: "pd.Series[Any]") -> Cell:
        tr = self.tr
        changes = []
        if leaf["flagged"]:
            is_higher = leaf[self.figure] > leaf[f"training_{self.figure}"]
            changes.append(tr("higher {figure}" if is_higher else "lower {figure}", figure=self.figure_name))
        if leaf["shifted"]:
            changes.append(tr("grew" if leaf["share"] > leaf["training_share"] else "shrank"))
        earlier = leaf[f"training_{self.figure}"]
        is_inside, is_outside = leaf["low"] <= earlier <= leaf["high"], earlier < leaf["low"] or earlier > leaf["high"]
        mark = _SEE_NOTE if (is_inside if leaf["flagged"] else is_outside) else ""
        if changes:
            return Cell(tr.comma.join(changes) + mark, fill=_FLAG)
        return Cell("–" if np.isnan(leaf["p_value"]) else tr("within chance") + mark)

    def _ids(self) -> Column:
        fill = self.findings.subject.palette.leaf_fill
        ids = [Cell(f"#{leaf}", fill=fill(leaf)) for leaf in self.segments.index]
        return Column(self.tr("Segment"), [*ids, Cell(self.tr("All"))])

    def _sizes(self, leaves: pd.DataFrame) -> list[Column]:
        rows = leaves["rows"]
        columns = [
            _number_column(self.tr("Rows"), rows, Format.for_rows(rows), rows.sum()),
            _number_column(self.tr("Share"), leaves["share"], SHARE, 1),
        ]
        if self.event:
            events = leaves["events"]
            columns.append(_number_column(self.tr("Events"), events, Format.for_rows(events), events.sum()))
        return columns

    def _outcomes(self, leaves: pd.DataFrame, heading: str) -> Column:
        return _number_column(heading, leaves[self.figure], self.format, self.overall(leaves))

    def _lifts(self, leaves: pd.DataFrame) -> list[Column]:
        if not self.findings.is_ranked or leaves["lift"].isna().all():
            return []
        return [
            _number_column(self.tr("Lift"), leaves["lift"], LIFT, 1),
            _number_column(self.tr("Cumulative share"), leaves["cumulative_share"], SHARE),
            _number_column(self.tr("Cumulative capture"), leaves["cumulative_capture"], SHARE),
        ]

    def importances(self) -> Iterator[Block]:
        tr = self.tr
        if shares := self.findings.importances:
            bars = Column(tr("Importance"), [Cell(share, SHARE) for share in shares.values()], has_bars=True)
            yield Table([text_column(tr("Column"), map(visible, shares)), bars])
            note = tr("Each column's share of the impurity that the tree's splits remove from the training rows.")
            yield Text(note, "note")


def _number_column(heading: str, numbers: "pd.Series[Any]", form: Format, total: float | None = None) -> Column:
    """A column of a table that has a total."""
    last = Cell("") if total is None else Cell(float(total), form)
    return Column(heading, [*(Cell(float(number), form) for number in numbers), last])
