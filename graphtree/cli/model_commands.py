"""The commands that take a saved model: `predict`, `evaluate`, `explain`, `show`, `draw`, `report` and `compare`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphtree.cli.inputs import (
    open_model,
    open_with_parameters,
    other_columns,
    read_for,
    read_for_both,
    read_validation,
    typed_row,
    with_target,
)
from graphtree.cli.options import CellOptions, FileOptions, RoleOptions, given
from graphtree.cli.outputs import check_outputs, save_picture, save_report, save_table
from graphtree.cli.policy import stability_of, typed_measures, wants_cutoffs
from graphtree.cli.policy_options import PolicyOptions
from graphtree.cli.terminal import say, tell, working
from graphtree.cli.wording import changes_report, regions_report, rules_report
from graphtree.errors import GraphtreeError
from graphtree.export.text import to_text
from graphtree.io import csv_text
from graphtree.io.cells import Reading
from graphtree.io.spellings import tidy
from graphtree.learning.settings import Settings
from graphtree.queries.sample import Sample
from graphtree.queries.summaries import rules
from graphtree.table import as_frame
from graphtree.text import exact
from graphtree.tree import Routed, Tree, find_columns


def predict(
    model: str,
    data: str,
    options: FileOptions,
    output: str | None,
    probabilities: bool,
    leaf: bool,
    path: bool,
    shap: bool,
    formula: bool,
) -> None:
    check_outputs([model, data], table=output)
    if formula and not (output or "").lower().endswith(".xlsx"):
        raise GraphtreeError("--formula writes a workbook, so it needs --output with a name that ends in .xlsx.")
    if formula and (path or shap):
        raise GraphtreeError("No formula gives decision paths or SHAP values. Write those to another file.")
    tree = open_model(model)
    if probabilities and not tree.classes:
        raise GraphtreeError("--probabilities is for classes, and this is a regression tree.")
    reading = read_for(tree, data, options, tree.target)
    with working("Predicting"):
        routed = Routed(tree, reading.frame)
        added: list[tuple[str, Any]] = [("prediction", routed.predictions())]
        if probabilities:
            added += zip((f"probability {exact(label)}" for label in tree.classes), routed.outputs().T, strict=True)
        if tree.has_actions:
            added.append(("action", routed.actions()))
        if leaf:
            added.append(("leaf", routed.leaves()))
        if path:
            added.append(("decision path", _paths(tree, reading.frame)))
        if shap:
            added += _shap_columns(tree, reading.frame)
        table = _with_formulas(tree, reading, added, probabilities) if formula else _beside(reading.cells, added)
        text, notes = csv_text(table) if output is None else ("", [])
    tell(*notes)
    if output is None:
        say(text, end="")
    else:
        save_table(table, output)


def _with_formulas(tree: Tree, reading: Reading, added: Sequence[tuple[str, Any]], probabilities: bool) -> pd.DataFrame:
    """The tested columns are written as they were read, since a sheet reads text such as `1,200` by its locale."""
    from graphtree.export.code.sheet import formula_cells
    from graphtree.export.leaf_values import leaf_columns

    cells, positions = reading.cells, {}
    for feature, place in zip(tree.tested, find_columns(tree, as_frame(reading.frame), tree.tested), strict=True):
        read = reading.frame.iloc[:, place]
        positions[feature.name] = reading.names.index(str(read.name))
        in_utc = read.dt.tz_convert(None) if isinstance(read.dtype, pd.DatetimeTZDtype) else read
        cells.isetitem(positions[feature.name], in_utc.astype(object).to_numpy())
    columns = leaf_columns(tree, probabilities)
    return _beside(cells, [(name, formula_cells(tree, columns[name], positions, values)) for name, values in added])


def _paths(tree: Tree, frame: pd.DataFrame) -> list[str]:
    from graphtree.queries.decision_path import decision_path

    place = {node: place for place, (node, _) in enumerate(tree.walk())}
    return [
        " ".join(map(str, sorted(nodes, key=place.__getitem__))) for nodes in decision_path(tree, frame).tolil().rows
    ]


def _shap_columns(tree: Tree, frame: pd.DataFrame) -> list[tuple[str, Any]]:
    """The base and the tested columns' values, for each class or the event alone. Any other's value is 0."""
    from graphtree.queries.shap_values import expected_value, shap_values

    values = np.atleast_3d(shap_values(tree, frame))
    place = {name: place for place, name in enumerate(tree.features)}
    columns: list[tuple[str, Any]] = []
    for output, base in enumerate(np.atleast_1d(expected_value(tree))):
        if tree.positive is None or tree.classes[output] == tree.positive:
            of = f" for {exact(tree.classes[output])}" if tree.classes else ""
            columns.append((f"expected value{of}", base))
            columns += [(f"shap {each.name}{of}", values[:, place[each.name], output]) for each in tree.tested]
    return columns


def _beside(cells: pd.DataFrame, added: Sequence[tuple[str, Any]]) -> pd.DataFrame:
    """The user's columns and then ours, which give way if a name is taken."""
    taken = {tidy(str(name)).lower() for name in cells.columns}
    columns = {}
    for wanted, values in added:
        name = wanted
        while name.lower() in taken or name in columns:
            name += "_"
        if name != wanted:
            tell(f"The table has a column {wanted!r} already, so the new one is {name!r}.")
        columns[name] = values
    return pd.concat([cells, pd.DataFrame(columns, index=cells.index)], axis=1)


