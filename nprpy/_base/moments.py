"""Means, variances and correlations."""

import math
from typing import Any, overload

import numpy as np
import pandas as pd

from nprpy._base.ordering import average_ranks
from nprpy._base.summaries import median, observed, total
from nprpy._base.values import flat_floats, shape_of, with_names
from nprpy._core import checks
from nprpy._core.coerce import column_names, is_frame, to_floats
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats

_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")
_METHODS = ("pearson", "kendall", "spearman")


@r_call("base::mean")
def mean(x: Data, trim: float = 0, na_rm: bool = False) -> float:
    """The mean of all the values, as R's ``mean``.

    Parameters
    ----------
    x : array_like
    trim : float
        The share to drop at each end; 0.5 gives the median.
    na_rm : bool
        Leave out missing values. They otherwise make the result NaN, even in a Series.

    Examples
    --------
    >>> from nprpy import mean
    >>> mean([1, 2, 3, 100], trim=0.25)
    2.5
    """
    share = checks.number(trim, "trim")
    values = observed(x, na_rm) if share > 0 else _candidates(x, na_rm)
    if values is None or not len(values):
        return math.nan
    if share >= 0.5:
        return median(values)
    if (dropped := math.floor(len(values) * share)) > 0:
        values = np.sort(values)[dropped:-dropped]
        if values[0] == values[-1]:
            return float(values[0])
    return total(values) / len(values)


def _candidates(x: Any, na_rm: bool) -> Floats | None:
    """`observed`, without the search for a NaN that would spoil a sum anyway."""
    return observed(x, na_rm) if checks.flag(na_rm, "na_rm") or is_frame(x) else flat_floats(x, "x")


@r_call("stats::weighted.mean")
def weighted_mean(x: Data, w: Data | None = None, *, na_rm: bool = False) -> float:
    """Σwx/Σw, as R's ``weighted.mean``. With `na_rm`, a missing `x` is dropped with its weight.

    Examples
    --------
    >>> from nprpy import weighted_mean
    >>> weighted_mean([1, 5], [3, 1])
    2.0
    """
    if w is None:
        return mean(x, na_rm=na_rm)
    values, weights = flat_floats(x, "x"), flat_floats(w, "w")
    checks.same_length(x=values, w=weights)
    kept = weights != 0  # a weight of zero removes any value, even a missing one
    if checks.flag(na_rm, "na_rm"):
        kept &= ~np.isnan(values)
    with np.errstate(all="ignore"):
        return float(values[kept] @ weights[kept] / weights[kept].sum())


def _centred(x: Floats) -> Floats:
    """Deviations from the column means. Subtracting the first row makes a constant's exactly 0."""
    deviations: Floats = x - x[0]
    deviations -= deviations.sum(axis=0) / len(x)
    return deviations


