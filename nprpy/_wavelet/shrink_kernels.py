"""The loops of thresholding."""

import math

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats


@kernel(inline="always")
def _shrunk(value: float, cut: float, soft: bool) -> float:
    kept = value - math.copysign(cut, value) if soft else value
    return kept if abs(value) > cut else 0.0


@kernel
def shrink(values: Floats, cut: float, soft: bool, out: Floats) -> None:
    """Zero the values within ±`cut`, and if `soft` move the others towards zero by it."""
    for i in range(len(values)):
        out[i] = _shrunk(values[i], cut, soft)


@kernel
def shrink_each(values: Floats, variances: Floats, cut: float, soft: bool, out: Floats) -> None:
    """`shrink` with a threshold of `cut` standard deviations of each value."""
    for i in range(len(values)):
        out[i] = _shrunk(values[i], cut * math.sqrt(variances[i]), soft)


@kernel
def standardise(values: Floats, variances: Floats, least: float, out: Floats) -> int:
    """Gather the values whose variances exceed `least`, in standard deviations, and count them."""
    count = 0
    for i in range(len(values)):
        out[count] = values[i] / math.sqrt(variances[i])
        count += variances[i] > least
    return count


@kernel(fastmath=REORDER)
def shrunk_error(values: Floats, cut: float, soft: bool, targets: Floats, unit: float) -> float:
    """The squared distance from the shrunk values to the targets, in multiples of `unit`."""
    total, scale = 0.0, 1 / unit
    for i in range(len(values)):
        error = (_shrunk(values[i], cut, soft) - targets[i]) * scale
        total += error * error
    return total


@kernel(fastmath=REORDER)
def beyond(values: Floats, cut: float, unit: float) -> tuple[int, float]:
    """The number of values beyond ±`cut`, and the sum of their squares in multiples of `unit`."""
    count, total, scale = 0, 0.0, 1 / unit
    for i in range(len(values)):
        count += abs(values[i]) > cut
        total += (values[i] * scale) ** 2 if abs(values[i]) > cut else 0.0
    return count, total


@kernel
def least_risk(sizes: Floats, sigma: float) -> tuple[float, float]:
    """The threshold among the ascending `sizes` with the least SURE, and that risk over σ²."""
    count = len(sizes)
    best, least, below, scale = 0.0, math.inf, 0.0, 1 / sigma
    for i in range(count):
        square = (sizes[i] * scale) ** 2
        below += square
        risk = count - 2 * (i + 1) + below + (count - i - 1) * square
        if risk < least:
            best, least = sizes[i], risk
    return best, least
