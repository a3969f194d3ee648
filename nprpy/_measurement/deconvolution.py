"""Kernel regression with a kernel that undoes the measurement error."""

import math

import numpy as np
import scipy

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.printing import format_number
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._measurement.lattice import NODES_PER_BANDWIDTH, WIDEST, interpolate, to_lattice
from nprpy._measurement.moments import error_variance
from nprpy._smooth.exact.curve_fit import CurveFit
from nprpy._smooth.exact.fitting import one_predictor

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
