"""The likelihood and degrees of freedom of one fit, and of many on a line in one sweep each."""

import math

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.chunks import count_up_to
from nprpy._locfit.kernels.line import cell_cubic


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
                count = count_up_to(x[start:], points[right, 0], np.bool_(False))
            f0, f1, f2, f3 = cell_cubic(table, left, right, 0, length, cubic)
            v0, v1, v2, v3 = cell_cubic(table, left, right, 2, length, cubic)
            i0, i1, i2, i3 = cell_cubic(table, left, right, 4, length, cubic)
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
