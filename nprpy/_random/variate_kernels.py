"""Kernels for the generators that use up a varying number of uniforms.

The constants are those of the papers, to the digits that decide R's draws:

- Ahrens and Dieter (1972), *Comm. ACM* 15, 873-882: exponential, algorithm SA.
- Ahrens and Dieter (1974), *Computing* 12, 223-246: gamma, algorithm GS.
- Ahrens and Dieter (1982), *Comm. ACM* 25, 47-54: gamma, algorithm GD.
- Ahrens and Dieter (1982), *ACM Trans. Math. Software* 8, 163-179: Poisson, algorithm PD.
- Kachitvichyanukul and Schmeiser (1988), *Comm. ACM* 31, 216-222: binomial, algorithm BTPE.

A parameter array holds one value, or one per draw. No distribution is degenerate.

Only the use of the stream must go in order. So a ``_start`` kernel gives either a draw or, if its
normal is sure to be accepted, minus that normal's probability, and a later pass takes the quantiles
of a whole chunk in vector registers.
"""

import math

import numpy as np

from nprpy._core.fastmath import exp
from nprpy._core.kernel import CALLEE, kernel
from nprpy._core.types import Floats
from nprpy._random.twister import (
    State,
    draw_fine_and_uniform,
    draw_fine_uniform,
    draw_uniform,
    fill_uniform,
    normal_quantile,
    peek_uniform,
    to_normal_quantiles,
)

_CHUNK = 512
_LN2 = math.log(2)
_LN2_SERIES = np.cumsum([_LN2**i / math.factorial(i) for i in range(1, 17)])
_POISSON_SERIES = np.array(
    [-0.5, 0.3333333, -0.2500068, 0.2000118, -0.1661269, 0.1421878, -0.1384794, 0.125006]
)
_GAMMA_SERIES = np.array(
    [0, 0.3333333, -0.250003, 0.2000062, -0.1662921, 0.1423657, -0.1367177, 0.1233795]
)
_GAMMA_OFFSET = np.array(
    [0, 0.04166669, 0.02083148, 0.00801191, 0.00144121, -0.00007388, 0.00024511, 0.0002424]
)
_STIRLING = np.array([1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188])


@kernel(**CALLEE)
def _polynomial(coefficients: Floats, x: float) -> float:
    total = 0.0
    for i in range(len(coefficients) - 1, -1, -1):
        total = total * x + coefficients[i]
    return total


@kernel(_nrt=False)
def stirling_error(z: float) -> float:
    """log z! less Stirling's formula; exact to rounding above 15."""
    return _polynomial(_STIRLING, 1 / (z * z)) / z


@kernel(forceinline=True, **CALLEE)
def _exponential(state: State) -> float:
    # The doublings that take the uniform past 1 are read from its exponent.
    u = draw_uniform(state)
    doublings = 1023 - (np.float64(u).view(np.int64) - 1 >> 52)
    excess = u * (1 << doublings) - 1
    whole = (doublings - 1) * _LN2
    if excess <= _LN2:
        return float(whole + excess)
    least, k = draw_uniform(state), 0
    while excess > _LN2_SERIES[k] and k < len(_LN2_SERIES) - 1:
        least, k = min(least, draw_uniform(state)), k + 1
    return float(whole + least * _LN2)


