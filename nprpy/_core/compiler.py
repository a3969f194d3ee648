"""Numba's compiler, spared the work that kernels do not need, since every new install waits for it.

Importing this module imports numba.
"""

import gc
from collections.abc import Callable
from typing import Any, ClassVar

from numba.core.compiler import Compiler

#: These only fuse array expressions and inline local functions, which scalar loops do not have.
_IDLE_PASSES = ("nopython_rewrites", "inline_closure_likes")


class KernelCompiler(Compiler):
    """The ``pipeline_class`` of every kernel."""

    def define_pipelines(self) -> Any:
        self.state.typingctx = _RememberedOperators(self.state.typingctx)
        pipelines = super().define_pipelines()
        for pipeline in pipelines:
            pipeline.passes = [s for s in pipeline.passes if s[0].name() not in _IDLE_PASSES]
        return pipelines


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


def unhindered(function: Callable[..., Any], *args: Any) -> Any:
    """Call the compiler from a frame so large that CPython starts a big chunk of stack for it.

    CPython maps and unmaps a small chunk whenever a call crosses the end of the last one. Numba's
    deep recursion can do that in its inner loops, and then compiles several times as slowly. The
    garbage collector rests too, or it would go through numba's many objects again and again.
    """
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return function(*args)
    finally:
        if was_collecting:
            gc.enable()


unhindered.__code__ = unhindered.__code__.replace(co_stacksize=2**15)
