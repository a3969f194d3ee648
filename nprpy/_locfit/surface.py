"""A fitted curve or surface: what the vertices store, interpolated, plus a global polynomial."""

from collections.abc import Iterable

import numpy as np

from nprpy._core.limits import require_memory, require_time
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats
from nprpy._locfit.basis import Basis, basis_for
from nprpy._locfit.kernels.interpolation import apply_stencils
from nprpy._locfit.kernels.line import PIECE_WIDTH, along_line, line_pieces
from nprpy._locfit.mesh import INTERPOLATING, LocfitMesh

#: The table has three quantities, each followed by its slopes, and then five without slopes.
_WITH_SLOPES = {"coef": 0, "nlx": 1, "vari": 1, "infl": 2}
_FROM_END = {"like": -5, "df": -4, "rdf": -3, "band": -2, "degr": -1}
_CACHED_NUMBERS = 2**15
_NOTHING = np.zeros(0)


def column_of(what: str, d: int) -> int:
    """The column of the vertex table that a quantity comes from."""
    return _WITH_SLOPES[what] * (d + 1) if what in _WITH_SLOPES else 3 * d + 8 + _FROM_END[what]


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

    def at(self, points: Floats | None, *whats: str) -> list[Floats]:
        """Each quantity at d × m points, or else at the vertices. The fit is on the link scale."""
        if points is None:
            return self._at_vertices(whats)
        if self.mesh.is_line:
            return self._along_line(points, whats)
        self.require_interpolation()
        d, m = points.shape
        results = [np.empty(m) for _ in whats]
        size = self.mesh.stencil_size(self.cubic)
        require_memory(4.0 * size, f"interpolating in {d} dimensions", "use ev=dat()")
        require_time(3.0 * size * m, f"interpolating {m:,} points", "use fewer predictors")
        jets, step = [self._jets(what) for what in whats], _CACHED_NUMBERS // size + 1
        cubics = [self._is_cubic(what) for what in whats]

        def interpolate(start: int, stop: int) -> None:
            for first in range(start, stop, step):
                last = min(first + step, stop)
                part, positions = points[:, first:last].copy(), np.arange(first, last)
                stencils = {cubic: self.mesh.stencils(part, cubic) for cubic in set(cubics)}
                for cubic, jet, result in zip(cubics, jets, results, strict=True):
                    apply_stencils(*stencils[cubic], jet, positions, result)
                self._add_global(
                    part, zip(whats, [out[first:last] for out in results], strict=True)
                )

        map_blocks(interpolate, m, cost_each=2.0 * size)
        return results

    def require_interpolation(self) -> None:
        """Raise unless the fit has values between its vertices."""
        if self.mesh.kind not in INTERPOLATING:
            raise ValueError(
                "this fit was made at its vertices only, so it has no values elsewhere; refit with "
                "ev=rbox() or lfgrid(), or with the new points as 'ev'"
            )

    def _is_cubic(self, what: str) -> bool:
        return self.cubic and what in _WITH_SLOPES

    def _along_line(self, points: Floats, whats: tuple[str, ...]) -> list[Floats]:
        (breaks, order), polynomial, x = self.mesh.chain(), self.polynomial, points[0]
        frame = self.mesh.box if polynomial is None else polynomial.frame
        curves, results, unfinished = [], [], []
        for what in whats:
            pieces, result = np.empty((len(breaks) + 1, PIECE_WIDTH)), np.empty(len(x))
            line_pieces(breaks, order, self.table, column_of(what, 1), self._is_cubic(what), pieces)
            added = polynomial.coefs if what == "coef" and polynomial is not None else _NOTHING
            curves.append((pieces, added, result))
            results.append(result)
            if what != "coef":
                unfinished.append((what, result))

        def interpolate(start: int, stop: int) -> None:
            guide = np.zeros(min(64 * len(breaks), (stop - start) // 8 + 1), np.int64)
            for pieces, added, result in curves:
                along_line(breaks, pieces, guide, frame, added, x[start:stop], result[start:stop])
            for first in range(start, stop if unfinished else 0, _CACHED_NUMBERS // 4):
                part = slice(first, min(first + _CACHED_NUMBERS // 4, stop))
                self._add_global(points[:, part], [(what, out[part]) for what, out in unfinished])

        map_blocks(interpolate, len(x), cost_each=4 * len(whats) + 6 * len(unfinished))
        return results

    def _at_vertices(self, whats: tuple[str, ...]) -> list[Floats]:
        d = self.mesh.box.shape[1]
        if self.mesh.pseudo is None:
            results = [self.table[:, column_of(what, d)].copy() for what in whats]
        else:
            results = [self._jets(what)[:: 2**d].copy() for what in whats]
        self._add_global(self.mesh.vertices.T, zip(whats, results, strict=True))
        return results

    def _jets(self, what: str) -> Floats:
        """A quantity's value in every slot."""
        d = self.mesh.box.shape[1]
        column, cubic = column_of(what, d), self._is_cubic(what)
        jets = np.zeros((len(self.table), 2**d))
        jets[:, 0] = self.table[:, column]
        for j in range(d if cubic else 0):
            jets[:, 2**j] = self.table[:, column + 1 + j] * self.mesh.units[j]
        flat = jets.reshape(-1)
        if self.mesh.pseudo is not None:
            targets, slots, weights = self.mesh.pseudo_stencils(cubic)
            apply_stencils(slots, weights, flat, targets, flat)
        return flat

    def _add_global(self, points: Floats, quantities: Iterable[tuple[str, Floats]]) -> None:
        """Turn interpolated differences into the quantities themselves, in place."""
        polynomial, error = self.polynomial, None
        monomials = _NOTHING if polynomial is None else polynomial.monomials(points)
        for what, result in quantities:
            if what == "coef" and polynomial is not None:
                result += np.einsum("k,km->m", polynomial.coefs, monomials)
            if what in ("nlx", "infl"):
                np.maximum(result, 0, out=result)
            if what in ("nlx", "infl", "vari") and polynomial is not None:
                error = polynomial.error(monomials) if error is None else error
                result += error
            if what in ("infl", "vari"):
                result *= result
