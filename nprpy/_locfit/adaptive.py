"""Bandwidths that are chosen at each vertex, by a local Cp or by intersecting intervals."""

from typing import NamedTuple

import numpy as np

from nprpy._core.types import Bools, Floats, Ints
from nprpy._locfit.estimator import Estimator, LocalFits
from nprpy._locfit.kernels.layout import FITTED
from nprpy._locfit.model import LocfitModel

_COARSE, _FINE = 0.3, 0.1
# Past this many coarse steps the window is 10¹⁰ times as wide, even in 15 dimensions.
_MOST_STEPS = 1200


class _Trial(NamedTuple):
    usable: Bools
    residual_df: Floats
    score: Floats
    fits: LocalFits


class _Search:
    """Trial fits at a set of points."""

    def __init__(self, estimator: Estimator, penalty: float, points: Floats) -> None:
        self.estimator, self.penalty, self.points = estimator, penalty, points
        windows = estimator.windows
        self.d, self.most_df = windows.d, 0.95 * (windows.n - windows.basis.size)

    def at(self, which: Ints, h: Floats) -> _Trial:
        windows = self.estimator.windows
        sites = windows.sites(self.points.take(which, axis=0), h)
        fits = self.estimator.fit_at(sites)
        df = (fits.inverses * fits.sums.spread).sum(axis=(1, 2))
        mass = self.estimator.squared_mass(sites, fits.sums)
        residual_df = mass - df
        score = (np.maximum(-2 * fits.sums.like, residual_df) + self.penalty * df) / mass
        return _Trial(fits.status == FITTED, residual_df, score, fits)

    def interval(self, trial: _Trial) -> tuple[Floats, Floats]:
        """The lower and upper confidence limits of a trial's estimates."""
        coefs, sums, inverses, *_ = trial.fits
        variance = np.einsum("sj,sjk,sk->s", inverses[:, 0], sums.spread, inverses[:, 0])
        margin = self.penalty * np.sqrt(np.maximum(variance, 0))
        return coefs[:, 0] - margin, coefs[:, 0] + margin


def adaptive_bandwidths(
    estimator: Estimator, model: LocfitModel, points: Floats, counts: Floats, h: Floats | float
) -> Floats:
    """Widen each window from its smallest size while the criterion improves."""
    windows, search = estimator.windows, _Search(estimator, model.adpen, points)
    counts = np.maximum(counts, windows.basis.size + 2)
    start, waiting = np.full(len(points), h), np.arange(len(points))
    with np.errstate(all="ignore"):
        while waiting.size:
            nearest = windows.neighbour_distances(points[waiting], counts[waiting])
            start[waiting] = np.maximum(start[waiting], nearest)
            counts[waiting] += 1
            usable = search.at(waiting, start[waiting]).usable
            waiting = waiting[~usable & (counts[waiting] < windows.n)]
        return _by_cp(search, start) if model.acri == "cp" else _by_intervals(search, start)


def _by_cp(search: _Search, start: Floats) -> Floats:
    everyone = np.arange(len(start))
    best, lowest = start.copy(), search.at(everyone, start).score
    which, h = everyone, start
    previous, rises = np.zeros(len(start)), np.zeros(len(start))
    for _ in range(_MOST_STEPS):
        if not which.size:
            break
        h = h * (1 + _COARSE / search.d)
        trial = search.at(which, h)
        better = trial.score < lowest[which]
        best[which[better]], lowest[which[better]] = h[better], trial.score[better]
        rises = np.where(trial.score < previous, 0, rises + 1)
        clearly_worse = (trial.residual_df >= 10) & (trial.score > 1.5 * lowest[which])
        on = (trial.residual_df < search.most_df) & (rises < np.where(clearly_worse, 3, 10))
        which, h, previous, rises = which[on], h[on], trial.score[on], rises[on]
    winner, which = best.copy(), everyone
    for k in (-2, -1, 1, 2):
        if k < 2:
            which = everyone if k > 0 else np.flatnonzero(winner > start)
        h = winner[which] * (1 + _FINE * k / search.d)
        score = search.at(which, h).score
        better = score < lowest[which]
        which = which[better]
        best[which], lowest[which] = h[better], score[better]
    return best


def _by_intervals(search: _Search, start: Floats) -> Floats:
    best, everyone = start.copy(), np.arange(len(start))
    lower, upper = search.interval(search.at(everyone, start))

    def widen(which: Ints, h: Floats) -> tuple[Bools, Floats]:
        trial = search.at(which, h)
        low, high = search.interval(trial)
        meets = (low <= upper[which]) & (high >= lower[which])
        kept = which[meets]
        best[kept] = h[meets]
        lower[kept] = np.maximum(lower[kept], low[meets])
        upper[kept] = np.minimum(upper[kept], high[meets])
        return meets, trial.residual_df

    which = everyone
    for _ in range(_MOST_STEPS):
        if not which.size:
            break
        meets, residual_df = widen(which, best[which] * (1 + _COARSE / search.d))
        which = which[meets & (residual_df < search.most_df)]
    winner, which = best.copy(), everyone
    for k in (1, 2):
        which = which[widen(which, winner[which] * (1 + _FINE * k / search.d))[0]]
    return best
