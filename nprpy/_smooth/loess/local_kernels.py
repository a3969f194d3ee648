"""The loops of local regression.

`x` is d × n and sorted by its first row. Only its first `metric` rows count in distances. The local
basis is 1, then u = (x − centre)/radius, then one product of two u for each row of `products`.
"""

import math

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.linear_algebra import dot, sweep_inverse
from nprpy._numerics.search import neighbour_distance, window
from nprpy._numerics.weights import tricube

#: Observations are taken so many at a time, so that their design stays in the first-level cache.
BLOCK = 256
#: Weights end at this fraction of the radius, so that rounding cannot give the last neighbour one.
REACH = 1 - 1e-14
#: Moments with a smaller eigenvalue ratio lose too many digits, and go to `triangular_factors`.
WELL_CONDITIONED = 1e-7


@kernel
def squared_distances(x: Floats, centres: Floats, squares: Floats) -> None:
    """Fill a row of `squares` for each centre."""
    for p in range(len(centres)):
        for axis in range(len(x)):
            row, column, z = squares[p], x[axis], centres[p, axis]
            for i in range(len(row)):
                row[i] = (column[i] - z) * (column[i] - z) + (row[i] if axis else 0.0)


@kernel(inner=True, fastmath=FUSED)
def _design(
    x: Floats,
    metric: int,
    products: Ints,
    weights: Floats,
    centre: Floats,
    radius: float,
    start: int | np.int64,
    count: int,
    design: Floats,
) -> None:
    """The basis at `count` observations in `design`'s first rows, and their weights in its last."""
    d, w, scale = len(x), design[len(design) - 1], 1 / radius
    for i in range(count):
        design[0, i], w[i] = 1.0, 0.0
    for axis in range(d):
        column, u, z = x[axis, start:], design[1 + axis], centre[axis]
        counted = 1.0 if axis < metric else 0.0
        for i in range(count):
            value = (column[i] - z) * scale
            u[i] = value
            w[i] += counted * value * value
    for j in range(len(products)):
        first, second = design[1 + products[j, 0]], design[1 + products[j, 1]]
        product = design[1 + d + j]
        for i in range(count):
            product[i] = first[i] * second[i]
    prior = weights[start:]
    for i in range(count):
        distance = math.sqrt(w[i])
        weight = prior[i] * tricube(distance)
        w[i] = weight if distance <= REACH else 0.0


@kernel(inner=True, fastmath=FUSED)
def _within(
    x: Floats, metric: int, centre: Floats, radius: float, start: int, squares: Floats, found: Ints
) -> int:
    """List and count those within `radius`, among the next ``len(squares)`` observations."""
    for axis in range(metric):
        column, z = x[axis, start:], centre[axis]
        for i in range(len(squares)):
            squares[i] = (column[i] - z) * (column[i] - z) + (squares[i] if axis else 0.0)
    count = 0
    for i in range(len(squares)):
        found[np.uint64(count)] = start + i
        count += squares[i] <= radius * radius
    return count


@kernel
def space_moments(
    x: Floats,
    metric: int,
    products: Ints,
    weights: Floats,
    centres: Floats,
    radii: Floats,
    design: Floats,
    y: Floats,
    near: Floats,
    found: Ints,
    moments: Floats,
) -> None:
    """Add each centre's normal equations [XᵀWX, XᵀWy] to `moments`.

    `near` is (d + 2) × `BLOCK`, for the neighbours' x, weights and y; `found` is `BLOCK` long.
    """
    d, k = len(x), moments.shape[1]
    weighted, w = design[len(design) - 2], design[len(design) - 1]
    for p in range(len(centres)):
        start, last = window(x[0], centres[p, 0], radii[p])
        while start < last:
            count = 0
            while start < last and 8 * count < 7 * BLOCK:
                squares = w[: min(BLOCK - count, last - start)]
                count += _within(x, metric, centres[p], radii[p], start, squares, found[count:])
                start += len(squares)
            padded = (count + 15) // 16 * 16  # a loop's remainder would cost more than the zeros
            for row in range(d + 2):
                source = x[row] if row < d else weights if row == d else y
                for i in range(padded):
                    near[row, i] = source[np.uint64(found[i])] if i < count else 0.0
            count = padded
            _design(
                near[:d],
                metric,
                products,
                near[d],
                centres[p],
                radii[p],
                np.int64(0),
                count,
                design,
            )
            for a in range(k):
                for i in range(count):
                    weighted[i] = w[i] * design[a, i]
                moments[p, a, k] += dot(weighted, near[d + 1], count)
                for b in range(a + 1):
                    moments[p, a, b] += dot(weighted, design[b], count)
                    moments[p, b, a] = moments[p, a, b]


