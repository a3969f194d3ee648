"""The prior whose posterior mean is the cubic smoothing spline, in time linear in n.

It is integrated Brownian motion plus a line with a flat prior (Wahba, 1978). The line is estimated
by generalised least squares through the same filter (Wecker and Ansley, 1983).
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from nprpy._bayes.kalman import covariances, predicted_means, smooth_means, smoothed_variances
from nprpy._bayes.posterior import Noise, Posterior, weighted_mean
from nprpy._core.types import Data, Floats, Ints

_STEP, _ROUNDING = 1e-4, 1e-14


class Chain:
    """Sorted positions with their precisions, in units where the prior's scale is 1."""

    def __init__(self, t: Floats, precisions: Floats) -> None:
        self.t, self.precisions = t, precisions
        self.state = np.empty((3, len(t)))
        covariances(t, precisions, self.state)
        self.gains = precisions * self.state[2]
        self.line = np.ones(len(t)), t - t[0]
        self.surprises = np.array([self._surprise(column) for column in self.line])
        self.line_precision = (self.surprises * self.gains) @ self.surprises.T
        self.line_covariance = np.linalg.inv(self.line_precision)

    def _predicted(self, information: Floats) -> Floats:
        means = np.empty(len(self.t))
        predicted_means(self.t, self.precisions, self.state, information, means)
        return means

    def _surprise(self, values: Floats) -> Floats:
        return values - self._predicted(self.precisions * values)

    def _smoothed(self, information: Floats) -> Floats:
        means = self._predicted(information)
        smooth_means(self.t, self.precisions, self.state, information, means)
        return means

    @functools.cached_property
    def leftovers(self) -> Floats:
        """What smoothing leaves of the line's two columns. The likelihood does without it."""
        return np.array([column - self._smoothed(self.precisions * column) for column in self.line])

    def respond(self, information: Floats) -> Floats:
        """The posterior covariance times a vector. For the precisions times y, the mean."""
        line = self.line_covariance @ (self.leftovers @ information)
        return np.asarray(self._smoothed(information) + line @ self.leftovers)

    def variances(self) -> Floats:
        from_line = ((self.line_covariance @ self.leftovers) * self.leftovers).sum(axis=0)
        own = np.empty(len(self.t))
        smoothed_variances(self.t, self.precisions, self.state, own)
        return np.asarray(np.maximum(own + from_line, 0.0))

    def evidence(self, y: Floats) -> tuple[float, float]:
        """The log determinant and the quadratic form of the restricted likelihood."""
        surprise = self._surprise(y)
        surprise -= (
            self.line_covariance @ (self.surprises @ (self.gains * surprise))
        ) @ self.surprises
        log_determinant = np.linalg.slogdet(self.line_precision)[1] - np.log(self.gains).sum()
        return float(log_determinant), float(self.gains @ surprise**2)


class SplinePosterior(Posterior):
    """Positions are measured in ranges of x, from its least value."""

    def __init__(
        self, x: Floats, y: Floats, scale: float, noise: Noise, read: Callable[[Data], Floats]
    ) -> None:
        self.origin, self.span = float(x.min()), float(np.ptp(x))
        self.prior_scale = scale * self.span * math.sqrt(self.span)
        self.precision = (self.prior_scale / noise.sigma) ** 2 * noise.shares
        super().__init__(x, y, y, noise, read)
        self.fitted = self.smooth(y)

    def _chain(self, points: Floats, stretch: float = 1.0) -> tuple[Chain, Ints, Ints]:
        """The data and the points as one chain, and where each of the two stands in it."""
        n = len(self.y)
        t = (np.append(self.x, np.nan_to_num(points, nan=self.origin)) - self.origin) / self.span
        order = np.argsort(t, kind="stable")
        places = np.empty(len(t), dtype=np.intp)
        places[order] = np.arange(len(t))
        return (
            Chain(t[order], np.append(stretch * self.precision, np.zeros(len(points)))[order]),
            places[:n],
            places[n:],
        )

    def _mean(self, values: Floats, points: Floats) -> tuple[Floats, Floats]:
        chain, data, new = self._chain(points)
        information, level = np.zeros(len(chain.t)), weighted_mean(values, self.precision)
        information[data] = self.precision * (values - level)
        mean = chain.respond(information) + level
        return mean[data], np.where(np.isnan(points[:, 0]), np.nan, mean[new])

    def predict(self, points: Floats) -> Floats:
        return self._mean(self.y, points)[1]

    def smooth(self, values: Floats) -> Floats:
        return self._mean(values, self.x[:0])[0]

    def _impulse(self, chain: Chain, place: int) -> Floats:
        impulse = np.zeros(len(chain.t))
        impulse[place] = 1.0
        return chain.respond(impulse)

    def rows(self, points: Floats) -> Floats:
        chain, data, new = self._chain(points)
        rows = np.array([self._impulse(chain, place)[data] for place in new]).reshape(-1, len(data))
        return np.where(np.isnan(points), np.nan, self.precision * rows)

    def _variances_at(self, points: Floats, stretch: float = 1.0) -> tuple[Floats, Floats]:
        chain, data, new = self._chain(points, stretch)
        variances = chain.variances()
        return variances[data], variances[new]

    def leverages(self) -> Floats:
        return self.precision * self._variances_at(self.x[:0])[0]

    def variances(self, points: Floats, noise: Floats) -> Floats:
        multiples = noise * self.precision
        if not np.ptp(multiples) <= _ROUNDING * multiples[0]:
            return super().variances(points, noise)
        # Σ ℓᵢ(x)²/wᵢ is the fall in the posterior variance per unit of log w.
        less, more = (self._variances_at(points, math.exp(step))[1] for step in (-_STEP, _STEP))
        norms = (less - more) / (2 * _STEP)
        return np.where(np.isnan(points[:, 0]), np.nan, multiples[0] * norms)

    def uncertainty(self, points: Floats) -> Floats:
        return self.prior_scale**2 * self._variances_at(points)[1]

    def covariance(self, points: Floats) -> Callable[[int], Floats]:
        chain, _, new = self._chain(points)
        return lambda j: self.prior_scale**2 * self._impulse(chain, new[j])[new]
