"""The regressogram, the local average, kernel regression and local polynomials."""

import math

from nprpy._base.missing import NaAction, na_omit
from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._numerics.sums.settings import (
    SHAPES,
    Shape,
    bandwidth_matrix,
    candidates,
    extent,
    shape_named,
)
from nprpy._smooth.exact.curve_fit import Sample, read_sample
from nprpy._smooth.exact.engine import Engine, choose_bandwidth
from nprpy._smooth.exact.groups import with_weight
from nprpy._smooth.exact.result import ExactFit
from nprpy._smooth.exact.smoother import at_observations, evaluate

_HIGHEST_DEGREE = 10


@r_call()
def regressogram(
    x: Data,
    y: Data | None = None,
    h: Data | None = None,
    origin: float | None = None,
    *,
    weights: Data | None = None,
    criterion: str = "cv",
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
) -> ExactFit:
    """The mean response in each of a row of equal bins.

    Parameters
    ----------
    x, y : array_like
        The predictor and the response; or a formula, and optionally its data.
    h : float or array_like, optional
        The width of the bins. Given several, the best is used; left out, it is
        found by a search.
    origin : float, optional
        An edge of a bin; by default the smallest x.
    weights : array_like or str, optional
        Prior weights, such as ``se**-2``: an observation's variance is σ²/weight. They count in the
        choice of `h` too. With a formula, text is evaluated in the data.
    criterion : {"cv", "gcv"}
        What a chosen bandwidth minimises.
    data, subset, na_action
        Where a formula finds its variables, which rows to use, and what to do with incomplete
        ones. Without a formula, missing values raise.

    Returns
    -------
    ExactFit
        With ``h``, ``scores`` (``h`` and ``values``, if there was a choice), ``x``, ``y``,
        ``weights``, ``fitted_values`` and ``residuals``.

    Notes
    -----
    Bins are closed on the left, and the last also on the right. The fit is NaN in an empty bin.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import fitted, regressogram
    >>> fitted(regressogram([0, 1, 2, 3, 4], [1, 3, 5, 7, 9], h=2))
    array([2., 2., 7., 7., 7.])
    """
    sample = read_sample(x, y, data, subset, na_action, weights)
    used = with_weight(sample.x, sample.weights)
    edge = used.item(used.argmin()) if origin is None else checks.number(origin, "origin")
    return fit_exactly("regressogram", sample, h, SHAPES["boxcar"], criterion, origin=edge)


@r_call()
def local_average(
    x: Data,
    y: Data | None = None,
    h: Data | None = None,
    *,
    weights: Data | None = None,
    criterion: str = "cv",
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
) -> ExactFit:
    """The mean response in a moving window, abs(X − x) ≤ h/2.

    Parameters
    ----------
    x, y : array_like
        The predictor and the response; or a formula, and optionally its data.
    h : float or array_like, optional
        The full width of the window. Given several, the best is used; left out, it is
        found by a search.
    weights : array_like or str, optional
        Prior weights, such as ``se**-2``: an observation's variance is σ²/weight. They count in the
        choice of `h` too. With a formula, text is evaluated in the data.
    criterion : {"cv", "gcv"}
        What a chosen bandwidth minimises.
    data, subset, na_action
        Where a formula finds its variables, which rows to use, and what to do with incomplete
        ones. Without a formula, missing values raise.

    Returns
    -------
    ExactFit
        With ``h``, ``scores`` (``h`` and ``values``, if there was a choice), ``x``, ``y``,
        ``weights``, ``fitted_values`` and ``residuals``.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import fitted, local_average
    >>> fitted(local_average([0, 1, 2, 3, 4], [1, 3, 5, 7, 9], h=2))
    array([2., 3., 5., 7., 8.])
    """
    sample = read_sample(x, y, data, subset, na_action, weights)
    return fit_exactly("local_average", sample, h, SHAPES["boxcar"], criterion)


@r_call()
def kernel_regression(
    x: Data,
    y: Data | None = None,
    h: Data | None = None,
    kernel: str = "gaussian",
    *,
    H: Data | None = None,
    weights: Data | None = None,
    criterion: str = "cv",
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
) -> ExactFit:
    """The Nadaraya–Watson estimator: the mean response with weights K((x − X)/h).

    Parameters
    ----------
    x, y : array_like
        The predictors (a vector or matrix) and the response; or a formula, and optionally its data.
    h : float or array_like, optional
        The bandwidth. Given several, the best is used; left out, it is
        found by a search.
    kernel : {"gaussian", "boxcar", "epanechnikov", "tricube"}
        All but the Gaussian vanish at distance `h`.
    H : array_like, optional
        A positive definite bandwidth matrix in the place of `h`, which stands for h²I.
    weights : array_like or str, optional
        Prior weights, such as ``se**-2``: an observation's variance is σ²/weight. They count in the
        choice of `h` too. With a formula, text is evaluated in the data.
    criterion : {"cv", "gcv"}
        What a chosen bandwidth minimises.
    data, subset, na_action
        Where a formula finds its variables, which rows to use, and what to do with incomplete
        ones. Without a formula, missing values raise.

    Returns
    -------
    ExactFit
        With ``h``, ``scores`` (``h`` and ``values``, if there was a choice), ``x``, ``y``,
        ``weights``, ``fitted_values`` and ``residuals``.

    Notes
    -----
    This is `local_polynomial` with ``deg=0``.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import kernel_regression, predict
    >>> fit = kernel_regression([0, 1, 2, 3, 4], [1, 3, 5, 7, 9], h=1)
    >>> predict(fit, [0, 2]).round(3)
    array([2.04, 5.  ])
    """
    shape = shape_named(kernel)
    sample = read_sample(x, y, data, subset, na_action, weights)
    return fit_exactly("kernel_regression", sample, h, shape, criterion, H=H)


