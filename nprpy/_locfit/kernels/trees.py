"""The loops that place vertices: the adaptive tree, the k-d tree and adaptive bandwidths.

The adaptive tree halves its cells until they are small beside their corners' bandwidths.
"""

import math
from typing import NamedTuple

from nprpy._core.kernel import kernel
from nprpy._core.types import Bools, Floats, Ints
from nprpy._numerics.search import neighbour_distance
from nprpy._numerics.selection import kth_smallest

#: The columns of `Growth.links`. A vertex's midpoints are chained from it by `YOUNGEST`, `SIBLING`.
LOW_END, HIGH_END, PSEUDO, YOUNGEST, SIBLING, RANK = range(6)
#: The last two columns of a cell, after its corners. The upper half follows the lower.
AXIS, LOWER_HALF = -2, -1
LEAF, UNDECIDED = -1, 0
#: How a pass ended.
GROWN, WAITING, FULL, ENDLESS = range(4)

#: No side is halved more often than this.
DEEPEST = 100
_SMALLEST_SHARE = 2.0**-DEEPEST

#: What a point remembers: its best bandwidth and that one's score, its last score, and for how many
#: steps the score has not fallen.
BEST, LOWEST, _PREVIOUS, _RISES = range(4)


class Growth(NamedTuple):
    """A tree as it grows. The first cell is its root, and the arrays start as zeros."""

    #: The coordinates and the bandwidth of each vertex.
    points: Floats
    links: Ints
    cells: Ints
    #: The cells that a pass has yet to visit.
    stack: Ints


@kernel(inner=True)
def _narrower(smallest: float, h: float) -> float:
    """A bandwidth of 0 does not count, and one that is still unknown leaves the result so."""
    return h if 0 < h < smallest or math.isnan(h) else smallest


@kernel(inner=True)
def _judge_side(
    low: float, high: float, whole: float, scale: float, smallest: float
) -> tuple[float, bool]:
    """The length of a side as `cut` measures it, and whether it is too short to halve."""
    share = (high - low) / whole
    length = (high - low) / scale / smallest if smallest < math.inf else 2 * share
    return length, share <= _SMALLEST_SHARE or not low < (low + high) / 2 < high


@kernel
def grow_on_line(
    x: Floats,
    box: Floats,
    scales: Floats,
    cut: float,
    rules: Floats,
    points: Floats,
    order: Ints,
    starts: Ints,
) -> tuple[int, int]:
    """Grow trees on a line, where cells share no edges and bandwidths are quick to find.

    Each row of `rules` is a tree's `Neighbourhood` among the sorted `x`. `order` gets its vertices
    from left to right; those yet to be passed wait at the far end. Returns the outcome and the
    number of vertices, the last of which is where an endless tree is stuck.
    """
    lowest, highest, scale, count = box[0, 0], box[1, 0], scales[0], 0
    for tree in range(len(rules)):
        rank, stretch, floor = int(rules[tree, 0]), rules[tree, 1], rules[tree, 2]
        starts[tree] = passed = count
        at, waiting = lowest, len(order)
        while passed == starts[tree] or waiting < len(order):
            if count == len(points):
                return FULL, count
            h = neighbour_distance(x, at, rank) / scale * stretch if stretch else 0.0
            points[count, 0], points[count, 1] = at, h if h > floor else floor
            if count == passed:
                order[passed] = count
            else:
                order[waiting - 1], waiting = count, waiting - 1
            at, count = highest, count + 1
            # Pass the cells that are short enough, up to one whose middle is the next vertex.
            while waiting < len(order):
                left, right = order[passed], order[waiting]
                low, high = points[left, 0], points[right, 0]
                smallest = _narrower(_narrower(math.inf, points[left, 1]), points[right, 1])
                length, stuck = _judge_side(low, high, highest - lowest, scale, smallest)
                if length > cut:
                    if stuck:
                        points[count - 1, 0] = low
                        return ENDLESS, count
                    at = (low + high) / 2
                    break
                order[passed + 1], passed, waiting = right, passed + 1, waiting + 1
    starts[len(rules)] = count
    return GROWN, count


