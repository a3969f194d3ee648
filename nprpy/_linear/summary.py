"""Summaries and analyses of variance of linear models, and what R prints for them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from nprpy._core.checks import option
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number, format_numbers, signif, vector_text, zapsmall
from nprpy._core.result import Result, later
from nprpy._core.tables import Anova, coefficient_text, p_value_cells
from nprpy._core.types import Floats, OrNone
from nprpy._linear.families import Family
from nprpy._linear.model import LinearFit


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

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.coefficients.to_pandas(), copy=True)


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
    fstatistic: NamedArray | OrNone
    _weighted: bool

    def _report(self) -> str:
        text = (
            f"\nCall:\n{self.call}\n\n{'Weighted ' * self._weighted}Residuals:\n"
            f"{_residual_lines(self)}\n\n{_coefficient_table(self)}\n\n"
            f"Residual standard error: {four_digits(self.sigma)} "
            f"on {self.df[1]} degrees of freedom\n"
            f"{omitted_line(self._omitted)}"
        )
        if self.fstatistic is None:
            return text
        ratio, numerator, denominator = self.fstatistic.values
        p = scipy.special.fdtrc(numerator, denominator, np.array([ratio]))
        shown = (self.r_squared, self.adj_r_squared, ratio)
        r_squared, adjusted, f = (f"{value:5.4g}".replace("nan", "NaN") for value in shown)
        return (
            f"{text}Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted} \n"
            f"F-statistic: {f} on {numerator:.0f} and {denominator:.0f} DF,  "
            f"p-value: {p_value_cells(p, 4)[0]}\n"
        )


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
        null, residual = format_numbers([self.null_deviance, self.deviance], 5)
        width, df_width = max(len(null), len(residual)), len(str(self.df_null))
        return (
            f"\nCall:\n{self.call}\n\n{_coefficient_table(self)}\n\n"
            f"(Dispersion parameter for {self.family.family} family taken to be "
            f"{format_numbers([self.dispersion], na='NaN')[0]})\n\n"
            f"    Null deviance: {null:>{width}}  on {self.df_null}  degrees of freedom\n"
            f"Residual deviance: {residual:>{width}}  on {self.df_residual:>{df_width}}  "
            f"degrees of freedom\n{omitted_line(self._omitted)}"
            f"AIC: {format_number(self.aic, 5)}\n\n"
            f"Number of Fisher Scoring iterations: {self.iter}\n"
        )


def coefficient_tests(
    fit: LinearFit, dispersion: float, is_known: bool
) -> tuple[NamedArray, NamedArray]:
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


def aliased_flags(fit: LinearFit) -> NamedArray:
    return later(lambda: NamedArray(np.isnan(fit.coefficients.values), fit._coefficient_names))


def lm_summary(fit: LinearFit, weights: Floats | None) -> LmSummary:
    intercept, variance = fit.terms.intercept, fit._dispersion()
    explained = fit.fitted_values if fit.offset is None else fit.fitted_values - fit.offset
    if variance < 1e-30 * explained.dot(explained) / len(explained):
        warn("essentially perfect fit: the summary may be unreliable")
    coefficients, covariance = coefficient_tests(fit, variance, is_known=False)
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
        aliased=aliased_flags(fit),
        sigma=variance**0.5,
        df=(fit.rank, fit.df_residual, len(fit.assign)),
        r_squared=r_squared,
        adj_r_squared=adjusted,
        fstatistic=statistic,
        cov_unscaled=covariance,
        _omitted=fit._omitted_count,
        _weighted=weights is not None and bool(np.ptp(weights) > 0),
    )


def omitted_line(count: int) -> str:
    plural = "" if count == 1 else "s"
    return f"  ({count} observation{plural} deleted due to missingness)\n" if count else ""


def four_digits(value: float) -> str:
    return format_numbers([signif(value, 4)], na="NaN")[0]


def coefficients_text(fit: LinearFit) -> str:
    if not fit.assign:
        return "No coefficients"
    cells = format_numbers(fit.coefficients.values, 4)
    return "Coefficients:\n" + vector_text(cells, fit._coefficient_names, gap=2)


def _coefficient_table(summary: LinearSummary) -> str:
    aliased = summary.aliased.values
    if not aliased.size:
        return "No Coefficients"
    table = np.full((len(aliased), 4), np.nan)
    table[~aliased] = summary.coefficients.values
    note = f" ({aliased.sum()} not defined because of singularities)" if aliased.any() else ""
    rows, names = summary.aliased.dimnames[0] or (), summary.coefficients.dimnames[1] or ()
    return f"Coefficients:{note}\n{coefficient_text(table, rows, names)}"


def _residual_lines(summary: LmSummary) -> str:
    residuals, (rank, df, _) = summary.residuals, summary.df
    if df > 5:
        quartiles = zapsmall(np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]).tolist(), 5)
        return vector_text(format_numbers(quartiles, 4), ("Min", "1Q", "Median", "3Q", "Max"))
    if df > 0:
        return vector_text(
            format_numbers(residuals, 4), [str(i + 1) for i in range(len(residuals))]
        )
    return f"ALL {rank} residuals are 0: no residual degrees of freedom!"


def significance(
    test: str, df: Floats, drop: Floats, dispersion: float, df_dispersion: float
) -> dict[str, Floats]:
    """The test of each `drop` in deviance on `df` degrees of freedom; both may be negative."""
    with np.errstate(all="ignore"):
        ratio = drop / df / dispersion
        ratio[(df == 0) | (ratio < 0)] = np.nan
    is_f, count = option(test, "test", ("F", "Chisq", "LRT")) == "F", np.abs(df)
    if is_f and df_dispersion < np.inf:
        p = np.asarray(scipy.special.fdtrc(count, float(df_dispersion), ratio), np.float64)
    else:
        p = np.asarray(scipy.special.chdtrc(count, ratio * count), np.float64)
    return {"F": ratio, "Pr(>F)": p} if is_f else {"Pr(>Chi)": p}


def drops(values: Floats) -> Floats:
    return np.concatenate(([np.nan], values[:-1] - values[1:]))


def sequential_table(fit: LinearFit, residual_squares: float) -> Anova:
    """The F test of each term's sum of squares, after those of the terms before it."""
    labels = fit.terms.labels
    owners = np.array(fit.assign, dtype=np.intp)[fit._solution.kept]
    counts = np.bincount(owners, minlength=len(labels) + 1)[1:]
    shares = np.bincount(owners, fit._solution.effects**2, minlength=len(labels) + 1)[1:]
    present = np.flatnonzero(counts)
    df = np.append(counts[present], float(fit.df_residual))
    sums = np.append(shares[present], residual_squares).astype(float)
    dispersion = residual_squares / fit.df_residual if fit.df_residual else np.nan
    ratio, p = significance("F", df, sums, dispersion, fit.df_residual).values()
    ratio[-1] = p[-1] = np.nan
    with np.errstate(all="ignore"):
        columns = {"Df": df, "Sum Sq": sums, "Mean Sq": sums / df, "F value": ratio, "Pr(>F)": p}
    return Anova(
        heading=f"Analysis of Variance Table\n\nResponse: {fit._response_name}",
        row_names=(*(labels[term] for term in present), "Residuals"),
        _columns=columns,
    )


