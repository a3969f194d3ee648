"""The choice of a bandwidth by cross-validation."""

from collections.abc import Callable

import numpy as np

from nprpy._core.sums.bandwidth import Search, extent, geometric_grid, typical_spacing
from nprpy._core.types import Floats
from nprpy._smooth.exact.bins import BinMeans
from nprpy._smooth.exact.groups import Groups
from nprpy._smooth.exact.local import LocalFits

# An observation with more leverage is predicted by the overall mean. Otherwise one isolated x
# would rule out every good bandwidth.
_HIGHEST_LEVERAGE = 0.99
_GRID_RATIO, _MOST_CANDIDATES = 1.35, 28
# With more distinct values than this, the narrowest bandwidths are tried only if the score leads
# there.
_FULLY_SEARCHED = 10_000


def scorer(
    groups: Groups, y: Floats, criterion: str, fits: Callable[[float], LocalFits | BinMeans]
) -> Callable[[float], float]:
    """The CV or GCV score as a function of h, for a response whose mean is zero."""
    n, counts, totals = len(y), groups.counts, groups.totals(y)
    means = totals / counts
    within = groups.totals((y - groups.spread(means)) ** 2)
    about_mean = within + counts * means**2

    def score(h: float) -> float:
        squares, leverages, _ = fits(h).fit(groups.x, totals)
        squares -= means
        squares *= squares
        squares *= counts
        squares += within
        isolated = np.flatnonzero(~(leverages <= _HIGHEST_LEVERAGE))
        squares[isolated] = leverages[isolated] = 0.0
        if criterion == "cv":
            leverages -= 1
            leverages *= leverages
            squares /= leverages
        elif others := n - counts[isolated].sum():
            squares /= (1 - (leverages * counts).sum() / others) ** 2
        return float(squares.sum() + about_mean[isolated].sum()) / n

    return score


def automatic_bandwidth(search: Search, groups: Groups, stretch: float) -> float:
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
    while (best := widest_best(search.over(grid))) == 0 and grid[0] / _GRID_RATIO > narrowest:
        grid = np.concatenate([[grid[0] / _GRID_RATIO], grid])
    return search.refine(grid, best)


def widest_best(scores: Floats) -> int:
    """The position of the lowest score; among scores equal but for rounding, the last."""
    return int(np.flatnonzero(scores <= scores.min() + 1e-20 * scores.max())[-1])
