"""The loops of fitting: links and deviances row by row, and the normal equations."""

import math

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats
from nprpy._numerics.linear_algebra import dot

LINKS = ("identity", "log", "sqrt", "inverse", "1/mu^2", "logit", "probit", "cauchit", "cloglog")
_IDENTITY, _LOG, _SQRT, _INVERSE, _INVERSE_SQUARE, _LOGIT, _PROBIT, _CAUCHIT, _CLOGLOG = range(9)
LAWS = ("gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian")
_GAUSSIAN, _BINOMIAL, _POISSON, _GAMMA, _INVERSE_GAUSSIAN = range(5)

EPSILON = 2.0**-52
# The normal equations lose twice the digits of the condition number: here at most seven.
_WORST_SQUARED_CONDITION = 1e7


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


@kernel(fastmath=REORDER)
def add_products(
    columns: Floats, z: Floats, weights: Floats, start: int, stop: int, work: Floats, gram: Floats
) -> None:
    """Add [X z]ᵀW[X z] over some rows to the lower triangle of `gram`. Empty `weights` are ones.

    The rows are taken ``len(work)`` at a time, so that they stay in the cache. On the few columns
    of a usual design this is 3 times as fast as BLAS.
    """
    p = len(columns)
    for first in range(start, stop, len(work)):
        count = min(len(work), stop - first)
        for i in range(p + 1):
            own = weighted = columns[i, first:] if i < p else z[first:]
            if len(weights):
                near, weighted = weights[first:], work
                for k in range(count):
                    weighted[k] = near[k] * own[k]
            for j in range(0, i + 1, 4):  # four columns share each load of this one
                a = columns[j, first:] if j < i else own
                b = columns[j + 1, first:] if j + 1 < i else own
                c = columns[j + 2, first:] if j + 2 < i else own
                d = columns[j + 3, first:] if j + 3 < i else own
                s0 = s1 = s2 = s3 = 0.0
                for k in range(count):
                    value = weighted[k]
                    s0, s1 = s0 + value * a[k], s1 + value * b[k]
                    s2, s3 = s2 + value * c[k], s3 + value * d[k]
                sums = (s0, s1, s2, s3)
                for k in range(min(4, i + 1 - j)):
                    gram[i, j + k] += sums[k]


@kernel
def solve_normal_equations(gram: Floats, work: Floats, coefficients: Floats) -> bool:
    """Overwrite the Gram matrix of [X z] with Rᵀ above (Qᵀz)ᵀ, and solve for the coefficients.

    Returns False if the result would be inaccurate. `work` is scratch for two of its rows.
    """
    p = len(coefficients)
    squares, column = work[0], work[1]
    for i in range(p + 1):
        squares[i] = gram[i, i]
        if not 1e-200 < squares[i] < 1e200:
            return False
        for j in range(i):
            gram[i, j] = (gram[i, j] - dot(gram[i], gram[j], j)) / gram[j, j]
            gram[j, i] = 0.0
        gram[i, i] = math.sqrt(squares[i] - dot(gram[i], gram[i], i))
    # The columns of R⁻ᵀ give both the solution and the condition of the scaled matrix.
    condition = 0.0
    for j in range(p):
        for i in range(j, p):
            column[i - j] = ((i == j) - dot(gram[i, j:], column, i - j)) / gram[i, i]
        condition += squares[j] * dot(column, column, p - j)
        coefficients[j] = dot(column, gram[p, j:], p - j)
    return condition < _WORST_SQUARED_CONDITION
