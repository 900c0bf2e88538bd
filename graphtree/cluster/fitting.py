"""A whole fit: Dask DataFrame in, tree out."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphtree.cluster.encoding import encoded
from graphtree.cluster.frontier import grow_on_cluster
from graphtree.cluster.partitions import Partitions, Piece, pieces_of
from graphtree.cluster.sizing import sized_tree
from graphtree.cluster.survey import MAX_CATEGORIES, Survey, merge_surveys, survey_of, weighty_rows
from graphtree.cluster.tallies import Tallier, statistics
from graphtree.errors import GraphtreeError, listing
from graphtree.kernels.partition import HIGHEST, LOWEST
from graphtree.learning import pruning
from graphtree.learning.fitting import fit_tree
from graphtree.learning.graph import graph_of
from graphtree.learning.grower import assemble
from graphtree.learning.identifiers import hardly_repeats, leave_out, without_values
from graphtree.learning.problem import Problem, cost_of_each
from graphtree.learning.recipes import SMALL_TABLE, Recipe, recipe_for
from graphtree.learning.sapling import Sapling
from graphtree.learning.settings import Settings
from graphtree.learning.workers import Workers
from graphtree.limits import check_limit
from graphtree.progress import Progress
from graphtree.table.frames import as_column, as_frame
from graphtree.table.schema import Task
from graphtree.table.training import categorical_names, check_spread, class_target, training_table
from graphtree.table.values import Value
from graphtree.tree.model import Tree

# The numbers in a single node's cells: 160 MB.
MAX_NODE_SIZE = 20_000_000


def check_settings(settings: Settings, task: Task) -> None:
    """Refuse, before any pass, what summed cells cannot do."""
    if settings.algorithm not in ("auto", "cart"):
        raise GraphtreeError(f"algorithm={settings.algorithm!r} needs a table in memory. On Dask use 'auto' or 'cart'.")
    if settings.pruning in ("pessimistic", "cv"):
        raise GraphtreeError(
            f"pruning={settings.pruning!r} needs a table in memory. On Dask use 'default', 'cost-complexity' or 'none'."
        )
    recipe_for(settings, task, SMALL_TABLE)


def fit_on_dask(X: Any, y: Any, sample_weight: Any, task: Task, settings: Settings) -> Tree:
    import dask.config

    check_settings(settings, task)
    pieces = pieces_of(X, y, sample_weight)
    frame, column = as_frame(X._meta), as_column(y._meta, "y")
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
        if not survey.rows:
            cause = "Every sample_weight is zero" if survey.weightless else "The table is empty"
            raise GraphtreeError(f"{cause}, so there are no rows to learn from.")
        if settings.algorithm == "auto" and survey.rows < SMALL_TABLE:
            return _fit_in_memory(pieces, task, settings)
        recipe = recipe_for(settings, task, survey.rows)
        classes = [] if task == "regression" else _classes(survey, target, column.dtype.kind == "f")
        left_out = _left_out(survey, recipe)
        problem = _pose(survey, classes, recipe, settings, workers, left_out)
        sapling = _learn(problem, survey, pieces, target, settings.random_state or 0, progress)
    names = [problem.features[position].name for position in left_out]
    return Tree(graph_of(problem, sapling, target, positional=not frame.named, left_out=names))


def _fit_in_memory(pieces: Partitions[Piece], task: Task, settings: Settings) -> Tree:
    frames, targets, weights = zip(*(part for part in pieces.map(weighty_rows).gather() if len(part[1])), strict=True)
    X = pd.concat([frame.data for frame in frames])
    sample_weight = None if weights[0] is None else np.concatenate(weights)
    return fit_tree(training_table(X, pd.concat(targets), task, sample_weight, settings.categorical_features), settings)


def _classes(survey: Survey, target: str, floats: bool) -> list[Value]:
    labels = pd.Series(list(survey.class_weights), dtype=object)
    return class_target(labels.astype(np.float64) if floats else labels, target)[0]


def _left_out(survey: Survey, recipe: Recipe) -> list[int]:
    found = [at for at, profile in enumerate(survey.profiles) if hardly_repeats(profile.different, profile.known)]
    left_out = [] if recipe.keeps_identifiers else found
    if crowded := [each.feature.name for at, each in enumerate(survey.profiles) if each.crowded and at not in left_out]:
        raise GraphtreeError(
            f"Column {listing(crowded)} has more than {MAX_CATEGORIES:,} categories, which is the limit on Dask. "
            "Leave it out, or merge its rare categories."
        )
    return leave_out(found, [profile.feature for profile in survey.profiles], recipe)


def _pose(
    survey: Survey, classes: list[Value], recipe: Recipe, settings: Settings, workers: Workers, left_out: list[int]
) -> Problem:
    unit = min(survey.lightest if survey.lightest == survey.heaviest else survey.weight / survey.rows, 1.0)
    class_weights = np.array([survey.class_weights[label] for label in classes]) / unit
    features = without_values([profile.feature for profile in survey.profiles], left_out)
    return Problem(
        recipe=recipe,
        features=features,
        columns=np.delete(np.arange(len(features)), left_out),
        classes=classes,
        costs=cost_of_each(settings.costs, classes, class_weights),
        class_weights=class_weights,
        weight=survey.weight / unit,
        unit=unit,
        compiled=True,
        workers=workers,
    )


def _learn(
    problem: Problem, survey: Survey, pieces: Partitions[Piece], target: str, seed: int, progress: Progress
) -> Sapling:
    """Grow, prune, and cut down to the number of leaves allowed."""
    if not len(problem.columns):
        problem = problem.following(max_depth=0, pruning="none")
    recipe, classes = problem.recipe, len(problem.classes)
    grid, partitions = encoded(problem, survey, pieces, seed if recipe.pruning == "cv" else None)
    tallier = Tallier(partitions, grid, classes)
    if grid.tops:
        widest = problem.features[problem.columns[np.diff(grid.offsets).argmax()]].name
        advice = f"Use fewer classes or columns. Column {widest!r} has the most values."
        check_limit(tallier.node_size, MAX_NODE_SIZE, "sums for each node", advice)
    progress.update(0.25)
    lone_leaf = assemble(problem, np.empty(0), np.zeros((1, problem.statistics)), [], 1).routes
    growing, held = tallier.by_node(lone_leaf)
    if not classes:
        check_spread(float(growing[0, HIGHEST] - growing[0, LOWEST]), survey.weight, target)
    progress.update(0.4, 0.6)
    if recipe.pruning == "cv":
        return sized_tree(problem, tallier, growing, held, survey.rows)
    root = statistics(growing, classes)
    if recipe.pruning == "none":
        sapling = grow_on_cluster(problem.following(cut_charge=0, subset_charge=0), tallier, root, 0.0)
    else:
        price = recipe.cp * float(problem.risks(root)[0])
        sapling = pruning.by_cost_complexity(problem, grow_on_cluster(problem, tallier, root, price), price)
    return pruning.best_first(problem, sapling, recipe.max_leaves) if recipe.max_leaves else sapling
