"""Kernels for exponential, gamma and Student's t variates.

The constants are those of the papers, to the digits that decide R's draws:

- Ahrens and Dieter (1972), *Comm. ACM* 15, 873-882: exponential, algorithm SA.
- Ahrens and Dieter (1974), *Computing* 12, 223-246: gamma, algorithm GS.
- Ahrens and Dieter (1982), *Comm. ACM* 25, 47-54: gamma, algorithm GD.

A parameter array holds one value, or one per draw. No distribution is degenerate.

Only the use of the stream must go in order. So a ``start`` kernel gives either a draw or, if its
normal is sure to be accepted, minus that normal's probability. A ``finish`` kernel then takes the
quantiles in vector registers, on any thread.
"""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Floats
from nprpy._numerics.elementary import exp
from nprpy._random.twister import (
    CHUNK,
    POSITION,
    State,
    draw_uniform,
    normal_bounds,
    normal_quantile,
    put_off_normals,
    to_fine_uniform,
    to_normal_quantiles,
    to_uniform,
    upcoming,
)

_LN2 = math.log(2)
_LN2_SERIES = np.cumsum([_LN2**i / math.factorial(i) for i in range(1, 17)])
_GAMMA_SERIES = np.array(
    [0, 0.3333333, -0.250003, 0.2000062, -0.1662921, 0.1423657, -0.1367177, 0.1233795]
)
_GAMMA_OFFSET = np.array(
    [0, 0.04166669, 0.02083148, 0.00801191, 0.00144121, -0.00007388, 0.00024511, 0.0002424]
)


def _words_per_exponential() -> Array:
    """How many words a draw takes, by the top ten bits of its first; 0 if those do not tell."""
    cells = np.arange(1024)
    unit = 2.0 ** (np.frexp(cells)[1] - 1)
    first, last = (_LN2_SERIES.searchsorted(ends / unit - 1) for ends in (cells, cells + 1))
    is_known = (first == last) & (cells > unit)  # a power of two has an excess of 1, not 0
    return np.where(is_known, 1 + first + (first > 0), 0).astype(np.uint8)


_WORDS_USED = _words_per_exponential()


@kernel(inner=True)
def polynomial(coefficients: Floats, x: float) -> float:
    total = 0.0
    for i in range(len(coefficients) - 1, -1, -1):
        total = total * x + coefficients[i]
    return total


@kernel(inner=True, forceinline=True)
def draw_exponential(state: State) -> float:
    at = upcoming(state)
    # The doublings that take the uniform past 1 are read from its exponent.
    u, used = to_uniform(state[at]), int(np.int64(_WORDS_USED[state[at] >> 22]))
    doublings = 1023 - (np.float64(u).view(np.int64) - 1 >> 52)
    excess = u * (1 << doublings) - 1
    if not used:
        used = 1 if excess <= _LN2 else 3
        while 1 < used <= len(_LN2_SERIES) and excess > _LN2_SERIES[used - 2]:
            used += 1
    least = min(state[at + 1], state[at + 2], state[np.uint64(at + used - 1)])
    for k in range(3, used - 1):
        least = min(least, state[at + k])
    state[POSITION], is_plain = at + used, 1.0 * (used == 1)
    rest = is_plain * excess + (1 - is_plain) * to_uniform(least) * _LN2
    return float((doublings - 1) * _LN2 + rest)


@kernel
def fill_exponential(state: State, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = draw_exponential(state)


@kernel(inner=True, forceinline=True)
def _try_small_gamma(state: State, shape: float) -> tuple[float, bool]:
    bound = 1 + shape / math.e
    p, e = bound * draw_uniform(state), draw_exponential(state)
    if p < 1:
        x = math.exp(math.log(p) / shape)
        return x, e >= x
    x = -math.log((bound - p) / shape)
    return x, e >= (1 - shape) * math.log(x)


@kernel(inner=True, forceinline=True)
def _log_gamma_ratio(t: float, s: float, shape: float) -> float:
    v = t / (2 * s)
    offset = polynomial(_GAMMA_OFFSET, 1 / shape)
    if abs(v) <= 0.25:
        return offset + t * t / 2 * polynomial(_GAMMA_SERIES, v)
    return offset - s * t + t * t / 4 + 2 * s * s * math.log(1 + v)


@kernel(inner=True)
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
        e = draw_exponential(state)
        u = 2 * draw_uniform(state) - 1
        t = centre + math.copysign(width * e, u)
        if t >= -0.71874483771719:
            q = _log_gamma_ratio(t, s, shape)
            if q > 0 and height * abs(u) <= (exp(q) - 1) * exp(e - t * t / 2):
                return t


@kernel(inner=True)
def _gamma_after_normal(state: State, p: float, u: float, s: float, shape: float) -> float:
    t = normal_quantile(p)
    if (5.656854 - 12 * s) * u > t * t * t:
        t = _gamma_deviation(state, t, u, s, shape)
    return (s + t / 2) * (s + t / 2)


@kernel(inner=True, forceinline=True)
def _try_gamma(state: State, shape: float) -> tuple[float, bool]:
    """A started draw, and whether it is accepted."""
    if shape < 1:
        return _try_small_gamma(state, shape)
    at, s = upcoming(state), math.sqrt(shape - 0.5)
    p, u = to_fine_uniform(state[at], state[at + 1]), to_uniform(state[at + 2])
    state[POSITION] = at + 3 - np.int64(state[at] >> 31)  # only a negative normal uses up u
    lowest, _ = normal_bounds(state[at])
    if lowest * lowest * lowest >= (5.656854 - 12 * s) * u:
        return -p, True
    return _gamma_after_normal(state, p, u, s, shape), True


@kernel
def start_gammas(state: State, out: Floats, shapes: Floats) -> None:
    run = len(out) if len(shapes) == 1 else 1
    done = 0
    for shape in shapes:
        stop = done + run
        while done < stop:
            out[np.uint64(done)], is_accepted = _try_gamma(state, shape)
            done += is_accepted


@kernel(allocates=True)
def finish_gammas(started: Floats, shapes: Floats) -> None:
    for start in range(0, len(started), CHUNK):
        run, own = started[start : start + CHUNK], shapes[start if len(shapes) > 1 else 0 :]
        normals = put_off_normals(run)
        for i in range(len(run)):
            root = math.sqrt(own[i if len(shapes) > 1 else 0] - 0.5) + normals[i] / 2
            run[i] = root * root if run[i] < 0 else run[i]


@kernel(allocates=True)
def fill_student(state: State, out: Floats, freedom: Floats) -> None:
    shapes, gammas = np.empty(CHUNK), np.empty(CHUNK)
    for start in range(0, len(out), CHUNK):
        run = out[start : start + CHUNK]
        for i in range(len(run)):
            shapes[i] = shape = freedom[start + i if len(freedom) > 1 else 0] / 2
            at = upcoming(state)
            run[i], state[POSITION] = to_fine_uniform(state[at], state[at + 1]), at + 2
            gammas[i], is_accepted = 0.0, shape == math.inf
            while not is_accepted:
                gammas[i], is_accepted = _try_gamma(state, shape)
        to_normal_quantiles(run)
        finish_gammas(gammas[: len(run)], shapes)
        for i in range(len(run)):
            run[i] /= math.sqrt(gammas[i] / shapes[i]) if shapes[i] < math.inf else 1.0
