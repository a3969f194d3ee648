"""Penalised least squares on fixed cubic B-splines: (BᵀWB + λΩ)c = BᵀWy.

Three objects hold what can be reused. A `SplineSpace` depends on the points and knots, a
`WeightedSpline` on the weights as well, and a `SplineSystem` on λ too. So one more response costs
one projection, one banded solve and one product.
"""

import functools
import inspect
import math
from collections.abc import Callable

import numpy as np

from nprpy._core.types import Array, Floats, Ints
from nprpy._spline import banded
from nprpy._spline.design import BandedDesign, BSplines, padded_knots
from nprpy._spline.kernels import (
    add_projection,
    diagonal_sums,
    roughness_rows,
    smoother_trace,
    spar_to_lambda,
)

#: R's value for the 1/3 in the integral of f″². The difference is far above rounding error.
THIRD = 0.333

# Once the penalty outweighs the data by this factor, the normal equations keep only seven digits,
# and rotations take over.
_STIFF = 1e9
# Past this the fit no longer changes, and the products would overflow.
_LARGEST_SPAR = 12.0
_COMPLEX_STEP = 1e-30
_spar_to_lambda: Callable[[float, float], float] = inspect.unwrap(spar_to_lambda)

# R is the inverse of the penalty's form, so R's error in the 1/3 enters with the other sign. What
# that leaves out is a few parts in a million.
_THIRD = 2 / 3 - THIRD
#: With fewer df to spare than this, the fit and its scores are at their limits.
_LEAST_SPARE = 1e-6


def default_knot_count(points: int) -> int:
    """The number of knots for so many distinct x, as R's ``.nknots.smspl``."""
    if points < 50:
        return points
    # At a break point the power falls a hair to either side of a whole number.
    if points in (50, 200, 800):
        return {50: 49, 200: 99, 800: 140}[points]
    for start, stop, fewest, most in (
        (50, 200, 50, 100),
        (200, 800, 100, 140),
        (800, 3200, 140, 200),
    ):
        if points < stop:
            return int(fewest * (most / fewest) ** ((points - start) / (stop - start)))
    return int(200 + (points - 3200) ** 0.2)


class SplineSpace:
    """The cubic splines with given distinct `knots`, seen at sorted `points` in [0, 1]."""

    def __init__(self, points: Floats, knots: Floats, third: float = THIRD) -> None:
        self.basis = BSplines(padded_knots(knots[1:-1], knots.item(0), knots.item(-1)), 3, 0.0, 1.0)
        count = len(knots)
        self.size = count + 2
        self.has_all_knots = knots is points
        self.design = self.basis.at(points)
        #: Ω = RᵀDR, with these rows R and weights D.
        self.roughness = BandedDesign(np.empty(count, np.int64), np.empty((count, 4)))
        self.roughness_weights = np.empty(count)
        roughness_rows(self.basis.knots, third, *self.roughness, self.roughness_weights)
        self.penalty = np.zeros((self.size, 4))
        banded.add_gram(*self.roughness, self.roughness_weights, self.penalty)
        self.penalty_sums = diagonal_sums(self.penalty)

    @functools.cached_property
    def stacked(self) -> tuple[BandedDesign, Ints]:
        """The rows of the design and of the penalty by first column, and the order that gives."""
        first = np.concatenate([self.design.first, self.roughness.first])
        order = first.argsort(kind="stable")
        values = np.concatenate([self.design.values, self.roughness.values])
        return BandedDesign(first[order], values.take(order, axis=0)), order


class WeightedSpline:
    """A spline space with a weight at each of its points."""

    def __init__(self, space: SplineSpace, weights: Array) -> None:
        self.space = space
        self.weights = weights
        self.gram = np.zeros((space.size, 4), weights.dtype)
        banded.add_gram(*space.design, weights, self.gram)
        total, inner = diagonal_sums(np.ascontiguousarray(self.gram.real))
        whole_penalty, inner_penalty = space.penalty_sums
        #: The λ at which the data and the penalty weigh about the same.
        self.ratio = (inner or total) / (inner_penalty or whole_penalty)
        #: The λ above which the normal equations are not used.
        self.stiff_lambda = _STIFF * total / whole_penalty
        #: Scratch for the factor and the inverse at each step of a search.
        self.bands = np.empty((2, space.size, 4))

    def lambda_at(self, spar: float) -> float:
        """λ on R's scale-free axis."""
        return _spar_to_lambda(self.ratio, spar)

    def project(self, y: Floats) -> Floats:
        """BᵀWy."""
        out = np.zeros(self.space.size)
        add_projection(*self.space.design, self.weights, y, out)
        return out

    def df(self, lambda_: float) -> float:
        """The trace of the smoother at one λ."""
        if lambda_ <= self.stiff_lambda:
            trace = smoother_trace(self.gram, self.space.penalty, lambda_, self.bands)
            if not math.isnan(trace):
                return trace
        return self.system(lambda_).df()

    def system(self, lambda_: float) -> "SplineSystem":
        """The equations at one λ, factorised. Raises `ValueError` if they are singular."""
        space = self.space
        factor = np.empty_like(self.gram)
        stiff = lambda_ > self.stiff_lambda
        if stiff or not banded.factorise_sum(self.gram, space.penalty, lambda_, factor):
            rows, order = space.stacked
            multiple = min(lambda_, self.lambda_at(_LARGEST_SPAR))
            weights = np.concatenate([self.weights, multiple * space.roughness_weights])
            factor.fill(0)
            if not banded.factorise_rows(*rows, weights[order], factor):
                raise ValueError(
                    f"the spline is not determined at lambda = {lambda_:g}: too few points have "
                    "positive weight, or 'lambda_' or 'spar' is too small"
                )
        return SplineSystem(self, lambda_, factor, stiff)


