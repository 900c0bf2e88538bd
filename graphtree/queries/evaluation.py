"""How a tree does on other rows than those of training, as a whole and leaf by leaf."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Floats
from graphtree.outcomes import Outcome, Score, Statistic, score_names, size_columns
from graphtree.outcomes.significance import holm_significant
from graphtree.queries.breakdown import Breakdown
from graphtree.queries.by_group import by_group
from graphtree.queries.evaluation_text import evaluation_text
from graphtree.queries.gains import sample_gains
from graphtree.queries.measuring import measure_values, recorded_measures
from graphtree.queries.monitoring import drift_of
from graphtree.queries.policy import WOE, Ledger, evidence
from graphtree.queries.sample import Sample
from graphtree.queries.summaries import chosen_class, leaf_guesses, leaf_table, ranked_class
from graphtree.table import Roles, Value, as_frame, tidy_amounts
from graphtree.tree import Tree, labelled_rows


@dataclass(frozen=True, repr=False, kw_only=True)
class Evaluation:
    """How a tree does on some rows. It prints as a short report.

    A figure that does not apply to the tree, or that needs a target which the rows lack, is None.

    Attributes
    ----------
    rows : int
        The number of observations.
    weight : float or None
        Their whole weight, if they have weights. Rates, means, shares and scores are then weighted.
    lacks_weights : bool
        Whether training had weights and these rows have none. They are then compared with its unweighted figures.
    scores : dict
        The scores below, by name.
    target : str
        The name of the tree's target.
    positive : class or None
        The class whose rate `leaves` gives. If None, each leaf gives that of its own.
    event : class or None
        The class of `gains`: `positive`, or else the costlier or the rarer of two.
    leaves : DataFrame
        Each leaf's figures now and in training, and whether they differ beyond chance.
    gains : DataFrame or None
        The leaves by falling training rate, or mean, with their cumulative share, capture and lift.
    confusion : DataFrame or None
        Rows by actual class and columns by predicted class.
    accuracy, cost, log_loss : float or None
        For classes: the share predicted right, the cost of the errors per row, and the mean log loss in nats.
    auc, ks : float or None
        How well the probability of `event` ranks the rows: the area under the ROC curve, and the
        Kolmogorov-Smirnov statistic.
    r2, rmse, mae : float or None
        For regression: R², the root mean squared error and the mean absolute error.
    cutoffs : DataFrame or None
        For a cut under each of the ranked leaves: the `share` of the rows above it, their `sensitivity`,
        `specificity` and `precision`, and the rate or mean and each measure on either side.
    actions : DataFrame or None
        The same figures for the rows of each action.
    by_group : DataFrame or None
        With `by`, each group's size, scores and PSI, and the `share` that gets each action, or else each class, with
        its `ratio` to the highest group's.
    information_value : float or None
        How well the leaves part `event` from the other rows. `leaves` has each one's weight of evidence, `woe`.
    psi : float or None
        The population stability index of the leaves' shares, against training.
    columns : DataFrame
        Each tested column's missing values and new categories.
    language : str
        The language in which it prints.
    """

    rows: float
    weight: float | None
    lacks_weights: bool
    scores: Score
    outcome: Outcome  # about `positive`
    further: list[Statistic]  # the figures in `leaves` that only this kind of outcome has
    target: str
    positive: Value | None
    event: Value | None
    leaves: pd.DataFrame
    gains: pd.DataFrame | None = None
    confusion: pd.DataFrame | None = None
    information_value: float | None = None
    measures: list[Statistic]  # those in `leaves`
    breakdowns: dict[str, Breakdown]  # `cutoffs`, `actions` and `by_group`, if they apply
    psi: float | None
    columns: pd.DataFrame
    language: str = "en"

    def __getattr__(self, name: str) -> Any:
        if name in ("cutoffs", "actions", "by_group"):
            return self.breakdowns[name].frame() if name in self.breakdowns else None
        if name not in score_names():
            raise AttributeError(f"An Evaluation has no attribute {name!r}.")
        return self.scores.get(name)

    @property
    def flagged(self) -> bool:
        """Whether any leaf or column differs from training beyond chance."""
        tables = (self.leaves.filter(["flagged", "shifted"]), self.columns[["gaps_flagged", "new_flagged"]])
        return any(table.to_numpy().any() for table in tables)

    def leaves_with_gains(self) -> pd.DataFrame:
        """`leaves`, with the columns that only `gains` has."""
        if self.gains is None:
            return self.leaves
        return self.leaves.join(self.gains.drop(columns=self.leaves.columns, errors="ignore"))

    def __repr__(self) -> str:
        return self.text(rest=".leaves")

    def text(self, rest: str, cutoffs: bool = False) -> str:
        """The report. `rest` names the place that has the leaves for which it has no room."""
        return evaluation_text(self, rest, cutoffs)


def evaluate(
    tree: Tree, X: Any, y: Any = None, positive: Any = None, roles: Roles | None = None, by: Any = None
) -> Evaluation:
    frame = as_frame(X)
    if y is None and frame.named and tree.target in frame.names:
        # An empty column is an outcome that is not yet known.
        has_target = bool(frame.column(frame.names.index(tree.target)).notna().any())
    else:
        has_target = y is not None or (not frame.named and frame.shape[1] == len(tree.features) + 1)
    frame, target = labelled_rows(tree, frame, y) if has_target else (frame, None)
    if by is None or isinstance(by, str):
        return evaluation_of(Sample(tree, frame, target, roles), positive, by)
    # As a role, it loses the rows that weigh nothing, as the table does.
    sample = Sample(tree, frame, target, {**(roles or {}), "by": by})
    return evaluation_of(sample, positive, sample.role_columns["by"])


def evaluation_of(sample: Sample, positive: Any = None, by: Any = None) -> Evaluation:
    """A divided row is scored by its one prediction. `by` is a column of the sample, or its name."""
    tree = sample.tree
    positive = chosen_class(tree, positive)
    event = ranked_class(tree, positive)
    drift = drift_of(sample)
    now, before = sample.tally(tree.leaves), sample.earlier(tree.leaves)
    figures = size_columns(now.sums, sample.is_weighted)
    figures |= size_columns(before.sums, tree.is_weighted and sample.is_weighted, "training_")
    further: dict[Statistic, Floats] = {}
    scored: dict[str, Any] = {"scores": Score()}
    if sample.has_target:
        outcome = sample.outcome.about(event)
        further = outcome.figures(now.sums) | sample.row_figures()
        figures = leaf_outcomes(sample, positive) | {figure.name: values for figure, values in further.items()}
        scored = {
            "scores": sample.score(outcome),
            "confusion": outcome.confusion(sample.actual, sample.routed.guesses(), sample.design.weights),
            "gains": sample_gains(sample, event) if outcome.is_ranked else None,
        }
        if found := evidence(outcome, now.sums):
            figures[WOE.name], scored["information_value"] = found
    measures = {measure.name: measure.statistic for measure in [*tree.measures, *sample.measures]}
    figures |= {name: np.full(len(tree.leaves), np.nan) for name in measures}
    figures |= measure_values(sample.measure_sums(tree.leaves))
    figures |= measure_values(recorded_measures(tree, tree.leaves), "training_")
    ledger = Ledger.of_sample(sample, event)
    breakdowns = {"cutoffs": ledger.cutoffs(), "actions": ledger.actions()}
    breakdowns["by_group"] = None if by is None else by_group(sample, by, event)
    return Evaluation(
        measures=list(measures.values()),
        breakdowns={name: each for name, each in breakdowns.items() if each is not None},
        rows=tidy_amounts(np.array(sample.observations, np.float64)).item(),
        weight=float(now.weights.sum()) if sample.is_weighted else None,
        lacks_weights=sample.lacks_weights,
        outcome=tree.outcome.about(positive),
        further=list(further),
        target=tree.target,
        positive=positive,
        event=event,
        leaves=leaf_table(tree).assign(**figures, **drift.leaves),
        psi=drift.psi,
        columns=drift.columns,
        language=tree.language.code,
        **scored,
    )


def leaf_outcomes(sample: Sample, positive: Value | None) -> dict[str, Any]:
    """Each leaf's size and level beside training's. With classes, that is its rate of `positive` or of its own."""
    tree, outcome = sample.tree, sample.outcome.about(positive)
    now, before, guesses = sample.tally(tree.leaves), sample.earlier(tree.leaves), leaf_guesses(tree)
    p_values = outcome.p_values(now.sample, before.sample, guesses)
    low, high = outcome.interval(*now.sample, guesses)
    return {
        **size_columns(now.sums, sample.is_weighted),
        **({} if sample.design.is_simple else {"effective_rows": now.effective_rows}),
        outcome.LEVEL.name: outcome.levels(now.sums, guesses),
        **size_columns(before.sums, tree.is_weighted and sample.is_weighted, "training_"),
        f"training_{outcome.LEVEL.name}": outcome.levels(before.sums, guesses),
        "p_value": p_values,
        "flagged": holm_significant(p_values),
        "low": low,
        "high": high,
    }
