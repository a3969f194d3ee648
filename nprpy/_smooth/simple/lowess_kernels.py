"""The loops of `lowess`, on sorted x."""

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.search import neighbour_distance, window


@kernel
def find_anchors(x: Floats, delta: float, anchors: Ints) -> int:
    """List the observations at which fits are made, about `delta` apart, and count them."""
    n, count, last = len(x), 0, 0
    while last < n:
        anchors[count] = last
        count += 1
        here, beyond = x[last], last + 1
        while beyond < n and x[beyond] <= here + delta:
            beyond += 1
        last = beyond - 1 if x[beyond - 1] > here else beyond
    return count


@kernel(fastmath=REORDER)
def fit_lines(x: Floats, y: Floats, robust: Floats, q: int, anchors: Ints, out: Floats) -> None:
    """The local line through the `q` nearest observations, at each anchor."""
    least_spread = 0.001 * (x[len(x) - 1] - x[0])
    for p in range(len(anchors)):
        z, level = x[anchors[p]], y[anchors[p]]
        radius = neighbour_distance(x, z, q)
        start, stop = window(x, z, 0.999 * radius)
        scale = 1 / radius if radius > 1e-307 else 0.0
        near, response, prior = x[start:stop], y[start:stop], robust[start:stop]
        m0 = m1 = m2 = r0 = r1 = 0.0
        for i in range(len(near)):
            u = (near[i] - z) * scale
            size = abs(u) if abs(u) > 0.001 else 0.0
            rest = 1 - size * u * u
            w = prior[i] * rest * rest * rest
            wu = w * u
            m0, m1, m2 = m0 + w, m1 + wu, m2 + wu * u
            r0, r1 = r0 + w * response[i], r1 + wu * response[i]
        if m0 > 0:
            mean, level = m1 / m0, r0 / m0
            variance = m2 / m0 - mean * mean
            if scale > 0 and variance > (least_spread * scale) ** 2:
                level -= mean * (r1 / m0 - mean * level) / variance
        out[p] = level


@kernel
def join_anchors(
    x: Floats, y: Floats, anchors: Ints, values: Floats, fitted: Floats, residuals: Floats
) -> float:
    """Interpolate the anchors' values linearly, and return the mean absolute residual."""
    total = 0.0
    for p in range(len(anchors)):
        following = min(p + 1, len(anchors) - 1)
        start, stop = anchors[p], anchors[following] if following > p else len(x)
        width = x[anchors[following]] - x[start] if following > p else 1.0
        left, level, rise = x[start], values[p], values[following] - values[p]
        for i in range(start, stop):
            fitted[i] = level + (x[i] - left) / width * rise
            residuals[i] = y[i] - fitted[i]
            total += abs(residuals[i])
    return total / len(x)