class SplineSystem:
    """The factorised matrix A = BᵀWB + λΩ."""

    def __init__(self, spline: WeightedSpline, lambda_: float, factor: Array, stiff: bool) -> None:
        self.spline = spline
        self.lambda_ = lambda_
        self.factor = factor
        self._stiff = stiff
        self._inverse: Array | None = None

    def solve(self, projection: Floats) -> Floats:
        """The coefficients A⁻¹·`projection`."""
        coef = np.empty(len(projection))
        banded.solve(self.factor, projection, coef)
        return coef

    def inverse(self) -> Array:
        """The band of A⁻¹."""
        if self._inverse is None:
            self._inverse = np.empty_like(self.factor)
            invert = banded.invert_band_stably if self._stiff else banded.invert_band
            invert(self.factor, self._inverse)
        return self._inverse

    def df(self) -> float:
        """The trace of the smoother, at a cost that does not depend on the number of points."""
        return banded.trace_of_product(self.inverse(), self.spline.gram)

    def unit_leverages(self) -> Floats:
        """bᵀA⁻¹b at each point: its leverage divided by its weight."""
        return self.spline.space.design.forms(self.inverse())

    def covariance(self, noise: Floats) -> Floats:
        """The band of A⁻¹(BᵀNB)A⁻¹, for a diagonal N that is zero wherever W is.

        That is minus the derivative of A⁻¹ as the weights move along N. A complex step gives it
        exactly, in linear time.
        """
        largest = noise.max() or 1.0
        weights = self.spline.weights + 1j * _COMPLEX_STEP * (noise / largest)
        moved = WeightedSpline(self.spline.space, weights).system(self.lambda_)
        band: Floats = moved.inverse().imag / -_COMPLEX_STEP * largest
        return band


class NearInterpolant:
    """A spline that all but interpolates the responses `y`, with positive `weights` at its `knots`.

    There y − f and 1 − leverage are differences of nearly equal numbers, and a ratio of them is
    rounding error. Reinsch's form (Green and Silverman, 1994, section 2.3) has λ as a factor of
    both: with A = R + λQᵀW⁻¹Q, the residuals are λW⁻¹QA⁻¹Qᵀy.
    """

    def __init__(self, knots: Floats, weights: Floats, y: Floats) -> None:
        count, widths = len(knots), np.diff(knots)
        # Column j + 1 belongs to the inner knot j. The others pad, so that row i starts at i.
        self._second = BandedDesign(np.arange(count), np.zeros((count, 4)))
        rows, slopes = self._second.values, 1 / widths
        rows[2:, 0], rows[1:-1, 1], rows[:-2, 2] = (
            slopes[1:],
            -slopes[1:] - slopes[:-1],
            slopes[:-1],
        )
        self._curvature, self._gram = np.zeros((2, count + 3, 4))
        self._curvature[:, 0] = 1
        self._curvature[2:count, 0] = _THIRD * (widths[:-1] + widths[1:])
        self._curvature[2 : count - 1, 1] = (0.5 - _THIRD) * widths[1:-1]
        self._variances, self._bends = 1 / weights, np.zeros(count + 3)
        banded.add_gram(*self._second, self._variances, self._gram)
        add_projection(*self._second, np.ones(count), y, self._bends)
        #: A smaller λ changes nothing but the rounding errors.
        self.least_lambda = _LEAST_SPARE / float(self._rates(0.0)[1].sum())

    def gaps(self, lambda_: float) -> tuple[Floats, Floats]:
        """y − f and 1 − leverage at each knot."""
        residuals, spare = self._rates(lambda_)
        return lambda_ * residuals, lambda_ * spare

    def _rates(self, lambda_: float) -> tuple[Floats, Floats]:
        factor, inverse = np.empty((2, *self._gram.shape))
        if not banded.factorise_sum(self._curvature, self._gram, lambda_, factor):
            factor.fill(np.nan)
        banded.solve(factor, self._bends, solution := np.empty(len(factor)))
        banded.invert_band(factor, inverse)
        second, variances = self._second, self._variances
        return second.times(solution) * variances, second.forms(inverse) * variances
