"""Kernels for Poisson and binomial variates, which work as those of `gamma_kernels` do.

The constants are those of the papers, to the digits that decide R's draws:

- Ahrens and Dieter (1982), *ACM Trans. Math. Software* 8, 163-179: Poisson, algorithm PD.
- Kachitvichyanukul and Schmeiser (1988), *Comm. ACM* 31, 216-222: binomial, algorithm BTPE.
"""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp
from nprpy._random.gamma_kernels import draw_exponential, polynomial
from nprpy._random.twister import (
    CHUNK,
    POSITION,
    State,
    draw_uniform,
    fill_uniform,
    normal_bounds,
    normal_quantile,
    put_off_normals,
    to_fine_uniform,
    to_uniform,
    upcoming,
)

_POISSON_SERIES = np.array(
    [-0.5, 0.3333333, -0.2500068, 0.2000118, -0.1661269, 0.1421878, -0.1384794, 0.125006]
)
_STIRLING = np.array([1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188])
#: Below this mean, a Poisson draw inverts the distribution function.
SMALL_MEAN = 10
_TRIALS, _NEAR_MODE = 128, 1024
_ABOVE_ONE = math.nextafter(1, 2)


@kernel(inner=True)
def stirling_error(z: float) -> float:
    """log z! less Stirling's formula; exact to rounding above 15."""
    return polynomial(_STIRLING, 1 / (z * z)) / z


@kernel(inner=True)
def _poisson_and_normal(k: float, mean: float) -> tuple[float, float]:
    """The Poisson probability of `k`, and that of the discretised normal."""
    if k < 10:
        exact = math.exp(-mean) * mean**k / math.gamma(k + 1)
    else:
        y, v = 1 / (12 * k), (mean - k) / k
        if abs(v) <= 0.25:
            exponent = k * v * v * polynomial(_POISSON_SERIES, v)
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
def _large_poisson(state: State, mean: float) -> float:
    at, spread = upcoming(state), math.sqrt(mean)
    p, state[POSITION] = to_fine_uniform(state[at], state[at + 1]), at + 2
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
        e = draw_exponential(state)
        u = 2 * draw_uniform(state) - 1
        t = 1.8 + math.copysign(e, u)
        if t > -0.6744:
            k = float(np.floor(mean + spread * t))
            exact, normal = _poisson_and_normal(k, mean)
            if 0.1069 * abs(u) / mean <= (exact - normal) * math.exp(e):
                return k


@kernel(allocates=True)
def start_poissons(state: State, out: Floats, means: Floats) -> None:
    """A small mean gets its uniform. For a large one, bounds on the normal mostly show that it is
    accepted: at once if it is high, and otherwise by the squeeze, with one more uniform."""
    spreads, limits = np.empty(CHUNK), np.empty(CHUNK)
    are_large, low_words = np.empty(CHUNK, np.uint32), np.empty(CHUNK, np.int32)
    for start in range(0, len(out), CHUNK):
        run, own = out[start : start + CHUNK], means[start if len(means) > 1 else 0 :]
        for i in range(len(run)):
            mean = own[i if len(means) > 1 else 0]
            spreads[i], are_large[i] = math.sqrt(mean), mean >= SMALL_MEAN
            z = (np.floor(mean - 1.1484) - mean) / spreads[i]
            limits[i] = z if are_large[i] else -math.inf
            # About Φ(z), in words. The next draw need not wait for the bounds that confirm it.
            share = 0.5 + z * (0.399 - 0.063 * z * z) if are_large[i] else 0.0
            low_words[i] = min(share * 2**32, 2**31 - 1)
        for i in range(len(run)):
            at, mean, is_large = upcoming(state), own[i if len(means) > 1 else 0], are_large[i]
            lowest, highest = normal_bounds(state[at])
            gap, u = 1 - spreads[i] * lowest, to_uniform(state[at + 2])
            is_squeezed = (gap < mean) & (gap * gap * gap < 6 * mean * mean * u)
            is_low = state[at] < low_words[i]
            if is_low * is_squeezed * (highest < limits[i]) + (1 - is_low) * (lowest >= limits[i]):
                p = to_fine_uniform(state[at], state[at + 1])
                run[i] = (1 - is_large) * to_uniform(state[at]) - is_large * p
                state[POSITION] = at + 1 + is_large + is_low
            else:
                run[i] = _large_poisson(state, mean)


@kernel(allocates=True)
def _sum_series(started: Floats, means: Floats) -> None:
    """Where the mean is small, turn the uniform into a count, summing all their series at once.

    No uniform of 32 bits is so near 1 that it takes more than 35 terms.
    """
    places, n = np.empty(len(started), np.uint32), np.uint64(0)
    for i in range(len(started)):
        places[n] = i
        n += np.uint64(means[i if len(means) > 1 else 0] < SMALL_MEAN)
    own, uniforms, masses, counts = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    totals = np.empty(n)
    for i in range(n):
        own[i], uniforms[i] = means[places[i] if len(means) > 1 else 0], started[places[i]]
    for i in range(n):
        masses[i] = totals[i] = exp(-own[i])
        counts[i] = 0.0
    for first in range(1, 36, 4):
        unreached = 0
        for i in range(n):
            mass, total, count = masses[i], totals[i], counts[i]
            for k in range(4):  # several terms for each load and store
                count += 1.0 if uniforms[i] > total else 0.0
                mass *= own[i] * (1 / (first + k))
                total += mass
            masses[i], totals[i], counts[i] = mass, total, count
            unreached += uniforms[i] > total
        if not unreached:
            break
    for i in range(n):
        started[places[i]] = counts[i]


