"""Interpolation between vertices.

In d dimensions a vertex carries a jet of 2ᵈ numbers: bit j of the position says whether the value
is differentiated along axis j. A stencil gives the value at a point as weights on the jets of some
vertices. Slot 2ᵈv + k is number k of vertex v.
"""

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.tree import AXIS, LOWER_HALF

#: The vertices that blending adds to a stencil: both ends of each of four edges.
BLENDED = 8


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def hermite(offset: float, length: float, cubic: bool) -> tuple[float, float, float, float]:
    """The weights of the values and then the slopes at an edge's two ends. Beyond the ends the
    curve goes on straight."""
    t = offset / length if length > 0 else 0.0
    if not cubic:
        return 1 - t, t, 0.0, 0.0
    if t < 0:
        return 1.0, 0.0, offset, 0.0
    if t > 1:
        return 0.0, 1.0, 0.0, offset - length
    high, bend = t * t * (3 - 2 * t), length * t * (1 - t)
    return 1 - high, high, bend * (1 - t), -bend * t


@kernel
def descend(cells: Ints, splits: Floats, points: Floats, start: int, leaves: Ints) -> None:
    """Move each point from `start` on from its cell in `leaves` down to its leaf."""
    # A level at a time, so that the processor follows many paths at once.
    moved = True
    while moved:
        moved = False
        for i in range(len(leaves)):
            c = np.uint64(leaves[i])
            half, axis = cells[c, LOWER_HALF], cells[c, AXIS]
            below = half + (
                points[np.uint64(axis if axis > 0 else 0), np.uint64(start + i)] >= splits[c]
            )
            leaves[i] = below if half >= 0 else leaves[i]
            moved |= half >= 0


@kernel(fastmath=REORDER)
def interpolate(
    vertices: Floats,
    cells: Ints,
    splits: Floats | None,
    units: tuple[float, ...],
    points: Floats,
    start: int,
    leaves: Ints,
    members: Ints,
    weights: Floats,
    jets: Floats,
    which: Ints,
    out: Floats,
) -> None:
    """Make the stencil of each point from `start` on, and apply it to the quantities `which` of
    `jets`. The stencils are kept if `members` and `weights` have a row for each.

    A stencil is the product of the axes' interpolants, which are linear if the weights have room
    for no slopes. With `splits` it is blended. The `units` of the slopes come as a tuple, so that
    the compiler knows d.
    """
    d, size = len(units), members.shape[1]
    cubic, step = weights.shape[2] > 1, len(members) > 1
    for i in range(len(leaves)):
        cell, own, stencil = cells[np.uint64(leaves[i])], members[i * step], weights[i * step]
        column, stencil[0, 0] = np.uint64(start + i), 1.0
        for corner in range(1 << d):
            own[corner] = cell[corner]
        for j in range(d):
            half = 1 << j
            low, high = vertices[np.uint64(cell[0]), j], vertices[np.uint64(cell[half]), j]
            a, b, c, e = hermite(points[j, column] - low, high - low, cubic)
            c, e = c / units[j], e / units[j]
            for corner in range(half):
                for jet in range(half if cubic else 1):
                    w = stencil[corner, jet]
                    stencil[corner, jet], stencil[corner + half, jet] = w * a, w * b
                    if cubic:
                        stencil[corner, jet + half] = w * c
                        stencil[corner + half, jet + half] = w * e
        if splits is not None:
            _blend(vertices, cells, splits, units, points, start + i, own, stencil)
        for q in range(len(which)):
            total, values = 0.0, jets[np.uint64(which[q])]
            for k in range(size):
                v = np.uint64(own[k])
                for jet in range(1 << d if cubic else 1):
                    total += stencil[k, jet] * values[v, jet]
            out[q, column] = total


@kernel(inner=True)
def _blend(
    vertices: Floats,
    cells: Ints,
    splits: Floats,
    units: tuple[float, ...],
    points: Floats,
    i: int,
    own: Ints,
    stencil: Floats,
) -> None:
    """Turn a tensor stencil on a k-d tree in the plane into one that joins up across its cells.

    The result is the sum of two interpolants, each between a pair of opposite edges, less the
    tensor product. An edge is cut down to the part that the neighbouring leaf shares.
    """
    cubic = stencil.shape[1] > 1
    for corner in range(4):
        for jet in range(4 if cubic else 1):
            stencil[corner, jet] = -stencil[corner, jet]
    # One descent finds the cell beyond each edge, which waits in the edge's first place.
    c = 0
    own[4] = own[6] = own[8] = own[10] = -1
    while cells[c, LOWER_HALF] >= 0:
        axis, half, split = cells[c, AXIS], cells[c, LOWER_HALF], splits[c]
        for side in range(2):
            k = 4 + 4 * axis + 2 * side
            own[k] = half + side if split == vertices[own[3 * side], axis] else own[k]
        c = half + (points[axis, i] >= split)
    for edge in range(4):
        across, side, along = edge >> 1, edge & 1, 1 - (edge >> 1)
        start, end = own[side << across], own[side << across | 1 << along]
        other = own[4 + 2 * edge]
        if other >= 0:
            while cells[other, LOWER_HALF] >= 0:
                other = cells[other, LOWER_HALF] + (points[cells[other, AXIS], i] >= splits[other])
            near = cells[other, (1 - side) << across]
            far = cells[other, (1 - side) << across | 1 << along]
            start = near if vertices[near, along] > vertices[start, along] else start
            end = far if vertices[far, along] < vertices[end, along] else end
        low, first = vertices[own[0], across], vertices[start, along]
        outer = hermite(points[across, i] - low, vertices[own[3], across] - low, cubic)
        inner = hermite(points[along, i] - first, vertices[end, along] - first, cubic)
        for tip in range(2):
            k = 4 + 2 * edge + tip
            own[k], stencil[k, 0] = end if tip else start, outer[side] * inner[tip]
            if cubic:
                stencil[k, 1 + along] = outer[side] * inner[2 + tip] / units[along]
                stencil[k, 1 + across] = outer[2 + side] * inner[tip] / units[across]
                stencil[k, 3] = 0.0


@kernel
def fill_slots(targets: Ints, slots: Ints, weights: Floats, jets: Floats) -> None:
    """In each row of `jets`, set the `targets` in turn to a weighted sum of four slots."""
    for q in range(len(jets)):
        for i in range(len(targets)):
            total = 0.0
            for k in range(4):
                total += weights[i, k] * jets[q, slots[i, k]]
            jets[q, targets[i]] = total
