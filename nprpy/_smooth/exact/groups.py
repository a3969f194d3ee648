"""The design, sorted for the kernels, with tied observations merged."""

from typing import NamedTuple

import numpy as np

from nprpy._core.sorting import sort_with_order, take
from nprpy._core.sums.bandwidth import whiten
from nprpy._core.types import Floats, Ints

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
    counts: Floats
    #: The group of each observation.
    member: Ints
    #: The bandwidth matrix that turns `raw` into `columns`, and the origin of the latter.
    H: Floats | None
    origin: Floats

    def totals(self, values: Floats) -> Floats:
        """The sum over each group of a value per observation."""
        return np.asarray(np.bincount(self.member, values, len(self.counts)), dtype=np.float64)

    def spread(self, values: Floats) -> Floats:
        """A value per group as a value per observation."""
        return take(values, self.member)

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


def group(x: Floats, H: Floats | None = None) -> Groups:
    """The groups of an n × d design."""
    n, d = x.shape
    first = np.ones(n, dtype=bool)
    if d == 1:
        values, order = sort_with_order(x[:, 0])
        np.not_equal(values[1:], values[:-1], out=first[1:])
        ordered = values[:, None]
    else:
        order = np.lexsort((*x.T, whiten(x, H, x[0])[:, 0]))
        ordered = x[order]
        first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    member = np.empty(n, dtype=np.int64)
    if first.all():
        member[order], counts = np.arange(n), np.ones(n)
    else:
        member[order] = np.cumsum(first) - 1
        ordered, counts = ordered[first], np.diff(np.flatnonzero(first), append=n).astype(float)
    raw = np.ascontiguousarray(ordered.T)
    columns = raw if H is None else np.ascontiguousarray(whiten(ordered, H, x[0]).T)
    return Groups(ordered, raw, columns, counts, member, H, x[0])
