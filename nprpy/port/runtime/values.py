"""How the run-time functions see R's values.

A named list is a dict, and an unnamed one a list. A logical vector with gaps is an object array of
True, False and None, so that it is never taken for positions. NA alone is NaN, whatever its type.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._base.values import element_names, flat
from nprpy._core.coerce import to_column
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.types import Array, Bools

_SCALARS = (bool, int, float, str, np.generic)


class Expression:
    """R's ``expression``, of the one variable x: a function that knows its own text."""

    def __init__(self, function: Callable[[Any], Any], text: str) -> None:
        self.function, self.text = function, text

    def __call__(self, x: Any) -> Any:
        return self.function(x)

    def __str__(self) -> str:
        return self.text


def is_scalar(value: Any) -> bool:
    return isinstance(value, _SCALARS)


def is_list(value: Any) -> bool:
    """Whether R would call it a list, as it does a frame or a fit."""
    fit = isinstance(value, Result) and not hasattr(value, "__array__")
    return fit or isinstance(value, list | dict | pd.DataFrame)


def is_logical(array: Any) -> bool:
    if array.dtype != object:
        return bool(array.dtype == bool)
    return any(isinstance(cell, bool | np.bool_) for cell in array.flat)


def is_text(array: Any) -> bool:
    return bool(array.dtype == object) and not is_logical(array)


def has_logical_gaps(value: Any) -> bool:
    """Whether it is a logical vector in the form that nprpy's functions would take for numbers."""
    return (
        isinstance(value, np.ndarray | NamedArray) and value.dtype == object and is_logical(value)
    )


def are_logical(values: Iterable[Any]) -> bool:
    """Whether R would join the values into a logical vector, taking a bare NA for logical."""
    parts = [vector(value) for value in values if not is_list(value) and value is not None]
    known = [p for p in parts if not (p.dtype.kind == "f" and len(p) and np.isnan(p).all())]
    return bool(known) and all(map(is_logical, known))


def cells(value: Any) -> Any:
    """The values as an array of the same shape, with at least one axis; a factor stays one."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "fibO":
        return np.atleast_1d(np.asarray(value))
    if isinstance(value, NamedArray):
        return cells(value.values)
    if isinstance(value, pd.DataFrame):
        return cells(r.as_matrix(value))
    if is_list(value) or callable(value):
        raise TypeError(f"a vector is needed, but this is a {type(value).__name__}")
    column = (
        flat(value, "x") if value is None or isinstance(value, range) else to_column(value, "x")
    )
    return column if isinstance(column, pd.Categorical) else np.atleast_1d(column)


def vector(value: Any) -> Any:
    """The values in R's order, column by column."""
    array = cells(value)
    return array if array.ndim == 1 else array.ravel("F")


def numbers(value: Any) -> Array:
    """`cells` as doubles, or as the integers that they are."""
    array = cells(value)
    if isinstance(array, pd.Categorical):
        raise TypeError("arithmetic is not meaningful for a factor")
    if array.dtype == object and any(isinstance(cell, str) for cell in array.flat):
        raise TypeError("a number is needed, but this is text")
    result: Array = array.astype(np.int64 if array.dtype.kind in "ib" else np.float64, copy=False)
    return result


def texts(value: Any) -> list[str | None]:
    """Each value as R's ``as.character`` spells it."""
    array = vector(value)
    if has_logical_gaps(array):
        return [None if cell is None else str(cell).upper() for cell in array]
    return [None if pd.isna(text) else text for text in np.ravel(r.as_character(array)).tolist()]


def logical(truth: Bools, gaps: Bools) -> Array:
    """`truth`, with NA at the `gaps`."""
    if not gaps.any():
        return truth
    if gaps.all():
        return np.full(gaps.shape, np.nan)
    return np.where(gaps, np.array(None), truth.astype(object))


def truths(value: Any) -> Any:
    """Numbers as logicals, in the same form."""
    values = numbers(value)
    return like(value, logical(values != 0, np.isnan(values)))


def like(source: Any, values: Array) -> Any:
    """Element-wise results in the form of their source: a scalar, a frame, or with its names."""
    if is_scalar(source):
        return values.item()
    if isinstance(source, pd.DataFrame):
        return pd.DataFrame(values, source.index, source.columns)
    if isinstance(source, NamedArray):
        return NamedArray(values, *source.dimnames, headings=source.headings)
    return values


def names_of(value: Any) -> tuple[str, ...] | None:
    if isinstance(value, dict | pd.DataFrame):
        return tuple(map(str, value))
    return value._names() if isinstance(value, Result) else element_names(value)


def column_of(frame: pd.DataFrame, position: int) -> Any:
    """A column without its index, so that it pairs with others by position."""
    column = frame.iloc[:, position]
    if column.dtype in ("boolean", object) and pd.api.types.infer_dtype(column) == "boolean":
        return truths(column.to_numpy(float, na_value=np.nan))
    return column.to_numpy() if column.dtype.kind in "fibM" else to_column(column, "x")


def items(value: Any) -> list[Any]:
    """What a loop or `lapply` goes through."""
    if isinstance(value, pd.DataFrame):
        return [column_of(value, j) for j in range(value.shape[1])]
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list):
        return value
    if is_list(value):
        return [fit_field(value, name) for name in value._names()]
    array = vector(value)
    if isinstance(array, pd.Categorical):
        return [array[i : i + 1] for i in range(len(array))]
    return [np.nan if cell is None else cell for cell in array.tolist()]


def fit_field(fit: Result, name: str) -> Any:
    """A field with R's value, so that a position counts from 1."""
    value = fit[name]
    if name == "frame" and isinstance(value, pd.DataFrame):  # a tree's, labelled by node
        return value.set_axis(value.index.astype(str))
    if name not in fit._positions or value is None:
        return value
    return [part + 1 for part in value] if isinstance(value, list | tuple) else value + 1


def as_list(values: list[Any], names: Any) -> Any:
    if names is None:
        return values
    if len(set(names)) < len(values) or "" in names:
        raise NotImplementedError("a list with repeated or missing names is not ported")
    return dict(zip(names, values, strict=True))
