"""Gaussian process regression, its credible bands, and how often a band covers a function."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, na_omit
from nprpy._bayes.likelihood import Amplitudes, spline_parameters, stationary_parameters
from nprpy._bayes.posterior import Posterior, SplinePosterior, noise_of
from nprpy._bayes.stationary import Correlation, StationaryPosterior, is_markov
from nprpy._core import checks
from nprpy._core.limits import require_memory, require_time
from nprpy._core.messages import progress
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, OrArray, OrNone
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._graphics.shapes import abline
from nprpy._inference.band import Band, make_band, pointwise_value
from nprpy._inference.smoother import frame_at, per_observation
from nprpy._random.generators import rnorm
from nprpy._smooth.exact.curve_fit import CurveFit, read_sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_SEARCH_STEPS = 40


class GpRegression(CurveFit):
    """The posterior of a Gaussian process. `predict` gives its mean."""

    covariance: str
    scale: float
    #: None for the spline prior.
    lengthscale: float | OrNone
    #: One standard deviation, or one for each observation.
    sigma: float | OrArray
    #: The smoothness of a Matérn prior, and otherwise None.
    nu: float | OrNone
    #: The parameters that were given as one number, and not estimated.
    _given: dict[str, float] | None

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {"_given": None} | super()._migrated(state, version)

    def _update(self, formula: str | None = None, **changes: Any) -> "GpRegression":
        """Refit with another formula or other arguments. What was estimated is estimated anew."""
        if self._given is None:
            raise ValueError("this fit was stored without its arguments; fit it again")
        settings = {"covariance": self.covariance, **self._given}
        if self.nu is not None:
            settings["nu"] = self.nu
        if "spline".startswith(str(changes.get("covariance")).lower()):
            settings.pop("lengthscale", None)
        if "sigma" in settings and "sigma" not in changes:
            return self._refit(gp_regression, formula, settings | changes)
        each = self.sigma if isinstance(self.sigma, np.ndarray) else None
        return self._refit(gp_regression, formula, settings | changes, sigma=each)

    @functools.cached_property
    def _posterior(self) -> Posterior:
        noise = noise_of(self.sigma, len(self.y))
        if self.lengthscale is None:
            return SplinePosterior(self._design, self.y, self.scale, noise, self._new_points)
        correlation = Correlation(self.lengthscale, self.nu or math.inf)
        return StationaryPosterior(
            self._design, self.y, correlation, self.scale, noise, self._new_points
        )

    @lazy_field
    def fitted_values(self) -> Floats:
        return self._posterior.fitted

    def _estimate(self, points: Floats) -> Floats:
        return self._posterior.predict(points)

    def _smoother(self) -> Posterior:
        return self._posterior

    def _marginals(self, newdata: Data | None) -> tuple[Floats, Floats, Floats]:
        """The points, and the posterior mean and standard deviation at each."""
        points = self._design if newdata is None else self._new_points(newdata)
        if not len(checks.require_finite(points, "newdata")):
            raise ValueError("'newdata' has no rows")
        return points, self._values(points), np.sqrt(self._posterior.uncertainty(points))

    @r_call()
    def _simulate(self, nsim: int = 1, newdata: Data | None = None) -> Floats:
        """Draws of f from the posterior, a column for each, at `newdata` or else at the data."""
        nsim = checks.integer(nsim, "nsim", at_least=1)
        points, mean, se = self._marginals(newdata)
        require_memory(3 * nsim * len(points), f"{nsim:,} draws", "lower 'nsim'")
        draws = np.concatenate(list(self._posterior.standard_draws(points, se, nsim)))
        return np.asarray(mean + se * draws).T

    def _report(self) -> str:
        values = {name: getattr(self, name) for name in ("scale", "lengthscale", "nu", "sigma")}
        shown = {name: value for name, value in values.items() if np.isscalar(value)}
        table = NamedArray(list(shown.values()), shown)._report(4)
        if isinstance(self.sigma, np.ndarray):
            low, high = (format_number(float(f(self.sigma)), 4) for f in (np.min, np.max))
            table += f"\nsigma: given for each observation, from {low} to {high}"
        return self._heading(f"Gaussian process regression, {self.covariance} covariance") + table


@r_call()
def gp_regression(
    x: Data,
    y: Data | None = None,
    covariance: str = "gaussian",
    scale: float | None = None,
    lengthscale: float | None = None,
    sigma: Data | None = None,
    nu: float = 2.5,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
) -> GpRegression:
    """Bayesian regression with a Gaussian process prior on f and normal errors.

    Parameters
    ----------
    x, y : array_like
        Or a formula in place of both, with `data`, `subset` and `na_action`.
    covariance : {"gaussian", "matern", "spline"}
        The first is scale²·exp(−d²/(2·lengthscale²)) at distance d; it and the Matérn prior have
        mean ȳ. Under "spline", for one predictor, f″ is white noise times `scale`, and the prior on
        lines is flat.
    scale, lengthscale : float, optional
        The size of f, and the distance over which it varies. If left out, they and `sigma` maximise
        the marginal likelihood (REML for the spline).
    sigma : float, array_like or str, optional
        The standard deviation of the errors, or that of each y; then ȳ has weights 1/sigma². With a
        formula, text is evaluated in the data.
    nu : float
        The smoothness of the Matérn prior; irrelevant to the others.

    Returns
    -------
    GpRegression

    Notes
    -----
    The spline prior takes time and memory linear in n. Its mean is the cubic smoothing spline with
    penalty σ²/scale². The others take time n³ and memory n², though a smooth prior often has
    a low rank, and then its fit and bands take linear time.

    References
    ----------
    Rasmussen, C. and Williams, C. (2006). *Gaussian Processes for Machine Learning*. MIT Press.

    Examples
    --------
    >>> from nprpy import data, gp_regression
    >>> fit = gp_regression("accel ~ times", data=data("mcycle"))
    >>> round(fit.lengthscale, 1), round(fit.sigma, 1)
    (5.2, 22.6)
    """
    per_row = isinstance(sigma, str) or np.asarray(sigma).size != 1
    sample = read_sample(x, y, data, subset, na_action, sigma=sigma if per_row else None)
    if sample.sigma is not None and checks.require_finite(sample.sigma, "sigma").min() <= 0:
        raise ValueError(f"'sigma' must be positive, but holds {sample.sigma.min():g}")
    if sample.sigma is None:
        shares = np.ones(len(sample.y))
    else:
        _require_in_range(sample.sigma)
        sigma, shares, _ = noise_of(sample.sigma, len(sample.y))
    kind = checks.option(covariance, "covariance", ("gaussian", "matern", "spline"), any_case=True)
    scale, lengthscale, sigma = (
        None if value is None else checks.number(value, name, above=0)
        for name, value in (("scale", scale), ("lengthscale", lengthscale), ("sigma", sigma))
    )
    fixed = {"scale": scale, "lengthscale": lengthscale, "sigma": None if per_row else sigma}
    smoothness = checks.number(nu, "nu", above=0, at_most=50) if kind == "matern" else None
    n, given = len(sample.y), Amplitudes(scale, sigma)
    if abs(given.log_ratio or 0.0) > 600:
        raise ValueError("'sigma' and 'scale' are too many orders of magnitude apart")
    searches = scale is None or sigma is None or (lengthscale is None and kind != "spline")
    if searches and (n < 3 or np.ptp(sample.y) == 0):
        raise ValueError(
            "the prior's parameters cannot be estimated from fewer than three observations or a "
            "constant 'y'; give 'scale', 'lengthscale' and 'sigma'"
        )
    if kind == "spline":
        if lengthscale is not None:
            raise TypeError("the spline prior has no 'lengthscale'")
        if sample.x.shape[1] > 1 or np.ptp(sample.x) == 0:
            raise ValueError("the spline prior needs one predictor 'x', with distinct values")
        if scale is None or sigma is None:
            scale, sigma = spline_parameters(sample.x[:, 0], sample.y, shares, given)
    else:
        what, way_out = f"a Gaussian process on {n:,} points", 'use covariance="spline" or a sample'
        require_memory(3 * n * n, what, way_out)
        factorisations = _SEARCH_STEPS if searches and not is_markov(smoothness, sample.x) else 1
        require_time(n**3 / 10 * factorisations, what, way_out)
        if scale is None or sigma is None or lengthscale is None:
            lengthscale, scale, sigma = stationary_parameters(
                sample.x, sample.y, shares, smoothness or math.inf, lengthscale, given
            )
    fit = GpRegression(
        covariance=kind,
        scale=scale,
        lengthscale=lengthscale,
        sigma=sigma if sample.sigma is None else sample.sigma,
        nu=smoothness,
        _given={name: value for name, value in fixed.items() if value is not None},
        **sample.curve_fields(),
    )
    fit._smoother()  # a singular covariance should raise now, not at the first prediction
    return fit


def _require_in_range(sigma: Floats) -> None:
    """The weights 1/sigma² and their ratios must not overflow."""
    low, high = float(sigma.min()), float(sigma.max())
    if low < 1e-150 or high > min(1e150, 1e50 * low):
        raise ValueError(
            f"'sigma' runs from {low:g} to {high:g}, but must lie between 1e-150 and 1e150 and "
            "span at most 50 orders of magnitude"
        )


@r_call()
def credible_band(
    fit: GpRegression,
    newdata: Data | None = None,
    level: float = 0.95,
    simultaneous: bool = True,
    nsim: int = 10_000,
) -> Band:
    """A band that holds f with a given posterior probability.

    Parameters
    ----------
    fit : GpRegression
    newdata : array_like or data frame, optional
        By default the observed predictors.
    level : float
    simultaneous : bool
        Whether the band holds at all the points together, or at each by itself.
    nsim : int
        The number of posterior draws of max |f − mean|/se, whose `level` quantile is the
        simultaneous ``crit``. A pointwise band draws nothing.

    Returns
    -------
    Band

    Notes
    -----
    The probability is over the posterior. How often the band covers one fixed function is another
    matter, which `coverage` measures.

    Examples
    --------
    >>> from nprpy import credible_band, data, gp_regression
    >>> fit = gp_regression("accel ~ times", data=data("mcycle"))
    >>> credible_band(fit, [20, 30], simultaneous=False).se.round()
    array([6., 7.])
    """
    if not isinstance(fit, GpRegression):
        raise TypeError(f"'fit' must come from gp_regression(), but is a {type(fit).__name__}")
    level = checks.number(level, "level", above=0, below=1)
    nsim = checks.integer(nsim, "nsim", at_least=1)
    points, mean, se = fit._marginals(newdata)
    posterior = fit._smoother()
    if checks.flag(simultaneous, "simultaneous"):
        largest = [
            np.abs(draws).max(axis=1) for draws in posterior.standard_draws(points, se, nsim)
        ]
        method, crit = "simulation", float(np.quantile(np.concatenate(largest), level))
    else:
        method, crit = "pointwise", pointwise_value(1 - level, np.inf)
    return make_band(
        fit, posterior, points, mean, se, crit, level=level, method=method, kind="credible"
    )


class Coverage(Result):
    """The share of simulated data sets for which a band held the true function."""

    #: At all its points together.
    simultaneous: float
    #: At each of the points `x`.
    pointwise: Floats
    x: Floats
    nsim: int

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the pointwise coverage, with a dashed line at the simultaneous."""
        x = self.x if self.x.ndim == 1 else np.arange(1.0, len(self.x) + 1)
        order = np.argsort(x)
        pars = with_defaults(pars, type="l", xlab="x", ylab="Coverage", ylim=(0, 1))
        ax = plot_default(x[order], self.pointwise[order], ax=ax, **pars)
        abline(h=self.simultaneous, lty=2, ax=ax)

    def _as_frame(self) -> pd.DataFrame:
        return frame_at(self.x, None, coverage=self.pointwise)

    def _report(self) -> str:
        low, mean = (format_number(float(f(self.pointwise)), 3) for f in (np.min, np.mean))
        return (
            f"Coverage in {self.nsim} simulations\n"
            f"Simultaneous: {format_number(self.simultaneous, 3)}\n"
            f"Pointwise: {mean} on average, and at least {low}"
        )


