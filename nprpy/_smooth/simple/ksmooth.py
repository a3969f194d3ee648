"""The Nadaraya–Watson smoother with R's two kernels."""

import numpy as np

from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.signature import r_call
from nprpy._core.threads import map_tasks
from nprpy._core.times import require_times_like
from nprpy._core.types import Data, Floats
from nprpy._numerics.sorting import sort_with_order
from nprpy._smooth.simple.curve import SmoothCurve
from nprpy._smooth.simple.ksmooth_kernels import CUTOFF, box_means, find_windows, normal_means

# This standard deviation puts the normal kernel's quartiles at ±0.25. It has R's seven digits.
_SD_PER_BANDWIDTH = 0.3706506
_POINTS_PER_TASK = 2**14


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
        return SmoothCurve(x=points, y=_means(x, y, points, 0.5 * width, None))
    sd = max(_SD_PER_BANDWIDTH * width, 1e-307)
    if np.isfinite(y).all():
        return SmoothCurve(x=points, y=_means(x, y, points, CUTOFF * sd, sd))
    # The series has terms of both signs, which would turn an infinite mean into NaN.
    ordinary = np.where(np.isfinite(y), y, 0.0)
    spoilt = _means(x, y - ordinary, points, CUTOFF * sd, None)
    return SmoothCurve(x=points, y=spoilt + _means(x, ordinary, points, CUTOFF * sd, sd))


def _grid(x: Floats, range_x: Data, n_points: int | None) -> Floats:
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
        find_windows(x, at, reach, int(x.searchsorted(at[0] - reach)), bounds)
        if sd is None:
            box_means(y, bounds, means)
        else:
            normal_means(x, y, at, bounds, sd, np.empty(len(at)), means)

    map_tasks(run, range(0, len(points), size), cost=len(points) * (10 if sd is None else 150))
    return out
