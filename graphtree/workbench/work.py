"""What the page hears of work in hand: its progress, and its warnings."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from graphtree.errors import GraphtreeWarning
from graphtree.progress import Progress


class Cancelled(BaseException):
    """Like Ctrl-C, it passes through whatever catches errors."""


class Work(Progress):
    """Hears the progress of all work inside it, in the terminal's place, and ends that work once it is cancelled."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        super().__init__("")
        self._on_change = on_change
        self._step = 1.0
        self.percent = 0
        self.is_cancelled = False

    def __enter__(self) -> Self:
        Progress._speaker = self
        return self

    def _report(self, share: float | None) -> None:
        if self.is_cancelled:
            raise Cancelled
        if (percent := int(100 * min(share or 0, 1))) > self.percent:
            self.percent = percent
            self._on_change()


@contextmanager
def gathering_warnings(and_show: bool = False) -> Iterator[list[str]]:
    """Gather the warnings that graphtree gives on this thread. In a notebook, others may belong to a cell."""
    gathered: list[str] = []
    thread, show = threading.get_ident(), warnings.showwarning

    def gather(message: Any, *details: Any) -> None:
        if is_ours := isinstance(message, GraphtreeWarning) and threading.get_ident() == thread:
            gathered.append(message.cause)
        if and_show or not is_ours:
            show(message, *details)

    with warnings.catch_warnings(action="always", category=GraphtreeWarning):
        warnings.showwarning = gather  # type: ignore[assignment]
        yield gathered
