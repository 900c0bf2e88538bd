"""Opening a workbench on a table: on a new tree, on a saved model, or on saved work with its history."""

from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from graphtree.cli.edit_options import Options, group_of
from graphtree.cli.edit_rows import if_it_fits, labelled, parted, preamble, record_of, spare_cells, whole_table
from graphtree.cli.inputs import TrainingData, open_with_parameters
from graphtree.cli.options import FileOptions, TreeOptions, given, refuse_unused
from graphtree.cli.policy import joined, typed_measures
from graphtree.cli.policy_options import MeasureOptions
from graphtree.cli.terminal import tell, working
from graphtree.errors import GraphtreeError, prefixing_errors
from graphtree.io.spellings import tidy
from graphtree.language import find_language
from graphtree.learning.fitting import fit_tree
from graphtree.learning.settings import Settings
from graphtree.queries.sample import Sample
from graphtree.queries.summaries import leaf_figure
from graphtree.table import as_frame
from graphtree.tree import Tree, edit_of
from graphtree.workbench import InteractiveEditor
from graphtree.workbench.handler import Origin, Workbench
from graphtree.workbench.phrases import Words
from graphtree.workbench.saving import HeldOut, ModelFile, SavedWork, copy_path, keep_copy, seen_from, work_path
from graphtree.workbench.work import gathering_warnings

# A saved model has settled these.
_OF_THE_FIT = ("algorithm", "criterion", "costs", "positive", "monotonic_cst", "categorical_features", "keep_features")


def new_work(data: str, save: str, options: Options) -> Workbench:
    """A workbench on the tree that the options ask for. It does not write over a file that is there."""
    return _open(data, ModelFile(save, SavedWork(Path(data).name, options)), options.get("model"))


def resumed_work(data: str, save: str, work: SavedWork) -> Workbench:
    """A workbench on the tree in the file, with the history that its edits give when they are made again."""
    file = ModelFile(save, work, is_opened=True)
    wanted = open_with_parameters(save)[0].records()[1:]
    # Another table, another starting model or another version of graphtree may not lead to the same tree.
    with suppress(GraphtreeError):
        workbench = _open(data, file, _start_of(file), note="resumed")
        with working("Making the edits again"):
            workbench.replay(work.steps)
        steps = workbench.history.steps
        for position in sorted(range(len(steps)), key=lambda each: abs(each - work.position)):
            if steps[position].tree.records()[1:] == wanted:
                workbench.history.go_to(position)
                return workbench
    return work_from_file(data, save, work.options, work.held_out, note="history_lost")


def work_from_file(
    data: str, save: str, options: Options, held_out: HeldOut | None = None, note: str = ""
) -> Workbench:
    """A workbench on the tree in the file, with a new history. That starts from a copy, which the script can load."""
    work = SavedWork(Path(data).name, options, copy_path(save).name, held_out)
    workbench = _open(data, ModelFile(save, work, is_opened=True), save, note or "from_file")
    keep_copy(save)
    return workbench


def _start_of(file: ModelFile) -> str | None:
    """The model that a file's history starts from, if it does not start from a fit."""
    if file.work.start is None:
        return file.work.options.get("model")
    return seen_from(Path.cwd(), work_path(file.path).parent / file.work.start)


