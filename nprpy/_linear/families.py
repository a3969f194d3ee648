"""The families and links of generalised linear models."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from nprpy._core.checks import option
from nprpy._core.messages import warn
from nprpy._core.result import Result
from nprpy._core.types import Floats
from nprpy._formula import Variable

EPSILON = float(np.finfo(np.float64).eps)

_Map = Callable[[Floats], Floats]


class _Link(NamedTuple):
    forward: _Map
    inverse: _Map
    #: dμ/dη, given η and μ.
    slope: Callable[[Floats, Floats], Floats]


def _inside_unit(mu: Floats) -> Floats:
    return np.minimum(np.maximum(mu, EPSILON), 1 - EPSILON)


def _logistic(eta: Floats) -> Floats:
    odds: Floats = np.exp(eta)
    if np.abs(eta).max(initial=0.0) > 30:  # R holds the mean at ε from 0 and 1 out there
        odds = np.where(eta > 30, 1 / EPSILON, np.where(eta < -30, EPSILON, odds))
    return odds / (1 + odds)


def _floored(slope: Floats) -> Floats:
    return np.maximum(slope, EPSILON)


_LINKS = {
    "identity": _Link(lambda mu: mu, lambda eta: eta, lambda eta, mu: np.ones(len(eta))),
    "log": _Link(np.log, lambda eta: _floored(np.exp(eta)), lambda eta, mu: mu),
    "sqrt": _Link(np.sqrt, lambda eta: np.where(eta > 0, eta**2, np.nan), lambda eta, mu: 2 * eta),
    "inverse": _Link(np.reciprocal, np.reciprocal, lambda eta, mu: -(mu**2)),
    "1/mu^2": _Link(lambda mu: mu**-2.0, lambda eta: eta**-0.5, lambda eta, mu: -(mu**3) / 2),
    "logit": _Link(lambda mu: np.log(mu / (1 - mu)), _logistic, lambda eta, mu: mu * (1 - mu)),
    "probit": _Link(
        lambda mu: scipy.special.ndtri(mu),
        lambda eta: _inside_unit(scipy.special.ndtr(eta)),
        lambda eta, mu: _floored(np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi)),
    ),
    "cauchit": _Link(
        lambda mu: np.tan(np.pi * (mu - 0.5)),
        lambda eta: _inside_unit(np.arctan2(1, -eta) / np.pi),
        lambda eta, mu: _floored(1 / (np.pi * (1 + eta**2))),
    ),
    "cloglog": _Link(
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: _inside_unit(-np.expm1(-np.exp(eta))),
        lambda eta, mu: _floored(np.exp(eta - np.exp(eta))),
    ),
}


def _y_log_ratio(y: Floats, mu: Floats) -> Floats:
    """y·log(y/μ), which is 0 at y = 0."""
    return np.asarray(y * np.log(y / mu + (y == 0)))


class _Law(NamedTuple):
    link: str
    variance: _Map
    deviance: Callable[[Floats, Floats], Floats]
    #: The open interval in which a mean must lie.
    means: tuple[float, float]


_LAWS = {
    "gaussian": _Law(
        "identity", lambda mu: np.ones(len(mu)), lambda y, mu: (y - mu) ** 2, (-np.inf, np.inf)
    ),
    "binomial": _Law(
        "logit",
        lambda mu: mu * (1 - mu),
        lambda y, mu: 2 * (_y_log_ratio(y, mu) + _y_log_ratio(1 - y, 1 - mu)),
        (0, 1),
    ),
    "poisson": _Law(
        "log", lambda mu: mu, lambda y, mu: 2 * (_y_log_ratio(y, mu) - (y - mu)), (0, np.inf)
    ),
    "Gamma": _Law(
        "inverse", np.square, lambda y, mu: 2 * ((y - mu) / mu - np.log(y / mu)), (0, np.inf)
    ),
    "inverse.gaussian": _Law(
        "1/mu^2", lambda mu: mu**3, lambda y, mu: (y - mu) ** 2 / (y * mu**2), (0, np.inf)
    ),
}
_FAMILIES = (*_LAWS, "quasibinomial", "quasipoisson")


class Response(NamedTuple):
    """A response on the scale of the mean, with its prior weights."""

    y: Floats
    weights: Floats
    #: The number of trials in each row, where the response was two columns of counts.
    trials: Floats | None = None


class Family(Result):
    """A response distribution and its link, with R's functions as methods."""

    family: str
    link: str

    @property
    def law(self) -> str:
        """The family's name, without "quasi"."""
        return self.family.removeprefix("quasi")

    @property
    def dispersion(self) -> float:
        """1 where the family fixes it, and NaN where it is estimated."""
        return 1.0 if self.family in ("binomial", "poisson") else np.nan

    def linkfun(self, mu: Floats) -> Floats:
        return _LINKS[self.link].forward(mu)

    def linkinv(self, eta: Floats) -> Floats:
        return _LINKS[self.link].inverse(eta)

    def mu_eta(self, eta: Floats, mu: Floats | None = None) -> Floats:
        return _LINKS[self.link].slope(eta, self.linkinv(eta) if mu is None else mu)

    def variance(self, mu: Floats) -> Floats:
        return _LAWS[self.law].variance(mu)

    def dev_resids(self, y: Floats, mu: Floats, wt: Floats) -> Floats:
        return wt * _LAWS[self.law].deviance(y, mu)

    def validmu(self, mu: Floats) -> bool:
        lowest, highest = _LAWS[self.law].means
        return bool(lowest < mu.min() and mu.max() < highest)

    def _response(self, variable: Variable, weights: Floats | None) -> Response:
        """A model's response, checked against the family's range."""
        name, values = variable.name, variable.values
        weights = np.ones(len(values)) if weights is None else weights
        if self.law == "binomial":
            return self._proportions(name, values, weights)
        y = variable.numbers()
        if y.ndim > 1:
            raise ValueError(f"the response {name!r} must be a vector for the {self.family} family")
        lowest = y.min()
        if self.law != "gaussian" and (lowest < 0 or (lowest == 0 and self.law != "poisson")):
            rule = "non-negative" if self.law == "poisson" else "positive"
            raise ValueError(
                f"the response {name!r} must be {rule} for the {self.family} family, "
                f"but holds {lowest:g}"
            )
        return Response(y, weights)

    def _proportions(self, name: str, values: Floats | pd.Categorical, weights: Floats) -> Response:
        if isinstance(values, pd.Categorical):
            values = (values.codes > 0).astype(np.float64)
        trials, successes = None, values
        if values.ndim == 2:
            if values.shape[1] != 2 or values.min() < 0:
                raise ValueError(f"the response {name!r} must be two columns of counts")
            trials = values.sum(axis=1)
            values, weights = values[:, 0] / np.where(trials > 0, trials, 1), weights * trials
        elif values.min() < 0 or values.max() > 1:
            raise ValueError(
                f"the response {name!r} must lie between 0 and 1 for the {self.family} family, "
                f"but runs from {values.min():g} to {values.max():g}"
            )
        else:
            successes = values * weights
        if self.family == "binomial" and np.abs(successes - successes.round()).max() > 1e-3:
            warn(f"the binomial response {name!r} has a number of successes that is not whole")
        return Response(values, weights, trials)

    def _starting_means(self, response: Response) -> Floats:
        y, weights, trials = response
        if self.law == "binomial":
            counts = weights if trials is None else trials
            return (counts * y + 0.5) / (counts + 1)
        return y + 0.1 if self.law == "poisson" else y

    def _aic(self, response: Response, mu: Floats, deviance: float) -> float:
        """−2 × the log-likelihood, plus 2 if it estimates a dispersion; NaN for a quasi family."""
        y, weights, trials = response
        if not weights.all():  # a row without weight is no observation
            used = weights > 0
            y, weights, mu = y[used], weights[used], mu[used]
            trials = None if trials is None else trials[used]
        with np.errstate(all="ignore"):
            return float(self._misfit(y, weights, trials, mu, np.float64(deviance)))

    def _misfit(
        self, y: Floats, w: Floats, trials: Floats | None, mu: Floats, deviance: Any
    ) -> Any:
        if self.family == "gaussian":
            return len(y) * (np.log(2 * np.pi * deviance / len(y)) + 1) + 2 - np.log(w).sum()
        if self.family == "binomial":
            counts = w if trials is None or trials.max() <= 1 else trials
            size, hits = counts.round(), (counts * y).round()
            terms = hits * np.log(mu) + (size - hits) * np.log1p(-mu)
            if size.max() > 1:
                terms -= np.log1p(size) + scipy.special.betaln(hits + 1, size - hits + 1)
            return -2 * np.dot(w / counts, terms)
        if self.family == "poisson":
            if (y != y.round()).any():
                warn("the Poisson response is not whole, so the AIC is infinite")
                return np.inf
            return -2 * np.dot(w, y * np.log(mu) - mu - scipy.special.gammaln(y + 1))
        if self.family == "Gamma":
            shape = w.sum() / deviance
            scaled = y * shape / mu
            terms = shape * np.log(scaled) - scaled - np.log(y) - scipy.special.gammaln(shape)
            return 2 - 2 * np.dot(w, terms)
        if self.family == "inverse.gaussian":
            return w.sum() * (1 + np.log(2 * np.pi * deviance / w.sum())) + 3 * w @ np.log(y) + 2
        return np.nan

    def _report(self) -> str:
        return f"\nFamily: {self.family} \nLink function: {self.link} \n"


def family_with_link(name: str, link: str) -> Family:
    return Family(family=name, link=option(link, "link", tuple(_LINKS)))


def to_family(family: Family | str | Callable[[], Family]) -> Family:
    """A family from its name, its function or itself."""
    if callable(family):
        family = family()
    if isinstance(family, Family):
        return family
    spelt = family.replace("_", ".") if isinstance(family, str) else family
    name = option(spelt, "family", _FAMILIES)
    return family_with_link(name, _LAWS[name.removeprefix("quasi")].link)
