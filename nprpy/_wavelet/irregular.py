"""Wavelet regression for unequally spaced data, after Kovac and Silverman.

A detail is ψᵀG·y, where G interpolates and ψ is the detail's weight on each grid point, so its
variance is ‖Gᵀψ‖². Time is n log n and memory is linear, however wide the gaps in the data are.
"""

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.limits import require_memory
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._numerics.sorting import sort_with_order
from nprpy._wavelet.kernels import folded, stored
from nprpy._wavelet.layout import BOUNDARIES, COUNT, DETAIL, FIRST, PERIODIC, SMOOTH
from nprpy._wavelet.result import Irregwd
from nprpy._wavelet.transform import wd

_ROUNDING, _LEAST_WIDTH = 1e-8, 0.1
_TILE = 512
#: For a spread tile, with the longest filter.
SCRATCH = 2 * _TILE + 32


class Griddata(Result):
    """The result of `makegrid`."""

    _r_names = ("gridt", "gridy", "G", "Gindex")

    gridt: Floats
    gridy: Floats
    _weights: Floats
    _left: Ints

    @lazy_field
    def G(self) -> Floats:
        """The weight of each grid point's left neighbour."""
        return self._weights

    @lazy_field
    def Gindex(self) -> Ints:
        """That neighbour's rank among the data, from 0."""
        return self._left

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: self[name] for name in self._r_names})


@r_call("wavethresh::makegrid")
def makegrid(t: Data, y: Data, gridn: int | None = None) -> Griddata:
    """Interpolate data onto a regular grid, as wavethresh's ``makegrid``.

    Parameters
    ----------
    t, y : array_like
        The data, in any order.
    gridn : int, optional
        The number of grid points; by default the first power of two that is at least ``len(t)``.

    Returns
    -------
    Griddata
        The grid ``gridt``, at (i + ½)/`gridn`, and the linear interpolant ``gridy``, which is
        constant beyond the data. ``Gindex`` is the rank, from 0, of each grid point's left
        neighbour, and ``G`` is that neighbour's weight.

    Notes
    -----
    The grid divides [0, 1], as R's does. If some `t` lie outside, or all lie within a tenth of it,
    it divides the range of `t` instead, and ``gridt`` is in their units.

    Interpolation averages the noise, so go on with `irregwd`, which allows for that, not with `wd`.

    Examples
    --------
    >>> from nprpy import makegrid
    >>> makegrid([0, 0.5, 1], [0, 4, 0]).gridy
    array([1., 3., 3., 1.])
    """
    t, y = checks.numeric_vector(t, "t"), checks.numeric_vector(y, "y")
    n = checks.same_length(t=t, y=y)
    if n < 2:
        raise ValueError(f"'t' needs at least two points, but has {n}")
    size = (
        2 ** (n - 1).bit_length() if gridn is None else checks.integer(gridn, "gridn", at_least=1)
    )
    require_memory(6.0 * size, f"a grid of {size:,} points", "use a smaller 'gridn'")
    times, order = sort_with_order(t)
    low, width = times.item(0), times.item(-1) - times.item(0)
    if not 0 < width < np.inf:
        raise ValueError(f"the range of 't' must be positive and finite, but is {width:g}")
    rescaled = low < -_ROUNDING or low + width > 1 + _ROUNDING or width < _LEAST_WIDTH
    if rescaled:
        times = (times - low) / width
    grid, weights, gridy = np.empty(size), np.empty(size), np.empty(size)
    interpolate_grid(times, y.take(order), grid, left := np.zeros(size, np.int64), weights, gridy)
    grid = low + width * grid if rescaled else grid
    return Griddata(gridt=grid, gridy=gridy, _weights=weights, _left=left)


@r_call("wavethresh::irregwd", lacks={"verbose": False})
def irregwd(
    gd: Griddata, filter_number: int = 2, family: str = "DaubExPhase", bc: str = "periodic"
) -> Irregwd:
    """The wavelet transform of gridded data with its variances, as wavethresh's ``irregwd``.

    Parameters
    ----------
    gd : Griddata
        From `makegrid`.
    filter_number, family
        As for `wd`.
    bc : {"periodic", "symmetric"}

    Returns
    -------
    Irregwd
        ``wd(gd.gridy)`` with one more field, ``c``: the variance of each entry of ``D`` when the
        original responses are independent with variance 1. `threshold` allows for it.

    References
    ----------
    Kovac, A. and Silverman, B. W. (2000). Extending the scope of wavelet regression methods by
    coefficient-dependent thresholding. *JASA* 95, 172–183.

    Examples
    --------
    >>> from nprpy import irregwd, makegrid
    >>> irregwd(makegrid([0, 1], [3, 5]), filter_number=1).c.round(6)
    array([0.25])
    """
    if not isinstance(gd, Griddata):
        raise TypeError(f"'gd' must be the result of makegrid(), not a {type(gd).__name__}")
    if len(gd.gridy).bit_count() != 1:
        raise ValueError(f"the 'gridn' of 'gd' must be a power of two, but is {len(gd.gridy)}")
    bc = checks.option(bc, "bc", ("periodic", "symmetric"))
    plain = wd(gd.gridy, filter_number, family, bc=bc)
    taps, rule = plain.filter._taps, BOUNDARIES.index(plain.bc)
    n, variances = len(gd.gridy), np.empty(len(plain._details))
    assign_slots(gd._left, gd._weights, slots := np.empty(n, np.int64), shares := np.empty(n))

    def fill(start: int, stop: int) -> None:
        psis = np.empty((1 if plain._is_periodic else 2, n + taps.shape[1]))
        work = np.empty(max(slots.item(-1) + 2, SCRATCH + n // 2 + 2 * taps.shape[1]))
        level_variances(
            plain._layout, taps, rule, slots, shares, psis, work, variances, start, stop - 1
        )

    map_blocks(fill, plain.nlevels, cost_each=1.0 * n * taps.shape[1])
    return Irregwd(**plain._state(), c=variances)


@r_call("wavethresh::accessc")
def accessc(irregwd_structure: Irregwd, level: int, boundary: bool = False) -> Floats:
    """The variance factors of one level's details, as wavethresh's ``accessc``.

    Parameters
    ----------
    irregwd_structure : Irregwd
    level, boundary
        As for `accessD`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import accessc, irregwd, makegrid
    >>> accessc(irregwd(makegrid([0, 1], [3, 5]), filter_number=1), 0).round(6)
    array([0.25])
    """
    w = irregwd_structure
    if not isinstance(w, Irregwd):
        raise TypeError(
            f"'irregwd_structure' must come from irregwd(), not be a {type(w).__name__}"
        )
    return w.c[w._span(DETAIL, w._level(level, DETAIL), checks.flag(boundary, "boundary"))].copy()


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
def _spread(values: Floats, taps: Floats, scratch: Floats, out: Floats) -> None:
    """Add `taps`[m]·`values`[k] to `out`[2k + m]."""
    count = len(values) + len(taps) // 2 - 1
    even, odd = scratch[:count], scratch[count : 2 * count]
    for k in range(2 * count):
        scratch[k] = 0.0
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
    scratch, spare = work[:SCRATCH], work[SCRATCH:]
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
                source[tile : min(tile + _TILE, outer)],
                weights,
                scratch,
                target[origin + 2 * tile :],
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
