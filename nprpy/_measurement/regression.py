"""Regressions that correct for measurement error: by moments, by its bias, by deconvolution."""

import functools
import math
from typing import Any

import numpy as np
import scipy

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._measurement.kernels import (
    NODES_PER_BANDWIDTH,
    REACH,
    STENCIL,
    WIDEST,
    interpolate,
    to_lattice,
    total_curvatures,
)
from nprpy._smooth.exact.api import local_polynomial
from nprpy._smooth.exact.curve_fit import CurveFit, one_predictor
from nprpy._smooth.exact.result import ExactFit


def error_variance(measerrvar: float | None, xerr: Floats) -> float:
    """The checked variance of the error, which is only part of the variance of `xerr`."""
    variance = checks.number(measerrvar, "measerrvar", at_least=0)
    total = float(np.var(xerr, ddof=1)) if len(xerr) > 1 else 0.0
    if variance >= total:
        raise ValueError(
            f"'measerrvar' is {variance:g}, but must be below the variance of 'xerr', {total:g}"
        )
    return variance


class MomentRegression(CurveFit):
    """The corrected line."""

    coefficients: NamedArray
    measerrvar: float
    #: The share of the variance of `x` that is not error, by which least squares is attenuated.
    reliability: float

    def _estimate(self, points: Floats) -> Floats:
        return np.asarray(self.y.mean() + self.coefficients[1] * (points[:, 0] - self.x.mean()))

    def _update(self, formula: str | None = None, **changes: Any) -> "MomentRegression":
        """Refit with another formula or other arguments."""
        settings = {"measerrvar": self.measerrvar}
        return self._refit(moment_regression, formula, settings | changes)

    def _coef(self) -> NamedArray:
        return self.coefficients.copy()

    def _report(self) -> str:
        return (
            f"{self._heading('Linear regression corrected for measurement error')}"
            f"Reliability: {format_number(self.reliability, 4)}\n{self.coefficients}"
        )


@r_call()
def moment_regression(
    xerr: Data, y: Data | None = None, measerrvar: float | None = None, *, data: Data | None = None
) -> MomentRegression:
    """The method-of-moments line for a predictor that is observed with error.

    Parameters
    ----------
    xerr, y : array_like
        The observed predictor and the response; or a formula in place of both, with `data`.
    measerrvar : float
        The variance σᵤ² of the error in `xerr`.

    Returns
    -------
    MomentRegression

    Notes
    -----
    The slope is that of least squares times s²/(s² − σᵤ²), and the line passes through the means.

    References
    ----------
    Fuller, W. (1987). *Measurement Error Models*. Wiley.

    Examples
    --------
    >>> from nprpy import coef, moment_regression
    >>> coef(moment_regression([1, 2, 3], [2, 4, 6], 0.5))
    (Intercept)        xerr
             -4           4
    """
    sample = one_predictor(xerr, y, data, "moment_regression")
    x = sample.x[:, 0]
    variance = error_variance(measerrvar, x)
    centred = x - x.mean()
    total = centred @ centred / (len(x) - 1)
    slope = centred @ (sample.y - sample.y.mean()) / (len(x) - 1) / (total - variance)
    names = ("(Intercept)", *(sample.x_names or ("xerr",)))
    return MomentRegression(
        coefficients=NamedArray([sample.y.mean() - slope * x.mean(), slope], names),
        measerrvar=variance,
        reliability=float(1 - variance / total),
        **sample.curve_fields(),
    )


# Fewer observations than this to a node gain too little from the lattice to give up any digits.
_CROWDED = 4


