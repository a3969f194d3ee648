"""The neighbours of a point and their weights K(‖x − t‖/h), in any number of dimensions.

The data are `columns`, with a row per coordinate, sorted by the first.
"""

import math

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp
from nprpy._numerics.search import count_below, window
from nprpy._numerics.weights import EPANECHNIKOV, GAUSSIAN, TRICUBE, tricube

# Squared distances in bandwidths: that of a close neighbour, and the excess over the nearest one
# at which a Gaussian weight underflows.
_CLOSE = 4.0
_UNDERFLOW = 1410.0
# A term that is smaller than the largest by exp(-_NEGLIGIBLE / 2) adds nothing.
_NEGLIGIBLE = 100.0


@kernel(inner=True)
def neighbours(
    columns: Floats,
    point: Floats,
    h: float,
    code: int,
    needed: int,
    disparity: float,
    index: Ints,
    weights: Floats,
) -> tuple[int, float]:
    """Fill `index` and `weights`; return their number, and the log of a factor that was removed.

    Gaussian weights are scaled so that they do not underflow, and go on until they are negligible
    beside that of the `needed`-th nearest point, even for a point with `disparity` times its mass.
    """
    x, n = columns[0], columns.shape[1]
    # A power of two scales without rounding, so a point exactly h away is exactly on the edge.
    scale = math.ldexp(1.0, -math.frexp(h)[1])
    unit = (h * scale) * (h * scale)
    nearest, limit = 0.0, 1.0
    if code == GAUSSIAN:
        if len(columns) == 1:
            middle = count_below(x, point[0], 0.0, np.bool_(False))
            start, stop = max(middle - needed, 0), min(middle + needed, n)
        else:
            start, stop = window(x, point[0], math.sqrt(_CLOSE) * h)
        _distances(columns, start, stop, point, scale, weights)
        close = 0
        for i in range(stop - start):
            close += weights[i] <= _CLOSE * unit
        limit = _CLOSE
        if close < needed:
            if len(columns) > 1:
                start, stop = window(x, point[0], math.inf)
                _distances(columns, start, stop, point, scale, weights)
            nearest, limit = _smallest(weights, stop - start, needed)
            nearest, limit = nearest / unit, min(limit / unit, nearest / unit + _UNDERFLOW)
        limit = limit * (1 + 1e-15) + 2 * math.log(n * disparity) + 54 + 4 * min(needed, 11)
    start, stop = window(x, point[0], math.sqrt(limit) * h * (1 + 1e-15))
    _distances(columns, start, stop, point, scale, weights)
    count, edge = 0, limit * unit
    for i in range(stop - start):
        distance = weights[i]
        index[np.uint64(count)], weights[np.uint64(count)] = start + i, distance
        count += distance < edge
    inverse = 1 / unit
    if code == GAUSSIAN:
        for i in range(count):
            weights[i] = exp(-0.5 * max(weights[i] * inverse - nearest, 0.0))
    else:
        bend = 1.0 if code == EPANECHNIKOV else 0.0
        for i in range(count):
            square = min(weights[i] * inverse, 1.0)
            weights[i] = tricube(math.sqrt(square)) if code == TRICUBE else 1 - bend * square
    return count, -nearest / 2


@kernel(inner=True)
def _distances(
    columns: Floats, start: int, stop: int, point: Floats, scale: float, out: Floats
) -> None:
    for axis in range(len(columns)):
        along, origin = columns[axis, start:stop], point[axis]
        for i in range(len(along)):
            step = (along[i] - origin) * scale
            out[i] = step * step + (out[i] if axis else 0.0)


@kernel(inner=True)
def _smallest(values: Floats, count: int, rank: int) -> tuple[float, float]:
    """The least of the first `count` values, and the `rank`-th least distinct one."""
    least = last = -1.0
    for taken in range(rank):
        following = math.inf
        for i in range(count):
            following = values[i] if last < values[i] < following else following
        last = following
        least = least if taken else last
    return least, last


