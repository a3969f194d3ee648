"""A cubic smoothing spline in the basis where smoothing shrinks each coordinate by itself.

With G = BᵀWB and the penalty Ω, the columns of V make VᵀGV and VᵀΩV diagonal (Demmler and Reinsch,
1975). After that one decomposition, every penalty and every number of rounds of twicing costs time
in the number of knots alone.
"""

from typing import NamedTuple

import numpy as np

from nprpy._core.types import Floats
from nprpy._spline import banded
from nprpy._spline.design import BandedDesign
from nprpy._spline.penalised import SplineSpace, WeightedSpline

# Multiples of a penalty that is halfway, on a log scale, from interpolation to a straight line.
_PENALTIES = 10.0 ** np.linspace(-10, 10, 201)
_GAP_KNOTS, _FINEST_SCALE = 16, 1e-6
# Of the diagonal. It keeps rounding error from making the matrix indefinite.
_RIDGE = 1e-14
# GCV counts each degree of freedom so many times, and must gain so much to overrule the likelihood.
_GCV_INFLATION, _DECISIVE = 1.4, 25


class Filter(NamedTuple):
    """How an estimate treats each coordinate."""

    #: The estimate's coordinates are these times those of BᵀWy.
    gains: Floats
    #: Their variances, and their mean squared biases if f″ is white noise, per unit of σ².
    variances: Floats
    squared_biases: Floats


class Profile(NamedTuple):
    """The score of each penalty that is allowed, in increasing order."""

    penalties: Floats
    #: −2 × the restricted log likelihood, but for a constant.
    misfits: Floats
    #: σ², the variance at a weight of 1.
    scales: Floats
    #: "REML"; or "GCV", if the misfits are n times its log.
    criterion: str

    @property
    def best(self) -> int:
        return int(self.misfits.argmin())

    def roughest(self, slack: float) -> int:
        """The position of the least penalty whose misfit is within `slack` of the best."""
        return int(np.argmax(self.misfits <= self.misfits.min() + slack))


