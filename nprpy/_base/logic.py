"""Choosing by condition, with R's treatment of missing values."""

import functools
import math
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.kernels import choose
from nprpy._base.missing import incomplete_rows
from nprpy._base.values import common_type, flat, flat_floats, missing_in, recycled, shaped_like
from nprpy._core import checks
from nprpy._core.coerce import frame_columns, is_frame, to_column, to_floats
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Bools, Data, Floats, Ints

_LONG = 2**14


def _truth(value: Data, name: str) -> tuple[Bools, Bools | None]:
    """Where a condition holds, and where it is missing, if anywhere."""
    if getattr(value, "dtype", None) == np.bool_ and not np.ma.is_masked(value):
        return np.asarray(value), None
    numbers = to_floats(value, name)
    gaps = np.isnan(numbers)
    return (numbers != 0) & ~gaps, gaps if gaps.any() else None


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
    if first.size == second.size == 1:  # a look-up has no branch to mispredict
        result = np.array([second.item(), first.item()], first.dtype).take(holds.view(np.uint8))
    elif holds.size > _LONG and first.dtype == np.float64:
        result = _chosen(*(checks.for_kernel(a.ravel()) for a in (holds, first, second)))
        result = result.reshape(holds.shape)
    else:
        result = np.where(holds, first, second)
    result = np.asarray(result, first.dtype)
    if gaps is not None:
        result = np.where(gaps, np.array(None if result.dtype == object else np.nan), result)
    return shaped_like(test, result)


def _chosen(holds: Bools, yes: Floats, no: Floats) -> Floats:
    out = np.empty(len(holds))

    def fill(start: int, stop: int) -> None:
        first, second = (a[start:stop] if len(a) > 1 else a for a in (yes, no))
        choose(holds[start:stop], first, second, out[start:stop])

    map_blocks(fill, len(out), cost_each=1)
    return out


def _to_shape(branch: Array, shape: tuple[int, ...], name: str) -> Array:
    if branch.shape == shape or branch.size == 1:
        return branch if branch.shape == shape else branch.reshape(())
    if not branch.size:
        raise ValueError(f"{name!r} is empty")
    return recycled(branch.ravel("F"), int(np.prod(shape))).reshape(shape, order="F")


@r_call("base::which", lacks=("useNames",))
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


def _extreme(x: Data, find: Any) -> int:
    values = flat_floats(x, "x")
    if len(values):
        best = map_blocks(lambda a, b: a + int(find(values[a:b])), len(values), cost_each=0.3)
        if not math.isnan(values[position := best[find(values[best])]]):
            return int(position)
    present = np.flatnonzero(~np.isnan(values))
    if not len(present):
        raise ValueError("'x' has no values that are not missing")
    return int(present[find(values[present])])


@r_call("base::which.min")
def which_min(x: Data) -> int:
    """The 0-based position of the first smallest value, ignoring NaN, as R's ``which.min``.

    Examples
    --------
    >>> from nprpy import which_min
    >>> which_min([3, float("nan"), 1, 1])
    2
    """
    return _extreme(x, np.ndarray.argmin)


@r_call("base::which.max")
def which_max(x: Data) -> int:
    """The 0-based position of the first largest value, ignoring NaN, as R's ``which.max``.

    Examples
    --------
    >>> from nprpy import which_max
    >>> which_max([1, 3, 3])
    1
    """
    return _extreme(x, np.ndarray.argmax)


@r_call("base::is.na")
def is_na(x: Data) -> Any:
    """Which values of a vector, factor, matrix or frame are missing, as R's ``is.na``.

    Examples
    --------
    >>> from nprpy import is_na
    >>> is_na(["a", None])
    array([False,  True])
    """
    if is_frame(x):
        columns = [missing_in(flat(values, str(key))) for key, values in frame_columns(x)]
        return shaped_like(x, np.array(columns, bool).reshape(x.shape[::-1]).T)
    return shaped_like(x, np.asarray(pd.isna(to_column(x, "x"))))


@r_call("stats::complete.cases")
def complete_cases(*values: Data) -> Bools:
    """Which rows have no missing value in any of the arguments, as R's ``complete.cases``.

    Examples
    --------
    >>> from nprpy import complete_cases, data
    >>> int(complete_cases(data("airquality")).sum())
    111
    """
    gaps = {f"argument {i + 1}": incomplete_rows(value, "...") for i, value in enumerate(values)}
    if not gaps:
        raise TypeError("complete_cases() needs a vector, matrix or frame")
    checks.same_length(**gaps)
    return ~functools.reduce(np.logical_or, gaps.values())
