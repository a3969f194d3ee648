"""`dpill`: the plug-in bandwidth for local linear regression."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core import checks, limits
from nprpy._core.coerce import require_times_like
from nprpy._core.kernel import REORDER, kernel
from nprpy._core.signature import r_call
from nprpy._core.threads import map_tasks
from nprpy._core.types import Data, Floats
from nprpy._numerics.binning.grids import (
    bin_regression,
    grid_size,
    grid_step,
    interval,
    sliding_sums,
)
from nprpy._numerics.binning.kernels import shifted
from nprpy._numerics.binning.sample import finite_sample
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.linear_algebra import sweep_inverse
from nprpy._numerics.sorting import sort_with_order
from nprpy._smooth.locpoly import fit_binned, weighted_powers

_ROOT_PI = math.sqrt(math.pi)
# A bound on what a stable least-squares fit adds to its residuals, in units of y's last place.
_SOLVER_ULPS = 500
_VARIANCE_CONSTANT = 4 * (0.5 + 2 * math.sqrt(2) - 4 * math.sqrt(3) / 3) / math.sqrt(math.tau)


class _Quartics(NamedTuple):
    """Quartics fitted to consecutive blocks of the data."""

    residual_squares: float
    #: The mean over the data of the product of the second and fourth derivatives.
    curvature: float


@r_call("KernSmooth::dpill")
def dpill(
    x: Data,
    y: Data,
    blockmax: int = 5,
    divisor: float = 20,
    trim: float = 0.01,
    proptrun: float = 0.05,
    gridsize: int = 401,
    range_x: Data | None = None,
    truncate: bool = True,
) -> float:
    """The direct plug-in bandwidth for local linear regression, as KernSmooth's ``dpill``.

    Parameters
    ----------
    x, y : array_like
        Finite numbers.
    blockmax, divisor
        The pilot fits quartics to at most `blockmax` blocks, and at most n/`divisor`.
    trim : float
        The share of the data that is left out at each end of `x`.
    proptrun : float
        The share of the grid at each end that the estimate of curvature leaves out.
    gridsize, range_x, truncate
        As for `locpoly`. The default range is that of the trimmed data.

    Returns
    -------
    float
        The standard deviation of a normal kernel, for `locpoly`.

    Notes
    -----
    Each block is centred, so shifting `x` changes nothing; in R it moves the answer. Data outside
    `range_x` do not count as residuals, as they do in R, where shifting `y` then moves it too.

    References
    ----------
    Ruppert, Sheather and Wand (1995), An effective bandwidth selector for local least squares
    regression, *Journal of the American Statistical Association* 90, 1257-1270.

    Examples
    --------
    >>> from nprpy import data, dpill
    >>> crash = data("mcycle")
    >>> round(dpill(crash.times, crash.accel), 3)
    1.445
    """
    sample, response = finite_sample(x, 6), finite_sample(y, 0, "y")
    checks.same_length(x=sample.x, y=response.x)
    cut = int(checks.number(trim, "trim", at_least=0, below=0.5) * sample.n)
    size = grid_size(gridsize, copies=64)
    skipped = int(checks.number(proptrun, "proptrun", at_least=0, below=0.5) * size)
    xs, order = sort_with_order(sample.x)
    xs, ys = xs[cut : sample.n - cut], response.x.take(order[cut : sample.n - cut])
    n = len(xs)
    if np.count_nonzero(xs[1:] != xs[:-1]) < 4:
        raise ValueError("'x' needs at least 5 distinct values after trimming")
    require_times_like(x, range_x=range_x)
    low, high = (float(xs[0]), float(xs[-1])) if range_x is None else interval(range_x, "range_x")
    # The answer does not depend on the origin or the unit of y, and x's unit is a power of two.
    unit = binary_unit(high - low)
    xs /= unit
    low, high = low / unit, high / unit
    level, y_unit = float(ys[n // 2]), binary_unit(response.span())
    ys -= level
    ys /= y_unit

    blocks = min(n / checks.number(divisor, "divisor", above=0), n)
    most = max(min(int(blocks), checks.integer(blockmax, "blockmax", at_least=1)), 1)
    variance, pilot = _pilot(xs, ys, most, level / y_unit)
    length, step = high - low, grid_step(low, high, size)
    constant = (3 / 8 if pilot < 0 else 15 / 16) / _ROOT_PI
    g = math.pow(constant * variance * length / (n * abs(pilot)), 1 / 7)
    counts, sums = bin_regression(xs, ys, low, high, size, truncate)
    second = _local_fit(counts, sums, g, step, 2, slice(skipped, size - skipped))
    curvature = float(counts[skipped : size - skipped] @ second**2) / n
    if not curvature > 0:
        raise ValueError("no curvature can be estimated from the data within 'range_x'")
    h = math.pow(_VARIANCE_CONSTANT * variance**2 * length / (n * curvature) ** 2, 1 / 9)
    binned = ys[xs.searchsorted(low) : xs.searchsorted(high, "right")] if truncate else ys
    variance = _residual_variance(counts, sums, float(binned @ binned), len(binned), h, step)
    return unit * math.pow(variance * length / (2 * _ROOT_PI * n * curvature), 0.2)


def _pilot(x: Floats, y: Floats, most: int, level: float) -> tuple[float, float]:
    """The variance and curvature from the number of blocks that Mallows's Cp prefers.

    `level` has been taken off `y`.
    """
    n = len(x)
    if n <= 5 * most:
        raise ValueError(f"{n} points are too few for quartics on {most} blocks; raise 'divisor'")
    limits.require_time(most * (50.0 * n + 1e4 * most), "the pilot fits", "lower 'blockmax'")
    fits = map_tasks(lambda count: _quartics(x, y, count), range(1, most + 1), cost=3 * n * most)
    if _is_noiseless(x, y, most, level, fits[-1].residual_squares):
        raise ValueError("'y' has no noise about a quartic in 'x', so no bandwidth can be chosen")
    scale = (n - 5 * most) / fits[-1].residual_squares
    best = min(range(most), key=lambda k: scale * fits[k].residual_squares + 10 * k)
    if not fits[best].curvature:
        raise ValueError("'x' is too tied for the pilot's quartics; lower 'blockmax'")
    return fits[best].residual_squares / (n - 5 * (best + 1)), fits[best].curvature


def _is_noiseless(x: Floats, y: Floats, count: int, level: float, squares: float) -> bool:
    """Whether quartics on `count` blocks, which left these `squares`, leave only rounding error."""
    total, epsilon = float(y @ y), math.ulp(1.0)
    rounding = epsilon**2 * (_SOLVER_ULPS**2 * total + len(y) * level * level)
    if squares > rounding + epsilon * total:
        return False
    # So little may be the error of the normal equations, which an orthogonal method does not have.
    cuts, squares = [len(x) // count * k for k in range(1, count)], 0.0
    for u, v in zip(np.split(x, cuts), np.split(y, cuts), strict=True):
        basis = np.linalg.qr(np.vander((u - u[len(u) // 2]) / (np.ptp(u) or 1.0), 5))[0]
        squares += float(np.sum((v - basis @ (v @ basis)) ** 2))
    return squares <= rounding


def _quartics(x: Floats, y: Floats, count: int) -> _Quartics:
    starts = [len(x) // count * k for k in range(count)]
    scratch = np.empty(14), np.empty((2, 5, 5))
    blocks = zip(starts, [*starts[1:], len(x)], strict=True)
    squares, products = zip(
        *(_fit_quartic(x[a:b], y[a:b], *scratch) for a, b in blocks), strict=True
    )
    return _Quartics(sum(squares), sum(products) / len(x))


def _local_fit(
    counts: Floats, sums: Floats, h: float, step: float, order: int, used: slice
) -> Floats:
    """A local fit on the `used` grid points; 0 at those without data where it is not determined."""
    everywhere = [(h, np.arange(len(counts)))]
    fit = fit_binned(counts, sums, everywhere, step, order, order + 1)[used]
    if np.count_nonzero(unknown := np.isnan(fit)):
        if (
            np.isnan(fit_binned(counts, sums, everywhere, step, 0, 0)[used]).any()
            or counts[used][unknown].any()
        ):
            raise ValueError(
                "a gap in 'x' leaves too few data for a pilot fit; raise 'trim', or take the two "
                "sides of the gap apart"
            )
        fit[unknown] = 0.0
    return fit


def _residual_variance(
    counts: Floats, sums: Floats, squares: float, n: int, h: float, step: float
) -> float:
    """The variance about a binned local linear fit, over its residual degrees of freedom."""
    fit = _local_fit(counts, sums, h, step, 0, slice(None))
    powers, at = weighted_powers(h, step, len(counts), 3), np.flatnonzero(counts)
    moments = np.empty((len(counts), 6))
    sliding_sums(counts, np.concatenate([powers, powers * powers[0]]), at, moments)
    s0, s1, s2, u0, u1, u2 = moments[at].T
    first, second = s2 / (s0 * s2 - s1 * s1), -s1 / (s0 * s2 - s1 * s1)
    traces = first * first * u0 + 2 * first * second * u1 + second * second * u2 - 2 * first
    variance = float((squares - fit @ (2 * sums - fit * counts)) / (n + counts[at] @ traces))
    if not variance > 0:
        raise ValueError("the noise in 'y' is too small to estimate on this grid; raise 'gridsize'")
    return variance


@kernel(fastmath=REORDER)
def _power_sums(x: Floats, y: Floats, centre: float, scale: float, sums: Floats) -> None:
    """Σuᵖ for p up to 8, and then Σy·uᵖ for p up to 4."""
    s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = t0 = t1 = t2 = t3 = t4 = 0.0
    for i in range(len(x)):
        a = shifted(x[i], centre, scale)
        b = a * a
        c, d = a * b, b * b
        s1, s2, s3, s4 = s1 + a, s2 + b, s3 + c, s4 + d
        s5, s6, s7, s8 = s5 + a * d, s6 + b * d, s7 + c * d, s8 + d * d
        t0, t1, t2 = t0 + y[i], t1 + y[i] * a, t2 + y[i] * b
        t3, t4 = t3 + y[i] * c, t4 + y[i] * d
    totals = (float(len(x)), s1, s2, s3, s4, s5, s6, s7, s8, t0, t1, t2, t3, t4)
    for p in range(14):
        sums[p] = totals[p]


@kernel(fastmath=REORDER)
def _fit_quartic(x: Floats, y: Floats, sums: Floats, work: Floats) -> tuple[float, float]:
    """The residual sum of squares about a quartic in sorted `x`, and Σ m″(x)·m⁗(x).

    `sums` is scratch for 14 numbers, and `work` for two 5 × 5 matrices.
    """
    centre, span = x[len(x) // 2], x[len(x) - 1] - x[0]
    scale = 2 / span if span > 0 else 0.0
    _power_sums(x, y, centre, scale, sums)
    matrix, inverse = work[0], work[1]
    for p in range(5):
        for q in range(5):
            matrix[p, q] = sums[p + q]
    if not sweep_inverse(matrix, inverse, 1e-15):
        # Under five distinct values leave the quartic open, and a slight ridge settles it.
        for p in range(5):
            matrix[p, p] += 1e-10 * len(x)
        sweep_inverse(matrix, inverse, 0.0)
    c, squares = matrix[0], 0.0
    for p in range(5):
        c[p] = 0.0
        for q in range(5):
            c[p] += inverse[p, q] * sums[9 + q]
    for i in range(len(x)):
        u = shifted(x[i], centre, scale)
        residual = y[i] - (c[0] + u * (c[1] + u * (c[2] + u * (c[3] + u * c[4]))))
        squares += residual * residual
    second = 2 * c[2] * sums[0] + 6 * c[3] * sums[1] + 12 * c[4] * sums[2]
    cube = scale * scale * scale
    return squares, 24 * c[4] * second * cube * cube
