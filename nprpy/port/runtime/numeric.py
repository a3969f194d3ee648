"""R's summaries, matrix functions and tests of values that NumPy answers in another way."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy

import nprpy as r
from nprpy._base.values import with_names
from nprpy._core.named import NamedArray
from nprpy._core.types import Array
from nprpy.port.runtime.operators import is_in, maths, matmul, not_, op, paired, span
from nprpy.port.runtime.subscripts import at, replaced
from nprpy.port.runtime.values import (
    cells,
    is_list,
    is_logical,
    is_scalar,
    items,
    like,
    names_of,
    numbers,
    vector,
)


def _pooled(values: tuple[Any, ...], na_rm: bool) -> Array:
    pooled = np.concatenate([numbers(value).ravel("F") for value in values])
    return pooled[~np.isnan(pooled)] if na_rm else pooled


def sum_(*values: Any, na_rm: bool = False) -> Any:
    """R's ``sum`` of all the values."""
    return _pooled(values, na_rm).sum().item()


def prod(*values: Any, na_rm: bool = False) -> Any:
    """R's ``prod``."""
    return _pooled(values, na_rm).astype(float).prod().item()


def max_(*values: Any, na_rm: bool = False) -> Any:
    """R's ``max`` of all the values; of none it is −inf."""
    pooled = _pooled(values, na_rm)
    return pooled.max().item() if len(pooled) else -math.inf


def min_(*values: Any, na_rm: bool = False) -> Any:
    """R's ``min`` of all the values; of none it is inf."""
    pooled = _pooled(values, na_rm)
    return pooled.min().item() if len(pooled) else math.inf


def range_(*values: Any, na_rm: bool = False) -> Any:
    """R's ``range``: the least and the greatest value."""
    return r.c(min_(*values, na_rm=na_rm), max_(*values, na_rm=na_rm))


def any_(*values: Any, na_rm: bool = False) -> Any:
    """R's ``any``, which is NA if only an NA could make it true."""
    pooled = _pooled(values, na_rm)
    return bool((np.abs(pooled) > 0).any()) or (math.nan if np.isnan(pooled).any() else False)


def all_(*values: Any, na_rm: bool = False) -> Any:
    """R's ``all``."""
    return not_(any_(*map(not_, values), na_rm=na_rm))


def _parallel(function: Callable[..., Any], values: tuple[Any, ...]) -> Any:
    result = functools.reduce(lambda a, b: function(*paired(a, b)), map(numbers, values))
    keeps_form = all(map(is_scalar, values)) or np.shape(values[0]) == result.shape
    return like(values[0], result) if keeps_form else result


def pmax(*values: Any, na_rm: bool = False) -> Any:
    """R's ``pmax``."""
    return _parallel(np.fmax if na_rm else np.maximum, values)


def pmin(*values: Any, na_rm: bool = False) -> Any:
    """R's ``pmin``."""
    return _parallel(np.fmin if na_rm else np.minimum, values)


def cumsum(x: Any) -> Any:
    """R's ``cumsum``, which goes down a matrix's columns."""
    return with_names(numbers(x).ravel("F").cumsum(), names_of(x))


def cumprod(x: Any) -> Any:
    """R's ``cumprod``."""
    return with_names(numbers(x).ravel("F").astype(float).cumprod(), names_of(x))


def diff(x: Any, lag: int = 1, differences: int = 1) -> Any:
    """R's ``diff``, of a vector or of a matrix's rows."""
    rest = (...,) * (np.ndim(x) - 1)
    for _ in range(int(differences)):
        earlier = np.arange(1, max(len(cells(x)) - int(lag), 0) + 1)
        x = op(at(x, earlier + lag, *rest, drop=False), "-", at(x, earlier, *rest, drop=False))
    return x


def log(x: Any, base: float = math.e) -> Any:
    """R's ``log``."""
    exact: dict[float, Any] = {math.e: np.log, 2: np.log2, 10: np.log10}
    return maths(exact.get(base, lambda values: np.log(values) / math.log(base)), x)


def factorial(x: Any) -> Any:
    """R's ``factorial``."""
    return maths(lambda values: scipy.special.gamma(values + 1), x)


def choose(n: Any, k: Any) -> Any:
    """R's ``choose``."""
    return _parallel(lambda a, b: scipy.special.binom(a, np.rint(b)), (n, k))


def round_(x: Any, digits: int = 0) -> Any:
    """R's ``round``: the nearer of the two candidates as doubles, and at a tie the even one.

    Examples
    --------
    >>> round_(0.15, 1), float(np.round(0.15, 1))
    (0.1, 0.2)
    """

    def rounded(values: Array) -> Array:
        scale, sizes = 10.0 ** int(digits), np.abs(values)
        steps = np.floor(sizes * scale)
        below, above = steps / scale, np.ceil(sizes * scale) / scale
        lead = (sizes - below) - (above - sizes)
        nearest = np.where((lead < 0) | ((lead == 0) & (steps % 2 == 0)), below, above)
        return np.where(sizes * scale < 1e15, np.copysign(nearest, values), values)

    return maths(rounded, x)


def t(x: Any) -> Any:
    """R's ``t``. A vector becomes a matrix of one row."""
    table = r.as_matrix(x) if isinstance(x, pd.DataFrame) else x
    if np.ndim(table) < 2:
        return with_names(cells(table)[None, :], None, names_of(table))
    return table.T


def crossprod(x: Any, y: Any = None) -> Any:
    """R's ``crossprod``."""
    return matmul(t(x), x if y is None else y)


