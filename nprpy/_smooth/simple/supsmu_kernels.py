"""The loops of `supsmu`, on sorted x."""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints

#: The three candidate spans. R holds them in single precision.
SMALL, MIDDLE, LARGE = (float(np.float32(span)) for span in (0.05, 0.2, 0.5))


@kernel(inner=True)
def _window_sums(x: Floats, y: Floats, w: Floats, size: int, count: int, sums: Floats) -> None:
    """The sums of w, wu, wu², wy and wuy in the first `count` windows, with u = x − x[size − 1].

    Each is a tail of the first `size` observations plus a head of the next. So nothing is
    subtracted, and a far-off x spoils no window but its own.
    """
    origin = x[size - 1]
    s0 = s1 = s2 = t0 = t1 = 0.0
    for step in range(size):
        j = np.uint64(size - 1 - step)
        u, wy = x[j] - origin, w[j] * y[j]
        s0, s1, s2, t0, t1 = s0 + w[j], s1 + w[j] * u, s2 + w[j] * u * u, t0 + wy, t1 + wy * u
        sums[0, j], sums[1, j], sums[2, j], sums[3, j], sums[4, j] = s0, s1, s2, t0, t1
    s0 = s1 = s2 = t0 = t1 = 0.0
    for step in range(count - 1):
        i, j = np.uint64(size + step), np.uint64(step + 1)
        u, wy = x[i] - origin, w[i] * y[i]
        s0, s1, s2, t0, t1 = s0 + w[i], s1 + w[i] * u, s2 + w[i] * u * u, t0 + wy, t1 + wy * u
        sums[0, j] += s0
        sums[1, j] += s1
        sums[2, j] += s2
        sums[3, j] += t0
        sums[4, j] += t1


@kernel(inner=True, forceinline=True)
def _line_at(sums: Floats, j: int, u: float, least_spread: float) -> tuple[float, float]:
    """The value at `u` of window j's line, and the leverage there of a weight of 1."""
    share = 1 / sums[0, j]
    centre = sums[1, j] * share
    spread = sums[2, j] - centre * sums[1, j]
    pull = (u - centre) / spread if spread > least_spread else 0.0
    value = sums[3, j] * share + pull * (sums[4, j] - centre * sums[3, j])
    return value, share + pull * (u - centre)


@kernel
def running_lines(
    x: Floats,
    y: Floats,
    w: Floats,
    size: int,
    lead: int,
    least_spread: float,
    sums: Floats,
    values: Floats,
    leverages: Floats,
) -> None:
    """The weighted line through each `size` consecutive observations, at the one `lead` into it.

    The first and last windows also serve the observations beyond. `leverages` are for a weight of
    1. `sums` is 5 × `size`.
    """
    n = len(x)
    for block in range(0, n - size + 1, size):
        origin, count = x[block + size - 1], min(size, n - size + 1 - block)
        _window_sums(x[block:], y[block:], w[block:], size, count, sums)
        at, own, unit = x[block + lead :], values[block + lead :], leverages[block + lead :]
        for j in range(min(count, len(at))):
            own[j], unit[j] = _line_at(sums, j, at[j] - origin, least_spread)
        for i in range(min(lead, n) if block == 0 else 0):
            values[i], leverages[i] = _line_at(sums, block, x[i] - origin, least_spread)
        for j in range(count, len(at) if block + count + size > n else 0):
            own[j], unit[j] = _line_at(sums, count - 1, at[j] - origin, least_spread)


@kernel
def left_out_errors(y: Floats, w: Floats, values: Floats, leverages: Floats) -> None:
    """Turn the leverages into the absolute leave-one-out residuals."""
    undefined = 0
    for i in range(len(y)):
        left = 1 - w[i] * leverages[i]
        leverages[i] = abs(y[i] - values[i]) / left if left > 0 else -1.0
        undefined += not left > 0
    for i in range(len(y) if undefined else 0):  # apart, so that the first loop is vectorised
        if leverages[i] < 0:
            leverages[i] = leverages[i - 1] if i else 0.0


@kernel
def average_ties(repeats: Ints, w: Floats, values: Floats) -> None:
    """Replace the values at tied x by their weighted mean. The row after each of `repeats` ties."""
    j = 0
    while j < len(repeats):
        start = last = repeats[j]
        weight, total = w[start], w[start] * values[start]
        while j < len(repeats) and repeats[j] == last:
            j, last = j + 1, last + 1
            weight, total = weight + w[last], total + w[last] * values[last]
        for i in range(start, last + 1 if weight > 0 else 0):
            values[i] = total / weight


@kernel
def best_spans(small: Floats, middle: Floats, large: Floats, bass: float) -> None:
    """From each span's smoothed residuals, write the best span over those of the first."""
    for i in range(len(small)):
        least, span = small[i], SMALL
        if middle[i] < least:
            least, span = middle[i], MIDDLE
        if large[i] < least:
            least, span = large[i], LARGE
        if bass > 0 and 0 < least < large[i]:
            span += (LARGE - span) * math.exp((10 - bass) * math.log(max(1e-7, least / large[i])))
        small[i] = span


@kernel
def blend(small: Floats, middle: Floats, large: Floats, spans: Floats) -> None:
    """Interpolate between the three smooths at `spans`, and write the result over them."""
    for i in range(len(spans)):
        excess = min(max(spans[i], SMALL), LARGE) - MIDDLE
        upward = (large[i] - middle[i]) * (1 / (LARGE - MIDDLE))
        downward = (middle[i] - small[i]) * (1 / (MIDDLE - SMALL))
        spans[i] = middle[i] + excess * (upward if excess >= 0 else downward)
