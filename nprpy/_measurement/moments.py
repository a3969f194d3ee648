"""A straight line, corrected for the attenuation that measurement error causes."""

import numpy as np

from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._smooth.exact.curve_fit import CurveFit
from nprpy._smooth.exact.fitting import one_predictor


def error_variance(measerrvar: float | None, xerr: Floats) -> float:
    """The checked variance of the error, which is only part of the variance of `xerr`."""
    variance = checks.number(measerrvar, "measerrvar", at_least=0)
    total = float(np.var(xerr, ddof=1)) if len(xerr) > 1 else 0.0
    if variance >= total:
        raise ValueError(
            f"'measerrvar' is {variance:g}, but must be below the variance of 'xerr', {total:g}"
        )
    return variance


class MomentRegression(CurveFit):
    """The corrected line."""

    coefficients: NamedArray
    measerrvar: float
    #: The share of the variance of `x` that is not error, by which least squares is attenuated.
    reliability: float

    def _estimate(self, points: Floats) -> Floats:
        return np.asarray(self.y.mean() + self.coefficients[1] * (points[:, 0] - self.x.mean()))

    def _coef(self) -> NamedArray:
        return self.coefficients.copy()

    def _report(self) -> str:
        return (
            f"{self._heading('Linear regression corrected for measurement error')}"
            f"Reliability: {format_number(self.reliability, 4)}\n{self.coefficients}"
        )


@r_call()
def moment_regression(
    xerr: Data, y: Data | None = None, measerrvar: float | None = None, *, data: Data | None = None
) -> MomentRegression:
    """The method-of-moments line for a predictor that is observed with error.

    Parameters
    ----------
    xerr, y : array_like
        The observed predictor and the response; or a formula in place of both, with `data`.
    measerrvar : float
        The variance σᵤ² of the error in `xerr`.

    Returns
    -------
    MomentRegression

    Notes
    -----
    The slope is that of least squares times s²/(s² − σᵤ²), and the line passes through the means.

    References
    ----------
    Fuller, W. (1987). *Measurement Error Models*. Wiley.

    Examples
    --------
    >>> from nprpy import coef, moment_regression
    >>> coef(moment_regression([1, 2, 3], [2, 4, 6], 0.5))
    (Intercept)        xerr
             -4           4
    """
    sample = one_predictor(xerr, y, data, "moment_regression")
    x = sample.x[:, 0]
    variance = error_variance(measerrvar, x)
    centred = x - x.mean()
    total = centred @ centred / (len(x) - 1)
    slope = centred @ (sample.y - sample.y.mean()) / (len(x) - 1) / (total - variance)
    names = ("(Intercept)", *(sample.x_names or ("xerr",)))
    return MomentRegression(
        coefficients=NamedArray([sample.y.mean() - slope * x.mean(), slope], names),
        measerrvar=variance,
        reliability=float(1 - variance / total),
        **sample.curve_fields(),
    )
