"""The compiled steps before and after a density's polynomials are fitted."""

import math

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.chunks import limits_at, window_range
from nprpy._locfit.kernels.layout import (
    BANDWIDTH,
    LEFT_OUT,
    Rows,
    Sums,
)
from nprpy._numerics.weights import weight_slopes

#: What a window is good for. A doubtful one may have too few observations.
USABLE, DOUBTFUL, SPARSE, OUTSIDE, NO_WIDTH = 0, 1, 2, 3, 4
#: What stands for the logarithm of 0, and the lowest one that a fit may have.
LOG_ZERO, _LOWEST = -1000.0, -700.0
#: An observation with less weight than this does not count.
_SLIGHT = 1e-5
#: The least change in the mean log-likelihood that rounding lets one see.
_ROUNDING = 1e-12


@kernel
def set_goals(
    rows: Rows,
    sites: Floats,
    sums: Sums,
    needed: int,
    tolerance: float,
    means: Floats,
    boxes: Floats,
    tolerances: Floats,
    verdicts: Ints,
) -> int:
    """Fill in `Goals`, and judge windows that need so many observations. Counts the unusable."""
    unusable = 0
    for s in range(len(sites)):
        h, total = sites[s, BANDWIDTH], sums.information[s, 0, 0]
        for k in range(means.shape[1]):
            means[s, k] = sums.information[s, 0, k] / total
        tolerances[s] = tolerance / total if tolerance > _ROUNDING * total else _ROUNDING
        # No weight is above 1, so their sum settles the matter for all but sparse windows.
        mass = sums.mass[s] - (sites[s, LEFT_OUT] >= 0)
        verdict = USABLE if total > 0 else SPARSE
        if needed and total > 0 and mass <= needed - 1 + _SLIGHT * rows.table.shape[1]:
            verdict = DOUBTFUL if mass > _SLIGHT else SPARSE
        for j in range(boxes.shape[2]):
            centre, unit = sites[s, j], h * rows.scale[j]
            lower, upper = limits_at(rows.limits, j, centre)
            lower, upper = (lower - centre) / unit, (upper - centre) / unit
            boxes[s, 0, j], boxes[s, 1, j] = lower if lower > -1 else -1, upper if upper < 1 else 1
            if lower > 0 or upper < 0:
                verdict = OUTSIDE
            elif lower == upper and verdict != OUTSIDE:
                verdict = SPARSE
        verdicts[s] = verdict if h > 0 else NO_WIDTH
        unusable += verdicts[s] != USABLE
    return unusable


@kernel
def settle_doubts(rows: Rows, sites: Floats, needed: int, verdicts: Ints) -> None:
    """Count the observations of the doubtful windows."""
    for s in range(len(sites)):
        if verdicts[s] != DOUBTFUL:
            continue
        site, count = sites[s], 0
        start, stop = window_range(rows, site)
        while start < stop and count < needed:
            weight, square = 0.0 if start == site[LEFT_OUT] else 1.0, 0.0
            for j in range(len(site) - 2):
                x, (lower, upper) = rows.table[j, start], limits_at(rows.limits, j, site[j])
                u = abs(x - site[j]) / rows.scale[j] / site[BANDWIDTH]
                square += u * u
                weight *= lower <= x <= upper
                if rows.spherical is None:
                    weight *= weight_slopes(rows.kind, u)[0]
            if rows.spherical is not None:
                weight *= weight_slopes(rows.kind, math.sqrt(square))[0]
            start, count = start + 1, count + (weight > _SLIGHT)
        verdicts[s] = USABLE if count == needed else SPARSE


@kernel
def scale_up(
    sites: Floats,
    scale: Floats,
    total_weight: float,
    integrated: bool,
    coefs: Floats,
    moments: Floats,
    spread: Floats,
    sums: Sums,
) -> int:
    """Turn a `Tilt` into log densities, and the sums of the data into those of the fit.

    Unless the variance is to be `integrated`, its sums stay those of the data. Returns the
    number of fits that ran out of bounds, which become 0 lest they swamp the cells beside them.
    """
    p, lost = coefs.shape[1], 0
    for s in range(len(sites)):
        if not coefs[s, 0] > _LOWEST:
            lost += 1
            for k in range(p):
                coefs[s, k] = 0.0 if k else LOG_ZERO
        mass = sums.information[s, 0, 0]
        coefs[s, 0] += math.log(mass)
        for j in range(len(scale)):
            coefs[s, 0] -= math.log(sites[s, BANDWIDTH] * scale[j])
        sums.like[s] = -mass
        for a in range(p):
            sums.like[s] += coefs[s, a] * sums.information[s, a, 0]
            for b in range(p):
                sums.information[s, a, b] = mass * moments[s, a, b]
                if integrated:
                    sums.spread[s, a, b], sums.mass[s] = mass * spread[s, a, b], mass
        coefs[s, 0] -= math.log(total_weight)
    return lost
