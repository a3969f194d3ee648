"""The linear smoother inside a fit, and its matrix, degrees of freedom and scores."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Bools, Data, Floats, Ints
from nprpy._graphics.estimates import axis_names

#: A leverage this close to 1, or a row of I − L with so small a squared norm, means that the fit
#: passes through the observation.
INTERPOLATES = 1e-9


def smoother_of(fit: object, caller: str) -> Smoother:
    """The fit as a linear smoother, or `TypeError` if it is not one."""
    view = getattr(type(fit), "_smoother", None)
    if view is None:
        raise TypeError(
            f"{caller}() needs a linear smoother, such as a fit from local_polynomial, locfit, "
            f"smooth_spline, loess or lm, but 'fit' is a {type(fit).__name__}"
        )
    smoother: Smoother = view(fit)
    return smoother


def axis_labels(fit: object, smoother: Smoother) -> tuple[str, ...]:
    """The names of the predictors and then of the response, as far as the fit knows them."""
    if own := getattr(type(fit), "_axis_labels", None):
        return tuple(own(fit))
    d, terms = smoother.x.shape[1], getattr(fit, "terms", None) or getattr(fit, "_terms", None)
    if terms is None:
        return *axis_names(None, d), "y"
    names = tuple(recipe.name for recipe in terms.predictors)
    plain = len(names) == d and not any("(" in name for name in names)
    return *axis_names(names if plain else None, d), terms.response.name


def time_unit(fit: object) -> int:
    """The `units_per_day` of a fit's predictors."""
    source = getattr(fit, "_sample", None) or getattr(fit, "terms", None)
    return int(getattr(fit, "_time_unit", getattr(source, "time_unit", 0)))


def as_given(points: Floats) -> Floats:
    """A copy of the points as users write them: a vector, unless there are several predictors."""
    return np.array(points[:, 0] if points.shape[1] == 1 else points)


def per_observation(values: Data, name: str, n: int, *, signed: bool = False) -> Floats:
    """One finite number for each of `n` observations, from that many or from one for all."""
    vector = checks.numeric_vector(values, name)
    if len(vector) not in (1, n):
        raise ValueError(f"{name!r} has {len(vector)} values, but there are {n} observations")
    if not signed:
        checks.number(vector.item(vector.argmin()), name, at_least=0)
    return vector if len(vector) == n else np.full(n, vector[0])


def weighted_noise(smoother: Smoother, variances: Floats) -> Floats:
    """Each observation's variance, from what it would be with a prior weight of 1."""
    if (weights := smoother.weights) is None:
        return variances
    return np.divide(variances, weights, np.zeros(len(weights)), where=weights > 0)


class Residuals(NamedTuple):
    """The observations that have a fitted value and a positive weight."""

    smoother: Smoother
    #: Which they are; None if all.
    used: Bools | None
    #: Each one's weight times its squared residual.
    squares: Floats
    total_weight: float

    def leverages(self) -> Floats:
        """Lᵢᵢ."""
        return self.pick(self.smoother.leverages())

    def traces(self) -> tuple[float, float]:
        """ν and ν̃."""
        return float(self.leverages().sum()), float(self.pick(self.smoother.squared_norms()).sum())

    def shares(self) -> Floats:
        """The expectation of `squares` over σ²: the squared norms of the rows of I − L."""
        return 1 - 2 * self.leverages() + self.pick(self.smoother.squared_norms())

    def positions(self) -> Ints:
        """Where they stand among all observations."""
        return np.arange(len(self.squares)) if self.used is None else np.flatnonzero(self.used)

    def pick(self, values: Floats) -> Floats:
        """Their part of a value per observation."""
        return values if self.used is None else values[self.used]


def residuals_of(smoother: Smoother) -> Residuals:
    """The residuals of a smoother, with a warning if some are left out as NaN."""
    squares, weights = (smoother.y - smoother.fitted) ** 2, smoother.weights
    if weights is None and len(squares) and np.isfinite(squares).all():
        return Residuals(smoother, None, squares, float(len(squares)))
    used = ~np.isnan(squares)
    if not used.any():
        raise ValueError("'fit' has no fitted values: all are NaN")
    if undefined := np.count_nonzero(~used if weights is None else ~used & (weights > 0)):
        warn(f"{undefined} of {len(used)} observations are left out, since the fit is NaN there")
    if weights is not None:
        used &= weights > 0
        squares *= weights
    total = float(np.count_nonzero(used) if weights is None else weights[used].sum())
    if used.all():
        return Residuals(smoother, None, squares, total)
    return Residuals(smoother, used, squares[used], total)


def require_residuals(df: float, n: int) -> None:
    """Raise unless `n` residuals have some degrees of freedom."""
    if not df > INTERPOLATES * n:
        raise ValueError(
            "'fit' passes through every observation, which leaves no residuals from which to "
            "estimate the variance; smooth more"
        )


def frame_at(x: Floats, names: tuple[str, ...] | None, **columns: Floats) -> pd.DataFrame:
    """Values beside their points. A predictor that has the name of a value gets ``.x`` added."""
    table = np.column_stack([x, *columns.values()])
    predictors = axis_names(names, table.shape[1] - len(columns))
    headings = [f"{name}.x" if name in columns else name for name in predictors]
    return pd.DataFrame(table, columns=[*headings, *columns])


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