def solve(a: Any, b: Any = None) -> Any:
    """R's ``solve``."""
    table = np.atleast_2d(numbers(a))
    rows, columns = a.dimnames if isinstance(a, NamedArray) else (None, None)
    if b is None:
        return with_names(np.linalg.inv(table), columns, rows)
    solution = np.linalg.solve(table, numbers(b))
    own = b.dimnames[1:] if isinstance(b, NamedArray) else ()
    return with_names(solution, columns, *own)


def qr_solve(a: Any, b: Any) -> Any:
    """R's ``qr.solve``, by least squares."""
    solution, _, rank, _ = np.linalg.lstsq(numbers(a), numbers(b))
    if rank < np.shape(a)[1]:
        raise ValueError("'a' is singular")
    return solution


def mahalanobis(x: Any, center: Any, cov: Any) -> Any:
    """R's ``mahalanobis``: the squared distance of each row."""
    offsets = np.atleast_2d(numbers(x)) - numbers(center).ravel()
    return (np.linalg.solve(numbers(cov), offsets.T).T * offsets).sum(axis=1)


def _along(axis: int, plain: Any, skipping: Any, x: Any, na_rm: bool) -> Any:
    table = r.as_matrix(x)
    names = table.dimnames[1 - axis] if isinstance(table, NamedArray) else None
    return with_names((skipping if na_rm else plain)(numbers(table), axis=axis), names)


def rowSums(x: Any, na_rm: bool = False) -> Any:
    """R's ``rowSums``."""
    return _along(1, np.sum, np.nansum, x, na_rm)


def colSums(x: Any, na_rm: bool = False) -> Any:
    """R's ``colSums``."""
    return _along(0, np.sum, np.nansum, x, na_rm)


def rowMeans(x: Any, na_rm: bool = False) -> Any:
    """R's ``rowMeans``."""
    return _along(1, np.mean, np.nanmean, x, na_rm)


def colMeans(x: Any, na_rm: bool = False) -> Any:
    """R's ``colMeans``."""
    return _along(0, np.mean, np.nanmean, x, na_rm)


def drop(x: Any) -> Any:
    """R's ``drop`` of a matrix."""
    return at(x, ..., ...) if np.ndim(x) == 2 else x


def with_diagonal(x: Any, by: Any) -> Any:
    """A copy of a matrix after R's ``diag(x) <- by``."""
    steps = span(1, min(np.shape(x)))
    return replaced(x, np.column_stack([steps, steps]), by=by)


def _end(x: Any, n: int, *, last: bool) -> Any:
    is_table = not isinstance(x, list | dict) and np.ndim(x) == 2
    count = len(x) if is_table else int(r.length(x))
    kept = np.arange(1, (min(int(n), count) if n >= 0 else max(count + int(n), 0)) + 1)
    return at(x, kept + last * (count - len(kept)), *(...,) * is_table, drop=False)


def head(x: Any, n: int = 6) -> Any:
    """R's ``head``."""
    return _end(x, n, last=False)


def tail(x: Any, n: int = 6) -> Any:
    """R's ``tail``."""
    return _end(x, n, last=True)


def setdiff(x: Any, y: Any) -> Any:
    """R's ``setdiff``, in the order of `x`."""
    return r.unique(vector(x)[~np.atleast_1d(is_in(x, y))])


def intersect(x: Any, y: Any) -> Any:
    """R's ``intersect``, in the order of `x`."""
    return r.unique(vector(x)[np.atleast_1d(is_in(x, y))])


def is_null(x: Any) -> bool:
    """R's ``is.null``."""
    return x is None


def is_finite(x: Any) -> Any:
    """R's ``is.finite``."""
    return maths(np.isfinite, x)


def isTRUE(x: Any) -> bool:
    """R's ``isTRUE``."""
    return not is_list(x) and is_logical(cells(x)) and cells(x).tolist() == [True]


def all_equal(target: Any, current: Any, tolerance: float = 1.5e-8) -> Any:
    """R's ``all.equal`` of the values, which ignores their names. A difference gives text."""
    if is_list(target) and is_list(current):
        pairs = zip(items(target), items(current), strict=True)
        found = (all_equal(a, b, tolerance) for a, b in pairs)
        return next((verdict for verdict in found if verdict is not True), True)
    a, b = vector(target), vector(current)
    if len(a) != len(b):
        return f"Lengths ({len(a)}, {len(b)}) differ"
    if a.dtype.kind == "O":
        return list(a) == list(b) or "The values differ"
    differs = (a != b) & ~(np.isnan(a) & np.isnan(b))
    if not differs.any():
        return True
    size, gap = np.abs(a[differs]).mean(), np.abs(a[differs] - b[differs]).mean()
    gap /= size if size > tolerance else 1
    return bool(gap <= tolerance) or f"Mean relative difference: {gap:.7g}"


def identical(x: Any, y: Any) -> bool:
    """R's ``identical`` of the values, names and shapes. Whole numbers count as doubles."""
    if names_of(x) != names_of(y) or is_list(x) != is_list(y):
        return False
    return (is_list(x) or cells(x).shape == cells(y).shape) and all_equal(x, y, 0) is True


def stopifnot(*conditions: Any) -> None:
    """R's ``stopifnot``."""
    for number, condition in enumerate(conditions, 1):
        if isinstance(condition, str) or all_(condition) is not True:
            raise AssertionError(f"condition {number} is not all TRUE")
