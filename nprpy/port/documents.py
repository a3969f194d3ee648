"""R Markdown and Quarto: their chunks as one script, and its port as a notebook."""

import json
import re
import uuid
from typing import Any

from nprpy._rsyntax.parser import parse_expression, parse_script
from nprpy._rsyntax.tree import Node, SourceError

SUFFIXES = (".rmd", ".qmd")

_OPENING = re.compile(r"([\t >]*)(`{3,})\s*\{(\w+)([ ,].*)?\}\s*")
_FRONT_MATTER = re.compile(r"---[ \t]*\n.*?\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_OPTION = re.compile(r"#\|\s*([\w.-]+)\s*[:=]\s*(.*?)[\s,]*(?:#.*)?")
_SETUP = re.compile(r"(knitr::)?opts_chunk\$set\(|library\(knitr\)")
_TRUTH = {"true": True, "t": True, "yes": True, "false": False, "f": False, "no": False}
#: Options that take a chunk's code from elsewhere.
_ELSEWHERE = {"child", "code", "file", "ref.label", "ref-label", "engine"}


class Document:
    """A document, split into prose and the chunks that knitr would run in R."""

    def __init__(self, text: str) -> None:
        self._text, self._lines = text, text.split("\n")
        #: A comment that starts each chunk, and that finds it again in the port.
        self._mark = f"# {uuid.uuid4().hex}"
        #: The prose before each chunk, and after the last.
        self._prose: list[list[str]] = [[]]
        self._code = [""] * len(self._lines)
        self._front = found[0] if (found := _FRONT_MATTER.match(text)) else ""
        default = re.search(r"^ +eval: *(\w+)", self._front, re.MULTILINE)
        self._runs = not default or _TRUTH.get(default[1].lower(), True)
        row = len(self._front.split("\n")) if self._front else 0
        while row < len(self._lines):
            if opening := _OPENING.fullmatch(self._lines[row]):
                row = self._chunk(row, opening)
            else:
                self._prose[-1].append(self._lines[row])
            row += 1

    @property
    def source(self) -> str:
        """The R code, with each line where it stands in the document."""
        return "\n".join(self._code)

    @property
    def has_inline_code(self) -> bool:
        return any(re.search(r"`(r|\{r\}) ", line) for prose in self._prose for line in prose)

    def _error(self, row: int, cause: str) -> SourceError:
        start = sum(len(line) + 1 for line in self._lines[:row])
        return SourceError(cause, self._text, start, start + len(self._lines[row]))

    def _chunk(self, row: int, opening: re.Match[str]) -> int:
        """Take the chunk that opens on a row, and return the row that closes it."""
        indent, fence, language, header = opening.groups("")
        rows = range(row + 1, len(self._lines))
        end = next((i for i in rows if self._lines[i].strip("\t >") == fence), None)
        if end is None:
            raise self._error(row, "this chunk is never closed")
        body = [line.removeprefix(indent) for line in self._lines[row + 1 : end]]
        if language.lower() == "r" and self._is_run(row, header, body):
            self._code[row:end] = [self._mark, *self._without_setup(row, body)]
            self._prose.append([])
        else:
            self._prose[-1] += [f"{indent}{fence}{language}", *self._lines[row + 1 : end + 1]]
        return end

    def _is_run(self, row: int, header: str, body: list[str]) -> bool:
        options = {}
        if "=" in header:
            unlabelled = re.sub(r"^[^=,]*,", "", header.strip(" ,"))
            try:
                text = f"chunk({unlabelled})"
                options = _options(parse_expression(text), text)
            except SourceError as error:
                raise self._error(row, f"in the chunk's options: {error.cause}") from None
        options |= {found[1]: found[2] for line in body if (found := _OPTION.fullmatch(line))}
        runs = self._evaluates(row, options)
        if runs and (other := options.keys() & _ELSEWHERE):
            raise self._error(row, f"the option {min(other)!r} is not ported; put the R code here")
        return runs

    def _evaluates(self, row: int, options: dict[str, str]) -> bool:
        if "eval" not in options:
            return self._runs
        if (truth := _TRUTH.get(options["eval"].lower())) is None:
            raise self._error(row, "the option 'eval' is ported only as TRUE or FALSE")
        return truth

    def _without_setup(self, row: int, body: list[str]) -> list[str]:
        """A chunk's lines, in which knitr's own settings are comments."""
        code, lines = "\n".join(body), list(body)
        try:
            statements = parse_script(code).statements
        except SourceError as error:
            raise self._error(row + error.line, error.cause) from None
        for node in statements:
            if not _SETUP.match(code, node.start):
                continue
            text = code[node.start : node.end]
            rows = slice(node.line - 1, node.line + text.count("\n"))
            if re.fullmatch(rf"\s*{re.escape(text)}[ \t;]*(#.*)?", "\n".join(body[rows])):
                self._runs = self._evaluates(row + node.line, _options(node, code))
                lines[rows] = [f"# {line}" for line in body[rows]]
        return lines

    def notebook(self, port: str) -> str:
        """The notebook's JSON, from the port of `source`."""
        imports, *chunks = re.split(f"(?m)^{self._mark}$", port)
        cells = [("raw", self._front), ("code", imports)]
        for prose, chunk in zip(self._prose, [*chunks, ""], strict=True):
            cells += [("markdown", "\n".join(prose)), ("code", chunk)]
        kept = [(kind, text.strip("\n")) for kind, text in cells if text.strip()]
        kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
        content = {
            "cells": [_cell(number, *cell) for number, cell in enumerate(kept, 1)],
            "metadata": {"kernelspec": kernel, "language_info": {"name": "python"}},
            "nbformat": 4,
            "nbformat_minor": 5,
        }
        return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def _options(call: Node, source: str) -> dict[str, str]:
    pairs = call.arguments() if call.kind == "call" else []
    return {name: source[value.start : value.end] for name, value in pairs if name}


def _cell(number: int, kind: str, text: str) -> dict[str, Any]:
    unrun: dict[str, Any] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    lines = text.splitlines(keepends=True)
    return {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, **unrun, "source": lines}
