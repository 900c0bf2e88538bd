"""The commands that need a saved tree alone: `show` and `draw`."""

from collections.abc import Sequence
from typing import Any

from graphtree.cli.inputs import open_model, typed_row
from graphtree.cli.options import CellOptions
from graphtree.cli.outputs import check_outputs, save_picture, save_table
from graphtree.cli.reports import rules_report
from graphtree.cli.terminal import say
from graphtree.export.text import to_text
from graphtree.queries.rules import rules


def show(
    model: str,
    form: str,
    positive: str | None = None,
    output: str | None = None,
    table: str = "data",
    dialect: str = "sqlite",
    style: str = "flowchart",
) -> None:
    check_outputs([model], table=output)
    tree = open_model(model)
    if form == "text":
        say(to_text(tree))
    elif form == "sql":
        from graphtree.export.sql import to_sql

        say(to_sql(tree, table, dialect))
    elif form == "dot":
        from graphtree.drawing import to_dot

        say(to_dot(tree, style).rstrip("\n"))
    elif output is None:
        say(rules_report(tree, rules(tree, positive), positive))
    else:
        save_table(rules(tree, positive).reset_index(), output)


def draw(model: str, path: str, highlight: Sequence[str] | None, **options: Any) -> None:
    check_outputs([model], pictures=[path])
    tree = open_model(model)
    row = typed_row(tree, highlight, CellOptions()) if highlight else None
    save_picture(tree, path, highlight=row, **options)
