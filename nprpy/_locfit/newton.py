"""Newton's method at many vertices at once, with R's steps and stopping rule.

The rule is loose, so iterating further or starting from a neighbour would not give R's numbers.
"""

from collections.abc import Callable

import numpy as np

from nprpy._core.types import Floats, Ints
from nprpy._locfit.estimator import LocalFits, invert
from nprpy._locfit.kernels.layout import (
    FITTED,
    INFEASIBLE,
    NOT_CONVERGED,
    OUT_OF_BOUNDS,
    STALLED,
    Sums,
)

#: Takes the positions of some vertices and their trial coefficients, which it may adjust in place.
#: Returns the sums there, and for each trial `FITTED` or the event that would end its iteration.
Evaluate = Callable[[Ints, Floats], tuple[Sums, Ints]]

_ALLOWED_FALL = 1e-3
_SHORTEST_STEP = 1e-4


def maximise(
    evaluate: Evaluate, coefs: Floats, status: Ints, factors: Floats, tolerance: Floats, maxit: int
) -> LocalFits:
    """Climb from `coefs` at each vertex whose `status` is `FITTED`. Both are updated in place.

    A vertex stops after a step that changes its likelihood by less than its `tolerance`. `factors`
    turn coefficients into derivatives, by which the length of a step is judged.
    """
    sums, _ = evaluate(np.arange(len(coefs)), coefs)
    active = np.flatnonzero(status == FITTED)
    for _ in range(maxit):
        if not active.size:
            break
        before = sums.like[active]
        inverses = invert(sums.information.take(active, axis=0))
        step = (inverses @ sums.gradient.take(active, axis=0)[:, :, None])[:, :, 0]
        _search(evaluate, active, step, coefs, sums, status, factors)
        moving = ~(np.abs(sums.like[active] - before) < tolerance[active])
        active = active[moving & (status[active] == FITTED)]
    status[active] = NOT_CONVERGED
    return LocalFits(coefs, sums, invert(sums.information), status)


def _search(
    evaluate: Evaluate,
    which: Ints,
    step: Floats,
    coefs: Floats,
    sums: Sums,
    status: Ints,
    factors: Floats,
) -> None:
    """Shorten each step until it does not lower the likelihood, and take it."""
    start, share = coefs.take(which, axis=0), np.ones(len(which))
    trial = start + step
    while True:
        tried, events = evaluate(which, trial)
        again = ~(tried.like > sums.like[which] - _ALLOWED_FALL)
        if not (np.count_nonzero(again) or np.count_nonzero(events)):
            return _keep(which, (coefs, *sums), (trial, *tried))
        share /= np.where(events == FITTED, 10, 2)
        sizes = (np.linalg.norm(part * factors[which], axis=1) for part in (start, step))
        shortest = _SHORTEST_STEP * np.fmin(1, np.divide(*sizes))
        hopeless = again & ~(share > np.maximum(shortest, 1e-300))
        events[hopeless & (events != INFEASIBLE)] = STALLED
        again &= ~hopeless
        status[which[~again]] = events[~again]
        # R zeroes coefficients that run out of bounds. The last ones within them are a better fit.
        taken = ~again & (events != OUT_OF_BOUNDS)
        _keep(which[taken], (coefs, *sums), tuple(part[taken] for part in (trial, *tried)))
        if not again.any():
            return None
        which, start, step, share = which[again], start[again], step[again], share[again]
        trial = start + share[:, None] * step


def _keep(which: Ints, state: tuple[Floats, ...], trial: tuple[Floats, ...]) -> None:
    rows = slice(None) if len(which) == len(state[0]) else which  # a slice is much the faster
    for kept, new in zip(state, trial, strict=True):
        kept[rows] = new