@kernel
def solve_moments(
    moments: Floats, radii: Floats, work: Floats, solvers: Floats, coefficients: Floats
) -> int:
    """Solve the normal equations for values and slopes, and count those that are ill-conditioned.

    These are marked by a value of NaN. `work` is 2 × k × k.
    """
    k, matrix, inverse, failures = moments.shape[1], work[0], work[1], 0
    for p in range(len(moments)):
        for a in range(k):
            for b in range(k):
                matrix[a, b] = moments[p, a, b]
        if not sweep_inverse(matrix, inverse, WELL_CONDITIONED):
            coefficients[p, 0] = np.nan
            failures += 1
            continue
        for a in range(min(k, solvers.shape[1])):
            for b in range(k):
                solvers[p, a, b] = inverse[a, b] / radii[p] if a else inverse[a, b]
                coefficients[p, a] += solvers[p, a, b] * moments[p, b, k]
    return failures


@kernel
def triangular_factors(
    x: Floats,
    metric: int,
    products: Ints,
    weights: Floats,
    centres: Floats,
    radii: Floats,
    design: Floats,
    factors: Floats,
) -> None:
    """The R of each root-weighted design's QR factorisation, by Householder's reflections."""
    k, w = factors.shape[1], design[len(design) - 1]
    for p in range(len(centres)):
        first, last = window(x[0], centres[p, 0], radii[p])
        for start in range(first, last, BLOCK):
            count = min(BLOCK, last - start)
            _design(x, metric, products, weights, centres[p], radii[p], start, count, design)
            for i in range(count):
                w[i] = math.sqrt(w[i])
            for a in range(k):
                for i in range(count):
                    design[a, i] *= w[i]
            for a in range(k):
                pivot = factors[p, a, a]
                length = math.sqrt(pivot * pivot + dot(design[a], design[a], count))
                if length < 1e-140:
                    continue
                factors[p, a, a] = length
                for b in range(a + 1, k):
                    overlap = (pivot + length) * factors[p, a, b] + dot(design[a], design[b], count)
                    factors[p, a, b] = overlap / length - factors[p, a, b]
                    step = overlap / (length * (pivot + length))
                    for i in range(count):
                        design[b, i] -= step * design[a, i]


@kernel(fastmath=FUSED)
def local_rows(
    x: Floats,
    metric: int,
    products: Ints,
    weights: Floats,
    centres: Floats,
    radii: Floats,
    design: Floats,
    solvers: Floats,
    offset: int,
    rows: Floats,
) -> None:
    """Add to `rows` what each observation from `offset` on weighs in each value and slope."""
    w = design[len(design) - 1]
    for p in range(len(centres)):
        first, last = window(x[0], centres[p, 0], radii[p])
        last = min(last, offset + rows.shape[2])
        for start in range(max(first, offset), last, BLOCK):
            count = min(BLOCK, last - start)
            _design(x, metric, products, weights, centres[p], radii[p], start, count, design)
            for a in range(solvers.shape[1]):
                row = rows[p, a, start - offset :]
                for b in range(solvers.shape[2]):
                    factor, basis = solvers[p, a, b], design[b]
                    for i in range(count):
                        row[i] += factor * basis[i] * w[i]


@kernel(fastmath=FUSED)
def own_weights(
    points: Floats,
    metric: int,
    products: Ints,
    centres: Floats,
    radii: Floats,
    solvers: Floats,
    vertices: Ints,
    shares: Floats,
    basis: Floats,
    out: Floats,
) -> None:
    """What an observation of weight 1 at each point weighs in the interpolated fit there."""
    d = points.shape[1]
    basis[0] = 1.0
    for i in range(len(points)):
        total = 0.0
        for slot in range(vertices.shape[1]):
            if slot >= 1 << d and shares[i, slot, 0] == 0:  # the end of an edge that is whole
                continue
            v, square = np.uint64(vertices[i, slot]), 0.0
            scale = 1 / radii[v]
            for axis in range(d):
                u = (points[i, axis] - centres[v, axis]) * scale
                basis[1 + axis] = u
                square += u * u if axis < metric else 0.0
            if square > REACH * REACH:
                continue
            for j in range(len(products)):
                basis[1 + d + j] = basis[1 + products[j, 0]] * basis[1 + products[j, 1]]
            weight = 0.0
            for a in range(d + 1):
                row = 0.0
                for b in range(solvers.shape[2]):
                    row += solvers[v, a, b] * basis[b]
                weight += shares[i, slot, a] * row
            total += weight * tricube(math.sqrt(square))
        out[i] = total


