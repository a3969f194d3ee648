"""Densities, distribution functions and quantiles of the normal, uniform, gamma and t families."""

import math
from typing import Any

import numpy as np
import scipy

from nprpy._core.types import Data, Floats
from nprpy._random.generators import gamma_scale
from nprpy._random.probability import (
    distribution,
    elementwise,
    from_log,
    gamma_tail,
    log_beta_tail,
    log_poisson,
    smaller_tail,
    tail_flags,
)

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def has_spread(mean: Floats, sd: Floats) -> Any:
    return sd >= 0


def log_normal_density(x: Floats, mean: Floats, sd: Floats) -> Floats:
    z = (x - mean) / sd
    z *= z
    z *= -0.5
    z -= np.log(sd) + _LOG_ROOT_TWO_PI
    return z if sd.all() else np.where(sd > 0, z, np.where(x == mean, math.inf, -math.inf))


def normal_tail(q: Floats, mean: Floats, sd: Floats, lower: bool, log: bool) -> Any:
    z = (q - mean) / sd
    z = z if sd.all() else np.where(sd > 0, z, np.where(q < mean, -math.inf, math.inf))
    return (scipy.special.log_ndtr if log else scipy.special.ndtr)(z if lower else -z)


def normal_quantile(p: Floats, mean: Floats, sd: Floats, lower: bool, log: bool) -> Any:
    z = (scipy.special.ndtri_exp if log else scipy.special.ndtri)(p)
    z = z if lower else -z
    return mean + sd * z if sd.all() else np.where(np.isinf(z), z, mean + sd * z)


@distribution("dnorm")
def dnorm(x: Data, mean: Data = 0, sd: Data = 1, log: bool = False) -> Floats | float:
    """The normal density, as R's ``dnorm``.

    Parameters
    ----------
    x, mean, sd : array_like
        Recycled to the longest, whose shape the result has. Invalid ones give NaN, with a warning.
    log : bool
        Give the logarithm.

    Examples
    --------
    >>> from nprpy import dnorm
    >>> dnorm([0, 1])
    array([0.39894228, 0.24197072])
    """
    return elementwise(from_log(log_normal_density, log), has_spread, x=x, mean=mean, sd=sd)


