"""One pass over each site's window: find its rows, load a chunk, weigh it, sum its moments.

An argument that is None switches a step off, and numba then does not compile that step.
"""

import math

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.families import row_terms
from nprpy._locfit.kernels.layout import (
    BANDWIDTH,
    BASE,
    CHUNK,
    CUBE,
    CURVE,
    EVERYWHERE,
    FIRST,
    GAUSSIAN,
    KERNEL,
    LEFT_OUT,
    LIKE,
    LOWER,
    OFFSETS,
    ONES,
    PRIOR,
    RESPONSE,
    SECOND,
    SIDE,
    SLOPE,
    SPARE,
    THETA,
    THIRD,
    UPPER,
    Likelihood,
    Plan,
    Rows,
    Sums,
)
from nprpy._numerics.search import count_below, neighbour_distance
from nprpy._numerics.weights import apply_weight

# Windows are found a little too wide, and the weight function decides at their edges.
_MARGIN = 1 + 1e-14


@kernel(inner=True)
def window_range(rows: Rows, site: Floats) -> tuple[int, int]:
    """The stretch of the table that holds the window."""
    x = rows.table[0]
    if site[LEFT_OUT] == EVERYWHERE:
        return 0, len(x)
    radius = site[BANDWIDTH] * rows.scale[0] * rows.reach * _MARGIN
    start = count_below(x, 0.0, site[0] - radius, np.bool_(False))
    return start, count_below(x, 0.0, site[0] + radius, np.bool_(True))


@kernel(inner=True)
def limits_at(limits: Floats | None, j: int, centre: float) -> tuple[float, float]:
    """The limits of the data that a site may use, on one axis."""
    if limits is None:
        return -math.inf, math.inf
    lower, upper, side = limits[LOWER, j], limits[UPPER, j], limits[SIDE, j]
    lower = centre if side > 0 and centre > lower else lower
    return lower, centre if side < 0 and centre < upper else upper


@kernel(inner=True)
def measure(rows: Rows, start: int, site: Floats, out: Floats) -> None:
    """The squared scaled distances from the site of the rows from `start` on; for a product kernel,
    maximum norms."""
    for j in range(len(rows.scale)):
        x, centre, unit = rows.table[j, start:], site[j], rows.scale[j]
        for i in range(len(out)):
            z, before = abs(x[i] - centre), out[i] if j else 0.0
            z = z if unit == 1 else z / unit
            out[i] = (z if z > before else before) if rows.spherical is None else before + z * z


@kernel(inner=True)
def copy_rows(rows: Rows, site: Floats, start: int, stop: int, chunk: Floats) -> tuple[int, int]:
    """Load the next chunk of a window on a line that is all of its stretch. Returns where it ended,
    and the number of observations."""
    left_out = int(site[LEFT_OUT])
    resume = end = start + CHUNK if start + 2 * CHUNK < stop else stop
    if start <= left_out < end:
        end, resume = left_out, left_out + 1
    for r in range(len(rows.table)):
        source, target = rows.table[r, start:], chunk[RESPONSE + r - 1 if r else OFFSETS]
        for i in range(end - start):
            target[i] = source[i]
    return resume, end - start


@kernel(inner=True)
def _mask(table: Floats, limits: Floats | None, site: Floats, start: int, out: Floats) -> None:
    """Put NaN for the rows from `start` on that lie beyond the site's limits."""
    if limits is not None:
        for j in range(limits.shape[1] if site[LEFT_OUT] != EVERYWHERE else 0):
            x, (lower, upper) = table[j, start:], limits_at(limits, j, site[j])
            for i in range(len(out)):
                out[i] = out[i] if (lower <= x[i]) & (x[i] <= upper) else math.nan


@kernel(inner=True)
def pick_rows(
    rows: Rows, site: Floats, start: int, stop: int, chunk: Floats, picked: Ints
) -> tuple[int, int]:
    """As `copy_rows`, for a window that is only part of its stretch. `picked` gets the rows."""
    table, d, left_out, count = rows.table, len(rows.scale), int(site[LEFT_OUT]), 0
    radius = math.inf if left_out == EVERYWHERE else site[BANDWIDTH] * rows.reach * _MARGIN
    limit = radius if rows.spherical is None else radius * radius
    while start < stop and count < CHUNK:
        size = CHUNK if start + CHUNK < stop else stop - start
        distances = chunk[SPARE, :size]
        measure(rows, start, site, distances)
        _mask(table, rows.limits, site, start, distances)
        if start <= left_out < start + size:
            distances[left_out - start] = math.nan
        for i in range(size):
            picked[np.uint64(count)] = start + i
            count += distances[i] <= limit
        start += size
    for r in range(len(table)):
        source, target = table[r], chunk[OFFSETS + r if r < d else RESPONSE + r - d]
        for i in range(count):
            target[i] = source[np.uint64(picked[i])]
    return start, count


