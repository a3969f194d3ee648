"""Changes of scale that round nothing, and keep squares from overflowing or vanishing."""

import math

import numpy as np

from nprpy._core.types import Floats

_LONG = 300


def binary_unit(size: float) -> float:
    """The power of two just above `size`, as far as it and its reciprocal are doubles; 1 for 0."""
    return math.ldexp(1.0, min(max(math.frexp(size)[1], -1021), 1022))


def norm(values: Floats) -> float:
    """The Euclidean length of a vector, even if its squares overflow or vanish."""
    if len(values) < _LONG:
        return math.hypot(*values.tolist())
    unit = binary_unit(float(np.abs(values).max()))
    return unit * math.sqrt(np.square(values / unit).sum())
