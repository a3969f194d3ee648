"""The estimator of a density or a rate."""

import math

import numpy as np

from nprpy._core import weights
from nprpy._core.messages import warn
from nprpy._core.threads import map_blocks
from nprpy._core.types import Bools, Floats
from nprpy._locfit.density.counting import SLIGHT, count_observations
from nprpy._locfit.density.tilting import Goals, tilt
from nprpy._locfit.estimator import Estimator, LocalFits, invert
from nprpy._locfit.kernels.layout import (
    BANDWIDTH,
    DENSITY,
    IDENTITY,
    INFINITE,
    LEFT_OUT,
    LOG,
    RATE,
    Sums,
)
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.windows import Windows

#: What stands for the logarithm of 0.
_LOG_ZERO = -1000.0
#: The change in likelihood that ends iteration, for weights that average 1; and the least change
#: in the mean log-likelihood that rounding lets one see.
_TOLERANCE, _ROUNDING = 1e-6, 1e-12
#: R takes the variance from an integral, but from the data for these kernels and quasi families.
_SUMMED = (weights.TRIANGULAR, weights.TRIWEIGHT, weights.QUQU, weights.SIX_CUBE)
_CUBE = np.array([[-1.0], [1.0]])


def total_weight(sample: LocfitSample, model: LocfitModel) -> float:
    """The ratio of the rate to what the model estimates."""
    if model.family != DENSITY:
        return 1.0
    return float(sample.x.shape[1] if sample.weights is None else sample.weights.sum())


