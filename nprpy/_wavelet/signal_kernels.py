"""Donoho and Johnstone's test functions, in wavethresh's variants."""

import math

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats

_PLACES = np.array([0.1, 0.13, 0.15, 0.23, 0.25, 0.4, 0.44, 0.65, 0.76, 0.78, 0.81])
_JUMPS = np.array([4, -5, 3, -4, 5, -4.2, 2.1, 4.3, -3.1, 2.1, -4.2])
_HEIGHTS = np.array([4, 5, 3, 4, 5, 4.2, 2.1, 4.3, 3.1, 5.1, 4.2])
_WIDTHS = np.array([0.005, 0.005, 0.006, 0.01, 0.01, 0.03, 0.01, 0.01, 0.005, 0.008, 0.005])
_TILE = 512
_SINE = tuple((-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(11))


@kernel(allocates=True, fastmath=FUSED, forceinline=True)
def _sin_pi(x: float) -> float:
    """sin(πx) in plain arithmetic, so that a loop over it vectorises."""
    whole = np.rint(x)
    r = x - whole if np.rint(0.5 * whole) == 0.5 * whole else whole - x
    c, s = _SINE, r * r
    high = c[6] + s * (c[7] + s * (c[8] + s * (c[9] + s * c[10])))
    return float(
        r * (c[0] + s * (c[1] + s * (c[2] + s * (c[3] + s * (c[4] + s * (c[5] + s * high))))))
    )


@kernel
def fill_doppler(x: Floats, turns: float, out: Floats) -> bool:
    """√(x(1 − x))·sin(`turns`·π/(x + 0.05)). Returns whether an x is outside [0, 1]."""
    outside = False
    for i in range(len(x)):
        square = x[i] * (1 - x[i])
        outside |= square < 0
        out[i] = math.sqrt(square) * _sin_pi(turns / (x[i] + 0.05))
    return outside


@kernel
def donoho_johnstone(out: Floats, start: int, stop: int) -> None:
    """Fill some columns of `out` with Blocks, Bumps, HeaviSine and Doppler at 1/n, ..., 1."""
    for first in range(start, stop, _TILE):
        last = min(first + _TILE, stop)
        blocks, bumps, x = out[0, first:last], out[1, first:last], out[2, first:last]
        for i in range(len(x)):
            x[i], blocks[i], bumps[i] = (first + i + 1) / out.shape[1], 0.0, 0.0
        for k in range(len(_PLACES)):
            place, jump, height, rate = _PLACES[k], _JUMPS[k], _HEIGHTS[k], 1 / _WIDTHS[k]
            for i in range(len(x)):
                blocks[i] += jump * _step(x[i], place)
                bumps[i] += height * max(1 - abs(x[i] - place) * rate, 0.0) ** 4
        fill_doppler(x, 1.9, out[3, first:last])
        for i in range(len(x)):
            x[i] = 4 * _sin_pi(4 * x[i]) + 2 * (_step(x[i], 0.72) - _step(x[i], 0.3))


@kernel(inline="always")
def _step(x: float, place: float) -> float:
    return 1.0 if x > place else 0.5 if x == place else 0.0
