"""The `@kernel` decorator: compile with numba at the first call, and cache on disk."""

import functools
import hashlib
import inspect
import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, overload

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

#: The `fastmath` flag that lets a product and a sum become one instruction.
FUSED = {"contract"}
#: The flags that also let sums vectorise without assuming that NaN and Inf are absent.
REORDER = {"reassoc", "contract", "nsz"}

_DEFAULTS = {"nogil": True, "error_model": "numpy", "fastmath": False}
_NOTICE_SECONDS = 2.0

#: The ways to compile, best first. "tuned" is all that relies on numba's internals; the others are
#: plain `njit`. A kernel that fails to compile one way takes the next, which costs only speed.
MODES = ["tuned", "cached", "uncached"]

# A fork waits for the compiler, or the child would inherit locks that no thread of its own holds.
_compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )


class Kernel:
    """The compiled forms of a function, each built when it is first needed."""

    def __init__(
        self, function: FunctionType, options: dict[str, Any], *, inner: bool, allocates: bool
    ) -> None:
        self.function = function
        self.options = _DEFAULTS | options
        self.inner = inner
        self.allocates = allocates
        self._mode = MODES[0]
        self._built: dict[str, Any] = {}

    def entry(self) -> Callable[..., Any]:
        """What Python calls. A plain function costs less than a `__call__` method would."""

        @functools.wraps(self.function)
        def run(*args: Any) -> Any:
            mode = self._mode
            try:
                return (self._built.get(mode) or self._build(mode))(*args)
            except Exception as error:
                has_run = mode in self._built and not _came_from_numba(error)
                if has_run or mode == MODES[-1]:
                    raise
                self._mode = MODES[MODES.index(mode) + 1]
                return run(*args)

        vars(run)["kernel"] = self
        return run

    def _globals_used(self) -> dict[str, Any]:
        """The globals that the function names, with a `Kernel` in place of each one's entry."""
        scope = self.function.__globals__
        used = {name: scope[name] for name in self.function.__code__.co_names if name in scope}
        return {
            k: vars(v).get("kernel", v) if type(v) is FunctionType else v for k, v in used.items()
        }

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

    def _build(self, mode: str) -> Any:
        with _compiling:
            if mode not in self._built:
                self._built[mode] = self._dispatcher(mode)
            return self._built[mode]

    def _dispatcher(self, mode: str) -> Any:
        numba = _load_numba()
        original = self.function
        used = self._globals_used()
        callees = {name: v._build(mode) for name, v in used.items() if isinstance(v, Kernel)}
        scope = original.__globals__ | callees
        function = FunctionType(original.__code__, scope, argdefs=original.__defaults__)
        if numba.config.DISABLE_JIT:
            return functools.partial(_interpret, function)
        # The name is the cache key, so a changed callee or a bounds-checked run gets its own entry.
        checked = "_checked" if numba.config.BOUNDSCHECK else ""
        function.__qualname__ = f"{original.__name__}_{self._fingerprint}{checked}"
        if mode == "tuned":
            from nprpy._core.compiler import tuned_njit

            compiled = tuned_njit(function, self.options, self.inner, self.allocates)
        else:
            function.__qualname__ += "_plain"
            compiled = numba.njit(cache=mode == "cached", **self.options)(function)
        compiled.compile = functools.partial(_compile_alone, compiled.compile)
        return compiled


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

    def decorate(function: FunctionType) -> Callable[..., Any]:
        return Kernel(function, options, inner=inner, allocates=allocates).entry()

    return decorate if function is None else decorate(function)


def _compile_alone(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    with _compiling:
        return compile_for(signature)


def _came_from_numba(error: Exception) -> bool:
    """Whether numba's own Python code was running, which it is only before a kernel starts."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__", "").startswith("numba.") for frame, _ in frames)


def _interpret(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with np.errstate(all="ignore"):  # compiled code does not warn either
        return function(*args, **kwargs)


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
