"""What each prior must say about its posterior, and draws from it."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import require_memory, require_time
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats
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
