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
from nprpy._core.named import NamedArray
from nprpy._core.printing import (
    columns_text,
    format_cells,
    format_number,
    format_numbers,
    vector_text,
)
from nprpy._core.result import value_text
from nprpy._rsyntax.parser import parse_expression
from nprpy._rsyntax.tree import walk
from nprpy.port.runtime import subscripts
from nprpy.port.runtime.values import (
    as_list,
    cells,
    is_logical,
    is_scalar,
    items,
    like,
    names_of,
    texts,
    vector,
)

_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)([difeEgGsx%])")
#: The edges of a word, and a backslash inside brackets.
_NOT_AS_IN_PYTHON = re.compile(r"\\[<>]|(?<!\\)\[[^]]*\\")
_CLASSES = {"alpha": "A-Za-z", "digit": "0-9", "alnum": "A-Za-z0-9", "upper": "A-Z", "lower": "a-z"}
_CLASSES |= {"space": r"\s", "blank": r" \t", "punct": r"!-/:-@\[-`{-~"}


def print_(x: Any, digits: int = 7) -> Any:
    """R's ``print``, in R's layout."""
    print(_shown(x, int(digits)))
    return x


def _shown(x: Any, digits: int, path: str = "") -> str:
    if isinstance(x, list | dict):
        tags = (
            [f"${n}" for n in x] if isinstance(x, dict) else [f"[[{j + 1}]]" for j in range(len(x))]
        )
        parts = zip(tags, items(x), strict=True)
        lines = (f"{path}{tag}\n{_shown(part, digits, path + tag)}\n" for tag, part in parts)
        return "\n".join(lines) or "list()"
    if isinstance(x, pd.Categorical):
        words = ["<NA>" if word is None else word for word in texts(x)]
        levels = (" < " if x.ordered else " ").join(map(str, texts(x.categories)))
        return f"{vector_text(_flush_left(words))}\nLevels: {levels}"
    if isinstance(x, pd.DataFrame):
        columns = [format_cells(np.asarray(column), digits) for column in items(x)]
        rows = subscripts.row_names(x) if x.index.is_unique else x.index.astype(str)
        return columns_text(columns, list(rows), list(map(str, x)))
    if not is_scalar(x) and not isinstance(x, np.ndarray | NamedArray):
        return value_text(x)
    if np.ndim(x) > 1 or cells(x).dtype != object:
        return (x if isinstance(x, NamedArray) else NamedArray(cells(x)))._report(digits)
    quote = "" if is_logical(cells(x)) else '"'
    words = ["NA" if word is None else f"{quote}{word}{quote}" for word in texts(x)]
    return vector_text(_flush_left(words) if quote and not names_of(x) else words, names_of(x))


def _flush_left(words: list[str]) -> list[str]:
    return [word.ljust(max(map(len, words))) for word in words]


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


def _sentence(values: tuple[Any, ...]) -> str:
    return "".join("NA" if word is None else word for value in values for word in texts(value))


def message(*values: Any) -> None:
    """R's ``message``."""
    print(_sentence(values), file=sys.stderr)


def warning(*values: Any) -> None:
    """R's ``warning``."""
    warn(_sentence(values))


def stop(*values: Any) -> None:
    """R's ``stop``."""
    raise RuntimeError(_sentence(values))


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
    frame = x if isinstance(x, pd.DataFrame) else r.as_data_frame(x)
    frame = frame.set_axis(subscripts.row_names(frame)) if row_names else frame
    frame.to_csv(file, index=row_names, index_label="", na_rep="NA", quoting=csv.QUOTE_NONNUMERIC)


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
            word = _sentence((value,))
            if kind != "s":
                word = ("+" * ("+" in flags) or " " * (" " in flags)) * (value > 0) + word
            return f"%{flags if kind == 's' else flags.partition('.')[0]}s" % word
        if kind in "dix" and value != int(value):
            raise ValueError(f"%{kind} needs a whole number, but got {value}")
        return f"%{flags}{kind}" % (int(value) if kind in "dix" else value)

    return _CONVERSION.sub(convert, template)


