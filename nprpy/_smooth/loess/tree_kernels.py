"""The loops that grow the k-d tree and interpolate in its cells.

A cell's row of `links` holds the axis of its cut (-1 in a leaf), its lower child (the upper one
follows it) and the range of its observations. Bit j of a corner's number is its side on axis j.
"""

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.search import count_below

AXIS, CHILD, START, STOP = range(4)


@kernel(inner=True)
def _cut_rank(column: Floats, order: Ints) -> int:
    """The rank nearest the middle that keeps ties together, unless an end is reached first."""
    count = len(order)
    middle = (count + 1) // 2
    step = 0
    while 1 <= middle + step < count:
        rank = middle + step
        if column[order[rank - 1]] != column[order[rank]]:
            return rank
        step = -step if step > 0 else 1 - step
    return middle


@kernel(inner=True)
def _partition(orders: Ints, axis: int, start: int, split: int, stop: int, work: Ints) -> None:
    """Divide the other axes' orders as that of `axis` is divided at `split`. They stay sorted."""
    is_upper, uppers = work[0], work[1]
    for i in range(start, stop):
        is_upper[orders[axis, i]] = i >= split
    for other in range(len(orders)):
        if other != axis:
            lower, upper = start, 0
            for i in range(start, stop):
                row = orders[other, i]
                orders[other, lower] = uppers[upper] = row
                lower, upper = lower + 1 - is_upper[row], upper + is_upper[row]
            for i in range(upper):
                orders[other, split + i] = uppers[i]


@kernel
def grow(
    x: Floats,
    orders: Ints,
    leaf_size: int,
    links: Ints,
    cuts: Floats,
    boxes: Floats,
    work: Ints | None,
) -> int:
    """Cut the first cell breadth first, and count the cells; -1 if they do not fit the arrays.

    `orders` sorts each axis that may be cut. `boxes` has each cell's lower and upper corner.
    `work` is 2 × (n + 1); or None for one such axis, which then compiles without the partition.
    """
    cell, count = -1, 1
    links[0, START], links[0, STOP] = 0, x.shape[1]
    while cell + 1 < count:
        cell += 1
        start, stop = links[cell, START], links[cell, STOP]
        links[cell, AXIS], links[cell, CHILD], cuts[cell] = -1, 0, 0.0
        if stop - start <= leaf_size:
            continue
        axis, widest = 0, 0.0
        for j in range(len(orders)):
            width = x[j, orders[j, stop - 1]] - x[j, orders[j, start]]
            if width > widest:
                axis, widest = j, width
        split = start + _cut_rank(x[axis], orders[axis, start:stop])
        cut = x[axis, orders[axis, split - 1]]
        if not boxes[cell, 0, axis] < cut < boxes[cell, 1, axis]:
            continue
        if count + 2 > len(cuts):
            return -1
        if work is not None:
            _partition(orders, axis, start, split, stop, work)
        links[cell, AXIS], links[cell, CHILD], cuts[cell] = axis, count, cut
        for side in range(2):
            for j in range(len(x)):
                boxes[count, 0, j], boxes[count, 1, j] = boxes[cell, 0, j], boxes[cell, 1, j]
            boxes[count, 1 - side, axis] = cut
            links[count, START], links[count, STOP] = (split, stop) if side else (start, split)
            count += 1
    return count


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def _hermite(z: float, low: float, high: float) -> tuple[float, float, float, float]:
    """The shares in a cubic at `z` of its values at the two ends, and of its slopes there."""
    u = (z - low) / (high - low)
    upper = u * u * (3 - 2 * u)
    return 1 - upper, upper, (z - low) * (1 - u) * (1 - u), (z - high) * u * u


@kernel(fastmath=FUSED)
def line_values(knots: Floats, coefficients: Floats, points: Floats, out: Floats) -> None:
    """The cubic Hermite curve through values and slopes at sorted knots."""
    interior = knots[1 : len(knots) - 1]
    left = right = np.uint64(0)
    for i in range(len(points)):
        z = points[i]
        if not (knots[left] < z) & (z <= knots[right]):  # sorted points seldom need the search
            low = count_below(interior, 0.0, z, np.bool_(False))
            left, right = np.uint64(low), np.uint64(low + 1)
        share = _hermite(z, knots[left], knots[right])
        values = share[0] * coefficients[left, 0] + share[1] * coefficients[right, 0]
        out[i] = values + share[2] * coefficients[left, 1] + share[3] * coefficients[right, 1]


