"""Linear models."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd
import scipy

from nprpy._base.missing import NaAction, na_omit, na_pass, na_rule
from nprpy._core.checks import flag, number, numeric_vector, option
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.tables import Anova
from nprpy._core.types import Data, Floats, OrNone
from nprpy._formula.design import design_matrix, with_contrasts
from nprpy._formula.frame import ModelFrame
from nprpy._formula.update import Arguments
from nprpy._graphics.parameters import Par
from nprpy._linear.fitting import least_squares
from nprpy._linear.model import (
    LinearFit,
    linear_frame,
    model_call,
    prediction_frame,
    require_full_rank,
)
from nprpy._linear.plot import LACKING_IN_PLOT, Residuals, diagnostics
from nprpy._linear.smoother import LmSmoother, SoleVariable, sole_variable
from nprpy._linear.summary import (
    LmSummary,
    coefficients_text,
    comparison_table,
    lm_summary,
    sequential_table,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class LmPrediction(Result):
    """Predictions with their standard errors."""

    _r_names = ("fit", "se.fit", "df", "residual.scale")

    fit: Floats | NamedArray
    se_fit: Floats | NamedArray
    df: float
    residual_scale: float

    @property
    def se(self) -> Floats | NamedArray:
        return self.se_fit

    def _as_frame(self) -> pd.DataFrame:
        return prediction_frame(self.fit, self.se_fit)


class Lm(LinearFit):
    """A linear model, with the fields of R's ``lm``."""

    _r_names = (
        *("coefficients", "residuals", "fitted.values", "weights", "rank", "assign"),
        *("df.residual", "offset", "xlevels", "call", "terms"),
    )

    weights: Floats | OrNone
    _sole: SoleVariable | None

    def _deviance(self) -> float:
        weighted = self.residuals if self.weights is None else self.residuals * self.weights
        return float(weighted.dot(self.residuals))

    def _dispersion(self) -> float:
        return self._deviance() / self.df_residual if self.df_residual else np.nan

    def _log_likelihood(self) -> tuple[float, int]:
        n = self.df_residual + self.rank
        log_weights = 0.0 if self.weights is None else np.log(self.weights[self.weights > 0]).sum()
        spread = math.tau * self._deviance() / n
        misfit = n * ((math.log(spread) if spread else -math.inf) + 1) - log_weights
        return float(-misfit / 2), self.rank + 1

    @r_call("stats::residuals.lm")
    def _residuals(self, type: str = "working") -> Floats:
        """The residuals; those of `type` "deviance" and "pearson" are times √weight."""
        kind = option(type, "type", ("working", "response", "deviance", "pearson"))
        return self._padded(self._pearson if kind in ("deviance", "pearson") else self.residuals)

    def _hatvalues(self) -> Floats:
        return self._padded_leverages(self.weights, self.weights)

    @property
    def _pearson(self) -> Floats:
        return self.residuals if self.weights is None else self.residuals * np.sqrt(self.weights)

    def _rstandard(self, type: str | None) -> Floats:
        kind = option("sd.1" if type is None else type, "type", ("sd.1", "predictive"))
        leverages = self._leverages(self.weights)
        if kind == "sd.1":
            return self._weighted_rows(self._standardised(self._pearson, leverages), self.weights)
        left_out = self._pearson / np.where(leverages < 1, 1 - leverages, np.nan)
        return self._weighted_rows(left_out, self.weights)

    @overload
    def _predict(
        self,
        newdata: Data | None = ...,
        *,
        type: Literal["response"] = ...,
        se_fit: Literal[False] = ...,
        na_action: NaAction = ...,
    ) -> Floats: ...
    @overload
    def _predict(
        self,
        newdata: Data | None = ...,
        *,
        se_fit: Literal[True],
        type: str = ...,
        terms: Data | None = ...,
        interval: str = ...,
        level: float = ...,
    ) -> LmPrediction: ...
    @overload
    def _predict(
        self,
        newdata: Data | None = ...,
        se_fit: bool = ...,
        scale: float | None = ...,
        df: float | None = ...,
        interval: str = ...,
        level: float = ...,
        type: str = ...,
        terms: Data | None = ...,
        na_action: NaAction = ...,
        pred_var: Data | None = ...,
        weights: Data | None = ...,
    ) -> Any: ...
    @r_call(
        "stats::predict.lm",
        aliases={"se": "se_fit"},
        lacks={"rankdeficient": "warnif", "tol": 1e-6, "verbose": False},
        refuses={"data": "write newdata="},
    )
    def _predict(
        self,
        newdata: Data | None = None,
        se_fit: bool = False,
        scale: float | None = None,
        df: float | None = None,
        interval: str = "none",
        level: float = 0.95,
        type: str = "response",
        terms: Data | None = None,
        na_action: NaAction = na_pass,
        pred_var: Data | None = None,
        weights: Data | None = None,
    ) -> Floats | NamedArray | LmPrediction:
        """Predictions at `newdata`, a frame, or else at the data.

        `interval` is "confidence" or "prediction" for a matrix with the columns fit, lwr and upr.
        `scale` and `df` replace the residual standard error and its degrees of freedom. A new
        observation's variance is `pred_var`, or the residual variance over `weights`.
        ``type="terms"`` gives a column for each of `terms`, by name or position.
        """
        kind = option(type, "type", ("response", "terms"))
        interval = option(interval, "interval", ("none", "confidence", "prediction"))
        if terms is not None and kind != "terms":
            raise TypeError("'terms' needs type=\"terms\"")
        if df is not None and scale is None:
            raise TypeError("'df' needs 'scale'")
        at = self._predictors(newdata, na_action)
        if not flag(se_fit, "se_fit") and interval == "none" and kind == "response":
            return np.asarray(at.rows.pad(self._linear_predictor(at)))
        if scale is None:
            scale, df = self._dispersion() ** 0.5, self.df_residual
        else:
            scale = number(scale, "scale", at_least=0)
            df = np.inf if df is None else number(df, "df", above=0, allow_inf=True)

        fit: Any
        errors: Floats | NamedArray
        if kind == "terms":
            if interval != "none":
                raise NotImplementedError("'interval' is not implemented for type=\"terms\"")
            fit, errors = self._term_values(at, terms, scale)
        else:
            fit, variances = self._linear_predictor(at), self._solution.variances(at.x)
            variances *= scale**2
            errors = at.rows.pad(np.sqrt(variances))
            if interval == "prediction":
                variances += self._noise(len(fit), newdata is None, scale, pred_var, weights)
            if interval != "none":
                tail = (1 - number(level, "level", above=0, below=1)) / 2
                half = -scipy.special.stdtrit(df, tail) * np.sqrt(variances)
                bounds = at.rows.pad(np.array([fit, fit - half, fit + half]).T)
                fit = NamedArray(bounds, None, ("fit", "lwr", "upr"))
            else:
                fit = at.rows.pad(fit)
        return LmPrediction(fit=fit, se_fit=errors, df=df, residual_scale=scale) if se_fit else fit

    def _noise(
        self, n: int, at_data: bool, scale: float, pred_var: Data | None, weights: Data | None
    ) -> Floats | float:
        """The variance of each new observation about its mean."""
        name, given = ("weights", weights) if pred_var is None else ("pred_var", pred_var)
        if given is None and (given := self.weights if at_data else None) is None:
            if self.weights is not None:
                warn("assuming that new observations have weight 1, although the fit is weighted")
            return scale**2
        values = numeric_vector(given, name)
        if len(values) not in (1, n) or (values < 0).any():
            raise ValueError(f"{name!r} must be one non-negative number, or one for each row")
        with np.errstate(divide="ignore"):
            return values if name == "pred_var" else scale**2 / values

    def _update(self, formula: str | None = None, **changes: Any) -> "Lm":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._arguments.refit(lm, self.terms, formula, changes)

    @r_call("stats::summary.lm", lacks={"correlation": False, "symbolic_cor": False})
    def _summary(self) -> LmSummary:
        return lm_summary(self, self.weights)

    @r_call("stats::anova.lm", lacks={"scale": 0})
    def _anova(self, *others: "Lm", test: str = "F") -> Anova:
        """The terms' sequential sums of squares, or a comparison with `others`."""
        if others:
            return comparison_table([self, *others], test)
        option(test, "test", ("F",))
        return sequential_table(self, self._deviance())

    def _smoother(self) -> LmSmoother:
        return LmSmoother(self, self.weights, self._sole)

    @r_call("stats::plot.lm", lacks=LACKING_IN_PLOT)
    def _plot(
        self,
        which: Data = (1, 2, 3, 5),
        *,
        id_n: int = 3,
        cook_levels: Data = (0.5, 1),
        add_smooth: bool = True,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Draw R's diagnostic panels 1 to 5, as `which` picks them.

        The `id_n` most extreme rows are labelled, and panel 5 has contours of Cook's distance at
        `cook_levels`. `add_smooth` adds a `lowess` curve.
        """
        parts = Residuals(self.fitted_values, self._pearson, None, self.weights, self.weights)
        diagnostics(self, parts, which, id_n, cook_levels, add_smooth, ax, pars)

    def _report(self) -> str:
        return f"\nCall:\n{self.call}\n\n{coefficients_text(self)}\n"


@r_call("stats::lm")
def lm(
    formula: str,
    data: Data | None = None,
    subset: Data | None = None,
    weights: Data | None = None,
    na_action: NaAction = na_omit,
    method: str = "qr",
    model: bool = True,
    x: bool = False,
    y: bool = False,
    qr: bool = True,
    singular_ok: bool = True,
    contrasts: Mapping[str, str] | None = None,
    *,
    offset: Data | None = None,
) -> Lm:
    """Fit a linear model by least squares, as R's ``lm``.

    Parameters
    ----------
    formula : str
    data : DataFrame or dict, optional
    subset, weights, offset : array_like or str, optional
        A string is evaluated in `data`.
    na_action : callable or str
        `na_omit`, `na_exclude` or `na_fail`.
    method : {"qr"}
    model, x, y, qr : bool
        These only size R's storage. A fit always has the fields `x` and `y`.
    singular_ok : bool
        Whether aliased columns get a NaN coefficient, rather than raise.
    contrasts : dict, optional
        The coding of some factors, as in ``{"g": "contr.sum"}``: ``contr.treatment``,
        ``contr.sum``, ``contr.helmert`` or ``contr.poly``.

    Returns
    -------
    Lm

    Notes
    -----
    A column is aliased when less than 1e-7 of its norm is orthogonal to the columns before it.

    Examples
    --------
    >>> from nprpy import coef, data, lm
    >>> coef(lm("dist ~ speed", data("cars")))
    (Intercept)       speed
     -17.579095    3.932409
    """
    option(method, "method", ("qr",))
    frame = linear_frame(formula, data, subset, weights, offset, na_action)
    frame = with_contrasts(frame, contrasts)
    response = _response(frame)
    design = design_matrix(frame)
    target = response if frame.offset is None else response - frame.offset
    solution = least_squares(design.x, target, frame.weights)
    require_full_rank(solution, design.names, singular_ok)
    fitted = solution.combine(design.x)
    if frame.offset is not None:
        fitted += frame.offset
    observations = frame.n if frame.weights is None else np.count_nonzero(frame.weights)
    given = {"data": data, "subset": subset, "weights": weights, "offset": offset}
    settings = {"na_action": "na_" + na_rule(na_action), "singular_ok": singular_ok}
    return Lm(
        coefficients=NamedArray(solution.coefficients, design.names),
        fitted_values=fitted,
        residuals=response - fitted,
        weights=frame.weights,
        df_residual=int(observations) - solution.rank,
        assign=design.assign,
        offset=frame.offset,
        call=model_call("lm", frame.terms.formula, given),
        terms=frame.terms,
        y=response,
        _x=design.x,
        _solution=solution,
        _rows=frame.rows,
        _offset_was_argument=offset is not None,
        _arguments=Arguments(given | settings | {"contrasts": frame.terms.contrasts}),
        _sole=sole_variable(frame, data),
    )


def _response(frame: ModelFrame) -> Floats:
    response = frame.outcome().numbers()
    if response.ndim > 1:
        raise NotImplementedError("a 'formula' with several responses is not implemented")
    return response.copy()
