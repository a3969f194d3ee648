"""The families and links of generalised linear models."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from nprpy._core.checks import numeric_vector, option, same_length
from nprpy._core.coerce import to_floats
from nprpy._core.messages import warn
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.variable import Variable
from nprpy._linear.kernels import LAWS, LINKS, means_and_slopes, variances_and_deviances

_FORWARD_LINKS: dict[str, Callable[[Floats], Floats]] = {
    "identity": np.array,
    "log": np.log,
    "sqrt": np.sqrt,
    "inverse": np.reciprocal,
    "1/mu^2": lambda mu: mu**-2.0,
    "logit": lambda mu: np.log(mu / (1 - mu)),
    "probit": lambda mu: scipy.special.ndtri(mu),
    "cauchit": lambda mu: np.tan(np.pi * (mu - 0.5)),
    "cloglog": lambda mu: np.log(-np.log1p(-mu)),
}
DEFAULT_LINKS = dict(zip(LAWS, ("identity", "logit", "log", "inverse", "1/mu^2"), strict=True))
_FAMILIES = (*LAWS, "quasibinomial", "quasipoisson")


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

    def linkfun(self, mu: Data) -> Floats:
        return _FORWARD_LINKS[self.link](numeric_vector(mu, "mu", allow="any"))

    def linkinv(self, eta: Data) -> Floats:
        return self._means_and_slopes(eta)[0]

    def mu_eta(self, eta: Data) -> Floats:
        return self._means_and_slopes(eta)[1]

    def variance(self, mu: Data) -> Floats:
        return self._variances_and_deviances(mu, mu)[0]

    def dev_resids(self, y: Data, mu: Data, wt: Data) -> Floats:
        return to_floats(wt, "wt") * self._variances_and_deviances(y, mu)[1]

    def _means_and_slopes(self, eta: Data) -> tuple[Floats, Floats]:
        eta = numeric_vector(eta, "eta", allow="any")
        out = np.empty((2, len(eta)))
        means_and_slopes(LINKS.index(self.link), eta, out)
        return out[0], out[1]

    def _variances_and_deviances(self, y: Data, mu: Data) -> tuple[Floats, Floats]:
        y, mu = numeric_vector(y, "y", allow="any"), numeric_vector(mu, "mu", allow="any")
        out = np.empty((2, same_length(y=y, mu=mu)))
        variances_and_deviances(LAWS.index(self.law), y, mu, out)
        return out[0], out[1]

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
        if self.family == "poisson" and np.count_nonzero(weights[y != np.rint(y)]):
            warn("the Poisson response is not whole, so the AIC is infinite")
        return Response(y, weights)

    def _proportions(self, name: str, values: Floats | pd.Categorical, weights: Floats) -> Response:
        trials = None
        if isinstance(values, pd.Categorical):
            values = (values.codes > 0).astype(np.float64)
            successes = values * weights
        elif values.ndim == 2:
            if values.shape[1] != 2 or values.min() < 0:
                raise ValueError(f"the response {name!r} must be two columns of counts")
            trials, successes = values.sum(axis=1), values
            values, weights = values[:, 0] / np.where(trials > 0, trials, 1), weights * trials
        elif values.min() < 0 or values.max() > 1:
            raise ValueError(
                f"the response {name!r} must lie between 0 and 1 for the {self.family} family, "
                f"but runs from {values.min():g} to {values.max():g}"
            )
        else:
            successes = values * weights
        if self.family == "binomial" and np.abs(successes - np.rint(successes)).max() > 1e-3:
            warn(f"the binomial response {name!r} has a number of successes that is not whole")
        return Response(values, weights, trials)

    def _starting_means(self, response: Response) -> Floats:
        y, weights, trials = response
        if self.law == "binomial":
            counts = weights if trials is None else trials
            return (counts * y + 0.5) / (counts + 1)
        return y + 0.1 if self.law == "poisson" else y

    def _starting_predictor(self, response: Response) -> Floats:
        return _FORWARD_LINKS[self.link](self._starting_means(response))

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
    return Family(family=name, link=option(link, "link", LINKS))


def to_family(family: Family | str | Callable[[], Family]) -> Family:
    """A family from its name, its function or itself."""
    if callable(family):
        family = family()
    if isinstance(family, Family):
        return family
    spelt = family.replace("_", ".") if isinstance(family, str) else family
    name = option(spelt, "family", _FAMILIES)
    return family_with_link(name, DEFAULT_LINKS[name.removeprefix("quasi")])


@r_call("stats::gaussian")
def gaussian(link: str = "identity") -> Family:
    """The normal family, as R's ``gaussian``."""
    return family_with_link("gaussian", link)


@r_call("stats::binomial")
def binomial(link: str = "logit") -> Family:
    """The binomial family, as R's ``binomial``."""
    return family_with_link("binomial", link)


@r_call("stats::poisson")
def poisson(link: str = "log") -> Family:
    """The Poisson family, as R's ``poisson``."""
    return family_with_link("poisson", link)


@r_call("stats::Gamma")
def Gamma(link: str = "inverse") -> Family:
    """The gamma family, as R's ``Gamma``."""
    return family_with_link("Gamma", link)


@r_call("stats::inverse.gaussian")
def inverse_gaussian(link: str = "1/mu^2") -> Family:
    """The inverse Gaussian family, as R's ``inverse.gaussian``."""
    return family_with_link("inverse.gaussian", link)


@r_call("stats::quasibinomial")
def quasibinomial(link: str = "logit") -> Family:
    """The binomial family with a free dispersion, as R's ``quasibinomial``."""
    return family_with_link("quasibinomial", link)


@r_call("stats::quasipoisson")
def quasipoisson(link: str = "log") -> Family:
    """The Poisson family with a free dispersion, as R's ``quasipoisson``."""
    return family_with_link("quasipoisson", link)
