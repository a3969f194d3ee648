"""Passes over the observations: moments, selection and binning."""

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints


@kernel(fastmath=REORDER, _nrt=False)
def mean_and_squares(x: Floats, origin: float, scale: float) -> tuple[float, float]:
    """The mean of (x − origin)·scale, and the sum of its squared deviations."""
    total = squares = 0.0
    for i in range(len(x)):
        total += _shifted(x[i], origin, scale)
    mean = total / len(x)
    for i in range(len(x)):
        deviation = _shifted(_shifted(x[i], origin, scale), mean, 1.0)
        squares += deviation * deviation
    return mean, squares


@kernel(_nrt=False)
def _shifted(value: float, origin: float, scale: float) -> float:
    """Apart from its caller, so that no reordering of the sums moves the subtraction."""
    return (value - origin) * scale


@kernel(_nrt=False)
def collect_between(x: Floats, bounds: Floats, kept: Floats, below: Ints) -> int:
    """Copy the values within two closed intervals; count those before each of the four `bounds`."""
    a, b, c, d = bounds[0], bounds[1], bounds[2], bounds[3]
    under_a = up_to_b = under_c = up_to_d = 0
    for i in range(len(x)):
        under_a += x[i] < a
        up_to_b += x[i] <= b
        under_c += x[i] < c
        up_to_d += x[i] <= d
    below[0], below[1], below[2], below[3] = under_a, up_to_b, under_c, up_to_d
    count = np.uint64(0)
    for i in range(len(x)):
        value = x[i]
        kept[count] = value
        count += np.uint64((value >= a) ^ (value > b) ^ (value >= c) ^ (value > d))
    return int(count)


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


@kernel(fastmath=REORDER, _nrt=False)
def quartic_sums(u: Floats, y: Floats, sums: Floats) -> None:
    """Σuᵖ for p up to 8, and then Σy·uᵖ for p up to 4."""
    s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = t0 = t1 = t2 = t3 = t4 = 0.0
    for i in range(len(u)):
        a = u[i]
        b = a * a
        c, d = a * b, b * b
        s1, s2, s3, s4 = s1 + a, s2 + b, s3 + c, s4 + d
        s5, s6, s7, s8 = s5 + a * d, s6 + b * d, s7 + c * d, s8 + d * d
        t0, t1, t2 = t0 + y[i], t1 + y[i] * a, t2 + y[i] * b
        t3, t4 = t3 + y[i] * c, t4 + y[i] * d
    for p, total in enumerate((float(len(u)), s1, s2, s3, s4, s5, s6, s7, s8, t0, t1, t2, t3, t4)):
        sums[p] = total


@kernel(fastmath=REORDER, _nrt=False)
def quartic_residual_squares(u: Floats, y: Floats, coefficients: Floats) -> float:
    """The residual sum of squares about a quartic."""
    c, total = coefficients, 0.0
    for i in range(len(u)):
        residual = y[i] - (c[0] + u[i] * (c[1] + u[i] * (c[2] + u[i] * (c[3] + u[i] * c[4]))))
        total += residual * residual
    return total