@kernel(_nrt=False)
def fill_exponential(state: State, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = _exponential(state)


@kernel(**CALLEE)
def _small_gamma(state: State, shape: float) -> float:
    bound = 1 + shape / math.e
    while True:
        p = bound * draw_uniform(state)
        x = math.exp(math.log(p) / shape) if p < 1 else -math.log((bound - p) / shape)
        if _exponential(state) >= (x if p < 1 else (1 - shape) * math.log(x)):
            return x


@kernel(**CALLEE)
def _log_gamma_ratio(t: float, s: float, shape: float) -> float:
    v = t / (2 * s)
    offset = _polynomial(_GAMMA_OFFSET, 1 / shape)
    if abs(v) <= 0.25:
        return offset + t * t / 2 * _polynomial(_GAMMA_SERIES, v)
    return offset - s * t + t * t / 4 + 2 * s * s * math.log(1 + v)


@kernel(**CALLEE)
def _gamma_deviation(state: State, t: float, u: float, s: float, shape: float) -> float:
    """The negative normal `t` if `u` accepts it, and otherwise a draw from a Laplace hat."""
    if s + t / 2 > 0 and math.log(1 - u) <= _log_gamma_ratio(t, s, shape):
        return t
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
                return t


@kernel(**CALLEE)
def _gamma_after_normal(state: State, p: float, u: float, s: float, shape: float) -> float:
    t = normal_quantile(p)
    if (5.656854 - 12 * s) * u > t * t * t:
        t = _gamma_deviation(state, t, u, s, shape)
    return (s + t / 2) * (s + t / 2)


@kernel(forceinline=True, **CALLEE)
def _start_gamma(state: State, shape: float) -> float:
    if shape < 1:
        return _small_gamma(state, shape)
    s, (p, u) = math.sqrt(shape - 0.5), draw_fine_and_uniform(state)
    below, limit = max(1 - 2 * p, 0.0), (5.656854 - 12 * s) * u
    square = math.pi / 8 * below * below / (p * (1 - p))  # at least that of a negative normal
    if square * square * square <= limit * limit:
        return -p
    return _gamma_after_normal(state, p, u, s, shape)


@kernel
def _put_off_normals(started: Floats) -> Floats:
    """The normal for each negative value, which is minus its probability."""
    normals = np.empty(len(started))
    for i in range(len(started)):
        normals[i] = -started[i] if started[i] < 0 else 0.5
    to_normal_quantiles(normals)
    return normals


@kernel
def _finish_gammas(started: Floats, shapes: Floats) -> None:
    normals = _put_off_normals(started)
    for i in range(len(started)):
        root = math.sqrt(shapes[i] - 0.5) + normals[i] / 2
        started[i] = root * root if started[i] < 0 else started[i]


@kernel
def fill_gamma(state: State, out: Floats, shape: Floats) -> None:
    shapes = np.empty(_CHUNK)
    for start in range(0, len(out), _CHUNK):
        run = out[start : start + _CHUNK]
        for i in range(len(run)):
            shapes[i] = shape[start + i if len(shape) > 1 else 0]
            run[i] = _start_gamma(state, shapes[i])
        _finish_gammas(run, shapes)


@kernel
def fill_student(state: State, out: Floats, freedom: Floats) -> None:
    shapes, gammas = np.empty(_CHUNK), np.empty(_CHUNK)
    for start in range(0, len(out), _CHUNK):
        run = out[start : start + _CHUNK]
        for i in range(len(run)):
            shapes[i] = freedom[start + i if len(freedom) > 1 else 0] / 2
            run[i] = draw_fine_uniform(state)
            gammas[i] = _start_gamma(state, shapes[i]) if shapes[i] < math.inf else 0.0
        to_normal_quantiles(run)
        _finish_gammas(gammas[: len(run)], shapes)
        for i in range(len(run)):
            run[i] /= math.sqrt(gammas[i] / shapes[i]) if shapes[i] < math.inf else 1.0


@kernel(**CALLEE)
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


@kernel(forceinline=True, **CALLEE)
def _start_large_poisson(state: State, mean: float) -> float:
    spread, p = math.sqrt(mean), draw_fine_uniform(state)
    if p >= 0.5:
        return -p
    k: float = np.floor(mean + spread * normal_quantile(p))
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


@kernel(forceinline=True, **CALLEE)
def _invert(state: State, cumulative: Floats, last: int) -> int:
    """The first count whose cumulative probability reaches a uniform, redrawn if past `last`."""
    while True:
        u = draw_uniform(state)
        k = 0
        for j in range(last + 1):  # counted without a branch, which would be mispredicted
            k += cumulative[np.uint64(j)] < u
        if k <= last:
            return k


@kernel
def _finish_small_poissons(started: Floats, means: Floats) -> None:
    """Where the mean is below 10, turn the uniform into a count, summing all their series at once.

    No uniform of 32 bits is so near 1 that it takes more than 35 terms.
    """
    n = len(started)
    uniforms, masses, totals = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        uniforms[i], started[i] = (started[i], 0.0) if means[i] < 10 else (0.0, started[i])
        masses[i] = totals[i] = exp(-means[i]) if means[i] < 10 else 0.0
    for k in range(1, 36):
        unreached, reciprocal = 0, 1 / k
        for i in range(n):
            is_beyond = uniforms[i] > totals[i]
            started[i] += 1.0 if is_beyond else 0.0
            unreached += is_beyond
            masses[i] *= means[i] * reciprocal
            totals[i] += masses[i]
        if not unreached:
            return


@kernel
def fill_poisson(state: State, out: Floats, means: Floats) -> None:
    own = np.empty(_CHUNK)
    for start in range(0, len(out), _CHUNK):
        run, small = out[start : start + _CHUNK], 0
        for i in range(len(run)):
            own[i] = mean = means[start + i if len(means) > 1 else 0]
            run[i] = draw_uniform(state) if mean < 10 else _start_large_poisson(state, mean)
            small += mean < 10
        if small:
            _finish_small_poissons(run, own)
        if small < len(run):
            normals = _put_off_normals(run)
            for i in range(len(run)):
                run[i] = np.floor(own[i] + math.sqrt(own[i]) * normals[i]) if run[i] < 0 else run[i]


@kernel(**CALLEE)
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
        bound += stirling_error(z)
    return level <= bound


@kernel(**CALLEE)
def _fill_large_binomial(state: State, out: Floats, n: float, p: float) -> None:
    """A triangle, two parallelograms and two exponential tails cover the distribution."""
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
    for i in range(len(out)):
        while True:
            u = area * draw_uniform(state)
            v = draw_uniform(state)
            if u <= triangle:
                k = np.trunc(middle - triangle * v + u)
                break
            if u <= body:
                x = left + (u - triangle) / c
                k, height = np.trunc(x), v * c + 1 - abs(middle - x) / triangle
            elif u <= with_left_tail:
                k, height = np.trunc(left + math.log(v) / left_rate), v * (u - body) * left_rate
            else:
                k = np.trunc(right - math.log(v) / right_rate)
                height = v * (u - with_left_tail) * right_rate
            if 0 <= k <= n and 0 < height <= 1 and _binomial_accepts(k, height, n, p, mode):
                break
        out[i] = k


@kernel
def fill_binomial(state: State, out: Floats, sizes: Floats, probs: Floats) -> None:
    if len(sizes) == 1 and sizes[0] == 1:
        fill_uniform(state, out)
        for i in range(len(out)):
            prob = probs[i if len(probs) > 1 else 0]
            out[i] = (out[i] >= 1 - min(prob, 1 - prob)) != (prob > 0.5)
        return
    most = 111
    cumulative = np.empty(most + 1)
    run = len(out) if len(sizes) == len(probs) == 1 else 1
    for start in range(0, len(out), max(run, 1)):
        n, prob = sizes[start if len(sizes) > 1 else 0], probs[start if len(probs) > 1 else 0]
        p = min(prob, 1 - prob)
        if n * p >= 30:
            _fill_large_binomial(state, out[start : start + run], n, p)
        else:
            # A single draw needs the table only as far as its own uniform.
            reach = peek_uniform(state) if run == 1 else 1 - 2.0**-32
            odds, last = p / (1 - p), 0
            mass = cumulative[0] = math.exp(n * math.log1p(-p))
            while last < min(n, most) and cumulative[last] < reach:
                last += 1
                mass *= odds * (n + 1) / last - odds
                cumulative[last] = cumulative[last - 1] + mass
            for i in range(start, start + run):
                out[i] = _invert(state, cumulative, last)
        for i in range(start, start + run):
            out[i] = n - out[i] if prob > 0.5 else out[i]


@kernel(_nrt=False)
def fill_log_poisson(out: Floats, counts: Floats, means: Floats) -> None:
    """log(λᵏe^−λ/k!) for real k ≥ 0, in the form of Loader (2000), whose terms do not cancel."""
    for i in range(len(out)):
        k, mean = counts[i if len(counts) > 1 else 0], means[i if len(means) > 1 else 0]
        if k == 0:
            out[i] = -mean
        elif math.isinf(k) or math.isinf(mean):
            out[i] = -math.inf
        elif k <= 15:
            out[i] = k * math.log(mean) - mean - math.lgamma(k + 1)
        else:
            gap = mean - k
            log_ratio = math.log1p(gap / k) if 2 * mean > k else math.log(mean / k)
            out[i] = k * log_ratio - gap - stirling_error(k) - 0.5 * math.log(2 * math.pi * k)
