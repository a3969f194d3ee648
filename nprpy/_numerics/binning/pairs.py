"""The distances between all pairs of observations, counted in bins."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.types import Floats
from nprpy._numerics.binning.gaps import MOST_BINS, ClosedLine
from nprpy._numerics.binning.grids import accumulate, convolve, hermite_sum, lag_products
from nprpy._numerics.binning.kernels import add_to_bins, workspace
from nprpy._numerics.binning.sample import ScannedSample
from nprpy._numerics.elementary import binary_unit

#: Up to this sample size bins are R's, whose bin around 0 is twice as wide as the rest. In larger
#: samples that bin would pass for a heap of ties, and drag the bandwidth down.
MOST_FOR_R_BINS = 10_000
_FINE_BINS = 150


class Pairs(NamedTuple):
    """How many ordered pairs of `n` observations lie each number of bins apart.

    Lengths are in a `unit` near the range, so that their powers neither overflow nor vanish.
    """

    products: Floats
    n: int
    width: float
    unit: float

    def sum(self, h: float, order: int) -> float:
        """Σ He(u)·e^(−u²/2) over all ordered pairs, equal ones too, with u = distance/h."""
        return hermite_sum(self.products, self.width / h, order)

    def is_heaped(self, h: float) -> bool:
        """Whether far more pairs are tied than are `h` apart, in the data's units."""
        # Linear binning puts some tied pairs one bin apart.
        lag = min(max(round(h / self.unit / self.width), 2), len(self.products) - 1)
        return bool(self.products[0] - self.n > 2 * self.products[lag])

    def given(self, value: float | None, name: str, default: float) -> float:
        """An argument that is a length, in the unit."""
        if value is None:
            return default
        least, most = 1e-30 * self.unit, 1e30 * self.unit
        return checks.number(value, name, above=0, at_least=least, at_most=most) / self.unit

    def search_range(self, lower: float | None, upper: float | None, top: float) -> list[float]:
        """The ends of a search in the unit, by default a tenth of `top` and `top`."""
        top /= self.unit
        ends = [self.given(lower, "lower", 0.1 * top), self.given(upper, "upper", top)]
        if ends[0] >= ends[1]:
            low, high = (end * self.unit for end in ends)
            raise ValueError(f"'lower' must be below 'upper', but they are {low:g} and {high:g}")
        return ends


def r_pairs(sample: ScannedSample, bins: int) -> Pairs:
    """The pairs in R's bins."""
    sample.require_varying()
    width = max(sample.span() * 1.01 / bins, 5e-324)
    return _counted(sample, width, bins, sample.n <= MOST_FOR_R_BINS)


def fine_pairs(ordered: Floats, h: float, reach: float, step: float) -> Pairs:
    """The pairs up to `reach` apart, in bins that are fine for bandwidths down to a tenth of `h`.

    Values that were rounded to a `step` count as spread evenly over it.
    """
    line = ClosedLine(ordered, reach / 2 + step)
    width = max(h / _FINE_BINS, line.length / MOST_BINS)
    parts = math.ceil(step / width)
    # Values on the lattice then fall in the middles of bins, where rounding cannot move them.
    width = step / parts if parts > 1 else width
    places = line.places + (width / 2 - line.places[0])
    pairs = _counted(ScannedSample(places, 0.0, line.length), width, 2 * MOST_BINS, False)
    if parts < 2:
        return pairs
    others = pairs.products[: int(reach / width) + 2 * parts] / 2
    others[0] = pairs.products[0] - pairs.n
    spread = convolve(np.r_[others[:0:-1], others], np.arange(parts, 0, -1) / parts**2)
    products = 2 * spread[len(others) - 1 :]
    products[0] = products[0] / 2 + pairs.n
    return pairs._replace(products=products)


def _counted(sample: ScannedSample, width: float, most: int, truncate: bool) -> Pairs:
    whole, unit = math.trunc if truncate else math.floor, binary_unit(sample.span())
    first, last = whole(sample.low / width), whole(sample.high / width)

    def add(start: int, stop: int, counts: Floats) -> None:
        add_to_bins(sample.x[start:stop], width, float(first), truncate, workspace(), counts)

    counts = accumulate(add, sample.n, (min(last - first, most) + 1,), 1)
    return Pairs(np.rint(lag_products(counts)), sample.n, width / unit, unit)
