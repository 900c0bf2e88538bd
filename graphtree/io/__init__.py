"""Tables from files, as people really save them. docs/files.md gives the rules."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from graphtree.errors import warn
from graphtree.files import PathLike
from graphtree.io.cells import Reading
from graphtree.io.frames import read_row
from graphtree.io.sources import read_file
from graphtree.io.writing import check_output_path, csv_text, write_table

__all__ = ["Reading", "check_output_path", "csv_text", "read_file", "read_row", "read_table", "write_table"]


def read_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    like: Any = None,
    header_line: int | None = None,
    skip_rows: Iterable[int] = (),
    keep_rows: Iterable[int] = (),
    ignore: Iterable[str] = (),
    text_columns: Iterable[str] = (),
    number_columns: Iterable[str] = (),
    order: Mapping[str, Sequence[Any] | None] | None = None,
    missing: Iterable[Any] | Mapping[str | None, Iterable[Any]] = (),
    decimal: Literal[".", ","] | None = None,
    day_first: bool | None = None,
    year_first: bool | None = None,
) -> pd.DataFrame:
    """Read a CSV, Excel, ODS, Parquet, JSON Lines, ARFF, SAS, Stata or SPSS file, as people really save them.

    Whatever is skipped, merged or assumed is told in a GraphtreeWarning. Whatever is ambiguous raises a
    GraphtreeError, which names the option that settles it.

    Parameters
    ----------
    path : str or Path
        The file, which may be compressed, or "-" for standard input.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0.
    sep : str, optional
        The character between cells, "tab", or "space" for runs of spaces.
    encoding : str, optional
        A text file's encoding, such as "gbk".
    like : fitted tree, optional
        Each column is read as that tree knows it.
    header_line : int, optional
        The line of column names, counted from 1. 0 if there is none.
    skip_rows, keep_rows : list of int, optional
        Lines to leave out, and lines that are data though they look like totals, units or notes. They count from 1,
        as an editor or spreadsheet shows them, and -1 is the last.
    ignore : list of str, optional
        Columns to leave out.
    text_columns : list of str, optional
        Columns to keep as text, with no spellings merged.
    number_columns : list of str, optional
        Columns to read as numbers. Any other cell in them is missing.
    order : dict, optional
        Ordered categories, as in `{"grade": ["A", "B", "C"]}`. `{"grade": None}` takes the natural sort order,
        in which `A2` comes before `A10`.
    missing : list or dict, optional
        Codes that mean missing, in every column, or by column as in `{"income": [-1]}`.
    decimal : {".", ","}, optional
        The decimal mark, for numbers such as `1,234` that read in two ways.
    day_first, year_first : bool, optional
        Whether `01/02/2024` is 1 February, and whether `24/01/31` is in 2024.

    Returns
    -------
    DataFrame
        Numbers and dates are typed, and missing cells are NaN.

    Examples
    --------
    >>> read_table("docs/examples/penguins.csv").shape
    (344, 8)
    """
    reading = read_file(**locals())
    for note in reading.notes:
        warn(note)
    if reading.weights in reading.frame and like is None:
        warn(f"Column {reading.weights!r} holds the rows' weights. Fit with sample_weight={reading.weights!r}.")
    return reading.frame
