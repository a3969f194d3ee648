"""What R prints for linear and generalised linear models."""

from typing import TYPE_CHECKING

import numpy as np
import scipy

from nprpy._core.printing import format_number, format_numbers, signif, vector_text, zapsmall
from nprpy._core.tables import coefficient_text, p_value_cells
from nprpy._linear.model import LinearFit

if TYPE_CHECKING:
    from nprpy._linear.glm import Glm
    from nprpy._linear.lm import Lm
    from nprpy._linear.summary import GlmSummary, LinearSummary, LmSummary


def omitted_count(fit: LinearFit) -> int:
    return 0 if fit._rows.omitted is None else len(fit._rows.omitted)


def _omitted_line(count: int) -> str:
    plural = "" if count == 1 else "s"
    return f"  ({count} observation{plural} deleted due to missingness)\n" if count else ""


def _short(value: float) -> str:
    return format_numbers([signif(value, 4)], na="NaN")[0]


def _coefficients(fit: LinearFit) -> str:
    if not fit.assign:
        return "No coefficients"
    cells = format_numbers(fit.coefficients.values, 4)
    return "Coefficients:\n" + vector_text(cells, fit._coefficient_names, gap=2)


def lm_text(fit: "Lm") -> str:
    return f"\nCall:\n{fit.call}\n\n{_coefficients(fit)}\n"


def glm_text(fit: "Glm") -> str:
    return (
        f"\nCall:  {fit.call}\n\n{_coefficients(fit)}\n\n"
        f"Degrees of Freedom: {fit.df_null} Total (i.e. Null);  {fit.df_residual} Residual\n"
        f"{_omitted_line(omitted_count(fit))}"
        f"Null Deviance:\t    {_short(fit.null_deviance)} \n"
        f"Residual Deviance: {_short(fit.deviance)} \tAIC: {format_number(signif(fit.aic, 4))}"
    )


def _coefficient_table(summary: "LinearSummary") -> str:
    aliased = summary.aliased.values
    if not aliased.size:
        return "No Coefficients"
    table = np.full((len(aliased), 4), np.nan)
    table[~aliased] = summary.coefficients.values
    note = f" ({aliased.sum()} not defined because of singularities)" if aliased.any() else ""
    rows, names = summary.aliased.dimnames[0] or (), summary.coefficients.dimnames[1] or ()
    return f"Coefficients:{note}\n{coefficient_text(table, rows, names)}"


def _residual_lines(summary: "LmSummary") -> str:
    residuals, (rank, df, _) = summary.residuals, summary.df
    if df > 5:
        quartiles = zapsmall(np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]).tolist(), 5)
        return vector_text(format_numbers(quartiles, 4), ("Min", "1Q", "Median", "3Q", "Max"))
    if df > 0:
        return vector_text(
            format_numbers(residuals, 4), [str(i + 1) for i in range(len(residuals))]
        )
    return f"ALL {rank} residuals are 0: no residual degrees of freedom!"


def lm_summary_text(summary: "LmSummary") -> str:
    text = (
        f"\nCall:\n{summary.call}\n\n{'Weighted ' * summary._weighted}Residuals:\n"
        f"{_residual_lines(summary)}\n\n{_coefficient_table(summary)}\n\n"
        f"Residual standard error: {_short(summary.sigma)} on {summary.df[1]} degrees of freedom\n"
        f"{_omitted_line(summary._omitted)}"
    )
    if summary.fstatistic is None:
        return text
    ratio, numerator, denominator = summary.fstatistic.values
    p = scipy.special.fdtrc(numerator, denominator, np.array([ratio]))
    shown = (summary.r_squared, summary.adj_r_squared, ratio)
    r_squared, adjusted, f = (f"{value:5.4g}".replace("nan", "NaN") for value in shown)
    return (
        f"{text}Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted} \n"
        f"F-statistic: {f} on {numerator:.0f} and {denominator:.0f} DF,  "
        f"p-value: {p_value_cells(p, 4)[0]}\n"
    )


def glm_summary_text(summary: "GlmSummary") -> str:
    null, residual = format_numbers([summary.null_deviance, summary.deviance], 5)
    width, df_width = max(len(null), len(residual)), len(str(summary.df_null))
    return (
        f"\nCall:\n{summary.call}\n\n{_coefficient_table(summary)}\n\n"
        f"(Dispersion parameter for {summary.family.family} family taken to be "
        f"{format_numbers([summary.dispersion], na='NaN')[0]})\n\n"
        f"    Null deviance: {null:>{width}}  on {summary.df_null}  degrees of freedom\n"
        f"Residual deviance: {residual:>{width}}  on {summary.df_residual:>{df_width}}  "
        f"degrees of freedom\n{_omitted_line(summary._omitted)}"
        f"AIC: {format_number(summary.aic, 5)}\n\n"
        f"Number of Fisher Scoring iterations: {summary.iter}\n"
    )
