"""Newton's method at many vertices at once, with R's steps and stopping rule.

The rule is loose, so iterating further or starting from a neighbour would not give R's numbers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core.types import Floats, Ints
from nprpy._locfit.estimator import invert
from nprpy._locfit.kernels.layout import (
    FITTED,
    INFEASIBLE,
    NOT_CONVERGED,
    OUT_OF_BOUNDS,
    PERFECT,
    STALLED,
    Sums,
)

_ALLOWED_FALL = 1e-3
_SHORTEST_STEP = 1e-4


class Climb(NamedTuple):
    """A likelihood to maximise at each of m vertices. The first three are updated in place."""

    coefs: Floats
    sums: Sums
    status: Ints
    #: Renews the `sums` of some vertices, at their `coefs`.
    evaluate: Callable[[Ints], None]
    #: Gives what turns coefficients into derivatives, by which the length of a step is judged.
    factors: Callable[[], Floats]
    #: The change in the likelihood that ends iteration, and the likelihood of a perfect fit.
    tolerance: Floats
    ceiling: Floats
    #: The largest size of the constant, and whether a perfect fit may exceed it.
    bound: float
    perfection_excuses: bool


def maximise(climb: Climb, maxit: int) -> None:
    """Climb at each vertex whose `status` is `FITTED`."""
    coefs, sums, status = climb[:3]
    climb.evaluate(np.arange(len(coefs)))
    active = (status == FITTED).nonzero()[0]
    for _ in range(maxit):
        if not active.size:
            break
        start, before = coefs.take(active, axis=0), sums.like[active]
        inverses = invert(sums.information.take(active, axis=0))
        step = (inverses @ sums.gradient.take(active, axis=0)[:, :, None])[:, :, 0]
        coefs[active] = trial = start + step
        climb.evaluate(active)
        like = sums.like[active]
        gain, tolerance = like - before, climb.tolerance[active]
        plain = (gain > -_ALLOWED_FALL) & (like <= climb.ceiling[active])
        if np.count_nonzero(plain & (abs(trial[:, 0]) <= climb.bound)) < len(active):
            _search(climb, active, start, step, before)
            gain = sums.like[active] - before
            active = active[~(abs(gain) < tolerance) & (status[active] == FITTED)]
        else:
            active = active[abs(gain) >= tolerance]
    status[active] = NOT_CONVERGED


def _search(climb: Climb, which: Ints, start: Floats, step: Floats, before: Floats) -> None:
    """Shorten each step that has lowered the likelihood, and note what ends a vertex's climb."""
    coefs, share = climb.coefs, np.ones(len(which))
    while True:
        events, again = _events(climb, which), ~(climb.sums.like[which] > before - _ALLOWED_FALL)
        if np.count_nonzero(again):
            share /= np.where(events == FITTED, 10, 2)
            factors = climb.factors()[which]
            sizes = (np.linalg.norm(part * factors, axis=1) for part in (start, step))
            shortest = _SHORTEST_STEP * np.fmin(1, np.divide(*sizes))
            hopeless = again & ~(share > np.maximum(shortest, 1e-300))
            events[hopeless & (events != INFEASIBLE)] = STALLED
            again &= ~hopeless
        events[again] = FITTED
        climb.status[which] = events
        # R zeroes coefficients that run out of bounds. The last ones within them are a better fit.
        if np.count_nonzero(back := events == OUT_OF_BOUNDS):
            coefs[which[back]] = start[back]
            climb.evaluate(which[back])
        if not np.count_nonzero(again):
            return
        which, start, step = which[again], start[again], step[again]
        share, before = share[again], before[again]
        coefs[which] = start + share[:, None] * step
        climb.evaluate(which)


def _events(climb: Climb, which: Ints) -> Ints:
    """For the latest trial at some vertices, `FITTED` or the event that would end the climb."""
    like = climb.sums.like[which]
    events, perfect = np.where(like > -np.inf, FITTED, INFEASIBLE), like > climb.ceiling[which]
    beyond = abs(climb.coefs[which, 0]) > climb.bound
    events[perfect] = PERFECT
    events[beyond & ~perfect if climb.perfection_excuses else beyond] = OUT_OF_BOUNDS
    return events
