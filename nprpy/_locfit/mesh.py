"""The vertices of a fit, and the stencils that interpolate between them."""

import functools
from collections.abc import Sequence

import numpy as np

from nprpy._core.result import Record
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels import interpolation
from nprpy._locfit.kernels.tree import AXIS, LOWER_HALF

#: The structures that give values away from their vertices.
INTERPOLATING = frozenset({"tree", "kdtree", "grid", "xbar", "none"})

Stencils = tuple[Ints, Floats]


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
        everything = np.arange(len(self.vertices))
        return everything if self.pseudo is None else np.delete(everything, self.pseudo[:, 0])

    def chain(self) -> tuple[Floats, Ints]:
        """A line's sorted coordinates, and the vertices that stand there."""
        x = self.vertices.ravel()
        order = x.argsort(kind="stable")
        return x[order], order

    def stencil_size(self, cubic: bool) -> int:
        """A bound on the slots in one stencil."""
        size: int = (4 if cubic else 2) ** self.box.shape[1]
        return size + interpolation.BLEND_SLOTS

    def stencils(self, points: Floats, cubic: bool) -> Stencils:
        """The slots and weights that give the value at each of d × m points, a column each."""
        (d, m), points = points.shape, points / self.units[:, None]
        if self.kind == "none":
            return np.empty((0, m), np.int64), np.empty((0, m))
        if self.kind == "xbar":
            slots = np.append(0, 2 ** np.arange(d))[:, None].repeat(m, axis=1)
            return slots, np.vstack([np.ones(m), points - self._scaled.T])
        cells, leaves = self._locate(points)
        blends = self.kind == "kdtree" and d == 2
        size = self.stencil_size(cubic) - (0 if blends else interpolation.BLEND_SLOTS)
        found = leaves, points, cubic, np.empty((size, m), np.int64), np.empty((size, m))
        interpolation.tensor_stencils(self._scaled, cells, *found, np.empty((4, m)))
        if blends:
            interpolation.blend_stencils(self._scaled, cells, self._splits, *found)
        return found[3:]

    def cell_numbers(self, points: Floats) -> Ints:
        """A number for the cell of each of d × m points. On a line they are in order."""
        if self.kind in ("xbar", "none"):
            return np.zeros(points.shape[1], np.int64)
        cells, leaves = self._locate(points / self.units[:, None])
        return leaves if self.counts is None else cells[:, 0]

    def _locate(self, points: Floats) -> tuple[Ints, Ints]:
        """Cells by their corners, and the one that holds each point, which is in `units`."""
        d, m = points.shape
        if self.cells is not None:
            leaves = np.zeros(m, np.int64)
            interpolation.descend(self.cells, self._splits, points, leaves)
            return self.cells, leaves
        if self.counts is None:
            breaks, order = self.chain()
            leaves = (breaks[1:-1] / self.units).searchsorted(points[0], side="right")
            return np.column_stack([order[:-1], order[1:]]), leaves
        strides = np.cumprod([1, *self.counts[:-1]])
        lowest = np.zeros(m, np.int64)
        for j, (count, stride) in enumerate(zip(self.counts, strides, strict=True)):
            inner = self._scaled[stride : stride * (count - 1) : stride, j]
            lowest += stride * inner.searchsorted(points[j], side="right")
        corners = (np.arange(2**d)[:, None] >> np.arange(d) & 1) @ strides
        return lowest[:, None] + corners, np.arange(m)

    @functools.cached_property
    def units(self) -> Floats:
        """The lengths per which jets hold their slopes, so that mixed derivatives stay in range.
        They are powers of two near the box's sides, and round nothing."""
        return np.asarray(np.ldexp(0.5, np.frexp(self.box[1] - self.box[0])[1]))

    @functools.cached_property
    def _scaled(self) -> Floats:
        return self.vertices / self.units

    @functools.cached_property
    def _splits(self) -> Floats:
        """The coordinate at which each cell is split; meaningless for a leaf."""
        cells = np.asarray(self.cells)
        return np.asarray(self._scaled[cells[cells[:, LOWER_HALF], AXIS - 1], cells[:, AXIS]])

    def pseudo_stencils(self, cubic: bool) -> tuple[Ints, Ints, Floats]:
        """The slots of the pseudo-vertices, each after those it rests on, and their stencils."""
        return self._cubic_pseudo_stencils if cubic else self._pseudo_stencils(cubic)

    @functools.cached_property
    def _cubic_pseudo_stencils(self) -> tuple[Ints, Ints, Floats]:
        return self._pseudo_stencils(cubic=True)

    def _pseudo_stencils(self, cubic: bool) -> tuple[Ints, Ints, Floats]:
        d = self.box.shape[1]
        own, low, high = np.asarray(self.pseudo).T[:, :, None]
        edges = self._scaled[high[:, 0]] - self._scaled[low[:, 0]]
        bit, length = 1 << edges.argmax(axis=1)[:, None], edges.max(axis=1)[:, None, None]
        jet = np.arange(2**d if cubic else 1)
        ends = [(end << d) + k for k in (jet & ~bit, jet | bit) for end in (low, high)]
        value = [0.5, 0.5, 0, 0] + length * ([0, 0, 0.125, -0.125] if cubic else [0, 0, 0, 0])
        slope = [-1.5, 1.5, 0, 0] / length + [0, 0, -0.25, -0.25]
        weights = np.where((jet & bit)[:, :, None], slope, value).reshape(-1, 4)
        return ((own << d) + jet).ravel(), np.array(ends).reshape(4, -1), weights.T.copy()


def grid_points(margins: Sequence[Floats]) -> Floats:
    """All combinations of the margins as d × m, the first axis fastest."""
    if len(margins) == 1:
        return np.array(margins)
    return np.array([axis.ravel(order="F") for axis in np.meshgrid(*margins, indexing="ij")])
