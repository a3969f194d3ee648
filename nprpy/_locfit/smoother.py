"""A least-squares fit as a linear smoother, interpolation included.

At a point, ℓ = Σ hₖlₖ + qᵀ(the global fit's weights), where lₖ are the weights of the few vertex
values and slopes that its stencil uses. Points that share a cell share those, so each group of
points needs one pass over the windows of its corners, and nothing of size n × n is made.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import require_memory, require_time
from nprpy._core.smoother import Smoother
from nprpy._core.threads import map_blocks, map_tasks
from nprpy._core.types import Data, Floats, Ints
from nprpy._locfit.engine import LocfitEstimate, fit_model, stand_ins, vertex_sites
from nprpy._locfit.families import is_least_squares, response_of
from nprpy._locfit.kernels.layout import EMPTY, PRIOR
from nprpy._locfit.kernels.solvers import CONSTANT
from nprpy._locfit.kernels.weights import functional_weights, window_ranges
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.prediction import read_points
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.solvers import LeastSquaresSolver, first_orders, moving_moments
from nprpy._locfit.surface import INTERPOLATING, column_of
from nprpy._numerics import sorting

#: Cells with fewer rows than this are handled several at a time, to save Python's overhead.
_FEW_ROWS, _MERGED_CELLS = 2000, 8
_NUMBERS_AT_ONCE = 2**16


class _Group(NamedTuple):
    """The weights at some points, in terms of the few sites that their stencils use."""

    sites: Ints
    #: A row for each point: h, site by site, and q.
    local: Floats
    overall: Floats


class LocfitSmoother(Smoother):
    """The exact weights of a fit's `predict` and `fitted`. The base is taken off the response."""

    def __init__(self, fit: LocfitEstimate) -> None:
        sample, model, self.mesh = fit.sample, fit.model, fit.surface.mesh
        if model.acri != "none":
            raise TypeError("a fit with an adaptive bandwidth is not linear in the response")
        if model.deriv:
            raise TypeError("a fit with 'deriv' estimates a derivative, and not the response")
        self.fit, self.functionals = fit, _at_vertices(fit)
        y = response_of(sample) - (0.0 if sample.base is None else sample.base)
        super().__init__(sample.x.T, y, fit.at_data("coef")[0], sample.weights)
        self.interpolates = self.mesh.kind in INTERPOLATING
        self.continuous = self.interpolates
        assert fit.surface.polynomial is not None
        self.polynomial, windows = fit.surface.polynomial, self.functionals.windows
        #: Where each observation stands among the sorted ones.
        self.places = np.empty_like(windows.order)
        self.places[windows.order] = np.arange(windows.n)
        #: The p × n weights of the global coefficients, on the sorted rows.
        monomials = self.polynomial.monomials(windows.table[: windows.d])
        self.overall = self.functionals.solutions[0] @ monomials
        self.overall *= 1.0 if sample.weights is None else windows.table[-1]

    def points(self, newdata: Data) -> Floats:
        return read_points(self.fit.sample, newdata)[0].T

    def predict(self, points: Floats) -> Floats:
        if not self.interpolates:
            return self.fitted[self._observations(points)]
        return self.fit.surface.at(points.T, "coef").ravel()

    def smooth(self, values: Floats) -> Floats:
        sample = self.fit.sample._replace(y=values, base=None)
        return fit_model(sample, self.fit.model).at_data("coef").ravel()

    def all_rows(self, points: Floats) -> Floats:
        return self.rows(points)

    def rows(self, points: Floats) -> Floats:
        matrix = np.empty((len(points), len(self.y)))
        step = _NUMBERS_AT_ONCE * 16 // len(self.y) + 1

        def fill(positions: Ints, group_at: Callable[[Ints], _Group]) -> None:
            for first in range(0, len(positions), step):
                group = group_at(positions[first : first + step])
                block = group.overall @ self.overall
                for start, stop, local in self._pieces(group):
                    block[:, start:stop] += group.local @ local
                matrix[positions[first : first + step]] = block.take(self.places, axis=1)

        self._for_cells(points, fill)
        return matrix

    def variances(self, points: Floats, noise: Floats) -> Floats:
        return np.maximum(self._covariances(points, noise, lags=(0,)).ravel(), 0)

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        variances, covariances = self._covariances(points, noise, lags=(0, 1))
        with np.errstate(invalid="ignore", divide="ignore"):
            deviations = np.sqrt(variances)
            return np.asarray(covariances[:-1] / deviations[:-1] / deviations[1:])

    def leverages(self) -> Floats:
        result = np.empty(len(self.y))

        def fill(positions: Ints, group_at: Callable[[Ints], _Group]) -> None:
            group, rows = group_at(positions), self.places[positions]
            values = np.einsum("ik,ki->i", group.overall, self.overall.take(rows, axis=1))
            for start, stop, local in self._pieces(group, rows.min(), rows.max() + 1):
                inside = np.flatnonzero((start <= rows) & (rows < stop))
                own = local.take(rows[inside] - start, axis=1)
                values[inside] += np.einsum("ik,ki->i", group.local.take(inside, axis=0), own)
            result[positions] = values

        self._for_cells(self.x, fill)
        return result

    def _covariances(self, points: Floats, noise: Floats, lags: tuple[int, ...]) -> Floats:
        """Σᵢ noiseᵢ·ℓᵢ(x)ℓᵢ(x′) for each point x and the one that follows it by each lag."""
        noise, result = noise[self.functionals.windows.order], np.empty((len(lags), len(points)))
        weighted = self.overall * noise
        overall = weighted @ self.overall.T

        def fill(positions: Ints, group_at: Callable[[Ints], _Group]) -> None:
            group = group_at(np.minimum(np.add.outer(lags, positions), len(points) - 1).ravel())
            size = group.local.shape[1]
            gram = np.zeros((size + len(overall),) * 2)
            for start, stop, local in self._pieces(group):
                gram[:size, :size] += (local * noise[start:stop]) @ local.T
                gram[:size, size:] += local @ weighted[:, start:stop].T
            gram[size:, :size], gram[size:, size:] = gram[:size, size:].T, overall
            both = np.hstack(group[1:]).reshape(len(lags), len(positions), -1)
            result[:, positions] = np.einsum("ik,lik->li", both[0] @ gram, both)

        self._for_cells(points, fill)
        return result

    def _for_cells(
        self, points: Floats, fill: Callable[[Ints, Callable[[Ints], _Group]], None]
    ) -> None:
        """Call `fill` with the positions of the points in each cell, and with a way to get the
        group at any positions."""
        columns, cubic, (n, d) = points.T.copy(), self.fit.surface.cubic, self.x.shape
        vertices = None if self.interpolates else self._observations(points)
        cells = self.mesh.cell_numbers(columns) if vertices is None else self.places[vertices]
        if vertices is not None or (d == 1 and n < _FEW_ROWS * len(self.mesh.vertices)):
            cells = cells // _MERGED_CELLS
        ordered, order = sorting.sort_with_order(cells.astype(np.float64))
        tasks = np.split(order, np.flatnonzero(np.diff(ordered)) + 1) if len(points) else []
        window = float(np.diff(self.functionals.ranges).mean())
        cost = len(tasks) * 10.0 * window * 4**d
        require_time(cost, f"the weights at {len(points):,} points", "use fewer")

        def group_at(positions: Ints) -> _Group:
            own = columns.take(positions, axis=1)
            if vertices is None:
                return self._group(own, *self.mesh.stencils(own, cubic))
            return self._group(own, vertices[None, positions] << d, np.ones((1, len(positions))))

        map_tasks(lambda positions: fill(positions, group_at), tasks, cost=cost)

    def _observations(self, points: Floats) -> Ints:
        """The vertex at each point, for a fit that has values at its observations only."""
        if points is self.x or np.array_equal(points, self.x):
            return np.arange(len(points))
        known = {point: i for i, point in enumerate(map(tuple, self.x.tolist()))}
        found = np.array([known.get(tuple(point), -1) for point in points.tolist()], np.int64)
        if (found < 0).any():
            self.fit.surface.require_interpolation()
        return found

    def _group(self, points: Floats, slots: Ints, stencils: Floats) -> _Group:
        """Stencils on slots as weights on the quantities that real vertices store."""
        m, count = points.shape[1], self.functionals.polynomials.shape[1]
        changes = np.flatnonzero((slots[:, 1:] != slots[:, :-1]).any(axis=0)) + 1
        used = np.unique(slots[:, np.append(0, changes)])
        flat = used.searchsorted(slots) + len(used) * np.arange(m)
        on_used = np.bincount(flat.ravel(), stencils.ravel(), m * len(used))
        stored = [self._stored(slot) for slot in used.tolist()]
        vertices = sorted({vertex for parts in stored for vertex, _ in parts})
        column = {vertex: k * count for k, vertex in enumerate(vertices)}
        expansion = np.zeros((len(used), len(vertices) * count))
        for row, parts in zip(expansion, stored, strict=True):
            for (vertex, quantity), weight in parts.items():
                row[column[vertex] + quantity] = weight
        local: Floats = np.matmul(on_used.reshape(m, len(used)), expansion)
        # A vertex stores its fit less the global one.
        at_vertices = self.polynomial.monomials(self.mesh.vertices[vertices].T)
        taken = (self._slope_matrices[:count] @ at_vertices).transpose(2, 0, 1)
        overall = self.polynomial.monomials(points).T - local @ taken.reshape(-1, len(at_vertices))
        sites = self.functionals.sources[self._real.searchsorted(vertices) + 1]
        return _Group(sites, local, overall)

    def _stored(self, slot: int) -> dict[tuple[int, int], float]:
        """A slot as weights on (real vertex, 0 for its value or 1 + an axis for its slope)."""
        if slot in self._pseudo_slots:
            return self._pseudo_slots[slot]
        return _real_slot(slot, self.mesh.units, self.functionals.polynomials.shape[1])

    @functools.cached_property
    def _pseudo_slots(self) -> dict[int, dict[tuple[int, int], float]]:
        known: dict[int, dict[tuple[int, int], float]] = {}
        if self.mesh.pseudo is None:
            return known
        shape = self.mesh.units, self.functionals.polynomials.shape[1]
        targets, sources, weights = self.mesh.pseudo_stencils(self.fit.surface.cubic)
        spacing = 1 if self.fit.surface.cubic else 2 ** len(self.mesh.units)
        stencils = (targets * spacing).tolist(), (sources * spacing).tolist(), weights.tolist()
        for target, slots, stencil in zip(*stencils, strict=True):
            total: dict[tuple[int, int], float] = defaultdict(float)
            for slot, weight in zip(slots, stencil, strict=True):
                for key, share in known.get(slot, _real_slot(slot, *shape)).items():
                    total[key] += weight * share
            known[target] = total
        return known

    @functools.cached_property
    def _real(self) -> Ints:
        return self.mesh.real()

    @functools.cached_property
    def _slope_matrices(self) -> Floats:
        """What turns the global monomials into themselves, and into their slopes on each axis."""
        basis, units = self.polynomial.basis, self.polynomial.frame[1]
        slopes = [basis.derivative((j,)) / unit for j, unit in enumerate(units)]
        return np.array([basis.derivative(()), *slopes])

    def _pieces(
        self, group: _Group, first: int = 0, last: int | None = None
    ) -> Iterator[tuple[int, int, Floats]]:
        """The weights lₖ on the sorted rows from `first` to `last`, in pieces, bar the zeros."""
        ranges = self.functionals.ranges[group.sites]
        first = max(first, ranges[:, 0].min(initial=len(self.y)))
        last = min(len(self.y) if last is None else last, ranges[:, 1].max(initial=0))
        step = _NUMBERS_AT_ONCE // max(group.local.shape[1], 1) + 256
        for start in range(first, last, step):
            stop = min(start + step, last)
            yield (
                start,
                stop,
                self.functionals.weights(group.sites, start, stop).reshape(-1, stop - start),
            )


