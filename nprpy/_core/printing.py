"""Numbers, vectors, matrices and calls as R prints them."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

_FLOATS, _BOOLEANS = (float, np.floating), (bool, np.bool_)
_NOT_FINITE = {math.inf: "Inf", -math.inf: "-Inf"}
_FIRST_SHOWN, _LAST_SHOWN = 48, 10


def format_numbers(
    values: object, digits: int = 7, *, nsmall: int = 0, na: str = "NA"
) -> list[str]:
    """The numbers in one common format, unpadded: R's ``format(x, digits, nsmall, trim=TRUE)``."""
    array = np.asarray(values).ravel()
    if array.dtype.kind in "iu":
        return [str(value) for value in array.tolist()]
    numbers = array.astype(np.float64).tolist()
    spec = _common_format([value for value in numbers if math.isfinite(value)], digits, nsmall)
    return [
        format(value + 0.0, spec) if math.isfinite(value) else _NOT_FINITE.get(value, na)
        for value in numbers
    ]


def format_number(value: float, digits: int = 7) -> str:
    """One number as R's ``format`` and ``cat`` write it."""
    # C's %g agrees, unless it has an exponent or so many zeros that R would prefer one.
    if isinstance(value, float) and 1e-3 <= abs(value) < 1e15:
        text = f"{value:.{digits}g}"
        if "e" not in text and not text.endswith("0000"):
            return text
    return format_numbers([value], digits)[0]


def format_cells(values: object, digits: int = 7) -> list[str]:
    """Numbers in one common format; booleans and text as R prints them without quotes."""
    array = np.asarray(values).ravel()
    if array.dtype.kind in "fiu":
        return format_numbers(array, digits)
    return ["<NA>" if cell is None or cell != cell else label(cell) for cell in array.tolist()]


def label(value: Any) -> str:
    """A level or other value as R's ``as.character`` spells it."""
    if isinstance(value, _FLOATS):
        return format_number(float(value), 15)
    if isinstance(value, _BOOLEANS):
        return "TRUE" if value else "FALSE"
    return "NA" if value is None else str(value)


def zapsmall(values: list[float], digits: int) -> list[float]:
    """R's ``zapsmall``: what is negligible beside the largest value shows as zero."""
    largest = max(map(abs, filter(math.isfinite, values)), default=0)
    decimals = round(max(digits - math.log10(largest), 0)) if largest else digits
    return [round(value, decimals) for value in values]


def signif(value: float, digits: int = 6) -> float:
    """One number rounded to significant digits."""
    return float(f"{value:.{max(digits, 1) - 1}e}")


def _common_format(finite: list[float], digits: int, nsmall: int) -> str:
    """Fixed notation that shows every number to `digits`, unless scientific is narrower."""
    decimals, whole_width, most_digits, exponent_width = 0, 1, 1, 2
    spec, shapes, sign = f"#.{digits - 1}e", set(), False
    ends = [min(finite), max(finite)] if len(finite) > 2 else []
    for place, value in enumerate(ends + sorted(finite, key=abs)):  # many numbers have few shapes
        mantissa, _, power = format(abs(value), spec).partition("e")
        shapes.add((needed := len(mantissa.rstrip("0")) - 1, power, value < 0))
        if needed == digits and ends and place > 1 and value:
            break  # no larger number needs more decimals, and none is wider than the ends
    for needed, power, negative in shapes:
        exponent = int(power)
        sign |= negative
        decimals = max(decimals, needed - exponent - 1)
        whole_width = max(whole_width, max(exponent + 1, 1) + negative)
        most_digits = max(most_digits, needed)
        exponent_width = max(exponent_width, len(power) - 1)
    fixed_width = whole_width + (decimals + 1 if decimals else 0)
    scientific_width = sign + most_digits + (most_digits > 1) + 2 + exponent_width
    if fixed_width <= scientific_width:
        return f".{max(decimals, nsmall)}f"
    return f".{most_digits - 1}e"


LINE_WIDTH = 80


