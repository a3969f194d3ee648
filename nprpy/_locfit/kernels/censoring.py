"""The terms of censored observations, for which ℓ = log P(Y ≥ y)."""

import math

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats
from nprpy._locfit.kernels.layout import (
    CENSORED,
    CURVE,
    GAMMA,
    GAUSSIAN,
    GEOMETRIC,
    LIKE,
    PRIOR,
    RESPONSE,
    SLOPE,
    THETA,
)

_MOST_TERMS = 100_000
_CONVERGED = 4e-16
_LARGEST_LOG = 300.0
_LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


@kernel(inner=True)
def censor(family: int, chunk: Floats, count: int) -> None:
    """Overwrite the terms of a chunk's censored observations, under the default link."""
    for i in range(count):
        if not chunk[CENSORED, i]:
            continue
        theta, y, w = chunk[THETA, i], chunk[RESPONSE, i], chunk[PRIOR, i]
        like = slope = bend = 0.0
        if family == GAUSSIAN:
            like, hazard = _normal_tail(y - theta)
            like, slope, bend = w * like, w * hazard, hazard - (y - theta)
        elif y > 0:
            theta = theta if abs(theta) < _LARGEST_LOG else math.copysign(_LARGEST_LOG, theta)
            mean = math.exp(theta)
            if family != GEOMETRIC:
                upper = family == GAMMA
                shape, x = (w, y / mean) if upper else (y, w * mean)
                like, slope = _gamma_tail(shape, x, upper)
                bend = slope + (shape - x if upper else x - shape)
            else:
                like, slope = _beta_tail(y, w, mean)
                bend = slope + (w * mean - y) / (1 + mean)
        chunk[LIKE, i], chunk[SLOPE, i], chunk[CURVE, i] = like, slope, slope * bend


@kernel(inner=True)
def _normal_tail(z: float) -> tuple[float, float]:
    """log(1 - Φ(z)), and the hazard at z."""
    log_density = -0.5 * z * z - _LOG_ROOT_2PI
    if z < 20:
        tail = 0.5 * math.erfc(z / math.sqrt(2))
        return math.log(tail), math.exp(log_density) / tail
    hazard = z
    for k in range(12, 0, -1):  # Laplace's continued fraction
        hazard = z + k / hazard
    return log_density - math.log(hazard), hazard


@kernel(inner=True)
def _tail(log_front: float, ratio: float, same: bool) -> tuple[float, float]:
    """log P and front/P, where P is front × ratio if `same`, and otherwise 1 minus that."""
    if same:
        return log_front + math.log(ratio), 1 / ratio
    front = math.exp(log_front)
    return math.log1p(-front * ratio), front / (1 - front * ratio)


@kernel(inner=True)
def _gamma_tail(a: float, x: float, upper: bool) -> tuple[float, float]:
    """log P for a regularised incomplete gamma function P, and xᵃe⁻ˣ/(Γ(a)P)."""
    if a == 1 and upper:
        return -x, x
    log_front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        term = total = 1 / a
        for k in range(1, _MOST_TERMS):
            term *= x / (a + k)
            total += term
            if term < _CONVERGED * total:
                break
        return _tail(log_front, total, not upper)
    # Legendre's continued fraction, by Steed's forward recurrence.
    denominator = x + 1 - a
    ratio = term = total = 1 / denominator
    for k in range(1, _MOST_TERMS):
        denominator += 2
        ratio = 1 / (denominator + k * (a - k) * ratio)
        term *= denominator * ratio - 1
        total += term
        if abs(term) < _CONVERGED * total:
            break
    return _tail(log_front, total, upper)


@kernel(inner=True)
def _beta_tail(a: float, b: float, odds: float) -> tuple[float, float]:
    """log P for P = Iₓ(a, b), and xᵃ(1-x)ᵇ/(B(a, b)P), where x/(1-x) is `odds`."""
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    log_front = -a * math.log1p(1 / odds) - b * math.log1p(odds) - log_beta
    same = odds * (b + 1) < a + 1
    a, b, x = (a, b, odds / (1 + odds)) if same else (b, a, 1 / (1 + odds))
    ratio = term = total = 1.0
    for k in range(1, _MOST_TERMS):
        m = k // 2
        top = -(a + m) * (a + b + m) if k % 2 else m * (b - m)
        ratio = 1 / (1 + top * x / ((a + k - 1) * (a + k)) * ratio)
        term *= ratio - 1
        total += term
        if abs(term) < _CONVERGED * total:
            break
    return _tail(log_front, total / a, same)
