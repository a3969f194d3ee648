"""The k-d tree at whose vertices loess fits, and the interpolation between them."""

from collections.abc import Callable

import numpy as np

from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._numerics.sorting import argsort
from nprpy._smooth.loess import tree_kernels as kernels

_MARGIN = 0.005
# The shares of so many points at a time stay in cache.
_SHARES_AT_ONCE = 2**15


class LoessTree(Record):
    """Cells in breadth-first order, laid out as `tree_kernels` describes."""

    links: Ints
    cuts: Floats
    #: For each cell, its corners as rows of `positions`.
    corners: Ints
    #: The vertices, sorted by their first coordinate.
    positions: Floats
    #: In the plane, the next vertex along each axis.
    following: Ints

    def shares(self, points: Floats) -> tuple[Ints, Floats]:
        """The vertices that each point draws on, and the shares of their values and slopes."""
        m, d = points.shape
        vertices = np.empty((m, self._slots()), np.int64)
        shares = np.empty((*vertices.shape, d + 1))
        cells = (self.links, self.cuts, self.corners)
        kernels.tensor_shares(*cells, self.positions, (0,) * d, points, vertices, shares)
        if d == 2:
            kernels.blend_edges(self.following, self.positions, points, vertices, shares)
        return vertices, shares

    def map_shares(
        self, function: Callable[[slice, Ints, Floats], None], points: Floats, cost_each: float
    ) -> None:
        """Call `function` with each stretch of `points` and its `shares`.

        `cost_each` is its nanoseconds per share.
        """
        count = self._slots() * (points.shape[1] + 1)
        size = _SHARES_AT_ONCE // count

        def run(start: int, stop: int) -> None:
            for first in range(start, stop, size):
                stretch = slice(first, min(first + size, stop))
                function(stretch, *self.shares(points[stretch]))

        map_blocks(run, len(points), cost_each=count * (2 + cost_each))

    def interpolate(self, coefficients: Floats, points: Floats) -> Floats:
        """The surface with these values and slopes at the vertices, at points within the tree."""
        out = np.empty(len(points))
        if points.shape[1] == 1:
            knots, z = self.positions.ravel(), points.ravel()
            map_blocks(
                lambda a, b: kernels.line_values(knots, coefficients, z[a:b], out[a:b]),
                len(z),
                cost_each=4,
            )
        else:
            outputs = (0,) * coefficients.shape[1]
            self.map_shares(
                lambda at, vertices, shares: kernels.combine(
                    vertices, shares, coefficients, outputs, out[at]
                ),
                points,
                cost_each=1,
            )
        return out

    def _slots(self) -> int:
        return 12 if self.positions.shape[1] == 2 else int(self.corners.shape[1])


def grow_tree(x: Floats, limits: Floats, metric: int, leaf_size: int) -> LoessTree:
    """The tree for `x`, which is d × n and sorted by its first row; `metric` rows may be cut.

    `limits` has the least and the greatest of each row.
    """
    d, n = x.shape
    work = np.empty((2, n + 1), np.int64) if metric > 1 else None
    room, count = 6 * n // (leaf_size + 1) + 16, -1
    while count < 0:
        orders = np.arange(n)[None]
        if metric > 1:
            orders = np.array([orders[0], *map(argsort, x[1:metric])])
        links, cuts, boxes = np.empty((room, 4), np.int64), np.empty(room), np.empty((room, 2, d))
        for j, (low, high) in enumerate(limits.T.tolist()):
            margin = _MARGIN * max(high - low, 1e-10 * max(-low, high) + 1e-30)
            boxes[0, 0, j], boxes[0, 1, j] = low - margin, high + margin
        count = kernels.grow(x, orders, leaf_size, links, cuts, boxes, work)
        room *= 4
    corners, positions = _number_corners(boxes[:count])
    following = np.zeros((2, len(positions) if d == 2 else 0), np.int64)
    for along in range(2 if d == 2 else 0):
        order = np.lexsort((positions[:, along], positions[:, 1 - along]))
        following[along, order[:-1]] = order[1:]
    return LoessTree(
        links=links[:count],
        cuts=cuts[:count],
        corners=corners,
        positions=positions,
        following=following,
    )


def _number_corners(boxes: Floats) -> tuple[Ints, Floats]:
    """Each box's corners as rows of a table of the distinct ones, and that table."""
    count, _, d = boxes.shape
    if d == 1:
        ends = np.concatenate([boxes[0, :, 0], boxes[1::2, 1, 0]])
        ends.sort()
        return ends.searchsorted(boxes[:, :, 0]), ends[:, None]
    sides = [(corner >> j & 1) * d + j for corner in range(2**d) for j in range(d)]
    every = boxes.reshape(count, -1).take(sides, axis=1).reshape(-1, d)
    numbers, positions = np.empty(len(every), np.int64), np.empty(every.shape)
    distinct = kernels.number_rows(every, np.lexsort(every.T[::-1]), numbers, positions)
    return numbers.reshape(count, -1), positions[:distinct].copy()
