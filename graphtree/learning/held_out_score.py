"""How well the procedure that grew a tree does on rows that it has not seen."""

import itertools
import warnings
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from graphtree.arrays import Flags, Floats
from graphtree.errors import GraphtreeError, GraphtreeWarning
from graphtree.learning.cross_validation import Dealt, deal
from graphtree.learning.fitting import learn
from graphtree.learning.frontier import Frontier
from graphtree.learning.graph import tree_of
from graphtree.learning.identifiers import with_free_text
from graphtree.learning.problem import make_problem
from graphtree.learning.recipes import recipe_for
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.outcomes import ROWS, Outcome, Score, training_table
from graphtree.progress import Progress
from graphtree.table import Cast, Design, Table, Value
from graphtree.tree import ROOT, Routed, Scored, Tree, recorded_tally

_SMALL_CELLS = 500_000


@dataclass(frozen=True)
class Plan:
    """The rows are dealt into `folds` parts, and the first `rounds` of them are held out in turn."""

    folds: int
    rounds: int


@dataclass(frozen=True)
class Validation:
    plan: Plan
    outcome: Outcome
    rows: float  # that were held out and scored
    score: Score
    guesses: dict[Value, Score]  # how those rows score if all get one prediction, such as the mean

    @classmethod
    def of(cls, plan: Plan, tree: Tree, held: Scored, whole: Floats) -> "Validation":
        """The score of held-out rows. `whole` has the sums of the rows that the single predictions are taken from."""
        # Either of two classes gives the same AUC.
        outcome = tree.outcome.about(tree.classes[-1] if len(tree.classes) == 2 else None)
        sums, outputs, guesses = held.sums.sum(axis=0)[None], outcome.estimates(whole[None]), outcome.baselines(whole)
        scores = [outcome.scores(sums, outputs, guess) for guess in guesses[:, None]]
        by_guess = dict(zip(outcome.predictions(guesses).tolist(), scores, strict=True))
        return cls(plan, outcome, float(sums[0, ROWS]), held.score(outcome), by_guess)


def plan_for(rows: float, folds: int | None = None) -> Plan:
    """The rows alone decide, so that all algorithms are compared on equal terms."""
    if rows < 2 or (folds is not None and folds < 2):
        raise GraphtreeError("Cross-validation needs at least 2 rows and 2 folds.")
    if folds is None and rows >= 50_000:
        return Plan(5, 1)  # 10,000 rows give an accuracy to within one point.
    folds = min(folds or (10 if rows < 5_000 else 5), int(rows))
    return Plan(folds, folds)


def cross_validate(given: Cast, table: Table, tree: Tree, settings: Settings, plan: Plan) -> Validation:
    """Score the way that `tree` was grown from `table`, which is the `given` rows encoded."""
    # A small fit cannot keep several threads busy, so the folds share them out.
    together = plan.rounds > 1 and table.values.size <= _SMALL_CELLS
    with warnings.catch_warnings(action="ignore", category=GraphtreeWarning):  # The fit has told of its settings.
        procedure = Procedure(given, table, tree, replace(settings, n_jobs=1) if together else settings)
    dealt = procedure.deal(plan.folds)
    if not (last := int(dealt.folds.max())):
        raise GraphtreeError("Cross-validation needs at least 2 groups. To skip it, pass --folds 0.")
    plan = Plan(min(plan.folds, last + 1), min(plan.rounds, last + 1))
    # Between single rounds there is nothing to count, so the fit shows its own progress.
    with warnings.catch_warnings(), Progress("Cross-validating", 0) if plan.rounds > 1 else nullcontext() as progress:
        # The whole table has had its say, and a fold's unseen categories are not the user's doing.
        warnings.simplefilter("ignore", GraphtreeWarning)
        finished = itertools.count(1)
        if progress:
            progress.update(0)

        def score(fold: int) -> tuple[Scored, Score]:
            scored = procedure.scored(dealt, dealt.folds == fold)
            if progress:
                progress.update(next(finished) / plan.rounds)
            return scored

        with Workers(settings.n_jobs if together else 1) as workers:
            held, scores = zip(*workers.run(score, np.unique(dealt.folds)[: plan.rounds].tolist()), strict=True)
    validation = Validation.of(plan, tree, Scored.joined(held), recorded_tally(tree, [ROOT]).sums[0])
    # Two folds' predictions cannot be ranked together, so a score of ranks is the mean of the folds' own.
    known = pd.DataFrame([*map(dict, scores)], dtype=float).filter(list(tree.outcome.SCORES_OF_RANKS)).mean().dropna()
    return replace(validation, score=Score(validation.score | {str(name): mean for name, mean in known.items()}))


