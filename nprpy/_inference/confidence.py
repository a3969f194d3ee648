"""Pointwise and simultaneous confidence bands."""

import math

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats
from nprpy._inference.band import Band, make_band
from nprpy._inference.critical import pointwise_value, simultaneous_value
from nprpy._inference.protocol import per_observation, smoother_of, weighted_noise
from nprpy._inference.scores import variance_with_df
from nprpy._inference.variance import VarianceFunction


@r_call()
def confidence_band(
    fit: object,
    newdata: Data = None,
    level: float = 0.95,
    simultaneous: bool = True,
    variance: Data = None,
) -> Band:
    """A confidence band f̂(x) ± c·se(x) for the mean of a linear smoother.

    Parameters
    ----------
    fit : linear smoother
        From `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`, `locfit`,
        `smooth_spline`, `loess` or `lm`.
    newdata : array_like or data frame, optional
        What `predict` takes; by default the observed predictors.
    level : float
        The probability of coverage.
    simultaneous : bool
        Whether the band holds at all x together, or at each by itself.
    variance : float, array_like or VarianceFunction, optional
        The error variance, for all observations or for each; by default `residual_variance`. It is
        divided by any prior weights.

    Returns
    -------
    Band
        With ``x``, ``fit``, ``se``, ``crit``, ``lower`` and ``upper``.

    Notes
    -----
    se² is Σ σ̂²(Xᵢ)ℓᵢ(x)². A pointwise c is a quantile of t, with n − 2ν + ν̃ degrees of freedom
    if `variance` is left out, and otherwise of the normal. A simultaneous c comes from the tube
    formula, and holds over the range of the data. Where ℓ(x) traces no curve (jumps, a gap, several
    predictors) it is Šidák's, which is conservative and holds at the points of `newdata`.

    The band is for E f̂(x). It ignores bias, so it can miss a sharp peak.

    References
    ----------
    Sun, J. and Loader, C. (1994). Simultaneous confidence bands for linear regression and
    smoothing. *Annals of Statistics* 22, 1328–1345.

    Examples
    --------
    >>> from nprpy import confidence_band, data, local_polynomial, variance_function
    >>> fit = local_polynomial("accel ~ times", data=data("mcycle"), h=1.5)
    >>> confidence_band(fit, [10, 20, 30], variance=variance_function(fit, h=4))
    95% simultaneous confidence band
    Critical value: 3.219, by the tube formula
         times      fit    se    lower   upper
    [1,]    10   -3.092 1.660   -8.436   2.251
    [2,]    20 -106.190 5.760 -124.732 -87.648
    [3,]    30   24.564 9.185   -5.001  54.129
    """
    smoother = smoother_of(fit, "confidence_band")
    level = checks.number(level, "level", above=0, below=1)
    simultaneous = checks.flag(simultaneous, "simultaneous")
    points = smoother.x if newdata is None else smoother.points(newdata)
    if not len(points):
        raise ValueError("'newdata' has no rows")
    scale, relative, df = _error_variances(smoother, variance)
    noise = weighted_noise(smoother, relative)
    values = smoother.predict(points)
    se = np.maximum(smoother.variances(points, noise), 0.0)
    np.sqrt(se, out=se)
    se *= math.sqrt(scale)
    if simultaneous:
        method, crit = simultaneous_value(smoother, points[np.isfinite(se)], noise, level, df)
    else:
        method, crit = "pointwise", pointwise_value(1 - level, df)
    return make_band(fit, smoother, points, values, se, crit, level=level, method=method)


def _error_variances(smoother: Smoother, variance: Data) -> tuple[float, Floats, float]:
    """The largest variance, each observation's as a share of it, and their degrees of freedom."""
    n = len(smoother.y)
    if variance is None:
        estimate, df = variance_with_df(smoother)
        return estimate, np.ones(n), df
    if isinstance(variance, VarianceFunction):
        variance = _at_the_data(variance, smoother.x)
    variances = per_observation(variance, "variance", n)
    largest = float(variances.max())
    return largest, variances / largest if largest else np.ones(n), math.inf


def _at_the_data(variance: VarianceFunction, x: Floats) -> Floats:
    own = variance.x.reshape(len(variance.x), -1)
    if own.shape[1] != x.shape[1]:
        raise ValueError(
            f"'variance' is a function of {own.shape[1]} predictors, but 'fit' has {x.shape[1]}"
        )
    values = variance.fitted_values if np.array_equal(own, x) else variance._values(x)
    # An observation too isolated for an estimate of its own gets the cautious one.
    return np.where(np.isnan(values), np.fmax.reduce(values), values)
