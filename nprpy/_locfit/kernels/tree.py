"""The adaptive tree: cells are halved until they are small beside their corners' bandwidths."""

import math
from typing import NamedTuple

from nprpy._core.kernel import CALLEE, LEAN, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.neighbours import neighbour_on_line

#: The columns of `Growth.links`. A vertex's midpoints are chained from it by `YOUNGEST`, `SIBLING`.
LOW_END, HIGH_END, PSEUDO, OWNER, YOUNGEST, SIBLING, RANK = range(7)
#: The last two columns of a cell, after its corners. The upper half follows the lower.
AXIS, LOWER_HALF = -2, -1
LEAF, UNDECIDED = -1, -2
#: The entries of `Growth.counts`, which goes on with each tree's first vertex and first leaf.
VERTICES, CELLS, STARTS = 0, 1, 2
#: How a pass ended.
GROWN, WAITING, FULL, ENDLESS = range(4)

#: No side is halved more often than this.
DEEPEST = 100
_SMALLEST_SHARE = 2.0**-DEEPEST


class Growth(NamedTuple):
    """One or more trees over the same box, as they grow. The first cells are their roots."""

    #: The coordinates and the bandwidth of each vertex.
    points: Floats
    links: Ints
    cells: Ints
    leaves: Ints
    counts: Ints
    stack: Ints


@kernel(**LEAN)
def grow(
    growth: Growth,
    box: Floats,
    scale: Floats,
    cut: float,
    bandwidths: Floats,
    line: Floats,
    ranks: Ints,
    floors: Floats,
) -> int:
    """Split all cells whose corners have their bandwidths, and number the vertices depth first.

    A new vertex gets its tree's entry of `bandwidths`. Where that is NaN, the caller fills in the
    bandwidths and calls again; so too after making room. But if `line` holds the sorted values of
    a single predictor, NaN becomes the distance to the neighbour of the tree's entry of `ranks`, or
    its entry of `floors` if that is more.
    """
    points, links, cells, leaves, counts, stack = growth
    d, trees = len(scale), len(bandwidths)
    corners = 1 << d
    if counts[VERTICES] == 0:
        for v in range(trees * corners):
            tree, corner = v >> d, v & (corners - 1)
            for j in range(d):
                points[v, j] = box[corner >> j & 1, j]
            points[v, d], links[v, OWNER] = bandwidths[tree], tree
            links[v, LOW_END] = links[v, HIGH_END] = links[v, PSEUDO] = links[v, YOUNGEST] = 0
            cells[tree, corner], cells[tree, LOWER_HALF] = v, UNDECIDED
        counts[VERTICES], counts[CELLS] = trees * corners, trees
    for v in range(counts[VERTICES]):
        links[v, RANK] = -1
    outcome, ranked, leaf_count = GROWN, 0, 0
    for tree in range(trees):
        counts[STARTS + 2 * tree], counts[STARTS + 2 * tree + 1] = ranked, leaf_count
        stack[0], depth = tree, 1
        while depth:
            depth -= 1
            c = stack[depth]
            smallest = math.inf
            for corner in range(corners):
                v = cells[c, corner]
                if links[v, RANK] < 0:
                    links[v, RANK], ranked = ranked, ranked + 1
                h = points[v, d]
                if len(line) and math.isnan(h):
                    h = neighbour_on_line(line, points[v, 0], ranks[tree]) / scale[0]
                    h = points[v, d] = h if h > floors[tree] else floors[tree]
                smallest = h if 0 < h < smallest or math.isnan(h) else smallest
            if math.isnan(smallest):
                outcome = WAITING
                continue
            if cells[c, LOWER_HALF] == UNDECIDED:
                axis, best, stuck = -1, cut, False
                for j in range(d):
                    low, high = points[cells[c, 0], j], points[cells[c, corners - 1], j]
                    share = (high - low) / (box[1, j] - box[0, j])
                    score = (high - low) / scale[j] / smallest if smallest < math.inf else 2 * share
                    if score > best:
                        axis, best = j, score
                        stuck = share <= _SMALLEST_SHARE or not low < (low + high) / 2 < high
                if stuck:
                    stack[0] = c
                    return ENDLESS
                if counts[VERTICES] + corners > len(points) or counts[CELLS] + 2 > len(cells):
                    return FULL
                cells[c, AXIS], cells[c, LOWER_HALF] = axis, LEAF
                if axis >= 0:
                    _halve(growth, c, scale[axis], cut, bandwidths[tree])
            half = cells[c, LOWER_HALF]
            if half == LEAF:
                leaves[leaf_count], leaf_count = c, leaf_count + 1
            else:
                stack[depth], stack[depth + 1], depth = half + 1, half, depth + 2
    counts[STARTS + 2 * trees], counts[STARTS + 2 * trees + 1] = ranked, leaf_count
    return outcome


@kernel(**CALLEE)
def _halve(growth: Growth, c: int, scale: float, cut: float, bandwidth: float) -> None:
    points, links, cells, _, counts, _ = growth
    d, axis, half = points.shape[1] - 1, cells[c, AXIS], counts[CELLS]
    cells[c, LOWER_HALF], counts[CELLS] = half, half + 2
    cells[half, LOWER_HALF] = cells[half + 1, LOWER_HALF] = UNDECIDED
    for corner in range(1 << d):
        across = corner | 1 << axis
        if across == corner:
            continue
        low, high = cells[c, corner], cells[c, across]
        v = links[low, YOUNGEST]
        while v and links[v, HIGH_END] != high:
            v = links[v, SIBLING]
        if not v:
            v = counts[VERTICES]
            counts[VERTICES] += 1
            links[v, LOW_END], links[v, HIGH_END], links[v, OWNER] = low, high, links[low, OWNER]
            links[v, SIBLING], links[low, YOUNGEST], links[v, RANK] = links[low, YOUNGEST], v, -1
            links[v, PSEUDO] = links[v, YOUNGEST] = 0
            for j in range(d + 1):
                points[v, j] = (points[low, j] + points[high, j]) / 2
            # An edge that is short beside its own bandwidths needs no fit at its middle.
            narrower = points[low, d] if points[low, d] < points[high, d] else points[high, d]
            if d > 1 and (points[high, axis] - points[low, axis]) / scale < cut * narrower:
                links[v, PSEUDO] = 1
            else:
                points[v, d] = bandwidth
        cells[half, corner], cells[half, across] = low, v
        cells[half + 1, corner], cells[half + 1, across] = v, high
