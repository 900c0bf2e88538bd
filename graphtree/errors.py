"""What graphtree raises and warns with, and the phrases its messages share."""

import difflib
import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class GraphtreeError(ValueError):
    """A refusal. Its message names the cause and the column, row or node."""


class GraphtreeTypeError(GraphtreeError, TypeError):
    """A refusal of a value's type, which scikit-learn expects to be a TypeError."""


class GraphtreeWarning(UserWarning):
    """Something that graphtree did or met, and that the user should know."""


def warn(message: str) -> None:
    """Warn from the first line outside this package, which is the one the user wrote."""
    package = __file__.rpartition(os.sep)[0] + os.sep
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GraphtreeWarning, stacklevel=level)


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quote the first few values for a message."""
    items = list(values)
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def unknown(what: str, name: object, known: Iterable[object]) -> GraphtreeError:
    """The refusal of a name that is not among `known`, with the nearest spelling."""
    choices = list(known)
    by_spelling = {str(choice).casefold(): choice for choice in choices}
    near = difflib.get_close_matches(str(name).casefold(), by_spelling, n=1)
    hint = f" Did you mean {by_spelling[near[0]]!r}?" if near else ""
    return GraphtreeError(f"Unknown {what} {name!r}.{hint} Choose from {listing(choices, 12)}.")
