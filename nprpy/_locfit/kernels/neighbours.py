"""Distances to nearest neighbours."""

from nprpy._core.kernel import CALLEE, LEAN, kernel
from nprpy._core.types import Floats
from nprpy._locfit.kernels.chunks import measure
from nprpy._locfit.kernels.layout import CHUNK


@kernel(**CALLEE)
def neighbour_on_line(x: Floats, point: float, rank: int) -> float:
    """The distance from a point to its neighbour of the given rank, among sorted values."""
    # The nearest values are consecutive; find the first of them.
    low, high = 0, len(x) - rank
    while low < high:
        middle = (low + high) >> 1
        if point - x[middle] > x[middle + rank] - point:
            low = middle + 1
        else:
            high = middle
    left: float = abs(point - x[low])
    right: float = abs(x[low + rank - 1] - point)
    return left if left > right else right


@kernel(**LEAN)
def neighbours_on_line(x: Floats, points: Floats, rank: int, out: Floats) -> None:
    """`neighbour_on_line` for each of m × 1 points."""
    for s in range(len(points)):
        out[s] = neighbour_on_line(x, points[s, 0], rank)


@kernel(**LEAN)
def all_distances(table: Floats, points: Floats, axes: Floats, product: bool, out: Floats) -> None:
    """Each point's `measure` of every row."""
    n = table.shape[1]
    for s in range(len(points)):
        for start in range(0, n, 4 * CHUNK):
            count = 4 * CHUNK if start + 4 * CHUNK < n else n - start
            measure(table, start, count, points[s], axes, product, out[s, start:])
