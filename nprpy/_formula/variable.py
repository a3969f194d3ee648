"""A model's evaluated variables, and which of their rows it uses: `subset`, and missing values."""

import functools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes, level_counts, level_labels, to_factor
from nprpy._base.missing import NaAction, incomplete_rows, na_rule
from nprpy._core.attributes import Term, term_of
from nprpy._core.checks import all_finite, for_kernel, require_finite
from nprpy._core.coerce import (
    column_names,
    index_items,
    is_frame,
    least_like_number,
    looks_like_number,
    to_column,
    to_floats,
)
from nprpy._core.printing import label
from nprpy._core.result import Record
from nprpy._core.types import Array, Data, Floats, Ints

_FEW_LEVELS = 20
_MOSTLY = 0.9


class Variable(NamedTuple):
    """A variable of a model frame."""

    name: str
    #: A factor, or float64: a vector, or a matrix for a term such as ``bs(x)``.
    values: Floats | pd.Categorical
    #: ``"numeric"``, ``"logical"`` (as 0 and 1), ``"factor"`` or ``"text"`` (as a factor).
    kind: str
    #: The column names of a matrix.
    columns: tuple[str, ...] | None = None
    #: What a term function said about the values.
    term: Term | None = None

    def holding(self, values: Floats | pd.Categorical) -> "Variable":
        """The same variable with other values."""
        return Variable(self.name, values, self.kind, self.columns, self.term)

    def numbers(self) -> Floats:
        """The values, which must not be a factor."""
        if isinstance(self.values, pd.Categorical):
            first = least_like_number(map(label, self.values.categories))
            raise TypeError(
                f"{self.name!r} must be numeric, but is a factor (with level {first!r})"
            )
        return self.values


def to_variable(value: Data, name: str) -> Variable:
    """Any vector or matrix as a model's variable. Text becomes a factor."""
    if type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "fiu":
        return Variable(name, np.asarray(value, float), "numeric")
    if type(value) is pd.Categorical:
        return Variable(name, value, "factor")
    column = to_floats(value, name) if is_frame(value) else to_column(value, name)
    if isinstance(column, pd.Categorical):
        return Variable(name, column, "factor")
    if column.dtype == object:
        return Variable(name, to_factor(column, name), "text")
    if column.ndim > 2:
        raise ValueError(f"{name!r} must be a vector or a matrix, but has shape {column.shape}")
    logical = "b" in (column.dtype.kind, getattr(getattr(value, "dtype", None), "kind", None))
    numbers = np.atleast_1d(column.astype(np.float64, copy=False))
    names = column_names(value) if numbers.ndim == 2 else None
    if numbers.ndim == 2 and numbers.shape[1] == 1:
        numbers = numbers[:, 0]
    return Variable(name, numbers, "logical" if logical else "numeric", names, term_of(value))


def has_gaps(codes: Array) -> bool:
    """Whether a factor with these codes has a missing value."""
    return bool(len(codes) and codes.item(codes.argmin()) < 0)


def to_classes(value: Data, name: str) -> pd.Categorical:
    """A response as a factor, unless it is text that should have been numbers."""
    column = to_column(value, name) if not is_frame(value) else value
    classes = to_factor(column, name)
    if isinstance(column, np.ndarray) and column.dtype == object:
        reject_misread_numbers(classes, name)
    return classes


def reject_misread_numbers(text: pd.Categorical, name: str) -> None:
    """Refuse a text column that is numbers but for a few cells, rather than make it a factor."""
    levels = text.categories.tolist()
    is_few = len(levels) <= _FEW_LEVELS
    numeric = np.array([looks_like_number(level) for level in levels], bool)
    if not numeric.any():
        return
    is_word = ~numeric & [bool(level.strip()) for level in levels]
    counts = level_counts(text)
    if is_few:  # then only units above the numbers and notes below them count
        words = np.append(is_word, False)[text.codes]
        inner = np.flatnonzero(~words)
        if counts[is_word].max(initial=0) != 1 or np.ptp(inner) >= len(inner):
            return
    # A short table's notes are a large share of it, but its numbers then seldom repeat.
    are_measured = is_few and numeric.sum() > max(is_word.sum(), counts[numeric].sum() / 2, 3)
    if are_measured or counts[numeric].sum() >= _MOSTLY * counts[numeric | is_word].sum():
        cell = least_like_number(levels)
        row = int(np.argmax(text.codes == levels.index(cell)))
        raise ValueError(
            f"{name!r} is text that mostly reads as numbers, but row {row} holds {cell!r}; convert "
            "it (see na_strings=, nrows=, dec= and thousands= of read_table), or use factor() if a "
            "factor is meant"
        )


def with_levels(
    variable: Variable, levels: list[Any], ordered: bool, *, unknown_is_missing: bool
) -> Variable:
    """New values coded by a fit's levels, which are matched by their spelling, as in R."""
    values = variable.values
    if variable.kind == "logical":
        values = from_codes(np.nan_to_num(np.asarray(values), nan=-1).astype(int), [False, True])
    factor = values if isinstance(values, pd.Categorical) else to_factor(values, variable.name)
    if index_items(factor.categories) == tuple(levels) and factor.ordered == ordered:
        return Variable(variable.name, factor, "factor")
    known = {label(level): code for code, level in enumerate(levels)}
    spelt = level_labels(factor)
    codes = np.array([*(known.get(level, -1) for level in spelt), -1])[factor.codes]
    if not unknown_is_missing and (unknown := (codes < 0) & (factor.codes >= 0)).any():
        level = spelt[factor.codes[unknown.argmax()]]
        raise ValueError(
            f"{variable.name!r} has the new level {level!r}, which the fit has not seen"
        )
    return Variable(variable.name, from_codes(codes, levels, ordered=ordered), "factor")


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
