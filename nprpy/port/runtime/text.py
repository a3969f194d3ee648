"""R's printing, and its functions of text."""

import contextlib
import csv
import io
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._base.values import with_names
from nprpy._core.messages import warn
from nprpy._core.printing import format_number, format_numbers
from nprpy._core.result import value_text
from nprpy._rsyntax.parser import parse_expression
from nprpy._rsyntax.tree import walk
from nprpy.port.runtime.subscripts import row_names
from nprpy.port.runtime.values import cells, is_scalar, items, like, names_of, texts, vector

_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)([difeEgGsx%])")
_CLASSES = {"alpha": "A-Za-z", "digit": "0-9", "alnum": "A-Za-z0-9", "upper": "A-Z", "lower": "a-z"}
_CLASSES |= {"space": r"\s", "blank": r" \t", "punct": r"!-/:-@\[-`{-~"}


def print_(x: Any) -> Any:
    """R's ``print``, in R's layout."""
    print(_shown(x))
    return x


def _shown(x: Any) -> str:
    if isinstance(x, dict):
        return "\n".join(f"${name}\n{_shown(value)}\n" for name, value in x.items())
    if isinstance(x, list):
        return "\n".join(f"[[{j}]]\n{_shown(value)}\n" for j, value in enumerate(x, 1))
    return value_text(x)


def capture_output(expr: Callable[[], Any]) -> Any:
    """The lines that calling `expr` prints, as R's ``capture.output``."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        expr()
    return np.array(printed.getvalue().splitlines(), object)


def _words(value: Any) -> list[str]:
    if isinstance(value, list | dict):
        return [word for part in items(value) for word in _words(part)]
    values = vector(r.as_integer(value) if isinstance(value, pd.Categorical) else value)
    if values.dtype.kind == "f":
        return [format_number(number) for number in values.tolist()]
    return ["NA" if text is None else text for text in texts(values)]


def cat(*values: Any, sep: str = " ") -> None:
    """R's ``cat``: numbers to seven digits, and no newline of its own."""
    words = [word for value in values for word in _words(value)]
    print(sep.join(words), end="\n" if "\n" in sep and words else "")


def message(*values: Any) -> None:
    """R's ``message``."""
    print("".join(word for value in values for word in _words(value)), file=sys.stderr)


def warning(*values: Any) -> None:
    """R's ``warning``."""
    warn("".join(word for value in values for word in _words(value)))


def stop(*values: Any) -> None:
    """R's ``stop``."""
    raise RuntimeError("".join(word for value in values for word in _words(value)))


def str_(object: Any, **layout: Any) -> None:
    """A short description of a value, in the place of R's ``str``."""
    print(type(object).__name__, *(names_of(object) or ()), getattr(object, "shape", ""))


def writeLines(text: Any, con: str | None = None) -> None:
    """R's ``writeLines``, to a file or the screen."""
    lines = "".join(f"{line}\n" for line in _words(text))
    if con is None:
        print(lines, end="")
    else:
        Path(con).write_text(lines, encoding="utf-8")


def write_csv(x: Any, file: str, row_names: bool = True) -> None:
    """R's ``write.csv``."""
    frame = r.as_data_frame(x)
    frame = frame.set_axis(_row_names(frame)) if row_names else frame
    frame.to_csv(file, index=row_names, index_label="", na_rep="NA", quoting=csv.QUOTE_NONNUMERIC)


_row_names = row_names


def sprintf(fmt: Any, *values: Any) -> Any:
    """R's ``sprintf``, which recycles its arguments.

    Examples
    --------
    >>> sprintf("%d is %5.1f%%", 3.0, 12.34)
    '3 is  12.3%'
    """
    columns = [items(value) for value in (fmt, *values)]
    count = max(map(len, columns)) if all(columns) else 0
    lines = [_filled(*(column[i % len(column)] for column in columns)) for i in range(count)]
    return lines[0] if all(map(is_scalar, (fmt, *values))) else np.array(lines, object)


def _filled(template: str, *values: Any) -> str:
    if "%" in _CONVERSION.sub("", template):
        raise NotImplementedError(f"the format {template!r} is not ported")
    pending = iter(values)

    def convert(match: re.Match[str]) -> str:
        flags, kind = match.groups()
        if kind == "%":
            return "%"
        value = next(pending)
        if kind == "s" or not np.isfinite(value):
            return f"%{flags if kind == 's' else flags.partition('.')[0]}s" % (
                texts(value)[0] or "NA" * (value != "")
            )
        if kind in "dix" and value != int(value):
            raise ValueError(f"%{kind} needs a whole number, but got {value}")
        return f"%{flags}{kind}" % (int(value) if kind in "dix" else value)

    return _CONVERSION.sub(convert, template)


