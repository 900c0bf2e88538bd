"""Kernels are plain Python that Numba compiles when the work is worth it."""

import sys
import threading
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar, get_args, get_origin, get_type_hints

from graphtree.arrays import Layout
from graphtree.kernels.cache import MachineCode

P = ParamSpec("P")
R = TypeVar("R")

# Kernels allocate nothing, so Numba's reference counting, a large cost in short loops, is off.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# Plain Python may take this many seconds in all before machine code is loaded or, if there is none yet, made.
_LOADING_SECONDS, _COMPILING_SECONDS = 0.4, 3.0

_unregistered: list[tuple[Callable[..., Any], bool]] = []
_lock = threading.RLock()


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Lets kernels call a function, which stays plain Python for everyone else."""
    _unregistered.append((function, False))
    return function


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A `helper` that is so short and hot that a call would cost more than its work."""
    _unregistered.append((function, True))
    return function


class Kernel(Generic[P, R]):
    """An entry point from Python. `kernel[compiled](...)` runs it as machine code, or as it is written."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self.machine_code = MachineCode(function.__name__)
        self._dispatcher: Callable[P, R] | None = None
        self._plain_seconds = 0.0

    def __getitem__(self, compiled: bool) -> Callable[P, R]:
        if not compiled:
            return self.function
        if self._dispatcher is None:
            # Here, as that module imports every kernel.
            from graphtree.kernels.precompile import compile_with_others

            with _lock:
                if self._dispatcher is None:
                    compile_with_others(self)
                    self._dispatcher = self.dispatcher()
        return self._dispatcher

    def is_worth_compiling(self, plain_seconds: float) -> bool:
        """Whether to compile for work of about this long in plain Python. Many small jobs add up to a large one."""
        if self._dispatcher is not None:
            return True
        self._plain_seconds += plain_seconds
        if self._plain_seconds > _COMPILING_SECONDS:
            return True
        worth_loading = self._plain_seconds > _LOADING_SECONDS or "numba" in sys.modules
        return worth_loading and bool(self.machine_code.find())

    def dispatcher(self) -> Any:
        """Numba's function, which loads its machine code, or makes and saves it, at the first call."""
        import numba
        from numba.extending import register_jitable

        while _unregistered:
            callee, inline = _unregistered.pop()
            register_jitable(forceinline=inline, **_OPTIONS)(callee)
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(self.function)
        dispatcher._cache = self.machine_code
        return dispatcher

    def signature(self) -> tuple[Any, ...]:
        """The Numba types of the arguments, from their annotations."""
        hints = get_type_hints(self.function, include_extras=True)
        return tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")


def _numba_type(hint: Any) -> Any:
    from numba import typeof, types

    if hint in (bool, int, float):
        return typeof(hint())
    if get_origin(hint) is tuple:
        return types.BaseTuple.from_types([*map(_numba_type, get_args(hint))])
    if isinstance(hint, type):  # a NamedTuple
        return types.BaseTuple.from_types([*map(_numba_type, get_type_hints(hint, include_extras=True).values())], hint)
    layout: Layout = get_args(hint)[-1]
    return types.Array(getattr(types, layout.dtype), layout.dimensions, "C", readonly=layout.readonly)
