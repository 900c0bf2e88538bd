"""The `graphtree` command. docs/command-line.md is its manual."""

import sys
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from graphtree.cli import process, terminal
from graphtree.errors import GraphtreeError, GraphtreeWarning

if TYPE_CHECKING:
    import pandas as pd


def main() -> int:
    process.prepare()
    return run(sys.argv[1:])


def read_rows(
    data: str, like: Any = None, held_out_as: str | None = None, **options: Any
) -> "tuple[pd.DataFrame, pd.DataFrame | None]":
    """Read a table as `graphtree edit` does, and hold out the same rows. The workbench's scripts start with this.

    Parameters
    ----------
    data : str
        The table's file.
    like : fitted tree, optional
        The model that the rows are for, as with `--model`.
    held_out_as : str, optional
        A model that the workbench saved. The same rows are held out, though cells have changed since.
    **options
        The command's options by their names in Python, such as `target="bad"` and `holdout=0.3`.

    Returns
    -------
    training : DataFrame
        The rows to learn from, with the target. Ignored columns are there too, to measure: drop them before a fit.
    validation : DataFrame or None
        The rows that `holdout` sets aside.
    """
    from graphtree.cli.edit_rows import rows_for_script

    return rows_for_script(data, like, held_out_as, options)


def run(arguments: Sequence[str]) -> int:
    """Carry out one command, and return its exit status."""
    import typer

    from graphtree.cli.commands import app

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", GraphtreeWarning)
            warnings.showwarning = lambda message, *_, **__: terminal.tell(f"Warning: {terminal.with_hint(message)}")
            command = typer.main.get_command(app)
            return int(command.main(list(arguments) or ["--help"], "graphtree", standalone_mode=False) or 0)
    except typer.TyperException as error:
        name = getattr(getattr(error, "ctx", None), "command_path", "graphtree")
        terminal.tell(f"Error: {error.format_message()}", f"Try '{name} --help'.")
        return error.exit_code
    except GraphtreeError as error:
        terminal.tell(f"Error: {terminal.with_hint(error)}")
    except MemoryError:
        terminal.tell("Error: Out of memory. Use fewer rows or columns, or a smaller tree.")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        terminal.tell(
            f"Error: Unexpected {type(error).__name__}: {error}",
            "To see where, run the command as 'python -X dev -m graphtree ...'.",
        )
    return 1
