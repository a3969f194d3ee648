"""The smooth terms `s` and `lo`: in a formula, while they are fitted, and afterwards."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from nprpy._additive.kernels import group_rounded, orthonormal_line, remove_projection
from nprpy._additive.mgcv import NOT_MGCV, not_mgcv
from nprpy._core import checks
from nprpy._core.attributes import Term, with_attributes
from nprpy._core.coerce import to_column
from nprpy._core.messages import warn
from nprpy._core.result import Record
from nprpy._core.signature import r_call
from nprpy._core.types import Bools, Data, Floats, Ints
from nprpy._formula.variable import Variable, to_classes, with_levels
from nprpy._linear.fitting import least_squares
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.optimise import minimise
from nprpy._numerics.sorting import sort_with_order
from nprpy._smooth.loess.local import LoessFits
from nprpy._smooth.loess.model import LoessCoordinates, LoessParameters, fit_surface
from nprpy._smooth.loess.surface import InterpolatedLoess
from nprpy._spline.design import bsplines
from nprpy._spline.penalised import (
    SplineSpace,
    SplineSystem,
    WeightedSpline,
    default_knot_count,
)

_MOST_LO_VARIABLES = 4
# Past this multiple of its range, six digits of x would tell fewer than a thousand values apart.
_FAR_FROM_ZERO = 1e-3
# A cubic stands in for the local fit while within this share of the range of the surface.
_CUBIC_ERROR = 0.1
# R's gam holds the 1/3 of the penalty's integral as 0.333 in single precision.
_THIRD = float(np.float32(0.333))


@not_mgcv("k", "bs", "by", "fx", "m", "sp", "id", "xt", "pc")
@r_call("gam::s")
def s(
    x: Data,
    df: float | None = None,
    spar: float | None = None,
    *,
    levels: Sequence[Any] | None = None,
) -> Floats:
    """A smoothing-spline term of `gam`, as R's ``s``.

    Parameters
    ----------
    x : array_like
        Numbers with at least four distinct values, or an ordered factor, which counts as its codes.
    df : float, default 4
        The degrees of freedom, the constant apart: 1 is a straight line.
    spar : float, optional
        The smoothing parameter in place of `df`. It is irrelevant beside a `df` other than 0.
    levels : sequence, optional
        The levels by which to code a factor. A fit passes its own when it predicts.

    Returns
    -------
    ndarray
        `x` itself, which is the term's linear part, with the settings attached.

    Examples
    --------
    >>> from nprpy import data, gam
    >>> gam("accel ~ s(times, df=10)", data=data("mcycle")).nl_df.round(2)
    s(times, df = 10)
                    9
    """
    column = to_column(x, "x")
    if levels is not None:
        given = Variable("x", column, "factor")
        column = with_levels(
            given, checks.entries(levels, "levels"), True, unknown_is_missing=False
        ).values
    replay = {}
    if isinstance(column, pd.Categorical) and column.ordered:
        replay = {"levels": column.categories.tolist()}
        column = np.where(column.codes < 0, np.nan, column.codes + 1.0)
    elif column.dtype.kind not in "fiub":
        to_classes(column, "x")  # shows the cell, if the text should have been numbers
        raise TypeError("s() smooths numbers or an ordered factor, not an unordered factor or text")
    if isinstance(df, np.ndarray | pd.Series) and df.size > 1:
        raise ValueError(f"'df' must be one number; lo() smooths several variables. {NOT_MGCV}")
    target = checks.number(4 * (spar is None) if df is None else df, "df", at_least=0)
    settings = {"df": max(target, 1.0), "spar": None}
    if target == 0:
        settings = {"df": None, "spar": checks.number(1 if spar is None else spar, "spar")}
    term = Term(kind="s", settings=settings, replay=replay, data_arguments=1)
    return with_attributes(checks.numeric_vector(column, "x", allow="any"), {}, term)


@r_call("gam::lo")
def lo(*variables: Data, span: float = 0.5, degree: int = 1) -> Floats:
    """A local-regression term of `gam`, as R's ``lo``.

    Parameters
    ----------
    *variables : array_like
        One to four numeric variables, as vectors or matrices. They are not scaled.
    span : float
        The fraction of the observations in each neighbourhood. With one variable and degree 1 it is
        a fraction of the distinct values.
    degree : {1, 2}

    Returns
    -------
    ndarray
        The polynomial of that degree in the variables, which is the term's parametric part, with
        the settings attached.

    Examples
    --------
    >>> from nprpy import lo
    >>> lo([1, 2, 3], degree=2)
    array([[1., 1.],
           [2., 4.],
           [3., 9.]])
    """
    settings: dict[str, Any] = {
        "span": checks.number(span, "span", above=0),
        "degree": checks.integer(degree, "degree", at_least=1, at_most=2),
    }
    blocks = {
        f"variable {j + 1} of lo()": checks.numeric_matrix(
            v, f"variable {j + 1} of lo()", allow="any"
        )
        for j, v in enumerate(variables)
    }
    columns = [column for block in blocks.values() for column in block.T]
    if not 1 <= (d := len(columns)) <= _MOST_LO_VARIABLES:
        raise ValueError(f"lo() takes 1 to 4 variables, but was given {d}")
    if len({len(block) for block in blocks.values()}) > 1:
        raise ValueError(
            "the variables of lo() have unequal lengths; write span= and degree= in full"
        )
    if settings["degree"] == 2:
        columns += [columns[a] * columns[b] for a, b in _products(d)]
    replay = {"degree": settings["degree"]}
    term = Term(kind="lo", settings=settings | {"d": d}, replay=replay, data_arguments=len(blocks))
    return with_attributes(np.column_stack(columns), {}, term)


def quadratic_suffixes(d: int) -> list[str]:
    """The names of the columns of a `lo` term of degree 2: the power of each variable."""
    factors = [*((j,) for j in range(d)), *_products(d)]
    return ["".join(str(column.count(j)) for j in range(d)) for column in factors]


def _products(d: int) -> list[tuple[int, int]]:
    """The squares and then the cross products, in R's order."""
    crossed = sorted(combinations(range(d), 2), key=lambda pair: -pair[0])
    return [*((j, j) for j in range(d)), *crossed]


