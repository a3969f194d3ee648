"""Donoho and Johnstone's test functions, in wavethresh's variants."""

import math

import numpy as np

from nprpy._core.kernel import LEAN, kernel
from nprpy._core.types import Floats

_PLACES = np.array([0.1, 0.13, 0.15, 0.23, 0.25, 0.4, 0.44, 0.65, 0.76, 0.78, 0.81])
_JUMPS = np.array([4, -5, 3, -4, 5, -4.2, 2.1, 4.3, -3.1, 2.1, -4.2])
_HEIGHTS = np.array([4, 5, 3, 4, 5, 4.2, 2.1, 4.3, 3.1, 5.1, 4.2])
_WIDTHS = np.array([0.005, 0.005, 0.006, 0.01, 0.01, 0.03, 0.01, 0.01, 0.005, 0.008, 0.005])


@kernel(**LEAN)
def donoho_johnstone(out: Floats, start: int, stop: int) -> None:
    """Fill some columns of `out` with Blocks, Bumps, HeaviSine and Doppler at 1/n, ..., 1."""
    for i in range(start, stop):
        x = (i + 1) / out.shape[1]
        blocks = bumps = 0.0
        for k in range(len(_PLACES)):
            gap = x - _PLACES[k]
            blocks += _JUMPS[k] * (1 + np.sign(gap)) / 2
            if abs(gap) < _WIDTHS[k]:
                bumps += _HEIGHTS[k] * (1 - abs(gap) / _WIDTHS[k]) ** 4
        out[0, i], out[1, i] = blocks, bumps
        out[2, i] = 4 * math.sin(4 * math.pi * x) - np.sign(x - 0.3) - np.sign(0.72 - x)
        out[3, i] = math.sqrt(x * (1 - x)) * math.sin(1.9 * math.pi / (x + 0.05))
