"""A method's fits to one design at any bandwidth, and the choice among those by CV or GCV."""

import functools
import math

import numpy as np

from nprpy._core.types import Floats
from nprpy._graphics.estimates import Scores
from nprpy._numerics.sums.settings import (
    SHAPES,
    BandwidthSearch,
    extent,
    geometric_grid,
    relative_weights,
    typical_spacing,
)
from nprpy._smooth.exact.groups import BinMeans, DistinctRows, group, with_weight
from nprpy._smooth.exact.local import LocalFits

# An observation with more leverage is predicted by the overall mean. Otherwise one isolated x
# would rule out every good bandwidth.
_HIGHEST_LEVERAGE = 0.99
_GRID_RATIO, _MOST_CANDIDATES = 1.35, 28
# With more distinct values than this, the narrowest bandwidths are tried only if the score leads
# there.
_FULLY_SEARCHED = 10_000


class Engine:
    """What computes a method's fits to one design, at any bandwidth."""

    def __init__(
        self,
        method: str,
        x: Floats,
        kernel: str,
        deg: int,
        H: Floats | None,
        origin: float | None,
        weights: Floats | None,
    ) -> None:
        self.method, self.x, self.shape, self.deg = method, x, SHAPES[kernel], deg
        self.H, self.origin = H if x.shape[1] > 1 else None, origin
        self.weights = relative_weights(weights)

    @functools.cached_property
    def groups(self) -> DistinctRows:
        """The distinct rows of x."""
        return group(with_weight(self.x, self.weights), self.H).weighted(self.weights)

    def fits(self, h: float | None) -> LocalFits | BinMeans:
        """`h` is None if the bandwidth is a matrix."""
        h = h or 1.0
        if self.origin is not None:
            return BinMeans(self.x[:, 0], h, self.origin, self.weights)
        if self.method == "local_average":
            h = math.nextafter(h / 2, math.inf)  # the boxcar is open, and this window is closed
        return LocalFits(self.groups, h, self.shape, self.deg)

    @property
    def stretch(self) -> float:
        """The bandwidth that smooths about as much as a Gaussian one of 1."""
        full_width = self.method in ("regressogram", "local_average")
        return self.shape.stretch * (2 if full_width else 1)


def choose_bandwidth(engine: Engine, y: Floats, given: Floats | None, criterion: str) -> Scores:
    """The scores of the `given` bandwidths, or of a search, and the best of them."""
    weights = engine.weights
    centred = y - np.average(y, weights=weights)
    if weights is not None:
        centred[weights == 0] = 0.0
    unit = float(np.abs(centred).max()) or 1.0  # so that squares neither overflow nor underflow
    centred /= unit
    search = BandwidthSearch(
        _Scorer(engine, centred, criterion)
        if weights is None
        else lambda h: _weighted_score(engine, centred, weights, criterion, h)
    )
    if given is None:
        best = _automatic_bandwidth(search, engine.groups, engine.stretch)
        tried, values = search.curve()
    else:
        tried, values = given, search.over(given)
        order = np.argsort(given)
        best = float(given[order[_widest_best(values[order])]])
    return Scores(h=tried, values=values * unit * unit, best=best, criterion=criterion)


class _Scorer:
    """The CV or GCV score as a function of h, for a response whose mean is zero."""

    def __init__(self, engine: Engine, y: Floats, criterion: str) -> None:
        self.engine, self.y, self.criterion = engine, y, criterion
        self.groups: DistinctRows | None = None

    def _summarise(self, groups: DistinctRows) -> None:
        self.groups, self.totals = groups, groups.totals(self.y)
        self.means = self.totals / groups.counts
        self.within = groups.totals((self.y - groups.spread(self.means)) ** 2)

    def __call__(self, h: float) -> float:
        fits, n = self.engine.fits(h), len(self.y)
        if fits.groups is not self.groups:  # only bins change with h
            self._summarise(fits.groups)
        counts = fits.groups.counts
        squares, leverages = fits.fit(fits.groups.x, self.totals)
        squares -= self.means
        squares *= squares
        squares *= counts
        squares += self.within
        isolated = np.flatnonzero(~(leverages <= _HIGHEST_LEVERAGE))
        squares[isolated] = leverages[isolated] = 0.0
        if self.criterion == "cv":
            leverages -= 1
            leverages *= leverages
            squares /= leverages
        elif others := n - counts[isolated].sum():
            squares /= (1 - (leverages * counts).sum() / others) ** 2
        about_mean = self.within[isolated] + self.totals[isolated] * self.means[isolated]
        return float(squares.sum() + about_mean.sum()) / n


def _weighted_score(engine: Engine, y: Floats, weights: Floats, criterion: str, h: float) -> float:
    """`_Scorer` with weights, under which tied observations differ in leverage."""
    fits = engine.fits(h)
    groups = fits.groups
    values, leverages = (groups.spread(row) for row in fits.fit(groups.x, groups.totals(y)))
    leverages *= weights
    usable = (leverages <= _HIGHEST_LEVERAGE) & (weights > 0)
    leverages[~usable] = 0.0
    spare = 1 - (leverages if criterion == "cv" else leverages.sum() / max(usable.sum(), 1))
    return groups.mean(np.where(usable, (y - values) / spare, y) ** 2)


def _automatic_bandwidth(search: BandwidthSearch, groups: DistinctRows, stretch: float) -> float:
    """The best bandwidth from about the spacing of the data up to their range.

    `stretch` is the bandwidth that is comparable to a Gaussian one of 1.
    """
    distinct, d = groups.x.shape
    if distinct < 2:
        raise ValueError("'h' cannot be chosen, because all values of 'x' are the same")
    narrowest = stretch * typical_spacing(groups.x) / 2
    low = narrowest * max(distinct / _FULLY_SEARCHED, 1) ** (1 / d)
    grid = geometric_grid(low, stretch * extent(groups.x), _GRID_RATIO, _MOST_CANDIDATES)
    if d > 1:
        narrowest /= 16  # points that lie along a curve are closer than their spread suggests
    while (best := _widest_best(search.over(grid))) == 0 and grid[0] / _GRID_RATIO > narrowest:
        grid = np.concatenate([[grid[0] / _GRID_RATIO], grid])
    return search.refine(grid, best)


def _widest_best(scores: Floats) -> int:
    """The position of the lowest score; among scores equal but for rounding, the last."""
    return int(np.flatnonzero(scores <= scores.min() + 1e-20 * scores.max())[-1])
