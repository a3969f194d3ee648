"""The logistic, Cauchy, log-normal and Weibull distributions, which have closed forms."""

import math
from typing import Any

import numpy as np
import scipy

from nprpy._core.types import Data, Floats
from nprpy._random.continuous import (
    exponential_quantile,
    exponential_tail,
    has_spread,
    log_complement,
    log_normal_density,
    normal_quantile,
    normal_tail,
)
from nprpy._random.probability import distribution, elementwise, from_log, smaller_tail, tail_flags


def _has_scale(location: Floats, scale: Floats) -> Any:
    return scale > 0


def _are_positive(shape: Floats, scale: Floats) -> Any:
    return (shape > 0) & (scale > 0)


def _shifted(z: Floats, location: Floats, scale: Floats) -> Floats:
    return np.where(np.isinf(z), z, location + scale * z)


@distribution("dlogis")
def dlogis(x: Data, location: Data = 0, scale: Data = 1, log: bool = False) -> Floats | float:
    """The logistic density, as R's ``dlogis``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dlogis
    >>> round(dlogis(1), 4)
    0.1966
    """

    def log_density(x: Floats, location: Floats, scale: Floats) -> Any:
        z = np.abs(x - location) / scale
        return 2 * scipy.special.log_expit(z) - z - np.log(scale)

    return elementwise(from_log(log_density, log), _has_scale, x=x, location=location, scale=scale)


