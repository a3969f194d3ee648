"""The solver for a hazard rate, whose first variable is the time.

It is the rate of the events, per unit of time at risk. So the integral in the local likelihood runs
over each subject's life, and not over the whole window. As in R, one more subject is at risk at
each site for as long as the longest life, so that no window is without exposure.
"""

import functools

import numpy as np
from numpy.polynomial import legendre

from nprpy._core.limits import require_time
from nprpy._core.types import Floats, Ints
from nprpy._locfit.density.solver import DensitySolver
from nprpy._locfit.density.tilting import GAUSSIAN_REACH, Goals, legendre_rule
from nprpy._locfit.families import event_weights
from nprpy._locfit.kernels.layout import BANDWIDTH, FITTED, INFINITE, LOG, RATE, Sums
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.solvers import BOUND, LocalFits, NewtonState, Solver, invert, maximise
from nprpy._locfit.windows import Windows
from nprpy._numerics.weights import weight

#: The nodes on each side of the site: for all subjects together, and for one with covariates.
_POOLED_NODES, _OWN_NODES = 20, 10
_NUMBERS_AT_ONCE, _FEW_ENDS = 2**22, 500


class HazardSolver(Solver):
    """Local likelihood for the log of a hazard rate. Bandwidths count censored rows too."""

    has_global_fit = False

    def __init__(self, sample: LocfitSample, model: LocfitModel) -> None:
        if model.link != LOG or model.ev.type == "crossval":
            raise NotImplementedError(
                "a hazard rate is implemented for the log 'link', and not for ev=dat(cv=True)"
            )
        w = np.ones(sample.x.shape[1]) if sample.weights is None else sample.weights
        self.windows = Windows(sample.x, [w], model)
        start = -np.inf if model.xlim is None else model.xlim[0, 0]
        if start == -np.inf and self.windows.extent[0, 0] < 0:
            raise ValueError(
                f"the time {sample.vnames[0]!r} is negative in places; give its origin in 'xlim'"
            )
        if not (seen := event_weights(sample) > 0).any():
            raise ValueError(
                "'cens' marks every row as censored, so there is no hazard to estimate"
            )
        events = sample._replace(x=sample.x[:, seen], weights=w[seen], cens=None)
        self.events = _EventSolver(events, model._replace(family=RATE))
        self.events.subjects, self.events.origin = self.windows, 0.0 if start == -np.inf else start
        self.events.usual_weight = float(w.mean())

    def fit_at(self, sites: Floats) -> LocalFits:
        return self.events.fit_at(sites)


