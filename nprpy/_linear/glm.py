"""Generalised linear models."""

import bisect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, overload

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, na_omit, na_pass, na_rule
from nprpy._core.checks import flag, number, numeric_vector, option
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number, signif
from nprpy._core.result import Result, later, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.tables import Anova
from nprpy._core.types import Data, Floats
from nprpy._formula.design import design_matrix, with_contrasts
from nprpy._formula.update import Arguments
from nprpy._graphics.parameters import Par
from nprpy._linear.families import DEFAULT_LINKS, Family, Response, to_family
from nprpy._linear.fitting import (
    GlmControl,
    Scored,
    glm_control,
    null_deviance,
    score,
    score_submodel,
)
from nprpy._linear.kernels import EPSILON
from nprpy._linear.model import (
    LinearFit,
    linear_frame,
    model_call,
    prediction_frame,
    require_full_rank,
)
from nprpy._linear.plot import LACKING_IN_PLOT, Residuals, diagnostics
from nprpy._linear.summary import (
    GlmSummary,
    aliased_flags,
    coefficient_tests,
    coefficients_text,
    comparison_table,
    drops,
    four_digits,
    omitted_line,
    significance,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUAL_RULE = glm_control()


class GlmPrediction(Result):
    """Predictions with their standard errors."""

    _r_names = ("fit", "se.fit", "residual.scale")

    fit: Floats | NamedArray
    se_fit: Floats | NamedArray
    residual_scale: float

    @property
    def se(self) -> Floats | NamedArray:
        return self.se_fit

    def _as_frame(self) -> pd.DataFrame:
        return prediction_frame(self.fit, self.se_fit)


def glm_residuals(family: Family, response: Response, eta: Floats, type: str) -> Floats:
    """The deviance, Pearson, working or response residuals at a linear predictor."""
    kind = option(type, "type", ("deviance", "pearson", "working", "response"))
    mu = family.linkinv(eta)
    raw = response.y - mu
    if kind == "deviance":
        squares = family.dev_resids(response.y, mu, response.weights)
        return np.copysign(np.sqrt(np.maximum(squares, 0)), raw)
    if kind == "pearson":
        return raw * np.sqrt(response.weights / family.variance(mu))
    return raw / family.mu_eta(eta) if kind == "working" else raw


class Glm(LinearFit):
    """A generalised linear model, with the fields of R's ``glm``."""

    _r_names: ClassVar[tuple[str, ...]] = (
        *("coefficients", "residuals", "fitted.values", "rank", "family", "linear.predictors"),
        *("deviance", "aic", "null.deviance", "iter", "weights", "prior.weights", "df.residual"),
        *("df.null", "y", "converged", "boundary", "call", "formula", "terms", "offset"),
        *("control", "xlevels"),
    )

    family: Family
    linear_predictors: Floats
    deviance: float
    iter: int
    weights: Floats
    prior_weights: Floats
    df_null: int
    converged: bool
    boundary: bool
    control: GlmControl
    _trials: Floats | None

    @property
    def _response(self) -> Response:
        return Response(self.y, self.prior_weights, self._trials)

    @lazy_field
    def aic(self) -> float:
        return self.family._aic(self._response, self.fitted_values, self.deviance) + 2 * self.rank

    @lazy_field
    def null_deviance(self) -> float:
        problem = self._response, self.offset, self.family, self.control
        return null_deviance(*problem, self.terms.intercept, self.linear_predictors)

    def _deviance(self) -> float:
        return self.deviance

    def _dispersion(self) -> float:
        if self.family.dispersion == 1:
            return 1.0
        pearson = float(np.einsum("i,i,i", self.weights, self.residuals, self.residuals))
        return pearson / self.df_residual if self.df_residual else np.nan

    @property
    def _dispersion_df(self) -> float:
        return np.inf if self.family.dispersion == 1 else self.df_residual

    def _log_likelihood(self) -> tuple[float, int]:
        parameters = self.rank + (self.family.law not in ("binomial", "poisson"))
        return parameters - self.aic / 2, parameters

    @r_call("stats::residuals.glm")
    def _residuals(self, type: str = "deviance") -> Floats:
        """The residuals of `type` "deviance", "pearson", "working" or "response"."""
        return self._padded(
            glm_residuals(self.family, self._response, self.linear_predictors, type)
        )

    def _response_residuals(self) -> Floats:
        return self._residuals("response")

    def _response_values(self, newdata: Data | None) -> Any:
        return self._predict(newdata, type="response")

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, Any] | str:
        if self.family.law != "binomial" or not (y := self.terms.response):
            return "it is no binomial fit"
        levels = (False, True) if y.kind == "logical" else y.levels or (0, 1)
        if len(levels) != 2:
            return f"it is binomial, but its response has {len(levels)} levels"
        values = self._fitted() if newdata is None else self._response_values(newdata)
        return np.ravel(values), levels

    def _hatvalues(self) -> Floats:
        return self._padded_leverages(self.weights, self.prior_weights)

    def _rstandard(self, type: str | None) -> Floats:
        kind = option("deviance" if type is None else type, "type", ("deviance", "pearson"))
        residuals = glm_residuals(self.family, self._response, self.linear_predictors, kind)
        standard = self._standardised(residuals, self._leverages(self.weights))
        return self._weighted_rows(standard, self.prior_weights)

    @overload
    def _predict(
        self,
        newdata: Data | None = ...,
        *,
        type: Literal["link", "response"] = ...,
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
    ) -> GlmPrediction: ...
    @overload
    def _predict(
        self,
        newdata: Data | None = ...,
        type: str = ...,
        se_fit: bool = ...,
        dispersion: float | None = ...,
        terms: Data | None = ...,
        na_action: NaAction = ...,
    ) -> Any: ...
    @r_call("stats::predict.glm", aliases={"se": "se_fit"}, refuses={"data": "write newdata="})
    def _predict(
        self,
        newdata: Data | None = None,
        type: str = "link",
        se_fit: bool = False,
        dispersion: float | None = None,
        terms: Data | None = None,
        na_action: NaAction = na_pass,
    ) -> Floats | NamedArray | GlmPrediction:
        """Predictions at `newdata`, a frame, or else at the data.

        `type` is "link", "response", or "terms" for a column for each of `terms`.
        """
        kind = option(type, "type", ("link", "response", "terms"))
        if terms is not None and kind != "terms":
            raise TypeError("'terms' needs type=\"terms\"")
        if dispersion is not None:
            dispersion = number(dispersion, "dispersion", above=0)
        scale = (dispersion or self._dispersion()) ** 0.5
        at = self._predictors(newdata, na_action)
        fit: Floats | NamedArray
        errors: Floats | NamedArray
        if kind == "terms":
            fit, errors = self._term_values(at, terms, scale)
        else:
            eta = self._linear_predictor(at)
            with np.errstate(all="ignore"):
                fit = np.asarray(
                    at.rows.pad(self.family.linkinv(eta) if kind == "response" else eta)
                )
                if se_fit:
                    slope = np.abs(self.family.mu_eta(eta)) if kind == "response" else 1.0
                    errors = at.rows.pad(scale * slope * np.sqrt(self._solution.variances(at.x)))
        if flag(se_fit, "se_fit"):
            return GlmPrediction(fit=fit, se_fit=errors, residual_scale=scale)
        return fit

    def _update(self, formula: str | None = None, **changes: Any) -> "Glm":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._arguments.refit(glm, self.terms, formula, changes)

    @r_call("stats::summary.glm", lacks={"correlation": False, "symbolic_cor": False})
    def _summary(self, dispersion: float | None = None) -> GlmSummary:
        known = None if dispersion is None else number(dispersion, "dispersion", above=0)
        dispersion = known or self._dispersion()
        is_known = known is not None or self.family.dispersion == 1
        coefficients, covariance = coefficient_tests(self, dispersion, is_known)
        return GlmSummary(
            call=self.call,
            family=self.family,
            deviance=self.deviance,
            aic=later(lambda: self.aic),
            df_residual=self.df_residual,
            null_deviance=later(lambda: self.null_deviance),
            df_null=self.df_null,
            iter=self.iter,
            deviance_resid=later(self._residuals),
            coefficients=coefficients,
            aliased=aliased_flags(self),
            dispersion=dispersion,
            df=(self.rank, self.df_residual, len(self.assign)),
            cov_unscaled=covariance,
            cov_scaled=later(lambda: covariance * dispersion),
            _omitted=self._omitted_count,
        )

    @r_call("stats::anova.glm", lacks={"dispersion": None})
    def _anova(self, *others: "Glm", test: str | None = None) -> Anova:
        """The terms' sequential deviances, or a comparison with `others`.

        `test` is "Chisq" (or "LRT") or "F"; by default the first if the dispersion is fixed.
        """
        if test is None:
            test = "Chisq" if self.family.dispersion == 1 else "F"
        if others:
            return comparison_table([self, *others], test)
        return _sequential_deviances(self, test)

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
        eta = self.linear_predictors
        pearson, deviance = (
            glm_residuals(self.family, self._response, eta, kind)
            for kind in ("pearson", "deviance")
        )
        parts = Residuals(eta, pearson, deviance, self.weights, self.prior_weights)
        diagnostics(self, parts, which, id_n, cook_levels, add_smooth, ax, pars)

    def _report(self) -> str:
        return (
            f"\nCall:  {self.call}\n\n{coefficients_text(self)}\n\n"
            f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual\n"
            f"{omitted_line(self._omitted_count)}"
            f"Null Deviance:\t    {four_digits(self.null_deviance)} \n"
            f"Residual Deviance: {four_digits(self.deviance)} \t"
            f"AIC: {format_number(signif(self.aic, 4))}"
        )


