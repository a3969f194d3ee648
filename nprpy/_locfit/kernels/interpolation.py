"""Interpolation between vertices.

In d dimensions a vertex carries a jet of 2ᵈ numbers: bit j of the position says whether the value
is differentiated along axis j. A stencil gives the value at a point as weights on slots, where slot
2ᵈv + k is number k of vertex v.
"""

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.chunks import count_up_to
from nprpy._locfit.kernels.layout import ENTRY, INNER
from nprpy._locfit.kernels.tree import AXIS, LOWER_HALF

#: The slots that blending adds to a stencil: three at each end of each of four edges.
BLEND_SLOTS = 24


@kernel(fastmath={"contract"}, forceinline=True, **INNER)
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


@kernel(fastmath={"contract"}, **ENTRY)
def along_line(
    breaks: Floats,
    order: Ints,
    table: Floats,
    column: int,
    cubic: bool,
    frame: Floats,
    polynomial: Floats,
    points: Floats,
    out: Floats,
) -> None:
    """Interpolate a column of the table in one dimension, and add a polynomial.

    The vertices `order` stand at the sorted `breaks`. `frame` is the polynomial's centre and unit.
    """
    last = len(breaks) - 2
    density, centre, per_unit = (last + 1) / (breaks[-1] - breaks[0]), frame[0, 0], 1 / frame[1, 0]
    slopes = np.uint64(column + cubic)
    for i in range(len(points)):
        x = points[i]
        # Evenly spaced vertices need no search.
        guess = (x - breaks[0]) * density
        k = np.uint64((guess if guess < last else last) if guess > 0 else 0)
        if not breaks[k] <= x < breaks[k + np.uint64(1)]:
            k = np.uint64(count_up_to(breaks[1:-1], x, np.bool_(True)))
        after = k + np.uint64(1)
        a, b, c, e = hermite(x - breaks[k], breaks[after] - breaks[k], cubic)
        low, high = table[np.uint64(order[k])], table[np.uint64(order[after])]
        value = a * low[column] + b * high[column] + c * low[slopes] + e * high[slopes]
        u, total = (x - centre) * per_unit, 0.0
        for power in range(len(polynomial)):
            total = total * u + polynomial[np.uint64(len(polynomial) - 1 - power)]
        out[i] = value + total


@kernel(**ENTRY)
def descend(cells: Ints, splits: Floats, points: Floats, leaves: Ints) -> None:
    """The leaf of a tree that holds each point. Points are columns."""
    for i in range(len(leaves)):
        c = 0
        while cells[c, LOWER_HALF] >= 0:
            c = cells[c, LOWER_HALF] + (points[cells[c, AXIS], i] >= splits[c])
        leaves[i] = c


@kernel(**ENTRY)
def tensor_stencils(
    vertices: Floats,
    cells: Ints,
    leaves: Ints,
    points: Floats,
    cubic: bool,
    slots: Ints,
    weights: Floats,
) -> None:
    """The product of the axes' interpolants, over 4ᵈ slots, or 2ᵈ if they are linear."""
    d = len(points)
    for i in range(len(leaves)):
        corners, slot, weight = cells[leaves[i]], slots[i], weights[i]
        slot[0], weight[0], size = 0, 1.0, 1
        for j in range(d):
            low = vertices[corners[0], j]
            parts = hermite(points[j, i] - low, vertices[corners[1 << j], j] - low, cubic)
            for part in range(3 if cubic else 1, -1, -1):
                # For now a slot is a corner of the cell, and a position in its jet.
                bits = (part & 1) << (d + j) | (part >> 1) << j
                for k in range(size):
                    at, to = np.uint64(k), np.uint64(part * size + k)
                    slot[to], weight[to] = slot[at] | bits, weight[at] * parts[part]
            size *= 4 if cubic else 2
        for k in range(size):
            slot[k] = corners[np.uint64(slot[k] >> d)] << d | slot[k] & ((1 << d) - 1)


@kernel(**ENTRY)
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
    size = slots.shape[1] - BLEND_SLOTS
    for i in range(len(leaves)):
        own = cells[leaves[i]]
        for k in range(size):
            weights[i, k] = -weights[i, k]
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
                slots[i, k], weights[i, k] = slot, outer[side] * inner[tip]
                slots[i, k + 1], weights[i, k + 1] = slot + 1 + along, outer[side] * inner[2 + tip]
                slots[i, k + 2], weights[i, k + 2] = slot + 1 + across, outer[2 + side] * inner[tip]


@kernel(**INNER)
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


@kernel(fastmath=REORDER, **ENTRY)
def apply_stencils(slots: Ints, weights: Floats, jets: Floats, targets: Ints, out: Floats) -> None:
    """Set ``out[targets]`` to the stencils' values, one by one, so that `out` may be `jets`."""
    for i in range(len(slots)):
        total = 0.0
        for k in range(slots.shape[1]):
            total += weights[i, k] * jets[np.uint64(slots[i, k])]
        out[targets[i]] = total
