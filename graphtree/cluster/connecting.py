"""A cluster for the length of one command."""

import importlib.util
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from graphtree.errors import GraphtreeError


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
