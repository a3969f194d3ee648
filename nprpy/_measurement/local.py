"""SIMEX for local regression."""

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._locfit.replicates import replicate_curves
from nprpy._measurement.simex import RHO, simulate_path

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

    def total(samples: Floats) -> Data:
        return replicate_curves(samples, y, h, deg, grid).sum(axis=0)

    return simulate_path(total, _BATCH_ROWS // len(x) + 1, x, measerrvar, simexreps, RHO)._table()
