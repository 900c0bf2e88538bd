"""The outcome of a survival tree: the time to an event, which for some rows has not come yet.

With each row's cumulative hazard under the curve of all rows as its exposure, the events are Poisson counts whose rate
is the relative hazard (LeBlanc and Crowley, 1992). A node also keeps its Kaplan-Meier curve, on a grid of round times.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Floats, Ints, ratio
from graphtree.errors import GraphtreeError
from graphtree.kernels.criteria import DEVIANCE
from graphtree.language import Language, phrase
from graphtree.outcomes.charts import CURVE_COLOURS, Axis, Chart, Segments, Series, round_step
from graphtree.outcomes.counts import EVENT_COUNT, EVENTS, Counts
from graphtree.outcomes.outcome import WEIGHT, Attributes, Columns, Guesses, Targets, refuse_rows, true_rows
from graphtree.outcomes.scores import Score
from graphtree.outcomes.statistic import Statistic
from graphtree.outcomes.two_values import is_first, two_values
from graphtree.table import Table, regression_target
from graphtree.text import percent, rounded, visible

if TYPE_CHECKING:
    from graphtree.tree import Node

_EVENT, _EXPECTED, _TIME = range(3)  # a row's target
_MEDIAN = Statistic("median", phrase("median"), "number", phrase("A median is blank if over half still survive."))
_GRID_STEPS = 250
_EARLY_EVENTS = 0.2  # If the first tenth of the grid has this share of the events, it is divided ten times as finely,
_REFINEMENTS = 5  # and so on, up to this many times.
_TICKS = 6
_LEAST_LEAF = 10  # The curve of fewer says little, and would show when each had the event.


@dataclass(frozen=True)
class Survival(Counts):
    """A node's `curve` has the `steps` of the grid by which it has fallen, its `survival` at those, the step of its
    `last` row, its exact `median`, and the observations `at_risk` at each of the `ticks`.
    """

    task = "survival"
    estimator = "SurvivalTree"
    criterion = DEVIANCE
    roles = ("event",)
    unused_settings = ("criterion", "confidence", "costs")
    LEVEL = Statistic("hazard", phrase("relative hazard"), "number")
    SCORES = (
        Statistic(
            "concordance",
            phrase("concordance"),
            "score",
            phrase("How often the earlier of two events has the higher hazard. It is known only for validation rows."),
        ),
        *Counts.SCORES,
    )
    SCORE = "concordance"
    SCORES_OF_RANKS = (SCORE,)
    has_curves = True
    LEAF_PRICE = (0.6, 0.003, 2.0)  # A few curves rank the rows nearly as well as many, and can be told apart.
    INTERVAL = phrase("The 95% interval is Garwood's, for the events over those that the curve of all rows expects.")

    positive: Any = None  # the value of `event` that the user named as the event
    negative: Any = None
    grid: list[float] = field(default_factory=list)  # times from 0
    hazards: list[float] = field(default_factory=list)  # Nelson and Aalen's cumulative hazard of all rows, at those
    is_exact: bool = False  # Every event is on the grid, so the curves are steps. Otherwise they are interpolated.

    def __post_init__(self) -> None:
        super().__post_init__()
        if (
            len(self.grid) != len(self.hazards)
            or self.grid[:1] not in ([], [0])
            or len(self.grid) == 1
            or (np.diff(self.grid) <= 0).any()
            or min(self.hazards, default=0) < 0
        ):
            raise GraphtreeError("`outcome` must have a rising `grid` of times, and one of `hazards` for each.")

    def encode(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        """Until it is `fitted`, the hazard is taken to be constant."""
        if target.dtype.kind in "mM":
            raise GraphtreeError(f"The target {name!r} must be the time to the event as a number, such as its days.")
        times = regression_target(target, name)
        refuse_rows(times < 0, target, f"The target {name!r} is a time to an event, but is negative")
        outcome, events = self._events(columns.get("event"), len(times))
        return outcome, np.array([events, times + 1e-3 * (times.mean() or 1), times]).T

    def _events(self, column: "pd.Series[Any] | None", rows: int) -> tuple[Self, Floats]:
        """An outcome that knows the column's two values, and 1 where the event was seen."""
        if column is None:
            if self.positive is not None:
                raise GraphtreeError(f"`positive` names {self.positive!r} as a value of `event`, which is not given.")
            return type(self)(), np.ones(rows)
        events = true_rows(column, "event")
        if events is not None and self.positive is None:
            return type(self)(), events
        values = self.positive, self.negative
        if self.negative is None:
            values = two_values(column, "event", self.positive, "values", "positive", first=True)
        return type(self)(positive=values[0], negative=values[1]), is_first(column, "event", *values)

    def encode_like(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        y = self.encode(target, columns, name)[1]
        return self._exposed(y, np.ones(len(y)))

    def fitted(self, table: Table, columns: Ints, searches: bool) -> Table:
        outcome, y = self._exposed(table.y, table.row_weights)
        return replace(table, outcome=outcome, y=y)

    def _exposed(self, y: Targets, weights: Floats) -> tuple[Self, Targets]:
        """The targets with the events that the curve of all rows expects. If there is none, these rows give it."""
        outcome, events = self, y[:, _EVENT] > 0
        if not self.grid and events.any():
            grid, (_, times, hazards) = _grid(y, weights), _risk_sets(y, np.zeros(len(y), np.int64), weights)
            at_grid = np.append(0, np.cumsum(hazards))[times.searchsorted(grid, "right")]
            is_exact = bool(np.isin(y[events, _TIME], grid).all())
            outcome = replace(self, grid=grid.tolist(), hazards=at_grid.tolist(), is_exact=is_exact)
            # Scaled to make up for the interpolation, so that all rows together have a relative hazard of 1.
            at_grid *= weights[events].sum() / (weights @ outcome._expected(y[:, _TIME]))
            outcome = replace(outcome, hazards=at_grid.tolist())
        return outcome, np.array([events, outcome._expected(y[:, _TIME]), y[:, _TIME]]).T if outcome.grid else y

    def _expected(self, times: Floats) -> Floats:
        """An event that comes before any of training's was still possible, so none is 0."""
        return np.maximum(self._read(np.array(self.hazards), times), 1e-6 * self.hazards[-1])

    def least_leaf(self, table: Table) -> float:
        return min(_LEAST_LEAF, table.observations // 5)

    def given_columns(self, y: Targets) -> list[NDArray[Any]]:
        return [y[:, _TIME], y[:, _EVENT]]

    def _read(self, at_grid: Floats, times: Floats) -> Floats:
        """A curve at any times from 0. Past the grid it stays level."""
        if self.is_exact:
            return at_grid[np.searchsorted(self.grid, times, "right") - 1]
        return np.interp(times, self.grid, at_grid)

    @cached_property
    def ticks(self) -> Floats:
        """The times at which the numbers at risk are kept."""
        step = round_step(self.grid[-1], _TICKS)
        return step * np.arange(int(self.grid[-1] / step + 1e-9) + 1, dtype=np.float64)

    def curves(self, y: Targets, groups: Ints, count: int, observations: Floats, weights: Floats) -> list[Any]:
        if not self.grid:
            return [None] * count
        owners, times, hazards = _risk_sets(y, groups, weights)
        places = groups * len(self.ticks) + self.ticks.searchsorted(y[:, _TIME], "right") - 1
        at_risk = np.bincount(places, observations, count * len(self.ticks)).reshape(count, -1)
        at_risk, steps = at_risk[:, ::-1].cumsum(axis=1)[:, ::-1], np.searchsorted(self.grid[:-1], times)
        bounds = owners.searchsorted(np.arange(count + 1))
        curves: list[Any] = [None] * count
        for group in np.flatnonzero(np.diff(bounds)).tolist():
            own = slice(bounds[group], bounds[group + 1])
            survival = np.cumprod(1 - hazards[own])
            ends = np.flatnonzero(np.diff(steps[own], append=-1))
            ends = ends[np.diff(survival[ends], prepend=1) < 0]
            halved = times[own][survival <= 0.5 + 1e-12]
            curves[group] = {
                "steps": steps[own][ends].tolist(),
                "survival": survival[ends].round(12).tolist(),
                "last": int(steps[own][-1]),
                "median": float(halved[0]) if len(halved) else None,
                "at_risk": at_risk[group].tolist(),
            }
        return curves

    def checked_curve(self, given: Any) -> Attributes:
        try:
            steps, survival, at_risk = (np.array(given[key], np.float64) for key in ("steps", "survival", "at_risk"))
            places = np.append(steps, given["last"])
            fits: Any = steps.ndim == 1 and steps.shape == survival.shape and at_risk.shape == self.ticks.shape
            fits = fits and np.isin(places, np.arange(len(self.grid))).all() and (np.diff(places) >= 0).all()
            fits = fits and (np.diff([1, *survival, 0]) <= 0).all()
            fits = fits and (given["median"] is None or 0 <= given["median"] < 1e300)
        except (KeyError, IndexError, TypeError, ValueError):
            fits = False
        if not fits:
            raise GraphtreeError("its `curve` is not a falling curve on the `grid` of the graph's `outcome`.")
        return dict(given)

    def survival(self, curve: Mapping[str, Any], times: Floats) -> Floats:
        """A node's chance of surviving beyond each of these times."""
        at_grid = np.append(1.0, curve["survival"])[np.searchsorted(curve["steps"], range(len(self.grid)), "right")]
        return self._read(at_grid, times)

    def outline(self, curve: Mapping[str, Any]) -> tuple[Floats, Floats]:
        """The corners of a curve's steps, as far as its last row."""
        times = np.array(self.grid)[np.array([0, *curve["steps"], curve["last"]], np.int64)]
        return times.repeat(2)[1:-1], np.append(1.0, curve["survival"]).repeat(2)

    def curve_figures(self, curves: Sequence[Mapping[str, Any] | None]) -> dict[Statistic, Floats]:
        return {_MEDIAN: np.array([curve and curve["median"] for curve in curves], np.float64)}

    def row_figures(
        self, y: Targets, groups: Ints, count: int, observations: Floats, weights: Floats
    ) -> dict[Statistic, Floats]:
        return self.curve_figures(self.curves(y, groups, count, observations, weights))

    def figures(self, sums: Floats) -> dict[Statistic, Floats]:
        return {EVENT_COUNT: sums[:, EVENTS]}

    def row_scores(self, y: Targets, weights: Floats | None, groups: Ints, outputs: Floats) -> Score:
        ranks = np.unique(outputs[:, 0], return_inverse=True)[1][groups]
        return Score(concordance=_concordance(y, np.ones(len(y)) if weights is None else weights, ranks))

    def details(self, node: "Node", tr: Language) -> list[str]:
        words = super().details(node, tr)
        if not words or not node.curve:
            return words
        median = node.curve["median"]
        return [*words, tr("median not reached") if median is None else _MEDIAN.words(median, tr)]

    def spelt(self, level: float | None) -> str:
        return f"{level:.2f}" if level and 0.1 <= level < 99 else super().spelt(level)

    def picture_notes(self, target: str, tr: Language) -> list[str]:
        note = phrase(
            "A leaf has its hazard, and its share surviving as {target} runs from 0 to {last}. Grey is all rows."
        )
        return [tr(note, target=visible(target), last=rounded(self.grid[-1]))] if self.grid else []

    def level_name(self, target: str, tr: Language) -> str:
        return tr(self.LEVEL.heading)

    def baselines(self, sums: Floats) -> Guesses:
        return np.empty(0)

    def parameters(self) -> dict[str, Any]:
        return {"positive": self.positive}

    def target_words(self, table: Table) -> str:
        share = percent(float(np.average(table.y[:, _EVENT], weights=table.weights)))
        return f"the time to an event that {share} of the rows had. The longest is {rounded(table.y[:, _TIME].max())}"

    def charts(self, samples: Sequence[Segments], target: str, tr: Language) -> list[Chart]:
        """The curves together: of all the segments, or of the largest if there are too many to tell apart."""
        charts = []
        shown = np.sort(np.argsort(-samples[0].sums[:, WEIGHT], kind="stable")[: len(CURVE_COLOURS)]).tolist()
        is_all = len(shown) == len(samples[0].labels)
        for sample in samples:
            series = [
                Series(sample.labels[place], "line", colour, *self.outline(curve), counts=curve["at_risk"])
                for place, colour in zip(shown, CURVE_COLOURS, strict=False)
                if (curve := sample.curves[place])
            ]
            title = tr(
                "{sample}: survival" if is_all else "{sample}: survival in the largest segments", sample=sample.name
            )
            x = Axis(
                visible(target),
                counted=(
                    tr("{sample}: numbers at risk, by {target}", sample=sample.name, target=visible(target)),
                    self.ticks.tolist(),
                ),
            )
            charts += [Chart(title, x, Axis(tr("Share surviving, by Kaplan and Meier"), True), series)] * bool(series)
        return charts


def _grid(y: Targets, weights: Floats) -> Floats:
    """Round times from 0 to the last, which are whole numbers if the rows' are."""
    times, events = y[:, _TIME], weights * y[:, _EVENT]
    span, finest, parts = float(times.max()) or 1.0, 0.0 if (times % 1).any() else 1.0, []
    for _ in range(1 + _REFINEMENTS):
        step = max(round_step(span, _GRID_STEPS), finest)
        parts += [float(f"{step * place:.12g}") for place in range(math.ceil(span / step - 1e-9) + 1)]
        span /= 10
        if events[times <= span].sum() < _EARLY_EVENTS * events.sum():
            break
    return np.unique(parts)


def _risk_sets(y: Targets, groups: Ints, weights: Floats) -> tuple[Ints, Floats, Floats]:
    """For each time of each group, in that order: the group, the time, and the share of those at risk that falls."""
    times, ranks = np.unique(y[:, _TIME], return_inverse=True)
    pairs, places = np.unique(groups * len(times) + ranks, return_inverse=True)
    owners, leaving = pairs // len(times), np.bincount(places, weights)
    later = np.append(np.cumsum(leaving[::-1])[::-1], 0)
    is_last = np.diff(owners, append=-1) != 0
    at_risk = np.where(is_last, leaving, later[:-1] - later[owners.searchsorted(owners, "right")])
    falling = np.nan_to_num(ratio(np.bincount(places, weights * y[:, _EVENT]).astype(np.float64), at_risk))
    return owners, times[pairs % len(times)], np.minimum(falling, 1)


def _concordance(y: Targets, weights: Floats, ranks: Ints) -> float | None:
    """Harrell's C. An event comes before the rows that are censored at its time, and equal hazards count half."""
    moments = 2 * np.unique(y[:, _TIME], return_inverse=True)[1] + (y[:, _EVENT] == 0)
    events, span = weights * y[:, _EVENT], int(moments.max()) + 1

    def pairs(own: Ints, others: Ints) -> float:
        """The weight of the pairs of an event and a later row, where the first's `own` is the second's `others`."""
        order = np.argsort(keys := others * span + moments)
        keys, passed = keys[order], np.append(0, np.cumsum(weights[order]))
        later = passed[keys.searchsorted((own + 1) * span)] - passed[keys.searchsorted(own * span + moments, "right")]
        return float(events @ later)

    # A rank is above another if, at the first bit in which they differ, it has a 1.
    prefixes = (ranks >> bit for bit in range(int(ranks.max()).bit_length()))
    right = sum(pairs(np.where(prefix & 1, prefix - 1, -1), prefix) for prefix in prefixes)
    every = pairs(0 * ranks, 0 * ranks)
    return (right + pairs(ranks, ranks) / 2) / every if every > 0 else None