@r_call()
def local_polynomial(
    x: Data,
    y: Data | None = None,
    h: Data | None = None,
    deg: int = 1,
    kernel: str = "gaussian",
    *,
    H: Data | None = None,
    weights: Data | None = None,
    criterion: str = "cv",
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
) -> ExactFit:
    """Local polynomial regression, fitted afresh at every point with no interpolation.

    Parameters
    ----------
    x, y : array_like
        The predictors (a vector or matrix) and the response; or a formula, and optionally its data.
    h : float or array_like, optional
        The bandwidth. Given several, the best is used; left out, it is
        found by a search.
    deg : int
        The total degree of the polynomial, from 0 to 10.
    kernel : {"gaussian", "boxcar", "epanechnikov", "tricube"}
        All but the Gaussian vanish at distance `h`.
    H : array_like, optional
        A positive definite bandwidth matrix in the place of `h`, which stands for h²I.
    weights : array_like or str, optional
        Prior weights, such as ``se**-2``: an observation's variance is σ²/weight. They count in the
        choice of `h` too. With a formula, text is evaluated in the data.
    criterion : {"cv", "gcv"}
        What a chosen bandwidth minimises.
    data, subset, na_action
        Where a formula finds its variables, which rows to use, and what to do with incomplete
        ones. Without a formula, missing values raise.

    Returns
    -------
    ExactFit
        With ``h``, ``scores`` (``h`` and ``values``, if there was a choice), ``x``, ``y``,
        ``weights``, ``fitted_values`` and ``residuals``.

    Notes
    -----
    At x the fit is the intercept of the least-squares polynomial in X − x, with weights
    K(‖X − x‖/h). Where too few observations have weight it is NaN, with a warning. With one
    predictor the time is linear in n, at any bandwidth; with several it is n times the number of
    neighbours. A Gaussian `h` is about 0.38 times that of `locfit`.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import data, local_polynomial
    >>> local_polynomial("accel ~ times", data=data("mcycle"))
    Local polynomial regression of degree 1, gaussian kernel
    Formula: accel ~ times
    Observations: 133
    Bandwidth: h = 1.475 (by CV)
    Effective degrees of freedom: 16.61
    """
    shape = shape_named(kernel)
    deg = checks.integer(deg, "deg", at_least=0, at_most=_HIGHEST_DEGREE)
    sample = read_sample(x, y, data, subset, na_action, weights)
    return fit_exactly("local_polynomial", sample, h, shape, criterion, deg=deg, H=H)


def fit_exactly(
    method: str,
    sample: Sample,
    h: Data | None,
    shape: Shape,
    criterion: str = "cv",
    *,
    deg: int = 0,
    H: Data | None = None,
    origin: float | None = None,
) -> ExactFit:
    """Choose the bandwidth if that is left open, and fit at every observation."""
    x, y = sample.x, sample.y
    d = x.shape[1]
    criterion = checks.option(criterion, "criterion", ("cv", "gcv"), any_case=True)
    if d > 1 and method in ("regressogram", "local_average"):
        raise ValueError(f"{method}() takes one predictor, but 'x' has {d} columns")
    matrix = None if H is None else bandwidth_matrix(H, h, d)
    if matrix is not None and d == 1:
        h = math.sqrt(matrix[0, 0])
    given = None if h is None else candidates(h)
    engine = Engine(method, x, shape.name, deg, matrix, origin, sample.weights)
    if origin is None:
        extent(with_weight(x, sample.weights))
    if deg and len(engine.groups.x) < (needed := math.comb(d + deg, d)):
        with_weights = "" if sample.weights is None else " with positive 'weights'"
        raise ValueError(
            f"'deg' is {deg}, which needs {needed} distinct values of 'x'{with_weights}, "
            f"but there are {len(engine.groups.x)}"
        )
    bandwidth, scores = None, None
    if given is not None and len(given) == 1:
        bandwidth = float(given[0])
    elif matrix is None:
        scores = choose_bandwidth(engine, y, given, criterion)
        bandwidth = scores.best
    fits = engine.fits(bandwidth)
    values, leverages = evaluate(fits, y, None)
    fit = ExactFit(
        method=method,
        h=bandwidth,
        H=matrix,
        deg=deg,
        kernel=shape.name,
        origin=origin,
        scores=scores,
        weights=sample.weights,
        fitted_values=at_observations(fits, x, y, values),
        _leverages=leverages.copy(),
        **sample.curve_fields(),
    )
    vars(fit).update(_design=x, _fits=fits)  # already at hand; a loaded fit works them out again
    return fit