@kernel(allocates=True)
def finish_small_poissons(started: Floats, means: Floats) -> None:
    for start in range(0, len(started), CHUNK):
        _sum_series(started[start : start + CHUNK], means[start:] if len(means) > 1 else means)


@kernel(allocates=True)
def finish_large_poissons(started: Floats, means: Floats) -> None:
    for start in range(0, len(started), CHUNK):
        run, own = started[start : start + CHUNK], means[start if len(means) > 1 else 0 :]
        normals = put_off_normals(run)
        for i in range(len(run)):
            mean = own[i if len(means) > 1 else 0]
            run[i] = np.floor(mean + math.sqrt(mean) * normals[i]) if run[i] < 0 else run[i]


@kernel(inner=True, forceinline=True)
def _invert(state: State, cumulative: Floats, last: int) -> int:
    """The first count whose cumulative probability reaches a uniform, redrawn if past `last`."""
    while True:
        u = draw_uniform(state)
        k = 0
        for j in range(last + 1):  # counted without a branch, which would be mispredicted
            k += cumulative[np.uint64(j)] < u
        if k <= last:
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
        bound += stirling_error(z)
    return level <= bound


@kernel(inner=True)
def _fill_large_binomial(
    state: State, out: Floats, n: float, p: float, outside: Ints, seen: Floats
) -> None:
    """A triangle, two parallelograms and two exponential tails cover the distribution.

    Every trial takes two words, so a batch is tried at once, and then those `outside` the triangle.
    For counts near the mode, `seen` keeps the highest height accepted and the lowest rejected.
    """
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
    done = 0
    while done < len(out):
        words = state[upcoming(state) : POSITION]
        trials, count = out[done : done + min(len(words) // 2, len(outside))], 0
        state[POSITION] += 2 * len(trials)
        for i in range(len(trials)):
            u, v = area * to_uniform(words[2 * i]), to_uniform(words[2 * i + 1])
            trials[i], outside[count] = np.trunc(middle - triangle * v + u), i
            count += u > triangle
        for i in outside[:count]:
            u, v = area * to_uniform(words[2 * i]), to_uniform(words[2 * i + 1])
            if u <= body:
                x = left + (u - triangle) / c
                k, height = np.trunc(x), v * c + 1 - abs(middle - x) / triangle
            elif u <= with_left_tail:
                k, height = np.trunc(left + math.log(v) / left_rate), v * (u - body) * left_rate
            else:
                k = np.trunc(right - math.log(v) / right_rate)
                height = v * (u - with_left_tail) * right_rate
            place = np.uint64(int(k - mode) + len(seen) // 2)
            is_listed = place < len(seen)
            accepted, rejected = (
                (seen[place, 0], seen[place, 1]) if is_listed else (0.0, _ABOVE_ONE)
            )
            if (accepted < height) & (height < rejected) and 0 <= k <= n:
                if _binomial_accepts(k, height, n, p, mode):
                    accepted = height
                else:
                    rejected = height
                if is_listed:
                    seen[place, 0], seen[place, 1] = accepted, rejected
            trials[i] = (k + 1) * ((height > 0) & (height <= accepted)) - 1
        for k in trials:
            out[np.uint64(done)] = k
            done += k >= 0


@kernel
def fill_bernoulli(state: State, out: Floats, probs: Floats) -> None:
    fill_uniform(state, out)
    for i in range(len(out)):
        prob = probs[i if len(probs) > 1 else 0]
        out[i] = (out[i] >= 1 - min(prob, 1 - prob)) != (prob > 0.5)


@kernel(allocates=True)
def fill_binomial(state: State, out: Floats, sizes: Floats, probs: Floats) -> None:
    most = 111
    cumulative, outside = np.empty(most + 1), np.empty(_TRIALS, np.int64)
    run = len(out) if len(sizes) == len(probs) == 1 else 1
    seen = np.empty((min(run - 1, _NEAR_MODE) if run else 0, 2))
    for i in range(len(seen)):
        seen[i, 0], seen[i, 1] = 0.0, _ABOVE_ONE
    for start in range(0, len(out), max(run, 1)):
        n, prob = sizes[start if len(sizes) > 1 else 0], probs[start if len(probs) > 1 else 0]
        p = min(prob, 1 - prob)
        if n * p >= 30:
            _fill_large_binomial(state, out[start : start + run], n, p, outside, seen)
        else:
            # A single draw needs the table only as far as its own uniform.
            reach = to_uniform(state[upcoming(state)]) if run == 1 else 1 - 2.0**-32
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


@kernel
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
