"""Densities, distribution functions and quantiles of the normal, uniform and exponential."""

import math
from typing import Any

import numpy as np
import scipy

from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._random import lookup
from nprpy._random.probability import (
    elementwise,
    from_log,
    tail_flags,
)

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def _has_spread(mean: Floats, sd: Floats) -> Any:
    return sd >= 0


@r_call("stats::dnorm")
def dnorm(x: Data, mean: Data = 0, sd: Data = 1, log: bool = False) -> Any:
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

    def log_density(x: Floats, mean: Floats, sd: Floats) -> Floats:
        z = (x - mean) / sd
        z *= z
        z *= -0.5
        z -= np.log(sd) + LOG_ROOT_TWO_PI
        return z if sd.all() else np.where(sd > 0, z, np.where(x == mean, math.inf, -math.inf))

    return elementwise(
        from_log(log_density, log), _has_spread, 6, lookup.densities, x=x, mean=mean, sd=sd
    )


@r_call("stats::pnorm")
def pnorm(
    q: Data, mean: Data = 0, sd: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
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

    def tail(q: Floats, mean: Floats, sd: Floats) -> Any:
        z = (q - mean) / sd
        z = z if sd.all() else np.where(sd > 0, z, np.where(q < mean, -math.inf, math.inf))
        return (scipy.special.log_ndtr if log else scipy.special.ndtr)(z if lower else -z)

    return elementwise(tail, _has_spread, 20, lookup.tails, q=q, mean=mean, sd=sd)


@r_call("stats::qnorm")
def qnorm(
    p: Data, mean: Data = 0, sd: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """Normal quantiles, as R's ``qnorm``: the inverse of `pnorm`, with the same arguments.

    Examples
    --------
    >>> from nprpy import qnorm
    >>> round(qnorm(0.975), 6)
    1.959964
    """
    lower, log = tail_flags(lower_tail, log_p)

    def quantile(p: Floats, mean: Floats, sd: Floats) -> Any:
        z = (scipy.special.ndtri_exp if log else scipy.special.ndtri)(p)
        z = z if lower else -z
        return mean + sd * z if sd.all() else np.where(np.isinf(z), z, mean + sd * z)

    return elementwise(quantile, _has_spread, 25, lookup.quantiles, p=p, mean=mean, sd=sd)


@r_call("stats::dunif")
def dunif(x: Data, min: Data = 0, max: Data = 1, log: bool = False) -> Any:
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

    return elementwise(density, np.less, 3, lookup.densities, x=x, min=min, max=max)


@r_call("stats::punif")
def punif(
    q: Data, min: Data = 0, max: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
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

    return elementwise(tail, np.less_equal, 3, lookup.tails, q=q, min=min, max=max)


@r_call("stats::qunif")
def qunif(
    p: Data, min: Data = 0, max: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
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

    return elementwise(quantile, np.less_equal, 3, lookup.quantiles, p=p, min=min, max=max)


def is_not_negative(value: Floats) -> Any:
    return value >= 0


@r_call("stats::dexp")
def dexp(x: Data, rate: Data = 1, log: bool = False) -> Any:
    """The exponential density, as R's ``dexp``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dexp
    >>> round(dexp(1, 2), 4)
    0.2707
    """

    def log_density(x: Floats, rate: Floats) -> Floats:
        return np.where(x < 0, -math.inf, np.log(rate) - rate * x)

    return elementwise(
        from_log(log_density, log), is_not_negative, 6, lookup.densities, x=x, rate=rate
    )


def _log_complement(log_p: Floats) -> Floats:
    return np.where(log_p > -math.log(2), np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


@r_call("stats::pexp")
def pexp(q: Data, rate: Data = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The exponential distribution function, as R's ``pexp``. The arguments work as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pexp
    >>> round(pexp(1, 2), 4)
    0.8647
    """
    lower, log = tail_flags(lower_tail, log_p)

    def tail(q: Floats, rate: Floats) -> Floats:
        log_upper = -rate * np.maximum(q, 0)
        if lower:
            return _log_complement(log_upper) if log else -np.expm1(log_upper)
        return log_upper if log else np.exp(log_upper)

    return elementwise(tail, is_not_negative, 6, lookup.tails, q=q, rate=rate)


@r_call("stats::qexp")
def qexp(p: Data, rate: Data = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """Exponential quantiles, as R's ``qexp``: the inverse of `pexp`.

    Examples
    --------
    >>> from nprpy import qexp
    >>> round(qexp(0.95, 2), 4)
    1.4979
    """
    lower, log = tail_flags(lower_tail, log_p)

    def quantile(p: Floats, rate: Floats) -> Floats:
        if lower:
            log_upper = _log_complement(p) if log else np.log1p(-p)
        else:
            log_upper = p if log else np.log(p)
        return np.where(log_upper <= 0, np.abs(log_upper) / rate, math.nan)

    return elementwise(quantile, is_not_negative, 6, lookup.quantiles, p=p, rate=rate)
