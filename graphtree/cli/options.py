"""Options that several commands share. Each is named after its parameter in Python."""

import csv
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Annotated, Any, Literal

import typer

from graphtree.errors import GraphtreeError
from graphtree.kernels.criteria import CRITERIA
from graphtree.language import LanguageCode
from graphtree.learning.settings import ALGORITHMS, PRUNINGS, Settings


def option(metavar: str, text: str, *names: str, panel: str | None = None, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar or " ", help=text, rich_help_panel=panel, show_default=False, **more)


def argument(metavar: str, text: str) -> Any:
    return typer.Argument(metavar=metavar, help=text, show_default=False)


_reading = functools.partial(option, panel="Reading the data")
_roles = functools.partial(option, panel="What a row is")
_learning = functools.partial(option, panel="Growing the tree")
_scoring = functools.partial(option, panel="Scoring the tree")
_drawing = functools.partial(option, panel="The picture")

Data = Annotated[str, argument("DATA", "A CSV, Excel, Parquet or other table, or - for standard input.")]
Model = Annotated[str, argument("MODEL", "A file from 'graphtree fit --save', or from save() in Python.")]
Validation = Annotated[
    str | None, _scoring("FILE", "A table with the target, whose figures are shown beside those of training.")
]
Holdout = Annotated[
    float | None, _scoring("SHARE", "Set this share of the rows aside, such as 0.2, and validate on them.")
]
Table = Annotated[str | None, option("NAME", "For SQL: the table to select from. By default, data.")]
Dialect = Annotated[
    str | None, option("NAME", "For SQL: sqlite (the default), duckdb, postgres, mysql, tsql or spark.")
]
ModelLanguage = Annotated[LanguageCode | None, option("en|zh", "The language of the results. By default, the model's.")]
Style = Annotated[
    Literal["flowchart", "circles"] | None,
    _drawing("STYLE", "flowchart (the default): decisions are rectangles. circles: they are circles."),
]


@dataclass(frozen=True)
class CellOptions:
    """The options of `read_table` that say what a cell means."""

    missing: Annotated[
        list[str] | None, _reading("[COLUMN=]CODE", "A code that means missing, in one column or all. Repeatable.")
    ] = None
    decimal: Annotated[str | None, _reading("MARK", "The decimal mark: '.' or ','.")] = None
    day_first: Annotated[bool | None, _reading("", "Whether 01/02/2024 is 1 February.")] = None
    year_first: Annotated[bool | None, _reading("", "Whether 24/01/31 is in 2024.")] = None

    def parameters(self) -> dict[str, Any]:
        codes: dict[str | None, list[str]] = {}
        for word in self.missing or []:
            column, _, code = word.rpartition("=")
            codes.setdefault(column or None, []).append(code if column else word)
        return given(self) | {"missing": codes}


@dataclass(frozen=True)
class FileOptions(CellOptions):
    """The options of `read_table`."""

    sheet: Annotated[str | None, _reading("NAME", "The workbook's sheet.")] = None
    sep: Annotated[str | None, _reading("CHAR", "The character between cells, 'tab' or 'space'.")] = None
    encoding: Annotated[str | None, _reading("NAME", "Such as gbk or cp1250.")] = None
    header_line: Annotated[int | None, _reading("LINE", "The line of column names, from 1. 0 if there is none.")] = None
    skip_rows: Annotated[list[int] | None, _reading("LINE", "A line to leave out. -1 is the last. Repeatable.")] = None
    keep_rows: Annotated[list[int] | None, _reading("LINE", "A line that only looks like totals. Repeatable.")] = None
    ignore: Annotated[list[str] | None, _reading("COLUMN", "A column to leave out. Repeatable.")] = None
    text_columns: Annotated[list[str] | None, _reading("COLUMN", "A column to keep as text. Repeatable.")] = None
    number_columns: Annotated[
        list[str] | None, _reading("COLUMN", "A column of numbers, whose other cells are missing. Repeatable.")
    ] = None
    order: Annotated[
        list[str] | None,
        _reading("COLUMN[=A,B,C]", "An ordered category: as listed, or in natural sort order. Repeatable."),
    ] = None

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"order": _orders(self.order or [])}

    def for_validation(self) -> "FileOptions":
        """The options that hold for a second file too. Lines are numbered for one, and the tree knows the orders."""
        return replace(self, skip_rows=None, keep_rows=None, order=None)


