"""Smoothing-spline terms."""

import numpy as np

from nprpy._additive.kernels import orthonormal_line, remove_projection
from nprpy._additive.smooth import GamSmooth, Smoothing, group_values
from nprpy._core.types import Floats
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.optimise import minimise
from nprpy._spline.design import bsplines
from nprpy._spline.penalised import (
    SplineSpace,
    SplineSystem,
    WeightedSpline,
    default_knot_count,
)

# R's gam holds the 1/3 of the penalty's integral as 0.333 in single precision.
_THIRD = float(np.float32(0.333))


class GamSpline(GamSmooth):
    """A fitted `s` term."""

    #: The groups' x and the knots, as (x − `low`)/`width`.
    points: Floats
    knots: Floats
    low: float
    width: float
    lambda_: float
    #: The B-spline coefficients of the refit from which R predicts.
    coefficients: Floats

    def at(self, x: Floats) -> Floats:
        """The nonlinear part at new rows of the term's column, continued along its tangents."""
        basis = bsplines(self.knots[1:-1], 0.0, 1.0)
        return basis.natural_spline(self.coefficients, x[:, 0].copy(), self.low, self.width)

    def variances(self) -> Floats:
        """The variance of each group's nonlinear part, for a dispersion of 1."""
        unit = binary_unit(self.weights.max())
        weights, line = self.weights / unit, np.empty((2, len(self.points)))
        spline = WeightedSpline(SplineSpace(self.points, self.knots, _THIRD), weights)
        orthonormal_line(self.points, weights, line)
        variances = spline.system(self.lambda_).unit_leverages() - np.square(line).sum(axis=0)
        return np.where(weights > 0, variances / unit, 0.0)


class SplineSmoothing(Smoothing):
    """An `s` term while it is fitted."""

    def __init__(self, label: str, x: Floats, df: float | None, spar: float | None) -> None:
        groups = group_values(x)
        super().__init__(label, groups.of_row, m := len(groups.rounded))
        if m < 4:
            raise ValueError(f"{label} needs at least 4 distinct values, but has {m}")
        self.df, self.spar = df, spar
        self.rounded = groups.origin + groups.rounded
        self.low, self.width = self.rounded.item(0), float(groups.rounded[-1] - groups.rounded[0])
        self.points = (groups.rounded - groups.rounded[0]) / self.width
        count = 100 if m == 200 else default_knot_count(m)
        self.knots = self.points[np.arange(count) * (m - 1) // (count - 1)]
        self.space = SplineSpace(self.points, self.knots, _THIRD)
        self.line, self.effects = np.empty((2, m)), np.empty(2)

    def _prepare(self) -> None:
        if np.count_nonzero(self.weights) < 4:
            raise ValueError(f"{self.label} needs at least 4 distinct values with positive weight")
        unit = binary_unit(self.weights.item(self.weights.argmax()))
        self.spline = spline = WeightedSpline(self.space, self.weights / unit)
        orthonormal_line(self.points, spline.weights, self.line)
        best, last = self._search(self.df + 1) if self.df else (self.spar or 0.0,) * 2
        # R smooths at the last point that its search tried, and later at the best.
        self.systems = {True: spline.system(spline.lambda_at(last))}
        self.systems[False] = (
            self.systems[True] if best == last else spline.system(spline.lambda_at(best))
        )

    def _search(self, target: float) -> tuple[float, float]:
        spline = self.spline

        def misfit(spar: float) -> float:
            return 3 + (spline.df(spline.lambda_at(spar)) - target) ** 2

        found = minimise(misfit, -1.5, 2.0, tol=1e-4, eps=2e-8)
        return found.x, found.last

    def nonlinear(self, means: Floats, *, searching: bool) -> Floats:
        self.used: SplineSystem = self.systems[searching]
        smooth = self.space.design.times(self.used.solve(self.spline.project(means)))
        remove_projection(self.line, self.spline.weights, smooth, self.effects)
        return smooth

    def finish(self, means: Floats, term: int) -> GamSpline:
        """The fitted term, given the groups' final partial residuals."""
        return GamSpline(
            label=self.label,
            term=term,
            dimension=1,
            groups=self.groups,
            values=self.values,
            weights=self.weights,
            df=self.used.df() - 2,
            points=self.points,
            knots=self.knots,
            low=self.low,
            width=self.width,
            lambda_=self.used.lambda_,
            coefficients=self.systems[True].solve(self.spline.project(means)),
        )
