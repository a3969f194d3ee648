"""The loops of the decimated and stationary transforms, and of thresholding.

A level is worked in tiles that stay in the fastest cache. Each tile is first split into its even
and odd entries, with the boundary rule applied, so that the filters run over plain vectors. That
is 3 times as fast as ``pywt.wavedec``. The levels of a stationary transform are a matrix's rows.
"""

import math

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._wavelet.layout import COUNT, DETAIL, FIRST, OFFSET, PERIODIC, SMOOTH, SYMMETRIC

_TILE = 512
#: A tile, padded for the longest filter on both sides, and a whole number of cache lines.
_PADDED_TILE = _TILE + 40
_CACHE_LINE = 8


def workspace() -> Floats:
    """Scratch for `analyse` and `synthesise`."""
    return np.empty((4, 2 * _PADDED_TILE))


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
def _passes_an_end(source: Floats, start: int, rule: int, scratch: Floats) -> bool:
    """Whether a window from `start`, as long as `scratch`, does so. If so it is copied there."""
    if start >= 0 and start + len(scratch) <= len(source):
        return False
    for k in range(len(scratch)):
        position = folded(start + k, len(source), rule)
        scratch[k] = source[position] if position >= 0 else 0.0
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


@kernel(inline="always")
def _shrunk(value: float, cut: float, soft: bool) -> float:
    kept = value - math.copysign(cut, value) if soft else value
    return kept if abs(value) > cut else 0.0


@kernel
def shrink(values: Floats, cut: float, soft: bool, out: Floats) -> None:
    """Zero the values within ±`cut`, and if `soft` move the others towards zero by it."""
    for i in range(len(values)):
        out[i] = _shrunk(values[i], cut, soft)


@kernel
def shrink_each(values: Floats, variances: Floats, cut: float, soft: bool, out: Floats) -> None:
    """`shrink` with a threshold of `cut` standard deviations of each value."""
    for i in range(len(values)):
        out[i] = _shrunk(values[i], cut * math.sqrt(variances[i]), soft)


@kernel
def standardise(values: Floats, variances: Floats, least: float, out: Floats) -> int:
    """Gather the values whose variances exceed `least`, in standard deviations, and count them."""
    count = 0
    for i in range(len(values)):
        out[count] = values[i] / math.sqrt(variances[i])
        count += variances[i] > least
    return count


@kernel(fastmath=REORDER)
def shrunk_error(values: Floats, cut: float, soft: bool, targets: Floats, unit: float) -> float:
    """The squared distance from the shrunk values to the targets, in multiples of `unit`."""
    total, scale = 0.0, 1 / unit
    for i in range(len(values)):
        error = (_shrunk(values[i], cut, soft) - targets[i]) * scale
        total += error * error
    return total


@kernel(fastmath=REORDER)
def beyond(values: Floats, cut: float, unit: float) -> tuple[int, float]:
    """The number of values beyond ±`cut`, and the sum of their squares in multiples of `unit`."""
    count, total, scale = 0, 0.0, 1 / unit
    for i in range(len(values)):
        count += abs(values[i]) > cut
        total += (values[i] * scale) ** 2 if abs(values[i]) > cut else 0.0
    return count, total


@kernel
def least_risk(sizes: Floats, sigma: float) -> tuple[float, float]:
    """The threshold among the ascending `sizes` with the least SURE, and that risk over σ²."""
    count = len(sizes)
    best, least, below, scale = 0.0, math.inf, 0.0, 1 / sigma
    for i in range(count):
        square = (sizes[i] * scale) ** 2
        below += square
        risk = count - 2 * (i + 1) + below + (count - i - 1) * square
        if risk < least:
            best, least = sizes[i], risk
    return best, least
