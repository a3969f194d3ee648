"""Distances to nearest neighbours."""

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats
from nprpy._locfit.kernels.chunks import measure
from nprpy._locfit.kernels.layout import CHUNK, Rows
from nprpy._numerics.search import neighbour_distance


@kernel
def neighbours_on_line(x: Floats, points: Floats, rank: int, out: Floats) -> None:
    """`neighbour_distance` for each of m × 1 points."""
    for s in range(len(points)):
        out[s] = neighbour_distance(x, points[s, 0], rank)


@kernel
def all_distances(rows: Rows, points: Floats, out: Floats) -> None:
    """Each point's `measure` of every row."""
    for s in range(len(points)):
        for start in range(0, out.shape[1], 4 * CHUNK):
            measure(rows, start, points[s], out[s, start : start + 4 * CHUNK])
