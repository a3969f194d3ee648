"""The compiled loops of the smoothing spline. Bands and designs are laid out as in `banded`.

`search_spar` runs the whole search in one call, because with few points the Python around a step is
slower than the step itself.
"""

import math
from typing import Any

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.optimise import find_minimum
from nprpy._spline.banded import factorise_sum, invert_band, solve, trace_of_product

#: R's numbers for the criteria.
NO_CRITERION, GCV, LEAVE_OUT, DF = 0.0, 1.0, 2.0, 3.0


@kernel
def pool_sorted(
    x: Floats,
    y: Floats,
    w: Floats,
    order: Ints,
    centre: float,
    tol: float,
    groups: Ints,
    pooled: Floats,
) -> tuple[int, float]:
    """Merge sorted x that fall in one bin of width `tol`, or are equal if it is 0.

    The rows of `pooled` receive each group's least x, mean y and total weight; an empty `w` means
    weights of 1. `y`, `w` and `groups` are in the order that `x` had before `order` sorted it.
    Returns the number of groups and the sum of squares within them.
    """
    group, previous = -1, np.nan
    within = mean = total = 0.0
    for i in range(len(x)):
        row = np.uint64(order[i])
        weight = w[row] if len(w) else 1.0
        key = np.rint((x[i] - centre) / tol) if tol > 0 else x[i]
        if key != previous:
            group, previous = group + 1, key
            pooled[0, group] = x[i]
            total, mean = weight, y[row] if weight > 0 else 0.0
        elif weight > 0:
            gap, share = y[row] - mean, weight / (total + weight)
            within += total * share * gap * gap
            mean += share * gap
            total += weight
        groups[row], pooled[1, group], pooled[2, group] = group, mean, total
    return group + 1, within


@kernel
def roughness_rows(
    knots: Floats, third: float, first: Ints, values: Floats, weights: Floats
) -> None:
    """Write the penalty as a weighted sum of squares, with one square per distinct knot.

    f″ is linear between knots, so the penalty is a tridiagonal form in its values there. Row j
    starts in column j, except for the last, which starts a column earlier to stay in the matrix.
    """
    count = len(weights)
    taken = link = 0.0
    for j in range(count):
        outer = 6 / (knots[j + 4] - knots[j + 2])
        a, c = outer / (knots[j + 4] - knots[j + 1]), outer / (knots[j + 5] - knots[j + 2])
        b = -(a + c)
        if j > 0:
            values[j - 1, 1] += link * a
            values[j - 1, 2] += link * b
            values[j - 1, 3] = link * c
        if j < count - 1:
            first[j], values[j, 0], values[j, 1], values[j, 2] = j, a, b, c
        else:
            first[j], values[j, 0], values[j, 1], values[j, 2], values[j, 3] = j - 1, 0.0, a, b, c
        weights[j] = third * (knots[j + 4] - knots[j + 2]) - taken
        shared = (0.5 - third) * (knots[j + 4] - knots[j + 3])
        link = shared / weights[j]
        taken = link * shared


@kernel
def diagonal_sums(band: Floats) -> tuple[float, float]:
    """The trace, and R's part of it, which omits both ends and is empty below four knots."""
    whole = inner = 0.0
    for i in range(len(band)):
        whole += band[i, 0]
        inner += band[i, 0] if 2 <= i < len(band) - 3 else 0.0
    return whole, inner


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def _row_times(values: Floats, i: int, coef: Floats, j: int) -> float:
    j0, j1, j2, j3 = np.uint64(j), np.uint64(j + 1), np.uint64(j + 2), np.uint64(j + 3)
    head = values[i, 0] * coef[j0] + values[i, 1] * coef[j1]
    product: float = head + (values[i, 2] * coef[j2] + values[i, 3] * coef[j3])
    return product


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def _row_form(values: Floats, i: int, band: Floats, j: int) -> float:
    j0, j1, j2, j3 = np.uint64(j), np.uint64(j + 1), np.uint64(j + 2), np.uint64(j + 3)
    b0, b1, b2, b3 = values[i, 0], values[i, 1], values[i, 2], values[i, 3]
    t0 = b0 * band[j0, 0] + 2 * (b1 * band[j0, 1] + b2 * band[j0, 2] + b3 * band[j0, 3])
    t1 = b1 * band[j1, 0] + 2 * (b2 * band[j1, 1] + b3 * band[j1, 2])
    t2 = b2 * band[j2, 0] + 2 * b3 * band[j2, 1]
    form: float = (b0 * t0 + b1 * t1) + (b2 * t2 + b3 * b3 * band[j3, 0])
    return form


@kernel(fastmath=FUSED)
def design_times(first: Ints, values: Floats, coef: Floats, out: Floats) -> None:
    """`out` = B·`coef`."""
    for i in range(len(first)):
        out[i] = _row_times(values, i, coef, first[i])


