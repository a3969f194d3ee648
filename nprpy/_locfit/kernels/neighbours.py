"""Distances to nearest neighbours."""

from nprpy._core.kernel import CALLEE, LEAN, kernel
from nprpy._core.types import Floats
from nprpy._locfit.kernels.chunks import measure
from nprpy._locfit.kernels.layout import CHUNK, Rows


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
def all_distances(rows: Rows, points: Floats, out: Floats) -> None:
    """Each point's `measure` of every row."""
    for s in range(len(points)):
        for start in range(0, out.shape[1], 4 * CHUNK):
            measure(rows, start, points[s], out[s, start : start + 4 * CHUNK])
