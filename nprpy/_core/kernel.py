"""The `@kernel` decorator: compile with numba at the first call, and cache on disk."""

import functools
import hashlib
import inspect
import pickle
import sys
import threading
import time
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast, overload

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

#: The `fastmath` flag that lets a product and a sum become one instruction.
FUSED = {"contract"}
#: The flags that also let sums vectorise without assuming that NaN and Inf are absent.
REORDER = {"reassoc", "contract", "nsz"}

_DEFAULTS = {"nogil": True, "error_model": "numpy", "fastmath": False, "no_cfunc_wrapper": True}
_NOTICE_SECONDS = 2.0
_building = threading.RLock()


class Kernel:
    """A function that numba compiles when it is first called."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.options = options
        self._compiled: Any = None

    def __call__(self, *args: Any) -> Any:
        if self._compiled is None:
            with _building:
                self._build()
        return self._compiled(*args)

    def _globals_used(self) -> dict[str, Any]:
        scope = self.function.__globals__
        return {name: scope[name] for name in self.function.__code__.co_names if name in scope}

    @functools.cached_property
    def _fingerprint(self) -> str:
        """Digest of all that is compiled in. Numba itself only watches the kernel's own file."""
        digest = hashlib.sha256(_file_digest(inspect.getfile(self.function)))
        for value in self._globals_used().values():
            if isinstance(value, Kernel):
                digest.update(value._fingerprint.encode())
            elif isinstance(value, int | float | tuple | np.ndarray):
                digest.update(pickle.dumps(np.asarray(value, dtype=object).tolist()))
        return digest.hexdigest()[:12]

    def _build(self) -> Any:
        if self._compiled is not None:
            return self._compiled
        from nprpy._core.compiler import KernelCompiler, unhindered

        numba = _load_numba()
        original = self.function
        callees = {k: v._build() for k, v in self._globals_used().items() if isinstance(v, Kernel)}
        scope = original.__globals__ | callees
        function = FunctionType(original.__code__, scope, argdefs=original.__defaults__)
        # The name is the cache key, so a changed callee or a bounds-checked run gets its own entry.
        checked = "_checked" if numba.config.BOUNDSCHECK else ""
        function.__qualname__ = f"{original.__name__}_{self._fingerprint}{checked}"
        options = _DEFAULTS | self.options | {"pipeline_class": KernelCompiler}
        try:
            self._compiled = numba.njit(cache=True, **options)(function)
        except RuntimeError:  # no cache folder is writable
            self._compiled = numba.njit(**options)(function)
        self._compiled.compile = functools.partial(unhindered, self._compiled.compile)
        return self._compiled


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(
    function: Any = None, /, *, inner: bool = False, allocates: bool = False, **options: Any
) -> Any:
    """Mark a function for compilation; `options` go to `numba.njit`.

    An `inner` kernel is called only by other kernels. One that makes or returns arrays `allocates`.

    Python passes a kernel its arguments by position. A kernel may call other kernels that its
    module defines or imports by name, but not itself.
    """
    options |= {"_nrt": allocates, "no_cpython_wrapper": inner}
    if function is None:
        return lambda function: Kernel(cast(FunctionType, function), options)
    return Kernel(function, options)


@functools.cache
def _file_digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@functools.cache
def _load_numba() -> Any:
    import numba
    from numba.core import event

    if sys.stderr is not None and sys.stderr.isatty():
        event.Listener.register(_CompileNotice)
        event.register("numba:compile", _CompileNotice())
    return numba


class _CompileNotice:
    """Tells the user, once, when compiling our kernels has taken noticeably long."""

    def __init__(self) -> None:
        self.seconds_left = _NOTICE_SECONDS
        self.depth = 0
        self.started = 0.0
        self.timer: threading.Timer | None = None

    def notify(self, event: Any) -> None:
        if not event.data["dispatcher"].py_func.__module__.startswith("nprpy."):
            return
        self.depth += 1 if event.is_start else -1
        if event.is_start and self.depth == 1 and self.seconds_left > 0:
            self.started = time.monotonic()
            self.timer = threading.Timer(self.seconds_left, self._announce)
            self.timer.start()
        elif self.depth == 0 and self.timer is not None:
            self.timer.cancel()
            self.seconds_left -= time.monotonic() - self.started

    @staticmethod
    def _announce() -> None:
        print("nprpy: compiling for this machine; this is done only once", file=sys.stderr)
