"""Port an R script to Python, or an .Rmd or .qmd file to a notebook. This runs the script twice."""

import argparse
import ast
import contextlib
import os
import re
import shutil
import sys
import sysconfig
import warnings
from collections.abc import Iterable
from pathlib import Path

from nprpy.__main__ import draft_of
from nprpy._rsyntax.parser import parse_script
from nprpy._rsyntax.tokens import MOST_CHARACTERS
from nprpy._rsyntax.tree import SourceError
from nprpy.port.check import check, companions, obstacle
from nprpy.port.documents import SUFFIXES, Document
from nprpy.port.passes import Port, port
from nprpy.port.translate.writer import Refusal

INTERRUPTED = 130


def read(script: Path) -> str:
    with script.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        text = file.read(MOST_CHARACTERS + 1)
    if "\0" in text:
        raise ValueError("this is not an R script in UTF-8: it is binary, or UTF-16")
    if stray := re.search("[\udc80-\udcff]", text):
        raise SourceError("this is not UTF-8; save the file in that encoding", text, *stray.span())
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"it is past the limit of {MOST_CHARACTERS:,} characters; split it up")
    return text


def is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
    except (SyntaxError, RecursionError, MemoryError):
        return False
    marks = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.For, ast.With)
    return any(isinstance(statement, marks) for statement in statements)


def require_r_code(source: str, script: Path) -> None:
    try:
        statements = parse_script(source).statements
    except SourceError as error:
        if is_python(source):
            raise ValueError("this is Python, not R") from None
        if script.suffix.lower() != ".r":
            raise ValueError(f"this is not R: line {error.line}: {error.cause}") from None
        raise
    if not statements:
        raise ValueError("it holds no R code to run")


def default_output(script: Path, suffix: str) -> Path:
    """The script's name, unless that would hide a module from the port, as random.py does."""
    is_module = (
        script.stem in {"nprpy", *sys.stdlib_module_names}
        or Path(sysconfig.get_path("purelib"), script.stem).exists()
    )
    return script.with_name(script.stem + "_port" * (is_module and suffix == ".py") + suffix)


def write(path: Path, text: str, *, replace: bool = False) -> None:
    if replace:
        with draft_of(path.resolve()) as draft:
            draft.write_text(text, encoding="utf-8")
    else:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def list_refusals(script: Path, refusals: Iterable[Refusal]) -> None:
    for line, reason in sorted(refusals):
        print(f"{script}: line {line}: {reason}", file=sys.stderr)


def what_was_checked(result: Port) -> str:
    if result.variables is None:
        return "Not run, so not checked."
    count = sum(not callable(value) for value in result.variables.values())
    if not count:
        return "It was run on these data in two forms, but left no variable to compare."
    return f"Checked on these data, in two forms, which agree on {counted(count, 'variable')}."


def report(result: Port, document: Document | None, out: Path) -> None:
    for name, difference in result.differences.items():
        print(f"Unlike R's, and on purpose, {name}() {difference}.")
    if result.from_zero:
        print("Counted from 0, since they are only positions:", ", ".join(result.from_zero))
    if result.written:
        print(
            "Not kept, though the script writes them:", ", ".join(sorted(map(str, result.written)))
        )
    if document and document.has_inline_code:
        print("R code within the prose is kept as text, and is not run.")
    print(f"Wrote {out}. {what_was_checked(result)}", flush=True)
    if any("FileNotFoundError" in reason for _, reason in result.refusals):
        print("Port it from the folder in which R runs it, or without its data by --no-run.")
    if lines := {line for line, _ in result.refusals}:
        print(f"Not ported: {counted(len(lines), 'line')}. Each is a comment above a raise.")


def check_with_r(source: str, result: Port, folder: Path, out: Path) -> bool:
    if cause := obstacle(result):
        raise ValueError(f"R was not run, since {cause}")
    print("Running the original in R, on a copy of its data.", flush=True)
    target = out.absolute()
    with contextlib.chdir(folder):
        found = check(source, result, target)
    test, recording = companions(out)
    write(recording, found.recording)
    write(test, found.test)
    for problem in found.problems:
        print(f"Differs from R: {problem}", file=sys.stderr)
    print(
        f"R {found.versions['R']} agrees on {found.compared - len(found.problems)} of "
        f"{counted(found.compared, 'variable')} with numbers or text, to {found.tolerance:g}."
    )
    print(f"Wrote {recording} and {test}, which repeats this comparison without R.")
    return not found.problems


def run(options: argparse.Namespace) -> bool:
    """Port the script, and say whether all went well."""
    script: Path = options.script
    text = read(script)
    document = Document(text) if script.suffix.lower() in SUFFIXES else None
    source = document.source if document else text
    require_r_code(source, script)
    out = output(options, ".ipynb" if document else ".py")
    folder = script.parent if document else Path()  # where knitr and Rscript run it
    with contextlib.chdir(folder):
        result = port(source, run=False)
        list_refusals(script, listed := set(result.refusals))
        if not options.no_run:
            print(f"Porting runs {script} twice, and keeps none of its files.", flush=True)
            result = port(source)
            list_refusals(script, set(result.refusals) - listed)
    if document:
        ported = document.notebook(result.text())
    else:
        ported = result.text(f"Ported from {script.name} by nprpy.port.")
    write(out, ported, replace=options.out is not None)
    report(result, document, out)
    return check_with_r(source, result, folder, out) if options.check else not result.refusals


def output(options: argparse.Namespace, suffix: str) -> Path:
    """Where the port goes. All that could stop it from being written is found before it runs."""
    out: Path = options.out or default_output(options.script, suffix)
    if out.exists() and out.samefile(options.script):
        raise ValueError(f"the port, {out}, would overwrite the script itself")
    if out.suffix.lower() != suffix:
        raise ValueError(f"--out must end in {suffix}")
    if out.is_dir() or not out.parent.is_dir():
        raise ValueError(f"the port must be a file in a folder that exists, but is {out}")
    if not all(os.access(path, os.W_OK) for path in (out, out.parent) if path.exists()):
        raise ValueError(f"cannot write {out}: permission denied")
    if options.out is None and os.path.lexists(out):
        raise ValueError(f"{out} exists; to replace it, pass --out {out}")
    if options.check:
        for path in filter(os.path.lexists, companions(out)):
            raise ValueError(f"--check would write {path}, which exists; move or remove it")
        if not shutil.which(os.environ.get("RSCRIPT", "Rscript")):
            raise ValueError("--check needs R: put Rscript on the path, or name it in $RSCRIPT")
    return out


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m nprpy.port", description=__doc__)
    parser.add_argument("script", type=Path, help="an .R, .Rmd or .qmd file")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="may be replaced (default: beside the script)"
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--no-run", action="store_true", help="only translate, to a wordier form that is unchecked")
    add("--check", action="store_true", help="also compare with R, and write that as a test")
    return parser.parse_args(arguments)


def main(arguments: list[str] | None = None) -> None:
    options = parse(arguments)
    try:
        is_whole = run(options)
    except SourceError as error:
        sys.exit(f"{options.script}: line {error.line}: {error.cause}")
    except OSError as error:
        sys.exit(f"{error.filename or options.script}: {error.strerror or error}")
    except ValueError as error:
        sys.exit(f"{options.script}: {error}")
    except KeyboardInterrupt:
        print("Stopped. --no-run translates a script without running it.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    if not is_whole:
        sys.exit(1)


if __name__ == "__main__":
    main()
