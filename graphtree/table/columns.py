"""Typing a training table's columns, and encoding any table's as floats."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.arrays import Floats
from graphtree.errors import GraphtreeError, GraphtreeTypeError, listing, warn
from graphtree.kernels.cells import cells_of, widen_extremes
from graphtree.table.float32 import decimals, is_float32, narrowed
from graphtree.table.frames import Frame
from graphtree.table.schema import Feature
from graphtree.table.values import DAY, Value, date_number, in_order, plain, wrong_type
from graphtree.text import counted

Column = pd.Series
_MANY_CELLS = 500_000  # A fit of so many is compiled anyway.
_RUN_CELLS = 512
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_DATES = ("datetime64", "datetime", "date")


def encode_training(frame: Frame, categorical: Collection[str] = ()) -> tuple[list[Feature], Floats]:
    """Each column's feature, and the table as floats."""
    values = None if categorical else frame.floats()
    if values is not None:
        single = values.dtype == np.float32
        features = [Feature(name, "number", float32=single) for name in frame.names]
        values = np.asarray(values, np.float64)
    else:
        features, values = [], np.empty(frame.shape, order="F")
        for position, name in enumerate(frame.names):
            feature, values[:, position] = _type_column(frame.column(position), name, name in categorical)
            features.append(feature)
    return _profiled(features, values), values


def _type_column(column: "Column[Any]", name: str, categorical: bool) -> tuple[Feature, NDArray[Any]]:
    dtype = column.dtype
    content = _content(column, name)
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        categories = tuple(_plain(dtype.categories, name))
        codes = column.cat.codes.to_numpy()
        return Feature(name, "ordered category", categories), np.where(codes < 0, np.nan, codes)
    if content in _NUMBERS and not categorical:
        values = _numbers(column, name)
        if dtype.kind != "f":
            _check_distinguishable(column, values, name)
        return Feature(name, "number", float32=is_float32(dtype)), values
    if content in _DATES and not categorical:
        moments = _moments(column, name)
        utc = getattr(next(iter(column.dropna()[:1]), None), "tzinfo", None) is not None
        return Feature(name, "date", utc=utc), moments
    positions, found = distinct(column, name)
    numbers = sum(not isinstance(value, str) for value in found)
    if not categorical and content != "categorical" and 10 < numbers < len(found):
        words = [value for value in found if isinstance(value, str)]
        raise GraphtreeError(
            f"Column {name!r} holds numbers and also the text {listing(words, 3)}. Make that missing or a "
            "number, or name the column in categorical_features."
        )
    feature = Feature(name, "category", tuple(in_order(set(found))))
    return feature, np.array([*(feature.codes[value] for value in found), np.nan])[positions]


def _content(column: "Column[Any]", name: str) -> str:
    """What a column holds, in the words of pandas."""
    content = {"f": "floating", "i": "integer", "u": "integer", "M": "datetime64"}.get(column.dtype.kind)
    if content is None:
        content = pd.api.types.infer_dtype(column)
        if column.dtype == object and content != "string":  # pandas skips only some kinds of missing value.
            content = pd.api.types.infer_dtype(column.dropna())
    if content.startswith("timedelta"):
        raise GraphtreeTypeError(f"Column {name!r} holds durations. Give them a unit, as with .dt.days.")
    return content


def distinct(column: "Column[Any]", name: str) -> tuple[NDArray[np.intp], list[Value]]:
    """Each cell's position among the column's distinct values, or -1 if it is missing, and those values."""
    try:
        positions, found = pd.factorize(column)
    except TypeError:
        raise wrong_type(next(cell for cell in column if not pd.api.types.is_hashable(cell)), name) from None
    except OverflowError:  # pandas 2.2 tries every integer as a float.
        raise GraphtreeError(f"Column {name!r} holds an integer too large for a float.") from None
    return positions, _plain(found, name)


