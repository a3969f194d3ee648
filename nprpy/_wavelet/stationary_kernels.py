"""The loops of the transform that keeps every shift, whose levels are the rows of a matrix."""

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints
from nprpy._wavelet.kernels import add_pair

_TILE = 512
_CACHE_LINE = 8


@kernel(inner=True, fastmath=FUSED)
def _add_dilated(
    source: Floats, taps: Floats, first: int, stride: int, keep: bool | np.bool_, out: Floats
) -> None:
    """Add Σₘ `taps`[m]·`source`[`first` + k + `stride`·m] to `out`[k], with wrapped indices.

    Unless `keep`, `out` is taken as zeros.
    """
    n = len(source)
    for m in range(0, len(taps), 4):
        done, adds = 0, bool(keep) or m > 0
        while done < len(out):  # a stretch in which no index wraps
            a = (first + done + stride * m) & (n - 1)
            b, c, d = (a + stride) & (n - 1), (a + 2 * stride) & (n - 1), (a + 3 * stride) & (n - 1)
            part = out[done : done + n - max(max(a, b), max(c, d))]
            done += len(part)
            p, q, r, s = source[a:], source[b:], source[c:], source[d:]
            if m + 2 == len(taps):
                add_pair(p, taps[m], q, taps[m + 1], adds, part)
                continue
            t0, t1, t2, t3 = taps[m], taps[m + 1], taps[m + 2], taps[m + 3]
            for k in range(len(part)):
                part[k] = (part[k] if adds else 0.0) + t0 * p[k] + t1 * q[k] + t2 * r[k] + t3 * s[k]


@kernel
def analyse_shifts(
    smooths: Floats, details: Floats, taps: Floats, first: int, last: int, start: int, stop: int
) -> None:
    """Fill some columns of the rows of details from `first` to `last`, and of the next smooths."""
    for row in range(first, last + 1):
        source, stride = smooths[row], 1 << row
        for tile in range(start, stop, _TILE):
            end, back = min(tile + _TILE, stop), stride * (taps.shape[1] - 2)
            for part in range(2):
                out = details[row, tile:end] if part else smooths[row + 1, tile:end]
                # A literal False would compile the callee a second time.
                _add_dilated(source, taps[part], tile - part * back, stride, np.bool_(False), out)


@kernel
def synthesise_shifts(
    smooths: Floats, details: Floats, taps: Floats, first: int, last: int, start: int, stop: int
) -> None:
    """Invert `analyse_shifts` from row `first` down to `last`, given its taps reversed and halved.

    `smooths` has two rows, which take the even and the odd rows in turn.
    """
    for row in range(first, last - 1, -1):
        stride = 1 << row
        for tile in range(start, stop, _TILE):
            out = smooths[row % 2, tile : min(tile + _TILE, stop)]
            for part in range(2):
                source = details[row] if part else smooths[1 - row % 2]
                back = stride if part else stride * (taps.shape[1] - 1)
                _add_dilated(source, taps[part], tile - back, stride, part > 0, out)


@kernel
def to_packets(times: Floats, reversal: Ints, level: int, out: Floats) -> None:
    """One level from time order to packet order. `reversal` reverses the bits of each position."""
    size, packets = 1 << level, len(times) >> level
    run = min(size, _CACHE_LINE)
    for first in range(0, size, run):
        for shift in range(packets):
            place = reversal[np.uintp(shift)] + first
            for k in range(run):
                out[np.uintp(place + k)] = times[np.uintp((first + k) * packets + shift)]
