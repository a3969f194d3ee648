"""Each observation's log-likelihood ℓ, and its slope g and curvature v on the link scale.

ℓ is measured from the saturated model's, and is -inf where the mean is impossible. The prior weight
w is the number of trials, the exposure or the shape, so that the response has mean wμ.
"""

import math

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats
from nprpy._locfit.kernels.layout import (
    ARCSIN,
    BINOMIAL,
    CENSORED,
    CURVE,
    GAMMA,
    GAUSSIAN,
    GEOMETRIC,
    INVERSE,
    LIKE,
    LOG,
    LOGIT,
    POISSON,
    PRIOR,
    RESPONSE,
    SATURATED,
    SLOPE,
    SQRT,
    THETA,
)
from nprpy._numerics.elementary import exp

# Sums of means must stay finite, or a wild trial would count as an impossible one.
_LARGEST_LOG = 600.0
_ODD_RECIPROCALS = tuple(2 / (2 * k + 1) for k in range(16))

_MOST_TERMS = 100_000
_CONVERGED = 4e-16
_LARGEST_THETA = 300.0
_LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def _log_ratio(z: float) -> float:
    """log((1 + z)/(1 - z)) for z up to 1/3, in arithmetic that vectorises."""
    c, z2 = _ODD_RECIPROCALS, z * z
    z4 = z2 * z2
    even = odd = 0.0
    for k in range(8):
        even, odd = even * z4 + c[14 - 2 * k], odd * z4 + c[15 - 2 * k]
    return z * (even + odd * z2)


@kernel(inner=True, fastmath=FUSED)
def square_terms(chunk: Floats, count: int) -> None:
    """The terms of the Gaussian family under the identity link."""
    for i in range(count):
        residual, prior = chunk[RESPONSE, i] - chunk[THETA, i], chunk[PRIOR, i]
        chunk[LIKE, i] = -0.5 * prior * (residual * residual)
        chunk[SLOPE, i], chunk[CURVE, i] = prior * residual, prior


@kernel(inner=True, fastmath=FUSED)
def rate_terms(family: int, chunk: Floats, count: int) -> None:
    """The terms of the Poisson and gamma families under the log link."""
    theta, y, w, saturated = chunk[THETA], chunk[RESPONSE], chunk[PRIOR], chunk[SATURATED]
    like, slope, curve, counts = chunk[LIKE], chunk[SLOPE], chunk[CURVE], family == POISSON
    # The exponentials go first, since two short loops keep more in flight than one long one.
    for i in range(count):
        power = theta[i] if counts else -theta[i]
        curve[i] = exp(power if power < _LARGEST_LOG else _LARGEST_LOG)
    for i in range(count):
        linear = y[i] if counts else -w[i]
        mean = curve[i] * (w[i] if counts else y[i])
        like[i] = linear * theta[i] - mean - saturated[i]
        slope[i], curve[i] = linear + (-mean if counts else mean), mean


@kernel(inner=True, fastmath=FUSED)
def odds_terms(family: int, chunk: Floats, count: int) -> None:
    """The terms of the binomial family under the logit, and the geometric under the log link."""
    theta, y, w, saturated = chunk[THETA], chunk[RESPONSE], chunk[PRIOR], chunk[SATURATED]
    like, slope, curve = chunk[LIKE], chunk[SLOPE], chunk[CURVE]
    for i in range(count):
        curve[i] = exp(-abs(theta[i]))
    # A geometric count is y successes in y + w trials.
    extra = 0.0 if family == BINOMIAL else 1.0
    for i in range(count):
        odds, trials, high = curve[i], w[i] + extra * y[i], theta[i] > 0
        shared = 1 / ((1 + odds) * (2 + odds))
        likelier = (2 + odds) * shared
        excess = y[i] - trials if high else y[i]
        like[i] = excess * theta[i] - trials * _log_ratio(odds * (1 + odds) * shared) - saturated[i]
        rarer = trials * odds * likelier
        slope[i], curve[i] = excess + (rarer if high else -rarer), rarer * likelier


@kernel(inner=True)
def other_terms(family: int, link: int, chunk: Floats, count: int) -> None:
    """The terms under the other links. Here v is not always the observed information."""
    for i in range(count):
        theta, y, w = chunk[THETA, i], chunk[RESPONSE, i], chunk[PRIOR, i]
        like, slope, curve = -math.inf, 0.0, 0.0
        if w == 0:
            like = 0.0
        elif family == GAUSSIAN:
            power = theta if link == LOG else -theta
            mean = rate = math.exp(power if power < _LARGEST_LOG / 3 else _LARGEST_LOG / 3)
            if link == LOGIT:
                mean, rate = 1 / (1 + mean), mean / (1 + mean) ** 2
            like, slope, curve = -0.5 * w * (y - mean) ** 2, w * (y - mean) * rate, w * rate * rate
        elif family == BINOMIAL:
            mean = math.sin(theta) ** 2 if link == ARCSIN else theta
            inside = link != ARCSIN or 0 <= theta <= math.pi / 2
            if inside and (y == 0 or mean > 0) and (y == w or mean < 1):
                hits, misses = y / mean if y else 0.0, (w - y) / (1 - mean) if y < w else 0.0
                like = (y * math.log(mean) if y else 0.0) - chunk[SATURATED, i]
                like += (w - y) * math.log(1 - mean) if y < w else 0.0
                slope = hits - misses
                curve = (hits / mean if y else 0.0) + (misses / (1 - mean) if y < w else 0.0)
                if link == ARCSIN:
                    slope, curve = slope * math.sin(2 * theta), 4 * w
        else:
            mean = theta * abs(theta) if link == SQRT else 1 / theta if link == INVERSE else theta
            if family == POISSON and y == 0:
                like = -w * mean
                slope, curve = (-2 * w * theta, 2 * w) if link == SQRT else (-w, 0.0)
            elif mean > 0:
                like, slope, curve = _positive_mean_terms(family, link, theta, mean, y, w)
                like -= chunk[SATURATED, i]
        chunk[LIKE, i], chunk[SLOPE, i], chunk[CURVE, i] = like, slope, curve


@kernel(inner=True)
def _positive_mean_terms(
    family: int, link: int, theta: float, mean: float, y: float, w: float
) -> tuple[float, float, float]:
    log_mean, excess = math.log(mean), y - w * mean
    if family == POISSON:
        like = y * log_mean - w * mean
        if link == SQRT:
            return like, 2 * excess / theta, 2 * (w + y / mean)
        return like, excess / mean, y / mean**2
    if family == GAMMA:
        like = -y / mean - w * log_mean
        if link == INVERSE:
            return like, -excess, w * mean**2
        return like, excess / mean**2, w / mean**2
    variance = mean * (1 + mean)
    return y * log_mean - (y + w) * math.log1p(mean), excess / variance, w / variance


@kernel
def row_terms(
    family: int,
    squares: bool | None,
    rates: bool | None,
    odds: bool | None,
    other_link: int | None,
    censored: bool | None,
    chunk: Floats,
    count: int,
) -> None:
    """ℓ, g and v at `THETA`, for the fields of a `Likelihood`."""
    if squares is not None:
        square_terms(chunk, count)
    if rates is not None:
        rate_terms(family, chunk, count)
    if odds is not None:
        odds_terms(family, chunk, count)
    if other_link is not None:
        other_terms(family, other_link, chunk, count)
    if censored is not None:
        censor(family, chunk, count)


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
            theta = theta if abs(theta) < _LARGEST_THETA else math.copysign(_LARGEST_THETA, theta)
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
