"""The estimators for a response: local least squares, and local likelihood."""

import math

import numpy as np

from nprpy._core.types import Floats, Ints
from nprpy._locfit.estimator import Estimator, LocalFits, invert_and_judge
from nprpy._locfit.families import (
    LINK_FUNCTIONS,
    check_response,
    likelihood_columns,
    likelihood_of,
    response_of,
)
from nprpy._locfit.kernels.layout import (
    BINOMIAL,
    EMPTY,
    GAUSSIAN,
    INFINITE,
    INVERSE,
    LOG,
    LOGIT,
    Likelihood,
    Sums,
)
from nprpy._locfit.kernels.vertices import least_squares
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.newton import Climb, maximise
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.windows import Windows

#: What stands for an infinite value on the link scale, and the largest value that iteration allows.
_INFINITY, _BOUND = 1000.0, 700.0
#: As shares of a window's weight: the change in likelihood that ends iteration, and the likelihood
#: that counts as a perfect fit.
_TOLERANCE, _PERFECT = 1e-6, -1e-5


class Regression(Estimator):
    """An estimator whose sums `Windows` can compute at any coefficients."""

    likelihood = Likelihood()
    #: What has been taken off the response in the table.
    level = 0.0


class LeastSquares(Regression):
    """The Gaussian family with the identity link, solved in one pass over each window."""

    def __init__(self, sample: LocfitSample, model: LocfitModel, rough: bool = False) -> None:
        y = response_of(sample)
        y = y if sample.base is None else y - sample.base
        # A response far from 0 is moved there, so that sums keep its digits.
        first = y.item(0)
        if abs(y.item(-1) - first) < 0.1 * abs(first):
            self.level = min(max(0.0, float(y.min())), float(y.max()))
        self.weighted = sample.weights is not None
        columns = [y - self.level if self.level else y]
        columns += [] if sample.weights is None else [sample.weights]
        self.windows = Windows(sample.x, columns, model, rough)

    def fit_at(self, sites: Floats) -> LocalFits:
        sums = self.windows.sums(sites)
        inverses, regular = invert_and_judge(sums.information)
        coefs, status = np.empty(sums.gradient.shape), np.empty(len(sites), np.int64)
        if least_squares(sums, inverses, coefs, status):
            close = np.isnan(sums.like)
            sums.like[close] = self.windows.sums(sites[close], coefs[close]).like
        if self.level:
            coefs[:, 0] += self.level
        return LocalFits(coefs, sums, inverses, status, regular)

    def squared_mass(self, sites: Floats, sums: Sums) -> Floats:
        return super().squared_mass(sites, sums) if self.weighted else sums.spread[:, 0, 0]


class LocalLikelihood(Regression):
    """Any family and link, by Newton's method."""

    def __init__(self, sample: LocfitSample, model: LocfitModel, rough: bool = False) -> None:
        check_response(sample, model)
        self.model = model
        self.likelihood = likelihood_of(sample, model)
        self.windows = Windows(sample.x, likelihood_columns(sample, model), model, rough)

    def fit_at(self, sites: Floats) -> LocalFits:
        windows, family, link = self.windows, self.model.family, self.model.link
        sums = windows.sums(sites, np.empty((len(sites), 0)), self.likelihood)
        weight = sums.information[:, 0, 0]
        with np.errstate(all="ignore"):
            coefs, status = self._start(sums)
            climb = Climb(
                coefs,
                sums,
                status,
                evaluate=windows.summation(sites, coefs, self.likelihood, sums),
                factors=lambda: windows.basis.derivative_factors(windows.units(sites)),
                tolerance=_TOLERANCE * weight,
                ceiling=np.full(len(sites), np.inf) if family == GAUSSIAN else _PERFECT * weight,
                bound=_BOUND if link in (LOG, LOGIT) else np.inf,
                perfection_excuses=family == BINOMIAL,
            )
            maximise(climb, self.model.maxit)
        inverses, regular = invert_and_judge(sums.information)
        return LocalFits(coefs, sums, inverses, status, regular)

    def _start(self, sums: Sums) -> tuple[Floats, Ints]:
        """The constant that fits each window's mean, and its status."""
        weight, link = sums.information[:, 0, 0], self.model.link
        mean = sums.gradient[:, 0] / weight
        coefs, status = np.zeros(sums.gradient.shape), np.zeros(len(mean), np.int64)
        coefs[:, 0] = start = LINK_FUNCTIONS[link](mean) - sums.like / weight
        if math.isfinite(np.add.reduce(start)):
            return coefs, status
        below = (mean <= 0) & (link in (LOG, LOGIT))
        above = (mean >= 1) if link == LOGIT else (mean <= 0) & (link == INVERSE)
        coefs[below, 0], coefs[above, 0], status[below | above] = -_INFINITY, _INFINITY, INFINITE
        coefs[weight == 0, 0], status[weight == 0] = 0.0, EMPTY
        return coefs, status
