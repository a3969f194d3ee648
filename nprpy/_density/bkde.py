"""KernSmooth's binned density estimates, and its plug-in bandwidths for them."""

import math

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import require_times_like
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._density.kernels import row_sums
from nprpy._numerics.binning.grids import (
    BinnedCurve,
    beyond_grid,
    bin_linearly,
    convolve,
    grid_size,
    grid_step,
    hermite_coefficients,
    hermite_sum,
    interval,
    lag_products,
)
from nprpy._numerics.binning.sample import ScannedSample, finite_sample, varying_sample

#: The factor that puts each kernel's bandwidth on a common scale. After the normal, kernel number
#: p is proportional to (1 − u²)ᵖ.
_CANONICAL = {
    "normal": (4 * math.pi) ** -0.1,
    "box": 4.5**0.2,
    "epanech": 15**0.2,
    "biweight": 35**0.2,
    "triweight": (9450 / 143) ** 0.2,
}
_KERNELS = tuple(_CANONICAL)
_COARSE_GRID = "the grid is too coarse for so small a bandwidth: consider increasing 'gridsize'"
_ROOT_TWO_PI = math.sqrt(math.tau)
_ALL_EXTENDED, _RUN = 4096, 64


def sampled_kernel(step: float, h: float, reach: float, most: int, power: int | None) -> Floats:
    """A normal or (1 − u²)^power kernel from lag 0 on, whose samples sum to 1/step."""
    lags = int(min(reach * h / step, most))
    if not lags:
        warn(_COARSE_GRID)
        return np.array([1 / step])
    squares = np.square(np.arange(lags + 1.0) * (step / h))
    half: Floats = np.exp(-0.5 * squares) if power is None else np.maximum(1 - squares, 0) ** power
    half *= 1 / step / (2 * half.sum() - 1)
    return half


@r_call("KernSmooth::bkde")
def bkde(
    x: Data,
    kernel: str = "normal",
    canonical: bool = False,
    bandwidth: float | None = None,
    gridsize: int = 401,
    range_x: Data | None = None,
    truncate: bool = True,
) -> BinnedCurve:
    """A binned kernel density estimate, as KernSmooth's ``bkde``.

    Parameters
    ----------
    x : array_like
        Finite numbers.
    kernel : {"normal", "box", "epanech", "biweight", "triweight"}
    canonical : bool
        Whether `bandwidth` is on the scale on which all kernels smooth alike.
    bandwidth : float, optional
        The normal's standard deviation, or the others' half-width. The default oversmooths.
    gridsize : int
    range_x : pair, optional
        The ends of the grid; by default the data's range, widened by the kernel's.
    truncate : bool
        Whether data outside the grid are dropped, or else moved to its ends.

    Returns
    -------
    BinnedCurve
        `x` and `y`.

    References
    ----------
    Wand and Jones (1995), *Kernel Smoothing*.

    Examples
    --------
    >>> from nprpy import bkde, data
    >>> fit = bkde(data("faithful").waiting, bandwidth=3)
    >>> round(float(fit.x[fit.y.argmax()]))
    80
    """
    kernel = checks.option(kernel, "kernel", _KERNELS)
    factor = _CANONICAL[kernel] if checks.flag(canonical, "canonical") else 1.0
    if bandwidth is None:
        sample = varying_sample(x)
        h = _CANONICAL[kernel] * (243 / (35 * sample.n)) ** 0.2 * sample.sd()
    else:
        sample, h = finite_sample(x, 1), factor * checks.number(bandwidth, "bandwidth", above=0)
    reach, power = (4, None) if kernel == "normal" else (1, _KERNELS.index(kernel) - 1)
    low, high = sample.low - reach * h, sample.high + reach * h
    if range_x is not None:
        require_times_like(x, range_x=range_x)
        low, high = interval(range_x, "range_x")
    size = grid_size(gridsize)
    counts = bin_linearly(sample.x, None, low, high, size, beyond_grid(truncate))
    half = sampled_kernel(grid_step(low, high, size), h, reach, size, power)
    return BinnedCurve(x=np.linspace(low, high, size), y=convolve(counts, half / sample.n))


@r_call("KernSmooth::dpik")
def dpik(
    x: Data,
    scalest: str = "minim",
    level: int = 2,
    kernel: str = "normal",
    canonical: bool = False,
    gridsize: int = 401,
    range_x: Data | None = None,
    truncate: bool = True,
) -> float:
    """The direct plug-in bandwidth for `bkde`, as KernSmooth's ``dpik``.

    Parameters
    ----------
    x : array_like
        Finite numbers, whose scale must not be zero.
    scalest : {"minim", "stdev", "iqr"}
        The scale: the sd, IQR/1.349, or the smaller.
    level : int
        How many functionals, from 0 to 5, are estimated before the normal reference takes over.
    kernel, canonical, gridsize, truncate
        As for `bkde`.
    range_x : pair, optional
        The ends of the grid, by default those of the data. As in R, a value at the upper end is
        nearly always dropped under `truncate`.

    Returns
    -------
    float

    References
    ----------
    Wand and Jones (1995), *Kernel Smoothing*, section 3.6.

    Examples
    --------
    >>> from nprpy import data, dpik
    >>> round(dpik(data("faithful").eruptions), 3)
    0.165
    """
    kernel = checks.option(kernel, "kernel", _KERNELS)
    factor = 1.0 if checks.flag(canonical, "canonical") else _CANONICAL[kernel]
    scale, functional = _plug_in(x, 4, scalest, level, gridsize, range_x, truncate)
    return scale * factor * math.pow(functional, -0.2)