def format_(x: Any, *, digits: int = 7) -> Any:
    """R's ``format`` of numbers."""
    values = cells(x)
    if values.dtype.kind not in "fi":
        raise NotImplementedError("format() is ported for numbers")
    words = format_numbers(values.ravel().astype(float), int(digits))
    padded = [word.rjust(max(map(len, words))) for word in words]
    return like(x, np.array(padded, object).reshape(values.shape))


def _each_text(function: Callable[[str], Any], x: Any, dtype: Any = object) -> Any:
    if None in (words := texts(x)):
        raise NotImplementedError("functions of text are not ported for NA")
    found = np.array([function(str(word)) for word in words], dtype)
    return found.item() if is_scalar(x) else with_names(found, names_of(x))


def nchar(x: Any) -> Any:
    """R's ``nchar``."""
    return _each_text(len, x, np.int64)


def toupper(x: Any) -> Any:
    """R's ``toupper``."""
    return _each_text(str.upper, x)


def tolower(x: Any) -> Any:
    """R's ``tolower``."""
    return _each_text(str.lower, x)


def substr(x: Any, start: int, stop: int) -> Any:
    """R's ``substr``."""
    return _each_text(lambda word: word[max(int(start) - 1, 0) : max(int(stop), 0)], x)


def _pattern(pattern: str, ignore_case: bool, fixed: bool) -> re.Pattern[str]:
    if re.search(r"\\[<>]", pattern) and not fixed:
        raise NotImplementedError(f"the pattern {pattern!r} is not ported")
    spelt = (
        re.escape(pattern) if fixed else re.sub(r"\[:(\w+):\]", lambda m: _CLASSES[m[1]], pattern)
    )
    return re.compile(spelt, re.DOTALL | (re.IGNORECASE if ignore_case else 0))


def grepl(pattern: str, x: Any, ignore_case: bool = False, *, fixed: bool = False) -> Any:
    """R's ``grepl``."""
    search = _pattern(pattern, ignore_case, fixed).search
    found = np.array([word is not None and bool(search(word)) for word in texts(x)], bool)
    return found.item() if is_scalar(x) else found


def grep(
    pattern: str,
    x: Any,
    ignore_case: bool = False,
    *,
    value: bool = False,
    fixed: bool = False,
    invert: bool = False,
) -> Any:
    """R's ``grep``: the positions from 1, or the values, that match."""
    found = np.flatnonzero(np.atleast_1d(grepl(pattern, x, ignore_case, fixed=fixed)) != invert)
    return np.array(texts(x), object)[found] if value else found + 1


def _substituted(count: int, pattern: str, new: str, x: Any, ignore_case: bool, fixed: bool) -> Any:
    def expand(match: re.Match[str]) -> str:
        return re.sub(r"\\(.)", lambda m: match[int(m[1])] or "" if m[1].isdigit() else m[1], new)

    compiled = _pattern(pattern, ignore_case, fixed)
    if not count and compiled.fullmatch(""):
        raise NotImplementedError("gsub() of a pattern that matches nothing at all is not ported")
    return _each_text(lambda w: compiled.sub((lambda _: new) if fixed else expand, w, count), x)


def sub(
    pattern: str, replacement: str, x: Any, ignore_case: bool = False, *, fixed: bool = False
) -> Any:
    """R's ``sub``."""
    return _substituted(1, pattern, replacement, x, ignore_case, fixed)


def gsub(
    pattern: str, replacement: str, x: Any, ignore_case: bool = False, *, fixed: bool = False
) -> Any:
    """R's ``gsub``."""
    return _substituted(0, pattern, replacement, x, ignore_case, fixed)


def formula_from(object: Any) -> str:
    """R's ``as.formula`` of text, without the spellings that Python would read otherwise."""
    text = str(vector(object).item())
    for node in walk(parse_expression(text)):
        if node.kind == "index" or (
            node.kind == "name" and node.value.startswith(("np.", "port."))
        ):
            raise NotImplementedError(f"the formula {text!r} has a subscript or a name of Python's")
    return r.as_formula(text)
