"""What is read off a linear smoother: its matrix, degrees of freedom, scores and derivatives."""

import math

import numpy as np

from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats
from nprpy._inference.smoother import INTERPOLATES, require_residuals, residuals_of, smoother_of


@r_call()
def smoother_matrix(fit: object, newdata: Data | None = None) -> Floats:
    """The matrix L for which ``L @ y`` is the prediction.

    Parameters
    ----------
    fit : linear smoother
        From `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`, `locfit`,
        `smooth_spline`, `loess` or `lm`.
    newdata : array_like or data frame, optional
        What `predict` takes; by default the observed predictors.

    Returns
    -------
    ndarray
        A row ℓ(x)ᵀ for each point, and a column for each observation.

    Notes
    -----
    This is the only function that forms L. The others of its family do not need the room.

    Examples
    --------
    >>> from nprpy import local_average, smoother_matrix
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> smoother_matrix(fit, [1, 2.5])
    array([[0.5, 0.5, 0. , 0. ],
           [0. , 0.5, 0.5, 0. ]])
    """
    smoother = smoother_of(fit, "smoother_matrix")
    points = smoother.x if newdata is None else smoother.points(newdata)
    m, n = len(points), len(smoother.y)
    way_out = "pass fewer points as 'newdata', or use hatvalues, effective_df or confidence_band"
    require_memory(float(m) * n, f"a smoother matrix of {m:,} × {n:,}", way_out)
    return smoother.matrix() if newdata is None else smoother.all_rows(points)


@r_call("stats::hatvalues", lacks=("infl",))
def hatvalues(model: object) -> Floats:
    """The diagonal of the smoother matrix, as R's ``hatvalues``.

    Parameters
    ----------
    model : linear smoother, or a fit from `glm`

    Returns
    -------
    ndarray
        The weight Lᵢᵢ that each observation has in its own fitted value.

    Examples
    --------
    >>> from nprpy import hatvalues, local_average
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> hatvalues(fit).round(3)
    array([0.5  , 0.333, 0.333, 0.5  ])
    """
    own = getattr(type(model), "_hatvalues", None)
    return np.array(own(model) if own else smoother_of(model, "hatvalues").leverages())


@r_call()
def effective_df(fit: object) -> NamedArray:
    """The effective degrees of freedom ν = tr L and ν̃ = tr LᵀL.

    Parameters
    ----------
    fit : linear smoother
        From `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`, `locfit`,
        `smooth_spline`, `loess` or `lm`.

    Returns
    -------
    NamedArray
        ``nu`` and ``nutilde``.

    Notes
    -----
    With prior weights W, ν̃ is tr(L W⁻¹ Lᵀ W). A `locfit` fit interpolates between its vertices,
    so these exact traces differ a little from its ``dp``.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import effective_df, local_average
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> effective_df(fit).round(3)
         nu nutilde
      1.667   1.667
    """
    return NamedArray(residuals_of(smoother_of(fit, "effective_df")).traces(), ("nu", "nutilde"))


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


@r_call()
def equation_of_state(fit: object, z: Data, H0: float, omega_m: float) -> Floats:
    """Dark energy's w(z), from a fit of comoving distance r on redshift in a flat universe.

    Parameters
    ----------
    fit : linear smoother
        With two derivatives, in units where c = 1. A distance modulus μ gives the distance
        10^((μ − 25)/5)/(c(1 + z)).
    z : array_like
        The redshifts.
    H0 : float
        Hubble's constant, in the reciprocal of the distance's units.
    omega_m : float
        The share of matter in today's density.

    Returns
    -------
    ndarray
        w, which is −1 for a cosmological constant.

    Notes
    -----
    With M = H₀²Ω(1 + z)³, w = (3M + 2(1 + z)r″/r′³)/(3(M − 1/r′²)) − 1. The tutorial omits the
    final − 1. A `local_polynomial` needs a degree of 2 or more, and gives its local coefficients
    as the derivatives; any other fit is differentiated as a curve.

    Examples
    --------
    >>> from nprpy import equation_of_state, local_polynomial, seq
    >>> z = seq(0, 1, length=200)
    >>> distance = 2 * (1 - (1 + z) ** -0.5) / 70  # everything thins out as matter does
    >>> fit = local_polynomial(z, distance, h=0.02, deg=3)
    >>> abs(equation_of_state(fit, [0.3, 0.6], H0=70, omega_m=0.3)).round(2)
    array([0., 0.])
    """
    smoother = smoother_of(fit, "equation_of_state")
    if (d := smoother.x.shape[1]) != 1:
        raise ValueError(f"'fit' must have redshift as its only predictor, but has {d}")
    redshifts = checks.numeric_vector(z, "z", allow="nan")
    hubble = checks.number(H0, "H0", above=0)
    matter = checks.number(omega_m, "omega_m", at_least=0, at_most=1) * (1 + redshifts) ** 3
    if not len(redshifts):
        return np.empty(0)
    curvature, slope = (hubble * smoother.derivative(k).predict(redshifts[:, None]) for k in (2, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        change = 3 * matter + 2 * (1 + redshifts) * curvature / slope**3
        return np.asarray(change / (3 * (matter - 1 / slope**2)) - 1)
