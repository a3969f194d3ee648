"""Local polynomial fits on nearest neighbours, and the k-d tree that chooses their centres."""

import math
from collections.abc import Callable

import numpy as np

from nprpy._core.limits import require_time
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._numerics.sorting import argsort
from nprpy._smooth.loess.local_kernels import (
    BLOCK,
    line_fits,
    line_radii,
    local_rows,
    solve_moments,
    space_moments,
    squared_distances,
    triangular_factors,
)
from nprpy._smooth.loess.tree_kernels import (
    blend_edges,
    combine,
    grow,
    line_values,
    tensor_shares,
)

# A singular value below this fraction of the largest is rounding error.
_SINGULAR = 1e-12
_DISTANCES_AT_ONCE = 2**14

_MARGIN = 0.005
# The shares of so many points at a time stay in cache.
_SHARES_AT_ONCE = 2**15


class LoessFits(Record):
    """Local fits at m centres. Each gives a value, and perhaps a slope along each axis."""

    centres: Floats
    radii: Floats
    #: m × outputs × k: the rows of the inverse moment matrix that give the value and slopes.
    solvers: Floats
    #: m × outputs. They are NaN where no observation has weight.
    coefficients: Floats
    #: How many had a singular design.
    singular: int = 0

    def pick(self, positions: Ints | slice) -> "LoessFits":
        """The fits at some of the centres."""
        return LoessFits(
            centres=self.centres[positions],
            radii=self.radii[positions],
            solvers=self.solvers[positions],
            coefficients=self.coefficients[positions],
        )


