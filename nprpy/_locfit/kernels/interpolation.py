"""Interpolation between vertices.

In d dimensions a vertex carries a jet of 2ᵈ numbers: bit j of the position says whether the value
is differentiated along axis j. A stencil gives the value at a point as weights on the jets of some
vertices. Slot 2ᵈv + k is number k of vertex v.
"""

import math

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.trees import AXIS, LOWER_HALF
from nprpy._numerics.search import count_below

#: The vertices that blending adds to a stencil: both ends of each of four edges.
BLENDED = 8

#: A request has a row per quantity: its column of the table, whether it is interpolated by cubics,
#: and which of the kinds below it is.
COLUMN, CUBIC, KIND = range(3)
#: From `NORM` on they need the global polynomial's standard error.
PLAIN, FIT, NORM, INFLUENCE, VARIANCE = range(5)

#: A piece is a cubic in (x - origin) × its reciprocal length, which come before the coefficients.
PIECE_WIDTH = 6


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def hermite(offset: float, length: float, cubic: bool) -> tuple[float, float, float, float]:
    """The weights of the values and then the slopes at an edge's two ends. Beyond the ends the
    curve goes on straight."""
    t = offset / length if length > 0 else 0.0
    if not cubic:
        return 1 - t, t, 0.0, 0.0
    if t < 0:
        return 1.0, 0.0, offset, 0.0
    if t > 1:
        return 0.0, 1.0, 0.0, offset - length
    high, bend = t * t * (3 - 2 * t), length * t * (1 - t)
    return 1 - high, high, bend * (1 - t), -bend * t


@kernel
def descend(cells: Ints, splits: Floats, points: Floats, start: int, leaves: Ints) -> None:
    """Move each point from `start` on from its cell in `leaves` down to its leaf."""
    # A level at a time, so that the processor follows many paths at once.
    moved = True
    while moved:
        moved = False
        for i in range(len(leaves)):
            c = np.uint64(leaves[i])
            half, axis = cells[c, LOWER_HALF], cells[c, AXIS]
            below = half + (
                points[np.uint64(axis if axis > 0 else 0), np.uint64(start + i)] >= splits[c]
            )
            leaves[i] = below if half >= 0 else leaves[i]
            moved |= half >= 0


@kernel(fastmath=REORDER)
def interpolate(
    vertices: Floats,
    cells: Ints,
    splits: Floats | None,
    units: tuple[float, ...],
    points: Floats,
    start: int,
    leaves: Ints,
    members: Ints,
    weights: Floats,
    jets: Floats,
    which: Ints,
    out: Floats,
) -> None:
    """Make the stencil of each point from `start` on, and apply it to the quantities `which` of
    `jets`. The stencils are kept if `members` and `weights` have a row for each.

    A stencil is the product of the axes' interpolants, which are linear if the weights hold
    no slopes. With `splits` it is blended. The `units` of the slopes come as a tuple, so that
    the compiler knows d.
    """
    d, size = len(units), members.shape[1]
    cubic, step = weights.shape[2] > 1, len(members) > 1
    for i in range(len(leaves)):
        cell, own, stencil = cells[np.uint64(leaves[i])], members[i * step], weights[i * step]
        column, stencil[0, 0] = np.uint64(start + i), 1.0
        for corner in range(1 << d):
            own[corner] = cell[corner]
        for j in range(d):
            half = 1 << j
            low, high = vertices[np.uint64(cell[0]), j], vertices[np.uint64(cell[half]), j]
            a, b, c, e = hermite(points[j, column] - low, high - low, cubic)
            c, e = c / units[j], e / units[j]
            for corner in range(half):
                for jet in range(half if cubic else 1):
                    w = stencil[corner, jet]
                    stencil[corner, jet], stencil[corner + half, jet] = w * a, w * b
                    if cubic:
                        stencil[corner, jet + half] = w * c
                        stencil[corner + half, jet + half] = w * e
        if splits is not None:
            _blend(vertices, cells, splits, units, points, start + i, own, stencil)
        for q in range(len(which)):
            total, values = 0.0, jets[np.uint64(which[q])]
            for k in range(size):
                v = np.uint64(own[k])
                for jet in range(1 << d if cubic else 1):
                    total += stencil[k, jet] * values[v, jet]
            out[q, column] = total