class BiasCorrectedRegression(CurveFit):
    """The corrected local polynomial."""

    h: float
    deg: int
    measerrvar: float
    #: The fit that ignores the error.
    naive: ExactFit

    @functools.cached_property
    def _sources(self) -> tuple[Floats, Floats]:
        """Sorted positions, in bandwidths from the least x, with their counts and fitted totals."""
        offsets = (self.x - self.x.min()) / self.h
        fitted = self.naive.fitted_values
        values = np.where(np.isnan(fitted), self.y, fitted) - self.y.mean()
        if _CROWDED * (offsets.max() * NODES_PER_BANDWIDTH + 2 * STENCIL) < len(offsets):
            lattice = to_lattice(offsets, values, STENCIL)
            occupied = np.flatnonzero(lattice[0])
            return (occupied - STENCIL) / NODES_PER_BANDWIDTH, lattice.take(occupied, axis=1)
        order = np.argsort(offsets)
        return offsets[order], np.array([np.ones(len(order)), values[order]])

    def _bias(self, points: Floats) -> Floats:
        x, masses = self._sources
        at = (points[:, 0] - self.x.min()) / self.h
        after = np.searchsorted(x, at).clip(1, len(x) - 1)
        reach = REACH + np.minimum(np.abs(x[after] - at), np.abs(x[after - 1] - at))
        windows = np.searchsorted(x, [at - reach, at + reach])
        curvatures = np.empty(len(at))

        def fill(start: int, stop: int) -> None:
            own = windows[:, start:stop].copy()
            total_curvatures(x, masses, at[start:stop], own, self.deg + 1, curvatures[start:stop])

        map_blocks(fill, len(at), cost_each=100 * np.diff(windows, axis=0).max(initial=1))
        return self.measerrvar / self.h / self.h / 2 * curvatures

    def _estimate(self, points: Floats) -> Floats:
        return self.naive._values(points) - self._bias(points)

    def _checked_values(self, points: Floats) -> Floats:
        return self.naive._predict(points) - self._bias(np.nan_to_num(points))

    def _update(self, formula: str | None = None, **changes: Any) -> "BiasCorrectedRegression":
        """Refit with another formula or other arguments."""
        settings = {"measerrvar": self.measerrvar, "h": self.h, "deg": self.deg}
        return self._refit(bias_corrected_regression, formula, settings | changes)

    def _report(self) -> str:
        title = f"Local polynomial of degree {self.deg}, corrected for measurement error"
        return (
            f"{self._heading(title)}Error variance: {format_number(self.measerrvar, 4)}\n"
            f"Bandwidth: h = {format_number(self.h, 4)}"
        )


@r_call()
def bias_corrected_regression(
    xerr: Data,
    y: Data | None = None,
    measerrvar: float | None = None,
    h: float | None = None,
    deg: int = 1,
    *,
    data: Data | None = None,
) -> BiasCorrectedRegression:
    """A Gaussian-kernel local polynomial, less its second-order bias from error in the predictor.

    Parameters
    ----------
    xerr, y : array_like
        The observed predictor and the response; or a formula in place of both, with `data`.
    measerrvar : float
        The variance σᵤ² of the error in `xerr`.
    h : float
        The bandwidth.
    deg : int
        The degree of the local polynomial.

    Returns
    -------
    BiasCorrectedRegression

    Notes
    -----
    The bias is (σᵤ²/2) Σⱼ ∂²/∂Xⱼ² Σᵢ ℓᵢ(x) f̂(Xᵢ), with the values f̂(Xᵢ) held fixed. Moving one Xⱼ
    changes every weight, and all are counted, so a constant needs no correction.

    Examples
    --------
    >>> from nprpy import bias_corrected_regression, predict, seq
    >>> x = seq(0, 1, length=101)
    >>> predict(bias_corrected_regression(x, 0 * x + 3, 0.001, 0.1), 0.2).round(9)
    array([3.])
    """
    sample = one_predictor(xerr, y, data, "bias_corrected_regression")
    variance = error_variance(measerrvar, sample.x[:, 0])
    h = checks.number(h, "h", above=0)
    naive = local_polynomial(sample.x, sample.y, h, deg)
    return BiasCorrectedRegression(
        h=h, deg=naive.deg, measerrvar=variance, naive=naive, **sample.curve_fields()
    )


_MARGIN = 64 * NODES_PER_BANDWIDTH
# Below this share of its peak, a sum is the rounding error of the Fourier transform.
_NOISE_FLOOR = 1e-13


class DeconvolutionRegression(CurveFit):
    """Fan and Truong's estimate."""

    h: float
    measerrvar: float
    error: str
    #: ΣK, ΣK·(y − ȳ) and ΣK² on the lattice.
    _sums: Floats

    def _estimate(self, points: Floats) -> Floats:
        positions = (points[:, 0] - self.x.min()) / self.h * NODES_PER_BANDWIDTH + _MARGIN
        sums = np.empty((3, len(positions)))
        interpolate(self._sums, positions, sums)
        total, weighted, squares = sums
        with np.errstate(all="ignore"):
            stable = (total > np.sqrt(squares)) & (squares > _NOISE_FLOOR * self._sums[2].max())
            return np.where(stable, self.y.mean() + weighted / total, np.nan)

    def _checked_values(self, points: Floats) -> Floats:
        values = self._values(points)
        if count := np.count_nonzero(np.isnan(values) & ~np.isnan(points[:, 0])):
            warn(
                f"the fit is NaN at {count} of {len(values)} points, where the kernel's weights "
                "nearly cancel; a larger 'h' would reach more"
            )
        return values

    def _update(self, formula: str | None = None, **changes: Any) -> "DeconvolutionRegression":
        """Refit with another formula or other arguments."""
        settings = {"measerrvar": self.measerrvar, "h": self.h, "error": self.error}
        return self._refit(deconvolution_regression, formula, settings | changes)

    def _report(self) -> str:
        return (
            f"{self._heading('Deconvolution kernel regression')}"
            f"Error: {self.error}, with variance {format_number(self.measerrvar, 4)}\n"
            f"Bandwidth: h = {format_number(self.h, 4)}"
        )


