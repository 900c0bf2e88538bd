"""The process around a command: its streams, its garbage collector, and Ctrl-C."""

import atexit
import codecs
import gc
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_STAND_INS = {"├": "+", "└": "`", "─": "-", "│": "|", "→": "->", "≤": "<=", "²": "^2", "…": "..."}


def prepare() -> None:
    # Searching the libraries' objects for garbage, as they load and again at exit, takes a quarter of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Ctrl-C ends the process at once. As an exception it would wait for a kernel, and Numba's compiler may swallow it.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    codecs.register_error("graphtree", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="graphtree")
    # A file or a pipe gets every letter, and a cell's line ends as they are. Buffered even under `python -u`,
    # which would lose the rest of a short write in silence.
    if sys.stdout is not None and not sys.stdout.isatty():
        file = io.BufferedWriter(io.FileIO(sys.stdout.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="\n")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """What to show for the letters that a terminal's encoding lacks."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    letters = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(letter) or ascii(letter)[1:-1] for letter in letters), error.end


@contextmanager
def tidying_up() -> Iterator[None]:
    """Makes Ctrl-C an exception again, for work that has something to remove, such as half a file."""
    abrupt = signal.getsignal(signal.SIGINT) is signal.SIG_DFL
    if abrupt:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        if abrupt:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
