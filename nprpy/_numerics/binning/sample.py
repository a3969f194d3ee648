"""The range and spread of a sample, in as few passes as they can take."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._numerics.binning.kernels import extremes, mean_and_squares
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.selection import order_statistics

_WIDEST = 1e300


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
