"""Names for the kinds of NumPy array."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Layout(NamedTuple):
    """What a kernel is compiled for, where it takes such an array. Other code pays it no heed."""

    dtype: str
    dimensions: int = 1
    readonly: bool = False


Floats = Annotated[NDArray[np.float64], Layout("float64")]
Ints = Annotated[NDArray[np.signedinteger[Any]], Layout("int64")]
Flags = Annotated[NDArray[np.bool_], Layout("boolean")]

Floats2D = Annotated[Floats, Layout("float64", 2)]
Ints2D = Annotated[Ints, Layout("int64", 2)]
Int32s = Annotated[Ints, Layout("int32")]
Int16s = Annotated[Ints, Layout("int16")]


def ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """The ranges laid end to end: which range each number is from, and the numbers."""
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners]


def sums_by(groups: Ints, values: Floats, count: int = 0) -> Floats:
    """The sum of the values in each of at least `count` groups."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def ratio(above: Floats, below: Floats | float) -> Floats:
    """NaN unless the divisor is positive, and the result within the range of a float."""
    with np.errstate(over="ignore"):
        ratios = above / np.where(np.asarray(below) > 0, below, np.nan)
    return np.where(np.isinf(ratios), np.nan, ratios)
