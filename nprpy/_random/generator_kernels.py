"""Kernels for exponential, gamma, t, Poisson and binomial variates: one loop for each paper.

The constants are those of the papers, to the digits that decide R's draws:

- Ahrens and Dieter (1972), *Comm. ACM* 15, 873-882: exponential, algorithm SA.
- Ahrens and Dieter (1974), *Computing* 12, 223-246: gamma, algorithm GS.
- Ahrens and Dieter (1982), *Comm. ACM* 25, 47-54: gamma, algorithm GD.
- Ahrens and Dieter (1982), *ACM Trans. Math. Software* 8, 163-179: Poisson, algorithm PD.
- Kachitvichyanukul and Schmeiser (1988), *Comm. ACM* 31, 216-222: binomial, BINV and BTPE.

A parameter array holds one value, or one per draw. No distribution is degenerate.
"""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats
from nprpy._random.twister import State, draw_normal, draw_uniform

_LN2 = math.log(2)
_LN2_SERIES = np.cumsum([_LN2**i / math.factorial(i) for i in range(1, 17)])
_GAMMA_SERIES = np.array(
    [0, 0.3333333, -0.250003, 0.2000062, -0.1662921, 0.1423657, -0.1367177, 0.1233795]
)
_GAMMA_OFFSET = np.array(
    [0, 0.04166669, 0.02083148, 0.00801191, 0.00144121, -0.00007388, 0.00024511, 0.0002424]
)
_POISSON_SERIES = np.array(
    [-0.5, 0.3333333, -0.2500068, 0.2000118, -0.1661269, 0.1421878, -0.1384794, 0.125006]
)
#: log z! less Stirling's formula is this polynomial in 1/z², over z; exact to rounding above 15.
STIRLING_SERIES = np.array([1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188])
_LONGEST_INVERSION = 111


@kernel(inner=True)
def _polynomial(coefficients: Floats, x: float) -> float:
    total = 0.0
    for i in range(len(coefficients) - 1, -1, -1):
        total = total * x + coefficients[i]
    return total


@kernel(inner=True)
def _exponential(state: State) -> float:
    """Algorithm SA."""
    u, whole = 2 * draw_uniform(state), 0.0
    while u <= 1:
        u, whole = 2 * u, whole + _LN2
    excess = u - 1
    if excess <= _LN2:
        return whole + excess
    least = draw_uniform(state)
    for bound in _LN2_SERIES[1:]:
        least = min(least, draw_uniform(state))
        if excess <= bound:
            break
    return whole + least * _LN2


@kernel(inner=True)
def _small_gamma(state: State, shape: float) -> float:
    """Algorithm GS, for a shape below 1."""
    bound = 1 + shape / math.e
    while True:
        p, e = bound * draw_uniform(state), _exponential(state)
        if p < 1:
            x = math.exp(math.log(p) / shape)
            if e >= x:
                return x
        else:
            x = -math.log((bound - p) / shape)
            if e >= (1 - shape) * math.log(x):
                return x


@kernel(inner=True)
def _log_gamma_ratio(t: float, s: float, shape: float) -> float:
    v = t / (2 * s)
    offset = _polynomial(_GAMMA_OFFSET, 1 / shape)
    if abs(v) <= 0.25:
        return offset + t * t / 2 * _polynomial(_GAMMA_SERIES, v)
    return offset - s * t + t * t / 4 + 2 * s * s * math.log(1 + v)


@kernel(inner=True)
def _gamma(state: State, shape: float) -> float:
    """Algorithm GD: a transformed normal if it is accepted, or else a draw from a Laplace hat."""
    if shape < 1:
        return _small_gamma(state, shape)
    s, t = math.sqrt(shape - 0.5), draw_normal(state)
    x = s + t / 2
    if t >= 0:
        return x * x
    u = draw_uniform(state)
    if (5.656854 - 12 * s) * u <= t * t * t:
        return x * x
    if x > 0 and math.log(1 - u) <= _log_gamma_ratio(t, s, shape):
        return x * x
    if shape <= 3.686:
        centre, width, height = 0.463 + s + 0.178 * s * s, 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        centre, width, height = 1.654 + 0.0076 * s * s, 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        centre, width, height = 1.77, 0.75, 0.1515 / s
    while True:
        e = _exponential(state)
        u = 2 * draw_uniform(state) - 1
        t = centre + math.copysign(width * e, u)
        if t >= -0.71874483771719:
            q = _log_gamma_ratio(t, s, shape)
            if q > 0 and height * abs(u) <= math.expm1(q) * math.exp(e - t * t / 2):
                return (s + t / 2) ** 2


@kernel(inner=True)
def _poisson_and_normal(k: float, mean: float) -> tuple[float, float]:
    """The Poisson probability of `k`, and that of the discretised normal."""
    if k < 10:
        exact = math.exp(-mean) * mean**k / math.gamma(k + 1)
    else:
        y, v = 1 / (12 * k), (mean - k) / k
        if abs(v) <= 0.25:
            exponent = k * v * v * _polynomial(_POISSON_SERIES, v)
        else:
            exponent = k * math.log(1 + v) - (mean - k)
        exact = math.exp(exponent - (y - 4.8 * y * y * y)) / math.sqrt(2 * math.pi * k)
    x = (k + 0.5 - mean) * (k + 0.5 - mean) / mean
    b1 = 1 / (24 * mean)
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7
    series = ((c3 * x + b2 - 15 * c3) * x + b1 - 6 * b2 + 45 * c3) * x + 1 - b1 + 3 * b2 - 15 * c3
    return exact, math.exp(-x / 2) * series / math.sqrt(2 * math.pi * mean)


