"""A local polynomial, less an estimate of the bias that measurement error gives it."""

import functools

import numpy as np

from nprpy._core import checks
from nprpy._core.printing import format_number
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._measurement.curvature import REACH, total_curvatures
from nprpy._measurement.lattice import NODES_PER_BANDWIDTH, STENCIL, to_lattice
from nprpy._measurement.moments import error_variance
from nprpy._smooth.exact.curve_fit import CurveFit
from nprpy._smooth.exact.fit import ExactFit
from nprpy._smooth.exact.fitting import one_predictor
from nprpy._smooth.exact.regression import local_polynomial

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
