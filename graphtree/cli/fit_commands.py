"""The commands that grow a tree: `fit`, `steps` and `pruning-path`."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import pandas as pd

from graphtree.cli import wording
from graphtree.cli.inputs import TrainingData, hold_out, read_training_data, read_validation
from graphtree.cli.options import FileOptions, PictureOptions, ScoreOptions, TargetOptions, given, refuse_unused
from graphtree.cli.outputs import check_outputs, is_same_file, save_picture, save_report, save_table, writing
from graphtree.cli.policy import FitPolicy, wants_cutoffs
from graphtree.cli.policy_options import PolicyOptions
from graphtree.cli.terminal import say, tell, working
from graphtree.errors import GraphtreeError, GraphtreeWarning
from graphtree.export.text import to_text
from graphtree.files import expanded
from graphtree.io import csv_text
from graphtree.learning.fitting import fit_tree
from graphtree.learning.held_out_score import cross_validate, plan_for
from graphtree.learning.settings import Settings
from graphtree.progress import notice
from graphtree.queries.evaluation import evaluation_of
from graphtree.queries.evaluation_text import policy_text
from graphtree.queries.sample import Sample
from graphtree.table import as_frame, cast_roles
from graphtree.tree import Tree


@dataclass(frozen=True)
class Outputs:
    """The files that `fit` writes."""

    model: str | None
    pictures: Sequence[str]
    reports: Sequence[str]
    look: PictureOptions


def fit(
    data: str,
    goal: TargetOptions,
    settings: Settings,
    reading: FileOptions,
    outputs: Outputs,
    scoring: ScoreOptions,
    checks: PolicyOptions,
    scheduler: str | None,
) -> None:
    check_outputs([data, scoring.validation], model=outputs.model, pictures=outputs.pictures, reports=outputs.reports)
    check_validation(data, scoring.validation)
    # Validation rows give the score, so cross-validation is then only for those who ask.
    folds = scoring.folds if scoring.validation is None and scoring.holdout is None else scoring.folds or 0
    sources = {"training": data, "validation": scoring.validation, "holdout": scoring.holdout}

    def validation_file(tree: Tree) -> Sample | None:
        path = scoring.validation
        return None if path is None else read_validation(tree, path, reading.for_validation(), checks.by)

    if scheduler is None and not _is_many_files(data):
        training = read_training_data(data, goal, settings, reading)
        policy = FitPolicy(checks, data, reading, training)
        validate: Callable[[Tree], Sample | None] = validation_file
        if scoring.holdout is not None:
            training, X, y = hold_out(training, scoring.holdout)
            validate = partial(policy.sample, X=X, y=y)
        tree = fit_tree(training.table, training.settings).in_language(settings.language)
        _present(policy.applied(tree, training), training.settings, outputs, validate, sources, policy)
        if folds != 0:
            _score(tree, training, folds)
        return
    from graphtree.cli.dask_fit import dask_training_data

    refuse_unused(
        "a single file, as on Dask the score is from one held-out fifth", folds=folds or None, holdout=scoring.holdout
    )
    refuse_unused("a single file", **given(checks))
    with dask_training_data(data, goal, settings, reading, scheduler) as lazy:
        tree = lazy.fit().in_language(settings.language)
        _present(tree, lazy.settings, outputs, validation_file, sources)
        if folds != 0:
            tell("The score is from one more fit, with a fifth held out. To skip it, pass --folds 0.")
            # The whole table has had its say.
            with warnings.catch_warnings(action="ignore", category=GraphtreeWarning):
                validation = lazy.validate(tree)
            if validation:
                say(f"\n{wording.score_report(validation, tree.language)}")
            else:
                tell("There are too few rows to hold out.")


def _is_many_files(data: str) -> bool:
    """A folder, or a pattern that is not itself a file's name."""
    path = os.path.expanduser(data)  # noqa: PTH111 (pathlib raises for an unknown ~user)
    return os.path.isdir(path) or (any(sign in path for sign in "*?[") and not os.path.exists(path))  # noqa: PTH110, PTH112


