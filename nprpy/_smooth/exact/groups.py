"""The observations in groups: of tied x for local fits, or by bin for the regressogram."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core.checks import for_kernel
from nprpy._core.kernel import kernel
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._numerics.sorting import sort_with_order
from nprpy._numerics.sums.settings import whiten

# A coarse copy of the design has bins of at most this many bandwidths, and at least so many bins.
_COARSE_WIDTH = 1 / 64
_FEWEST_COARSE_BINS = 2048
# Keeps a value that lies on an edge, but for rounding, in the bin that starts there.
_EDGE = 1e-10
_MOST_BINS = 2.0**52


class DistinctRows(NamedTuple):
    """The distinct rows of x."""

    #: The rows, in increasing order of the first of `columns`.
    x: Floats
    #: A row per coordinate: in the units of x, and in those in which distance is measured.
    raw: Floats
    columns: Floats
    #: The number of observations in each, or their total weight.
    counts: Floats
    #: The group of each observation; an arbitrary one if its weight is zero.
    member: Ints
    #: The bandwidth matrix that turns `raw` into `columns`, and the origin of the latter.
    H: Floats | None
    origin: Floats
    #: The weight of each observation, at most 1.
    weights: Floats | None = None

    def weighted(self, weights: Floats | None) -> "DistinctRows":
        """These groups of the observations that have weight, as groups of all observations."""
        if weights is None:
            return self
        member = np.zeros(len(weights), np.int64)
        member[weights > 0] = self.member
        counts = np.asarray(np.bincount(member, weights), np.float64)
        return self._replace(counts=counts, member=member, weights=weights)

    def weigh(self, values: Floats) -> Floats:
        """A value per observation times its weight. Without weight even NaN counts as 0."""
        if self.weights is None:
            return values
        return np.where(self.weights > 0, values, 0.0) * self.weights

    def mean(self, values: Floats) -> float:
        """The weighted mean of a value per observation."""
        total = len(values) if self.weights is None else float(self.counts.sum())
        return float(np.add.reduce(self.weigh(values))) / total

    def totals(self, values: Floats, level: float = 0.0) -> Floats:
        """The weighted sum over each group of a value per observation, each less a `level`."""
        if self.weights is not None:
            values, level = self.weigh(values - level), 0.0
        totals = np.zeros(len(self.counts))
        _add_by_group(self.member, for_kernel(values), level, totals)
        return totals

    def spread(self, values: Floats) -> Floats:
        """A value per group as a value per observation."""
        return values.take(self.member)

    def coarsened(self, h: float) -> "DistinctRows":
        """A single predictor with crowded values merged further, at their mean."""
        x, n = self.raw[0], len(self.counts)
        if n <= 4 * _FEWEST_COARSE_BINS:
            return self
        cell = np.floor((x - x[0]) / (h * _COARSE_WIDTH))
        first = np.concatenate([[True], cell[1:] != cell[:-1]])
        first[:: n // _FEWEST_COARSE_BINS] = True
        merged = np.cumsum(first) - 1
        counts = np.add.reduceat(self.counts, np.flatnonzero(first))
        means = x[first] + np.bincount(merged, (x - x[first][merged]) * self.counts) / counts
        row = means[None, :]
        return self._replace(
            x=row.T, raw=row, columns=row, counts=counts, member=merged[self.member]
        )


def with_weight(values: Floats, weights: Floats | None) -> Floats:
    """The rows whose weight is not zero."""
    return values if weights is None else values[weights > 0]


def group(x: Floats, H: Floats | None = None) -> DistinctRows:
    """The groups of an n × d design."""
    n, d = x.shape
    if d == 1:
        values, order = sort_with_order(x[:, 0])
        ordered = values[:, None]
    else:
        order = np.lexsort((*x.T, whiten(x, H, x[0])[:, 0]))
        ordered = x.take(order, axis=0)
    member, counts = np.empty(n, dtype=np.int64), np.empty(n)
    if (count := _merge_ties(ordered, order, member, counts)) < n:
        ordered, counts = ordered[:count].copy(), counts[:count].copy()
    raw = np.ascontiguousarray(ordered.T)
    columns = raw if H is None else np.ascontiguousarray(whiten(ordered, H, x[0]).T)
    return DistinctRows(ordered, raw, columns, counts, member, H, x[0])


@kernel
def _merge_ties(ordered: Floats, order: Ints, member: Ints, counts: Floats) -> int:
    """Move the distinct rows to the front, count each and return their number."""
    last, counts[0] = 0, 0.0
    for i in range(len(order)):
        differs = False
        for j in range(ordered.shape[1]):
            differs |= ordered[i, j] != ordered[last, j]
        last += differs
        for j in range(ordered.shape[1]):
            ordered[last, j] = ordered[i, j]
        counts[last] = 1.0 if differs else counts[last] + 1
        member[np.uint64(order[i])] = last
    return last + 1


@kernel
def _add_by_group(member: Ints, values: Floats, level: float, totals: Floats) -> None:
    for i in range(len(member)):
        totals[np.uint64(member[i])] += values[i] - level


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

    def groups(self, x: Floats) -> DistinctRows:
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
        return DistinctRows(
            row.T, row, row, counts[filled].astype(np.float64), member, None, row[:, 0]
        )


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
