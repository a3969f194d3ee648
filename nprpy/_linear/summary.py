"""Summaries of linear and generalised linear models."""

from typing import TYPE_CHECKING

import numpy as np
import scipy

from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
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
    solution = fit._solution
    names = [fit._coefficient_names[j] for j in solution.kept]
    inverse = solution.inverse_factor()
    covariance = inverse @ inverse.T
    estimates = solution.coefficients[solution.kept]
    errors = np.sqrt(covariance.diagonal()) * dispersion**0.5
    with np.errstate(all="ignore"):
        ratios = estimates / errors
    if is_known:
        letter, tails = "z", scipy.special.ndtr(-np.abs(ratios))
    else:
        letter, tails = "t", scipy.special.stdtr(fit.df_residual, -np.abs(ratios))
    table = np.column_stack([estimates, errors, ratios, 2 * tails])
    headings = ("Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)")
    return NamedArray(table, names, headings), NamedArray(covariance, names, names)


def lm_summary(fit: "Lm") -> LmSummary:
    weights = np.ones(len(fit.y)) if fit.weights is None else fit.weights
    explained = fit.fitted_values if fit.offset is None else fit.fitted_values - fit.offset
    centred = explained - fit.terms.intercept * (weights @ explained) / weights.sum()
    model, error = weights @ centred**2, np.float64(fit._deviance())
    variance = fit._dispersion()
    if variance < 1e-30 * np.mean(explained**2):
        warn("essentially perfect fit: the summary may be unreliable")
    coefficients, covariance = _inference(fit, variance, is_known=False)
    numerator, denominator = fit.rank - fit.terms.intercept, fit.df_residual
    r_squared, adjusted, statistic = 0.0, 0.0, None
    if numerator > 0:
        with np.errstate(all="ignore"):
            r_squared = float(model / (model + error))
            ratio = model / numerator / variance
        inflation = (numerator + denominator) / denominator if denominator else np.nan
        adjusted = 1 - (1 - r_squared) * inflation
        statistic = NamedArray([ratio, numerator, denominator], ("value", "numdf", "dendf"))
    return LmSummary(
        call=fit.call,
        residuals=fit.residuals * np.sqrt(weights),
        coefficients=coefficients,
        aliased=NamedArray(np.isnan(fit.coefficients.values), fit._coefficient_names),
        sigma=variance**0.5,
        df=(fit.rank, fit.df_residual, len(fit.assign)),
        r_squared=r_squared,
        adj_r_squared=adjusted,
        fstatistic=statistic,
        cov_unscaled=covariance,
        _omitted=report.omitted_count(fit),
        _weighted=bool(np.ptp(weights) > 0),
    )


def glm_summary(fit: "Glm", known: float | None) -> GlmSummary:
    dispersion = known or fit._dispersion()
    is_known = known is not None or fit.family.dispersion == 1
    coefficients, covariance = _inference(fit, dispersion, is_known)
    return GlmSummary(
        call=fit.call,
        family=fit.family,
        deviance=fit.deviance,
        aic=fit.aic,
        df_residual=fit.df_residual,
        null_deviance=fit.null_deviance,
        df_null=fit.df_null,
        iter=fit.iter,
        deviance_resid=fit._residuals(),
        coefficients=coefficients,
        aliased=NamedArray(np.isnan(fit.coefficients.values), fit._coefficient_names),
        dispersion=dispersion,
        df=(fit.rank, fit.df_residual, len(fit.assign)),
        cov_unscaled=covariance,
        cov_scaled=covariance * dispersion,
        _omitted=report.omitted_count(fit),
    )
