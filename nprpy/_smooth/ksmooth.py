"""The Nadaraya–Watson smoother with R's two kernels.

No sum is ever a difference of sums, so a huge or missing y touches only the windows that hold it.
"""

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import require_times_like, units_per_day
from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.limits import require_memory
from nprpy._core.signature import r_call
from nprpy._core.threads import map_tasks
from nprpy._core.types import Data, Floats, Ints
from nprpy._numerics.elementary import exp
from nprpy._numerics.search import count_below_from
from nprpy._numerics.sorting import sort_with_order
from nprpy._numerics.sums.line_kernels import CHUNK, add_power_sums
from nprpy._smooth.curve import SmoothCurve

# This standard deviation puts the normal kernel's quartiles at ±0.25. It has R's seven digits.
_SD_PER_BANDWIDTH = 0.3706506
_POINTS_PER_TASK = 2**14
# The Gaussian weights end at so many standard deviations.
_CUTOFF = 4.0
# Taylor terms of exp(st) for |s| ≤ 4.5 and |t| ≤ 0.5. The remainder is below 1e-13.
# `add_power_sums` needs a multiple of four.
_TERMS = 24
# With fewer points within one standard deviation, or fewer observations in their windows, direct
# sums are quicker than the series.
_WORTH_EXPANDING, _FEWEST_TO_EXPAND = 20, 88


@r_call("stats::ksmooth")
def ksmooth(
    x: Data,
    y: Data,
    kernel: str = "box",
    bandwidth: float = 0.5,
    range_x: Data | None = None,
    n_points: int | None = None,
    x_points: Data | None = None,
) -> SmoothCurve:
    """The Nadaraya–Watson kernel regression, as R's ``ksmooth``.

    Parameters
    ----------
    x, y : array_like
    kernel : {"box", "normal"}
    bandwidth : float
        The kernel's quartiles are at ±0.25 times this, so it is the full width of the box.
    range_x : array_like, optional
        The ends of the grid of points; by default those of `x`.
    n_points : int, optional
        The size of the grid; by default ``max(100, len(x))``.
    x_points : array_like, optional
        Points in place of the grid, which makes `range_x` and `n_points` irrelevant.

    Returns
    -------
    SmoothCurve
        The points `x`, sorted, and the smooth `y`. That is NaN where the window is empty or holds
        a missing `y`.

    Notes
    -----
    The normal kernel is cut off at four standard deviations, as in R. After sorting, the time is
    linear in the numbers of observations and points, whatever the bandwidth.

    References
    ----------
    Nadaraya (1964), On estimating regression, *Theory of Probability and its Applications* 9.

    Examples
    --------
    >>> from nprpy import ksmooth
    >>> ksmooth([1, 2, 3, 4], [1, 4, 9, 16], bandwidth=2, x_points=[1, 3.5]).y
    array([ 2.5, 12.5])
    """
    unit = units_per_day(x)
    require_times_like(x, x_points=x_points, range_x=range_x)
    x, y = checks.numeric_vector(x, "x"), checks.numeric_vector(y, "y", allow="any")
    if checks.same_length(x=x, y=y) == 0:
        raise ValueError("'x' has no observations")
    is_box = checks.option(kernel, "kernel", ("box", "normal")) == "box"
    width = checks.number(bandwidth, "bandwidth", at_least=0, above=None if is_box else 0)
    x, order = sort_with_order(x)
    y = y.take(order)
    del order
    if x_points is None:
        points = _grid(x, range_x, n_points)
    else:
        points = np.sort(checks.numeric_vector(x_points, "x_points"))
    if is_box:
        return SmoothCurve(x=points, y=_means(x, y, points, 0.5 * width, None), _time_unit=unit)
    sd = max(_SD_PER_BANDWIDTH * width, 1e-307)
    if np.isfinite(y).all():
        return SmoothCurve(x=points, y=_means(x, y, points, _CUTOFF * sd, sd), _time_unit=unit)
    # The series has terms of both signs, which would turn an infinite mean into NaN.
    ordinary = np.where(np.isfinite(y), y, 0.0)
    spoilt = _means(x, y - ordinary, points, _CUTOFF * sd, None)
    return SmoothCurve(
        x=points, y=spoilt + _means(x, ordinary, points, _CUTOFF * sd, sd), _time_unit=unit
    )


def _grid(x: Floats, range_x: Data | None, n_points: int | None) -> Floats:
    ends = (x.item(0), x.item(-1)) if range_x is None else checks.numeric_vector(range_x, "range_x")
    if len(ends) != 2:
        raise ValueError(f"'range_x' must be two numbers, but has {len(ends)}")
    count = max(100, len(x))
    if n_points is not None:
        count = checks.integer(n_points, "n_points", at_least=0)
        require_memory(2.0 * count, f"a grid of {count:,} points", "use a smaller 'n_points'")
    grid = np.linspace(ends[0], ends[1], count)
    return grid if ends[0] <= ends[1] else grid[::-1].copy()


