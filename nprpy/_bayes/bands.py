"""Credible bands, and how often any band really covers a function."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from nprpy._bayes.regression import GpRegression
from nprpy._core import checks
from nprpy._core.limits import require_time
from nprpy._core.messages import progress
from nprpy._core.printing import format_number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._graphics.shapes import abline
from nprpy._inference.band import Band, make_band
from nprpy._inference.critical import pointwise_value
from nprpy._inference.protocol import per_observation
from nprpy._random.generators import rnorm

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
