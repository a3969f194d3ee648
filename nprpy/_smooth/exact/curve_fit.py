"""What the regression fits that R does not have share: data in, and a curve out."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.checks import new_points
from nprpy._core.coerce import column_names, require_same_times, with_times
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.design import numeric_predictors
from nprpy._formula.frame import Terms
from nprpy._formula.rows import Rows
from nprpy._formula.update import Arguments
from nprpy._graphics.estimates import Par, add_curve, axis_names, plot_estimate
from nprpy._numerics.sorting import in_order

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SampleFit(Result):
    """A fit to what `read_sample` read. A subclass supplies `fitted_values`."""

    #: A vector, or a matrix with a column per predictor.
    x: Floats
    y: Floats
    _x_names: tuple[str, ...] | None
    _terms: Terms | None
    _rows: Rows | None
    _time_unit: int
    _arguments: Arguments | None

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {"_arguments": None} | super()._migrated(state, version)

    def _refit(
        self,
        method: Callable[..., Self],
        formula: str | None,
        settings: dict[str, Any],
        **per_row: Floats | None,
    ) -> Self:
        """For `update`: call `method` with `settings`, on the sample unless they need a new one.

        `per_row` holds the sample's values of arguments that a formula looks up in its data.
        """
        framed = {
            "x",
            "xerr",
            "y",
            "data",
            "subset",
            "na_action",
            *(per_row if self._terms else ()),
        }
        if formula is not None or settings.keys() & framed:
            if self._terms is None or self._arguments is None:
                raise TypeError("update() of this fit keeps its data; for other data, fit again")
            return self._arguments.refit(method, self._terms, formula, settings)
        x = pd.DataFrame(self._design, columns=list(self._x_names)) if self._x_names else self.x
        fit = method(x, self._response(), **per_row | settings)
        labels = (name for name in CurveFit._fields if name[0] == "_" and name in self._fields)
        return fit._replace(**{name: getattr(self, name) for name in labels})

    def _response(self) -> Data:
        """The response as it was given."""
        return self.y

    @lazy_field
    def fitted_values(self) -> Floats:
        raise NotImplementedError

    @lazy_field
    def residuals(self) -> Floats:
        return self.y - self.fitted_values

    @functools.cached_property
    def _design(self) -> Floats:
        return checks.for_kernel(self.x.reshape(len(self.y), -1))

    def _new_points(self, newdata: Data) -> Floats:
        if self._terms is not None and column_names(newdata) is not None:
            newdata = numeric_predictors(self._terms.new_frame(newdata)).x
        require_same_times(self._time_unit, newdata, "newdata")
        return new_points(newdata, self._design.shape[1], self._x_names)

    def _padded(self, values: Floats) -> Floats:
        return np.array(values if self._rows is None else self._rows.pad(values))

    @r_call()
    def _fitted(self) -> Floats:
        """The fit at each observation."""
        return self._padded(self.fitted_values)

    @r_call()
    def _residuals(self) -> Floats:
        """y less the fitted values."""
        return self._padded(self.residuals)

    @r_call()
    def _summary(self) -> Self:
        """The fit itself, whose printed form is its summary."""
        return self


class CurveFit(SampleFit):
    """A regression fit. A subclass supplies `_estimate` or `_values`, and gets the generics."""

    _y_name: str

    def _estimate(self, points: Floats) -> Floats:
        """The fit at an m × d matrix of finite points, which are sorted if d is 1."""
        raise NotImplementedError

    def _values(self, points: Floats) -> Floats:
        return in_order(self._estimate, points)

    def _checked_values(self, points: Floats) -> Floats:
        """`_values`, with any warnings that a user who asked for them should get."""
        return self._values(points)

    @lazy_field
    def fitted_values(self) -> Floats:
        return self._checked_values(self._design)

    def _axis_labels(self) -> tuple[str, ...]:
        return *axis_names(self._x_names, self._design.shape[1]), self._y_name

    def _as_frame(self) -> pd.DataFrame:
        """A row for each observation used, in the caller's order."""
        table = pd.DataFrame(
            np.column_stack([self._design, self.y, self.fitted_values, self.residuals]),
            columns=[*self._axis_labels(), "fitted", "residuals"],
        )
        return with_times(table, self._time_unit * (self.x.ndim == 1))

    def _heading(self, title: str) -> str:
        formula = "" if self._terms is None else f"Formula: {self._terms.formula}\n"
        return f"{title}\n{formula}Observations: {len(self.y)}\n"

    @r_call()
    def _predict(self, newdata: Data | None = None) -> Floats:
        """The fit at `newdata`, an array or a frame; by default the fitted values."""
        return (
            self._fitted() if newdata is None else self._checked_values(self._new_points(newdata))
        )

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the data and the fitted curve, or contours of a fit to two predictors.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Arguments of `plot`. ``col``, ``lty`` and ``lwd`` apply to the curve.
        """
        plot_estimate(
            self._values,
            self._design,
            self.y,
            self._axis_labels(),
            ax,
            pars,
            per_day=self._time_unit,
        )

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the fitted curve to a plot. The arguments are those of `lines`."""
        add_curve(self._values, self._design, ax, pars, self._time_unit)
