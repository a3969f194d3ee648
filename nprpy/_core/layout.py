"""Vectors and matrices laid out as R prints them."""

from collections.abc import Sequence

import numpy as np

from nprpy._core.numbers import format_cells
from nprpy._core.types import Data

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
    values: Data,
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
        columns = [cells[j * rows : (j + 1) * rows] for j in range(matrix.shape[1])]
    return columns_text(columns, row_names, column_names, headings=headings)
