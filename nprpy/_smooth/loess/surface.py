"""The two loess surfaces, with robust refitting and approximate degrees of freedom.

One fits at every point, and the other interpolates between a few. Both work on the observations in
the design's sorted order, and on points in its scaled units.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
import scipy

from nprpy._core.limits import require_memory, require_time
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._smooth.loess.local import LoessDesign, LoessFits, LoessTree
from nprpy._smooth.loess.local_kernels import line_own_weights, own_weights
from nprpy._smooth.loess.tree_kernels import line_values, quadratic_forms
from nprpy._smooth.lowess import outlier_cutoff, pseudo_values, reweigh

# The smoother's rows are made in pieces of about so many numbers.
_PIECE = 2**17
# The most values and slopes whose covariance matrix is formed at once.
_MOST_COVARIED = 1024
# The largest V that is worth keeping, rather than refitting.
_MOST_KEPT = 2**19
_INSTEAD_OF_EXACT = 'use degree 1 or 2 with statistics="approximate"'

# The constants a, b and c for δ₁ and then δ₂, by degree and dimension. The formula is Cleveland and
# Grosse's (1991). These numbers, and the curve below, are the fitted table of dloess, by
# W. S. Cleveland, E. Grosse and M.-J. Shyu at AT&T.
_DELTA_CONSTANTS = {
    (1, 1): ((0.2971620, 0.3802660, 0.5886043), (0.2848308, 0.2254512, 0.2914126)),
    (1, 2): ((0.4263766, 0.3346498, 0.6271053), (0.5393624, 0.2517230, 0.3898970)),
    (1, 3): ((0.5241198, 0.3484836, 0.6687687), (0.7603231, 0.2969113, 0.4740130)),
    (1, 4): ((0.6338795, 0.4076457, 0.7207693), (0.9664956, 0.3629838, 0.5348889)),
    (2, 1): ((0.1611761, 0.3091323, 0.4401023), (0.2075670, 0.2822574, 0.2369957)),
    (2, 2): ((0.2939609, 0.3580278, 0.5555741), (0.3911566, 0.2981154, 0.3623232)),
    (2, 3): ((0.3972390, 0.4171278, 0.6293196), (0.5508869, 0.3501989, 0.4371032)),
    (2, 4): ((0.4675173, 0.4699070, 0.6674802), (0.7002667, 0.4291632, 0.4930370)),
}
# Their correction is the cubic Hermite curve with these values and slopes.
_KNOTS = np.array([-0.005, 0.1204, 0.2017, 0.2815, 0.3705, 0.4536, 0.5591, 0.7132, 0.8751, 1.005])
_CURVE = np.array(
    [
        *([-0.090572, 4.4844], [0.095807, -0.7978], [0.026152, -0.7286], [-0.031926, -0.4457]),
        *([-0.053718, -0.3495], [-0.064170, 0.032813], [-0.058387, 0.1611], [-0.020636, 0.3350]),
        *([0.040172, -0.041032], [-0.010856, -0.7736]),
    ]
)


class LoessSurface(Record):
    """What the two surfaces have in common."""

    design: LoessDesign
    y: Floats
    weights: Floats
    #: At the observations, or at the vertices.
    fits: LoessFits

    def refit(self, y: Floats, weights: Floats) -> Self:
        """The surface for another response and weights."""
        fits = self._fits_to(y, weights)
        fields: dict[str, Any] = vars(self) | {"y": y, "weights": weights, "fits": fits}
        return type(self)(**fields)

    def _fits_to(self, y: Floats, weights: Floats) -> LoessFits:
        old = self.fits
        slopes = old.coefficients.shape[1] > 1
        return self.design.fit(y, weights, old.centres, old.radii, slopes=slopes)

    def observations(self) -> Floats:
        """The predictors as points."""
        return np.ascontiguousarray(self.design.x.T)


class DirectLoess(LoessSurface):
    """A local fit at every point."""

    def fitted(self) -> Floats:
        return self.fits.coefficients[:, 0]

    def values(self, points: Floats) -> Floats:
        return self._fit_at(points).coefficients[:, 0]

    def leverages(self) -> Floats:
        return self.fits.solvers[:, 0, 0] * self.weights

    def rows(self, points: Floats) -> Floats:
        fits = self._fit_at(points)
        rows = self.design.rows(fits, self.weights, 0, len(self.y))[:, 0]
        rows[np.isnan(fits.coefficients[:, 0])] = np.nan
        return rows

    def variances(self, points: Floats, noise: Floats) -> Floats:
        fits, out = self._fit_at(points), np.empty(len(points))
        firsts, lasts = self.design.windows(fits)
        order, size = np.argsort(firsts), max(_PIECE // len(self.y), 1)

        def run(a: int, b: int) -> None:
            for piece in range(a, b, size):
                chosen = order[piece : min(piece + size, b)]
                start, stop = int(firsts[chosen[0]]), int(lasts[chosen].max())
                rows = self.design.rows(fits.pick(chosen), self.weights, start, stop)[:, 0]
                out[chosen] = np.square(rows, out=rows) @ noise[start:stop]

        map_blocks(run, len(points), cost_each=3.0 * self.design.q)
        out[np.isnan(fits.coefficients[:, 0])] = np.nan
        return out

    def two_delta(self) -> float:
        """The trace of ((I − L)(I − L)ᵀ)²."""
        n = len(self.y)
        _require_exact(n, 1)
        residual_rows = self.design.rows(self.fits, self.weights, 0, n)[:, 0]
        residual_rows.flat[:: n + 1] -= 1
        total, size = 0.0, max(2**32 // n**2, 16)
        for start in range(0, n, size):
            band, earlier = residual_rows[start : start + size], residual_rows[:start]
            total += np.square(band @ band.T).sum() + 2 * np.square(band @ earlier.T).sum()
        return float(total)

    def _fit_at(self, points: Floats) -> LoessFits:
        if np.array_equal(points, self.fits.centres):
            return self.fits
        design = self.design
        return design.fit(self.y, self.weights, points, design.radii(points), slopes=False)


class InterpolatedLoess(LoessSurface):
    """Cubic interpolation of the fits at a tree's vertices.

    The smoother matrix is HV, where V gives the vertices' values and slopes and the sparse H
    interpolates them. Nothing here is n × n.
    """

    tree: LoessTree

    def fitted(self) -> Floats:
        return self.values(self.observations())

    def values(self, points: Floats) -> Floats:
        return self.tree.interpolate(self.fits.coefficients, points)

    def smoother(self) -> Callable[[Floats], Floats]:
        """The function from any response to its fitted values, for repeated use."""
        points, shape = self.observations(), self.fits.coefficients.shape
        # On a line a refit is a single pass, so V is not worth compiling and forming.
        if len(self.design.x) == 1 or self.fits.coefficients.size * len(self.y) > _MOST_KEPT:
            return lambda y: self.tree.interpolate(
                self._fits_to(y, self.weights).coefficients, points
            )
        rows = self.design.rows(self.fits, self.weights, 0, len(self.y)).reshape(-1, len(self.y))
        return lambda y: self.tree.interpolate((rows @ y).reshape(shape), points)

    def leverages(self) -> Floats:
        return self.unit_leverages(self.observations()) * self.weights

    def unit_leverages(self, points: Floats) -> Floats:
        """The leverage per unit of weight at points that are sorted by their first coordinate."""
        design, fits = self.design, self.fits
        fixed = (design.metric, design.products, fits.centres, fits.radii, fits.solvers)
        out, terms = np.zeros(len(points)), 1 + len(design.x) + len(design.products)

        def run(at: slice, vertices: Ints, shares: Floats) -> None:
            own_weights(points[at], *fixed, vertices, shares, np.empty(terms), out[at])

        if len(design.x) == 1:
            solvers = np.zeros((len(fits.radii), 2, 3))
            solvers[:, :, : design.k] = fits.solvers
            line_own_weights(points.ravel(), fits.centres.ravel(), fits.radii, solvers, out)
        else:
            self.tree.map_shares(run, points, cost_each=3 + design.k)
        return out

    def rows(self, points: Floats) -> Floats:
        used, shares = self._vertices_used(points), self._share_matrix(points)
        rows = np.zeros((len(points), len(self.y)))
        for observations, active, block in self._vertex_rows(used):
            rows[:, observations] = np.asarray(shares[:, self._flat(used)[active]] @ block)
        return rows

    def variances(self, points: Floats, noise: Floats) -> Floats:
        out, outputs = np.empty(len(points)), points.shape[1] + 1
        used = np.arange(len(self.fits.radii))
        if len(used) * outputs > _MOST_COVARIED or 4 * len(points) < len(used):
            used = self._vertices_used(points)
        if len(used) * outputs > _MOST_COVARIED:
            widest = points[:, np.ptp(points, axis=0).argmax()]
            for half in np.array_split(widest.argpartition(len(points) // 2), [len(points) // 2]):
                out[half] = self.variances(points[half], noise)
            return out
        covariance = self._covariance(used, noise)
        place = np.zeros(len(self.fits.radii), np.int64)
        place[used] = np.arange(len(used))
        self.tree.map_shares(
            lambda at, vertices, shares: quadratic_forms(
                place[vertices], shares, covariance, out[at]
            ),
            points,
            cost_each=4 * outputs,
        )
        return out

    def correlations(self, points: Floats, noise: Floats) -> Floats | None:
        """That of the fit at each point with the next; None if there are too many vertices."""
        if self.fits.coefficients.size > _MOST_COVARIED:
            return None
        shares = self._share_matrix(points).toarray()
        spread = shares @ self._covariance(np.arange(len(self.fits.radii)), noise)
        with np.errstate(invalid="ignore", divide="ignore"):
            deviations = np.sqrt(np.vecdot(spread, shares))
            return np.asarray(np.vecdot(spread[1:], shares[:-1]) / deviations[1:] / deviations[:-1])

    def two_delta(self) -> float:
        """The trace of ((I − L)(I − L)ᵀ)², from the small matrices VH and VVᵀHᵀH."""
        n, size = len(self.y), self.fits.coefficients.size
        _require_exact(size, 4)
        every, shares = np.arange(len(self.fits.radii)), self._share_matrix(self.observations())
        once = np.zeros((size, size))
        for observations, active, block in self._vertex_rows(every):
            once[active] += np.asarray(block @ shares[observations])
        twice = self._covariance(every, np.ones(n)) @ (shares.T @ shares)
        squares = 2 * once * once.T + (twice - 4 * once) * twice.T
        return float(n - 4 * once.trace() + 4 * twice.trace() + squares.sum())

    def _flat(self, vertices: Ints) -> Ints:
        """The positions of these vertices' values and slopes among all, flattened."""
        outputs = self.fits.coefficients.shape[1]
        return np.ravel(vertices.reshape(-1, 1) * outputs + np.arange(outputs))

    def _vertices_used(self, points: Floats) -> Ints:
        used = np.zeros(len(self.fits.radii), dtype=bool)
        self.tree.map_shares(lambda _, vertices, __: used.put(vertices, True), points, cost_each=1)
        return np.flatnonzero(used)

    def _share_matrix(self, points: Floats) -> "scipy.sparse.csr_array[np.float64]":
        """H at the points."""
        vertices, shares = self.tree.shares(points)
        starts = np.arange(len(points) + 1) * shares.shape[1] * shares.shape[2]
        shape = (len(points), self.fits.coefficients.size)
        return scipy.sparse.csr_array((shares.ravel(), self._flat(vertices), starts), shape=shape)

    def _vertex_rows(self, vertices: Ints) -> Iterator[tuple[slice, slice, Floats]]:
        """These vertices' rows of V in blocks: the observations, the rows they reach, and those."""
        if not len(vertices):
            return
        fits = self.fits if len(vertices) == len(self.fits.radii) else self.fits.pick(vertices)
        firsts, lasts = self.design.windows(fits)
        size = min(max(self.design.q // 2, 512), 4096 // len(self.design.x))
        outputs, n = fits.coefficients.shape[1], len(self.y)
        for start in range(0, n, size):
            stop = min(start + size, n)
            active = ((firsts < stop) & (lasts > start)).nonzero()[0]
            if len(active):
                low, high = active.item(0), active.item(-1) + 1
                block = self.design.rows(fits.pick(slice(low, high)), self.weights, start, stop)
                reached = slice(low * outputs, high * outputs)
                yield slice(start, stop), reached, block.reshape(-1, stop - start)

    def _covariance(self, vertices: Ints, noise: Floats) -> Floats:
        """V·diag(noise)·Vᵀ for these vertices."""
        size = len(vertices) * self.fits.coefficients.shape[1]
        covariance = np.zeros((size, size))
        for observations, active, block in self._vertex_rows(vertices):
            block *= np.sqrt(noise[observations])
            covariance[active, active] += block @ block.T
        return covariance


def _require_exact(size: int, matrices: int) -> None:
    what = f"the exact statistics, which take a matrix of {size:,} × {size:,},"
    require_memory(matrices * float(size) ** 2, what, _INSTEAD_OF_EXACT)
    require_time(float(size) ** 3, what, _INSTEAD_OF_EXACT)


Surface = DirectLoess | InterpolatedLoess


def approximate_trace(k: int, d: int, span: float) -> float:
    """The smoother matrix's trace for `k` local coefficients in `d` dimensions."""
    return k * max(1.0, (1.05 + 0.13 * d - 0.08125 * d * d) / span)


def approximate_deltas(n: int, k: int, d: int, trace: float) -> tuple[float, float]:
    """δ₁ and δ₂, the traces of (I − L)(I − L)ᵀ and of its square, from that of L."""
    floor = math.sqrt(k / n)
    z = min(max((math.sqrt(k / trace) - floor) / (1 - floor), 0), 1) if trace > 0 and k < n else 1
    correction = np.empty(1)
    line_values(_KNOTS, _CURVE, np.array([z], dtype=np.float64), correction)
    bend, one, two = math.exp(correction.item()), float(n), float(n)
    # A fit with dropped squares lies between the two degrees.
    quadratic = (k - d - 1) / (d * (d + 1) / 2)
    for degree, share in ((1, 1 - quadratic), (2, quadratic)):
        if share:
            (a, b, c), (e, f, g) = _DELTA_CONSTANTS[degree, d]
            one -= share * trace * math.exp(a * z**b * (1 - z) ** c * bend)
            two -= share * trace * math.exp(e * z**f * (1 - z) ** g * bend)
    return one, two


def robust_surface(plain: Surface, iterations: int) -> tuple[Surface, Floats]:
    """The last of so many fits, each weighted by the residuals before it; and those weights."""
    surface, y = plain, plain.y
    robust, work = np.ones(len(y)), np.empty(len(y))
    for _ in range(iterations - 1):
        residuals = y - surface.fitted()
        if not (cutoff := outlier_cutoff(residuals, y, work)):
            break
        reweigh(residuals, cutoff, plain.weights, robust)
        surface = plain.refit(y, weights=residuals)
    return surface, robust


def pseudo_residuals(plain: Surface, fitted: Floats, robust: Floats) -> Floats:
    """The residuals of a least-squares fit to a robust fit's pseudo-values."""
    residuals = plain.y - fitted
    weighted = residuals * np.sqrt(plain.weights)
    if not (cutoff := outlier_cutoff(weighted, np.empty(0), np.empty(len(fitted)))):
        return np.zeros(len(fitted))
    pseudo_values(fitted, robust, weighted, cutoff, residuals)
    return residuals - plain.refit(residuals, plain.weights).fitted()
