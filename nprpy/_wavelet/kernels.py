"""The filter loops of the wavelet transforms.

A level is worked in tiles that stay in the fastest cache. Each tile is first split into its even
and odd entries, with the boundary rule applied, so that the filters run over plain vectors.
"""

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints
from nprpy._wavelet.layout import COUNT, DETAIL, FIRST, OFFSET, PERIODIC, SMOOTH, SYMMETRIC

_TILE = 512
#: A tile with room for the longest filter on both sides, and a whole number of cache lines.
_ROOM = _TILE + 40


def workspace() -> Floats:
    """Scratch room for `analyse` and `synthesise`."""
    return np.empty((4, 2 * _ROOM))


@kernel(inline="always")
def folded(position: int, count: int, rule: int) -> int:
    """The entry among `count` that stands for any `position`, or −1 where that is zero."""
    if 0 <= position < count:
        return position
    if rule == PERIODIC:
        return position & (count - 1)
    if rule == SYMMETRIC:
        position %= 2 * count
        return min(position, 2 * count - 1 - position)
    return -1


@kernel(inline="always")
def stored(values: Floats, layout: Ints, part: int, level: int) -> Floats:
    """The whole of one level."""
    offset = layout[part, level, OFFSET]
    return values[offset : offset + layout[part, level, COUNT]]


@kernel(inner=True)
def _passes_an_end(source: Floats, start: int, rule: int, room: Floats) -> bool:
    """Whether the entries from `start` on that would fill `room` do so. Only then is it filled."""
    if start >= 0 and start + len(room) <= len(source):
        return False
    for k in range(len(room)):
        position = folded(start + k, len(source), rule)
        room[k] = source[position] if position >= 0 else 0.0
    return True


@kernel(inner=True, fastmath=FUSED)
def _correlate(a: Floats, b: Floats, taps: Floats, out: Floats) -> None:
    """`out`[k] = Σⱼ `taps`[2j]·`a`[k + j] + `taps`[2j + 1]·`b`[k + j]."""
    pairs = len(taps) // 2
    for j in range(0, pairs - 1, 2):
        t0, t1, t2, t3 = taps[2 * j], taps[2 * j + 1], taps[2 * j + 2], taps[2 * j + 3]
        p, q = a[j:], b[j:]
        for k in range(len(out)):
            out[k] = (out[k] if j else 0.0) + t0 * p[k] + t1 * q[k] + t2 * p[k + 1] + t3 * q[k + 1]
    if pairs % 2:
        add_pair(a[pairs - 1 :], taps[-2], b[pairs - 1 :], taps[-1], pairs > 1, out)


# Not fused: the Haar detail of two equal values must be exactly zero.
@kernel(inner=True)
def add_pair(a: Floats, a_tap: float, b: Floats, b_tap: float, keep: bool, out: Floats) -> None:
    """Add two weighted vectors to `out`, or to zeros unless `keep`."""
    for k in range(len(out)):
        out[k] = (out[k] if keep else 0.0) + (a_tap * a[k] + b_tap * b[k])


@kernel
def analyse(
    smooths: Floats,
    details: Floats,
    layout: Ints,
    taps: Floats,
    rule: int,
    work: Floats,
    finest: int,
    coarsest: int,
    start: int,
    stop: int,
) -> None:
    """Fill the entries `start` to `stop` of each level, from `finest` down to `coarsest`."""
    reach = taps.shape[1] // 2 - 1
    for level in range(finest, coarsest - 1, -1):
        source = stored(smooths, layout, SMOOTH, level + 1)
        smooth, detail = (
            stored(smooths, layout, SMOOTH, level),
            stored(details, layout, DETAIL, level),
        )
        # Under every rule the details' window starts `lag` pairs before the smooths' does.
        lag = layout[SMOOTH, level, FIRST] - layout[DETAIL, level, FIRST] + reach
        origin = 2 * (layout[SMOOTH, level, FIRST] - lag) - layout[SMOOTH, level + 1, FIRST]
        last = min(stop, len(smooth))
        for begin in range(start, last, _TILE):
            end = min(begin + _TILE, last)
            even, odd = work[0, : end - begin + reach + lag], work[1, : end - begin + reach + lag]
            both = work[2, : 2 * len(even)]
            if not _passes_an_end(source, origin + 2 * begin, rule, both):
                both = source[origin + 2 * begin :]
            for k in range(len(even)):
                even[k], odd[k] = both[2 * k], both[2 * k + 1]
            _correlate(even[lag:], odd[lag:], taps[0], smooth[begin:end])
            _correlate(even, odd, taps[1], detail[begin:end])


@kernel
def synthesise(
    smooths: Floats,
    details: Floats,
    layout: Ints,
    taps: Floats,
    rule: int,
    work: Floats,
    coarsest: int,
    finest: int,
    start: int,
    stop: int,
) -> None:
    """Rebuild the pairs `start` to `stop` of the smooths above each level, `coarsest` to `finest`.

    The rows of `taps` give the even and the odd entries from alternate smooths and details.
    """
    reach = taps.shape[1] // 2 - 1
    for level in range(coarsest, finest + 1):
        smooth, detail = (
            stored(smooths, layout, SMOOTH, level),
            stored(details, layout, DETAIL, level),
        )
        target = stored(smooths, layout, SMOOTH, level + 1)
        first_pair, skipped = divmod(layout[SMOOTH, level + 1, FIRST], 2)
        last = min(stop, (len(target) + skipped + 1) // 2)
        for begin in range(start, last, _TILE):
            count = min(_TILE, last - begin)
            low, high = work[0, : count + reach], work[1, : count + reach]
            even, odd = work[2, :count], work[3, :count]
            at = first_pair + begin - reach - layout[SMOOTH, level, FIRST]
            low = low if _passes_an_end(smooth, at, rule, low) else smooth[at:]
            at = first_pair + begin - layout[DETAIL, level, FIRST]
            high = high if _passes_an_end(detail, at, rule, high) else detail[at:]
            _correlate(low, high, taps[0], even)
            _correlate(low, high, taps[1], odd)
            if skipped and begin == 0:
                _interleave(odd, even[1:], target[: 2 * count - 1])
            else:
                _interleave(even, odd, target[2 * begin - skipped : 2 * (begin + count) - skipped])


@kernel(inner=True)
def _interleave(even: Floats, odd: Floats, out: Floats) -> None:
    for k in range(len(out) // 2):
        out[2 * k], out[2 * k + 1] = even[k], odd[k]
    if len(out) % 2:
        out[-1] = even[len(out) // 2]
