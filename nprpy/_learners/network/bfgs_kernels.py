"""BFGS with a backtracking line search, one trial point at a time.

The caller evaluates the criterion between steps, so it can use threads and be interrupted. The
inverse Hessian is stored as its lower triangle, row after row.
"""

import math

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats
from nprpy._numerics.linear_algebra import dot

#: The entries of `state`: the criterion at the best point, the step being tried, the slope along
#: the direction, and whether the inverse Hessian has just been reset.
VALUE, STEP, SLOPE, FRESH = range(4)
#: The rows of `vectors`.
POINT, GRADIENT, DIRECTION, CHANGE, PRODUCT = range(5)
TRYING, MOVED, STUCK = range(3)

_SUFFICIENT_SHARE = 1e-4
_HOPE = 4.0


@kernel(inner=True, fastmath=REORDER)
def _multiply(triangle: Floats, vector: Floats, out: Floats) -> None:
    """The product of a symmetric matrix and a vector."""
    for i in range(len(vector)):
        row, value, total = triangle[i * (i + 1) // 2 :], vector[i], 0.0
        for j in range(i):
            total += row[j] * vector[j]
            out[j] += row[j] * value
        out[i] = total + row[i] * value


@kernel
def restart(state: Floats, vectors: Floats, inverse: Floats, trial: Floats) -> None:
    """Forget the curvature, and put a step of steepest descent in `trial`."""
    gradient = vectors[GRADIENT]
    length = math.sqrt(dot(gradient, gradient, len(gradient)))
    state[STEP], state[SLOPE], state[FRESH] = min(1.0, 1 / length), -length * length, 1
    for i in range(len(inverse)):
        inverse[i] = 0.0
    for i in range(len(trial)):
        inverse[i * (i + 3) // 2] = 1.0
        vectors[DIRECTION, i] = -gradient[i]
        trial[i] = vectors[POINT, i] - state[STEP] * gradient[i]


@kernel(fastmath=REORDER)
def advance(
    value: float, gradient: Floats, decay: Floats, free: Floats,
    state: Floats, vectors: Floats, inverse: Floats, trial: Floats,
) -> int:  # fmt: skip
    """Judge `trial` by its `value` and `gradient` without decay, and replace it by the next."""
    point, direction = vectors[POINT], vectors[DIRECTION]
    change, product = vectors[CHANGE], vectors[PRODUCT]
    step, slope, outcome = state[STEP], state[SLOPE], TRYING
    for i in range(len(trial)):
        value += decay[i] * trial[i] * trial[i]
    if value <= state[VALUE] + _SUFFICIENT_SHARE * step * slope:
        for i in range(len(trial)):
            slope_here = free[i] * (gradient[i] + 2 * decay[i] * trial[i])
            change[i] = slope_here - vectors[GRADIENT, i]
            point[i], vectors[GRADIENT, i] = trial[i], slope_here
            direction[i] *= step
        curvature = dot(direction, change, len(direction))
        if curvature > 0:  # otherwise the update would not be positive definite
            _multiply(inverse, change, product)
            stretch = 1 + dot(change, product, len(change)) / curvature
            for i in range(len(trial)):
                row, across = inverse[i * (i + 1) // 2 :], direction[i] / curvature
                along = stretch * across - product[i] / curvature
                for j in range(i + 1):
                    row[j] += along * direction[j] - across * product[j]
        _multiply(inverse, vectors[GRADIENT], direction)
        for i in range(len(trial)):
            direction[i] = -direction[i]
        slope = dot(direction, vectors[GRADIENT], len(direction))
        # Until the curvature is learnt a full step is far too long, so expect a fall like the last.
        step, outcome = min(1.0, _HOPE * (value - state[VALUE]) / slope), MOVED
        state[VALUE], state[SLOPE], state[FRESH] = value, slope, 0
    else:
        # The minimum of the parabola through what is known, kept well inside the last step.
        share = -slope * step / (2 * (value - state[VALUE] - slope * step))
        step *= min(share, 0.5) if share > 0.1 else 0.1
    state[STEP] = step
    distance = size = 0.0
    for i in range(len(trial)):
        trial[i] = point[i] + step * direction[i]
        distance, size = distance + abs(step * direction[i]), size + abs(point[i])
    moves = distance > 1e-16 * size and distance < math.inf and state[SLOPE] < 0
    return outcome if moves or outcome == MOVED else STUCK
