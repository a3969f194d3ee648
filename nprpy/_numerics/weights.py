"""Weight functions W(u) of local fitting, for u = distance / bandwidth ≥ 0. All have W(0) = 1."""

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats
from nprpy._numerics.elementary import exp

#: The codes are locfit's. Its Gaussian is exp(-(2.5u)²/2) and its exponential exp(-3u).
RECTANGULAR, EPANECHNIKOV, BISQUARE, TRICUBE, TRIWEIGHT, GAUSSIAN = 1, 2, 3, 4, 5, 6
TRIANGULAR, QUQU, SIX_CUBE, EXPONENTIAL, PARAMETRIC = 7, 8, 9, 11, 13

GAUSSIAN_FACTOR = 2.5
EXPONENTIAL_RATE = 3.0

#: By code, the a and b of the functions (1 - u**a)**b that end at u = 1; a is 0 for the others.
INNER_POWER = (0, 1, 2, 2, 3, 2, 0, 1, 2, 3, 0, 0, 0, 0)
OUTER_POWER = (0, 0, 1, 2, 3, 3, 0, 1, 4, 6, 0, 0, 0, 0)


@kernel(allocates=True, fastmath=FUSED, forceinline=True)
def tricube(u: float) -> float:
    """(1 - u³)³ up to u = 1, and 0 beyond."""
    t = 1.0 - u * u * u
    return t * t * t if t > 0 else 0.0


@kernel(fastmath=FUSED)
def apply_weight(kind: int | None, u: Floats, count: int) -> None:
    """Replace the first `count` values of `u` by their weights.

    None also stands for the tricube, and spares compiling the other functions.
    """
    if kind is None or kind == TRICUBE:
        for i in range(count):
            u[i] = tricube(u[i])
        return
    a, b = INNER_POWER[kind], OUTER_POWER[kind]
    if a > 0:
        for i in range(count):
            t = 1.0 - u[i] * (u[i] if a > 1 else 1.0) * (u[i] if a > 2 else 1.0)
            square = t * t
            power = (t if b & 1 else 1.0) * (square if b & 2 else 1.0)
            u[i] = power * (square * square if b & 4 else 1.0) if t >= 0 else 0.0
    else:
        linear = -EXPONENTIAL_RATE if kind == EXPONENTIAL else 0.0
        quadratic = -0.5 * GAUSSIAN_FACTOR**2 if kind == GAUSSIAN else 0.0
        for i in range(count):
            u[i] = exp(u[i] * (linear + quadratic * u[i]))


def weight(kind: int, u: Floats) -> Floats:
    """W(|u|), for an array of any shape."""
    values = np.abs(u, order="C", dtype=np.float64)
    apply_weight(None if kind == TRICUBE else kind, values.reshape(-1), values.size)
    return values


@kernel
def weight_slopes(kind: int, u: float) -> tuple[float, float, float]:
    """W(u), W′(u)/u and W″(u). Where W has a corner at 0, both slopes count as 0 there."""
    a, b = INNER_POWER[kind], OUTER_POWER[kind]
    if kind == GAUSSIAN:
        rate = GAUSSIAN_FACTOR**2
        value = exp(-0.5 * rate * u * u)
        return value, -rate * value, rate * (rate * u * u - 1) * value
    if kind == PARAMETRIC or (u == 0 and a < 2):
        return 1.0, 0.0, 0.0
    if kind == EXPONENTIAL:
        value = exp(-EXPONENTIAL_RATE * u)
        return value, -EXPONENTIAL_RATE * value / u, EXPONENTIAL_RATE**2 * value
    if u >= 1:
        return 1.0 if b == 0 and u == 1 else 0.0, 0.0, 0.0
    low = u if a == 3 else 1.0 if a == 2 else 1 / u  # u**(a - 2)
    t, fall = 1 - low * u * u, a * low * u
    value, first, second = 1.0, 0.0, 0.0  # t**b and its derivatives in t
    for _ in range(b):
        value, first, second = value * t, first * t + value, second * t + 2 * first
    return value, -a * low * first, second * fall * fall - first * a * (a - 1) * low