@kernel
def grow(
    growth: Growth, vertices: int, size: int, box: Floats, scale: Floats, cut: float, fixed: float
) -> tuple[int, int, int]:
    """Split all cells whose corners have their bandwidths, and rank vertices depth first from 1.

    A new vertex gets the bandwidth `fixed`. If that is NaN, the caller fills in the bandwidths and
    calls again, as it does after enlarging full arrays. Takes the numbers of vertices and cells,
    and returns them after the outcome. An endless tree leaves its stuck cell on the stack.
    An axis whose `scale` is negative is split whatever the bandwidths are.
    """
    points, links, cells, stack = growth
    d = len(scale)
    corners = 1 << d
    for v in range(vertices):
        links[v, RANK] = 0
    outcome, ranked, depth, stack[0] = GROWN, 0, 1, 0
    while depth:
        depth -= 1
        c, smallest = stack[depth], math.inf
        for corner in range(corners):
            v = cells[c, corner]
            if not links[v, RANK]:
                links[v, RANK] = ranked = ranked + 1
            smallest = _narrower(smallest, points[v, d])
        if math.isnan(smallest):
            outcome = WAITING
            continue
        half = cells[c, LOWER_HALF]
        if half == UNDECIDED:
            axis, longest, endless = -1, cut, False
            for j in range(d):
                low, high = points[cells[c, 0], j], points[cells[c, corners - 1], j]
                h = smallest if scale[j] > 0 else math.inf
                length, stuck = _judge_side(low, high, box[1, j] - box[0, j], scale[j], h)
                if length > longest:
                    axis, longest, endless = j, length, stuck
            if endless or vertices + corners > len(points) or size + 2 > len(cells):
                stack[0] = c
                return ENDLESS if endless else FULL, vertices, size
            cells[c, AXIS] = axis
            cells[c, LOWER_HALF] = half = LEAF if axis < 0 else size
            if axis >= 0:
                vertices, size = _halve(growth, c, vertices, abs(scale[axis]), cut, fixed), size + 2
        if half != LEAF:
            stack[depth], stack[depth + 1], depth = half + 1, half, depth + 2
    return outcome, vertices, size


@kernel(inner=True)
def _halve(growth: Growth, c: int, vertices: int, scale: float, cut: float, fixed: float) -> int:
    """Give the halves of a cell their corners. Returns the new number of vertices."""
    points, links, cells, _ = growth
    d, axis, half = points.shape[1] - 1, cells[c, AXIS], cells[c, LOWER_HALF]
    for corner in range(1 << d):
        across = corner | 1 << axis
        if across == corner:
            continue
        low, high = cells[c, corner], cells[c, across]
        v = youngest = links[low, YOUNGEST]
        while v and links[v, HIGH_END] != high:
            v = links[v, SIBLING]
        if not v:
            v, vertices = vertices, vertices + 1
            links[v, LOW_END], links[v, HIGH_END] = low, high
            links[v, SIBLING], links[low, YOUNGEST] = youngest, v
            for j in range(d + 1):
                points[v, j] = (points[low, j] + points[high, j]) / 2
            # An edge that is short beside its own bandwidths needs no fit at its middle.
            first, last = points[low, d], points[high, d]
            length = (points[high, axis] - points[low, axis]) / scale
            if d > 1 and length < cut * (first if first < last else last):
                links[v, PSEUDO] = 1
            else:
                points[v, d] = fixed
        cells[half, corner], cells[half, across] = low, v
        cells[half + 1, corner], cells[half + 1, across] = v, high
    return vertices


@kernel
def split_at_median(
    x: Floats, start: int, stop: int, scale: Floats, scratch: Floats
) -> tuple[int, float, int]:
    """Split some columns of `x` at their median along the axis where they spread most.

    Those up to the median move to the front. Returns the axis, the median, and where they end.
    """
    axis, widest, count = 0, 0.0, stop - start
    for j in range(len(x)):
        values = x[j, start:]
        low = high = values[0]
        for i in range(count):
            low, high = (
                values[i] if values[i] < low else low,
                values[i] if values[i] > high else high,
            )
        if (high - low) / scale[j] > widest:
            axis, widest = j, (high - low) / scale[j]
    for i in range(count):
        scratch[i] = x[axis, start + i]
    median, end = kth_smallest(scratch, count, (count + 1) // 2), start
    # Every column is swapped, so that no branch depends on a comparison.
    for i in range(start, stop):
        is_low = x[axis, i] <= median
        for j in range(len(x)):
            x[j, i], x[j, end] = x[j, end], x[j, i]
        end += is_low
    return axis, median, end


@kernel
def follow_ladder(
    which: Ints,
    h: Floats,
    scores: Floats,
    residual_df: Floats,
    most_df: float,
    state: Floats,
    going: Bools,
) -> None:
    """Take the trials of the points `which`, rung by rung, until each is no longer `going`."""
    for trial in range(len(h)):
        k = trial % len(which)
        if not going[k]:
            continue
        own, score = state[which[k]], scores[trial]
        if score < own[LOWEST]:
            own[BEST], own[LOWEST] = h[trial], score
        own[_RISES], own[_PREVIOUS] = 0 if score < own[_PREVIOUS] else own[_RISES] + 1, score
        clearly_worse = residual_df[trial] >= 10 and score > 1.5 * own[LOWEST]
        going[k] = residual_df[trial] < most_df and own[_RISES] < (3 if clearly_worse else 10)
