"""Solvers for the local polynomials at a batch of sites: least squares and local likelihood."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._locfit.angles import windows_for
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
    EVERYWHERE,
    FITTED,
    GAUSSIAN,
    INFEASIBLE,
    INFINITE,
    INVERSE,
    LEFT_OUT,
    LOG,
    LOGIT,
    NOT_CONVERGED,
    OUT_OF_BOUNDS,
    PERFECT,
    SLOPE,
    STALLED,
    Likelihood,
    Sums,
)
from nprpy._locfit.kernels.solvers import invert_marked, invert_regular, least_squares
from nprpy._locfit.kernels.weights import slope_moments
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.windows import Windows

#: What stands for an infinite value on the link scale, and the largest value that iteration allows.
_INFINITY, BOUND = 1000.0, 700.0
#: As shares of a window's weight: the change in likelihood that ends iteration, and the likelihood
#: that counts as a perfect fit.
_TOLERANCE, _PERFECT = 1e-6, -1e-5

_ALLOWED_FALL = 1e-3
_SHORTEST_STEP = 1e-4


class LocalFits(NamedTuple):
    """The fits at m sites, as polynomials in offsets that are measured in `Windows.units`."""

    coefs: Floats
    #: The sums at `coefs`. The variance is J⁻¹MJ⁻¹, for J their `information` and M their `spread`.
    sums: Sums
    #: Each J⁻¹.
    inverses: Floats
    #: How each fit ended: `FITTED`, `EMPTY` and so on.
    status: Ints
    #: Whether every J is known to be regular.
    regular: bool = False


class Solver(ABC):
    """Fits a family's local polynomials. The choice of vertices depends on nothing else."""

    #: Whether a global polynomial is subtracted before interpolating. If so, `fit_at` also gets a
    #: site that is marked `EVERYWHERE`.
    has_global_fit = True
    windows: Windows

    @abstractmethod
    def fit_at(self, sites: Floats) -> LocalFits:
        """The local fits at a batch of sites."""

    def squared_mass(self, sites: Floats, sums: Sums) -> Floats:
        """Σ W² at each site, whose fits have these `sums`."""
        return self.windows.squared_mass(sites)


def invert(matrices: Floats, null: float = 1.0) -> Floats:
    """The inverse of each symmetric matrix.

    Where one is singular, its null eigenvalues get the reciprocal `null`. That is 1 in R, and the
    fit in a window with too few points depends on it.
    """
    return invert_and_judge(matrices, null)[0]


def invert_and_judge(matrices: Floats, null: float = 1.0) -> tuple[Floats, bool]:
    """`invert`, and whether all the matrices are plainly regular."""
    inverses = np.empty(matrices.shape)
    if doubtful := invert_regular(matrices, inverses):
        p = matrices.shape[1]
        invert_marked(matrices, inverses, np.empty((2 * p + 1, p)), null)
    return inverses, not doubtful


class RegressionSolver(Solver):
    """A solver whose sums `Windows` can compute at any coefficients."""

    likelihood = Likelihood()
    #: What has been subtracted from the response in the table.
    level = 0.0


class LeastSquaresSolver(RegressionSolver):
    """The Gaussian family with the identity link, solved in one pass over each window."""

    def __init__(self, sample: LocfitSample, model: LocfitModel) -> None:
        y = response_of(sample)
        y = y if sample.base is None else y - sample.base
        # A response far from 0 is moved there, so that sums keep its digits.
        first = y.item(0)
        if abs(y.item(-1) - first) < 0.1 * abs(first):
            self.level = min(max(0.0, float(y.min())), float(y.max()))
        self.weighted = sample.weights is not None
        columns = [y - self.level if self.level else y]
        columns += [] if sample.weights is None else [sample.weights]
        self.windows = windows_for(sample.x, columns, model)

    def fit_at(self, sites: Floats) -> LocalFits:
        sums = self.windows.sums(sites)
        inverses, regular = invert_and_judge(sums.information)
        coefs, status = np.empty(sums.gradient.shape), np.empty(len(sites), np.int64)
        if least_squares(sums.information, sums.gradient, sums.like, inverses, coefs, status):
            close = np.isnan(sums.like)
            sums.like[close] = self.windows.sums(sites[close], coefs[close]).like
        if self.level:
            coefs[:, 0] += self.level
        return LocalFits(coefs, sums, inverses, status, regular)

    def squared_mass(self, sites: Floats, sums: Sums) -> Floats:
        return super().squared_mass(sites, sums) if self.weighted else sums.spread[:, 0, 0]


