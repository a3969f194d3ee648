"""The variances of the details of interpolated data.

A detail is ψᵀG·y, where G interpolates and ψ is the detail's weight on each grid point, so its
variance is ‖Gᵀψ‖². Time is n log n and memory is linear, however wide the gaps in the data are.
"""

import numpy as np

from nprpy._core.kernel import CALLEE, LEAN, kernel
from nprpy._core.types import Floats, Ints
from nprpy._wavelet.kernels import folded
from nprpy._wavelet.layout import COUNT, DETAIL, FIRST, PERIODIC, SMOOTH


@kernel(**LEAN)
def locate_grid(times: Floats, grid: Floats, left: Ints, weights: Floats) -> None:
    """For each grid point, the last of the sorted `times` below it and that point's weight."""
    i = 0
    for k in range(len(grid)):
        while i < len(times) - 2 and times[i + 1] < grid[k]:
            i += 1
        left[k] = i
        if grid[k] <= times[i] or grid[k] >= times[i + 1]:
            weights[k] = grid[k] <= times[i]
        else:
            weights[k] = (times[i + 1] - grid[k]) / (times[i + 1] - times[i])


@kernel(fastmath={"contract"}, **CALLEE)
def _grid_weights(
    layout: Ints, taps: Floats, rule: int, level: int, position: int, work: Floats
) -> tuple[int, int, bool]:
    """Leave ψ of one stored detail in `work`[0]. Returns its support, and whether an end cut it."""
    top, length = layout.shape[1] - 1, taps.shape[1]
    low, high, cut = position, position + 1, False
    work[(top - level) % 2, position] = 1.0
    for j in range(level, top):
        source, target = work[(top - j) % 2], work[(top - j - 1) % 2]
        weights, count = taps[1 if j == level else 0], layout[SMOOTH, j + 1, COUNT]
        origin = (
            2 * layout[DETAIL, j, FIRST] + 2 - length
            if j == level
            else 2 * layout[SMOOTH, j, FIRST]
        )
        origin -= layout[SMOOTH, j + 1, FIRST]
        begin, end = origin + 2 * low, origin + 2 * high + length - 2
        if begin < 0 or end > count:
            cut = True
            mirrored = max(min(begin, 2 * count - end), 0), min(max(end, -begin), count)
            begin, end = (0, count) if rule == PERIODIC else mirrored
        for i in range(begin, end):
            target[i] = 0.0
        for k in range(low, high):
            at, value = origin + 2 * k, source[k]
            if at >= 0 and at + length <= count:
                for m in range(length):
                    target[np.uintp(at + m)] += weights[m] * value
            else:
                for m in range(length):
                    target[folded(at + m, count, rule)] += weights[m] * value
        low, high = begin, end
    return low, high, cut


@kernel(fastmath={"contract"}, **CALLEE)
def _variance(psi: Floats, start: int, left: Ints, weights: Floats) -> float:
    """‖Gᵀψ‖², where ψ begins at the grid point `start` and may wrap around the end."""
    unwrapped = min(len(psi), len(left) - start)
    total = own = following = 0.0
    previous = -2
    for piece, begin in ((psi[unwrapped:], 0), (psi[:unwrapped], start)):
        lefts, shares = left[begin:], weights[begin:]
        for i in range(len(piece)):
            # Arithmetic in place of branches, which random gaps would mispredict.
            step, previous = lefts[i] - previous, lefts[i]
            same, adjacent = 1.0 * (step == 0), 1.0 * (step == 1)
            total += (1 - same) * own * own + (1 - same - adjacent) * following * following
            own = same * own + (adjacent * following + shares[i] * piece[i])
            following = same * following + (1 - shares[i]) * piece[i]
    return total + own * own + following * following


@kernel(**LEAN)
def level_variances(
    layout: Ints,
    taps: Floats,
    rule: int,
    level: int,
    left: Ints,
    weights: Floats,
    work: Floats,
    out: Floats,
) -> None:
    """The variance of each stored detail of a level. Most are shifts of the middle one."""
    n, middle = len(left), len(out) // 2
    stride = n >> level
    low, high, cut = _grid_weights(layout, taps, rule, level, middle, work[:2])
    for k in range(len(out)):
        start, psi = low + (k - middle) * stride, work[0, low:high]
        if rule != PERIODIC and (cut or start < 0 or start + len(psi) > n):
            start, stop, _ = _grid_weights(layout, taps, rule, level, k, work[2:])
            psi = work[2, start:stop]
        out[k] = _variance(psi, start & (n - 1), left, weights)
