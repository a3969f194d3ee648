"""R's summaries, mathematics and matrix functions that NumPy answers in another way."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._base.values import recycled, with_names
from nprpy._core.named import NamedArray
from nprpy._core.types import Array
from nprpy._formula.functions import FUNCTIONS
from nprpy.port.runtime.library import adapted
from nprpy.port.runtime.lists import combined
from nprpy.port.runtime.operators import is_in, maths, matmul, not_, op, span
from nprpy.port.runtime.subscripts import as_table, at, replaced
from nprpy.port.runtime.values import (
    cells,
    has_logical_gaps,
    is_scalar,
    is_text,
    names_of,
    numbers,
    texts,
    vector,
)


def _pooled(values: tuple[Any, ...], na_rm: bool) -> Array:
    pooled = np.concatenate([numbers(value).ravel("F") for value in values or [None]])
    return pooled[~np.isnan(pooled)] if na_rm else pooled


def sum_(*values: Any, na_rm: bool = False) -> Any:
    """R's ``sum`` of all the values."""
    return _pooled(values, na_rm).sum().item()


def prod(*values: Any, na_rm: bool = False) -> Any:
    """R's ``prod``."""
    return _pooled(values, na_rm).astype(float).prod().item()


def _extreme(name: str, values: tuple[Any, ...], na_rm: bool) -> Any:
    parts = [numbers(v) if has_logical_gaps(v) else vector(v) for v in values]
    found = FUNCTIONS[name](*parts, na_rm=na_rm)
    if isinstance(found, pd.Categorical):
        return found
    is_whole = all(part.dtype.kind in "ib" for part in parts) and np.isfinite(found)
    return int(found) if is_whole else found.item()


def max_(*values: Any, na_rm: bool = False) -> Any:
    """R's ``max`` of all the values; of none it is −inf."""
    return _extreme("max", values, na_rm)


def min_(*values: Any, na_rm: bool = False) -> Any:
    """R's ``min`` of all the values; of none it is inf."""
    return _extreme("min", values, na_rm)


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


def _parallel(name: str, values: tuple[Any, ...], na_rm: bool) -> Any:
    extreme = functools.partial(FUNCTIONS[name], na_rm=na_rm)
    result = functools.reduce(functools.partial(maths, extreme), values)
    # Only the first argument gives its names and shape.
    return result if np.shape(values[0]) == np.shape(result) else vector(result)


def pmax(*values: Any, na_rm: bool = False) -> Any:
    """R's ``pmax``."""
    return _parallel("pmax", values, na_rm)


def pmin(*values: Any, na_rm: bool = False) -> Any:
    """R's ``pmin``."""
    return _parallel("pmin", values, na_rm)


def cumsum(x: Any) -> Any:
    """R's ``cumsum``, which goes down a matrix's columns."""
    return with_names(numbers(x).ravel("F").cumsum(), names_of(x))


def _running(name: str) -> Callable[..., Any]:
    def running(x: Any) -> Any:
        return with_names(FUNCTIONS[name](numbers(x)), names_of(x))

    running.__name__, running.__doc__ = name, f"R's ``{name}``."
    return running


cumprod, cummax, cummin = map(_running, ["cumprod", "cummax", "cummin"])


def diff(x: Any, lag: int = 1, differences: int = 1) -> Any:
    """R's ``diff``, of a vector or of a matrix's rows."""
    rest = (...,) * (np.ndim(x) - 1)
    for _ in range(int(differences)):
        earlier = np.arange(1, max(len(cells(x)) - int(lag), 0) + 1)
        x = op(at(x, earlier + lag, *rest, drop=False), "-", at(x, earlier, *rest, drop=False))
    return x


def log(x: Any, base: Any = None) -> Any:
    """R's ``log``."""
    if base is None or is_scalar(base):
        return maths(lambda values: FUNCTIONS["log"](values, *[base] * (base is not None)), x)
    return maths(FUNCTIONS["log"], x, base)


def _elementwise(name: str) -> Callable[..., Any]:
    def elementwise(*values: Any) -> Any:
        return maths(FUNCTIONS[name], *values)

    elementwise.__name__, elementwise.__doc__ = name, f"R's ``{name}``."
    return elementwise


