"""Tables of coefficients and of analyses of variance, as R prints them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.messages import suggestion
from nprpy._core.printing import columns_text, format_number, format_numbers, html_table, zapsmall
from nprpy._core.result import Result
from nprpy._core.signature import python_name
from nprpy._core.types import Floats

_EPSILON = float(np.finfo(np.float64).eps)
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"


def p_value_cells(values: Floats, digits: int, na: str = "NA") -> list[str]:
    """P-values in fixed or scientific notation by their size, with a bound for the negligible."""
    cells = np.full(len(values), na, dtype=object)
    smallest_fixed = 1e-4 if digits > 1 else 1e-3
    for group in (values >= smallest_fixed, (values >= _EPSILON) & (values < smallest_fixed)):
        cells[group] = format_numbers(values[group], digits)
    # The bound takes as many digits as fit the width of the other cells.
    width = max(map(len, cells[values >= _EPSILON]), default=None)
    shown = max(1, digits - 2)
    if width is not None and shown + 6 > width:
        shown = max(1, width - 7)
    space = "" if shown == 1 and (width is None or width <= 6) else " "
    cells[values < _EPSILON] = f"<{space}{format_number(_EPSILON, shown)}"
    return list(cells)


def _starred(
    columns: list[list[str]], rows: Sequence[str], names: Sequence[str], p: Floats | None
) -> str:
    if p is None or not (p < 0.1).any():
        return columns_text(columns, rows, names)
    marks = [next((mark for level, mark in _STARS if value <= level), " ") for value in p]
    width = max(map(len, marks))
    stars = [mark.ljust(width) for mark in marks]
    return columns_text([*columns, stars], rows, [*names, ""]) + "\n" + _LEGEND


def coefficient_text(table: Floats, rows: Sequence[str], names: Sequence[str]) -> str:
    """Estimates, standard errors, test statistics and p-values. A NaN estimate is aliased."""
    pairs = table[:, :2].T.ravel()
    sizes = np.abs(pairs[np.isfinite(pairs) & (pairs != 0)])
    decimals = max(1, 3 - math.floor(math.log10(sizes.min()))) if sizes.size else 3
    cells = format_numbers([round(value, decimals) for value in pairs.tolist()], 4, na="NaN")
    columns = [
        cells[: len(rows)],
        cells[len(rows) :],
        format_numbers(table[:, 2].round(3), 4, na="NaN"),
        p_value_cells(table[:, 3], 3, na="NaN"),
    ]
    for i in np.flatnonzero(np.isnan(table[:, 0])):
        for column in columns:
            column[i] = "NA"
    return _starred(columns, rows, names, table[:, 3])


class Anova(Result):
    """An analysis of variance or deviance. ``table["Pr(>F)"]`` and ``table.Df`` are columns."""

    heading: str
    row_names: tuple[str, ...]
    _columns: dict[str, Floats]

    def _names(self) -> tuple[str, ...]:
        return tuple(self._columns)

    def __getitem__(self, key: str | int) -> Floats:
        name = key if isinstance(key, str) else self._names()[key]
        if name not in self._columns:
            raise KeyError(f"the table has no column {name!r}.{suggestion(name, self._columns)}")
        return self._columns[name].copy()

    def __getattr__(self, name: str) -> Floats:
        for column in () if name[0] == "_" else self._columns:
            if python_name(column) == name:
                return self[column]
        raise AttributeError(f"the table has no column {name!r}; pick one with [...]")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.column_stack(list(self._columns.values())).astype(dtype or np.float64)

    def to_pandas(self) -> pd.DataFrame:
        """The table as a frame."""
        return pd.DataFrame(self._columns, index=list(self.row_names))

    _as_frame = to_pandas

    def _repr_html_(self) -> str:
        return html_table(self.to_pandas(), self.heading.strip())

    def _report(self) -> str:
        columns, p = [], None
        for name, values in self._columns.items():
            if name.startswith(("Pr(", "P(")):
                p = values
                columns.append(p_value_cells(values, 4, na=""))
            elif name in ("F value", "F", "Cp", "Chisq"):
                columns.append(format_numbers(values.round(4), 5, na=""))
            elif name.endswith(("Df", "Npar F", "Npar Chisq", "F-value")):
                columns.append(format_numbers(values, 5, na=""))
            else:
                columns.append(format_numbers(zapsmall(values.tolist(), 5), 5, na=""))
        return f"{self.heading}\n{_starred(columns, self.row_names, self._names(), p)}"