def check_validation(data: str, validation: str | None) -> None:
    """Refuse a wrong validation file now. It is read only after the fit, and a slip should not wait for that."""
    if validation is None:
        return
    if is_same_file(data, validation):
        raise GraphtreeError("--validation names the training file. To set some of its rows aside, pass --holdout.")
    if validation != "-" and not expanded(validation).exists():
        raise GraphtreeError(f"Cannot read {validation!r}: there is no such file.")


def _present(
    tree: Tree,
    settings: Settings,
    outputs: Outputs,
    validate: Callable[[Tree], Sample | None],
    sources: Mapping[str, Any],
    policy: FitPolicy | None = None,
) -> None:
    tell(wording.tree_report(tree))
    if settings.pruning == "cv" and (cp := tree.attribute("cp")) is not None:
        tell(f"Cross-validation chose --cp {cp}.")
    parameters = {name: value for name, value in asdict(settings).items() if name not in tree.outcome.unused_settings}
    parameters |= tree.outcome.parameters()
    # The files come first, so that neither a closed pipe nor Ctrl-C during the scoring loses them.
    if outputs.model is not None:
        from graphtree.export.model_file import write_model

        with writing(outputs.model):
            write_model(tree, parameters, outputs.model)
    sample = validate(tree)
    by, stability, rows = (policy.by, policy.stability, policy.rows) if policy else (None, None, None)
    for path in outputs.pictures:
        save_picture(tree, path, validation=sample, stability=stability, **given(outputs.look))
    for path in outputs.reports:
        checks = {"by": by, "stability": stability, "training": rows}
        save_report(tree, parameters, path, sources, validation=sample, title=outputs.look.title, **checks)
    notice("")
    say(to_text(tree))
    if (judged := sample or rows) is not None:
        tr, evaluation = tree.language, evaluation_of(judged, by=by)
        cutoffs = policy is not None and wants_cutoffs(policy.options, evaluation)
        if sample is None:
            say("\n" + tr("On the training rows:") + "\n" + "\n\n".join(policy_text(evaluation, cutoffs)))
        else:
            say(
                "\n"
                + tr("On the validation rows:")
                + "\n"
                + evaluation.text(tr("the file that --report writes"), cutoffs)
            )
    if stability is not None:
        say(f"\n{stability}")


def _score(tree: Tree, training: TrainingData, folds: int | None) -> None:
    if training.table.observations < 2:
        tell("One row is too few to cross-validate.")
        return
    say("")
    plan = plan_for(training.table.observations, folds)
    if plan.rounds == 1:
        tell("The table is large, so the score is from one more fit, with a fifth held out. For more, pass --folds.")
    given = cast_roles(as_frame(training.X), training.y, training.roles)
    say(wording.score_report(cross_validate(given, training.table, tree, training.settings, plan), tree.language))


def steps(
    data: str, goal: TargetOptions, settings: Settings, reading: FileOptions, output: str | None, every_cut: bool
) -> None:
    from graphtree.textbook.steps import steps as working_of

    check_outputs([data], table=output)
    training = read_training_data(data, goal, settings, reading)
    tree = fit_tree(training.table, training.settings).in_language(settings.language)
    tell(wording.tree_report(tree))
    with working("Scoring every column"):
        scores = working_of(tree, training.settings, training.X, training.y, training.roles, every_cut)
    if output is not None:
        save_table(scores, output)
    else:
        notice("")
        say("\n\n".join([to_text(tree), *wording.steps_report(tree, scores)]))


def pruning_path(data: str, goal: TargetOptions, settings: Settings, reading: FileOptions, output: str | None) -> None:
    from graphtree.learning.pruning_path import pruning_path as path_of

    check_outputs([data], table=output)
    training = read_training_data(data, goal, settings, reading)
    path = pd.DataFrame(path_of(training.table, training.settings)._asdict())
    if output is None:
        say(csv_text(path)[0], end="")
    else:
        save_table(path, output)
