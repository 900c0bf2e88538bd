"""What commands read: tables, the target to learn from them, models, and rows typed as arguments."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from graphtree.cli.options import CellOptions, FileOptions, TargetOptions, refuse_unused
from graphtree.cli.policy import columns_of
from graphtree.cli.terminal import tell, working
from graphtree.cli.wording import columns_report, roles_report, target_report
from graphtree.errors import GraphtreeError, listing, prefixing_errors, warn
from graphtree.io import Reading, read_file, read_row
from graphtree.io.spellings import tidy
from graphtree.learning.settings import Settings
from graphtree.outcomes import Counts, Outcome, Survival, Uplift, find_class, find_positive, training_table
from graphtree.queries.sample import Sample
from graphtree.table import Table, as_frame, find_column
from graphtree.text import amount, counted, exact
from graphtree.tree import Tree


def read_data(path: str, options: FileOptions, like: Tree | None = None, unused: Sequence[str] = ()) -> Reading:
    """Read a file, and tell its notes. `unused` are columns that the command has no need of."""
    # Someone may be typing the table, or another command may be showing its own progress.
    with nullcontext() if path == "-" else working("Reading"):
        reading = read_file(path, **options.parameters() | {"ignore": [*(options.ignore or ()), *unused]}, like=like)
    tell(*reading.notes)
    return reading


def with_target(reading: Reading, target: str) -> pd.DataFrame:
    """The rows that have a target. The others are told of."""
    known = reading.frame[target].notna().to_numpy()
    if not known.any():
        raise GraphtreeError(f"The target {target!r} has no values.")
    # Labelled by line, so that a later refusal names a row as the user's editor does.
    frame = reading.frame.set_axis(pd.Index(reading.lines))
    if known.all():
        return frame
    lines = reading.lines[~known].tolist()
    where = f"{'line' if len(lines) == 1 else 'lines'} {listing(lines)}"
    tell(f"Left out {counted(len(lines))} with no {target!r}: {where}.")
    return frame[known]


def read_for(tree: Tree, data: str, options: FileOptions, *unused: str, roles: Iterable[str] = ()) -> Reading:
    """The file as the tree knows it, with every column that the tree tests, and any of its own or these `roles`."""
    needed = {*(feature.name for feature in tree.tested), *tree.roles.values(), *roles, *columns_of(tree.measures)}
    needed.update(tree.outcome.needs)
    reading = read_data(data, options, tree, [name for name in (*unused, *tree.features) if name not in needed])
    absent = [feature.name for feature in tree.tested if feature.name not in reading.frame]
    if absent and not tree.positional:
        if ignored := [name for name in absent if name in map(tidy, options.ignore or ())]:
            raise GraphtreeError(f"The tree tests column {listing(ignored)}, so it cannot be ignored.")
        raise GraphtreeError(
            f"The table has no column {listing(absent)}, which the tree needs.{other_columns(tree, reading)}"
        )
    return reading


def read_for_both(tree: Tree, other: Tree, data: str, options: FileOptions) -> pd.DataFrame:
    """The columns that either tree tests, each read as the first that tests it knows it."""
    if {feature.name for feature in other.tested} <= {feature.name for feature in tree.tested}:
        return read_for(tree, data, options, tree.target).frame
    if data == "-":
        raise GraphtreeError("The models test different columns, so each must read the table: give it as a file.")
    own, others = (read_for(each, data, options, each.target).frame for each in (tree, other))
    names = [feature.name for feature in tree.tested]
    return pd.concat([own[names], others.drop(columns=names, errors="ignore")], axis=1)


def other_columns(tree: Tree, reading: Reading) -> str:
    """A sentence on the columns that the tree does not know, as one may be what is sought under another name."""
    others = [name for name in reading.frame if name not in tree.features and name != tree.target]
    return f" It has {listing(others, 12)}, which the tree does not know." if others else ""


def labelled_rows(tree: Tree, reading: Reading) -> pd.DataFrame:
    """The rows that have the tree's target, which the table must hold."""
    if tree.target not in reading.frame:
        raise GraphtreeError(f"The table has no column {tree.target!r}, the target.{other_columns(tree, reading)}")
    return with_target(reading, tree.target)


def read_validation(tree: Tree, path: str, options: FileOptions, by: str | None = None) -> Sample:
    kept = [*filter(None, tree.roles.values()), *columns_of(tree.measures, by)]
    options = replace(options, ignore=[name for name in options.ignore or () if tidy(name) not in kept])
    with prefixing_errors("The validation rows"):
        X = labelled_rows(tree, read_for(tree, path, options, roles=kept))
        y = X.pop(tree.target)
        return Sample(tree, as_frame(X), y)


