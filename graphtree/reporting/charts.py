"""A chart as a figure, for the page and the PDF. A workbook draws its own, on the same axes."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphtree.drawing.captions import flowed
from graphtree.drawing.figures import Figure, Pen, column, element, number, paragraph, rectangle, row, written
from graphtree.drawing.palette import INK, MUTED, OUTLINE, TRACK, WHITE
from graphtree.outcomes.charts import Axis, Chart, Series, round_step
from graphtree.reporting.document import Format

# A chart fits a phone without shrinking.
_WIDTH = 334
_TEXT_WIDTH = 310
_HEIGHT = 160
_BAR_PITCH = 17
_MOST_STEPS = 6
_SMALL = Pen(12, MUTED)


class Scale(NamedTuple):
    """An axis that ends at round numbers."""

    low: float
    high: float
    step: float
    format: Format

    @classmethod
    def around(cls, axis: Axis, values: Sequence[float]) -> "Scale":
        # Rounded, as a cumulative share may end a hair above 1.
        known = [float(f"{value:.9g}") for value in values if math.isfinite(value)] or [0.0]
        low, high = min(known), max(known)
        span = high - low or abs(high) or 1.0
        step = round_step(span, _MOST_STEPS)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        decimals = max(-math.floor(math.log10(step) + 1e-9) - 2 * axis.is_share, 0)
        form = Format(decimals, "%" if axis.is_share else "f") if 1e-7 < step < 1e13 else Format(1, "e")
        return cls(first * step, last * step, step, form)

    @property
    def ticks(self) -> list[float]:
        return [self.low + place * self.step for place in range(round((self.high - self.low) / self.step) + 1)]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def scales_of(chart: Chart) -> tuple[Scale, Scale]:
    """The scales of x and y. Bars stand on zero, and each has a slot one wide."""
    across = [x for series in chart.series for x in series.x]
    up = [y for series in chart.series for values in (series.y, *(series.whiskers or ())) for y in values]
    if chart.categories:
        return Scale(-0.5, len(chart.categories) - 0.5, 1, Format()), Scale.around(chart.y, [0, *up])
    return Scale.around(chart.x, across), Scale.around(chart.y, up)


def chart_figure(chart: Chart) -> Figure:
    """Bars lie on their side, one segment to a line, so that each has room for its name."""
    side, foot = (chart.x, chart.y) if chart.categories else (chart.y, chart.x)
    legend = column(flowed([_key(series) for series in chart.series], _WIDTH), 2)
    heading = [*paragraph(chart.title, Pen(15, bold=True), _TEXT_WIDTH), *paragraph(side.title, _SMALL, _TEXT_WIDTH)]
    plot = column([_Plot(chart).figure(), *paragraph(foot.title, _SMALL, _TEXT_WIDTH), legend], 4)
    content = column([column(heading, 3, flush_left=True), plot], 6, flush_left=True)
    return Figure(content.width + 6, content.height + 8, parts=[(content, 0, 0)])


class _Plot:
    """The axes and what is drawn between them, about their own centre."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._x, self._y = scales_of(chart)
        ticks = [_labels(self._x, chart.categories), _labels(self._y)]
        self._foot, self._side = ticks[::-1] if chart.categories else ticks
        self._right = self._foot[-1][0].width / 2
        self._left = max(max(label.width for label, _ in self._side) + 6, self._foot[0][0].width / 2)
        self._width = _WIDTH - self._left - self._right
        self._height = max(_HEIGHT, _BAR_PITCH * len(chart.categories))

    def figure(self) -> Figure:
        chart, width, height = self._chart, self._width, self._height
        shapes = [self._line([(self._x.low, y), (self._x.high, y)], TRACK, 1) for y in self._y.ticks]
        shapes.append(self._line([(self._x.low, self._y.low), (self._x.high, self._y.low)], OUTLINE, 1))
        for place, series in enumerate(chart.series):
            shapes += self._marks(series, place)
        area = Figure(width, height, "".join(shapes))
        for label, share in self._side:
            area.parts.append((label, -(width + label.width) / 2 - 6, self._down(share)))
        # Where the numbers of the axis would touch, some are left out.
        stride = math.ceil(max(label.width + 6 for label, _ in self._foot) * (len(self._foot) - 1) / width)
        area.parts += [(label, (share - 0.5) * width, height / 2 + 12) for label, share in self._foot[::stride]]
        return Figure(_WIDTH, height + 28, parts=[(area, (self._left - self._right) / 2, -6)])

    def _marks(self, series: Series, place: int) -> Iterator[str]:
        xs = list(series.x)
        if series.mark == "bars":
            breadth = 0.76 / len(self._chart.series)
            xs = [x - 0.38 + (place + 0.5) * breadth for x in xs]
        points = [(x, y) for x, y in zip(xs, series.y, strict=True) if math.isfinite(y)]
        if series.mark == "bars":
            thickness = breadth * self._height / len(self._chart.categories)
            yield from (self._line([(x, 0), (x, y)], series.colour, thickness) for x, y in points)
        elif series.mark != "points":
            yield self._line(points, series.colour, *_stroke(series))
        for x, low, high in zip(xs, *series.whiskers, strict=True) if series.whiskers else ():
            if math.isfinite(low + high):
                yield self._line([(x, low), (x, high)], INK if series.mark == "bars" else series.colour, 1.3)
        if series.mark == "points":
            for across, down in (self._at(*point) for point in points):
                yield element("circle", cx=across, cy=down, r=3.5, fill=series.colour, stroke=WHITE)

    def _line(self, points: Sequence[tuple[float, float]], colour: str, width: float, dashes: str = "none") -> str:
        course = " ".join(",".join(map(number, self._at(*point))) for point in points)
        return element(
            "polyline", points=course, fill="none", stroke=colour, stroke_width=width, stroke_dasharray=dashes
        )

    def _at(self, x: float, y: float) -> tuple[float, float]:
        shares = self._x.share(x), self._y.share(y)
        foot, side = shares[::-1] if self._chart.categories else shares
        return (foot - 0.5) * self._width, self._down(side)

    def _down(self, share: float) -> float:
        """Categories are listed from the top down, and numbers rise."""
        return (share - 0.5 if self._chart.categories else 0.5 - share) * self._height


def _labels(scale: Scale, categories: Sequence[str] = ()) -> list[tuple[Figure, float]]:
    """An axis's labels, each with its share of the way along."""
    ticks = enumerate(categories) if categories else ((tick, scale.format.text(tick)) for tick in scale.ticks)
    return [(written(text, _SMALL), scale.share(tick)) for tick, text in ticks]


def _stroke(series: Series) -> tuple[float, str]:
    return (1.2, "5 4") if series.mark == "dashes" else (2.2, "none")


def _key(series: Series) -> Figure:
    if series.mark == "bars":
        shape = rectangle(12, 12, fill=series.colour)
    elif series.mark == "points":
        shape = element("circle", r=4, fill=series.colour)
    else:
        width, dashes = _stroke(series)
        shape = element("line", x1=-8, x2=8, stroke=series.colour, stroke_width=width, stroke_dasharray=dashes)
    return row([Figure(16, 12, shape), column(paragraph(series.name, _SMALL, _TEXT_WIDTH), flush_left=True)], 4)