def _sequential_deviances(fit: Glm, test: str) -> Anova:
    labels = fit.terms.labels
    deviances, dfs = [fit.null_deviance], [fit.df_null]
    for count in range(1, len(labels) + 1):
        x = fit._x[:, : bisect.bisect(fit.assign, count)]
        part = (
            score_submodel(
                x, fit._response, fit.offset, fit.family, fit.control, fit.linear_predictors
            )
            if count < len(labels)
            else None
        )
        deviances.append(fit.deviance if part is None else part.final.deviance)
        dfs.append(fit.df_residual + (0 if part is None else fit.rank - part.solution.rank))
    left, df = np.array(deviances), np.array(dfs, dtype=np.float64)
    columns = {"Df": drops(df), "Deviance": np.maximum(drops(left), 0)}
    tests = significance(
        test, columns["Df"], columns["Deviance"], fit._dispersion(), fit._dispersion_df
    )
    return Anova(
        heading=(
            f"Analysis of Deviance Table\n\nModel: {fit.family.family}, link: {fit.family.link}\n\n"
            f"Response: {fit._response_name}\n\nTerms added sequentially (first to last)\n\n"
        ),
        row_names=("NULL", *labels),
        _columns=columns | {"Resid. Df": df, "Resid. Dev": left} | tests,
    )


