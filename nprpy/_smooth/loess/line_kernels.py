"""The loops of `local_kernels` that one sorted predictor makes much shorter."""

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats
from nprpy._numerics.search import neighbour_distance, window
from nprpy._numerics.weights import tricube
from nprpy._smooth.loess.local_kernels import REACH, WELL_CONDITIONED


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
