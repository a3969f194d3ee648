"""The search for spar as one call, since with few points the Python around a step outlasts it."""

import math
from typing import Any

from nprpy._core.kernel import kernel
from nprpy._numerics.optimise import find_minimum
from nprpy._spline.banded import solve
from nprpy._spline.kernels import deleted_squares, residual_squares, smoother_trace

#: R's numbers for the criteria.
NO_CRITERION, GCV, LEAVE_OUT, DF = 0.0, 1.0, 2.0, 3.0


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
    rows, (gram, penalty, projection, ratio, stiff_lambda), (bands, coef, failed), criterion = (
        problem
    )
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
