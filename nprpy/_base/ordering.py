"""Choosing by condition, sorting, ranks and distinct values, with R's rules for missing values."""

from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._base.values import (
    common_type,
    element_names,
    factor_codes,
    flat,
    flat_floats,
    missing_in,
    recycled,
    rows_where,
    shaped_like,
    with_names,
)
from nprpy._core import checks
from nprpy._core.coerce import frame_columns, is_frame, to_column, to_floats
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Bools, Data, Floats, Ints


def _truth(value: Any, name: str) -> tuple[Bools, Bools | None]:
    """Where a condition holds, and where it is missing, if anywhere."""
    if getattr(value, "dtype", None) == np.bool_ and not np.ma.is_masked(value):
        return np.asarray(value), None
    numbers = to_floats(value, name)
    gaps = np.isnan(numbers)
    return (numbers != 0) & ~gaps, gaps if gaps.any() else None


@overload
def ifelse(test: Array | list[Any], yes: Data, no: Data) -> Array: ...
@overload
def ifelse(test: Data, yes: Data, no: Data) -> Any: ...
@r_call("base::ifelse")
def ifelse(test: Data, yes: Data, no: Data) -> Any:
    """`yes` where `test` holds and `no` elsewhere, as R's ``ifelse``.

    Parameters
    ----------
    test : array_like
        It gives the result its shape. Where it is missing, so is the result. Python's comparisons
        with NaN are false rather than missing, so ``x > 0`` never is.
    yes, no : array_like
        Recycled. Numbers become doubles, and a factor gives its codes.

    Examples
    --------
    >>> from nprpy import ifelse
    >>> ifelse([True, False, float("nan")], "high", "low")
    array(['high', 'low', None], dtype=object)
    """
    holds, gaps = _truth(test, "test")
    offered = [to_column(yes, "yes"), to_column(no, "no")]
    if holds.all() or not holds.any():  # a branch that is never taken has no say in the type
        offered = [offered[not holds.any()]] * 2
    branches = common_type(offered)
    first, second = (
        _to_shape(branch, holds.shape, name)
        for branch, name in zip(branches, ("yes", "no"), strict=True)
    )
    result = np.where(holds, first, second)
    if gaps is not None:
        result = np.where(gaps, np.array(None if result.dtype == object else np.nan), result)
    return shaped_like(test, result)


def _to_shape(branch: Array, shape: tuple[int, ...], name: str) -> Array:
    if branch.shape == shape or branch.size == 1:
        return branch if branch.shape == shape else branch.reshape(())
    if not branch.size:
        raise ValueError(f"{name!r} is empty")
    return recycled(branch.ravel("F"), int(np.prod(shape))).reshape(shape, order="F")


@r_call("base::which", positions=("return",), lacks={"useNames": True})
def which(x: Data, arr_ind: bool = False) -> Ints:
    """The 0-based positions at which `x` is true, as R's ``which``.

    Parameters
    ----------
    x : array_like of bool
        A missing value counts as false. A matrix is counted column by column, as `c` lists it.
    arr_ind : bool
        For a matrix, give a row and a column per position.

    Examples
    --------
    >>> from nprpy import which
    >>> which([False, True, True])
    array([1, 2])
    """
    holds, _ = _truth(x, "x")
    if checks.flag(arr_ind, "arr_ind") and holds.ndim > 1:
        return np.argwhere(holds.T)[:, ::-1].copy()
    return np.flatnonzero(holds.T)


def _extreme(x: Any, find: Callable[[Floats], np.intp]) -> int:
    values = flat_floats(x, "x")
    present = np.flatnonzero(~np.isnan(values))
    if not len(present):
        raise ValueError("'x' has no values that are not missing")
    return int(present[find(values[present])])


@r_call("base::which.min", positions=("return",))
def which_min(x: Data) -> int:
    """The 0-based position of the first smallest value, ignoring NaN, as R's ``which.min``.

    Examples
    --------
    >>> from nprpy import which_min
    >>> which_min([3, float("nan"), 1, 1])
    2
    """
    return _extreme(x, np.argmin)


@r_call("base::which.max", positions=("return",))
def which_max(x: Data) -> int:
    """The 0-based position of the first largest value, ignoring NaN, as R's ``which.max``.

    Examples
    --------
    >>> from nprpy import which_max
    >>> which_max([1, 3, 3])
    1
    """
    return _extreme(x, np.argmax)


