"""Run a translation with its files diverted, and compare the runs of its two forms."""

import contextlib
import functools
import importlib
import inspect
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import python_name
from nprpy._rsyntax.tree import walk
from nprpy.port.probes import Probe
from nprpy.port.runtime.values import is_list, items, names_of, texts, vector
from nprpy.port.translate import rules
from nprpy.port.translate.statements import Step, Translator
from nprpy.port.translate.survey import callee, is_assignment, scope_of
from nprpy.port.translate.writer import PROBE

#: Every run starts from this seed.
SEED = 1
_ROUNDING = 1e-9

#: The argument that names the file, for each function that has one.
FILE_ARGUMENTS = rules.READS | rules.WRITES


class Run:
    """One run of a translation, a top-level statement at a time."""

    def __init__(
        self, translator: Translator, steps: list[Step], probe: Probe | None = None
    ) -> None:
        self.scope: dict[str, Any] = {"__name__": "__main__", PROBE: probe}
        #: Why a statement failed, and those that did not run to their end, by their start.
        self.failures: dict[int, str] = {}
        self.skipped: set[int] = set()
        #: The start of the statement that last assigned each variable, unless that was skipped.
        self.origins: dict[str, int] = {}
        self._unknown: set[str] = set()
        self._last = 0
        with tempfile.TemporaryDirectory() as folder, _contained():
            self.files = Scratch(Path(folder))
            self._import(translator)
            for step in steps:
                self._take(step)
            self._next_draw = float(r.runif(1)[0])
        for name in translator.from_zero & self.scope.keys():  # compared by R's values
            self.scope[name] = np.add(self.scope[name], 1)

    def _import(self, translator: Translator) -> None:
        for path in {*translator.imports, *translator.modules}:
            module: Any = importlib.import_module(path)
            if path.startswith("nprpy"):
                names = vars(module).keys() & FILE_ARGUMENTS
                diverted = {name: self.files.diverted(name, vars(module)[name]) for name in names}
                module = SimpleNamespace(**vars(module) | diverted)
            if path in translator.modules:
                self.scope[translator.modules[path]] = module
            self.scope |= {name: getattr(module, name) for name in translator.imports.get(path, ())}

    def _take(self, step: Step) -> None:
        node = step.node
        is_whole = is_assignment(node) and node.parts[0].kind == "name"
        nodes = list(walk(node.parts[1] if is_whole else node))
        needs = {part.value for part in nodes if part.kind == "name"}
        made = set(scope_of([node]).assigned)
        before = set(self.scope) if "assign" in map(callee, nodes) else None
        if step.is_refused or needs & self._unknown or not self._ran(step):
            self.skipped.add(node.start)
            self._unknown |= made
            for name in made:
                self.origins.pop(name, None)
            r.set_seed(SEED)  # it may have drawn before it stopped
            return
        if before:  # names that the text does not show
            made |= self.scope.keys() - before - {"__builtins__", *map(python_name, made)}
        self._unknown -= made
        self.origins |= dict.fromkeys(made, node.start)
        self._last = node.start

    def _ran(self, step: Step) -> bool:
        try:
            exec(compile("\n".join(step.lines), "<port>", "exec"), self.scope)
        except Exception as error:
            cause = " ".join(str(error).split())
            # A refusal inside a function has been listed already.
            if not (isinstance(error, NotImplementedError) and cause.startswith("line ")):
                self.failures[step.node.start] = (
                    f"it stops in Python: {type(error).__name__}: {cause}"
                )
            return False
        return True

    def variables(self) -> dict[str, Any]:
        """The top-level variables, by R's names."""
        names = sorted(name for name in self.origins if python_name(name) in self.scope)
        return {name: self.scope[python_name(name)] for name in names}

    def differences(self, other: "Run") -> dict[int, str]:
        """The statements that last assigned a variable on which two runs differ."""
        found = {}
        with _contained():
            for name, start in sorted(self.origins.items()):
                ours, theirs = (run.scope.get(python_name(name)) for run in (self, other))
                if other.origins.get(name) == start and not _agree(ours, theirs):
                    found[start] = f"the two forms of the port differ in {name!r}"
        if not found and self._next_draw != other._next_draw and self.skipped == other.skipped:
            found[self._last] = "the two forms of the port draw different random numbers"
        return found


