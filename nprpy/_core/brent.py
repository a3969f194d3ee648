"""Brent's minimiser of a function of one variable, step for step as R's ``optimize`` takes it.

R's searches stop early, so only the same path gives the same numbers. The method is that of Brent
(1973), *Algorithms for Minimization without Derivatives*, chapter 5.
"""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

GOLDEN_FRACTION = (3 - math.sqrt(5)) / 2

_ROOT_EPSILON = math.sqrt(sys.float_info.epsilon)


class Minimum(NamedTuple):
    """Where a search ended."""

    #: The best point, and the function's value there.
    x: float
    value: float
    #: The point that was tried last, which is often not the best.
    last: float
    evaluations: int


def minimise(
    function: Callable[[float], float],
    low: float,
    high: float,
    *,
    tol: float = math.sqrt(_ROOT_EPSILON),
    eps: float = _ROOT_EPSILON,
    most_steps: float = math.inf,
) -> Minimum:
    """A local minimum strictly between `low` and `high`, to a resolution of eps·|x| + tol/3.

    The defaults are those of ``optimize``. A value that is not finite counts as the worst.
    """

    def value_at(point: float) -> float:
        value = function(point)
        return value if math.isfinite(value) else math.inf

    best = second = third = trial = low + GOLDEN_FRACTION * (high - low)
    f_best = f_second = f_third = value_at(best)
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
            if min(best + step - low, high - (best + step)) < 2 * resolution:
                step = resolution if best < middle else -resolution
        else:
            earlier_step = (high if best < middle else low) - best
            step = GOLDEN_FRACTION * earlier_step

        trial = best + math.copysign(max(abs(step), resolution), step or -1.0)
        f_trial = value_at(trial)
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
    return Minimum(best, f_best, trial, steps + 1)
