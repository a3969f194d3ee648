"""The exact bias and variance of a linear smoother, for a known function."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.estimates import Par, plot_risk
from nprpy._inference.protocol import (
    as_given,
    per_observation,
    residuals_of,
    smoother_of,
    weighted_noise,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
        plot_risk(x, self.biases**2, self.variances, ax, {"xlab": label} | pars)

    def _report(self) -> str:
        parts = NamedArray([self.bias2, self.variance, self.mse], ("bias2", "variance", "mse"))
        return f"Risk of a linear smoother, averaged over {len(self.x)} design points\n{parts}"


@r_call()
def smoother_risk(fit: object, f: Data, sigma: Data) -> SmootherRisk:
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


def _as_function(given: Data, name: str, *, signed: bool) -> Callable[[Floats], Floats]:
    def at(points: Floats) -> Floats:
        values = given(as_given(points)) if callable(given) else given
        return per_observation(values, name, len(points), signed=signed)

    return at
