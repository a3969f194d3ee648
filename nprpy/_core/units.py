"""Changes of scale that round nothing, and keep squares from overflowing or vanishing."""

import math


def binary_unit(size: float) -> float:
    """The power of two just above `size`, as far as it and its reciprocal are doubles; 1 for 0."""
    return math.ldexp(1.0, min(max(math.frexp(size)[1], -1021), 1022))