class LocalDensity(Estimator):
    """Local likelihood for the log of a density or rate, or matching of moments for itself."""

    has_global_fit = False

    def __init__(self, sample: LocfitSample, model: LocfitModel, rough: bool = False) -> None:
        _check(sample, model)
        self.model, self.total = model, total_weight(sample, model)
        # The sums of least squares hold all that is needed. Their response plays no part.
        columns = [np.zeros(sample.x.shape[1])]
        columns += [] if sample.weights is None else [sample.weights]
        self.usual_weight = 1.0 if sample.weights is None else float(sample.weights.mean())
        self.windows = Windows(sample.x, columns, model, rough)
        if self.windows.masked and model.kern == weights.GAUSSIAN:
            warn(
                "the integral of the Gaussian kernel ignores limits, so they are not corrected for"
            )

    def fit_at(self, sites: Floats) -> LocalFits:
        windows = self.windows
        if not sites[:, BANDWIDTH].all():
            raise ValueError(
                "the bandwidth is 0 at a vertex, where the density would be infinite; raise nn or "
                "add a fixed h, in 'alpha' or lp()"
            )
        sums, units = windows.sums(sites), windows.units(sites)
        boxes = np.empty((len(sites), 2, windows.d))
        boxes[:] = _CUBE
        usable, outside = sums.information[:, 0, 0] > 0, None
        if windows.masked:
            offsets = (self._limits(sites) - sites[:, None, :BANDWIDTH]) / units[:, None]
            outside = (offsets * _CUBE < 0).any(axis=(1, 2))
            if self.model.kern != weights.GAUSSIAN:
                np.clip(offsets, -1, 1, out=boxes)
            usable &= ~outside & (boxes[:, 0] < boxes[:, 1]).all(axis=1)
        if self.model.link == LOG:
            usable &= self._has_enough(sites, sums.mass)
        fit = self._fit_log if self.model.link == LOG else self._fit_identity
        if usable.all():
            return fit(sums, boxes, units)
        fits = self._empty_fits(len(sites))
        if usable.any():
            found = fit(Sums(*(part[usable] for part in sums)), boxes[usable], units[usable])
            for field, part in zip(_fields(fits), _fields(found), strict=True):
                field[usable] = part
        if outside is not None and outside.any():
            warn(f"{outside.sum()} of the vertices lie outside 'xlim', so the fit is missing there")
            fits.coefs[outside, 0] = np.nan
        return fits

    def _limits(self, sites: Floats) -> Floats:
        """The m × 2 × d limits of the data that each site may use."""
        limits = np.empty((len(sites), 2, self.windows.d))
        limits[:] = _CUBE * np.inf if self.model.xlim is None else self.model.xlim
        for j, side in enumerate(self.model.sides):
            if side:
                end, nearer = (0, np.maximum) if side > 0 else (1, np.minimum)
                nearer(limits[:, end, j], sites[:, j], out=limits[:, end, j])
        return limits

    def _has_enough(self, sites: Floats, masses: Floats) -> Bools:
        """Whether each window has as many observations as its polynomial needs."""
        windows, deg = self.windows, self.model.deg
        needed = 1 if deg < 2 else windows.d + deg - 1
        # No weight is above 1, so a window's total settles the matter for all but the sparse ones.
        masses = masses - (sites[:, LEFT_OUT] >= 0)
        enough: Bools = masses > needed - 1 + SLIGHT * windows.n
        if not enough.all() and (doubtful := ~enough & (masses > SLIGHT)).any():
            sparse, limits = sites[doubtful], self._limits(sites[doubtful])
            counts = np.zeros(len(sparse), np.int64)

            def count(a: int, b: int) -> None:
                count_observations(windows.rows, sparse[a:b], limits[a:b], needed, counts[a:b])

            map_blocks(count, len(sparse), cost_each=windows.pass_cost(sparse, 10 * windows.d))
            enough[doubtful] = counts == needed
        return enough

    def _empty_fits(self, m: int) -> LocalFits:
        p = self.windows.basis.size
        coefs, matrices = np.zeros((m, p)), np.zeros((3, m, p, p))
        coefs[:, 0] = _LOG_ZERO if self.model.link == LOG else 0.0
        sums = Sums(matrices[0], matrices[1], np.zeros((m, p)), np.zeros(m), np.zeros(m))
        return LocalFits(coefs, sums, matrices[2], np.full(m, INFINITE))

    def _fit_log(self, sums: Sums, boxes: Floats, units: Floats) -> LocalFits:
        model, totals = self.model, sums.information[:, 0]
        mass = totals[:, 0].copy()
        tolerances = np.maximum(_TOLERANCE * self.usual_weight / mass, _ROUNDING)
        goals = Goals(totals / mass[:, None], boxes, tolerances)
        found = tilt(model, self.windows.basis, goals, model.maxit if model.deg else 0)
        coefs, scale = found.coefs, mass[:, None, None]
        if found.status.any():  # a fit that has run away would swamp the cells beside it
            lost = (found.status > 0) & ~(coefs[:, 0] > _LOG_ZERO)
            coefs[lost], coefs[lost, 0] = 0.0, _LOG_ZERO
        coefs[:, 0] += np.log(mass) - np.log(units).sum(axis=1)
        like = (coefs * totals).sum(axis=1) - mass
        coefs[:, 0] -= math.log(self.total)
        sums = sums._replace(information=found.moments * scale, like=like)
        if not (model.kern in _SUMMED or model.quasi):
            sums = sums._replace(spread=found.spread * scale, mass=mass)
        return LocalFits(coefs, sums, invert(sums.information), found.status)

    def _fit_identity(self, sums: Sums, boxes: Floats, units: Floats) -> LocalFits:
        m, totals = len(boxes), sums.information[:, 0]
        distinct = m if self.windows.masked else 1
        goals = Goals(np.zeros(totals[:distinct].shape), boxes[:distinct], np.zeros(distinct))
        found = tilt(self.model, self.windows.basis, goals, 0)
        volumes = (units.prod(axis=1) / np.exp(found.coefs[:, 0]))[:, None, None]
        inverses = invert(found.moments) / volumes
        coefs = (inverses @ totals[:, :, None])[:, :, 0] / self.total
        spread, mass = sums.spread / self.total / self.total, totals[:, 0].copy()
        sums = Sums(found.moments * volumes, spread, sums.gradient, np.zeros(m), mass)
        return LocalFits(coefs, sums, inverses, np.zeros(m, np.int64))


def influence_divisor(sample: LocfitSample, model: LocfitModel) -> float:
    """Under the identity link, the influence that a density stores is that on the rate."""
    return total_weight(sample, model) if model.link == IDENTITY else 1.0


def on_log_scale(
    sample: LocfitSample, model: LocfitModel, fit: Floats, influence: Floats, norm: Floats
) -> tuple[Floats, Floats]:
    """The influence and standard error of the log of a density or rate, which have no units.

    Where the estimate is not positive, both are 1. Those of other families are left as they are.
    """
    if model.link != IDENTITY or model.family not in (DENSITY, RATE):
        return influence, norm
    with np.errstate(all="ignore"):
        relative = np.where(fit > 0, [influence / total_weight(sample, model), norm] / fit, 1.0)
    return relative[0], relative[1]


def _fields(fits: LocalFits) -> tuple[np.ndarray, ...]:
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
