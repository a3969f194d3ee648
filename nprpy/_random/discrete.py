"""Probabilities, distribution functions and quantiles of counts."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from nprpy._core.types import Data, Floats
from nprpy._random.probability import (
    count_below,
    count_quantile,
    distribution,
    elementwise,
    from_log,
    gamma_tail,
    log_beta_tail,
    log_poisson,
    tail_flags,
    whole_counts,
)


def _probability(log_mass: Callable[..., Floats], log: bool) -> Callable[..., Floats]:
    mass = from_log(log_mass, log)

    def evaluate(x: Floats, *parameters: Floats) -> Floats:
        counts, is_count = whole_counts(x)
        return np.where(is_count, mass(counts, *parameters), -math.inf if log else 0.0)

    return evaluate


def _is_mean(mean: Floats) -> Any:
    return mean >= 0


def _poisson_tail(counts: Floats, mean: Floats, *, lower: bool, log: bool) -> Floats:
    tail = gamma_tail(np.maximum(counts, 0) + 1, mean, not lower, log)
    edge = np.asarray((counts >= 0) == lower, np.float64)
    return np.where((counts < 0) | (counts == math.inf), np.log(edge) if log else edge, tail)


@distribution("dpois")
def dpois(x: Data, lambda_: Data, log: bool = False) -> Floats | float:
    """Poisson probabilities, as R's ``dpois``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dpois
    >>> round(dpois(2, 3), 4)
    0.224
    """
    return elementwise(_probability(log_poisson, log), _is_mean, x=x, lambda_=lambda_)


@distribution("ppois")
def ppois(q: Data, lambda_: Data, lower_tail: bool = True, log_p: bool = False) -> Floats | float:
    """The Poisson distribution function, as R's ``ppois``. The arguments work as in `pnorm`.

    Examples
    --------
    >>> from nprpy import ppois
    >>> round(ppois(2, 3), 4)
    0.4232
    """
    lower, log = tail_flags(lower_tail, log_p)

    def tail(q: Floats, mean: Floats) -> Any:
        return _poisson_tail(count_below(q), mean, lower=lower, log=log)

    return elementwise(tail, _is_mean, q=q, lambda_=lambda_)


@distribution("qpois")
def qpois(p: Data, lambda_: Data, lower_tail: bool = True, log_p: bool = False) -> Floats | float:
    """The smallest counts at which `ppois` reaches `p`, as R's ``qpois``.

    Examples
    --------
    >>> from nprpy import qpois
    >>> round(qpois(0.95, 3), 4)
    6.0
    """
    lower, log = tail_flags(lower_tail, log_p)
    tail = functools.partial(_poisson_tail, lower=lower, log=log)

    def quantile(p: Floats, mean: Floats) -> Floats:
        largest = np.where(mean > 0, math.inf, 0)
        return count_quantile(p, lower, log, tail, (mean, mean, np.ones(1)), largest, mean)

    return elementwise(quantile, lambda m: (m >= 0) & (m < math.inf), p=p, lambda_=lambda_)


def _is_binomial(size: Floats, prob: Floats) -> Any:
    return (size >= 0) & (size == np.floor(size)) & (size < math.inf) & (prob >= 0) & (prob <= 1)


def _log_binomial(counts: Floats, size: Floats, prob: Floats) -> Floats:
    """Successes and failures are Poisson counts, given their sum."""
    joint = log_poisson(counts, size * prob) + log_poisson(size - counts, size * (1 - prob))
    return np.where(counts <= size, joint - log_poisson(size, size), -math.inf)


def _binomial_tail(counts: Floats, size: Floats, prob: Floats, *, lower: bool, log: bool) -> Floats:
    a, b = counts + 1, size - counts

    def plain(lower: bool) -> Floats:
        inside = (scipy.special.betaincc if lower else scipy.special.betainc)(a, b, prob)
        return np.where((a <= 0) | (b <= 0), (a > 0) == lower, inside)

    if not log:
        return plain(lower)
    arguments = (b, a, 1 - prob) if lower else (a, b, prob)
    return log_beta_tail(plain(lower), plain(not lower), *arguments)


@distribution("dbinom")
def dbinom(x: Data, size: Data, prob: Data, log: bool = False) -> Floats | float:
    """Binomial probabilities, as R's ``dbinom``. The arguments work as in `dnorm`.

    Examples
    --------
    >>> from nprpy import dbinom
    >>> round(dbinom(4, 10, 0.5), 4)
    0.2051
    """
    mass = _probability(_log_binomial, log)
    return elementwise(mass, _is_binomial, x=x, size=size, prob=prob)


@distribution("pbinom")
def pbinom(
    q: Data, size: Data, prob: Data, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The binomial distribution function, as R's ``pbinom``. The arguments work as in `pnorm`.

    Examples
    --------
    >>> from nprpy import pbinom
    >>> round(pbinom(4, 10, 0.5), 4)
    0.377
    """
    lower, log = tail_flags(lower_tail, log_p)

    def tail(q: Floats, size: Floats, prob: Floats) -> Any:
        return _binomial_tail(count_below(q), size, prob, lower=lower, log=log)

    return elementwise(tail, _is_binomial, q=q, size=size, prob=prob)


@distribution("qbinom")
def qbinom(
    p: Data, size: Data, prob: Data, lower_tail: bool = True, log_p: bool = False
) -> Floats | float:
    """The smallest counts at which `pbinom` reaches `p`, as R's ``qbinom``.

    Examples
    --------
    >>> from nprpy import qbinom
    >>> round(qbinom(0.95, 10, 0.5), 4)
    8.0
    """
    lower, log = tail_flags(lower_tail, log_p)
    tail = functools.partial(_binomial_tail, lower=lower, log=log)

    def quantile(p: Floats, size: Floats, prob: Floats) -> Floats:
        cumulants = size * prob, size * prob * (1 - prob), 1 - 2 * prob
        return count_quantile(p, lower, log, tail, cumulants, size, size, prob)

    return elementwise(quantile, _is_binomial, p=p, size=size, prob=prob)
