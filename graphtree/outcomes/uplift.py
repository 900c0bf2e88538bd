"""The outcome of an uplift tree: the effect of a treatment on a mean, or on the rate of an event.

Each row has a doubly robust *score*, whose mean over any group is that group's effect, and the tree is a regression
tree of those. A node's arms are means weighted by the inverse of each row's chance of being in its arm. In an
experiment those chances are equal, and so the arms are the plain means.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Flags, Floats, Ints, ratio
from graphtree.errors import GraphtreeError, listing, warn
from graphtree.kernels.split_rules import SplitRules
from graphtree.language import Language, phrase
from graphtree.outcomes.additive import Basis, Ridge
from graphtree.outcomes.charts import REFERENCE_COLOUR, Axis, Chart, Segments, Series
from graphtree.outcomes.outcome import OWN, ROWS, WEIGHT, Columns, Guesses, Outcome, Targets, refuse_rows
from graphtree.outcomes.propensity import TESTED_CELLS, confounders_of, propensities, with_steps
from graphtree.outcomes.scores import Score
from graphtree.outcomes.significance import REACH
from graphtree.outcomes.single_effects import single_effects
from graphtree.outcomes.statistic import HIGH, LOW, Statistic
from graphtree.outcomes.two_values import is_first, two_values
from graphtree.table import Cast, Table, Value, encode_training, regression_target
from graphtree.text import counted, visible

if TYPE_CHECKING:
    from graphtree.tree import Node

# A row's target. Its result is its baseline plus its residual. The last is NaN where nothing has modelled it.
_ARM, _INVERSE, _BASELINE, _RESIDUAL, _SCORE, _MODELLED = range(6)
_ARM_SUMS = ("weight", "total", "weight2", "total2", "squares2")  # The last three have the inverse chances squared.
_TREATED_ROWS, _BASELINES, _SCORES, _SQUARES, _MODELLED_SUM, _MODELLED_WEIGHT, _ARMS = range(OWN, OWN + 7)

_LEAST_ARM = 10  # observations, in the whole table
_LEAST_LEAF_ARM = 5  # and in a fitted leaf
_USUAL_LEAF_ARM = 25  # By default a leaf is large enough to expect this many of the smaller arm.
_EVIDENCE = math.log(2)  # The Bayes factor for an effect that varies. One table in 50 passes it by chance.
_CHANCE_GAIN = 10.0  # the squared z of the best split of noise
_SELECTION_COST = 0.65  # the share of that which, by simulation, brings the leaves' intervals back to 95%


@dataclass(frozen=True)
class Uplift(Outcome):
    task = "uplift"
    estimator = "UpliftTree"
    roles = ("treatment",)
    unused_settings = ("criterion", "confidence", "costs")
    pruning = "chance"  # Effects are so faint beside the noise that no one share of the root's risk suits them.
    SUMS = (
        *("treated_rows", "baseline", "score", "score_squares", "modelled", "modelled_weight"),
        *(f"{arm}_{name}" for arm in ("control", "treated") for name in _ARM_SUMS),
    )
    LEVEL = Statistic("effect", phrase("effect"), "number")
    SCORES = (
        Statistic(
            "qini",
            phrase("Qini coefficient"),
            "number",
            phrase("The area between the Qini curve and that of chance. Above 0, the top segments do respond more."),
        ),
    )
    SCORE = "qini"
    LEAF_PRICE = (0.25, 0.003, 1.0)  # Its model is shrunk so hard that little of it is noise.
    SCORES_OF_RANKS = (SCORE,)
    INTERVAL = phrase("The 95% interval is for the difference between the arms' means.")

    control: Any = None
    positive: Any = None
    treated: Any = None
    negative: Any = None
    centre: float = 0.0  # the mean result
    noise: float = 0.0  # the variance of the residuals
    confounders: list[str] = field(default_factory=list)  # the columns that plainly predict the treatment
    covariates: list[str] = field(default_factory=list)  # if there are any, all those that are adjusted for

    def __post_init__(self) -> None:
        if self.noise < 0:
            raise GraphtreeError("`outcome` cannot have a `noise` under 0.")

    def encode(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        treatment = _treatment(columns)
        control, treated = two_values(treatment, "treatment", self.control, "arms", "control", first=False)
        positive = negative = None
        found = target.unique()
        are_classes = len(found) == 2 and (target.dtype.kind not in "iuf" or set(found) == {0, 1})
        if self.positive is not None or are_classes:
            positive, negative = two_values(target, f"The target {name!r}", self.positive, "values", "positive", True)
        outcome = type(self)(control, positive, treated, negative)
        results = outcome._results(target, name)
        outcome = replace(outcome, centre=float(results.mean()))
        return outcome.encode_like(target, columns, name)

    def encode_like(self, target: "pd.Series[Any]", columns: Columns, name: str) -> tuple[Self, Targets]:
        if self.treated is None:  # The tree was written by hand.
            return self.encode(target, columns, name)
        arms = is_first(_treatment(columns), "treatment", self.treated, self.control)
        return self, _targets(arms, self._results(target, name), self.centre, None, None)

    def encode_rows(self, rows: Cast, name: str) -> tuple[Self, Targets]:
        """Encode new rows. If training's arms were adjusted, so are theirs, by models of their own."""
        outcome, y = super().encode_rows(rows, name)
        frame, design = rows.frame, rows.design
        if not self.confounders:
            return outcome, y
        if absent := [column for column in self.confounders if column not in frame.names]:
            raise GraphtreeError(f"The table has no column {listing(absent)}, which the effects must be adjusted for.")
        for place in reversed([at for at, column in enumerate(frame.names) if column not in self.covariates]):
            frame = frame.without(place)
        features, values = encode_training(frame)
        table = Table(features, values, self, name, y, design.weights, frequency=design.frequency, groups=design.groups)
        return self, self.fitted(table, np.arange(len(features)), False).y if np.ptp(y[:, _ARM]) else y

    @property
    def has_number_target(self) -> bool:
        return self.positive is None

    @property
    def needs(self) -> list[str]:
        return self.covariates

    def _results(self, target: "pd.Series[Any]", name: str) -> Floats:
        if self.positive is None:
            return regression_target(target, name)
        return is_first(target, f"The target {name!r}", self.positive, self.negative)

    def fitted(self, table: Table, columns: Ints, searches: bool) -> Table:
        arms, results = table.y[:, _ARM], table.y[:, _BASELINE] + table.y[:, _RESIDUAL]
        is_new = not self.noise
        sizes = np.bincount(arms.astype(np.int64), table.frequency, 2)
        if sizes.min() < (_LEAST_ARM if is_new else 1):
            arm = (self.control, self.treated)[sizes.argmin()]
            raise GraphtreeError(f"Arm {arm!r} has only {counted(sizes.min())}. Each needs at least {_LEAST_ARM}.")
        basis = Basis(table, columns, TESTED_CELLS)
        confounders = confounders_of(table, basis, columns, arms)
        is_adjusted = bool(confounders or self.confounders)
        basis = Basis(table, columns) if is_adjusted else basis
        chances = propensities(table, basis, columns, arms) if is_adjusted else np.average(arms, weights=table.weights)
        # The baseline is the result that a row would have without treatment, plus the average effect on such rows.
        effect = _slope(table, arms - chances, results)
        untreated = results - effect * arms
        if is_adjusted:
            baselines = with_steps(table, basis, columns, untreated, "identity") + effect * chances
        else:
            baselines = Ridge.fit(table, basis.inputs, untreated, "identity").held_out + effect * chances
        y = _targets(arms, results, baselines if is_adjusted else self.centre, chances, baselines)
        if searches:
            model = single_effects(table, columns, y[:, _SCORE])
            y[:, _MODELLED] = (
                model.fitted if model.evidence > _EVIDENCE else np.average(model.fitted, None, table.weights)
            )
        if not is_new:
            return replace(table, outcome=self, y=y)
        names = [table.features[column].name for column in confounders]
        if names:
            warn(
                f"{listing(names)} predict{'s' * (len(names) == 1)} the treatment, so it was not given at random. The "
                "effects are adjusted for the table's columns, and are causal only if nothing else has a say in it."
            )
        covariates = [table.features[column].name for column in columns.tolist()] if names else []
        noise = float(np.average((y[:, _RESIDUAL] - effect * (arms - chances)) ** 2, weights=table.weights))
        outcome = replace(self, noise=max(noise, 1e-300), confounders=names, covariates=covariates)
        return replace(table, outcome=outcome, y=y)

    def pseudo_outcome(self, y: Targets, weights: Floats | None) -> tuple[Floats, Floats | None]:
        return y[:, _SCORE], weights

    def soft_labels(self, y: Targets) -> Floats | None:
        return np.where(np.isnan(y[:, _MODELLED]), y[:, _SCORE].mean(), y[:, _MODELLED])

    def given_columns(self, y: Targets) -> list[NDArray[Any]]:
        results = (y[:, _BASELINE] + y[:, _RESIDUAL]).round(9)
        classes, arms = np.array([[self.negative, self.positive], [self.control, self.treated]], object)
        return [results if self.positive is None else classes[(results > 0.5) * 1], arms[(y[:, _ARM] > 0) * 1]]

    def least_leaf(self, table: Table) -> float:
        share = float(np.average(table.y[:, _ARM], weights=table.frequency))
        return min(math.ceil(_USUAL_LEAF_ARM / max(min(share, 1 - share), 1e-9)), max(table.observations // 4, 2))

    def may_be_leaf(self, sums: Floats) -> Flags:
        return np.asarray(np.minimum(*self._arm_rows(sums)) >= _LEAST_LEAF_ARM)

    def row_sums(self, y: Targets) -> Floats:
        arms, inverse, baselines, residuals, scores, modelled = y.T
        pulls = inverse * residuals
        by_arm = [
            own * term for own in (1 - arms, arms) for term in (inverse, pulls, inverse**2, inverse * pulls, pulls**2)
        ]
        return np.array([arms, baselines, scores, scores**2, np.nan_to_num(modelled), modelled == modelled, *by_arm]).T

    def sums(self, y: Targets, groups: Ints, count: int, observations: Floats | None, weights: Floats | None) -> Floats:
        sums = super().sums(y, groups, count, observations, weights)
        sums[:, _TREATED_ROWS] = np.bincount(groups, y[:, _ARM] * (1 if observations is None else observations), count)
        return sums

    def _arm_rows(self, sums: Floats) -> tuple[Floats, Floats]:
        return sums[..., ROWS] - sums[..., _TREATED_ROWS], sums[..., _TREATED_ROWS]

    def _by_arm(self, sums: Floats) -> Floats:
        """The arms' sums, as sum by arm by group."""
        return np.moveaxis(sums[..., _ARMS:].reshape(*sums.shape[:-1], 2, len(_ARM_SUMS)), (-1, -2), (0, 1))

    def differences(self, sums: Floats) -> Floats:
        """The treated arm's mean less the control's."""
        weights, totals, *_ = self._by_arm(sums)
        control, treated = ratio(totals, weights)
        return np.asarray(treated - control)

    def levels(self, sums: Floats, guesses: Guesses | None = None) -> Floats:
        """The modelled effect if there is one and the arms bear it out. The more they differ, the less it counts."""
        observed = self.differences(sums)
        apart = np.nan_to_num(_modelled(sums) - observed)
        reach = (REACH * self.standard_errors(sums, sums[..., ROWS])) ** 2
        return np.asarray(observed + apart * np.fmin(ratio(reach, apart**2), 1))

    def estimates(self, sums: Floats) -> Floats:
        return self.levels(sums)[..., None]

    def standard_errors(self, sums: Floats, effective_rows: Floats) -> Floats:
        """Each arm has two more rows with the noise of the whole table, as a few rows may all be alike by chance."""
        weights, totals, weights2, totals2, squares2 = self._by_arm(sums)
        means, unit = ratio(totals, weights), ratio(sums[..., WEIGHT], effective_rows)
        squares = np.maximum(squares2 - means * (2 * totals2 - means * weights2), 0)
        squares = squares + 2 * self.noise * ratio(weights2, np.array(self._arm_rows(sums)))
        return np.asarray(np.sqrt(unit * ratio(squares, weights**2).sum(axis=0)))

    def interval(self, sums: Floats, effective_rows: Floats, guesses: Guesses | None = None) -> tuple[Floats, Floats]:
        observed, reach = self.differences(sums), REACH * self.standard_errors(sums, effective_rows)
        most = np.inf if self.positive is None else 1.0
        return np.maximum(observed - reach, -most), np.minimum(observed + reach, most)

    def selection_effects(self, sums: Floats, effective_rows: Floats, parents: Ints, nodes: Ints) -> Floats:
        """A split that was chosen for the gap between its branches owes some of that gap to chance.

        That is all of it if noise could give as much, ever less beyond that, and never what the model bears out.
        Each node below inherits its share.
        """
        weights, rest = sums[:, WEIGHT], sums[parents] - sums
        other = self.standard_errors(rest, rest[:, ROWS] * ratio(effective_rows, sums[:, ROWS]))
        variances = self.standard_errors(sums, effective_rows) ** 2 + other**2
        gaps = self.differences(sums) - self.differences(rest)
        gains = np.nan_to_num(ratio(gaps**2, variances))
        chance = np.minimum(gains, _CHANCE_GAIN * np.sqrt(_CHANCE_GAIN / np.maximum(gains, _CHANCE_GAIN)))
        chance = np.fmin(chance, ratio((gaps - _modelled(sums) + _modelled(rest)) ** 2, variances))
        shares, biases = np.nan_to_num(ratio(weights, weights[parents])), np.zeros(len(sums))
        for node in nodes.tolist():
            biases[node] = biases[parents[node]] * shares[node] + chance[node] * (1 - shares[node])
        return 1 + _SELECTION_COST * biases

    def losses(self, sums: Floats, outputs: Floats) -> Floats:
        effects = np.nan_to_num(outputs[..., 0])
        return np.asarray(sums[..., _SQUARES] - effects * (2 * sums[..., _SCORES] - effects * sums[..., WEIGHT]))

    def impurities(self, sums: Floats, rules: SplitRules, compiled: bool) -> Floats:
        return np.maximum(self.losses(sums, ratio(sums[..., [_SCORES]], sums[..., [WEIGHT]])), 0)

    def orderings(self, sums: Floats) -> Floats:
        return ratio(sums[..., _SCORES], sums[..., WEIGHT])

    def residuals(self, y: Targets, sums: Floats, groups: Ints) -> Floats:
        weights, totals, *_ = self._by_arm(sums)
        arms = y[:, _ARM].astype(np.int64)
        means, shares = (np.nan_to_num(ratio(each, weights))[arms, groups] for each in (totals, sums[:, WEIGHT]))
        return np.asarray((2 * arms - 1) * y[:, _INVERSE] * (y[:, _RESIDUAL] - means) * shares)

    def qini_curve(self, sums: Floats, outputs: Floats) -> tuple[Floats, Floats]:
        """From the top group down: the share of the rows treated, and what that gains for each row of all."""
        ranks = np.unique(-outputs[:, 0], return_inverse=True)[1]
        tops = np.zeros((ranks.max() + 2, sums.shape[1]))
        np.add.at(tops, ranks + 1, sums)
        tops = tops.cumsum(axis=0)
        shares = tops[:, WEIGHT] / tops[-1, WEIGHT]
        return shares, np.nan_to_num(self.differences(tops)) * shares

    def cumulative_figures(self, sums: Floats) -> dict[str, Floats]:
        return {"qini": self.qini_curve(sums, -np.arange(len(sums), dtype=np.float64)[:, None])[1][1:]}

    def scores(self, sums: Floats, outputs: Floats, guesses: Guesses) -> Score:
        if np.isnan(self.differences(sums.sum(axis=0))):
            return Score()
        shares, gains = self.qini_curve(sums, outputs)
        return Score(qini=float(np.trapezoid(gains, shares) - gains[-1] / 2))

    def figures(self, sums: Floats) -> dict[Statistic, Floats]:
        weights, totals, *_ = self._by_arm(sums)
        control, treated = ratio(totals, weights) + ratio(sums[:, _BASELINES], sums[:, WEIGHT])
        control_rows, treated_rows = self._arm_rows(sums)
        unit = self.LEVEL.unit if self.positive is None else "rate"
        return {
            Statistic("treated", phrase("treated"), unit): treated,
            Statistic("treated_rows", phrase("treated rows"), "amount"): treated_rows,
            Statistic("control", phrase("control"), unit): control,
            Statistic("control_rows", phrase("control rows"), "amount"): control_rows,
        }

    def rule_columns(
        self, sums: Floats, effective_rows: Floats, guesses: Guesses, root: Floats
    ) -> dict[Statistic, Floats]:
        low, high = self.interval(sums, effective_rows)
        return {self.LEVEL: self.levels(sums), LOW: low, HIGH: high} | self.figures(sums)

    def label(self, prediction: Value) -> str:
        return self.spelt(float(prediction))

    def spelt(self, level: float | None) -> str:
        if level is None or level != level:
            return "-"
        if 1000 <= abs(level) < 1e15:
            return f"{level:+z,.0f}"
        return f"{level:+z.3g}" if self.positive is None else f"{level:+z.3f}"

    def level_name(self, target: str, tr: Language) -> str:
        if self.positive is None:
            return tr("effect on the mean {target}", target=visible(target))
        return tr("effect on the rate of {label}", label=tr.class_name(self.positive))

    def figure_words(self, sums: Floats, tr: Language) -> list[str]:
        treated, treated_rows, control, control_rows = self.figures(sums).items()
        return [
            tr("{figure}, {rows}", figure=arm.words(mean[0], tr), rows=tr.rows(rows[0]))
            for (arm, mean), (_, rows) in ((treated, treated_rows), (control, control_rows))
        ]

    def notes(self, root: "Node", tr: Language) -> list[str]:
        arms = {"treated": visible(self.treated), "control": visible(self.control)}
        notes = [tr("An effect is that of “{treated}” against “{control}”.", **arms)] * (self.treated is not None)
        if self.confounders:
            columns = tr.first_few([*map(visible, self.confounders[:5])], len(self.confounders))
            notes.append(tr("The treatment depends on {columns}, so both arms are adjusted.", columns=columns))
        if (root.sums or {}).get("modelled_weight"):
            notes.append(tr("Effects are smoothed, so one may differ from the gap between its arms."))
        return [*notes, tr("Training's intervals allow for the choice of splits.")]

    def baselines(self, sums: Floats) -> Guesses:
        return np.empty(0)

    def parameters(self) -> dict[str, Any]:
        return {"control": self.control, "positive": self.positive}

    def target_words(self, table: Table) -> str:
        result = "its mean" if self.positive is None else f"how often it is {self.positive!r}"
        return f"or rather how treatment {self.treated!r} changes {result}, against control {self.control!r}"

    def charts(self, samples: Sequence[Segments], target: str, tr: Language) -> list[Chart]:
        curves = [Series(each.name, "line", each.colour, *self.qini_curve(*each.scored)) for each in samples]
        chance = Series(tr("Chance"), "dashes", REFERENCE_COLOUR, [0, 1], [0, curves[-1].y[-1]])
        x, y = Axis(tr("Share treated, top segments first"), True), Axis(tr("Gain for each row of all"))
        return [Chart(tr("Qini curve"), x, y, [*curves, chance])]


def _modelled(sums: Floats) -> Floats:
    return ratio(sums[..., _MODELLED_SUM], sums[..., _MODELLED_WEIGHT])


def _targets(arms: Floats, results: Floats, shown: Any, chances: Any, baselines: Any) -> Targets:
    """The arms' figures are about the `shown` baselines, and the scores about `baselines`, or else about the mean."""
    chances = np.clip(arms.mean(), 1e-9, 1 - 1e-9) if chances is None else chances
    inverse = np.where(arms > 0, 1 / chances, 1 / (1 - chances))
    errors, surprises = results - (results.mean() if baselines is None else baselines), arms - chances
    effect = surprises @ errors / (surprises @ surprises)
    scores = effect + (2 * arms - 1) * inverse * (errors - effect * surprises)
    return np.array(np.broadcast_arrays(arms, inverse, shown, results - shown, scores, np.nan)).T


def _slope(table: Table, x: Floats, y: Floats) -> float:
    weights = table.row_weights
    x = x - np.average(x, weights=weights)
    return float((weights * x) @ y / ((weights * x) @ x))


def _treatment(columns: Columns) -> "pd.Series[Any]":
    if "treatment" not in columns:
        raise GraphtreeError(
            "An UpliftTree needs each row's treatment: pass treatment, as a column's name or an array."
        )
    treatment = columns["treatment"]
    refuse_rows(treatment.isna().to_numpy(), treatment, "The treatment is missing")
    return treatment