def sort_key(x: Any, name: str) -> Floats:
    """Numbers in the order of the values: text by collation, a factor by level, missing as NaN."""
    column = flat(x, name)
    is_wide = column.dtype.kind in "iu" and len(column) and np.abs(column).max() > 2**53
    if isinstance(column, pd.Categorical) or column.dtype == object or is_wide:
        return factor_codes(to_factor(column, name))
    return column.astype(np.float64, copy=False)


def _na_place(na_last: object) -> bool | None:
    is_na = na_last is None or (isinstance(na_last, float) and np.isnan(na_last))
    return None if is_na else checks.flag(na_last, "na_last")


@r_call("base::order", positions=("return",), lacks={"method": "auto"})
def order(
    *values: Data,
    na_last: bool | float | None = True,
    decreasing: bool | Sequence[bool] | Bools = False,
) -> Ints:
    """The 0-based positions that sort the values, as R's ``order``.

    Parameters
    ----------
    *values : array_like
        The keys. Later ones break ties, and remaining ties keep their order.
    na_last : bool or nan
        Missing values go last or first; NaN drops them.
    decreasing : bool or sequence of bool
        For all the keys, or for each.

    Examples
    --------
    >>> from nprpy import order
    >>> order([2, 1, 2], decreasing=True)
    array([0, 2, 1])
    """
    keys = {f"key {i + 1}": sort_key(value, "...") for i, value in enumerate(values)}
    if not keys:
        return np.empty(0, np.int64)
    checks.same_length(**keys)
    place = _na_place(na_last)
    downward = [checks.flag(flag, "decreasing") for flag in np.ravel(decreasing)]
    if len(downward) not in (1, len(keys)):
        raise ValueError(f"'decreasing' has {len(downward)} values for {len(keys)} keys")
    positions = None
    for key, down in zip([*keys.values()][::-1], downward[::-1] * len(keys), strict=False):
        key = key if positions is None else key[positions]
        step = (-key if down else key).argsort(kind="stable")  # NaN comes last
        if not place:
            gaps = np.count_nonzero(np.isnan(key))
            step = step[: len(step) - gaps] if place is None else np.roll(step, gaps)
        positions = step if positions is None else positions[step]
    return np.asarray(positions)


def _pick(x: Any, key: Any) -> Any:
    """Elements of a vector, in a new one of its own kind."""
    return (x if element_names(x) else flat(x, "x"))[key].copy()


@overload
def sort(
    x: Array | list[Any], decreasing: bool = ..., na_last: bool | float | None = ...
) -> Array: ...
@overload
def sort(x: Data, decreasing: bool = ..., na_last: bool | float | None = ...) -> Any: ...
@r_call("base::sort", lacks={"partial": None, "method": "auto", "index_return": False})
def sort(x: Data, decreasing: bool = False, na_last: bool | float | None = None) -> Any:
    """The values in order, as R's ``sort``.

    Parameters
    ----------
    x : array_like
        Text sorts as in an English dictionary, and a factor by its levels. Names are kept.
    decreasing : bool
    na_last : bool, optional
        Put missing values last or first. By default they are dropped.

    Examples
    --------
    >>> from nprpy import sort
    >>> sort([3, float("nan"), 1])
    array([1., 3.])
    """
    column = flat(x, "x")
    if element_names(x) or column.dtype.kind not in "fiu" or _na_place(na_last) is not None:
        return _pick(x, order(x, na_last=na_last, decreasing=decreasing))
    gaps = missing_in(column)
    present = np.asarray(column[~gaps] if gaps.any() else column)
    ordered = np.sort(present)
    return ordered[::-1].copy() if checks.flag(decreasing, "decreasing") else ordered


@overload
def rev(x: Array | list[Any]) -> Array: ...
@overload
def rev(x: Data) -> Any: ...
@r_call("base::rev")
def rev(x: Data) -> Any:
    """The elements in reverse, with their names, as R's ``rev``.

    Examples
    --------
    >>> from nprpy import rev
    >>> rev([1.5, 2])
    array([2. , 1.5])
    """
    return _pick(x, slice(None, None, -1))


