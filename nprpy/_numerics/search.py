"""Searches of sorted numbers, for use inside kernels.

They compare ``x - origin`` with a gap, because that rounds as the distance that a weight is later
computed from. For a plain limit, pass an origin of 0.0. Numba compiles a function again for each
literal integer or boolean that it is given, so pass ``np.int64(0)`` and ``np.bool_(True)``.
"""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats


@kernel(inner=True)
def count_below(x: Floats, origin: float, gap: float, inclusive: np.bool_) -> int:
    """How many of the sorted `x` have ``x - origin < gap``, or ``<= gap`` if `inclusive`."""
    low, size = 0, len(x)
    while size > 0:
        half = size >> 1
        offset = x[low + half] - origin
        # Written without branches, which a bisection would mispredict half of the time.
        below = (offset < gap) | (inclusive & (offset == gap))
        low, size = (low + half + 1, size - half - 1) if below else (low, half)
    return low


@kernel(inner=True)
def count_below_from(x: Floats, start: int, origin: float, gap: float, inclusive: np.bool_) -> int:
    """`count_below`, but at least `start`. It gallops, so it is quick when the answer is near."""
    step, growing = 1, True
    while step > 0:
        below = False
        if start + step <= len(x):
            offset = x[start + step - 1] - origin
            below = offset <= gap if inclusive else offset < gap
        if below:
            start += step
        growing = growing and below
        step = step * 2 if growing else step >> 1
    return start


@kernel(inner=True)
def window(x: Floats, z: float, reach: float) -> tuple[int, int]:
    """The slice of the sorted `x` that lies within `reach` of `z`, both ends included."""
    return count_below(x, z, -reach, np.bool_(False)), count_below(x, z, reach, np.bool_(True))


@kernel(inner=True)
def neighbour_distance(x: Floats, z: float, q: int) -> float:
    """The distance from `z` to its `q`-th nearest value in the sorted `x`."""
    low, high = 0, len(x) - q
    while low < high:
        middle = (low + high) >> 1
        if z - x[middle] > x[middle + q] - z:
            low = middle + 1
        else:
            high = middle
    left: float = abs(z - x[low])
    right: float = abs(x[low + q - 1] - z)
    return left if left > right else right
