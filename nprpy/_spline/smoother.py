"""A smoothing spline as a linear smoother, with leverages and variances in time linear in n."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats, Ints
from nprpy._spline.design import BandedDesign
from nprpy._spline.kernels import change_in_squares
from nprpy._spline.penalised import SplineSpace, SplineSystem, WeightedSpline


class PooledSpline(NamedTuple):
    """A fitted spline, on its distinct x."""

    x: Floats
    w: Floats
    #: The distinct knots, on the scale of [0, 1].
    knots: Floats
    lambda_: float
    #: The derivative of an order at some points.
    curve: Callable[[Floats, int], Floats]


class SplineSmoother(Smoother):
    """ℓ(x) = W·B·A⁻¹·b(x), at the fit's own λ."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        fitted: Floats,
        w: Floats | float,
        weight_factor: float,
        groups: Ints,
        spline: PooledSpline,
    ) -> None:
        """`w` is the user's weights times `weight_factor`, and `groups` index the distinct x."""
        # The user's own weights, since a given variance is that at a weight of 1.
        weights = w / weight_factor if isinstance(w, np.ndarray) else None
        super().__init__(x[:, None], y, fitted, weights)
        self._spline, self._groups, self._each_weight = spline, groups, w
        self._range = spline.x.item(-1) - spline.x.item(0)

    @functools.cached_property
    def _system(self) -> SplineSystem:
        spline = self._spline
        space = SplineSpace(self._scaled(spline.x), spline.knots)
        return WeightedSpline(space, spline.w.copy()).system(spline.lambda_)

    def _scaled(self, x: Floats) -> Floats:
        return (x - self._spline.x.item(0)) / self._range

    def _design(self, points: Floats, deriv: int = 0) -> BandedDesign:
        return self._system.spline.space.basis.natural_at(self._scaled(points[:, 0]), deriv)

    def points(self, newdata: Data) -> Floats:
        return checks.numeric_vector(newdata, "newdata", allow="nan")[:, None]

    def predict(self, points: Floats) -> Floats:
        return self.derivative_values(points, 0)

    def derivative_values(self, points: Floats, order: int) -> Floats:
        return self._spline.curve(points[:, 0], order)

    def rows(self, points: Floats) -> Floats:
        return self.derivative_rows(points, 0)

    def derivative_rows(self, points: Floats, order: int) -> Floats:
        space = self._system.spline.space
        bases = self._design(points, order).dense(space.size) / self._range**order
        rows = np.empty((len(points), len(self.y)))
        for row, basis in zip(rows, bases, strict=True):
            space.design.times(self._system.solve(basis)).take(self._groups, out=row, mode="clip")
        if self.weights is not None:
            rows *= self._each_weight
        return rows

    def smooth(self, values: Floats) -> Floats:
        spline = self._system.spline
        totals = np.bincount(self._groups, values * self._each_weight)
        means = np.divide(totals, spline.weights, np.zeros(len(totals)), where=spline.weights > 0)
        return spline.space.design.times(self._system.solve(spline.project(means)))[self._groups]

    def variances(self, points: Floats, noise: Floats) -> Floats:
        return self._design(points).forms(self._system.covariance(self._pooled(noise)))

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        """From A⁻¹b(x) in place of ℓ(x), so each point costs time in the knots alone."""
        space = self._system.spline.space
        metric, zero = WeightedSpline(space, self._pooled(noise)).gram, np.zeros(space.size)
        previous, chords = zero, np.empty(len(points))
        for i, (first, values) in enumerate(zip(*self._design(points), strict=True)):
            basis = zero.copy()
            basis[first : first + 4] = values
            unit = self._system.solve(basis)
            variance = change_in_squares(metric, zero, zero, unit)
            unit *= variance**-0.5 if variance > 0 else np.nan
            chords[i], previous = change_in_squares(metric, zero, previous, unit), unit
        return 1 - chords[1:] / 2

    def _pooled(self, noise: Floats) -> Floats:
        """The variance of each group's weighted sum of y."""
        return np.asarray(np.bincount(self._groups, noise * self._each_weight**2), np.float64)

    def leverages(self) -> Floats:
        return self._system.unit_leverages()[self._groups] * self._each_weight

    def squared_norms(self) -> Floats:
        spline = self._system.spline
        norms = spline.space.design.forms(self._system.covariance(spline.weights))
        return norms[self._groups] * self._each_weight
