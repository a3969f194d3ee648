"""A fitted curve or surface: what the vertices store, interpolated, plus a global polynomial."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.limits import require_memory, require_time
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._locfit.angles import periodic_basis
from nprpy._locfit.kernels import interpolation
from nprpy._locfit.kernels.interpolation import (
    BLENDED,
    COLUMN,
    PIECE_WIDTH,
    add_global,
    along_line,
    fill_slots,
)
from nprpy._locfit.kernels.trees import AXIS, LEAF, LOWER_HALF
from nprpy._locfit.options import per_axis
from nprpy._locfit.windows import Basis, basis_for

#: The structures that give values away from their vertices.
INTERPOLATING = frozenset({"tree", "kdtree", "grid", "xbar", "none"})

Stencils = tuple[Ints, Floats]

#: The columns of `pseudo` whose values, and then whose slopes, give a midpoint.
_ENDS = np.array([1, 2, 1, 2])
_NO_QUANTITIES = np.zeros((0, 0, 0)), np.zeros(0, np.int64), np.zeros((0, 0))

GRID_POINTS = 40
EVERY_ROW = slice(None)

#: The table has three quantities, each followed by its slopes, and then five without slopes.
_WITH_SLOPES = {"coef": 0, "nlx": 1, "vari": 1, "infl": 2}
_FROM_END = {"like": -5, "df": -4, "rdf": -3, "band": -2, "degr": -1}
_KINDS = {
    "coef": interpolation.FIT,
    "nlx": interpolation.NORM,
    "infl": interpolation.INFLUENCE,
    "vari": interpolation.VARIANCE,
}
_POINTS_AT_ONCE = 256
_NOTHING, _NO_FORM, _NO_STEPS = np.zeros(0), np.zeros((0, 0)), np.zeros((0, 2), np.int64)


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

    @classmethod
    def of_chain(cls, box: Floats, vertices: Floats, order: Ints) -> "LocfitMesh":
        """A tree on a line, whose vertices are already known to be sorted by `order`."""
        mesh = cls(kind="tree", box=box, vertices=vertices)
        vars(mesh)["chain"] = vertices.take(order), order
        return mesh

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
        scratch = np.empty((1, size), np.int64), np.empty((1, size, width))
        self._run(points, start, stop, *scratch, jets, which, out)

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

    def leaves(self) -> Ints:
        """The corners of each cell that is not split."""
        if self.cells is not None:
            return self.cells[self.cells[:, LOWER_HALF] == LEAF, :AXIS]
        lowest = grid_points([margin[:-1] for margin in self.margins()] or [self.chain[0][:-1]])
        return self._locate(lowest, 0, lowest.shape[1])[0]

    def leaf_numbers(self, corners: Ints) -> Ints:
        """The `cell_numbers` of some `leaves`."""
        centres = (self.vertices[corners[:, 0]] + self.vertices[corners[:, -1]]) / 2
        return self.cell_numbers(centres.T.copy())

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


def margins_of(box: Floats, m: Data) -> list[Floats]:
    """`m` evenly spaced points on each axis of a box."""
    wanted = per_axis(checks.numeric_vector(m, "m").tolist(), box.shape[1], "m")
    counts = [checks.integer(count, "m", at_least=1, truncate=True) for count in wanted]
    require_memory(sum(counts), f"{max(counts):,} points on an axis", "lower 'm'")
    return [np.linspace(low, high, count) for low, high, count in zip(*box, counts, strict=True)]


def column_of(what: str, d: int) -> int:
    """The column of the vertex table that a quantity comes from."""
    return _WITH_SLOPES[what] * (d + 1) if what in _WITH_SLOPES else 3 * d + 8 + _FROM_END[what]


class _Request(NamedTuple):
    """Some quantities, as the kernels take them."""

    rows: Ints
    #: Whether any needs the global polynomial's standard error.
    errors: bool
    #: Whether each is cubic, and its number among those that are, or that are not.
    cubics: tuple[bool, ...]
    numbers: Ints


@functools.lru_cache(maxsize=64)
def _request(whats: tuple[str, ...], d: int, cubic: bool) -> _Request:
    cubics = tuple(cubic and what in _WITH_SLOPES for what in whats)
    columns = [column_of(what, d) for what in whats]
    kinds = [_KINDS.get(what, interpolation.PLAIN) for what in whats]
    numbers = [k // (d + 1) if own else k for k, own in zip(columns, cubics, strict=True)]
    rows = np.array([columns, cubics, kinds]).T.copy()
    return _Request(rows, max(kinds) >= interpolation.NORM, cubics, np.array(numbers))


class LocfitPolynomial(Record):
    """The global fit P(x) = f(x)ᵀb, and its standard error N(x) = √(f(x)ᵀGf(x)) if σ = 1."""

    deg: int
    product: bool
    #: The centre and the units of the monomials f, 2 × d.
    frame: Floats
    #: b and G, for the derivative that the fit estimates.
    coefs: Floats
    form: Floats
    #: The coefficients of the curve itself.
    curve: Floats
    #: If there are angles, the radians in a unit of each axis; 0 for the other axes.
    radians: Floats | None = None

    @property
    def basis(self) -> Basis:
        return basis_for(self.frame.shape[1], self.deg, self.product)

    @functools.cached_property
    def variance_on_line(self) -> Floats:
        """The coefficients of N², for one predictor."""
        return np.asarray(np.bincount(self.basis.plan.pairs.ravel(), self.form.ravel()), np.float64)

    def monomials(self, points: Floats) -> Floats:
        """f at d × m points, as p × m."""
        offsets = (points - self.frame[0, :, None]) / self.frame[1, :, None]
        if self.radians is None:
            return self.basis.at(offsets)
        return periodic_basis(self.basis, offsets, self.radians)

    def error(self, monomials: Floats) -> Floats:
        """N, from the result of `monomials`."""
        squares: Floats = np.einsum("km,km->m", self.form @ monomials, monomials)
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


class LocfitSurface(Record):
    """Vertices store their fits less the global one, which is added back after interpolating."""

    mesh: LocfitMesh
    #: A row per vertex; see `column_of`.
    table: Floats
    polynomial: LocfitPolynomial | None
    #: Whether the quantities with slopes are interpolated by cubics.
    cubic: bool
    #: The numbers of the cells in which `at` is not to be trusted; see `divergence`.
    spoilt: Ints | None = None
    #: What renormalising has added to the log of a density that has such cells.
    shift: float = 0.0

    def at(self, points: Floats | None, *whats: str, rows: slice = EVERY_ROW) -> Floats:
        """A row for each quantity at some of d × m points, or else of the vertices. The fit is on
        the link scale."""
        request = _request(whats, self.mesh.box.shape[1], self.cubic)
        if points is None:
            return self._at_vertices(request, rows)
        points = np.ascontiguousarray(points if rows is EVERY_ROW else points[:, rows])
        m = points.shape[1]
        out = np.empty((len(whats), m))
        fill = self._along_line if self.mesh.is_line and not self._is_periodic else self._in_space
        cost = self.cost_per_point(m, len(whats))
        map_blocks(functools.partial(fill, request, points, out), m, cost_each=cost)
        return out

    @property
    def _is_periodic(self) -> bool:
        return self.polynomial is not None and self.polynomial.radians is not None

    def cost_per_point(self, m: int, count: int) -> float:
        """Rough nanoseconds to interpolate `count` quantities. Refuses `m` points if too many."""
        if self.mesh.is_line:
            return 5.0 * count
        self.require_interpolation()
        size, d = math.prod(self.mesh.stencil_shape(self.cubic)), self.mesh.box.shape[1]
        require_memory(4.0 * size, f"interpolating in {d} dimensions", "use ev=dat()")
        require_time(3.0 * size * m, f"interpolating {m:,} points", "use fewer predictors")
        return 20.0 + (1 + count) * size

    def require_interpolation(self) -> None:
        """Raise unless the fit has values between its vertices."""
        if self.mesh.kind not in INTERPOLATING:
            raise ValueError(
                "this fit was made at its vertices only, so it has no values elsewhere; refit with "
                "ev=rbox() or lfgrid(), or with the new points as 'ev'"
            )

    def _along_line(
        self, request: _Request, points: Floats, out: Floats, start: int, stop: int
    ) -> None:
        polynomial, (breaks, order) = self.polynomial, self.mesh.chain
        overall = self.mesh.box, _NOTHING, _NOTHING
        if polynomial is not None:
            variance = polynomial.variance_on_line if request.errors else _NOTHING
            overall = polynomial.frame, polynomial.coefs, variance
        guide = np.empty(min(64 * len(breaks), (stop - start) // 8 + 1), np.int64)
        scratch = np.empty((len(breaks) + 2, PIECE_WIDTH)), guide
        along_line(
            breaks, order, self.table, *overall, request.rows, *scratch, points, start, stop, out
        )

    def _in_space(
        self, request: _Request, points: Floats, out: Floats, start: int, stop: int
    ) -> None:
        first = 0
        for cubic, run in itertools.groupby(request.cubics):
            own = slice(first, first := first + len([*run]))
            jets = self._cubic_jets if cubic else self._values
            self.mesh.interpolate(jets, request.numbers[own], points, start, stop, out[own])
        self._add_global(request, points, out, start, stop)

    def _at_vertices(self, request: _Request, rows: slice) -> Floats:
        if self.mesh.pseudo is None:
            out = self.table[rows].take(request.rows[:, COLUMN], axis=1).T.copy()
        else:
            pairs = zip(request.cubics, request.numbers, strict=True)
            out = np.array(
                [(self._cubic_jets if c else self._values)[k, rows, 0] for c, k in pairs]
            )
        if request.errors or self.polynomial is not None:
            self._add_global(request, self.mesh.vertices[rows].T.copy(), out, 0, out.shape[1])
        return out

    def _add_global(
        self, request: _Request, points: Floats, out: Floats, start: int, stop: int
    ) -> None:
        """Turn interpolated differences into the quantities themselves, in place."""
        own, overall = self.polynomial, (self.mesh.box, _NO_STEPS, _NOTHING, _NO_FORM)
        if own is not None:
            form = own.form if request.errors else _NO_FORM
            overall = own.frame, own.basis.plan.steps, own.coefs, form
            if self._is_periodic:  # the global fit is linear in its basis, which stands for points
                p, terms = own.basis.size, np.empty((own.basis.size, points.shape[1]))
                terms[:, start:stop] = own.monomials(points[:, start:stop])
                steps = np.column_stack([np.zeros(p, np.int64), np.arange(p)])
                overall, points = (
                    (np.array([np.zeros(p), np.ones(p)]), steps, own.coefs, form),
                    terms,
                )
        elif not request.errors:
            return
        scratch = np.empty((len(overall[2]) + 3, _POINTS_AT_ONCE))
        add_global(*overall, request.rows, points, start, stop, scratch, out)

    @functools.cached_property
    def _cubic_jets(self) -> Floats:
        """The jets of the three quantities that have slopes, vertex by vertex."""
        m, d = self.mesh.vertices.shape
        stored = self.table[:, : 3 * d + 3].reshape(m, 3, d + 1).swapaxes(0, 1)
        jets = np.zeros((3, m, 2**d))
        jets[:, :, 0] = stored[:, :, 0]
        jets[:, :, [2**j for j in range(d)]] = stored[:, :, 1:] * self.mesh.units
        return self._with_pseudo_vertices(jets)

    @functools.cached_property
    def _values(self) -> Floats:
        """Each column of the table, as jets that have no slopes."""
        return self._with_pseudo_vertices(self.table.T[:, :, None].copy())

    def _with_pseudo_vertices(self, jets: Floats) -> Floats:
        if self.mesh.pseudo is not None:
            fill_slots(*self.mesh.pseudo_stencils(jets.shape[2] > 1), jets.reshape(len(jets), -1))
        return jets