def _agree(a: Any, b: Any) -> bool:
    if isinstance(a, Result) or isinstance(b, Result):
        return type(a) is type(b) and _fits_agree(a, b)
    if a is None or b is None or callable(a) or callable(b):
        return (a is None) == (b is None) and callable(a) == callable(b)
    if is_list(a) or is_list(b):
        alike = (
            is_list(a)
            and is_list(b)
            and names_of(a) == names_of(b)
            and len(items(a)) == len(items(b))
        )
        return alike and all(map(_agree, items(a), items(b)))
    try:
        first, second = vector(a), vector(b)
    except (TypeError, ValueError):  # such as the axes that a plot returns
        return type(a) is type(b)
    if len(first) != len(second) or (len(first) > 1 and np.shape(a) != np.shape(b)):
        return False
    is_text = any(isinstance(v, pd.Categorical) or v.dtype == object for v in (first, second))
    if is_text or "f" not in (first.dtype.kind, second.dtype.kind):
        return texts(first) == texts(second)
    first, second = first.astype(float), second.astype(float)
    size = np.abs(first[np.isfinite(first)]).max(initial=0)
    return bool(np.allclose(first, second, 0, _ROUNDING * size, equal_nan=True))


def _fits_agree(a: Result, b: Result) -> bool:
    """Compare the numbers that two fits hold, and what they predict. Their labels may differ."""
    fields = [name for name in a._public if name in vars(a) and name in vars(b)]
    pairs = [(vars(a)[name], vars(b)[name]) for name in fields]
    pairs = [pair for pair in pairs if isinstance(pair[0], float | np.ndarray | NamedArray)]
    if not is_list(a):  # a table
        pairs.append((np.asarray(a), np.asarray(b)))
    return all(_agree(*pair) for pair in pairs) and _agree(_predicted(a), _predicted(b))


def _predicted(fit: Any) -> Any:
    if "predict" in fit.generics:
        r.set_seed(SEED)  # ties may be broken at random
        with contextlib.suppress(TypeError, ValueError, NotImplementedError):  # it needs new data
            found = r.predict(fit)
            return None if type(found) is type(fit) else found
    return None


@contextlib.contextmanager
def _contained() -> Iterator[None]:
    """A fresh random stream, no windows and no printing. No device stays open afterwards."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    r.set_seed(SEED, sample_kind="Rejection")
    with (
        open(os.devnull, "w", encoding="utf-8", errors="replace") as nowhere,
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(nowhere),
        contextlib.redirect_stderr(nowhere),
    ):
        try:
            yield
        finally:
            with contextlib.suppress(ValueError):  # raised once no device is left
                while True:
                    r.dev_off()
            plt.close("all")
            r.palette("default")
            r.set_seed(SEED, sample_kind="Rejection")


class Scratch:
    """A folder that takes what a script writes. The script reads those files back from there."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stand_ins: dict[Path, Path] = {}
        #: The user's files that the script read, and those that it wrote, as it named them.
        self.read: set[Path] = set()
        self.written: set[Path] = set()

    def diverted(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """One of the functions of `FILE_ARGUMENTS`, working in the scratch folder."""
        argument, signature = FILE_ARGUMENTS[name], inspect.signature(function)
        parameter = signature.parameters[argument]
        is_keyword = parameter.kind is parameter.KEYWORD_ONLY
        position = list(signature.parameters).index(argument)

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            writes = name in rules.WRITES
            if position < len(args) and not is_keyword:
                file = self._place(args[position], writes)
                return function(*args[:position], file, *args[position + 1 :], **kwargs)
            if (file := kwargs.get(argument, parameter.default)) is not parameter.empty:
                kwargs[argument] = self._place(file, writes)
            return function(*args, **kwargs)

        return call

    def _place(self, file: Any, writes: bool) -> str | None:
        if file is None:
            return None
        names = texts(file)
        if len(names) != 1 or (name := names[0]) is None:
            raise ValueError("a file needs one name")
        if not name:  # the screen
            return name
        if writes and name.startswith("|"):
            raise ValueError("in R, a file name that starts with | reaches the shell")
        path = Path(name).expanduser()
        key = path.resolve()
        if writes and key not in self._stand_ins:
            self._stand_ins[key] = self._folder / f"{len(self._stand_ins)}-{path.name}"
        if writes:
            self.written.add(path)
        elif key not in self._stand_ins:
            self.read.add(path)
        return str(self._stand_ins.get(key, name))
