"""Local polynomial fits: from power sums on a line, and directly where those cannot be trusted."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core.sums.line import LineSums
from nprpy._core.sums.shapes import Shape
from nprpy._core.types import Bools, Floats
from nprpy._smooth.exact.direct import FIT, INFLUENCE, PRODUCT, VARIANCE, fit_directly
from nprpy._smooth.exact.groups import Groups

#: A larger ‖ℓ(x)‖ draws a warning.
LARGEST_NORM = 3.0

# A result that is a smaller share than this of what cancelled to give it has too few digits.
_TRUSTED_SHARE = 1e-6


class LocalFits(NamedTuple):
    """The local polynomials of one design, bandwidth, kernel and degree.

    Points are finite, and sorted if they have one column. Values are totals by group.
    """

    groups: Groups
    h: float
    shape: Shape
    deg: int

    @property
    def continuous(self) -> bool:
        return self.shape.name != "boxcar"

    def fit(self, points: Floats, responses: Floats, derivative: tuple[int, ...] = ()) -> Floats:
        """Two rows: the fit, and the leverage that an observation there has.

        The leverage is also a bound on ‖ℓ(x)‖². Above `LARGEST_NORM` squared, which happens only
        away from the data, the second row is ‖ℓ(x)‖² itself.
        """
        out, trusted = np.empty((2, len(points))), np.zeros(len(points), dtype=bool)
        if points.shape[1] == 1 and len(points):
            sums, order = self._sums(self.groups.counts, responses), len(derivative)
            responses = sums.values[1]  # the same numbers, held only once

            def use(part: slice) -> None:
                (moments, weighted), gross = sums.at(points[part, 0])
                solution, trusted[part] = _solve_normal_equations(moments, gross, order)
                out[0, part] = _dot(solution, weighted)
                out[1, part] = solution[0]
                for factor in range(1, order + 1):
                    out[0, part] *= factor / self.h
                if not order:
                    trusted[part] &= solution[0] <= LARGEST_NORM**2

            sums.each_batch(points[:, 0], use)
        if not trusted.all():
            rest = np.flatnonzero(~trusted)
            direct = fit_directly(
                *self, points[rest], responses, self.groups.counts, derivative=derivative
            )
            large = direct[:, INFLUENCE] > LARGEST_NORM**2
            out[0, rest] = direct[:, FIT]
            out[1, rest] = np.where(large, direct[:, VARIANCE], direct[:, INFLUENCE])
        return out

    def variances(self, points: Floats, noise: Floats) -> Floats:
        """Σ noise·ℓ(x)²."""
        out, trusted = np.empty(len(points)), np.zeros(len(points), dtype=bool)
        if points.shape[1] == 1 and len(points):
            sums, profile, powers = self._sums(self.groups.counts), self.shape.profile, 2 * self.deg
            # The square of a Gaussian is a narrower Gaussian.
            narrowing = math.sqrt(0.5) if profile is None else 1.0
            squared = None if profile is None else np.convolve(profile, profile)
            squares = LineSums(sums.x, noise[None, :], self.h * narrowing, squared, powers + 1)
            rescale = narrowing ** np.arange(powers + 1.0)[:, None]

            def use(part: slice) -> None:
                (moments,), gross = sums.at(points[part, 0])
                solution, trusted[part] = _solve_normal_equations(moments, gross, 0)
                (moments,), gross = squares.at(points[part, 0])
                moments *= rescale
                products = [_dot(solution, moments[k:]) for k in range(len(solution))]
                out[part] = _dot(solution, products)
                cancelled = _dot([value * value for value in solution], gross * rescale[::2])
                trusted[part] &= out[part] > _TRUSTED_SHARE * cancelled

            squares.each_batch(points[:, 0], use)
        if not trusted.all():
            rest = np.flatnonzero(~trusted)
            out[rest] = fit_directly(*self, points[rest], noise, noise)[:, VARIANCE]
        return out

    def rows(self, points: Floats) -> Floats:
        """The weight of an observation of each group, a row per point."""
        counts = self.groups.counts
        rows = np.zeros((len(points), len(counts)))
        rows[np.isnan(fit_directly(*self, points, counts, counts, rows=rows)[:, FIT])] = np.nan
        return rows

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        """That of the estimate at each point with the next, to about five digits for large data.

        Unlike elsewhere, `noise` has a value per observation.
        """
        coarse = self._replace(groups=self.groups.coarsened(self.h))
        totals = coarse.groups.totals(noise)
        direct = fit_directly(*coarse, points, totals, totals, products=True)
        deviations = np.sqrt(direct[:, VARIANCE])
        with np.errstate(invalid="ignore", divide="ignore"):
            return direct[1:, PRODUCT] / deviations[1:] / deviations[:-1]

    def labels(self, points: Floats) -> Floats:
        """Rows that are equal only if the points have the same ℓ(x)."""
        if self.deg > 0 or self.continuous or points.shape[1] > 1:
            return points
        return _window_ends(self.groups.raw[0], points[:, 0], self.h)

    def _sums(self, *values: Floats) -> LineSums:
        x = self.groups.raw[0]
        return LineSums(x, np.array(values), self.h, self.shape.profile, 2 * self.deg + 1)


def _dot(left: list[Floats], right: Floats | list[Floats]) -> Floats:
    total = left[0] * right[0]
    for k in range(1, len(left)):
        total += left[k] * right[k]
    return total


def _solve_normal_equations(
    moments: Floats, gross: Floats, wanted: int
) -> tuple[list[Floats], Bools]:
    """Column `wanted` of the inverse of each point's moment matrix, and whether it is accurate."""
    p = len(gross)
    upper = [[moments[j + k] for k in range(p)] for j in range(p)]
    right = [np.full(moments.shape[1], float(k == wanted)) for k in range(p)]
    trusted = np.ones(moments.shape[1], dtype=bool)
    for k in range(p):
        trusted &= upper[k][k] > _TRUSTED_SHARE * gross[k]
        for j in range(k + 1, p):
            factor = upper[k][j] / upper[k][k]
            right[j] -= factor * right[k]
            for column in range(j, p):
                upper[j][column] = upper[j][column] - factor * upper[k][column]
    for k in reversed(range(p)):
        for j in range(k + 1, p):
            right[k] -= upper[k][j] * right[j]
        right[k] /= upper[k][k]
    return right, trusted


def _window_ends(x: Floats, points: Floats, h: float) -> Floats:
    """The positions in sorted `x` at which each window, abs(x − point) < h, starts and stops."""
    padded, ends = np.concatenate([[-np.inf], x, [np.inf]]), []
    for gap in (np.nextafter(-h, 0), h):
        end = x.searchsorted(points + gap)
        # point + gap is rounded, but the kernels compare x − point.
        end -= padded[end] - points >= gap
        ends.append(end + (padded[end + 1] - points < gap))
    return np.column_stack(ends).astype(np.float64)