@kernel(inner=True)
def _blend(
    vertices: Floats,
    cells: Ints,
    splits: Floats,
    units: tuple[float, ...],
    points: Floats,
    i: int,
    own: Ints,
    stencil: Floats,
) -> None:
    """Turn a tensor stencil on a k-d tree in the plane into one that joins up across its cells.

    The result is the sum of two interpolants, each between a pair of opposite edges, less the
    tensor product. An edge is cut down to the part that the neighbouring leaf shares.
    """
    cubic = stencil.shape[1] > 1
    for corner in range(4):
        for jet in range(4 if cubic else 1):
            stencil[corner, jet] = -stencil[corner, jet]
    # One descent finds the cell beyond each edge, which waits in the edge's first place.
    c = 0
    own[4] = own[6] = own[8] = own[10] = -1
    while cells[c, LOWER_HALF] >= 0:
        axis, half, split = cells[c, AXIS], cells[c, LOWER_HALF], splits[c]
        for side in range(2):
            k = 4 + 4 * axis + 2 * side
            own[k] = half + side if split == vertices[own[3 * side], axis] else own[k]
        c = half + (points[axis, i] >= split)
    for edge in range(4):
        across, side, along = edge >> 1, edge & 1, 1 - (edge >> 1)
        start, end = own[side << across], own[side << across | 1 << along]
        other = own[4 + 2 * edge]
        if other >= 0:
            while cells[other, LOWER_HALF] >= 0:
                other = cells[other, LOWER_HALF] + (points[cells[other, AXIS], i] >= splits[other])
            near = cells[other, (1 - side) << across]
            far = cells[other, (1 - side) << across | 1 << along]
            start = near if vertices[near, along] > vertices[start, along] else start
            end = far if vertices[far, along] < vertices[end, along] else end
        low, first = vertices[own[0], across], vertices[start, along]
        outer = hermite(points[across, i] - low, vertices[own[3], across] - low, cubic)
        inner = hermite(points[along, i] - first, vertices[end, along] - first, cubic)
        for tip in range(2):
            k = 4 + 2 * edge + tip
            own[k], stencil[k, 0] = end if tip else start, outer[side] * inner[tip]
            if cubic:
                stencil[k, 1 + along] = outer[side] * inner[2 + tip] / units[along]
                stencil[k, 1 + across] = outer[2 + side] * inner[tip] / units[across]
                stencil[k, 3] = 0.0


@kernel
def fill_slots(targets: Ints, slots: Ints, weights: Floats, jets: Floats) -> None:
    """In each row of `jets`, set the `targets` in turn to a weighted sum of four slots."""
    for q in range(len(jets)):
        for i in range(len(targets)):
            total = 0.0
            for k in range(4):
                total += weights[i, k] * jets[q, slots[i, k]]
            jets[q, targets[i]] = total


@kernel(inner=True, forceinline=True)
def with_global(kind: int, difference: float, value: float, variance: float) -> float:
    """A quantity, given the global polynomial's value and squared standard error."""
    if kind < NORM:
        return difference + value if kind == FIT else difference
    error = 0.0 if variance < 0 else math.sqrt(variance)
    norm = error + (0.0 if difference < 0 and kind != VARIANCE else difference)
    return norm if kind == NORM else norm * norm