@r_call("stats::glm", lacks={"etastart": None, "mustart": None, "trace": False})
def glm(
    formula: str,
    family: Family | str | Callable[[], Family] = "gaussian",
    data: Data | None = None,
    weights: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
    start: Data | None = None,
    *,
    offset: Data | None = None,
    control: GlmControl | Mapping[str, Any] | None = None,
    model: bool = True,
    method: str = "glm.fit",
    x: bool = False,
    y: bool = True,
    singular_ok: bool = True,
    contrasts: Mapping[str, str] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
) -> Glm:
    """Fit a generalised linear model by Fisher scoring, as R's ``glm``.

    Parameters
    ----------
    formula : str
        A binomial response is 0 or 1, a proportion with `weights`, ``cbind(successes, failures)``,
        or a factor whose first level is failure.
    family : str or Family
        A name such as ``"binomial"``, or ``binomial(link="probit")`` for another link.
    data : DataFrame or dict, optional
    weights, subset, offset : array_like or str, optional
        A string is evaluated in `data`.
    na_action : callable or str
    start : array_like, optional
        Starting coefficients.
    control : GlmControl or dict, optional
        From `glm_control`; or pass its `epsilon` and `maxit` directly.
    model, x, y : bool
        These only size R's storage. A fit always has the fields `x` and `y`.
    method : {"glm.fit"}
    singular_ok : bool
        Whether aliased columns get a NaN coefficient, rather than raise.
    contrasts : dict, optional
        The coding of some factors, as for `lm`.

    Returns
    -------
    Glm

    References
    ----------
    McCullagh and Nelder (1989), *Generalized Linear Models*, 2nd edition.

    Marschner (2011), glm2: fitting generalized linear models with convergence problems,
    *The R Journal* 3(2).

    Examples
    --------
    >>> from nprpy import data, glm
    >>> round(glm("type ~ glu + bmi", "binomial", data("Pima.tr")).deviance, 2)
    198.47
    """
    option(method, "method", ("glm.fit",))
    law = to_family(family)
    rule = _stopping_rule(control, epsilon, maxit)
    frame = linear_frame(formula, data, subset, weights, offset, na_action)
    frame = with_contrasts(frame, contrasts)
    response = law._response(frame.outcome(), frame.weights)
    design = design_matrix(frame)
    first = None if start is None else numeric_vector(start, "start")
    if first is not None and len(first) != len(design.names):
        raise ValueError(f"'start' must have one value for each of {', '.join(design.names)}")
    scored = score(design.x, response, frame.offset, law, rule, first)
    require_full_rank(scored.solution, design.names, singular_ok)
    _warn_of_trouble(scored, law)
    observations = int(np.count_nonzero(response.weights))
    given = {"data": data, "subset": subset, "weights": weights, "offset": offset}
    settings = {"family": law, "control": rule, "singular_ok": singular_ok}
    settings["contrasts"] = frame.terms.contrasts
    return Glm(
        coefficients=NamedArray(scored.solution.coefficients, design.names),
        fitted_values=scored.final.mu,
        residuals=scored.final.residuals,
        y=response.y.copy(),
        family=law,
        linear_predictors=scored.final.eta,
        deviance=scored.final.deviance,
        iter=scored.steps,
        weights=scored.weights.copy(),
        prior_weights=response.weights,
        df_residual=observations - scored.solution.rank,
        df_null=observations - frame.terms.intercept,
        converged=scored.converged,
        boundary=scored.boundary,
        control=rule,
        assign=design.assign,
        offset=frame.offset,
        call=model_call("glm", frame.terms.formula, given, family_text(law)),
        terms=frame.terms,
        _trials=response.trials,
        _x=design.x,
        _solution=scored.solution,
        _rows=frame.rows,
        _offset_was_argument=offset is not None,
        _arguments=Arguments(given | settings | {"na_action": "na_" + na_rule(na_action)}),
    )


