"""Squared bias and variance for a known function: exactly for a fit, and as n grows."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.estimates import Par, plot_risk
from nprpy._graphics.parameters import with_defaults
from nprpy._inference.smoother import (
    as_given,
    frame_at,
    per_observation,
    residuals_of,
    smoother_of,
    weighted_noise,
)
from nprpy._numerics.sums.settings import shape_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes


Function = Callable[[Floats], Data]


class SmootherRisk(Result):
    """A smoother's mean squared error and its two parts, averaged over the design."""

    bias2: float
    variance: float
    mse: float
    #: The design, and the bias and variance at each of its points.
    x: Floats
    biases: Floats
    variances: Floats

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the squared bias, variance and their sum along x, or for several predictors along
        the observations. The arguments are those of `plot`."""
        x, label = (self.x, "x") if self.x.ndim == 1 else (np.arange(len(self.x)), "Observation")
        plot_risk(x, self.biases**2, self.variances, ax, with_defaults(pars, xlab=label))

    def _as_frame(self) -> pd.DataFrame:
        return frame_at(self.x, None, bias=self.biases, variance=self.variances)

    def _report(self) -> str:
        parts = NamedArray([self.bias2, self.variance, self.mse], ("bias2", "variance", "mse"))
        return f"Risk of a linear smoother, averaged over {len(self.x)} design points\n{parts}"


@r_call()
def smoother_risk(fit: object, f: Data | Function, sigma: Data | Function) -> SmootherRisk:
    """The squared bias, variance and mean squared error that a smoother has if the truth is known.

    Parameters
    ----------
    fit : linear smoother
        From `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`, `locfit`,
        `smooth_spline`, `loess` or `lm`.
    f : callable or array_like
        The regression function, called with all of x at once; or its values at the data.
    sigma : float, array_like or callable
        The standard deviation of the errors, at a prior weight of 1.

    Returns
    -------
    SmootherRisk
        With ``bias2``, ``variance`` and ``mse``, and point by point ``biases`` and ``variances``.

    Notes
    -----
    The design and the smoothing parameter are those of `fit`; its responses play no part.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import local_average, smoother_risk
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> smoother_risk(fit, lambda x: 2 * x, sigma=1)
    Risk of a linear smoother, averaged over 4 design points
        bias2  variance       mse
    0.5000000 0.4166667 0.9166667
    """
    smoother = smoother_of(fit, "smoother_risk")
    truth, x = _as_function(f, "f", signed=True), smoother.x
    noise = weighted_noise(smoother, _as_function(sigma, "sigma", signed=False)(x) ** 2)
    biases = smoother.smooth(smoother.mean_response(truth)) - truth(x)
    variances = smoother.variances(x, noise)
    pick = residuals_of(smoother).pick
    bias2, variance = float(np.mean(pick(biases) ** 2)), float(pick(variances).mean())
    return SmootherRisk(
        bias2=bias2,
        variance=variance,
        mse=bias2 + variance,
        x=as_given(x),
        biases=biases,
        variances=variances,
    )


def _as_function(given: Data | Function, name: str, *, signed: bool) -> Callable[[Floats], Floats]:
    def at(points: Floats) -> Floats:
        values = given(as_given(points)) if callable(given) else given
        return per_observation(values, name, len(points), signed=signed)

    return at


_ESTIMATORS = ("histogram", "kernel_density", "kernel_regression", "local_linear")
_OTHER_NAMES = {"nadaraya_watson": "kernel_regression", "local_polynomial": "local_linear"}
# Grids have 2**k steps. An integral is accepted once doubling the step hardly changes it.
_COARSEST, _FINEST, _AGREEMENT = 10, 21, 1e-4
_NEGLIGIBLE_DENSITY = 1e-9


class AsymptoticRisk(Result):
    """The risk ``bias_constant * h**power + variance_constant / (n * h)``."""

    estimator: str
    n: float
    #: The bandwidth at which the next three are given: the best, unless another was asked for.
    h: float
    bias2: float
    variance: float
    mse: float
    #: The best bandwidth; infinite if there is no bias.
    best: float
    bias_constant: float
    variance_constant: float
    power: int

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the two terms and their sum against h. The arguments are those of `plot`."""
        plot_risk(*self._curves(), ax, with_defaults(pars, xlab="h"))

    def _curves(self) -> tuple[Floats, Floats, Floats]:
        """Bandwidths around the best, with the squared bias and the variance at each."""
        centre = next(h for h in (self.best, self.h, 1.0) if h < math.inf)
        h = np.linspace(centre / 4, 2 * centre, 200)
        return h, self.bias_constant * h**self.power, self.variance_constant / (self.n * h)

    def _as_frame(self) -> pd.DataFrame:
        h, bias2, variance = self._curves()
        return pd.DataFrame({"h": h, "bias2": bias2, "variance": variance, "mse": bias2 + variance})

    def _report(self) -> str:
        bias, variance = (
            format_number(self.bias_constant, 4),
            format_number(self.variance_constant, 4),
        )
        names = ("h", "bias2", "variance", "mse")
        return (
            f"Asymptotic risk of {self.estimator}: {bias} h^{self.power} + {variance}/(n h)\n"
            f"Best h for n = {format_number(self.n)}: {format_number(self.best, 4)}\n"
            f"{NamedArray([self[name] for name in names], names)}"
        )