@kernel(fastmath=REORDER)
def add_global(
    frame: Floats,
    steps: Ints,
    coefs: Floats,
    form: Floats,
    request: Ints,
    points: Floats,
    start: int,
    stop: int,
    scratch: Floats,
    out: Floats,
) -> None:
    """Apply `with_global` to some columns of `out`, one for each of the d × m points.

    An empty `form` leaves the standard error at 0. `scratch` has a row per monomial, and two more.
    """
    width, p = scratch.shape[1], len(coefs)
    value, square = scratch[-2], scratch[-1]
    for first in range(start, stop, width):
        count = width if first + width < stop else stop - first
        for i in range(count):
            scratch[0, i], value[i], square[i] = 1.0, coefs[0] if p else 0.0, 0.0
        for k in range(1, p):
            parent, monomial, axis, coef = scratch[steps[k, 0]], scratch[k], steps[k, 1], coefs[k]
            x, centre, per_unit = points[axis, first:], frame[0, axis], 1 / frame[1, axis]
            for i in range(count):
                monomial[i] = parent[i] * ((x[i] - centre) * per_unit)
                value[i] += coef * monomial[i]
        for a in range(len(form)):
            for b in range(a + 1):
                factor = form[a, b] + form[b, a] if b < a else form[a, a]
                for i in range(count):
                    square[i] += factor * scratch[a, i] * scratch[b, i]
        for q in range(len(request)):
            kind, result = request[q, KIND], out[q, first:]
            for i in range(count):
                result[i] = with_global(kind, result[i], value[i], square[i])


@kernel(inner=True)
def cell_cubic(
    table: Floats, low: int, high: int, column: int | np.int64, length: float, cubic: bool
) -> tuple[float, float, float, float]:
    """The interpolant's coefficients between two vertices, as a polynomial from 0 to 1."""
    start = table[low, column]
    rise = table[high, column] - start
    if not cubic:
        return start, rise, 0.0, 0.0
    first, last = length * table[low, column + 1], length * table[high, column + 1]
    return start, first, 3 * rise - 2 * first - last, first + last - 2 * rise


@kernel(inner=True)
def _make_piece(
    breaks: Floats, order: Ints, table: Floats, column: int, cubic: bool, k: int, piece: Floats
) -> None:
    cell = 0 if k == 0 else k - 2 if k == len(breaks) else k - 1
    length, high = breaks[cell + 1] - breaks[cell], order[cell + 1]
    a, b, c, e = cell_cubic(table, order[cell], high, column, length, cubic)
    if k == len(breaks):
        a, b = table[high, column], length * table[high, column + 1] if cubic else b
    if cell != k - 1:
        c = e = 0.0
    piece[0], piece[1] = breaks[k - 1 if k else 0], 1 / length if length else 0.0
    piece[2], piece[3], piece[4], piece[5] = a, b, c, e


@kernel(fastmath=FUSED)
def along_line(
    breaks: Floats,
    order: Ints,
    table: Floats,
    frame: Floats,
    curve: Floats,
    variance: Floats,
    request: Ints,
    pieces: Floats,
    guide: Ints,
    points: Floats,
    start: int,
    stop: int,
    out: Floats,
) -> None:
    """Set some columns of `out` to the requested quantities at those of the 1 × m points.

    The vertices `order` stand at the sorted `breaks`. There is a piece below each, and one beyond
    the last; the two outer ones are straight. The global polynomial is `curve`, and its squared
    standard error `variance`, about the centre and in the unit of `frame`.

    A piece is made when a point needs it. `guide` remembers the last one found in each of as many
    equal stretches of the line, which spares nearly all searches. `pieces` has a row to spare.
    """
    count, top = len(breaks), len(guide) - 1.0
    lowest, centre, per_unit = breaks[0], frame[0, 0], 1 / frame[1, 0]
    density = top / (breaks[count - 1] - lowest)
    for q in range(len(request)):
        column, cubic, kind = request[q, COLUMN], request[q, CUBIC] > 0, request[q, KIND]
        pieces[count + 1, 0] = math.inf
        for k in range(len(guide)):
            guide[k] = count + 1
        polynomial = curve if kind == FIT else variance
        for i in range(np.uint64(start), np.uint64(stop)):
            x = points[0, i]
            place = (x - lowest) * density
            stretch = np.uint64(int((place if place < top else top) if place > 0 else 0.0))
            j = np.uint64(guide[stretch])
            if not pieces[j, 0] <= x < (breaks[j] if j < np.uint64(count) else math.inf):
                guide[stretch] = k = count_below(breaks, 0.0, x, np.bool_(True))
                j = np.uint64(k)
                _make_piece(breaks, order, table, column, cubic, k, pieces[k])
            t, u, total = (x - pieces[j, 0]) * pieces[j, 1], (x - centre) * per_unit, 0.0
            power = len(polynomial)
            while power:
                power -= 1
                total = total * u + polynomial[np.uint64(power)]
            value = pieces[j, 2] + t * (pieces[j, 3] + t * (pieces[j, 4] + t * pieces[j, 5]))
            out[q, i] = with_global(kind, value, total, total)