@r_call("KernSmooth::dpih")
def dpih(
    x: Data,
    scalest: str = "minim",
    level: int = 2,
    gridsize: int = 401,
    range_x: Data | None = None,
    truncate: bool = True,
) -> float:
    """The direct plug-in width of a histogram's classes, as KernSmooth's ``dpih``.

    Parameters
    ----------
    x, scalest, level, gridsize, range_x, truncate
        As for `dpik`.

    Returns
    -------
    float

    References
    ----------
    Wand (1997), Data-based choice of histogram bin width, *The American Statistician* 51, 59-64.

    Examples
    --------
    >>> from nprpy import data, dpih
    >>> round(dpih(data("faithful").eruptions), 3)
    0.254
    """
    scale, functional = _plug_in(x, 2, scalest, level, gridsize, range_x, truncate)
    return scale * math.pow(6 / functional, 1 / 3)


def _plug_in(
    x: Data,
    target: int,
    scalest: str,
    level: int,
    gridsize: int,
    range_x: Data | None,
    truncate: bool,
) -> tuple[float, float]:
    """The scale, and n·|ψ| of the order `target` for the data divided by it."""
    scalest = checks.option(scalest, "scalest", ("minim", "stdev", "iqr"))
    levels = checks.integer(level, "level", at_least=0, at_most=5)
    sample, size, outside = varying_sample(x), grid_size(gridsize), beyond_grid(truncate)
    require_times_like(x, range_x=range_x)
    low, high = (sample.low, sample.high) if range_x is None else interval(range_x, "range_x")
    n, sd = sample.n, math.inf if scalest == "iqr" else sample.sd()
    scale = sd if scalest == "stdev" else min(sd, sample.quantile_gap() / 1.349)
    if not scale > 1e-30 * (high - low):
        raise ValueError("the scale estimate is zero: 'x' is too tied; try scalest='stdev'")
    if not levels:
        return scale, n * (3 / 8 if target == 4 else 1 / 4) / math.sqrt(math.pi)

    keep_end = outside == "drop" and _end_rounds_inside(sample, scale, sd, low, high, size)
    counts = bin_linearly(sample.x, None, low, high, size, outside, keep_end)
    if not (total := float(counts.sum())):
        raise ValueError("'range_x' holds none of 'x'")
    products, step = lag_products(counts), grid_step(low, high, size) / scale
    top = target + 2 * (levels - 1)
    g = math.sqrt(2) * (2 / ((top + 1) * n)) ** (1 / (top + 3))
    functional = math.nan
    for order in range(top, target - 1, -2):
        if order < top:
            at_zero = abs(hermite_coefficients(order)[0]) / _ROOT_TWO_PI
            g = (2 * at_zero / (n * functional)) ** (1 / (order + 3))
        summed = (-1) ** (order // 2) * hermite_sum(products, step / g, order, 4 + order)
        functional = summed / (_ROOT_TWO_PI * g ** (order + 1) * total**2)
        if not functional > 0:
            raise ValueError("'x' is too tied or too sparse for a plug-in bandwidth")
    if step > (4 + target) * g:
        warn(_COARSE_GRID)
    return scale, n * float(functional)


def _end_rounds_inside(
    sample: ScannedSample, scale: float, sd: float, low: float, high: float, size: int
) -> bool:
    """Whether R's rounding puts a value at the upper end on the grid, as it does once in 30 times.

    That hangs on the last bits of the mean and sd, which R sums in extended precision.
    """
    if sample.high < high:
        return False
    mean = float(_precise_sum(sample.x, None) / sample.n)
    if scale == sd and 1e-140 < sd < 1e140:
        scale = math.sqrt(_precise_sum(sample.x, mean) / (sample.n - 1))
    length = (high - mean) / scale - (low - mean) / scale
    return length > 0 and length / (length / (size - 1)) + 1 < size


def _precise_sum(x: Floats, centre: float | None) -> np.longdouble:
    """The sum of `x`, or of its squares about a `centre`, to well within a double's last bit.

    Past the first few thousand values, short runs are summed in doubles: their errors cancel.
    """
    split = len(x) - max(len(x) - _ALL_EXTENDED, 0) // _RUN * _RUN
    head, runs = x[:split].astype(np.longdouble), x[split:].reshape(-1, _RUN)
    total: np.longdouble = head.sum() if centre is None else np.square(head - centre).sum()
    if len(runs):
        sums, power = np.empty(len(runs)), 1 if centre is None else 2
        map_blocks(
            lambda a, b: row_sums(runs[a:b], centre or 0.0, power, sums[a:b]),
            len(runs),
            cost_each=_RUN / 3,
        )
        total += sums.sum(dtype=np.longdouble)
    return total
