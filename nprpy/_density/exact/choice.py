"""The choice of a density's bandwidth by least-squares cross-validation.

Ties send the score to −∞ as h → 0, so the global minimum cannot be relied on.
"""

import math

import numpy as np

from nprpy._core.messages import progress, warn
from nprpy._core.types import Floats
from nprpy._density.exact.sums import Lumps
from nprpy._graphics.estimates import Scores
from nprpy._numerics.sums.bandwidth import Search, extent, geometric_grid, typical_spacing

_GRID_RATIO, _MOST_CANDIDATES = 1.2, 300
# How many steps of the grid are scored below the chosen bandwidth, to show the curve's shape.
_STEPS_BEYOND = 12


def choose_bandwidth(lumps: Lumps, given: Floats | None) -> Scores:
    """The scores of the `given` bandwidths, or of a search, and the best of them."""
    x = lumps.columns.T
    n, d = x.shape
    distinct = np.unique(x, axis=0) if d > 1 else x[np.diff(x[:, 0], prepend=-np.inf) > 0]
    if len(distinct) < 2:
        raise ValueError("'h' cannot be chosen, because all values of 'x' are the same")
    unit = extent(x)  # scores are compared in these units, where they cannot overflow
    search = Search(lambda h: lumps.scaled_cv(h) * _power(unit / h, d))
    if given is None:
        best = _largest_local_minimiser(search, lumps, typical_spacing(distinct), unit)
        tried, values = search.curve()
    else:
        tried, values = given, search.over(given)
        grid, scores = search.curve()
        dips = _dips(scores)
        best = float(grid[scores.argmin()])
        if len(distinct) < n and best == grid[0] and dips:
            best = float(grid[dips[-1]])
    return Scores(h=tried, values=values * _power(1 / unit, d), best=best, criterion="cv")


def _power(base: float, d: int) -> float:
    return math.prod([base] * d)  # overflows to infinity, where ** would raise


def _dips(scores: Floats) -> list[int]:
    """The positions of the local minima."""
    inner = scores[1:-1]
    return [int(j) + 1 for j in np.flatnonzero((inner <= scores[:-2]) & (inner < scores[2:]))]


def _largest_local_minimiser(search: Search, lumps: Lumps, spacing: float, unit: float) -> float:
    stretch = lumps.shape.stretch * (1.5 if lumps.order == 4 else 1.0)
    width = lumps.upper - lumps.lower
    widest = min(2 * stretch * unit, width)
    grid = geometric_grid(stretch * spacing / 4, widest, _GRID_RATIO, _MOST_CANDIDATES)
    best, scores = 0, np.full(len(grid), np.nan)
    for j in progress(range(len(grid) - 1, -1, -1), "bandwidths"):
        scores[j] = search(float(grid[j]))
        if best and j <= best - _STEPS_BEYOND:
            break
        if not best and j + 2 < len(grid) and scores[j] >= scores[j + 1] < scores[j + 2]:
            best = j + 1
    # Between two mirrors the score levels off, at that of the uniform density.
    if widest == width and scores[-1] <= scores[best or -2]:
        if not best:
            warn("the CV score has no local minimum: it falls as h grows, so the widest h is used")
        return widest
    if best:
        return search.refine(grid, best)
    scaled, (total, own, pairs) = lumps.columns / unit, lumps.mass_totals()
    d, n = len(scaled), total**2 / own  # Kish's effective sample size
    scaled -= np.average(scaled, 1, lumps.masses, keepdims=True)
    spread = unit * math.sqrt(np.average(scaled**2, 1, lumps.masses).mean() * total**2 / pairs)
    warn(
        "the CV score has no local minimum: it falls as h shrinks, as it does with many ties, so "
        "the normal reference bandwidth is used"
    )
    return min(stretch * spread * math.pow(4 / (d + 2) / n, 1 / (d + 4)), widest)
