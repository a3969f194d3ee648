"""Passes over the observations: moments and binning.

Binning finds the places of a tile in one loop, which vectorises, and adds to them in another.
"""

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats

TILE = 256


def workspace() -> Floats:
    """Room for the places of one tile of observations."""
    return np.empty((4, TILE))


@kernel
def extremes(x: Floats) -> tuple[float, float, float, float]:
    """The least and the greatest at the even and at the odd places; all NaN if a value is.

    Those are the columns of a matrix with two. The last of an odd number counts for both.
    """
    low = high = x[len(x) - 2 + len(x) % 2]
    odd_low = odd_high = x[len(x) - 1]
    missing = low != low
    for i in range(len(x) // 2):
        a, b = x[2 * i], x[2 * i + 1]
        low, high = a if a < low else low, a if a > high else high
        odd_low, odd_high = b if b < odd_low else odd_low, b if b > odd_high else odd_high
        missing |= (a != a) | (b != b)
    return (np.nan, np.nan, np.nan, np.nan) if missing else (low, high, odd_low, odd_high)


@kernel(fastmath=REORDER)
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


@kernel(fastmath=REORDER)
def row_sums(rows: Floats, centre: float, power: int, out: Floats) -> None:
    """Σ (x − `centre`)^`power` along each row, for a power of 1 or 2."""
    for j in range(len(rows)):
        row, total = rows[j], 0.0
        for i in range(len(row)):
            gap = shifted(row[i], centre, 1.0)
            total += gap * gap if power == 2 else gap
        out[j] = total


@kernel
def shifted(value: float, origin: float, scale: float) -> float:
    """Apart from its caller, so that no reordering of the sums moves the subtraction."""
    return (value - origin) * scale


@kernel
def add_to_cells(
    x: Floats, weights: Floats, low: float, step: float, end: float, work: Floats, cells: Floats
) -> None:
    """Add each weight, and its product with the fraction of the way through its cell.

    For M grid points there are M + 4 pairs: far below, the M + 1 cells that touch a grid point, far
    above, and exactly at `end`. The last row of `cells` takes the `weights`, if there are any, and
    the others take ones. No x may be NaN.
    """
    pairs, one = cells.shape[1] // 2, np.uint64(1)
    top, places, fractions = pairs - 3.0, work[0], work[1]
    for start in range(0, len(x), TILE):
        part, masses = x[start : start + TILE], weights[start:]
        for i in range(len(part)):
            place = (part[i] - low) / step + 1.0
            place = place if place > -1.0 else -1.0
            place = place if place < top else top
            whole = np.floor(place)
            places[i], fractions[i] = 2 * (top + 2 if part[i] == end else whole + 1), place - whole
        for k in range(len(cells)):
            row, weighted = cells[k], len(weights) > 0 and k == len(cells) - 1
            for i in range(len(part)):
                at, weight = np.uint64(int(places[i])), masses[i] if weighted else 1.0
                row[at] += weight
                row[at + one] += weight * fractions[i]


@kernel
def add_to_plane(x: Floats, corner: Floats, steps: Floats, work: Floats, counts: Floats) -> None:
    """Share each pair of `x` among the four grid points around it, if it has them."""
    (rows, columns), flat = counts.shape, counts.reshape(-1)
    left, bottom, across, up = corner[0], corner[1], steps[0], steps[1]
    places, shares, fractions, kept = work[0], work[1], work[2], work[3]
    one, below = np.uint64(1), np.uint64(columns)
    for start in range(0, len(x), 2 * TILE):
        part = x[start : start + 2 * TILE]
        for i in range(len(part) // 2):
            first, second = (
                (part[2 * i] - left) / across + 1.0,
                (part[2 * i + 1] - bottom) / up + 1.0,
            )
            inside = (first >= 1.0) & (first < rows) & (second >= 1.0) & (second < columns)
            first, second = first if inside else 1.0, second if inside else 1.0
            j, k = np.floor(first), np.floor(second)
            places[i], kept[i] = (j - 1) * columns + (k - 1), 1.0 if inside else 0.0
            shares[i], fractions[i] = first - j, second - k
        for i in range(len(part) // 2):
            at, p, q = np.uint64(int(places[i])), shares[i], fractions[i]
            flat[at] += (kept[i] - p) * (1 - q)
            flat[at + one] += (kept[i] - p) * q
            flat[at + below] += p * (1 - q)
            flat[at + below + one] += p * q


@kernel
def add_to_bins(
    x: Floats, width: float, first: float, truncate: bool, work: Floats, counts: Floats
) -> None:
    """Count x/width, rounded down or towards zero, from the bin `first` on."""
    top, places = len(counts) - 1.0, work[0]
    for start in range(0, len(x), TILE):
        part = x[start : start + TILE]
        for i in range(len(part)):
            place = part[i] / width
            place = (np.trunc(place) if truncate else np.floor(place)) - first
            place = place if place > 0.0 else 0.0
            places[i] = place if place < top else top
        for i in range(len(part)):
            counts[np.uint64(int(places[i]))] += 1.0


@kernel
def cells_to_grid(cells: Floats, share: bool, pile: bool, keep_end: bool, out: Floats) -> None:
    """The weight at each grid point, from each row that `add_to_cells` fills."""
    size = out.shape[1]
    for k in range(len(out)):
        wholes, parts, grid = cells[k, ::2], cells[k, 1::2], out[k]
        for j in range(size):
            from_below = parts[j + 1] if share or j > 0 else 0.0
            grid[j] = from_below + (wholes[j + 2] - parts[j + 2] if share or j < size - 1 else 0.0)
        if pile:
            grid[0] += wholes[0] + wholes[1]
            grid[size - 1] += wholes[size + 1] + wholes[size + 2]
        if keep_end:
            grid[size - 1] += wholes[size + 3]
