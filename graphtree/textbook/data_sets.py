"""The book's data sets: tables with the target in the last column."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from graphtree.errors import GraphtreeError
from graphtree.outcomes import training_table
from graphtree.table import Frame, Table, as_frame, categorical_names, find_column

_MOST_CODES = 10


def data_set_frame(dataSet: Any) -> Frame:
    frame = as_frame(dataSet)
    if not frame.shape[0] or not frame.shape[1]:
        raise GraphtreeError("The data set is empty: it needs at least one row, with its target in the last column.")
    return frame


def data_set_table(dataSet: Any, task: str, categorical: Any, labels: Sequence[Any] | None = None) -> Table:
    whole = data_set_frame(dataSet)
    frame, y = whole.without(whole.shape[1] - 1), whole.column(-1)
    if not whole.named and not isinstance(dataSet, pd.DataFrame):
        y = y.rename("class" if task == "classification" else "y")
    if labels is not None:
        labels = list(labels)
        if len(labels) not in (frame.shape[1], whole.shape[1]):
            raise GraphtreeError(f"There are {len(labels)} labels for {frame.shape[1]} feature columns.")
        y = y.rename(labels.pop()) if len(labels) == whole.shape[1] else y
        frame = Frame(pd.DataFrame(frame.data).set_axis(labels, axis="columns"), named=True)
    names = categorical_names(categorical, frame)
    if isinstance(dataSet, list | tuple) and task == "classification":
        names |= {name for position, name in enumerate(frame.names) if _holds_codes(frame.column(position))}
    return training_table(frame, y, task, categorical=names)


def _holds_codes(column: "pd.Series[Any]") -> bool:
    """The book writes categories as small integers. A None among them makes pandas hold them as floats."""
    known = column.dropna()
    whole = column.dtype.kind in "iu" or (
        column.dtype.kind == "f" and len(known) < len(column) and (known % 1 == 0).all()
    )
    return bool(whole) and known.nunique() <= _MOST_CODES


def feature_position(frame: Frame, feature: Any) -> int:
    names = frame.names[:-1]
    return names.index(find_column(feature, names))
