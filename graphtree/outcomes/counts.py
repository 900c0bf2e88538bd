"""The outcome of a Poisson tree: a count of events, at some rate for each unit of exposure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Floats, Ints, ratio
from graphtree.errors import GraphtreeError
from graphtree.kernels import partition
from graphtree.kernels.criteria import POISSON
from graphtree.kernels.split_rules import SplitRules
from graphtree.language import Language, phrase
from graphtree.outcomes.accumulators import Deviances
from graphtree.outcomes.charts import Chart, Segments, Series, against_predicted, share_curves
from graphtree.outcomes.means import Mean
from graphtree.outcomes.outcome import OWN, ROWS, WEIGHT, Columns, Guesses, Outcome, Targets, refuse_rows
from graphtree.outcomes.scores import Score, explained
from graphtree.outcomes.statistic import Statistic
from graphtree.table import Table, Value, amounts_of, regression_target
from graphtree.text import visible, with_article

EVENTS, EXPOSURE, _LOGS, _EVENTS_SQUARED, _PRODUCTS, _EXPOSURE_SQUARED = range(OWN, OWN + 6)
EVENT_COUNT = Statistic("events", phrase("events"), "amount")
_EXPOSURE = Statistic("exposure", phrase("exposure"), "number")
_RATE = Statistic("rate", phrase("event rate"), "number")
_LEAST_RATE = 1e-300  # in place of 0, for a logarithm
_LEAST_EXPOSURE = 1e-9  # of the mean, as the kernels' weights are positive


def _times_log(events: Floats, rates: Floats) -> Floats:
    return np.asarray(events * np.log(np.maximum(rates, _LEAST_RATE)))


def _deviance(events: Floats, exposure: Floats, logs: Floats, rates: Floats) -> Floats:
    """The Poisson deviance. `logs` is the sum of each row's events times the log of its own rate."""
    rates = np.nan_to_num(rates)
    return np.maximum(2 * (logs - _times_log(events, rates) - events + rates * exposure), 0)


@dataclass(frozen=True)
class Rates(Mean):
    """What the kernels sum of counts: each row's rate, with its exposure as its weight."""

    LEVEL = _RATE

    def accumulator(self, class_costs: Floats) -> Deviances:
        return Deviances()

    def near(self, stats: Floats) -> Self:
        return self

    def row_sums(self, y: Targets) -> Floats:
        return np.array([y, y**2, _times_log(y, y)]).T

    def losses(self, sums: Floats, outputs: Floats) -> Floats:
        weights, events, _, logs = np.moveaxis(sums[..., WEIGHT:], -1, 0)
        # Without a floor, one held-out event in a leaf that has seen none would outweigh everything else.
        return _deviance(events, weights, logs, np.maximum(outputs[..., 0], 0.01 * events.sum() / weights.sum()))

    def stats_of_sums(self, sums: Floats) -> Floats:
        weights, events, _, logs = sums[:, WEIGHT:].T
        stats = np.pad(super().stats_of_sums(sums), [(0, 0), (0, 1)])
        stats[:, partition.DEVIANCE] = _deviance(events, weights, logs, ratio(events, weights))
        return stats


