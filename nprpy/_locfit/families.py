"""Links, and what each observation contributes to a family's likelihood."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core.types import Data, Floats
from nprpy._locfit.kernels import layout
from nprpy._locfit.kernels.families import row_terms
from nprpy._locfit.kernels.layout import (
    ARCSIN,
    BINOMIAL,
    DENSITY,
    GAMMA,
    GAUSSIAN,
    GEOMETRIC,
    HAZARD,
    IDENTITY,
    INVERSE,
    LOG,
    LOGIT,
    POISSON,
    RATE,
    SQRT,
    Likelihood,
)
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.options import FAMILY_LINKS, family_name
from nprpy._locfit.sample import LocfitSample

Transform = Callable[[Floats], Floats]

LINK_FUNCTIONS: dict[int, Transform] = {
    IDENTITY: lambda mean: mean,
    LOG: np.log,
    LOGIT: lambda mean: np.log(mean / (1 - mean)),
    INVERSE: lambda mean: 1 / mean,
    SQRT: np.sqrt,
    ARCSIN: lambda mean: np.arcsin(np.sqrt(mean)),
}
_MEANS: dict[int, Transform] = {
    LOG: np.exp,
    LOGIT: lambda theta: 1 / (1 + np.exp(-theta)),
    INVERSE: lambda theta: 1 / theta,
    SQRT: lambda theta: np.maximum(theta, 0) ** 2,
    ARCSIN: lambda theta: np.sin(theta) ** 2,
}


class Contributions(NamedTuple):
    """Each observation's log-likelihood, and its slope and curvature on the link scale."""

    like: Floats
    slope: Floats
    curve: Floats


def mean_of(link: int, theta: Data) -> Floats:
    """The inverse link."""
    values = np.asarray(theta, dtype=np.float64)
    if link == IDENTITY:
        return values
    with np.errstate(over="ignore", divide="ignore"):
        return _MEANS[link](values)


def is_least_squares(sample: LocfitSample, model: LocfitModel) -> bool:
    """Whether the fit is linear in the response."""
    return model.family == GAUSSIAN and model.link == IDENTITY and sample.cens is None


def likelihood_of(sample: LocfitSample, model: LocfitModel) -> Likelihood:
    """The family as the kernels take it."""
    other_link = None if model.link == FAMILY_LINKS[model.family][0] else model.link
    if sample.cens is not None and (other_link is not None or model.family == BINOMIAL):
        raise NotImplementedError(
            "'cens' is implemented for the Gaussian, Poisson, gamma and geometric families, with "
            "their default links"
        )
    family, default = model.family, other_link is None
    return Likelihood(
        family,
        squares=(default and family == GAUSSIAN) or None,
        rates=(default and family in (POISSON, GAMMA)) or None,
        odds=(default and family in (BINOMIAL, GEOMETRIC)) or None,
        other_link=other_link,
        censored=sample.cens is not None or None,
    )


def response_of(sample: LocfitSample) -> Floats:
    """The response, which the sample must have."""
    if sample.y is None:
        raise TypeError("this needs a fit with a response")
    return sample.y


def check_response(sample: LocfitSample, model: LocfitModel) -> None:
    """Refuse a response outside its family's range."""
    y, name = response_of(sample), sample.yname
    if model.family != GAUSSIAN and (lowest := y.item(y.argmin())) < 0:
        family = family_name(model.family)
        raise ValueError(f"{name!r} holds {lowest:g}, but the {family} family has no negatives")
    if model.family != BINOMIAL:
        return
    w = sample.weights
    over = y > 1 if w is None else (y > w) & (w > 0)
    if over[row := over.argmax()]:
        raise ValueError(
            f"{name!r} holds {y[row]:g} in row {row}, which is more than its number of trials "
            f"({1 if w is None else w[row]:g}); a binomial response counts successes, and "
            "'weights' gives the trials"
        )


