"""Arrays for vectorised loops."""

import math

import numpy as np
from numpy.typing import DTypeLike

from nprpy._core.types import Array

#: The bytes in a cache line.
_LINE = 64
_WORTH_ALIGNING = 4000


def aligned_zeros(shape: tuple[int, int], dtype: DTypeLike) -> Array:
    """Zeros that start a cache line, so that no vector of them straddles two."""
    if (size := math.prod(shape)) < _WORTH_ALIGNING:
        return np.zeros(shape, dtype)
    spare = np.zeros(size + _LINE, dtype)
    start = -spare.__array_interface__["data"][0] % _LINE // spare.itemsize
    return spare[start : start + size].reshape(shape)
