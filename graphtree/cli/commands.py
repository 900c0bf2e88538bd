"""The commands and their options. Each imports its work as it runs, so that `--help` answers at once."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import typer

from graphtree import __version__
from graphtree.cli.options import (
    CellOptions,
    Data,
    Dialect,
    FileOptions,
    Holdout,
    Model,
    ModelLanguage,
    PictureOptions,
    RoleOptions,
    ScoreOptions,
    Style,
    Table,
    TargetOptions,
    TreeOptions,
    Validation,
    argument,
    given,
    option,
    refuse_unused,
    with_groups,
    without_none,
)
from graphtree.cli.policy_options import By, MeasureOptions, PolicyOptions
from graphtree.cli.terminal import say

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})

_PICTURE_TYPES = ".png, .svg, .pdf, .html, .dot or .mmd"
_REPORT_TYPES = ".xlsx, .html or .pdf"
_TABLE_TYPES = ".csv, .tsv, .xlsx or .parquet"


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"graphtree {__version__}")
        raise typer.Exit


@app.callback()
def graphtree(
    version: Annotated[bool, option("", "Print the version.", "--version", callback=_print_version)] = False,
) -> None:
    """Decision trees that people can read, question and change.

    To start: graphtree fit data.csv --target COLUMN --draw tree.png
    """


@app.command()
@with_groups
def fit(
    data: Data,
    goal: TargetOptions,
    growing: TreeOptions,
    reading: FileOptions,
    picture: PictureOptions,
    scoring: ScoreOptions,
    policy: PolicyOptions,
    save: Annotated[str | None, option("MODEL", "Write the model to this file, as JSON.")] = None,
    draw: Annotated[list[str] | None, option("PICTURE", f"Write a {_PICTURE_TYPES} file. Repeatable.")] = None,
    report: Annotated[list[str] | None, option("FILE", f"Write a report: {_REPORT_TYPES}. Repeatable.")] = None,
    scheduler: Annotated[
        str | None, option("ADDRESS", "Fit Parquet files on the Dask cluster at this address.")
    ] = None,
) -> None:
    """Grow a tree from a table, and print it with its cross-validated score.

    DATA may also be a folder of Parquet files, or a pattern in quotes, of any size. That needs Dask.
    """
    if not draw:
        refuse_unused("--draw", **given(replace(picture, title=None) if report else picture))
    settings = growing.settings()
    from graphtree.cli import fit_commands

    outputs = fit_commands.Outputs(save, draw or [], report or [], picture)
    fit_commands.fit(data, goal, settings, reading, outputs, scoring, policy, scheduler)


@app.command()
@with_groups
def edit(
    data: Data,
    goal: TargetOptions,
    growing: TreeOptions,
    reading: FileOptions,
    measures: MeasureOptions,
    save: Annotated[str | None, option("MODEL", "Save every edit to this file. By default, beside DATA.")] = None,
    model: Annotated[str | None, option("MODEL", "Start from this model. By default, from a fit.", "--model")] = None,
    one_leaf: Annotated[bool, option("", "Start from one leaf.", "--one-leaf")] = False,
    validation: Validation = None,
    holdout: Holdout = None,
    port: Annotated[int, option("N", "The port to listen on, for this computer alone. By default, any free one.")] = 0,
    no_browser: Annotated[bool, option("", "Only print the address.", "--no-browser")] = False,
) -> None:
    """Grow and edit a tree by pointing, in a browser.

    With no options, a first screen asks for them. The same command goes on with the work that it saved.
    """
    if model is not None and one_leaf:
        raise typer.BadParameter("give it or --model, not both.", param_hint="--one-leaf")
    scoring = ScoreOptions(None, validation, holdout)
    from graphtree.cli import edit_command

    groups = (goal, growing, reading, scoring, measures)
    options = {name: value for group in groups for name, value in given(group).items()}
    options |= without_none({"model": model, "one_leaf": one_leaf or None})
    edit_command.edit(data, options, save, port, not no_browser)


@app.command()
@with_groups
def predict(
    model: Model,
    data: Data,
    reading: FileOptions,
    output: Annotated[str | None, option("FILE", f"Write a {_TABLE_TYPES} file instead.")] = None,
    probabilities: Annotated[bool, option("", "Add each class's probability.", "--probabilities")] = False,
    leaf: Annotated[bool, option("", "Add the id of each row's leaf.", "--leaf")] = False,
    path: Annotated[bool, option("", "Add the ids of the nodes that each row passes.", "--decision-path")] = False,
    shap: Annotated[bool, option("", "Add each column's SHAP value, and their base.", "--shap-values")] = False,
    formula: Annotated[
        bool, option("", "In an .xlsx file, write formulas that follow the cells.", "--formula")
    ] = False,
) -> None:
    """Print a table as CSV, with a column of predictions added, and one of any actions."""
    from graphtree.cli import model_commands

    model_commands.predict(model, data, reading, output, probabilities, leaf, path, shap, formula)


@app.command()
@with_groups
def evaluate(
    model: Model,
    data: Data,
    reading: FileOptions,
    roles: RoleOptions,
    policy: PolicyOptions,
    output: Annotated[
        str | None, option("FILE", f"Write the leaves, or else the groups or cut-offs, to a {_TABLE_TYPES} file.")
    ] = None,
    positive: Annotated[str | None, option("CLASS", "The class whose rate, lift and AUC to give.")] = None,
    language: ModelLanguage = None,
) -> None:
    """Score a model on a table, leaf by leaf, and check that the rows still look like those of training.

    That check needs no target.
    """
    from graphtree.cli import model_commands

    model_commands.evaluate(model, data, reading, roles, policy, output, positive, language)


@app.command()
@with_groups
def explain(
    model: Model,
    reading: CellOptions,
    cells: Annotated[list[str] | None, argument("COLUMN=VALUE...", "The row. COLUMN= is a missing value.")] = None,
    counterfactual: Annotated[
        bool, option("", "Also find the fewest changes that give another prediction.", "--counterfactual")
    ] = False,
    to: Annotated[str | None, option("VALUE", "The class, or the number, that those changes must reach.")] = None,
    fixed: Annotated[list[str] | None, option("COLUMN", "A column that they may not change. Repeatable.")] = None,
    language: ModelLanguage = None,
) -> None:
    """Say why one row gets its prediction."""
    from graphtree.cli import model_commands

    model_commands.explain(
        model, cells or [], reading, counterfactual or to is not None or bool(fixed), to, fixed or [], language
    )


@app.command()
def show(
    model: Model,
    form: Annotated[
        Literal["text", "rules", "sql", "dot", "python", "javascript", "excel"],
        option("FORMAT", "text (the default), rules, sql, dot, python, javascript or excel.", "--format"),
    ] = "text",
    positive: Annotated[str | None, option("CLASS", "For rules: the class whose rate and lift to give.")] = None,
    output: Annotated[str | None, option("FILE", f"For rules: write them to a {_TABLE_TYPES} file instead.")] = None,
    table: Table = None,
    dialect: Dialect = None,
    leaf: Annotated[bool | None, option("", "For SQL: add the id of each row's leaf.", "--leaf")] = None,
    probabilities: Annotated[
        bool | None, option("", "For SQL: add each class's probability.", "--probabilities")
    ] = None,
    style: Style = None,
    cell: Annotated[
        list[str] | None, option("COLUMN=CELL", "For excel: where a column is, as in age=B2. Repeatable.")
    ] = None,
    language: ModelLanguage = None,
    probability: Annotated[str | None, option("CLASS", "For excel: give this class's probability.")] = None,
) -> None:
    """Print a model as text, rules, SQL, DOT, code or a formula."""
    options: dict[str, dict[str, Any]] = {
        "rules": {"positive": positive, "output": output},
        "sql": {"table": table, "dialect": dialect, "leaf": leaf, "probabilities": probabilities},
        "dot": {"style": style},
        "excel": {"cell": cell, "probability": probability},
    }
    for other in options.keys() - {form}:
        refuse_unused(f"--format {other}", **options[other])
    if form not in ("text", "rules", "dot"):
        refuse_unused("--format text, rules or dot", language=language)
    from graphtree.cli import model_commands

    model_commands.show(model, form, language, **without_none(options.get(form, {})))


@app.command()
@with_groups
def draw(
    model: Model,
    path: Annotated[str, argument("PICTURE", f"A {_PICTURE_TYPES} file to write.")],
    picture: PictureOptions,
    reading: FileOptions,
    validation: Validation = None,
    max_depth: Annotated[int | None, option("N", "Levels to draw. Deeper nodes are folded.")] = None,
    root: Annotated[int, option("NODE", "The id of the node to start from.")] = 0,
    highlight: Annotated[
        list[str] | None, option("COLUMN=VALUE", "A cell of the row whose path stands out. Repeatable.")
    ] = None,
    language: ModelLanguage = None,
) -> None:
    """Draw a model as a flowchart."""
    if validation is None:
        refuse_unused("--validation", **given(reading))
    from graphtree.cli import model_commands

    model_commands.draw(
        model, path, highlight, validation, reading, language, max_depth=max_depth, root=root, **given(picture)
    )


@app.command()
@with_groups
def report(
    model: Model,
    path: Annotated[str, argument("OUTPUT", f"An {_REPORT_TYPES} file to write.")],
    reading: FileOptions,
    validation: Validation = None,
    positive: Annotated[str | None, option("CLASS", "The event to rank the segments by.")] = None,
    title: Annotated[str | None, option("TEXT", "The heading.")] = None,
    table: Table = None,
    dialect: Dialect = None,
    by: By = None,
    language: ModelLanguage = None,
) -> None:
    """Write a model's report: its picture, scores, segments, charts, settings and SQL."""
    if validation is None:
        refuse_unused("--validation", **given(reading), by=by)
    from graphtree.cli import model_commands

    options = {"positive": positive, "title": title, "table": table, "dialect": dialect}
    model_commands.report(model, path, validation, reading, language, by, **without_none(options))


