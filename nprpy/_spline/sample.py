"""A smoothing spline's weights and knots, and its observations pooled by distinct x."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.types import Data, Floats, Ints
from nprpy._numerics.elementary import exact_mean
from nprpy._numerics.selection import sorted_quantile
from nprpy._numerics.sorting import sort_with_order
from nprpy._spline.kernels import pool_sorted
from nprpy._spline.penalised import default_knot_count

_NO_WEIGHTS = np.empty(0)


def scaled_weights(w: Data, n: int) -> tuple[Floats, float]:
    """The weights, scaled so that the positive ones average 1, and the factor that does it."""
    weights = checks.prior_weights(w, n, "w")
    factor = float(np.count_nonzero(weights) / weights.sum())
    weights *= factor
    return weights, factor


def choose_knots(
    points: Floats, all_knots: Data, nknots: int | Callable[[int], float] | None
) -> Floats:
    """The distinct knots on the scale of `points`, both ends included."""
    listed = not isinstance(all_knots, bool) and np.asarray(all_knots).size != 1
    if listed or checks.flag(all_knots, "all_knots"):
        if nknots is not None:
            warn("'all_knots' is given; 'nknots' specification is disregarded")
        return _listed_knots(all_knots) if listed else points
    if nknots is None:
        count = default_knot_count(len(points))
    else:
        wanted = nknots(len(points)) if callable(nknots) else nknots
        count = checks.integer(wanted, "nknots", at_least=2, at_most=len(points))
    if count == len(points):
        return points
    # Rounded as R rounds it: exact arithmetic would pick other points for some sizes.
    ranks = (np.arange(float(count)) * ((len(points) - 1) / (count - 1)) + 1.0).astype(np.int64)
    ranks[-1] = len(points)
    return points[ranks - 1]


def _listed_knots(given: Data) -> Floats:
    knots = checks.numeric_vector(given, "all_knots")
    if (np.diff(knots) <= 0).any():
        raise ValueError("numeric 'all_knots' must be strictly increasing")
    if not len(knots) or knots[0] > 0 or knots[-1] < 1:
        raise ValueError("numeric 'all_knots' must cover [0, 1], onto which x is mapped")
    return knots


class Pooled(NamedTuple):
    """Groups of observations with the same x, in ascending order."""

    x: Floats
    y: Floats
    w: Floats
    #: The weighted sum of squares of y about the group means.
    within: float
    #: The group of each observation.
    groups: Ints
    tol: float


def pool(x: Floats, y: Floats, w: Floats | None, tol: float | None) -> Pooled:
    """Merge the observations whose x round to the same multiple of `tol` from their mean."""
    n = len(x)
    ordered, order = sort_with_order(x)
    if not math.isfinite(ordered.item(-1) - ordered.item(0)):
        raise ValueError("the range of 'x' overflows; rescale it")
    if tol is None:
        tol = 1e-6 * (sorted_quantile(ordered, 0.75) - sorted_quantile(ordered, 0.25))
    # The last bit of the mean can move a bin's edge, and R sums in extended precision.
    centre = exact_mean(x)
    groups, pooled = np.empty(n, np.int64), np.empty((3, n))
    weights = _NO_WEIGHTS if w is None else w
    count, within = pool_sorted(ordered, y, weights, order, centre, tol, groups, pooled)
    # A view would keep the whole of `pooled` alive.
    kept = pooled[:, :count] if 2 * count > n else pooled[:, :count].copy()
    return Pooled(kept[0], kept[1], kept[2], within, groups, tol)
