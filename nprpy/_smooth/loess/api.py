"""`loess` and its result, which stand together because `update` calls `loess` again."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, incomplete_rows, na_omit, na_pass, na_rule
from nprpy._core import checks
from nprpy._core.attributes import grid_shaped
from nprpy._core.coerce import column_names, is_frame, require_same_times
from nprpy._core.printing import Code, call_text, in_data
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.tables import Anova
from nprpy._core.types import Bools, Data, Floats, Ints, OrNone
from nprpy._formula.design import Design, numeric_predictors
from nprpy._formula.frame import Terms, model_frame
from nprpy._formula.update import Arguments
from nprpy._formula.variable import Rows
from nprpy._graphics.estimates import add_curve, plot_estimate
from nprpy._graphics.parameters import Par
from nprpy._numerics.elementary import norm
from nprpy._smooth.loess import report
from nprpy._smooth.loess.model import (
    LoessControl,
    LoessCoordinates,
    LoessParameters,
    LoessSmoother,
    fit_surface,
    loess_parameters,
    merged_control,
    trimmed_sds,
    where_reachable,
)
from nprpy._smooth.loess.surface import (
    DirectLoess,
    Surface,
    approximate_deltas,
    approximate_trace,
    pseudo_residuals,
    robust_surface,
)
from nprpy._smooth.loess.tree_kernels import AXIS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PREDICTORS = 4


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

    def _as_frame(self) -> pd.DataFrame:
        """A row for each point; those of a grid are in the order of `expand_grid`."""
        fit, errors = np.ravel(self.fit, order="F"), np.ravel(self.se_fit, order="F")
        return pd.DataFrame({"fit": fit, "se_fit": errors})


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
    def kd(self) -> LoessCuts | OrNone:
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

    @overload
    def _predict(
        self, newdata: Data | None = None, se: Literal[False] = False, na_action: NaAction = ...
    ) -> Floats: ...
    @overload
    def _predict(
        self, newdata: Data | None = None, *, se: Literal[True], na_action: NaAction = ...
    ) -> LoessPrediction: ...
    @overload
    def _predict(
        self, newdata: Data | None = None, *, se_fit: Literal[True], na_action: NaAction = ...
    ) -> LoessPrediction: ...
    @r_call("stats::predict.loess", aliases={"se_fit": "se"}, refuses={"data": "write newdata="})  # type: ignore[misc]  # the alias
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
        plot_estimate(
            self._values,
            self.x,
            self.y,
            self._axis_labels(),
            ax,
            pars,
            per_day=self.terms.time_unit,
        )

    def _axis_labels(self) -> tuple[str, ...]:
        return *self.xnames, self.terms.response.name if self.terms.response else ""

    def _as_frame(self) -> pd.DataFrame:
        """A row for each observation used, in the caller's order."""
        return pd.DataFrame(
            np.column_stack([self.x, self.y, self.fitted, self.residuals]),
            columns=[*self._axis_labels(), "fitted", "residuals"],
        )

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the curve to a plot, with the arguments of `lines`."""
        add_curve(self._values, self.x, ax, pars, self.terms.time_unit)

    def _update(self, formula: str | None = None, **changes: Any) -> "Loess":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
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


@r_call("stats::loess", lacks={"iterTrace": False}, positions=("parametric", "drop_square"))
def loess(
    formula: str,
    data: Data | None = None,
    weights: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
    model: bool = False,
    span: float | None = None,
    enp_target: float | None = None,
    degree: int = 2,
    parametric: Data = False,
    drop_square: Data = False,
    normalize: bool = True,
    family: str = "gaussian",
    method: str = "loess",
    control: LoessControl | Mapping[str, Any] | None = None,
    *,
    surface: str | None = None,
    statistics: str | None = None,
    trace_hat: str | None = None,
    cell: float | None = None,
    iterations: int | None = None,
) -> Loess:
    """Local polynomial regression on one to four predictors, as R's ``loess``.

    Parameters
    ----------
    formula : str
        ``"y ~ a + b"`` and ``"y ~ a * b"`` are the same surface.
    data : DataFrame or dict, optional
    weights, subset : array_like or str, optional
        A string is evaluated in `data`.
    na_action : callable or str
    model : bool
        This only sizes R's storage. A fit always has the fields `x` and `y`.
    span : float, default 0.75
        The fraction of the observations in each neighbourhood. Above 1, the neighbourhood is all of
        them, widened by its square root.
    enp_target : float, optional
        In place of `span`, about how many equivalent parameters the fit should have.
    degree : {0, 1, 2}
    parametric, drop_square : str, list of str, positions or mask
        The predictors that do not count in distances, and those whose square is left out of a
        local quadratic. Positions count from 0.
    normalize : bool
        Whether several predictors are divided by their 10% trimmed standard deviations.
    family : {"gaussian", "symmetric"}
        Least squares, or Tukey's biweight.
    method : {"loess"}
    control : LoessControl or dict, optional
        From `loess_control`.
    surface, statistics, trace_hat, cell, iterations : optional
        The arguments of `loess_control`, in place of `control`.

    Returns
    -------
    Loess

    Notes
    -----
    On the default surface, the fit, its exact trace and its standard errors take time and memory
    linear in n after sorting. A span that leaves fewer neighbours than a local fit needs raises.

    References
    ----------
    Cleveland, Grosse and Shyu (1992), Local regression models, chapter 8 of *Statistical Models
    in S*.

    Examples
    --------
    >>> from nprpy import data, loess, predict
    >>> fit = loess("dist ~ speed", data("cars"))
    >>> predict(fit, {"speed": [10, 20]}).round(2)
    array([21.87, 56.46])
    """
    if checks.option(method, "method", ("loess", "model.frame")) != "loess":
        raise NotImplementedError('loess(): R\'s method "model.frame" is not implemented')
    direct = _given(
        surface=surface,
        statistics=statistics,
        trace_hat=trace_hat,
        cell=cell,
        iterations=iterations,
    )
    options = merged_control(control, direct)
    rule = "na_" + na_rule(na_action).replace("pass", "fail")
    frame = model_frame(
        formula, data, subset=subset, weights=weights, na_action=rule, private=False
    )
    y = checks.numeric_vector(frame.outcome().numbers(), frame.outcome().name, copy=True)
    design = numeric_predictors(frame)
    if not 1 <= len(design.names) <= _MOST_PREDICTORS:
        raise ValueError(f"'formula' must have 1 to 4 predictors, but has {len(design.names)}")
    pars = loess_parameters(
        design.names, span, enp_target, degree, parametric, drop_square, normalize, family, options
    )
    divisor = _divisors(design, pars.normalize)
    coordinates, plain = fit_surface(design.x.T, y, frame.weights, divisor, pars)
    final, robust = robust_surface(plain, pars.iterations) if pars.iterations > 1 else (plain, None)

    settings = _given(
        span=span,
        enp_target=enp_target,
        degree=None if pars.degree == 2 else pars.degree,
        parametric=_names(design.names, pars.parametric),
        drop_square=_names(design.names, pars.drop_square),
        normalize=None if pars.normalize else False,
        family=None if pars.family == "gaussian" else family,
        control=None if control is None else options,
        **direct,
    )
    given = {"data": data, "weights": weights, "subset": subset}
    shown: dict[str, object] = {
        "formula": Code(frame.terms.formula),
        "data": None if data is None else Code("data"),
    }
    shown |= {"weights": in_data(weights, "weights"), "subset": in_data(subset, "subset")}
    shown |= {name.replace("_", "."): value for name, value in settings.items()}
    shown["control"] = None if control is None else options._code()
    return Loess(
        fitted=coordinates.unsorted(final.fitted()),
        divisor=divisor,
        pars=pars,
        call=call_text("loess", shown),
        terms=frame.terms,
        xnames=design.names,
        x=design.x,
        y=y,
        _weights=frame.weights,
        _coordinates=coordinates,
        _plain=plain,
        _final=final,
        _robust=robust,
        _rows=frame.rows,
        _arguments=Arguments(given | settings | {"na_action": rule}),
    )


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _names(names: tuple[str, ...], mask: Bools) -> str | list[str] | None:
    chosen = [name for name, is_chosen in zip(names, mask.tolist(), strict=True) if is_chosen]
    return chosen[0] if len(chosen) == 1 else chosen or None


def _divisors(design: Design, normalize: bool) -> Floats:
    if not normalize or len(design.names) == 1:
        return np.array([1.0] * len(design.names))
    divisor = trimmed_sds(design.x.T)
    if 0 in divisor:
        raise ValueError(
            f"{design.names[divisor.index(0)]!r} is constant once its lowest and highest tenth are "
            "left out, so it cannot be normalized; scale the predictors and pass normalize=False"
        )
    return np.array(divisor)