def open_model(path: str, language: str | None = None) -> Tree:
    return open_with_parameters(path, language)[0]


def open_with_parameters(path: str, language: str | None = None) -> tuple[Tree, dict[str, Any]]:
    """`language` takes the place of the model's own."""
    from graphtree.export.model_file import read_model

    with working("Loading"):
        tree, parameters = read_model(path)
    language = language or tree.language.code
    return tree.in_language(language), parameters | {"language": language}


def typed_row(tree: Tree, words: Sequence[str], options: CellOptions) -> dict[str, object]:
    """`COLUMN=VALUE` arguments, with each value read as it would be in a file."""
    cells: dict[str, str] = {}
    for word in words:
        if "=" not in word:
            raise GraphtreeError(f"Expected COLUMN=VALUE, not {word!r}. Put quotes around one that has spaces.")
        # A name may hold the sign too.
        names = [name for name in tree.features if word.startswith(f"{name}=")]
        name = max(names, key=len, default=word.partition("=")[0])
        if name in cells:
            raise GraphtreeError(f"Column {name!r} is given twice.")
        cells[name] = word[len(name) + 1 :]
    if not cells:
        return {}
    reading = read_row(cells, like=tree, **options.parameters())
    tell(*reading.notes)
    return {str(name): column.tolist()[0] for name, column in reading.frame.items()}


_MOST_NUMBER_CLASSES = 20  # A target of more different numbers is taken for an amount,
_FEWEST_AMOUNTS = 4  # and one of fewer whole numbers than this never is.


@dataclass(frozen=True)
class TrainingData:
    X: pd.DataFrame  # with the columns of the roles
    y: "pd.Series[Any]"
    table: Table  # the two, encoded
    settings: Settings  # with costs keyed by the table's own classes
    roles: Mapping[str, str] = field(default_factory=dict)  # columns of `X`


def read_training_data(path: str, goal: TargetOptions, settings: Settings, options: FileOptions) -> TrainingData:
    """Read a file, and say what was found in it."""
    from graphtree.learning.identifiers import is_identifier_name, with_groups

    ignored = ignored_columns(goal, options)
    roles = {role: tidy(name) for role, name in goal.roles().items()}
    # A column may be ignored as a feature and still have a role.
    ignored = [name for name in ignored if name not in roles.values()]
    reading = read_data(path, replace(options, ignore=ignored))
    if (weights := reading.weights) in reading.frame and not {"sample_weight", weights} & {*roles, *roles.values()}:
        roles["sample_weight"] = str(weights)
    names = list(reading.frame.columns)
    if len(names) < 2:
        raise GraphtreeError(
            f"A tree needs a target and another column, but the table has {listing(names) or 'none'}"
            + (" left." if ignored else " alone. If that is several columns, name their separator with --sep.")
        )
    source = "standard input" if path == "-" else path
    tell(f"Read {counted(len(reading.frame))} and {len(names) + len(ignored):,} columns from {source}.")
    target = choose_target(goal, [name for name in names if goal.target or name not in roles.values()], ignored)
    frame = with_target(reading, target)
    task = outcome_asked(goal, settings.positive) or task_of(frame[target], len(frame), goal.regression)
    X, y = frame.drop(columns=target), as_classes(frame[target]) if task == "classification" else frame[target]
    categorical = [find_column(tidy(name), list(X.columns)) for name in settings.categorical_features or ()] or None
    table = training_table(X, y, task, roles, categorical)
    if len(table) < len(X):
        tell(f"Left out {counted(len(X) - len(table))} of weight or frequency 0.")
        X, y = X.loc[table.row_labels], y.loc[table.row_labels]
    tell(*columns_report(table), target_report(table), *roles_report(table))
    identifiers = {
        name: reading.original(reading.names.index(name)).set_axis(reading.lines).loc[X.index].replace("", None)
        for name in ignored
        if is_identifier_name(name) and name in reading.names
    }
    table = with_groups(table, settings, identifiers)
    if (name := table.roles.get("groups")) in identifiers:
        X, roles = X.assign(**{str(name): table.groups}), roles | {"groups": str(name)}
    if len(table.classes) > max(_MOST_NUMBER_CLASSES, len(table) / 2):
        warn(f"Most rows have a class of their own in {target!r}. Is it the right --target?")
    is_taken = "positive" in table.outcome.parameters()
    positive = None if is_taken else find_positive(settings.positive and tidy(settings.positive), table.classes)
    costs = settings.costs
    if isinstance(costs, dict) and "costs" not in table.outcome.unused_settings:
        costs = {find_class(tidy(label), table.classes): cost for label, cost in costs.items()}
    settings = replace(settings, costs=costs, positive=positive, categorical_features=categorical)
    return TrainingData(X, y, table, settings, roles)