def _ranks(key: Floats, ties: str) -> Floats:
    """Ranks from 1; each NaN has one of its own, after the rest."""
    positions = key.argsort(kind="stable")
    ranks = key[positions]
    is_new = ranks[1:] != ranks[:-1]
    if ties == "first" or is_new.all():
        ranks[positions] = np.arange(1.0, len(key) + 1)
        return ranks
    starts = np.flatnonzero(np.append(True, is_new))
    sizes = np.diff(starts, append=len(key))
    if ties == "last":
        ranks[positions] = (2 * starts + sizes).repeat(sizes) - np.arange(len(key))
    else:
        within = 1 + (sizes - 1) * {"min": 0, "average": 0.5, "max": 1}[ties]
        ranks[positions] = (starts + within).repeat(sizes)
    return ranks


def average_ranks(x: Floats) -> Floats:
    """Ranks with ties averaged, and NaN for NaN."""
    return np.where(np.isnan(x), np.nan, _ranks(x, "average"))


@overload
def rank(
    x: Array | list[Any], na_last: bool | float | str | None = ..., ties_method: str = ...
) -> Array: ...
@overload
def rank(x: Data, na_last: bool | float | str | None = ..., ties_method: str = ...) -> Any: ...
@r_call("base::rank")
def rank(x: Data, na_last: bool | float | str | None = True, ties_method: str = "average") -> Any:
    """The ranks of the values, from 1, as R's ``rank``.

    Parameters
    ----------
    x : array_like
    na_last : bool, nan or "keep"
        Missing values rank last or first, are dropped, or stay missing.
    ties_method : {"average", "first", "last", "max", "min"}
        For R's ``"random"``, write ``order(order(x, runif(len(x)))) + 1``.

    Examples
    --------
    >>> from nprpy import rank
    >>> rank([30, 10, 30])
    array([2.5, 1. , 2.5])
    """
    methods = ("average", "first", "last", "random", "max", "min")
    if (ties := checks.option(ties_method, "ties_method", methods)) == "random":
        raise NotImplementedError(
            "rank(): for ties_method='random' write order(order(x, runif(len(x)))) + 1"
        )
    key = sort_key(x, "x")
    ranks, gaps = _ranks(key, ties), np.isnan(key)
    if na_last == "keep":
        ranks[gaps] = np.nan
    elif (place := _na_place(na_last)) is None:
        return with_names(ranks, element_names(x))[~gaps]
    elif not place:
        ranks += gaps.sum()
        ranks[gaps] -= len(key)
    return with_names(ranks, element_names(x))


@r_call("base::duplicated", lacks={"incomparables": False})
def duplicated(x: Data, *, fromLast: bool = False) -> Bools:
    """Which elements, or rows of a matrix or frame, repeat an earlier one, as R's ``duplicated``.

    With `fromLast`, the last of equal ones is the original.

    Examples
    --------
    >>> from nprpy import duplicated
    >>> duplicated([1, 2, 1])
    array([False, False,  True])
    """
    keep: Any = "last" if checks.flag(fromLast, "fromLast") else "first"
    if is_frame(x):
        columns = [flat(values, str(key)) for key, values in frame_columns(x)]
    elif isinstance(x, np.ndarray | NamedArray) and x.ndim == 2:
        columns = list(np.asarray(x).T)
    else:
        return pd.Series(flat(x, "x")).duplicated(keep).to_numpy(copy=True)
    return np.asarray(pd.DataFrame(dict(enumerate(columns))).duplicated(keep=keep)).copy()


@overload
def unique(x: pd.DataFrame, *, fromLast: bool = ...) -> pd.DataFrame: ...
@overload
def unique(x: Array | list[Any], *, fromLast: bool = ...) -> Array: ...
@overload
def unique(x: Data, *, fromLast: bool = ...) -> Any: ...
@r_call("base::unique", lacks={"incomparables": False})
def unique(x: Data, *, fromLast: bool = False) -> Any:
    """The distinct elements or rows in order of appearance, as R's ``unique``.

    Examples
    --------
    >>> from nprpy import unique
    >>> unique([3, 1, 3])
    array([3, 1])
    """
    if is_frame(x) or (isinstance(x, np.ndarray | NamedArray) and x.ndim == 2):
        return rows_where(x, ~duplicated(x, fromLast=fromLast))
    column = flat(x, "x")
    if checks.flag(fromLast, "fromLast"):
        return column[~duplicated(column, fromLast=True)]
    return pd.unique(column)