def is_among(column: "Column[Any]", name: str, values: Collection[Value]) -> NDArray[np.bool_]:
    """Which of a column's cells are one of `values`."""
    if not values:
        return np.zeros(len(column), np.bool_)
    positions, found = distinct(column, name)
    return np.array([*map(set(values).__contains__, found), False])[positions]


def _plain(values: "pd.Index[Any]", name: str) -> list[Value]:
    cells = values.to_numpy(np.float32) if is_float32(values.dtype) else values.tolist()
    return [plain(value, name) for value in cells]


def _numbers(column: "Column[Any]", name: str) -> Floats:
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except OverflowError:
        raise GraphtreeError(f"Column {name!r} holds an integer too large for a float.") from None


def _check_distinguishable(column: "Column[Any]", numbers: Floats, name: str) -> None:
    if numbers.min(initial=0) > -(2.0**53) and numbers.max(initial=0) < 2.0**53:
        return
    large = np.abs(numbers) >= 2.0**53
    if len(np.unique(numbers[large])) < column[large].nunique():
        raise GraphtreeError(
            f"Column {name!r} holds integers too large for float64 to tell apart. If they are codes, "
            "drop the column or name it in categorical_features; if not, subtract their minimum."
        )


def _moments(column: "Column[Any]", name: str) -> Floats:
    try:
        if column.dtype == object and pd.__version__.startswith("2."):
            # pandas 2 would convert to nanoseconds, which end in 2262.
            positions, found = pd.factorize(column)
            return np.array([*map(date_number, found), np.nan])[positions]
        moments = pd.DatetimeIndex(pd.to_datetime(column, utc=True, cache=False)).as_unit("us")
    except (ValueError, OverflowError) as error:
        raise GraphtreeError(f"Column {name!r} holds a date that cannot be read: {error}") from None
    return np.where(moments.isna(), np.nan, moments.tz_localize(None).to_numpy().view(np.int64))


def _profiled(features: list[Feature], values: Floats) -> list[Feature]:
    """The features, with what the training values show of them."""
    lows, highs = _extremes(values)
    units = np.array([DAY if feature.kind == "date" else 1.0 for feature in features])
    head = values[:64] / units
    maybe_whole = (~(head > np.floor(head)).any(axis=0)).tolist()
    profiled = []
    for position, (feature, low, high) in enumerate(zip(features, lows, highs, strict=True)):
        column = values[:, position]
        has_missing = low != low
        gap_share = float(np.isnan(column).mean()) if has_missing else 0.0
        if feature.has_categories:
            profiled.append(replace(feature, has_missing=has_missing, gap_share=gap_share))
            continue
        whole = maybe_whole[position]
        if not -np.inf < low <= high < np.inf:
            whole = whole and not np.isinf(column).any()
            column = column[np.isfinite(column)]
            low, high = float(column.min(initial=np.inf)), float(column.max(initial=-np.inf))
        if whole:
            column = column / DAY if feature.kind == "date" else column
            whole = bool((column == np.floor(column)).all())
        utc, single = feature.utc, feature.float32
        if single:
            low, high = narrowed(low), narrowed(high)
        ends = (low + 0.0, high + 0.0) if low <= high else None
        profiled.append(
            Feature(feature.name, feature.kind, (), ends, has_missing, whole, utc, single, gap_share=gap_share)
        )
    return profiled


