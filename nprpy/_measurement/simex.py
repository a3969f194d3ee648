"""Simulation and extrapolation: add more error, and follow the estimate back to none."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.limits import require_time
from nprpy._core.messages import progress
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_numbers
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, OrArray
from nprpy._graphics.generics import points
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import matlines, matplot
from nprpy._graphics.shapes import abline
from nprpy._locfit.batches import replicate_curves
from nprpy._measurement.regression import error_variance
from nprpy._random.generators import rnorm

if TYPE_CHECKING:
    from matplotlib.axes import Axes


RHO = (0.0, 0.5, 1.0, 1.5, 2.0)
_PRINTED_COLUMNS = 6


class Simex(Result):
    """The mean estimate at each level of added error, and its extrapolation."""

    rho: Floats
    #: A value, or a row of values, for each of `rho`.
    path: Floats
    estimate: float | OrArray
    simexreps: int

    def _table(self) -> Floats:
        return np.vstack([self.path.reshape(len(self.rho), -1), self.estimate])

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the path, the quadratic through it and its end at ρ = −1, for each component."""
        table, rho = self._table(), np.append(self.rho, -1.0)
        pars = with_defaults(pars, xlab="ρ", ylab="Estimate", col=1, pch=1)
        matplot(rho, table, ax=ax, **pars)
        grid = np.linspace(-1, rho.max(), 61)
        matlines(grid, _extrapolate(self.rho, table[:-1], grid), col=pars["col"], lty=2, ax=ax)
        points(np.full(table.shape[1], -1.0), table[-1], col=pars["col"], pch=16, ax=ax)
        abline(v=0, lty=3, ax=ax)

    def _as_frame(self) -> pd.DataFrame:
        table = self._table()
        names = (
            ["estimate"] if self.path.ndim == 1 else [f"V{j + 1}" for j in range(table.shape[1])]
        )
        return pd.DataFrame(table, pd.Index(np.append(self.rho, -1.0), name="rho"), names)

    def _report(self) -> str:
        table = self._table()
        rows = [f"rho = {rho}" for rho in format_numbers(np.append(self.rho, -1.0))]
        shown = NamedArray(
            table[:, :_PRINTED_COLUMNS], rows, ("mean",) if self.path.ndim == 1 else None
        )
        more = table.shape[1] - _PRINTED_COLUMNS
        tail = f"\n... and {more} more columns" if more > 0 else ""
        return (
            f"SIMEX with {self.simexreps} repetitions; the last row is the estimate\n{shown}{tail}"
        )


def _extrapolate(rho: Floats, path: Floats, at: Floats) -> Floats:
    return np.asarray(np.vander(at, 3) @ np.linalg.pinv(np.vander(rho, 3)) @ path)


@r_call()
def simex(
    estimator: Callable[[Floats], Data],
    xerr: Data,
    measerrvar: float,
    simexreps: int = 100,
    rho: Data = RHO,
) -> Simex:
    """Correct any estimator for normal error in its predictor, by simulation and extrapolation.

    Parameters
    ----------
    estimator : callable
        Takes values of the predictor, and returns a number or a vector.
    xerr : array_like
        The observed predictor.
    measerrvar : float
        The variance σᵤ² of its error.
    simexreps : int
        The number of repetitions at each ρ.
    rho : array_like
        The multiples of σᵤ² to add: three or more.

    Returns
    -------
    Simex
        ``path`` has the mean for each ρ, and ``estimate`` their quadratic regression at ρ = −1.

    Notes
    -----
    For each ρ > 0 in turn, each repetition adds √(ρσᵤ²) times ``rnorm(n)``.

    References
    ----------
    Cook, J. and Stefanski, L. (1994). Simulation-extrapolation estimation in parametric measurement
    error models. *Journal of the American Statistical Association* 89, 1314–1328.

    Examples
    --------
    >>> from nprpy import rnorm, set_seed, simex, var
    >>> set_seed(1)
    >>> xerr = rnorm(2000) + rnorm(2000, sd=0.7)
    >>> round(var(xerr) - simex(var, xerr, 0.49).estimate, 1)
    0.5
    """
    checks.require_function(estimator, "estimator")
    x = checks.numeric_vector(xerr, "xerr")
    # One at a time, since the estimator may draw random numbers of its own.
    return simulate_path(lambda samples: estimator(samples[0]), 1, x, measerrvar, simexreps, rho)


