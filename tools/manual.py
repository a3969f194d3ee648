"""MkDocs hooks: the table of R's functions, made from the code, and formulas as MathML."""

import html
import inspect
import re
from typing import Unpack, get_args, get_origin

from latex2mathml.converter import convert
from mkdocs.structure.files import File

import nprpy
from nprpy._core.storage import Stored

INTRODUCTION = """# R's functions and arguments

Every function that nprpy shares with R, generated from the code. An argument that is not
implemented raises `NotImplementedError`. One that R silently drops raises `TypeError` and says what
to write. A function that is not listed is not provided.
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
    return "\n\n".join([INTRODUCTION, *sections])


def on_files(files, config):
    files.append(File.generated(config, "status.md", content=status_page()))
    return files


def on_page_markdown(markdown, page, **_):
    """The tests that hold each difference from R are for maintainers."""
    if page.file.src_uri != "differences.md":
        return markdown
    return re.sub(r"(?m)(?<=\|)[^|]*\|$", "", markdown)


def on_page_content(content, **_):
    """Browsers draw MathML themselves, so the manual loads no script from elsewhere."""

    def mathml(match):
        display = "block" if match[1] == "div" else "inline"
        return convert(html.unescape(match[2]), display=display)

    marked = r'<(div|span) class="arithmatex">\\[\[(](.*?)\\[\])]</\1>'
    return re.sub(marked, mathml, content, flags=re.DOTALL)
