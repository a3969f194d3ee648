"""Passes over the observations: moments and binning."""

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints


@kernel(_nrt=False)
def extremes(x: Floats) -> tuple[float, float]:
    """The least and the greatest of one or more values; both are NaN if a value is."""
    # Working from both ends at once halves the chain of comparisons.
    low = high = other_low = other_high = x[0]
    missing, last = False, np.uint64(len(x) - 1)
    for i in range((len(x) + 1) // 2):
        a, b = x[i], x[last - np.uint64(i)]
        low, high = a if a < low else low, a if a > high else high
        other_low, other_high = (
            b if b < other_low else other_low,
            b if b > other_high else other_high,
        )
        missing |= (a != a) | (b != b)
    return (np.nan, np.nan) if missing else (min(low, other_low), max(high, other_high))


@kernel(fastmath=REORDER, _nrt=False)
def mean_and_squares(x: Floats, origin: float, scale: float) -> tuple[float, float]:
    """The mean of (x − origin)·scale, and the sum of its squared deviations."""
    total = squares = 0.0
    for i in range(len(x)):
        total += shifted(x[i], origin, scale)
    mean = total / len(x)
    for i in range(len(x)):
        deviation = shifted(shifted(x[i], origin, scale), mean, 1.0)
        squares += deviation * deviation
    return mean, squares


@kernel(_nrt=False)
def shifted(value: float, origin: float, scale: float) -> float:
    """Apart from its caller, so that no reordering of the sums moves the subtraction."""
    return (value - origin) * scale


@kernel(_nrt=False)
def add_to_cells(
    x: Floats, weights: Floats, low: float, step: float, end: float, cells: Floats
) -> None:
    """Add each weight, and its product with the fraction of the way through its cell.

    For M grid points there are M + 4 rows: far below, the M + 1 cells that touch a grid point, far
    above, and exactly at `end`. Empty `weights` count as ones. No x may be NaN.
    """
    last, weighted = len(cells) - 2, len(weights) > 0
    top, flat = last - 1.0, cells.reshape(-1)
    for i in range(len(x)):
        place = (x[i] - low) / step + 1.0
        place = place if place > -1.0 else -1.0
        place = place if place < top else top
        whole = np.floor(place)
        row = np.uint64(2 * (last + 1 if x[i] == end else int(whole) + 1))
        weight = weights[i] if weighted else 1.0
        flat[row] += weight
        flat[row + np.uint64(1)] += weight * (place - whole)


@kernel(_nrt=False)
def add_to_plane(x: Floats, corner: Floats, steps: Floats, counts: Floats) -> None:
    """Share each row of `x` among the four grid points around it, if it has them."""
    rows, columns = counts.shape
    for i in range(len(x)):
        first = (x[i, 0] - corner[0]) / steps[0] + 1.0
        second = (x[i, 1] - corner[1]) / steps[1] + 1.0
        if 1.0 <= first < rows and 1.0 <= second < columns:
            j, k = int(first), int(second)
            p, q = first - j, second - k
            lower, upper, one = counts[j - 1], counts[j], np.uint64(1)
            column = np.uint64(k)
            lower[column - one] += (1 - p) * (1 - q)
            lower[column] += (1 - p) * q
            upper[column - one] += p * (1 - q)
            upper[column] += p * q


@kernel(_nrt=False)
def add_to_bins(x: Floats, width: float, first: float, truncate: bool, counts: Floats) -> None:
    """Count x/width, rounded down or towards zero, from the bin `first` on."""
    top = len(counts) - 1.0
    for i in range(len(x)):
        place = x[i] / width
        place = (np.trunc(place) if truncate else np.floor(place)) - first
        place = place if place > 0.0 else 0.0
        counts[np.uint64(int(place if place < top else top))] += 1.0


@kernel(_nrt=False, inline="always")
def _slot(value: float, low: float, scale: float, top: float) -> int:
    place = (value - low) * scale
    place = place if place > 0.0 else 0.0
    return int(place if place < top else top)


@kernel(_nrt=False)
def index_edges(edges: Floats, low: float, scale: float, before: Ints) -> None:
    """Fill zeroed `before` with the number of edges ahead of each of its equal slots."""
    for edge in edges:
        before[_slot(edge, low, scale, len(before) - 2.0) + 1] += 1
    for j in range(1, len(before)):
        before[j] += before[j - 1]


@kernel(_nrt=False)
def add_to_classes(
    x: Floats, edges: Floats, low: float, scale: float, before: Ints, counts: Floats
) -> None:
    """Count each x under the number of edges below it. Most slots hold none, and need no search."""
    top, one = len(before) - 2.0, np.uint64(1)
    for i in range(len(x)):
        slot = np.uint64(_slot(x[i], low, scale, top))
        start, stop = np.uint64(before[slot]), np.uint64(before[slot + one])
        while start < stop:
            middle = (start + stop) >> one
            above = x[i] > edges[middle]
            start, stop = (middle + one if above else start), (stop if above else middle)
        counts[start] += 1.0


@kernel(_nrt=False)
def cells_to_grid(cells: Floats, share: bool, pile: bool, keep_end: bool, out: Floats) -> None:
    """The weight at each grid point, from the rows that `add_to_cells` fills."""
    size = len(out)
    for j in range(size):
        from_below = cells[j + 1, 1] if share or j > 0 else 0.0
        out[j] = from_below + (cells[j + 2, 0] - cells[j + 2, 1] if share or j < size - 1 else 0.0)
    if pile:
        out[0] += cells[0, 0] + cells[1, 0]
        out[size - 1] += cells[size + 1, 0] + cells[size + 2, 0]
    if keep_end:
        out[size - 1] += cells[size + 3, 0]
