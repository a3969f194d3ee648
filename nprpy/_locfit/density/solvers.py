"""The solvers for a density, a rate or a hazard, and the integral of an estimate."""

import functools
import math

import numpy as np
from numpy.polynomial import legendre

from nprpy._core.limits import require_time
from nprpy._core.messages import warn
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Floats, Ints
from nprpy._locfit.density.kernels import (
    DOUBTFUL,
    LOG_ZERO,
    NO_WIDTH,
    OUTSIDE,
    USABLE,
    integrate_chain,
    scale_up,
    set_goals,
    settle_doubts,
)
from nprpy._locfit.density.tilting import (
    GAUSSIAN_REACH,
    Goals,
    Weighting,
    kernel_moments,
    legendre_rule,
    tilt,
    whole_kernel_moments,
)
from nprpy._locfit.families import event_weights, total_weight
from nprpy._locfit.kernels.layout import (
    BANDWIDTH,
    DENSITY,
    FITTED,
    INFINITE,
    LOG,
    OUT_OF_BOUNDS,
    RATE,
    SIDE,
    Sums,
)
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.solvers import BOUND, LocalFits, NewtonState, Solver, invert, maximise
from nprpy._locfit.surface import LocfitMesh, LocfitSurface, column_of
from nprpy._locfit.windows import Windows
from nprpy._numerics import weights
from nprpy._numerics.weights import weight

#: The change in likelihood that ends iteration, for weights that average 1.
_TOLERANCE = 1e-6
#: R takes the variance from an integral, but from the data for these kernels and quasi families.
_SUMMED = (weights.TRIANGULAR, weights.TRIWEIGHT, weights.QUQU, weights.SIX_CUBE)

#: The nodes on each side of the site: for all subjects together, and for one with covariates.
_POOLED_NODES, _OWN_NODES = 20, 10
_NUMBERS_AT_ONCE, _FEW_ENDS = 2**22, 500


class DensitySolver(Solver):
    """Local likelihood for the log of a density or rate, or matching of moments for itself."""

    has_global_fit = False

    def __init__(self, sample: LocfitSample, model: LocfitModel) -> None:
        _check(sample, model)
        self.model, self.total = model, total_weight(sample, model)
        # The sums of least squares hold all that is needed. Their response plays no part.
        columns = [] if sample.weights is None else [sample.weights] * 2
        self.tolerance = _TOLERANCE * (
            1 if sample.weights is None else float(sample.weights.mean())
        )
        self.windows = Windows(sample.x, columns, model)
        cut = self.windows.masked and model.kern == weights.GAUSSIAN
        mint = math.ceil(model.mint * (GAUSSIAN_REACH if cut and self.windows.d <= 3 else 1))
        self.weighting = Weighting(model.kern, mint, self.windows.basis, cut)
        self.integrates_variance = not (model.kern in _SUMMED or model.quasi)

    def fit_at(self, sites: Floats) -> LocalFits:
        windows, model, m = self.windows, self.model, len(sites)
        sums, verdicts = windows.sums(sites), np.empty(m, np.int64)
        goals = Goals(np.empty(sums.gradient.shape), np.empty((m, 2, windows.d)), np.empty(m))
        fit, needed = self._fit_identity, 0
        if model.link == LOG:
            fit, needed = self._fit_log, 1 if model.deg < 2 else windows.d + model.deg - 1
        unusable = set_goals(windows.rows, sites, sums, needed, self.tolerance, *goals, verdicts)
        if self.weighting.cut:
            goals.boxes[:] = self.limits_around(sites).clip(-GAUSSIAN_REACH, GAUSSIAN_REACH)
        if not unusable:
            return fit(sites, sums, goals)
        usable, fits = self._usable(sites, needed, verdicts), self._empty_fits(m)
        if usable.size:
            own = Sums(*(part[usable] for part in sums)), Goals(*(part[usable] for part in goals))
            for field, part in zip(_fields(fits), _fields(fit(sites[usable], *own)), strict=True):
                field[usable] = part
        fits.coefs[verdicts == OUTSIDE, 0] = np.nan
        return fits

    def limits_around(self, sites: Floats) -> Floats:
        """The m × 2 × d limits of the data that the sites may use, as offsets in bandwidths."""
        windows, ends = self.windows, np.array([[-np.inf], [np.inf]])
        if (limits := windows.rows.limits) is None:
            return np.tile(ends, (len(sites), 1, windows.d))
        offsets = (limits[:SIDE] - sites[:, None, : windows.d]) / windows.units(sites)[:, None]
        return np.where(limits[SIDE] * np.sign(ends) < 0, 0.0, offsets)

    def _usable(self, sites: Floats, needed: int, verdicts: Ints) -> Ints:
        """The sites that can be fitted."""
        windows, counts = self.windows, np.bincount(verdicts, minlength=NO_WIDTH + 1).tolist()
        if counts[NO_WIDTH]:
            raise ValueError(
                "the bandwidth is 0 at a vertex, where the density would be infinite; raise nn or "
                "add a fixed h, in 'alpha' or lp()"
            )
        if counts[OUTSIDE]:
            warn(f"the fit is missing at the {counts[OUTSIDE]} vertices that lie outside 'xlim'")
        if counts[DOUBTFUL]:
            map_blocks(
                lambda a, b: settle_doubts(windows.rows, sites[a:b], needed, verdicts[a:b]),
                len(sites),
                cost_each=windows.pass_cost(sites, 10 * windows.d * counts[DOUBTFUL] / len(sites)),
            )
        return np.flatnonzero(verdicts == USABLE)

    def _empty_fits(self, m: int) -> LocalFits:
        p = self.windows.basis.size
        coefs, matrices = np.zeros((m, p)), np.zeros((3, m, p, p))
        coefs[:, 0] = LOG_ZERO if self.model.link == LOG else 0.0
        sums = Sums(matrices[0], matrices[1], np.zeros((m, p)), np.zeros(m), np.zeros(m))
        return LocalFits(coefs, sums, matrices[2], np.full(m, INFINITE))

    def _fit_log(self, sites: Floats, sums: Sums, goals: Goals) -> LocalFits:
        model = self.model
        found = tilt(self.weighting, goals, model.maxit if model.deg else 0)
        if scale_up(sites, model.scale, self.total, self.integrates_variance, *found[:3], sums):
            found.status[found.coefs[:, 0] < LOG_ZERO / 2] = OUT_OF_BOUNDS
        return LocalFits(found.coefs, sums, invert(sums.information), found.status)

    def _fit_identity(self, sites: Floats, sums: Sums, goals: Goals) -> LocalFits:
        if self.windows.masked:
            integrals, inverses = kernel_moments(self.weighting, goals.boxes)
        else:
            integrals, inverses = whole_kernel_moments(self.weighting)
        volumes = np.multiply.reduce(self.windows.units(sites), 1)[:, None, None]
        totals, inverses = sums.information[:, :, :1], inverses / volumes
        coefs = (inverses @ totals)[:, :, 0] / self.total
        spread, mass = sums.spread / self.total / self.total, totals[:, 0, 0].copy()
        sums = Sums(integrals * volumes, spread, sums.gradient, np.zeros(len(sites)), mass)
        return LocalFits(coefs, sums, inverses, np.zeros(len(sites), np.int64))


