"""The vertices of a fit, and the stencils that interpolate between them."""

import functools
from collections.abc import Sequence

import numpy as np

from nprpy._core.result import Record
from nprpy._core.types import Array, Floats, Ints
from nprpy._locfit.kernels import interpolation
from nprpy._locfit.kernels.interpolation import BLENDED
from nprpy._locfit.kernels.tree import AXIS, LOWER_HALF

#: The structures that give values away from their vertices.
INTERPOLATING = frozenset({"tree", "kdtree", "grid", "xbar", "none"})

Stencils = tuple[Ints, Floats]

#: The columns of `pseudo` whose values, and then whose slopes, give a midpoint.
_ENDS = np.array([1, 2, 1, 2])
_NO_QUANTITIES = np.zeros((0, 0, 0)), np.zeros(0, np.int64), np.zeros((0, 0))


class LocfitMesh(Record):
    """Where the local fits are made. Slots and jets are as `kernels.interpolation` describes."""

    #: The type of the evaluation structure.
    kind: str
    #: The lower and upper corners, 2 × d.
    box: Floats
    #: m × d, in R's order.
    vertices: Floats
    #: A tree's cells: their corners, then the axis of the split and the lower half. None for one
    #: predictor, where the cells lie between the sorted vertices.
    cells: Ints | None = None
    #: The number of points on each axis of a grid.
    counts: tuple[int, ...] | None = None
    #: A row for each pseudo-vertex, at which no fit is made: itself, then the ends of its edge.
    pseudo: Ints | None = None

    @property
    def is_line(self) -> bool:
        """Whether the mesh is a chain of intervals."""
        return self.box.shape[1] == 1 and self.kind in ("tree", "kdtree", "grid")

    def real(self) -> Ints:
        """The vertices at which fits are made."""
        real = np.ones(len(self.vertices), np.bool_)
        if self.pseudo is not None:
            real[self.pseudo[:, 0]] = False
        return real.nonzero()[0]

    @functools.cached_property
    def chain(self) -> tuple[Floats, Ints]:
        """A line's sorted coordinates, and the vertices that stand there."""
        x = self.vertices.ravel()
        order = x.argsort(kind="stable")
        return x.take(order), order

    def margins(self) -> list[Floats]:
        """A grid's points on each axis."""
        margins, stride = [], 1
        for j, count in enumerate(self.counts or ()):
            margins.append(self.vertices[: stride * count : stride, j].copy())
            stride *= count
        return margins

    def stencil_shape(self, cubic: bool) -> tuple[int, int]:
        """The vertices in one stencil, and the numbers of each one's jet that it uses."""
        corners: int = 2 ** self.box.shape[1]
        members = {"none": 0, "xbar": 1}.get(self.kind, corners + BLENDED * self._blends)
        return members, corners if cubic else 1

    def stencils(self, points: Floats, cubic: bool) -> Stencils:
        """The slots and weights that give the value at each of d × m points, a column each."""
        (d, m), (size, width) = points.shape, self.stencil_shape(cubic)
        members, weights = np.zeros((m, size), np.int64), np.zeros((m, size, width))
        if self.kind == "xbar":
            weights[:, 0, 0] = 1.0
            if cubic:
                weights[:, 0, 2 ** np.arange(d)] = (points.T - self.vertices) / self.units
        elif size:
            self._run(points, 0, m, members, weights, *_NO_QUANTITIES)
        slots = (members[:, :, None] << d) + np.arange(width)
        return slots.reshape(m, size * width).T, weights.reshape(m, size * width).T

    def interpolate(
        self, jets: Floats, which: Ints, points: Floats, start: int, stop: int, out: Floats
    ) -> None:
        """Set some columns of `out` to the quantities `which` at those of the d × m points.

        `jets` has a row of vertices for each quantity. Values alone are interpolated linearly.
        """
        if self.kind in ("xbar", "none"):
            _, weights = self.stencils(points[:, start:stop], cubic=jets.shape[2] > 1)
            out[:, start:stop] = np.einsum(
                "qk,km->qm", jets[which].reshape(len(which), -1), weights
            )
            return
        size, width = self.stencil_shape(jets.shape[2] > 1)
        room = np.empty((1, size), np.int64), np.empty((1, size, width))
        self._run(points, start, stop, *room, jets, which, out)

    def _run(self, points: Floats, start: int, stop: int, *arrays: Array) -> None:
        cells, leaves = self._locate(points, start, stop)
        splits, units = self._splits if self._blends else None, (*self.units.tolist(),)
        interpolation.interpolate(
            self.vertices, cells, splits, units, points, start, leaves, *arrays
        )

    def cell_numbers(self, points: Floats) -> Ints:
        """A number for the cell of each of d × m points. On a line they are in order."""
        if self.kind in ("xbar", "none"):
            return np.zeros(points.shape[1], np.int64)
        cells, leaves = self._locate(points, 0, points.shape[1])
        return leaves if self.counts is None else cells[:, 0]

    def _locate(self, points: Floats, start: int, stop: int) -> tuple[Ints, Ints]:
        """Cells by their corners, and the one that holds each of some points."""
        leaves = np.zeros(stop - start, np.int64)
        if self.cells is not None:
            interpolation.descend(self.cells, self._splits, points, start, leaves)
            return self.cells, leaves
        if self.counts is None:
            breaks, order = self.chain
            leaves = breaks[1:-1].searchsorted(points[0, start:stop], side="right")
            return np.column_stack([order[:-1], order[1:]]), leaves
        stride, corners = 1, [0]
        for margin, x in zip(self.margins(), points, strict=True):
            leaves += stride * margin[1:-1].searchsorted(x[start:stop], side="right")
            stride, corners = stride * len(margin), corners + [k + stride for k in corners]
        return leaves[:, None] + corners, np.arange(len(leaves))

    @property
    def _blends(self) -> bool:
        return self.kind == "kdtree" and self.box.shape[1] == 2

    @functools.cached_property
    def units(self) -> Floats:
        """The lengths per which jets hold their slopes, so that mixed derivatives stay in range.
        They are powers of two near the box's sides, and round nothing."""
        return np.asarray(np.ldexp(0.5, np.frexp(self.box[1] - self.box[0])[1]))

    @functools.cached_property
    def _splits(self) -> Floats:
        """The coordinate at which each cell is split; meaningless for a leaf."""
        cells = np.asarray(self.cells)
        return np.asarray(self.vertices[cells[cells[:, LOWER_HALF], AXIS - 1], cells[:, AXIS]])

    def pseudo_stencils(self, cubic: bool) -> tuple[Ints, Ints, Floats]:
        """The slots of the pseudo-vertices, each after those it rests on, and for each a row of
        four slots and their weights. Unless `cubic`, jets are values alone."""
        pseudo = np.asarray(self.pseudo)
        if not cubic:
            halves = np.array([[0.5, 0.5, 0, 0]]).repeat(len(pseudo), axis=0)
            return pseudo[:, 0].copy(), pseudo.take(_ENDS, axis=1), halves
        d, ends = self.box.shape[1], self.vertices.take(pseudo, axis=0)
        edges = (ends[:, 2] - ends[:, 1]) / self.units
        axes, lengths = edges.argmax(axis=1), np.maximum.reduce(edges, 1)[:, None, None]
        jets, factors, powers = (part.take(axes, axis=0) for part in _midpoint_rules(d))
        slots = (pseudo.take(_ENDS, axis=1) << d)[:, None] + jets
        targets = (pseudo[:, :1] << d) + np.arange(2**d)
        return targets.ravel(), slots.reshape(-1, 4), (factors * lengths**powers).reshape(-1, 4)


@functools.cache
def _midpoint_rules(d: int) -> tuple[Ints, Floats, Floats]:
    """By axis and place in the jet, how a cubic's middle follows from its ends' values and slopes:
    their places, and their weights as factors of powers of the edge's length."""
    bits, jet = 1 << np.arange(d)[:, None, None], np.arange(2**d)[:, None]
    sloped = jet & bits > 0
    return (
        (jet & ~bits) + bits * [0, 0, 1, 1],
        np.where(sloped, [-1.5, 1.5, -0.25, -0.25], [0.5, 0.5, 0.125, -0.125]),
        np.where(sloped, [-1.0, -1, 0, 0], [0.0, 0, 1, 1]),
    )


def grid_points(margins: Sequence[Floats]) -> Floats:
    """All combinations of the margins as d × m, the first axis fastest."""
    if len(margins) == 1:
        return np.array(margins)
    return np.array([axis.ravel(order="F") for axis in np.meshgrid(*margins, indexing="ij")])