def evaluate(
    model: str,
    data: str,
    options: FileOptions,
    roles: RoleOptions,
    policy: PolicyOptions,
    output: str | None,
    positive: str | None,
    language: str | None,
) -> None:
    from graphtree.queries.evaluation import evaluation_of

    check_outputs([model, data], table=output)
    tree, parameters = open_with_parameters(model, language)
    columns = {role: tidy(name) for role, name in roles.roles().items()}
    reading = read_for(tree, data, options, roles=[*columns.values(), *(tree.features if given(policy) else ())])
    X, y = reading.frame.drop(columns=tree.target, errors="ignore"), None
    if tree.target not in reading.frame:
        tell(f"The table has no column {tree.target!r}, the target to score against.{other_columns(tree, reading)}")
    elif reading.frame[tree.target].notna().any():
        X = with_target(reading, tree.target)
        y = X.pop(tree.target)
    with working("Scoring"):
        sample = Sample(tree, as_frame(X), y, columns)
        typed = typed_measures(policy, sample.measured.names, tree.outcome, tree.language)
        if taken := [new.name for new in typed for old in tree.measures if new.name == old.name and new != old]:
            raise GraphtreeError(f"The model has another measure named {taken[0]!r}.")
        sample.measures = [*dict.fromkeys([*sample.measures, *typed])]
        evaluation = evaluation_of(sample, positive and tidy(positive), policy.by and tidy(policy.by))
    cutoffs = wants_cutoffs(policy, evaluation)
    if output is not None and (policy.by or policy.cutoffs):
        table = evaluation.breakdowns["by_group" if policy.by else "cutoffs"]
        save_table(table.frame().set_axis(pd.Index(table.labels, name=table.keys.name)).reset_index(), output)
    elif output is not None:
        leaves, gains = evaluation.leaves, evaluation.gains
        # Without `positive`, the gains are of another class than the leaves' rates.
        if gains is not None and evaluation.event == evaluation.positive:
            leaves = evaluation.leaves_with_gains().loc[gains.index]
        save_table(leaves.reset_index(), output)
    say(evaluation.text(tree.language("the file that --output writes"), cutoffs))
    if policy.stability:
        known = Settings(**{name: parameters[name] for name in Settings.__dataclass_fields__ if name in parameters})
        say(f"\n{stability_of(tree, X, y, columns, known)}")


def explain(
    model: str,
    words: Sequence[str],
    options: CellOptions,
    changes: bool,
    to: str | None,
    fixed: Sequence[str],
    language: str | None,
) -> None:
    from graphtree.queries.counterfactual import counterfactual
    from graphtree.queries.explanation import explain as explanation_of

    tree = open_model(model, language)
    row = typed_row(tree, words, options)
    paragraphs = [str(explanation_of(tree, row))]
    if changes:
        with working("Searching"):
            found = counterfactual(tree, row, to if to is None or tree.classes else _number(to), fixed)
        paragraphs.append(changes_report(tree, row, found))
    say("\n\n".join(paragraphs))


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise GraphtreeError(f"This is a regression tree, so --to takes a number, not {word!r}.") from None


def show(
    model: str,
    form: str,
    language: str | None,
    positive: str | None = None,
    output: str | None = None,
    table: str = "data",
    dialect: str = "sqlite",
    leaf: bool = False,
    probabilities: bool = False,
    style: str = "flowchart",
    cell: Sequence[str] = (),
    probability: str | None = None,
) -> None:
    check_outputs([model], table=output)
    tree = open_model(model, language)
    if form == "text":
        say(to_text(tree))
    elif form == "sql":
        from graphtree.export.sql import to_sql

        say(to_sql(tree, table, dialect, leaf=leaf, probabilities=probabilities))
    elif form == "dot":
        from graphtree.drawing import to_dot

        say(to_dot(tree, style).rstrip("\n"))
    elif form != "rules":
        from graphtree.export.code import to_code

        say(to_code(tree, form, _cells(cell) or None, probability).rstrip("\n"))
    elif output is None:
        say(rules_report(tree, rules(tree, positive), positive))
    else:
        save_table(rules(tree, positive).reset_index(), output)


def _cells(words: Sequence[str]) -> dict[str, str]:
    cells = {}
    for word in words:
        column, _, cell = word.rpartition("=")
        if not column or column in cells:
            raise GraphtreeError(f"--cell takes each column once, with its cell, as in age=B2, not {word!r}.")
        cells[column] = cell
    return cells


def draw(
    model: str,
    path: str,
    highlight: Sequence[str] | None,
    validation: str | None,
    reading: FileOptions,
    language: str | None,
    **options: Any,
) -> None:
    check_outputs([model, validation], pictures=[path])
    tree = open_model(model, language)
    row = typed_row(tree, highlight, CellOptions()) if highlight else None
    sample = None if validation is None else read_validation(tree, validation, reading)
    save_picture(tree, path, highlight=row, validation=sample, **options)


def report(
    model: str,
    path: str,
    validation: str | None,
    reading: FileOptions,
    language: str | None,
    by: str | None,
    **options: Any,
) -> None:
    check_outputs([model, validation], reports=[path])
    tree, parameters = open_with_parameters(model, language)
    sample = None if validation is None else read_validation(tree, validation, reading, by)
    save_report(tree, parameters, path, {"validation": validation}, validation=sample, by=by and tidy(by), **options)


def compare(
    model: str, other: str, data: str | None, options: FileOptions, output: str | None, language: str | None
) -> None:
    from graphtree.queries.comparison import compare as differences

    check_outputs([model, other, data], table=output)
    tree, other_tree = open_model(model, language), open_model(other)
    X = None if data is None else read_for_both(tree, other_tree, data, options)
    with working("Comparing"):
        regions = differences(tree, other_tree, X)
    if output is not None:
        save_table(regions, output)
    say(regions_report(regions, None if X is None else len(X), tree))
