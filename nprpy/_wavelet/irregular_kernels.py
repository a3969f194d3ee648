"""The variances of the details of interpolated data.

A detail is ψᵀG·y, where G interpolates and ψ is the detail's weight on each grid point, so its
variance is ‖Gᵀψ‖². Time is n log n and memory is linear, however wide the gaps in the data are.
"""

import numpy as np

from nprpy._core.kernel import CALLEE, LEAN, kernel
from nprpy._core.types import Floats, Ints
from nprpy._wavelet.kernels import folded, stored
from nprpy._wavelet.layout import COUNT, DETAIL, FIRST, PERIODIC, SMOOTH

_TILE = 512
#: For a move of 0, 1 or more observations between grid points: whether the two open sums stay, the
#: second becomes the first, the first is finished, and the second is finished too.
_STEPS = np.array([[1.0, 0, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1]])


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
    layout: Ints, taps: Floats, rule: int, level: int, position: int, psi: Floats, spare: Floats
) -> tuple[int, int, bool]:
    """Leave ψ of one stored detail in `psi`. Returns its support, and whether an end cut it."""
    top, length = layout.shape[1] - 1, taps.shape[1]
    low, high, cut = position, position + 1, False
    source, target = (spare, psi) if (top - level) % 2 else (psi, spare)
    source[position] = 1.0
    for j in range(level, top):
        row = 1 if j == level else 0
        weights, count = taps[row], layout[SMOOTH, j + 1, COUNT]
        origin = 2 * layout[DETAIL if row else SMOOTH, j, FIRST] + row * (2 - length)
        origin -= layout[SMOOTH, j + 1, FIRST]
        begin, end = origin + 2 * low, origin + 2 * high + length - 2
        if begin < 0 or end > count:
            cut = True
            mirrored = max(min(begin, 2 * count - end), 0), min(max(end, -begin), count)
            begin, end = (0, count) if rule == PERIODIC else mirrored
        for i in range(begin, end):
            target[np.uintp(i)] = 0.0
        # The entries from `inner` to `outer` reach no end, and are spread a pair of taps at a time.
        inner = min(max(low, (1 - origin) // 2), high)
        outer = max(min(high, (count - length - origin) // 2 + 1), inner)
        for tile in range(inner, outer, _TILE):
            values = source[tile : min(tile + _TILE, outer)]
            for m in range(0, length, 2):
                even, odd, pairs = weights[m], weights[m + 1], target[origin + 2 * tile + m :]
                for k in range(len(values)):
                    value = values[k]
                    pairs[2 * k] += even * value
                    pairs[2 * k + 1] += odd * value
        for near_end in range(low, high - (outer - inner)):
            k = near_end + (near_end >= inner) * (outer - inner)
            for m in range(length):
                target[folded(origin + 2 * k + m, count, rule)] += weights[m] * source[k]
        low, high, source, target = begin, end, target, source
    return low, high, cut


@kernel(fastmath={"contract"}, inline="always")
def _variance(psi: Floats, start: int, left: Ints, weights: Floats) -> float:
    """‖Gᵀψ‖², where ψ begins at the grid point `start` and may wrap around the end."""
    closed = own = following = 0.0
    previous, unwrapped = -2, min(len(psi), len(left) - start)
    for first, last, shift in ((unwrapped, len(psi), -unwrapped), (0, unwrapped, start)):
        for i in range(np.uintp(first), np.uintp(last)):
            at = i + np.uintp(shift)
            step = np.uintp(min(left[at] - previous, 2))
            previous, share = left[at], weights[at] * psi[i]
            # A table in place of branches, which random gaps would mispredict.
            same, adjacent = _STEPS[step, 0], _STEPS[step, 1]
            closed += _STEPS[step, 2] * own * own + _STEPS[step, 3] * following * following
            own = same * own + (adjacent * following + share)
            following = same * following + (psi[i] - share)
    return closed + own * own + following * following


@kernel(fastmath={"contract"}, **LEAN)
def level_variances(
    layout: Ints,
    taps: Floats,
    rule: int,
    left: Ints,
    weights: Floats,
    work: Floats,
    out: Floats,
    coarsest: int,
    finest: int,
) -> None:
    """The variance of each stored detail of some levels. Most are shifts of the middle one."""
    n = len(left)
    shared, spare, own = work[0], work[1], work[-1]
    for level in range(coarsest, finest + 1):
        variances, stride = stored(out, layout, DETAIL, level), n >> level
        middle = len(variances) // 2
        low, high, cut = _grid_weights(layout, taps, rule, level, middle, shared, spare)
        for k in range(len(variances)):
            start, psi = low + (k - middle) * stride, shared[low:high]
            if rule != PERIODIC and (cut or start < 0 or start + len(psi) > n):
                start, stop, _ = _grid_weights(layout, taps, rule, level, k, own, spare)
                psi = own[start:stop]
            variances[k] = _variance(psi, start & (n - 1), left, weights)
