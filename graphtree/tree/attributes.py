"""Checked, plain copies of the values that a caller put on a graph."""

from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from graphtree.errors import GraphtreeError
from graphtree.table import Value, in_order, is_missing, plain
from graphtree.table.values import check_writable
from graphtree.tree.model import Attributes

MAX_NESTING = 16
# Millions of such numbers can be added without overflow.
LARGEST = 1e300
# How far from 1 the sum of shares may be.
SLACK = 1e-6
_SEQUENCES = (list, tuple, range, np.ndarray, pd.Index, pd.Series, pd.api.extensions.ExtensionArray)


def scalar(value: Any, what: str) -> Value:
    """A name, class or category."""
    if type(value) is str:
        return value
    try:
        if not is_missing(value):
            # Python refuses to print an integer of thousands of digits.
            if not isinstance(value, int) or value.bit_length() <= 1024:
                return plain(value, what)
            raise GraphtreeError(f"{what} is too large a number.")
    except TypeError:
        pass
    raise GraphtreeError(f"{what} must be text, a number, a bool or a date, not {value!r:.60}.")


def scalars(values: Any, what: str) -> list[Value]:
    """A list of classes or categories. A lone one is a list of one, and a set is put in order."""
    what = f"each of {what}"
    if isinstance(values, Set):
        return in_order(scalar(value, what) for value in values)
    return [scalar(value, what) for value in (values if is_sequence(values) else [values])]


def is_sequence(value: Any) -> bool:
    return isinstance(value, _SEQUENCES) and getattr(value, "ndim", 1) > 0


def number(value: Any, what: str, least: float = -LARGEST, most: float = LARGEST) -> float:
    """A finite number. An integer stays one."""
    if type(value) not in (int, float):
        value = scalar(value, what) if is_number(value) else value
    if type(value) in (int, float) and least <= value <= most:
        return value  # type: ignore[no-any-return]
    if most < LARGEST:
        wanted = f"a number from {least:g} to {most:g}"
    else:
        wanted = "a finite number" + (", not negative" if least == 0 else "")
    raise GraphtreeError(f"{what} must be {wanted}, but is {scalar(value, what)!r:.60}.")


def is_number(value: Any) -> bool:
    return (isinstance(value, Real) or hasattr(value, "as_integer_ratio")) and not isinstance(value, bool)


def flag(value: Any, what: str) -> bool:
    if value is not None and not isinstance(value, bool | np.bool_):
        raise GraphtreeError(f"{what} must be True or False, not {value!r:.60}.")
    return bool(value)


def checked_action(given: Any) -> str | None:
    if given is not None and not (isinstance(given, str) and given.strip()):
        raise GraphtreeError(f"An action is text, such as 'accept', not {given!r:.60}.")
    check_writable(given, "An action")
    return None if given is None else str(given)


def extras(attributes: Mapping[Any, Any], known: Set[str]) -> Attributes:
    """The caller's own attributes."""
    if attributes.keys() <= known:
        return {}
    for name in attributes:
        if not isinstance(name, str):
            raise GraphtreeError(f"the name of an attribute must be text, not {name!r:.60}.")
    return {str(name): plain_copy(value, name) for name, value in attributes.items() if name not in known}


def plain_copy(value: Any, name: str, room: int = MAX_NESTING) -> Any:
    """Nested lists and dicts of plain values. Any kind of missing value is None."""
    if not room:
        raise GraphtreeError(f"{name!r} is nested more than {MAX_NESTING} deep.")
    if isinstance(value, Mapping):
        return {scalar(key, f"a key in {name!r}"): plain_copy(item, name, room - 1) for key, item in value.items()}
    if isinstance(value, Set):
        return scalars(value, repr(name))
    if is_sequence(value):
        return [plain_copy(item, name, room - 1) for item in value]
    return None if is_missing(value) else scalar(value, repr(name))
