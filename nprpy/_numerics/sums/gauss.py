"""A fast Gauss transform on a line, accurate to about 1e-14 of the weight nearby.

Crowded stretches of the data are replaced by a few weighted proxies at Chebyshev nodes. Then, with
z for a source and s for a target, e^(−(z − s)²/2) = e^(−z²/2)·e^(zs)·e^(−s²/2), and the series of
e^(zs) serves a whole cell of targets.
"""

import math

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp
from nprpy._numerics.linear_algebra import dot
from nprpy._numerics.sums.cells import CHUNK, add_moments, add_power_sums, first_at_least, next_cell

# In bandwidths: the radius of a cell, and the distance between centres beyond which it is ignored.
_RADIUS = 0.5
_REACH = 11.0
# Bounding a cell's count keeps a tight cluster apart from the sparse points around it.
_FULLEST_CELL = 4 * CHUNK
_MOST_TERMS = 24
_INVERSE_FACTORIALS = np.array([1 / math.factorial(j) for j in range(_MOST_TERMS)])
_PRECISION = 1e-14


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
        stop = min(first_at_least(x, start + 1, x[start], 2 * _RADIUS * h), start + _FULLEST_CELL)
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
    start = low = high = len(shifts) - m  # 0, but a literal would compile each callee twice
    while start < m:
        stop, centre = next_cell(targets, start, _RADIUS * h)
        for i in range(start, stop):
            shifts[i] = (targets[i] - centre) / h
        terms = _terms_needed(max(-shifts[start], shifts[stop - 1]))
        low = first_at_least(anchors, low, centre, -_REACH * h)
        high = first_at_least(anchors, high, centre, _REACH * h)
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
        gap = min(gap / h - 2 * _RADIUS, 40.0)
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
    """Σⱼ moments[j]·sʲ/j! into zeros, by Horner's rule in steps of four terms."""
    for j in range(terms - 4, -1, -4):
        c0, c1 = moments[j] * _INVERSE_FACTORIALS[j], moments[j + 1] * _INVERSE_FACTORIALS[j + 1]
        c2 = moments[j + 2] * _INVERSE_FACTORIALS[j + 2]
        c3 = moments[j + 3] * _INVERSE_FACTORIALS[j + 3]
        for i in range(len(s)):
            out[i] = (((out[i] * s[i] + c3) * s[i] + c2) * s[i] + c1) * s[i] + c0
