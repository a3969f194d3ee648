"""Port a script in three passes: translate it, run it with probes, translate and run it again."""

import contextlib
import functools
import importlib
import inspect
import io
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._core.result import Result
from nprpy._core.signature import python_name
from nprpy._rsyntax.parser import parse_script
from nprpy._rsyntax.tree import walk
from nprpy.port.probes import Probe, Sightings
from nprpy.port.runtime.values import is_list, items, names_of, texts, vector
from nprpy.port.translate import rules
from nprpy.port.translate.statements import Step, Translator
from nprpy.port.translate.survey import scope_of
from nprpy.port.translate.writer import PROBE, Refusal

#: Both forms start from this seed.
SEED = 1
_UNCHECKED = "# Unchecked, since it depends on a line that is not ported:"
_ROUNDING = 1e-9


class Port(NamedTuple):
    """A script in Python, and what porting it showed."""

    imports: list[str]
    steps: list[Step]
    last_comments: list[str]
    refusals: list[Refusal]
    #: The functions in the script for which nprpy differs from R on purpose, and how.
    differences: dict[str, str]
    #: The top-level variables on which both forms agreed, by R's names; None if nothing was run.
    variables: dict[str, Any] | None
    #: The files that the script read and wrote.
    read: set[Path]
    written: set[Path]

    def text(self, heading: str) -> str:
        lines = [line for step in self.steps for line in (*step.preface, *step.lines)]
        return formatted(
            "\n".join([f'"""{heading}"""', "", *self.imports, "", *lines, *self.last_comments])
        )


def formatted(code: str) -> str:
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length", "100", "-"]
    return subprocess.run(
        command, input=code.encode(), capture_output=True, check=True
    ).stdout.decode()


def port(source: str, *, run: bool = True) -> Port:
    """Translate a script. With `run`, it is run twice, with the files that it writes set aside."""
    script = parse_script(source)

    def translated(
        sightings: Sightings, failures: dict[int, str], *, probing: bool = False
    ) -> tuple[Translator, list[Step]]:
        translator = Translator(source, script, sightings, probing)
        return translator, list(translator.steps(failures))

    failures: dict[int, str] = {}
    probe, general, variables = Probe(), _Run(), None
    if run:
        general.execute(*translated({}, {}, probing=True), probe)
        failures = general.failures
    translator, steps = translated(probe.sightings, failures)
    if run:
        readable = _Run()
        readable.execute(translator, steps)
        if differences := readable.failures or readable.differences(general, steps):
            translator, steps = translated(probe.sightings, failures | differences)
        unchecked = readable.skipped - failures.keys()
        steps = [
            s._replace(preface=[*s.preface, _UNCHECKED])
            if s.node.start in unchecked and not s.is_refused
            else s
            for s in steps
        ]
        names = [
            name for name in translator.scopes[0].assigned if python_name(name) in readable.scope
        ]
        variables = {name: readable.scope[python_name(name)] for name in sorted(names)}
    last_comments = translator.last_comments()
    return Port(
        _import_lines(translator, steps),
        steps,
        last_comments,
        sorted(set(translator.refusals)),
        {name: text for name, text in rules.DIFFERENCES.items() if name in translator.used},
        variables,
        general.read,
        general.written,
    )


def _import_lines(translator: Translator, steps: list[Step]) -> list[str]:
    """The imports of the names that the code uses."""
    code = compile("\n".join(line for step in steps for line in step.lines), "port", "exec")
    used, pending = set(), [code]
    while pending:
        used |= set((code := pending.pop()).co_names)
        pending += [inner for inner in code.co_consts if inspect.iscode(inner)]
    lines = []
    for path in ("builtins", "copy", "numpy", "nprpy", "nprpy.port"):
        lines += [""] * (path in ("numpy", "nprpy"))
        if (alias := translator.modules.get(path)) in used:
            lines.append(f"import {path}" + f" as {alias}" * (alias != path))
        if names := sorted(translator.imports.get(path, set()) & used):
            lines.append(f"from {path} import {', '.join(names)}")
    return lines


