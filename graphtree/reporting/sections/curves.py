"""The charts: each segment's level, the gains, and those that the outcome adds."""

from collections.abc import Iterator

import numpy as np

from graphtree.language import phrase
from graphtree.outcomes import WEIGHT
from graphtree.outcomes.charts import Axis, Chart, Series, share_curves
from graphtree.reporting.document import Block, Cell, Charts, Column, Format, Table, Text
from graphtree.reporting.sections.author import Author, capitalised, text_column
from graphtree.text import rounded

_MOST_BARS = 30


class ChartAuthor(Author):
    title = phrase("Charts")

    def blocks(self) -> Iterator[Block]:
        if samples := self.findings.charted:
            outcome, sample = self.outcome, self.findings.sample
            if outcome.has_curves and sample is not None:  # A tree written by hand has no grid but that of these rows.
                outcome = sample.outcome
            own = outcome.charts(samples, self.tree.target, self.tr)
            yield Charts([self._levels(), *self._gains(), *own])
            for chart in own:
                yield from self._counts(chart)

    def _counts(self, chart: Chart) -> Iterator[Block]:
        """The table that goes with a chart, such as the numbers at risk under survival curves."""
        if chart.x.counted:
            title, places = chart.x.counted
            counts = np.array([series.counts for series in chart.series]).T
            form = Format.for_rows(counts.ravel())
            columns = [
                Column(rounded(place), [Cell(count, form) for count in own])
                for place, own in zip(places, counts.tolist(), strict=True)
            ]
            yield Text(title, "heading")
            yield Table([text_column(self.tr("Segment"), (series.name for series in chart.series)), *columns])

    def _levels(self) -> Chart:
        """Bars with their names or, for many segments, points in the order of the table."""
        findings, tr = self.findings, self.tr
        places = np.arange(len(findings.leaves), dtype=np.float64)
        has_bars = len(places) <= _MOST_BARS
        series = []
        for sample in findings.charted:
            levels = self.outcome.levels(sample.sums, findings.guesses)
            if not has_bars:
                series.append(Series(sample.name, "points", sample.colour, places + 1, levels))
            elif self.evaluation and sample is findings.charted[-1]:
                interval = findings.validated["low"].to_numpy(), findings.validated["high"].to_numpy()
                name = tr("Validation, with its 95% interval")
                series.append(Series(name, "bars", sample.colour, places, levels, interval))
            else:
                series.append(Series(sample.name, "bars", sample.colour, places, levels))
        level = self.level_name if self.outcome.is_ranked else tr("rate of the predicted class")
        y = Axis(capitalised(level), self.outcome.LEVEL.unit == "rate")
        x = Axis(tr("Segment" if has_bars else "Segment's place in the table"))
        labels = findings.charted[0].labels if has_bars else ()
        return Chart(tr("{measure} by segment", measure=y.title), x, y, series, labels)

    def _gains(self) -> list[Chart]:
        curves, tr = [], self.tr
        for sample in self.findings.charted if self.outcome.is_ranked else ():
            totals = self.outcome.totals(sample.sums)
            # A share of a sum means nothing if some of its terms are negative, or unknown.
            if (totals >= 0).all() and totals.any():
                x, y = (np.cumsum([0, *parts]) / parts.sum() for parts in (sample.sums[:, WEIGHT], totals))
                curves.append(Series(sample.name, "line", sample.colour, x, y))
        whole = tr("Share of {whole}", whole=self.outcome.total_name(self.tree.target, tr))
        return share_curves(tr("Gains"), tr("Share of rows, top segments first"), whole, curves, tr)