def vector_text(cells: Sequence[str], names: Sequence[str] | None = None, *, gap: int = 1) -> str:
    """Formatted cells under their names, or else behind ``[i]`` prefixes."""
    if not cells:
        return "numeric(0)"
    width = max(map(len, [*cells, *(names or ())]))
    lines = []
    if names is None:
        margin = len(f"[{len(cells)}]")
        per_line = max((LINE_WIDTH - margin) // (width + gap), 1)
        for start in range(0, len(cells), per_line):
            row = "".join(cell.rjust(width + gap) for cell in cells[start : start + per_line])
            lines.append(f"[{start + 1}]".rjust(margin) + row)
        return "\n".join(lines)
    per_line = max(LINE_WIDTH // (width + gap), 1)
    for start in range(0, len(cells), per_line):
        for texts in (names, cells):
            part = texts[start : start + per_line]
            lines.append("".join(text.rjust(width) + " " * gap for text in part))
    return "\n".join(lines)


def columns_text(
    columns: Sequence[Sequence[str]],
    row_names: Sequence[str] | None = None,
    column_names: Sequence[str] | None = None,
    *,
    headings: Sequence[str] | None = None,
    left: bool = False,
) -> str:
    """Columns of formatted cells as a matrix, wrapped at the line width.

    `headings` are the names of the two dimensions, as a table has them.
    """
    if row_names is None:
        count = len(columns[0]) if columns else 0
        row_names = [f"[{i + 1},]".rjust(len(f"[{count},]")) for i in range(count)]
    if column_names is None:
        column_names = [f"[,{j + 1}]" for j in range(len(columns))]
    corner = ""
    if headings is not None:
        corner, row_names = headings[0], ["  " + name for name in row_names]
    margin = max(map(len, [corner, *row_names]))
    stub = [text.ljust(margin) for text in (corner, *row_names)]
    justify = str.ljust if left else str.rjust

    panels = [stub]
    for name, cells in zip(column_names, columns, strict=True):
        width = max(map(len, [name, *cells]))
        if panels[-1] is not stub and len(panels[-1][0]) + 1 + width >= LINE_WIDTH:
            panels.append(stub)
        texts = zip(panels[-1], (name, *cells), strict=True)
        panels[-1] = [f"{line} {justify(text, width)}" for line, text in texts]
    top = [] if headings is None else [" " * margin + headings[1]]
    return "\n".join(line for panel in panels for line in (*top, *panel))


def matrix_text(
    values: object,
    row_names: Sequence[str] | None = None,
    column_names: Sequence[str] | None = None,
    *,
    digits: int = 7,
    headings: Sequence[str] | None = None,
) -> str:
    """A matrix with each column in a format of its own; a table's columns share one."""
    matrix = np.asarray(values)
    if headings is None:
        columns = [format_cells(column, digits) for column in matrix.T]
    else:
        cells, rows = format_cells(matrix.T, digits), len(matrix)
        if matrix.dtype.kind in "iuf":
            width = max(map(len, cells), default=0)
            cells = [cell.rjust(width) for cell in cells]
        columns = [cells[j * rows : (j + 1) * rows] for j in range(matrix.shape[1])]
    return columns_text(columns, row_names, column_names, headings=headings)


_LINE_CUTOFF = 60
_LONGEST_VECTOR = 8


class Code(str):
    """Text that a call shows as it is, without quotes."""


def call_text(function: str, arguments: Mapping[str, object], cutoff: int = _LINE_CUTOFF) -> str:
    """The call with those `arguments` that are not None, by R's names and broken as R breaks it.

    A number, a string or a few of them are written out. Other data appear under their Series' name,
    or else the argument's.
    """
    parts = [f"{k} = {_value_text(v, k)}" for k, v in arguments.items() if v is not None]
    text, lines = f"{function}({', '.join(parts)})", [""]
    if len(text) <= cutoff:
        return text
    for piece in text.replace(", ", ", \0").replace(" + ", " + \0").split("\0"):
        if len(lines[-1]) > cutoff:
            lines.append("")
        lines[-1] += piece
    return "\n    ".join(lines)


def in_data(argument: object, name: str) -> object:
    """For `call_text`: an argument that is either an expression in the data or a value per row."""
    if argument is None:
        return None
    text = argument if isinstance(argument, str) else getattr(argument, "name", None)
    return Code(text if isinstance(text, str) else name)


def _value_text(value: object, name: str) -> str:
    if isinstance(value, str):
        return value if isinstance(value, Code) else f'"{value}"'
    if isinstance(value, int | float | np.generic):
        return label(value)
    is_vector = isinstance(value, list | tuple) or (type(value) is np.ndarray and value.ndim == 1)
    if is_vector and len(cells := list(np.ravel(np.asarray(value, object)))) <= _LONGEST_VECTOR:
        return f"c({', '.join(_value_text(cell, name) for cell in cells)})"
    own = None if hasattr(value, "columns") else getattr(value, "name", None)
    return own if isinstance(own, str) else name


def abridged(text: str) -> str:
    """A long report with its middle left out, so that it does not flood a notebook."""
    lines = text.splitlines()
    if len(lines) <= _FIRST_SHOWN + _LAST_SHOWN + 1:
        return text
    note = f"... {len(lines) - _FIRST_SHOWN - _LAST_SHOWN:,} more lines; print() shows them all"
    return "\n".join([*lines[:_FIRST_SHOWN], note, *lines[-_LAST_SHOWN:]])


def html_table(frame: pd.DataFrame, caption: str = "") -> str:
    """A frame as a notebook shows it, with its labels as plain text and not as mathematics."""
    with pd.option_context("display.html.use_mathjax", False):
        is_cut = max(frame.shape) > 20
        table = frame.to_html(max_rows=20, max_cols=20, border=0, show_dimensions=is_cut)
    return f"<pre>{html.escape(caption)}</pre>{table}" if caption else table