@kernel
def line_radii(x: Floats, q: int, centres: Floats, radii: Floats) -> None:
    """The distance from each centre to its `q`-th nearest neighbour along the first axis."""
    for p in range(len(centres)):
        radii[p] = neighbour_distance(x[0], centres[p, 0], q)


@kernel(fastmath=REORDER)
def line_fits(
    x: Floats,
    y: Floats,
    weights: Floats,
    centres: Floats,
    radii: Floats,
    moments: Floats,
    solvers: Floats,
    coefficients: Floats,
) -> int:
    """`space_moments` and `solve_moments` for one predictor, whose few moments stay in registers.

    Of `moments` it fills only XᵀWy and the total weight, which the ill-conditioned fits need.
    """
    k, failures = solvers.shape[2], 0
    for p in range(len(centres)):
        z, scale = centres[p, 0], 1 / radii[p]
        start, stop = window(x, z, REACH * radii[p])
        near, response, prior = x[start:stop], y[start:stop], weights[start:stop]
        m0 = m1 = m2 = m3 = m4 = r0 = r1 = r2 = 0.0
        for i in range(len(near)):
            u = (near[i] - z) * scale
            w = prior[i] * tricube(abs(u))
            wu, square = w * u, u * u
            w2 = wu * u
            m0, m1, m2, m3, m4 = m0 + w, m1 + wu, m2 + w2, m3 + w2 * u, m4 + w2 * square
            r0, r1, r2 = r0 + w * response[i], r1 + wu * response[i], r2 + w2 * response[i]
        # 1, u − mean and u² + b·u + a are orthogonal, with squared lengths 1/e0, 1/e1 and 1/e2.
        e0, e1, e2, a, b, mean = 1 / m0, 0.0, 0.0, 0.0, 0.0, m1 / m0
        if k > 1:
            e1 = 1 / (m2 - mean * m1)
        if k > 2:
            b = (mean * m2 - m3) * e1
            a = -b * mean - m2 * e0
            e2 = 1 / (m4 + b * m3 + a * m2)
        i00, i01, i11 = e0 + mean * mean * e1 + a * a * e2, a * b * e2 - mean * e1, e1 + b * b * e2
        inverse, right = (i00, i01, a * e2, i01, i11, b * e2), (r0, r1, r2)
        for row in range(min(k, solvers.shape[1])):
            for column in range(k):
                solvers[p, row, column] = inverse[3 * row + column] * (scale if row else 1.0)
                coefficients[p, row] += solvers[p, row, column] * right[column]
                moments[p, column, k] = right[column]
        moments[p, 0, 0] = m0
        condition = k * (i00 * m0 + i11 * m2 + e2 * m4)
        if not (e1 >= 0) & (e2 >= 0) & (condition * WELL_CONDITIONED < 1):
            coefficients[p, 0] = np.nan
            failures += 1
    return failures


@kernel(fastmath=FUSED)
def line_own_weights(x: Floats, knots: Floats, radii: Floats, solvers: Floats, out: Floats) -> None:
    """`own_weights` for the sorted values of one predictor, added to `out` a vertex at a time.

    `solvers` is padded with zeros to three terms.
    """
    for v in range(len(knots)):
        z, scale = knots[v], 1 / radii[v]
        before, after = knots[v - (v > 0)], knots[v + (v + 1 < len(knots))]
        start, stop = window(x, z, after - z if after - z > z - before else z - before)
        near, own = x[start:stop], out[start:stop]
        v0, v1, v2 = solvers[v, 0, 0], solvers[v, 0, 1], solvers[v, 0, 2]
        s0, s1, s2 = solvers[v, 1, 0], solvers[v, 1, 1], solvers[v, 1, 2]
        for i in range(len(near)):
            offset = near[i] - z
            u, t = offset * scale, offset / ((after if offset > 0 else before) - z)
            value, slope = v0 + u * (v1 + u * v2), s0 + u * (s1 + u * s2)
            share = (1 - t) * (1 - t) * ((1 + 2 * t) * value + offset * slope)
            own[i] += share * tricube(abs(u)) if (t < 1) & (abs(u) <= REACH) else 0.0
