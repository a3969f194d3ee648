"""A loess fit, with its statistics and the methods behind the generics."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._base.missing import NaAction, incomplete_rows, na_pass, na_rule
from nprpy._core import checks
from nprpy._core.attributes import grid_shaped
from nprpy._core.coerce import column_names, is_frame, require_same_times
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.tables import Anova
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.design import numeric_predictors
from nprpy._formula.frame import Terms
from nprpy._formula.rows import Rows
from nprpy._formula.update import Arguments
from nprpy._graphics.estimates import Par, add_curve, plot_estimate
from nprpy._numerics.elementary import norm
from nprpy._smooth.loess import report
from nprpy._smooth.loess.model import LoessCoordinates, LoessParameters
from nprpy._smooth.loess.surface import (
    DirectLoess,
    InterpolatedLoess,
    Surface,
    approximate_deltas,
    approximate_trace,
    pseudo_residuals,
)
from nprpy._smooth.loess.tree_kernels import AXIS

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def where_reachable(
    coordinates: LoessCoordinates, function: Callable[[Floats], Floats], x: Floats
) -> Floats:
    """`function` of the scaled rows of `x`, and NaN where the surface has no value."""
    points, inside = coordinates.points(x)
    if inside is None:
        return function(points)
    values = function(points.compress(inside, axis=0))
    result = np.full((len(points), *values.shape[1:]), np.nan)
    result[inside] = values
    return result


class LoessSmoother(Smoother):
    """A least-squares fit as a linear smoother. All but `rows` takes memory linear in n."""

    def __init__(
        self,
        x: Floats,
        coordinates: LoessCoordinates,
        surface: Surface,
        weights: Floats | None,
        read_points: Callable[[Data], Floats],
    ) -> None:
        y, fitted = coordinates.unsorted(surface.y), coordinates.unsorted(surface.fitted())
        super().__init__(x, y, fitted, weights)
        self.coordinates, self.surface, self.read_points = coordinates, surface, read_points

    def points(self, newdata: Data) -> Floats:
        return self.read_points(newdata)

    def rows(self, points: Floats) -> Floats:
        rows = np.empty((len(points), len(self.y)))
        rows[:, self.coordinates.order] = self._at(self.surface.rows, points)
        return rows

    def predict(self, points: Floats) -> Floats:
        return self._at(self.surface.values, points)

    def variances(self, points: Floats, noise: Floats) -> Floats:
        noise = noise[self.coordinates.order]
        return self._at(lambda inside: self.surface.variances(inside, noise), points)

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        scaled, inside = self.coordinates.points(points)
        found = None
        if isinstance(self.surface, InterpolatedLoess) and inside is None:
            found = self.surface.correlations(scaled, self.coordinates.sorted(noise))
        return super().correlations(points, noise) if found is None else found

    def leverages(self) -> Floats:
        return self.coordinates.unsorted(self.surface.leverages())

    def smooth(self, values: Floats) -> Floats:
        refit = self.surface.refit(values[self.coordinates.order], self.surface.weights)
        return self.coordinates.unsorted(refit.fitted())

    def _at(self, function: Callable[[Floats], Floats], points: Floats) -> Floats:
        return where_reachable(self.coordinates, function, points)


class LoessPrediction(Result):
    """Predictions with their standard errors."""

    _r_names = ("fit", "se.fit", "residual.scale", "df")

    fit: Floats
    se_fit: Floats
    residual_scale: float
    df: float

    @property
    def se(self) -> Floats:
        return self.se_fit


class LoessCuts(Result):
    """The k-d tree, breadth first, in units of the divisors and with parametric axes last."""

    #: The axis of each cell's cut, from 1; 0 for a leaf.
    a: Ints
    #: Where it is cut.
    xi: Floats
    #: The lower and then the upper corner of the whole box.
    vert: Floats


class Loess(Result):
    """A loess fit, with the fields of R's. The statistics are computed when first read."""

    _r_names = (
        *("n", "fitted", "residuals", "enp", "s", "one.delta", "two.delta", "trace.hat"),
        *("divisor", "robust", "pars", "kd", "call", "terms", "xnames", "x", "y", "weights"),
    )

    fitted: Floats
    divisor: Floats
    pars: LoessParameters
    call: str
    terms: Terms
    xnames: tuple[str, ...]
    x: Floats
    y: Floats
    _weights: Floats | None
    _coordinates: LoessCoordinates
    #: The least-squares surface, and the last robust one, which may be the same.
    _plain: Surface
    _final: Surface
    #: In the surface's order.
    _robust: Floats | None
    _rows: Rows
    _arguments: Arguments

    @property
    def n(self) -> int:
        return len(self.y)

    @lazy_field
    def residuals(self) -> Floats:
        return self.y - self.fitted

    @lazy_field
    def weights(self) -> Floats:
        return np.ones(self.n) if self._weights is None else self._weights

    @lazy_field
    def robust(self) -> Floats:
        """The robustness weights of the last fit."""
        return np.ones(self.n) if self._robust is None else self._coordinates.unsorted(self._robust)

    @lazy_field
    def trace_hat(self) -> float:
        pars, design = self.pars, self._plain.design
        if pars.statistics == "none":
            return math.nan
        if pars.trace_hat == "approximate":
            return approximate_trace(design.k, len(design.x), pars.span)
        return float(self._plain.leverages().sum())

    @lazy_field
    def _approximate_deltas(self) -> tuple[float, float]:
        if self.pars.statistics == "none":
            return math.nan, math.nan
        k, d = self._plain.design.k, len(self.xnames)
        return approximate_deltas(self.n, k, d, self.trace_hat)

    @lazy_field
    def one_delta(self) -> float:
        """The trace of (I − L)(I − L)ᵀ."""
        if self.pars.statistics != "exact":
            return self._approximate_deltas[0]
        squares = self._plain.variances(self._plain.observations(), np.ones(self.n))
        return self.n - 2 * self.trace_hat + float(squares.sum())

    @lazy_field
    def two_delta(self) -> float:
        """The trace of the square of (I − L)(I − L)ᵀ."""
        is_exact = self.pars.statistics == "exact"
        return self._plain.two_delta() if is_exact else self._approximate_deltas[1]

    @property
    def enp(self) -> float:
        """The equivalent number of parameters."""
        return self.one_delta + 2 * self.trace_hat - self.n

    @lazy_field
    def s(self) -> float:
        """The residual standard error, or for a robust fit that of its pseudo-values."""
        if not self.one_delta > 0:
            return math.nan
        if self._robust is None:
            residuals, weights = self.residuals, self._weights
        else:
            fitted = self.fitted[self._coordinates.order]
            residuals = pseudo_residuals(self._plain, fitted, self._robust)
            weights = None if self._weights is None else self._coordinates.sorted(self._weights)
        weighted = residuals if weights is None else residuals * np.sqrt(weights)
        return math.sqrt(1 / self.one_delta) * norm(weighted)

    @lazy_field
    def kd(self) -> LoessCuts | None:
        if isinstance(self._plain, DirectLoess):
            return None
        tree, units = (
            self._plain.tree,
            self._coordinates.scales / self.divisor[self._coordinates.axes],
        )
        axes = tree.links[:, AXIS]
        box = tree.positions[tree.corners[0, [0, -1]]] * units
        return LoessCuts(a=axes + 1, xi=tree.cuts * units[axes], vert=box.ravel())

    def _fitted(self) -> Floats:
        return np.array(self._rows.pad(self.fitted))

    def _residuals(self) -> Floats:
        return np.array(self._rows.pad(self.residuals))

    @r_call("stats::predict.loess", aliases={"se_fit": "se"}, refuses={"data": "write newdata="})
    def _predict(
        self, newdata: Data | None = None, se: bool = False, na_action: NaAction = na_pass
    ) -> Floats | LoessPrediction:
        """The surface at new points, or at the observations.

        Parameters
        ----------
        newdata : DataFrame, dict or array_like, optional
            A frame of the formula's variables, or a vector or matrix of the predictors themselves.
            On an `expand_grid` the result has the grid's shape. An interpolated surface gives NaN
            outside the range of the data.
        se : bool
            Whether to return `fit`, `se_fit`, `residual_scale` and `df`.
        na_action : callable or str
            By default a row with a missing value gives NaN.
        """
        wants_errors = checks.flag(se, "se")
        if newdata is None and not wants_errors:
            return self._fitted()
        x, coordinates = self.x if newdata is None else self._new_points(newdata), self._coordinates
        if (rule := na_rule(na_action)) == "fail":
            checks.require_finite(x, "newdata", "inf")
        elif rule == "omit":
            x = x[~incomplete_rows(x)]
        fit = self.fitted if newdata is None else grid_shaped(self._values(x), newdata)
        if not wants_errors:
            return fit
        # R counts the robustness weights in the errors on the direct surface only.
        surface = self._final if isinstance(self._final, DirectLoess) else self._plain
        weights = (
            coordinates.sorted(self._weights) if self._weights is not None else self._plain.weights
        )
        noise = np.divide(1.0, weights, np.zeros(self.n), where=weights > 0)
        variances = where_reachable(coordinates, lambda at: surface.variances(at, noise), x)
        return LoessPrediction(
            fit=fit,
            se_fit=grid_shaped(self.s * np.sqrt(variances), newdata),
            residual_scale=self.s,
            df=self.one_delta**2 / self.two_delta if self.two_delta else math.nan,
        )

    def _values(self, x: Floats) -> Floats:
        return where_reachable(self._coordinates, self._final.values, x)

    def _new_points(self, newdata: Data) -> Floats:
        if is_frame(newdata) or isinstance(newdata, Mapping):
            return numeric_predictors(self.terms.new_frame(newdata, allow_inf=True)).x
        require_same_times(self.terms.time_unit, newdata, "newdata")
        x, d = checks.numeric_matrix(newdata, "newdata", allow="any"), len(self.xnames)
        if x.shape[1] != d:
            raise ValueError(f"'newdata' must have a column for each of {', '.join(self.xnames)}")
        names = column_names(newdata) or ()
        return x[:, [names.index(n) for n in self.xnames]] if set(names) == set(self.xnames) else x

    def _smoother(self) -> LoessSmoother:
        if self._robust is not None:
            raise TypeError('a loess fit with family="symmetric" is not linear in the response')
        return LoessSmoother(
            self.x, self._coordinates, self._plain, self._weights, self._new_points
        )

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the data and the curve, or contours for two predictors, with `plot`'s arguments."""
        labels = (*self.xnames, self.terms.response.name if self.terms.response else "")
        plot_estimate(self._values, self.x, self.y, labels, ax, pars)

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the curve to a plot, with the arguments of `lines`."""
        add_curve(self._values, self.x, ax, pars)

    def _update(self, formula: str | None = None, **changes: Any) -> "Loess":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        from nprpy._smooth.loess.api import loess

        return self._arguments.refit(loess, self.terms, formula, changes)

    def _anova(self, *others: "Loess") -> Anova:
        """Approximate F tests of each fit against the one before it."""
        if not others:
            raise ValueError("anova() of a loess fit needs another one to compare it with")
        for fit in others:
            if type(fit) is not type(self):
                raise TypeError(f"anova() cannot compare a loess fit with a {type(fit).__name__}")
            if not np.array_equal(fit.y, self.y):
                raise ValueError("anova() compares fits to the same response on the same rows only")
        fits = (self, *others)
        statistics = np.array([(fit.enp, fit.s, fit.one_delta, fit.two_delta) for fit in fits])
        return report.compare([fit.call for fit in fits], statistics)

    def _summary(self) -> "LoessSummary":
        return LoessSummary(**self._state())

    def _report(self) -> str:
        return report.fit_text(self.call, self.n, self.enp, self.s, self.pars)


class LoessSummary(Loess):
    """A loess fit that also prints its trace and settings."""

    def _report(self) -> str:
        return f"{super()._report()}\n{report.settings_text(self.trace_hat, self.pars)}"
