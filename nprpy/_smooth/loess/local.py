"""Local polynomial fits on nearest neighbours, at any set of centres."""

import math

import numpy as np

from nprpy._core.limits import require_time
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._smooth.loess import local_kernels as kernels
from nprpy._smooth.loess.line_kernels import line_fits, line_radii

# A singular value below this fraction of the largest is rounding error.
_SINGULAR = 1e-12
_DISTANCES_AT_ONCE = 2**14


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
                room = np.empty((min(size, stop - start), n))
                for a in range(start, stop, size):
                    squares = room[: stop - a]
                    chosen = slice(a, a + len(squares))
                    kernels.squared_distances(self.x[: self.metric], centres[chosen], squares)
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
                near = np.empty((d + 2, kernels.BLOCK)), np.empty(kernels.BLOCK, np.int64)
                kernels.space_moments(*self._basis(), *where, self._room(), y, *near, moments)
                failures = kernels.solve_moments(moments, radii[a:b], np.empty((2, k, k)), *out)
            return failures and self._solve_singular(weights, moments, fits.pick(slice(a, b)))

        singular = sum(map_blocks(fit_block, m, cost_each=self._cost_each()))
        return fits._replace(singular=singular) if singular else fits

    def rows(self, fits: LoessFits, weights: Floats, start: int, stop: int) -> Floats:
        """What the observations from `start` to `stop` weigh in each fit's value and slopes."""
        rows = np.zeros((*fits.coefficients.shape, stop - start))
        where = (weights, fits.centres, fits.radii)
        kernels.local_rows(*self._basis(), *where, self._room(), fits.solvers, start, rows)
        return rows

    def windows(self, fits: LoessFits) -> tuple[Ints, Ints]:
        """For each fit, a range of observations outside which none has weight."""
        first, z = self.x[0], fits.centres[:, 0]
        return first.searchsorted(z - fits.radii), first.searchsorted(z + fits.radii, "right")

    def _basis(self) -> tuple[Floats, int, Ints]:
        return self.x, self.metric, self.products

    def _room(self) -> Floats:
        return np.empty((len(self.x) + len(self.products) + 3, kernels.BLOCK))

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
        kernels.triangular_factors(*self._basis(), *where, self._room(), factors)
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
