"""Write the parts of the manual that come from the code: python tools/manual.py

These are the table of R's functions, the list of result classes, and each picture that follows an
example. They are committed, so that they can be read in the repository.
"""

import inspect
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack, get_args, get_origin

import matplotlib.pyplot as plt

import nprpy
from nprpy._core.result import GENERICS, Result
from nprpy._core.storage import Stored

DOCS = Path(__file__).resolve().parents[1] / "docs"
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n!\[.*?\]\((.*?)\))?", re.DOTALL | re.MULTILINE)

INTRODUCTION = """# R's functions and arguments

Every function that nprpy shares with R, generated from the code. An argument that is not
implemented raises `NotImplementedError`, unless it is given R's default. One that R silently drops
raises `TypeError` and says what to write. A function that is not listed is not provided.
"""
HEADER = "| R | nprpy | arguments | not implemented | refused |\n|---|---|---|---|---|"


def r_calls():
    """Each function and method that matches one of R's, as (R's call, our name, the function)."""
    for name in nprpy.__all__:
        function = getattr(nprpy, name)
        if getattr(function, "r_call", None) and function.r_call.name:
            yield function.r_call, name, function
    for result in Stored._classes.values():
        for name, method in vars(result).items():
            if getattr(method, "r_call", None) and method.r_call.name:
                yield method.r_call, f"{name.strip('_')}({result.__name__})", method


def _listed(names):
    return ", ".join(f"`{name}`" for name in names)


def _arguments(function):
    for parameter in inspect.signature(function).parameters.values():
        if get_origin(parameter.annotation) is Unpack:
            yield from get_args(parameter.annotation)[0].__annotations__
        elif parameter.name != "self":
            yield "..." if "VAR" in parameter.kind.name else parameter.name


def status_page():
    rows = {}
    for call, name, function in r_calls():
        package, _, r_name = call.name.rpartition("::")
        arguments = dict.fromkeys(_arguments(function))
        cells = (
            _listed(names) for names in ([r_name], [name], arguments, call.lacks, call.refuses)
        )
        rows.setdefault(package.strip(":"), []).append(f"| {' | '.join(cells)} |")
    sections = (
        f"## {package}\n\n{HEADER}\n" + "\n".join(sorted(rows[package], key=str.lower))
        for package in sorted(rows, key=str.lower)
    )
    return "\n\n".join([INTRODUCTION.strip(), *sections]) + "\n"


def classes_page():
    entries = [
        "# Result classes\n\nGenerated from the code. `methods(fit)` says the same of one result."
    ]
    classes = (c for c in Stored._classes.values() if issubclass(c, Result) and c is not Result)
    for result in sorted(classes, key=lambda c: c.__name__):
        fields = sorted({*result._public, *(n for n in dir(result) if n[0] != "_")} - {"generics"})
        generics = [name for name, hook in GENERICS.items() if hasattr(result, hook)]
        summary = inspect.cleandoc(result.__doc__ or "").partition("\n\n")[0]
        entries += [f"## {result.__name__}", summary, f"Fields: {_listed(fields)}." * bool(fields)]
        entries.append(f"Generics: {_listed(generics)}." * bool(generics))
    return "\n\n".join(filter(None, entries)) + "\n"


PAGES = {"status.md": status_page, "reference/classes.md": classes_page}


def draw_pictures(page):
    scope = {"__name__": "manual"}
    for code, picture in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        plt.close("all")
        exec(code, scope)
        if picture:
            plt.savefig(page.parent / picture, dpi=72, facecolor="white")


if __name__ == "__main__":
    for name, make in PAGES.items():
        (DOCS / name).write_text(make(), encoding="utf-8")
    with TemporaryDirectory() as scratch, chdir(scratch):
        for name in ("gallery.md", "how-to.md"):
            draw_pictures(DOCS / name)