@app.command()
@with_groups
def compare(
    model: Model,
    other: Annotated[str, argument("OTHER", "The model to compare it with.")],
    reading: FileOptions,
    data: Annotated[str | None, argument("[DATA]", "A table whose rows to count in each region.")] = None,
    output: Annotated[str | None, option("FILE", f"Write every region to a {_TABLE_TYPES} file.")] = None,
    language: ModelLanguage = None,
) -> None:
    """List, as rules, the regions where two models predict differently."""
    if data is None:
        refuse_unused("DATA", **given(reading))
    from graphtree.cli import model_commands

    model_commands.compare(model, other, data, reading, output, language)


@app.command()
@with_groups
def steps(
    data: Data,
    goal: TargetOptions,
    growing: TreeOptions,
    reading: FileOptions,
    output: Annotated[str | None, option("FILE", f"Write every score to a {_TABLE_TYPES} file instead.")] = None,
    every_cut: Annotated[bool, option("", "List each threshold or subset, not only the best.", "--every-cut")] = False,
) -> None:
    """Grow a tree, and print the working: every column's scores at each decision."""
    settings = growing.settings()
    from graphtree.cli import fit_commands

    fit_commands.steps(data, goal, settings, reading, output, every_cut)


@app.command()
@with_groups
def pruning_path(
    data: Data,
    goal: TargetOptions,
    growing: TreeOptions,
    reading: FileOptions,
    output: Annotated[str | None, option("FILE", f"Write a {_TABLE_TYPES} file instead.")] = None,
) -> None:
    """Print as CSV each tree that cost-complexity pruning can give: its cp, leaves and training error."""
    refuse_unused(
        "'graphtree fit'",
        pruning=growing.pruning,
        cp=growing.cp,
        confidence=growing.confidence,
        language=growing.language,
    )
    settings = growing.settings()
    from graphtree.cli import fit_commands

    fit_commands.pruning_path(data, goal, settings, reading, output)
