"""Pointwise and simultaneous confidence bands."""

import math

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats
from nprpy._inference import automatic, correction
from nprpy._inference.band import Band, make_band, pointwise_value, sidak_value, tube_value
from nprpy._inference.correction import Estimates
from nprpy._inference.curve import FittedCurve
from nprpy._inference.smoother import (
    per_observation,
    residuals_of,
    smoother_of,
    variance_with_df,
    weighted_noise,
)
from nprpy._inference.variance import VarianceFunction


@r_call()
def confidence_band(
    fit: object,
    newdata: Data | None = None,
    level: float = 0.95,
    simultaneous: bool = True,
    variance: Data | VarianceFunction | None = None,
    *,
    correct: bool = True,
    deriv: int = 0,
) -> Band:
    """A confidence band for the true curve f, or for one of its derivatives.

    Parameters
    ----------
    fit : linear smoother
        From `fit_curve`, `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`,
        `locfit`, `smooth_spline`, `loess` or `lm`.
    newdata : array_like or data frame, optional
        What `predict` takes; by default the observed predictors.
    level : float
        The probability of coverage.
    simultaneous : bool
        Whether the band holds at all x together, or at each by itself.
    variance : float, array_like or VarianceFunction, optional
        A vector is the variance of each y. A number or a function is the variance at a prior weight
        of 1. By default it is estimated, and may change with x.
    correct : bool
        False gives the tutorial's band f̂(x) ± c·se(x), with a constant variance by default. That
        is a band for E f̂, and often misses f.
    deriv : {0, 1, 2}
        The order of the derivative, for a smooth fit to one predictor. Where the band of the first
        lies above 0, f rises; a peak lies between such a stretch and one below 0.

    Returns
    -------
    Band
        With ``x``, ``fit``, ``se``, ``crit``, ``lower`` and ``upper``. Its ``fit`` is corrected for
        bias, so it is a little rougher than ``predict(fit)``.

    Notes
    -----
    With one predictor, the bias is estimated from a pilot spline, as `fit_curve` fits it. With
    several, the smoother is repeated on its residuals. Either way ``se`` includes the variance of
    the correction, and c allows for having estimated the errors. An `lm` is taken to be the right
    model, so only its variance is corrected.

    A simultaneous c comes from the tube formula, and holds over the range of the data. Where the
    estimates trace no curve it is Šidák's, which holds at the points of `newdata`.

    No band holds every f. This one assumes independent errors, and an f that is smooth at the scale
    that the data resolve.

    References
    ----------
    Sun, J. and Loader, C. (1994). Simultaneous confidence bands for linear regression and
    smoothing. *Annals of Statistics* 22, 1328–1345.

    Calonico, S., Cattaneo, M. and Farrell, M. (2018). On the effect of bias estimation on coverage
    accuracy in nonparametric inference. *Journal of the American Statistical Association* 113.

    Examples
    --------
    >>> from nprpy import confidence_band, data, local_polynomial
    >>> fit = local_polynomial("accel ~ times", data=data("mcycle"), h=1.5)
    >>> confidence_band(fit, [10, 20, 30]).upper.round()
    array([  1., -79.,  81.])
    """
    level = checks.number(level, "level", above=0, below=1)
    simultaneous = checks.flag(simultaneous, "simultaneous")
    correct = checks.flag(correct, "correct")
    deriv = checks.integer(deriv, "deriv", at_least=0, at_most=2)
    if isinstance(fit, FittedCurve) and fit.levels is not None and variance is not None:
        raise TypeError("a two-valued response has no 'variance' apart from its probability")
    if isinstance(fit, FittedCurve) and variance is None:
        return fit._band(newdata, level, simultaneous, correct, deriv)

    smoother = smoother_of(fit, "confidence_band")
    if deriv and (d := smoother.x.shape[1]) != 1:
        raise ValueError(f"'deriv' needs a fit to one predictor, but this has {d}")
    points = smoother.x if newdata is None else smoother.points(newdata)
    if not len(points):
        raise ValueError("'newdata' has no rows")
    noise = None if variance is None else _given_noise(smoother, variance)
    if correct:
        estimates = _corrected(smoother, noise, points, deriv, simultaneous)
        if isinstance(variance, VarianceFunction):
            estimates = estimates._replace(df=variance._df)
    else:
        df = math.inf
        if noise is None:
            constant, df = variance_with_df(smoother)
            noise = weighted_noise(smoother, np.full(len(smoother.y), constant))
        view = smoother.derivative(deriv)
        estimates = correction.uncorrected(view, noise, df, points, simultaneous)

    values, se, df, length = estimates
    if not simultaneous:
        method, crit = "pointwise", pointwise_value(1 - level, df)
    elif length is not None:
        method, crit = "tube", tube_value(length, level, df)
    else:
        count = smoother.distinct_rows(points[np.isfinite(se)])
        method, crit = "sidak", sidak_value(count, level, df)
    return make_band(
        fit, smoother, points, values, se, crit, level=level, method=method, deriv=deriv
    )


def _corrected(
    smoother: Smoother, noise: Floats | None, points: Floats, deriv: int, simultaneous: bool
) -> Estimates:
    view, used = smoother.derivative(deriv), residuals_of(smoother)
    if smoother.parametric:
        noise, df = (
            correction.robust_to_variance(smoother, used) if noise is None else (noise, math.inf)
        )
        return correction.uncorrected(view, noise, df, points, simultaneous)
    if smoother.direct and smoother.x.shape[1] == 1:
        x, y = used.pick(smoother.x[:, 0]), used.pick(smoother.y)
        if len(np.unique(x)) >= automatic.FEWEST_DISTINCT:
            x = checks.for_kernel(x)
            if noise is None:
                prior = None if smoother.weights is None else used.pick(smoother.weights)
                pilot = automatic.with_estimated_errors(x, y, prior)
            else:
                pilot = automatic.with_known_errors(x, y, np.sqrt(used.pick(noise)), exact=True)
            return correction.corrected_by_pilot(smoother, view, used, pilot, points[:, 0], deriv)
    return correction.corrected_by_twicing(smoother, view, used, noise, points)


def _given_noise(smoother: Smoother, variance: Data | VarianceFunction) -> Floats:
    """The variance of each y."""
    if isinstance(variance, VarianceFunction):
        return weighted_noise(smoother, _at_the_data(variance, smoother.x))
    variances = per_observation(variance, "variance", len(smoother.y))
    if np.asarray(variance).size == 1:
        return weighted_noise(smoother, variances)
    return variances if smoother.weights is None else variances * (smoother.weights > 0)


def _at_the_data(variance: VarianceFunction, x: Floats) -> Floats:
    own = variance.x.reshape(len(variance.x), -1)
    if own.shape[1] != x.shape[1]:
        raise ValueError(
            f"'variance' is a function of {own.shape[1]} predictors, but 'fit' has {x.shape[1]}"
        )
    values = variance.fitted_values if np.array_equal(own, x) else variance._values(x)
    # An observation too isolated for an estimate of its own gets the cautious one.
    return np.where(np.isnan(values), np.fmax.reduce(values), values)
