"""Charts as plain data, so that an outcome can give a report its own. The report draws them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from graphtree.arrays import Floats
from graphtree.language import Language

TRAINING_COLOUR, VALIDATION_COLOUR, REFERENCE_COLOUR = "#8c9fb4", "#1f74b5", "#9aa3ad"
# For curves that must be told apart: Okabe and Ito's colours, and then two darker ones.
CURVE_COLOURS = ("#d55e00", "#e69f00", "#cc79a7", "#8c6d31", "#7a8691", "#009e73", "#56b4e9", "#0072b2", "#332288")


@dataclass(frozen=True)
class Series:
    name: str
    mark: Literal["bars", "line", "dashes", "points"]
    colour: str
    x: Sequence[float] | Floats  # for bars, positions in the chart's `categories`
    y: Sequence[float] | Floats  # NaN where there is none
    whiskers: tuple[Floats, Floats] | None = None  # each one's low and high end
    counts: Sequence[float] = ()  # at each of the places that the x axis has `counted`


class Axis(NamedTuple):
    title: str
    is_share: bool = False
    counted: tuple[str, Sequence[float]] | None = None  # the title of a table of the series' `counts`, and its places


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    categories: Sequence[str] = ()  # of a chart of bars


class Segments(NamedTuple):
    """The training or the validation rows in a report's segments. The arrays have the top segment first."""

    name: str  # for a legend
    colour: str
    labels: list[str]  # such as `#3`
    sums: Floats
    effective_rows: Floats
    outputs: Floats  # those that the leaves give
    row_figures: Mapping[str, Floats]  # by name. Only validation rows have any.
    # The sums and outputs of the groups that the scores are of. A row that is divided among segments is in one.
    scored: tuple[Floats, Floats]
    curves: Sequence[Mapping[str, Any] | None]  # as the outcome's `curves` gives them


def round_step(span: float, most: int) -> float:
    """The least of 1, 2 or 5 times a power of ten that crosses a span in at `most` so many steps."""
    unit = 10.0 ** math.floor(math.log10(span / most))
    return next(factor * unit for factor in (1, 2, 5, 10) if factor * unit * most >= span)


def against_predicted(points: Sequence[Series], level: str, tr: Language) -> Chart:
    """A chart of the segments' actual levels against their predictions, over the line on which they would be equal."""
    ends = [min(points[0].x), max(points[0].x)]
    equal = Series(tr("As predicted"), "dashes", REFERENCE_COLOUR, ends, ends)
    x, y = Axis(tr("Predicted")), Axis(tr("Actual {target}", target=level))
    return Chart(tr("Actual against predicted, by segment"), x, y, [*points, equal])


def share_curves(title: str, x: str, y: str, curves: Sequence[Series], tr: Language) -> list[Chart]:
    """A chart of curves from (0, 0) to (1, 1), over the diagonal that chance gives. There is none without curves."""
    chance = Series(tr("Chance"), "dashes", REFERENCE_COLOUR, [0, 1], [0, 1])
    return [Chart(title, Axis(x, True), Axis(y, True), [*curves, chance])] if curves else []
