"""The summary and analyses of variance of an additive model, and what R prints for them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.printing import format_number, format_numbers, vector_text
from nprpy._core.result import Result
from nprpy._core.tables import Anova
from nprpy._core.types import Floats, OrNone
from nprpy._formula.frame import Terms
from nprpy._linear.glm import Glm
from nprpy._linear.summary import comparison_table, significance


class GamSummary(Result):
    """The deviances of an additive model, and the tests of its parametric and nonlinear parts."""

    _r_names = (
        *("call", "terms", "anova", "parametric.anova", "dispersion", "df", "deviance.resid"),
        *("deviance", "null.deviance", "aic", "iter"),
    )

    call: str
    terms: Terms
    #: None without smooths.
    anova: Anova | OrNone
    parametric_anova: Anova
    dispersion: float
    #: The degrees of freedom of the model and of the residuals.
    df: Floats
    deviance_resid: Floats
    deviance: float
    null_deviance: float
    aic: float
    iter: int
    _family: str
    _df_null: int
    _omitted: int

    def _as_frame(self) -> pd.DataFrame:
        """Both analyses of variance, side by side."""
        parametric = self.parametric_anova.to_pandas()
        return parametric if self.anova is None else parametric.join(self.anova.to_pandas())

    def _report(self) -> str:
        residuals, names = (
            self.deviance_resid,
            [str(i + 1) for i in range(len(self.deviance_resid))],
        )
        if self.df[1] > 5:
            residuals = np.nanquantile(residuals, [0, 0.25, 0.5, 0.75, 1])
            names = ["Min", "1Q", "Median", "3Q", "Max"]
        dispersion, null, deviance, df, aic = (
            format_number(round(value, 4))
            for value in (self.dispersion, self.null_deviance, self.deviance, self.df[1], self.aic)
        )
        return (
            f"\nCall: {self.call}\nDeviance Residuals:\n"
            f"{vector_text(format_numbers(residuals, 4), names)}\n\n"
            f"(Dispersion Parameter for {self._family} family taken to be {dispersion})\n\n"
            f"    Null Deviance: {null} on {self._df_null} degrees of freedom\n"
            f"Residual Deviance: {deviance} on {df} degrees of freedom\n"
            f"AIC: {aic} \n{_omitted_line(self._omitted)}\n"
            f"Number of Local Scoring Iterations: {self.iter} \n\n{self.parametric_anova}\n"
        ) + ("" if self.anova is None else f"\n{self.anova}")


def _omitted_line(count: int) -> str:
    return f"{count} observation{'s' * (count > 1)} deleted due to missingness \n" if count else ""


def fit_text(fit: Glm) -> str:
    df, deviance = (format_number(round(value, 5)) for value in (fit.df_residual, fit.deviance))
    return (
        f"Call:\n{fit.call}\n\nDegrees of Freedom: {fit.df_null} total; {df} Residual\n"
        f"{_omitted_line(fit._omitted_count)}Residual Deviance: {deviance} "
    )


def nonparametric_table(
    fit: Glm, terms: list[int], nl_df: Floats, nl_chisq: Floats, scale: float
) -> Anova:
    """The score test of the nonlinear part of each of `terms`."""
    rows = ("(Intercept)",) * fit.terms.intercept + fit.terms.labels
    df, rise = np.full((2, len(rows)), np.nan)
    places = [fit.terms.intercept + term for term in terms]
    df[places], rise[places] = nl_df, nl_chisq
    # R takes these p-values as one minus the distribution function, so the tiniest are 0.
    if fit.family.dispersion == 1:
        (p,) = significance("Chisq", df, rise, scale, np.inf).values()
        tests = {"Npar Chisq": rise / scale, "P(Chi)": 1 - (1 - p)}
    else:
        ratio, p = significance("F", df, rise, scale, fit.df_residual).values()
        tests = {"Npar F": ratio, "Pr(F)": 1 - (1 - p)}
    heading = "Anova for Nonparametric Effects"
    return Anova(heading=heading, row_names=rows, _columns={"Npar Df": df.round(1) + 0.0} | tests)


def compare(fits: Sequence[Glm], test: str) -> Anova:
    """Each fit's deviance against that of the one before it."""
    if checks.option(test, "test", ("Chisq", "F", "Cp")) != "Cp":
        return comparison_table(fits, test)
    table = comparison_table(fits, "Chisq")
    largest = min(fits, key=lambda fit: fit.df_residual)
    cp = table["Resid. Dev"] + 2 * largest._dispersion() * (len(largest.y) - table["Resid. Df"])
    columns = {name: table[name] for name in table._names()[:-1]}
    return table._replace(_columns=columns | {"Cp": cp})
