"""Sums over grids: of binned counts, and of normal densities."""

import math

import numpy as np

from nprpy._core.fastmath import exp
from nprpy._core.kernel import REORDER, kernel
from nprpy._core.symmetric import sweep_inverse
from nprpy._core.types import Floats, Ints


@kernel(fastmath=REORDER, _nrt=False)
def window_sums(padded: Floats, windows: Floats, at: Ints, out: Floats) -> None:
    """``out[j, p]`` is row p of `windows` times `padded` from j on, for each j of `at`."""
    count, width = windows.shape
    for j in at:
        near = padded[j:]
        for p in range(count):
            window, total = windows[p], 0.0
            for k in range(width):
                total += window[k] * near[k]
            out[j, p] = total


@kernel(_nrt=False)
def solve_moments(moments: Floats, sums: Floats, order: int, work: Floats, out: Floats) -> None:
    """One coefficient of each local polynomial, from Σw·uᵖ and Σw·y·uᵖ; NaN if it is singular."""
    size = sums.shape[1]
    matrix, inverse = work[0], work[1]
    for j in range(len(out)):
        for p in range(size):
            for q in range(size):
                matrix[p, q] = moments[j, p + q]
        total = 0.0 if sweep_inverse(matrix, inverse, 0.0) else math.nan
        for p in range(size):
            total += inverse[order, p] * sums[j, p]
        out[j] = total


@kernel(fastmath=REORDER, _nrt=False)
def even_gaussian_sum(pairs: Floats, count: int, step: float, c: Floats) -> float:
    """Σ pairs[k]·P(z)·e^(−z/2) for k below `count`, with z = (k·step)² and P of degree 6."""
    total = 0.0
    for k in range(count):
        z = np.int32(k) * step
        z *= z
        value = c[0] + z * (c[1] + z * (c[2] + z * (c[3] + z * (c[4] + z * (c[5] + z * c[6])))))
        total += pairs[k] * value * exp(-0.5 * z)
    return total


@kernel(fastmath={"contract"}, _nrt=False)
def gaussian_rows(grid: Floats, x: Floats, scale: float, out: Floats) -> None:
    """e^(−z²/2) for z = (grid − x)·scale, with a row for each grid point."""
    for j in range(len(grid)):
        row, centre = out[j], grid[j]
        for i in range(len(x)):
            z = (centre - x[i]) * scale
            # Products of two of these are never subnormal, which would slow the sums many times.
            row[i] = exp(-0.5 * z * z) if z * z < 700.0 else 0.0


@kernel(fastmath={"contract"}, _nrt=False)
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


@kernel(fastmath=REORDER, _nrt=False)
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
