"""Sums over grids: of binned counts, and of normal densities."""

import math

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp
from nprpy._numerics.linear_algebra import sweep_inverse


@kernel
def read_between(values: Floats, places: Floats) -> None:
    """Replace each fractional position by the linear interpolation of `values` there."""
    top = len(values) - 1.0
    for i in range(len(places)):
        place = min(places[i], top) if places[i] > 0.0 else 0.0
        j = int(min(place, top - 1))
        places[i] = values[j] + (place - j) * (values[j + 1] - values[j])


@kernel
def fill_half_kernel(rate: float, power: int, area: float, out: Floats) -> None:
    """(1 − u²)^`power`, or for a negative one a normal density, at u = 0, `rate`, ... and scaled so
    that its samples on both sides sum to `area`."""
    total = -1.0
    for k in range(len(out)):
        square = (k * rate) ** 2 if k else 0.0
        out[k] = math.exp(-0.5 * square) if power < 0 else max(1 - square, 0.0) ** power
        total += 2 * out[k]
    for k in range(len(out)):
        out[k] *= area / total


@kernel(fastmath=FUSED)
def fill_weighted_powers(rate: float, out: Floats) -> None:
    """Row p is uᵖ, for u from −1 to 1, times a normal weight whose argument has steps of `rate`."""
    reach = out.shape[1] // 2
    for k in range(out.shape[1]):
        out[0, k] = exp(-0.5 * ((k - reach) * rate) ** 2)
    for p in range(1, len(out)):
        for k in range(out.shape[1]):
            out[p, k] = out[p - 1, k] * ((k - reach) / reach)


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


@kernel
def solve_moments(
    moments: Floats,
    sums: Floats,
    counts: Floats,
    reaches: Ints,
    order: int,
    work: Floats,
    out: Floats,
) -> None:
    """One coefficient of each local polynomial, from Σw·uᵖ and Σw·y·uᵖ.

    It is NaN where fewer bins within reach hold data than there are coefficients.
    """
    size, matrix, inverse = sums.shape[1], work[0], work[1]
    for j in range(len(out)):
        occupied, k = 0, max(j - reaches[j], 0)
        while occupied < size and k <= min(j + reaches[j], len(out) - 1):
            occupied, k = occupied + (counts[k] > 0), k + 1
        for p in range(size):
            for q in range(size):
                matrix[p, q] = moments[j, p + q]
        total = 0.0 if occupied == size and sweep_inverse(matrix, inverse, 0.0) else math.nan
        for p in range(size):
            total += inverse[order, p] * sums[j, p]
        out[j] = total


@kernel(fastmath=FUSED)
def interpolate(
    values: Floats, sizes: Ints, ends: Floats, points: Floats, work: Floats, out: Floats
) -> None:
    """A flat grid's values at some points, linearly along each axis; 0 outside the grid.

    Row j of `ends` holds the ends of axis j. `work` has d + 3 rows, as long as a tile of points.
    """
    d, tile = len(sizes), work.shape[1]
    places, weights, unless = work[d], work[d + 1], work[d + 2]
    for start in range(0, len(points), tile):
        part, totals = points[start : start + tile], out[start : start + tile]
        for i in range(len(part)):
            places[i], unless[i], totals[i] = 0.0, 0.0, 0.0
        for j in range(d):
            low, high, top, fractions = ends[j, 0], ends[j, 1], sizes[j] - 1.0, work[j]
            for i in range(len(part)):
                fractions[i] = part[i, j]
            for i in range(len(part)):
                value = fractions[i]
                inside = (value >= low) & (value <= high)
                unless[i] += 0.0 if inside else 1.0 if value == value else math.nan
                place = (value - low) / (high - low) * top if inside else 0.0
                cell = min(np.floor(place), top - 1)
                fractions[i], places[i] = place - cell, places[i] * (top + 1) + cell
        for corner in range(1 << d):
            offset = 0
            for j in range(d):
                upper, fractions = corner >> j & 1, work[j]
                offset = offset * sizes[j] + upper
                for i in range(len(part)):
                    weights[i] = (weights[i] if j else 1.0) * (
                        fractions[i] if upper else 1 - fractions[i]
                    )
            near = values[offset:]
            for i in range(len(part)):
                totals[i] += weights[i] * near[np.uint64(int(places[i]))]
        for i in range(len(part)):
            totals[i] = totals[i] if unless[i] == 0 else 0.0 * unless[i]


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


@kernel(fastmath=FUSED)
def gaussian_rows(grid: Floats, x: Floats, scale: float, out: Floats) -> None:
    """e^(−z²/2) for z = (grid − x)·scale, with a row for each grid point."""
    for j in range(len(grid)):
        row, centre = out[j], grid[j]
        for i in range(len(x)):
            z = (centre - x[i]) * scale
            # Products of two of these are never subnormal, which would slow the sums many times.
            row[i] = exp(-0.5 * z * z) if z * z < 700.0 else 0.0


@kernel(fastmath=FUSED)
def add_normal_boxes(
    x: Floats,
    weights: Floats,
    boxes: Ints,
    axes: Floats,
    sizes: Ints,
    precision: Floats,
    gaps: Floats,
    out: Floats,
) -> None:
    """Add w·e^(−½ gᵀPg), g being the gap to a row of `x`, over that row's box of the flat grid.

    ``boxes[i, j]`` holds the start and stop on axis j. `gaps` is room for one g.
    """
    last = x.shape[1] - 1
    for i in range(len(x)):
        lines = 1
        for j in range(last):
            lines *= boxes[i, j, 1] - boxes[i, j, 0]
        for line in range(lines):
            rest, offset, stride = line, boxes[i, last, 0], sizes[last]
            for j in range(last - 1, -1, -1):
                length = boxes[i, j, 1] - boxes[i, j, 0]
                index = boxes[i, j, 0] + rest % length
                rest, offset, stride = rest // length, offset + index * stride, stride * sizes[j]
                gaps[j] = axes[j, index] - x[i, j]
            constant = linear = 0.0
            for j in range(last):
                linear -= precision[last, j] * gaps[j]
                for k in range(last):
                    constant -= 0.5 * precision[j, k] * gaps[j] * gaps[k]
            along, row = axes[last, boxes[i, last, 0] : boxes[i, last, 1]], out[offset:]
            centre, weight, quadratic = x[i, last], weights[i], -0.5 * precision[last, last]
            for k in range(len(along)):
                gap = along[k] - centre
                row[k] += weight * exp(constant + gap * (linear + gap * quadratic))


@kernel(fastmath=REORDER)
def normal_sums(
    columns: Floats, weights: Floats, points: Floats, work: Floats, out: Floats
) -> None:
    """Σ w·e^(−½‖x − p‖²) for each row p of `points`. The data's coordinates are the rows."""
    for start in range(0, len(weights), len(work)):
        near = weights[start : start + len(work)]
        for j in range(len(points)):
            for i in range(len(near)):
                work[i] = 0.0
            for axis in range(len(columns)):
                values, centre = columns[axis, start:], points[j, axis]
                for i in range(len(near)):
                    work[i] += (values[i] - centre) * (values[i] - centre)
            total = 0.0
            for i in range(len(near)):
                total += near[i] * exp(-0.5 * work[i])
            out[j] += total