@dataclass(frozen=True, kw_only=True)
class RoleOptions:
    """What a row is."""

    weight: Annotated[str | None, _roles("COLUMN", "How much each row matters: a survey weight, or an amount.")] = None
    frequency: Annotated[str | None, _roles("COLUMN", "How many observations each row stands for.")] = None
    groups: Annotated[str | None, _roles("COLUMN", "Rows with the same value here are not independent.")] = None
    exposure: Annotated[str | None, _roles("COLUMN", "The target is a count out of this: predict its rate.")] = None
    event: Annotated[str | None, _roles("COLUMN", "The target is a time, and this is 1 if it ended in the event.")] = (
        None
    )
    treatment: Annotated[str | None, _roles("COLUMN", "Each row's arm: predict the effect on the target.")] = None

    def roles(self) -> dict[str, str]:
        """The columns, by each role's name in Python."""
        named = {each.name: getattr(self, each.name) for each in fields(RoleOptions)}
        return {{"weight": "sample_weight"}.get(role, role): name for role, name in without_none(named).items()}


@dataclass(frozen=True, kw_only=True)
class TargetOptions(RoleOptions):
    target: Annotated[str | None, option("COLUMN", "The column to predict. By default, the last.")] = None
    regression: Annotated[
        bool | None, option("", "Predict a number, not a class. By default, if the target holds amounts.")
    ] = None
    poisson: Annotated[bool | None, option("", "The target is a count, with no --exposure.", "--poisson")] = None
    control: Annotated[str | None, _roles("VALUE", "The arm of --treatment that is the control. By default, 0.")] = None


@dataclass(frozen=True)
class TreeOptions:
    """The estimators' parameters."""

    algorithm: Annotated[str | None, _learning("NAME", f"{', '.join(ALGORITHMS)}. By default, auto.")] = None
    criterion: Annotated[str | None, _learning("NAME", f"{', '.join(CRITERIA)}.")] = None
    max_depth: Annotated[int | None, _learning("N", "The most decisions on a path.")] = None
    max_leaf_nodes: Annotated[int | None, _learning("N", "The most leaves.")] = None
    min_samples_split: Annotated[float | None, _learning("N", "The fewest rows to split, or under 1 a share.")] = None
    min_samples_leaf: Annotated[float | None, _learning("N", "The fewest rows in a leaf, or under 1 a share.")] = None
    pruning: Annotated[str | None, _learning("NAME", f"{', '.join(PRUNINGS)}.")] = None
    confidence: Annotated[
        float | None, _learning("X", f"For pessimistic pruning: lower prunes more. By default, {Settings.confidence}.")
    ] = None
    cp: Annotated[
        float | None, _learning("X", f"For cost-complexity pruning: higher prunes more. By default, {Settings.cp}.")
    ] = None
    alpha: Annotated[
        float | None, _learning("P", f"For chaid: the greatest p-value of a split. By default, {Settings.alpha}.")
    ] = None
    alpha_merge: Annotated[
        float | None, _learning("P", f"For chaid: categories merge above it. By default, {Settings.alpha_merge}.")
    ] = None
    costs: Annotated[
        list[str] | None,
        _learning("CLASS=N", "The cost of missing a class, as in bad=5. Repeatable. Or 'balanced'.", "--cost"),
    ] = None
    positive: Annotated[str | None, _learning("CLASS", "The event, of two classes: rank rows by its rate.")] = None
    monotonic_cst: Annotated[
        list[str] | None,
        _learning(
            "COLUMN=up|down", "The rate, or the mean, only rises or only falls with it. Repeatable.", "--monotonic"
        ),
    ] = None
    categorical_features: Annotated[
        list[str] | None, _learning("COLUMN", "A number column to read as categories. Repeatable.")
    ] = None
    keep_features: Annotated[
        list[str] | None, _learning("COLUMN", "A column that only looks like an identifier. Repeatable.")
    ] = None
    random_state: Annotated[int | None, _learning("N", "Seeds the folds. By default, 0.")] = None
    n_jobs: Annotated[int | None, _learning("N", "Threads. By default, one for each core.")] = None
    language: Annotated[LanguageCode | None, option("en|zh", "The language of the results: English or Chinese.")] = None

    def settings(self) -> Settings:
        parameters = given(self)
        parameters["costs"] = _costs(self.costs or [])
        parameters["monotonic_cst"] = _directions(self.monotonic_cst or [])
        return Settings(**parameters)