@r_call()
def asymptotic_risk(
    estimator: str,
    f: Function,
    n: float,
    h: float | None = None,
    *,
    kernel: str = "gaussian",
    interval: Data | None = None,
    sigma: Data | Function | None = None,
    g: Function | None = None,
) -> AsymptoticRisk:
    """The large-sample integrated risk of an estimator of a known function, and its best h.

    Parameters
    ----------
    estimator : {"histogram", "kernel_density", "kernel_regression", "local_linear"}
        The third is also called "nadaraya_watson".
    f : callable
        The density or regression function. It takes and returns arrays.
    n : float
        The sample size.
    h : float, optional
        The bandwidth at which to give the risk; by default the best.
    kernel : {"gaussian", "boxcar", "epanechnikov", "tricube"}
        Irrelevant to the histogram.
    interval : pair of float, optional
        The range of integration, on which `f` must be smooth. By default it is where a density has
        its mass, and (0, 1) for a regression.
    sigma : float or callable
        The standard deviation of the errors, which a regression needs.
    g : callable, optional
        The density of a regression's design; by default uniform on `interval`.

    Returns
    -------
    AsymptoticRisk
        With ``h``, and there ``bias2``, ``variance`` and ``mse``; and the ``best`` h.

    Notes
    -----
    The squared bias is h²∫f′²/12 for the histogram, and otherwise ¼σ_K⁴h⁴∫b², where b is f″, or
    f″ + 2f′g′/g for kernel regression. The variance is 1/(nh) for the histogram, ∫K²/(nh) for the
    kernel density, and that times ∫σ²/g for a regression. Boundary effects are ignored.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapters 5 and 6. Springer.

    Examples
    --------
    >>> from nprpy import asymptotic_risk, dbart
    >>> round(asymptotic_risk("kernel_density", dbart, n=1000).h, 4)
    0.0476
    """
    name = checks.option(estimator, "estimator", (*_ESTIMATORS, *_OTHER_NAMES))
    name = _OTHER_NAMES.get(name, name)
    n, shape = checks.number(n, "n", above=0), shape_named(kernel)
    for label, function in (("f", f), ("g", f if g is None else g)):
        checks.require_function(function, label)
    if is_density := name in _ESTIMATORS[:2]:
        if sigma is not None or g is not None:
            raise TypeError(f"'sigma' and 'g' describe a regression, which {name!r} is not")
    elif sigma is None:
        raise TypeError("'sigma', the standard deviation of the errors, is needed for a regression")
    ends = _support(f) if is_density and interval is None else _interval(interval)
    roughness, noise = _converged(name, f, g, sigma, ends)

    if name == "histogram":
        power, bias, variance = 2, roughness / 12, 1.0
    else:
        power, bias = 4, roughness * (shape.moment(2) / shape.moment(0)) ** 2 / 4
        variance = noise * shape.moment(0, squared=True) / shape.moment(0) ** 2 / 2
    best = math.pow(variance / (power * bias * n), 1 / (power + 1)) if bias else math.inf
    at = best if h is None else checks.number(h, "h", above=0)
    parts = (
        bias * math.prod([at] * power) if bias else 0.0,
        variance / (n * at) if variance else 0.0,
    )
    return AsymptoticRisk(
        estimator=name,
        n=n,
        h=at,
        bias2=parts[0],
        variance=parts[1],
        mse=sum(parts),
        best=best,
        bias_constant=bias,
        variance_constant=variance,
        power=power,
    )