def simulate_path(
    total: Callable[[Floats], Data],
    batch: int,
    x: Floats,
    measerrvar: float,
    simexreps: int,
    rho: Data,
) -> Simex:
    """`simex`, where `total` adds up the estimates for up to `batch` samples, a row for each."""
    variance = error_variance(measerrvar, x)
    repetitions = checks.integer(simexreps, "simexreps", at_least=1)
    levels = checks.numeric_vector(rho, "rho", copy=True)
    if len(set(levels.tolist())) < 3 or levels.min() < 0:
        raise ValueError("'rho' must have three or more distinct values, none of them negative")
    require_time((1e4 + 10 * len(x)) * repetitions * len(levels), "SIMEX", "lower 'simexreps'")

    totals: list[Floats] = []
    steps = [
        (k, done)
        for k, level in enumerate(levels)
        for done in range(0, repetitions if level else 1, batch)
    ]
    spreads = np.sqrt(levels * variance).tolist()
    for k, done in progress(steps, "simex"):
        count = min(batch, repetitions - done)
        noise = rnorm(count * len(x)).reshape(count, -1) if levels[k] else np.zeros((1, len(x)))
        value = to_floats(total(x + spreads[k] * noise), "the value of 'estimator'")
        if value.ndim > 1 or (totals and value.shape != totals[0].shape):
            raise ValueError("'estimator' must return a number, or vectors of one length")
        if done == 0:
            totals.append(np.zeros(value.shape))
        totals[k] += value
    path = (np.array(totals).T / np.where(levels > 0, repetitions, 1)).T
    estimate = _extrapolate(levels, path, np.array([-1.0]))[0]
    return Simex(
        rho=levels,
        path=path,
        estimate=estimate if path.ndim > 1 else float(estimate),
        simexreps=repetitions,
    )


_GRID_POINTS, _BATCH_ROWS = 100, 2**15


@r_call()
def locfitsimex(
    xerr: Data, y: Data, measerrvar: float, simexreps: int, h: float, deg: int = 1
) -> Floats:
    """`simex` applied to `locfit` with a fixed bandwidth, as in the tutorial.

    Parameters
    ----------
    xerr, y : array_like
        The observed predictor and the response.
    measerrvar : float
        The variance of the error in `xerr`.
    simexreps : int
        The number of repetitions at each ρ.
    h : float
        The bandwidth.
    deg : int
        The degree of the local polynomial.

    Returns
    -------
    ndarray
        The fit at ``seq(min(xerr), max(xerr), length=100)``, with a row for each of ρ = 0, 0.5, 1,
        1.5, 2 and −1. The last is the corrected estimate.

    Examples
    --------
    >>> from nprpy import locfitsimex, seq
    >>> x = seq(0, 1, length=50)
    >>> locfitsimex(x, x**2, 0.005, 3, 0.4).shape
    (6, 100)
    """
    x, y = checks.numeric_vector(xerr, "xerr"), checks.numeric_vector(y, "y")
    if not checks.same_length(xerr=x, y=y):
        raise ValueError("'xerr' has no observations")
    h, deg = checks.number(h, "h", above=0), checks.integer(deg, "deg", at_least=0)
    grid = np.linspace(x.min(), x.max(), _GRID_POINTS)

    def total(samples: Floats) -> Floats:
        return np.asarray(replicate_curves(samples, y, h, deg, grid).sum(axis=0))

    return simulate_path(total, _BATCH_ROWS // len(x) + 1, x, measerrvar, simexreps, RHO)._table()