class LikelihoodSolver(RegressionSolver):
    """Any family and link, by Newton's method."""

    def __init__(self, sample: LocfitSample, model: LocfitModel) -> None:
        check_response(sample, model)
        self.model = model
        self.likelihood = likelihood_of(sample, model)
        self.windows = windows_for(sample.x, likelihood_columns(sample, model), model)

    def fit_at(self, sites: Floats) -> LocalFits:
        windows, family, link = self.windows, self.model.family, self.model.link
        sums = windows.sums(sites, np.empty((len(sites), 0)), self.likelihood)
        weight = sums.information[:, 0, 0]
        with np.errstate(all="ignore"):
            coefs, status = self._start(sums)
            state = NewtonState(
                coefs,
                sums,
                status,
                evaluate=functools.partial(windows.recompute, sites, coefs, self.likelihood, sums),
                factors=lambda: windows.basis.derivative_factors(windows.units(sites)),
                tolerance=_TOLERANCE * weight,
                ceiling=np.full(len(sites), np.inf) if family == GAUSSIAN else _PERFECT * weight,
                bound=BOUND if link in (LOG, LOGIT) else np.inf,
                perfection_excuses=family == BINOMIAL,
            )
            maximise(state, self.model.maxit)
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


class NewtonState(NamedTuple):
    """A likelihood to maximise at each of m vertices. The first three are updated in place."""

    coefs: Floats
    sums: Sums
    status: Ints
    #: Recomputes the `sums` of some vertices, at their `coefs`.
    evaluate: Callable[[Ints], None]
    #: Gives the factors from coefficients to derivatives, which measure the length of a step.
    factors: Callable[[], Floats]
    #: The change in the likelihood that ends iteration, and the likelihood of a perfect fit.
    tolerance: Floats
    ceiling: Floats
    #: The largest size of the constant, and whether a perfect fit may exceed it.
    bound: float
    perfection_excuses: bool


def maximise(state: NewtonState, maxit: int) -> None:
    """Newton's method at each vertex whose `status` is `FITTED`, with R's steps and stopping rule.

    The rule is loose, so iterating further or starting from a neighbour would not give R's numbers.
    """
    coefs, sums, status = state[:3]
    state.evaluate(np.arange(len(coefs)))
    active = (status == FITTED).nonzero()[0]
    for _ in range(maxit):
        if not active.size:
            break
        start, before = coefs.take(active, axis=0), sums.like[active]
        inverses = invert(sums.information.take(active, axis=0))
        step = (inverses @ sums.gradient.take(active, axis=0)[:, :, None])[:, :, 0]
        coefs[active] = trial = start + step
        state.evaluate(active)
        like = sums.like[active]
        gain, tolerance = like - before, state.tolerance[active]
        plain = (gain > -_ALLOWED_FALL) & (like <= state.ceiling[active])
        if np.count_nonzero(plain & (abs(trial[:, 0]) <= state.bound)) < len(active):
            _shorten_steps(state, active, start, step, before)
            gain = sums.like[active] - before
            active = active[~(abs(gain) < tolerance) & (status[active] == FITTED)]
        else:
            active = active[abs(gain) >= tolerance]
    status[active] = NOT_CONVERGED