@dataclass(frozen=True)
class Counts(Outcome):
    """A row's target is its events and its exposure."""

    task = "poisson"
    estimator = "PoissonTree"
    criterion = POISSON
    roles = ("exposure",)
    SUMS = ("events", "exposure", "logs", "events_squared", "products", "exposure_squared")
    LEVEL = _RATE
    SCORES: ClassVar[tuple[Statistic, ...]] = (
        Statistic("d2", "D²", "score", phrase("The share of the Poisson deviance that the segments explain.")),
    )
    SCORE = "d2"
    INTERVAL = phrase("The 95% interval is Garwood's, and wider where the counts vary more than Poisson's would.")

    LEAF_PRICE = (1.5, 0.0003, 1.0)

    overall: float = 1.0  # the rate of all the training rows

    def __post_init__(self) -> None:
        if self.overall <= 0:
            raise GraphtreeError("`outcome` must have an `overall` rate above 0.")

    def encode(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        events = regression_target(target, name)
        refuse_rows(events < 0, target, f"The target {name!r} is a count of events, but is negative")
        exposure = amounts_of(columns["exposure"], "exposure") if "exposure" in columns else np.ones(len(events))
        refuse_rows((exposure == 0) & (events > 0), target, f"The exposure is 0 though {name!r} has events")
        return self, np.array([events, exposure]).T

    def check(self, y: Targets, weight: float, name: str) -> None:
        if not y[:, 0].any():
            raise GraphtreeError(f"No row has an event, so {name!r} has no rate to learn.")

    def fitted(self, table: Table, columns: Ints, searches: bool) -> Table:
        events, exposure = np.average(table.y, axis=0, weights=table.weights)
        return replace(table, outcome=replace(self, overall=float(events / exposure)))

    def pseudo_outcome(self, y: Targets, weights: Floats | None) -> tuple[Floats, Floats | None]:
        exposure = np.maximum(y[:, 1], _LEAST_EXPOSURE * y[:, 1].mean())
        return y[:, 0] / exposure, exposure if weights is None else exposure * weights

    def for_kernels(self, table: Table) -> Table:
        return replace(super().for_kernels(table), outcome=Rates())

    def given_columns(self, y: Targets) -> list[NDArray[Any]]:
        return list(y.T)

    def row_sums(self, y: Targets) -> Floats:
        events, exposure = y[:, 0], y[:, 1]
        logs = _times_log(events, events / np.maximum(exposure, _LEAST_RATE))
        return np.array([events, exposure, logs, events**2, events * exposure, exposure**2]).T

    def levels(self, sums: Floats, guesses: Guesses | None = None) -> Floats:
        return ratio(sums[..., EVENTS], sums[..., EXPOSURE])

    def estimates(self, sums: Floats) -> Floats:
        """A group without events is given half of one, on top of the exposure in which all rows have as much."""
        exposure = sums[..., EXPOSURE] * ratio(sums[..., ROWS], sums[..., WEIGHT])
        return np.where(sums[..., EVENTS] > 0, self.levels(sums), 1 / (2 * exposure + 1 / self.overall))[..., None]

    def losses(self, sums: Floats, outputs: Floats) -> Floats:
        return _deviance(sums[..., EVENTS], sums[..., EXPOSURE], sums[..., _LOGS], outputs[..., 0])

    def impurities(self, sums: Floats, rules: SplitRules, compiled: bool) -> Floats:
        return self.losses(sums, self.levels(sums)[..., None])

    def residuals(self, y: Targets, sums: Floats, groups: Ints) -> Floats:
        return np.asarray(y[:, 0] - np.nan_to_num(self.levels(sums))[groups] * y[:, 1])

    def scores(self, sums: Floats, outputs: Floats, guesses: Guesses) -> Score:
        return Score(d2=explained(float(self.losses(sums, outputs).sum()), self.baseline_loss(sums.sum(axis=0))))

    def figures(self, sums: Floats) -> dict[Statistic, Floats]:
        return {EVENT_COUNT: sums[:, EVENTS], _EXPOSURE: sums[:, EXPOSURE]}

    def _worth(self, sums: Floats, effective_rows: Floats) -> tuple[Floats, Floats]:
        """The events and the exposure of a plain Poisson count that would tell as much."""
        events, rates = sums[..., EVENTS], self.levels(sums)
        squares = sums[..., _EVENTS_SQUARED] - rates * (2 * sums[..., _PRODUCTS] - rates * sums[..., _EXPOSURE_SQUARED])
        worth = ratio(effective_rows, sums[..., WEIGHT]) / np.fmax(ratio(squares, events), 1)
        return events * worth, sums[..., EXPOSURE] * worth

    def interval(self, sums: Floats, effective_rows: Floats, guesses: Guesses | None = None) -> tuple[Floats, Floats]:
        from scipy.special import gammaincinv

        events, exposure = self._worth(sums, effective_rows)
        low = np.where(events > 0, gammaincinv(events, 0.025), 0.0)
        return ratio(low, exposure), ratio(gammaincinv(events + 1, 0.975), exposure)

    def p_values(
        self, now: tuple[Floats, Floats], earlier: tuple[Floats, Floats], guesses: Guesses | None = None
    ) -> Floats:
        """The exact test: at equal rates, both samples' events are shared out binomially, as their exposure is."""
        from scipy.special import betainc

        (events, exposure), (before, other) = self._worth(*now), self._worth(*earlier)
        share = np.where((exposure > 0) & (other > 0), ratio(exposure, exposure + other), np.nan)
        more = np.where(events > 0, betainc(events, before + 1, share), 1.0)
        fewer = np.where(before > 0, betainc(before, events + 1, 1 - share), 1.0)
        return np.where(np.isnan(share), np.nan, np.minimum(2 * np.minimum(more, fewer), 1))

    def label(self, prediction: Value) -> str:
        return self.spelt(float(prediction))

    def spelt(self, level: float | None) -> str:
        """A rate to three digits, of which the last is seldom sure."""
        return f"{level:#.3g}" if level and 1e-4 <= level < 99 else super().spelt(level)

    def figure_words(self, sums: Floats, tr: Language) -> list[str]:
        return [tr.count(sums[0, EVENTS], "{n} event", "{n} events"), *super().figure_words(sums, tr)[1:]]

    def level_name(self, target: str, tr: Language) -> str:
        return tr("rate of {target} per unit of exposure", target=visible(target))

    def checked_prediction(self, given: Any) -> float:
        if (rate := float(super().checked_prediction(given))) <= 0:
            raise GraphtreeError(f"it must predict {with_article(self.LEVEL.heading)} above 0, not {given!r}.")
        return rate

    def charts(self, samples: Sequence[Segments], target: str, tr: Language) -> list[Chart]:
        """The gains by exposure, and actual against predicted, in validation if there is any."""
        curves = [
            Series(each.name, "line", each.colour, *(np.cumsum([0, *parts]) / parts.sum() for parts in amounts))
            for each in samples
            if (amounts := each.sums.T[[EXPOSURE, EVENTS]]).any(axis=1).all()
        ]
        gains = share_curves(
            tr("Gains"), tr("Share of exposure, top segments first"), tr("Share of events"), curves, tr
        )
        sample = samples[-1]
        predicted, interval = sample.outputs[:, 0], self.interval(sample.sums, sample.effective_rows)
        name = tr("{sample}, with its 95% interval", sample=sample.name)
        points = Series(name, "points", sample.colour, predicted, self.levels(sample.sums), interval)
        return [*gains, against_predicted([points], self.level_name(target, tr), tr)]
