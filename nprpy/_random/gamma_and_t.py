"""Densities, distribution functions and quantiles of the gamma, chi-squared and t."""

import math
from typing import Any

import numpy as np
import scipy

from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._random import lookup
from nprpy._random.continuous import LOG_ROOT_TWO_PI, is_not_negative
from nprpy._random.generators import gamma_scale
from nprpy._random.probability import (
    elementwise,
    from_log,
    gamma_tail,
    log_beta_tail,
    log_poisson,
    smaller_tail,
    tail_flags,
)


def _is_positive(value: Floats) -> Any:
    return value > 0


def _is_gamma(shape: Floats, scale: Floats) -> Any:
    return (shape >= 0) & (scale > 0)


def _log_gamma_density(x: Floats, shape: Floats, scale: Floats) -> Floats:
    inside = log_poisson(shape, x / scale) + np.log(shape / x)
    if x.min() > 0:
        return inside
    at_zero = np.where(shape == 1, -np.log(scale), np.where(shape < 1, math.inf, -math.inf))
    return np.where(x > 0, inside, np.where(x == 0, at_zero, -math.inf))


def _gamma_quantile(p: Floats, shape: Floats, scale: Any, lower: bool, log: bool) -> Floats:
    smaller, is_lower, shape = np.broadcast_arrays(*smaller_tail(p, lower, log), shape)
    x = np.empty(len(smaller))
    x[is_lower] = scipy.special.gammaincinv(shape[is_lower], smaller[is_lower])
    x[~is_lower] = scipy.special.gammainccinv(shape[~is_lower], smaller[~is_lower])
    x[(shape == 0) & (smaller >= 0)] = 0
    x[(smaller == 0) & ~is_lower] = math.inf
    return np.asarray(x * scale)


@r_call("stats::dgamma")
def dgamma(
    x: Data, shape: Data, rate: Data = 1, scale: Data | None = None, log: bool = False
) -> Any:
    """The gamma density, as R's ``dgamma``. The arguments work as in `dnorm` and `rgamma`.

    Examples
    --------
    >>> from nprpy import dgamma
    >>> round(dgamma(2, 3), 4)
    0.2707
    """
    density = from_log(_log_gamma_density, log)
    return elementwise(
        density, _is_gamma, 40, lookup.densities, x=x, shape=shape, scale=gamma_scale(rate, scale)
    )


@r_call("stats::pgamma")
def pgamma(
    q: Data,
    shape: Data,
    rate: Data = 1,
    scale: Data | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The gamma distribution function, as R's ``pgamma``. The arguments work as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pgamma
    >>> round(pgamma(2, 3), 4)
    0.3233
    """
    flags, scale = tail_flags(lower_tail, log_p), gamma_scale(rate, scale)
    return elementwise(
        lambda q, a, s: gamma_tail(a, q / s, *flags),
        _is_gamma,
        100,
        lookup.tails,
        q=q,
        shape=shape,
        scale=scale,
    )


@r_call("stats::qgamma")
def qgamma(
    p: Data,
    shape: Data,
    rate: Data = 1,
    scale: Data | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """Gamma quantiles, as R's ``qgamma``: the inverse of `pgamma`.

    Examples
    --------
    >>> from nprpy import qgamma
    >>> round(qgamma(0.95, 3), 4)
    6.2958
    """
    flags, scale = tail_flags(lower_tail, log_p), gamma_scale(rate, scale)
    return elementwise(
        lambda p, a, s: _gamma_quantile(p, a, s, *flags),
        _is_gamma,
        500,
        lookup.quantiles,
        p=p,
        shape=shape,
        scale=scale,
    )


@r_call("stats::dchisq", lacks=("ncp",))
def dchisq(x: Data, df: Data, *, log: bool = False) -> Any:
    """The chi-squared density, as R's ``dchisq``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dchisq
    >>> round(dchisq(2, 3), 4)
    0.2076
    """
    density = from_log(lambda x, df: _log_gamma_density(x, df / 2, np.array([2.0])), log)
    return elementwise(density, is_not_negative, 40, lookup.densities, x=x, df=df)


@r_call("stats::pchisq", lacks=("ncp",))
def pchisq(q: Data, df: Data, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The chi-squared distribution function, as R's ``pchisq``; arguments as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pchisq
    >>> round(pchisq(2, 3), 4)
    0.4276
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda q, df: gamma_tail(df / 2, q / 2, *flags),
        is_not_negative,
        100,
        lookup.tails,
        q=q,
        df=df,
    )


@r_call("stats::qchisq", lacks=("ncp",))
def qchisq(p: Data, df: Data, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """Chi-squared quantiles, as R's ``qchisq``: the inverse of `pchisq`.

    Examples
    --------
    >>> from nprpy import qchisq
    >>> round(qchisq(0.95, 3), 4)
    7.8147
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda p, df: _gamma_quantile(p, df / 2, 2, *flags),
        is_not_negative,
        500,
        lookup.quantiles,
        p=p,
        df=df,
    )


@r_call("stats::dt", lacks=("ncp",))
def dt(x: Data, df: Data, *, log: bool = False) -> Any:
    """The density of Student's t, as R's ``dt``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dt
    >>> round(dt(2, 5), 4)
    0.0651
    """

    def log_density(x: Floats, df: Floats) -> Any:
        df = np.minimum(df, 1e100)  # the normal, to rounding
        half = df / 2
        # The ratio of gamma functions is one of Poisson terms, in which nothing cancels.
        ratio = log_poisson(half, half) - log_poisson(half + 0.5, half)
        peak = ratio + np.log(half / (half + 0.5)) - LOG_ROOT_TWO_PI
        return peak - (half + 0.5) * np.log1p(x * x / df)

    return elementwise(from_log(log_density, log), _is_positive, 15, lookup.densities, x=x, df=df)


@r_call("stats::pt", lacks=("ncp",))
def pt(q: Data, df: Data, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The distribution function of Student's t, as R's ``pt``; arguments as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pt
    >>> round(pt(2, 5), 4)
    0.949
    """
    lower, log = tail_flags(lower_tail, log_p)

    def tail(q: Floats, df: Floats) -> Any:
        q = q if lower else -q
        if not log:
            return scipy.special.stdtr(df, q)
        small = scipy.special.stdtr(df, -np.abs(q))
        both = log_beta_tail(2 * small, 1 - 2 * small, df / 2, np.array([0.5]), df / (df + q * q))
        finite = np.where(q < 0, both - math.log(2), np.log1p(-small))
        return np.where(df < math.inf, finite, scipy.special.log_ndtr(q))

    return elementwise(tail, _is_positive, 150, lookup.tails, q=q, df=df)


@r_call("stats::qt", lacks=("ncp",))
def qt(p: Data, df: Data, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """Quantiles of Student's t, as R's ``qt``: the inverse of `pt`.

    Examples
    --------
    >>> from nprpy import qt
    >>> round(qt(0.95, 5), 4)
    2.015
    """
    lower, log = tail_flags(lower_tail, log_p)

    def quantile(p: Floats, df: Floats) -> Floats:
        smaller, is_lower = smaller_tail(p, lower, log)
        size = np.where(smaller == 0, math.inf, np.abs(scipy.special.stdtrit(df, smaller)))
        size = size * (smaller != 0.5)  # older SciPy misses the median by 1e-16
        return np.asarray(np.where(is_lower, -size, size) + 0.0)

    return elementwise(quantile, _is_positive, 500, lookup.quantiles, p=p, df=df)
