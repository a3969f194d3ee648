"""The public functions that make a local fit."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.syntax import is_formula
from nprpy._locfit.options import LACKING, Arguments, Options, Uncensored, Unweighted
from nprpy._locfit.prediction import frame_of, read_points
from nprpy._locfit.refits import ITERATIONS, residual_life
from nprpy._locfit.report import record_call
from nprpy._locfit.result import Locfit, formula_fit, locfit_result
from nprpy._locfit.sample import array_sample, read_data


class _ProcedureOptions(Options, total=False):
    """The smoothing arguments, and those of an ``lfproc``."""

    iter: int
    km: bool
    var: Callable[[Floats], Data]


@r_call("locfit::locfit", lacks=LACKING)
def locfit(
    formula: str,
    data: Data | None = None,
    weights: Data | None = None,
    cens: Data | None = None,
    base: Data | None = None,
    subset: Data | None = None,
    *,
    lfproc: Callable[..., Locfit] | None = None,
    **options: Unpack[_ProcedureOptions],
) -> Locfit:
    """Local regression and local likelihood, as R's ``locfit``.

    Parameters
    ----------
    formula : str
        Such as ``"y ~ x + z"`` or ``"y ~ lp(x, nn=0.3, deg=1)"``. The predictors are its distinct
        variables, and must be numeric. Rows with a missing value are dropped. ``"~ x"`` estimates
        a density.
    data : DataFrame or dict, optional
    weights, cens, base : array_like or str, optional
        As for `locfit_raw`. A string is evaluated in `data`.
    subset : array_like or str, optional
    lfproc : {locfit_raw, locfit_robust, locfit_quasi, locfit_censor}, optional
        The function that makes the fit. Its own arguments, such as `iter`, may be given too.
    **options
        The smoothing arguments of `locfit_raw`. With an `lp` term, the bandwidth, the degree and
        the scale belong inside it.

    Returns
    -------
    Locfit

    Notes
    -----
    A polynomial is fitted exactly only at the vertices of an evaluation structure, by default an
    adaptive tree. Its difference from a global polynomial is interpolated by cubics, and fitted
    values, variances and degrees of freedom all come from that interpolant. ``ev=dat()`` gives the
    textbook estimator.

    References
    ----------
    Loader, C. (1999). *Local Regression and Likelihood*. Springer.

    Examples
    --------
    >>> from nprpy import data, locfit, predict
    >>> fit = locfit("accel ~ lp(times, nn=0.3)", data("mcycle"))
    >>> predict(fit, [10, 20, 30]).round(1)
    array([  -1.1, -111. ,   31.4])
    """
    if not is_formula(formula) and getattr(formula, "size", None) != 1:
        raise TypeError("'formula' must be text such as 'y ~ x'; locfit_raw(x, y) takes arrays")
    if lfproc not in (None, locfit_raw):
        if lfproc not in (locfit_robust, locfit_quasi, locfit_censor):
            raise NotImplementedError(
                "'lfproc' must be locfit_raw, locfit_robust, locfit_quasi or locfit_censor"
            )
        per_row = {"weights": weights, "cens": cens, "base": base, "subset": subset}
        return lfproc(str(np.ravel(formula)[0]), data=data, **per_row, **options)
    return formula_fit(formula, data, weights, cens, base, subset, **options)


@r_call("locfit::locfit.raw", lacks=LACKING)
def locfit_raw(
    x: Data,
    y: Data | None = None,
    weights: Data | None = None,
    cens: Data | None = None,
    base: Data | None = None,
    **options: Unpack[Options],
) -> Locfit:
    """Local regression and local likelihood on arrays, as R's ``locfit.raw``.

    Parameters
    ----------
    x : array_like
        A vector, a matrix with a column per predictor, or the result of `lp`.
    y : array_like, optional
        Without it, the density of `x` is estimated.
    weights : array_like, optional
        Prior weights for the Gaussian family. For the others they are the number of trials, the
        exposure or the shape, and `y` is a total with mean ``weights * fitted(fit)``.
    cens : array_like, optional
        True where the response, or the time of a hazard rate, is only a lower bound.
    base : array_like, optional
        An offset on the link scale. `fitted` includes it, and `predict` does not.
    scale : bool or array_like, default False
        What to divide each predictor by. True or 0 means its standard deviation.
    alpha : float or array_like, default 0.7
        The share of the data in each window, then a fixed bandwidth, then the penalty for `acri`.
        The larger of the two bandwidths is used.
    deg : int, default 2
    kern : str, default "tricube"
        Or "rect", "epan", "bisq", "triweight", "tria", "ququ", "6cub", "gauss", "expl" or
        "parametric".
    kt : {"sph", "prod"}
        A spherical weight function, or a product of one per axis with no cross terms in the fit.
    acri : {"none", "cp", "ici"}
        Choose a bandwidth at each vertex, for unit dispersion.
    deriv : int, str or list
        The predictors to differentiate by: ``1``, ``c(1, 1)``, ``["x", "z"]``.
    dc : bool, default False
        Store the true slopes of the fit, rather than those of the local polynomials.
    family : str
        "gaussian", "binomial", "poisson", "gamma" or "geometric". A leading "q" estimates the
        dispersion. The default is "binomial" for a logical response, and otherwise "qgaussian".
        Without a response, "density" (the default), "rate", or "hazard", for which the first
        variable is the time.
    link : str, default "default"
        Or "canonical", "identity", "log", "logit", "inverse", "sqrt" or "arcsin".
    xlim : array_like or dict
        All lower limits and then all upper, or pairs by name. Rows outside get no weight.
    renorm : bool, default False
        Rescale a density of one variable so that it integrates to 1.
    ev : structure or array_like, default rbox()
        From `rbox`, `lfgrid`, `dat`, `xbar` or `none`; or points, one column each.
    mint : int, default 20
        The intervals on each axis, where a density is integrated by Simpson's rule.
    maxit : int, default 20
        The most Newton steps at a vertex.
    sty : str or list
        The ``style`` of `lp`.
    maxk : int
        Accepted and not needed: it only sizes R's storage.

    Returns
    -------
    Locfit

    Examples
    --------
    >>> from nprpy import data, locfit_raw
    >>> cars = data("cars")
    >>> locfit_raw(cars.speed, cars.dist, alpha=[0, 8], deg=1).dp[["df1", "df2"]].round(3)
      df1   df2
    3.928 3.569
    """
    sample = array_sample(x, y, weights, cens, base)
    shown = {"x": x, "y": y, "weights": weights, "cens": cens, "base": base}
    return locfit_result(sample, record_call("locfit.raw", shown, options))


@r_call("locfit::locfit.robust", lacks=LACKING)
def locfit_robust(
    x: Data, y: Data | None = None, *, iter: int = ITERATIONS, **arguments: Unpack[Arguments]
) -> Locfit:
    """A local fit that resists outliers, as R's ``locfit.robust``.

    Parameters
    ----------
    x, y
        A formula and optionally its data, or the predictors and the response.
    iter : int
        The number of fits after the first.
    **arguments
        Those of `locfit` and `locfit_raw`. Any `weights` multiply the robustness weights.

    Returns
    -------
    Locfit

    Notes
    -----
    Each fit weighs an observation by the bisquare of its last residual, over six times the median
    absolute residual.

    References
    ----------
    Cleveland, W. S. (1979). Robust locally weighted regression and smoothing scatterplots.
    *Journal of the American Statistical Association* 74, 829-836.

    Examples
    --------
    >>> from nprpy import data, locfit_robust, predict
    >>> predict(locfit_robust("dist ~ speed", data("cars")), [10, 20]).round(1)
    array([21. , 54.4])
    """
    return _repeated("locfit.robust", x, y, arguments, iter, None)


@r_call("locfit::locfit.quasi", lacks=LACKING)
def locfit_quasi(
    x: Data,
    y: Data | None = None,
    weights: Data | None = None,
    *,
    iter: int = ITERATIONS,
    var: Callable[[Floats], Data] = abs,
    **arguments: Unpack[Unweighted],
) -> Locfit:
    """A local fit whose variance is a function of its mean, as R's ``locfit.quasi``.

    Parameters
    ----------
    x, y
        A formula and optionally its data, or the predictors and the response.
    weights : array_like or str, optional
    iter : int
        The number of fits after the first. Each divides `weights` by the last one's variances.
    var : callable
        Gives the variances, up to a constant factor, from all the fitted means.
    **arguments
        Those of `locfit` and `locfit_raw`.

    Returns
    -------
    Locfit

    Examples
    --------
    >>> from nprpy import data, locfit_quasi, predict
    >>> predict(locfit_quasi("dist ~ speed", data("cars"), var=lambda m: m**2), [10, 20]).round(1)
    array([21.2, 57.2])
    """
    checks.require_function(var, "var")
    return _repeated("locfit.quasi", x, y, {**arguments, "weights": weights}, iter, var)


@r_call("locfit::locfit.censor", lacks=LACKING)
def locfit_censor(
    x: Data,
    y: Data | None = None,
    cens: Data | None = None,
    *,
    iter: int = ITERATIONS,
    km: bool = False,
    **arguments: Unpack[Uncensored],
) -> Locfit:
    """Local regression of a censored response, as R's ``locfit.censor``.

    Parameters
    ----------
    x, y
        A formula and optionally its data, or the predictors and the response.
    cens : array_like or str
        True where the response is only known to be at least `y`.
    iter : int
        The number of fits after the first. Each replaces the censored responses by their expected
        values under the last one.
    km : bool
        Take the errors' distribution from `km_mrl`, rather than assume that it is normal.
    **arguments
        Those of `locfit` and `locfit_raw`.

    Returns
    -------
    Locfit
        Its dispersion and standard errors treat the imputed responses as observed.

    References
    ----------
    Schmee, J. and Hahn, G. J. (1979). A simple method for regression analysis with censored data.
    *Technometrics* 21, 417-432.

    Buckley, J. and James, I. (1979). Linear regression with censored data. *Biometrika* 66,
    429-436.

    Examples
    --------
    >>> from nprpy import data, locfit_censor, predict
    >>> cars = data("cars")
    >>> fit = locfit_censor(cars.speed, cars.dist.clip(upper=60), cars.dist > 60, deg=1)
    >>> predict(fit, [10, 20]).round(1)
    array([22.2, 55.5])
    """
    if cens is None:
        raise TypeError("'cens' is missing: it marks the responses that are only lower bounds")
    return _repeated(
        "locfit.censor", x, y, {**arguments, "cens": cens}, iter, checks.flag(km, "km")
    )


def _repeated(
    function: str, x: Data, y: Data | None, arguments: Arguments, iter: int, setting: Any
) -> Locfit:
    sample, options = read_data(x, y, arguments)
    shown: dict[str, Any] = {"x": sample.terms.formula if sample.terms else x, "y": y}
    shown |= {name: value for name, value in arguments.items() if name not in options}
    iterations = checks.integer(iter, "iter", at_least=0, at_most=10_000)
    return locfit_result(sample, record_call(function, shown, options), iterations, setting)


@r_call("locfit::km.mrl")
def km_mrl(times: Data, cens: Data) -> Floats:
    """The mean life left after each censored time, as R's ``km.mrl``.

    Parameters
    ----------
    times : array_like
    cens : array_like
        True where the time is censored.

    Returns
    -------
    ndarray
        By Kaplan and Meier's estimate, with no life beyond the last time. It is 0 for an event.

    Examples
    --------
    >>> from nprpy import km_mrl
    >>> km_mrl([1, 2, 4, 8], [0, 1, 0, 0])
    array([0., 4., 0., 0.])
    """
    sample = array_sample(checks.numeric_vector(times, "times"), cens=cens)
    return residual_life(
        sample.x[0], np.zeros(sample.x.size) if sample.cens is None else sample.cens
    )


class LocfitSmooth(Result):
    """The result of `smooth_lf`."""

    x: Floats
    y: Floats
    call: str

    def _as_frame(self) -> pd.DataFrame:
        names = [f"x{j + 1}" for j in range(self.x.shape[1])] if self.x.ndim > 1 else ["x"]
        return frame_of(self.x, (*names,), y=self.y)


@r_call("locfit::smooth.lf", lacks=LACKING)
def smooth_lf(
    x: Data,
    y: Data | None = None,
    xev: Data | None = None,
    direct: bool = False,
    **arguments: Unpack[Arguments],
) -> LocfitSmooth:
    """Smoothed values in one step, as R's ``smooth.lf``.

    Parameters
    ----------
    x, y : array_like
        A single vector is smoothed against 1, 2, ….
    xev : array_like, optional
        Where to smooth, one row per point; by default at `x`.
    direct : bool
        Fit at each of those points, rather than interpolate.
    **arguments
        Those of `locfit_raw`.

    Returns
    -------
    LocfitSmooth
        The points `x` and the values `y`, which `lines` can draw.

    Examples
    --------
    >>> from nprpy import smooth_lf
    >>> smooth_lf([1, 3, 2, 5, 4, 6, 8, 7], deg=1).y.round(1)
    array([1.3, 2.2, 3.1, 3.9, 4.8, 5.9, 7.1, 7.7])
    """
    if y is None:
        y = checks.numeric_vector(x, "x")
        x = np.arange(1.0, len(y) + 1)
    sample, options = read_data(x, y, arguments)
    call = record_call("smooth.lf", {"x": x, "y": y, "xev": xev}, options)
    points = sample.x if xev is None else read_points(sample, xev)[0]
    if checks.flag(direct, "direct"):
        if "ev" in options:
            raise TypeError("'ev' cannot be given with direct=True, which fits at 'xev'")
        values = locfit_result(
            sample, call._replace(options=call.options | {"ev": points})
        )._predict()
    else:
        values = locfit_result(sample, call)._predict(points.T)
    shown = np.array(points[0] if len(points) == 1 else points.T)
    return LocfitSmooth(x=shown, y=np.asarray(values), call=call.text())
