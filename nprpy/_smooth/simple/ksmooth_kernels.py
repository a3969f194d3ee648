"""The loops of `ksmooth`, on sorted x and sorted points.

No sum is ever a difference of sums, so a huge or missing y touches only the windows that hold it.
"""

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp

#: The Gaussian weights end at so many standard deviations.
CUTOFF = 4.0
#: Taylor terms of exp(st) for |s| ≤ 4.5 and |t| ≤ 0.5. The remainder is below 1e-13.
TERMS = 22
#: Observations are expanded so many at a time.
CHUNK = 256
# Fewer points than this within one standard deviation are quicker without the series.
_WORTH_EXPANDING = 20


@kernel(inner=True, forceinline=True)
def _advance(x: Floats, i: int, limit: float, closed: np.bool_) -> int:
    """The first position from `i` on that is past the values below `limit`, or up to it."""
    # Counting four at a time spares a branch that goes either way.
    while True:
        passed = 0
        for k in range(4):
            value = x[np.uint64(min(i + k, len(x) - 1))]
            passed += value <= limit if closed else value < limit
        i += passed
        if passed < 4 or i >= len(x):
            return min(i, len(x))


@kernel
def find_windows(x: Floats, points: Floats, reach: float, start: int, bounds: Ints) -> None:
    """The slice of `x` within `reach` of each point. None begins before `start`."""
    stop = start
    for p in range(len(points)):
        bounds[p, 0] = start = _advance(x, start, points[p] - reach, np.bool_(False))
        bounds[p, 1] = stop = _advance(x, stop, points[p] + reach, np.bool_(True))


@kernel
def box_means(y: Floats, bounds: Ints, out: Floats) -> None:
    """The mean in each window, as a sum down from a pivot that it holds plus one up from there."""
    first = 0
    while first < len(out):
        pivot, last = bounds[first, 1], first + 1
        while last < len(out) and bounds[last, 0] <= pivot:
            last += 1
        total, i = 0.0, pivot
        for p in range(last - 1, first - 1, -1):
            while i > bounds[p, 0]:
                i -= 1
                total += y[i]
            out[p] = total
        total, i = 0.0, pivot
        for p in range(first, last):
            while i < bounds[p, 1]:
                total += y[i]
                i += 1
            out[p] = (out[p] + total) / (bounds[p, 1] - bounds[p, 0])
        first = last


@kernel(inner=True, fastmath=REORDER)
def _direct_mean(x: Floats, y: Floats, start: int, stop: int, point: float, scale: float) -> float:
    """The weighted mean of one window, which is widened so that its loop has no slow remainder."""
    size = min((stop - start + 7) // 8 * 8, len(x))
    first = min(start, len(x) - size)
    near, values, total, product = x[first:], y[first:], 0.0, 0.0
    for i in range(size):
        s = (near[i] - point) * scale
        weight = exp(-0.5 * s * s)
        weight = weight if (i >= start - first) & (i < stop - first) else 0.0
        total, product = total + weight, product + weight * values[i]
    return product / total


@kernel(inner=True, fastmath=REORDER)
def _add_moments(
    x: Floats,
    y: Floats,
    centre: float,
    scale: float,
    work: Floats,
    moments: Floats,
) -> None:
    """Add Σ w·sᵏ and Σ w·y·sᵏ for each power."""
    offsets, weights, products = work[0], work[1], work[2]
    for start in range(0, len(x), CHUNK):
        count = min(CHUNK, len(x) - start)
        near, values = x[start:], y[start:]
        for i in range(count):
            offsets[i] = s = (near[i] - centre) * scale
            weights[i] = exp(-0.5 * s * s)
            products[i] = weights[i] * values[i]
        for k in range(TERMS):
            weight = product = 0.0
            for i in range(count):
                weight, product = weight + weights[i], product + products[i]
                weights[i] *= offsets[i]
                products[i] *= offsets[i]
            moments[0, k] += weight
            moments[1, k] += product


@kernel(inner=True, fastmath=FUSED)
def _add_one(s: float, y: float, moments: Floats) -> None:
    weight = exp(-0.5 * s * s)
    for k in range(TERMS):
        moments[0, k] += weight
        moments[1, k] += weight * y
        weight *= s


@kernel(inner=True, fastmath=FUSED)
def _series(t: float, moments: Floats) -> tuple[float, float]:
    """Σ moment·tᵏ/k! for the weights and for the products."""
    weight = product = 0.0
    for k in range(TERMS - 1, -1, -1):
        step = t * (1.0 / (k + 1))
        weight, product = moments[0, k] + step * weight, moments[1, k] + step * product
    return weight, product


@kernel(allocates=True, fastmath=FUSED)
def normal_means(
    x: Floats, y: Floats, points: Floats, bounds: Ints, sd: float, totals: Floats, out: Floats
) -> None:
    """The Gaussian-weighted mean in each window. `totals` is room for a number per point.

    Points within one `sd` share a centre. With s and t the offsets of an observation and a point
    from it, the weight is exp(-s²/2)·exp(st) times a factor that cancels, and exp(st) is a series.
    """
    scale, first = 1 / sd, 0
    work, moments = np.empty((3, CHUNK)), np.empty((2, TERMS))
    while first < len(points):
        last = first + 1
        while last < len(points) and points[last] - points[first] <= sd:
            last += 1
        # Every window of the group holds the observations from low to high.
        low, high = bounds[last - 1, 0], bounds[first, 1]
        centre = points[first] + (points[last - 1] - points[first]) / 2
        if last - first < _WORTH_EXPANDING or bounds[last - 1, 1] - bounds[first, 0] < 4 * TERMS:
            for p in range(first, last):
                out[p] = _direct_mean(x, y, bounds[p, 0], bounds[p, 1], points[p], scale)
            first = last
            continue
        for k in range(TERMS):
            moments[0, k] = moments[1, k] = 0.0
        for p in range(first, last):
            for i in range(bounds[max(p - 1, first), 1], bounds[p, 1]):
                _add_one((x[i] - centre) * scale, y[i], moments)
            totals[p], out[p] = _series((points[p] - centre) * scale, moments)
        for k in range(TERMS):
            moments[0, k] = moments[1, k] = 0.0
        _add_moments(x[low:high], y[low:high], centre, scale, work, moments)
        for p in range(last - 1, first - 1, -1):
            for i in range(bounds[p, 0], bounds[min(p + 1, last - 1), 0]):
                _add_one((x[i] - centre) * scale, y[i], moments)
            weight, product = _series((points[p] - centre) * scale, moments)
            out[p] = (out[p] + product) / (totals[p] + weight)
        first = last