@r_call()
def coverage(
    band: Callable[[Floats, Floats], Band],
    f: Callable[[Floats], Data],
    x: Data,
    sigma: Data,
    nsim: int = 1000,
) -> Coverage:
    """How often a band holds a known function, over data sets ``f(x) + rnorm(n, sd=sigma)``.

    Parameters
    ----------
    band : callable
        ``band(x, y)`` returns a band, at the same points each time.
    f : callable
        The true function, called with all points at once.
    x : array_like
    sigma : float or array_like
    nsim : int

    Returns
    -------
    Coverage
        With ``simultaneous`` and ``pointwise``. A limit that is NaN counts as a miss.

    Examples
    --------
    >>> from nprpy import confidence_band, coverage, local_polynomial, seq, set_seed
    >>> set_seed(1)
    >>> band = lambda x, y: confidence_band(local_polynomial(x, y, 0.2))
    >>> coverage(band, lambda x: 2 * x, seq(0, 1, length=50), 1, 100).simultaneous > 0.85
    True
    """
    for name, function in (("band", band), ("f", f)):
        checks.require_function(function, name)
    design = checks.numeric_matrix(x, "x")
    if not (n := len(design)):
        raise ValueError("'x' has no observations")
    x = design[:, 0] if design.shape[1] == 1 else design
    spread = per_observation(sigma, "sigma", n)
    nsim = checks.integer(nsim, "nsim", at_least=1)
    require_time((1e5 + 100 * n) * nsim, f"{nsim:,} simulations", "lower 'nsim'")
    mean = per_observation(f(x.copy()), "the value of 'f'", n, signed=True)

    everywhere = 0
    for run in progress(range(nsim), "coverage"):
        limits = band(x.copy(), mean + rnorm(n, sd=spread))
        if not all(hasattr(limits, name) for name in ("x", "lower", "upper")):
            raise TypeError(f"'band' must return a band, not a {type(limits).__name__}")
        if run == 0:
            points = np.array(limits.x)
            truth = per_observation(f(points.copy()), "the value of 'f'", len(points), signed=True)
            hits = np.zeros(len(points))
        elif not np.array_equal(limits.x, points):
            raise ValueError("'band' must return a band at the same points each time")
        held = (limits.lower <= truth) & (truth <= limits.upper)
        hits += held
        everywhere += bool(held.all())
    return Coverage(simultaneous=everywhere / nsim, pointwise=hits / nsim, x=points, nsim=nsim)
