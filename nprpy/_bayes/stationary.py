"""Priors whose covariance depends on distance alone: Gaussian and Matérn."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from nprpy._bayes.kernels import matern_innovations
from nprpy._bayes.posterior import Noise, Posterior, pivoted_root, weighted_mean
from nprpy._core.limits import require_memory
from nprpy._core.threads import interruptibly, map_blocks
from nprpy._core.types import Data, Floats
from nprpy._numerics.sums.radial import gaussian_table

_NEGLIGIBLE, _RATIO_PER_POINT = 1e-13, 1e-6
# What a short spectrum leaves out would show at an observation with a larger share.
_LARGEST_SHARE = 1e4
_BLOCK_CELLS = 2**22
# Capping exponents keeps subnormal numbers, which are slow, out of the factorisation.
_FARTHEST = 300.0
_QUICK_TO_FACTOR = 100
_SINGULAR = "'sigma' is so small beside 'scale' that the covariance matrix is singular"
#: By `nu`, the c₁ and c₂ of the Matérn correlations that are (1 + c₁r + c₂r²/2)·exp(−r).
_POLYNOMIALS = {0.5: (0.0, 0.0), 1.5: (1.0, 0.0), 2.5: (1.0, 2 / 3)}


class Correlation(NamedTuple):
    """A correlation function; the Gaussian one has an infinite `nu`."""

    lengthscale: float
    nu: float

    def between(self, a: Floats, b: Floats) -> Floats:
        out = np.empty((len(a), len(b)))
        own = np.divide(a - b[0], self.lengthscale, order="C")
        others = np.divide((b - b[0]).T, self.lengthscale, order="C")

        def fill(start: int, stop: int) -> None:
            if self.nu == math.inf:
                gaussian_table(others, own[start:stop], _FARTHEST, out[start:stop])
            else:
                out[start:stop] = self._matern(
                    scipy.spatial.distance.cdist(own[start:stop], others.T)
                )

        map_blocks(fill, len(a), cost_each=(3.0 if self.nu == math.inf else 100.0) * len(b))
        return out

    def _matern(self, distances: Floats) -> Floats:
        r = np.minimum(math.sqrt(2 * self.nu) * distances, _FARTHEST)
        if self.nu in _POLYNOMIALS:
            c1, c2 = _POLYNOMIALS[self.nu]
            return np.asarray(np.exp(-r) * (1 + r * (c1 + c2 / 2 * r)))
        with np.errstate(all="ignore"):
            values = 2 * (r / 2) ** self.nu * scipy.special.kv(self.nu, r) / math.gamma(self.nu)
        return np.where(np.isfinite(values) & (values > 0), values, 1.0)


def _factor(correlation: Correlation, x: Floats, ratios: Floats) -> Floats:
    """The lower Cholesky factor of the correlations with `ratios` added to the diagonal."""
    matrix = correlation.between(x, x)
    matrix.ravel()[:: len(x) + 1] += ratios
    if len(x) <= _QUICK_TO_FACTOR:
        lower, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)
        if failed:
            raise ValueError(_SINGULAR)
        return np.asarray(lower, dtype=np.float64)
    try:
        # NumPy copies the matrix, but SciPy would hold the GIL and start a rival pool of threads.
        upper = interruptibly(
            lambda: np.linalg.cholesky(matrix.T, upper=True), cost=len(x) ** 3 / 30
        )
    except np.linalg.LinAlgError:
        raise ValueError(_SINGULAR) from None
    return np.asarray(upper.T, dtype=np.float64)


def _whiten(factor: Floats, right: Floats, *, back: bool = False) -> Floats:
    solution = scipy.linalg.lapack.dtrtrs(factor, right, lower=1, trans=int(back))[0]
    return np.asarray(solution, dtype=np.float64)


class _Spectrum(NamedTuple):
    """The few eigenvalues of D·correlations·D that are not negligible, and their vectors."""

    values: Floats
    vectors: Floats
    #: The diagonal of D: the roots of the observations' shares.
    roots: Floats

    def whiten(self, ratio: float, right: Floats, back: bool) -> Floats:
        """An inverse root of the correlations + `ratio`·D⁻², or its transpose, times `right`."""
        removed = self.vectors * (1 - np.sqrt(ratio / (self.values + ratio)))
        scales = (self.roots / math.sqrt(ratio)).reshape(-1, *[1] * (right.ndim - 1))
        right = right if back else right * scales
        rest = right - removed @ (self.vectors.T @ right)
        return np.asarray(rest * scales if back else rest)


def _short_spectrum(correlation: Correlation, x: Floats, shares: Floats) -> _Spectrum | None:
    """None unless the numerical rank is low, as it is for a smooth prior."""
    most = min(len(x) // 8, 500)
    if correlation.nu <= 2.5 or most < 16 or shares.max() > _LARGEST_SHARE:
        return None
    root = pivoted_root(
        lambda j: correlation.between(x[j : j + 1], x)[0], np.ones(len(x)), _NEGLIGIBLE, most
    )
    if len(root) == most:
        return None
    roots = np.sqrt(shares)
    vectors, singular, _ = np.linalg.svd((root * roots).T, full_matrices=False)
    return _Spectrum(singular**2, vectors, roots)


def is_markov(nu: float | None, x: Floats) -> bool:
    """Whether a Kalman filter gives the likelihood, in time linear in n."""
    return nu in _POLYNOMIALS and x.shape[1] == 1


def _filtered_evidence(
    correlation: Correlation, x: Floats, y: Floats, shares: Floats
) -> Callable[[float], tuple[float, float]]:
    order = np.argsort(x)
    steps = np.diff(x[order], prepend=x.min()) / correlation.lengthscale
    gaps = np.minimum(math.sqrt(2 * correlation.nu) * steps, _FARTHEST)
    decays, values, noise = np.exp(-gaps), y[order], 1 / shares[order]

    def by_filter(ratio: float) -> tuple[float, float]:
        errors, variances = out = np.empty((2, len(y)))
        matern_innovations(gaps, decays, *_POLYNOMIALS[correlation.nu], ratio * noise, values, out)
        if not variances.min() > 0:
            raise ValueError(_SINGULAR)
        return np.log(variances).sum(), float(errors @ (errors / variances))

    return by_filter


def evidence(
    correlation: Correlation, x: Floats, y: Floats, shares: Floats
) -> Callable[[float], tuple[float, float]]:
    """log|V| and yᵀV⁻¹y as a function of the ratio in V = correlations + diag(ratio/shares).

    A smooth prior's matrix has a low numerical rank, and then each costs time n, not n³.
    """
    if is_markov(correlation.nu, x):
        return _filtered_evidence(correlation, x[:, 0], y, shares)
    if (short := _short_spectrum(correlation, x, shares)) is not None:
        scaled, log_shares = y * short.roots, np.log(shares).sum()
        along, others = scaled @ short.vectors, len(y) - len(short.values)
        beside = float(np.sum((scaled - short.vectors @ along) ** 2))

        def by_spectrum(ratio: float) -> tuple[float, float]:
            spectrum = short.values + ratio
            log_determinant = np.log(spectrum).sum() + others * math.log(ratio) - log_shares
            return log_determinant, float(along @ (along / spectrum)) + beside / ratio

        return by_spectrum

    def by_factor(ratio: float) -> tuple[float, float]:
        factor = _factor(correlation, x, ratio / shares)
        return 2 * np.log(factor.diagonal()).sum(), float(np.sum(_whiten(factor, y) ** 2))

    return by_factor


class StationaryPosterior(Posterior):
    """The posterior under a prior whose mean is ȳ, weighted by the precisions."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        correlation: Correlation,
        scale: float,
        noise: Noise,
        read: Callable[[Data], Floats],
    ) -> None:
        self.correlation, self.scale, self.ratio = correlation, scale, (noise.sigma / scale) ** 2
        shares = noise.shares
        self.ratios, self.mean_row = self.ratio / shares, shares / shares.sum()
        # Beside a smaller ratio, what a short spectrum leaves out would show.
        is_noisy = self.ratio > _RATIO_PER_POINT * shares.sum()
        short = _short_spectrum(correlation, x, shares) if is_noisy else None
        self.root = _factor(correlation, x, self.ratios) if short is None else short
        self.level = weighted_mean(y, shares)
        self.dual = self._solve(y - self.level)
        super().__init__(x, y, y - self.ratios * self.dual, noise, read)

    def _whiten(self, right: Floats, *, back: bool = False) -> Floats:
        if isinstance(self.root, _Spectrum):
            return self.root.whiten(self.ratio, right, back)
        return _whiten(self.root, right, back=back)

    def _solve(self, right: Floats) -> Floats:
        return self._whiten(self._whiten(right), back=True)

    def _blockwise(self, function: Callable[[Floats], Floats], points: Floats) -> Floats:
        step = _BLOCK_CELLS // len(self.y) + 1
        blocks = (points[i : i + step] for i in range(0, max(len(points), 1), step))
        return np.concatenate(
            [function(self.correlation.between(block, self.x)) for block in blocks]
        )

    def predict(self, points: Floats) -> Floats:
        return self._blockwise(lambda near: near @ self.dual, points) + self.level

    def rows(self, points: Floats) -> Floats:
        weights = self._solve(self.correlation.between(points, self.x).T).T
        return np.asarray(weights + (1 - weights.sum(axis=1, keepdims=True)) * self.mean_row)

    @functools.cached_property
    def _diagonals(self) -> tuple[Floats, Floats]:
        matrix = self.matrix()
        leverages = matrix.diagonal().copy()
        return leverages, np.square(matrix, out=matrix) @ (1 / self.mean_row) * self.mean_row

    def matrix(self) -> Floats:
        if isinstance(self.root, _Spectrum):
            return super().matrix()
        n = len(self.y)
        root = np.zeros((n, n))
        # The inverse factor, some columns at a time so that Ctrl-C works. Each starts with zeros.
        for start in range(0, n, step := _BLOCK_CELLS // n // 4 + 1):
            unit = np.eye(n - start, min(step, n - start))
            root[start:, start : start + step] = _whiten(self.root[start:, start:], unit)
        inverse: Floats = interruptibly(lambda: root.T @ root, cost=n**3 / 30)
        totals = inverse.sum(axis=1, keepdims=True)
        inverse -= np.multiply(totals, self.mean_row, out=root)  # the factor's room is free now
        inverse *= -self.ratios[:, None]
        inverse[np.diag_indices_from(inverse)] += 1
        return inverse

    def leverages(self) -> Floats:
        return self._diagonals[0].copy()

    def squared_norms(self) -> Floats:
        return self._diagonals[1].copy()

    def uncertainty(self, points: Floats) -> Floats:
        explained = self._blockwise(lambda near: (self._whiten(near.T) ** 2).sum(0), points)
        return self.scale**2 * np.maximum(1 - explained, 0.0)

    def covariance(self, points: Floats) -> Callable[[int], Floats]:
        cells = 2 * len(points) * len(self.y)
        require_memory(
            cells, f"posterior draws at {len(points):,} points", "use fewer in 'newdata'"
        )
        whitened = self._whiten(self.correlation.between(points, self.x).T)

        def column(j: int) -> Floats:
            prior = self.correlation.between(points[j : j + 1], points)[0]
            return np.asarray(self.scale**2 * (prior - whitened[:, j] @ whitened))

        return column
