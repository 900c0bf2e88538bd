"""Opening a workbench on a table: on a new tree, on a saved model, or on saved work with its history."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd

from graphtree.cli.edit_options import Options, group_of
from graphtree.cli.inputs import (
    TrainingData,
    as_classes,
    hold_out,
    labelled_rows,
    open_with_parameters,
    read_data,
    read_training_data,
)
from graphtree.cli.options import FileOptions, TargetOptions, TreeOptions, given, refuse_unused
from graphtree.cli.terminal import tell, working
from graphtree.errors import GraphtreeError, prefixing_errors
from graphtree.io.spellings import tidy
from graphtree.language import find_language
from graphtree.learning.fitting import fit_tree
from graphtree.learning.settings import Settings
from graphtree.queries.sample import Sample
from graphtree.queries.summaries import leaf_figure
from graphtree.table import as_frame, training_table
from graphtree.tree import Tree
from graphtree.workbench import InteractiveEditor
from graphtree.workbench.handler import Origin, Workbench
from graphtree.workbench.phrases import Words
from graphtree.workbench.saving import ModelFile, SavedWork, keep_copy, work_path
from graphtree.workbench.work import gathering_warnings

# A saved model has settled these.
_OF_THE_FIT = ("algorithm", "criterion", "costs", "positive", "monotonic_cst", "categorical_features", "keep_features")


@dataclass(frozen=True)
class Opened:
    """An editor on the first tree of a history."""

    editor: InteractiveEditor
    held_out: str | None  # as `SavedWork` has it
    preamble: str
    remarks: list[str]


def new_work(data: str, save: str, options: Options) -> Workbench:
    """A workbench on the tree that the options ask for. It does not write over a file that is there."""
    opened = _open(data, options, options.get("model"), None)
    return _workbench(data, save, opened, SavedWork(Path(data).name, options), is_opened=False)


def resumed_work(data: str, save: str, work: SavedWork) -> Workbench:
    """A workbench on the tree in the file, with the history that its edits give when they are made again."""
    saved, _ = open_with_parameters(save)
    start = str(work_path(save).with_name(work.start)) if work.start else work.options.get("model")
    # Another table, another starting model or another version of graphtree may not lead to the same tree.
    with suppress(GraphtreeError, LookupError, TypeError):
        opened = _open(data, work.options, start, work.held_out)
        if _replayed(opened.editor, work, saved):
            return _workbench(data, save, opened, work, is_opened=True, note="resumed")
    return work_from_file(data, save, work.options, work.held_out, note="history_lost")


def work_from_file(data: str, save: str, options: Options, held_out: str | None = None, note: str = "") -> Workbench:
    """A workbench on the tree in the file, with a new history. That starts from a copy, which the script can load."""
    options = {name: value for name, value in options.items() if name != "model" or note}
    opened = _open(data, options, save, held_out)
    copy = keep_copy(save)
    opened = replace(
        opened, preamble=opened.preamble.replace(repr(save), repr(str(Path(save).with_name(copy.name))), 1)
    )
    work = SavedWork(Path(data).name, options, copy.name)
    return _workbench(data, save, opened, work, is_opened=True, note=note or "from_file")


def _workbench(data: str, save: str, opened: Opened, work: SavedWork, is_opened: bool, note: str = "") -> Workbench:
    file = ModelFile(save, work._replace(held_out=opened.held_out), is_opened)
    workbench = opened.editor.workbench()
    words = workbench.words
    if note:
        tell(note := words.say(note, file=Path(save).name, copy=work.start))
    remarks = [*map(words.reworded, opened.remarks), *([note] if work.start and not work.steps else [])]
    note = "" if note in remarks else note
    return opened.editor.workbench(Origin("" if data == "-" else work.table, file, opened.preamble, note, remarks))


def _replayed(editor: InteractiveEditor, work: SavedWork, saved: Tree) -> bool:
    """Make the edits again, and go to the step that has the saved tree. Whether one has."""
    history = editor.workbench().history
    with working("Making the edits again"), gathering_warnings():
        for edits in work.steps:
            for edit in edits:
                edit = dict(edit)
                method, arguments = edit.pop("method"), edit.pop("args")
                if edit.get("validation"):
                    edit["validation"] = editor.validation
                getattr(editor, method)(*([editor.validation] if method == "prune" else arguments), **edit)
    wanted = saved.records()[1:]
    for position in sorted(range(len(history.steps)), key=lambda each: abs(each - work.position)):
        if history.steps[position].tree.records()[1:] == wanted:
            history.go_to(position)
            return True
    return False


def _open(data: str, options: Options, model: str | None, known_held_out: str | None) -> Opened:
    goal, growing, reading = (group_of(kind, options) for kind in (TargetOptions, TreeOptions, FileOptions))
    with gathering_warnings(and_show=True) as remarks:
        if model is None:
            tree, whole = None, read_training_data(data, goal, growing.settings(), reading)
        else:
            tree, whole = _model_and_rows(model, data, goal, growing, reading)
        training, validation, held_out = whole, None, None
        if "holdout" in options:
            training, X, y = hold_out(whole, options["holdout"])
            validation = X.assign(**{str(y.name): y})
            held_out = hashlib.sha256(np.packbits(whole.X.index.isin(X.index))).hexdigest()
        if tree is not None and held_out not in (None, known_held_out) and (doubt := _doubt(tree, training, whole)):
            remarks.append(Words(find_language(whole.settings.language)).say(doubt))
            tell(remarks[-1])
            held_out = None
            if doubt == "rows_seen":
                training, validation = whole, None
        settings = training.settings
        trees = [
            tree or fit_tree(training.table, replace(settings, max_depth=0) if "one_leaf" in options else settings)
        ]
        if "validation" in options:
            with prefixing_errors("The validation rows"):
                validation = _rows_for(trees[0], options["validation"], reading.for_validation())
        with working("Counting the rows"):
            task = training.table.task
            editor = InteractiveEditor(
                lambda: trees[-1], trees.append, settings, task, training.X, training.y, None, validation
            )
    return Opened(editor, held_out, "", remarks)


def _doubt(tree: Tree, training: TrainingData, whole: TrainingData) -> str | None:
    """The phrase for why the held-out rows may not be new to a saved tree, by the rows that it counts in each leaf.

    One that counts just the training rows has not seen the others. One whose rows could all be the table's has.
    """
    counted = leaf_figure(tree, "rows")
    if np.isnan(counted).any():  # It was written by hand.
        return None
    with gathering_warnings():
        in_training, in_table = (Sample(tree, as_frame(each.X), each.y).rows for each in (training, whole))
    if np.allclose(counted, in_training):
        return None
    return "rows_seen" if (counted <= in_table + 1e-6).all() else "rows_maybe_seen"


def _model_and_rows(
    model: str, data: str, goal: TargetOptions, growing: TreeOptions, reading: FileOptions
) -> tuple[Tree, TrainingData]:
    """A saved tree and the rows to edit it on. The options take the place of its own, as limits for `grow`."""
    tree, saved = open_with_parameters(model)
    options, chosen = given(growing), growing.settings()
    if tree.algorithm is not None:
        settled = [name for name in _OF_THE_FIT if name in options]
        others = {name: options[name] for name in settled if not _agree(getattr(chosen, name), saved.get(name))}
        refuse_unused("a new tree, not a saved one", **others)
        options = {name: value for name, value in options.items() if name not in settled}
    if goal.target is not None and tidy(goal.target) != tree.target:
        raise GraphtreeError(f"The model predicts {tree.target!r}, so --target cannot be {goal.target!r}.")
    if goal.regression not in (None, not tree.classes):
        raise GraphtreeError(f"The model is a {tree.task} tree, and no option changes that.")
    parameters = saved | {name: getattr(chosen, name) for name in options if hasattr(chosen, name)}
    settings = Settings(
        **{field.name: parameters[field.name] for field in fields(Settings) if field.name in parameters}
    )
    X = _rows_for(tree, data, reading)
    y = X.pop(tree.target)
    return tree, TrainingData(X, y, training_table(X, y, tree.task), replace(settings, categorical_features=None))


def _agree(typed: object, saved: object) -> bool:
    """Whether an option says what the model has, whose classes need not be text."""
    if isinstance(typed, dict) and isinstance(saved, dict):
        return typed == {str(key): value for key, value in saved.items()}
    return str(typed).lower() == str(saved).lower()


def _rows_for(tree: Tree, path: str, options: FileOptions) -> pd.DataFrame:
    """A file's rows with the target, and with the columns that the tree does not test yet."""
    rows = labelled_rows(tree, read_data(path, options, tree))
    return rows.assign(**{tree.target: as_classes(rows[tree.target])}) if tree.classes else rows
