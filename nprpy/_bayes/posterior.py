"""What each prior must say about its posterior, and the posterior of the spline prior."""

import functools
import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nprpy._bayes.kernels import covariances, predicted_means, smooth_means, smoothed_variances
from nprpy._core.limits import require_memory, require_time
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats, Ints
from nprpy._random.generators import rnorm

# The share of each variance that draws may lack.
_UNEXPLAINED = 1e-6
_USUAL_RANK, _BLOCK_CELLS = 2000, 2**21


class Noise(NamedTuple):
    """The errors: observation i has variance sigma²/sharesᵢ."""

    sigma: float
    shares: Floats
    #: What the fit shows as a smoother: None for one σ, and otherwise each 1/σᵢ².
    weights: Floats | None


def noise_of(sigma: float | Floats, n: int) -> Noise:
    """The errors of `n` observations, from one standard deviation or one for each."""
    if not isinstance(sigma, np.ndarray):
        return Noise(sigma, np.ones(n), None)
    typical = float(np.median(sigma))
    return Noise(typical, (typical / sigma) ** 2, sigma**-2.0)


def weighted_mean(values: Floats, shares: Floats) -> float:
    return float(np.add.reduce(values * shares) / np.add.reduce(shares))


class Posterior(Smoother):
    """A Gaussian posterior, whose mean is a linear smoother."""

    def __init__(
        self, x: Floats, y: Floats, fitted: Floats, noise: Noise, read: Callable[[Data], Floats]
    ) -> None:
        super().__init__(x, y, fitted, noise.weights)
        self.read = read

    def points(self, newdata: Data) -> Floats:
        return self.read(newdata)

    @abstractmethod
    def uncertainty(self, points: Floats) -> Floats:
        """The posterior variance of f at each of the finite points."""

    @abstractmethod
    def covariance(self, points: Floats) -> Callable[[int], Floats]:
        """A function that gives one column of the posterior covariance at the finite points."""

    def standard_draws(self, points: Floats, se: Floats, nsim: int) -> Iterator[Floats]:
        """Blocks of draws of (f − mean)/se at the points, a row for each draw."""
        m, way_out = len(points), "use fewer points in 'newdata', or a lower 'nsim'"
        require_memory(2 * m * min(m, _USUAL_RANK), f"posterior draws at {m:,} points", way_out)
        require_time(
            nsim * (m + 100.0) * min(m + 10, _USUAL_RANK), f"{nsim:,} posterior draws", way_out
        )
        column, scales = self.covariance(points), np.divide(1, se, np.zeros(m), where=se > 0)
        root = pivoted_root(lambda j: column(j) * scales * scales[j], np.sign(se), _UNEXPLAINED, m)
        step = _BLOCK_CELLS // m + 1
        for start in range(0, nsim, step):
            count = min(step, nsim - start)
            yield rnorm(count * len(root)).reshape(count, len(root)) @ root


def pivoted_root(
    column: Callable[[int], Floats], diagonal: Floats, tolerance: float, most: int
) -> Floats:
    """R with RᵀR equal to a covariance matrix to `tolerance`, unless it stops at `most` rows.

    This is Cholesky's method with pivoting, and reads only the columns on which it pivots.
    """
    left, root, rank = diagonal.copy(), np.empty((0, len(diagonal))), 0
    while rank < most and left[pivot := int(left.argmax())] > tolerance:
        if rank == len(root):
            root = np.concatenate([root, np.empty((min(rank + 16, most - rank), len(left)))])
        root[rank] = (column(pivot) - root[:rank, pivot] @ root[:rank]) / np.sqrt(left[pivot])
        left -= root[rank] ** 2
        left[pivot] = 0.0
        rank += 1
    return root[:rank]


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
    """The posterior whose mean is the cubic smoothing spline, in time linear in n.

    The prior is integrated Brownian motion plus a line with a flat prior (Wahba, 1978). The line is
    estimated by generalised least squares through the same filter (Wecker and Ansley, 1983).
    Positions are measured in ranges of x, from its least value.
    """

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
