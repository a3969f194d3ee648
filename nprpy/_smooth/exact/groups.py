"""The design, sorted for the kernels, with tied observations merged."""

from typing import NamedTuple

import numpy as np

from nprpy._core.checks import for_kernel
from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.sorting import sort_with_order
from nprpy._numerics.sums.bandwidth import whiten

# A coarse copy of the design has bins of at most this many bandwidths, and at least so many bins.
_COARSE_WIDTH = 1 / 64
_FEWEST_COARSE_BINS = 2048


class Groups(NamedTuple):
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

    def weighted(self, weights: Floats | None) -> "Groups":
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

    def coarsened(self, h: float) -> "Groups":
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


def group(x: Floats, H: Floats | None = None) -> Groups:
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
    return Groups(ordered, raw, columns, counts, member, H, x[0])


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