def _interval(interval: Data | None) -> tuple[float, float]:
    if interval is None:
        return 0.0, 1.0
    ends = checks.numeric_vector(interval, "interval")
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError("'interval' must be two numbers in increasing order")
    return float(ends[0]), float(ends[1])


def _values(
    function: Data | Function | None, name: str, x: Floats, *, signed: bool = False
) -> Floats:
    values = function(x.copy()) if callable(function) else checks.number(function, name)
    return per_observation(values, name, len(x), signed=signed)


def _support(density: Function) -> tuple[float, float]:
    """Where a density has its mass, looked for on a grid that covers many scales."""
    x = 1e-3 * np.sinh(np.linspace(-21, 21, 2**13 + 1))
    with np.errstate(all="ignore"):
        values = checks.numeric_vector(density(x.copy()), "f", allow="any", copy=True)
    values[~np.isfinite(values)] = 0.0
    if len(values) != len(x) or not 0.98 < float(np.trapezoid(values, x)) < 1.02:
        raise ValueError("'f' does not seem to integrate to 1; give its support as 'interval'")
    inside = x[values > _NEGLIGIBLE_DENSITY * values.max()]
    return float(inside[0]), float(inside[-1])


def _bias_term(name: str, f: Floats, g: Floats | None) -> tuple[Floats, int]:
    """b on an even grid, by differences that are yet to be divided by this power of the step."""
    if name == "histogram":
        return np.gradient(f, edge_order=2), 1
    slopes, term = f[1:] - f[:-1], np.empty(len(f))
    np.subtract(slopes[1:], slopes[:-1], out=term[1:-1])
    term[0], term[-1] = 2 * term[1] - term[2], 2 * term[-2] - term[-3]
    if name == "kernel_regression" and g is not None:
        term += 2 * np.gradient(f, edge_order=2) * np.gradient(g, edge_order=2) / g
    return term, 2


def _largest(values: Floats) -> float:
    return max(values.item(values.argmax()), -values.item(values.argmin()))


def _mean_square(values: Floats) -> float:
    """Over an even grid, by the trapezoidal rule."""
    ends = values[0] * values[0] + values[-1] * values[-1]
    return float(values.dot(values) - ends / 2) / (len(values) - 1)


def _converged(
    name: str,
    f: Function,
    g: Function | None,
    sigma: Data | Function | None,
    ends: tuple[float, float],
) -> list[float]:
    """∫b² and ∫σ²/g."""
    width = ends[1] - ends[0]
    for k in range(_COARSEST, _FINEST + 1):
        x = np.linspace(*ends, 2**k + 1)
        values, design = _values(f, "f", x, signed=True), None if g is None else _values(g, "g", x)
        if design is not None and not design.all():
            raise ValueError("'g' must be positive on all of 'interval'")
        rounding, noise = 1e-14 * _largest(values), (1.0, 1.0)
        if sigma is not None:
            spread = _values(sigma, "sigma", x) * (width if design is None else 1 / design) ** 0.5
            noise = _mean_square(spread) * width, _mean_square(spread[::2]) * width
        roughness = []
        for stride in (1, 2):
            term, order = _bias_term(
                name, values[::stride], None if design is None else design[::stride]
            )
            step = np.float64(width * stride / 2**k)
            is_real = _largest(term) > rounding
            roughness.append(_mean_square(term / step**order) * width if is_real else 0.0)
        if all(abs(fine - coarse) <= _AGREEMENT * fine for fine, coarse in (roughness, noise)):
            return [fine + (fine - coarse) / 3 for fine, coarse in (roughness, noise)]
    raise ValueError(
        "the risk's integrals do not converge: 'f' must be smooth, and 'g' away from 0, on all "
        "of 'interval'"
    )
