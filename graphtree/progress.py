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
        self._shown = ""

    def __enter__(self) -> Self:
        if Progress._speaker is None and on_terminal():
            Progress._speaker = self
        return self

    def update(self, share: float | None = None) -> None:
        """Report the share of the work that is done, if that is known."""
        if Progress._speaker is self and time.monotonic() >= self._due:
            self._show(f"{self._work}..." if share is None else f"{self._work}: {min(share, 1):.0%}")

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if Progress._speaker is self:
            self._show("")
            Progress._speaker = None

    def _show(self, line: str) -> None:
        if line != self._shown:
            print(f"\r{' ' * len(self._shown)}\r{line}", end="", file=sys.stderr, flush=True)
            self._shown = line


def on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()
