"""The solver for a density or a rate, and the integral of its estimate."""

import math

import numpy as np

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
from nprpy._locfit.families import total_weight
from nprpy._locfit.kernels.layout import (
    DENSITY,
    INFINITE,
    LOG,
    OUT_OF_BOUNDS,
    SIDE,
    Sums,
)
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.solvers import LocalFits, Solver, invert
from nprpy._locfit.surface import LocfitMesh, LocfitSurface, column_of
from nprpy._locfit.windows import Windows
from nprpy._numerics import weights

#: The change in likelihood that ends iteration, for weights that average 1.
_TOLERANCE = 1e-6
#: R takes the variance from an integral, but from the data for these kernels and quasi families.
_SUMMED = (weights.TRIANGULAR, weights.TRIWEIGHT, weights.QUQU, weights.SIX_CUBE)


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
