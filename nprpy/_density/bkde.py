"""KernSmooth's binned density estimates, and its plug-in bandwidths for them."""

import math
from fractions import Fraction

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import require_times_like
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._numerics.binning.bandwidths import Pairs, fine_pairs, settled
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
from nprpy._numerics.binning.sample import (
    ScannedSample,
    bulk,
    finite_sample,
    refined_curve,
    rounding_step,
    varying_sample,
)
from nprpy._numerics.elementary import binary_unit, exact_mean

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
_R_GRID = 401
#: Above this sample size, one value more or less on the grid changes only the sixth digit.
_MOST_FOR_LAST_BITS = 200_000


def _shape(u: Floats, power: int | None) -> Floats:
    return np.exp(-0.5 * (u * u)) if power is None else np.maximum(1 - u * u, 0) ** power


def sampled_kernel(step: float, h: float, reach: float, most: int, power: int | None) -> Floats:
    """A normal or (1 − u²)^power kernel from lag 0 on, whose samples sum to 1/step."""
    lags = int(min(reach * h / step, most))
    if not lags:
        warn(_COARSE_GRID)
        return np.array([1 / step])
    half = _shape(np.arange(lags + 1.0) * (step / h), power)
    half *= 1 / step / (2 * half.sum() - 1)
    return half


