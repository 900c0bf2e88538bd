"""The rows that `graphtree edit` works on, and the Python that reads the same ones and makes the same editor."""

import base64
import hashlib
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphtree.cli.edit_options import Options, group_of, parameters
from graphtree.cli.inputs import TrainingData, as_classes, hold_out, labelled_rows, read_data, read_training_data
from graphtree.cli.options import FileOptions, TargetOptions, TreeOptions, given
from graphtree.cli.policy import ignored_cells, joined
from graphtree.errors import GraphtreeError, unknown
from graphtree.io.spellings import tidy
from graphtree.learning.identifiers import with_groups
from graphtree.learning.settings import Settings
from graphtree.outcomes import training_table
from graphtree.tree import Tree
from graphtree.workbench.saving import HeldOut, read_work

# Of the tree's options, these have a say in which rows are held out.
_OF_THE_HOLDOUT = ("holdout", "random_state", "categorical_features", "keep_features")
_WIDEST_LINE = 100


def whole_table(data: str, options: Options, tree: Tree | None, settings: Settings) -> TrainingData:
    """All the rows with a target: as a fit reads them, or as a saved tree knows them."""
    goal, reading = group_of(TargetOptions, options), group_of(FileOptions, options)
    if tree is None:
        return read_training_data(data, goal, settings, reading)
    if goal.target is not None and tidy(goal.target) != tree.target:
        raise GraphtreeError(f"The model predicts {tree.target!r}, so --target cannot be {goal.target!r}.")
    if goal.regression not in (None, not tree.classes):
        raise GraphtreeError(f"The model's task is {tree.task}, and no option changes that.")
    roles = {role: name for role, name in tree.roles.items() if name and name not in tree.features}
    asked = {role: tidy(name) for role, name in goal.roles().items()}
    ignored = [name for name in reading.ignore or () if tidy(name) not in (*roles.values(), *asked.values())]
    X = labelled(tree, data, replace(reading, ignore=ignored))
    y = X.pop(tree.target)
    roles = {role: name for role, name in roles.items() if name in X} | asked
    table = with_groups(training_table(X, y, tree.outcome, roles), settings)
    counts = X.index.isin(table.row_labels)  # A row of weight 0 does not.
    return TrainingData(X[counts], y[counts], table, replace(settings, categorical_features=None), roles)


def parted(
    whole: TrainingData, share: float | None, record: HeldOut | None = None
) -> tuple[TrainingData, pd.DataFrame | None]:
    """The rows to learn from, and those that are held out, with their target.

    A change to any cell deals the rows anew, so for a tree that has learnt from them a `record` says which they were.
    """
    if share is None:
        return whole, None
    if record is None:
        training, X, y = hold_out(whole, share)
    else:
        held = np.unpackbits(np.frombuffer(base64.b64decode(record["rows"]), np.uint8), count=len(whole.y)) == 1
        training, X, y = replace(whole, X=whole.X[~held], y=whole.y[~held]), whole.X[held], whole.y[held]
    return training, X.assign(**{str(y.name): y})


def record_of(whole: TrainingData, validation: pd.DataFrame | None) -> HeldOut | None:
    """Which rows are held out. With frequencies there is no saying, as one row may be on both sides."""
    if validation is None or whole.table.frequency is not None:
        return None
    rows = np.packbits(whole.X.index.isin(validation.index)).tobytes()
    return {"rows": base64.b64encode(rows).decode(), "targets": _digest(whole)}


def if_it_fits(record: HeldOut | None, whole: TrainingData) -> HeldOut | None:
    """The record, if the table still has the same targets in the same order, and so presumably the same rows."""
    return record if record and record.get("targets") == _digest(whole) else None


def _digest(whole: TrainingData) -> str:
    return hashlib.sha256(np.ascontiguousarray(whole.table.y, "<f8").tobytes()).hexdigest()


def labelled(tree: Tree, path: str, options: FileOptions) -> pd.DataFrame:
    """A file's rows with the target, and with the columns that the tree does not test yet."""
    rows = labelled_rows(tree, read_data(path, options, tree))
    return rows.assign(**{tree.target: as_classes(rows[tree.target])}) if tree.classes else rows


def rows_for_script(
    data: str, like: Any, held_out_as: str | None, options: Options
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """What `graphtree.cli.read_rows` gives."""
    for name in options.keys() - parameters().keys():
        raise unknown("option", name, parameters())
    whole = whole_table(data, options, getattr(like, "tree_", like), group_of(TreeOptions, options).settings())
    work = read_work(held_out_as) if held_out_as else None
    if held_out_as and not if_it_fits(work and work.held_out, whole):
        raise GraphtreeError(f"No work that is saved with {held_out_as!r} held out rows of this table.")
    training, validation = parted(whole, options.get("holdout"), work and work.held_out)
    cells = spare_cells(data, options, getattr(like, "tree_", like))
    rows = joined(training.X, cells).assign(**{str(training.y.name): training.y})
    return rows, None if validation is None else joined(validation, cells)


def spare_cells(data: str, options: Options, tree: Tree | None) -> pd.DataFrame:
    """The ignored columns, to measure and to group by. A tree that would take one for a feature does not get it."""
    reading = group_of(FileOptions, options)
    if tree is None or tree.algorithm is not None:
        with suppress(GraphtreeError):  # A column may be ignored because it cannot be read.
            return ignored_cells(data, reading, {*map(tidy, reading.ignore or ())} - {*(tree.features if tree else ())})
    return pd.DataFrame()


def preamble(data: str, options: Options, training: TrainingData, model: str | None, limits: Options) -> str:
    """The Python that makes the editor, from a fit or else from a `model`. `limits` are parameters of its tree."""
    target, reading = str(training.y.name), group_of(FileOptions, options)
    like = ["like=tree"] * bool(model)
    of_rows = given(group_of(TargetOptions, options)) | {"target": target} | given(reading)
    of_rows |= {name: options[name] for name in (*_OF_THE_HOLDOUT, "held_out_as") if name in options}
    if training.settings.random_state and "holdout" in options:
        of_rows["random_state"] = training.settings.random_state
    lines = ["import graphtree", "from graphtree.cli import read_rows", ""]
    if model:
        lines += [f"tree = graphtree.load({model!r})", *[_call("tree.set_params", [], limits)] * bool(limits)]
    else:
        lines += [
            _call(
                f"tree = graphtree.{training.table.outcome.estimator}", [], limits | training.table.outcome.parameters()
            )
        ]
    lines += [_call("rows, validation = read_rows", [repr(data), *like], of_rows)]
    lines += [f"X, y = rows.drop(columns={target!r}), rows[{target!r}]"]
    spare = [name for name in map(tidy, reading.ignore or ()) if name not in training.X]
    features = f"X.drop(columns={spare!r}, errors='ignore')" if spare else "X"
    if not model and (spare or "one_leaf" not in options):
        lines += [_call("tree.edit" if "one_leaf" in options else "tree.fit", [features, "y"], dict(training.roles))]
    lines += [_call("editor = tree.edit", ["X", "y", "validation=validation"], dict(training.roles))]
    if "validation" in options:
        arguments = [repr(options["validation"]), "like=tree"]
        lines += [_call("editor.validation, _ = read_rows", arguments, given(reading.for_validation()))]
    return "\n".join(lines) + "\n"


def _call(function: str, arguments: list[str], options: Options) -> str:
    given = [*arguments, *(f"{name}={value!r}" for name, value in options.items())]
    line = f"{function}({', '.join(given)})"
    return line if len(line) <= _WIDEST_LINE else f"{function}(\n" + "".join(f"    {each},\n" for each in given) + ")"
