"""A network's outputs, criterion and gradient, and the steps that minimise the criterion.

Units are numbered as in R: the bias, the inputs, the hidden units, the outputs. The weights into
unit u are those from ``starts[u]`` up to ``starts[u + 1]``, and come from the units in `sources`.
Rows are taken a block at a time, with a row of activations per unit, so that all loops vectorise.

The minimiser is BFGS with a backtracking line search, one trial point at a time. The caller
evaluates the criterion between steps, so it can use threads and be interrupted. The inverse Hessian
is stored as its lower triangle, row after row.
"""

import math

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp
from nprpy._numerics.linear_algebra import dot

#: SHARES is SOFTMAX for targets that give a case more than one class.
LINEAR, LOGISTIC, ENTROPY, SOFTMAX, CENSORED, SHARES = range(6)

#: Beyond this R's logistic function is exactly 0 or 1.
_SATURATED = 15.0
_TINY = 1e-300


#: The entries of `state`: the criterion at the best point, the step being tried, the slope along
#: the direction, and whether the inverse Hessian has just been reset.
VALUE, STEP, SLOPE, FRESH = range(4)
#: The rows of `vectors`.
POINT, GRADIENT, DIRECTION, CHANGE, PRODUCT = range(5)
TRYING, MOVED, STUCK = range(3)

_SUFFICIENT_SHARE = 1e-4
_HOPE = 4.0


@kernel(fastmath=REORDER)
def forward(
    x: Floats,
    first: int,
    count: int,
    wts: Floats,
    starts: Ints,
    sources: Ints,
    hidden: int,
    units: Floats,
) -> None:
    """Fill `units` for `count` columns of `x` from `first`. Outputs are left as weighted sums."""
    inputs = len(x)
    for u in range(len(units)):
        values = units[u]
        if 0 < u <= inputs:
            given = x[u - 1, first:]
            for i in range(count):
                values[i] = given[i]
            continue
        bias = wts[starts[u]] if u else 1.0
        for i in range(count):
            values[i] = bias
        for link in range(starts[u] + 1, starts[u + 1]):
            weight, source = wts[link], units[sources[link]]
            for i in range(count):
                values[i] += weight * source[i]
        if inputs < u <= inputs + hidden:
            _squash(values, count)


@kernel(inner=True, fastmath=FUSED)
def _squash(values: Floats, count: int) -> None:
    """The logistic function. It works in place, since two arrays that overlap do not vectorise."""
    for i in range(count):
        total = values[i]
        value = 1 / (1 + exp(-total))
        values[i] = 0.0 if total < -_SATURATED else 1.0 if total > _SATURATED else value


@kernel(fastmath=FUSED)
def activate(sums: Floats, count: int, kind: int, out: Floats, spare: Floats) -> None:
    """The outputs from their weighted sums, a row each."""
    if kind >= SOFTMAX:
        for i in range(count):
            spare[i] = sums[0, i]
        for k in range(1, len(sums)):
            for i in range(count):
                spare[i] = max(spare[i], sums[k, i])
    for k in range(len(sums)):
        own, values = sums[k], out[k]
        if kind < SOFTMAX:
            for i in range(count):
                values[i] = own[i]
            _squash(values, count if kind != LINEAR else 0)
        else:
            for i in range(count):
                values[i] = exp(own[i] - spare[i])
    if kind >= SOFTMAX:
        for i in range(count):
            spare[i] = out[0, i]
        for k in range(1, len(sums)):
            for i in range(count):
                spare[i] += out[k, i]
        for k in range(len(sums)):
            for i in range(count):
                out[k, i] /= spare[i]


@kernel(inner=True, fastmath=REORDER)
def score_outputs(
    sums: Floats,
    y: Floats,
    w: Floats,
    first: int,
    count: int,
    kind: int,
    outputs: Floats,
    spare: Floats,
) -> float:
    """The criterion of a block. `outputs` are replaced by its slopes in their weighted `sums`."""
    total, weights, sizes, likely = 0.0, w[first:], spare[0], spare[1]
    if kind >= SOFTMAX:
        for i in range(count):
            sizes[i] = likely[i] = 0.0
        for k in range(len(y)):
            values, targets = outputs[k], y[k, first:]
            for i in range(count):
                sizes[i] += targets[i]
                likely[i] += values[i] if targets[i] != 0 else 0.0
        # A case with a single class is a censored one, and that takes just one logarithm.
        for i in range(count if kind != SHARES else 0):
            likely[i] = max(likely[i], _TINY)
            total -= weights[i] * (1.0 if kind == CENSORED else sizes[i]) * math.log(likely[i])
    for k in range(len(y)):
        values, targets = outputs[k], y[k, first:]
        if kind < ENTROPY:
            for i in range(count):
                error = values[i] - targets[i]
                total += weights[i] * error * error
                slope = values[i] * (1 - values[i]) if kind == LOGISTIC else 1.0
                values[i] = 2 * weights[i] * error * slope
        elif kind == ENTROPY:
            for i in range(count):
                # From the sum itself, so that a saturated mistake still has a slope to follow.
                z, nearer = sums[k, i], max(values[i], 1 - values[i])
                total += weights[i] * (max(z, 0.0) - targets[i] * z - math.log(nearer))
                values[i] = weights[i] * (values[i] - targets[i])
        elif kind == CENSORED:
            for i in range(count):
                values[i] *= weights[i] * (1 - (targets[i] != 0) / likely[i])
        else:
            for i in range(count if kind == SHARES else 0):
                total -= weights[i] * targets[i] * math.log(max(values[i], _TINY))
            for i in range(count):
                values[i] = weights[i] * (sizes[i] * values[i] - targets[i])
    return total


@kernel(inner=True, fastmath=REORDER)
def backward(
    count: int, wts: Floats, starts: Ints, sources: Ints, first_hidden: int, first_output: int,
    units: Floats, slopes: Floats, gradient: Floats,
) -> None:  # fmt: skip
    """Add a block's part to `gradient`, from the `slopes` of the criterion in the outputs' sums."""
    for u in range(len(units) - 1, first_hidden - 1, -1):
        own, values = slopes[u], units[u]
        if u < first_output:
            for i in range(count):
                own[i] = 0.0
            for output in range(first_output, len(units)):
                weight, later = wts[starts[output] + 1 + u - first_hidden], slopes[output]
                for i in range(count):
                    own[i] += weight * later[i] * values[i] * (1 - values[i])
        for link in range(starts[u], starts[u + 1]):
            source, total = units[sources[link]], 0.0
            for i in range(count):
                total += own[i] * source[i]
            gradient[link] += total


@kernel
def evaluate(
    x: Floats, y: Floats, w: Floats, start: int, stop: int, wts: Floats, starts: Ints,
    sources: Ints, kind: int, work: Floats, gradient: Floats,
) -> float:  # fmt: skip
    """The criterion of some rows, without decay. Fills in its `gradient`."""
    units, slopes = work[0], work[1]
    first_hidden, first_output = 1 + len(x), len(units) - len(y)
    sums, outputs = units[first_output:], slopes[first_output:]
    for link in range(len(gradient)):
        gradient[link] = 0.0
    total = 0.0
    for first in range(start, stop, work.shape[2]):
        count = min(stop - first, work.shape[2])
        forward(x, first, count, wts, starts, sources, first_output - first_hidden, units)
        activate(sums, count, kind, outputs, slopes[0])
        total += score_outputs(sums, y, w, first, count, kind, outputs, slopes)
        backward(count, wts, starts, sources, first_hidden, first_output, units, slopes, gradient)
    return total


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