@kernel(fastmath=FUSED)
def design_forms(first: Ints, values: Floats, band: Floats, out: Floats) -> None:
    """`out` = the diagonal of B·A·Bᵀ."""
    for i in range(len(first)):
        out[i] = _row_form(values, i, band, first[i])


@kernel(fastmath=FUSED)
def add_projection(first: Ints, values: Floats, weights: Floats, y: Floats, out: Floats) -> None:
    """Add BᵀW·`y` to `out`."""
    row = 0
    while row < len(first):
        j = first[row]
        s0 = s1 = s2 = s3 = 0.0
        while row < len(first) and first[row] == j:
            z = weights[row] * y[row]
            s0, s1 = s0 + z * values[row, 0], s1 + z * values[row, 1]
            s2, s3 = s2 + z * values[row, 2], s3 + z * values[row, 3]
            row += 1
        out[j] += s0
        out[j + 1] += s1
        out[j + 2] += s2
        out[j + 3] += s3


@kernel(fastmath=FUSED)
def residual_squares(
    first: Ints, values: Floats, weights: Floats, y: Floats, coef: Floats
) -> float:
    """Σ w·(y − B·`coef`)²."""
    total = 0.0
    for i in range(len(first)):
        residual = y[i] - _row_times(values, i, coef, first[i])
        total += weights[i] * residual * residual
    return total


@kernel(fastmath=FUSED)
def deleted_squares(
    first: Ints, values: Floats, weights: Floats, y: Floats, coef: Floats, inverse: Floats
) -> float:
    """Σ w·((y − B·`coef`)/(1 − leverage))²."""
    total = 0.0
    for i in range(len(first)):
        leverage = weights[i] * _row_form(values, i, inverse, first[i])
        residual = (y[i] - _row_times(values, i, coef, first[i])) / (1 - leverage)
        total += weights[i] * residual * residual
    return total


@kernel(fastmath=FUSED)
def change_in_squares(gram: Floats, pull: Floats, origin: Floats, coef: Floats) -> float:
    """RSS(`coef`) − RSS(`origin`), where `pull` is BᵀW times the residuals at `origin`."""
    total = d1 = d2 = d3 = 0.0
    for i in range(len(coef) - 1, -1, -1):
        d0 = coef[i] - origin[i]
        beside = gram[i, 1] * d1 + gram[i, 2] * d2 + gram[i, 3] * d3
        total += d0 * (gram[i, 0] * d0 + 2 * (beside - pull[i]))
        d1, d2, d3 = d0, d1, d2
    return total


@kernel
def smoother_trace(gram: Floats, penalty: Floats, lambda_: float, bands: Floats) -> float:
    """df, which leaves the factor and the inverse in `bands`; NaN if there is no such factor."""
    if not factorise_sum(gram, penalty, lambda_, bands[0]):
        return np.nan
    invert_band(bands[0], bands[1])
    return trace_of_product(bands[1], gram)


@kernel(inner=True)
def spar_to_lambda(ratio: float, spar: float) -> float:
    """λ on R's scale-free axis."""
    exponent = 3 * spar - 1
    return ratio * math.pow(256.0, exponent) if exponent < 128 else math.inf


@kernel(inner=True)
def score_of(criterion: tuple[float, ...], df: float, squares: float) -> float:
    """The value of a `Criterion` for a fit."""
    code, target, divisor, observations, within, df_offset, penalty, least_spare = criterion
    if code == DF:
        return 3 + (target - df) * (target - df)  # the 3 decides which values tie, and so R's path
    if code == LEAVE_OUT:
        return squares / divisor
    spare = 1 - (df_offset + penalty * df) / observations
    if spare == 0 or spare < least_spare:
        return math.inf
    return (within + squares) / divisor / (spare * spare)


@kernel(inner=True)
def _score_at(problem: tuple[Any, ...], spar: float) -> float:
    rows, equations, (bands, coef, failed), criterion = problem
    gram, penalty, projection, ratio, stiff_lambda = equations
    first, values, weights, y = rows
    lambda_, squares = spar_to_lambda(ratio, spar), math.nan
    df = (
        math.nan
        if failed[0] or lambda_ > stiff_lambda
        else smoother_trace(gram, penalty, lambda_, bands)
    )
    if math.isnan(df):
        failed[0] = 1.0
    elif criterion[0] != DF:
        solve(bands[0], projection, coef)
        if criterion[0] == LEAVE_OUT:
            squares = deleted_squares(first, values, weights, y, coef, bands[1])
        else:
            squares = residual_squares(first, values, weights, y, coef)
    return score_of(criterion, df, squares)


@kernel
def search_spar(
    problem: tuple[Any, ...], low: float, high: float, tol: float, eps: float, steps: float
) -> tuple[float, float, float, int]:
    """The `Minimum`, unless the normal equations fail at some step, which sets ``failed[0]``."""
    return find_minimum(_score_at, problem, low, high, tol, eps, steps)