class Procedure:
    """What was settled for the whole table and holds for each part of it: the recipe, costs and columns."""

    def __init__(self, given: Cast, table: Table, tree: Tree, settings: Settings) -> None:
        self._given, self._table, self._tree, self._settings = given, table, tree, settings
        self._recipe = recipe_for(settings, table.task, table.observations)
        self._left_out = [place for place, feature in enumerate(table.features) if feature.name in tree.left_out]
        self._columns = np.delete(np.arange(len(table.features)), self._left_out)
        if not table.outcome.is_native:
            self._table = tree.outcome.fitted(table, self._columns, False)
        self._texts = {place: each for place, each in enumerate(tree.features.values()) if each.kind == "text"}
        self._categorical = [each.name for each in tree.features.values() if each.kind in ("category", "text")]

    def deal(self, folds: int) -> Dealt:
        # If every column was left out, the rows are dealt by all of them.
        left_out = self._left_out if len(self._left_out) < len(self._table.features) else []
        with Workers(self._settings.n_jobs) as workers:
            table = self._table.outcome.for_kernels(self._table)
            root = Frontier.of_table(make_problem(table, self._recipe, None, workers, left_out), table)
            return deal(root, table, folds, self._settings.random_state or 0)

    def scored(self, dealt: Dealt, is_held: Flags) -> tuple[Scored, Score]:
        """The held rows, with what a tree of the others predicts for them, and the scores that need the rows."""
        outcome, tree = self._tree.outcome, self._fit(dealt, ~is_held)
        rows = dealt.rows[is_held]
        routed = Routed(tree, self._given.frame.take(rows))
        y, design = self._table.y[rows], self._design(dealt, is_held)
        sums, own_outputs, guesses = routed.scored(outcome, y, design)
        outputs = np.zeros((len(sums), outcome.width))
        outputs[:, [*map(outcome.classes.index, tree.classes)] or [0]] = own_outputs  # A fold may lack a class.
        scored = Scored(sums, outputs, outcome.guesses(tree.outcome.predictions(guesses).tolist()))
        return scored, Score() if outcome.is_native else routed.score(outcome, y, design)

    def _design(self, dealt: Dealt, part: Flags) -> Design:
        own = self._table.design.take(dealt.rows[part])
        return own if dealt.table.frequency is None else replace(own, frequency=dealt.table.frequency[part])

    def _fit(self, dealt: Dealt, part: Flags) -> Tree:
        given, whole, rows, design = self._given, self._tree, dealt.rows[part], self._design(dealt, part)
        assert given.target is not None
        roles: dict[str, Any] = {role: column.iloc[rows] for role, column in given.columns.items()}
        roles |= {"frequency": design.frequency, "groups": design.groups}
        # Encoded afresh, so that the tree knows no category, range or class of the held rows.
        table = training_table(given.frame.take(rows), given.target.iloc[rows], whole.outcome, roles, self._categorical)
        costs = {label: cost for label, cost in zip(whole.classes, whole.costs, strict=True) if label in table.classes}
        recipe = replace(self._recipe, positive=whole.positive if len(table.classes) == 2 else None)
        table = table.outcome.fitted(with_free_text(table, self._texts), self._columns, recipe.searches)
        with Workers(self._settings.n_jobs) as workers:
            problem = make_problem(table, recipe, costs, workers, self._left_out)
            return tree_of(problem, learn(problem, problem.in_units(table), self._settings.random_state or 0), table)