def _fields(fits: LocalFits) -> tuple[Array, ...]:
    return fits.coefs, *fits.sums, fits.inverses, fits.status


def _check(sample: LocfitSample, model: LocfitModel) -> None:
    ignored = {"the response": sample.y, "'base'": sample.base, "'dc'": model.dc or None}
    for name, value in ignored.items():
        if value is not None:
            raise TypeError(f"R would ignore {name} in a density or rate; leave it out")
    if model.deg > 3:
        raise ValueError(f"'deg' must be at most 3 for a density or rate, but is {model.deg}")
    if model.kern in (weights.EXPONENTIAL, weights.PARAMETRIC):
        raise ValueError("'kern' must be Gaussian or have bounded support for a density or rate")
    if model.ev.type == "none":
        raise ValueError("'ev' cannot be none() for a density or rate, which has no global fit")
    lacking = {
        "'cens'": sample.cens is not None,
        "'acri'": model.acri != "none",
        "deg=3 with the Gaussian kernel": model.deg == 3 and model.kern == weights.GAUSSIAN,
    }
    for name, asked in lacking.items():
        if asked:
            raise NotImplementedError(f"{name} is not implemented for densities and rates")


def check_integrable(model: LocfitModel, name: str) -> None:
    """Raise unless the model is a density on a line."""
    if model.family != DENSITY or model.deriv:
        raise ValueError(f"{name} applies to densities only: no other 'family', and no 'deriv'")
    if len(model.scale) > 1:
        raise NotImplementedError(f"{name} is implemented for one variable only")


def integral(mesh: LocfitMesh, table: Floats, model: LocfitModel, squared: bool = False) -> float:
    """∫f or ∫f², for an f that is two quadratics on the link scale between each pair of vertices.

    A tail continues in a straight line as far as ``xlim``, and is left out if it would rise.
    """
    x, order = mesh.chain
    low, high = (-math.inf, math.inf) if model.xlim is None else model.xlim[:, 0].tolist()
    shape = model.link == LOG, model.deg > 0, squared
    total = integrate_chain(x, order, table, low, high, *shape, legendre_rule())
    if total is None:
        raise ValueError("'ev' must have two or more distinct vertices to integrate the density")
    return total


def renormalised(surface: LocfitSurface, model: LocfitModel, total: float) -> LocfitSurface:
    """A density whose integral is `total`, rescaled to integrate to 1."""
    if not 0 < total < math.inf:
        raise ValueError(
            f"'renorm' cannot rescale an estimate whose integral is {total:g}; widen the bandwidth"
        )
    table = surface.table.copy()
    if model.link == LOG:
        table[:, 0] -= math.log(total)
        return surface._replace(table=table, shift=-math.log(total))
    table[:, : column_of("infl", 1)] /= total
    table[:, column_of("infl", 1) : column_of("like", 1)] /= math.sqrt(total)
    return surface._replace(table=table)


class HazardSolver(Solver):
    """Local likelihood for the log of a hazard rate. Bandwidths count censored rows too.

    The first variable is the time, and the rate is per unit of time at risk. So the integral in the
    local likelihood runs over each subject's life, and not over the whole window. As in R, one more
    subject is at risk at each site for as long as the longest life, so that no window is without
    exposure.
    """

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
