"""The sizes, names and attributes of values."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.values import row_labels, shape_of
from nprpy._core.attributes import attributes_of
from nprpy._core.coerce import column_names, is_frame
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import OrNone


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
