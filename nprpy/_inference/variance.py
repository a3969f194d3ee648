"""An error variance that changes with x."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.printing import format_number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, OrNone
from nprpy._graphics.estimates import Par, Scores, add_curve, plot_estimate
from nprpy._inference.smoother import (
    INTERPOLATES,
    as_given,
    axis_labels,
    frame_at,
    residuals_of,
    smoother_of,
    time_unit,
)
from nprpy._numerics.sums.settings import SHAPES
from nprpy._smooth.exact.api import fit_exactly
from nprpy._smooth.exact.curve_fit import Sample
from nprpy._smooth.exact.result import ExactFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class VarianceFunction(Result):
    """An estimate of σ²(x), which `predict` evaluates."""

    #: The predictors of the fit, and σ̂² there.
    x: Floats
    fitted_values: Floats
    #: The local linear fit to the log squared residuals.
    q: ExactFit
    #: σ̂² is this times the exponential of `q`.
    factor: float
    #: The fit whose residuals were used, which knows how to read new data.
    _parent: object

    @property
    def h(self) -> float | OrNone:
        """The bandwidth of `q`."""
        return self.q.h

    @property
    def scores(self) -> Scores | OrNone:
        """The bandwidths that were tried, if there was a choice."""
        return self.q.scores

    @property
    def _df(self) -> float:
        """About how many degrees of freedom σ̂² has at a point."""
        return max(len(self.q.y) / (2 * float(np.nansum(self.q._smoother().leverages()))), 5)

    def _values(self, points: Floats) -> Floats:
        return self.factor * _exponential(self.q, points)

    def _deviations(self, points: Floats) -> Floats:
        return np.sqrt(self._values(points))

    @r_call()
    def _predict(self, newdata: Data | None = None) -> Floats:
        """σ̂² at `newdata`, which is what the fit's `predict` takes; by default at the data."""
        if newdata is None:
            return self.fitted_values.copy()
        return self._values(smoother_of(self._parent, "predict").points(newdata))

    @r_call()
    def _fitted(self) -> Floats:
        """σ̂² at each observation."""
        return self.fitted_values.copy()

    @r_call()
    def _summary(self) -> Self:
        """The estimate itself, whose printed form is its summary."""
        return self

    def _update(self, **changes: Any) -> "VarianceFunction":
        """Estimate again with other arguments. A bandwidth that was chosen is chosen anew."""
        h = self.h if self.scores is None else None
        settings: dict[str, Any] = {"fit": self._parent, "h": h, "correct": self.factor != 1}
        return variance_function(**settings | changes)

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw σ̂(x) over the sizes of the residuals. The arguments are those of `plot`."""
        labels = (*self.q._axis_labels()[:-1], "Standard deviation")
        plot_estimate(
            self._deviations,
            self.q._design,
            np.exp(self.q.y / 2),
            labels,
            ax,
            pars,
            per_day=time_unit(self._parent),
        )

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add σ̂(x) to a plot. The arguments are those of `lines`."""
        add_curve(self._deviations, self.q._design, ax, pars, time_unit(self._parent))

    def _as_frame(self) -> pd.DataFrame:
        return frame_at(self.x, self.q._axis_labels()[:-1], variance=self.fitted_values)

    def _report(self) -> str:
        low, high = np.sqrt([np.nanmin(self.fitted_values), np.nanmax(self.fitted_values)])
        chosen = "" if self.scores is None else " (by CV)"
        return (
            "Variance function, from a local linear fit to log squared residuals\n"
            f"Bandwidth: h = {format_number(self.h or np.nan, 4)}{chosen}\n"
            f"Standard deviation at the data: {format_number(low, 4)} to {format_number(high, 4)}"
        )


@r_call()
def variance_function(fit: object, h: Data | None = None, correct: bool = True) -> VarianceFunction:
    """Estimate an error variance σ²(x) that depends on x, by smoothing log squared residuals.

    Parameters
    ----------
    fit : linear smoother
        From `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`, `locfit`,
        `smooth_spline`, `loess` or `lm`.
    h : float or array_like, optional
        The bandwidth of the Gaussian local linear fit q, or candidates for it. By default it is
        chosen by cross-validation.
    correct : bool
        False gives the tutorial's e^q from log e², which for normal errors is 0.28σ².

    Returns
    -------
    VarianceFunction
        `predict` gives σ̂²(x), and `confidence_band` takes it as ``variance``.

    Notes
    -----
    With rᵢ² = eᵢ²/‖row i of I − L‖², q is fitted to log(r² + mean(r²)/n), and σ̂²(x) is
    e^q(x)·mean(rᵢ²·e^(−qᵢ)). The last factor removes the bias of the logarithm, whatever the law
    of the errors. Observations that the fit passes through are left out, and q is kept within the
    range of what it was fitted to. With prior weights σ²(x) is the variance at a weight of 1.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import data, local_polynomial, predict, variance_function
    >>> fit = local_polynomial("accel ~ times", data=data("mcycle"), h=1.5)
    >>> (predict(variance_function(fit, h=4), [5, 30]) ** 0.5).round(1)
    array([ 3.3, 32.1])
    """
    smoother = smoother_of(fit, "variance_function")
    correct = checks.flag(correct, "correct")
    if not smoother.x.shape[1]:
        raise ValueError("'fit' has no predictor for the variance to depend on")
    residuals = residuals_of(smoother)
    shares = residuals.shares()
    kept = (shares > INTERPOLATES) & (correct | (residuals.squares > 0))
    squares = residuals.squares[kept] / (shares[kept] if correct else 1.0)
    if not squares.any():
        raise ValueError("'fit' has no residuals other than 0, so there is no variance to estimate")
    x = residuals.pick(smoother.x)[kept]
    logs = np.log(squares + squares.mean() / len(squares) if correct else squares)
    sample = Sample(x, logs, axis_labels(fit, smoother)[:-1], "Log squared residual")
    q = fit_exactly("local_polynomial", sample, h, SHAPES["gaussian"], deg=1)
    values = _exponential(q, None if len(x) == len(smoother.x) else smoother.x)
    factor = float(np.nanmean(squares / residuals.pick(values)[kept])) if correct else 1.0
    return VarianceFunction(
        x=as_given(smoother.x), fitted_values=factor * values, q=q, factor=factor, _parent=fit
    )


def _exponential(q: ExactFit, points: Floats | None) -> Floats:
    """e^q, with no wild extrapolation into a gap or to an isolated observation."""
    values = q.fitted_values if points is None else q._values(points)
    return np.asarray(np.exp(values.clip(q.y.min(), q.y.max())))
