"""Interpolation between vertices.

In d dimensions a vertex carries a jet of 2ᵈ numbers: bit j of the position says whether the value
is differentiated along axis j. A stencil gives the value at a point as weights on slots, where slot
2ᵈv + k is number k of vertex v.
"""

import numpy as np

from nprpy._core.kernel import CALLEE, LEAN, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.tree import AXIS, LOWER_HALF

#: The slots that blending adds to a stencil: three at each end of each of four edges.
BLEND_SLOTS = 24


@kernel(fastmath={"contract"}, forceinline=True, **CALLEE)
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


@kernel(**LEAN)
def descend(cells: Ints, splits: Floats, points: Floats, leaves: Ints) -> None:
    """Move each point from the cell in `leaves` down to its leaf. Points are columns."""
    # A level at a time, so that the processor follows many paths at once.
    moved = True
    while moved:
        moved = False
        for i in range(len(leaves)):
            c = np.uint64(leaves[i])
            half, axis = cells[c, LOWER_HALF], cells[c, AXIS]
            below = half + (points[np.uint64(axis if axis > 0 else 0), i] >= splits[c])
            leaves[i] = below if half >= 0 else leaves[i]
            moved |= half >= 0


@kernel(**LEAN)
def tensor_stencils(
    vertices: Floats,
    cells: Ints,
    leaves: Ints,
    points: Floats,
    cubic: bool,
    slots: Ints,
    weights: Floats,
    parts: Floats,
) -> None:
    """The product of the axes' interpolants, over 4ᵈ slots, or 2ᵈ if they are linear.

    Each stencil is a column. Its row number has a digit per axis, whose low bit picks the end of
    the edge and whose high bit, if it has one, the slope. `parts` is room for four rows.
    """
    d, m, width = len(points), len(leaves), 2 if cubic else 1
    for i in range(m):
        weights[0, i] = 1.0
    for j in range(d):
        for i in range(m):
            c = np.uint64(leaves[i])
            low, high = (
                vertices[np.uint64(cells[c, 0]), j],
                vertices[np.uint64(cells[c, 1 << j]), j],
            )
            found = hermite(points[j, i] - low, high - low, cubic)
            parts[0, i], parts[1, i], parts[2, i], parts[3, i] = found
        size = 1 << width * j
        for row in range((size << width) - 1, -1, -1):
            source, factor, target = weights[row % size], parts[row // size], weights[row]
            for i in range(m):
                target[i] = source[i] * factor[i]
    for row in range(1 << width * d):
        corner = jet = 0
        for j in range(d):
            corner |= (row >> width * j & 1) << j
            jet |= (row >> width * j + 1 & width - 1) << j
        for i in range(m):
            slots[row, i] = cells[np.uint64(leaves[i]), corner] << d | jet


@kernel(**LEAN)
def blend_stencils(
    vertices: Floats,
    cells: Ints,
    splits: Floats,
    leaves: Ints,
    points: Floats,
    cubic: bool,
    slots: Ints,
    weights: Floats,
) -> None:
    """Turn tensor stencils on a k-d tree in the plane into ones that join up across its cells.

    The result is the sum of two interpolants, each between a pair of opposite edges, less the
    tensor product. An edge is cut down to the part that the neighbouring leaf shares.
    """
    size = len(slots) - BLEND_SLOTS
    for i in range(len(leaves)):
        own = cells[leaves[i]]
        for k in range(size):
            weights[k, i] = -weights[k, i]
        for edge in range(4):
            across, side, along = edge >> 1, edge & 1, 1 - (edge >> 1)
            start, end = own[side << across], own[side << across | 1 << along]
            other = _neighbour(cells, splits, points, i, across, side, vertices[start, across])
            if other >= 0:
                near = cells[other, (1 - side) << across]
                far = cells[other, (1 - side) << across | 1 << along]
                start = near if vertices[near, along] > vertices[start, along] else start
                end = far if vertices[far, along] < vertices[end, along] else end
            low, first = vertices[own[0], across], vertices[start, along]
            outer = hermite(points[across, i] - low, vertices[own[3], across] - low, cubic)
            inner = hermite(points[along, i] - first, vertices[end, along] - first, cubic)
            for tip in range(2):
                k, slot = size + 6 * edge + 3 * tip, 4 * (end if tip else start)
                slots[k, i], weights[k, i] = slot, outer[side] * inner[tip]
                slots[k + 1, i], weights[k + 1, i] = slot + 1 + along, outer[side] * inner[2 + tip]
                slots[k + 2, i], weights[k + 2, i] = slot + 1 + across, outer[2 + side] * inner[tip]


@kernel(**CALLEE)
def _neighbour(
    cells: Ints, splits: Floats, points: Floats, i: int, axis: int, side: int, line: float
) -> int:
    """The leaf that faces a point across a line that bounds its own leaf; -1 at the box's edge."""
    c, other = 0, -1
    while cells[c, LOWER_HALF] >= 0:
        if cells[c, AXIS] == axis and splits[c] == line:
            other = cells[c, LOWER_HALF] + side
        c = cells[c, LOWER_HALF] + (points[cells[c, AXIS], i] >= splits[c])
    while other >= 0 and cells[other, LOWER_HALF] >= 0:
        other = cells[other, LOWER_HALF] + (points[cells[other, AXIS], i] >= splits[other])
    return other


@kernel(fastmath=REORDER, **LEAN)
def apply_stencils(slots: Ints, weights: Floats, jets: Floats, targets: Ints, out: Floats) -> None:
    """Set ``out[targets]`` to the stencils' values, one by one, so that `out` may be `jets`."""
    for i in range(len(targets)):
        total = 0.0
        for k in range(len(slots)):
            total += weights[k, i] * jets[np.uint64(slots[k, i])]
        out[targets[i]] = total