@kernel(fastmath=REORDER)
def total_scores(
    like: Floats, slope: Floats, curve: Floats, influence: Floats, norm: Floats, prior: Floats
) -> tuple[float, float, float, float, float]:
    """lk, df1 and df2 over some observations, and their sums of g² and v per unit of `prior`,
    which is empty if they have no weights."""
    lk = df1 = df2 = squares = mass = 0.0
    for i in range(len(like)):
        leverage, variance = curve[i] * influence[i], curve[i] * norm[i] ** 2
        lk += like[i]
        df1 += 1.0 if leverage > 1 else leverage
        df2 += 1.0 if variance > 1 else variance
        divisor = (prior[i] if prior[i] else math.inf) if len(prior) else 1.0
        squares, mass = squares + slope[i] / divisor * slope[i], mass + curve[i] / divisor
    return lk, df1, df2, squares, mass


@kernel(fastmath=REORDER)
def sweep_scores(
    x: Floats,
    excess: Floats,
    error: Floats,
    prior: Floats,
    order: Ints,
    points: Floats,
    table: Floats,
    cubic: bool,
    starts: Ints,
    out: Floats,
) -> None:
    """Set each row of `out` to one fit's lk, df1, df2 and cross-validated deviance.

    The sorted `x` lie within the box. `excess` is the response less the global polynomial, and
    `error` that polynomial's standard error. The fits' vertices are as `Chains` holds them.
    """
    for fit in range(len(out)):
        squares = df1 = df2 = cv = 0.0
        start = 0
        for leaf in range(starts[fit], starts[fit + 1] - 1):
            left, right = order[leaf], order[leaf + 1]
            origin, length = points[left, 0], points[right, 0] - points[left, 0]
            count = len(x) - start
            if leaf + 2 < starts[fit + 1]:
                count = count_below(x[start:], 0.0, points[right, 0], np.bool_(False))
            f0, f1, f2, f3 = cell_cubic(table, left, right, np.int64(0), length, cubic)
            v0, v1, v2, v3 = cell_cubic(table, left, right, np.int64(2), length, cubic)
            i0, i1, i2, i3 = cell_cubic(table, left, right, np.int64(4), length, cubic)
            per_unit = 1 / length if length > 0 else 0.0
            at, above, floor, w = x[start:], excess[start:], error[start:], prior[start:]
            for i in range(count):
                t = (at[i] - origin) * per_unit
                residual = above[i] - (f0 + t * (f1 + t * (f2 + t * f3)))
                norm, root = v0 + t * (v1 + t * (v2 + t * v3)), i0 + t * (i1 + t * (i2 + t * i3))
                variance = w[i] * ((norm if norm > 0 else 0.0) + floor[i]) ** 2
                leverage = w[i] * ((root if root > 0 else 0.0) + floor[i]) ** 2
                square = w[i] * residual * residual
                squares += square
                df1 += leverage if leverage < 1 else 1.0
                df2 += variance if variance < 1 else 1.0
                cv += square * (1 + leverage) ** 2
            start += count
        out[fit, 0], out[fit, 1], out[fit, 2], out[fit, 3] = -0.5 * squares, df1, df2, cv
