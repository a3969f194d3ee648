"""Growing the adaptive tree and the k-d tree."""

import itertools
import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import require_memory
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels import tree
from nprpy._locfit.kernels.kd_tree import split_at_median
from nprpy._locfit.kernels.tree import AXIS, LEAF, LOWER_HALF, Growth, grow, grow_on_line
from nprpy._locfit.windows import Neighbourhood

MOST_VERTICES = 10_000_000
_USUAL_ROOM = 128


class Chains(NamedTuple):
    """Adaptive trees on one line. Each tree's vertices stand together, in R's order."""

    #: The coordinate and the bandwidth of each vertex.
    points: Floats
    #: Each tree's vertices from left to right.
    order: Ints
    #: Each tree's first vertex, and then the number of them all.
    starts: Ints


def require_vertices(count: float, d: int, way_out: str) -> None:
    """Refuse a structure with too many vertices."""
    if count > MOST_VERTICES:
        raise ValueError(
            f"the fit would need {count:.3g} vertices or more, and the limit is {MOST_VERTICES:,}; "
            f"{way_out}"
        )
    require_memory(count * (40.0 + 6 * d + 6 * 2**d), f"a fit at {count:.3g} vertices", way_out)


def grow_chains(
    x: Floats, box: Floats, scale: Floats, cut: float, rules: list[Neighbourhood]
) -> Chains:
    """Grow a tree on a line for each of the neighbourhoods among the sorted `x`."""
    room, starts = _USUAL_ROOM * len(rules), np.empty(len(rules) + 1, np.int64)
    settings = (
        (box.item(0), box.item(1)),
        scale.item(),
        cut,
        np.array([[*rule] for rule in rules], float),
    )
    while True:
        points, order = np.empty((room, 2)), np.empty(room, np.int64)
        outcome, count = grow_on_line(x, *settings, points, order, starts)
        if outcome == tree.GROWN:
            return Chains(points[:count], order[:count], starts)
        fixed = [math.nan if rule.stretch else rule.floor for rule in rules]
        room = _more_room(points[:count], room, box, scale, cut, fixed)
        if outcome == tree.ENDLESS:
            raise endless_tree(points[count - 1, :1])


def grow_tree(
    box: Floats, scale: Floats, cut: float, fixed: float, rule: Callable[[Floats], Floats]
) -> tuple[Floats, Ints, Ints]:
    """The `Growth.points` of a tree in R's order, and its cells and pseudo-vertices as a mesh has
    them. If the bandwidth `fixed` is NaN, `rule` gives those at m × d points."""
    d, corners = len(scale), range(2 ** len(scale))
    growth = _seedbed(d, _USUAL_ROOM + (8 << d))
    growth.points[: 2**d], growth.cells[0, :AXIS] = [(*at, fixed) for at in _corners(box)], corners
    outcome, vertices, size = tree.WAITING, 2**d, 1
    while outcome != tree.GROWN:
        points = growth.points[:vertices]
        if outcome != tree.WAITING:
            room = _more_room(points, len(growth.points), box, scale, cut, [fixed])
            if outcome == tree.ENDLESS:
                raise endless_tree(points[growth.cells[growth.stack[0], 0], :d])
            smaller, growth = growth, _seedbed(d, room)
            for old, new in zip(smaller, growth, strict=True):
                new[: len(old)] = old
        elif math.isnan(fixed):
            unknown = np.isnan(points[:, d]).nonzero()[0]
            points[:, d][unknown] = rule(points[:, :d].take(unknown, axis=0))
        outcome, vertices, size = grow(growth, vertices, size, box, scale, cut, fixed)
    rank = growth.links[:vertices, tree.RANK] - 1
    order, cells = rank.argsort(), growth.cells[:size].copy()
    cells[:, :AXIS] = rank.take(cells[:, :AXIS])
    links = growth.links.take(order, axis=0)
    own = links[:, tree.PSEUDO].nonzero()[0]
    pseudo = np.empty((len(own), 3), np.int64)
    pseudo[:, 0], pseudo[:, 1:] = own, rank.take(links[own, : tree.PSEUDO])
    return growth.points.take(order, axis=0), cells, pseudo


def _corners(box: Floats) -> list[tuple[float, ...]]:
    """The corners of a box, the first axis fastest."""
    return [corner[::-1] for corner in itertools.product(*box.T[::-1].tolist())]


def _seedbed(d: int, room: int) -> Growth:
    return Growth(
        np.zeros((room, d + 1)),
        np.zeros((room, tree.RANK + 1), np.int64),
        np.zeros((2 * room, 2**d + 2), np.int64),
        np.zeros(tree.DEEPEST * d + 4, np.int64),
    )


def endless_tree(near: Floats) -> ValueError:
    """The error for a tree that would split for ever around a point."""
    return ValueError(
        f"the bandwidth falls to zero near ({', '.join(f'{x:g}' for x in near)}), where a window's "
        "rows are all tied or it has only one, so the adaptive tree cannot finish; raise nn or add "
        "a fixed h, in 'alpha' or lp()"
    )


def _more_room(
    points: Floats, room: int, box: Floats, scale: Floats, cut: float, fixed: list[float]
) -> int:
    """Room for more vertices than now, and than the bandwidths foretell. Refuses too many."""
    with np.errstate(over="ignore"):
        extents = (box[1] - box[0]) / scale
        # No neighbourhood outgrows one that is known by much more than the size of the box.
        widest = 2 * (np.fmax.reduce(points[:, -1], initial=0.0) + extents.sum())
        widths = np.where(np.isnan(fixed), widest, fixed)
        sides = extents / cut / widths[widths > 0, None]
        needed = max(float((1 + np.maximum(sides, 1)).prod(axis=1).sum()), room)
    require_vertices(needed, len(scale), "use a wider bandwidth or 'cut', or ev=dat() or lfgrid()")
    return int(max(min(4 * needed, MOST_VERTICES + (2 << len(scale))), 1.5 * room))


def grow_kd_tree(x: Floats, box: Floats, scale: Floats, most: int) -> tuple[Floats, Ints]:
    """The vertices and cells of the tree that splits d × n data at medians, down to `most` rows."""
    d, vertices = len(x), _corners(box)
    numbers: dict[tuple[float, ...], int] = {}
    lower_corners = [[k for k in range(2**d) if not k >> j & 1] for j in range(d)]
    x, room = x.copy(), np.empty(x.shape[1])
    cells, waiting = [[*range(2**d), 0, LEAF]], deque([(0, 0, len(room))])
    while waiting:
        c, first, last = waiting.popleft()
        if last - first <= most:
            continue
        axis, split, middle = split_at_median(x, first, last, scale, room)
        if middle == last:
            continue
        lower, upper = cells[c].copy(), cells[c].copy()
        for corner in lower_corners[axis]:
            start = vertices[cells[c][corner]]
            point = (*start[:axis], split, *start[axis + 1 :])
            if point not in numbers:
                numbers[point] = len(vertices)
                vertices.append(point)
            lower[corner | 1 << axis] = upper[corner] = numbers[point]
        cells[c][AXIS], cells[c][LOWER_HALF] = axis, len(cells)
        waiting += [(len(cells), first, middle), (len(cells) + 1, middle, last)]
        cells += [lower, upper]
    return np.array(vertices), np.array(cells, dtype=np.int64)
