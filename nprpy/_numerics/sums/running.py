"""Sums for kernels that are polynomials in |u| < 1, from the moments of a sliding window.

The moments are taken afresh for each cell of targets, so that rounding errors do not build up.
"""

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats
from nprpy._numerics.sums.cells import add_moments, first_at_least, next_cell

# In bandwidths. Wider cells restart less often, and cancel more digits.
_RADIUS = 0.2


@kernel
def running_sums(
    x: Floats,
    values: Floats,
    profile: Floats,
    h: float,
    targets: Floats,
    sums: Floats,
    gross: Floats,
    shifts: Floats,
    work: Floats,
) -> None:
    """Fill `sums` and `gross` about the cells' centres, and `shifts` with each target's own z.

    `work` has rows of length `CHUNK`: four, and two for each row of `values`.
    """
    columns, powers, m = sums.shape
    order = len(profile) + powers - 1
    left, right, largest = work[4 : 4 + columns], work[4 + columns :], work[3]
    inside, cancellation = np.nextafter(-h, 0.0), 0.0
    for coefficient in profile:
        cancellation += abs(coefficient / profile[0])
    stop = low = middle = high = zero = len(shifts) - m  # a literal would compile callees twice
    centre, z, w = 0.0, work[0], work[1]
    for i in range(m):
        new_low = first_at_least(x, low, targets[i], inside)
        new_middle = first_at_least(x, middle, targets[i], 0.0)
        new_high = first_at_least(x, high, targets[i], h)
        if i == stop:
            stop, centre = next_cell(targets, i, _RADIUS * h)
            for row in range(3, len(work)):
                for j in range(order + 3):
                    work[row, j] = 0.0
            add_moments(x, values, new_low, new_middle, centre, h, order, left, zero, z, w)
            add_moments(x, values, new_middle, new_high, centre, h, order, right, zero, z, w)
        else:
            _move(x, values, high, new_high, centre, h, order, right, 1.0, right, 0.0)
            _move(x, values, middle, new_middle, centre, h, order, left, 1.0, right, -1.0)
            _move(x, values, low, new_low, centre, h, order, left, -1.0, left, 0.0)
        low, middle, high = new_low, new_middle, new_high
        shifts[i] = (targets[i] - centre) / h
        _weigh(profile, shifts[i], left, right, sums, i, work)
        for k in range(len(gross)):
            largest[k] = max(largest[k], left[0, 2 * k] + right[0, 2 * k])
            gross[k, i] = largest[k] * cancellation


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def _move(
    x: Floats,
    values: Floats,
    start: int,
    stop: int,
    centre: float,
    h: float,
    order: int,
    first: Floats,
    first_sign: float,
    second: Floats,
    second_sign: float,
) -> None:
    """Add signed multiples of some points' terms to two sets of moments."""
    for i in range(start, stop):
        z = (x[i] - centre) * (1 / h)
        for c in range(len(values)):
            term = values[c, i]
            for j in range(order):
                first[c, j] += first_sign * term
                if second_sign != 0:
                    second[c, j] += second_sign * term
                term *= z


@kernel(inner=True, fastmath=REORDER, forceinline=True)
def _weigh(
    profile: Floats, shift: float, left: Floats, right: Floats, sums: Floats, i: int, work: Floats
) -> None:
    """Combine the moments with the kernel's coefficients in z, on each side of the target."""
    size = len(profile)
    for j in range(size):
        work[0, j], work[1, j] = -profile[j] if j % 2 else profile[j], profile[j]
    for done in range(size - 1):
        below, above = work[0, size - 1], work[1, size - 1]
        for step in range(size - 1 - done):
            at = np.uint64(size - 2 - step)
            below, above = work[0, at] - shift * below, work[1, at] - shift * above
            work[0, at], work[1, at] = below, above
    for c in range(sums.shape[0]):
        for k in range(sums.shape[1]):
            total = 0.0
            for power in range(size):
                at = np.uint64(power + k)
                total += work[0, power] * left[c, at] + work[1, power] * right[c, at]
            sums[c, k, i] = total