@kernel(fastmath=FUSED)
def tensor_shares(
    links: Ints,
    cuts: Floats,
    corners: Ints,
    positions: Floats,
    axes: tuple[int, ...],
    points: Floats,
    vertices: Ints,
    shares: Floats,
) -> None:
    """The corners of each point's leaf, and the shares of their values and slopes in its fit.

    `axes` has an entry for each. Its length is compiled in, which unrolls the loops.
    """
    d, count, descending = len(axes), 1 << len(axes), True
    for i in range(len(points)):
        vertices[i, 0] = 0
    while descending:  # all the points go down a level together, so none waits for its last step
        descending = False
        for i in range(len(points)):
            cell = np.uint64(vertices[i, 0])
            axis = links[cell, AXIS]
            child = links[cell, CHILD] + (points[i, np.uint64(max(axis, 0))] > cuts[cell])
            vertices[i, 0] = child if axis >= 0 else vertices[i, 0]
            descending |= axis >= 0
    for i in range(len(points)):
        cell = np.uint64(vertices[i, 0])
        for corner in range(count):
            vertices[i, corner] = corners[cell, corner]
        lowest, highest = np.uint64(corners[cell, 0]), np.uint64(corners[cell, count - 1])
        shares[i, 0, 0] = 1.0
        for axis in range(d):  # each axis doubles the corners that are done
            low, high, low_slope, high_slope = _hermite(
                points[i, axis], positions[lowest, axis], positions[highest, axis]
            )
            for corner in range(1 << axis):
                twin = corner + (1 << axis)
                shares[i, twin, axis + 1] = shares[i, corner, 0] * high_slope
                shares[i, corner, axis + 1] = shares[i, corner, 0] * low_slope
                for a in range(axis + 1):
                    shares[i, twin, a] = shares[i, corner, a] * high
                    shares[i, corner, a] *= low


@kernel(fastmath=FUSED)
def blend_edges(
    following: Ints, positions: Floats, points: Floats, vertices: Ints, shares: Floats
) -> None:
    """In the plane, turn `tensor_shares` into a surface that is continuous between leaves.

    It is the sum of the cubics between each pair of opposite edges, less the tensor product. That
    is the tensor product itself, but for the edges that a finer neighbour's vertices narrow. Their
    new ends take the eight slots after the corners. `following` has each axis's next vertex.
    """
    for i in range(len(points)):
        for slot in range(4, 12):
            shares[i, slot, 0] = shares[i, slot, 1] = shares[i, slot, 2] = 0.0
        for edge in range(4):
            across, side, slot = edge >> 1, edge & 1, 4 + 2 * edge
            along, low = 1 - across, side << across
            high = low + (1 << along)
            first, corner = vertices[i, low], vertices[i, high]
            last = following[along, first]
            vertices[i, slot], vertices[i, slot + 1] = first, last
            if last == corner:
                continue
            z = points[i, along]
            whole = _hermite(z, positions[first, along], positions[corner, along])
            while last != corner and positions[last, along] < z:
                first, last = last, following[along, last]
            vertices[i, slot], vertices[i, slot + 1] = first, last
            part = _hermite(z, positions[first, along], positions[last, along])
            bottom, top = positions[vertices[i, 0], across], positions[vertices[i, 3], across]
            crosswise = _hermite(points[i, across], bottom, top)
            value, slope = (crosswise[1], crosswise[3]) if side else (crosswise[0], crosswise[2])
            for a, factor, end in ((0, value, 0), (1 + across, slope, 0), (1 + along, value, 2)):
                shares[i, slot, a] = factor * part[end]
                shares[i, slot + 1, a] = factor * part[end + 1]
                shares[i, low, a] -= factor * whole[end]
                shares[i, high, a] -= factor * whole[end + 1]


@kernel(fastmath=FUSED)
def combine(
    vertices: Ints, shares: Floats, coefficients: Floats, outputs: tuple[int, ...], out: Floats
) -> None:
    """Each point's sum of shares times the vertices' values and slopes.

    `outputs` has an entry for each of those. Its length is compiled in, which unrolls the sum.
    """
    for i in range(len(vertices)):
        total = 0.0
        for slot in range(vertices.shape[1]):
            part, v = 0.0, np.uint64(vertices[i, slot])
            for a in range(len(outputs)):
                part += shares[i, slot, a] * coefficients[v, a]
            total += part
        out[i] = total


@kernel(fastmath=FUSED)
def quadratic_forms(vertices: Ints, shares: Floats, covariance: Floats, out: Floats) -> None:
    """The variance of `combine`, given the covariance of the flattened values and slopes."""
    slots, outputs = shares.shape[1], shares.shape[2]
    for i in range(len(vertices)):
        total = 0.0
        for slot in range(slots):
            for a in range(outputs):
                row = vertices[i, slot] * outputs + a
                for other in range(slot + 1):
                    part, column = 0.0, vertices[i, other] * outputs
                    for b in range(outputs):
                        part += shares[i, other, b] * covariance[row, column + b]
                    total += shares[i, slot, a] * (part if other == slot else 2 * part)
        out[i] = max(total, 0.0)
