"""The parameters of a prior that maximise the marginal likelihood.

The search is over the length scale and the ratio σ²/scale². The remaining factor is given, or has
a closed form. Observation i has variance σ²/sharesᵢ.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy

from nprpy._bayes.posterior import Chain, weighted_mean
from nprpy._bayes.stationary import Correlation, evidence
from nprpy._core.messages import progress
from nprpy._core.types import Floats, Ints
from nprpy._numerics.binning.sample import bulk, scan
from nprpy._numerics.optimise import minimise
from nprpy._numerics.sums.settings import extent

_LOG_RATIOS = np.log(10.0) * np.arange(-9, 5.0)
_LOG_SPLINE_RATIOS = np.log(10.0) * np.arange(-16, 7.0)
_LOG_LENGTHS = np.log(10.0) * np.linspace(-3, 1, 13)
_PILOT_SIZE, _LEAST_RATIO = 300, 1e-13
#: Beside an outlier that is farther than this many extents, the others' distances have no digits.
_MOST_STRETCH = 1e16


class Amplitudes(NamedTuple):
    """The prior's scale and the noise's standard deviation, each None if it is to be estimated."""

    scale: float | None
    sigma: float | None

    @property
    def log_ratio(self) -> float | None:
        return 2 * math.log(self.sigma / self.scale) if self.scale and self.sigma else None

    def settle(self, ratio: float, quadratic: float, df: int) -> tuple[float, float]:
        """Both, for a ratio and the quadratic form yᵀV⁻¹y that goes with it."""
        root = math.sqrt(ratio)
        scale = self.scale or (
            self.sigma / root if self.sigma else math.sqrt(max(quadratic, 1e-200) / df)
        )
        return scale, self.sigma or scale * root

    def misfit(self, ratio: float, log_determinant: float, quadratic: float, df: int) -> float:
        """−2 × the log-likelihood, but for a constant."""
        scale, _ = self.settle(ratio, quadratic, df)
        if not 1e-150 < scale < 1e150:
            raise ValueError("'scale' or 'sigma' is out of all proportion to 'y'")
        return log_determinant + 2 * df * math.log(scale) + quadratic / scale**2

    def over(self, scale_unit: float, sigma_unit: float) -> "Amplitudes":
        return Amplitudes(
            self.scale and self.scale / scale_unit, self.sigma and self.sigma / sigma_unit
        )


def _best_on_grid(misfit: Callable[[float], float], grid: Floats) -> float:
    best = int(np.argmin([misfit(point) for point in progress(grid.tolist(), "likelihood")]))
    return minimise(misfit, grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], tol=1e-5).x


def spline_parameters(
    x: Floats, y: Floats, shares: Floats, given: Amplitudes
) -> tuple[float, float]:
    """The scale and σ, by restricted maximum likelihood."""
    order, span, unit = np.argsort(x), float(np.ptp(x)), float(np.ptp(y)) or 1.0
    t, values = (x[order] - x.min()) / span, (y[order] - weighted_mean(y, shares)) / unit
    scale_unit, df = unit / span / math.sqrt(span), len(y) - 2
    own, shares = given.over(scale_unit, unit), shares[order]

    def parts(log_ratio: float) -> tuple[float, float]:
        return Chain(t, shares * math.exp(-log_ratio)).evidence(values)

    ratios = _extended(_LOG_SPLINE_RATIOS, x[:, None], 3)
    best = _best_on_grid(lambda at: own.misfit(math.exp(at), *parts(at), df), ratios)
    scale, sigma = own.settle(math.exp(best), parts(best)[1], df)
    return given.scale or scale * scale_unit, given.sigma or sigma * unit


def stationary_parameters(
    x: Floats, y: Floats, shares: Floats, nu: float, lengthscale: float | None, given: Amplitudes
) -> tuple[float, float, float]:
    """The length scale, the scale and σ."""
    span, unit = extent(x) or 1.0, float(np.ptp(y)) or 1.0
    own, values = given.over(unit, unit), (y - weighted_mean(y, shares)) / unit
    lengths = np.log([lengthscale / span]) if lengthscale else _extended(_LOG_LENGTHS, x, 1)
    ratios = _LOG_RATIOS if own.log_ratio is None else np.array([own.log_ratio])
    # The most precise observation must not make the covariance matrix singular.
    ratios = ratios[ratios >= min(math.log(_LEAST_RATIO * shares.max()), ratios[-2:][0])]

    def misfits(rows: Ints | slice, log_length: float, log_ratios: Floats) -> list[float]:
        parts = evidence(
            Correlation(span * math.exp(log_length), nu), x[rows], values[rows], shares[rows]
        )
        return [own.misfit(r, *parts(r), len(values[rows])) for r in np.exp(log_ratios).tolist()]

    # The likelihood may have several peaks, so a coarse search on a pilot sample picks one.
    pilot = np.argsort(x[:, 0])[_pilot_rows(len(y))]
    table = np.array([misfits(pilot, length, ratios) for length in lengths])
    i, j = np.unravel_index(table.argmin(), table.shape)
    minimize: Any = scipy.optimize.minimize  # its stubs reject these arguments
    found = minimize(
        lambda at: misfits(slice(None), at[0], at[1:])[0],
        [lengths[i], ratios[j]],
        method="COBYQA",
        bounds=[(lengths[0] - 2 * (len(lengths) > 1), lengths[-1]), (ratios[0], ratios[-1])],
        options={"initial_tr_radius": 0.5, "final_tr_radius": 0.1 / len(y) ** 0.6},
    )
    length, ratio = lengthscale or span * math.exp(found.x[0]), math.exp(found.x[1])
    scale, sigma = own.settle(
        ratio, evidence(Correlation(length, nu), x, values, shares)(ratio)[1], len(y)
    )
    return length, given.scale or scale * unit, given.sigma or sigma * unit


def _extended(logs: Floats, x: Floats, power: int) -> Floats:
    """A grid in units of the extent to a `power`, carried on down if outliers made that extent."""
    inner = [bulk(scan(column)) for column in x.T.copy()]
    whole, most = extent(x), extent(np.array([[part.low, part.high] for part in inner]).T)
    if not 0 < most < whole:
        return logs
    step, depth = logs[1] - logs[0], power * math.log(min(whole / most, _MOST_STRETCH))
    return np.concatenate([logs[0] - step * np.arange(math.ceil(depth / step), 0, -1), logs])


def _pilot_rows(n: int) -> Ints:
    """Irregularly spaced rows, among which near neighbours show any fine structure."""
    if n <= _PILOT_SIZE:
        return np.arange(n)
    return np.random.default_rng(0).choice(n, _PILOT_SIZE, replace=False)
