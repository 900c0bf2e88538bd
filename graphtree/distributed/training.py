"""Fitting a tree to a Dask DataFrame."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphtree.distributed.binning import encoded
from graphtree.distributed.frontier import grow_on_dask
from graphtree.distributed.histograms import Histograms
from graphtree.distributed.partitions import Partitions, Piece, check_frame, pieces_of
from graphtree.distributed.predicting import with_observations
from graphtree.distributed.survey import MAX_CATEGORIES, Survey, merge_surveys, survey_of, weighted_rows
from graphtree.errors import GraphtreeError, Hint, listing, prefixing_errors
from graphtree.learning.array_tree import ArrayTree
from graphtree.learning.diagnostics import warn_of_tree
from graphtree.learning.fitting import fit_tree, grow_and_prune
from graphtree.learning.graph import graph_of
from graphtree.learning.identifiers import is_identifier, may_name_groups, treatment
from graphtree.learning.problem import Problem, make_problem
from graphtree.learning.recipes import SMALL_TABLE, Recipe, recipe_for
from graphtree.learning.search.objective import objective_of, pruned_without_teacher
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.limits import check_limit
from graphtree.outcomes import kind_of, training_table
from graphtree.progress import Progress
from graphtree.table import Roles, as_column, as_frame, categorical_names, class_target, declared_order, find_column
from graphtree.tree import Tree

# The numbers in a single node's cells: 160 MB.
MAX_NODE_SIZE = 20_000_000
# Noise can be split for ever, and each level costs a pass. These bound the depth, unless the user does,
# and the open nodes of a level.
DEEPEST, WIDEST = 24, 2_000


def check_task(task: str) -> None:
    if not kind_of(task).is_native:
        raise GraphtreeError(f"{kind_of(task).estimator} needs a table in memory, not a Dask one.")


def check_settings(settings: Settings, task: str) -> None:
    """Refuse, before any pass, what summed cells cannot do."""
    check_task(task)
    if (recipe := recipe_for(settings, task, SMALL_TABLE)).merges or not recipe.subsets:
        raise GraphtreeError(f"algorithm={settings.algorithm!r} needs a table in memory. On Dask use 'auto' or 'cart'.")
    if settings.pruning in ("pessimistic", "cv"):
        raise GraphtreeError(
            f"pruning={settings.pruning!r} needs a table in memory. On Dask use 'default', 'cost-complexity' or 'none'."
        )


def weights_of(X: Any, y: Any, roles: Roles) -> tuple[Any, Any]:
    """The table without its roles, and its weights. Summed cells cannot tell observations or groups apart."""
    for role, given in roles.items():
        if given is not None and role != "sample_weight":
            raise GraphtreeError(f"{role} needs a table in memory. On Dask, only sample_weight can be given.")
    if not isinstance(weights := roles.get("sample_weight"), str):
        return X, weights
    check_frame(X)
    if weights == getattr(y, "name", None):
        raise GraphtreeError(f"Column {weights!r} is the target, so it cannot also be the sample_weight.")
    with prefixing_errors("sample_weight"):
        name = find_column(weights, list(map(str, X.columns)))
    return X.drop(columns=name), X[name]


def fit_on_dask(X: Any, y: Any, roles: Roles, task: str, settings: Settings) -> Tree:
    import dask.config

    check_settings(settings, task)
    X, sample_weight = weights_of(X, y, roles)
    pieces = pieces_of(X, y, sample_weight)
    name = getattr(sample_weight, "name", None)
    # A Series keeps its name through arithmetic, so one that is named like another column may not be that column.
    name = None if name is None or name == y.name or name in X.columns else str(name)
    frame = as_frame(X._meta)
    column = as_column(y._meta, "y")
    if not frame.shape[1]:
        raise GraphtreeError("The table has no feature column.")
    frame.check_distinct(frame.names)
    target = "y" if column.name is None else str(column.name)
    categorical = sorted(categorical_names(settings.categorical_features, frame))
    threads = {"num_workers": int(settings.n_jobs)} if settings.n_jobs and settings.n_jobs > 0 else {}
    with dask.config.set(threads), Progress("Fitting on Dask", 0) as progress, Workers(settings.n_jobs) as workers:
        progress.update(0)
        survey = pieces.map(partial(survey_of, task, target, categorical)).reduce(merge_surveys)
        progress.update(0.15)
        if not survey.totals.rows:
            cause = "Every sample_weight is zero" if survey.weightless else "The table is empty"
            raise GraphtreeError(f"{cause}, so there are no rows to learn from.")
        recipe = recipe_for(settings, task, survey.totals.rows)
        if recipe != recipe_for(settings, task, SMALL_TABLE):
            return _fit_in_memory(pieces, task, settings, name)
        survey = _with_checked_classes(survey, target, column.dtype.kind == "f") if task == "classification" else survey
        survey, left_out = _without_identifiers(survey, recipe, settings.keep_features)
        if recipe.relative_weights:  # The evidence is that of Kish's effective sample size.
            totals = survey.totals
            survey = replace(survey, totals=totals._replace(observations=totals.weight**2 / totals.squares))
        problem = replace(make_problem(survey, recipe, settings.costs, workers, left_out), compiled=True)
        rows_for = partial(_OnDask, survey, pieces, target, progress)
        learnt = grow_and_prune(problem, rows_for)
        more: dict[str, Any] = {} if sample_weight is None else {"roles": {"sample_weight": name}}
        if order := declared_order(column, problem.classes):
            more["class_order"] = order
        tree = Tree.of(graph_of(problem, learnt, target, positional=not frame.named, **more))
        tree = tree if sample_weight is None else with_observations(tree, pieces)
    warn_of_tree(tree, problem)
    return tree


def _fit_in_memory(pieces: Partitions[Piece], task: str, settings: Settings, name: str | None) -> Tree:
    frames, targets, weights = zip(*(part for part in pieces.map(weighted_rows).gather() if len(part[1])), strict=True)
    X = pd.concat([frame.data for frame in frames])
    sample_weight = None if weights[0] is None else pd.Series(np.concatenate(weights), name=name)
    return fit_tree(
        training_table(X, pd.concat(targets), task, {"sample_weight": sample_weight}, settings.categorical_features),
        settings,
    )


def _with_checked_classes(survey: Survey, target: str, floats: bool) -> Survey:
    """The classes can be checked, and put in order, only once all partitions are in."""
    weights = survey.totals.class_weights
    classes, _ = class_target(pd.Series(list(weights), dtype=np.float64 if floats else object), target)
    return replace(survey, totals=survey.totals._replace(class_weights={label: weights[label] for label in classes}))


def _without_identifiers(survey: Survey, recipe: Recipe, keep_features: Any) -> tuple[Survey, list[int]]:
    """The survey with free text marked as such, and the columns to leave out."""
    profiles = list(survey.profiles)
    found = [
        at
        for at, each in enumerate(profiles)
        if is_identifier(each.feature, each.different, each.known, survey.features)
    ]
    for each in profiles if recipe.searches else ():
        if may_name_groups(each.feature, each.different, each.known, survey.features, keep_features):
            raise GraphtreeError(
                f"Rows with the same {each.feature.name!r} look like groups, which need a table in memory. On Dask, "
                "reduce each group to one row, or leave the column out if its rows are independent.",
                Hint.KEEP_FEATURES,
            )
    left_out, texts = treatment(found, survey.features, recipe, keep_features)
    for position, text in texts.items():
        profiles[position] = replace(profiles[position], feature=text, values=np.zeros(1), too_many_categories=False)
    if names := [
        each.feature.name for at, each in enumerate(profiles) if each.too_many_categories and at not in left_out
    ]:
        raise GraphtreeError(
            f"Column {listing(names)} has more than {MAX_CATEGORIES:,} categories, which is the limit on Dask. "
            "Leave it out, or merge its rare categories."
        )
    return replace(survey, profiles=profiles), left_out


class _OnDask:
    """The steps of a fit that read the rows, as passes over the partitions."""

    def __init__(
        self, survey: Survey, pieces: Partitions[Piece], target: str, progress: Progress, problem: Problem
    ) -> None:
        self._problem = problem
        layout = problem.outcome.cells
        bins, partitions = encoded(problem, survey, pieces)
        self._histograms = Histograms(partitions, bins, layout)
        if bins.upper_edges:
            widest = problem.features[problem.columns[np.diff(bins.offsets).argmax()]].name
            advice = f"Use fewer classes or columns. Column {widest!r} has the most values."
            check_limit(self._histograms.node_size, MAX_NODE_SIZE, "sums for each node", advice)
        progress.update(0.25)
        self.root_stats = layout.statistics(self._histograms.of_all_rows())
        layout.check(self.root_stats[0], survey.totals.weight, target)
        progress.update(0.4, 0.6)

    def grow(self, least_risk: float) -> ArrayTree:
        return grow_on_dask(self._problem, self._histograms, self.root_stats, least_risk)

    def search(self) -> ArrayTree:
        """A greedy tree with the MDL penalties and no teacher, pruned to what its rows give evidence for."""
        problem, recipe = self._problem, self._problem.recipe
        if recipe.pruning == "none":
            self._problem = problem.with_recipe(searches=False, threshold_penalty=0, subset_penalty=0)
            return grow_and_prune(self._problem, lambda _: self)
        deepest = replace(recipe, max_depth=DEEPEST if recipe.max_depth is None else recipe.max_depth).deepest
        self._problem = problem.with_recipe(max_depth=deepest)
        least_risk = objective_of(problem).on_evidence(self.root_stats, 0, trust=0).least_risk
        return pruned_without_teacher(
            problem, self.grow(max(least_risk, float(problem.risks(self.root_stats)[0]) / WIDEST))
        )