def _real_slot(slot: int, units: Floats, count: int) -> dict[tuple[int, int], float]:
    """A real vertex stores its value and, if `count` allows, its slopes. The rest is 0."""
    vertex, jet = divmod(slot, 2 ** len(units))
    stored = jet & (jet - 1) == 0 and jet.bit_length() < count
    return (
        {(vertex, jet.bit_length()): units[jet.bit_length() - 1] if jet else 1.0} if stored else {}
    )


class Functionals:
    """The weights of the estimate and its slopes at each site, on the sorted observations.

    Site 0 is the global fit. The others are `points`, which end in their bandwidths.
    """

    def __init__(
        self, solver: LeastSquaresSolver, sample: LocfitSample, model: LocfitModel, points: Floats
    ) -> None:
        self.windows = windows = solver.windows
        d, basis = windows.d, windows.basis
        sites = vertex_sites(solver, sample, model, points)
        require_memory(
            6.0 * len(sites) * basis.size**2, "the weights of the fit", "use fewer vertices"
        )
        _, sums, inverses, self.status, _ = solver.fit_at(sites)
        # A coefficient is Σ wWy·(a polynomial): a row of the inverse, with the constant that starts
        # the solution at the local mean.
        totals = np.where(self.status == EMPTY, np.inf, sums.information[:, 0, 0])
        firsts, squares = sums.information[:, 0], sums.information.diagonal(0, 1, 2)
        self.solutions = (
            inverses * (firsts / totals[:, None] * firsts < CONSTANT * squares)[:, None]
        )
        moved = np.eye(basis.size)[0] - (self.solutions @ firsts[:, :, None])[:, :, 0]
        self.solutions[:, :, 0] += moved / totals[:, None]
        targets, units = basis.targets(model.deriv), windows.units(sites)
        factors = basis.derivative_factors(units)[:, targets, None]
        polynomials, self._moving = self.solutions[:, targets], []
        if model.dc and model.deg and not model.deriv:
            # The correction Σ ∂W·w·(Xg)(y − Xβ) has a part in y, and a part through β.
            orders, own = first_orders(d), inverses[:, 0] * (np.arange(len(sites)) > 0)[:, None]
            moments = moving_moments(solver, sites, None, orders, orders, PRIOR)
            for j in range(d):
                polynomials[:, j + 1] -= (own[:, None] @ moments[:, j] @ self.solutions)[:, 0]
                direct = np.zeros(polynomials.shape)
                direct[:, j + 1] = own
                self._moving.append((direct * factors, orders[j : j + 1]))
        self.sites, self.polynomials = sites, np.ascontiguousarray(polynomials * factors)
        #: The site whose fit each site reports.
        self.sources = stand_ins(self.status)
        self.ranges = np.empty((len(sites), 2), np.int64)
        window_ranges(windows.rows, sites, self.ranges)

    def weights(self, which: Ints, start: int, stop: int, count: int | None = None) -> Floats:
        """For each of some sites, the weights of its first `count` quantities on some rows."""
        windows = self.windows
        out = np.zeros((len(which), count or self.polynomials.shape[1], stop - start))
        for polynomials, orders in [(self.polynomials, None), *self._moving]:
            wanted = self.sites, which, polynomials, start, out
            chunk, _, whole, picked = windows.workspace(1)
            functional_weights(
                windows.rows, windows.basis.plan.steps, *wanted, chunk, whole, picked, orders
            )
        return out


