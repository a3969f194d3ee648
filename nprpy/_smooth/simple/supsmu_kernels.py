"""The loops of `supsmu`, on sorted x."""

import math

import numpy as np

from nprpy._core.kernel import LEAN, kernel
from nprpy._core.types import Floats

#: The three candidate spans. R holds them in single precision.
SMALL, MIDDLE, LARGE = (float(np.float32(span)) for span in (0.05, 0.2, 0.5))


@kernel(fastmath={"contract"}, **LEAN)
def running_lines(
    x: Floats,
    y: Floats,
    w: Floats,
    size: int,
    lead: int,
    least_spread: float,
    tails: Floats,
    values: Floats,
    errors: Floats,
) -> bool:
    """The weighted line through each `size` consecutive observations, at the one `lead` into it.

    The first and last windows also serve the observations beyond. `errors` gets the leave-one-out
    residuals, unless it is empty. The result is whether every window has weight.

    A window is the tail of one block of `size` plus the head of the next, both summed about the
    boundary. So nothing is subtracted, and a far-off x spoils no window but its own.
    """
    n, wants_errors, weighted = len(x), len(errors) > 0, True
    for block in range(0, n - size + 1, size):
        origin = x[block + size - 1]
        s0 = s1 = s2 = t0 = t1 = 0.0
        for j in range(size - 1, -1, -1):
            i = np.uint64(block + j)
            u, wy = x[i] - origin, w[i] * y[i]
            s0, s1, s2, t0, t1 = s0 + w[i], s1 + w[i] * u, s2 + w[i] * u * u, t0 + wy, t1 + wy * u
            tails[j, 0], tails[j, 1], tails[j, 2], tails[j, 3], tails[j, 4] = s0, s1, s2, t0, t1
        s0 = s1 = s2 = t0 = t1 = 0.0
        for j in range(min(size, n - size + 1 - block)):
            start = block + j
            if j:
                i = np.uint64(start + size - 1)
                u, wy = x[i] - origin, w[i] * y[i]
                s0, s1, s2 = s0 + w[i], s1 + w[i] * u, s2 + w[i] * u * u
                t0, t1 = t0 + wy, t1 + wy * u
            weighted &= s0 + tails[j, 0] > 0
            share = 1 / (s0 + tails[j, 0])
            centre, total = (s1 + tails[j, 1]) * share, t0 + tails[j, 3]
            spread = s2 + tails[j, 2] - centre * (s1 + tails[j, 1])
            precision = 1 / spread if spread > least_spread else 0.0
            slope = (t1 + tails[j, 4] - centre * total) * precision
            i = np.uint64(start + lead if start else 0)
            stop = np.uint64(start + lead + 1 if start < n - size else n)
            while i < stop:
                u = x[i] - origin - centre
                values[i] = total * share + slope * u
                if wants_errors:
                    left = 1 - w[i] * (share + u * u * precision)
                    earlier = errors[i - np.uint64(1)] if i else 0.0
                    errors[i] = abs(y[i] - values[i]) / left if left > 0 else earlier
                i += np.uint64(1)
    return weighted


@kernel(**LEAN)
def average_ties(x: Floats, w: Floats, values: Floats) -> None:
    """Replace the values at tied x by their weighted mean."""
    start = 0
    while start < len(x):
        weight, total, stop = w[start], w[start] * values[start], start + 1
        while stop < len(x) and x[stop] == x[start]:
            weight, total, stop = weight + w[stop], total + w[stop] * values[stop], stop + 1
        if stop > start + 1 and weight > 0:
            for i in range(start, stop):
                values[i] = total / weight
        start = stop


@kernel(**LEAN)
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


@kernel(**LEAN)
def blend(small: Floats, middle: Floats, large: Floats, spans: Floats) -> None:
    """Interpolate between the three smooths at `spans`, and write the result over them."""
    for i in range(len(spans)):
        excess = min(max(spans[i], SMALL), LARGE) - MIDDLE
        upward = (large[i] - middle[i]) * (1 / (LARGE - MIDDLE))
        downward = (middle[i] - small[i]) * (1 / (MIDDLE - SMALL))
        spans[i] = middle[i] + excess * (upward if excess >= 0 else downward)
