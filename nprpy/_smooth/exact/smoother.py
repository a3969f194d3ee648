"""The exact smoothers, as the inference functions see them."""

from collections.abc import Callable

import numpy as np

from nprpy._core.checks import all_finite
from nprpy._core.messages import warn
from nprpy._core.smoother import Smoother
from nprpy._core.sums.points import in_order
from nprpy._core.types import Data, Floats
from nprpy._smooth.exact.bins import BinMeans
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
    level = float(np.add.reduce(y)) / len(y)  # a large common level would swamp the sums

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
    if not derivative and (count := np.count_nonzero(out[1] > LARGEST_NORM**2)):
        warn(
            f"the fit is unstable at {count} of {len(failed)} points, where ‖ℓ(x)‖ exceeds "
            f"{LARGEST_NORM:g}: it extrapolates across a gap or beyond the data"
        )
    return out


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
    ) -> None:
        super().__init__(x, y, fitted)
        self.fits, self.groups, self.continuous = fits, fits.groups, fits.continuous
        self._leverages, self._points = leverages, points

    def points(self, newdata: Data) -> Floats:
        return self._points(newdata)

    def rows(self, points: Floats) -> Floats:
        if all_finite(points):
            return self.fits.rows(points)
        complete = np.isfinite(points).all(axis=1, keepdims=True)
        rows = self.fits.rows(np.where(complete, points, self.x[0]))
        rows[np.flatnonzero(~complete)] = np.nan
        return rows

    def predict(self, points: Floats) -> Floats:
        if points is self.x:
            return self.fitted.copy()
        return np.array(evaluate(self.fits, self.y, points)[0])

    def variances(self, points: Floats, noise: Floats) -> Floats:
        scale = noise.item(noise.argmax()) or 1.0
        totals = self.groups.totals(noise / scale)
        if points is self.x:
            return self.groups.spread(self.fits.variances(self.groups.x, totals)) * scale
        return in_order(lambda ordered: self.fits.variances(ordered, totals), points) * scale

    def leverages(self) -> Floats:
        return self.groups.spread(self._leverages)

    def smooth(self, values: Floats) -> Floats:
        return self.groups.spread(evaluate(self.fits, values, None)[0])

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        if isinstance(self.fits, LocalFits) and points.shape[1] == 1:
            return self.fits.correlations(points, noise)
        return super().correlations(points, noise)

    def distinct_rows(self, points: Floats) -> int:
        return super().distinct_rows(self.fits.labels(points))

    def derivatives(self, points: Floats) -> tuple[Floats, Floats]:
        if isinstance(self.fits, BinMeans) or self.fits.deg < 2:
            raise TypeError("'fit' has no second derivative; use local_polynomial with deg >= 2")
        first, second = (evaluate(self.fits, self.y, points, (0,) * k)[0] for k in (1, 2))
        return first, second
