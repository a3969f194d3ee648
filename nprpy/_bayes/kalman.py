"""Kalman filtering and smoothing of integrated Brownian motion that starts at rest.

The state is the value and the slope. An observation enters by its precision w, which is 0 at a
point that is only predicted, and by its information w·y.
"""

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats


@kernel(fastmath={"contract"})
def covariances(t: Floats, precisions: Floats, out: Floats) -> None:
    """Rows of `out`: the predicted variance of the value, its covariance with the slope, the factor
    1/(1 + w·variance) by which an observation shrinks both, and the smoothed variance."""
    p00 = p01 = p11 = 0.0
    for i in range(len(t)):
        gap = t[i] - t[i - 1] if i else 0.0
        p00 += gap * (2 * p01 + gap * (p11 + gap / 3))
        p01 += gap * (p11 + gap / 2)
        p11 += gap
        shrink = 1 / (1 + precisions[i] * p00)
        out[0, i], out[1, i], out[2, i] = p00, p01, shrink
        p11 -= precisions[i] * shrink * p01 * p01
        p00, p01 = shrink * p00, shrink * p01
    n00 = n01 = n11 = 0.0
    for i in range(len(t) - 1, -1, -1):
        shrink, gain = out[2, i], precisions[i] * out[2, i]
        p00, p01 = shrink * out[0, i], shrink * out[1, i]
        out[3, i] = p00 - (p00 * p00 * n00 + 2 * p00 * p01 * n01 + p01 * p01 * n11)
        pull = precisions[i] * p01
        n00 = gain + shrink * shrink * n00 - 2 * shrink * pull * n01 + pull * pull * n11
        n01 = shrink * n01 - pull * n11
        gap = t[i] - t[i - 1] if i else 0.0
        n11 += gap * (2 * n01 + gap * n00)
        n01 += gap * n00


@kernel(fastmath={"contract"})
def means(t: Floats, precisions: Floats, state: Floats, information: Floats, out: Floats) -> None:
    """Rows of `out`: the predicted and the smoothed value. `state` is from `covariances`."""
    value = slope = 0.0
    for i in range(len(t)):
        value += slope * (t[i] - t[i - 1] if i else 0.0)
        out[0, i] = value
        surprise = (information[i] - precisions[i] * value) * state[2, i]
        value, slope = value + state[0, i] * surprise, slope + state[1, i] * surprise
    r0 = r1 = 0.0
    for i in range(len(t) - 1, -1, -1):
        w = precisions[i]
        r0 = state[2, i] * (information[i] - w * out[0, i] + r0 - w * state[1, i] * r1)
        out[1, i] = out[0, i] + state[0, i] * r0 + state[1, i] * r1
        r1 += r0 * (t[i] - t[i - 1] if i else 0.0)