class _Run:
    """One run of a translation, a top-level statement at a time."""

    def __init__(self) -> None:
        self.scope: dict[str, Any] = {"__name__": "__main__"}
        #: Why a statement failed, and those that were not run, by their start.
        self.failures: dict[int, str] = {}
        self.skipped: set[int] = set()
        self.read: set[Path] = set()
        self.written: set[Path] = set()
        self.next_draw = 0.0

    def execute(
        self, translator: Translator, steps: list[Step], probe: Probe | None = None
    ) -> None:
        with _contained(), tempfile.TemporaryDirectory() as scratch:
            self._import(translator, Path(scratch))
            self.scope[PROBE] = probe
            tainted: set[str] = set()
            for step in steps:
                names = {node.value for node in walk(step.node) if node.kind == "name"}
                made = set(scope_of([step.node]).assigned)
                if step.is_refused or names & tainted or not self._ran(step):
                    self.skipped.add(step.node.start)
                    tainted |= made
                    r.set_seed(SEED)  # it may have drawn before it stopped
            self.next_draw = float(r.runif(1)[0])
            _close_devices()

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

    def _import(self, translator: Translator, scratch: Path) -> None:
        for path in {*translator.imports, *translator.modules}:
            module: Any = importlib.import_module(path)
            if path.startswith("nprpy"):
                diverted = {
                    name: self._diverted(name, f, scratch)
                    for name, f in vars(module).items()
                    if name in rules.READS | rules.WRITES
                }
                module = SimpleNamespace(**vars(module) | diverted)
            if path in translator.modules:
                self.scope[translator.modules[path]] = module
            self.scope |= {name: getattr(module, name) for name in translator.imports.get(path, ())}

    def _diverted(
        self, name: str, function: Callable[..., Any], scratch: Path
    ) -> Callable[..., Any]:
        """A reader or writer for which what the script writes is in `scratch`."""
        argument = (rules.READS | rules.WRITES)[name]

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            bound = inspect.signature(function).bind_partial(
                *args[:2], **{k: v for k, v in kwargs.items() if k == argument}
            )
            given = bound.arguments.get(
                argument, inspect.signature(function).parameters[argument].default
            )
            if given is None:
                return function(*args, **kwargs)
            path = Path(str(vector(given).item()))
            if name in rules.WRITES:
                self.written.add(path)
            elif path not in self.written:
                self.read.add(path)
                return function(*args, **kwargs)
            stand_in = str(scratch / f"{abs(hash(path))}-{path.name}")
            position = list(inspect.signature(function).parameters).index(argument)
            if position < len(args):
                return function(*args[:position], stand_in, *args[position + 1 :], **kwargs)
            return function(*args, **kwargs | {argument: stand_in})

        return call

    def differences(self, other: "_Run", steps: list[Step]) -> dict[int, str]:
        """The statements that last assigned a variable on which two runs differ."""
        found, ran = {}, [step for step in steps if step.node.start not in self.skipped]
        last = {name: step for step in ran for name in scope_of([step.node]).assigned}
        for name, step in last.items():
            if not _agree(self.scope.get(python_name(name)), other.scope.get(python_name(name))):
                found[step.node.start] = f"the two forms of the port differ in {name!r}"
        if (
            ran
            and not found
            and self.next_draw != other.next_draw
            and self.skipped == other.skipped
        ):
            found[ran[-1].node.start] = "the two forms of the port draw different random numbers"
        return found


def _agree(a: Any, b: Any) -> bool:
    if isinstance(a, Result) or isinstance(b, Result):
        return type(a) is type(b)  # what a script takes from a fit is compared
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
    if isinstance(first, pd.Categorical) or "f" not in (first.dtype.kind, second.dtype.kind):
        return texts(first) == texts(second)
    first, second = first.astype(float), second.astype(float)
    size = np.abs(first[np.isfinite(first)]).max(initial=0)
    return bool(np.allclose(first, second, 0, _ROUNDING * size, equal_nan=True))


@contextlib.contextmanager
def _contained() -> Iterator[None]:
    """A fresh stream and no windows, with all that is printed set aside."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    r.set_seed(SEED, sample_kind="Rejection")
    quiet = io.StringIO()
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(quiet),
        contextlib.redirect_stderr(quiet),
    ):
        yield
    plt.close("all")
    r.palette("default")
    r.set_seed(SEED, sample_kind="Rejection")


def _close_devices() -> None:
    with contextlib.suppress(ValueError):
        while True:
            r.dev_off()
