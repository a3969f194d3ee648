"""The public functions for local density estimates: a curve on a grid, and cross-validation."""

import math
from typing import Any, Unpack

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.syntax import is_formula
from nprpy._locfit.batches import fits_at_bandwidths, padded_alphas, read_bandwidths
from nprpy._locfit.density.bandwidths import lscv_exact
from nprpy._locfit.density.solvers import check_integrable
from nprpy._locfit.engine import LocfitEstimate, fit_model, solver_for
from nprpy._locfit.families import mean_of, on_log_scale, total_weight
from nprpy._locfit.kernels.layout import LOG
from nprpy._locfit.model import LocfitModel, read_model
from nprpy._locfit.options import KERNELS, LACKING, Arguments, choose, lfgrid
from nprpy._locfit.sample import LocfitSample, read_data
from nprpy._locfit.selection import LocfitCriterion
from nprpy._numerics import weights
from nprpy._numerics.binning.sample import bulk, scan

_REFUSED = {"kern": "write window=", "alpha": "write width=", "sty": "use locfit_raw()"}


class LocfitDensity(Result):
    """The result of `density_lf`."""

    x: Floats
    y: Floats

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})


@r_call("locfit::density.lf", lacks=LACKING, refuses=_REFUSED)
def density_lf(
    x: Data,
    n: int = 50,
    window: str = "gaussian",
    width: float | None = None,
    from_: float | None = None,
    to: float | None = None,
    cut: float | None = None,
    **arguments: Unpack[Arguments],
) -> LocfitDensity:
    """An exact kernel density estimate on a grid, as R's ``density.lf``.

    Parameters
    ----------
    x : array_like
    n : int
        The number of points in the grid.
    window : str
        A ``kern`` of `locfit_raw`.
    width : float, optional
        The full width of the window, which for the Gaussian is 4 standard deviations. The default
        is the range of `x` over 2(log₂ of its length + 1).
    from_, to : float, optional
        The ends of the grid, by default `cut` widths beyond the data.
    cut : float, optional
        By default 0.75 for the Gaussian window, and 0.5 for the others.
    **arguments
        Those of `locfit_raw`. Here the defaults are ``deg=0`` and ``link="identity"``, and ``ev``
        replaces the grid.

    Returns
    -------
    LocfitDensity
        The points `x` and the estimates `y`, which `plot` and `lines` can draw. As in R, `y` is on
        the link scale.

    Notes
    -----
    Far outliers count in the estimate, but not in the default width and grid.

    Examples
    --------
    >>> from nprpy import data, density_lf
    >>> density_lf(data("faithful").eruptions, n=4, width=1, from_=2, to=5).y.round(3)
    array([0.407, 0.045, 0.397, 0.195])
    """
    sample, options = read_data(checks.numeric_vector(x, "x"), None, arguments)
    gaussian = choose(window, "window", KERNELS) == weights.GAUSSIAN
    inner = bulk(scan(sample.x[0]))
    low, high = inner.low, inner.high
    if width is None and low == high:
        raise ValueError("'x' is constant, so 'width' must be given")
    usual = (high - low) / (2 * (math.log2(sample.x.size) + 1))
    width = usual if width is None else checks.number(width, "width", above=0)
    if options.get("ev") is None:
        margin = width * ((0.75 if gaussian else 0.5) if cut is None else checks.number(cut, "cut"))
        low = low - margin if from_ is None else checks.number(from_, "from_")
        high = high + margin if to is None else checks.number(to, "to")
        if not low < high:
            raise ValueError(f"'from_' must be below 'to', but they are {low:g} and {high:g}")
        options["ev"] = lfgrid(checks.integer(n, "n", at_least=2), *np.array([[low], [high]]))
    h = width * (weights.GAUSSIAN_FACTOR / 4 if gaussian else 0.5)
    options = {"deg": 0, "link": "identity", **options, "kern": window, "alpha": np.array([0, h])}
    surface = fit_model(sample, read_model(sample, options)).surface
    points, order = surface.mesh.chain
    return LocfitDensity(x=points, y=surface.table[order, 0])