def _open(data: str, file: ModelFile, model: str | None, note: str = "") -> Workbench:
    """A workbench on the first tree of a history: that of `model`, or else a fit. `note` is a phrase."""
    options = file.work.options
    with gathering_warnings(and_show=True) as warnings:
        tree, settings, chosen = _start(model, group_of(TreeOptions, options))
        whole = whole_table(data, options, tree, settings)
        record = if_it_fits(file.work.held_out, whole) if file.work.start else None
        training, validation = parted(whole, options.get("holdout"), record)
        doubt = _doubt(tree, training, whole) if tree and validation is not None and not record else None
        if doubt == "rows_seen":
            training, validation = whole, None
            options = {name: value for name, value in options.items() if name != "holdout"}
        editor = _editor(data, tree, training, validation, options)
    if not file.work.start and not doubt:
        file.work = file.work._replace(held_out=record_of(whole, validation))

    words = Words(find_language(settings.language))
    told = {key: words.say(key, file=Path(file.path).name, copy=file.work.start) for key in (note, doubt) if key}
    passing = told.pop("resumed", "")
    tell(*told.values())
    limits = {name: getattr(training.settings, name) for name in chosen}
    start = _start_of(file)
    kept = {"held_out_as": start} if record else {}  # The record came with the copy that the history starts from.
    script = preamble(data, options | kept, training, start, limits)
    # What the fit warned of was read on the first day.
    remarks = [*told.values(), *([] if passing else map(words.reworded, warnings))]
    workbench = editor.workbench(Origin("" if data == "-" else file.work.table, file, script, passing, remarks))
    names = [*training.X, training.table.target, *map(tidy, options.get("ignore", ()))]
    typed = typed_measures(group_of(MeasureOptions, options), names, workbench.tree.outcome, words.language)
    new = {each.name: each.definition for each in typed if each not in workbench.tree.measures}
    if new and note not in ("resumed", "history_lost"):  # A history has them as its first step.
        workbench.replay([[edit_of("measure", **new)]])
    return workbench


def _start(model: str | None, growing: TreeOptions) -> tuple[Tree | None, Settings, list[str]]:
    """The saved tree if there is one, the settings, and the names of those that the options set.

    They take the place of a model's own, as limits for `grow`.
    """
    options, chosen = given(growing), growing.settings()
    if model is None:
        return None, chosen, list(options)
    tree, saved = open_with_parameters(model)
    if tree.algorithm is not None:
        settled = {name: options.pop(name) for name in _OF_THE_FIT if name in options}
        others = {name: value for name, value in settled.items() if not _agree(getattr(chosen, name), saved.get(name))}
        refuse_unused("a new tree, not a saved one", **others)
    known = {field.name: saved[field.name] for field in fields(Settings) if field.name in saved}
    return tree, Settings(**known | {name: getattr(chosen, name) for name in options}), list(options)


def _agree(typed: object, saved: object) -> bool:
    """Whether an option says what the model has, whose classes need not be text."""
    if isinstance(typed, dict) and isinstance(saved, dict):
        return typed == {str(key): value for key, value in saved.items()}
    return str(typed).lower() == str(saved).lower()


def _editor(
    data: str, tree: Tree | None, training: TrainingData, validation: Any, options: Options
) -> InteractiveEditor:
    settings = training.settings
    trees = [tree or fit_tree(training.table, replace(settings, max_depth=0) if "one_leaf" in options else settings)]
    cells = spare_cells(data, options, trees[0])
    if "validation" in options:
        reading = group_of(FileOptions, options).for_validation()
        with prefixing_errors("The validation rows"):
            validation = labelled(trees[0], options["validation"], reading)
        validation = joined(validation, spare_cells(options["validation"], given(reading), trees[0]))
    elif validation is not None:
        validation = joined(validation, cells)
    with working("Counting the rows"):
        rows = joined(training.X, cells), training.y, training.roles
        return InteractiveEditor(lambda: trees[-1], trees.append, settings, trees[0].task, *rows, validation)


def _doubt(tree: Tree, training: TrainingData, whole: TrainingData) -> str | None:
    """The phrase for why the held-out rows may not be new to a saved tree, by the rows that it counts in each leaf.

    One that counts just the training rows has not seen the others. One whose rows could all be the table's has.
    """
    counted = leaf_figure(tree, "rows")
    if np.isnan(counted).any():  # It was written by hand.
        return None
    with gathering_warnings():
        samples = [Sample(tree, as_frame(each.X), each.y, each.roles) for each in (training, whole)]
    in_training, in_table = (sample.tally(tree.leaves).rows for sample in samples)
    if np.allclose(counted, in_training):
        return None
    return "rows_seen" if (counted <= in_table + 1e-6).all() else "rows_maybe_seen"
