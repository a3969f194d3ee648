"""Local polynomial fits: from power sums on a line, and directly where those cannot be trusted."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import require_memory, require_time
from nprpy._core.threads import map_blocks
from nprpy._core.types import Bools, Floats, Ints
from nprpy._numerics.sorting import sort_with_order
from nprpy._numerics.sums.line import LineSums
from nprpy._numerics.sums.radial import mean_window
from nprpy._numerics.sums.settings import Shape, whiten
from nprpy._smooth.exact.groups import DistinctRows
from nprpy._smooth.exact.kernels import (
    add_fits,
    add_variances,
    direct_fits,
    line_products,
    line_rows,
    solve_sums,
)

#: The columns of the result of `fit_directly`.
FIT, INFLUENCE, VARIANCE, PRODUCT = range(4)

_NO_ROWS = np.empty((0, 0))
#: A larger ‖ℓ(x)‖ draws a warning.
LARGEST_NORM = 3.0


@functools.cache
def monomials(d: int, deg: int) -> tuple[list[tuple[int, ...]], Ints]:
    """Each term as the axes of its factors; and as an earlier term and one more axis."""
    factors = [
        axes
        for degree in range(deg + 1)
        for axes in itertools.combinations_with_replacement(range(d), degree)
    ]
    position = {axes: k for k, axes in enumerate(factors)}
    return factors, np.array([(position[axes[:-1]], axes[-1] if axes else 0) for axes in factors])


def fit_directly(
    groups: DistinctRows,
    h: float,
    shape: Shape,
    deg: int,
    points: Floats,
    responses: Floats,
    noise: Floats,
    *,
    derivative: tuple[int, ...] = (),
    products: bool = False,
    rows: Floats = _NO_ROWS,
) -> Floats:
    """The columns `FIT` to `VARIANCE` at each finite point, and on request `PRODUCT`.

    `responses` and `noise` are totals by group. `derivative` lists the axes to differentiate along,
    in order. `rows`, which starts as zeros, gets the weight of an observation of each group.
    """
    (d, n), m = groups.raw.shape, len(points)
    factors, terms = monomials(d, deg)
    p, wanted = len(terms), factors.index(derivative)
    measured = whiten(points, groups.H, groups.origin)
    cost = 300 + mean_window(groups.columns[0], measured, h * shape.reach) * (3 + d + p * p / 4)
    what = f"{m:,} local fits to {n:,} points"
    require_time(5 * cost * m, what, "use fewer points, a smaller 'h' or a lower 'deg'")
    require_memory(2.0 * (p + 6) * n, what, "use a lower 'deg'")

    reach = np.full(d, h) if groups.H is None else np.sqrt(groups.H.diagonal())
    spans = groups.raw[:, -1] - groups.raw[:, 0] if d == 1 else np.ptp(groups.raw, axis=1)
    units = np.where(spans > 0, np.minimum(reach, spans), reach)
    values = np.array([groups.counts, responses, noise])
    disparity = 1.0 if groups.weights is None else groups.counts.max() / groups.counts.min()
    out = np.empty((m, 4 if products else 3))

    def block(start: int, stop: int) -> None:
        first = max(start - 1, 0) if products else start
        part = np.empty((stop - first, out.shape[1]))
        work = np.zeros((p + 5, max(n, p)))
        direct_fits(
            groups.raw,
            groups.columns,
            values,
            points[first:stop],
            measured[first:stop],
            h,
            shape.code,
            disparity,
            units,
            terms,
            wanted,
            part,
            rows[first:stop],
            np.empty(n, dtype=np.int64),
            work,
            np.empty((2, p)),
        )
        out[start:stop] = part[start - first :]

    map_blocks(block, m, cost_each=cost)
    for axis in set(derivative):
        for order in range(1, derivative.count(axis) + 1):
            out[:, FIT] *= order / units[axis]
            rows *= order / units[axis]
    return out


class LocalFits(NamedTuple):
    """The local polynomials of one design, bandwidth, kernel and degree.

    Points are finite, and sorted if they have one column. Values are totals by group.
    """

    groups: DistinctRows
    h: float
    shape: Shape
    deg: int

    @property
    def continuous(self) -> bool:
        return self.shape.name != "boxcar"

    def fit(self, points: Floats, responses: Floats, derivative: tuple[int, ...] = ()) -> Floats:
        """Two rows: the fit, and the leverage that an observation there has.

        The leverage is also a bound on ‖ℓ(x)‖². Above `LARGEST_NORM` squared, which happens only
        away from the data, the second row is ‖ℓ(x)‖² itself. With weights it is always the
        leverage at a weight of 1.
        """
        largest = LARGEST_NORM**2 if self.groups.weights is None else math.inf
        out, trusted = np.zeros((2, len(points))), np.zeros(len(points), dtype=bool)
        if points.shape[1] == 1 and len(points):
            sums, order = self._sums(self.groups.counts, responses), len(derivative)
            responses = sums.values[1]  # the same numbers, held only once

            def use(part: slice) -> None:
                values, gross = sums.at(points[part, 0])
                solution = _solve(values[0], gross, order, trusted[part])
                add_fits(solution, values[1], out[0, part])
                out[1, part] = solution[0]
                for factor in range(1, order + 1):
                    out[0, part] *= factor / self.h
                if not order:
                    trusted[part] &= solution[0] <= largest

            sums.each_batch(points[:, 0], use)
        if np.count_nonzero(trusted) < len(points):
            rest = np.flatnonzero(~trusted)
            direct = fit_directly(
                *self, points[rest], responses, self.groups.counts, derivative=derivative
            )
            large = direct[:, INFLUENCE] > largest
            out[0, rest] = direct[:, FIT]
            out[1, rest] = np.where(large, direct[:, VARIANCE], direct[:, INFLUENCE])
        return out

    def variances(self, points: Floats, noise: Floats) -> Floats:
        """Σ noise·ℓ(x)²."""
        out, trusted = np.zeros(len(points)), np.zeros(len(points), dtype=bool)
        if points.shape[1] == 1 and len(points):
            sums, profile = self._sums(self.groups.counts), self.shape.profile
            # The square of a Gaussian is a narrower Gaussian.
            unit = math.sqrt(0.5) if profile is None else 1.0
            squared = None if profile is None else np.convolve(profile, profile)
            squares = LineSums(sums.x, noise[None, :], self.h * unit, squared, sums.powers)

            def use(part: slice) -> None:
                values, gross = sums.at(points[part, 0])
                solution = _solve(values[0], gross, 0, trusted[part])
                values, gross = squares.at(points[part, 0])
                work = np.zeros((len(solution) + 1, solution.shape[1]))
                add_variances(solution, values[0], gross, unit, work, out[part], trusted[part])

            squares.each_batch(points[:, 0], use)
        if np.count_nonzero(trusted) < len(points):
            rest = np.flatnonzero(~trusted)
            out[rest] = fit_directly(*self, points[rest], noise, noise)[:, VARIANCE]
        return out

    def rows(self, points: Floats) -> Floats:
        """ℓ(x) over the observations' weights, a row per point, which may be in any order."""
        groups, (solutions, rest) = self.groups, self._solutions(points)
        rows = np.empty((len(points), len(groups.member)))
        if len(rest) < len(points):
            x, at = groups.spread(groups.raw[0]), points[:, 0].copy()

            def fill(a: int, b: int) -> None:
                work = np.empty((2, len(x)))
                line_rows(x, at[a:b], *self._window, solutions[a:b], work, rows[a:b])

            map_blocks(fill, len(at), cost_each=4.0 * len(x))
        if len(rest):
            for position, row in zip(rest.tolist(), self.direct_rows(points[rest]), strict=True):
                row.take(groups.member, out=rows[position], mode="clip")
        return rows

    def direct_rows(self, points: Floats, derivative: tuple[int, ...] = ()) -> Floats:
        """`rows` of the fit or a derivative, with a column for each group."""
        counts, rows = self.groups.counts, np.zeros((len(points), len(self.groups.counts)))
        fits = fit_directly(*self, points, counts, counts, derivative=derivative, rows=rows)
        rows[np.isnan(fits[:, FIT])] = np.nan
        return rows

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        """That of the estimate at each point with the next, to about five digits for large data.

        Unlike elsewhere, `noise` has a value per observation.
        """
        coarse = self._replace(groups=self.groups.coarsened(self.h))
        variances, products = coarse._products(points, coarse.groups.totals(noise)).T
        deviations = np.sqrt(variances)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(products[1:] / deviations[1:] / deviations[:-1])

    def _products(self, points: Floats, noise: Floats) -> Floats:
        """On a line, the columns `VARIANCE` and `PRODUCT` of `fit_directly`."""
        solutions, rest = self._solutions(points)
        if len(rest):
            return fit_directly(*self, points, noise, noise, products=True)[:, [VARIANCE, PRODUCT]]
        x, at = self.groups.raw[0], points[:, 0].copy()

        def block(start: int, stop: int) -> Floats:
            part = slice(max(start - 1, 0), stop)
            work, out = np.zeros((4, len(x))), np.empty((stop - part.start, 2))
            line_products(x, noise, at[part], *self._window, solutions[part], work, out)
            return out[start - part.start :]

        cost = 100 + 4 * len(x) * min(2 * self.h * self.shape.reach / (x[-1] - x[0] + self.h), 1)
        return np.concatenate(map_blocks(block, len(at), cost_each=cost))

    @property
    def _window(self) -> tuple[float, int, float]:
        return self.h, self.shape.code, self.h * self.shape.reach

    def _solutions(self, points: Floats) -> tuple[Floats, Ints]:
        """A row per point with its polynomial; and the points that must be fitted directly."""
        if points.shape[1] > 1 or not len(points):
            return np.empty((0, 0)), np.arange(len(points))
        (at, order), sums = sort_with_order(points[:, 0].copy()), self._sums(self.groups.counts)
        solutions, trusted = np.empty((len(at), self.deg + 1)), np.empty(len(at), dtype=bool)

        def use(part: slice) -> None:
            values, gross = sums.at(at[part])
            solutions[order[part]] = _solve(values[0], gross, 0, trusted[part]).T

        sums.each_batch(at, use)
        return solutions, order[~trusted]

    def labels(self, points: Floats) -> Floats:
        """Rows that are equal only if the points have the same ℓ(x)."""
        if self.deg > 0 or self.continuous or points.shape[1] > 1:
            return points
        return _window_ends(self.groups.raw[0], points[:, 0], self.h)

    def _sums(self, *values: Floats) -> LineSums:
        x = self.groups.raw[0]
        return LineSums(x, np.array(values), self.h, self.shape.profile, 2 * self.deg + 1)


def _solve(moments: Floats, gross: Floats, wanted: int, trusted: Bools) -> Floats:
    """Column `wanted` of the inverse of each point's moment matrix. It fills `trusted` too."""
    solution = np.zeros(gross.shape)
    solve_sums(moments, gross, wanted, np.empty((len(gross), *gross.shape)), solution, trusted)
    return solution


def _window_ends(x: Floats, points: Floats, h: float) -> Floats:
    """The positions in sorted `x` at which each window, abs(x − point) < h, starts and stops."""
    padded, ends = np.concatenate([[-np.inf], x, [np.inf]]), []
    for gap in (np.nextafter(-h, 0), h):
        end = x.searchsorted(points + gap)
        # point + gap is rounded, but the kernels compare x − point.
        end -= padded[end] - points >= gap
        ends.append(end + (padded[end + 1] - points < gap))
    return np.column_stack(ends).astype(np.float64)