@distribution("plogis")
def plogis(
    q: Data, location: Data = 0, scale: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The logistic distribution function, as R's ``plogis``; arguments as in `pnorm`.

    Examples
    --------
    >>> from nprpy import plogis
    >>> round(plogis(1), 4)
    0.7311
    """
    lower, log = tail_flags(lower_tail, log_p)

    def tail(q: Floats, location: Floats, scale: Floats) -> Any:
        z = (q - location) / (scale if lower else -scale)
        return (scipy.special.log_expit if log else scipy.special.expit)(z)

    return elementwise(tail, _has_scale, q=q, location=location, scale=scale)


@distribution("qlogis")
def qlogis(
    p: Data, location: Data = 0, scale: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """Logistic quantiles, as R's ``qlogis``: the inverse of `plogis`.

    Examples
    --------
    >>> from nprpy import qlogis
    >>> round(qlogis(0.95), 4)
    2.9444
    """
    lower, log = tail_flags(lower_tail, log_p)

    def quantile(p: Floats, location: Floats, scale: Floats) -> Floats:
        z = p - log_complement(p) if log else scipy.special.logit(p)
        return _shifted(z if lower else -z, location, scale)

    return elementwise(quantile, has_spread, p=p, location=location, scale=scale)


@distribution("dcauchy")
def dcauchy(x: Data, location: Data = 0, scale: Data = 1, log: bool = False) -> Floats | float:
    """The Cauchy density, as R's ``dcauchy``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dcauchy
    >>> round(dcauchy(1), 4)
    0.1592
    """

    def log_density(x: Floats, location: Floats, scale: Floats) -> Any:
        return -2 * np.log(np.hypot(1, (x - location) / scale)) - np.log(math.pi * scale)

    return elementwise(from_log(log_density, log), _has_scale, x=x, location=location, scale=scale)


@distribution("pcauchy")
def pcauchy(
    q: Data, location: Data = 0, scale: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The Cauchy distribution function, as R's ``pcauchy``; arguments as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pcauchy
    >>> round(pcauchy(2), 4)
    0.8524
    """
    lower, log = tail_flags(lower_tail, log_p)

    def tail(q: Floats, location: Floats, scale: Floats) -> Any:
        z = (q - location) / (scale if lower else -scale)
        share = np.arctan2(1, -z) / math.pi
        return (
            np.where(z > 0, np.log1p(-np.arctan2(1, z) / math.pi), np.log(share)) if log else share
        )

    return elementwise(tail, _has_scale, q=q, location=location, scale=scale)


@distribution("qcauchy")
def qcauchy(
    p: Data, location: Data = 0, scale: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """Cauchy quantiles, as R's ``qcauchy``: the inverse of `pcauchy`.

    Examples
    --------
    >>> from nprpy import qcauchy
    >>> round(qcauchy(0.95), 4)
    6.3138
    """
    flags = tail_flags(lower_tail, log_p)

    def quantile(p: Floats, location: Floats, scale: Floats) -> Floats:
        smaller, is_lower = smaller_tail(p, *flags)
        size = np.where(
            smaller < 0.25, 1 / np.tan(math.pi * np.abs(smaller)), np.tan(math.pi * (0.5 - smaller))
        )
        return _shifted(np.where(is_lower, -size, size), location, scale)

    return elementwise(quantile, has_spread, p=p, location=location, scale=scale)


@distribution("dlnorm")
def dlnorm(x: Data, meanlog: Data = 0, sdlog: Data = 1, log: bool = False) -> Floats | float:
    """The log-normal density, as R's ``dlnorm``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dlnorm
    >>> round(dlnorm(2), 4)
    0.1569
    """

    def log_density(x: Floats, mean: Floats, sd: Floats) -> Floats:
        log_x = np.log(x)
        return np.where(x <= 0, -math.inf, log_normal_density(log_x, mean, sd) - log_x)

    return elementwise(from_log(log_density, log), has_spread, x=x, meanlog=meanlog, sdlog=sdlog)


@distribution("plnorm")
def plnorm(
    q: Data, meanlog: Data = 0, sdlog: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The log-normal distribution function, as R's ``plnorm``; arguments as in `pnorm`.

    Examples
    --------
    >>> from nprpy import plnorm
    >>> round(plnorm(2), 4)
    0.7559
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda q, m, s: normal_tail(np.log(np.maximum(q, 0)), m, s, *flags),
        has_spread,
        q=q,
        meanlog=meanlog,
        sdlog=sdlog,
    )


@distribution("qlnorm")
def qlnorm(
    p: Data, meanlog: Data = 0, sdlog: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """Log-normal quantiles, as R's ``qlnorm``: the inverse of `plnorm`.

    Examples
    --------
    >>> from nprpy import qlnorm
    >>> round(qlnorm(0.95), 4)
    5.1803
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda p, m, s: np.exp(normal_quantile(p, m, s, *flags)),
        has_spread,
        p=p,
        meanlog=meanlog,
        sdlog=sdlog,
    )


@distribution("dweibull")
def dweibull(x: Data, shape: Data, scale: Data = 1, log: bool = False) -> Floats | float:
    """The Weibull density, as R's ``dweibull``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dweibull
    >>> round(dweibull(1, 2), 4)
    0.7358
    """

    def log_density(x: Floats, shape: Floats, scale: Floats) -> Floats:
        z = x / scale
        inside = np.log(shape / scale) + scipy.special.xlogy(shape - 1, z) - z**shape
        return np.where((x < 0) | (x == math.inf), -math.inf, inside)

    return elementwise(from_log(log_density, log), _are_positive, x=x, shape=shape, scale=scale)


@distribution("pweibull")
def pweibull(
    q: Data, shape: Data, scale: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The Weibull distribution function, as R's ``pweibull``; arguments as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pweibull
    >>> round(pweibull(1, 2), 4)
    0.6321
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda q, a, s: exponential_tail((np.maximum(q, 0) / s) ** a, *flags),
        _are_positive,
        q=q,
        shape=shape,
        scale=scale,
    )


@distribution("qweibull")
def qweibull(
    p: Data, shape: Data, scale: Data = 1, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """Weibull quantiles, as R's ``qweibull``: the inverse of `pweibull`.

    Examples
    --------
    >>> from nprpy import qweibull
    >>> round(qweibull(0.95, 2), 4)
    1.7308
    """
    flags = tail_flags(lower_tail, log_p)
    return elementwise(
        lambda p, a, s: s * exponential_quantile(p, *flags) ** (1 / a),
        _are_positive,
        p=p,
        shape=shape,
        scale=scale,
    )