class _ExactArguments(Arguments, total=False):
    h: float


@r_call("locfit::lscv", lacks=LACKING)
def lscv(
    x: Data, y: Data | None = None, *, exact: bool = False, **arguments: Unpack[_ExactArguments]
) -> Floats:
    """Least-squares cross-validation for a local density estimate, as R's ``lscv``.

    Parameters
    ----------
    x, y
        A formula such as ``"~ lp(x, nn=0.5)"`` and optionally its data; or the sample alone.
    exact : bool
        Call `lscv_exact`, which takes the sample and `h`.
    **arguments
        Those of `locfit` and `locfit_raw`.

    Returns
    -------
    ndarray
        The criterion ∫f̂² − (2/n) Σ f̂₋ᵢ(xᵢ), and the degrees of freedom.

    Notes
    -----
    The estimate that leaves an observation out is approximated through its influence. Both tails
    count in the integral, where R subtracts the right one.

    Examples
    --------
    >>> from nprpy import data, lscv
    >>> lscv("~ lp(eruptions, nn=0.5)", data("faithful")).round(3)
    array([-0.394,  6.104])
    """
    h = arguments.pop("h", None) if checks.flag(exact, "exact") else None
    if exact:
        if is_formula(x) or arguments or (y is not None and h is not None):
            raise TypeError("with exact=True, lscv() takes only the sample and a bandwidth 'h'")
        width: Any = next(given for given in (y, h, 0) if given is not None)
        return lscv_exact(x, width)
    sample, options = read_data(x, y, arguments)
    model = read_model(sample, options)
    _check(sample, model)
    return np.array(_score(fit_model(sample, model)))


@r_call("locfit::lscvplot", lacks=LACKING)
def lscvplot(x: Data, y: Data | None = None, **arguments: Unpack[Arguments]) -> LocfitCriterion:
    """`lscv` at several bandwidths, as R's ``lscvplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, **arguments
        As for `lscv`, without an `lp` term.
    alpha : array_like
        A vector of spans, or a matrix with a row (nn, h) for each fit.

    Returns
    -------
    LocfitCriterion

    Examples
    --------
    >>> from nprpy import data, lscvplot
    >>> lscvplot("~ eruptions", data("faithful"), alpha=[0.3, 0.5, 0.7]).df.round(1)
    array([12.2,  6.1,  4.1])
    """
    sample, options = read_data(x, y, arguments)
    alphas, model = read_bandwidths(sample, options.get("alpha"), options)
    _check(sample, model)
    solver = solver_for(sample, model)
    fits = fits_at_bandwidths(solver, sample, model, padded_alphas(model, alphas))
    values, df = np.array([_score(fit) for fit in fits]).T.copy()
    return LocfitCriterion(alpha=alphas, cri="LSCV", df=df, values=values)


def _check(sample: LocfitSample, model: LocfitModel) -> None:
    check_integrable(model, "lscv")
    if model.ev.type == "crossval":
        raise ValueError("lscv leaves each observation out itself, so 'ev' cannot be dat(cv=True)")
    if (sample.x.shape[1] if sample.weights is None else np.count_nonzero(sample.weights)) < 2:
        raise ValueError("lscv needs at least 2 observations with positive weight")


def _score(fit: LocfitEstimate) -> tuple[float, float]:
    sample, model = fit.sample, fit.model
    theta, influence = fit.at_data("coef", "infl")
    w, total = 1.0 if sample.weights is None else sample.weights, total_weight(sample, model)
    relative, _ = on_log_scale(sample, model, theta, influence, influence)
    shares = np.minimum(w * relative, 1)
    density = mean_of(model.link, theta)
    own = density * shares if model.link == LOG else w * influence / total
    left_out = float(((density - own) * (w / (total - w))).sum())
    square = fit.integral(squared=True)
    return square - 2 * left_out, float(shares.sum())
