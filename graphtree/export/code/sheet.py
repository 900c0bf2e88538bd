"""Formulas for the cells of a workbook. A file holds them in English, and each locale shows them its own way."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from graphtree.export.code.excel import Excel
from graphtree.export.leaf_values import LeafColumn
from graphtree.io.writing import ROW_MARK, Formula
from graphtree.limits import check_limit
from graphtree.tree import Tree

_MOST_CHARACTERS = 200_000_000  # XlsxWriter holds every cell's formula in memory, several times over.
_TEXT_OR_NEWER_FUNCTION = re.compile(r'("[^"]*")|\b(?=(?:IFNA|UNICHAR)\()')


def formula_cells(
    tree: Tree, column: LeafColumn, positions: Mapping[str, int], results: Iterable[Any]
) -> list[Formula]:
    """A formula for each row, with its result. `positions` are those of the tested columns in the sheet."""
    references = {name: xl_col_to_name(position) + ROW_MARK for name, position in positions.items()}
    text = as_stored(Excel(tree, column, references).formula())
    cells = [Formula(text, result) for result in results]
    advice = "Write fewer rows, and fill the formula down in the sheet."
    check_limit(len(text) * len(cells), _MOST_CHARACTERS, "characters of formulas", advice)
    return cells


def as_stored(formula: str) -> str:
    """A file has a prefix on each function that is newer than Excel 2007."""
    return _TEXT_OR_NEWER_FUNCTION.sub(lambda found: found[1] or "_xlfn.", formula)
