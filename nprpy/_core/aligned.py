"""Arrays for vectorised loops."""

import numpy as np
from numpy.typing import DTypeLike

from nprpy._core.types import Array

#: The bytes in a cache line, and a number of values that fills whole lines.
_LINE, _WHOLE_LINES = 64, 16
_WORTH_ALIGNING = 4000


def aligned_rows(count: int, least_width: int, dtype: DTypeLike = np.float64) -> Array:
    """An empty matrix whose rows start cache lines, so that no vector straddles two."""
    width = -(-least_width // _WHOLE_LINES) * _WHOLE_LINES
    if (size := count * width) < _WORTH_ALIGNING:
        return np.empty((count, width), dtype)
    spare = np.empty(size + _WHOLE_LINES, dtype)
    start = -spare.__array_interface__["data"][0] % _LINE // spare.itemsize
    return spare[start : start + size].reshape(count, width)