class Groups(NamedTuple):
    """The rows whose x agree to six significant digits."""

    of_row: Ints
    #: The rounded values, increasing, as distances from `origin`.
    rounded: Floats
    origin: float


def group_values(x: Floats) -> Groups:
    """Merge the values that round alike; measured from the least, if they lie far from zero."""
    ordered, order = sort_with_order(x)
    low, high = ordered.item(0), ordered.item(-1)
    step = 10.0 ** (int(f"{max(-low, high):.15e}".partition("e")[2]) - 5)
    origin = low if step > _FAR_FROM_ZERO * (high - low) else 0.0
    of_row, rounded = np.empty(len(x), np.int64), np.empty(len(x))
    count = group_rounded(ordered, order, origin, of_row, rounded)
    return Groups(of_row, rounded[:count], origin)


class GamSmooth(Record):
    """The nonlinear part of a fitted term."""

    label: str
    #: Its place among the formula's terms.
    term: int
    #: The number of variables.
    dimension: int
    groups: Ints
    #: By group.
    values: Floats
    weights: Floats
    df: float


class Smoothing(ABC):
    """A term while it is fitted. It smooths one weighted mean per group of rows."""

    def __init__(self, label: str, groups: Ints, count: int) -> None:
        self.label, self.groups = label, groups
        #: The nonlinear part so far, and the weights, by group.
        self.values, self.weights = np.zeros(count), np.empty(count)

    def weigh(self, weights: Floats) -> None:
        """Take a weight per row."""
        self.weights = np.asarray(np.bincount(self.groups, weights, len(self.values)), np.float64)
        self._prepare()

    @abstractmethod
    def _prepare(self) -> None:
        """Do the work that depends on the weights alone."""

    @abstractmethod
    def nonlinear(self, means: Floats, *, searching: bool) -> Floats:
        """The smooth of the groups' means, less its parametric part. `means` may be overwritten."""


def _polynomial_variances(columns: Floats, weights: Floats, new: Floats) -> Floats:
    """The unscaled variance at the rows `new` of a regression on `columns` and a constant."""
    old, new = (np.column_stack([np.ones(len(x)), x]) for x in (columns, new))
    return least_squares(old, old[:, 0], weights).variances(new)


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

    def variances_at(self, x: Floats) -> Floats:
        """The same at new rows of the term's column."""
        unit, t = binary_unit(self.weights.max()), (x[:, 0] - self.low) / self.width
        weights, space = self.weights / unit, SplineSpace(self.points, self.knots, _THIRD)
        inverse = WeightedSpline(space, weights).system(self.lambda_).inverse()
        line = _polynomial_variances(self.points[:, None], weights, t[:, None])
        return np.asarray(space.basis.natural_at(t, 0).forms(inverse) - line) / unit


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


