"""Elementary functions that vectorise in kernels, and changes of scale that round nothing."""

import math

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats

_LOG2_E = 1 / math.log(2)
# log 2 in two parts. The first has trailing zero bits, so its whole multiples are exact.
_LOG_2_HIGH = 0.693145751953125
_LOG_2_LOW = 1.4286068203094173e-06
# Adding this rounds a number to an integer, which is then the low bits of the sum.
_ROUNDER = 1.5 * 2.0**52
_TAYLOR = tuple(1 / math.factorial(power) for power in range(14))
_LOWEST, _HIGHEST = -708.0, 710.0


@kernel(allocates=True, fastmath=FUSED, forceinline=True)
def exp(x: float) -> float:
    """e**x to two units in the last place; 0 below -708, where it would be subnormal and slow.

    A loop over `math.exp` calls the C library once per value. One over this runs on whole vector
    registers, provided that it counts from 0: slice the arrays first, and then index the slices.
    """
    # Comparisons with NaN are false, so it passes through.
    bounded = _LOWEST if x < _LOWEST else x
    bounded = _HIGHEST if bounded > _HIGHEST else bounded
    rounded = bounded * _LOG2_E + _ROUNDER
    twos = rounded - _ROUNDER
    r = bounded - twos * _LOG_2_HIGH - twos * _LOG_2_LOW
    # Estrin's scheme: short independent chains keep the processor busier than Horner's one.
    c, r2 = _TAYLOR, r * r
    r4 = r2 * r2
    low = (c[2] + c[3] * r) + (c[4] + c[5] * r) * r2
    middle = (c[6] + c[7] * r) + (c[8] + c[9] * r) * r2
    high = (c[10] + c[11] * r) + (c[12] + c[13] * r) * r2
    series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
    # Half the power of two, since 2**1024 itself is not a double.
    half_power = np.int64((np.float64(rounded).view(np.int64) + 1022) << 52).view(np.float64)
    return 0.0 if x < _LOWEST else float((series + series) * half_power)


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


def exact_mean(values: Floats) -> float:
    """The mean of a finite vector, to the last bit, which R gets from extended precision.

    Each value is split into a coarse part, whose sum has no rounding error, and a tiny rest
    (Rump, Ogita and Oishi, 2008).
    """
    n = len(values)
    largest = max(values.item(values.argmax()), -values.item(values.argmin()))
    if not 0 < largest * n < 1e307:
        return float((values / n).sum())
    offset = 2 * binary_unit(largest * n)
    parts = values + offset
    parts -= offset
    a, b = float(np.add.reduce(parts)).as_integer_ratio()
    c, d = float(np.add.reduce(np.subtract(values, parts, out=parts))).as_integer_ratio()
    return (a * d + c * b) / (b * d * n)  # a quotient of integers is rounded once
