"""The kernels' machine code on disk.

Numba's own cache will not do: it ignores a folder that it cannot write, misses a change to a callee in another file,
and serves only the very processor that made it.
"""

import functools
import hashlib
import itertools
import os
import pickle
import sys
import sysconfig
import uuid
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

PACKAGED = Path(__file__).parent / "machine_code"
_X86_64_V3 = ("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")


class MachineCode:
    """One kernel's files. Numba's dispatcher calls `load_overload` and `save_overload`, as on a cache of its own.

    All that this asks of Numba is private, and may change. So any failure here costs only the time to compile.
    """

    def __init__(self, kernel: str) -> None:
        self._kernel = kernel

    def __getattr__(self, name: str) -> Any:
        """Whatever else Numba asks of a cache, its own empty one answers."""
        from numba.core.caching import NullCache

        return getattr(NullCache(), name)

    def find(self, processor: str = "*") -> list[Path]:
        """The kernel's files, one for each signature, from the first folder that has any."""
        with suppress(Exception):
            for folder in folders():
                if files := list(folder.glob(f"{self._kernel}-*-{processor}.code")):
                    return files
        return []

    def load_overload(self, signature: Any, context: Any, *_: Any, **__: Any) -> Any:
        with suppress(Exception):
            from numba.core.compiler import CompileResult

            for folder, processor in itertools.product(folders(), (portable_processor(), _target_processor(context))):
                with suppress(Exception):  # The file is absent or damaged, and another may serve.
                    parts = pickle.loads(zlib.decompress((folder / self._name(signature, processor)).read_bytes()))
                    return CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, result: Any, *_: Any, **__: Any) -> None:
        with suppress(Exception):
            from numba.core.serialize import dumps

            if folder := writable_folder():
                unfinished = folder / uuid.uuid4().hex
                try:
                    unfinished.write_bytes(zlib.compress(dumps(result._reduce())))
                    unfinished.replace(folder / self._name(signature, _target_processor(result.target_context)))
                finally:
                    unfinished.unlink(missing_ok=True)

    def _name(self, signature: Any, processor: str) -> str:
        return f"{self._kernel}-{_digest(str(signature).encode())}-{processor}.code"


def folders() -> list[Path]:
    """Where to look, in order."""
    chosen = [Path(folder) / "graphtree"] if (folder := os.environ.get("NUMBA_CACHE_DIR")) else []
    return [root / _version() for root in (PACKAGED, *chosen, platformdirs.user_cache_path("graphtree"))]


def writable_folder() -> Path | None:
    """Where to save. Never in the package, since uninstalling removes only the files that were installed."""
    with suppress(Exception):
        for folder in folders():
            with suppress(OSError):
                if folder.parent != PACKAGED:
                    folder.mkdir(parents=True, exist_ok=True)
                    if os.access(folder, os.W_OK):
                        return folder
    return None


@functools.cache
def portable_processor() -> str:
    """A class of processors that this one belongs to, so that an image or a shared install serves other machines."""
    with suppress(Exception):  # LLVM cannot tell.
        from llvmlite.binding import get_host_cpu_features

        features = get_host_cpu_features()
        if all(map(features.get, _X86_64_V3)):
            return "x86-64-v3"
    return "generic"


def _target_processor(context: Any) -> str:
    _, name, features = context.codegen().magic_tuple()
    return f"{name}-{_digest(features.encode())}" if features else str(name)


@functools.cache
def _version() -> str:
    """A hash of everything that machine code depends on, but for the processor."""
    from importlib.metadata import version

    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(__file__).parent.parent / "arrays.py"]
    tools = [version("numba"), version("llvmlite"), sys.implementation.cache_tag, sysconfig.get_platform()]
    tools.append(sysconfig.get_config_var("EXT_SUFFIX"))
    return _digest(b"".join(path.read_bytes() for path in sources) + str(tools).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
