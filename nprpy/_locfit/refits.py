"""Fits that are repeated with new weights or responses: robust, quasi-likelihood and censored."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.types import Data, Floats
from nprpy._locfit.engine import LocfitEstimate, fit_model
from nprpy._locfit.families import is_least_squares, response_of
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.sample import LocfitSample
from nprpy._numerics.selection import median_of

#: The default number of refits.
ITERATIONS = 3
#: A residual this many times the median one gets no weight.
_REJECTED = 6.0


def fit_repeatedly(
    function: str, sample: LocfitSample, model: LocfitModel, iterations: int, setting: Any
) -> LocfitEstimate:
    """The last of ``iterations + 1`` fits by R's `function`, whose ``km`` or ``var`` is `setting`.
    Its sample holds the final weights and responses."""
    revise, first = _REVISIONS[function], sample
    if revise is _with_imputed_responses:
        first = sample._replace(cens=None)
        if not is_least_squares(first, model):
            raise ValueError("locfit_censor() needs the Gaussian 'family' and the identity 'link'")
    fit = fit_model(first, model)
    for _ in range(iterations):
        if (revised := revise(sample, fit, setting)) is None:
            break
        fit = fit_model(revised, model)
    return fit


def _reweighted(sample: LocfitSample, factors: Floats) -> LocfitSample:
    return sample._replace(weights=factors if sample.weights is None else factors * sample.weights)


def _with_robust_weights(sample: LocfitSample, fit: LocfitEstimate, _: None) -> LocfitSample | None:
    residuals = np.abs(fit.residuals("raw"))
    if not (typical := median_of(residuals)):
        return None
    revised = _reweighted(sample, np.maximum(1 - (residuals / (_REJECTED * typical)) ** 2, 0) ** 2)
    return revised if np.count_nonzero(np.asarray(revised.weights)) else None


def _with_inverse_variances(
    sample: LocfitSample, fit: LocfitEstimate, var: Callable[[Floats], Data]
) -> LocfitSample:
    means = fit.residuals("mean")
    variances = checks.numeric_vector(var(means.copy()), "var(mean)")
    if len(variances) not in (1, len(means)) or variances.min() <= 0:
        raise ValueError(
            f"'var' must give a positive variance for each of the {len(means)} fitted means, which "
            f"run from {means.min():g} to {means.max():g}"
        )
    return _reweighted(sample, np.ones(len(means)) / variances)


def _with_imputed_responses(
    sample: LocfitSample, fit: LocfitEstimate, km: bool
) -> LocfitSample | None:
    from scipy.special import erfcx

    if sample.cens is None:
        return None
    y, means = response_of(sample), fit.linear_predictor()
    if km:
        return sample._replace(y=y + residual_life(y - means, sample.cens), cens=None)
    _, df1, df2, *_ = fit.totals()
    if (spare := len(y) - sample.cens.sum() - 2 * df1 + df2) <= 0:
        raise ValueError("'cens' leaves too few uncensored rows to estimate the variance")
    variance = (y - means) @ (response_of(fit.sample) - means) / spare
    if not variance > 0:
        return None
    sd = math.sqrt(variance)
    expected = means + sd * math.sqrt(2 / math.pi) / erfcx((y - means) / sd / math.sqrt(2))
    return sample._replace(y=np.where(sample.cens, expected, y), cens=None)


def residual_life(times: Floats, cens: Floats) -> Floats:
    """The mean time left after each censored time, by Kaplan and Meier's estimate; else 0."""
    order = np.lexsort((-cens, times))
    survival = np.cumprod(1 - (1 - cens[order]) / np.arange(len(times), 0, -1))[:-1]
    left = np.zeros(len(times))
    left[order[:-1]] = (survival * np.diff(times[order]))[::-1].cumsum()[::-1] / survival
    return left * cens


_REVISIONS: dict[str, Callable[[LocfitSample, LocfitEstimate, Any], LocfitSample | None]] = {
    "locfit.robust": _with_robust_weights,
    "locfit.quasi": _with_inverse_variances,
    "locfit.censor": _with_imputed_responses,
}
REPEATED = frozenset(_REVISIONS)