def _extremes(values: Floats) -> tuple[list[float], list[float]]:
    """Each column's least and greatest value; NaN if it has one."""
    lows = highs = values
    if values.flags.c_contiguous and values.size > _MANY_CELLS:  # Down a row-major table NumPy is many times slower.
        lows, highs = (values[: _RUN_CELLS // values.shape[1] + 1].copy() for _ in range(2))
        widen_extremes[True](cells_of(values), lows.ravel(), highs.ravel())
    return lows.min(axis=0).tolist(), highs.max(axis=0).tolist()


def encode_like(
    frame: Frame, positions: Sequence[int], features: Sequence[Feature], learnt: bool
) -> tuple[Floats, list[int]]:
    """The columns at `positions` as `features` know them. Returns floats, and each feature's column in them.

    It warns of categories, and if the features were `learnt` of missing values, that training did not have.
    """
    watched = [learnt and feature.was_complete for feature in features]
    if (values := _as_they_are(frame, features)) is not None:
        # One pass over a row-major table is quicker than one down each of many columns.
        if any(watched) and (8 * len(features) < values.shape[1] or np.isnan(values.min(initial=0))):
            columns = compress(zip(features, positions, strict=True), watched)
            warn_of_missing([(feature, int(np.isnan(values[:, position]).sum())) for feature, position in columns])
        return values, list(positions)
    values = np.empty((frame.shape[0], len(features)), order="F")
    unseen = []
    missing = []
    for place, (position, feature) in enumerate(zip(positions, features, strict=True)):
        column = frame.column(position)
        values[:, place], new = encode_column(column, feature)
        unseen += [(feature, new)] if new else []
        if watched[place]:
            missing.append(
                (feature, int(np.isnan(values[:, place]).sum()) - int(is_among(column, feature.name, new).sum()))
            )
    warn_of_unseen(unseen)
    warn_of_missing(missing)
    return values, list(range(len(features)))


def _as_they_are(frame: Frame, features: Sequence[Feature]) -> Floats | None:
    """The whole table, if no cell needs more than a cast."""
    if any(feature.kind != "number" or feature.marked_numbers for feature in features):
        return None
    values = frame.floats()
    # The thresholds of a float32 column allow for the cast.
    if values is None or (values.dtype == np.float32 and not all(feature.float32 for feature in features)):
        return None
    return np.asarray(values, np.float64)


def encode_column(column: "Column[Any]", feature: Feature) -> tuple[Floats, list[Value]]:
    """One column as floats, and the categories in it that training did not have."""
    content = _content(column, feature.name)
    if (feature.kind == "number" and content in _NUMBERS) or (feature.kind == "date" and content in _DATES):
        numbers = (_numbers if feature.kind == "number" else _moments)(column, feature.name)
        if is_float32(column.dtype) and not feature.float32:
            numbers = decimals(numbers.astype(np.float32))
        if feature.marked_numbers:
            numbers = np.where(np.isin(numbers, feature.marked_numbers), np.nan, numbers)
        return numbers, []
    positions, found = distinct(column, feature.name)
    codes = np.array([*map(feature.encode, found), np.nan])
    unlisted = compress(found, np.isnan(codes)) if feature.has_categories else ()
    unseen = [value for value in unlisted if not feature.means_missing(value)]
    if unseen and len(unseen) == len(found):
        check_same_type(feature, unseen)
    return codes[positions], unseen


def check_same_type(feature: Feature, unseen: list[Value]) -> None:
    """Numbers where training had words, or words where it had numbers, are a wrong column, not new categories."""
    known = {isinstance(value, str) for value in feature.categories}
    if known and known.isdisjoint(isinstance(value, str) for value in unseen):
        raise GraphtreeError(
            f"Column {feature.name!r} holds {listing(unseen, 3)}, but the tree knows it by categories of "
            f"another type: {listing(feature.categories, 5)}."
        )


def warn_of_unseen(unseen: Sequence[tuple[Feature, list[Value]]]) -> None:
    """Warn of new categories. A tree that does not name all of a column's cannot tell which are new."""
    if unseen := [(feature, values) for feature, values in unseen if not feature.has_others]:
        found = "; ".join(f"{listing(values, 5)} in column {feature.name!r}" for feature, values in unseen)
        warn(f"Categories that the tree never met go where missing values go: {found}.")


def warn_of_missing(missing: Sequence[tuple[Feature, int]]) -> None:
    if found := [f"{counted(count)} in column {feature.name!r}" for feature, count in missing if count]:
        warn(f"Values are missing where training had no gaps, so the tree can only guess: {'; '.join(found)}.")
