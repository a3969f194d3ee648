"""Means over bins."""

import math

import numpy as np

from nprpy._core.types import Floats, Ints
from nprpy._smooth.exact.groups import Groups

# Keeps a value that lies on an edge, but for rounding, in the bin that starts there.
_EDGE = 1e-10
_MOST_BINS = 2.0**52


class BinMeans:
    """The regressogram of one design and width, with the methods of `LocalFits`."""

    continuous = False

    def __init__(self, groups: Groups, h: float, origin: float) -> None:
        self.groups, self.h, self.origin = groups, h, origin
        x = groups.raw[0]
        self.lowest, self.highest = (float(x[0]) - origin) / h, (float(x[-1]) - origin) / h
        if not max(-self.lowest, self.highest) < _MOST_BINS:
            raise ValueError(
                f"'h' is {h:g}, which is too small to number the bins between 'origin' and 'x'"
            )
        numbers = self.labels(groups.x)[:, 0]
        self.starts = np.flatnonzero(np.concatenate([[True], numbers[1:] != numbers[:-1]]))
        #: The numbers of the bins that hold data.
        self.numbers = numbers[self.starts]
        self.counts = self._totals(groups.counts)

    def labels(self, points: Floats) -> Floats:
        """The number of each point's bin, as a column."""
        with np.errstate(over="ignore"):
            position = (points - self.origin) / self.h
        numbers = np.floor(position + _EDGE)
        last = max(math.ceil(self.highest - _EDGE) - 1, math.floor(self.lowest + _EDGE))
        return np.minimum(numbers, last, out=numbers, where=position <= last + 1 + _EDGE)

    def fit(self, points: Floats, responses: Floats, derivative: tuple[int, ...] = ()) -> Floats:
        """Three rows: the fit, the leverage that an observation there has, and ‖ℓ(x)‖²."""
        table = np.array([self._totals(responses), *np.ones((2, len(self.counts)))]) / self.counts
        if points is self.groups.x:
            return np.repeat(table[:, :-1], np.diff(self.starts, append=len(points)), axis=1)
        return np.asarray(table[:, self._find(points)])

    def variances(self, points: Floats, noise: Floats) -> Floats:
        """Σ noise·ℓ(x)²."""
        return (self._totals(noise) / self.counts**2)[self._find(points)]

    def rows(self, points: Floats) -> Floats:
        """The weight of an observation of each group, a row per point."""
        bins = self._find(points)[:, None]
        return np.asarray((bins == self._find(self.groups.x)) / self.counts[bins])

    def _totals(self, values: Floats) -> Floats:
        """The sum over each bin that holds data, and then a NaN for all the others."""
        return np.append(np.add.reduceat(values, self.starts), np.nan)

    def _find(self, points: Floats) -> Ints:
        numbers = self.labels(points)[:, 0]
        position = np.minimum(self.numbers.searchsorted(numbers), len(self.numbers) - 1)
        return np.where(self.numbers[position] == numbers, position, len(self.numbers))