def hold_out(data: TrainingData, share: float) -> tuple[TrainingData, pd.DataFrame, "pd.Series[Any]"]:
    """The rows to learn from, and then the columns and the target of those that are set aside."""
    from graphtree.learning import holdout

    settings, whole = data.settings, data.table
    dealt = holdout.hold_out(whole.outcome.for_kernels(whole), share, settings.random_state or 0, settings.n_jobs)
    X, y, held = data.X.iloc[dealt.rows], data.y.iloc[dealt.rows], dealt.folds == 1
    if dealt.table.frequency is not None:  # The observations of one row may be on both sides.
        X = X.assign(**{data.roles["frequency"]: dealt.table.frequency})
    # Encoded afresh, so that the tree knows no category or range of the held rows.
    table = training_table(X[~held], y[~held], whole.outcome, data.roles, settings.categorical_features)
    if whole.groups is not None:
        table = replace(table, groups=whole.groups[dealt.rows][~held], roles=whole.roles)
    if lost := [label for label in whole.classes if label not in table.classes]:
        raise GraphtreeError(f"--holdout would leave no row of class {listing(lost)} to learn from: it has too few.")
    aside, left = counted(whole.observations - table.observations), amount(table.observations)
    tell(f"Held out {aside} for validation, which leaves {left} to learn from.")
    return replace(data, X=X[~held], y=y[~held], table=table), X[held], y[held]


def ignored_columns(goal: TargetOptions, options: FileOptions) -> list[str]:
    ignored = list(dict.fromkeys(map(tidy, options.ignore or ())))
    if goal.target is not None and tidy(goal.target) in ignored:
        raise GraphtreeError(f"Column {goal.target!r} is the target, so it cannot be ignored.")
    return ignored


def choose_target(goal: TargetOptions, names: list[str], ignored: list[str]) -> str:
    target = names[-1] if goal.target is None else find_column(tidy(goal.target), names)
    if ignored:
        tell(f"Left out {listing(ignored, 40)}, as --ignore asks.")
    if goal.target is None:
        tell(f"The target is the last column, {target!r}. To name another, pass --target.")
    return target


def outcome_asked(goal: TargetOptions, positive: str | None = None) -> Outcome | None:
    """The outcome that a role of its own, or --poisson, asks for."""
    asked: dict[str, Outcome] = {}
    if goal.exposure is not None or goal.poisson:
        asked["--poisson" if goal.poisson else "--exposure"] = Counts()
    if goal.event is not None:
        asked["--event"] = Survival(positive=positive and tidy(positive))
    if goal.treatment is None:
        refuse_unused("--treatment", control=goal.control)
    else:
        asked["--treatment"] = Uplift(goal.control and tidy(goal.control), positive and tidy(positive))
    if len(asked) > 1:
        raise GraphtreeError(f"{' and '.join(asked)} ask for different kinds of tree. Give one.")
    return next(iter(asked.values()), None)


def task_of(y: "pd.Series[Any]", rows: int, regression: bool | None) -> str:
    """The task that a target calls for. `y` need hold each of its values only once."""
    numbers = y.dtype.kind in "if"
    if regression and not numbers:
        raise GraphtreeError(
            f"--regression needs a target of numbers, but {y.name!r} holds {listing(map(str, y.unique()[:3]))}."
        )
    if regression is None and numbers and (reason := _sign_of_amounts(y, rows)):
        tell(f"{y.name!r} holds {reason}, so this is a regression tree. For classes, pass --no-regression.")
        return "regression"
    return "regression" if regression else "classification"


def _sign_of_amounts(y: "pd.Series[Any]", rows: int) -> str | None:
    values = y.nunique()
    if values > _MOST_NUMBER_CLASSES:
        return f"{values:,} different numbers"
    if not _are_whole(y):
        return "fractions"
    # A short table has few values of any kind. Classes recur, or are numbered from 0 or 1.
    if values >= _FEWEST_AMOUNTS and rows <= 2 * values and y.abs().max() > _MOST_NUMBER_CLASSES:
        return f"{values} different numbers in {rows} rows"
    return None


def _are_whole(y: "pd.Series[Any]") -> bool:
    return bool((y == y.round()).all())


def as_classes(y: "pd.Series[Any]") -> "pd.Series[Any]":
    """A missing value turns a column of integers into floats, and a fraction is a class only as text."""
    if y.dtype.kind != "f":
        return y
    return y.astype("int64") if _are_whole(y) and y.abs().max() < 2**53 else y.map(exact)
