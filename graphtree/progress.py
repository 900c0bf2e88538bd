"""One status line for long work, on a terminal only."""

import sys
import time
from types import TracebackType
from typing import Self


class Progress:
    """Shows `Growing the tree: 40%` on standard error once work has lasted `patience` seconds.

    Work inside other work stays silent, so that the line tells of the whole job.
    """

    _speaker: "Progress | None" = None

    def __init__(self, work: str, patience: float = 1.0) -> None:
        self._work = work
        self._due = time.monotonic() + patience
        self._line = ""

    def __enter__(self) -> Self:
        if Progress._speaker is None and on_terminal():
            Progress._speaker = self
        return self

    @property
    def shown(self) -> bool:
        return Progress._speaker is self

    def update(self, share: float | None = None) -> None:
        """Report the share of the work that is done, if that is known."""
        if self.shown and time.monotonic() >= self._due:
            self._show(f"{self._work}..." if share is None else f"{self._work}: {min(share, 1):.0%}")

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self.shown:
            self._show("")
            Progress._speaker = None

    def _show(self, line: str) -> None:
        if line != self._line:
            print(f"\r{' ' * len(self._line)}\r{line}", end="", file=sys.stderr, flush=True)
            self._line = line


def on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def notice(message: str) -> None:
    """A line of its own for whoever waits at a terminal."""
    if on_terminal():
        if Progress._speaker:
            Progress._speaker._show("")
        print(message, file=sys.stderr, flush=True)
