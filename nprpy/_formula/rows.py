"""Which rows a model uses: `subset`, and missing values."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, incomplete_rows, na_rule
from nprpy._core.checks import all_finite, for_kernel, require_finite
from nprpy._core.coerce import is_frame
from nprpy._core.result import Record
from nprpy._core.types import Ints
from nprpy._formula.variable import Variable, has_gaps


class Rows(Record):
    """Which rows of the data a frame holds."""

    n: int
    #: Their positions in the data; None if they are all of it.
    kept: Ints | None
    #: The positions, among the rows of the subset, of those dropped for a missing value.
    omitted: Ints | None
    #: Whether results are padded where rows were dropped, as ``na_exclude`` asks.
    pads: bool

    def pad(self, values: Any) -> Any:
        """A value per row, with NaN in the place of each dropped row if the action asks for it."""
        if not self.pads or self.omitted is None:
            return values
        present = np.ones(self.n + len(self.omitted), dtype=bool)
        present[self.omitted] = False
        if isinstance(values, pd.Categorical):
            return values.take(np.where(present, np.cumsum(present) - 1, -1), allow_fill=True)
        padded = np.full((len(present), *np.shape(values)[1:]), np.nan)
        padded[present] = values
        return padded


def common_length(variables: list[Variable], data: Any) -> int:
    if not variables:
        return len(data) if is_frame(data) else 0
    first, n = variables[0].name, len(variables[0].values)
    for variable in variables:
        if (length := len(variable.values)) != n:
            raise ValueError(
                f"{first!r} and {variable.name!r} have unequal lengths: {n} and {length}"
            )
    return n


def usable_rows(
    variables: list[Variable], n: int, picked: Ints | None, na_action: NaAction, bounded: int
) -> Rows:
    """Apply the subset and the NA action. The first `bounded` variables may not be infinite."""
    rule = na_rule(na_action)
    checked = variables[:bounded] if rule == "pass" else variables
    suspects = [*filter(_is_suspect, checked)]
    if not suspects and picked is None:
        return _all_rows(n)
    kept, omitted = picked, None
    if suspects and rule != "pass":
        positions = np.arange(n) if picked is None else picked
        gaps = np.zeros(len(positions), dtype=bool)
        for variable in suspects:
            gaps |= incomplete_rows(variable.values)[positions]
            if rule == "fail" and gaps.any():
                row = positions[gaps.argmax()]
                raise ValueError(f"{variable.name!r} has missing values, the first in row {row}")
        if gaps.any():
            kept, omitted = positions[~gaps], np.flatnonzero(gaps)
    for name, values, *_ in filter(_is_suspect, variables[:bounded] if suspects else ()):
        if isinstance(values, np.ndarray):
            require_finite(values if kept is None else values[kept], name, "nan")
    count = n if kept is None else len(kept)
    return Rows(n=count, kept=kept, omitted=omitted, pads=rule == "exclude")


@functools.lru_cache(maxsize=16)
def _all_rows(n: int) -> Rows:
    return Rows(n=n, kept=None, omitted=None, pads=False)


def _is_suspect(variable: Variable) -> bool:
    values = variable.values
    return not all_finite(values) if isinstance(values, np.ndarray) else has_gaps(values.codes)


def take_rows(variable: Variable, kept: Ints | None, private: bool) -> Variable:
    values = variable.values
    if kept is not None:
        values = values[kept]
        return variable.holding(for_kernel(values) if isinstance(values, np.ndarray) else values)
    if (
        private
        or not isinstance(values, np.ndarray)
        or (values.ndim == 1 and not values.flags.carray)
    ):
        return variable.holding(values.copy())
    return variable
