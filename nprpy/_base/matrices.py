"""Making matrices, and binding rows or columns."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

import numpy as np
import pandas as pd

from nprpy._base.conversions import as_matrix
from nprpy._base.factors import to_factor
from nprpy._base.frames import build_frame, data_frame
from nprpy._base.values import (
    common_type,
    element_names,
    factor_codes,
    flat,
    flat_floats,
    labels_of,
    row_labels,
    shape_of,
    spelt,
    widened,
    with_names,
)
from nprpy._base.vectors import fitted_to, join_factors
from nprpy._core import checks
from nprpy._core.coerce import is_frame, to_column
from nprpy._core.limits import require_memory
from nprpy._core.named import NamedArray, Names
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data

_OPERATORS: dict[str, np.ufunc] = {
    "*": np.multiply,
    "+": np.add,
    "-": np.subtract,
    "/": np.divide,
    "^": np.power,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def _size(value: float | None, name: str) -> int | None:
    return None if value is None else checks.integer(value, name, at_least=0, truncate=True)


def _require_room(rows: int, columns: int) -> None:
    require_memory(rows * columns, f"a matrix of {rows:,} by {columns:,}", "make it smaller")


@overload
def matrix(
    data: Data = ...,
    nrow: float | None = ...,
    ncol: float | None = ...,
    byrow: bool = ...,
    dimnames: None = ...,
) -> Array: ...
@overload
def matrix(
    data: Data = ...,
    nrow: float | None = ...,
    ncol: float | None = ...,
    byrow: bool = ...,
    dimnames: Sequence[Data | None] | Mapping[str, Data | None] | None = ...,
) -> Any: ...
@r_call("base::matrix")
def matrix(
    data: Data = np.nan,
    nrow: float | None = None,
    ncol: float | None = None,
    byrow: bool = False,
    dimnames: Sequence[Data | None] | Mapping[str, Data | None] | None = None,
) -> Any:
    """A matrix filled column by column, as R's ``matrix``.

    Parameters
    ----------
    data : array_like
        The values, recycled. Numbers become doubles.
    nrow, ncol : int, optional
        The shape. One follows from the other, and with neither there is one column.
    byrow : bool
        Fill row by row.
    dimnames : list or dict, optional
        The row names and the column names; either may be None. They give a `NamedArray`.

    Examples
    --------
    >>> from nprpy import matrix
    >>> matrix([1, 2, 3, 4, 5, 6], 2)
    array([[1., 3., 5.],
           [2., 4., 6.]])
    """
    column = widened(flat(data, "data"))
    values = spelt(column) if isinstance(column, pd.Categorical) else column
    rows, columns = _size(nrow, "nrow"), _size(ncol, "ncol")
    if rows is None:
        columns = 1 if columns is None else columns
        rows = -(-len(values) // max(columns, 1))
    elif columns is None:
        columns = -(-len(values) // max(rows, 1))
    _require_room(rows, columns)
    if len(values) > 1 and not rows * columns:
        raise ValueError(f"'data' has {len(values)} values, but the matrix has no cells")
    order: Any = "C" if checks.flag(byrow, "byrow") else "F"
    if len(values) > 1:
        cells = fitted_to(values, rows * columns, "'data'").reshape(rows, columns, order=order)
        cells = cells.copy(order="C")
    else:
        cells = np.full((rows, columns), values if len(values) else np.nan)
    if dimnames is None:
        return cells
    headings = list(dimnames) if isinstance(dimnames, Mapping) else None
    axes = checks.entries(
        dimnames.values() if isinstance(dimnames, Mapping) else dimnames, "dimnames"
    )
    if len(axes) > 2:
        raise ValueError("'dimnames' must hold two entries: the row names and the column names")
    labels = [None if axis is None else labels_of(axis, "dimnames") for axis in axes]
    return NamedArray(cells, *labels, headings=headings)


def _arguments(values: tuple[Any, ...], named: dict[str, Any]) -> list[tuple[str, Any]]:
    return [pair for pair in (*(("", v) for v in values), *named.items()) if pair[1] is not None]


def _bind(given: list[tuple[str, Any]], by_row: bool) -> Any:
    """Vectors and matrices side by side, or one above another."""
    parts = common_type([to_column(value, key or "...") for key, value in given])
    shared_axis, unit = (1, "columns") if by_row else (0, "rows")
    if any(part.ndim > 2 for part in parts):
        raise ValueError("only vectors and matrices can be bound")
    extents = {part.shape[shared_axis] for part in parts if part.ndim == 2}
    if len(extents) > 1:
        raise ValueError(f"the matrices have unequal numbers of {unit}: {sorted(extents)}")
    extent = extents.pop() if extents else max((part.size for part in parts), default=0)
    blocks: list[Array] = []
    own_names: list[Names] = []
    shared_names: Names = None
    for i, ((key, value), part) in enumerate(zip(given, parts, strict=True)):
        names = value.dimnames if isinstance(value, NamedArray) else (None, None)
        if part.ndim == 2:
            blocks.append(part)
            own_names.append(names[1 - shared_axis])
            shared_names = shared_names or names[shared_axis]
        elif part.size or not extent:
            line = np.broadcast_to(part.ravel(), extent) if part.size == 1 else part.ravel()
            line = fitted_to(line, extent, repr(key) if key else f"argument {i + 1}")
            blocks.append(line[None, :] if by_row else line[:, None])
            own_names.append((key,) if key else None)
            shared_names = shared_names or (element_names(value) if part.size == extent else None)
    if not blocks:
        return None
    cells = np.ascontiguousarray(np.concatenate(blocks, 1 - shared_axis))
    labels: list[str] = []
    for own, block in zip(own_names, blocks, strict=True) if any(own_names) else ():
        labels += own or [""] * block.shape[1 - shared_axis]
    axes = (shared_names, labels if any(labels) else None)
    return with_names(cells, *(axes[::-1] if by_row else axes))


@r_call("base::cbind", lacks={"deparse_level": 1})
def cbind(*values: Data | None, **named: Data | None) -> Any:
    """Put vectors, matrices or frames side by side, as R's ``cbind``.

    Parameters
    ----------
    *values, **named : array_like
        Paired by position. Vectors are recycled, and a keyword names its column. None is left out.

    Returns
    -------
    ndarray, NamedArray or DataFrame
        A frame if any argument is one. In a matrix, a factor gives its codes.

    Examples
    --------
    >>> from nprpy import cbind
    >>> cbind(0, [1, 2])
    array([[0., 1.],
           [0., 2.]])
    """
    if any(map(is_frame, (*values, *named.values()))):
        return data_frame(*values, dict(_arguments((), named)), check_names=False)
    return _bind(_arguments(values, named), by_row=False)


@r_call("base::rbind", lacks={"deparse_level": 1})
def rbind(*values: Data | None, **named: Data | None) -> Any:
    """Put vectors, matrices or frames one above another, as R's ``rbind``.

    Parameters
    ----------
    *values, **named : array_like
        Vectors are recycled, and a keyword names its row. Frames and dicts are matched by column
        name, and their factors' levels are joined. None is left out.

    Returns
    -------
    ndarray, NamedArray or DataFrame
        A frame, with a new index, if any argument is one.

    Examples
    --------
    >>> from nprpy import rbind
    >>> rbind(a=[1, 2], b=[3, 4])
      [,1] [,2]
    a    1    2
    b    3    4
    """
    given = _arguments(values, named)
    if any(is_frame(value) for _, value in given):
        return _stack_frames([value for _, value in given if shape_of(value) != (0, 0)])
    return _bind(given, by_row=True)


def _stack_frames(values: list[Any]) -> pd.DataFrame:
    template = next((value for value in values if is_frame(value)), None)
    if template is None:
        return data_frame(*values[:1]) if len(values) < 2 else data_frame(rbind(*values))
    names = [str(name) for name in template.columns]
    frames = [_rows_for(names, value) for value in values]
    columns = [_stack([frame.iloc[:, j] for frame in frames]) for j in range(len(names))]
    labels = [name for frame in frames for name in row_labels(frame) or ()]
    all_named = len(set(labels)) == sum(map(len, frames)) > 0
    return build_frame(names, columns, labels if all_named else None)


def _rows_for(names: list[str], value: Any) -> pd.DataFrame:
    """One argument of `rbind` as a frame with the given columns."""
    if not (is_frame(value) or isinstance(value, Mapping)):
        cells = list(value if isinstance(value, list | tuple) else np.atleast_1d(value).T)
        if len(cells) not in (1, len(names)):
            raise ValueError(f"a row has {len(cells)} values, but the frame has {len(names)}")
        value = dict(zip(names, cells * (len(names) // len(cells)), strict=True))
    frame = data_frame(value, check_names=False)
    if list(frame.columns) == names:
        return frame
    if sorted(frame.columns) != sorted(set(names)):
        odd = sorted(set(frame.columns) ^ set(names))
        raise ValueError(f"the frames' column names do not match: {odd} are not in all of them")
    return frame[names]


def _stack(pieces: "list[pd.Series[Any]]") -> Any:
    if pieces[0].dtype == "category":
        return join_factors([to_factor(piece, "...") for piece in pieces])
    if all(piece.dtype == pieces[0].dtype for piece in pieces):
        stacked = pd.concat(pieces)
        return stacked.to_numpy(copy=True) if stacked.dtype.kind in "fiubO" else stacked.array
    return np.concatenate(common_type([np.asarray(as_matrix(piece))[:, 0] for piece in pieces]))


@r_call("base::diag", lacks={"names": True})
def diag(x: Data = 1, nrow: float | None = None, ncol: float | None = None) -> Any:
    """The diagonal of a matrix, or a matrix with a given diagonal, as R's ``diag``.

    Parameters
    ----------
    x : array_like
        A matrix gives its diagonal, and a vector a diagonal matrix. One number n, alone, gives the
        identity of size n.
    nrow, ncol : int, optional
        The shape, along whose diagonal `x` is recycled.

    Examples
    --------
    >>> from nprpy import diag
    >>> diag(2)
    array([[1., 0.],
           [0., 1.]])
    """
    rows, columns = _size(nrow, "nrow"), _size(ncol, "ncol")
    if len(shape_of(x)) == 2:
        if rows is not None or columns is not None:
            raise TypeError("'nrow' and 'ncol' cannot be given when 'x' is a matrix")
        across, down = x.dimnames if isinstance(x, NamedArray) else (None, None)
        cells = np.asarray(as_matrix(x) if is_frame(x) else x).diagonal().copy()
        return with_names(cells, across if across == down else None)
    values = flat_floats(x, "x")
    if rows is None and len(values) == 1:
        rows, values = checks.integer(x, "x", at_least=0, truncate=True), np.ones(1)
    rows = len(values) if rows is None else rows
    columns = rows if columns is None else columns
    _require_room(rows, columns)
    cells = np.zeros((rows, columns))
    np.fill_diagonal(cells, values)
    names = element_names(x) if rows == columns == len(values) else None
    return with_names(cells, names, names)


@overload
def outer(
    X: Array | list[Any],
    Y: Array | list[Any],
    FUN: str | Callable[..., Any] = ...,
    **arguments: Any,
) -> Array: ...
@overload
def outer(X: Data, Y: Data, FUN: str | Callable[..., Any] = ..., **arguments: Any) -> Any: ...
@r_call("base::outer")
def outer(X: Data, Y: Data, FUN: str | Callable[..., Any] = "*", **arguments: Any) -> Any:
    """A function of every pair of elements, as R's ``outer``.

    Parameters
    ----------
    X, Y : array_like
        The result's rows follow `X`, and its columns `Y`.
    FUN : str or callable
        An arithmetic or comparison operator such as ``"-"`` or ``"^"``, or a function. That is
        called once, with two long vectors and the further keywords.

    Examples
    --------
    >>> from nprpy import outer
    >>> outer([2, 3], [1, 2], "^")
    array([[2., 4.],
           [3., 9.]])
    """
    if X is None or Y is None:
        raise TypeError("'X' and 'Y' must be vectors or matrices, not None")
    left, right = (widened(flat(value, name)) for name, value in (("X", X), ("Y", Y)))
    left, right = (factor_codes(v) if isinstance(v, pd.Categorical) else v for v in (left, right))
    _require_room(len(left), len(right))
    if callable(FUN):
        cells = np.asarray(FUN(np.tile(left, len(right)), right.repeat(len(left)), **arguments))
        if cells.size != len(left) * len(right):
            raise ValueError("'FUN' must work on vectors, and return one value per pair")
    else:
        operation = _OPERATORS[checks.option(FUN, "FUN", tuple(_OPERATORS))]
        if FUN in "*+-/^" and object in (left.dtype, right.dtype):
            left, right = flat_floats(left, "X"), flat_floats(right, "Y")
        if arguments:
            raise TypeError(f"the operator {FUN!r} has no argument {next(iter(arguments))!r}")
        with np.errstate(all="ignore"):
            cells = operation.outer(left, right)
    shape = (shape_of(X) or (1,)) + (shape_of(Y) or (1,))
    cells = np.ascontiguousarray(cells.reshape(shape, order="F"))
    return with_names(cells, element_names(X), element_names(Y)) if len(shape) == 2 else cells