def _normal_kernel(ratio: float, count: int) -> Floats:
    """The kernel at the first `count` nodes, up to a factor, by the trapezoid rule in frequency."""
    # The rule wraps the kernel's tail around, which falls as the fourth power of this period.
    period = max(2 * count / NODES_PER_BANDWIDTH, 2000 * (1 + ratio))
    size = scipy.fft.next_fast_len(math.ceil(period * NODES_PER_BANDWIDTH), real=True)
    frequencies = np.arange(0, 1, 2 * np.pi * NODES_PER_BANDWIDTH / size)
    transform = (1 - frequencies**2) ** 3 * np.exp(ratio * (frequencies**2 - 1))
    values = np.fft.irfft(transform, size)[:count]
    return np.asarray(values / values[0])


def _laplace_kernel(ratio: float, count: int) -> Floats:
    squares = (np.arange(count) / NODES_PER_BANDWIDTH) ** 2
    return np.asarray(np.exp(-squares / 2) * (1 - ratio * (squares - 1)) / (1 + ratio))


@r_call()
def deconvolution_regression(
    xerr: Data,
    y: Data | None = None,
    measerrvar: float | None = None,
    h: float | None = None,
    error: str = "normal",
    *,
    data: Data | None = None,
) -> DeconvolutionRegression:
    """Kernel regression on a predictor that is observed with error of a known law.

    Parameters
    ----------
    xerr, y : array_like
        The observed predictor and the response; or a formula in place of both, with `data`.
    measerrvar : float
        The variance σᵤ² of the error in `xerr`.
    h : float
        The bandwidth.
    error : {"normal", "laplace"}
        For normal errors the kernel's Fourier transform is (1 − t²)³ on [−1, 1], over that of the
        error. For Laplace errors the kernel is φ(u)(1 − σᵤ²(u² − 1)/(2h²)).

    Returns
    -------
    DeconvolutionRegression

    Notes
    -----
    The weights take both signs. Where ΣK ≤ √ΣK², or far from all the data, the fit is NaN, with a
    warning. Time is linear in n.

    References
    ----------
    Fan, J. and Truong, Y. (1993). Nonparametric regression with errors in variables. *Annals of
    Statistics* 21, 1900–1925.

    Examples
    --------
    >>> from nprpy import deconvolution_regression, predict, seq
    >>> x = seq(0, 1, length=101)
    >>> predict(deconvolution_regression(x, 2 * x, 0.001, 0.02), 0.5).round(6)
    array([1.])
    """
    sample = one_predictor(xerr, y, data, "deconvolution_regression")
    x = sample.x[:, 0]
    variance = error_variance(measerrvar, x)
    h = checks.number(h, "h", above=0)
    law = checks.option(error, "error", ("normal", "laplace"), any_case=True)
    ratio = variance / h / h / 2
    if law == "normal" and ratio > math.log(np.finfo(np.float64).max):
        raise ValueError(f"'h' is {h:g}, so small beside 'measerrvar' that exp(σᵤ²/2h²) overflows")
    if np.ptp(x) > WIDEST * h:
        raise ValueError(f"'xerr' spans more than {WIDEST:,} times 'h'; raise 'h' or drop outliers")

    lattice = to_lattice((x - x.min()) / h, sample.y - sample.y.mean(), _MARGIN)
    count = lattice.shape[1]
    half = (_normal_kernel if law == "normal" else _laplace_kernel)(ratio, count)
    size = scipy.fft.next_fast_len(2 * count, real=True)
    circular = np.concatenate([half, np.zeros(size - 2 * count + 1), half[:0:-1]])
    spectra = np.fft.rfft(lattice, size)[[0, 1, 0]] * np.fft.rfft([circular, circular, circular**2])
    sums = np.fft.irfft(spectra, size)[:, :count].copy()
    return DeconvolutionRegression(
        h=h, measerrvar=variance, error=law, _sums=sums, **sample.curve_fields()
    )