@kernel(fastmath=REORDER)
def log_sums(
    columns: Floats,
    masses: Floats,
    disparity: float,
    points: Floats,
    h: float,
    code: int,
    series: Floats,
    out: Floats,
    index: Ints,
    work: Floats,
) -> None:
    """For each point, log Σ K and the K-weighted mean of a function of ‖u‖.

    The function is a Chebyshev `series`: in ‖u‖² for the Gaussian, and otherwise in
    2√(1 − ‖u‖) − 1. `work` has four rows. Any `masses` multiply K, and `disparity` is the
    largest over the least.
    """
    weights, t, current, previous = work[0], work[1], work[2], work[3]
    for j in range(len(points)):
        count, log_factor = neighbours(columns, points[j], h, code, 1, disparity, index, weights)
        for i in range(count if len(masses) else 0):
            weights[i] *= masses[np.uint64(index[i])]
        total = weighted = 0.0
        for i in range(count):
            total += weights[i]
        out[j, 0] = math.log(total) + log_factor if total > 0 else -math.inf
        out[j, 1] = series[0]
        if len(series) == 1 or not total > 0:
            continue
        for i in range(count):
            t[i] = current[i] = previous[i] = 0.0
        for axis in range(len(columns)):
            for i in range(count):
                u = (columns[axis, np.uint64(index[i])] - points[j, axis]) * (1 / h)
                t[i] += u * u
        for i in range(count if code != GAUSSIAN else 0):
            t[i] = 2 * math.sqrt(max(1 - math.sqrt(t[i]), 0.0)) - 1
        for k in range(len(series) - 1, 0, -1):
            coefficient = series[k]
            for i in range(count):
                following = coefficient + 2 * t[i] * current[i] - previous[i]
                current[i], previous[i] = following, current[i]
        for i in range(count):
            weighted += weights[i] * (t[i] * current[i] - previous[i])
        out[j, 1] += weighted / total


@kernel
def gaussian_table(columns: Floats, points: Floats, largest: float, out: Floats) -> None:
    """A row of e^(−‖x − t‖²/2) for each point t, with the exponent's size capped at `largest`."""
    for j in range(len(points)):
        row = out[j]
        _distances(columns, int(np.int64(0)), len(row), points[j], 1.0, row)
        for i in range(len(row)):
            half = 0.5 * row[i]
            row[i] = exp(-largest if half > largest else -half)


@kernel(fastmath=REORDER)
def normal_sums(
    columns: Floats, weights: Floats, points: Floats, work: Floats, out: Floats
) -> None:
    """Add Σ w·e^(−‖x − t‖²/2) to `out` for each point t. The data need not be sorted.

    They are taken ``len(work)`` at a time, so that they stay in cache for all the points.
    """
    for start in range(0, len(weights), len(work)):
        near = weights[start : start + len(work)]
        for j in range(len(points)):
            _distances(columns, start, start + len(near), points[j], 1.0, work)
            total = 0.0
            for i in range(len(near)):
                total += near[i] * exp(-0.5 * work[i])
            out[j] += total


def mean_window(x: Floats, points: Floats, radius: float) -> float:
    """How many of sorted `x` are within `radius` of a point's first coordinate, from a sample."""
    sample = points[:: len(points) // 64 + 1, 0]
    inside = x.searchsorted(sample + radius) - x.searchsorted(sample - radius)
    return float(inside.sum()) / max(len(sample), 1)


@kernel(fastmath=REORDER)
def sum_others(x: Floats, gaps: Floats, sd: float, rows: Ints, out: Floats) -> None:
    """For each of some rows of sorted `x`, the sums of exp(−u²/2) times 1, u², u⁴ and u⁶ over the
    others, u being their distance in `sd`.

    The four rows of `out` get them relative to the term of the nearest, which is `gaps` away, so
    that none vanishes. The fifth gets the logarithm of that term.
    """
    n, per_sd, start, stop = len(x), 1 / sd, 0, 0
    for i in rows:
        centre, nearest = x[i], (gaps[i] * per_sd) ** 2
        reach = gaps[i] + sd * _NEGLIGIBLE**0.5
        while start > 0 and centre - x[start - 1] <= reach:
            start -= 1
        while centre - x[start] > reach:
            start += 1
        while stop < n and x[stop] - centre <= reach:
            stop += 1
        window, own = x[start:stop], i - start
        s0 = s2 = s4 = s6 = 0.0
        for j in range(len(window)):
            u = (window[j] - centre) * per_sd
            square = u * u
            excess = square - nearest
            term = exp(-0.5 * excess if excess > 0 else 0.0)
            term = term if j != own else 0.0
            s0, s2 = s0 + term, s2 + term * square
            term *= square * square
            s4, s6 = s4 + term, s6 + term * square
        out[0, i], out[1, i], out[2, i], out[3, i], out[4, i] = s0, s2, s4, s6, -0.5 * nearest
