"""The beta distribution, and the F distribution, which is a transform of it."""

import math
from typing import Any

import numpy as np
import scipy

from nprpy._core.types import Data, Floats
from nprpy._random.probability import (
    distribution,
    elementwise,
    from_log,
    log_beta_tail,
    log_poisson,
    smaller_tail,
    tail_flags,
)

# Stands in for infinite degrees of freedom, whose limit it gives to rounding.
_MOST_DF = 1e15


def _are_shapes(a: Floats, b: Floats) -> Any:
    return (np.minimum(a, b) > 0) & (a + b < math.inf)


def _are_df(df1: Floats, df2: Floats) -> Any:
    return np.minimum(df1, df2) > 0


def _log_kernel(x: Floats, rest: Floats, a: Floats, b: Floats) -> Floats:
    """log(xᵃ(1 − x)ᵇ / B(a, b)), from Poisson terms, in which nothing cancels."""
    n = a + b
    terms = log_poisson(a, n * x) + log_poisson(b, n * rest) - log_poisson(n, n)
    return np.asarray(terms + np.log(a / n * b))


def _log_at_end(shape: Floats, height: Any) -> Floats:
    return np.where(shape == 1, np.log(height), np.where(shape < 1, math.inf, -math.inf))


def _tail(x: Floats, rest: Floats, a: Floats, b: Floats, lower: bool, log: bool) -> Floats:
    """A tail of the beta at `x`. `rest` is 1 − x, which keeps the digits that x loses near 1."""
    if not lower:
        x, rest, a, b = rest, x, b, a
    x, rest, a, b = np.broadcast_arrays(x, rest, a, b)
    tail, near = np.empty(len(x)), x > 0.5
    tail[~near] = scipy.special.betainc(a[~near], b[~near], x[~near])
    tail[near] = scipy.special.betaincc(b[near], a[near], rest[near])
    return log_beta_tail(tail, _tail(x, rest, a, b, False, False), a, b, x) if log else tail


def _quantile(p: Floats, a: Floats, b: Floats, lower: bool, log: bool) -> Floats:
    smaller, is_lower, a, b = np.broadcast_arrays(*smaller_tail(p, lower, log), a, b)
    x, is_upper = np.empty(len(smaller)), ~is_lower
    x[is_lower] = scipy.special.betaincinv(a[is_lower], b[is_lower], smaller[is_lower])
    x[is_upper] = scipy.special.betainccinv(a[is_upper], b[is_upper], smaller[is_upper])
    return x


def _as_beta(x: Floats, df1: Floats, df2: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The beta variable of an F variable, its complement, and its shapes."""
    a, b = np.minimum(df1, _MOST_DF) / 2, np.minimum(df2, _MOST_DF) / 2
    odds = np.maximum(x, 0) * (a / b)
    return 1 / (1 + 1 / odds), 1 / (1 + odds), a, b


@distribution("dbeta", has_ncp=True)
def dbeta(x: Data, shape1: Data, shape2: Data, *, log: bool = False) -> Floats | float:
    """The beta density, as R's ``dbeta``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dbeta
    >>> round(dbeta(0.2, 2, 6), 4)
    2.7525
    """

    def log_density(x: Floats, a: Floats, b: Floats) -> Floats:
        inside = _log_kernel(x, 1 - x, a, b) - np.log(x * (1 - x))
        ends = [_log_at_end(a, b), _log_at_end(b, a), np.array(-math.inf)]
        return np.select([x == 0, x == 1, (x < 0) | (x > 1)], ends, inside)

    return elementwise(from_log(log_density, log), _are_shapes, x=x, shape1=shape1, shape2=shape2)


@distribution("pbeta", has_ncp=True)
def pbeta(
    q: Data, shape1: Data, shape2: Data, *, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The beta distribution function, as R's ``pbeta``; arguments as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pbeta
    >>> round(pbeta(0.2, 2, 6), 4)
    0.4233
    """
    flags = tail_flags(lower_tail, log_p)

    def tail(q: Floats, a: Floats, b: Floats) -> Floats:
        q = q.clip(0, 1)
        return _tail(q, 1 - q, a, b, *flags)

    return elementwise(tail, _are_shapes, q=q, shape1=shape1, shape2=shape2)


@distribution("qbeta", has_ncp=True)
def qbeta(
    p: Data, shape1: Data, shape2: Data, *, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """Beta quantiles, as R's ``qbeta``: the inverse of `pbeta`.

    Examples
    --------
    >>> from nprpy import qbeta
    >>> round(qbeta(0.95, 2, 6), 4)
    0.5207
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda p, a, b: _quantile(p, a, b, *flags), _are_shapes, p=p, shape1=shape1, shape2=shape2
    )


@distribution("df", has_ncp=True)
def df(x: Data, df1: Data, df2: Data, *, log: bool = False) -> Floats | float:
    """The F density, as R's ``df``. The arguments work as in `dnorm`.

    ``from nprpy import *`` leaves it out, since ``df`` so often names a frame.

    Examples
    --------
    >>> from nprpy import df
    >>> round(df(2, 3, 20), 4)
    0.1488
    """

    def log_density(x: Floats, df1: Floats, df2: Floats) -> Floats:
        inside = _log_kernel(*_as_beta(x, df1, df2)) - np.log(x)
        return np.select([x == 0, x < 0], [_log_at_end(df1 / 2, 1), -math.inf], inside)

    return elementwise(from_log(log_density, log), _are_df, x=x, df1=df1, df2=df2)


@distribution("pf", has_ncp=True)
def pf(
    q: Data, df1: Data, df2: Data, *, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The F distribution function, as R's ``pf``; arguments as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pf
    >>> round(pf(2, 3, 20), 4)
    0.8536
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda q, m, n: _tail(*_as_beta(q, m, n), *flags), _are_df, q=q, df1=df1, df2=df2
    )


@distribution("qf", has_ncp=True)
def qf(
    p: Data, df1: Data, df2: Data, *, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """F quantiles, as R's ``qf``: the inverse of `pf`.

    Examples
    --------
    >>> from nprpy import qf
    >>> round(qf(0.95, 3, 20), 4)
    3.0984
    """
    lower, log = tail_flags(lower_tail, log_p)

    def quantile(p: Floats, df1: Floats, df2: Floats) -> Floats:
        a, b = _as_beta(p, df1, df2)[2:]
        return b / a * _quantile(p, a, b, lower, log) / _quantile(p, b, a, not lower, log)

    return elementwise(quantile, _are_df, p=p, df1=df1, df2=df2)