def likelihood_columns(
    sample: LocfitSample, model: LocfitModel, rows: slice = slice(None)
) -> list[Floats]:
    """The per-row values that the kernels read, from `RESPONSE` on."""
    y = response_of(sample)[rows]
    w = np.ones(len(y)) if sample.weights is None else sample.weights[rows]
    if sample.weights is not None:
        y = np.where(w > 0, y, 0.0)  # a row without trials or exposure says nothing
    base = np.zeros(len(y)) if sample.base is None else sample.base[rows]
    censored = [] if sample.cens is None else [sample.cens[rows]]
    return [y, w, base, _saturated(model.family, y, w), *censored]


def _saturated(family: int, y: Floats, w: Floats) -> Floats:
    """The log-likelihood of the model that gives each observation its own mean."""

    def times_log(factor: Floats, total: Floats) -> Floats:
        present = total > 0
        product: Floats = factor * np.log((total + ~present) / (w * present + ~present))
        return product

    if family == BINOMIAL and np.count_nonzero(y * (w - y)):
        return times_log(y, y) + times_log(w - y, w - y)
    if family == POISSON:
        return times_log(y, y) - y
    if family == GAMMA:
        return -w - times_log(w, y)
    if family == GEOMETRIC:
        return times_log(y, y) - times_log(y + w, y + w)
    return np.zeros(len(y))


def contributions(
    sample: LocfitSample, model: LocfitModel, theta: Floats, rows: slice = slice(None)
) -> Contributions:
    """The terms of the given rows at `theta`, which includes the base."""
    if model.family == HAZARD:
        w = event_weights(sample, rows)
        return Contributions(np.where(w > 0, w * theta, 0.0), w, w)
    if model.family in (DENSITY, RATE) or is_least_squares(sample, model):
        w = np.ones(len(theta)) if sample.weights is None else sample.weights[rows]
        if model.family != GAUSSIAN:
            return Contributions(w * theta, w, w)
        residuals = response_of(sample)[rows] - theta
        slope = w * residuals
        residuals *= slope
        return Contributions(np.multiply(residuals, -0.5, residuals), slope, w)
    chunk = np.empty((layout.CENSORED + 1, len(theta)))
    chunk[layout.THETA] = theta
    for row, column in enumerate(likelihood_columns(sample, model, rows), start=layout.RESPONSE):
        chunk[row] = column
    row_terms(*likelihood_of(sample, model), chunk, len(theta))
    return Contributions(chunk[layout.LIKE], chunk[layout.SLOPE], chunk[layout.CURVE])


def event_weights(sample: LocfitSample, rows: slice = slice(None)) -> Floats:
    """The weights of some rows, with 0 for those that are censored."""
    w = np.ones(sample.x[0, rows].shape) if sample.weights is None else sample.weights[rows]
    return w if sample.cens is None else w * (1 - sample.cens[rows])


def total_weight(sample: LocfitSample, model: LocfitModel) -> float:
    """The ratio of the rate to what the model estimates."""
    if model.family != DENSITY:
        return 1.0
    return float(sample.x.shape[1] if sample.weights is None else sample.weights.sum())


def influence_divisor(sample: LocfitSample, model: LocfitModel) -> float:
    """Under the identity link, the influence that a density stores is that on the rate."""
    return total_weight(sample, model) if model.link == IDENTITY else 1.0


def on_log_scale(
    sample: LocfitSample, model: LocfitModel, fit: Floats, influence: Floats, norm: Floats
) -> tuple[Floats, Floats]:
    """The influence and standard error of the log of a density or rate, which have no units.

    Where the estimate is not positive, both are 1. Those of other families are left as they are.
    """
    if model.link != IDENTITY or model.family not in (DENSITY, RATE):
        return influence, norm
    with np.errstate(all="ignore"):
        relative = np.where(fit > 0, [influence / total_weight(sample, model), norm] / fit, 1.0)
    return relative[0], relative[1]