class GamLoess(GamSmooth):
    """A fitted `lo` term."""

    coordinates: LoessCoordinates
    #: The refit from which R predicts.
    surface: InterpolatedLoess
    #: Its parametric part: the intercept, then the slope of each of the term's columns.
    centre: Floats
    polynomial: Floats
    #: By group, the leverage of the nonlinear part divided by the weight.
    unit_leverages: Floats

    def at(self, columns: Floats) -> Floats:
        """The nonlinear part at new rows of the term's columns."""
        points, outside, direct = self._placed(columns)
        values = self.surface.values(points)
        if direct is not None:
            warn(f"{outside.sum()} rows of 'newdata' lie outside the data's range for {self.label}")
            # The last cubic soon swings away. It gives way to the local fit without a jump.
            local = direct.coefficients[:, 0]
            gap, allowed = values[outside] - local, _CUBIC_ERROR * np.ptp(self.surface.fitted())
            values[outside] = local + np.sign(gap) * np.minimum(
                abs(gap), 2 * allowed - abs(gap)
            ).clip(0)
        parametric = self.polynomial[0] + (columns - self.centre) @ self.polynomial[1:]
        return np.asarray(values - parametric)

    def _placed(self, columns: Floats) -> tuple[Floats, Bools, LoessFits | None]:
        """New rows as points, which of them are beyond the surface, and the local fits there."""
        points, _ = self.coordinates.points(columns[:, : self.dimension])
        surface, box = self.surface, self.surface.fits.centres
        outside = ((points < box.min(axis=0)) | (points > box.max(axis=0))).any(axis=1)
        if not outside.any():
            return points, outside, None
        design, beyond = surface.design, points[outside]
        fits = design.fit(surface.y, surface.weights, beyond, design.radii(beyond), slopes=False)
        return points, outside, fits

    def variances_at(self, columns: Floats) -> Floats:
        """`variances` at new rows: the leverage that an observation of weight 1 has there."""
        points, outside, direct = self._placed(columns)
        inside, leverages = np.flatnonzero(~outside), np.empty(len(points))
        inside = inside[points[inside, 0].argsort()]
        leverages[inside] = self.surface.unit_leverages(points[inside])
        if direct is not None:
            leverages[outside] = direct.solvers[:, 0, 0]
        old, degree = self.surface.observations(), 1 + (columns.shape[1] > self.dimension)
        known, new = (np.asarray(lo(x - old[0], degree=degree)) for x in (old, points))
        leverages -= _polynomial_variances(known, self.surface.weights, new)
        return np.asarray(leverages / self.weights.max())

    def variances(self) -> Floats:
        """The variance of each group's nonlinear part, for a dispersion of 1."""
        return self.unit_leverages


class LoessSmoothing(Smoothing):
    """A `lo` term while it is fitted. Its groups are the observations of its surface."""

    def __init__(self, label: str, x: Floats, span: float, degree: int, d: int) -> None:
        columns, merged = np.ascontiguousarray(x.T), None
        if x.ndim == 1:  # R merges the tied rows of a single column only, and keeps the last
            merged = group_values(x)
            last = np.zeros(len(merged.rounded), np.int64)
            np.maximum.at(last, merged.of_row, np.arange(len(x)))
            columns = x[last][None]
        m, none = columns.shape[1], np.zeros(d, dtype=bool)
        pars = LoessParameters(
            span=span,
            degree=degree,
            normalize=False,
            parametric=none,
            drop_square=none,
            surface="interpolate",
            cell=0.2,
            family="gaussian",
            trace_hat="exact",
            iterations=1,
            statistics="none",
        )
        try:
            self.coordinates, surface = fit_surface(
                columns[:d], np.zeros(m), None, np.ones(d), pars, slack=0
            )
        except ValueError as error:
            raise ValueError(f"in {label}, {error}") from None
        self.surface = cast(InterpolatedLoess, surface)
        if d > 2:  # the surface jumps at a cut, and R's gam takes the upper side, unlike its loess
            np.nextafter(self.surface.tree.cuts, -np.inf, out=self.surface.tree.cuts)
        groups = np.empty(m, np.int64)
        groups[self.coordinates.order] = np.arange(m)
        super().__init__(label, groups if merged is None else merged.of_row, m)
        self.centre = np.add.reduce(columns, axis=1) / m
        self.design = np.ones((len(columns) + 1, m))
        np.subtract(
            columns.take(self.coordinates.order, axis=1), self.centre[:, None], out=self.design[1:]
        )

    def _prepare(self) -> None:
        self.scaled = self.weights / self.weights.max()
        self.projection = least_squares(self.design.T, self.design[0], self.scaled)
        self.basis = np.ascontiguousarray(self.projection.whiten(self.design.T).T)
        self.effects = np.empty(len(self.basis))
        if np.count_nonzero(self.scaled != self.surface.weights):
            self.surface = self.surface.refit(self.surface.y, self.scaled)
        if not np.isfinite(self.surface.fits.coefficients).all():
            raise ValueError(
                f"in {self.label}, 'span' is too small: all the observations in a neighbourhood "
                "have 'weights' of 0"
            )
        self.smoother = self.surface.smoother()

    def nonlinear(self, means: Floats, *, searching: bool) -> Floats:
        smooth = self.smoother(means)
        remove_projection(self.basis, self.scaled, smooth, self.effects)
        return smooth

    def finish(self, means: Floats, term: int) -> GamLoess:
        """The fitted term, given the groups' final partial residuals."""
        self.nonlinear(means, searching=False)
        polynomial = np.zeros(len(self.design))
        polynomial[self.projection.kept] = self.projection.inverse_factor() @ self.effects
        leverages = self.surface.leverages() - self.scaled * np.square(self.basis).sum(axis=0)
        weights = self.weights
        return GamLoess(
            label=self.label,
            term=term,
            dimension=len(self.coordinates.axes),
            groups=self.groups,
            values=self.values,
            weights=weights,
            df=float(leverages.sum()),
            coordinates=self.coordinates,
            surface=self.surface.refit(means, self.scaled),
            centre=self.centre,
            polynomial=polynomial,
            unit_leverages=np.divide(leverages, weights, np.zeros(len(weights)), where=weights > 0),
        )
