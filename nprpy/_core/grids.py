"""Evenly spaced points."""

import numpy as np

from nprpy._core.types import Floats


def even_grid(low: float, high: float, count: int) -> Floats:
    """`numpy.linspace`, whose generality would outlast a small fit."""
    grid = np.arange(float(count))
    grid *= (high - low) / max(count - 1, 1)
    grid += low
    if count > 1:
        grid[-1] = high
    return grid
