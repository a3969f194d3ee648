"""A fitted smoothing spline, and its methods."""

import math
import sys
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import require_same_times, with_times
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number, label
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints, OrNone
from nprpy._spline.design import BSplines
from nprpy._spline.penalised import SplineSystem
from nprpy._spline.smoother import PooledSpline, SplineSmoother

_RESIDUAL_TYPES = ("working", "response", "deviance", "pearson", "partial")
_NEWDATA = {"newdata": "pass the new points as x=, or by position"}


class SplinePrediction(Result):
    """A spline or its derivative `y` at the points `x`."""

    x: Floats
    y: Floats
    _time_unit: int = 0

    def _as_frame(self) -> pd.DataFrame:
        return with_times(pd.DataFrame({"x": self.x, "y": self.y}), self._time_unit)


class SmoothSplineData(Result):
    """The observations in the caller's order, with the scaled weights or 1."""

    x: Floats
    y: Floats
    w: Floats | float


class SmoothSplineMatrices(Result):
    """BᵀWy, BᵀWB and Ω by diagonals, and the Cholesky factor in LINPACK's band form."""

    XWy: Floats
    XWX: Floats
    Sigma: Floats
    R: Floats

    @classmethod
    def of(cls, system: SplineSystem, y: Floats) -> Self:
        spline, root = system.spline, system.factor[:, 0] ** -0.5
        columns = np.zeros_like(system.factor)
        columns[:, 3] = root
        for k in (1, 2, 3):
            columns[k:, 3 - k] = (root * system.factor[:, k])[:-k]
        gram, penalty = spline.gram.T.ravel(), spline.space.penalty.T.ravel()
        return cls(XWy=spline.project(y), XWX=gram, Sigma=penalty, R=columns.ravel())


class SmoothSplineFit(Result):
    """The curve itself: `nk` B-splines on `knot`, in the variable (x − `min`)/`range`."""

    knot: Floats
    nk: int
    min: float
    range: float
    coef: Floats

    @lazy_field
    def _spline(self) -> tuple[BSplines, Floats]:
        return BSplines(self.knot.copy(), 3, 0.0, 1.0), self.coef.copy()

    @r_call("stats::predict.smooth.spline.fit", refuses=_NEWDATA)
    def _predict(self, x: Data | None = None, deriv: int = 0) -> SplinePrediction:
        """The curve or a derivative.

        Parameters
        ----------
        x : array_like, optional
            The points; by default ``nk - 4`` of them, evenly spread over the data's range.
        deriv : int
            The order of the derivative.
        """
        deriv = checks.integer(deriv, "deriv", at_least=0)
        if x is None:
            x = np.linspace(self.min, self.min + self.range, self.nk - 4)
        x = checks.numeric_vector(x, "x", allow="nan", copy=True)
        if deriv > 3:
            return SplinePrediction(x=x, y=0 * x + 0.0)
        basis, coef = self._spline
        y = basis.natural_spline(coef, x, self.min, self.range, deriv)
        if deriv == 3:  # it is piecewise constant, so a NaN does not carry through
            y[np.isnan(x)] = np.nan
        return SplinePrediction(x=x, y=y)

    def _values(self, x: Floats, deriv: int) -> Floats:
        return self._predict(x, deriv).y.copy()