def comparison_table(fits: Sequence[LinearFit], test: str) -> Anova:
    """Each fit against the one before it, with the dispersion of the largest."""
    first = fits[0]
    for fit in fits:
        if not isinstance(fit, type(first)) and type(fit) not in type(first).__bases__:
            raise TypeError(f"anova() cannot compare {first.call} with a {type(fit).__name__}")
        if not np.array_equal(fit.y, first.y):
            raise ValueError("anova() compares fits to the same response on the same rows only")
    df = np.array([fit.df_residual for fit in fits], dtype=np.float64)
    left = np.array([fit._deviance() for fit in fits])
    largest = fits[int(df.argmin())]
    tests = significance(
        test, drops(df), drops(left), largest._dispersion(), largest._dispersion_df
    )
    is_glm = hasattr(first, "family")
    names = (
        ("Resid. Df", "Resid. Dev", "Df", "Deviance")
        if is_glm
        else ("Res.Df", "RSS", "Df", "Sum of Sq")
    )
    models = [f"Model {i}: {fit.formula}" for i, fit in enumerate(fits, start=1)]
    return Anova(
        heading="\n".join([f"Analysis of {'Deviance' if is_glm else 'Variance'} Table\n", *models]),
        row_names=tuple(str(i + 1) for i in range(len(fits))),
        _columns=dict(zip(names, (df, left, drops(df), drops(left)), strict=True)) | tests,
    )
