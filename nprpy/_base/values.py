"""R's view of a value: a flat vector, its coercion, and its sizes, names and attributes."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.attributes import attributes_of
from nprpy._core.coerce import column_names, is_frame, to_column, to_floats
from nprpy._core.named import NamedArray, Names
from nprpy._core.printing import label
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Bools, Column, Floats, OrNone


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


@r_call("base::length")
def length(x: object) -> int:
    """The number of elements, as R's ``length``.

    It counts the cells of a matrix, the columns of a frame and the fields of a result. One number
    or string has length 1, and None has length 0.

    Examples
    --------
    >>> from nprpy import length, matrix
    >>> length(matrix(0, 2, 3))
    6
    """
    if is_frame(x):
        return shape_of(x)[1]
    if isinstance(x, np.ndarray | NamedArray):
        return int(x.size)
    if isinstance(x, Sized) and not isinstance(x, str):
        return len(x)
    return len(x._names()) if isinstance(x, Result) else int(x is not None)


@r_call("base::dim")
def dim(x: object) -> tuple[int, ...] | OrNone:
    """The shape of a matrix, frame or table, and None for a vector, as R's ``dim``.

    Examples
    --------
    >>> from nprpy import dim, matrix
    >>> dim(matrix(0, 2, 3))
    (2, 3)
    """
    shape = shape_of(x)
    is_table = isinstance(x, NamedArray) and x.headings is not None
    return shape if len(shape) > 1 or is_table else None


def _extent(x: Any, axis: int) -> int:
    shape = dim(x) or ()
    if len(shape) <= axis:
        raise TypeError("'x' must be a matrix or a frame; for a vector write length(x)")
    return shape[axis]


@r_call("base::nrow")
def nrow(x: object) -> int:
    """The number of rows of a matrix or frame, as R's ``nrow``. A vector raises `TypeError`.

    Examples
    --------
    >>> from nprpy import matrix, nrow
    >>> nrow(matrix(0, 2, 3))
    2
    """
    return _extent(x, 0)


@r_call("base::ncol")
def ncol(x: object) -> int:
    """The number of columns of a matrix or frame, as R's ``ncol``. A vector raises `TypeError`.

    Examples
    --------
    >>> from nprpy import matrix, ncol
    >>> ncol(matrix(0, 2, 3))
    3
    """
    return _extent(x, 1)


@r_call("base::names")
def names(x: object) -> list[str] | OrNone:
    """The names of a result's fields, a frame's columns or a vector's elements, as R's ``names``.

    Returns
    -------
    list of str or None
        In R's spelling, which works as a subscript: ``fit["crit.val"]``.

    Examples
    --------
    >>> from nprpy import c, names
    >>> names(c(a=1, b=2))
    ['a', 'b']
    """
    if is_frame(x) or isinstance(x, Mapping):
        found = column_names(x)
    else:
        own = getattr(type(x), "_names", None)
        found = None if own is None else own(x)
    return None if found is None else list(found)


@r_call("base::colnames", lacks={"do_NULL": True, "prefix": "col"})
def colnames(x: object) -> list[str] | OrNone:
    """The column names of a frame or matrix, or None, as R's ``colnames``.

    Examples
    --------
    >>> from nprpy import cbind, colnames
    >>> colnames(cbind(a=1, b=2))
    ['a', 'b']
    """
    found = column_names(x)
    return None if found is None else list(found)


@r_call("base::rownames", lacks={"do_NULL": True, "prefix": "row"})
def rownames(x: object) -> list[str] | OrNone:
    """The row names of a matrix, or a frame's index as text, or None, as R's ``rownames``.

    Examples
    --------
    >>> from nprpy import rbind, rownames
    >>> rownames(rbind(a=1, b=2))
    ['a', 'b']
    """
    if is_frame(x):
        return [str(name) for name in getattr(x, "index", range(nrow(x)))]
    found = row_labels(x) if dim(x) else None
    return None if found is None else list(found)


@r_call("base::dimnames")
def dimnames(x: object) -> list[list[str] | None] | OrNone:
    """The names along each axis of a matrix, table or frame, or None, as R's ``dimnames``.

    Examples
    --------
    >>> from nprpy import cbind, dimnames
    >>> dimnames(cbind(a=1, b=2))
    [None, ['a', 'b']]
    """
    if is_frame(x):
        return [rownames(x), colnames(x)]
    if not isinstance(x, NamedArray) or not dim(x):
        return None
    return [None if axis is None else list(axis) for axis in x.dimnames]


@r_call("base::attributes")
def attributes(x: object) -> dict[str, Any] | OrNone:
    """All that is attached to a value, by R's names, as R's ``attributes``.

    Returns
    -------
    dict or None
        Those of ``names``, ``dim``, ``dimnames``, ``levels`` and ``class`` that apply, and whatever
        `attr` can reach.

    Examples
    --------
    >>> from nprpy import attributes, factor
    >>> attributes(factor(["b", "a"]))
    {'levels': ['a', 'b'], 'class': 'factor'}
    """
    values = x.array if isinstance(x, pd.Series) else x
    is_array = isinstance(x, np.ndarray | NamedArray)
    found = {
        "names": names(x),
        "row.names": rownames(x) if is_frame(x) else None,
        "dim": dim(x) if is_array else None,
        "dimnames": dimnames(x) if is_array else None,
        "levels": values.categories.tolist() if isinstance(values, pd.Categorical) else None,
        "class": _r_class(values),
    } | attributes_of(x)
    return {key: value for key, value in found.items() if value is not None} or None


def _r_class(x: Any) -> str | list[str] | None:
    if isinstance(x, pd.Categorical):
        return ["ordered", "factor"] if x.ordered else "factor"
    return "data.frame" if is_frame(x) else None