def formatC(x: Any, width: int = 0, digits: int = 4, format: str = "g", flag: str = "") -> Any:
    """R's ``formatC`` of numbers."""
    values = vector(x)
    # R writes whole numbers in full only if they are of its integer type, which ports do not keep.
    is_unclear = format == "g" and values.dtype.kind == "i" and (np.abs(values) >= 1e4).any()
    if format not in tuple("dfeEgGx"):
        raise NotImplementedError(f"formatC() is not ported for the format {format!r}")
    if values.dtype.kind not in "fi" or is_unclear or not np.isfinite(values).all():
        raise NotImplementedError("formatC() is ported for finite numbers, with their format=")
    precision = "" if format == "d" else f".{int(digits)}"
    return _in_form_of(x, sprintf(f"%{flag}{int(width) or ''}{precision}{format}", values))


def format_(x: Any, *, digits: int = 7, nsmall: int = 0) -> Any:
    """R's ``format`` of numbers."""
    values = cells(x)
    if values.dtype.kind not in "fi" or isinstance(x, pd.DataFrame):
        raise NotImplementedError("format() is ported for numbers")
    words = format_numbers(vector(x).astype(float), int(digits), nsmall=int(nsmall))
    width = max(map(len, words), default=0)
    return _in_form_of(x, np.array([word.rjust(width) for word in words], object))


def _in_form_of(x: Any, values: Any) -> Any:
    return like(x, values.reshape(cells(x).shape, order="F"))


def _each_text(function: Callable[[str], Any], x: Any) -> Any:
    found = np.array([None if word is None else function(word) for word in texts(x)], object)
    return found if is_scalar(x) and found.item() is None else _in_form_of(x, found)


def nchar(x: Any) -> Any:
    """R's ``nchar``."""
    if None in (words := texts(x)):
        raise NotImplementedError("nchar() of NA is not ported")
    return _in_form_of(x, np.array([len(str(word)) for word in words], np.int64))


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
    if _NOT_AS_IN_PYTHON.search(pattern) and not fixed:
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
    words = with_names(np.array(texts(x), object), names_of(x))
    return subscripts.at(words, found + 1) if value else found + 1


def _longest(match: re.Match[str]) -> re.Match[str]:
    """Of several alternatives, Python takes the first that matches, and R the longest."""
    ends = range(match.end() + 1, len(match.string) + 1) if "|" in match.re.pattern else ()
    if any(match.re.fullmatch(match.string, match.start(), end) for end in ends):
        raise NotImplementedError(f"put the longer alternative first in {match.re.pattern!r}")
    return match


def _substituted(count: int, pattern: str, new: str, x: Any, ignore_case: bool, fixed: bool) -> Any:
    def expand(match: re.Match[str]) -> str:
        _longest(match)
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


def strsplit(x: Any, split: str, fixed: bool = False) -> Any:
    """R's ``strsplit``: a vector of pieces for each text."""
    pattern = _pattern(split, False, fixed)

    def pieces(word: str | None) -> Any:
        if word is None or not split:
            return np.array(list(word) if word is not None else [None], object)
        found = []
        while word and (cut := pattern.search(word)):
            if not cut[0]:
                raise NotImplementedError("strsplit() at an empty match is not ported")
            found.append(word[: cut.start()])
            word = word[_longest(cut).end() :]
        return np.array(found + [word] * bool(word), object)

    return as_list([pieces(word) for word in texts(x)], names_of(x))


def formula_from(object: Any) -> str:
    """R's ``as.formula`` of text, without the spellings that Python would read otherwise."""
    text = str(vector(object).item())
    for node in walk(parse_expression(text)):
        if node.kind == "index" or (
            node.kind == "name" and node.value.startswith(("np.", "port."))
        ):
            raise NotImplementedError(f"the formula {text!r} has a subscript or a name of Python's")
    return r.as_formula(text)
