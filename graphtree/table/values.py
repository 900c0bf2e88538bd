"""Single cells: what counts as missing, and plain Python forms of categories and dates."""

import datetime as dt
import re
import sys
from collections.abc import Iterable
from decimal import Decimal
from numbers import Integral
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphtree.errors import GraphtreeError, GraphtreeTypeError
from graphtree.text import exact

Value = str | int | float | bool

# Dates are held as microseconds since 1970, which a float keeps exactly for every whole second.
SECOND = 1_000_000
DAY = 86_400 * SECOND
_EPOCH = dt.datetime(1970, 1, 1)
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_missing(value: Any) -> bool:
    if isinstance(value, str | int):
        return False
    return value is None or value is pd.NA or (pd.api.types.is_scalar(value) and bool(value != value))


def is_integer(value: object) -> TypeGuard[int]:
    """Whether a value is an integer of Python's or NumPy's. A bool is not."""
    return isinstance(value, int | Integral) and not isinstance(value, bool)


def plain(value: Any, column: str) -> Value:
    """A category or class as a type that JSON keeps."""
    if isinstance(value, dt.date | np.datetime64):
        return date_text(date_number(value))
    if isinstance(value, np.generic):
        # By way of its text, a float32 0.1 stays 0.1.
        value = float(str(value)) if isinstance(value, np.floating) else value.item()
    if isinstance(value, float | Decimal):
        return float(value) if np.isfinite(float(value)) else str(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, int | str):
        check_writable(value, f"A value of column {column!r}")
        return int(value) if isinstance(value, int) else str.__str__(value)
    if isinstance(value, pd.Interval | pd.Period | dt.time):
        return str(value)
    raise wrong_type(value, column)


def check_writable(value: object, what: str) -> None:
    """Refuse what Python can hold but not write: an integer of thousands of digits, or half a UTF-16 character."""
    if isinstance(value, int) and value.bit_length() > sys.float_info.max_exp:
        raise GraphtreeError(f"{what} is too large a number.")
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        raise GraphtreeError(f"{what} is not valid Unicode: {value!r:.60}. It was read in the wrong encoding.")


def wrong_type(value: object, column: str) -> GraphtreeTypeError:
    if isinstance(value, complex):
        return GraphtreeTypeError(f"Complex data not supported: column {column!r} holds {value}.")
    return GraphtreeTypeError(
        f"Column {column!r} holds a value of type {type(value).__name__}, "
        "but each argument must be a string, a number, a bool or a date."
    )


def tidy_amounts(weights: NDArray[np.float64]) -> NDArray[Any]:
    """Numbers of rows as integers, if all are whole."""
    return weights.astype(np.int64) if ((weights == np.floor(weights)) & (weights < 2**53)).all() else weights


def in_order(values: Iterable[Value]) -> list[Value]:
    """Numbers upward, then text by code point: the order of categories and classes."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def spelling(value: Value) -> str:
    """What `1`, `1.0` and `"1"` have in common, as do `True` and `"TRUE"`."""
    text = exact(value)
    if text.lower() in ("true", "false"):
        return text.lower()
    return text.removesuffix(".0") if text.removesuffix(".0").removeprefix("-").isdigit() else text


def date_number(value: Any) -> float:
    """A date, or ISO text, in microseconds. One with a time zone counts in UTC."""
    if isinstance(value, str):
        value = dt.datetime.fromisoformat(value)
    elif not isinstance(value, dt.date | np.datetime64):
        raise ValueError(f"{value!r} is not a date")
    return float(pd.Timestamp(value).to_datetime64().astype("datetime64[us]").astype(np.int64))


def date_text(number: float, utc: bool = False) -> str:
    """ISO text, without the time at midnight."""
    moment = _EPOCH + dt.timedelta(microseconds=int(number))
    if utc:
        return moment.replace(tzinfo=dt.UTC).isoformat()
    return moment.isoformat() if number % DAY else moment.date().isoformat()
