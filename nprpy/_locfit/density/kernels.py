"""The compiled loops of a density fit: judge the windows, match the moments, and integrate."""

import math

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.layout import (
    BANDWIDTH,
    FITTED,
    LEFT_OUT,
    NOT_CONVERGED,
    STALLED,
    Rows,
    Sums,
)
from nprpy._locfit.kernels.windows import limits_at, window_range
from nprpy._numerics.elementary import exp
from nprpy._numerics.linear_algebra import sweep_inverse
from nprpy._numerics.weights import GAUSSIAN, apply_weight, weight_slopes

#: What a window is good for. A doubtful one may have too few observations.
USABLE, DOUBTFUL, SPARSE, OUTSIDE, NO_WIDTH = 0, 1, 2, 3, 4
#: What stands for the logarithm of 0, and the lowest one that a fit may have.
LOG_ZERO, _LOWEST = -1000.0, -700.0
#: An observation with less weight than this does not count.
_SLIGHT = 1e-5
#: The least change in the mean log-likelihood that rounding lets one see.
_ROUNDING = 1e-12

#: The rows of the table of nodes: the weight function, that times the rule's weight, the share of
#: the tilted weight function, and then the monomials.
_WEIGHT, _MASS, _SHARE, MONOMIALS = 0, 1, 2, 3

#: The weight function as `apply_weight` takes it; or None if the rule holds it already, and the
#: spread is then meaningless.
Kind = tuple[int | None] | None

#: A step may lower the likelihood by this many tolerances.
_ALLOWED_FALL = 1e3
_GENTLE = 100.0
_NODES_AT_ONCE = 1024
_PEAK_WIDTHS = 8.0
_SHORTEST_STEP = 1e-12
_SINGULAR = 1e-16
# Nodes on the edge of the window stay inside it, however they are rounded.
_INSIDE = 1 - 1e-15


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
    number of fits that ran out of bounds, which become 0 so as not to swamp the cells beside them.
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


@kernel
def place_panels(means: Floats, boxes: Floats, peaked: bool, breaks: Floats) -> None:
    """Five breaks on each site's line: its ends, the kink of W at 0 and, if the tilt may be
    `peaked`, a point on each side of the data however close together they lie."""
    for s in range(len(means)):
        low, high, left, right = boxes[s, 0, 0], boxes[s, 1, 0], 0.0, 0.0
        if peaked:
            centre = means[s, 1]
            width = centre - low if centre - low < high - centre else high - centre
            width = math.sqrt(abs(means[s, 2] - centre * centre)) if len(means[s]) > 2 else width
            left, right = centre - _PEAK_WIDTHS * width, centre + _PEAK_WIDTHS * width
            left, right = left if left > low else low, right if right < high else high
        middle = left if left > 0 else right if right < 0 else 0.0
        breaks[s, 0, 0], breaks[s, 2, 0], breaks[s, 4, 0] = low, middle, high
        breaks[s, 1, 0], breaks[s, 3, 0] = left if left < 0 else 0.0, right if right > 0 else 0.0


@kernel(inner=True)
def _lay_nodes(breaks: Floats, rule: Floats, kind: Kind, steps: Ints, nodes: Floats) -> int:
    """Map a rule on the unit cube to each panel, and keep the nodes that have weight."""
    d, p = breaks.shape[1], len(steps)
    count = int(np.int64(0))  # a literal would compile `apply_weight` twice
    reach = 1.0
    if kind is not None and kind[0] == GAUSSIAN:
        reach = math.inf
    for panel in range(len(breaks) - 1):
        for i in range(rule.shape[1] if breaks[panel, 0] < breaks[panel + 1, 0] else 0):
            mass, square = rule[d, i], 0.0
            for j in range(d):
                width = breaks[panel + 1, j] - breaks[panel, j]
                u = breaks[panel, j] + width * rule[j, i]
                mass, square = mass * width, square + u * u
                if p > 1:
                    nodes[MONOMIALS + 1 + j, count] = u
            nodes[_WEIGHT, count], nodes[_MASS, count] = math.sqrt(square) * _INSIDE, mass
            count += (mass > 0) & (nodes[_WEIGHT, count] <= reach)
    if kind is not None:
        apply_weight(kind[0], nodes[_WEIGHT], count)
    for i in range(count):
        nodes[_MASS, i] *= 1.0 if kind is None else nodes[_WEIGHT, i]
        nodes[MONOMIALS, i] = 1.0
    for k in range(d + 1, p):
        parent, axis = MONOMIALS + steps[k, 0], MONOMIALS + 1 + steps[k, 1]
        for i in range(count):
            nodes[MONOMIALS + k, i] = nodes[parent, i] * nodes[axis, i]
    return count


@kernel(inner=True, fastmath=REORDER)
def _normalise(coefs: Floats, means: Floats, nodes: Floats, count: int) -> float:
    """Set the constant so that the shares add up to 1. Returns the mean log-likelihood."""
    shares, masses = nodes[_SHARE], nodes[_MASS]
    like = size = total = 0.0
    for i in range(count):
        shares[i] = 0.0
    for k in range(1, len(coefs)):
        coef, monomial = coefs[k], nodes[MONOMIALS + k]
        like, size = like + coef * means[k], size + abs(coef)
        for i in range(count):
            shares[i] += coef * monomial[i]
    # No monomial exceeds 1, so only a steep polynomial has to be lowered by its maximum.
    top = 0.0 if size < _GENTLE else -math.inf
    for i in range(count if top else 0):
        top = shares[i] if shares[i] > top else top
    for i in range(count):
        shares[i] = masses[i] * exp(shares[i] - top)
        total += shares[i]
    factor = 1 / total
    for i in range(count):
        shares[i] *= factor
    coefs[0] = -top - math.log(total)
    return like - top - math.log(total)


