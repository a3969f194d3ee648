"""The variances of the details of interpolated data.

A detail is ψᵀG·y, where G interpolates and ψ is the detail's weight on each grid point, so its
variance is ‖Gᵀψ‖². Time is n log n and memory is linear, however wide the gaps in the data are.
"""

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._wavelet.kernels import folded, stored
from nprpy._wavelet.layout import COUNT, DETAIL, FIRST, PERIODIC, SMOOTH

_TILE = 512
#: For a spread tile, with the longest filter.
ROOM = 2 * _TILE + 32


@kernel
def interpolate_grid(
    times: Floats, values: Floats, grid: Floats, left: Ints, weights: Floats, out: Floats
) -> None:
    """Fill in the grid, the last of the sorted `times` below each point, its weight, and the value.

    `left` must hold zeros.
    """
    size = len(grid)
    for k in range(size):
        grid[k] = (k + 0.5) / size
    # Each time is counted at the first grid point above it, which spares a search.
    for i in range(1, len(times) - 1):
        k = int(min(max(times[i] * size + 0.5, 0.0), size))
        k -= k > 0 and grid[k - 1] > times[i]
        k += k < size and grid[k] <= times[i]
        if k < size:
            left[k] += 1
    i = 0
    for k in range(size):
        i += left[k]
        before, after = times[i], times[i + 1]
        weight = (after - grid[k]) / (after - before)
        weight = 1.0 if grid[k] <= before else 0.0 if grid[k] >= after else weight
        left[k], weights[k] = i, weight
        out[k] = weight * values[i] + (1 - weight) * values[i + 1]


@kernel
def assign_slots(left: Ints, weights: Floats, slots: Ints, shares: Floats) -> None:
    """Number the observations that grid points use from 2 on, and give each point's left one.

    So every grid point has one even and one odd neighbour. `shares` are the even ones' weights.
    """
    slot, previous = 2, left[0]
    for i in range(len(left)):
        slot, previous = slot + min(left[i] - previous, 2), left[i]
        slots[i], shares[i] = slot, abs((slot & 1) - weights[i])


@kernel(inner=True, fastmath=FUSED)
def _spread(values: Floats, taps: Floats, room: Floats, out: Floats) -> None:
    """Add `taps`[m]·`values`[k] to `out`[2k + m]."""
    count = len(values) + len(taps) // 2 - 1
    even, odd = room[:count], room[count : 2 * count]
    for k in range(2 * count):
        room[k] = 0.0
    for j in range(len(taps) // 2):
        a, b, to_even, to_odd = taps[2 * j], taps[2 * j + 1], even[j:], odd[j:]
        for k in range(len(values)):
            to_even[k] += a * values[k]
            to_odd[k] += b * values[k]
    for k in range(count):
        out[2 * k] += even[k]
        out[2 * k + 1] += odd[k]


@kernel(inner=True, fastmath=FUSED)
def _grid_weights(
    layout: Ints, taps: Floats, rule: int, level: int, position: int, psi: Floats, work: Floats
) -> tuple[int, int, bool]:
    """Leave ψ of one stored detail in `psi`. Returns its support, and whether an end cut it."""
    top, length = layout.shape[1] - 1, taps.shape[1]
    low, high, cut = position, position + 1, False
    room, spare = work[:ROOM], work[ROOM:]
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
        # The entries from `inner` to `outer` reach no end, and are spread by plain vector loops.
        inner = min(max(low, (1 - origin) // 2), high)
        outer = max(min(high, (count - length - origin) // 2 + 1), inner)
        for tile in range(inner, outer, _TILE):
            _spread(
                source[tile : min(tile + _TILE, outer)], weights, room, target[origin + 2 * tile :]
            )
        for near_end in range(low, high - (outer - inner)):
            k = near_end + (near_end >= inner) * (outer - inner)
            for m in range(length):
                target[folded(origin + 2 * k + m, count, rule)] += weights[m] * source[k]
        low, high, source, target = begin, end, target, source
    return low, high, cut


@kernel(inner=True, fastmath=REORDER, forceinline=True)
def _squared_rises(sums: Floats, start: np.uintp, stop: np.uintp) -> float:
    total = 0.0
    for k in range(start, stop):
        total += (sums[k] - sums[k - np.uintp(2)]) ** 2
    return total


@kernel(inner=True, forceinline=True)
def _variance(psi: Floats, start: int, slots: Ints, shares: Floats, sums: Floats) -> float:
    """‖Gᵀψ‖², where ψ begins at the grid point `start` and may wrap around the end.

    Each observation is left with the running sum over its parity, so that nothing branches on the
    gaps. Its entry of Gᵀψ is then that less the sum two slots before.
    """
    one, two, unwrapped = np.uintp(1), np.uintp(2), min(len(psi), len(slots) - start)
    total = even = odd = 0.0
    fresh, slot, lowest = True, one, one
    for stretch in range(int(unwrapped == len(psi)), 2):
        first, last = (0, unwrapped) if stretch else (unwrapped, len(psi))
        shift = start if stretch else -unwrapped
        if fresh:
            lowest = np.uintp(slots[first + shift])
            sums[lowest - two] = sums[lowest - one] = even = odd = 0.0
        for i in range(np.uintp(first), np.uintp(last)):
            slot, share = np.uintp(slots[i + np.uintp(shift)]), shares[i + np.uintp(shift)] * psi[i]
            even, odd = even + share, odd + (psi[i] - share)
            sums[(slot + one) & ~one], sums[slot | one] = even, odd
        # The two stretches of a wrapped ψ are one run if an observation lies in both.
        if fresh := stretch > 0 or slots[start] > slots[last - 1 + shift] + 1:
            total += _squared_rises(sums, lowest, slot + two)
    return total


@kernel
def level_variances(
    layout: Ints,
    taps: Floats,
    rule: int,
    slots: Ints,
    shares: Floats,
    psis: Floats,
    work: Floats,
    out: Floats,
    coarsest: int,
    finest: int,
) -> None:
    """The variance of each stored detail of some levels. Most are shifts of the middle one."""
    n, shared, own = len(slots), psis[0], psis[-1]
    for level in range(coarsest, finest + 1):
        variances, stride = stored(out, layout, DETAIL, level), n >> level
        middle = len(variances) // 2
        low, high, cut = _grid_weights(layout, taps, rule, level, middle, shared, work)
        for k in range(len(variances)):
            start, psi = low + (k - middle) * stride, shared[low:high]
            if rule != PERIODIC and k != middle and (cut or start < 0 or start + len(psi) > n):
                start, stop, _ = _grid_weights(layout, taps, rule, level, k, own, work)
                psi = own[start:stop]
            variances[k] = _variance(psi, start & (n - 1), slots, shares, work)
