"""Port a script in three passes: translate it, run it with probes, translate and run it again."""

import inspect
import subprocess
import sys
import warnings
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from nprpy._rsyntax.parser import Script, parse_script
from nprpy._rsyntax.tree import SourceError
from nprpy.port.probes import Probe
from nprpy.port.running import Run
from nprpy.port.translate import rules
from nprpy.port.translate.statements import Step, Translator
from nprpy.port.translate.survey import only_positions
from nprpy.port.translate.writer import Form, Refusal

_UNCHECKED = "# Unchecked, since it depends on a line that is not ported:"
_TOO_DEEP = "this is nested past Python's limit; work in several steps"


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
    #: All the names that the run left, by Python's spelling and with R's values.
    scope: dict[str, Any]
    #: Those of them that count from 0 in the port.
    from_zero: list[str]
    #: The files that the script read and wrote.
    read: set[Path]
    written: set[Path]

    def text(self, heading: str = "") -> str:
        escaped = repr(heading)[1:-1].replace('"', '\\"')
        docstring = [f'"""{escaped}"""', ""] if heading else []
        lines = [line for step in self.steps for line in (*step.preface, *step.lines)]
        return formatted("\n".join([*docstring, *self.imports, "", *lines, *self.last_comments]))


def formatted(code: str) -> str:
    ruff = [sys.executable, "-P", "-m", "ruff"]
    command = [*ruff, "format", "--isolated", "--no-cache", "--line-length", "100", "-"]
    return subprocess.run(
        command, input=code.encode(), capture_output=True, check=True
    ).stdout.decode()


def port(source: str, *, run: bool = True) -> Port:
    """Translate a script. With `run`, it is run twice, with the files that it writes set aside."""
    script = parse_script(source)
    if not run:
        return _assembled(*_translated(source, script, Form(), {}))
    probe = Probe()
    general = Run(*_translated(source, script, Form(probing=True), {}), probe)
    form = Form(sightings=probe.sightings)
    translator, steps = _translated(source, script, form, general.failures)
    code = "\n".join(line for step in steps for line in step.lines)
    # A line that is left to the user would expect R's values.
    if not translator.refusals and (positions := only_positions(code, translator.countable)):
        form = form._replace(from_zero=positions)
        translator, steps = _translated(source, script, form, {})
    readable = Run(translator, steps)
    faults = readable.differences(general) | readable.failures
    if faults:
        translator, steps = _translated(source, script, form, general.failures | faults)
    steps = [
        step._replace(preface=[*step.preface, _UNCHECKED])
        if step.node.start in readable.skipped and not step.refusals
        else step
        for step in steps
    ]
    variables = readable.variables()
    return _assembled(translator, steps)._replace(
        variables={k: v for k, v in variables.items() if readable.origins[k] not in faults},
        scope=readable.scope,
        from_zero=sorted(form.from_zero & readable.scope.keys()),
        read=general.files.read,
        written=general.files.written,
    )


def _translated(
    source: str, script: Script, form: Form, failures: dict[int, str]
) -> tuple[Translator, list[Step]]:
    """One translation, in which a statement that Python cannot compile is refused."""
    translator, steps = Translator(source, script, form), []
    try:
        for step in translator.steps(failures):
            steps.append(step)
    except RecursionError:
        node = script.statements[len(steps)]
        raise SourceError(_TOO_DEEP, source, node.start, node.end) from None
    faults = {step.node.start: fault for step in steps if (fault := _compiler_fault(step))}
    if faults.keys() - failures:
        return _translated(source, script, form, failures | faults)
    return translator, steps


def _compiled(lines: list[str]) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        return compile("\n".join(lines), "<port>", "exec")


def _compiler_fault(step: Step) -> str | None:
    try:
        _compiled(step.lines)
    except (RecursionError, MemoryError):  # the latter is how the parser's stack overflows
        return _TOO_DEEP
    except SyntaxError as error:
        return _TOO_DEEP if "too many" in error.msg else f"Python cannot say this: {error.msg}"
    return None


def _assembled(translator: Translator, steps: list[Step]) -> Port:
    return Port(
        imports=_import_lines(translator, steps),
        steps=steps,
        last_comments=translator.last_comments(),
        refusals=sorted(set(translator.refusals)),
        differences={
            k: rules.DIFFERENCES[k] for k in sorted(translator.used & {*rules.DIFFERENCES})
        },
        variables=None,
        scope={},
        from_zero=[],
        read=set(),
        written=set(),
    )


def _import_lines(translator: Translator, steps: list[Step]) -> list[str]:
    """The imports of the names that the code uses."""
    used, pending = set(), [_compiled(step.lines) for step in steps]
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
