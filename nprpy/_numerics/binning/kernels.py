"""The compiled loops of binning: passes over the observations, and sums over the grid.

Binning finds the places of a tile in one loop, which vectorises, and adds to them in another.
"""

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp

TILE = 256


def workspace() -> Floats:
    """Scratch for the places of one tile of observations."""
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


@kernel
def shifted(value: float, origin: float, scale: float) -> float:
    """(value − origin)·scale, compiled apart so that a caller's fastmath cannot reorder it."""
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


@kernel(fastmath=REORDER)
def window_sums(padded: Floats, windows: Floats, at: Ints, out: Floats) -> None:
    """``out[j, p]`` is row p of `windows` times `padded` from j on, for each j of `at`."""
    (count, width), last = windows.shape, len(at) - 1
    for i in range(0, len(at), 4):  # four places share each load of the window
        j0, j1, j2, j3 = at[i], at[min(i + 1, last)], at[min(i + 2, last)], at[min(i + 3, last)]
        near0, near1, near2, near3 = padded[j0:], padded[j1:], padded[j2:], padded[j3:]
        for p in range(count):
            window, s0, s1, s2, s3 = windows[p], 0.0, 0.0, 0.0, 0.0
            for k in range(width):
                s0, s1 = s0 + window[k] * near0[k], s1 + window[k] * near1[k]
                s2, s3 = s2 + window[k] * near2[k], s3 + window[k] * near3[k]
            out[j0, p], out[j1, p], out[j2, p], out[j3, p] = s0, s1, s2, s3


@kernel(fastmath=FUSED)
def add_lag_products(padded: Floats, out: Floats) -> None:
    """Add Σ cᵢ·cᵢ₊ₖ to ``out[k]``. `padded` is the counts c, and then three zeros."""
    for i in range(0, len(out), 4):  # four bins share each load and store
        a, b, c, d = padded[i], padded[i + 1], padded[i + 2], padded[i + 3]
        if a or b or c or d:
            near = padded[i:]
            for k in range(len(out) - i):
                out[k] = out[k] + a * near[k] + b * near[k + 1] + c * near[k + 2] + d * near[k + 3]


@kernel(fastmath=REORDER)
def even_gaussian_sum(pairs: Floats, count: int, step: float, c: Floats) -> float:
    """Σ pairs[k]·P(z)·e^(−z/2) for k below `count`, with z = (k·step)² and P of degree 6."""
    total = 0.0
    for k in range(count):
        z = np.int32(k) * step
        z *= z
        value = c[0] + z * (c[1] + z * (c[2] + z * (c[3] + z * (c[4] + z * (c[5] + z * c[6])))))
        total += pairs[k] * value * exp(-0.5 * z)
    return total
