"""Working with Dask: a cluster, the partitions of a table, and passes over them."""

import importlib.util
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from graphtree.errors import GraphtreeError, prefixing_errors
from graphtree.table import is_lazy

T = TypeVar("T")
R = TypeVar("R")

# A merge holds this many summaries at once.
_FAN_IN = 4


class Piece(NamedTuple):
    """One partition of what the user passed."""

    X: pd.DataFrame
    y: Any
    sample_weight: Any


@dataclass(frozen=True)
class Partitions(Generic[T]):
    tasks: list[Any]  # a Delayed for each

    def map(self, function: Callable[..., R], *each: Sequence[Any]) -> "Partitions[R]":
        """Apply a function lazily. It gets a partition, and its item of every sequence in `each`."""
        from dask.delayed import delayed

        # As a task of its own, whatever the function holds is sent to each worker once.
        shared = delayed(function, traverse=False)
        numbered = enumerate(zip(self.tasks, *each, strict=True))
        return Partitions([delayed(_call)(shared, number, *arguments) for number, arguments in numbered])

    def reduce(self, merge: Callable[[list[T]], T]) -> T:
        """Merge neighbours on the workers, in order, until one is left."""
        from dask.delayed import delayed

        tasks = self.tasks
        while len(tasks) > 1:
            tasks = [delayed(merge)(tasks[first : first + _FAN_IN]) for first in range(0, len(tasks), _FAN_IN)]
        return tasks[0].compute()  # type: ignore[no-any-return]

    def gather(self) -> list[T]:
        import dask

        return list(dask.compute(*self.tasks))  # type: ignore[attr-defined,no-untyped-call]

    def kept(self) -> "Partitions[T]":
        """The partitions, held for later passes by a cluster, which spills to disk. Other schedulers read again."""
        from dask.base import get_scheduler

        client = getattr(get_scheduler(), "__self__", None)  # type: ignore[no-untyped-call]
        return Partitions(client.persist(self.tasks)) if client is not None and hasattr(client, "persist") else self


def _call(function: Callable[..., R], number: int, *arguments: Any) -> R:
    with prefixing_errors(f"In partition {number}"):  # Counts and row labels in a message are the partition's own.
        return function(*arguments)


def check_frame(X: Any) -> None:
    if not (is_lazy(X) and hasattr(X, "columns")):
        raise GraphtreeError(
            f"X must be a Dask DataFrame, not a {type(X).__name__}. Convert it, as with dask.dataframe.from_dask_array."
        )


def pieces_of(X: Any, y: Any, sample_weight: Any = None) -> Partitions[Piece]:
    check_frame(X)
    for name, column in (("y", y), ("sample_weight", sample_weight)):
        if name == "sample_weight" and (column is None or np.isscalar(column)):
            continue
        if not (is_lazy(column) and hasattr(column, "index")):
            raise GraphtreeError(
                f"X is a Dask DataFrame, so {name} must be a Dask Series, such as table['name'], "
                f"not a {type(column).__name__}."
            )
        if column.npartitions != X.npartitions:
            raise GraphtreeError(
                f"X has {X.npartitions:,} partitions but {name} has {column.npartitions:,}. "
                "Take both from one Dask DataFrame."
            )
    zipped = X.map_partitions(partial(Piece), y, sample_weight, meta=X._meta, enforce_metadata=False)
    # Dask's full optimisation joins the files of a narrow read, and would do so differently for X and y.
    return Partitions(zipped.simplify().to_delayed(optimize_graph=False))


def require_dask() -> None:
    if not all(map(importlib.util.find_spec, ("dask", "distributed"))):
        raise GraphtreeError("Fitting on a cluster needs Dask. In graphtree's folder, run: pip install '.[dask]'")


@contextmanager
def connected(scheduler: str | None, n_jobs: int | None) -> Iterator[None]:
    """Makes Dask run at the `scheduler`'s address or, without one, on a new cluster on loopback."""
    from dask.system import CPU_COUNT
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        if scheduler is None:
            wanted = n_jobs or -1
            cluster = LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=max(min(wanted, CPU_COUNT) if wanted > 0 else CPU_COUNT + 1 + wanted, 1),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                # Even without a dashboard the scheduler serves its health, by default on a fixed port.
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,  # A task's error is raised here, and need not be logged too.
            )
            scheduler = stack.enter_context(cluster).scheduler_address
        try:
            stack.enter_context(Client(scheduler))  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise GraphtreeError(f"Cannot reach a Dask scheduler at {scheduler!r}: {error}") from error
        yield