def _cross_products(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Sums of products of the centred columns, and the sums of squares of those of each side."""
    a = _centred(x)
    b = a if y is x else _centred(y)
    return a.T @ b, np.einsum("ij,ij->j", a, a), np.einsum("ij,ij->j", b, b)


def _kendall_products(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Sums of products of the signs of all differences, from τ, which takes n log n steps."""
    from scipy.stats import kendalltau

    def untied(matrix: Floats) -> Floats:
        ties = [np.unique_counts(column).counts.astype(np.float64) for column in matrix.T]
        return np.array([len(matrix) ** 2 - t @ t for t in ties])

    squares_x, squares_y = untied(x), untied(y)
    products = np.sqrt(np.outer(squares_x, squares_y))
    for i, j in zip(*products.nonzero(), strict=True):
        products[i, j] *= kendalltau(
            x[:, i], y[:, j], method="asymptotic" if len(x) > 2 else "auto"
        ).statistic
    products[np.isnan(x).any(0)] = products[:, np.isnan(y).any(0)] = np.nan
    return products, squares_x, squares_y


def _association(x: Floats, y: Floats, method: str, standardise: bool) -> Floats:
    if len(x) < 2:
        return np.full((x.shape[1], y.shape[1]), np.nan)
    same = y is x
    if method == "spearman":
        x = np.column_stack([average_ranks(column) for column in x.T])
        y = x if same else np.column_stack([average_ranks(column) for column in y.T])
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        sums = _kendall_products if method == "kendall" else _cross_products
        products, squares_x, squares_y = sums(x, y)
        if not standardise:
            return products / (1 if method == "kendall" else len(x) - 1)
        if not (squares_x.all() and squares_y.all()):
            warn("the standard deviation is zero")
        result: Floats = (products / np.sqrt(squares_x)[:, None] / np.sqrt(squares_y)).clip(-1, 1)
    if same:
        np.fill_diagonal(result, 1)
    return result


def _pairwise(x: Floats, y: Floats, method: str, standardise: bool) -> Floats:
    result = np.empty((x.shape[1], y.shape[1]))
    for i, j in np.ndindex(result.shape):
        if y is x and j < i:
            result[i, j] = result[j, i]
            continue
        both = ~(np.isnan(x[:, i]) | np.isnan(y[:, j]))
        result[i, j] = _association(x[both, i, None], y[both, j, None], method, standardise).item()
    return result


def _columns(value: Any, name: str) -> tuple[Floats, bool]:
    """A matrix in whichever layout it has, and whether it was a vector."""
    array = to_floats(value, name)
    if array.ndim > 2:
        raise ValueError(f"{name!r} must be a vector or matrix, but has shape {array.shape}")
    return (array, False) if array.ndim == 2 else (array.reshape(-1, 1), True)


def _covariance(x: Any, y: Any, use: str, method: str, *, standardise: bool) -> Any:
    use, method = checks.option(use, "use", _USES), checks.option(method, "method", _METHODS)
    left, left_is_vector = _columns(x, "x")
    right, right_is_vector = (left, left_is_vector) if y is None else _columns(y, "y")
    checks.same_length(x=left, y=right)
    cells = left.shape[1] * right.shape[1]
    require_memory(3 * cells, f"a matrix of {cells:.3g} covariances", "put variables in columns")
    compute = _association
    if use != "everything" and (gaps := np.isnan(left).any(1) | np.isnan(right).any(1)).any():
        if use == "all.obs" or (use == "complete.obs" and gaps.all()):
            raise ValueError(f"{gaps.sum()} of the rows have missing values, and 'use' is {use!r}")
        if use == "pairwise.complete.obs":
            compute = _pairwise
        else:
            left = left[~gaps]
            right = left if y is None else right[~gaps]
    result = compute(left, right, method, standardise)
    if left_is_vector and right_is_vector:
        return result.item()
    return with_names(result, column_names(x), column_names(x if y is None else y))


def _variance(x: Any, na_rm: bool) -> float:
    values = _candidates(x, na_rm)
    if values is None or len(values) < 2:
        return math.nan
    with np.errstate(invalid="ignore", over="ignore"):
        deviations = _centred(values)
        return float(deviations @ deviations) / (len(values) - 1)


@r_call("stats::var")
def var(x: Data, y: Data | None = None, na_rm: bool = False, use: str | None = None) -> Any:
    """The variance, with divisor n − 1, as R's ``var``.

    Parameters
    ----------
    x, y : array_like
        A matrix or frame, or a second argument, gives covariances, as `cov` does.
    na_rm : bool
        Leave out missing values, which otherwise make the result NaN.
    use : str, optional
        As in `cov`; it overrides `na_rm`.

    Examples
    --------
    >>> from nprpy import var
    >>> var([1, 2, 6])
    7.0
    """
    if y is None and use is None and len(shape_of(x)) < 2:
        return _variance(x, na_rm)
    default = "na.or.complete" if checks.flag(na_rm, "na_rm") else "everything"
    return _covariance(x, y, use or default, "pearson", standardise=False)


@r_call("stats::sd")
def sd(x: Data, na_rm: bool = False) -> float:
    """The standard deviation of all the values, with divisor n − 1, as R's ``sd``.

    A missing value makes it NaN, unless `na_rm` is true.

    Examples
    --------
    >>> from nprpy import sd
    >>> sd([1, 3, 5])
    2.0
    """
    return math.sqrt(_variance(x, na_rm))


@overload
def cov(x: pd.DataFrame, y: Data | None = ..., use: str = ..., method: str = ...) -> NamedArray: ...
@overload
def cov(x: Data, y: Data | None = ..., use: str = ..., method: str = ...) -> Any: ...
@r_call("stats::cov")
def cov(x: Data, y: Data | None = None, use: str = "everything", method: str = "pearson") -> Any:
    """Covariances between the columns of `x` and those of `y`, as R's ``cov``.

    Parameters
    ----------
    x, y : array_like
        Vectors, matrices or frames, with a row per observation. `y` defaults to `x`.
    use : str
        What missing values do. With ``"everything"`` they give NaN, and with ``"all.obs"`` an
        error. ``"complete.obs"`` and ``"na.or.complete"`` drop their rows, and
        ``"pairwise.complete.obs"`` does so for each pair of columns.
    method : {"pearson", "kendall", "spearman"}

    Returns
    -------
    float, ndarray or NamedArray
        One number for two vectors.

    Examples
    --------
    >>> from nprpy import cov
    >>> cov([1, 2, 3], [2, 4, 9])
    3.5
    """
    _require_pair(x, y)
    return _covariance(x, y, use, method, standardise=False)


@overload
def cor(x: pd.DataFrame, y: Data | None = ..., use: str = ..., method: str = ...) -> NamedArray: ...
@overload
def cor(x: Data, y: Data | None = ..., use: str = ..., method: str = ...) -> Any: ...
@r_call("stats::cor")
def cor(x: Data, y: Data | None = None, use: str = "everything", method: str = "pearson") -> Any:
    """Correlations between columns, as R's ``cor``. The arguments are those of `cov`.

    Examples
    --------
    >>> from nprpy import cor, data
    >>> cor(data("cars"))
              speed      dist
    speed 1.0000000 0.8068949
    dist  0.8068949 1.0000000
    """
    _require_pair(x, y)
    return _covariance(x, y, use, method, standardise=True)


def _require_pair(x: Any, y: Any) -> None:
    if y is None and np.ndim(x) < 2:
        raise TypeError("give both 'x' and 'y', or a matrix or frame as 'x'")
