"""R's ``na.action`` functions, which also tell a model what to do with incomplete rows."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numpy as np
import pandas as pd

from nprpy._base.values import flat, missing_in, rows_where, shape_of, shaped_like
from nprpy._core import checks
from nprpy._core.checks import option
from nprpy._core.coerce import frame_columns, is_frame, to_column
from nprpy._core.named import NamedArray
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Array, Bools, Data

T = TypeVar("T")

#: One of the four functions here, or its name.
NaAction = Callable[[Any], Any] | str


def incomplete_rows(value: Any, name: str = "object") -> Bools:
    """Which elements of a vector, or rows of a matrix or frame, have a missing value."""
    if is_frame(value):
        gaps: Bools = np.zeros(len(value), np.bool_)
        for key, column in frame_columns(value):
            gaps |= incomplete_rows(column, str(key))
        return gaps
    missing = np.atleast_1d(missing_in(to_column(value, name)))
    return missing if missing.ndim == 1 else np.asarray(missing.any(tuple(range(1, missing.ndim))))


@overload
def na_omit(object: pd.DataFrame) -> pd.DataFrame: ...
@overload
def na_omit(object: Array | list[Any]) -> Array: ...
@overload
def na_omit(object: Data) -> Any: ...
@r_call("stats::na.omit")
def na_omit(object: Data) -> Any:
    """The complete rows of a vector, matrix or frame, as R's ``na.omit``.

    As a model's `na_action`, it drops the incomplete rows.

    Examples
    --------
    >>> from nprpy import na_omit
    >>> na_omit([1, float("nan"), 3])
    array([1., 3.])
    """
    complete = ~incomplete_rows(object)
    if is_frame(object) or isinstance(object, NamedArray):
        return rows_where(object, complete)
    column = to_column(object, "object")
    return (column if column.ndim else np.atleast_1d(column))[complete]


@r_call("stats::na.exclude")
def na_exclude(object: Data) -> Any:
    """The complete rows, as R's ``na.exclude``.

    As a model's `na_action`, it drops the incomplete rows from the fit, and pads fitted values,
    residuals and predictions with NaN where they stood.
    """
    return na_omit(object)


@r_call("stats::na.fail")
def na_fail(object: T) -> T:
    """The object itself if nothing is missing, and otherwise an error, as R's ``na.fail``."""
    if (gaps := incomplete_rows(object)).any():
        raise ValueError(f"'object' has missing values, the first in row {gaps.argmax()}")
    return object


@r_call("stats::na.pass")
def na_pass(object: T) -> T:
    """The object itself, as R's ``na.pass``. As a model's `na_action`, it keeps every row."""
    return object


def na_rule(na_action: NaAction) -> str:
    """``"omit"``, ``"exclude"``, ``"fail"`` or ``"pass"``."""
    for action in (na_omit, na_exclude, na_fail, na_pass):
        if na_action is action:
            return action.__name__[3:]
    name = python_name(na_action) if isinstance(na_action, str) else na_action
    return option(name, "na_action", ("na_omit", "na_exclude", "na_fail", "na_pass"))[3:]


@overload
def is_na(x: Array | list[Any]) -> Bools: ...
@overload
def is_na(x: Data) -> Any: ...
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
        return shaped_like(x, np.array(columns, bool).reshape(shape_of(x)[::-1]).T)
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
