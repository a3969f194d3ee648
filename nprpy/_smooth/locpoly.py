"""KernSmooth's binned local polynomials."""

import math

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import require_times_like
from nprpy._core.kernel import FUSED, kernel
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._numerics.binning.grids import (
    BinnedCurve,
    beyond_grid,
    bin_linearly,
    bin_regression,
    grid_size,
    grid_step,
    interval,
    sliding_sums,
)
from nprpy._numerics.binning.sample import finite_sample
from nprpy._numerics.elementary import exp
from nprpy._numerics.linear_algebra import sweep_inverse

#: Where the normal weights are cut off, in bandwidths.
_REACH = 4
_HIGHEST_DEGREE = 10


@r_call("KernSmooth::locpoly")
def locpoly(
    x: Data,
    y: Data | None = None,
    drv: int = 0,
    degree: int | None = None,
    kernel: str = "normal",
    bandwidth: Data | None = None,
    gridsize: int = 401,
    bwdisc: int = 25,
    range_x: Data | None = None,
    binned: bool = False,
    truncate: bool = True,
) -> BinnedCurve:
    """A regression, a density or a derivative by binned local polynomials, as ``locpoly``.

    Parameters
    ----------
    x, y : array_like
        Finite numbers. Without `y` the density of `x` is estimated.
    drv : int
        The order of the derivative.
    degree : int, optional
        From `drv` to 10; by default ``drv + 1``.
    kernel : str
        Only ``"normal"``, which R uses whatever it is told.
    bandwidth : float or array_like
        The kernel's standard deviation, or one for each grid point. It is required; see `dpill`.
    gridsize : int
    bwdisc : int
        To how many values, evenly spaced in logarithm, varying bandwidths are rounded.
    range_x : pair, optional
        The ends of the grid: by default those of `x`, widened by 5% for a density.
    binned : bool
        Whether `x` and `y` already are counts and sums on a grid over `range_x`.
    truncate : bool
        Whether data outside the grid are dropped, or else moved to its ends.

    Returns
    -------
    BinnedCurve
        `x` and `y`.

    Notes
    -----
    Where a window holds fewer occupied bins than there are coefficients, the estimate is NaN, with
    a warning. R returns rounding noise there.

    References
    ----------
    Wand and Jones (1995), *Kernel Smoothing*, chapter 5.

    Examples
    --------
    >>> from nprpy import data, locpoly
    >>> crash = data("mcycle")
    >>> round(float(locpoly(crash.times, crash.accel, bandwidth=1.5).y.min()))
    -110
    """
    if not "normal".startswith(str(kernel) or "-"):
        raise TypeError(f"R would ignore 'kernel' = {kernel!r} and use the normal; see locfit")
    if bandwidth is None:
        raise TypeError("locpoly() needs a 'bandwidth'; dpill(x, y) chooses one for a regression")
    order = checks.integer(drv, "drv", at_least=0, at_most=_HIGHEST_DEGREE - 1)
    degree = order + 1 if degree is None else degree
    degree = checks.integer(degree, "degree", at_least=order, at_most=_HIGHEST_DEGREE)
    sample, size = finite_sample(x), grid_size(gridsize, copies=16 * (degree + 1))
    margin = 0.05 * sample.span() if y is None else 0.0
    low, high = sample.low - margin, sample.high + margin
    if range_x is not None:
        require_times_like(x, range_x=range_x)
        low, high = interval(range_x, "range_x")
    elif low == high:
        raise ValueError("'x' is constant, so there is no range to fit over")
    if y is None:
        if checks.flag(binned, "binned"):
            raise TypeError("'binned' needs 'y'; R would ignore it for a density")
        counts, sums = (
            np.ones(size),
            bin_linearly(sample.x, None, low, high, size, beyond_grid(truncate)),
        )
        sums /= sample.n * grid_step(low, high, size)
    else:
        response = finite_sample(y, 0, "y").x
        checks.same_length(x=sample.x, y=response)
        if not checks.flag(binned, "binned"):
            counts, sums = bin_regression(sample.x, response, low, high, size, truncate)
        elif range_x is None:
            raise TypeError("'binned' needs 'range_x', the ends of the grid")
        else:
            checks.number(sample.low, "x", at_least=0)
            counts, sums, size = sample.x, response, sample.n
    step = grid_step(low, high, size)
    estimate = fit_binned(
        counts, sums, _bandwidth_levels(bandwidth, bwdisc, size), step, order, degree
    )
    grid = np.linspace(low, high, size)
    if np.count_nonzero(gaps := np.isnan(estimate)):
        warn(
            f"a gap in 'x' leaves too few data for a fit at {gaps.sum()} grid points, the first at "
            f"{grid[gaps.argmax()]:g}, where the estimate is NaN; raise 'bandwidth'"
        )
    return BinnedCurve(x=grid, y=estimate)


