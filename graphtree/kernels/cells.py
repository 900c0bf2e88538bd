"""A table of floats as kernels read it."""

from typing import Annotated, NamedTuple

import numpy as np

from graphtree.arrays import Floats, Layout
from graphtree.kernels.compiling import Kernel, inlined


class Cells(NamedTuple):
    """One type for row-major and column-major tables, so that each kernel compiles once and nothing is copied."""

    flat: Annotated[Floats, Layout("float64", readonly=True)]
    row_step: int
    column_step: int


def cells_of(values: Floats) -> Cells:
    if not values.flags.forc or not values.flags.aligned:
        values = np.array(values, order="F")
    flat = values.ravel(order="K").view()
    flat.flags.writeable = False
    rows, columns = values.shape
    return Cells(flat, columns, 1) if values.flags.c_contiguous else Cells(flat, 1, rows)


@inlined
def cell(cells: Cells, row: int, column: int) -> float:
    return cells.flat[np.uint64(row * cells.row_step + column * cells.column_step)]


@Kernel
def widen_extremes(cells: Cells, lows: Floats, highs: Floats) -> None:
    """Take each run of `len(lows)` cells into the least and greatest so far. A NaN stays, once met."""
    for start in range(0, len(cells.flat), len(lows)):
        run = cells.flat[start : start + len(lows)]
        for i in range(len(run)):
            lows[i] = run[i] if (run[i] < lows[i]) | (run[i] != run[i]) else lows[i]
            highs[i] = run[i] if (run[i] > highs[i]) | (run[i] != run[i]) else highs[i]