class Spectrum:
    """The splines of a space under given weights, with a relative `stiffness` at each knot."""

    def __init__(
        self, space: SplineSpace, weights: Floats, stiffness: Floats | float = 1.0
    ) -> None:
        self.space, self.weights = space, weights
        self._spline = WeightedSpline(space, weights)
        gram, count = _dense(self._spline.gram), space.size - 2
        gap = np.median(np.diff(space.basis.knots[3:-3]))
        bending = weights.sum() * count * gap**3 / 100 * stiffness * space.roughness_weights
        penalty = np.zeros((space.size, 4))
        banded.add_gram(*space.roughness, bending, penalty)
        whole = gram + _dense(penalty)
        ridge = _RIDGE * whole.diagonal()
        # Not SciPy's eigh: its threads and NumPy's would fight, and take ten times as long.
        whitening = np.linalg.inv(np.linalg.cholesky(whole + np.diag(ridge)).T)
        vectors = whitening @ np.linalg.eigh(whitening.T @ gram @ whitening).eigenvectors
        self.vectors: Floats = vectors
        # The eigenvalues would lose the digits of whichever of these two is small.
        self.information: Floats = np.maximum(np.einsum("ij,ij->j", vectors, gram @ vectors), 0)
        self.roughness: Floats = bending @ self.at(space.roughness) ** 2
        self.roughness += ridge @ vectors**2
        self.roughness[-2:] = 0.0  # straight lines

    def at(self, design: BandedDesign) -> Floats:
        """B·V, a row for each point."""
        return np.asarray(design.sparse(self.space.size) @ self.vectors)

    def coordinates(self, y: Floats) -> Floats:
        """Those of BᵀWy."""
        return self._spline.project(y) @ self.vectors

    def coefficients(self, y: Floats, gains: Floats) -> Floats:
        """The B-spline coefficients of an estimate."""
        return self.vectors @ (gains * self.coordinates(y))

    def forms(self, design: BandedDesign, diagonal: Floats) -> Floats:
        """The diagonal of B·V·diag(`diagonal`)·VᵀBᵀ, in time linear in the number of points."""
        scaled, band = self.vectors * diagonal, np.zeros((self.space.size, 4))
        for k in range(4):
            band[: len(band) - k, k] = np.einsum(
                "ij,ij->i", scaled[: len(band) - k], self.vectors[k:]
            )
        return np.maximum(design.forms(band), 0.0)

    def filter(self, penalty: float, rounds: int = 1) -> Filter:
        """The spline that is fitted to the data, and then to its residuals, `rounds` times."""
        total = self.information + penalty * self.roughness
        left = penalty * self.roughness / total
        gains = sum(left**j for j in range(rounds)) / total
        return Filter(gains, gains**2 * self.information, left ** (2 * rounds - 1) / total)

    def df(self, gains: Floats) -> float:
        """The trace of an estimate's smoother matrix."""
        return float(gains @ self.information)

    def profile(self, y: Floats, least_scale: float, most_scale: float, most_df: float) -> Profile:
        """The score of each penalty up to `most_df`, with σ² at its best between two bounds."""
        totals = self.information + _PENALTIES[:, None] * self.roughness
        dfs = (self.information / totals).sum(axis=1)
        allowed = slice(min(np.count_nonzero(dfs > most_df), len(dfs) - 1), None)
        penalties, totals, dfs = _PENALTIES[allowed], totals[allowed], dfs[allowed]
        # Counting up from the roughest fit's own residuals keeps the digits of a small sum.
        z, n = self.coordinates(y), len(y)
        residuals = y - self.space.design.times(self.vectors @ (z / totals[0]))
        least = np.einsum("i,i,i", self.weights, residuals, residuals)
        bends = self.roughness * z**2 / totals
        costs = penalties * (bends / totals).sum(axis=1)
        penalised = least + costs[0] + (penalties - penalties[0]) * (bends @ (1 / totals[0]))

        scales = np.clip(penalised / (n - 2), least_scale, most_scale)
        determinants = np.log(totals).sum(axis=1) - (self.space.size - 2) * np.log(penalties)
        misfits = determinants + (n - 2) * np.log(scales) + penalised / scales
        likelihood = Profile(penalties, misfits, scales, "REML")

        # The likelihood expects slow waves to be the largest, and can overlook a fast one.
        squares = np.maximum(penalised - costs, least)
        spare = (1 - _GCV_INFLATION * dfs / n).clip(1e-9)
        scores = n * np.log(np.maximum(squares, n * least_scale) / spare**2)
        if scores[: likelihood.best + 1].min() > scores[likelihood.best] - _DECISIVE:
            return likelihood
        scales = np.clip(squares / (n - dfs).clip(1), least_scale, most_scale)
        return Profile(penalties, scores, scales, "GCV")


def spline_knots(distinct: Floats, count: int) -> Floats:
    """About `count` quantiles of sorted points from 0 to 1, and a few knots in any wide gap."""
    positions = np.linspace(0, len(distinct) - 1, min(count, len(distinct)))
    knots = distinct[positions.round().astype(np.int64)]
    # Near twins add nothing but rounding error.
    knots = knots[np.unique(np.round(knots / _FINEST_SCALE), return_index=True)[1]]
    gaps = np.diff(knots)
    apart = gaps > np.median(gaps) / 100
    knots = np.append(0.0, knots[1:][apart])
    knots[-1] = 1.0
    even = np.linspace(0, 1, _GAP_KNOTS + 1)[1:-1]
    after = knots.searchsorted(even)
    lonely = np.minimum(knots[after] - even, even - knots[after - 1]) > 0.5 / _GAP_KNOTS
    return np.sort(np.append(knots, even[lonely]))


def _dense(band: Floats) -> Floats:
    matrix, rows = np.zeros((len(band), len(band))), np.arange(len(band))
    for k in range(4):
        kept = rows[: len(band) - k]
        matrix[kept, kept + k] = matrix[kept + k, kept] = band[kept, k]
    return matrix
