"""Kalman filters for the priors that are Markov processes on the line.

For integrated Brownian motion that starts at rest, the state is the value and the slope. An
observation enters by its precision w, which is 0 at a point that is only predicted, and by its
information w·y.
"""

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats


@kernel(fastmath=FUSED)
def covariances(t: Floats, precisions: Floats, out: Floats) -> None:
    """Rows of `out`: the predicted variance of the value, its covariance with the slope, and the
    factor 1/(1 + w·variance) by which an observation shrinks both."""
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


@kernel(fastmath=FUSED)
def smoothed_variances(t: Floats, precisions: Floats, state: Floats, out: Floats) -> None:
    """The variance of each value given all observations. `state` is from `covariances`."""
    n00 = n01 = n11 = 0.0
    for i in range(len(t) - 1, -1, -1):
        shrink, gain = state[2, i], precisions[i] * state[2, i]
        p00, p01 = shrink * state[0, i], shrink * state[1, i]
        out[i] = p00 - (p00 * p00 * n00 + 2 * p00 * p01 * n01 + p01 * p01 * n11)
        pull = precisions[i] * p01
        n00 = gain + shrink * shrink * n00 - 2 * shrink * pull * n01 + pull * pull * n11
        n01 = shrink * n01 - pull * n11
        gap = t[i] - t[i - 1] if i else 0.0
        n11 += gap * (2 * n01 + gap * n00)
        n01 += gap * n00


@kernel(fastmath=FUSED)
def predicted_means(
    t: Floats, precisions: Floats, state: Floats, information: Floats, out: Floats
) -> None:
    """Each value's mean given the observations before it. `state` is from `covariances`."""
    value = slope = 0.0
    for i in range(len(t)):
        value += slope * (t[i] - t[i - 1] if i else 0.0)
        out[i] = value
        surprise = (information[i] - precisions[i] * value) * state[2, i]
        value, slope = value + state[0, i] * surprise, slope + state[1, i] * surprise


@kernel(fastmath=FUSED)
def smooth_means(
    t: Floats, precisions: Floats, state: Floats, information: Floats, means: Floats
) -> None:
    """Turn `predicted_means` into the means given all observations."""
    r0 = r1 = 0.0
    for i in range(len(t) - 1, -1, -1):
        w = precisions[i]
        r0 = state[2, i] * (information[i] - w * means[i] + r0 - w * state[1, i] * r1)
        means[i] = means[i] + state[0, i] * r0 + state[1, i] * r1
        r1 += r0 * (t[i] - t[i - 1] if i else 0.0)


@kernel(fastmath=FUSED)
def matern_innovations(
    gaps: Floats, decays: Floats, c1: float, c2: float, noise: Floats, y: Floats, out: Floats
) -> None:
    """Rows of `out`: each y's error of prediction from those before it, and that error's variance.

    The correlation at distance r is (1 + c₁r + c₂r²/2)·exp(−r), and `decays` is exp(−`gaps`). The
    state is f, (1 + d/dr)f and (1 + d/dr)²f, whose prior covariance with f is (1, c₁, c₂). Its mean
    is m, and e is the part of its covariance that the observations so far explain.
    """
    m0 = m1 = m2 = e00 = e01 = e02 = e11 = e12 = e22 = 0.0
    for i in range(len(y)):
        a = decays[i]
        b = a * gaps[i]
        c = b * gaps[i] / 2
        m0, m1, m2 = a * m0 + b * m1 + c * m2, a * m1 + b * m2, a * m2
        t0, t1 = a * e00 + b * e01 + c * e02, a * e01 + b * e11 + c * e12
        t2, u1, u2 = a * e02 + b * e12 + c * e22, a * e11 + b * e12, a * e12 + b * e22
        e00, e01, e02 = a * t0 + b * t1 + c * t2, a * t1 + b * t2, a * t2
        e11, e12, e22 = a * u1 + b * u2, a * u2, a * a * e22
        k0, k1, k2 = 1 - e00, c1 - e01, c2 - e02
        error, variance = y[i] - m0, k0 + noise[i]
        g0, g1, g2 = k0 / variance, k1 / variance, k2 / variance
        m0, m1, m2 = m0 + g0 * error, m1 + g1 * error, m2 + g2 * error
        e00, e01, e02 = e00 + g0 * k0, e01 + g0 * k1, e02 + g0 * k2
        e11, e12, e22 = e11 + g1 * k1, e12 + g1 * k2, e22 + g2 * k2
        out[0, i], out[1, i] = error, variance