@kernel(inner=True, fastmath=REORDER)
def _moments(nodes: Floats, count: int, out: Floats) -> None:
    for first in range(0, count + 1, _NODES_AT_ONCE):
        last = first + _NODES_AT_ONCE if first + _NODES_AT_ONCE < count else count
        for a in range(len(out)):
            for b in range(a + 1):
                total = out[a, b] if first else 0.0
                for i in range(np.uint64(first), np.uint64(last)):
                    total += nodes[_SHARE, i] * nodes[MONOMIALS + a, i] * nodes[MONOMIALS + b, i]
                out[a, b] = out[b, a] = total


@kernel
def match_moments(
    breaks: Floats,
    rule: Floats,
    kind: Kind,
    steps: Ints,
    means: Floats,
    tolerances: Floats,
    maxit: int,
    coefs: Floats,
    moments: Floats,
    spread: Floats,
    status: Ints,
    nodes: Floats,
    work: Floats,
) -> None:
    """Fill in a `Tilt` by Newton's method, from `coefs` of 0. `work` is (p + 2) × p.

    Each site is integrated by `rule` between consecutive rows of its `breaks`.
    """
    p, count = len(steps), 0
    inverse, start, step = work[:p], work[p], work[p + 1]
    for s in range(len(coefs)):
        moved = s == 0
        for panel in range(breaks.shape[1] if s else 0):
            for j in range(breaks.shape[2]):
                moved |= breaks[s, panel, j] != breaks[s - 1, panel, j]
        if moved:
            count = _lay_nodes(breaks[s], rule, kind, steps, nodes)
        own, goal, found, tolerance = coefs[s], means[s], moments[s], tolerances[s]
        before, share, steps_taken, settled = -math.inf, 1.0, 0, False
        while True:
            like = _normalise(own, goal, nodes, count)
            if steps_taken and share and not like > before - _ALLOWED_FALL * tolerance:
                share = share / 10 if share > _SHORTEST_STEP else 0.0
            else:
                _moments(nodes, count, found)
                settled = abs(like - before) < tolerance or not maxit
                if settled or steps_taken == maxit or not sweep_inverse(found, inverse, _SINGULAR):
                    break
                for j in range(p):
                    total = 0.0
                    for k in range(1, p):
                        total += inverse[j, k] * (goal[k] - found[0, k])
                    start[j], step[j] = own[j], total
                before, share, steps_taken = like, 1.0, steps_taken + 1
            for j in range(p):
                own[j] = start[j] + share * step[j]
        unfinished = NOT_CONVERGED if steps_taken == maxit else STALLED
        status[s] = (FITTED if share else STALLED) if settled else unfinished
        for i in range(count):
            nodes[_SHARE, i] *= nodes[_WEIGHT, i]
        _moments(nodes, count, spread[s])


@kernel(inner=True, fastmath=REORDER)
def _half_gap(value: float, slope: float, rise: float, far_slope: float, rule: Floats) -> float:
    """The mean of the exponential over the nearer half of a gap. Slopes are per half, inwards."""
    curve, total = rise / 2 - (3 * slope - far_slope) / 4, 0.0
    for i in range(rule.shape[1]):
        total += rule[1, i] * exp(value + rule[0, i] * (slope + rule[0, i] * curve))
    return total


@kernel(inner=True)
def _tail(value: float, fall: float, limit: float, in_logs: bool) -> float:
    """The area beyond an outer vertex, out to a distance of at most `limit`."""
    if in_logs:
        return math.exp(value) * -math.expm1(-fall * limit) / fall if fall > 0 else 0.0
    reach = value / fall if value / fall < limit else limit
    return reach * (value - fall * reach / 2) if value * fall > 0 else 0.0


@kernel
def integrate_chain(
    x: Floats,
    order: Ints,
    table: Floats,
    low: float,
    high: float,
    in_logs: bool,
    has_slopes: bool,
    squared: bool,
    rule: Floats,
) -> float | None:
    """`integral`, for the vertices `order` at sorted `x`. None if there is no gap between them."""
    total = tail = 0.0
    gaps = 0
    for k in range(len(x) - 1):
        half = (x[k + 1] - x[k]) / 2
        f0, f1 = table[order[k], 0], table[order[k + 1], 0]
        if half == 0 or math.isnan(f0 + f1):
            continue
        # In units of half the gap, the squares of densities and their slopes stay within bounds.
        unit, shift = (1.0, math.log(half)) if in_logs else (half, 0.0)
        f0, f1 = f0 * unit + shift, f1 * unit + shift
        d0 = table[order[k], 1] * half * unit if has_slopes else (f1 - f0) / 2
        d1 = -table[order[k + 1], 1] * half * unit if has_slopes else (f0 - f1) / 2
        if squared and in_logs:
            f0, f1, d0, d1 = 2 * f0, 2 * f1, 2 * d0, 2 * d1
        elif squared:
            f0, f1, d0, d1 = f0 * f0, f1 * f1, 2 * f0 * d0, 2 * f1 * d1
        area = f0 + f1 + (d0 + d1) / 3
        if in_logs:
            area = _half_gap(f0, d0, f1 - f0, d1, rule) + _half_gap(f1, d1, f0 - f1, d0, rule)
        area += 0.0 if gaps else _tail(f0, d0, (x[k] - low) / half, in_logs)
        divisor = half if squared else 1.0
        total, gaps = total + area / divisor, gaps + 1
        tail = _tail(f1, d1, (high - x[k + 1]) / half, in_logs) / divisor
    return total + tail if gaps else None