@r_call("KernSmooth::bkde")
def bkde(
    x: Data,
    kernel: str = "normal",
    canonical: bool = False,
    bandwidth: float | None = None,
    gridsize: int | None = None,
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
        The normal's standard deviation, or the others' half-width. The default oversmooths,
        by the standard deviation of the data without their far outliers.
    gridsize : int, optional
        By default 401, or more where so few would put the curve 10% off.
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
        h = _CANONICAL[kernel] * (243 / (35 * sample.n)) ** 0.2 * bulk(sample).sd()
    else:
        sample, h = finite_sample(x, 1), factor * checks.number(bandwidth, "bandwidth", above=0)
    reach, power = (4, None) if kernel == "normal" else (1, _KERNELS.index(kernel) - 1)
    low, high = sample.low - reach * h, sample.high + reach * h
    if range_x is not None:
        require_times_like(x, range_x=range_x)
        low, high = interval(range_x, "range_x")
    size = _R_GRID if gridsize is None else grid_size(gridsize)
    step, outside = grid_step(low, high, size), beyond_grid(truncate)
    counts = bin_linearly(sample.x, None, low, high, size, outside)
    sd = h if power is None else h / math.sqrt(2 * power + 3)
    refine = gridsize is None and step > sd
    # A kernel within one step is a spike, whatever its width.
    half = sampled_kernel(step, h, reach, size, power) if not refine or step <= reach * h else None
    heights = counts / (step * sample.n) if half is None else convolve(counts, half / sample.n)
    curve = np.linspace(low, high, size), heights
    if refine:
        moved = sample.x.clip(low, high)
        masses = ((moved == sample.x) | (outside == "pile")) / sample.n
        curve = refined_curve(
            curve, moved, masses, lambda u: _shape(reach * u, power), reach * h, sd, False
        )
    return BinnedCurve(x=curve[0], y=curve[1])


@r_call("KernSmooth::bkfe")
def bkfe(
    x: Data,
    drv: int,
    bandwidth: float,
    gridsize: int = 401,
    range_x: Data | None = None,
    binned: bool = False,
    truncate: bool = True,
) -> float:
    """A binned estimate of the integral of f·f⁽ᵈʳᵛ⁾, for a density f, as KernSmooth's ``bkfe``.

    Parameters
    ----------
    x : array_like
        Finite numbers.
    drv : int
        The order of the derivative: even, and at most 12.
    bandwidth : float
        The normal kernel's standard deviation.
    gridsize, range_x, truncate
        As for `dpik`.
    binned : bool
        Whether `x` holds the counts on an even grid over `range_x`.

    Returns
    -------
    float

    References
    ----------
    Wand and Jones (1995), *Kernel Smoothing*, section 3.5.

    Examples
    --------
    >>> from nprpy import bkfe, data
    >>> round(bkfe(data("faithful").waiting, 0, 3), 3)
    0.025
    """
    if (order := checks.integer(drv, "drv", at_least=0, at_most=12)) % 2:
        raise ValueError(f"'drv' must be even, but is {order}: the odd functionals are all 0")
    g, sample = checks.number(bandwidth, "bandwidth", above=0), finite_sample(x)
    require_times_like(x, range_x=range_x)
    low, high = (sample.low, sample.high) if range_x is None else interval(range_x, "range_x")
    if counted := checks.flag(binned, "binned"):
        if range_x is None:
            raise ValueError("'range_x' must be given when 'x' is binned")
        checks.number(sample.low, "x", at_least=0)
        counts = sample.x
    else:
        counts = bin_linearly(sample.x, None, low, high, grid_size(gridsize), beyond_grid(truncate))
    if not (total := float(counts.sum())):
        raise ValueError("'range_x' holds none of 'x'")
    step = grid_step(low, high, len(counts))
    value = hermite_sum(lag_products(counts), step / g, order, 4 + order) / total**2
    if step > g / 3 and not counted and range_x is None and len(counts) >= _R_GRID:
        pairs = fine_pairs(np.sort(sample.x), 5 * g, 14 * g, 0.0)
        fine = pairs.sum(g / pairs.unit, order) / sample.n**2
        value = math.copysign(settled(abs(value), abs(fine)), fine)
    elif step > (4 + order) * g:
        warn(_COARSE_GRID)
    return value / _ROOT_TWO_PI * math.prod([1 / g] * (order + 1))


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

    Notes
    -----
    Far outliers and rounded data are met as in `bw_SJ`, unless `range_x` or a smaller `gridsize`
    is given.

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
    return factor * _plug_in(x, 4, scalest, level, gridsize, range_x, truncate)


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
    return _plug_in(x, 2, scalest, level, gridsize, range_x, truncate)


def _plug_in(
    x: Data,
    target: int,
    scalest: str,
    level: int,
    gridsize: int,
    range_x: Data | None,
    truncate: bool,
) -> float:
    """The canonical bandwidth from the functional of order 4, or a class's width from that of 2."""
    scalest = checks.option(scalest, "scalest", ("minim", "stdev", "iqr"))
    levels = checks.integer(level, "level", at_least=0, at_most=5)
    sample, size, outside = varying_sample(x), grid_size(gridsize), beyond_grid(truncate)
    require_times_like(x, range_x=range_x)
    low, high = (sample.low, sample.high) if range_x is None else interval(range_x, "range_x")
    n, sd = sample.n, math.inf if scalest == "iqr" else sample.sd()
    scale = sd if scalest == "stdev" else min(sd, sample.quantile_gap() / 1.349)
    adapts = range_x is None and size >= _R_GRID
    if not scale > (0 if adapts else 1e-30 * (high - low)):
        raise ValueError("the scale estimate is zero: 'x' is too tied; try scalest='stdev'")

    def answer(functional: float) -> float:
        return scale * math.pow((1 if target == 4 else 6) / (n * functional), 1 / (target + 1))

    if not levels:
        return answer((3 / 8 if target == 4 else 1 / 4) / math.sqrt(math.pi))
    step, h, coarse = grid_step(low, high, size) / scale, 0.0, True
    # A bandwidth resolves only the rounding if this many of it are less than the step.
    resolution = 2 * _CANONICAL["normal"] if target == 4 else 1.0
    if step < 10 or not adapts:
        keep_end = outside == "drop" and _end_rounds_inside(sample, scale, sd, low, high, size)
        counts = bin_linearly(sample.x, None, low, high, size, outside, keep_end)
        if not (total := float(counts.sum())):
            raise ValueError("'range_x' holds none of 'x'")
        pairs = Pairs(lag_products(counts), n, step, scale)
        functional, g = _staged(pairs.products, step, total, n, target, levels)
        h, coarse = answer(functional), step > g / 2
        if not adapts and step > (4 + target) * g:
            warn(_COARSE_GRID)
        if not adapts or not (coarse or pairs.is_heaped(resolution * h / 2)):
            return h
    rounding = rounding_step(ordered := np.sort(sample.x))
    if not coarse and resolution * h >= rounding:
        return h
    pairs = fine_pairs(ordered, 2 * scale * n**-0.2, 14 * scale, rounding)
    functional = _staged(pairs.products, pairs.width * pairs.unit / scale, n, n, target, levels)[0]
    return settled(h, max(answer(functional), rounding / resolution))


def _staged(
    products: Floats, step: float, total: float, n: int, target: int, levels: int
) -> tuple[float, float]:
    """|ψ| of the order `target` for data of scale 1, and the pilot bandwidth that gave it."""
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
    return float(functional), float(g)


def _end_rounds_inside(
    sample: ScannedSample, scale: float, sd: float, low: float, high: float, size: int
) -> bool:
    """Whether R's rounding puts a value at the upper end on the grid, as it does once in 30 times.

    That hangs on the last bits of the mean and sd, which R sums in extended precision.
    """
    if sample.high < high or sample.n > _MOST_FOR_LAST_BITS:
        return False
    mean = exact_mean(sample.x)
    if scale == sd and 1e-140 < sd < 1e140:
        scale = math.sqrt(_exact_variance(sample.x, mean))
    length = (high - mean) / scale - (low - mean) / scale
    return length > 0 and length / (length / (size - 1)) + 1 < size


def _exact_variance(x: Floats, mean: float) -> float:
    """The variance about `mean`, to the last bit.

    The coarse parts of the deviations have so few bits that their squares sum without rounding.
    """
    offset = binary_unit(math.sqrt(np.square(x - mean).sum())) * 2.0**28
    deviations = x - mean
    moved = deviations - x
    lost = (x - (deviations - moved)) - (mean + moved)
    coarse = deviations + offset - offset
    rest = (deviations - coarse + lost) * (deviations + coarse)
    return float((Fraction(np.square(coarse).sum()) + Fraction(rest.sum())) / (len(x) - 1))