@kernel(inner=True)
def weigh(rows: Rows, site: Floats, chunk: Floats, count: int) -> None:
    """Turn a chunk's predictors into offsets in bandwidths, and find the kernel weights.

    Distances are rounded as in `measure`, and then taken from the window's edge, so that the
    neighbour that sets a bandwidth stands at exactly 1. The global fit counts them all as 0.
    """
    d, h, product = len(rows.scale), site[BANDWIDTH] or 1.0, rows.spherical is None
    per_unit, weights = 1 / h, chunk[KERNEL]
    edge, slope = (0.0, 0.0) if site[LEFT_OUT] == EVERYWHERE else (1.0, per_unit)
    for j in range(d):
        u, centre, unit = chunk[OFFSETS + j], site[j], rows.scale[j]
        target = chunk[SPARE if product and j else KERNEL]
        if unit != 1:
            for i in range(count):
                u[i] = (u[i] - centre) / unit
            centre = 0.0
        for i in range(count):
            z = u[i] - centre
            u[i] = z * per_unit
            if product:
                target[i] = edge + (abs(z) - h) * slope
            else:
                target[i] = (target[i] if j else 0.0) + z * z
        if product or j == d - 1:
            for i in range(0 if product else count):
                weights[i] = edge + (math.sqrt(weights[i]) - h) * slope
            apply_weight(rows.other_kind, target, count)
            for i in range(count if product and j else 0):
                weights[i] *= target[i]


@kernel(inner=True, fastmath=REORDER)
def add_polynomial(steps: Ints, coefs: Floats, d: int, chunk: Floats, count: int, row: int) -> None:
    """Set `THETA` to a row of the chunk plus a polynomial in the offsets."""
    theta, first, constant = chunk[THETA], chunk[row], coefs[0]
    for i in range(count):
        theta[i] = first[i] + constant
    for k in range(1, len(steps)):
        parent = chunk[OFFSETS + d + steps[k, 0] if steps[k, 0] else ONES]
        u, monomial, coef = chunk[OFFSETS + steps[k, 1]], chunk[OFFSETS + d + k], coefs[k]
        for i in range(count):
            value = parent[i] * u[i]
            monomial[i] = value
            theta[i] += coef * value


