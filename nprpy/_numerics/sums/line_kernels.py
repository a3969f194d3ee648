"""The compiled loops of `LineSums`: a fast Gauss transform, and running moments.

Both cut the sorted targets into cells, and take powers of z = (x − centre)/h about a cell's centre,
so that no precision is lost to a distant origin.

The Gauss transform (`condense`, `place_proxies`, `gauss_sums`) is accurate to about 1e-14 of the
weight nearby. Crowded stretches of the data are replaced by a few weighted proxies at Chebyshev
nodes. Then, with z for a source and s for a target, e^(−(z − s)²/2) = e^(−z²/2)·e^(zs)·e^(−s²/2),
and the series of e^(zs) serves a whole cell of targets.

`running_sums` serves kernels that are polynomials in |u| < 1, from the moments of a sliding window.
It takes them afresh for each cell, so that rounding errors do not build up.
"""

import math

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp
from nprpy._numerics.linear_algebra import dot
from nprpy._numerics.search import count_below_from

#: How many points are worked on at once: few enough to stay in the fastest cache.
CHUNK = 512
# In bandwidths: the radius of a cell, and the distance between centres beyond which it is ignored.
_GAUSS_RADIUS = 0.5
_REACH = 11.0
# Bounding a cell's count keeps a tight cluster apart from the sparse points around it.
_FULLEST_CELL = 4 * CHUNK
_MOST_TERMS = 24
_INVERSE_FACTORIALS = np.array([1 / math.factorial(j) for j in range(_MOST_TERMS)])
_PRECISION = 1e-14
# The radius of a cell of running moments, in bandwidths. Wider cells restart less often, but
# cancel more digits.
_RUNNING_RADIUS = 0.2


