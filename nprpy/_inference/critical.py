"""The multiple of the standard error that gives a band its coverage."""

import math

import numpy as np
import scipy

from nprpy._core.smoother import Smoother
from nprpy._core.types import Floats
from nprpy._numerics.tube import tube_critical_value

# Small samples have larger corners, and their rows are cheap.
_FIRST_ARCS, _FIRST_ARCS_IF_SMALL, _SMALL_SAMPLE = 48, 128, 5000
# In radians. Dividing a smooth arc lengthens it by a small multiple of its cube; one that grows
# more hides a corner, and is divided again.
_LONGEST_ARC = 0.3
_GROWTH, _NEGLIGIBLE = 0.2, 3e-6
# Corners are followed only for so many divisions, and while their number times n is this small.
# Windows of nearest neighbours have one at every observation, too fine to matter to the coverage.
_CORNER_DIVISIONS, _CORNER_BUDGET = 7, 600_000
# A turn that is not resolved after so many divisions, or within so many arcs, is a jump.
_MOST_DIVISIONS, _MOST_ARCS = 14, 2_000_000


def pointwise_value(alpha: float, df: float) -> float:
    """The c with P(|t| > c) = `alpha`."""
    if df == math.inf:
        return -float(scipy.special.ndtri(alpha / 2))
    return -float(scipy.special.stdtrit(df, alpha / 2))


def tube_value(length: float, level: float, df: float) -> float:
    """The c that holds along a path of the given length."""
    crit = tube_critical_value((length, 1.0), 1, level, df)
    return math.inf if math.isnan(crit) else crit  # next to no degrees of freedom


def sidak_value(count: int, level: float, df: float) -> float:
    """The c that holds at `count` points together, however they are correlated."""
    return pointwise_value(-math.expm1(math.log(level) / max(count, 1)), df)


def path_length(variances: Floats, covariances: Floats) -> float:
    """κ₀ through a row of estimates, from their variances and the covariances of neighbours."""
    deviations = np.sqrt(variances)
    with np.errstate(invalid="ignore", divide="ignore"):
        cosines = np.abs(covariances / deviations[1:] / deviations[:-1])
    # Across a point with no estimate, the path is taken to turn as far as it can.
    return float(np.arccos(np.nan_to_num(cosines).clip(max=1)).sum())


def curve_length(smoother: Smoother, noise: Floats) -> float | None:
    """κ₀, the length of the path of σ·ℓ(x) on the unit sphere; None if there is no such path.

    The angle between two of its points is the arc cosine of the correlation of their estimates.
    Arcs are divided until they are short and straight, so effort goes where the fit is flexible.
    """
    if smoother.x.shape[1] != 1 or not smoother.continuous:
        return None
    low, high = smoother.interval()
    starts, stops = np.array([low]), np.array([high])
    parts = np.array([_FIRST_ARCS_IF_SMALL if len(noise) <= _SMALL_SAMPLE else _FIRST_ARCS])
    angles, length = np.array([np.inf]), 0.0
    for division in range(_MOST_DIVISIONS):
        # Each arc's parts + 1 points, in a row. The step from one arc to the next is not used.
        firsts = np.cumsum(parts + 1) - (parts + 1)
        arc = np.repeat(np.arange(len(parts)), parts + 1)
        step = np.arange(len(arc)) - firsts[arc]
        points = np.minimum(starts[arc] + (stops - starts)[arc] * (step / parts[arc]), stops[arc])
        within = step[1:] > 0
        # A band is two-sided, so a row and its negative are the same point.
        cosines = np.abs(smoother.correlations(points[:, None], noise))
        pieces = np.where(within, np.arccos(np.minimum(cosines, 1)), 0.0)
        if np.isnan(pieces).any():
            return None
        sums = np.add.reduceat(pieces, firsts)
        done = (angles <= _LONGEST_ARC) & (sums <= 2 * _LONGEST_ARC)
        corners = done & (sums > angles + _GROWTH * angles**3 + _NEGLIGIBLE)
        if division < _CORNER_DIVISIONS and corners.sum() * len(noise) <= _CORNER_BUDGET:
            done &= ~corners
        # An inscribed path falls short in proportion to the square of its steps.
        length += (sums[done] + (sums - angles)[done] / (parts[done] ** 2 - 1)).sum()
        pending = np.flatnonzero(within & ~done[arc[1:]])
        if not len(pending):
            return float(length)
        starts, stops, angles = points[pending], points[pending + 1], pieces[pending]
        parts = np.maximum(np.ceil(1.3 * angles / _LONGEST_ARC), 2).astype(np.int64)
        if parts.sum() > _MOST_ARCS:
            break
    return None
