"""The result of `regressogram`, `local_average`, `kernel_regression` and `local_polynomial`."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.printing import format_number, matrix_text
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, OrNone
from nprpy._graphics.estimates import Scores
from nprpy._smooth.exact.curve_fit import CurveFit
from nprpy._smooth.exact.engine import Engine
from nprpy._smooth.exact.groups import BinMeans, with_weight
from nprpy._smooth.exact.local import LocalFits
from nprpy._smooth.exact.smoother import ExactSmoother, at_observations, evaluate

_TITLES = {
    "regressogram": "Regressogram",
    "local_average": "Local average",
    "kernel_regression": "Nadaraya-Watson kernel regression",
    "local_polynomial": "Local polynomial regression",
}


class ExactFit(CurveFit):
    """A linear smoother that is computed exactly wherever it is evaluated."""

    #: The name of the function that made the fit.
    method: str
    #: The bandwidth; None if it is a matrix.
    h: float | OrNone
    H: Floats | OrNone
    deg: int
    kernel: str
    #: An edge of the bins of a regressogram.
    origin: float | OrNone
    #: The bandwidths that were tried, if there was a choice.
    scores: Scores | OrNone
    #: Prior weights: an observation's variance is σ²/weight.
    weights: Floats | OrNone
    fitted_values: Floats
    #: The leverages, by distinct x or by bin, of an observation with the largest weight.
    _leverages: Floats

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {"weights": None} | super()._migrated(state, version)

    @functools.cached_property
    def _fits(self) -> LocalFits | BinMeans:
        engine = Engine(
            self.method, self._design, self.kernel, self.deg, self.H, self.origin, self.weights
        )
        return engine.fits(self.h)

    def _smoother(self) -> ExactSmoother:
        return ExactSmoother(
            self._design,
            self.y,
            self.fitted_values,
            self._leverages,
            self._fits,
            self._new_points,
            self.weights,
        )

    @r_call()
    def _predict(self, newdata: Data | None = None, deriv: Data = 0) -> Floats:
        """The fit, or one of its derivatives.

        Parameters
        ----------
        newdata : array_like or data frame, optional
            Values of the predictors; by default the observed ones.
        deriv : int or sequence of int
            The order k, at most the degree: the result is k! times the k-th local coefficient.
            With several predictors, an order for each, so that ``[0, 1]`` is the slope in the
            second.
        """
        axes = self._derivative_axes(deriv)
        if newdata is not None:
            return np.array(evaluate(self._fits, self.y, self._new_points(newdata), axes)[0])
        if not axes:
            return self._fitted()
        by_group = evaluate(self._fits, self.y, None, axes)[0]
        return self._padded(at_observations(self._fits, self._design, self.y, by_group, axes))

    def _update(self, formula: str | None = None, **changes: Any) -> "ExactFit":
        """Refit with another formula or other arguments. An automatic `h` is chosen anew."""
        method: Callable[..., ExactFit] = getattr(sys.modules["nprpy"], self.method)
        settings: dict[str, Any] = {}
        if self.scores is not None:
            settings["criterion"] = self.scores.criterion
        elif not {"h", "H"} & set(changes):
            settings |= {"H": self.H} if self.h is None else {"h": self.h}
        own = {
            "kernel_regression": ("kernel",),
            "local_polynomial": ("deg", "kernel"),
        }
        settings |= {name: getattr(self, name) for name in own.get(self.method, ())}
        if self.origin not in (None, with_weight(self._design, self.weights).min()):
            settings["origin"] = self.origin
        return self._refit(method, formula, settings | changes, weights=self.weights)

    def _derivative_axes(self, deriv: Data) -> tuple[int, ...]:
        given = [deriv] if isinstance(deriv, int) else checks.numeric_vector(deriv, "deriv")
        orders = [checks.integer(order, "deriv", at_least=0) for order in given]
        d = self._design.shape[1]
        if len(orders) != d and orders != [0]:
            raise ValueError(f"'deriv' must have one order for each of the {d} predictors")
        if sum(orders) > self.deg:
            raise ValueError(
                f"'deriv' is {sum(orders)}, but a fit of degree {self.deg} has no such derivative; "
                "use local_polynomial with a higher 'deg'"
            )
        return tuple(axis for axis, order in enumerate(orders) for _ in range(order))

    def _values(self, points: Floats) -> Floats:
        """The fit for drawing, where a break in the curve says what a warning would."""
        return np.array(evaluate(self._fits, self.y, points, quiet=True)[0])

    def _report(self) -> str:
        title = _TITLES[self.method]
        if self.method == "local_polynomial":
            title += f" of degree {self.deg}"
        if self.method in ("kernel_regression", "local_polynomial"):
            title += f", {self.kernel} kernel"
        if self.weights is not None:
            title += ", weighted"
        lines = []
        if self.h is None:
            assert self.H is not None
            lines.append(f"Bandwidth matrix:\n{matrix_text(self.H, digits=4)}")
        else:
            chosen = "" if self.scores is None else f" (by {self.scores.criterion.upper()})"
            lines.append(f"Bandwidth: h = {format_number(self.h, 4)}{chosen}")
        nu = float(np.nansum(self._leverages * self._fits.groups.counts))
        lines.append(f"Effective degrees of freedom: {format_number(nu, 4)}")
        return self._heading(title) + "\n".join(lines)
