"""Bandwidths that are chosen at each vertex, by a local Cp or by intersecting intervals."""

from typing import NamedTuple

import numpy as np

from nprpy._core.types import Bools, Floats, Ints
from nprpy._locfit.estimator import Estimator, LocalFits
from nprpy._locfit.kernels.ladder import BEST, LOWEST, follow_ladder
from nprpy._locfit.kernels.layout import FITTED
from nprpy._locfit.model import LocfitModel

_COARSE, _FINE = 0.3, 0.1
_FINE_STEPS = np.array([-2, -1, 1, 2])
_RUNGS, _FEW_PAIRS = 4, 200_000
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
    estimator: Estimator, model: LocfitModel, count: int, points: Floats
) -> Floats:
    """Widen each window, from `count` observations or the fewest that give a fit, while the
    criterion improves."""
    windows, search = estimator.windows, _Search(estimator, model.adpen, points)
    count = max(count, windows.basis.size + 2)
    start, scores, waiting = np.empty(len(points)), np.empty(len(points)), np.arange(len(points))
    with np.errstate(all="ignore"):
        while waiting.size:
            start[waiting] = windows.bandwidths(
                points[waiting], windows.neighbourhood(count, model.h)
            )
            trial, count = search.at(waiting, start[waiting]), count + 1
            scores[waiting] = trial.score
            waiting = waiting[~trial.usable & (count < windows.n)]
        if model.acri == "cp":
            return _refine(search, start, *_climb(search, start, scores))
        return _by_intervals(search, start)


def _climb(search: _Search, start: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The bandwidths with the lowest Cp on a coarse ladder from `start`, and those values."""
    which, h = np.arange(len(start)), start
    state = np.zeros((len(start), 4))
    state[:, BEST], state[:, LOWEST] = start, scores
    # Where overhead outweighs the fits, several rungs are tried at once, needed or not.
    rungs = _RUNGS if len(start) * search.estimator.windows.n < _FEW_PAIRS else 1
    for _ in range(_MOST_STEPS // rungs):
        if not which.size:
            break
        ladder = np.full((rungs + 1, len(which)), 1 + _COARSE / search.d)
        ladder[0] = h
        ladder = ladder.cumprod(axis=0)[1:]
        trial = search.at(np.concatenate([which] * rungs), ladder.ravel())
        on = np.ones(len(which), np.bool_)
        follow_ladder(
            which, ladder.ravel(), trial.score, trial.residual_df, search.most_df, state, on
        )
        which, h = which[on], ladder[-1, on]
    return state[:, BEST], state[:, LOWEST]


def _refine(search: _Search, start: Floats, winner: Floats, lowest: Floats) -> Floats:
    """Try two finer steps down from each winner that is not the `start`, and two up for as long
    as they improve on it."""
    tried = np.multiply.outer(1 + _FINE * _FINE_STEPS / search.d, winner)
    wanted = np.ones(tried.shape, np.bool_)
    wanted[:2] = winner > start
    scores = np.full(tried.shape, np.inf)
    scores[wanted] = search.at(wanted.nonzero()[1], tried[wanted]).score
    best, better = winner, wanted[0]
    for step, h, score in zip(_FINE_STEPS.tolist(), tried, scores, strict=True):
        better = (score < lowest) & (better if step == 2 else True)
        best, lowest = np.where(better, h, best), np.where(better, score, lowest)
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