def _bandwidth_levels(bandwidth: Data, bwdisc: int, size: int) -> list[tuple[float, Ints]]:
    """Each bandwidth that is used, with its grid points."""
    if isinstance(bandwidth, int | float):
        return [(checks.number(bandwidth, "bandwidth", above=0), np.arange(size))]
    values = checks.numeric_vector(bandwidth, "bandwidth")
    if len(values) not in (1, size):
        raise ValueError(f"'bandwidth' must be one number or {size}, but has {len(values)}")
    least, most = checks.number(values.min(), "bandwidth", above=0), float(values.max())
    count = checks.integer(bwdisc, "bwdisc", at_least=1, truncate=True)
    if least == most or count == 1:
        return [(least, np.arange(size))]
    gap = (math.log(most) - math.log(least)) / (count - 1)
    levels = np.rint((np.log(values) - math.log(least)) / gap)
    return [
        (math.exp(math.log(least) + level * gap), np.flatnonzero(levels == level))
        for level in np.unique(levels)
    ]


def weighted_powers(h: float, step: float, size: int, count: int) -> Floats:
    """Normal weights times uᵖ for p below `count`, where u runs from −1 to 1 across the window."""
    reach = int(min(_REACH * h / step, size - 1))
    if not reach:
        raise ValueError("the grid is too coarse for so small a 'bandwidth': increase 'gridsize'")
    _fill_weighted_powers(step / h, powers := np.empty((count, 2 * reach + 1)))
    return powers


def fit_binned(
    counts: Floats,
    sums: Floats,
    levels: list[tuple[float, Ints]],
    step: float,
    order: int,
    degree: int,
) -> Floats:
    """The derivative of an `order` at each grid point; NaN where the data do not determine it."""
    size = len(counts)
    moments, products = np.empty((size, 2 * degree + 1)), np.empty((size, degree + 1))
    reaches = np.empty(size, np.int64)
    for h, at in levels:
        powers = weighted_powers(h, step, size, 2 * degree + 1)
        sliding_sums(counts, powers, at, moments)
        sliding_sums(sums, powers[: degree + 1], at, products)
        reaches[at] = powers.shape[1] // 2
    estimate, work = np.empty(size), np.empty((2, degree + 1, degree + 1))
    _solve_moments(moments, products, counts, reaches, order, work, estimate)
    for power in range(1, order + 1):
        estimate *= power / (reaches * step)
    return estimate


@kernel(fastmath=FUSED)
def _fill_weighted_powers(rate: float, out: Floats) -> None:
    """Row p is uᵖ, for u from −1 to 1, times a normal weight whose argument has steps of `rate`."""
    reach = out.shape[1] // 2
    for k in range(out.shape[1]):
        out[0, k] = exp(-0.5 * ((k - reach) * rate) ** 2)
    for p in range(1, len(out)):
        for k in range(out.shape[1]):
            out[p, k] = out[p - 1, k] * ((k - reach) / reach)


@kernel
def _solve_moments(
    moments: Floats,
    sums: Floats,
    counts: Floats,
    reaches: Ints,
    order: int,
    work: Floats,
    out: Floats,
) -> None:
    """One coefficient of each local polynomial, from Σw·uᵖ and Σw·y·uᵖ.

    It is NaN where fewer bins within reach hold data than there are coefficients.
    """
    size, matrix, inverse = sums.shape[1], work[0], work[1]
    for j in range(len(out)):
        occupied, k = 0, max(j - reaches[j], 0)
        while occupied < size and k <= min(j + reaches[j], len(out) - 1):
            occupied, k = occupied + (counts[k] > 0), k + 1
        for p in range(size):
            for q in range(size):
                matrix[p, q] = moments[j, p + q]
        total = 0.0 if occupied == size and sweep_inverse(matrix, inverse, 0.0) else math.nan
        for p in range(size):
            total += inverse[order, p] * sums[j, p]
        out[j] = total