@distribution("pnorm")
def pnorm(
    q: Data, mean: Data = 0, sd: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The normal distribution function, as R's ``pnorm``.

    Parameters
    ----------
    q, mean, sd : array_like
        Recycled to the longest, whose shape the result has. Invalid ones give NaN, with a warning.
    lower_tail : bool
        Give P(X ≤ q), and otherwise P(X > q).
    log_p : bool
        Give the logarithm.

    Examples
    --------
    >>> from nprpy import pnorm
    >>> round(pnorm(1.96), 4)
    0.975
    """
    lower, log = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda q, m, s: normal_tail(q, m, s, lower, log), has_spread, q=q, mean=mean, sd=sd
    )


@distribution("qnorm")
def qnorm(
    p: Data, mean: Data = 0, sd: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """Normal quantiles, as R's ``qnorm``: the inverse of `pnorm`, with the same arguments.

    Examples
    --------
    >>> from nprpy import qnorm
    >>> round(qnorm(0.975), 6)
    1.959964
    """
    lower, log = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda p, m, s: normal_quantile(p, m, s, lower, log), has_spread, p=p, mean=mean, sd=sd
    )


@distribution("dunif")
def dunif(x: Data, min: Data = 0, max: Data = 1, log: bool = False) -> Floats | float:
    """The uniform density, as R's ``dunif``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dunif
    >>> round(dunif(1, 0, 4), 4)
    0.25
    """
    height = from_log(lambda width: -np.log(width), log)

    def density(x: Floats, low: Floats, high: Floats) -> Floats:
        return np.where((x >= low) & (x <= high), height(high - low), -math.inf if log else 0.0)

    return elementwise(density, np.less, x=x, min=min, max=max)


@distribution("punif")
def punif(
    q: Data, min: Data = 0, max: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The uniform distribution function, as R's ``punif``. The arguments work as in `pnorm`.

    Examples
    --------
    >>> from nprpy import punif
    >>> round(punif(1, 0, 4), 4)
    0.25
    """
    lower, log = tail_flags(lower_tail, log_p)

    def tail(q: Floats, low: Floats, high: Floats) -> Floats:
        share = ((q - low if lower else high - q) / (high - low)).clip(0, 1)
        share = share if (low < high).all() else np.where(q == high, float(lower), share)
        return np.log(share) if log else share

    return elementwise(tail, np.less_equal, q=q, min=min, max=max)


@distribution("qunif")
def qunif(
    p: Data, min: Data = 0, max: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """Uniform quantiles, as R's ``qunif``: the inverse of `punif`.

    Examples
    --------
    >>> from nprpy import qunif
    >>> round(qunif(0.95, 0, 4), 4)
    3.8
    """
    lower, log = tail_flags(lower_tail, log_p)

    def quantile(p: Floats, low: Floats, high: Floats) -> Floats:
        share = (np.exp(p) if lower else -np.expm1(p)) if log else (p if lower else 1 - p)
        return np.where((share >= 0) & (share <= 1), low + share * (high - low), math.nan)

    return elementwise(quantile, np.less_equal, p=p, min=min, max=max)


def _is_not_negative(value: Floats) -> Any:
    return value >= 0


@distribution("dexp")
def dexp(x: Data, rate: Data = 1, log: bool = False) -> Floats | float:
    """The exponential density, as R's ``dexp``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dexp
    >>> round(dexp(1, 2), 4)
    0.2707
    """

    def log_density(x: Floats, rate: Floats) -> Floats:
        return np.where(x < 0, -math.inf, np.log(rate) - rate * x)

    return elementwise(from_log(log_density, log), _is_not_negative, x=x, rate=rate)


def log_complement(log_p: Floats) -> Floats:
    return np.where(log_p > -math.log(2), np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def exponential_tail(x: Floats, lower: bool, log: bool) -> Floats:
    log_upper = -x
    if lower:
        return log_complement(log_upper) if log else -np.expm1(log_upper)
    return log_upper if log else np.exp(log_upper)


def exponential_quantile(p: Floats, lower: bool, log: bool) -> Floats:
    log_upper = p if log else np.log(p)
    if lower:
        log_upper = log_complement(p) if log else np.log1p(-p)
    return np.where(log_upper <= 0, np.abs(log_upper), math.nan)


@distribution("pexp")
def pexp(q: Data, rate: Data = 1, lower_tail: bool = True, log_p: bool = False) -> Floats | float:
    """The exponential distribution function, as R's ``pexp``. The arguments work as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pexp
    >>> round(pexp(1, 2), 4)
    0.8647
    """
    lower, log = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda q, rate: exponential_tail(rate * np.maximum(q, 0), lower, log),
        _is_not_negative,
        q=q,
        rate=rate,
    )


@distribution("qexp")
def qexp(p: Data, rate: Data = 1, lower_tail: bool = True, log_p: bool = False) -> Floats | float:
    """Exponential quantiles, as R's ``qexp``: the inverse of `pexp`.

    Examples
    --------
    >>> from nprpy import qexp
    >>> round(qexp(0.95, 2), 4)
    1.4979
    """
    lower, log = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda p, rate: exponential_quantile(p, lower, log) / rate, _is_not_negative, p=p, rate=rate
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


@distribution("dgamma")
def dgamma(
    x: Data, shape: Data, rate: Data = 1, scale: Data | None = None, log: bool = False
) -> Floats | float:
    """The gamma density, as R's ``dgamma``. The arguments work as in `dnorm` and `rgamma`.

    Examples
    --------
    >>> from nprpy import dgamma
    >>> round(dgamma(2, 3), 4)
    0.2707
    """
    density = from_log(_log_gamma_density, log)
    return elementwise(density, _is_gamma, x=x, shape=shape, scale=gamma_scale(rate, scale))


@distribution("pgamma")
def pgamma(
    q: Data,
    shape: Data,
    rate: Data = 1,
    scale: Data | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Floats | float:
    """The gamma distribution function, as R's ``pgamma``. The arguments work as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pgamma
    >>> round(pgamma(2, 3), 4)
    0.3233
    """
    flags, scale = tail_flags(lower_tail, log_p), gamma_scale(rate, scale)
    return elementwise(
        lambda q, a, s: gamma_tail(a, q / s, *flags), _is_gamma, q=q, shape=shape, scale=scale
    )


@distribution("qgamma")
def qgamma(
    p: Data,
    shape: Data,
    rate: Data = 1,
    scale: Data | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Floats | float:
    """Gamma quantiles, as R's ``qgamma``: the inverse of `pgamma`.

    Examples
    --------
    >>> from nprpy import qgamma
    >>> round(qgamma(0.95, 3), 4)
    6.2958
    """
    flags, scale = tail_flags(lower_tail, log_p), gamma_scale(rate, scale)
    return elementwise(
        lambda p, a, s: _gamma_quantile(p, a, s, *flags), _is_gamma, p=p, shape=shape, scale=scale
    )


@distribution("dchisq", has_ncp=True)
def dchisq(x: Data, df: Data, *, log: bool = False) -> Floats | float:
    """The chi-squared density, as R's ``dchisq``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dchisq
    >>> round(dchisq(2, 3), 4)
    0.2076
    """
    density = from_log(lambda x, df: _log_gamma_density(x, df / 2, np.array([2.0])), log)
    return elementwise(density, _is_not_negative, x=x, df=df)


@distribution("pchisq", has_ncp=True)
def pchisq(q: Data, df: Data, *, lower_tail: bool = True, log_p: bool = False) -> Floats | float:
    """The chi-squared distribution function, as R's ``pchisq``; arguments as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pchisq
    >>> round(pchisq(2, 3), 4)
    0.4276
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda q, df: gamma_tail(df / 2, q / 2, *flags), _is_not_negative, q=q, df=df
    )


@distribution("qchisq", has_ncp=True)
def qchisq(p: Data, df: Data, *, lower_tail: bool = True, log_p: bool = False) -> Floats | float:
    """Chi-squared quantiles, as R's ``qchisq``: the inverse of `pchisq`.

    Examples
    --------
    >>> from nprpy import qchisq
    >>> round(qchisq(0.95, 3), 4)
    7.8147
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda p, df: _gamma_quantile(p, df / 2, 2, *flags), _is_not_negative, p=p, df=df
    )


@distribution("dt", has_ncp=True)
def dt(x: Data, df: Data, *, log: bool = False) -> Floats | float:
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
        peak = ratio + np.log(half / (half + 0.5)) - _LOG_ROOT_TWO_PI
        return peak - (half + 0.5) * np.log1p(x * x / df)

    return elementwise(from_log(log_density, log), _is_positive, x=x, df=df)


@distribution("pt", has_ncp=True)
def pt(q: Data, df: Data, *, lower_tail: bool = True, log_p: bool = False) -> Floats | float:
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

    return elementwise(tail, _is_positive, q=q, df=df)


@distribution("qt", has_ncp=True)
def qt(p: Data, df: Data, *, lower_tail: bool = True, log_p: bool = False) -> Floats | float:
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

    return elementwise(quantile, _is_positive, p=p, df=df)
