"""Compiling many kernels at once, in several processes.

Run as a program, as the build does, it compiles all that are lacking and lists their files.
"""

import functools
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from graphtree.kernels import (
    cells,
    entries,
    histograms,
    partition,
    pruning,
    recounting,
    routing,
    shapley,
    split_search,
    subtraction,
    traversal,
)
from graphtree.kernels.cache import portable_processor, writable_folder
from graphtree.kernels.cells import cells_of
from graphtree.kernels.compiling import Kernel
from graphtree.progress import notice

_MOST_PROCESSES = 4  # The slowest kernel takes a third of the time, so more would only use memory.


def _kernels_in(*modules: ModuleType) -> dict[str, Kernel[Any, Any]]:
    kernels = [each for module in modules for each in vars(module).values() if isinstance(each, Kernel)]
    return {kernel.function.__name__: kernel for kernel in kernels}


# The slowest come first, so that the processes end together.
FITTING = _kernels_in(split_search, pruning, recounting, partition, entries, traversal, cells)
KERNELS = FITTING | _kernels_in(shapley, histograms, routing, subtraction)


def signatures(kernel: Kernel[Any, Any]) -> list[tuple[Any, ...]]:
    """All the types that a kernel is called with."""
    from numba import typeof

    own = kernel.signature()
    # On Dask, rows are routed by their bins.
    return [own, (typeof(cells_of(np.zeros((1, 1), np.uint16))), *own[1:])] if kernel is routing.descend else [own]


def compile_with_others(kernel: Kernel[Any, Any]) -> None:
    """Whoever needs one kernel of a fit will soon need the rest. Any that this leaves out compiles when called."""
    if kernel in FITTING.values() and not kernel.machine_code.find():
        _compile_for_fitting()


@functools.cache
def _compile_for_fitting() -> None:
    notice("graphtree is compiling its kernels for this machine. Later runs start at once.")
    precompile([*FITTING, routing.descend.function.__name__])


def precompile(names: list[str]) -> None:
    """Save the machine code of these kernels, as far as this machine lets processes run and files be written."""
    # In a frozen program, `sys.executable` would start that program again.
    if not sys.executable or getattr(sys, "frozen", False) or not writable_folder():
        return
    waiting = iter([name for name in names if not KERNELS[name].machine_code.find(portable_processor())])
    # -P keeps the user's working folder, where any module's name may be taken, off the path.
    command = [sys.executable, "-P", "-c", f"from {__package__}.precompile import serve; serve()"]
    environment = os.environ | {
        "NUMBA_CPU_NAME": portable_processor(),
        "NUMBA_CPU_FEATURES": "",
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)]),
    }
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with suppress(OSError), ThreadPoolExecutor(_MOST_PROCESSES) as threads, ExitStack() as workers:
        feeding = []
        for _ in range(min(os.cpu_count() or 1, _MOST_PROCESSES)):
            worker = subprocess.Popen(command, env=environment, bufsize=0, **pipes)
            workers.callback(worker.communicate)
            workers.callback(worker.kill)
            feeding.append(threads.submit(_feed, worker, waiting))
        for thread in feeding:
            thread.result()


def _feed(worker: "subprocess.Popen[bytes]", waiting: Iterator[str]) -> None:
    assert worker.stdin is not None
    assert worker.stdout is not None
    for name in waiting:
        worker.stdin.write(f"{name}\n".encode())
        # Where nothing can be saved, going on would only compile everything twice.
        if not worker.stdout.readline() or not KERNELS[name].machine_code.find():
            return


def serve() -> None:
    """Compile each kernel that standard input names. Ends at once when that closes, even if its owner was killed."""

    def compile_kernel(name: str) -> None:
        try:
            for signature in signatures(KERNELS[name]):
                KERNELS[name].dispatcher().compile(signature)
        finally:
            print(flush=True)

    compiler = ThreadPoolExecutor(1)
    for line in sys.stdin:
        compiler.submit(compile_kernel, line.strip())
    os._exit(0)


if __name__ == "__main__":
    precompile(list(KERNELS))
    for name, kernel in KERNELS.items():
        if not (files := kernel.machine_code.find(portable_processor())):
            sys.exit(f"No machine code was saved for {name}. Set NUMBA_CACHE_DIR to a folder that you can write.")
        print(*files, sep="\n")