@dataclass(frozen=True)
class ScoreOptions:
    """Which rows a new tree is scored on."""

    folds: Annotated[
        int | None, _scoring("N", "Folds of cross-validation, or 0 for no score. By default, 10 for a small table.")
    ] = None
    validation: Validation = None
    holdout: Holdout = None

    def __post_init__(self) -> None:
        if self.folds is not None and self.folds < 2 and self.folds != 0:
            raise typer.BadParameter(f"give 2 or more, or 0 for no score, not {self.folds}.", param_hint="--folds")
        if self.holdout is not None and not 0 < self.holdout < 1:
            raise typer.BadParameter(f"give a share between 0 and 1, not {self.holdout:g}.", param_hint="--holdout")
        if self.holdout is not None and self.validation is not None:
            raise typer.BadParameter("give it or --validation, not both.", param_hint="--holdout")


@dataclass(frozen=True)
class PictureOptions:
    """The options of `draw` that need no fitted tree to choose."""

    style: Style = None
    direction: Annotated[
        Literal["TB", "LR"] | None,
        _drawing("TB|LR", "Top to bottom, or left to right. By default, what fits.", case_sensitive=False),
    ] = None
    title: Annotated[str | None, _drawing("TEXT", "The heading. '' leaves it out.")] = None
    impurity: Annotated[bool | None, _drawing("", "Show each node's impurity and gain.", "--impurity")] = None


def given(group: object) -> dict[str, Any]:
    """The options of a group that the user gave."""
    return without_none(vars(group))


def without_none(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def refuse_unused(needs: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise GraphtreeError(f"--{name.replace('_', '-')} would be ignored: it needs {needs}.")


def _costs(words: list[str]) -> dict[str, float] | str | None:
    if words == ["balanced"]:
        return "balanced"
    costs: dict[str, float] = {}
    for word in words:
        label, _, number = word.rpartition("=")
        try:
            cost = float(number)
        except ValueError:
            label = ""
        if not label.strip():
            raise GraphtreeError(f"--cost takes a class and a number, as in bad=5, or 'balanced' alone, not {word!r}.")
        if costs.setdefault(label.strip(), cost) is not cost:
            raise GraphtreeError(f"--cost gives class {label!r} twice.")
    return costs or None


def _orders(words: list[str]) -> dict[str, list[str] | None]:
    """The list is a line of CSV, so a category that holds a comma goes in double quotes."""
    orders: dict[str, list[str] | None] = {}
    for word in words:
        name, sign, listed = word.partition("=")
        if name in orders:
            raise GraphtreeError(f"--order gives column {name!r} twice.")
        orders[name] = next(csv.reader([" ".join(listed.splitlines())], skipinitialspace=True)) if sign else None
    return orders


def _directions(words: list[str]) -> dict[str, int] | None:
    directions: dict[str, int] = {}
    for word in words:
        column, _, way = word.rpartition("=")
        if not column.strip() or (direction := {"up": 1, "down": -1}.get(way.strip().lower())) is None:
            raise GraphtreeError(f"--monotonic takes a column and up or down, as in rate=up, not {word!r}.")
        if directions.setdefault(column.strip(), direction) != direction:
            raise GraphtreeError(f"--monotonic gives column {column!r} both ways.")
    return directions or None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each dataclass parameter as options, and gathers them again for the command."""
    own = inspect.signature(command).parameters.values()
    kinds: dict[str, Any] = {each.name: each.annotation for each in own if is_dataclass(each.annotation)}
    groups = {name: inspect.signature(kind).parameters for name, kind in kinds.items()}

    @functools.wraps(command)
    def gathering(**values: Any) -> None:
        for group, names in groups.items():
            values[group] = kinds[group](**{name: values.pop(name) for name in names})
        command(**values)

    flat = [field for each in own for field in groups.get(each.name, {each.name: each}).values()]
    gathering.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])  # type: ignore[attr-defined]
    gathering.__annotations__ = {each.name: each.annotation for each in flat}
    return gathering
