"""Choosing a class: by its probability and cost, or by the name that a user gave."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphtree.errors import GraphtreeError, listing, unknown
from graphtree.table import Value, plain, spelling
from graphtree.text import counted

# Sums of the same shares differ in their last digits with the order of adding, here and in SQL.
TIE = 1e-9


def least_costly(probabilities: NDArray[np.float64], costs: Sequence[float]) -> NDArray[np.intp]:
    """The position of each row's class: the first whose probability × cost is within `TIE` of the most."""
    costed_shares = probabilities * np.asarray(costs)
    enough = costed_shares.max(axis=-1, keepdims=True) * (1 - TIE)
    return np.argmax(costed_shares >= enough, axis=-1)  # type: ignore[no-any-return]


def favouring(costs: Sequence[float], classes: Sequence[Value], positive: Value | None) -> list[float]:
    """The costs to decide by: that of `positive` is raised by just enough for it to win a tie."""
    return [cost * (1 + 2 * TIE) if label == positive else cost for label, cost in zip(classes, costs, strict=True)]


def find_class(label: Any, classes: list[Value]) -> Value:
    """The class that a user named, in the tree's own type: `"1"` finds the class 1."""
    wanted = None if label is None else plain(label, "class")
    if wanted in classes:
        return classes[classes.index(wanted)]
    for known in classes:
        if wanted is not None and spelling(known) == spelling(wanted):
            return known
    raise unknown("class", label, classes)


def find_positive(label: Any, classes: list[Value]) -> Value | None:
    """The class that a user named as the event, if any."""
    if label is not None and len(classes) != 2:
        has = f"has {counted(len(classes), 'class', 'classes')}: {listing(classes)}" if classes else "is a number"
        raise GraphtreeError(f"positive={label!r} needs a target of two classes, but this one {has}.")
    return None if label is None else find_class(label, classes)
