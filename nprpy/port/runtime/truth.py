"""R's tests of values."""

import functools
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.types import Array
from nprpy._formula.functions import FUNCTIONS
from nprpy.port.runtime.numeric import all_
from nprpy.port.runtime.operators import not_, op
from nprpy.port.runtime.values import (
    cells,
    is_list,
    is_logical,
    is_scalar,
    is_text,
    items,
    like,
    names_of,
    texts,
    truths,
    vector,
)


def is_null(x: Any) -> bool:
    """R's ``is.null``."""
    return x is None


def is_finite(x: Any) -> Any:
    """R's ``is.finite``."""
    return like(x, FUNCTIONS["is_finite"](cells(x)))


def _mode(x: Any) -> str:
    if x is None or is_list(x) or callable(x):
        return "NULL" if x is None else "list" if is_list(x) else "function"
    if isinstance(values := cells(x), pd.Categorical):
        return "factor"
    return "logical" if is_logical(values) else "character" if is_text(values) else "numeric"


def is_numeric(x: Any) -> bool:
    """R's ``is.numeric``. NA alone counts as a number."""
    return _mode(x) == "numeric"


def is_character(x: Any) -> bool:
    """R's ``is.character``."""
    return _mode(x) == "character"


def is_factor(x: Any) -> bool:
    """R's ``is.factor``."""
    return _mode(x) == "factor"


def as_logical(x: Any) -> Any:
    """R's ``as.logical``."""
    values = vector(x)
    found = truths(r.as_numeric(FUNCTIONS["as_logical"](values)))
    return found.item() if is_scalar(x) else found


def xor(x: Any, y: Any) -> Any:
    """R's ``xor``."""
    return op(not_(x), "!=", not_(y))


def isTRUE(x: Any) -> bool:
    """R's ``isTRUE``."""
    return not is_list(x) and is_logical(cells(x)) and cells(x).tolist() == [True]


def all_equal(
    target: Any, current: Any, tolerance: float = 1.5e-8, *, check_attributes: bool = True
) -> Any:
    """R's ``all.equal``. A difference gives text, which is R's only for numbers."""
    if any(callable(x) or isinstance(x, Result) for x in (target, current)):
        raise NotImplementedError("comparing functions or fits is not ported")
    if _mode(target) != _mode(current):
        return f"Modes: {_mode(target)}, {_mode(current)}"
    if check_attributes and _attributes(target) != _attributes(current):
        return "The names, shapes or levels differ"
    a, b = (items(x) if is_list(x) else vector(x) for x in (target, current))
    if len(a) != len(b):
        return f"Lengths ({len(a)}, {len(b)}) differ"
    if is_list(target):
        same = functools.partial(all_equal, tolerance=tolerance, check_attributes=check_attributes)
        return next((verdict for verdict in map(same, a, b) if verdict is not True), True)
    if _mode(target) != "numeric":
        return texts(target) == texts(current) or "The values differ"
    return _numbers_equal(vector(target), vector(current), tolerance)


def _attributes(x: Any) -> tuple[Any, ...]:
    is_table = isinstance(x, np.ndarray | NamedArray) and x.ndim > 1
    levels = texts(x.categories) if isinstance(x, pd.Categorical) else None
    return names_of(x), levels, is_table and (x.shape, r.dimnames(x))


def _numbers_equal(a: Array, b: Array, tolerance: float) -> Any:
    differs = (a != b) & ~(np.isnan(a) & np.isnan(b))
    if not differs.any():
        return True
    size, gap = np.abs(a[differs]).mean(), np.abs(a[differs] - b[differs]).mean()
    kind, gap = ("relative", gap / size) if size > tolerance else ("absolute", gap)
    return bool(gap <= tolerance) or f"Mean {kind} difference: {gap:.7g}"


def identical(x: Any, y: Any) -> bool:
    """R's ``identical`` of the values, names and shapes. Whole numbers count as doubles."""
    return all_equal(x, y, 0) is True


def stopifnot(*conditions: Any) -> None:
    """R's ``stopifnot``."""
    for number, condition in enumerate(conditions, 1):
        if isinstance(condition, str) or all_(condition) is not True:
            raise AssertionError(f"condition {number} is not all TRUE")
