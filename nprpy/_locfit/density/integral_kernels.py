"""The area under a density's interpolant, gap by gap."""

import math

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp


@kernel(inner=True, fastmath=REORDER)
def _half_gap(value: float, slope: float, rise: float, far_slope: float, rule: Floats) -> float:
    """The mean of the exponential over the nearer half of a gap. Slopes are per half, inwards."""
    curve, total = rise / 2 - (3 * slope - far_slope) / 4, 0.0
    for i in range(rule.shape[1]):
        total += rule[1, i] * exp(value + rule[0, i] * (slope + rule[0, i] * curve))
    return total


@kernel(inner=True)
def _tail(value: float, fall: float, room: float, in_logs: bool) -> float:
    """The area beyond an outer vertex, as far as a limit that is `room` away."""
    if in_logs:
        return math.exp(value) * -math.expm1(-fall * room) / fall if fall > 0 else 0.0
    reach = value / fall if value / fall < room else room
    return reach * (value - fall * reach / 2) if value * fall > 0 else 0.0


@kernel
def integrate_chain(
    x: Floats,
    order: Ints,
    table: Floats,
    low: float,
    high: float,
    in_logs: bool,
    has_slopes: bool,
    squared: bool,
    rule: Floats,
) -> float | None:
    """`integral`, for the vertices `order` at sorted `x`. None if there is no gap between them."""
    total = tail = 0.0
    gaps = 0
    for k in range(len(x) - 1):
        half = (x[k + 1] - x[k]) / 2
        f0, f1 = table[order[k], 0], table[order[k + 1], 0]
        if half == 0 or math.isnan(f0 + f1):
            continue
        # In units of half the gap, the squares of densities and their slopes stay within bounds.
        unit, shift = (1.0, math.log(half)) if in_logs else (half, 0.0)
        f0, f1 = f0 * unit + shift, f1 * unit + shift
        d0 = table[order[k], 1] * half * unit if has_slopes else (f1 - f0) / 2
        d1 = -table[order[k + 1], 1] * half * unit if has_slopes else (f0 - f1) / 2
        if squared and in_logs:
            f0, f1, d0, d1 = 2 * f0, 2 * f1, 2 * d0, 2 * d1
        elif squared:
            f0, f1, d0, d1 = f0 * f0, f1 * f1, 2 * f0 * d0, 2 * f1 * d1
        area = f0 + f1 + (d0 + d1) / 3
        if in_logs:
            area = _half_gap(f0, d0, f1 - f0, d1, rule) + _half_gap(f1, d1, f0 - f1, d0, rule)
        area += 0.0 if gaps else _tail(f0, d0, (x[k] - low) / half, in_logs)
        divisor = half if squared else 1.0
        total, gaps = total + area / divisor, gaps + 1
        tail = _tail(f1, d1, (high - x[k + 1]) / half, in_logs) / divisor
    return total + tail if gaps else None