@kernel(inner=True)
def next_cell(targets: Floats, start: int, radius: float) -> tuple[int, float]:
    """The end and the centre of a cell of targets within `radius` of that centre.

    The centre is their median, which keeps a tight cluster well conditioned beside an outlier.
    """
    stop = count_below_from(targets, start + 1, targets[start], 1.8 * radius, np.bool_(False))
    while True:
        centre = targets[(start + stop) // 2]
        if centre - targets[start] <= radius and targets[stop - 1] - centre <= radius:
            return stop, centre
        stop = start + (stop - start) * 3 // 4


@kernel(inner=True, fastmath=REORDER)
def add_power_sums(z: Floats, w: Floats, count: int, sums: Floats, powers: int) -> None:
    """Add Σ w·zʲ over `count` points to ``sums[j]``, for j below `powers`. Overwrites `w`.

    Four powers share each pass over the points, so `sums` must reach the next multiple of four.
    `z` and `w` are padded with zeros to a multiple of 16, so that the whole loop is vectorised.
    """
    padded = (count + 15) // 16 * 16
    for i in range(count, padded):
        z[i] = w[i] = 0.0
    for j in range(0, powers, 4):
        s0 = s1 = s2 = s3 = 0.0
        for i in range(padded):
            first = w[i] * z[i]
            second = first * z[i]
            third = second * z[i]
            s0, s1, s2, s3 = s0 + w[i], s1 + first, s2 + second, s3 + third
            w[i] = third * z[i]
        sums[j] += s0
        sums[j + 1] += s1
        sums[j + 2] += s2
        sums[j + 3] += s3


@kernel(inner=True, inline="always")
def add_moments(
    x: Floats,
    values: Floats,
    start: int,
    stop: int,
    centre: float,
    unit: float,
    powers: int,
    moments: Floats,
    column: int,
    z: Floats,
    w: Floats,
) -> None:
    """Add each row of values' power sums over a range of `x` to its row of `moments`, from
    `column` on. `z` and `w` are scratch of length `CHUNK`."""
    for first in range(start, stop, CHUNK):
        count, near, scale = min(CHUNK, stop - first), x[first:], 1 / unit
        for c in range(len(values)):
            held = values[c, first:]
            for i in range(count):
                z[i], w[i] = (near[i] - centre) * scale, held[i]
            add_power_sums(z, w, count, moments[c, column:], powers)


@kernel(fastmath=FUSED)
def recentre(sums: Floats, gross: Floats, shifts: Floats) -> None:
    """Turn sums with powers of z into sums with powers of u = z − shift."""
    columns, powers, m = sums.shape
    for c in range(columns):
        for done in range(1, powers):
            for k in range(powers - 1, done - 1, -1):
                higher, lower = sums[c, k], sums[c, k - 1]
                for i in range(m):
                    higher[i] -= shifts[i] * lower[i]
    for done in range(1, len(gross)):
        for k in range(len(gross) - 1, done - 1, -1):
            higher, lower = gross[k], gross[k - 1]
            for i in range(m):
                higher[i] += shifts[i] * shifts[i] * lower[i]


@kernel
def condense(
    x: Floats, values: Floats, h: float, size: int, sources: Floats, crowded: Ints, work: Floats
) -> tuple[int, int]:
    """Write the sources that stand for the data; return their number and that of crowded cells.

    The rows of `sources`, which starts as zeros, are an anchor, an offset from it, and the values.
    A crowded cell takes `size` columns, from the one noted in `crowded`. It leaves its half-width
    as their offsets, and its power moments on [−1, 1] as their values.
    """
    z, w = work[0], work[1]
    start = count = cells = 0
    while start < len(x):
        stop = min(
            count_below_from(x, start + 1, x[start], 2 * _GAUSS_RADIUS * h, np.bool_(False)),
            start + _FULLEST_CELL,
        )
        if stop - start <= 2 * size:
            for i in range(start, stop):
                sources[0, count] = x[i]
                for c in range(len(values)):
                    sources[2 + c, count] = values[c, i]
                count += 1
        else:
            anchor = x[start] + (x[stop - 1] - x[start]) / 2
            half = max(anchor - x[start], x[stop - 1] - anchor, 1e-300)
            add_moments(x, values, start, stop, anchor, half, size, sources[2:], count, z, w)
            crowded[cells], cells = count, cells + 1
            for _ in range(size):
                sources[0, count], sources[1, count] = anchor, half
                count += 1
        start = stop
    return count, cells


@kernel
def place_proxies(sources: Floats, crowded: Ints, rule: Floats, terms: Floats) -> None:
    """Turn what `condense` left in the crowded cells into proxies, by the two matrices of `rule`.

    In two steps, rounding errors stay in high Chebyshev terms, which a smooth kernel ignores.
    """
    size = len(terms)
    for first in crowded:
        for j in range(size):
            sources[1, first + j] *= rule[1, j, 1] * (size / 2)  # which is the node
        for c in range(2, len(sources)):
            values = sources[c, first:]
            for j in range(size):
                terms[j] = dot(rule[0, j], values, size)
            for j in range(size):
                values[j] = dot(rule[1, j], terms, size)


@kernel(fastmath=FUSED)
def gauss_sums(
    sources: Floats,
    mass: float,
    h: float,
    targets: Floats,
    sums: Floats,
    gross: Floats,
    shifts: Floats,
    work: Floats,
) -> None:
    """Fill `sums` and `gross` about the cells' centres, and `shifts` with each target's own z.

    `sums` starts as zeros. `mass` is the sum of the first row of values. `work` has four rows more
    than there are values.
    """
    columns, powers, m = sums.shape
    anchors, moments = sources[0], work[3:]
    start = low = high = int(np.int64(0))  # a literal compiles callees twice
    while start < m:
        stop, centre = next_cell(targets, start, _GAUSS_RADIUS * h)
        for i in range(start, stop):
            shifts[i] = (targets[i] - centre) / h
        terms = _terms_needed(max(-shifts[start], shifts[stop - 1]))
        low = count_below_from(anchors, low, centre, -_REACH * h, np.bool_(False))
        high = count_below_from(anchors, high, centre, _REACH * h, np.bool_(False))
        for c in range(columns + 1):
            for j in range(terms + powers + 3):
                moments[c, j] = 0.0
        for first in range(low, high, CHUNK):
            _add_sources(sources, first, min(CHUNK, high - first), centre, h, terms, powers, work)
        for c in range(columns):
            for k in range(powers):
                _series(moments[c, k:], terms, shifts[start:stop], sums[c, k, start:stop])

        # What was left out counts as error too.
        gap = centre - anchors[low - 1] if low > 0 else math.inf
        gap = min(gap, anchors[high] - centre) if high < len(anchors) else gap
        gap = min(gap / h - 2 * _GAUSS_RADIUS, 40.0)
        ignored = mass * exp(-gap * gap / 2) / _PRECISION
        for k in range(len(gross)):
            row = gross[k, start:stop]
            for i in range(len(row)):
                row[i] = moments[columns, 2 * k] + ignored
            ignored *= gap * gap
        start = stop
    for first in range(0, m, CHUNK):
        s, factors = shifts[first : first + CHUNK], work[0]
        for i in range(len(s)):
            factors[i] = exp(-0.5 * s[i] * s[i])
        for k in range(columns * powers):
            row = sums[k // powers, k % powers, first:]
            for i in range(len(s)):
                row[i] *= factors[i]


@kernel(inner=True)
def _terms_needed(radius: float) -> int:
    """The terms of e^(zs) after which a source errs by less than `_PRECISION`·e^(−z²/4)."""
    terms, square = 0, 1.0
    while square > _PRECISION**2 and terms < _MOST_TERMS:
        terms += 1
        square *= 2 * radius * radius / terms
    return (terms + 3) // 4 * 4


@kernel(inner=True, fastmath=FUSED)
def _add_sources(
    sources: Floats,
    first: int,
    count: int,
    centre: float,
    h: float,
    terms: int,
    powers: int,
    work: Floats,
) -> None:
    z, root, w = work[0], work[1], work[2]
    anchors, offsets, scale = sources[0, first:], sources[1, first:], 1 / h
    for i in range(count):
        z[i] = ((anchors[i] - centre) + offsets[i]) * scale
    for i in range((count + 15) // 16 * 16):
        root[i] = exp(-0.25 * z[i] * z[i])
    columns = len(sources) - 2
    for c in range(columns + 1):
        # The last round is for the gross sizes.
        held = sources[2 + c % columns, first:]
        for i in range(count):
            w[i] = held[i] * root[i] * root[i] if c < columns else abs(held[i]) * root[i]
        add_power_sums(z, w, count, work[3 + c], terms + powers - 1 if c < columns else powers)


@kernel(inner=True, fastmath=FUSED)
def _series(moments: Floats, terms: int, s: Floats, out: Floats) -> None:
    """Write Σⱼ moments[j]·sʲ/j! over the zeros of `out`. `terms` is a multiple of four, up to 24.

    Horner's rule takes four terms in each pass over `s`, which saves loads and stores.
    """
    for j in range(terms - 4, -1, -4):
        c0, c1 = moments[j] * _INVERSE_FACTORIALS[j], moments[j + 1] * _INVERSE_FACTORIALS[j + 1]
        c2 = moments[j + 2] * _INVERSE_FACTORIALS[j + 2]
        c3 = moments[j + 3] * _INVERSE_FACTORIALS[j + 3]
        for i in range(len(s)):
            out[i] = (((out[i] * s[i] + c3) * s[i] + c2) * s[i] + c1) * s[i] + c0


@kernel
def running_sums(
    x: Floats,
    values: Floats,
    profile: Floats,
    h: float,
    targets: Floats,
    sums: Floats,
    gross: Floats,
    shifts: Floats,
    work: Floats,
) -> None:
    """Fill `sums` and `gross` about the cells' centres, and `shifts` with each target's own z.

    `work` has rows of length `CHUNK`: four, and two for each row of `values`.
    """
    columns, powers, m = sums.shape
    order = len(profile) + powers - 1
    left, right, largest = work[4 : 4 + columns], work[4 + columns :], work[3]
    inside, cancellation = np.nextafter(-h, 0.0), 0.0
    for coefficient in profile:
        cancellation += abs(coefficient / profile[0])
    stop = low = middle = high = zero = int(np.int64(0))  # a literal compiles callees twice
    centre, z, w = 0.0, work[0], work[1]
    for i in range(m):
        new_low = count_below_from(x, low, targets[i], inside, np.bool_(False))
        new_middle = count_below_from(x, middle, targets[i], 0.0, np.bool_(False))
        new_high = count_below_from(x, high, targets[i], h, np.bool_(False))
        if i == stop:
            stop, centre = next_cell(targets, i, _RUNNING_RADIUS * h)
            for row in range(3, len(work)):
                for j in range(order + 3):
                    work[row, j] = 0.0
            add_moments(x, values, new_low, new_middle, centre, h, order, left, zero, z, w)
            add_moments(x, values, new_middle, new_high, centre, h, order, right, zero, z, w)
        else:
            _move(x, values, high, new_high, centre, h, order, right, 1.0, right, 0.0)
            _move(x, values, middle, new_middle, centre, h, order, left, 1.0, right, -1.0)
            _move(x, values, low, new_low, centre, h, order, left, -1.0, left, 0.0)
        low, middle, high = new_low, new_middle, new_high
        shifts[i] = (targets[i] - centre) / h
        _weigh(profile, shifts[i], left, right, sums, i, work)
        for k in range(len(gross)):
            largest[k] = max(largest[k], left[0, 2 * k] + right[0, 2 * k])
            gross[k, i] = largest[k] * cancellation


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def _move(
    x: Floats,
    values: Floats,
    start: int,
    stop: int,
    centre: float,
    h: float,
    order: int,
    first: Floats,
    first_sign: float,
    second: Floats,
    second_sign: float,
) -> None:
    """Add signed multiples of some points' terms to two sets of moments."""
    for i in range(start, stop):
        z = (x[i] - centre) * (1 / h)
        for c in range(len(values)):
            term = values[c, i]
            for j in range(order):
                first[c, j] += first_sign * term
                if second_sign != 0:
                    second[c, j] += second_sign * term
                term *= z


@kernel(inner=True, fastmath=REORDER, forceinline=True)
def _weigh(
    profile: Floats, shift: float, left: Floats, right: Floats, sums: Floats, i: int, work: Floats
) -> None:
    """Combine the moments with the kernel's coefficients in z, on each side of the target."""
    size = len(profile)
    for j in range(size):
        work[0, j], work[1, j] = -profile[j] if j % 2 else profile[j], profile[j]
    for done in range(size - 1):
        below, above = work[0, size - 1], work[1, size - 1]
        for step in range(size - 1 - done):
            at = np.uint64(size - 2 - step)
            below, above = work[0, at] - shift * below, work[1, at] - shift * above
            work[0, at], work[1, at] = below, above
    for c in range(sums.shape[0]):
        for k in range(sums.shape[1]):
            total = 0.0
            for power in range(size):
                at = np.uint64(power + k)
                total += work[0, power] * left[c, at] + work[1, power] * right[c, at]
            sums[c, k, i] = total
