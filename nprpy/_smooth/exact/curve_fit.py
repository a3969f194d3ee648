"""What the regression fits that R does not have share: data in, and a curve out."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, na_omit, na_rule
from nprpy._core import checks
from nprpy._core.checks import new_points, variable_names
from nprpy._core.coerce import column_names, is_frame, require_same_times, units_per_day, with_times
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.design import numeric_predictors
from nprpy._formula.frame import Terms, model_frame
from nprpy._formula.update import Arguments
from nprpy._formula.variable import Rows, Variable, to_variable
from nprpy._graphics.estimates import Par, add_curve, axis_names, plot_estimate
from nprpy._numerics.sorting import in_order

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Sample(NamedTuple):
    """Private copies of the observations, and what they were called."""

    x: Floats
    y: Floats
    x_names: tuple[str, ...] | None = None
    y_name: str = "y"
    terms: Terms | None = None
    rows: Rows | None = None
    time_unit: int = 0
    #: Prior weights, and the standard deviation of each y, which the caller must check.
    weights: Floats | None = None
    sigma: Floats | None = None
    #: What 0 and 1 in `y` stand for, if the response was a factor or logical.
    levels: tuple[Any, Any] | None = None
    #: What came with a formula, but for defaults.
    arguments: Arguments | None = None

    def curve_fields(self) -> dict[str, Any]:
        """The fields that every `CurveFit` has."""
        return {
            "x": self.x[:, 0] if self.x.shape[1] == 1 else self.x,
            "y": self.y,
            "_x_names": self.x_names,
            "_y_name": self.y_name,
            "_terms": self.terms,
            "_rows": self.rows,
            "_time_unit": self.time_unit,
            "_arguments": self.arguments,
        }


def read_sample(
    x: Data,
    y: Data | None,
    data: Data | None,
    subset: Data | None,
    na_action: NaAction,
    weights: Data | None = None,
    sigma: Data | None = None,
    *,
    sigma_name: str = "sigma",
    two_classes: bool = False,
) -> Sample:
    """The observations of ``(x, y)``, ``(formula, data)`` or ``(formula, data=data)``.

    `weights` and `sigma` have a value per row, or with a formula may be text to evaluate. Messages
    call the latter `sigma_name`. With `two_classes`, the response may be a factor with two levels.
    """
    if isinstance(x, str):
        if y is not None and (data is not None or not (is_frame(y) or isinstance(y, dict))):
            hint = "; pass the bandwidth as h=" if isinstance(y, int | float) else ""
            raise TypeError(f"after a formula comes 'data', not 'y'{hint}")
        given = {"data": data if y is None else y, "subset": subset, "weights": weights}
        frame = model_frame(
            x,
            given["data"],
            subset=subset,
            weights=weights,
            extras=None if sigma is None else {sigma_name: sigma},
            na_action=na_action,
        )
        design, response = numeric_predictors(frame), frame.outcome()
        if not design.names:
            raise ValueError(f"the formula {frame.terms.formula!r} needs a predictor")
        columns = checks.numeric_matrix(design.x, "x")
        numbers, levels = _coded(response) if two_classes else (response.numbers(), None)
        rule = na_rule(na_action)
        given |= {sigma_name: sigma, "na_action": None if rule == "omit" else f"na_{rule}"}
        return Sample(
            x=columns,
            y=checks.numeric_vector(numbers, response.name),
            x_names=design.names,
            y_name=response.name,
            terms=frame.terms,
            rows=frame.rows,
            time_unit=frame.terms.time_unit,
            weights=frame.weights,
            sigma=frame.extras.get(sigma_name),
            levels=levels,
            arguments=Arguments(
                {name: value for name, value in given.items() if value is not None}
            ),
        )
    if data is not None:
        raise TypeError("'data' needs a formula as the first argument")
    if y is None:
        raise TypeError("'y' is missing; give x and y, or a formula")
    allow: checks.Allow = "none" if subset is None else "any"
    columns = checks.numeric_matrix(x, "x", allow=allow, copy=True)
    y_name, levels = (variable_names(y) or ("y",))[0], None
    if two_classes:
        y, levels = _coded(to_variable(y, y_name))
    values = checks.numeric_vector(y, "y", allow=allow, copy=True)
    n = checks.same_length(x=columns, y=values)
    kept = None if subset is None else checks.row_positions(subset, n)
    if kept is not None:
        columns = checks.require_finite(columns[kept], "x")
        values = checks.require_finite(values[kept], "y")
    if not columns.size:
        raise ValueError("'x' has no observations")
    prior = _per_row(weights, "weights", n, kept)
    return Sample(
        x=columns,
        y=values,
        x_names=variable_names(x),
        y_name=y_name,
        time_unit=units_per_day(x),
        weights=None if prior is None else checks.prior_weights(prior, len(values)),
        sigma=_per_row(sigma, sigma_name, n, kept),
        levels=levels,
    )


def _coded(response: Variable) -> tuple[Floats, tuple[Any, Any] | None]:
    """The response as numbers; two classes as 0 and 1, with what those stand for."""
    if isinstance(response.values, pd.Categorical):
        factor = response.values.remove_unused_categories()
        if len(factor.categories) == 2:
            first, second = factor.categories.tolist()
            return np.where(factor.codes < 0, np.nan, factor.codes), (first, second)
        if len(factor.categories) <= 5:
            raise TypeError(
                f"{response.name!r} must be numeric or have two values, but has "
                f"{factor.categories.tolist()}"
            )
    return response.numbers(), (False, True) if response.kind == "logical" else None


def _per_row(given: Data | None, name: str, n: int, kept: Ints | None) -> Floats | None:
    """A copy of the `kept` ones of `n` numbers, if any were given."""
    if given is None:
        return None
    if isinstance(given, str):
        raise TypeError(f"{name!r} can be text only with a formula; pass the numbers")
    values = checks.numeric_vector(given, name, allow="any", copy=True)
    if len(values) != n:
        raise ValueError(f"{name!r} has length {len(values)}, but there are {n} observations")
    return checks.require_finite(values if kept is None else values[kept], name)


def one_predictor(x: Data, y: Data | None, data: Data | None, caller: str) -> Sample:
    """The observations of ``(x, y)`` or a formula, which must have a single predictor."""
    sample = read_sample(x, y, data, None, na_omit)
    if (d := sample.x.shape[1]) > 1:
        raise ValueError(f"{caller}() takes one predictor, but there are {d}")
    return sample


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
