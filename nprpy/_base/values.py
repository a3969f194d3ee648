"""R's view of a Python value: a flat vector, its names, and its coercion beside others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.coerce import column_names, is_frame, to_column, to_floats
from nprpy._core.named import NamedArray, Names
from nprpy._core.printing import label
from nprpy._core.types import Array, Bools, Column, Floats


def flat(value: Any, name: str) -> Column:
    """`value` as one vector or factor; a matrix goes column by column. It may share memory."""
    if value is None:
        return np.empty(0)
    if isinstance(value, range):
        return np.arange(value.start, value.stop, value.step)
    column = to_column(value, name)
    return column if isinstance(column, pd.Categorical) else column.ravel("F")


def flat_floats(value: Any, name: str) -> Floats:
    """The numbers of a vector, matrix or frame, column by column. It may share memory."""
    return to_floats(value, name).ravel("F")


def shape_of(value: Any) -> tuple[int, ...]:
    """The shape of any data; that of one value is empty."""
    return tuple(np.shape(value))


def missing_in(column: Column) -> Bools:
    """Where a vector, matrix or factor has no value."""
    if column.dtype.kind in "iub":
        return np.zeros(column.shape, bool)
    if column.dtype.kind == "f":
        return np.asarray(np.isnan(column))
    return np.asarray(pd.isna(column))


def spelt(column: Column, missing: str | None = None) -> Array:
    """Each value as R's ``as.character`` spells it, in an object array of the same shape."""
    if isinstance(column, pd.Categorical):
        codes, distinct = column.codes, list(map(label, column.categories.tolist()))
    elif column.dtype == object:
        return np.where(pd.isna(column), np.array(missing, dtype=object), column)
    else:
        codes, values = pd.factorize(column.ravel())
        distinct = list(map(label, values.tolist()))
    texts = np.array([*distinct, missing], dtype=object)
    return np.asarray(texts[codes]).reshape(column.shape)


def factor_codes(factor: pd.Categorical) -> Floats:
    """R's 1-based codes, with NaN for a missing value."""
    codes = factor.codes + 1.0
    if factor.codes.min(initial=0) < 0:
        codes[factor.codes < 0] = np.nan
    return codes


def common_type(columns: Sequence[Column]) -> list[Array]:
    """The values as all booleans, all doubles or all text. A factor counts as its codes."""
    arrays = [factor_codes(x) if isinstance(x, pd.Categorical) else x for x in columns]
    kinds = {array.dtype.kind for array in arrays}
    if "O" in kinds:
        return [array if array.dtype == object else spelt(array) for array in arrays]
    return arrays if kinds == {"b"} else [np.asarray(array, np.float64) for array in arrays]


def widened(column: Column) -> Column:
    """Integers as doubles, so that a later assignment is not truncated; the rest as it is."""
    return np.asarray(column, np.float64) if column.dtype.kind in "fiu" else column


def element_names(value: Any) -> Names:
    """The names of a named vector or one-way table."""
    return value.dimnames[0] if isinstance(value, NamedArray) and value.values.ndim == 1 else None


def row_labels(value: Any) -> Names:
    """The row names of a named matrix, or of a frame whose index is not made of positions."""
    if isinstance(value, pd.DataFrame):
        return None if value.index.dtype.kind in "iu" else tuple(map(label, value.index))
    return value.dimnames[0] if isinstance(value, NamedArray) else None


def with_names(values: Array, *dimnames: Sequence[str] | None) -> Any:
    """A `NamedArray` if any axis has names, and otherwise the bare array."""
    return values if all(names is None for names in dimnames) else NamedArray(values, *dimnames)


def shaped_like(source: Any, values: Array) -> Any:
    """Element-wise results under the names of their source; one value gives a Python scalar."""
    if isinstance(source, NamedArray) and source.shape == values.shape:
        return source._with_values(values)
    if is_frame(source) and values.ndim == 2:
        return NamedArray(values, row_labels(source), column_names(source))
    return values if values.ndim else values.item()


def rows_where(table: Any, kept: Bools) -> Any:
    """Some rows of a matrix, or of a frame of pandas or polars."""
    if isinstance(table, pd.DataFrame):
        return table.take(np.flatnonzero(kept))
    return table.filter(kept) if is_frame(table) else table[kept]


def recycled(array: Array, count: int) -> Array:
    """A new vector of `count` values that runs through the non-empty `array` again and again."""
    return np.tile(array, -(-count // len(array)))[:count] if count else array[:0].copy()


def labels_of(value: Any, name: str) -> tuple[str, ...]:
    """An argument that gives names, as text."""
    return (value,) if isinstance(value, str) else tuple(spelt(flat(value, name), "NA").tolist())
