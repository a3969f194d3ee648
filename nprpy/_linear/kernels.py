"""Inverse links, variances and deviances row by row."""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats

LINKS = ("identity", "log", "sqrt", "inverse", "1/mu^2", "logit", "probit", "cauchit", "cloglog")
_IDENTITY, _LOG, _SQRT, _INVERSE, _INVERSE_SQUARE, _LOGIT, _PROBIT, _CAUCHIT, _CLOGLOG = range(9)
LAWS = ("gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian")
_GAUSSIAN, _BINOMIAL, _POISSON, _GAMMA, _INVERSE_GAUSSIAN = range(5)

EPSILON = 2.0**-52


@kernel(inline="always")
def _floored(value: float) -> float:
    return EPSILON if value < EPSILON else value


@kernel(inner=True)
def _mean_and_slope(link: int, eta: float) -> tuple[float, float]:
    """μ and dμ/dη. As in R, neither comes within ε of a bound."""
    if link == _IDENTITY:
        return eta, 1.0
    if link == _LOG:
        mu = _floored(math.exp(eta))
        return mu, mu
    if link == _SQRT:
        return (eta * eta if eta > 0 else np.nan), 2 * eta
    if link == _INVERSE:
        return 1 / eta, -1 / (eta * eta)
    if link == _INVERSE_SQUARE:
        mu = 1 / math.sqrt(eta)
        return mu, -0.5 * mu * mu * mu
    if link == _LOGIT:
        odds = 1 / EPSILON if eta > 30 else EPSILON if eta < -30 else math.exp(eta)
        return odds / (1 + odds), odds / ((1 + odds) * (1 + odds))
    if link == _PROBIT:
        mu = 0.5 * math.erfc(-eta / math.sqrt(2.0))
        slope = math.exp(-0.5 * eta * eta) / math.sqrt(2 * math.pi)
    elif link == _CAUCHIT:
        mu, slope = math.atan2(1.0, -eta) / math.pi, 1 / (math.pi * (1 + eta * eta))
    else:
        mu, slope = -math.expm1(-math.exp(eta)), math.exp(eta - math.exp(eta))
    return (1 - EPSILON if mu > 1 - EPSILON else _floored(mu)), _floored(slope)


@kernel(inline="always")
def _y_log_ratio(y: float, mu: float) -> float:
    return y * math.log(y / mu) if y > 0 else 0.0


@kernel(inner=True)
def _variance_and_deviance(law: int, y: float, mu: float) -> tuple[float, float]:
    """V(μ) and the unit deviance, which is NaN for a mean outside the family's range."""
    gap = y - mu
    if law == _GAUSSIAN:
        return 1.0, gap * gap
    if mu <= 0 or (law == _BINOMIAL and mu >= 1):
        return np.nan, np.nan
    if law == _BINOMIAL:
        return mu * (1 - mu), 2 * (_y_log_ratio(y, mu) + _y_log_ratio(1 - y, 1 - mu))
    if law == _POISSON:
        return mu, 2 * (_y_log_ratio(y, mu) - gap)
    if law == _GAMMA:
        return mu * mu, 2 * (gap / mu - math.log(y / mu))
    return mu * mu * mu, gap * gap / (y * mu * mu)


@kernel
def means_and_slopes(link: int, eta: Floats, out: Floats) -> None:
    for i in range(len(eta)):
        out[0, i], out[1, i] = _mean_and_slope(link, eta[i])


@kernel
def variances_and_deviances(law: int, y: Floats, mu: Floats, out: Floats) -> None:
    for i in range(len(mu)):
        out[0, i], out[1, i] = _variance_and_deviance(law, y[i], mu[i])


@kernel
def linearise_rows(
    law: int, link: int, y: Floats, prior: Floats, eta: Floats, start: int, stop: int, out: Floats
) -> float:
    """Fill `out` with the means, working residuals and working weights; return the deviance."""
    total = 0.0
    for i in range(start, stop):
        mu, slope = _mean_and_slope(link, eta[i])
        variance, deviance = _variance_and_deviance(law, y[i], mu)
        out[0, i] = mu
        out[1, i] = (y[i] - mu) / slope
        out[2, i] = prior[i] * slope * (slope / variance)
        total += prior[i] * deviance
    return total