def _shorten_steps(
    state: NewtonState, which: Ints, start: Floats, step: Floats, before: Floats
) -> None:
    """Shorten each step that lowered the likelihood, and note what stops a vertex's iteration."""
    coefs, share = state.coefs, np.ones(len(which))
    while True:
        events, again = _events(state, which), ~(state.sums.like[which] > before - _ALLOWED_FALL)
        if np.count_nonzero(again):
            share /= np.where(events == FITTED, 10, 2)
            factors = state.factors()[which]
            sizes = (np.linalg.norm(part * factors, axis=1) for part in (start, step))
            shortest = _SHORTEST_STEP * np.fmin(1, np.divide(*sizes))
            hopeless = again & ~(share > np.maximum(shortest, 1e-300))
            events[hopeless & (events != INFEASIBLE)] = STALLED
            again &= ~hopeless
        events[again] = FITTED
        state.status[which] = events
        # R zeroes coefficients that run out of bounds. The last ones within them are a better fit.
        if np.count_nonzero(back := events == OUT_OF_BOUNDS):
            coefs[which[back]] = start[back]
            state.evaluate(which[back])
        if not np.count_nonzero(again):
            return
        which, start, step = which[again], start[again], step[again]
        share, before = share[again], before[again]
        coefs[which] = start + share[:, None] * step
        state.evaluate(which)


def _events(state: NewtonState, which: Ints) -> Ints:
    """For the latest trial at some vertices, `FITTED` or the event that stops the iteration."""
    like = state.sums.like[which]
    events, perfect = np.where(like > -np.inf, FITTED, INFEASIBLE), like > state.ceiling[which]
    beyond = abs(state.coefs[which, 0]) > state.bound
    events[perfect] = PERFECT
    events[beyond & ~perfect if state.perfection_excuses else beyond] = OUT_OF_BOUNDS
    return events


def moving_moments(
    solver: RegressionSolver,
    sites: Floats,
    coefs: Floats | None,
    orders: Ints,
    products: Ints,
    factor_row: int,
) -> Floats:
    """The p × p moments at each site under each weighting; see `slope_moments`."""
    windows, count = solver.windows, len(products)
    plan, padded = windows.basis.plan, products.take(np.arange(count + -count % 3), 0, mode="clip")
    moments = np.zeros((len(sites), len(padded), 3 * len(plan.runs)))

    def add_up(start: int, stop: int) -> None:
        wanted = sites[start:stop], orders, padded, factor_row, moments[start:stop]
        chunk, _, whole, picked = windows.workspace(len(orders))
        own = None if coefs is None else coefs[start:stop]
        slope_moments(windows.rows, plan, *wanted, chunk, whole, picked, own, solver.likelihood)

    per_row = 4.0 * len(orders) + 0.3 * count * len(plan.runs)
    map_blocks(add_up, len(sites), cost_each=windows.pass_cost(sites, per_row))
    return moments[:, :count].take(plan.pairs, axis=2)


@functools.cache
def first_orders(d: int) -> Ints:
    """The first derivative along each axis, as `slope_moments` names them."""
    return np.column_stack([np.arange(d), np.full(d, -1)])


def slope_corrections(
    solver: RegressionSolver, sites: Floats, fits: LocalFits, targets: Ints
) -> Floats:
    """What to add to the coefficients ``targets[1:]``, so that they give the true slopes of
    coefficient ``targets[0]`` when the bandwidth is fixed."""
    d, coefs = solver.windows.d, fits.coefs.copy()
    coefs[:, 0] -= solver.level
    moved = moving_moments(solver, sites, coefs, first_orders(d), first_orders(d), SLOPE)
    changes = np.einsum("sk,sjk->sj", fits.inverses[:, targets[0]], moved[:, :, 0])
    corrections = np.zeros(coefs.shape)
    corrections[:, targets[1:]] = changes / solver.windows.basis.powers[targets[1:]].diagonal()
    corrections[sites[:, LEFT_OUT] == EVERYWHERE] = 0.0
    return corrections
