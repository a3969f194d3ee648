"""The compiled loops of `kde2d`, `bkde2D` and `kde`."""

import math

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.binning.kernels import TILE
from nprpy._numerics.elementary import exp


@kernel(fastmath=FUSED)
def gaussian_rows(grid: Floats, x: Floats, scale: float, out: Floats) -> None:
    """e^(−z²/2) for z = (grid − x)·scale, with a row for each grid point."""
    for j in range(len(grid)):
        row, centre = out[j], grid[j]
        for i in range(len(x)):
            z = (centre - x[i]) * scale
            # Products of two of these are never subnormal, which would slow the sums many times.
            row[i] = exp(-0.5 * z * z) if z * z < 700.0 else 0.0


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

    ``boxes[i, j]`` holds the start and stop on axis j. `gaps` is scratch for one g.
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


@kernel(fastmath=FUSED)
def interpolate(
    values: Floats, sizes: Ints, ends: Floats, points: Floats, work: Floats, out: Floats
) -> None:
    """A flat grid's values at some points, linearly along each axis; 0 outside the grid.

    Row j of `ends` holds the ends of axis j. `work` has d + 3 rows, as long as a tile of points.
    Each step is a loop over a tile, so that it vectorises whatever the dimension.
    """
    d, tile = len(sizes), work.shape[1]
    places, weights, excluded = work[d], work[d + 1], work[d + 2]
    for start in range(0, len(points), tile):
        part, totals = points[start : start + tile], out[start : start + tile]
        for i in range(len(part)):
            places[i], excluded[i], totals[i] = 0.0, 0.0, 0.0
        for j in range(d):
            low, high, top, fractions = ends[j, 0], ends[j, 1], sizes[j] - 1.0, work[j]
            for i in range(len(part)):
                fractions[i] = part[i, j]
            for i in range(len(part)):
                value = fractions[i]
                inside = (value >= low) & (value <= high)
                # 0 inside the grid, positive outside it, and NaN at a missing point.
                excluded[i] += 0.0 if inside else 1.0 if value == value else math.nan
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
            totals[i] = totals[i] if excluded[i] == 0 else 0.0 * excluded[i]
