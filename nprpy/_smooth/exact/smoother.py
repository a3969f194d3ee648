"""The exact smoothers, as the inference functions see them."""

from collections.abc import Callable

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.smoother import Derivative, Smoother
from nprpy._core.types import Data, Floats
from nprpy._numerics.sorting import in_order
from nprpy._smooth.exact.groups import BinMeans, with_weight
from nprpy._smooth.exact.local import LARGEST_NORM, LocalFits


def evaluate(
    fits: LocalFits | BinMeans,
    y: Floats,
    points: Floats | None,
    derivative: tuple[int, ...] = (),
    *,
    quiet: bool = False,
) -> Floats:
    """The fit and the leverage at the points, or else at each group, with any warnings."""
    level = fits.groups.mean(y)  # a large common level would swamp the sums

    def at(ordered: Floats) -> Floats:
        return fits.fit(ordered, fits.groups.totals(y, level), derivative)

    out = at(fits.groups.x) if points is None else in_order(at, points)
    if not derivative:
        out[0] += level
    if quiet:
        return out
    if np.count_nonzero(failed := np.isnan(out[0])):
        missing = 0 if points is None else np.isnan(points).any(axis=1).sum()
        if count := failed.sum() - missing:
            warn(
                f"the fit is NaN at {count} of {len(failed)} points, where the local design has "
                "too few distinct observations for its rank; a larger 'h' would reach more"
            )
    if not derivative and (count := _unstable_count(fits, points, out[1])):
        warn(
            f"the fit is unstable at {count} of {len(failed)} points, where ‖ℓ(x)‖ exceeds "
            f"{LARGEST_NORM:g}: it extrapolates across a gap or beyond the data"
        )
    return out


def _unstable_count(fits: LocalFits | BinMeans, points: Floats | None, bounds: Floats) -> int:
    """At how many points ‖ℓ(x)‖ is too large, given the second row of the fit there."""
    large, groups = bounds > LARGEST_NORM**2, fits.groups
    if groups.weights is None or not large.any():
        return int(np.count_nonzero(large))
    if points is None:
        return 0
    squares = groups.totals(groups.weights)
    norms = in_order(lambda ordered: fits.variances(ordered, squares), points[large])
    return int(np.count_nonzero(norms > LARGEST_NORM**2))


def at_observations(
    fits: LocalFits | BinMeans,
    x: Floats,
    y: Floats,
    by_group: Floats,
    derivative: tuple[int, ...] = (),
) -> Floats:
    """The fit `by_group` at each observation, also at those that have no weight and so no group."""
    values, weights = fits.groups.spread(by_group), fits.groups.weights
    if weights is not None and not weights.all():
        values[weights == 0] = evaluate(fits, y, x[weights == 0], derivative, quiet=True)[0]
    return values


class ExactSmoother(Smoother):
    """A regressogram or local polynomial. Nothing but `rows` takes time n per point on a line."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        fitted: Floats,
        leverages: Floats,
        fits: LocalFits | BinMeans,
        points: Callable[[Data], Floats],
        weights: Floats | None,
    ) -> None:
        super().__init__(x, y, fitted, weights)
        self.fits, self.groups, self.continuous = fits, fits.groups, fits.continuous
        self._leverages, self._points = leverages, points

    def points(self, newdata: Data) -> Floats:
        return self._points(newdata)

    def rows(self, points: Floats) -> Floats:
        if np.isfinite(points).all():
            return self._finite_rows(points)
        complete = np.isfinite(points).all(axis=1, keepdims=True)
        rows = self._finite_rows(np.where(complete, points, self.x[0]))
        rows[np.flatnonzero(~complete)] = np.nan
        return rows

    def _finite_rows(self, points: Floats) -> Floats:
        rows = self.fits.rows(points)
        if self.groups.weights is not None:
            rows *= self.groups.weights
        return rows

    def interval(self) -> tuple[float, float]:
        x = with_weight(self.x, self.weights)
        return float(x.min()), float(x.max())

    def predict(self, points: Floats) -> Floats:
        if points is self.x:
            return self.fitted.copy()
        return np.array(evaluate(self.fits, self.y, points)[0])

    def variances(self, points: Floats, noise: Floats) -> Floats:
        noise = self.groups.weigh(noise)  # ℓ² holds the weight twice; `totals` gives the other
        scale = noise.item(noise.argmax()) or 1.0
        totals = self.groups.totals(noise / scale)
        if points is self.x and (self.weights is None or self.weights.all()):
            return self.groups.spread(self.fits.variances(self.groups.x, totals)) * scale
        return in_order(lambda ordered: self.fits.variances(ordered, totals), points) * scale

    def leverages(self) -> Floats:
        return self.groups.weigh(self.groups.spread(self._leverages))

    def smooth(self, values: Floats) -> Floats:
        return at_observations(self.fits, self.x, values, evaluate(self.fits, values, None)[0])

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        if isinstance(self.fits, LocalFits) and points.shape[1] == 1:
            return self.fits.correlations(points, self.groups.weigh(noise))
        return super().correlations(points, noise)

    def distinct_rows(self, points: Floats) -> int:
        return super().distinct_rows(self.fits.labels(points))

    def derivative(self, order: int) -> Smoother:
        if order > (0 if isinstance(self.fits, BinMeans) else self.fits.deg):
            raise TypeError(
                f"'fit' has no derivative of order {order}; use local_polynomial(deg={order})"
            )
        view = Derivative(self, order) if order else self
        view.continuous = self.continuous
        return view

    def derivative_rows(self, points: Floats, order: int) -> Floats:
        assert isinstance(self.fits, LocalFits)
        complete = np.isfinite(points)
        rows = self.fits.direct_rows(np.where(complete, points, self.x[0]), (0,) * order)
        rows[~complete[:, 0]] = np.nan
        return self.groups.weigh(rows.take(self.groups.member, axis=1, mode="clip"))

    def derivative_values(self, points: Floats, order: int) -> Floats:
        return np.array(evaluate(self.fits, self.y, points, (0,) * order)[0])