class SmoothSpline(Result):
    """The result of `smooth_spline`."""

    _r_names: ClassVar = (
        *("x", "y", "w", "yin", "tol", "data", "no.weights", "n", "lev", "cv", "cv.crit"),
        *("pen.crit", "crit", "df", "spar", "ratio", "lambda", "iparms", "auxM", "fit", "call"),
    )

    x: Floats
    y: Floats
    w: Floats
    yin: Floats
    tol: float
    no_weights: bool
    n: int
    lev: Floats
    cv: bool | float
    cv_crit: float
    pen_crit: float
    crit: float
    df: float
    spar: float
    ratio: float
    lambda_: float
    auxM: SmoothSplineMatrices | OrNone
    _all_knots: Floats
    _coefficients: Floats
    _arguments: dict[str, str | float]
    _criterion: int
    _searched: bool
    _iterations: int
    #: What the caller's weights were multiplied by.
    _weight_factor: float
    _time_unit: int
    #: Each observation's x, y, weight and position in `x`.
    _data: tuple[Floats, Floats, Floats | None, Ints] | None
    #: The other arguments of the call, which format 1 did not keep.
    _settings: dict[str, Any] | None

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {"_settings": None} | state

    @lazy_field
    def data(self) -> SmoothSplineData | OrNone:
        """The observations, unless they were not kept."""
        if self._data is None:
            return None
        x, y, weights, _ = self._data
        return SmoothSplineData(x=x, y=y, w=1.0 if weights is None else weights)

    @lazy_field
    def fit(self) -> SmoothSplineFit:
        """The curve."""
        low, high, coef = self.x.item(0), self.x.item(-1), self._coefficients
        return SmoothSplineFit(
            knot=self._all_knots, nk=len(coef), min=low, range=high - low, coef=coef
        )

    @lazy_field
    def call(self) -> str:
        """The call, in R's spelling."""
        shown = (f"{name} = {label(value)}" for name, value in self._arguments.items())
        return f"smooth.spline({', '.join(shown)})"

    @lazy_field
    def iparms(self) -> NamedArray:
        """R's codes for the criterion and the search."""
        lambda_given = math.isnan(self.spar)
        codes = [self._criterion, not self._searched, self._iterations, lambda_given, math.nan]
        return NamedArray(codes, ("icrit", "ispar", "iter", "", "errorI"))

    def _report(self) -> str:
        spar, lambda_, df, squares, score = map(
            format_number, (self.spar, self.lambda_, self.df, self.pen_crit, self.cv_crit)
        )
        count = f" ({self._iterations} iterations)" if self._searched else ""
        lines = [
            f"Call:\n{self.call}\n",
            f"Smoothing Parameter  spar= {spar}  lambda= {lambda_}{count}",
            f"Equivalent Degrees of Freedom (Df): {df}",
            f"Penalized Criterion ({'' if self.no_weights else 'weighted '}RSS): {squares}",
        ]
        if not math.isnan(self.cv):
            lines.append(f"{'PRESS(l.o.o. CV)' if self.cv else 'GCV'}: {score}")
        return "\n".join(lines)

    @r_call()
    def _summary(self) -> Self:
        """The fit itself, whose printed form is its summary."""
        return self

    def _update(self, **changes: Any) -> "SmoothSpline":
        """A fit to the same data with other arguments. A new `df` or `spar` ousts the old."""
        if self._settings is None:
            raise ValueError("this spline was stored without its arguments; fit it again")
        if given := {"x", "y"} & set(changes):
            raise TypeError(f"update() keeps the data; for another {min(given)!r}, fit again")
        data, _ = self._observations()
        settings = self._settings | {"w": None if self.no_weights else data.w / self._weight_factor}
        for rivals in (("df", "spar", "lambda_"), ("all_knots", "nknots")):
            if changes.keys() & rivals:
                settings = {name: value for name, value in settings.items() if name not in rivals}
        fit: SmoothSpline = sys.modules["nprpy"].smooth_spline(data.x, data.y, **settings | changes)
        names = {name: self._arguments[name] for name in "xy" if name in self._arguments}
        return fit._replace(_arguments=fit._arguments | names, _time_unit=self._time_unit)

    def _axis_labels(self) -> tuple[str, ...]:
        return tuple(str(self._arguments.get(name, name)) for name in "xy")

    def _as_frame(self) -> pd.DataFrame:
        """A row for each distinct x."""
        leverages = {} if math.isnan(self.cv) else {"lev": self.lev}
        return pd.DataFrame({"x": self.x, "y": self.y, "w": self.w, "yin": self.yin} | leverages)

    def _observations(self) -> tuple[SmoothSplineData, Ints]:
        if self.data is None or self._data is None:
            raise ValueError("this needs the data: fit the spline with keep_data=True")
        return self.data, self._data[3]

    @r_call("stats::predict.smooth.spline", refuses=_NEWDATA)
    def _predict(self, x: Data | None = None, deriv: int = 0) -> SplinePrediction:
        """The spline or a derivative, continued linearly beyond the data.

        Parameters
        ----------
        x : array_like, optional
            The points; by default the distinct x of the data, in ascending order.
        deriv : int
            The order of the derivative.
        """
        if x is None and checks.integer(deriv, "deriv") == 0:
            return SplinePrediction(x=self.x, y=self.y, _time_unit=self._time_unit)
        require_same_times(self._time_unit, x, "x")
        curve = self.fit._predict(self.x if x is None else x, deriv)
        return curve._replace(_time_unit=self._time_unit) if self._time_unit else curve

    @r_call("stats::fitted.smooth.spline")
    def _fitted(self) -> Floats:
        """The fit at each observation, in the caller's order."""
        return self.y[self._observations()[1]]

    @r_call("stats::residuals.smooth.spline")
    def _residuals(self, type: str = "working") -> Floats:
        """The residual of each observation, in the caller's order.

        Parameters
        ----------
        type : {"working", "response", "deviance", "pearson"}
            The last two multiply y − f by the root of the scaled weight.
        """
        kind = checks.option(type, "type", _RESIDUAL_TYPES)
        if kind == "partial":
            raise ValueError("a smoothing spline has no residuals of 'type' \"partial\"")
        data, _ = self._observations()
        residuals = data.y - self._fitted()
        return residuals * np.sqrt(data.w) if kind in ("deviance", "pearson") else residuals

    def _hatvalues(self) -> Floats:
        data, groups = self._observations()
        if math.isnan(self.cv):
            return self._smoother().leverages()
        leverages = (self.lev / np.where(self.w > 0, self.w, 1))[groups] * data.w
        leverages[np.abs(leverages - 1) < 10 * sys.float_info.epsilon] = 1
        return leverages

    def _smoother(self) -> SplineSmoother:
        data, groups = self._observations()
        spline = PooledSpline(self.x, self.w, self.fit.knot[3:-3], self.lambda_, self.fit._values)
        return SplineSmoother(
            data.x, data.y, self._fitted(), data.w, self._weight_factor, groups, spline
        )
