"""Whatever users call a table, as named columns."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.errors import GraphtreeError, GraphtreeTypeError, listing
from graphtree.limits import MAX_COLUMNS, check_limit
from graphtree.table.values import check_writable


@dataclass(frozen=True)
class Frame:
    """A DataFrame, or a 2-D array of numbers, which is not copied into one."""

    data: pd.DataFrame | NDArray[Any]
    named: bool  # else the user's columns have only positions

    @property
    def shape(self) -> tuple[int, int]:
        return self.data.shape[0], self.data.shape[1]

    @cached_property
    def names(self) -> list[str]:
        if isinstance(self.data, pd.DataFrame):
            return [name_of(name) for name in self.data.columns.tolist()]
        return _array_names(self.shape[1])

    def column(self, position: int) -> "pd.Series[Any]":
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[:, position]
        return pd.Series(self.data[:, position], copy=False)

    def floats(self) -> NDArray[Any] | None:
        """The whole table as float64, or float32, if it holds nothing but floats of one size."""
        if isinstance(self.data, pd.DataFrame):
            dtypes = set(self.data.dtypes.tolist()) or {np.dtype(np.float64)}
            alike = len(dtypes) == 1 and (dtype := dtypes.pop()) in (np.float64, np.float32)
            return self.data.to_numpy(dtype) if alike else None
        if self.data.dtype.kind != "f":
            return None
        return np.asarray(self.data, np.float32 if self.data.dtype == np.float32 else np.float64)

    def take(self, rows: NDArray[Any]) -> "Frame":
        return Frame(self.data.iloc[rows] if isinstance(self.data, pd.DataFrame) else self.data[rows], self.named)

    def without(self, position: int) -> "Frame":
        others = [other for other in range(self.shape[1]) if other != position]
        data = self.data.iloc[:, others] if isinstance(self.data, pd.DataFrame) else self.data[:, others]
        return Frame(data, self.named)

    def check_distinct(self, names: list[str]) -> None:
        """Refuse if two columns share one of these names."""
        counts = Counter(self.names)
        if repeated := [name for name in dict.fromkeys(names) if counts[name] > 1]:
            raise GraphtreeError(f"More than one column is named {listing(repeated)}. Rename or drop the extra ones.")


def name_of(label: object) -> str:
    check_writable(label, "A column's name")
    return str(label)


@contextmanager
def _refusing_unwritable() -> Iterator[None]:
    """Refuse the cells that pandas trips on as it types them, as `check_writable` would."""
    try:
        yield
    except OverflowError:
        raise GraphtreeError("The table holds an integer too large for a float.") from None
    except UnicodeEncodeError as error:
        raise GraphtreeError(f"The table holds text that is not valid Unicode: {error.object!r:.60}.") from None


@_refusing_unwritable()
def as_frame(table: Any) -> Frame:
    if isinstance(table, Frame):
        return table
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(table):
        raise GraphtreeTypeError(
            "A sparse matrix is not supported: pass its .toarray(). Text columns need no encoder; "
            "if you keep one, give it sparse_output=False."
        )
    if is_lazy(table):
        raise GraphtreeError("This needs a table in memory, not a Dask one: pass its .compute(), or a sample.")
    table = _in_pandas(table)
    if isinstance(table, list) and table and all(isinstance(row, Mapping) for row in table):
        table = pd.DataFrame(table)
    elif isinstance(table, Mapping):
        table = _of_columns(table)
    if isinstance(table, pd.DataFrame):
        _check_width(table.shape[1])
        return Frame(table, named=not isinstance(table.columns, pd.RangeIndex))
    array = _as_array(table)
    _check_width(array.shape[1])
    if array.dtype.kind in "iuf":
        return Frame(array, named=False)
    return Frame(pd.DataFrame(array, columns=_array_names(array.shape[1])).infer_objects(), named=False)


def _in_pandas(table: Any) -> Any:
    """Another library's table or query as pandas holds it. Anything else is returned as it is."""
    kind = type(table)  # A table's own attributes may be its columns.
    if hasattr(kind, "collect_schema") and hasattr(kind, "collect"):  # Polars' LazyFrame
        return table.collect().to_pandas()
    if hasattr(table, "to_pandas") and callable(table.to_pandas):
        return table.to_pandas()
    if hasattr(kind, "__arrow_c_stream__") and not isinstance(table, pd.DataFrame | pd.Series):
        import pyarrow as pa

        return pa.table(table).to_pandas()
    return table


def _of_columns(columns: Mapping[Any, Any]) -> pd.DataFrame:
    """Cells are paired by position, as in any other table, whatever the index of a Series."""
    cells = {}
    for name, values in columns.items():
        check_writable(name, "A column's name")
        if not pd.api.types.is_list_like(values) or isinstance(values, Mapping | set):
            raise GraphtreeError(
                f"A dict is a table if it has a list for each column, but {name!r} has {values!r:.40}. "
                "For one row, use classify()."
            )
        cells[name] = as_column(values, f"Column {name!r}").reset_index(drop=True)
        first = next(iter(cells))
        if len(cells[name]) != len(cells[first]):
            raise GraphtreeError(
                f"Column {name!r} has {len(cells[name]):,} values, but column {first!r} has {len(cells[first]):,}."
            )
    return pd.DataFrame(cells)


def is_lazy(table: Any) -> bool:
    return hasattr(type(table), "__dask_graph__")


def _check_width(columns: int) -> None:
    check_limit(columns, MAX_COLUMNS, "columns", "Choose the columns that matter first.")


def _array_names(columns: int) -> list[str]:
    return [f"x{position}" for position in range(columns)]


def _as_array(table: Any) -> NDArray[Any]:
    if isinstance(table, str | bytes) or hasattr(table, "__fspath__"):
        raise GraphtreeTypeError(f"Expected a table, not the text {table!r:.80}. Read a file with read_table().")
    if isinstance(table, list | tuple):
        widths = [len(row) if isinstance(row, list | tuple | np.ndarray) else None for row in table]
        for position, width in enumerate(widths):
            if width != widths[0]:
                raise GraphtreeError(f"Row {position} has {width or 1} values, but row 0 has {widths[0] or 1}.")
        # As objects, so that NumPy does not turn the numbers among text into text.
        array = np.array(table, dtype=object) if table else np.empty((0, 0))
    elif isinstance(table, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(table), np.array(None), table.data)
    else:
        array = np.asarray(table)
    if array.ndim != 2:
        raise GraphtreeError(
            f"Expected a 2D table of rows and columns, but got a {array.ndim}D {type(table).__name__}. "
            "Reshape your data, as with array.reshape(-1, 1) for one column, or use classify() for one row."
        )
    return array


@_refusing_unwritable()
def as_column(values: Any, what: str) -> "pd.Series[Any]":
    """A target or a weight for each row."""
    values = _in_pandas(values)
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, pd.api.extensions.ExtensionArray | pd.Index):
        return pd.Series(values)
    array = np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise GraphtreeError(f"{what} should be a 1d array with one value for each row, not of shape {array.shape}.")
    return pd.Series(array, copy=False).infer_objects()
