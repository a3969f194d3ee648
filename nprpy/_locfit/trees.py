"""Growing the adaptive tree and the k-d tree."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import require_memory
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels import tree
from nprpy._locfit.kernels.tree import AXIS, LEAF, LOWER_HALF, Growth, grow
from nprpy._locfit.scratch import reused

#: The bandwidths at m × d points, each of which belongs to the tree of the given number.
BandwidthRule = Callable[[Floats, Ints], Floats]

MOST_VERTICES = 10_000_000


class Neighbourhoods(NamedTuple):
    """Nearest-neighbour bandwidths on a line, which `grow` can find by itself."""

    line: Floats
    ranks: Ints
    floors: Floats


NO_NEIGHBOURHOODS = Neighbourhoods(np.zeros(0), np.zeros(0, np.int64), np.zeros(0))


class Forest(NamedTuple):
    """Adaptive trees over one box. Each tree's vertices stand together, in R's order."""

    #: The coordinates and the bandwidth of each vertex.
    points: Floats
    links: Ints
    cells: Ints
    #: The cells that are not split, tree by tree and lower halves first.
    leaves: Ints
    #: Each tree's first vertex and first leaf in turn, and then the numbers of both.
    starts: Ints


def require_vertices(count: float, d: int, way_out: str) -> None:
    """Refuse a structure with too many vertices."""
    if count > MOST_VERTICES:
        raise ValueError(
            f"the fit would need {count:.3g} vertices or more, and the limit is {MOST_VERTICES:,}; "
            f"{way_out}"
        )
    require_memory(count * (40.0 + 6 * d + 6 * 2**d), f"a fit at {count:.3g} vertices", way_out)


def grow_forest(
    box: Floats, scale: Floats, cut: float, fixed: Floats, near: Neighbourhoods, rule: BandwidthRule
) -> Forest:
    """Grow a tree for each entry of `fixed`: its one bandwidth, or NaN if they vary.

    They then come from `near` or, if that is empty, from `rule`. The arrays may be overwritten by
    the thread's next call.
    """
    d, trees = len(scale), len(fixed)
    growth = reused(_seedbed, d, trees) if d <= 3 and trees == 1 else _seedbed(d, trees)
    growth.counts[tree.VERTICES] = 0
    in_order = trees == 1  # the corners of all the trees are made first
    while (outcome := grow(growth, box, scale, cut, fixed, *near)) != tree.GROWN:
        if outcome == tree.FULL:
            growth = _with_more_room(growth, box, scale, cut, fixed)
        elif outcome == tree.ENDLESS:
            _require_room(growth, box, scale, cut, fixed)
            raise endless_tree(growth.points[growth.cells[growth.stack[0], 0], :d])
        else:
            new = np.isnan(growth.points[: growth.counts[tree.VERTICES], d]).nonzero()[0]
            growth.points[new, d] = rule(growth.points[new, :d], growth.links[new, tree.OWNER])
            in_order = False
    vertices, cell_count, *_, leaf_count = growth.counts.tolist()
    points, links = growth.points[:vertices], growth.links[:vertices]
    cells = growth.cells[:cell_count]
    if not in_order:
        rank = links[:, tree.RANK]
        order = rank.argsort()
        points, links, cells[:, :AXIS] = points[order], links[order], rank[cells[:, :AXIS]]
        links[:, : tree.PSEUDO] = rank[links[:, : tree.PSEUDO]]
    return Forest(points, links, cells, growth.leaves[:leaf_count], growth.counts[tree.STARTS :])


def _seedbed(d: int, trees: int) -> Growth:
    room = trees * (64 + (8 << d))
    return Growth(
        np.empty((room, d + 1)),
        np.empty((room, tree.RANK + 1), np.int64),
        np.empty((2 * room, 2**d + 2), np.int64),
        np.empty(2 * room, np.int64),
        np.empty(tree.STARTS + 2 * trees + 2, np.int64),
        np.empty(tree.DEEPEST * d + 4, np.int64),
    )


def endless_tree(near: Floats) -> ValueError:
    """The error for a tree that would split for ever around a point."""
    return ValueError(
        f"the bandwidth falls to zero near ({', '.join(f'{x:g}' for x in near)}), where a window's "
        "rows are all tied or it has only one, so the adaptive tree cannot finish; raise nn or add "
        "a fixed h, in 'alpha' or lp()"
    )


def _require_room(growth: Growth, box: Floats, scale: Floats, cut: float, fixed: Floats) -> float:
    """The vertices there is room for, or as many as the bandwidths foretell. Refuses too many."""
    known = growth.points[: growth.counts[tree.VERTICES], -1]
    with np.errstate(over="ignore"):
        extents = (box[1] - box[0]) / scale
        # No neighbourhood outgrows one that is known by much more than the size of the box.
        widest = 2 * (np.fmax.reduce(known, initial=0.0) + extents.sum())
        widths = np.where(np.isnan(fixed), widest, fixed)
        sides = extents / cut / widths[widths > 0, None]
        foreseen = float((1 + np.maximum(sides, 1)).prod(axis=1).sum())
    needed = max(foreseen, len(growth.points))
    require_vertices(needed, len(scale), "use a wider bandwidth or 'cut', or ev=dat() or lfgrid()")
    return needed


def _with_more_room(
    growth: Growth, box: Floats, scale: Floats, cut: float, fixed: Floats
) -> Growth:
    needed = _require_room(growth, box, scale, cut, fixed)
    room = int(min(4 * needed, max(needed, MOST_VERTICES) + (2 << len(scale))))
    room = max(room, int(1.5 * len(growth.points)))
    grown = []
    for array, rows in zip(growth[:4], (room, room, 2 * room, 2 * room), strict=True):
        grown.append(np.empty((rows, *array.shape[1:]), array.dtype))
        grown[-1][: len(array)] = array
    return Growth(*grown, growth.counts, growth.stack)  # type: ignore[call-arg]


def grow_kd_tree(x: Floats, box: Floats, scale: Floats, most: int) -> tuple[Floats, Ints]:
    """The vertices and cells of the tree that splits d × n data at medians, down to `most` rows."""
    d = len(x)
    ends = box.tolist()
    vertices = [tuple(ends[corner >> j & 1][j] for j in range(d)) for corner in range(2**d)]
    numbers: dict[tuple[float, ...], int] = {}
    cells, waiting = [[*range(2**d), 0, LEAF]], deque([(0, x)])
    while waiting:
        c, own = waiting.popleft()
        if own.shape[1] <= most:
            continue
        axis = int(((own.max(axis=1) - own.min(axis=1)) / scale).argmax()) if d > 1 else 0
        middle = math.ceil(own.shape[1] / 2) - 1
        split = float(np.partition(own[axis], middle)[middle])
        low = own[axis] <= split
        if np.count_nonzero(low) == len(low):
            continue
        lower, upper = cells[c].copy(), cells[c].copy()
        for corner in (corner for corner in range(2**d) if not corner >> axis & 1):
            start = vertices[cells[c][corner]]
            point = (*start[:axis], split, *start[axis + 1 :])
            if point not in numbers:
                numbers[point] = len(vertices)
                vertices.append(point)
            lower[corner | 1 << axis] = upper[corner] = numbers[point]
        cells[c][AXIS], cells[c][LOWER_HALF] = axis, len(cells)
        waiting += [(len(cells), own.compress(low, 1)), (len(cells) + 1, own.compress(~low, 1))]
        cells += [lower, upper]
    return np.array(vertices), np.array(cells, dtype=np.int64)