class _EventSolver(DensitySolver):
    """The events' sums, matched by those of the hazard over the `subjects`' time at risk."""

    subjects: Windows
    origin: float
    usual_weight: float

    def _fit_log(self, sites: Floats, sums: Sums, goals: Goals) -> LocalFits:
        (m, p), subjects = sums.gradient.shape, self.subjects
        nodes = 2 * (_POOLED_NODES if subjects.d == 1 else _OWN_NODES * subjects.n)
        require_time(
            10.0 * m * (nodes * p * p + subjects.n), "this hazard rate", "use fewer vertices"
        )
        coefs, status = np.zeros((m, p)), np.full(m, FITTED)
        step = _NUMBERS_AT_ONCE // (nodes * p) + 1
        with np.errstate(all="ignore"):
            for part in (slice(k, k + step) for k in range(0, m, step)):
                own = Sums(*(field[part] for field in sums))
                self._solve(sites[part], coefs[part], own, status[part])
        return LocalFits(coefs, sums, invert(sums.information), status)

    def _solve(self, sites: Floats, coefs: Floats, sums: Sums, status: Ints) -> None:
        """Fill in the fits. `sums` starts as those of the events."""
        rules, totals = [self._exposure(site) for site in sites], sums.information[:, 0].copy()

        def evaluate(which: Ints) -> None:
            for s in which.tolist():
                design, _, masses = rules[s]
                tilted = masses * np.exp(coefs[s, 1:] @ design[1:])
                if not 0 < (exposure := tilted.sum()) < np.inf:
                    sums.like[s] = -np.inf
                    continue
                # The best constant is known, whatever the other coefficients are.
                coefs[s, 0] = np.log(level := totals[s, 0] / exposure)
                sums.information[s] = level * (design * tilted) @ design.T
                sums.gradient[s] = totals[s] - sums.information[s, 0]
                sums.like[s] = coefs[s] @ totals[s] - totals[s, 0]

        def factors() -> Floats:
            return self.windows.basis.derivative_factors(self.windows.units(sites))

        status[[not masses.sum() > 0 for *_, masses in rules]] = INFINITE
        limits = np.full(len(sites), self.tolerance), np.full(len(sites), np.inf), BOUND, False
        maximise(NewtonState(coefs, sums, status, evaluate, factors, *limits), self.model.maxit)
        coefs[status == INFINITE, 0] = np.nan
        sums.mass[:] = totals[:, 0]
        for s, (design, kernel, masses) in enumerate(rules if self.integrates_variance else []):
            sums.spread[s] = (design * (masses * kernel * np.exp(coefs[s] @ design))) @ design.T

    def _exposure(self, site: Floats) -> tuple[Floats, Floats, Floats]:
        """A rule for the integral over the time at risk: the basis and the kernel at its nodes, and
        their masses, which include the kernel."""
        subjects, rows, d = self.subjects, self.subjects.rows, self.subjects.d
        units, reach = site[BANDWIDTH] * subjects.scale, min(rows.reach, GAUSSIAN_REACH)
        lower, upper = self.limits_around(site[None])[0]
        first = max(lower[0], (self.origin - site[0]) / units[0], -reach)
        last = min(upper[0], (subjects.table[0, -1] - site[0]) / units[0], reach)
        alive = subjects.table[:, subjects.table[0].searchsorted(site[0] + first * units[0]) :]
        alive = np.column_stack([alive, [subjects.table[0, -1], *site[1:d], self.usual_weight]])
        offsets, w = (alive[:d] - site[:d, None]) / units[:, None], alive[d]
        if d == 1:
            middle = min(max(first, 0.0), last)  # the kernel has a kink at 0
            halves = [_pooled(offsets[0], w, *ends) for ends in ((first, middle), (middle, last))]
            nodes, masses = np.hstack(halves)
            at = nodes[None]
        else:
            others = offsets[1:] ** 2
            room = reach**2 - (others.sum(axis=0) if rows.spherical else others.max(axis=0))
            inside = (lower[1:, None] <= offsets[1:]) & (offsets[1:] <= upper[1:, None])
            near = (room > 0) & inside.all(axis=0)
            radii = np.sqrt(room[near]) if rows.spherical else np.full(near.sum(), reach)
            at, masses = _by_subject(
                offsets[:, near], w[near], np.fmax(-radii, first), np.fmin(radii, last)
            )
        if rows.spherical:
            kernel = weight(rows.kind, np.sqrt((at * at).sum(axis=0)))
        else:
            kernel = weight(rows.kind, at).prod(axis=0)
        return subjects.basis.at(at), kernel, masses * kernel * units[0]


def _by_subject(offsets: Floats, w: Floats, first: Floats, last: Floats) -> tuple[Floats, Floats]:
    """Nodes and masses along each subject's life, between its own `first` and `last` times."""
    last, (shares, masses) = np.fmin(last, offsets[0]), legendre_rule(_OWN_NODES)
    starts = np.append(first, np.fmax(first, 0))
    lengths = np.append(np.fmin(last, 0), last) - starts
    kept = (lengths > 0).nonzero()[0]
    nodes = offsets[:, kept % len(w)].repeat(_OWN_NODES, axis=1)
    nodes[0] = (starts[kept, None] + lengths[kept, None] * shares).ravel()
    return nodes, np.outer(w[kept % len(w)] * lengths[kept], masses).ravel()


def _pooled(times: Floats, w: Floats, first: float, last: float) -> Floats:
    """Nodes and masses that integrate a polynomial times the weight at risk, from sorted times."""
    if not last > first:
        return np.zeros((2, 0))
    start, stop = times.searchsorted([first, last])
    ends, power = (times[start:stop] - first) * (2 / (last - first)) - 1, w[start:stop].copy()
    moments = np.full(_POOLED_NODES + 1, w[stop:].sum())
    if len(ends) < _FEW_ENDS:
        moments += power @ np.vander(ends, len(moments), increasing=True)
    else:
        for k in range(len(moments)):
            moments[k] += power.sum()
            power *= ends
    shares = legendre_rule(_POOLED_NODES)[0]
    return np.array([first + (last - first) * shares, (last - first) / 2 * moments @ _integrals()])


@functools.cache
def _integrals() -> Floats:
    """Column k holds the coefficients of the integral, from −1, of the polynomial that is 1 at
    Gauss and Legendre's node k and 0 at the others."""
    nodes = 2 * legendre_rule(_POOLED_NODES)[0] - 1
    series = legendre.legint(np.linalg.inv(legendre.legvander(nodes, len(nodes) - 1)), lbnd=-1)
    return np.array([legendre.leg2poly(column) for column in series.T]).T
