"""Means over bins."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core.checks import for_kernel
from nprpy._core.kernel import kernel
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._smooth.exact.groups import Groups, group, with_weight

# Keeps a value that lies on an edge, but for rounding, in the bin that starts there.
_EDGE = 1e-10
_MOST_BINS = 2.0**52


class Bins(NamedTuple):
    """Equal bins, numbered from the one that starts at `origin`. `bins_over` makes them."""

    origin: float
    h: float
    #: The first and the last that hold data.
    first: int
    last: int

    def numbers(self, x: Floats) -> Floats:
        """The number of the bin of each value within the range of the data."""
        numbers = np.empty(x.shape)
        _number(for_kernel(x).ravel(), self.origin, self.h, 0, self.last, numbers.ravel())
        return numbers

    def groups(self, x: Floats) -> Groups:
        """The observations grouped by bin, without sorting. A group's x is its bin's number."""
        if self.last - self.first > len(x):
            return group(self.numbers(x)[:, None])
        x, member = for_kernel(x), np.empty(len(x), np.int64)
        map_blocks(lambda a, b: _number(x[a:b], *self, member[a:b]), len(x), cost_each=1)
        counts = np.bincount(member)
        filled = counts.nonzero()[0]
        if len(filled) < len(counts):
            places = np.empty(len(counts), np.int64)
            places[filled] = np.arange(len(filled))
            member = places[member]
        row = np.add(filled[None, :], self.first, dtype=np.float64)
        return Groups(row.T, row, row, counts[filled].astype(np.float64), member, None, row[:, 0])


@kernel
def _number(x: Floats, origin: float, h: float, first: int, last: int, out: Floats | Ints) -> None:
    """Number each value's bin, counting from the `first`."""
    for i in range(len(x)):
        number = np.floor((x[i] - origin) / h + _EDGE)
        out[i] = (last if number > last else number) - first


def bins_over(low: float, high: float, h: float, origin: float) -> Bins:
    """The bins for data from `low` to `high`."""
    lowest, highest = (low - origin) / h, (high - origin) / h
    if not max(-lowest, highest) < _MOST_BINS:
        raise ValueError(
            f"'h' is {h:g}, which is too small to number the bins between 'origin' and 'x'"
        )
    first = math.floor(lowest + _EDGE)
    return Bins(origin, h, first, max(math.ceil(highest - _EDGE) - 1, first))


class BinMeans:
    """The regressogram of a vector `x`, with the methods of `LocalFits`."""

    continuous = False

    def __init__(self, x: Floats, h: float, origin: float, weights: Floats | None) -> None:
        x = with_weight(x, weights)
        self.bins = bins_over(x.item(x.argmin()), x.item(x.argmax()), h, origin)
        self.groups = self.bins.groups(x).weighted(weights)

    def labels(self, points: Floats) -> Floats:
        """The number of each point's bin; infinite beyond the last."""
        bins = self.bins
        with np.errstate(over="ignore"):
            beyond = (points - bins.origin) / bins.h > bins.last + 1 + _EDGE
            return np.where(beyond, np.inf, bins.numbers(points))

    def fit(self, points: Floats, responses: Floats, derivative: tuple[int, ...] = ()) -> Floats:
        """Two rows: the fit, and the leverage that an observation there has."""
        counts = self.groups.counts
        return self._at(points, np.array([responses / counts, 1 / counts]))

    def variances(self, points: Floats, noise: Floats) -> Floats:
        """Σ noise·ℓ(x)²."""
        return self._at(points, noise / self.groups.counts**2)

    def rows(self, points: Floats) -> Floats:
        """ℓ(x) over the observations' weights, a row per point."""
        shares = self._at(points, 1 / self.groups.counts)[:, None]
        return np.asarray((self.labels(points) == self.groups.spread(self.groups.raw[0])) * shares)

    def _at(self, points: Floats, values: Floats) -> Floats:
        """The values, given by group along the last axis, at each point; NaN in an empty bin."""
        if points is self.groups.x:
            return values
        numbers, filled = self.labels(points)[:, 0], self.groups.raw[0]
        position = np.minimum(filled.searchsorted(numbers), len(filled) - 1)
        return np.where(filled[position] == numbers, values[..., position], np.nan)
