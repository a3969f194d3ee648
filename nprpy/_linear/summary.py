"""Summaries of linear and generalised linear models."""

from typing import TYPE_CHECKING

import numpy as np
import scipy

from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import Result, later
from nprpy._core.types import Floats
from nprpy._linear import report
from nprpy._linear.families import Family
from nprpy._linear.model import LinearFit

if TYPE_CHECKING:
    from nprpy._linear.glm import Glm
    from nprpy._linear.lm import Lm


class LinearSummary(Result):
    call: str
    coefficients: NamedArray
    aliased: NamedArray
    #: The rank, the residual degrees of freedom, and the number of columns.
    df: tuple[int, int, int]
    cov_unscaled: NamedArray
    _omitted: int

    def _coef(self) -> NamedArray:
        return self.coefficients.copy()


class LmSummary(LinearSummary):
    """What R's ``summary.lm`` returns."""

    _r_names = (
        *("call", "residuals", "coefficients", "aliased", "sigma", "df", "r.squared"),
        *("adj.r.squared", "fstatistic", "cov.unscaled"),
    )

    residuals: Floats
    sigma: float
    r_squared: float
    adj_r_squared: float
    fstatistic: NamedArray | None
    _weighted: bool

    def _report(self) -> str:
        return report.lm_summary_text(self)


class GlmSummary(LinearSummary):
    """What R's ``summary.glm`` returns."""

    _r_names = (
        *("call", "family", "deviance", "aic", "df.residual", "null.deviance", "df.null", "iter"),
        *("deviance.resid", "coefficients", "aliased", "dispersion", "df", "cov.unscaled"),
        "cov.scaled",
    )

    family: Family
    deviance: float
    aic: float
    df_residual: int
    null_deviance: float
    df_null: int
    iter: int
    deviance_resid: Floats
    dispersion: float
    cov_scaled: NamedArray

    def _report(self) -> str:
        return report.glm_summary_text(self)


def _inference(fit: LinearFit, dispersion: float, is_known: bool) -> tuple[NamedArray, NamedArray]:
    """The table of coefficients and their unscaled covariance."""
    solution, names = fit._solution, fit._kept_names
    covariance = solution.covariance()
    estimates = solution.coefficients[solution.kept]
    errors = np.sqrt(covariance.diagonal()) * dispersion**0.5
    with np.errstate(all="ignore"):
        ratios = estimates / errors
    if is_known:
        letter, tails = "z", scipy.special.ndtr(-np.abs(ratios))
    else:
        letter, tails = "t", scipy.special.stdtr(fit.df_residual, -np.abs(ratios))
    table = np.array([estimates, errors, ratios, tails + tails]).T
    headings = ("Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)")
    return NamedArray(table, names, headings), NamedArray(covariance, names, names)


def _aliased(fit: LinearFit) -> NamedArray:
    return later(lambda: NamedArray(np.isnan(fit.coefficients.values), fit._coefficient_names))


def lm_summary(fit: "Lm") -> LmSummary:
    weights, intercept, variance = fit.weights, fit.terms.intercept, fit._dispersion()
    explained = fit.fitted_values if fit.offset is None else fit.fitted_values - fit.offset
    if variance < 1e-30 * explained.dot(explained) / len(explained):
        warn("essentially perfect fit: the summary may be unreliable")
    coefficients, covariance = _inference(fit, variance, is_known=False)
    numerator, denominator = fit.rank - intercept, fit.df_residual
    r_squared, adjusted, statistic = 0.0, 0.0, None
    if numerator > 0:
        effects = fit._solution.effects[intercept:]
        model = effects.dot(effects)
        with np.errstate(all="ignore"):
            r_squared = float(model / (model + fit._deviance()))
            ratio = model / numerator / variance
        inflation = (numerator + denominator) / denominator if denominator else np.nan
        adjusted = 1 - (1 - r_squared) * inflation
        statistic = NamedArray([ratio, numerator, denominator], ("value", "numdf", "dendf"))
    return LmSummary(
        call=fit.call,
        residuals=fit.residuals if weights is None else fit.residuals * np.sqrt(weights),
        coefficients=coefficients,
        aliased=_aliased(fit),
        sigma=variance**0.5,
        df=(fit.rank, fit.df_residual, len(fit.assign)),
        r_squared=r_squared,
        adj_r_squared=adjusted,
        fstatistic=statistic,
        cov_unscaled=covariance,
        _omitted=report.omitted_count(fit),
        _weighted=weights is not None and bool(np.ptp(weights) > 0),
    )


def glm_summary(fit: "Glm", known: float | None) -> GlmSummary:
    dispersion = known or fit._dispersion()
    is_known = known is not None or fit.family.dispersion == 1
    coefficients, covariance = _inference(fit, dispersion, is_known)
    return GlmSummary(
        call=fit.call,
        family=fit.family,
        deviance=fit.deviance,
        aic=later(lambda: fit.aic),
        df_residual=fit.df_residual,
        # With an offset it takes a fit of its own, whose errors belong to this call.
        null_deviance=later(lambda: fit.null_deviance) if fit.offset is None else fit.null_deviance,
        df_null=fit.df_null,
        iter=fit.iter,
        deviance_resid=later(fit._residuals),
        coefficients=coefficients,
        aliased=_aliased(fit),
        dispersion=dispersion,
        df=(fit.rank, fit.df_residual, len(fit.assign)),
        cov_unscaled=covariance,
        cov_scaled=later(lambda: covariance * dispersion),
        _omitted=report.omitted_count(fit),
    )