factorial, gamma, lgamma = map(_elementwise, ["factorial", "gamma", "lgamma"])
beta, atan2 = map(_elementwise, ["beta", "atan2"])


def choose(n: Any, k: Any) -> Any:
    """R's ``choose``."""
    return maths(FUNCTIONS["choose"], n, k)


def round_(x: Any, digits: Any = 0) -> Any:
    """R's ``round``: the nearer of the two candidates as doubles, and at a tie the even one.

    Examples
    --------
    >>> round_(0.15, 1), float(np.round(0.15, 1))
    (0.1, 0.2)
    """
    return maths(FUNCTIONS["round"], x, digits)


def t(x: Any) -> Any:
    """R's ``t``. A vector becomes a matrix of one row."""
    table = as_table(x)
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
    return with_names(solution, r.colnames(a), *[r.colnames(b)] * (solution.ndim - 1))


def mahalanobis(x: Any, center: Any, cov: Any) -> Any:
    """R's ``mahalanobis``: the squared distance of each row."""
    offsets = np.atleast_2d(numbers(x)) - numbers(center).ravel()
    distances = (np.linalg.solve(numbers(cov), offsets.T).T * offsets).sum(axis=1)
    return with_names(distances, r.rownames(x) if isinstance(x, NamedArray) else None)


def _along(axis: int, plain: Any, skipping: Any, x: Any, na_rm: bool) -> Any:
    table = as_table(x)
    names = table.dimnames[1 - axis] if isinstance(table, NamedArray) else None
    axes = tuple(range(1, np.ndim(table))) if axis else 0
    return with_names((skipping if na_rm else plain)(numbers(table), axis=axes), names)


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
    """R's ``drop``."""
    return at(x, *(...,) * np.ndim(x)) if np.ndim(x) > 1 else x


def with_diagonal(x: Any, by: Any) -> Any:
    """A copy of a matrix after R's ``diag(x) <- by``."""
    steps = span(1, min(np.shape(x)))
    return replaced(x, np.column_stack([steps, steps]), by=by)


def _end(x: Any, n: int, *, last: bool) -> Any:
    others = 0 if isinstance(x, list | dict) else max(np.ndim(x) - 1, 0)
    count = len(x) if others else int(r.length(x))
    kept = np.arange(1, (min(int(n), count) if n >= 0 else max(count + int(n), 0)) + 1)
    return at(x, kept + last * (count - len(kept)), *(...,) * others, drop=False)


def head(x: Any, n: int = 6) -> Any:
    """R's ``head``."""
    return _end(x, n, last=False)


def tail(x: Any, n: int = 6) -> Any:
    """R's ``tail``."""
    return _end(x, n, last=True)


def _set(x: Any) -> Any:
    if isinstance(x, pd.Categorical):
        raise NotImplementedError("sets of a factor are not ported; use as.character()")
    return vector(x)


def union(x: Any, y: Any) -> Any:
    """R's ``union``."""
    return adapted(r.unique, combined(_set(x), _set(y)))


def setdiff(x: Any, y: Any) -> Any:
    """R's ``setdiff``, in the order of `x`."""
    return adapted(r.unique, _set(x)[~is_in(vector(x), y)])


def intersect(x: Any, y: Any) -> Any:
    """R's ``intersect``, in the order of `x`."""
    x = np.array(texts(_set(x)), object) if is_text(vector(y)) else x
    return union(_set(x)[is_in(vector(x), y)], _set(y)[:0])


def array(data: Any = math.nan, dim: Any = None) -> Any:
    """R's ``array``, without names."""
    shape = [len(vector(data))] if dim is None else numbers(dim).astype(int)
    return recycled(np.asarray(vector(data)), math.prod(shape)).reshape(shape, order="F")


def gl(n: int, k: int, length: int | None = None, labels: Any = None) -> Any:
    """R's ``gl``: a factor of `n` levels in runs of `k`."""
    return r.factor(r.rep(r.seq_len(n), each=k, length_out=length), r.seq_len(n), labels)
