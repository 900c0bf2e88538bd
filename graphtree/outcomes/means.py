"""The outcome of a regression tree: the mean of a number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from graphtree.arrays import Floats, Ints, ratio
from graphtree.kernels import partition
from graphtree.language import Language, phrase
from graphtree.outcomes.accumulators import Moments
from graphtree.outcomes.cells import MomentCells
from graphtree.outcomes.charts import Chart, Segments, Series, against_predicted
from graphtree.outcomes.outcome import OWN, WEIGHT, Attributes, Columns, Guesses, Outcome, Targets, Words
from graphtree.outcomes.scores import Score, explained
from graphtree.outcomes.significance import mean_interval, mean_p_values
from graphtree.outcomes.statistic import LIFT, Statistic
from graphtree.table import Table, Value, check_spread, regression_target
from graphtree.text import rounded, visible

if TYPE_CHECKING:
    from graphtree.tree import Node

_TOTAL, _SQUARES = OWN, OWN + 1
_DEVIATION = Statistic("deviation", phrase("Standard deviation"), "number")
_MEDIAN_COLOUR = "#d55e00"
_QUARTILES = {
    Statistic("lower_quartile", phrase("Lower quartile"), "number"): 0.25,
    Statistic("median", phrase("median"), "number"): 0.5,
    Statistic("upper_quartile", phrase("Upper quartile"), "number"): 0.75,
}


@dataclass(frozen=True)
class Mean(Outcome):
    """A mean. Its sums are of deviations from `centre`, which keeps the digits of a far target, and their squares."""

    task = "regression"
    estimator = "RegressionTree"
    is_native = True
    algorithms = ("auto", "cart", "chaid")
    LEVEL = Statistic("mean", phrase("mean"), "number")
    TOTAL = Statistic("total", phrase("total"), "number")
    SCORES = (
        Statistic("r2", "R²", "score", phrase("The share of the variance of {target} that the segments explain.")),
        Statistic("rmse", "RMSE", "number", phrase("The root mean squared error."), lower_is_better=True),
        Statistic(
            "mae", "MAE", "number", phrase("The mean absolute error. It is known only for validation rows."), True
        ),
    )
    SCORE = "r2"
    INTERVAL = phrase("The 95% interval of the mean is Student's.")

    centre: float = 0.0
    floor: float = -np.inf  # 0 for a target that is never negative, below which no interval goes

    def accumulator(self, class_costs: Floats) -> Moments:
        return Moments()

    @property
    def cells(self) -> MomentCells:
        return MomentCells()

    def near(self, stats: Floats) -> Self:
        """The outcome whose sums have most digits for the rows of one node."""
        return replace(self, centre=float(stats[partition.MEAN]))

    def sums_of_stats(self, stats: Floats) -> Floats:
        weights, offsets = stats[:, partition.WEIGHT], stats[:, partition.MEAN] - self.centre
        return np.column_stack([weights, weights, *_own(weights, offsets, stats[:, partition.SQUARES])])

    def stats_of_sums(self, sums: Floats) -> Floats:
        stats = np.zeros((len(sums), partition.MOMENTS))
        stats[:, partition.WEIGHT] = sums[:, WEIGHT]
        stats[:, partition.MEAN] = np.nan_to_num(self.levels(sums), nan=self.centre)
        stats[:, partition.SQUARES] = self._squares(sums)
        return stats

    def described(self, stats: Floats, outputs: Floats) -> list[Attributes]:
        """A mean and its impurity say all."""
        return [{}] * len(stats)

    def encode(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        y = regression_target(target, name)
        return replace(self, centre=float(y.mean())), y

    def encode_like(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        y = regression_target(target, name)
        return replace(self, floor=0.0 if (y >= 0).all() and self.centre >= 0 else -np.inf), y

    def for_kernels(self, table: Table) -> Table:
        return table

    def check(self, y: Targets, weight: float, name: str) -> None:
        check_spread(float(np.ptp(y)), weight, name)

    def row_sums(self, y: Targets) -> Floats:
        deviations = y - self.centre
        return np.array([deviations, deviations**2]).T

    def estimates(self, sums: Floats) -> Floats:
        return self.centre + ratio(sums[..., [_TOTAL]], sums[..., [WEIGHT]])

    def losses(self, sums: Floats, outputs: Floats) -> Floats:
        errors = np.nan_to_num(self._apart(self.levels(sums), outputs[..., 0]))
        return self._squares(sums) + sums[..., WEIGHT] * errors**2

    def row_losses(self, y: Targets, outputs: Floats) -> Floats:
        return np.asarray((outputs[:, 0] - y) ** 2)

    def residuals(self, y: Targets, sums: Floats, groups: Ints) -> Floats:
        is_constant = self._squares(sums) == 0
        return np.where(is_constant[groups], 0.0, y - self.levels(sums)[groups])

    def scores(self, sums: Floats, outputs: Floats, guesses: Guesses) -> Score:
        error, whole = float(self.losses(sums, outputs).sum()), sums.sum(axis=0)
        return Score(r2=explained(error, self.baseline_loss(whole)), rmse=(error / float(whole[WEIGHT])) ** 0.5)

    def row_scores(self, y: Targets, weights: Floats | None, groups: Ints, outputs: Floats) -> Score:
        """All three, as the rows give more digits than their sums."""
        errors = y - outputs[groups, 0]
        error = float(np.average(errors**2, weights=weights))
        variance = float(np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)) if np.ptp(y) else 0.0
        mae = float(np.average(np.abs(errors), weights=weights))
        return Score(r2=explained(error, variance), rmse=error**0.5, mae=mae)

    def totals(self, sums: Floats) -> Floats:
        return np.where(sums[:, WEIGHT] == 0, 0.0, self._apart(self.levels(sums), np.zeros(1)) * sums[:, WEIGHT])

    def row_figures(
        self, y: Targets, groups: Ints, count: int, observations: Floats, weights: Floats
    ) -> dict[Statistic, Floats]:
        """The quartiles, interpolated as if each row stood as often as its share of its group's observations says."""
        order = np.lexsort((y, groups))
        sizes, totals = (np.bincount(groups, each, count).astype(np.float64) for each in (observations, weights))
        ends = np.cumsum((weights * ratio(sizes, totals)[groups])[order])
        before, last = np.cumsum(sizes) - sizes, np.cumsum(np.bincount(groups, minlength=count)) - 1
        figures = {}
        for figure, level in _QUARTILES.items():
            rank, part = np.divmod(np.maximum(sizes - 1, 0) * level, 1)
            low, high = (y[order[np.minimum(ends.searchsorted(before + rank + step), last)]] for step in (0.5, 1.5))
            figures[figure] = np.where(sizes > 0, low + part * (high - low), np.nan)
        return figures

    def interval(self, sums: Floats, effective_rows: Floats, guesses: Guesses | None = None) -> tuple[Floats, Floats]:
        low, high = mean_interval(self.levels(sums), self.variances(sums), effective_rows)
        return np.maximum(low, self.floor), high

    def p_values(
        self, now: tuple[Floats, Floats], earlier: tuple[Floats, Floats], guesses: Guesses | None = None
    ) -> Floats:
        sums, rows = map(np.array, zip(now, earlier, strict=True))
        return mean_p_values(self._apart(*self.levels(sums)), self.variances(sums), rows)

    def rule_columns(
        self, sums: Floats, effective_rows: Floats, guesses: Guesses, root: Floats
    ) -> dict[Statistic, Floats]:
        return {LIFT: ratio(guesses, self.centre if sums[:, WEIGHT].sum() > 0 else np.nan)}

    def variances(self, sums: Floats) -> Floats:
        return ratio(self._squares(sums), sums[..., WEIGHT])

    def _squares(self, sums: Floats) -> Floats:
        """The sum of squares about each group's own mean. What rounding leaves of equal targets' is 0."""
        totals, squares = sums[..., _TOTAL], sums[..., _SQUARES]
        own = squares - totals * np.nan_to_num(ratio(totals, sums[..., WEIGHT]))
        return np.where(own <= 1e-12 * squares, 0.0, own)

    def _apart(self, means: Floats, others: Floats) -> Floats:
        """The differences, but for those that rounding alone could make."""
        noise = 1e-15 * np.abs(means) + 1e-12 * np.abs(means - self.centre)
        return np.where(np.abs(means - others) <= noise, 0.0, means - others)

    @classmethod
    def of_graph(cls, attributes: Mapping[str, Any], root: Mapping[str, Any]) -> Self:
        return cls(root.get("prediction") or 0.0)

    def graph_attributes(self) -> Attributes:
        return {}

    def records(self, sums: Floats) -> list[Attributes]:
        figures = np.nan_to_num([self.levels(sums), self.variances(sums)]).T.tolist()
        return [{"mean": mean, "impurity": variance} for mean, variance in figures]

    def _own_recorded(self, nodes: Sequence["Node"], weights: Floats) -> Floats:
        """A number that was set by hand is no mean of the leaf's rows."""
        figures = [
            (node.prediction if node.mean is None and not node.pinned else node.mean, node.impurity) for node in nodes
        ]
        means, variances = np.array(figures, np.float64).reshape(-1, 2).T
        return np.where(
            weights[:, None] == 0, 0.0, np.column_stack(_own(weights, means - self.centre, variances * weights))
        )

    def overruled(self, counted: Mapping[str, Any]) -> Attributes:
        return super().overruled(counted) | {"mean": counted["prediction"]}

    def prediction_name(self, target: str, tr: Language) -> str:
        return target

    def level_name(self, target: str, tr: Language) -> str:
        return tr("mean {label}", label=visible(target))

    def segment_figures(self, sums: Floats, effective_rows: Floats, outputs: Floats) -> dict[Statistic, Floats]:
        return {_DEVIATION: np.sqrt(self.variances(sums))}

    def charts(self, samples: Sequence[Segments], target: str, tr: Language) -> list[Chart]:
        """Actual against predicted, in validation if there is any."""
        sample = samples[-1]
        predicted, means = sample.outputs[:, 0], self.levels(sample.sums)
        if sample.row_figures:
            lower, median, upper = (sample.row_figures[figure.name] for figure in _QUARTILES)
            series = [
                Series(tr("Median and quartiles"), "points", _MEDIAN_COLOUR, predicted, median, (lower, upper)),
                Series(tr("Validation mean"), "points", sample.colour, predicted, means),
            ]
        else:
            name, reach = tr("Training mean and standard deviation"), np.sqrt(self.variances(sample.sums))
            series = [Series(name, "points", sample.colour, predicted, means, (means - reach, means + reach))]
        return [against_predicted(series, visible(target), tr)]

    def details(self, node: "Node", tr: Language) -> list[str]:
        return []

    def card(self, node: "Node", is_leaf: bool, tr: Language, leads_with_level: bool = False) -> Words:
        words = super().card(node, is_leaf, tr)
        if is_leaf and node.rows and node.rows > 1 and node.impurity is not None:
            deviation = float(format(max(node.impurity, 0) ** 0.5, ".3g"))
            words.figures.insert(0, tr("sd {deviation}", deviation=rounded(deviation)))
        return words

    def score_sentences(self, score: Score, rows: str, tr: Language) -> str:
        return tr(
            "R² {r2:z.3f} on {rows}. Root mean squared error {rmse}.\nMean absolute error {mae}.",
            r2=score.r2,
            rows=rows,
            rmse=rounded(score.rmse or 0),
            mae=rounded(score.mae or 0),
        )

    def validation_lines(
        self, score: Score, guesses: Mapping[Value, Score], kind: str, basis: str, tr: Language
    ) -> list[str]:
        [(mean, plain)] = guesses.items()
        return [
            tr(
                "{kind} R²: {r2:z.3f}, root mean squared error {rmse} ({basis})",
                kind=kind,
                r2=score.r2,
                rmse=rounded(score.rmse or 0),
                basis=basis,
            ),
            tr(
                "Always guessing the mean, {mean}: R² {r2:z.3f}, root mean squared error {rmse}",
                mean=self.label(mean),
                r2=plain.r2,
                rmse=rounded(plain.rmse or 0),
            ),
        ]

    def target_words(self, table: Table) -> str:
        return f"a number from {rounded(table.y.min())} to {rounded(table.y.max())}"


def _own(weights: Floats, offsets: Floats, squares: Floats) -> list[Floats]:
    """The sums of groups whose means are `offsets` from the centre, with these `squares` about those means."""
    return [weights * offsets, squares + weights * offsets**2]
