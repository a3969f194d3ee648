"""The additive model with any smoother."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, na_omit
from nprpy._core import checks
from nprpy._core.generics import fitted, predict
from nprpy._core.messages import progress, warn
from nprpy._core.printing import format_number
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.syntax import variable_names
from nprpy._formula.update import Arguments
from nprpy._graphics.estimates import axis_names, plot_estimate
from nprpy._graphics.parameters import Par
from nprpy._numerics.elementary import norm
from nprpy._smooth.curve import SmoothCurve
from nprpy._smooth.exact.curve_fit import SampleFit, read_sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TOLERANCE = 1e-8

SmootherFunction = Callable[[Floats, Floats], Any]


class Backfit(SampleFit):
    """An additive model: a constant plus a smooth of each predictor."""

    _r_names = ("alpha", "components", "fits", "x", "y", "iter", "converged")

    alpha: float
    #: n × d. Each column sums to 0.
    components: Floats
    #: The last fit of each smoother, to its partial residuals.
    fits: tuple[Any, ...]
    iter: int
    converged: bool
    #: The mean that was taken from each fit.
    _centres: Floats
    _settings: Arguments | None

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {"_settings": None} | super()._migrated(state, version)

    @lazy_field
    def fitted_values(self) -> Floats:
        return np.asarray(self.alpha + self.components.sum(axis=1))

    @r_call(refuses={"data": "write newdata="})
    def _predict(self, newdata: Data | None = None, type: str = "response") -> Floats:
        """The model at `newdata` or the data; with ``type="terms"``, a column per component."""
        is_total = checks.option(type, "type", ("response", "terms")) == "response"
        if newdata is None:
            return self._padded(self.fitted_values if is_total else self.components)
        points = self._new_points(newdata)
        parts = np.full(points.shape, np.nan)
        for j, column in enumerate(points.T):
            if (present := ~np.isnan(column)).any():
                parts[present, j] = self._component(j, column[present])
        return np.asarray(self.alpha + parts.sum(axis=1)) if is_total else parts

    def _update(self, formula: str | None = None, **changes: Any) -> "Backfit":
        """Refit with another formula or other arguments. A stored fit needs its `smoother`."""
        settings = ({} if self._settings is None else self._settings.values) | changes
        return self._refit(backfit, formula, settings)

    def _as_frame(self) -> pd.DataFrame:
        """The predictors, the component of each, and the fit, at the observations."""
        names = axis_names(self._x_names, len(self.fits))
        columns = [*names, *(f"partial for {name}" for name in names), "fit"]
        values = np.column_stack([self.x, self.components, self.fitted_values])
        return pd.DataFrame(values, columns=columns)

    def _component(self, j: int, x: Floats) -> Floats:
        fit, x = self.fits[j], x.ravel()
        if isinstance(fit, SmoothCurve):
            values = np.interp(x, fit.x, fit.y, np.nan, np.nan)
        else:
            # A model with a formula reads its variable from a frame, and a spline returns x and y.
            recipes = getattr(getattr(fit, "terms", None), "predictors", ())
            names = {name for recipe in recipes for name in variable_names(recipe.code or "")}
            names -= set(fit.terms.constants) if names else set()
            values = predict(fit, dict.fromkeys(names, x) if names else x)
            values = values["y"] if isinstance(values, Result) else values
        return np.asarray(values - self._centres[j])

    @r_call()
    def _plot(self, *, ax: "Sequence[Axes] | None" = None, **pars: Par) -> None:
        """Draw each component over its partial residuals, with the arguments of `plot`.

        `ax` has a matplotlib axes for each.
        """
        names = axis_names(self._x_names, len(self.fits))
        panels = [None] * len(names) if ax is None else list(np.ravel(np.array(ax, dtype=object)))
        if len(panels) < len(names):
            raise ValueError(f"'ax' has {len(panels)} axes for {len(names)} components")
        for j, name in enumerate(names):
            plot_estimate(
                functools.partial(self._component, j),
                self.x[:, [j]],
                self.components[:, j] + self.residuals,
                (name, f"partial for {name}"),
                panels[j],
                pars,
            )

    def _report(self) -> str:
        names = ", ".join(axis_names(self._x_names, len(self.fits)))
        squares = format_number(float(self.residuals @ self.residuals), 4)
        return (
            f"Additive model in {names}\nObservations: {len(self.y)}\n"
            f"Backfitting sweeps: {self.iter}{'' if self.converged else ' (not converged)'}\n"
            f"Intercept: {format_number(self.alpha, 4)}\nResidual sum of squares: {squares}"
        )


@r_call()
def backfit(
    x: Data,
    y: Data | None = None,
    smoother: SmootherFunction | Sequence[SmootherFunction] | None = None,
    maxit: int = 1000,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
) -> Backfit:
    """Fit an additive model by backfitting, with any smoother.

    Parameters
    ----------
    x, y : array_like
        A column per predictor, and the response; or a formula and its data.
    smoother : callable, or a list with one per predictor
        ``smoother(x, y)`` returns a fit to one predictor, or a curve as `lowess` does.
    maxit : int
        The most sweeps. Reaching it warns.
    data, subset, na_action
        For a formula.

    Returns
    -------
    Backfit
        With the mean `alpha` and the `components`, each of which sums to 0.

    Notes
    -----
    Each sweep smooths every predictor's partial residuals in turn. It stops when no component moves
    by more than 1e-8 times the standard deviation of `y`. A smoother that chooses its own bandwidth
    chooses it in every sweep, which is slow and may not settle.

    References
    ----------
    Hastie and Tibshirani (1990), *Generalized Additive Models*, chapter 4.

    Examples
    --------
    >>> from nprpy import backfit, data, smooth_spline
    >>> air = data("airquality")
    >>> fit = backfit("Ozone ~ Wind + Temp", air, lambda x, y: smooth_spline(x, y, df=4))
    >>> round(fit.alpha, 2), fit.components.shape
    (42.13, (116, 2))
    """
    sample = read_sample(x, y, data, subset, na_action)
    most = checks.integer(maxit, "maxit", at_least=1)
    n, d = sample.x.shape
    smoothers: list[Any] = list(smoother) if isinstance(smoother, list | tuple) else [smoother] * d
    if not all(map(callable, smoothers)):
        raise TypeError("'smoother' must be a function of x and y, or a list of them")
    if len(smoothers) != d:
        raise ValueError(f"'smoother' lists {len(smoothers)} functions for {d} predictors")

    alpha = float(sample.y.mean())
    residuals = sample.y - alpha
    tolerance = _TOLERANCE * norm(residuals) / max(n - 1, 1) ** 0.5
    columns, components, centres = sample.x.T.copy(), np.zeros((d, n)), np.zeros(d)
    fits: list[Any] = [None] * d
    for sweep in progress(range(1, most + 1), "backfit"):  # noqa: B007
        moved = 0.0
        for j, function in enumerate(smoothers):
            partial = residuals + components[j]
            fits[j] = function(columns[j].copy(), partial.copy())
            values = _values_at_data(fits[j], columns[j])
            centres[j] = values.mean()
            values = values - centres[j]
            moved = max(moved, np.abs(values - components[j]).max())
            components[j], residuals = values, partial - values
        if moved <= tolerance:
            break
    else:
        warn(f"backfit: the components still moved by {moved:.2g} after 'maxit' = {most} sweeps")
    return Backfit(
        alpha=alpha,
        components=components.T,
        fits=tuple(fits),
        x=sample.x,
        y=sample.y,
        iter=sweep,
        converged=bool(moved <= tolerance),
        _centres=centres,
        _x_names=sample.x_names,
        _time_unit=sample.time_unit,
        _terms=sample.terms,
        _rows=sample.rows,
        _arguments=sample.arguments,
        _settings=Arguments({"smoother": smoother, "maxit": most}),
    )


def _values_at_data(fit: Any, x: Floats) -> Floats:
    if not (isinstance(fit, SmoothCurve) or hasattr(type(fit), "_fitted")):
        raise TypeError(f"'smoother' must return a fit or a curve, not a {type(fit).__name__}")
    values = np.interp(x, fit.x, fit.y) if isinstance(fit, SmoothCurve) else np.asarray(fitted(fit))
    if values.shape != x.shape or not np.isfinite(values).all():
        raise ValueError("'smoother' must give a finite fitted value for every observation")
    return values
