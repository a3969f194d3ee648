"""From observations to one weighted response per distinct x."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core.types import Floats, Ints
from nprpy._numerics.selection import sorted_quantile
from nprpy._numerics.sorting import sort_with_order
from nprpy._spline.kernels import pool_sorted

_NO_WEIGHTS = np.empty(0)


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
    centre = float(np.add.reduce(x, dtype=np.longdouble) / n)
    groups, pooled = np.empty(n, np.int64), np.empty((3, n))
    weights = _NO_WEIGHTS if w is None else w
    count, within = pool_sorted(ordered, y, weights, order, centre, tol, groups, pooled)
    # A view would keep the whole of `pooled` alive.
    kept = pooled[:, :count] if 2 * count > n else pooled[:, :count].copy()
    return Pooled(kept[0], kept[1], kept[2], within, groups, tol)
