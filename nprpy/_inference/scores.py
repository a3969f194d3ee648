"""Estimates of a smoother's prediction error, and of a constant error variance."""

import math

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._inference.protocol import INTERPOLATES, require_residuals, residuals_of, smoother_of


@r_call()
def cv_score(fit: object) -> float:
    """The leave-one-out cross-validation score of a linear smoother or a `kernel_density`.

    Parameters
    ----------
    fit : linear smoother or KernelDensity

    Returns
    -------
    float
        The mean of (eᵢ/(1 − Lᵢᵢ))², weighted by any prior weights. It is NaN, with a warning, if
        some Lᵢᵢ is 1 or some fitted value is NaN. For a density it is ∫f̂² − (2/n) Σ f̂₋ᵢ(Xᵢ),
        where a mirrored estimate leaves out Xᵢ with all its images.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import cv_score, local_average
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> round(cv_score(fit), 4)
    7.125
    """
    if own := getattr(type(fit), "_cv_score", None):
        return float(own(fit))
    smoother = smoother_of(fit, "cv_score")
    undefined = np.isnan(smoother.fitted)
    if (undefined if smoother.weights is None else undefined[smoother.weights > 0]).any():
        warn("the CV score is NaN, because the fit is NaN at some observations")
        return math.nan
    residuals = residuals_of(smoother)
    rest = 1 - residuals.leverages()
    if count := np.count_nonzero(np.abs(rest) < INTERPOLATES):
        warn(f"the CV score is NaN, because the leverage is 1 at {count} of the observations")
        return math.nan
    return float((residuals.squares / rest**2).sum() / residuals.total_weight)


@r_call()
def gcv_score(fit: object) -> float:
    """The generalised cross-validation score, mean(e²)/(1 − ν/n)².

    Parameters
    ----------
    fit : linear smoother
        From `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`, `locfit`,
        `smooth_spline`, `loess` or `lm`.

    Returns
    -------
    float
        The mean is weighted by any prior weights, and n counts those that are positive.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import gcv_score, local_average
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> round(gcv_score(fit), 4)
    6.449
    """
    residuals = residuals_of(smoother_of(fit, "gcv_score"))
    rest = 1 - residuals.leverages().mean()
    if abs(rest) < INTERPOLATES:
        warn("the GCV score is NaN, because the fit passes through every observation")
        return math.nan
    return float(residuals.squares.sum() / residuals.total_weight / rest**2)


@r_call()
def residual_variance(fit: object) -> float:
    """The estimate Σe²/(n − 2ν + ν̃) of a constant error variance.

    Parameters
    ----------
    fit : linear smoother
        From `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`, `locfit`,
        `smooth_spline`, `loess` or `lm`.

    Returns
    -------
    float
        With prior weights, the variance of an observation of weight 1.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import local_average, residual_variance
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> round(residual_variance(fit), 4)
    3.7619
    """
    return variance_with_df(smoother_of(fit, "residual_variance"))[0]


def variance_with_df(smoother: Smoother) -> tuple[float, float]:
    """The residual variance, and its degrees of freedom n − 2ν + ν̃."""
    residuals = residuals_of(smoother)
    nu, nutilde = residuals.traces()
    df = len(residuals.squares) - 2 * nu + nutilde
    require_residuals(df, len(residuals.squares))
    return float(residuals.squares.sum()) / df, df