@kernel(inner=True)
def _poisson(state: State, mean: float) -> float:
    """Algorithm PD: inversion for a mean below 10, and otherwise a corrected discrete normal."""
    if mean < 10:
        u, k = draw_uniform(state), 0.0
        mass = total = math.exp(-mean)
        while u > total:
            k += 1
            mass *= mean / k
            total += mass
        return k
    spread = math.sqrt(mean)
    k = float(np.floor(mean + spread * draw_normal(state)))
    if k >= np.floor(mean - 1.1484):
        return k
    if k >= 0:
        u, gap = draw_uniform(state), mean - k
        if 6 * mean * mean * u >= gap * gap * gap:
            return k
        exact, normal = _poisson_and_normal(k, mean)
        if (1 - u) * normal <= exact:
            return k
    while True:
        e = _exponential(state)
        u = 2 * draw_uniform(state) - 1
        t = 1.8 + math.copysign(e, u)
        if t > -0.6744:
            k = float(np.floor(mean + spread * t))
            exact, normal = _poisson_and_normal(k, mean)
            if 0.1069 * abs(u) / mean <= (exact - normal) * math.exp(e):
                return k


@kernel(inner=True)
def _binomial_accepts(k: float, height: float, n: float, p: float, mode: float) -> bool:
    """Whether `height` is below the probability of `k` relative to that of the mode."""
    q = 1 - p
    variance, distance = n * p * q, abs(k - mode)
    is_far, level = distance >= variance / 2 - 1, math.log(height)
    centre = -distance * distance / (2 * variance)
    band = distance / variance * ((distance * (distance / 3 + 0.625) + 1 / 6) / variance + 0.5)
    if abs(level - centre) > band and not is_far:
        return level < centre
    if distance <= 20 or is_far:
        ratio, odds = 1.0, p / q
        for i in range(int(min(k, mode)) + 1, int(max(k, mode)) + 1):
            step = odds * (n + 1) / i - odds
            ratio = ratio * step if k > mode else ratio / step
        return height <= ratio
    bound = (mode + 0.5) * math.log((mode + 1) / (k + 1))
    bound += (n - mode + 0.5) * math.log((n - mode + 1) / (n - k + 1))
    bound += (k - mode) * math.log((n - k + 1) * p / ((k + 1) * q))
    for z in (mode + 1, n - mode + 1, k + 1, n - k + 1):  # R adds all four, as the paper does
        bound += _polynomial(STIRLING_SERIES, 1 / (z * z)) / z
    return level <= bound


@kernel(inner=True)
def _large_binomial(state: State, n: float, p: float) -> float:
    """Algorithm BTPE: rejection from a triangle, two parallelograms and two exponential tails."""
    q, peak = 1 - p, n * p + p
    mode = np.floor(peak)
    middle = mode + 0.5
    triangle = np.floor(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    left, right = middle - triangle, middle + triangle
    c = 0.134 + 20.5 / (15.3 + mode)
    a, b = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = a * (1 + a / 2), b * (1 + b / 2)
    body = triangle * (1 + 2 * c)
    with_left_tail = body + c / left_rate
    area = with_left_tail + c / right_rate
    while True:
        u, v = area * draw_uniform(state), draw_uniform(state)
        if u <= triangle:
            return float(np.trunc(middle - triangle * v + u))
        if u <= body:
            x = left + (u - triangle) / c
            k, height = np.trunc(x), v * c + 1 - abs(middle - x) / triangle
        elif u <= with_left_tail:
            k, height = np.trunc(left + math.log(v) / left_rate), v * (u - body) * left_rate
        else:
            k = np.trunc(right - math.log(v) / right_rate)
            height = v * (u - with_left_tail) * right_rate
        if 0 <= k <= n and 0 < height <= 1 and _binomial_accepts(k, height, n, p, mode):
            return float(k)


@kernel(inner=True)
def _small_binomial(state: State, n: float, p: float) -> float:
    """Algorithm BINV: inversion, begun again if rounding lets the search run too far."""
    odds, at_zero = p / (1 - p), math.exp(n * math.log1p(-p))
    while True:
        u, mass = draw_uniform(state), at_zero
        for k in range(int(min(n, _LONGEST_INVERSION)) + 1):
            if u < mass:
                return float(k)
            u -= mass
            mass *= odds * (n + 1) / (k + 1) - odds


@kernel
def fill_exponential(state: State, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = _exponential(state)


@kernel
def fill_gamma(state: State, out: Floats, shapes: Floats) -> None:
    for i in range(len(out)):
        out[i] = _gamma(state, shapes[i if len(shapes) > 1 else 0])


@kernel
def fill_student(state: State, out: Floats, freedom: Floats) -> None:
    for i in range(len(out)):
        shape = freedom[i if len(freedom) > 1 else 0] / 2
        out[i] = draw_normal(state)
        if shape < math.inf:
            out[i] /= math.sqrt(_gamma(state, shape) / shape)


@kernel
def fill_poisson(state: State, out: Floats, means: Floats) -> None:
    for i in range(len(out)):
        out[i] = _poisson(state, means[i if len(means) > 1 else 0])


@kernel
def fill_binomial(state: State, out: Floats, sizes: Floats, probs: Floats) -> None:
    for i in range(len(out)):
        n, prob = sizes[i if len(sizes) > 1 else 0], probs[i if len(probs) > 1 else 0]
        p = min(prob, 1 - prob)
        k = _large_binomial(state, n, p) if n * p >= 30 else _small_binomial(state, n, p)
        out[i] = n - k if prob > 0.5 else k
