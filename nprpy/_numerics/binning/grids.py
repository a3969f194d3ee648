"""Data on equally spaced grids, and the sums that binned estimates take over them."""

import functools
import math
from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd

from nprpy._core import checks, limits
from nprpy._core.result import Result
from nprpy._core.threads import map_blocks, map_tasks
from nprpy._core.types import Data, Floats, Ints
from nprpy._numerics.binning.kernels import (
    add_lag_products,
    add_to_cells,
    cells_to_grid,
    even_gaussian_sum,
    window_sums,
    workspace,
)

#: Standard deviations beyond which a normal density is lost in the rounding of its peak.
GAUSSIAN_REACH = 8.6

_UNWEIGHTED = np.empty(0)
_LANES = 8
_LONGEST_BLOCK = 5e7
_LONGEST_DIRECT_SUM = 500_000
_MOST_DIRECT_LAGS = 1100


class BinnedCurve(Result):
    """An estimate on a grid."""

    x: Floats
    y: Floats

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})


def accumulate(
    add: Callable[[int, int, Floats], object], count: int, shape: tuple[int, ...], cost_each: float
) -> Floats:
    """What `add(start, stop, out)` adds to zeros over `count` items of `cost_each` ns.

    Threads add to copies of their own, whose number depends on the size of the job alone.
    """
    cost = count * cost_each
    if cost < 400_000:
        add(0, count, total := np.zeros(shape))
        return total
    size = math.prod(shape)
    lanes = int(min(_LANES, cost // max(8 * size, 200_000), 2**22 // size)) or 1
    totals = [np.zeros(shape) for _ in range(lanes)]
    block = min(-(-count // lanes), int(_LONGEST_BLOCK / cost_each) + 1)
    for first in range(0, count, block * lanes):
        starts = list(zip(range(first, count, block), totals, strict=False))
        map_tasks(lambda job: add(job[0], min(job[0] + block, count), job[1]), starts, cost=cost)
    return functools.reduce(np.add, totals)


def grid_size(value: float, name: str = "gridsize", *, at_least: int = 2, copies: int = 16) -> int:
    """A number of grid points, of which so many `copies` must fit in memory."""
    size = checks.integer(value, name, at_least=at_least, truncate=True)
    limits.require_memory(copies * size, "a grid of so many points", f"lower {name!r}")
    return size


def grid_step(low: float, high: float, size: int, name: str = "range_x") -> float:
    """The spacing of a grid, which must be a usable number."""
    step = (high - low) / (size - 1)
    if not 1e-305 < step < math.inf:
        raise ValueError(
            f"the grid from {low:g} to {high:g} must have a positive, finite length; check "
            f"{name!r} and the bandwidth, or rescale the data"
        )
    return step


def interval(value: Data, name: str) -> tuple[float, float]:
    """An argument of two increasing numbers."""
    ends = checks.numeric_vector(value, name)
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError(f"{name!r} must be two increasing numbers, not {ends.tolist()[:4]}")
    return float(ends[0]), float(ends[1])


def beyond_grid(truncate: bool) -> Literal["drop", "pile"]:
    """What KernSmooth's argument `truncate` does with data outside the grid."""
    return "drop" if checks.flag(truncate, "truncate") else "pile"


def bin_linearly(
    x: Floats,
    weights: Floats | None,
    low: float,
    high: float,
    size: int,
    outside: Literal["share", "drop", "pile"],
    keep_end: bool | None = None,
) -> Floats:
    """Each weight shared between the two grid points around it, in proportion to nearness.

    Beyond the grid a weight gives the end point its share, is dropped, or is piled on that point.
    A value at `high` is dropped as rounding decides, unless `keep_end` does.
    """
    counts: Floats = _bin(x, weights, 1, low, high, size, outside, keep_end)[0]
    return counts


def bin_regression(
    x: Floats, y: Floats, low: float, high: float, size: int, truncate: bool
) -> tuple[Floats, Floats]:
    """The linearly binned counts, and sums of `y`."""
    both = _bin(x, y, 2, low, high, size, beyond_grid(truncate), True)
    return both[0], both[1]


def _bin(
    x: Floats,
    weights: Floats | None,
    rows: int,
    low: float,
    high: float,
    size: int,
    outside: str,
    keep_end: bool | None,
) -> Floats:
    step = grid_step(low, high, size)
    end = math.nan if keep_end is None or outside != "drop" else high
    masses = _UNWEIGHTED if weights is None else weights

    def add(start: int, stop: int, cells: Floats) -> None:
        add_to_cells(x[start:stop], masses[start:stop], low, step, end, workspace(), cells)

    cells, out = accumulate(add, len(x), (rows, 2 * size + 8), 0.5 + rows), np.empty((rows, size))
    cells_to_grid(cells, outside == "share", outside == "pile", bool(keep_end), out)
    return out


def sliding_sums(values: Floats, windows: Floats, at: Ints, out: Floats) -> None:
    """Fill the rows `at` of `out` with each window, of odd length, times the values around them."""
    reach = windows.shape[1] // 2
    padded = np.zeros(len(values) + 2 * reach)
    padded[reach : reach + len(values)] = values
    limits.require_time(windows.size * len(at), "the local sums", "lower 'gridsize'")
    cost = 0.15 * windows.size
    map_blocks(lambda a, b: window_sums(padded, windows, at[a:b], out), len(at), cost_each=cost)


def convolve(values: Floats, half: Floats) -> Floats:
    """Values that are not negative, smoothed by a symmetric kernel given from lag 0 on."""
    size, half = len(values), half[: len(values)]
    window = np.concatenate((half[:0:-1], half))
    if size * len(window) <= _LONGEST_DIRECT_SUM or len(window) < 200:
        sliding_sums(values, window[None], np.arange(size), out := np.empty((size, 1)))
        return out.ravel()
    length = _transform_length(size + len(half))
    first, second = map_tasks(lambda v: np.fft.rfft(v, length), (values, window), cost=20 * length)
    full = np.fft.irfft(np.multiply(first, second, first), length)
    return np.maximum(full[len(half) - 1 :][:size], 0)


def _transform_length(least: int) -> int:
    power = 1 << (least - 1).bit_length()
    return min(length for length in (power, power // 4 * 3, power // 8 * 5) if length >= least)


def lag_products(counts: Floats) -> Floats:
    """Σ cᵢcⱼ over all ordered pairs of bins at each distance."""
    if len(counts) <= _MOST_DIRECT_LAGS:
        add_lag_products(np.concatenate((counts, np.zeros(3))), products := np.zeros(len(counts)))
    else:
        length = _transform_length(2 * len(counts))
        spectrum = np.fft.rfft(counts, length)
        products = np.fft.irfft(spectrum * spectrum.conj(), length)[: len(counts)]
    products[1:] *= 2
    return products


def hermite_sum(products: Floats, step: float, order: int, reach: float = 14.0) -> float:
    """Σ products[k]·He(u)·e^(−u²/2) over u = k·step up to `reach`, for an even order up to 12."""
    count = int(min(reach / step, len(products) - 1)) + 1
    return even_gaussian_sum(products, count, min(step, 1e10), hermite_coefficients(order))


@functools.cache
def hermite_coefficients(order: int) -> Floats:
    """The probabilists' Hermite polynomial of an even order, in powers of u²."""
    powers = np.polynomial.hermite_e.herme2poly([0] * order + [1])[::2]
    return np.pad(powers, (0, 7 - len(powers)))
