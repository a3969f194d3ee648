"""All that relies on numba's internals: a quicker compiler, and a cache that cannot fail.

Every new install waits for the compiler, and plain `njit` takes about 1.5 times as long. If numba
changes and anything here raises, `kernel` falls back on plain `njit`. Importing this imports numba.
"""

import contextlib
import functools
import gc
from collections.abc import Callable
from typing import Any, ClassVar

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler
from numba.core.sigutils import normalize_signature


def tuned_njit(
    function: Callable[..., Any], options: dict[str, Any], inner: bool, allocates: bool
) -> Any:
    """`numba.njit`, without the reference counting and the wrappers that a kernel does not need."""
    lean = {"_nrt": allocates, "no_cpython_wrapper": inner, "no_cfunc_wrapper": True}
    dispatcher = numba.njit(pipeline_class=_KernelCompiler, **options | lean)(function)
    with contextlib.suppress(RuntimeError):  # no cache folder is writable
        dispatcher._cache = _ForgivingCache(function)
    dispatcher.compile = functools.partial(_in_large_frame, dispatcher.compile)
    return dispatcher


class _ForgivingCache(FunctionCache):
    """A damaged entry is compiled again and replaced, and one that cannot be saved is skipped."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None
        # Numba writes the index first, so after a failed save it can point at other types' code.
        fits = found is not None and found.signature.args == tuple(normalize_signature(sig)[0])
        return found if fits else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):  # saving reads the index too, which may be damaged
            super().save_overload(sig, data)


class _KernelCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.typingctx = _RememberedOperators(self.state.typingctx)
        return super().define_pipelines()


class _RememberedOperators:
    """A typing context that looks up each operator once for given types, not at each use.

    Other functions are not remembered, because their code may depend on the caller's options.
    """

    _signatures: ClassVar[dict[tuple[Any, ...], Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        called = getattr(function, "typing_key", function)
        if getattr(called, "__module__", None) != "_operator":
            return self._context.resolve_function_type(function, args, keywords)
        key = (function, *args)
        if key not in self._signatures:
            self._signatures[key] = self._context.resolve_function_type(function, args, keywords)
        return self._signatures[key]

    def resolve_setitem(self, *types: Any) -> Any:
        if types not in self._signatures:
            self._signatures[types] = self._context.resolve_setitem(*types)
        return self._signatures[types]


def _in_large_frame(function: Callable[..., Any], *args: Any) -> Any:
    """Call the compiler from a frame so large that CPython starts a big chunk of stack for it.

    CPython maps and unmaps a small chunk whenever a call crosses the end of the last one. Numba's
    deep recursion can do that in its inner loops, and then compiles several times as slowly. The
    garbage collector is paused too, or it would go through numba's many objects again and again.
    """
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return function(*args)
    finally:
        if was_collecting:
            gc.enable()


_in_large_frame.__code__ = _in_large_frame.__code__.replace(co_stacksize=2**15)
