"""A sample's range and spread, and the outliers and gaps that an even grid serves badly."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._numerics.binning.grids import GAUSSIAN_REACH, bin_linearly, convolve
from nprpy._numerics.binning.kernels import extremes, mean_and_squares
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.selection import order_statistics

_WIDEST = 1e300

#: R's shortcuts stand while they are within this share of what they are for.
SHORTCUT_ERROR = 0.1
MOST_BINS = 2**22
_MOST_EVEN_POINTS, _MOST_AXIS_POINTS = 2**17, 600
#: A far outlier is so many IQRs beyond a quartile. They matter if they multiply the sd by so much.
_FENCE, _INFLATION, _FEWEST_FOR_FENCES = 10, 1.5, 10


class ScannedSample(NamedTuple):
    """Observations with their extremes, which are NaN if one of them is."""

    x: Floats
    low: float
    high: float

    @property
    def n(self) -> int:
        return len(self.x)

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    def require_varying(self) -> None:
        """Raise if no bandwidth can be chosen for the sample, because it is constant."""
        if self.low == self.high:
            raise ValueError("'x' is constant, so no bandwidth can be chosen for it")

    def span(self) -> float:
        """The length of the range."""
        if not (span := self.high - self.low) < _WIDEST:
            raise ValueError(f"the range of the data must be below {_WIDEST:g}; rescale them")
        return span

    def sd(self) -> float:
        """The standard deviation, of two or more finite values."""
        x, low, unit = self.x, self.low, binary_unit(self.span())
        parts = map_blocks(
            lambda a, b: (b - a, *mean_and_squares(x[a:b], low, 1 / unit)), len(x), cost_each=0.5
        )
        squares = parts[0][2]
        if len(parts) > 1:
            mean = math.fsum(count * own for count, own, _ in parts) / len(x)
            squares = math.fsum(within + count * (own - mean) ** 2 for count, own, within in parts)
        return unit * math.sqrt(squares / (len(x) - 1))

    def quantile_gap(self, share: float = 0.25, rounded: Callable[[float], float] = float) -> float:
        """The distance between type 7 quantiles `share` from each end: by default the IQR.

        It is that of the `rounded` data, since rounding keeps their order.
        """
        last = len(self.x) - 1
        first, second = share * last, (1 - share) * last
        ranks = (int(first), math.ceil(first), int(second), math.ceil(second))
        a, b, c, d = map(rounded, order_statistics(self.x, ranks))
        p, q = first % 1, second % 1
        return (c if c == d else (1 - q) * c + q * d) - (a if a == b else (1 - p) * a + p * b)


def scan(x: Floats) -> ScannedSample:
    """A vector with its extremes."""
    if not len(x):
        return ScannedSample(x, 0.0, 0.0)
    low, high, odd_low, odd_high = pair_extremes(x)
    return ScannedSample(x, min(low, odd_low), max(high, odd_high))


def pair_extremes(x: Floats) -> tuple[float, float, float, float]:
    """`extremes`, on several threads if there are many values."""
    count = (len(x) + 1) // 2
    parts = map_blocks(lambda a, b: extremes(x[2 * a : 2 * b]), count, cost_each=1)
    return parts[0] if len(parts) == 1 else extremes(np.array(parts)[:, [0, 2, 1, 3]].ravel())


def finite_sample(x: Data, at_least: int = 2, name: str = "x") -> ScannedSample:
    """An argument that must hold so many numbers, all finite."""
    sample = scan(checks.numeric_vector(x, name, allow="any"))
    if not sample.is_finite:
        checks.require_finite(sample.x, name)
    if sample.n < at_least:
        raise ValueError(f"{name!r} needs at least {at_least} data points, but has {sample.n}")
    return sample


def varying_sample(x: Data) -> ScannedSample:
    """The argument `x` of a bandwidth selector that needs the data to vary."""
    sample = finite_sample(x)
    sample.require_varying()
    return sample


class ClosedLine:
    """Sorted values, with each gap cut down to twice a `reach`, and that reach free at each end.

    No kernel reaches across a wide gap. So closing it changes no sum, and leaves a line that is
    short enough for fine bins.
    """

    def __init__(self, ordered: Floats, reach: float) -> None:
        gaps = np.diff(ordered, prepend=-np.inf)
        self.places = np.cumsum(np.minimum(gaps, 2 * reach)) - reach
        self.length = float(self.places[-1]) + reach
        firsts = np.flatnonzero(gaps > 2 * reach)
        self._values, self._starts, self._reach = ordered[firsts], self.places[firsts], reach
        self._edges = np.r_[ordered[firsts[1:] - 1] + reach, ordered[firsts[1:]] - reach]

    def closed(self, values: Floats) -> Floats:
        """The places of some values. Those in a gap go to its middle."""
        run = np.maximum(self._values.searchsorted(values + self._reach, "right") - 1, 0)
        ends = np.append(self._starts[1:] - self._reach, self.length)
        return np.asarray(np.clip(values - self._values[run] + self._starts[run], 0, ends[run]))

    def opened(self, places: Floats) -> Floats:
        """The values at some places, and at the edges of the gaps, where the kernels have ended."""
        run = np.maximum(self._starts.searchsorted(places + self._reach, "right") - 1, 0)
        values = self._values[run] + (places - self._starts[run])
        return np.sort(np.r_[values, self._edges])


def rough_quartiles(x: Floats) -> tuple[float, float]:
    """The quartiles of about a thousand of the values."""
    some = np.ascontiguousarray(x[:: len(x) // 1000 + 1])
    first, third = order_statistics(some, (len(some) // 4, len(some) - 1 - len(some) // 4))
    return first, third


def bulk(sample: ScannedSample) -> ScannedSample:
    """The sample without its far outliers, if they dominate its sd; otherwise the sample itself."""
    if sample.n < _FEWEST_FOR_FENCES:
        return sample
    first, third = rough_quartiles(sample.x)
    low, high = first - _FENCE * (third - first), third + _FENCE * (third - first)
    if first == third or (low <= sample.low and sample.high <= high):
        return sample
    rest = scan(sample.x[(sample.x >= low) & (sample.x <= high)])
    return rest if sample.sd() > _INFLATION * rest.sd() else sample


def rounding_step(ordered: Floats) -> float:
    """The step to which sorted values were rounded, or 0 if they were not."""
    firsts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    counts = np.diff(firsts, append=len(ordered))
    if len(firsts) < 2 or 2 * counts[counts > 1].sum() <= len(ordered):
        return 0.0
    gaps = np.diff(ordered[firsts], prepend=-np.inf, append=np.inf)
    nearest = np.repeat(np.minimum(gaps[:-1], gaps[1:]), counts)
    short, typical = np.quantile(nearest, [0.25, 0.5])
    # Values that were repeated, as in a resample, lie at random: for them this ratio is 0.4.
    return float(typical) if short > 0.6 * typical else 0.0


def without_heaps(ordered: Floats) -> Floats:
    """Sorted values, with none repeated far more often than both of its neighbours."""
    values, counts = np.unique(ordered, return_counts=True)
    padded = np.pad(counts, 1)
    beside = np.maximum(padded[:-2], padded[2:])
    return np.repeat(values, np.where(counts > 2 * beside + 3, beside, counts))


def refined_curve(
    coarse: tuple[Floats, Floats],
    x: Floats,
    masses: Floats,
    shape: Callable[[Floats], Floats],
    support: float,
    sd: float,
    keep_grid: bool,
) -> tuple[Floats, Floats]:
    """A `coarse` density curve if it is near the one from fine bins, and otherwise that one.

    The kernel has a `shape` on [0, 1], which is stretched to its `support`, and an `sd`.
    """
    grid, first, last = coarse[0], coarse[0][0], coarse[0][-1]
    near = np.flatnonzero((x >= first - support) & (x <= last + support))
    if not len(near):
        return coarse
    near = near[np.argsort(x[near])]
    line = ClosedLine(x[near], support + sd)
    size = math.ceil(min(12 * line.length / sd, MOST_BINS))
    places, step = np.linspace(0, line.length, size, retstep=True)
    if step > sd:
        warn("the bins are wider than the bandwidth, so the estimate is unreliable; raise it")
    half = shape(np.arange(0, 1, step / support))
    counts = bin_linearly(line.places, masses[near], 0, line.length, size, "share")
    heights = convolve(counts, half / (step * (2 * half.sum() - half[0])))
    if not keep_grid:
        if (points := 4 * (last - first) / sd) <= _MOST_EVEN_POINTS:
            grid = np.linspace(first, last, max(math.ceil(points), len(grid)))
        else:
            grid = np.unique(np.r_[first, line.opened(places[::3]).clip(first, last), last])
    fine = np.interp(line.closed(grid), places, heights)
    error = np.abs(np.interp(grid, *coarse) - fine).max()
    return coarse if error <= SHORTCUT_ERROR * heights.max() else (grid, fine)


def steps_over(x: Floats, sd: float, step: float) -> bool:
    """Whether a grid's `step` is too long both for a kernel and for the middle half of `x`."""
    if step <= 2 * sd:
        return False
    first, third = rough_quartiles(x)
    return step > third - first


def covering_axis(x: Floats, sd: float, low: float, high: float) -> Floats:
    """A grid from `low` to `high` that resolves kernels of some `sd`, but skips the gaps in `x`.

    If that takes too many points, it stops short of the outermost values.
    """
    ordered, cut, reach = np.sort(x.clip(low, high)), 0, GAUSSIAN_REACH * sd
    while (line := ClosedLine(ordered[cut : len(x) - cut], reach)).length > sd * _MOST_AXIS_POINTS:
        if cut > len(x) // 50:
            break
        cut = 2 * cut + 1
    size = min(math.ceil(3 * line.length / sd), _MOST_AXIS_POINTS)
    axis = np.unique(line.opened(np.linspace(0, line.length, size)).clip(low, high))
    return axis if len(axis) > 1 else np.array([low, high])