@kernel(inner=True, fastmath=REORDER)
def add_moments(runs: Ints, d: int, chunk: Floats, count: int, moments: Floats) -> None:
    """Add a chunk's moments under its three weightings to the three rows of `moments`.

    Three powers under three weightings are nine sums that stay in registers. For a quadratic on a
    line, two such runs give the normal equations and the variance.
    """
    u, cube = chunk[OFFSETS], chunk[CUBE]
    first, second, third = chunk[FIRST], chunk[SECOND], chunk[THIRD]
    for i in range(count if len(runs) > 1 else 0):
        cube[i] = u[i] * u[i] * u[i]
    for r in range(len(runs)):
        monomial = chunk[OFFSETS + d + r if r else ONES]
        parent = chunk[OFFSETS + d + runs[r, 0] if runs[r, 0] else ONES]
        factor = chunk[OFFSETS + runs[r, 1] if runs[r, 1] else CUBE]
        for i in range(count if r else 0):
            monomial[i] = parent[i] * factor[i]
        a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = 0.0
        for i in range(count):
            m0 = monomial[i]
            m1 = m0 * u[i]
            m2 = m1 * u[i]
            a, b, c = first[i], second[i], third[i]
            a0, a1, a2 = a0 + a * m0, a1 + a * m1, a2 + a * m2
            b0, b1, b2 = b0 + b * m0, b1 + b * m1, b2 + b * m2
            c0, c1, c2 = c0 + c * m0, c1 + c * m1, c2 + c * m2
        totals = (a0, a1, a2, b0, b1, b2, c0, c1, c2)
        for k in range(9):
            moments[k // 3, 3 * r + k % 3] += totals[k]


@kernel(inner=True, fastmath=REORDER)
def _weigh_squares(chunk: Floats, count: int) -> tuple[float, float]:
    """The weightings of least squares about 0. Returns Σ W ℓ and Σ W."""
    squares = mass = 0.0
    for i in range(count):
        weight, y = chunk[KERNEL, i], chunk[RESPONSE, i]
        first = weight * chunk[PRIOR, i]
        chunk[FIRST, i], chunk[SECOND, i], chunk[THIRD, i] = first, first * weight, first * y
        squares += first * y * y
        mass += weight
    return -0.5 * squares, mass


@kernel(inner=True, fastmath=REORDER)
def _weigh_terms(chunk: Floats, count: int) -> tuple[float, float]:
    """The weightings of a likelihood. Returns Σ W ℓ and Σ W."""
    like = mass = 0.0
    for i in range(count):
        weight, term = chunk[KERNEL, i], chunk[LIKE, i]
        first = weight * chunk[CURVE, i]
        chunk[FIRST, i], chunk[SECOND, i] = first, first * weight
        chunk[THIRD, i] = weight * chunk[SLOPE, i]
        like += weight * (term if weight > 0 else 0.0)
        mass += weight
    return like, mass


@kernel(inner=True)
def _start_terms(family: int, chunk: Floats, count: int) -> None:
    """Terms whose sums are those of the responses, the prior weights and the weighted base."""
    for i in range(count):
        prior = chunk[PRIOR, i]
        chunk[SLOPE, i] = chunk[RESPONSE, i] * (prior if family == GAUSSIAN else 1.0)
        chunk[CURVE, i], chunk[LIKE, i] = prior, prior * chunk[BASE, i]


@kernel
def window_sums(
    rows: Rows,
    plan: Plan,
    sites: Floats,
    which: Ints,
    sums: Sums,
    chunk: Floats,
    moments: Floats,
    whole: bool | None,
    picked: Ints | None,
    coefs: Floats | None,
    likelihood: Likelihood,
) -> None:
    """Fill in `sums` for the sites `which`, at the local polynomials `coefs`.

    Without `coefs` the sums are those of least squares at 0. If it has no columns they are those
    of `_start_terms`. Windows are either `whole` stretches of the table, or `picked` from them.
    """
    d, pairs = sites.shape[1] - 2, plan.pairs
    for s in which:
        site = sites[s]
        for k in range(moments.shape[1]):
            moments[0, k] = moments[1, k] = moments[2, k] = 0.0
        like, mass = 0.0, 1.0 if site[LEFT_OUT] >= 0 else 0.0
        start, stop = window_range(rows, site)
        while start < stop:
            if whole is not None:
                start, count = copy_rows(rows, site, start, stop, chunk)
            if picked is not None:
                start, count = pick_rows(rows, site, start, stop, chunk, picked)
            weigh(rows, site, chunk, count)
            if coefs is None:
                more_like, more_mass = _weigh_squares(chunk, count)
            if coefs is not None:
                if coefs.shape[1]:
                    add_polynomial(plan.steps, coefs[s], d, chunk, count, BASE)
                    family, squares, rates, odds, other_link, censored = likelihood
                    row_terms(family, squares, rates, odds, other_link, censored, chunk, count)
                else:
                    _start_terms(likelihood.family, chunk, count)
                more_like, more_mass = _weigh_terms(chunk, count)
            add_moments(plan.runs, d, chunk, count, moments)
            like, mass = like + more_like, mass + more_mass
        sums.like[s], sums.mass[s] = like, mass
        for a in range(len(pairs)):
            sums.gradient[s, a] = moments[2, pairs[0, a]]
            for b in range(len(pairs)):
                sums.information[s, a, b] = moments[0, pairs[a, b]]
                sums.spread[s, a, b] = moments[1, pairs[a, b]]


@kernel
def neighbours_on_line(x: Floats, points: Floats, rank: int, out: Floats) -> None:
    """`neighbour_distance` for each of m × 1 points."""
    for s in range(len(points)):
        out[s] = neighbour_distance(x, points[s, 0], rank)


@kernel
def all_distances(rows: Rows, points: Floats, out: Floats) -> None:
    """Each point's `measure` of every row."""
    for s in range(len(points)):
        for start in range(0, out.shape[1], 4 * CHUNK):
            measure(rows, start, points[s], out[s, start : start + 4 * CHUNK])
