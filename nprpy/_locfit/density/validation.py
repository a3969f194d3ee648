"""Least-squares cross-validation of local density estimates."""

from typing import Unpack

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula import is_formula
from nprpy._locfit.arguments import Arguments, read_data
from nprpy._locfit.criteria import fits_at_bandwidths, padded_alphas, read_bandwidths
from nprpy._locfit.density.bandwidths import lscv_exact
from nprpy._locfit.density.estimator import on_log_scale, total_weight
from nprpy._locfit.density.integral import check_integrable, integral
from nprpy._locfit.estimate import LocfitEstimate, estimate
from nprpy._locfit.families import mean_of
from nprpy._locfit.fitting import estimator_for
from nprpy._locfit.kernels.layout import LOG
from nprpy._locfit.model import LACKING, LocfitModel, read_model
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.selection import LocfitCriterion


class _ExactArguments(Arguments, total=False):
    h: float


@r_call("locfit::lscv", lacks=LACKING)
def lscv(
    x: Data, y: Data | None = None, *, exact: bool = False, **arguments: Unpack[_ExactArguments]
) -> Floats:
    """Least-squares cross-validation for a local density estimate, as R's ``lscv``.

    Parameters
    ----------
    x, y
        A formula such as ``"~ lp(x, nn=0.5)"`` and optionally its data; or the sample alone.
    exact : bool
        Call `lscv_exact`, which takes the sample and `h`.
    **arguments
        Those of `locfit` and `locfit_raw`.

    Returns
    -------
    ndarray
        The criterion ∫f̂² − (2/n) Σ f̂₋ᵢ(xᵢ), and the degrees of freedom.

    Notes
    -----
    The estimate that leaves an observation out is approximated through its influence. Both tails
    count in the integral, where R subtracts the right one.

    Examples
    --------
    >>> from nprpy import data, lscv
    >>> lscv("~ lp(eruptions, nn=0.5)", data("faithful")).round(3)
    array([-0.394,  6.104])
    """
    h = arguments.pop("h", None) if checks.flag(exact, "exact") else None
    if exact:
        if is_formula(x) or arguments or (y is not None and h is not None):
            raise TypeError("with exact=True, lscv() takes only the sample and a bandwidth 'h'")
        return lscv_exact(x, next(given for given in (y, h, 0) if given is not None))
    sample, options = read_data(x, y, arguments)
    model = read_model(sample, options)
    _check(sample, model)
    return np.array(_score(estimate(sample, model)))


@r_call("locfit::lscvplot", lacks=LACKING)
def lscvplot(x: Data, y: Data | None = None, **arguments: Unpack[Arguments]) -> LocfitCriterion:
    """`lscv` at several bandwidths, as R's ``lscvplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, **arguments
        As for `lscv`, without an `lp` term.
    alpha : array_like
        A vector of spans, or a matrix with a row (nn, h) for each fit.

    Returns
    -------
    LocfitCriterion

    Examples
    --------
    >>> from nprpy import data, lscvplot
    >>> lscvplot("~ eruptions", data("faithful"), alpha=[0.3, 0.5, 0.7]).df.round(1)
    array([12.2,  6.1,  4.1])
    """
    sample, options = read_data(x, y, arguments)
    alphas, model = read_bandwidths(sample, options.get("alpha"), options)
    _check(sample, model)
    estimator = estimator_for(sample, model)
    fits = fits_at_bandwidths(estimator, sample, model, padded_alphas(model, alphas))
    values, df = np.array([_score(fit) for fit in fits]).T.copy()
    return LocfitCriterion(alpha=alphas, cri="LSCV", df=df, values=values)


def _check(sample: LocfitSample, model: LocfitModel) -> None:
    check_integrable(model, "lscv")
    if model.ev.type == "crossval":
        raise ValueError("lscv leaves each observation out itself, so 'ev' cannot be dat(cv=True)")
    if (sample.x.shape[1] if sample.weights is None else np.count_nonzero(sample.weights)) < 2:
        raise ValueError("lscv needs at least 2 observations with positive weight")


def _score(fit: LocfitEstimate) -> tuple[float, float]:
    sample, model, surface = fit.sample, fit.model, fit.surface
    theta, influence = fit.at_data("coef", "infl")
    w, total = 1.0 if sample.weights is None else sample.weights, total_weight(sample, model)
    relative, _ = on_log_scale(sample, model, theta, influence, influence)
    shares = np.minimum(w * relative, 1)
    density = mean_of(model.link, theta)
    own = density * shares if model.link == LOG else w * influence / total
    left_out = float(((density - own) * (w / (total - w))).sum())
    return integral(surface.mesh, surface.table, model, squared=True) - 2 * left_out, float(
        shares.sum()
    )