class LoessDesign(Record):
    """The predictors, with the neighbourhood and polynomial that are fitted to them."""

    #: d × n, scaled, and sorted by the first row.
    x: Floats
    #: How many leading rows of `x` count in distances. The others are parametric.
    metric: int
    span: float
    #: The number of neighbours.
    q: int
    #: The number of local coefficients.
    k: int
    #: The pairs of axes whose product is a term.
    products: Ints

    def radii(self, centres: Floats) -> Floats:
        """The radius of the neighbourhood of each centre."""
        m, n = len(centres), self.x.shape[1]
        require_time(
            float(m) * self._cost_each() * 4,
            f"{m:,} local fits to {n:,} observations",
            'use surface="interpolate" with a larger cell',
        )
        radii = np.empty(m)
        if self.metric == 1:
            line_radii(self.x, self.q, centres, radii)
        else:
            size = _DISTANCES_AT_ONCE // n + 1

            def select(start: int, stop: int) -> None:
                scratch = np.empty((min(size, stop - start), n))
                for a in range(start, stop, size):
                    squares = scratch[: stop - a]
                    chosen = slice(a, a + len(squares))
                    squared_distances(self.x[: self.metric], centres[chosen], squares)
                    squares.partition(self.q - 1)
                    np.sqrt(squares[:, self.q - 1], out=radii[chosen])

            map_blocks(select, m, cost_each=3.0 * n)
        return radii * math.sqrt(self.span) if self.span > 1 else radii

    def fit(
        self, y: Floats, weights: Floats, centres: Floats, radii: Floats, *, slopes: bool
    ) -> LoessFits:
        """The weighted local fits to `y`."""
        m, k, d = len(centres), self.k, len(self.x)
        outputs = 1 + slopes * d
        solvers, coefficients = np.zeros((m, outputs, k)), np.zeros((m, outputs))
        fits = LoessFits(centres=centres, radii=radii, solvers=solvers, coefficients=coefficients)

        def fit_block(a: int, b: int) -> int:
            moments = np.zeros((b - a, k, k + 1))
            where, out = (weights, centres[a:b], radii[a:b]), (solvers[a:b], coefficients[a:b])
            if d == 1:
                failures = line_fits(self.x[0], y, *where, moments, *out)
            else:
                near = np.empty((d + 2, BLOCK)), np.empty(BLOCK, np.int64)
                space_moments(*self._basis(), *where, self._scratch(), y, *near, moments)
                failures = solve_moments(moments, radii[a:b], np.empty((2, k, k)), *out)
            return failures and self._solve_singular(weights, moments, fits.pick(slice(a, b)))

        singular = sum(map_blocks(fit_block, m, cost_each=self._cost_each()))
        return fits._replace(singular=singular) if singular else fits

    def rows(self, fits: LoessFits, weights: Floats, start: int, stop: int) -> Floats:
        """What the observations from `start` to `stop` weigh in each fit's value and slopes."""
        rows = np.zeros((*fits.coefficients.shape, stop - start))
        where = (weights, fits.centres, fits.radii)
        local_rows(*self._basis(), *where, self._scratch(), fits.solvers, start, rows)
        return rows

    def windows(self, fits: LoessFits) -> tuple[Ints, Ints]:
        """For each fit, a range of observations outside which none has weight."""
        first, z = self.x[0], fits.centres[:, 0]
        return first.searchsorted(z - fits.radii), first.searchsorted(z + fits.radii, "right")

    def _basis(self) -> tuple[Floats, int, Ints]:
        return self.x, self.metric, self.products

    def _scratch(self) -> Floats:
        return np.empty((len(self.x) + len(self.products) + 3, BLOCK))

    def _cost_each(self) -> float:
        """The nanoseconds of one local fit."""
        d, n = self.x.shape
        return 100 + (0.5 * self.q if d == 1 else (2 + 0.1 * self.k**2) * n)

    def _solve_singular(self, weights: Floats, moments: Floats, fits: LoessFits) -> int:
        """Complete the ill-conditioned fits, and count the singular ones among them.

        Those get the solution of least norm, after the columns are scaled to unit length.
        """
        k = self.k
        chosen = np.flatnonzero(np.isnan(fits.coefficients[:, 0]) & (moments[:, 0, 0] > 0))
        radii, factors = fits.radii[chosen], np.zeros((len(chosen), k, k))
        where = (weights, fits.centres[chosen], radii)
        triangular_factors(*self._basis(), *where, self._scratch(), factors)
        lengths = np.linalg.norm(factors, axis=1, keepdims=True)
        lengths[lengths == 0] = 1.0
        _, values, vectors = np.linalg.svd(factors / lengths)
        values[values <= _SINGULAR * values[:, :1]] = np.inf
        roots = vectors / lengths / values[:, :, None]
        outputs = min(k, fits.solvers.shape[1])
        solvers = roots[:, :, :outputs].transpose(0, 2, 1) @ roots
        solvers[:, 1:] /= radii[:, None, None]
        fits.solvers[chosen, :outputs] = solvers
        fits.coefficients[chosen, :outputs] = (solvers @ moments[chosen, :, k:])[:, :, 0]
        return int(np.isinf(values[:, -1]).sum())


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
        tensor_shares(*cells, self.positions, (0,) * d, points, vertices, shares)
        if d == 2:
            blend_edges(self.following, self.positions, points, vertices, shares)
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
                lambda a, b: line_values(knots, coefficients, z[a:b], out[a:b]),
                len(z),
                cost_each=4,
            )
        else:
            outputs = (0,) * coefficients.shape[1]
            self.map_shares(
                lambda at, vertices, shares: combine(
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
    capacity, count = 6 * n // (leaf_size + 1) + 16, -1
    while count < 0:
        orders = np.arange(n)[None]
        if metric > 1:
            orders = np.array([orders[0], *map(argsort, x[1:metric])])
        links, cuts, boxes = (
            np.empty((capacity, 4), np.int64),
            np.empty(capacity),
            np.empty((capacity, 2, d)),
        )
        for j, (low, high) in enumerate(limits.T.tolist()):
            margin = _MARGIN * max(high - low, 1e-10 * max(-low, high) + 1e-30)
            boxes[0, 0, j], boxes[0, 1, j] = low - margin, high + margin
        count = grow(x, orders, leaf_size, links, cuts, boxes, work)
        capacity *= 4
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
    order = np.lexsort(every.T[::-1])
    ordered, is_new = every.take(order, axis=0), np.ones(len(every), dtype=bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    numbers = np.empty(len(every), np.int64)
    numbers[order] = is_new.cumsum() - 1
    return numbers.reshape(count, -1), ordered.compress(is_new, axis=0)