def _at_vertices(estimate: LocfitEstimate) -> Functionals:
    """The functionals of a fit's real vertices."""
    sample, model, surface = estimate.sample, estimate.model, estimate.surface
    if not is_least_squares(sample, model):
        raise TypeError(
            "this fit is not linear in the response: that needs the Gaussian family, the "
            "identity link and no censoring"
        )
    if model.angles:
        raise NotImplementedError("the weights of a fit are not implemented for angles")
    widths = surface.table[:, column_of("band", len(sample.x))]
    points = np.column_stack([surface.mesh.vertices, widths])[surface.mesh.real()]
    return Functionals(LeastSquaresSolver(sample, model), sample, model, points)


def weight_diagrams(estimate: LocfitEstimate) -> Floats:
    """The n × m weights of the estimate at each vertex, which are 0 at a pseudo-vertex."""
    n, m = estimate.sample.x.shape[1], len(estimate.surface.table)
    require_memory(1.2 * n * m, f"a matrix of {n:,} by {m:,} weights", "use fewer vertices")
    functionals, matrix = _at_vertices(estimate), np.zeros((m, n))
    places, real = functionals.windows.order.argsort(), estimate.surface.mesh.real()

    def fill(start: int, stop: int) -> None:
        weights = functionals.weights(np.arange(start, stop) + 1, 0, n, 1)
        matrix[real[start:stop]] = weights[:, 0].take(places, axis=1)

    map_blocks(fill, len(real), cost_each=4.0 * n)
    return matrix.T
