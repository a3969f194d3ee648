"""Brent's minimiser and root finder, step for step as R's ``optimize`` and ``uniroot`` go.

R's searches stop early, so only the same path gives the same numbers. The methods are Brent's
(1973), *Algorithms for Minimization without Derivatives*, chapters 5 and 4.
"""

import inspect
import math
import operator
import sys
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from nprpy._core.kernel import kernel

T = TypeVar("T")

GOLDEN_FRACTION = (3 - math.sqrt(5)) / 2

_ROOT_EPSILON = math.sqrt(sys.float_info.epsilon)
#: The default `tol` of R's ``optimize`` and ``uniroot``.
DEFAULT_TOLERANCE = math.sqrt(_ROOT_EPSILON)


class Minimum(NamedTuple):
    """Where a search ended."""

    #: The best point, and the function's value there.
    x: float
    value: float
    #: The point that was tried last, which is often not the best.
    last: float
    evaluations: int


class Root(NamedTuple):
    x: float
    value: float
    evaluations: int
    #: The width of the last bracket.
    precision: float
    converged: bool


def minimise(
    function: Callable[[float], float],
    low: float,
    high: float,
    *,
    tol: float = DEFAULT_TOLERANCE,
    eps: float = _ROOT_EPSILON,
    most_steps: float = math.inf,
) -> Minimum:
    """A local minimum strictly between `low` and `high`, to a resolution of eps·|x| + tol/3.

    The defaults are those of ``optimize``. A value that is not finite counts as the worst.
    """
    return Minimum(*_interpreted(operator.call, function, low, high, tol, eps, most_steps))


@kernel(inline="always")
def find_minimum(
    function: Callable[[T, float], float],
    problem: T,
    low: float,
    high: float,
    tol: float,
    eps: float,
    most_steps: float,
) -> tuple[float, float, float, int]:
    """`minimise` for kernels: the fields of the `Minimum` of ``function(problem, x)``."""
    best = second = third = trial = low + GOLDEN_FRACTION * (high - low)
    f_trial = function(problem, trial)
    f_best = f_second = f_third = f_trial if math.isfinite(f_trial) else math.inf
    step = earlier_step = 0.0
    steps = 0
    while steps < most_steps:
        middle = (low + high) / 2
        resolution = eps * abs(best) + tol / 3
        if abs(best - middle) <= 2 * resolution - (high - low) / 2:
            break

        parabolic = False
        if abs(earlier_step) > resolution and math.isfinite(f_best + f_second + f_third):
            near = (best - second) * (f_best - f_third)
            far = (best - third) * (f_best - f_second)
            shift = (best - third) * far - (best - second) * near
            divisor = 2 * (far - near)
            shift, divisor = (-shift, divisor) if divisor > 0 else (shift, -divisor)
            shrinks = abs(shift) < abs(divisor * earlier_step / 2)
            parabolic = shrinks and divisor * (low - best) < shift < divisor * (high - best)
        if parabolic:
            earlier_step, step = step, shift / divisor
            if best + step - low < 2 * resolution or high - (best + step) < 2 * resolution:
                step = resolution if best < middle else -resolution
        else:
            earlier_step = (high if best < middle else low) - best
            step = GOLDEN_FRACTION * earlier_step

        trial = best + (step if abs(step) > resolution else math.copysign(resolution, step or -1.0))
        f_trial = function(problem, trial)
        f_trial = f_trial if math.isfinite(f_trial) else math.inf
        steps += 1
        if f_trial <= f_best:
            low, high = (low, best) if trial < best else (best, high)
            third, second, best = second, best, trial
            f_third, f_second, f_best = f_second, f_best, f_trial
            continue
        low, high = (trial, high) if trial < best else (low, trial)
        if f_trial <= f_second or second == best:
            third, second, f_third, f_second = second, trial, f_second, f_trial
        elif f_trial <= f_third or third in (best, second):
            third, f_third = trial, f_trial
    return best, f_best, trial, steps + 1


_interpreted = inspect.unwrap(find_minimum)


def find_root(
    f: Callable[[float], float],
    low: float,
    high: float,
    f_low: float,
    f_high: float,
    tol: float = DEFAULT_TOLERANCE,
    *,
    most_evaluations: int = 1000,
) -> Root:
    """A zero of `f`, given its values at the two ends, which must not have the same sign."""
    best, f_best = high, f_high
    other, f_other = previous, f_previous = low, f_low
    for evaluations in range(most_evaluations + 1):
        last_step = best - previous
        if abs(f_other) < abs(f_best):
            best, f_best, other, f_other = other, f_other, best, f_best
            previous, f_previous = other, f_other
        resolution = 2 * sys.float_info.epsilon * abs(best) + tol / 2
        span = other - best
        step = span / 2
        converged = abs(step) <= resolution or f_best == 0
        if converged or evaluations == most_evaluations:
            break
        if abs(last_step) >= resolution and abs(f_previous) > abs(f_best):
            guess = _interpolated_step(previous - best, f_previous, f_best, span, f_other)
            longest = min(0.75 * abs(span) - resolution / 2, abs(last_step) / 2)
            if (guess > 0) == (span > 0) and abs(guess) < longest:
                step = guess
        previous, f_previous = best, f_best
        best += step if abs(step) >= resolution else math.copysign(resolution, span)
        f_best = f(best)
        if f_best and (f_best > 0) == (f_other > 0):
            other, f_other = previous, f_previous
    return Root(best, f_best, evaluations, abs(span), converged)


def _interpolated_step(a: float, f_a: float, f_zero: float, c: float, f_c: float) -> float:
    """Where the inverse interpolant through 0, `a` and `c` crosses zero; the secant if a = c."""
    towards_a = a * (f_zero / (f_zero - f_a))
    if a == c:
        return towards_a
    if f_a == f_c:
        return math.inf
    towards_c = c * (f_zero / (f_zero - f_c))
    return towards_a * (f_c / (f_c - f_a)) + towards_c * (f_a / (f_a - f_c))