def _stopping_rule(
    control: GlmControl | Mapping[str, Any] | None, epsilon: float | None, maxit: int | None
) -> GlmControl:
    if control is None and epsilon is None and maxit is None:
        return _USUAL_RULE
    if not isinstance(control, GlmControl | Mapping | None):
        raise TypeError(f"'control' must come from glm_control(), not be {control!r}")
    base = control._state() if isinstance(control, GlmControl) else dict(control or {})
    direct: dict[str, Any] = {"epsilon": epsilon, "maxit": maxit}
    return glm_control(**base | {name: v for name, v in direct.items() if v is not None})


def family_text(family: Family) -> str:
    is_default = family.link == DEFAULT_LINKS[family.law]
    return family.family if is_default else f'{family.family}(link = "{family.link}")'


def _warn_of_trouble(scored: Scored, family: Family) -> None:
    if not scored.converged:
        warn(f"glm: the algorithm did not converge in {scored.steps} steps")
    if scored.boundary:
        warn("glm: the algorithm stopped at a boundary value")
    mu = scored.final.mu
    if family.family == "binomial" and min(mu[mu.argmin()], 1 - mu[mu.argmax()]) < 10 * EPSILON:
        warn("glm: fitted probabilities numerically 0 or 1 occurred")
    if family.family == "poisson" and mu.min() < 10 * EPSILON:
        warn("glm: fitted rates numerically 0 occurred")