def _means(x: Floats, y: Floats, points: Floats, reach: float, sd: float | None) -> Floats:
    """The means within `reach` of the points: plain, or with Gaussian weights."""
    out = np.empty(len(points))
    # Each task sums its first window afresh, so tasks are few.
    size = max(_POINTS_PER_TASK, len(points) // 8 + 1)

    def run(start: int) -> None:
        at, means = points[start : start + size], out[start : start + size]
        bounds = np.empty((len(at), 2), np.int64)
        _find_windows(x, at, reach, int(x.searchsorted(at[0] - reach)), bounds)
        if sd is None:
            _box_means(y, bounds, means)
        else:
            _normal_means(x, y, at, bounds, sd, np.empty(len(at)), means)

    map_tasks(run, range(0, len(points), size), cost=len(points) * (10 if sd is None else 150))
    return out


@kernel
def _find_windows(x: Floats, points: Floats, reach: float, start: int, bounds: Ints) -> None:
    """The slice of `x` within `reach` of each point. None begins before `start`."""
    stop = start
    for p in range(len(points)):
        bounds[p, 0] = start = count_below_from(x, start, 0.0, points[p] - reach, np.bool_(False))
        bounds[p, 1] = stop = count_below_from(x, stop, 0.0, points[p] + reach, np.bool_(True))


@kernel
def _box_means(y: Floats, bounds: Ints, out: Floats) -> None:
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
    return product / total if total > 0 else np.nan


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
        add_power_sums(offsets, weights, count, moments[0], _TERMS)
        add_power_sums(offsets, products, count, moments[1], _TERMS)


@kernel(inner=True, fastmath=FUSED)
def _add_one(s: float, y: float, moments: Floats) -> None:
    weight = exp(-0.5 * s * s)
    for k in range(_TERMS):
        moments[0, k] += weight
        moments[1, k] += weight * y
        weight *= s


@kernel(inner=True, fastmath=FUSED)
def _series(t: float, moments: Floats) -> tuple[float, float]:
    """Σ moment·tᵏ/k! for the weights and for the products.

    The cut-off gives each point its own moments, so the series in `sums`, which shares one set
    among many points, would double the time.
    """
    weight = product = 0.0
    for k in range(_TERMS - 1, -1, -1):
        step = t * (1.0 / (k + 1))
        weight, product = moments[0, k] + step * weight, moments[1, k] + step * product
    return weight, product


@kernel(allocates=True, fastmath=FUSED)
def _normal_means(
    x: Floats, y: Floats, points: Floats, bounds: Ints, sd: float, totals: Floats, out: Floats
) -> None:
    """The Gaussian-weighted mean in each window. `totals` is scratch for a number per point.

    Points within one `sd` share a centre. With s and t the offsets of an observation and a point
    from it, the weight is exp(-s²/2)·exp(st) times a factor that cancels, and exp(st) is a series.
    """
    scale, first = 1 / sd, 0
    work, moments = np.empty((3, CHUNK)), np.empty((2, _TERMS))
    while first < len(points):
        last = first + 1
        while last < len(points) and points[last] - points[first] <= sd:
            last += 1
        # Every window of the group holds the observations from low to high.
        low, high = bounds[last - 1, 0], bounds[first, 1]
        centre = points[first] + (points[last - 1] - points[first]) / 2
        if (
            last - first < _WORTH_EXPANDING
            or bounds[last - 1, 1] - bounds[first, 0] < _FEWEST_TO_EXPAND
        ):
            for p in range(first, last):
                out[p] = _direct_mean(x, y, bounds[p, 0], bounds[p, 1], points[p], scale)
            first = last
            continue
        for k in range(_TERMS):
            moments[0, k] = moments[1, k] = 0.0
        for p in range(first, last):
            for i in range(bounds[max(p - 1, first), 1], bounds[p, 1]):
                _add_one((x[i] - centre) * scale, y[i], moments)
            totals[p], out[p] = _series((points[p] - centre) * scale, moments)
        for k in range(_TERMS):
            moments[0, k] = moments[1, k] = 0.0
        _add_moments(x[low:high], y[low:high], centre, scale, work, moments)
        for p in range(last - 1, first - 1, -1):
            for i in range(bounds[p, 0], bounds[min(p + 1, last - 1), 0]):
                _add_one((x[i] - centre) * scale, y[i], moments)
            weight, product = _series((points[p] - centre) * scale, moments)
            out[p] = (out[p] + product) / (totals[p] + weight)
        first = last
