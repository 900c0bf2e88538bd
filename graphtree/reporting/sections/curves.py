"""What the charts show: the outcome by segment, gains, ROC, and actual against predicted."""

from collections.abc import Iterator, Sequence
from typing import Any

from graphtree.drawing.palette import OTHER_CLASSES, VALIDATION
from graphtree.language import Language
from graphtree.reporting.document import (
    Axis,
    Block,
    Chart,
    Charts,
    Series,
)
from graphtree.reporting.sections.author import (
    SCORE,
    Author,
    capitalised,
)

_TRAINING = "#9fb0c2"
_TRAINING_POINTS = "#66788c"
_VALIDATION_BARS = "#4f9bd4"
_MEDIAN = "#d55e00"
_MOST_BARS = 30


class ChartAuthor(Author):
    def charts(self) -> Iterator[Block]:
        charts = [self._outcome_chart()]
        if self.event:
            charts += [self._gains_chart(), self._roc_chart()]
        elif not self.tree.classes:
            charts += [self._gains_chart(), self._actual_chart()]
        if drawn := [chart for chart in charts if chart is not None]:
            yield Charts(drawn)

    def _outcome_chart(self) -> Chart | None:
        segments, tr = self.segments, self.tr
        places = list(range(len(segments)))
        series = []
        if self.findings.training_rows:
            series.append(Series(tr("Training"), "bars", _TRAINING, places, segments[self.figure].tolist()))
        if self.evaluation:
            leaves = self.findings.validated
            interval = leaves["low"].tolist(), leaves["high"].tolist()
            name = tr("Validation, with its 95% interval")
            series.append(Series(name, "bars", _VALIDATION_BARS, places, leaves[self.figure].tolist(), interval))
        if not series or len(segments) > _MOST_BARS:
            return None
        measure = self.measure if self.findings.is_ranked else tr("rate of the predicted class")
        axis = Axis(capitalised(measure), bool(self.tree.classes))
        title = tr("{measure} by segment", measure=axis.title)
        return Chart(title, Axis(tr("Segment")), axis, series, [f"#{leaf}" for leaf in segments.index])

    def _gains_chart(self) -> Chart | None:
        curves = [
            None
            if gains is None or gains["cumulative_capture"].isna().any()
            else ([0.0, *gains["cumulative_share"]], [0.0, *gains["cumulative_capture"]])
            for gains in (self.segments, self.evaluation.gains if self.evaluation else None)
        ]
        tr = self.tr
        x, y = tr("Share of rows, top segments first"), tr("Share of {whole}", whole=self.whole)
        return _curves(tr("Gains"), x, y, [tr("Training"), tr("Validation")], curves, tr)

    def _roc_chart(self) -> Chart | None:
        findings, tr = self.findings, self.tr
        scores = {tr("Training"): findings.training_score, tr("Validation"): self.evaluation}
        names = [f"{name}, AUC {SCORE.text((score and score.auc) or 0)}" for name, score in scores.items()]
        curves = [findings.training_roc, findings.validation_roc]
        return _curves(tr("ROC curve"), tr("False positive rate"), tr("True positive rate"), names, curves, tr)

    def _actual_chart(self) -> Chart | None:
        segments, tr = self.segments, self.tr
        predicted = segments["prediction"].tolist()
        if self.evaluation:
            leaves = self.findings.validated
            quartiles = leaves["lower_quartile"].tolist(), leaves["upper_quartile"].tolist()
            series = [
                Series(tr("Median and quartiles"), "points", _MEDIAN, predicted, leaves["median"].tolist(), quartiles),
                Series(tr("Validation mean"), "points", VALIDATION, predicted, leaves["mean"].tolist()),
            ]
        elif self.findings.training_rows:
            means, deviations = segments["mean"], segments["deviation"]
            spread = (means - deviations).tolist(), (means + deviations).tolist()
            name = tr("Training mean and standard deviation")
            series = [Series(name, "points", _TRAINING_POINTS, predicted, means.tolist(), spread)]
        else:
            return None
        ends = [min(predicted), max(predicted)]
        series.append(Series(tr("As predicted"), "dashes", OTHER_CLASSES, ends, ends))
        x, y = Axis(tr("Predicted")), Axis(tr("Actual {target}", target=self.target))
        return Chart(tr("Actual against predicted, by segment"), x, y, series)


def _curves(title: str, x: str, y: str, names: Sequence[str], curves: Sequence[Any], tr: Language) -> Chart | None:
    """Of training and of validation, where they are known, over the diagonal."""
    series = [
        Series(name, "line", colour, list(curve[0]), list(curve[1]))
        for name, colour, curve in zip(names, (_TRAINING, VALIDATION), curves, strict=True)
        if curve is not None
    ]
    chance = Series(tr("Chance"), "dashes", OTHER_CLASSES, [0, 1], [0, 1])
    return Chart(title, Axis(x, True), Axis(y, True), [*series, chance]) if series else None
