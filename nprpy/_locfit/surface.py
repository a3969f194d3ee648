"""A fitted curve or surface: what the vertices store, interpolated, plus a global polynomial."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import require_memory, require_time
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._locfit.basis import Basis, basis_for
from nprpy._locfit.kernels import quantities
from nprpy._locfit.kernels.interpolation import fill_slots
from nprpy._locfit.kernels.line import PIECE_WIDTH, along_line
from nprpy._locfit.kernels.quantities import COLUMN, add_global
from nprpy._locfit.mesh import INTERPOLATING, LocfitMesh

#: The table has three quantities, each followed by its slopes, and then five without slopes.
_WITH_SLOPES = {"coef": 0, "nlx": 1, "vari": 1, "infl": 2}
_FROM_END = {"like": -5, "df": -4, "rdf": -3, "band": -2, "degr": -1}
_KINDS = {
    "coef": quantities.FIT,
    "nlx": quantities.NORM,
    "infl": quantities.INFLUENCE,
    "vari": quantities.VARIANCE,
}
_POINTS_AT_ONCE = 256
_NOTHING, _NO_FORM, _NO_STEPS = np.zeros(0), np.zeros((0, 0)), np.zeros((0, 2), np.int64)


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
    kinds = [_KINDS.get(what, quantities.PLAIN) for what in whats]
    numbers = [k // (d + 1) if own else k for k, own in zip(columns, cubics, strict=True)]
    rows = np.array([columns, cubics, kinds]).T.copy()
    return _Request(rows, max(kinds) >= quantities.NORM, cubics, np.array(numbers))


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

    @property
    def basis(self) -> Basis:
        return basis_for(self.frame.shape[1], self.deg, self.product)

    @functools.cached_property
    def variance_on_line(self) -> Floats:
        """The coefficients of N², for one predictor."""
        return np.bincount(self.basis.plan.pairs.ravel(), self.form.ravel())  # type: ignore[return-value]

    def monomials(self, points: Floats) -> Floats:
        """f at d × m points, as p × m."""
        return self.basis.at((points - self.frame[0, :, None]) / self.frame[1, :, None])

    def error(self, monomials: Floats) -> Floats:
        """N, from the result of `monomials`."""
        squares = np.einsum("km,km->m", self.form @ monomials, monomials)
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)  # type: ignore[no-any-return]


class LocfitSurface(Record):
    """Vertices store their fits less the global one, which is added back after interpolating."""

    mesh: LocfitMesh
    #: A row per vertex; see `column_of`.
    table: Floats
    polynomial: LocfitPolynomial | None
    #: Whether the quantities with slopes are interpolated by cubics.
    cubic: bool

    def at(self, points: Floats | None, *whats: str, rows: slice = slice(None)) -> Floats:
        """A row for each quantity at some of d × m points, or else of the vertices. The fit is on
        the link scale."""
        d = self.mesh.box.shape[1]
        request = _request(whats, d, self.cubic)
        if points is None:
            return self._at_vertices(request, rows)
        points = np.ascontiguousarray(points[:, rows])
        out, m = np.empty((len(whats), points.shape[1])), points.shape[1]
        fill = self._along_line if self.mesh.is_line else self._in_space
        cost = self.cost_per_point(m, len(whats))
        map_blocks(functools.partial(fill, request, points, out), m, cost_each=cost)
        return out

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
        room = np.empty((len(breaks) + 2, PIECE_WIDTH)), guide
        along_line(
            breaks, order, self.table, *overall, request.rows, *room, points, start, stop, out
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
        elif not request.errors:
            return
        room = np.empty((len(overall[2]) + 3, _POINTS_AT_ONCE))
        add_global(*overall, request.rows, points, start, stop, room, out)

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
