"""One status line for long work, on a terminal only."""

import sys
import threading
import time
from typing import Self


class Progress:
    """Shows `Growing the tree: 40%` on standard error once work has lasted `patience` seconds.

    Work inside other work has no line of its own: it moves the outer work's share through its current step.
    """

    _speaker: "Progress | None" = None

    def __init__(self, work: str, patience: float = 1.0) -> None:
        self._work = work
        self._due = time.monotonic() + patience
        self._thread = threading.get_ident()
        self._outer: Progress | None = None
        self._inner: Progress | None = None
        self._share = self._step = 0.0
        self._line = ""
        self._most = 0.0  # Work that takes several passes in one step must not seem to go back.

    def __enter__(self) -> Self:
        outer = Progress._speaker
        if outer is None and on_terminal():
            Progress._speaker = self
        elif outer and outer._thread == self._thread:
            while outer._inner:
                outer = outer._inner
            self._outer, outer._inner = outer, self
        return self

    @property
    def shown(self) -> bool:
        return Progress._speaker is self or self._outer is not None

    def update(self, share: float | None = None, step: float = 0.0) -> None:
        """Report the share of the work that is done, if that is known, and the share that the next step takes."""
        self._share = share or 0.0
        self._step = step
        self._report(share)

    def __exit__(self, *_: object) -> None:
        if self._outer:
            self._outer._inner = None
        elif Progress._speaker is self:
            self._show("")
            Progress._speaker = None

    def _report(self, share: float | None) -> None:
        if self._outer and share is not None and self._outer._step:
            self._outer._report(self._outer._share + self._outer._step * min(share, 1))
        elif Progress._speaker is self and time.monotonic() >= self._due:
            self._most = max(self._most, min(share or 0, 1))
            self._show(f"{self._work}..." if share is None else f"{self._work}: {self._most:.0%}")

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
