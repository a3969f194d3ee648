"""What the vertices of a least-squares fit store, as linear functions of the response."""

import numpy as np

from nprpy._core.limits import require_memory
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._locfit.estimate import LocfitEstimate
from nprpy._locfit.families import is_least_squares
from nprpy._locfit.fitting import stand_ins, vertex_sites
from nprpy._locfit.kernels.functionals import functional_weights, window_ranges
from nprpy._locfit.kernels.layout import EMPTY, PRIOR
from nprpy._locfit.kernels.vertices import CONSTANT
from nprpy._locfit.regression import LeastSquares
from nprpy._locfit.slopes import first_orders, moving_moments
from nprpy._locfit.surface import column_of


class Functionals:
    """The weights of the estimate and its slopes at each site, on the sorted observations.

    Site 0 is the global fit, and site v + 1 is real vertex v.
    """

    def __init__(self, estimate: LocfitEstimate) -> None:
        sample, model, surface = estimate.sample, estimate.model, estimate.surface
        if not is_least_squares(sample, model):
            raise TypeError(
                "this fit is not linear in the response: that needs the Gaussian family, the "
                "identity link and no censoring"
            )
        estimator = LeastSquares(sample, model)
        self.windows = windows = estimator.windows
        d, basis, real = windows.d, windows.basis, surface.mesh.real()
        points = np.column_stack([surface.mesh.vertices, surface.table[:, column_of("band", d)]])
        sites = vertex_sites(estimator, sample, model, points[real])
        require_memory(
            6.0 * len(sites) * basis.size**2, "the weights of the fit", "use fewer vertices"
        )
        _, sums, inverses, self.status, _ = estimator.fit_at(sites)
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
            moments = moving_moments(estimator, sites, None, orders, orders, PRIOR)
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


def weight_diagrams(estimate: LocfitEstimate) -> Floats:
    """The n × m weights of the estimate at each vertex, which are 0 at a pseudo-vertex."""
    n, m = estimate.sample.x.shape[1], len(estimate.surface.table)
    require_memory(1.2 * n * m, f"a matrix of {n:,} by {m:,} weights", "use fewer vertices")
    functionals, matrix = Functionals(estimate), np.zeros((m, n))
    places, real = functionals.windows.order.argsort(), estimate.surface.mesh.real()

    def fill(start: int, stop: int) -> None:
        weights = functionals.weights(np.arange(start, stop) + 1, 0, n, 1)
        matrix[real[start:stop]] = weights[:, 0].take(places, axis=1)

    map_blocks(fill, len(real), cost_each=4.0 * n)
    return matrix.T
