"""Threads for the kernels, which run without the GIL."""

import itertools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from graphtree.arrays import Floats, Ints

T = TypeVar("T")
R = TypeVar("R")
Range = tuple[int, int]

# In entries visited. A longer piece of work would delay Ctrl-C; a shorter one is not worth a thread.
_LONGEST, _SHORTEST = 10_000_000, 100_000
# Once polars is imported, Ctrl-C no longer wakes a waiting thread, so the wait is in short turns.
_SIGNAL_SECONDS = 0.1


class Workers:
    def __init__(self, n_jobs: int | None = 1) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        wanted = int(n_jobs or -1)
        self._threads = min(wanted, 4 * cores) if wanted > 0 else max(cores + 1 + wanted, 1)
        self._pool: ThreadPoolExecutor | None = None
        self.abandoned = np.zeros(1, np.bool_)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(wait=not self.abandoned[0], cancel_futures=True)

    def pieces(self, work: float) -> int:
        """Into how many pieces to cut this much work."""
        threads = min(self._threads, int(work // _SHORTEST) or 1)
        return threads * (int(work // (threads * _LONGEST)) + 1)

    def run(self, task: Callable[[T], R], pieces: Iterable[T], indivisible: float = 0) -> list[R]:
        """Run a task on each piece. If `indivisible` work is long, this thread only waits, and so hears Ctrl-C."""
        pieces = list(pieces)
        if (self._threads == 1 or len(pieces) == 1) and indivisible <= _LONGEST:
            return list(map(task, pieces))
        self._pool = self._pool or ThreadPoolExecutor(self._threads)
        try:
            futures = [self._pool.submit(task, piece) for piece in pieces]
            while wait(futures, _SIGNAL_SECONDS).not_done:
                pass
            return [future.result() for future in futures]
        except BaseException:
            self.abandoned[0] = True
            raise


class _OneBlasThread:
    """A limit of one BLAS thread for the whole process. On small matrices more only spin, whatever `n_jobs` says."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    @cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = self._libraries.limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


def even_ranges(count: int, pieces: int) -> list[Range]:
    pieces = min(pieces, count)
    return [(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]


def weighted_ranges(work: Floats | Ints, pieces: int) -> list[Range]:
    """Ranges of about equal work."""
    if pieces <= 1:
        return [(0, len(work))]
    middles = np.cumsum(work) - work / 2
    cuts = np.searchsorted(middles, np.arange(1, pieces) * (work.sum() / pieces)).tolist()
    return list(itertools.pairwise(sorted({0, *cuts, len(work)})))
