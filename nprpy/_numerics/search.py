"""Nearest neighbours of a point among sorted numbers, for use inside kernels."""

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats


@kernel(inner=True)
def neighbour_distance(x: Floats, z: float, q: int) -> float:
    """The distance from `z` to its `q`-th nearest value in the sorted `x`."""
    low, high = 0, len(x) - q
    while low < high:
        middle = (low + high) >> 1
        if z - x[middle] > x[middle + q] - z:
            low = middle + 1
        else:
            high = middle
    left: float = abs(z - x[low])
    right: float = abs(x[low + q - 1] - z)
    return left if left > right else right


@kernel(inner=True)
def window(x: Floats, z: float, reach: float) -> tuple[int, int]:
    """The slice of the sorted `x` that lies within `reach` of `z`, both ends included."""
    start, high = 0, len(x)
    while start < high:
        middle = (start + high) >> 1
        if z - x[middle] > reach:
            start = middle + 1
        else:
            high = middle
    stop, high = start, len(x)
    while stop < high:
        middle = (stop + high) >> 1
        if x[middle] - z <= reach:
            stop = middle + 1
        else:
            high = middle
    return start, stop
